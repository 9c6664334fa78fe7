"""Rules for several sites, from Python."""

import anndata
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import npgene
from benchmarks import sites as simulated
from npgene import InputError
from npgene.pipeline.left_out import left_out_table
from npgene.pipeline.outcome import Outcome
from npgene.report.summary import summary
from tests.cohorts import analysis_of, logs

OPTIONS = {"protected": False, "alpha": 0.1, "top": 1, "threads": 1}
NAMES = np.array(["Oslo", "Lima", "Pune"])


@pytest.fixture(scope="module")
def world():
    return simulated.World(0)


@pytest.fixture(scope="module")
def cohort(world):
    X, y, sites = world.cohort(360)
    return X, y, NAMES[sites]


@pytest.fixture(scope="module")
def result(cohort):
    return npgene.rank_and_certify(*cohort[:2], site=cohort[2], **OPTIONS)


def by_hand(members, X):
    values = np.clip(X[:, members["gene"]], members["low"].to_numpy(), members["high"].to_numpy())
    return (values - np.asarray(members.get("offset", 0))) @ members["weight"].to_numpy()


def test_alpha_holds_for_the_mix_of_sites():
    runs = pd.DataFrame(simulated.known_sites(seed) for seed in range(12))
    assert runs["some rule breaks α"].sum() <= 2
    assert 0.02 < runs["type I"].mean() < 0.08 and runs["type II"].mean() < 0.4


def test_the_holdouts_values_change_no_alignment(cohort, result):
    X, y, sites = cohort
    held = (result.samples["role"] == "holdout").to_numpy()
    changed = X + held[:, None] * np.random.default_rng(0).normal(0.1, 0.3, X.shape)
    again = npgene.rank_and_certify(changed, y, site=sites, **OPTIONS)
    for name, rule in result.classifiers.items():
        twin = again.classifiers[name]
        assert twin.threshold != rule.threshold and twin.score == rule.score
        assert [each.alignment for each in twin.sites] == [each.alignment for each in rule.sites]


def test_a_site_is_named_or_found(world, result):
    rule, (X, _, sites) = result.recommended(), world.cohort(90)
    named = rule.predict(X, site=np.char.upper(NAMES[sites])).calls
    assert named["call"].notna().all() and named.equals(rule.predict(X).calls)
    alone = rule.predict(X[sites == 1], site="Lima").calls["score"]
    assert alone.tolist() == named["score"][sites == 1].tolist()
    with pytest.raises(InputError, match=r"Site 'Oslo': .* another scale"):
        rule.predict(X[sites == 1], site="Oslo")
    with pytest.raises(InputError, match=r"and not 'Kyiv'. For a new one, `calibrate`"):
        rule.predict(X, site="Kyiv")
    some = rule.predict(X, site=np.where(np.arange(90) < 2, "Kyiv", NAMES[sites])).calls
    assert some["reason"][:2].str.contains("no site").all() and some["call"][2:].notna().all()


def test_the_site_is_asked_for_only_where_doubt_changes_a_call():
    X, y = logs(200, effect=3)
    site = np.resize(["A", "B"], 400)
    X.loc[site == "B", "g0"] += 2
    options = {"protected": "Tumour", "alpha": 0.1, "panel": False, "top": 1}
    rule = npgene.rank_and_certify(X, y, site=site, **options).recommended()
    a, b = (float(part.split("≥ ")[1].split(" at ")[0]) for part in rule.rule.split(";"))
    assert abs(a - b) == pytest.approx(2, abs=0.4)
    sample = X.iloc[0].copy()
    sample["g0"] = max(a, b) + 0.5
    assert rule.predict(sample).calls["call"][0] == "Tumour"
    sample["g0"] = (a + b) / 2
    with pytest.raises(InputError, match="Name the `site`"):
        rule.predict(sample)
    assert [rule.predict(sample, site=name).calls["call"][0] for name in "AB"] == [
        "Tumour",
        "Normal",
    ]


def test_sites_that_are_alike_share_an_alignment():
    X, y = logs(100)
    site = np.resize(list("ABCD"), 200)
    X[site == "D"] += 2
    rule = npgene.rank_and_certify(X, y, protected="Tumour", alpha=0.1, site=site).recommended()
    assert [sorted(each.names) for each in rule.sites] == [["A", "B", "C"], ["D"]]


def test_one_failed_sample_does_not_misalign_its_site(cohort, result):
    X, y, sites = cohort
    failed = np.flatnonzero((result.samples["role"] == "ranking") & (sites == "Lima"))[0]
    X = np.where(np.arange(len(X))[:, None] == failed, 2.0**X, X)
    options = OPTIONS | {"panel": False, "top": 0, "certify": [0]}
    rules = [npgene.rank_and_certify(each, y, site=sites, **options) for each in (X, cohort[0])]
    gains = [[site.alignment.gain[0] for site in each.recommended().sites] for each in rules]
    np.testing.assert_allclose(*gains, rtol=0.05)


def test_each_sites_rows_of_the_panel_give_its_scores(world, result):
    (X, _, sites), rule = world.cohort(60), result.recommended()
    scores = rule.predict(X).calls["score"].to_numpy()
    assert len(result.panel.members) == 3 * len(result.panel.genes)
    for name, members in result.panel.members.groupby("site"):
        there = NAMES[sites] == name
        np.testing.assert_allclose(by_hand(members, X[there]), scores[there], atol=1e-5)
    np.testing.assert_allclose(result.panel.score(X, site=NAMES[sites]), scores)


def test_the_panel_of_another_platforms_holdout_is_in_that_platforms_values(cohort):
    X, y, sites = cohort
    held = sites == "Oslo"
    result = npgene.rank_and_certify(X, y, site=sites, holdout=held, **OPTIONS)
    row = result.certified.query("kind == 'panel'").iloc[0]
    cleared = by_hand(result.panel.members, X[held]) > row["threshold"] + 1e-9
    assert cleared[~y[held]].mean() == row["holdout_type1_error"] <= 0.1
    assert (~cleared[y[held]]).mean() == row["holdout_type2_error"] < 0.6


def test_leaving_out_a_site_is_running_without_it_and_calibrating(cohort, result):
    X, y, sites = cohort
    there = sites == "Lima"
    rule = npgene.rank_and_certify(X, y, site=sites, where=~there, **OPTIONS).recommended()
    moved = npgene.calibrate(rule, X[there], protected_share=1 - y[there].mean())
    calls = moved.predict(X[there]).calls
    row = result.left_out.set_index("site").loc["Lima"]
    found = pd.crosstab(y[there], calls["call"]).to_numpy()
    assert row[["n_protected", "n_other"]].tolist() == found.sum(axis=1).tolist()
    assert row[["missed", "flagged"]].tolist() == [found[0, 1], found[1, 0]]
    assert row["auc"] == pytest.approx(roc_auc_score(y[there], calls["score"]), abs=1e-6)


def test_the_finding_names_the_worst_site_and_a_bad_batch(tmp_path):
    cohorts = {}
    for seed, (name, scale) in enumerate({"a": "log", "b": "counts", "c": "linear"}.items()):
        X, y = logs(120, seed=seed, effect=3)
        sheet = y.to_frame().assign(plate=np.where(np.arange(240) % 4 == 0, "x", "y"))
        if name == "c":
            X.loc[(sheet["plate"] == "x"), "g0"] -= 3.5
        values = X if scale == "log" else (2 ** (X + 4)).round()
        cohorts[name] = values.add_prefix(name, axis=0), sheet.add_prefix(name, axis=0), scale
    analysis = analysis_of(tmp_path, cohorts, holdout="auto", batch="plate", panel=False, top=1)
    left_out = left_out_table(analysis, 1)
    outcome = Outcome(analysis, analysis.rankings(analysis.measure(1)), [], left_out)
    lines = summary(outcome.findings("c"))["levels"][0]["lines"]
    assert lines[2].startswith("In c / x it does clearly worse: it missed")
    share, worst = (left_out["missed"] / 120).mean(), left_out["missed"].max()
    assert f"about {share:.0%} of Tumour missed" in lines[-1]
    assert f"worst was c, with {worst} of 120" in lines[-1]


def test_an_unknown_site_is_refused_even_where_the_known_ones_are_alike():
    X, y = logs(100)
    rule = npgene.rank_and_certify(X, y, protected="Tumour", alpha=0.1, site=np.arange(200) % 2)
    assert len(rule.recommended().sites) == 1 and rule.samples["site"].tolist() == ["0", "1"] * 100
    assert rule.recommended().predict(X, site=1).calls["call"].notna().all()
    with pytest.raises(InputError, match="and not '2'"):
        rule.recommended().predict(X, site=2)
    two_sites = anndata.AnnData(X, pd.DataFrame({"site": np.resize(["D", "E"], 200)}, X.index))
    with pytest.raises(InputError, match="Calibrate for each by itself"):
        npgene.calibrate(rule.recommended(), two_sites, protected_share=0.5)


def test_a_site_that_too_few_samples_align_gets_no_call(caplog):
    X, y = logs(100)
    site = np.where(np.arange(200) % 50 == 0, "tiny", "large")
    X[site == "tiny"] += 1.5
    result = npgene.rank_and_certify(X, y, protected="Tumour", alpha=0.1, site=site)
    calls = result.recommended().predict(X, site=site).calls
    assert calls["call"].isna().tolist() == (site == "tiny").tolist()
    assert "from 'tiny' get no call" in caplog.text


def test_a_left_out_site_that_calibrate_refuses_has_no_errors(cohort):
    X, y, sites = cohort
    X = np.where((sites == "Pune")[:, None], 40 - X, X)
    table = npgene.rank_and_certify(X, y, site=sites, holdout="cross", **OPTIONS).left_out
    row = table.set_index("site").loc["Pune"]
    assert row["status"].startswith("refused: The genes run the other way") and pd.isna(
        row["missed"]
    )


def test_sites_are_not_left_out_of_values_that_have_changed(cohort):
    X = cohort[0].copy()
    result = npgene.rank_and_certify(X, cohort[1], site=cohort[2], **OPTIONS)
    X[5, 50] += 1
    with pytest.raises(InputError, match="X has changed"):
        _ = result.left_out
