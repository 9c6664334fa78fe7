"""Batches, labels as people have them, other platforms and several classes, from Python."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

import npgene
from benchmarks import combined, designs
from npgene import InputError
from npgene.cohort.batches import Adjusted
from npgene.cohort.in_memory import cohort_from
from npgene.cohort.units import Units
from npgene.stats.splits import Strata, draw_roles
from tests.cohorts import logs

OPTIONS = {"protected": "Tumour", "alpha": 0.1}


def within(runs, column, limit):
    return runs[column].mean() <= limit + 2.5 * np.sqrt(limit * (1 - limit) / len(runs))


def test_adjusted_values_are_a_linear_models_residuals_of_normal_scores():
    rng = np.random.default_rng(0)
    batch, X = rng.integers(0, 3, 90), rng.poisson(4, (90, 3)).astype(float)
    other, X[5, 1], rows = rng.random(90) < 0.2 + 0.3 * batch, np.nan, np.arange(90)
    found = Adjusted(cohort_from(X, None, "other", {}), Units(rows, rows, other, rows, batch))
    grouped = pd.DataFrame(X).groupby(batch)
    scores = stats.norm.ppf((grouped.rank() - 0.5) / grouped.transform("count"))
    for ours, gene in zip(found.read(slice(0, 3)), scores.T, strict=True):
        model, seen = np.column_stack([np.eye(3)[batch], other]), ~np.isnan(gene)
        offsets = np.linalg.lstsq(model[seen], gene[seen])[0][:3]
        # Scores are float32, and interpolated where a value is missing.
        np.testing.assert_allclose(ours, gene - offsets[batch], atol=1e-6 if seen.all() else 0.01)


def test_splits_holdouts_and_permutations_stay_within_batches():
    batch, other = np.repeat([0, 1], [40, 80]), np.repeat([0, 1, 0, 1], [32, 8, 20, 60]) == 1
    strata = Strata.of(other, None, batch)
    for permutation in (0, 1):
        roles = draw_roles(strata, 4, 0, permutation)
        assert {tuple(np.bincount(5 * batch + row)) for row in roles} == {
            (16, 4, 0, 16, 4, 10, 30, 0, 10, 30)
        }
    held = strata.holdout(0.25, 0)
    assert np.bincount(2 * batch[held] + other[held]).tolist() == [8, 2, 5, 15]


def test_genes_that_follow_the_site_do_not_win_and_the_false_discovery_rate_holds():
    runs = pd.DataFrame(designs.sites(seed, genes=400) for seed in range(8))
    assert runs["real in the top 20"].mean() >= 17 > 8 > runs["without `batch`"].mean()
    assert runs["false discoveries"].mean() <= 0.1 + 2.5 * runs["false discoveries"].sem()
    assert runs["real share of the panel"].mean() > 0.7


def test_errors_by_batch_add_up_and_a_batch_of_one_class_takes_its_share_of_the_holdout():
    X, y = logs(120, effect=2)
    site = np.where(np.arange(240) < 10, "C", np.tile(["A", "B"], 120))
    sets = {"first": X.columns[:5], "last": X.columns[-5:]}
    result = npgene.rank_and_certify(
        X + 3 * (site == "B")[:, None], y, sets, **OPTIONS, batch=site, permutations=2
    )
    roles = result.samples["role"][:10].value_counts()
    assert set(roles.index) == {"its batch has one class", "holdout"} and roles["holdout"] in (5, 6)
    assert (result.genes["feature"][0], result.gene_sets["feature"][0]) == ("g0", "first")
    rows = result.by_batch[result.by_batch["recommended"]]
    assert rows["batch"].tolist() == ["A", "B", "C"]
    assert (
        rows["flagged"].sum() / rows["n_other"].sum() == result.certified["holdout_type2_error"][0]
    )
    with pytest.raises(InputError, match="No batch of 'batch' has both"):
        npgene.rank_genes(X, y, **OPTIONS, batch=y.to_numpy())


def test_lists_bounds_and_names():
    X, y = logs()
    grade = np.where(y == "Tumour", 3, 1) + np.arange(140) % 2
    expected = npgene.rank_genes(X, y, **OPTIONS)
    for protected, other in (
        ([3, 4], None),
        ({"at_least": 3}, None),
        ({"at_least": 3}, {"at_most": 2}),
    ):
        assert_frame_equal(
            npgene.rank_genes(X, grade, protected=protected, other=other, alpha=0.1), expected
        )
    names = {"protected": "high", "other": "low"}
    rule = npgene.rank_and_certify(
        X, grade, protected={"at_least": 3}, other={"at_most": 2.5}, alpha=0.1, names=names
    ).recommended()
    prediction = npgene.predict(rule, X, grade + 0.25)
    assert rule.rule.startswith("high when") and set(prediction.calls["call"]) == {"high", "low"}
    assert prediction.performance.confusion.sum(axis=1).to_dict() == {"high": 70, "low": 70}
    with pytest.raises(InputError, match="bounds need numbers"):
        npgene.rank_genes(X, y, protected={"at_least": 3})


def test_a_moved_rule_holds_alpha_and_keeps_its_power():
    runs = pd.DataFrame(designs.platforms(seed) for seed in range(60))
    assert within(runs, "α is broken", 0.05)
    assert runs["type II, moved"].mean() < runs["type II, same platform"].mean() + 0.03


def test_calibrating_names_the_number_that_it_needs():
    rule, (X, y) = npgene.rank_and_certify(*logs(), **OPTIONS).recommended(), logs(20, seed=1)
    with pytest.raises(InputError, match=r"needs 29 'Tumour' samples .* there are 20"):
        npgene.calibrate(rule, X, y, alpha=0.101, shared_subjects=False)
    moved = npgene.calibrate(
        rule,
        (2**X).round(),
        y.map({"Tumour": 1, "Normal": 0}),
        protected=1,
        scale="counts",
        alpha=0.2,
        shared_subjects=False,
    )
    assert (
        npgene.predict(
            moved, (2 ** logs(seed=2)[0]).round(), np.arange(140) < 70, protected=True
        ).performance.type2_error
        < 0.1
    )


def test_markers_are_each_labels_own_ranking():
    X, y = designs.subtypes(0)
    y = np.where(np.arange(len(y)) < 3, "rare", y)
    table = npgene.rank_markers(X, y, alpha=0.1)
    assert table["protected"].unique().tolist() == list("ABC")
    for label, rows in table.groupby("protected"):
        expected = npgene.rank_genes(X, y, protected=label, alpha=0.1)
        assert_frame_equal(rows.drop(columns="protected").reset_index(drop=True), expected)


def test_the_cascade_understates_no_class_more_often_than_alpha():
    assert within(pd.DataFrame(designs.cascades(seed) for seed in range(40)), "α is broken", 0.05)


def test_alpha_holds_with_subjects_batches_and_cohorts_together():
    runs = pd.DataFrame(combined.one_cohort(seed) for seed in range(10))
    assert within(runs, "any rule breaks α", 0.05) and 0.02 < runs["type I error"].mean() < 0.08


def test_a_cascade_is_one_classifier_with_a_full_confusion_matrix(tmp_path):
    X, y = designs.subtypes(0)
    result = npgene.rank_and_certify(X, y, priority=list("ABC"), alpha=0.1, top=1)
    result.recommended().save(tmp_path / "c.json")
    first, second = result.recommended().cascade
    assert first.delta == second.delta == 0.025 and second.classes.others == ("C",)
    prediction = npgene.predict(tmp_path / "c.json", X, y)
    a, b = (npgene.predict(rule, X).calls["call"] for rule in (first, second))
    assert prediction.calls["call"].tolist() == a.where(a == "A", b).tolist()
    np.testing.assert_array_equal(
        prediction.performance.confusion, pd.crosstab(y, prediction.calls["call"])
    )
    small = npgene.rank_and_certify(X[100:], y[100:], priority=list("ABC"), alpha=0.1).recommended()
    assert {(step.evidence, step.alpha) for step in small.steps} == {("cross-validation", 0.116)}


def test_a_cascade_is_calibrated_whole():
    rule = npgene.rank_and_certify(*designs.subtypes(0), priority=list("ABC"), alpha=0.1, top=0)
    (X, y), (new, truth) = designs.subtypes(1), designs.subtypes(2, 1000)
    moved = npgene.calibrate(rule.recommended(), 3 * X + 20, y)
    assert (moved.delta, [step.delta for step in moved.steps]) == (0.05, [0.025, 0.025])
    assert (moved.predict(3 * new + 20, truth).performance.understated < 0.1).all()
    with pytest.raises(InputError, match="takes no `protected`"):
        moved.predict(3 * X + 20, y, protected="A")


def test_a_moved_genes_rule_is_worded_in_the_new_platforms_values():
    rule = npgene.rank_and_certify(*logs(), **OPTIONS, panel=False).recommended()
    X, y = logs(seed=1)
    moved = npgene.calibrate(rule, 3 * X + 20, y, shared_subjects=False)
    cut = float(moved.rule.removeprefix("Tumour when g0 ≥ "))
    calls = moved.predict(3 * X + 20).calls["call"]
    assert (calls == "Tumour").tolist() == (3 * X["g0"] + 20 >= cut).tolist()


def test_a_duplicate_is_refused_in_a_batch_that_lacks_the_first_class():
    X = np.random.default_rng(0).normal(size=(200, 60))
    y, batch = np.r_[np.resize(["A", "B"], 100), np.resize(["B", "C"], 100)], np.arange(200) // 100
    X[199] = X[197]
    with pytest.raises(npgene.InputError, match="duplicate"):
        npgene.rank_markers(X, y, batch=batch, alpha=0.1)


@pytest.mark.parametrize("holdout", [0.5, np.arange(390) % 2 == 0])
def test_a_label_that_the_holdout_leaves_too_small_stops_no_other(holdout):
    X, y = designs.subtypes(0)
    y = np.where(np.arange(390) < 12, "R", y)
    result = npgene.rank_and_certify(X, y, each=True, alpha=0.2, holdout=holdout, panel=False)
    assert result.certified["protected"].unique().tolist() == list("ABC")


def tissues(seed=0):
    """Met, Primary and Normal. The first 60 patients with a Primary have a Normal too."""
    y = np.repeat(["Met", "Primary", "Normal"], [60, 120, 60])
    X = np.random.default_rng(seed).normal(8, 1, (240, 30))
    X[y == "Met", 1] += 5
    X[y != "Normal", 0] += 5
    return X, y, np.r_[1000:1060, 0:120, 0:60]


def test_a_cascade_holds_out_paired_and_single_patients_alike_and_keeps_tissues_apart():
    X, y, who = tissues()
    priority = ["Met", "Primary", "Normal"]
    result = npgene.rank_and_certify(X, y, priority=priority, alpha=0.2, subject=who, panel=False)
    held = (result.samples["role"] == "holdout").to_numpy()
    assert abs(held[60:120].sum() - held[120:180].sum()) <= 1
    assert held[60:120].tolist() == held[180:].tolist()
    new, rule = tissues(1)[0], result.recommended()
    for each in (rule, *rule.steps):
        assert len(each.predict(new, y, subject=who).calls) == 240
        with pytest.raises(InputError, match="may be different tissues"):
            each.predict(new, subject=who)


def test_one_specimen_of_each_subject_sets_the_threshold_and_none_is_an_average():
    X, y, who = tissues()
    options = {"protected": ["Primary", "Normal"], "alpha": 0.2, "holdout": 0.5, "panel": False}
    result = npgene.rank_and_certify(X, y, **options, subject=who)
    held = (result.samples["role"] == "holdout").to_numpy() & (y != "Met")
    assert held.sum() == len(set(who[held])) == result.recommended().calibration_size == 60
    assert 5 < (y[held] == "Normal").sum() < 25
    rule = result.recommended()
    scores = rule.predict(X).calls["score"].to_numpy()[held]
    assert rule.threshold in (scores + rule.lowest_other) / 2  # half way into the gap
