import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse, stats

from npgene import (
    InputError,
    NPClassifier,
    PanelClassifier,
    predict,
    rank_and_certify,
    select_panel,
)
from npgene.panel.distillation import ForwardSelection, SoftTargets
from tests.cohorts import logs

OPTIONS = {"protected": "Tumour", "alpha": 0.1}
REAL = {"g0", "g1", "g2", "g3"}


def cohort(seed=0):
    X, y = logs(120, 300, seed, effect=0)
    X.iloc[:120, :4] += [1.5, -1.5, 1.5, -1.5]
    return X.abs(), y


def test_growing_and_exchanging_equal_a_search_by_brute_force():
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(40, 15))
    target = SoftTargets(rng.normal(size=40), Z, rng.uniform(1, 9, 15))

    def fit(genes):
        A = Z[:, genes]
        weights = np.linalg.solve(A.T @ A + np.diag(target.penalties[genes]), A.T @ target.scores)
        return weights, weights @ A.T @ target.scores

    model = ForwardSelection(Z, target, np.array([3]))
    for _ in range(4):
        model.grow()
    np.testing.assert_allclose(model.weights, fit(model.genes)[0])
    gains = model.replacements()
    adds = model.contributions()
    for i in range(5):
        rest = model.genes[:i] + model.genes[i + 1 :]
        assert adds[i] == pytest.approx(fit(model.genes)[1] - fit(rest)[1])
        for gene in set(range(15)) - set(model.genes):
            assert gains[i, gene] == pytest.approx(fit([*rest, gene])[1] - fit(rest)[1])
    assert model.genes[0] == 3


def test_a_few_real_genes_give_a_small_panel_whose_curve_holds_on_new_samples():
    (X, y), (new, _) = cohort(), cohort(1)
    panel = select_panel(
        X.assign(twin=X["g0"] + 0.4 * (new["g9"] - new["g9"].mean())), y, **OPTIONS, size=4
    )
    members = panel.members.set_index("gene")
    assert members.loc[["g1", "g2"], "direction"].tolist() == ["lower", "higher"]
    assert members["chosen"]["g1"] == 1 and set(members["stand_ins"].dropna()) <= {"twin", "g0"}
    assert members["stand_ins"].notna().sum() == 1
    panel = select_panel(X, y, **OPTIONS)
    assert set(panel.genes) >= REAL and len(panel.genes) <= 8
    scores, curve = panel.score(new), panel.curve.set_index("size")
    flagged = np.mean(scores[120:] <= np.quantile(scores[:120], 0.9))
    row = curve[curve["selected"]].iloc[0]
    assert flagged == pytest.approx(
        row["expected_type2_error"], abs=3 * 2**0.5 * row["standard_error"]
    )
    assert curve.index.tolist() == [*range(1, 21)] and curve["expected_type2_error"][1] > 0.3


@pytest.mark.parametrize("scale", ["log", "counts"])
def test_the_rule_can_be_computed_by_hand_from_the_members(scale):
    X, y = cohort()
    X = (
        X.mask(np.random.default_rng(0).random(X.shape) < 0.03)
        if scale == "log"
        else (2**X).round()
    )
    result = rank_and_certify(
        X, y, **OPTIONS, scale=scale, normalise="library" if scale == "counts" else None
    )
    row, members = result.certified.iloc[0], result.panel.members.set_index("gene")
    values = X if scale == "log" else np.log2(X.div(X.sum(axis=1), axis=0) * 1e6 + 1)
    clipped = values[members.index].clip(members["low"], members["high"], axis=1)
    by_hand = clipped.fillna(members["fill"]) @ members["weight"]
    calls = predict(result.recommended(), X).calls.set_index(X.index).dropna(subset="call")
    assert row["kind"] == "panel" and len(calls) > 230
    np.testing.assert_allclose(calls["score"], by_hand[calls.index])
    np.testing.assert_allclose(
        pd.Series(result.panel.score(X), X.index)[calls.index], calls["score"]
    )
    assert (calls["call"] == "Tumour").equals(calls["score"] <= row["threshold"])


def test_include_and_candidates():
    panel = select_panel(
        *cohort(), **OPTIONS, size=3, include=["g50"], candidates=["g1", "g2", "g60", "absent"]
    )
    assert sorted(panel.genes) == ["g1", "g2", "g50"]
    assert len(select_panel(*cohort(), **OPTIONS, size=9, candidates=["g1", "g2"]).genes) == 2


def test_storage_and_threads_change_nothing():
    X, y = cohort()
    X = (X - 3).clip(lower=0).to_numpy()
    expected = select_panel(X, y, **OPTIONS, threads=1)
    assert_frame_equal(
        select_panel(sparse.csr_array(X), y, **OPTIONS, threads=2).members, expected.members
    )


def test_a_subjects_rows_cannot_flatter_the_curve():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 300)).repeat(4, axis=0) + 0.3 * rng.normal(size=(240, 300))
    subjects = np.arange(240) // 4
    curve = select_panel(X, subjects % 2, protected=0, alpha=0.1, subject=subjects).curve
    assert curve["auc"].max() < 0.75


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"include": ["absent"]}, "`include` names 'absent'"),
        ({"candidates": ["absent"]}, "`candidates` names 'absent'"),
        ({"include": ["g1", "g2"], "size": 1}, "Raise `size`"),
        ({"size": "big"}, "whole number"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        select_panel(*cohort(), **OPTIONS, **options)


def test_the_estimator_chooses_the_same_genes_and_serves_as_a_learner():
    (X, y), (new, _) = cohort(), cohort(1)
    assert PanelClassifier(**OPTIONS).fit(X, y).genes_ == select_panel(X, y, **OPTIONS).genes
    assert (
        NPClassifier("panel", **OPTIONS, random_state=0).fit(X, y).predict(new) == y
    ).mean() > 0.8


def test_the_estimator_uses_its_seed_of_any_integer_type_and_its_alpha():
    def curve(**options):
        return PanelClassifier(max_size=3, **OPTIONS | options).fit(*cohort()).curve_

    assert_frame_equal(curve(random_state=np.int64(3)), curve(random_state=3))
    assert not curve(random_state=np.int64(3)).equals(curve(random_state=0))
    assert_frame_equal(curve(), select_panel(*cohort(), **OPTIONS, max_size=3).curve)
    assert (curve(alpha=0.3)["expected_type2_error"] < curve()["expected_type2_error"]).all()


def test_a_panel_refuses_another_scale_and_warns_of_a_stray_row(caplog):
    X, y = cohort()
    panel = select_panel(X, y, **OPTIONS)
    with pytest.raises(InputError, match="another scale"):
        panel.score(2**X)
    X.iloc[0] = 2 ** X.iloc[0]
    with pytest.raises(InputError, match="another scale"):
        panel.score(X[:1])
    assert np.isfinite(panel.score(X)).all()
    assert "doubtful score: off the classifier's scale" in caplog.text


def test_pure_noise_gives_a_panel_of_one_gene():
    noise = (np.random.default_rng(seed).normal(size=(100, 300)) for seed in range(20))
    sizes = [len(select_panel(X, np.arange(100) % 2, protected=0, alpha=0.1).genes) for X in noise]
    assert sizes.count(1) >= 17


@pytest.mark.parametrize("seed", range(5))
def test_a_panel_of_a_few_correlated_genes_in_many_samples_has_a_true_curve(seed):
    rng, y = np.random.default_rng(seed), np.arange(700) % 2
    X = rng.normal(size=(700, 3)) + rng.normal(size=(700, 1)) + 4 * y[:, None]
    panel = select_panel(X, y, protected=0, alpha=0.1)
    exact = stats.norm.cdf(stats.norm.isf(0.1) - 4 / np.sqrt(1 + 1 / 3))
    assert (panel.members["weight"] > 0).all()
    assert panel.curve["expected_type2_error"].iloc[-1] == pytest.approx(exact, abs=0.02)


def test_a_panel_of_merged_subjects_scores_each_row():
    X, y = cohort()
    assert np.isfinite(select_panel(X, y, **OPTIONS, subject=np.arange(240) // 3).score(X)).all()
