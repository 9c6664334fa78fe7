import re

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

from benchmarks.guarantee import DELTA, FAMILIES, rates
from npgene import InputError, predict, rank_and_certify
from npgene.certify.capacity import carried, share_out
from tests.cohorts import SETS, cohort, logs

OPTIONS = {"protected": "Tumour", "alpha": 0.2, "top": 3, "scale": "counts", "holdout": 0.5}


@pytest.mark.parametrize("family", FAMILIES)
def test_the_guarantee_survives_picking_a_winner(family):
    found, limit = rates(family, 100, 60), DELTA + 2.5 * np.sqrt(DELTA * (1 - DELTA) / 60)
    assert found["certified rows"] == 6
    assert found["any certified row breaks α"] <= limit < found["the shortcut breaks α"]
    assert found["any type II error over its bound"] <= limit
    assert found["any type II error under its bound"] <= limit


def test_the_holdout_has_no_part_in_the_ranking_or_the_score_function():
    X, y = cohort()
    first = rank_and_certify(X, y, SETS, **OPTIONS, permutations=5)
    X[(first.samples["role"] == "holdout").to_numpy()] = cohort(seed=1)[0].to_numpy()[:80]
    second = rank_and_certify(X, y, SETS, **OPTIONS, permutations=5)
    assert_frame_equal(first.panel.members, second.panel.members, check_exact=True)
    assert first.certified["recommended"].equals(second.certified["recommended"])
    assert_frame_equal(first.genes, second.genes, check_exact=True)
    assert_frame_equal(first.gene_sets, second.gene_sets, check_exact=True)
    for name, classifier in first.classifiers.items():
        assert repr(classifier.score) == repr(second.classifiers[name].score)
        assert classifier.input == second.classifiers[name].input
        assert classifier.threshold != second.classifiers[name].threshold


def test_the_bounds_are_beta_quantiles_and_the_shares_of_delta_add_up():
    result = rank_and_certify(*cohort(), SETS, **OPTIONS)
    table = result.certified
    assert table["recommended"].tolist() == [True] + [False] * 5
    k = min(k for k in range(1, 41) if stats.binom.sf(k - 1, 40, 0.8) <= 0.04)
    spent = stats.binom.sf(k - 1, 40, 0.8)
    shares = np.array([spent] + [(0.05 - spent) / 5] * 5)
    assert [result.classifiers[name].own_delta for name in table["classifier"]] == pytest.approx(
        shares
    )
    ks = np.array(
        [
            min(k for k in range(1, 41) if stats.binom.sf(k - 1, 40, 0.8) <= s * 1.0001)
            for s in shares
        ]
    )
    assert table["type1_bound"].tolist() == pytest.approx(stats.beta.ppf(1 - shares, 41 - ks, ks))
    r = 40 * table["holdout_type2_error"].to_numpy()
    assert table["holdout_type2_upper"].tolist() == pytest.approx(
        stats.beta.ppf(1 - shares, r + 1, 40 - r)
    )


def test_a_small_holdout_carries_the_best_that_it_can():
    assert carried([29] * 5, 0.1, 0.05) == [0]
    assert carried([20, 40, 40, 40, 40], 0.1, 0.05) == [1, 2, 3]
    assert share_out([29] * 3, 0.1, 0.05) == [0.05, 0, 0]
    assert share_out([64], 0.1, 0.05) == [0.05]
    assert share_out([9, 29], 0.1, 0.05) == [0, 0.05]
    table = rank_and_certify(*cohort(72), **OPTIONS | {"alpha": [0.1, 0.06]}).certified
    assert table["status"].tolist() == ["ok"] * 2 + ["too few holdout samples"] * 6
    with pytest.raises(InputError, match=r"needs 59 'Tumour' .* has 40. They reach alpha = 0.0722"):
        rank_and_certify(*cohort(), protected="Tumour", holdout=0.5)


@pytest.mark.parametrize(
    ("n", "alpha", "held"),
    [(120, 0.1, 64), (60, 0.1, 31), (150, 0.1, 79), (210, [0.1, 0.05], 99), (90, [0.1, 0.05], 49)],
)
def test_an_automatic_holdout_wastes_no_protected_sample(n, alpha, held):
    samples = rank_and_certify(
        *cohort(n, 90, 5), protected="Tumour", alpha=alpha, panel=False
    ).samples
    assert samples.query("role == 'holdout'")["class"].value_counts().to_dict() == {
        "Tumour": held,
        "Normal": 30,
    }


def test_too_small_a_cohort_is_told_what_would_do():
    with pytest.raises(InputError, match=r"`holdout: auto` with at least 100 'Tumour' samples"):
        rank_and_certify(*cohort(), protected="Tumour", panel=False)


def test_named_features_are_certified_whatever_their_rank():
    options = OPTIONS | {"top": 0, "panel": False}
    table = rank_and_certify(*cohort(), SETS, **options, certify=["g1", "noise"]).certified
    assert table[["feature", "recommended", "status"]].to_numpy().tolist() == [
        ["g1", True, "ok"],
        ["noise", False, "not shown to beat guessing"],
    ]
    for named, message in ((["absent"], "names 'absent'"), ([], "nothing to certify")):
        with pytest.raises(InputError, match=message):
            rank_and_certify(*cohort(), **options, certify=named)


def test_on_pure_noise_the_curve_is_at_chance_and_no_rule_is_advised():
    curves = []
    for seed in range(12):
        X = np.random.default_rng(seed).normal(size=(240, 400))
        result = rank_and_certify(X, np.arange(240) % 2, protected=0, alpha=0.1)
        assert "ok" not in set(result.certified["status"])
        curves.append(result.panel.curve["expected_type2_error"].mean())
    assert np.mean(curves) == pytest.approx(0.9, abs=3 * np.std(curves) / np.sqrt(12) + 0.01)
    assert "not shown to beat guessing" in str(predict(result.recommended(), X).notes)


def test_a_panel_is_recommended_only_where_it_adds_to_the_best_gene():
    X, y = logs(120)
    assert rank_and_certify(X, y, protected="Tumour", alpha=0.1).recommended().genes == ["g0"]
    X, y = logs(120, effect=0)
    X.iloc[:120, :6] += 1.2
    rule = rank_and_certify(X, y, protected="Tumour", alpha=0.1).recommended()
    assert rule.kind == "panel" and set(X.columns[:6]) <= set(rule.genes)


@pytest.mark.parametrize("scorer", ["kde", "cutoff"])
@pytest.mark.parametrize("divisor", [1, 8])
def test_the_rule_in_words_makes_the_classifiers_calls(scorer, divisor):
    X, y = cohort(200, 200, genes=12)
    X = X // divisor
    result = rank_and_certify(
        X, y, protected="Tumour", alpha=0.2, top=12, scorer=scorer, panel=False
    )
    assert len(result.classifiers) == 12
    for classifier in result.classifiers.values():
        condition = re.sub(r"Tumour whatever (\w+) is", r"\1 >= 0", classifier.rule)
        condition = condition.removeprefix("Tumour when ").replace("≤", "<=").replace("≥", ">=")
        calls = predict(classifier, X).calls["call"]
        assert X.eval(condition).tolist() == (calls == "Tumour").tolist(), classifier.rule


def test_a_learner_is_certified_but_not_exported():
    result = rank_and_certify(*cohort(genes=5), **OPTIONS, scorer="logistic", splits=2, panel=False)
    assert result.certified["holdout_type2_error"].notna().all()
    assert result.certified["rule"].str.contains("logistic score").all()
    assert result.certified["classifier"].isna().all() and not result.classifiers


def test_a_named_holdout_with_missing_values():
    X, y = cohort()
    held = pd.Series(np.arange(160) >= 70, X.index)
    X = np.log1p(X)
    X.loc[y.index[held & (y == "Tumour")][10:], "g0"] = np.nan
    result = rank_and_certify(X, y, protected="Tumour", alpha=0.2, top=2, holdout=held, panel=False)
    assert (result.samples["role"] == "holdout").tolist() == held.tolist()
    statuses = result.certified.set_index("feature")["status"].to_dict()
    assert statuses == {"g0": "too few holdout samples with a call", "g1": "ok"}
