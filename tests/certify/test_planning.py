import numpy as np
import pytest
from scipy import stats

from npgene import InputError, plan, plot_plan, rank_and_certify, rank_threshold
from tests.cohorts import logs


@pytest.mark.parametrize(("auc", "alpha", "n"), [(0.8, 0.1, 29), (0.9, 0.05, 150), (0.97, 0.2, 40)])
def test_a_plan_from_an_auc_agrees_with_simulation(auc, alpha, n):
    (row,) = plan(auc=auc, alpha=alpha, sizes=[n], specificity=0.4).itertuples()
    protected = np.sort(np.random.default_rng(0).normal(size=(20_000, n)))
    thresholds = protected[:, rank_threshold(n, alpha, 0.05) - 1]
    errors = stats.norm.cdf(thresholds - np.sqrt(2) * stats.norm.ppf(auc))
    assert row.expected_type2_error == pytest.approx(errors.mean(), abs=0.004)
    range_ = np.quantile(errors, [0.05, 0.95])
    assert [row.type2_lower, row.type2_upper] == pytest.approx(range_, abs=0.008)
    assert row.chance == pytest.approx(np.mean(errors <= 0.6), abs=0.012)


@pytest.mark.parametrize(("auc", "specificity"), [(0.95, 0.7), (0.85, 0.45), (0.999, 0.5)])
def test_the_table_has_the_smallest_study_that_is_enough(auc, specificity):
    options = {"auc": auc, "alpha": 0.1, "specificity": specificity}
    usual, every = plan(**options), plan(**options, sizes=range(1, 400))
    smallest = [table.query("chance >= 0.8")["n_protected"].min() for table in (usual, every)]
    assert smallest[0] == smallest[1]
    assert every["expected_type2_error"].isna().tolist() == [True] * 28 + [False] * 371


def test_no_study_passes_what_the_auc_allows():
    """At an AUC of 0.8, a sensitivity of 95% leaves a specificity of 32%."""
    assert plan(auc=0.8, specificity=0.35)["chance"].max() < 0.1


def test_a_pilot_foretells_a_larger_study():
    def cohort(n, seed):
        X, y = logs(n, seed=seed, effect=0)
        X.iloc[:n, :12] += 0.7
        return X, y

    options = {"protected": "Tumour", "alpha": 0.1, "holdout": "cross"}
    new, flagged, rows = cohort(1000, 99)[0][1000:], [], []
    for seed in range(5):
        rule = rank_and_certify(*cohort(120, seed), **options).recommended()
        flagged.append(np.mean(rule.predict(new).calls["call"] == "Tumour"))
        rows += plan(*cohort(30, 10 + seed), sizes=[120], **options).itertuples()
    truth = np.mean(flagged)
    assert np.mean([row.expected_type2_error for row in rows]) == pytest.approx(truth, abs=0.1)
    assert sum(row.type2_lower < truth < row.type2_upper for row in rows) >= 4


def test_a_plan_names_the_evidence_that_a_study_of_each_size_gets():
    X, y = logs(12, effect=2)
    table = plan(X, y, protected="Tumour", alpha=0.1, sizes=[28, 47, 48])
    assert table["evidence"].fillna("none").tolist() == ["none", "cross-validation", "holdout"]
    for n, evidence in zip([47, 48], table["evidence"][1:], strict=True):
        rule = rank_and_certify(*logs(n), protected="Tumour", alpha=0.1).recommended()
        assert rule.evidence == evidence


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give either"),
        ({"auc": 0.9, "X": np.ones((2, 2))}, "Give either"),
        ({"auc": 90}, "from 0.5 to below 1"),
        ({"auc": 0.9, "specificity": 80}, "specificity must be"),
        ({"auc": 0.9, "sizes": [10**9]}, "from 1 to 10,000"),
        ({"auc": 0.9, "alpha": 1e-6}, "a plan goes up to"),
        ({"auc": 0.9, "holdout": 0.5}, "'auto' or 'cross'"),
        ({"auc": 0.9, "holdout": "cross"}, "not cross-validated"),
    ],
)
def test_bad_wishes_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        plan(**options)


def test_the_plot_shows_each_alphas_specificity():
    table = plan(auc=0.9, alpha=[0.05, 0.1], specificity=0.5)
    *curves, wanted = plot_plan(table).lines
    drawn = np.concatenate([curve.get_ydata() for curve in curves])
    np.testing.assert_allclose(drawn, 1 - table["expected_type2_error"])
    assert wanted.get_ydata() == [0.5, 0.5]
