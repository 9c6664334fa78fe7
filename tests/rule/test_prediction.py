import json
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse, stats

from npgene import Classifier, InputError, calibrate, predict, rank_and_certify
from tests.cohorts import SETS, cohort

DATA = Path(__file__).parents[1] / "data"
OPTIONS = {"protected": "Tumour", "alpha": 0.2, "top": 2, "holdout": 0.5}


def best(X, y, **options):
    return next(iter(rank_and_certify(X, y, **OPTIONS, **options).classifiers.values()))


@pytest.mark.parametrize("scale", ["counts", "linear", "other"])
def test_a_saved_classifier_reproduces_its_certificate(tmp_path, scale):
    X, y = cohort()
    X = X * 1.001  # fractional, so that a library size could depend on the order of its sum
    result = rank_and_certify(X, y, SETS, **OPTIONS, scale=scale)
    held = (result.samples["role"] == "holdout").to_numpy()
    rearranged = X[held].iloc[::-1, ::-1].assign(extra=1e6)
    for row in result.certified.itertuples():
        classifier = result.classifiers[row.classifier]
        classifier.save(tmp_path / "c.json")
        prediction = predict(tmp_path / "c.json", rearranged, y)
        assert prediction.performance.type2_error == row.holdout_type2_error
        scores = prediction.calls["score"].to_numpy()
        moved = (
            scores if classifier.lowest_other is None else (scores + classifier.lowest_other) / 2
        )
        assert classifier.threshold in (*scores, *moved)
        alone = predict(classifier, rearranged.iloc[3]).calls
        assert alone.iloc[0].tolist() == prediction.calls.iloc[3].tolist()


def test_the_first_format_still_opens():
    new = pd.DataFrame({f"g{i}": [20 * (i + 1), 40 * (i + 1)] for i in range(8)}).assign(
        g0=[15, 90], g1=[40, 8]
    )
    for name in ("gene", "set"):
        stored = json.loads((DATA / f"classifier_v1_{name}.json").read_text())
        score, values = stored["score"], np.log2(new[stored["genes"]].to_numpy() + 1)
        if name == "gene":
            expected = np.interp(values[:, 0], score["values"], score["scores"])
        else:
            expected = values @ score["weights"] + score["offset"]
        calls = predict(DATA / f"classifier_v1_{name}.json", new).calls
        assert calls["score"].tolist() == pytest.approx(expected)
        assert calls["call"].tolist() == ["Normal", "Tumour"]


@pytest.mark.parametrize("name", ["panel", "moved", "cascade"])
def test_the_second_format_still_opens_and_survives_saving(tmp_path, name):
    expected = json.loads((DATA / "classifier_v2_calls.json").read_text())[name]
    rule = Classifier.load(DATA / f"classifier_v2_{name}.json")
    calls = rule.predict(pd.DataFrame(expected["values"])).calls.drop(columns="sample")
    assert_frame_equal(calls, pd.DataFrame(expected["calls"]), rtol=1e-12)
    rule.save(tmp_path / "again.json")
    assert Classifier.load(tmp_path / "again.json") == rule


def test_classifiers_are_equal_if_their_numbers_are():
    X, y = cohort()
    first, second, changed = (
        rank_and_certify(values, y, SETS, **OPTIONS).classifiers for values in (X, X, X + 1)
    )
    assert first == second
    assert not any(rule.score != second[name].score for name, rule in first.items())
    assert all(rule != changed.get(name) for name, rule in first.items())


def test_other_chooses_the_judged_samples_without_protected():
    X, y = cohort()
    classifier, labels = best(X, y), y.mask((y == "Normal") & (np.arange(160) < 80), "Polyp")
    confusion = predict(classifier, X, labels, other="Polyp").performance.confusion
    assert confusion.sum(axis=1).tolist() == [80, (labels == "Polyp").sum()]
    with pytest.raises(InputError, match="No sample has the label 'Cyst'"):
        predict(classifier, X, labels, other="Cyst")


def test_where_keeps_its_meaning_on_new_samples_and_through_calibration():
    def labelled(X, y, **columns):
        obs = y.to_frame().assign(**columns)
        return anndata.AnnData(X.to_numpy(float), obs, pd.DataFrame(index=X.columns))

    data = labelled(*cohort(), site=["A", "B"] * 80, age=[40, 55, 60, 70] * 40)
    rule = best(data, "tissue", where={"site": ["A", "B"], "age": {"at_least": 50}})
    moved = calibrate(
        rule, labelled(*cohort(seed=1), site="A", age=60), "tissue", shared_subjects=False
    )
    new = labelled(*cohort(2, 2), site=list("BBBC"), age=[49, 56, 83, 60])
    for each in (rule, moved):
        assert each.predict(new).calls["sample"].tolist() == ["s1", "s2"]
    with pytest.raises(InputError, match="is for samples whose 'site' is"):
        rule.predict(new[3:])


def test_performance_on_a_labelled_cohort():
    X, y = cohort(seed=5)
    prediction = predict(best(*cohort()), X, y.map({"Tumour": 1, "Normal": 0}), protected=1)
    counts = pd.crosstab(y.to_numpy(), prediction.calls["call"]).iloc[::-1, ::-1].to_numpy()
    (found, missed), (flagged, _), performance = *counts, prediction.performance
    np.testing.assert_array_equal(performance.confusion, counts)
    assert performance.precision == found / (found + flagged)
    assert performance.type1_interval == pytest.approx(stats.binomtest(missed, 80).proportion_ci())
    with pytest.raises(InputError, match="Say which of them is `protected`"):
        predict(best(*cohort()), X, y.map({"Tumour": 1, "Normal": 0}))


def test_a_sample_with_a_missing_value_or_no_counts_gets_no_call():
    X, y = cohort()
    classifier, X = best(X, y, scale="counts"), X.astype(float)
    X.loc["s0", classifier.genes], X.loc["s1"] = np.nan, 0
    for same in (X, X.astype(pd.SparseDtype(float, 0))):
        calls = predict(classifier, same).calls
        assert calls["call"].isna().tolist() == [True, True] + [False] * 158


@pytest.mark.parametrize("samples", [1, 160])
def test_another_scale_is_refused(samples):
    X, y = cohort()
    logs = np.log2(X + 1)
    for classifier, wrong in [
        (best(logs, y, scale="log"), X),
        (best(logs, y, scale="log"), (logs - logs.mean()) / logs.std()),
        (best(X, y, scale="linear"), logs),
        (best(X, y, scale="counts"), logs),
    ]:
        with pytest.raises(InputError, match="another scale"):
            predict(classifier, wrong[:samples])
    assert len(predict(best(logs, y, scale="log"), logs[:samples] + 0.05).calls) == samples
    assert len(predict(best(X, y, scale="counts"), 20 * X[:samples]).calls) == samples


def test_absent_genes_are_refused():
    X, y = cohort()
    classifier = best(X, y, scale="counts", normalise="library")
    with pytest.raises(InputError, match=f"lacks '{classifier.feature}'"):
        predict(classifier, X.drop(columns=classifier.feature))
    with pytest.raises(InputError, match=r"lacks 'g29', which held 1.% of the counts"):
        predict(classifier, X.drop(columns="g29"))


def test_cells_are_merged_as_they_were_for_the_classifier():
    X, y = cohort()
    obs = pd.DataFrame({"tissue": y, "donor": "d" + (y.groupby(y).cumcount()).astype(str)})
    obs = obs.loc[obs.index.repeat(3)].set_axis([f"c{i}" for i in range(480)])
    counts = np.random.default_rng(0).poisson(X.to_numpy().repeat(3, axis=0) / 100)
    cells = anndata.AnnData(sparse.csr_matrix(counts), obs, pd.DataFrame(index=X.columns))
    result = rank_and_certify(cells, "tissue", **OPTIONS, scale="counts", subject="donor")
    row, held = result.certified.iloc[0], (result.samples["role"] == "holdout").to_numpy()
    classifier = result.classifiers[row["classifier"]]
    prediction = predict(classifier, cells[held])
    assert len(prediction.calls) == 80 and prediction.calls["sample"].is_unique
    assert prediction.performance.type2_error == row["holdout_type2_error"]
    with pytest.raises(InputError, match="all rows of one 'donor' together"):
        predict(classifier, cells.to_df())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "Upgrade npgene"),
        ({"threshold": None}, "cannot be read as a classifier"),
        ({"genes": ["g0", "g1"]}, "does not fit"),
        ({"threshold": True}, "got `bool`"),
        ({"delta": "0.05"}, "got `str`"),
        ({"alpha": float("nan")}, "malformed"),
        ({"classes": {"protected": "Tumour", "others": "Normal"}}, "Expected `array`"),
        ({"classes": {"protected": "Tumour", "others": []}}, "two classes"),
        ({"input": None}, "cannot be read as a classifier"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, change, message):
    stored = json.loads((DATA / "classifier_v1_gene.json").read_text())
    (tmp_path / "c.json").write_text(json.dumps(stored | change))
    with pytest.raises(InputError, match=message):
        Classifier.load(tmp_path / "c.json")
