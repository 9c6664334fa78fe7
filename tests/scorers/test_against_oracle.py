import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse, stats
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

import npgene
from npgene.classifiers.learners import make_learner
from npgene.kernels.board import lay_in_lanes, new_board
from npgene.kernels.targets import tabulate
from npgene.scorers import lda, weighted
from npgene.stats.splits import Strata, draw_roles
from tests.scorers import oracle

COSTS = {"protected": 4, "other": 1}


def cohort(n_protected, n_other):
    rng = np.random.default_rng(n_protected)
    other = rng.permutation(np.arange(n_protected + n_other) >= n_protected)
    n = len(other)
    genes = [
        rng.normal(size=n),
        rng.normal(size=n) - 1.5 * other,
        rng.normal(size=n) * (1 + 3 * other),
        rng.poisson(1 + 2 * other),
        (rng.random(n) < 0.8 - 0.7 * other) * rng.lognormal(size=n),
        np.where(rng.random(n) < 0.08, np.nan, rng.normal(size=n) + other),
        1e15 + rng.integers(0, 40, n) + 9 * other,  # these differ only in their last bits
    ]
    return np.column_stack(genes), other


def check(table, expected, tolerance):
    for name, value in expected.items():
        assert table[name] == pytest.approx(value, abs=tolerance, nan_ok=True), name


@pytest.mark.parametrize(("sizes", "splits"), [((31, 45), 11), ((150, 90), 19), ((700, 400), 2)])
@pytest.mark.parametrize(("scorer", "tolerance"), [("cutoff", 1e-6), ("kde", 0.01)])
def test_genes(sizes, splits, scorer, tolerance):
    X, other = cohort(*sizes)
    options = {"alpha": [0.1, 0.3], "scorer": scorer, "costs": COSTS, "splits": splits}
    table = npgene.rank_genes(X, other, protected=False, **options)
    for _, row in table.iterrows():
        gene = X[:, [row["feature"]]]
        expected = oracle.judge(getattr(oracle, scorer), gene, other, row["alpha"], count=splits)
        # The grid may move a sample across a cut, which costs up to 4.
        check(row, {"cost_error": expected.pop("cost_error")}, 2 * tolerance)
        check(row, expected, tolerance)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_cutoffs_amid_ties_zeros_and_missing_values(form):
    rng = np.random.default_rng(0)
    other = rng.random(70) < 0.6
    X = rng.normal(size=(70, 12)) + np.outer(other, rng.normal(size=12) * 2)
    X = np.round(X * rng.choice([1, 5, 30], 12)) * (rng.random(X.shape) < np.linspace(0.3, 1.3, 12))
    X[rng.random(X.shape) < 0.04] = np.nan
    options = {"alpha": 0.3, "scorer": "cutoff", "costs": COSTS, "splits": 3, "scale": "other"}
    table = npgene.rank_genes(form(X), other, protected=False, **options)
    assert (table["status"] == "ok").all()
    for _, row in table.iterrows():
        check(row, oracle.judge(oracle.cutoff, X[:, [row["feature"]]], other, 0.3, count=3), 1e-6)


def test_counts_that_outgrow_sixteen_bits():
    other = np.arange(150_000) % 9 > 0
    x = np.random.default_rng(0).normal(size=len(other)) + other
    row = npgene.rank_genes(x[:, None], other, protected=False, splits=1).iloc[0]
    held, odds = ~oracle.splits(other, 1)[0], np.log(8)
    assert row["auc"] == pytest.approx(roc_auc_score(other[held], x[held]), abs=1e-4)
    bayes = (stats.norm.sf(0.5 - odds) + 8 * stats.norm.cdf(-0.5 - odds)) / 9
    assert row["classical_error"] == pytest.approx(bayes, abs=0.002)


@pytest.mark.parametrize("scorer", ["lda", "mean"])
@pytest.mark.parametrize(("n", "missing"), [(61, 0.01), (300, 0.01), (701, 0)])
def test_sets_with_fewer_and_more_genes_than_samples(scorer, n, missing):
    rng = np.random.default_rng(n)
    other = rng.random(n) < 0.45
    X = (
        rng.normal(size=(n, 90))
        + rng.normal(size=(n, 1))
        + 0.3 * other[:, None] * rng.normal(size=90)
    )
    X = 1000 + X * rng.lognormal(size=90)
    X[rng.random(X.shape) < missing] = np.nan
    X[0, -1] = 1e6 if not missing else X[0, -1]
    sets = {size: range(90 - size, 90) for size in (2, 7, 16, 29, 31, 90)}
    options = {"alpha": 0.2, "scorer": scorer, "costs": COSTS, "min_size": 1, "random_sets": 0}
    table = npgene.rank_gene_sets(X, other, sets, protected=False, **options)
    for _, row in table.iterrows():
        genes = X[:, sets[row["feature"]]]
        check(row, oracle.judge(getattr(oracle, scorer), genes, other, 0.2), 1e-3)


@pytest.mark.parametrize("n", [701, 1501])
def test_a_set_scores_the_same_whether_or_not_it_builds_on_the_one_before(n):
    rng = np.random.default_rng(0)
    other = rng.random(n) < 0.45
    X = rng.normal(size=(n, 31)) + rng.normal(size=(n, 1)) + 0.1 * other[:, None]
    values, board = (
        weighted.standardise(X.T)[0],
        new_board(lay_in_lanes(draw_roles(Strata.of(other), 11, 0)), np.zeros(11, int)),
    )
    targets = tabulate(1, 400, (0.1,), 0.05, (4, 1))

    def judged(*sizes):
        out, members = np.zeros((len(sizes), 1, 6)), np.concatenate([*map(np.arange, sizes)])
        room = weighted.new_workspace(values, board, max(sizes))
        lda.judge(members, np.cumsum([0, *sizes]), board, room, targets, out)
        return out

    sizes = 3, 4, 9, 9, 22, 5, 31
    assert np.array_equal(judged(*sizes), np.concatenate([*map(judged, sizes)]))
    assert len(np.unique(judged(*sizes)[:, 0, 1])) == 6


def test_a_learner_goes_through_the_same_criteria():
    def naive_bayes(X, other, train, costs):
        logs = GaussianNB().fit(X[train], other[train]).predict_log_proba(X)
        return logs[:, 1] - logs[:, 0], np.log([1, costs[0] / costs[1]])

    X, other = cohort(80, 60)
    options = {"protected": False, "alpha": 0.1, "costs": COSTS}
    genes = npgene.rank_genes(X[:, :4], other, scorer=GaussianNB(), **options)
    for _, row in genes.iterrows():
        check(row, oracle.judge(naive_bayes, X[:, [row["feature"]]], other, 0.1), 1e-6)
    options |= {"scorer": "gaussian_nb", "min_size": 3, "random_sets": 0}
    sets = npgene.rank_gene_sets(X, other, {"s": [0, 1, 2]}, **options)
    check(sets.iloc[0], oracle.judge(naive_bayes, X[:, :3], other, 0.1), 1e-6)


@pytest.mark.parametrize("scorer", ["lda", "mean"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_one_gene_under_a_set_scorer_is_judged_as_the_learner_would_be(scorer, form):
    X, other = cohort(80, 60)
    options = {"protected": False, "alpha": 0.1, "costs": COSTS}
    table = npgene.rank_genes(form(X[:, :6]), other, scorer=scorer, **options)
    slow = npgene.rank_genes(X[:, :6], other, scorer=make_learner(scorer, 0), **options)
    assert_frame_equal(table.drop(columns="scorer"), slow.drop(columns="scorer"), atol=1e-6)
