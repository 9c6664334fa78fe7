import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from benchmarks.clinic import coverage
from npgene.stats.accuracy import Accuracy, Estimate, auc_of
from npgene.stats.paired import paired_gain


def test_predictive_values_are_those_of_a_counted_population():
    missed, flagged = Estimate.of(0.1, 100, 0.025), Estimate.of(0.3, 200, 0.025)
    assert missed[1:] == pytest.approx(stats.binomtest(10, 100).proportion_ci())
    accuracy = Accuracy(missed.rest, missed, flagged.rest, flagged, True)
    ppv, npv = accuracy.predictive_values(0.02)  # of 10,000: 180, 20, 2,940 and 6,860
    assert (ppv.value, npv.value) == pytest.approx((180 / 3120, 6860 / 6880))
    worst = 200 * (1 - missed.upper), 9800 * flagged.upper
    assert ppv.lower == pytest.approx(worst[0] / sum(worst)) and ppv.upper > ppv.value
    turned = accuracy._replace(protected_is_positive=False)
    assert turned.sensitivity == accuracy.specificity
    np.testing.assert_allclose(turned.predictive_values(0.98), (npv, ppv))


def test_the_auc_counts_ties_half():
    rng = np.random.default_rng(0)
    scores, other = rng.integers(5, size=80).astype(float), rng.random(80) < 0.4
    assert auc_of(scores, other) == pytest.approx(roc_auc_score(other, scores), abs=1e-6)


def test_a_paired_interval_is_that_of_a_plain_bootstrap_of_harrell_davis_thresholds():
    rng, other = np.random.default_rng(0), np.arange(500) >= 200
    ours, theirs = rng.normal(size=(2, 500)) + rng.normal(size=500) + np.outer([3, 2], other)
    found = paired_gain(ours[None], theirs[None], other, 20, 0)
    cleared = [np.mean(each[other] > np.sort(each[~other])[-21]) for each in (ours, theirs)]
    assert (found.rival, found.gain) == pytest.approx((cleared[1], -np.diff(cleared)[0]), abs=1e-6)

    def gain(protected, others):
        cuts = [
            stats.mstats.hdquantiles(each[protected], 1 - 21 / 201)[0] for each in (ours, theirs)
        ]
        return np.mean(ours[others] > cuts[0]) - np.mean(theirs[others] > cuts[1])

    draws = [gain(rng.integers(200, size=200), rng.integers(200, 500, 300)) for _ in range(600)]
    np.testing.assert_allclose(found[2:], np.quantile(draws, [0.025, 0.975]), atol=0.025)


def test_a_score_that_only_breaks_its_rivals_ties_gains_nothing():
    rng, other = np.random.default_rng(0), np.arange(4000) >= 2000
    grade = (rng.random(4000) < np.where(other, 0.9, 0.3)) * 1.0
    found = paired_gain((grade + rng.random(4000) / 2)[None], grade[None], other, 200, 0)
    assert found.rival == pytest.approx(0.3, abs=0.03) and found.lower < 0 < found.upper < 0.1


def test_the_interval_of_a_gain_covers_the_truth():
    covered = pd.DataFrame(map(coverage, range(200)))["covers"].mean()
    assert covered == pytest.approx(0.95, abs=2.5 * np.sqrt(0.05 * 0.95 / 200))
