import re

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

from benchmarks.guarantee import DELTA, FAMILIES, rates
from npgene import InputError, predict, rank_and_certify
from npgene.certify.capacity import carried
from tests.cohorts import SETS, cohort

OPTIONS = {"protected": "Tumour", "alpha": 0.2, "top": 3, "scale": "counts"}


@pytest.mark.parametrize("family", FAMILIES)
def test_the_guarantee_survives_picking_a_winner(family):
    found, limit = rates(family, 300, 120), DELTA + 2.5 * np.sqrt(DELTA * (1 - DELTA) / 120)
    assert found["certified rows"] == 10
    assert found["any certified row breaks α"] <= limit < found["the shortcut breaks α"]
    assert found["any type II error over its bound"] <= limit
    assert found["any type II error under its bound"] <= limit


def test_the_holdout_has_no_part_in_the_ranking_or_the_score_function():
    X, y = cohort()
    first = rank_and_certify(X, y, SETS, **OPTIONS, permutations=5)
    X[(first.samples["role"] == "holdout").to_numpy()] = cohort(seed=1)[0].to_numpy()[:80]
    second = rank_and_certify(X, y, SETS, **OPTIONS, permutations=5)
    assert_frame_equal(first.genes, second.genes, check_exact=True)
    assert_frame_equal(first.gene_sets, second.gene_sets, check_exact=True)
    for name, classifier in first.classifiers.items():
        assert repr(classifier.score) == repr(second.classifiers[name].score)
        assert classifier.input == second.classifiers[name].input
        assert classifier.threshold != second.classifiers[name].threshold


def test_the_bounds_are_beta_quantiles_at_a_shared_delta():
    table = rank_and_certify(*cohort(), SETS, **OPTIONS).certified
    assert table["kind"].tolist() == ["gene"] * 3 + ["set"] * 2
    k = min(k for k in range(1, 41) if stats.binom.sf(k - 1, 40, 0.8) <= 0.01)
    assert table["type1_bound"].tolist() == pytest.approx([stats.beta.ppf(0.99, 41 - k, k)] * 5)
    r = 40 * table["holdout_type2_error"].to_numpy()
    assert table["holdout_type2_upper"].tolist() == pytest.approx(
        stats.beta.ppf(0.99, r + 1, 40 - r)
    )


def test_a_small_holdout_carries_the_best_that_it_can():
    assert carried([29] * 5, 0.1, 0.05) == [0]
    assert carried([36] * 5, 0.1, 0.05) == [0, 1]
    assert carried([20, 40, 40, 40, 40], 0.1, 0.05) == [1, 2, 3]
    table = rank_and_certify(*cohort(72), **OPTIONS | {"alpha": [0.1, 0.06]}).certified
    assert table["status"].tolist() == ["ok"] * 2 + ["too few holdout samples"] * 4
    with pytest.raises(InputError, match=r"needs 59 'Tumour' .* has 40. They reach alpha = 0.0722"):
        rank_and_certify(*cohort(), protected="Tumour")


@pytest.mark.parametrize("scorer", ["kde", "cutoff"])
@pytest.mark.parametrize("divisor", [1, 8])
def test_the_rule_in_words_makes_the_classifiers_calls(scorer, divisor):
    X, y = cohort(200, 200, genes=12)
    X = X // divisor
    result = rank_and_certify(X, y, protected="Tumour", alpha=0.2, top=12, scorer=scorer)
    assert len(result.classifiers) == 12
    for classifier in result.classifiers.values():
        condition = re.sub(r"Tumour whatever (\w+) is", r"\1 >= 0", classifier.rule)
        condition = condition.removeprefix("Tumour when ").replace("≤", "<=").replace("≥", ">=")
        calls = predict(classifier, X).calls["call"]
        assert X.eval(condition).tolist() == (calls == "Tumour").tolist(), classifier.rule


def test_a_learner_is_certified_but_not_exported():
    result = rank_and_certify(*cohort(genes=5), **OPTIONS, scorer="logistic", splits=2)
    assert (result.certified["status"] == "ok").all()
    assert result.certified["rule"].str.contains("logistic score").all()
    assert result.certified["classifier"].isna().all() and not result.classifiers


def test_a_named_holdout_with_missing_values():
    X, y = cohort()
    held = pd.Series(np.arange(160) >= 70, X.index)
    X = np.log1p(X)
    X.loc[y.index[held & (y == "Tumour")][10:], "g0"] = np.nan
    result = rank_and_certify(X, y, protected="Tumour", alpha=0.2, top=2, holdout=held)
    assert (result.samples["role"] == "holdout").tolist() == held.tolist()
    statuses = result.certified.set_index("feature")["status"].to_dict()
    assert statuses == {"g0": "too few holdout samples without missing values", "g1": "ok"}
