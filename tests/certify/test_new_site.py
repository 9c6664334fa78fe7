"""`calibrate` without labels, with a few, and where the platform differs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import npgene
from benchmarks import designs
from benchmarks import sites as simulated
from npgene import Classifier, InputError
from npgene.cli import main


def draw(n, share=0.5, seed=0, effect=1.0):
    """Twelve of 60 genes differ, and share three factors."""
    rng, other = np.random.default_rng(seed), np.arange(n) >= round(share * n)
    values = rng.normal(size=(n, 60)) + np.linspace(3, 14, 60)
    values[:, :12] += effect * other[:, None] + np.tile(rng.normal(size=(n, 3)), 4) * 0.8
    return pd.DataFrame(values).add_prefix("g"), np.where(other, "well", "ill")


def elsewhere(X):
    return 1.5 * X + np.random.default_rng(9).normal(2, 1, 60)


@pytest.fixture(scope="module")
def rule():
    options = {"protected": "ill", "alpha": 0.1, "holdout": "cross", "panel": {"size": 12}}
    return npgene.rank_and_certify(*draw(600, effect=1.5), **options).recommended()


def errors(rule, change=elsewhere):
    X, y = draw(4000, seed=5, effect=1.5)
    found = rule.predict(change(X), y).performance
    return found.type1_error, found.type2_error


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_a_stated_share_gives_the_errors_at_home_whatever_it_is(rule, share, caplog):
    X = elsewhere(draw(1000, share, 1, 1.5)[0])
    moved = npgene.calibrate(rule, X, protected_share=share)
    assert (moved.evidence, moved.threshold, moved.score) == (
        "alignment",
        rule.threshold,
        rule.score,
    )
    np.testing.assert_allclose(errors(moved), errors(rule, lambda X: X), atol=0.025)
    assert "estimates" in caplog.text and "aligned rule" in str(moved.predict(X).notes[0])


def test_the_errors_do_not_follow_the_share_where_noise_genes_were_chosen():
    runs = pd.concat(map(simulated.new_site, range(8))).groupby(level=0).mean()
    low, high = (runs.loc[f"{n}% protected, said to be {n}%"] for n in (10, 90))
    assert (
        abs(low["type I"] - high["type I"]) < 0.03 and abs(low["type II"] - high["type II"]) < 0.07
    )


@pytest.mark.parametrize("share", [0, 1])
def test_ten_labelled_samples_of_one_class_will_do(rule, share):
    found = []
    for seed in range(8):
        X, y = draw(10, share, seed + 1, 1.5)
        found.append(errors(npgene.calibrate(rule, elsewhere(X), y)))
    np.testing.assert_allclose(np.mean(found, axis=0), errors(rule, lambda X: X), atol=0.07)


def test_a_share_is_refined_where_the_classes_are_visibly_apart(caplog):
    options = {"protected": "ill", "alpha": 0.1, "holdout": "cross"}
    rule = npgene.rank_and_certify(*draw(200, effect=5), **options).recommended()
    npgene.calibrate(rule, elsewhere(draw(100, 0.35, 1, 5)[0]), protected_share=0.5)
    assert "taken to be 35% ill" in caplog.text


@pytest.mark.parametrize(
    ("change", "given", "message"),
    [
        (lambda X: X, {}, "Without labels, say about what share"),
        (lambda X: X, {"protected_share": 30}, "must be from 0 to 1"),
        (lambda X: X, {"protected_share": {"sick": 0.3}}, "may name 'ill', 'well'"),
        (lambda X: X, {"protected_share": 0.5, "alpha": 0.05}, "needs a new threshold"),
        (lambda X: X[:4], {"protected_share": 0.5}, "needs 5 samples"),
        (lambda X: 40 - X, {"protected_share": 0.5}, "run the other way"),
        (
            lambda X: X.drop(columns="g0"),
            {"protected_share": 0.5},
            "lacks 'g0'.* With enough labelled",
        ),
        (
            lambda X: X.apply(lambda x: np.random.default_rng(int(x.name[1:])).permutation(x)),
            {"protected_share": 0.5},
            "do not vary together",
        ),
    ],
)
def test_refusals_without_labels(rule, change, given, message):
    with pytest.raises(InputError, match=message):
        npgene.calibrate(rule, change(draw(200, seed=1, effect=1.5)[0]), **given)


@pytest.mark.parametrize("n", [24, 120])
def test_labels_show_genes_that_run_the_other_way(rule, n):
    X, y = draw(n, seed=1, effect=1.5)
    with pytest.raises(InputError, match="protected samples score as the others did"):
        npgene.calibrate(rule, X.mean() - X, y)


def test_a_panel_that_lacks_genes_is_reweighted_and_keeps_most_of_its_power(rule, caplog):
    X, y = draw(600, seed=1, effect=1.5)
    lost = rule.genes[:3]
    whole = npgene.calibrate(rule, elsewhere(X), y)
    moved = npgene.calibrate(rule, elsewhere(X).drop(columns=lost[:2]).assign(**{lost[2]: 0}), y)
    assert moved.evidence == "holdout" and moved.genes == rule.genes[3:]
    assert "the other 9 genes were reweighted" in caplog.text and "AUC from" in caplog.text
    assert np.abs(moved.score.weights).sum() > 1.1 * np.abs(rule.score.weights[3:]).sum()
    type1, type2 = errors(moved, lambda X: elsewhere(X).drop(columns=lost))
    assert type1 < 0.1 and type2 < errors(whole)[1] + 0.06
    with pytest.raises(InputError, match=r"lacks .* `panel.candidates`"):
        npgene.calibrate(rule, X.drop(columns=rule.genes[:7]), y)


def test_a_cascade_is_aligned_whole_by_its_classes_shares():
    rule = npgene.rank_and_certify(*designs.subtypes(0), priority=list("ABC"), alpha=0.1, top=0)
    (X, _), (new, truth) = designs.subtypes(1, 400), designs.subtypes(2, 1000)
    mix = np.r_[0:400, 400:500, 800:900]
    shares = {"A": 4 / 6, "B": 1 / 6}
    moved = npgene.calibrate(rule.recommended(), 3 * X[mix] + 20, protected_share=shares)
    at_home = rule.recommended().predict(new, truth).performance.confusion
    there = moved.predict(3 * new + 20, truth).performance.confusion
    assert {step.evidence for step in moved.steps} == {"alignment"}
    np.testing.assert_allclose(there, at_home, atol=60)


def test_an_old_file_says_why_it_needs_labels():
    old = Classifier.load(Path(__file__).parents[1] / "data/classifier_v2_panel.json")
    X = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (40, len(old.genes))), columns=old.genes)
    with pytest.raises(InputError, match="earlier version"):
        npgene.calibrate(old, X, protected_share=0.5, scale="other")


def test_the_command_takes_a_share_and_says_the_evidence(rule, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("npgene.cli.collect_rarely", lambda: None)
    X = elsewhere(draw(80, seed=1, effect=1.5)[0]).add_prefix("s", axis=0)
    X.T.to_csv("new.tsv", sep="\t")
    rule.save("rule.json")
    command = ["calibrate", "rule.json", "new.tsv", "--output", "new.json", "--protected-share"]
    assert main([*command, "half"]) == 1 and "such as 0.3" in capfd.readouterr().err
    assert main([*command, "0.5"]) == 0 and "Evidence: alignment" in capfd.readouterr().out
    expected = npgene.calibrate(rule, X, protected_share=0.5).predict(X).calls
    found = npgene.predict("new.json", X).calls
    np.testing.assert_allclose(found["score"], expected["score"], atol=1e-5)
