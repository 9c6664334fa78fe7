"""Joined cohorts lose nothing that one file has."""

import anndata
import numpy as np
import pandas as pd
import pytest

from npgene import InputError
from npgene.cohort.in_memory import cohort_from
from npgene.cohort.joining import shared_genes
from npgene.cohort.matrix import dense
from npgene.pipeline.outcome import Outcome
from tests.cohorts import analysis_of, cohort, logs


def named(prefix, X, y):
    return X.add_prefix(prefix, axis=0), y.add_prefix(prefix).to_frame()


def test_a_gene_with_several_rows_takes_that_with_the_highest_mean_in_any_order(tmp_path):
    (X, a), (Z, b) = named("a", *logs()), named("b", *logs(seed=1))
    doubled = pd.concat([Z, Z[["g0", "g1"]].iloc[::-1].set_axis(Z.index).add([-3, 3])], axis=1)
    for second in (doubled, doubled.iloc[:, ::-1]):
        cohorts = {"a": (X, a, "log"), "b": (second, b, "log")}
        analysis = analysis_of(tmp_path, cohorts, holdout={"column": "cohort", "value": "b"}, top=1)
        joined = analysis.cohort
        assert joined.genes.tolist() == X.columns.tolist()
        assert "2 genes have several rows in b" in str([*map(str, joined.notes)])
        np.testing.assert_array_equal(
            dense(joined.matrix.read(slice(0, 2)))[:, 140:], doubled.iloc[:, [0, -1]].T
        )
        outcome = Outcome(analysis, analysis.rankings(analysis.measure(1)), [])
        found = outcome.recommended[0].predict(second, b["tissue"]).performance
        assert found.type2_error == outcome.certified["holdout_type2_error"][0]


def test_counts_taken_as_they_are_get_the_check_of_depth(tmp_path):
    cohorts = {}
    for name in "ab":
        X, y = cohort(genes=60, seed=ord(name))
        deeper = X.mul(np.where((y == "Tumour") & (name == "b"), 3, 1), axis=0)
        cohorts[name] = *named(name, np.log2(deeper + 1), y), "log"
    with pytest.raises(InputError, match="Cohort 'b': The values are logged counts"):
        analysis_of(tmp_path, cohorts)


def test_a_subjects_counts_are_summed_beside_a_cohort_of_another_scale(tmp_path):
    (X, a), (Z, b) = named("a", *cohort()), named("b", *logs(genes=30))
    a["who"], b["who"] = a.groupby("tissue").cumcount() // 2, b.index
    cohorts = {"a": (X, a, "counts"), "b": (Z, b, "log")}
    study = analysis_of(tmp_path, cohorts, subject="who", normalise="library").studies[0]
    sums = X.groupby([a["who"], a["tissue"]], sort=False).sum()
    expected = np.log2(1e6 * sums.div(sums.sum(axis=1), axis=0) + 1)
    np.testing.assert_allclose(study.ranking.read(slice(0, 30)).T, np.vstack([expected, Z]))


def test_platforms_that_number_their_probes_are_joined_by_symbol():
    def platform(order):
        X = logs()[0].iloc[:, order]
        var = pd.DataFrame({"symbol": X.columns}, [str(i) for i in range(60)])
        return cohort_from(anndata.AnnData(X.to_numpy(), var=var), None, "log", {})

    shared = shared_genes({"a": platform(slice(None)), "b": platform(slice(None, None, -1))})
    assert shared.names[0] == "g0" and shared.rows[:, 0].tolist() == [0, 59]
