import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse

import npgene
from npgene import InputError, rank_gene_sets
from npgene.rank import sets as measuring
from tests.cohorts import SETS, cohort

OPTIONS = {"protected": "Tumour", "alpha": 0.2}


def test_genes_that_separate_only_jointly_rank_first_under_lda():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 2
    X = rng.normal(size=(300, 60))
    X[:, :6] = 0.15 * X[:, :6] + rng.normal(size=(300, 1)) + np.outer(y, [0.2, -0.2] * 3)
    X[:, 6:12] += 0.6 * y[:, None]
    sets = {f"set{i}": range(6 * i, 6 * i + 6) for i in range(10)}
    table = rank_gene_sets(X, y, sets, protected=0)
    assert table["feature"][:2].tolist() == ["set0", "set1"]
    assert table["type2_error"][0] < 0.15
    assert npgene.rank_genes(X[:, :6], y, protected=0)["type2_error"].min() > 0.85


def test_sizes_and_statuses():
    X, y = cohort()
    X[["g20", "g21"]] = 1
    sets = SETS | {
        "small": ["g0", "G0", "absent"],
        "large": X.columns,
        "flat": ["g20", "g21"],
        "partly flat": ["g0", "g0", "g20", "absent"],
    }
    table = rank_gene_sets(X, y, sets, **OPTIONS, min_size=2, max_size=10).set_index("feature")
    found = table.loc[list(sets), ["n_genes", "n_genes_found", "status"]]
    assert found.to_numpy().tolist() == [
        [6, 6, "ok"],
        [8, 8, "ok"],
        [2, 1, "too few genes"],
        [30, 30, "too many genes"],
        [2, 2, "no usable gene"],
        [3, 2, "ok"],
    ]
    assert table["random_set_p"].notna().tolist() == (table["status"] == "ok").tolist()
    assert table.loc["partly flat", "direction"] == "higher"
    none = rank_gene_sets(X, y, SETS, **OPTIONS, min_size=20, permutations=2)
    assert none["status"].tolist() == ["too few genes"] * 2


def test_threads_batches_sparsity_and_gene_order_change_nothing(monkeypatch):
    X, y = cohort(genes=100)
    X = X.set_axis(range(100), axis=1) * (X.to_numpy() % 3 > 0)
    rng = np.random.default_rng(0)
    sets = {f"set{i}": rng.choice(100, 5 + 4 * i, replace=False) for i in range(24)}
    options = OPTIONS | {"permutations": 2, "random_sets": 9}
    table = rank_gene_sets(X, y, sets, **options, threads=1)
    monkeypatch.setattr(measuring, "_BATCH_VALUES", 160 * 90)
    for same in (X, X.iloc[:, ::-1], sparse.csr_array(X.to_numpy())):
        assert_frame_equal(
            rank_gene_sets(same, y, sets, **options, threads=3), table, check_exact=True
        )


def test_random_set_p_is_uniform_for_random_sets_and_least_for_a_special_one():
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    X = rng.normal(size=(100, 1000)) + np.outer(y, np.r_[[1.5] * 12, rng.normal(0, 0.3, 988)])
    sets = {i: rng.choice(1000, 12, replace=False) for i in range(300)} | {300: range(12)}
    p = rank_gene_sets(X, y, sets, protected=0, alpha=0.1, random_sets=999).set_index("feature")
    assert p["random_set_p"][300] == 1 / 1000
    assert p["random_set_p"].mean() == pytest.approx(0.5, abs=3 * np.sqrt((1 / 300 + 1 / 999) / 12))


@pytest.mark.parametrize("learner", sorted(set(npgene.LEARNERS) - {"kde", "cutoff"}))
def test_every_learner_scores_sets(learner):
    X, y = cohort()
    X = np.log1p(X).mask(np.eye(160, 30, dtype=bool))
    table = rank_gene_sets(X, y, SETS, **OPTIONS, scorer=learner, splits=2, random_sets=0)
    assert table["feature"][0] == "signal"
    assert table["type2_error"][0] < 0.35 < 0.5 < table["type2_error"][1]


def test_ensembl_versions_and_case_match_where_that_is_one_to_one():
    X, y = cohort(genes=5)
    X.columns = pd.Index(["ENSG01.5", "Tp53", "abc", "ABC", "x"])
    sets = {"s": ["ENSG01", "TP53", "Abc", "ABC"]}
    assert rank_gene_sets(X, y, sets, **OPTIONS, min_size=1)["n_genes_found"][0] == 3


@pytest.mark.parametrize(
    ("sets", "options", "message"),
    [
        ({"s": ["TP53"]}, {}, "like 'TP53', the data like 'g0'"),
        ({"s": "g0"}, {}, "list of genes"),
        ({}, {}, "map names to genes"),
        (SETS, {"scorer": "kde"}, "scores one gene"),
        (SETS, {"max_size": 2}, "max_size must be"),
    ],
)
def test_refusals(sets, options, message):
    with pytest.raises(InputError, match=message):
        rank_gene_sets(*cohort(), sets, **OPTIONS, **options)
