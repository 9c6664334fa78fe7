import numpy as np
import pytest
from scipy import stats

from benchmarks import cross
from npgene import Classifier, InputError, calibrate, rank_and_certify
from npgene.stats.order_statistics import allowed_misses
from tests.cohorts import logs

OPTIONS = {"protected": "Tumour", "alpha": 0.1, "holdout": "cross"}


@pytest.mark.parametrize("n", [29, 40, 45, 46, 200])
def test_the_allowed_misses_spend_all_of_delta(n):
    misses = allowed_misses(n, 0.1, 0.05)
    assert stats.beta.sf(0.1, misses + 1, n - misses) == pytest.approx(0.05)


def test_the_type1_error_stays_under_alpha():
    """`benchmarks.cross` has the rates. Of 48 cohorts, over 7 break α once in 400 times."""
    found = [cross.one_cohort(kind, 29, seed) for kind in cross.KINDS for seed in range(8)]
    assert sum(each["breaks α"] for each in found) <= 7
    assert 0.015 < np.mean([each["type I error"] for each in found]) < 0.05


def test_no_sample_is_scored_by_a_panel_that_its_subject_chose():
    """With near copies on both sides of a fold, noise would look like a perfect marker."""
    X, y = logs(30, genes=500, effect=0)
    rows = np.arange(120) // 2
    noise = np.random.default_rng(1).normal(0, 0.1, (120, 500))
    table = rank_and_certify(
        X.to_numpy()[rows] + noise, y.to_numpy()[rows], subject=rows, panel={"size": 20}, **OPTIONS
    ).certified
    assert table["holdout_type2_error"].item() > 0.8


def test_only_the_panel_gets_a_rule_and_every_sample_sets_it():
    result = rank_and_certify(*logs(40, effect=2), certify="g0", **OPTIONS | {"alpha": [0.1, 0.2]})
    assert result.certified["status"].tolist() == ["ok", "needs a holdout"] * 2
    assert set(result.samples["role"]) == {"ranking"}
    strict, lenient = result.recommended(0.1), result.recommended(0.2)
    assert (strict.evidence, strict.calibration_size) == ("cross-validation", 40)
    assert strict.score == lenient.score and strict.threshold > lenient.threshold


@pytest.mark.parametrize(
    ("n", "alpha", "evidence"),
    [
        (100, 0.05, "holdout"),
        (99, 0.05, "cross-validation"),
        (40, 0.0722, "cross-validation"),
        (14, 0.193, "cross-validation"),
    ],
)
def test_auto_gives_the_best_evidence_and_the_nearest_alpha_within_reach(n, alpha, evidence):
    result = rank_and_certify(*logs(n), protected="Tumour")
    assert (result.recommended().alpha, result.recommended().evidence) == (alpha, evidence)
    if alpha != 0.05:
        with pytest.raises(InputError, match=f"only for .*{alpha}"):
            result.recommended(0.05)


def test_beyond_an_alpha_of_a_fifth_there_is_no_rule():
    with pytest.raises(InputError, match=r"With 14 there is a rule for alpha = 0\.2"):
        rank_and_certify(*logs(13), protected="Tumour")


def test_a_pilot_is_locked_and_then_certified_on_a_later_cohort(tmp_path):
    X, y = logs(30, effect=2)
    rank_and_certify(X, y, **OPTIONS).recommended().save(tmp_path / "pilot.json")
    pilot = Classifier.load(tmp_path / "pilot.json")
    with pytest.raises(InputError, match="trained"):
        calibrate(pilot, X, y)
    later = (each.add_prefix("later ", axis=0) for each in logs(60, seed=1, effect=2))
    certified = calibrate(pilot, *later)
    assert (certified.evidence, certified.calibration_size) == ("holdout", 60)
    assert certified.score == pilot.score


@pytest.mark.parametrize("holdout", ["auto", "cross"])
def test_a_threshold_lies_in_the_gap_between_classes_that_are_apart(holdout):
    """The order statistic alone would miss a sixth of the tumours after this shift of 1 SD."""
    rule = rank_and_certify(*logs(effect=10), **OPTIONS | {"holdout": holdout}).recommended()
    new, y = logs(500, seed=1, effect=9)
    assert np.mean(rule.predict(new, force=True).calls["call"].to_numpy() != y) < 0.005


def test_each_step_of_a_cascade_is_cross_validated_with_its_share_of_delta():
    y = np.repeat(["Met", "Primary", "Normal"], 40)
    X = np.random.default_rng(0).normal(size=(120, 30))
    X[:40, :3] += 2
    X[40:80, 3:6] += 2
    cascade = rank_and_certify(X, y, priority=["Met", "Primary", "Normal"], alpha=0.1).recommended()
    assert [(step.evidence, step.delta) for step in cascade.steps] == [
        ("cross-validation", 0.025)
    ] * 2


def test_a_panel_that_does_not_beat_chance_clears_none_of_its_samples():
    X, y = logs(30, effect=0)
    result = rank_and_certify(X, y, **OPTIONS)
    assert result.certified["status"].item() == "not shown to beat guessing"
    assert result.certified["holdout_type2_error"].item() == 1
    assert set(result.recommended().predict(X).calls["call"]) == {"Tumour"}


def test_each_label_gets_a_rule_at_some_alpha():
    y = np.repeat(list("abc"), [45, 35, 20])
    X = np.random.default_rng(0).normal(size=(100, 20))
    table = rank_and_certify(X, y, each=True, holdout="cross").certified
    assert set(table.dropna(subset="classifier")["protected"]) == set("abc")
