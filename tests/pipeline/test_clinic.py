"""The clinic's questions, from Python and from a config."""

import re

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import npgene
from benchmarks import clinic
from npgene import InputError
from npgene.cohort.gene_sets import GeneSets
from npgene.io.gene_sets import read_weights
from npgene.io.source import read_sets
from npgene.pipeline.outcome import Outcome
from npgene.report.summary import summary
from tests.cohorts import analysis_of, logs

OPTIONS = {"protected": "Tumour", "alpha": 0.1, "top": 1, "threads": 1}


def sheet_of(y, seed=0):
    rng, tumour = np.random.default_rng(seed), (y == "Tumour").to_numpy()
    age = rng.normal(55, 8, len(y)) + 10 * tumour
    smoker = np.where(rng.random(len(y)) < 0.2 + 0.4 * tumour, "yes", "no")
    table = pd.DataFrame({"age": age.round(), "smoker": smoker}, y.index)
    return table.mask(rng.random(table.shape) < 0.05)


def test_predictive_values_follow_from_the_tables_errors_and_reach_predict():
    X, y = logs(150, effect=2)
    result = npgene.rank_and_certify(X, y, prevalence=0.02, **OPTIONS)
    row = result.certified.iloc[0]
    assert row["sensitivity_bound"] == pytest.approx(1 - row["type1_bound"])
    true, false = 0.02 * (1 - row["holdout_type1_error"]), 0.98 * row["holdout_type2_error"]
    assert row["ppv"] == pytest.approx(true / (true + false))
    assert row["npv"] == pytest.approx((0.98 - false) / (1 - true - false))
    assert "PPV at a prevalence of 2%" in str(result.recommended().predict(X, y).performance)

    turned = npgene.rank_and_certify(X, y, positive="other", **OPTIONS)
    assert (
        turned.certified["sensitivity"][0] == row["specificity"] and "ppv" not in turned.certified
    )
    said = str(turned.recommended().predict(X[100:], y[100:]).performance)
    assert said.startswith("Sensitivity") and "PPV at this cohort's own mix of 75%" in said


def test_numeric_labels_are_named_by_their_column():
    X, y = logs()
    grade = y.map({"Tumour": 3, "Normal": 1}).rename("grade")
    rule = npgene.rank_and_certify(X, grade, protected=3, alpha=0.1).recommended()
    prediction = rule.predict(X, grade)
    assert rule.rule.startswith("grade 3 when") and set(prediction.calls["call"]) == {"1", "3"}
    assert "(grade 1 flagged)" in str(prediction.performance)


@pytest.mark.parametrize("holdout", ["auto", "cross"])
def test_both_thresholds_hold_together(holdout):
    runs = pd.DataFrame(clinic.ruling_in(seed, holdout) for seed in range(16))
    assert runs["either threshold of some rule fails"].sum() <= 3
    assert 0.025 < runs["missed"].mean() < 0.08 and 0.025 < runs["wrongly ruled in"].mean() < 0.08


def test_a_tie_is_not_ruled_in_and_nothing_lies_between_thresholds_that_cross():
    X, y = logs(150, effect=2)
    options = OPTIONS | {"rule_in": 0.1, "panel": False}
    result = npgene.rank_and_certify(X.round(), y, **options)
    rule, row = result.recommended(), result.certified.iloc[0]
    calls = rule.predict(X.round()).calls["call"][(result.samples["role"] == "holdout").to_numpy()]
    assert set(calls) == {"Tumour", "indeterminate", "Normal"} and rule.delta == 0.05
    assert rule.own_delta + rule.rule_in.own_delta <= 0.05
    allowed = rule.rule_in.calibration_size
    allowed -= npgene.rank_threshold(allowed, 0.1, rule.rule_in.own_delta)
    assert ((calls == "Tumour") & (calls.index >= 150)).sum() <= allowed
    assert row["indeterminate_other"] > 0
    certain, possible = map(float, re.fullmatch(r".* > (.+); else .* ≥ (.+)", rule.rule).groups())
    g0 = X["g0"].round().to_numpy()[calls.index]
    by_hand = np.select([g0 > certain, g0 >= possible], ["Tumour", "indeterminate"], "Normal")
    assert calls.tolist() == by_hand.tolist()

    apart = npgene.rank_and_certify(*logs(150, effect=6), **options)
    assert apart.certified.loc[0, ["indeterminate_protected", "indeterminate_other"]].tolist() == [
        0,
        0,
    ]


def test_samples_that_align_a_new_site_set_neither_threshold():
    X, y = logs(200, effect=2)
    rule = npgene.rank_and_certify(X, y, rule_in=0.1, **OPTIONS).recommended()
    new, labels = logs(100, seed=1, effect=2)
    moved = npgene.calibrate(rule, 2 * new + 3, labels, shared_subjects=False)
    assert (moved.calibration_size, moved.rule_in.calibration_size) == (100, 75)
    assert npgene.calibrate(rule, 2 * new + 3, protected_share=0.5).rule_in == rule.rule_in

    both, sites = pd.concat([X, 2 * new + 3], ignore_index=True), np.arange(600) >= 400
    result = npgene.rank_and_certify(
        both, np.r_[y, labels], site=sites, holdout=sites, rule_in=0.1, **OPTIONS
    )
    assert (result.samples["role"] == "aligns its site").sum() == 25
    assert result.recommended().rule_in.calibration_size == 75


def test_genes_that_mirror_a_covariate_do_not_add_and_one_that_adds_is_found():
    mirror, adds = (pd.DataFrame(clinic.adding(seed, e) for seed in range(8)) for e in (0, 2.5))
    assert mirror["said to add"].sum() <= 1
    assert adds["said to add"].sum() >= 6 and adds["gene 0 is chosen"].all()


def test_covariates_are_scored_as_the_panels_table_says(tmp_path):
    (X, y), (new, labels) = logs(150, effect=1), logs(100, seed=1, effect=1)
    result = npgene.rank_and_certify(X, y, covariates=sheet_of(y), **OPTIONS)
    result.recommended().save(tmp_path / "rule.json")
    sheet, members = sheet_of(labels, 1), result.panel.members.set_index("gene")
    levels = pd.get_dummies(sheet["smoker"], prefix="smoker", prefix_sep=" = ", dtype=float)
    values = new.join(sheet["age"]).join(levels.mask(sheet["smoker"].isna()))[members.index]
    expected = values.clip(members["low"], members["high"], axis=1).fillna(members["fill"])
    scores = npgene.predict(tmp_path / "rule.json", anndata.AnnData(new, sheet)).calls["score"]
    np.testing.assert_allclose(scores, expected @ members["weight"])
    assert members.loc["age", "weight"] < 0 and "with age and smoker" in result.recommended().rule

    rule = result.recommended()
    with pytest.raises(InputError, match="needs the covariate 'age'"):
        rule.predict(new)
    for age in (sheet["age"] * 365, sheet["age"] / 10, sheet["age"] - 60, 0):
        with pytest.raises(InputError, match="covariate 'age' is missing, or not as"):
            rule.predict(new, covariates=sheet.assign(age=age))
        with pytest.raises(InputError, match="in the same unit"):
            npgene.calibrate(rule, new, protected_share=0.5, covariates=sheet.assign(age=age))
    assert rule.predict(new[:1], covariates=sheet[:1].assign(age=0.4)).calls["call"].isna().all()
    sheet.iloc[0, 1] = "former"
    assert "smoker is unlike" in rule.predict(new, covariates=sheet).calls["reason"][0]
    moved = npgene.calibrate(rule, 2 * new, protected_share=0.5, covariates=sheet)
    assert moved.covariates == rule.covariates


def test_a_signature_keeps_its_weights_and_counts_its_missing_genes(caplog):
    X, y = logs(100, effect=2)
    weights = pd.Series({"g0": 0.8, "g5": -0.1, "absent": 1.0})
    signatures = {"mine": weights, "reversed": -weights, "lost": {"g1": 1, "a": 1, "b": 1}}
    result = npgene.rank_and_certify(X, y, signatures=signatures, holdout="cross", **OPTIONS)
    table, certified = result.signatures.set_index("feature"), result.certified.set_index("feature")
    assert table.loc["mine", ["n_genes", "n_genes_found", "missing_genes"]].tolist() == [
        3,
        2,
        "absent",
    ]
    assert "2 of its 3 genes found; it lacks 'absent'" in caplog.text
    assert table.loc["lost", "status"] == "too few genes" and "lost" not in certified.index
    # Only a sign that was stated leaves all samples free to certify it.
    assert certified["evidence"].to_dict() == {
        "panel": "cross-validation", "mine": "holdout", "reversed": "cross-validation"
    }  # fmt: skip
    rule, published = (
        result.classifiers[certified.loc["mine", "classifier"]],
        X[["g0", "g5"]] @ [0.8, -0.1],
    )
    np.testing.assert_allclose(rule.predict(X).calls["score"], -published)
    assert "when the negated signature score" in rule.rule
    assert rule.threshold == np.sort(-published[:100])[npgene.rank_threshold(100, 0.1, 0.05) - 1]


def test_rivals_are_compared_at_the_recommended_rules_misses():
    X, y = logs(150, effect=2)
    result = npgene.rank_and_certify(X, y, signatures={"mine": {"g0": 1, "g1": 1}}, **OPTIONS)
    held, best = (result.samples["role"] == "holdout").to_numpy(), result.certified.iloc[0]
    row, scores = result.comparison.set_index("feature").loc["mine"], (X["g0"] + X["g1"])[held]
    assert row["missed"] == round(best["holdout_type1_error"] * row["n_protected"]) > 0
    cut = np.sort(scores[y[held] == "Tumour"])[row["missed"]]
    assert row["specificity"] == pytest.approx(np.mean(scores[y[held] == "Normal"] < cut), abs=1e-6)
    assert row["gain"] == pytest.approx(best["specificity"] - row["specificity"], abs=1e-6)


def test_an_excluded_gene_is_in_no_panel():
    X, y = logs()
    assert "g0" in npgene.select_panel(X, y, protected="Tumour", size=3).genes
    assert (
        "g0"
        not in npgene.select_panel(X, y, protected="Tumour", size=3, exclude=["g0", "XIST"]).genes
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prevalence": 2}, "prevalence"),
        ({"rule_in": 0}, "rule_in"),
        ({"rule_in": 0.01}, "`rule_in: 0.01` needs 368 'Normal' samples"),
        ({"positive": "Tumour"}, "`positive` must be"),
        ({"covariates": ["age"]}, "'age' names no column"),
        ({"covariates": pd.DataFrame({"age": [50] * 139 + [">90"]})}, "'age' .* is '>90'"),
        ({"covariates": pd.DataFrame({"sex": ["f"] * 140})}, "'sex' does not vary"),
        ({"covariates": pd.DataFrame({"id": [f"p{i}" for i in range(140)]})}, "'id' has .* levels"),
        ({"signatures": {"mine": {"g0": "high"}}}, "'mine', the weight of 'g0' is 'high'"),
        ({"signatures": {"mine": ["g0", "g1"]}}, "'mine' must map genes to weights"),
        ({"signatures": {"mine": {"ESR1": 1}}}, "'mine' names 'ESR1', and the input has none"),
        ({"panel": {"exclude": ["XIST"]}}, "`exclude` names 'XIST'"),
    ],
)
def test_a_bad_option_is_named(options, message):
    X, y = logs()
    with pytest.raises(InputError, match=message):
        npgene.rank_and_certify(X.reset_index(drop=True), y.to_numpy(), **OPTIONS, **options)


@pytest.mark.parametrize(
    "text",
    [
        "ESR1\t0.5\nPGR\t-1\n",
        "gene;weight\nESR1;0,5\nPGR;-1\n",
        "id,symbol,coef\n1,ESR1,.5\n2,PGR,-1\n",
        '"","s1"\n"(Intercept)",3\n"ESR1",0.5\n"PGR",-1\n',
        "ESR1 0.5\nPGR -1\n",
        "Table S2\n\ngene,weight\nESR1,0.5\nPGR,-1\n",
    ],
)
def test_weights_as_people_save_them(tmp_path, text):
    (tmp_path / "weights.txt").write_text(text)
    found = read_weights(tmp_path / "weights.txt")
    assert [(gene, float(weight)) for gene, weight in found] == [("ESR1", 0.5), ("PGR", -1)]


def test_a_first_gene_without_a_weight_is_no_header(tmp_path):
    (tmp_path / "weights.tsv").write_text("ESR1\tNA\nPGR\t1\n")
    assert read_weights(tmp_path / "weights.tsv") == [("ESR1", "NA"), ("PGR", "1")]


def test_hazard_ratios_are_no_weights(tmp_path):
    (tmp_path / "weights.tsv").write_text("gene\tHR\nESR1\t0.7\n")
    with pytest.raises(InputError, match="give its logarithm"):
        read_weights(tmp_path / "weights.tsv")


def test_a_gene_set_table_with_weights_points_to_signatures(tmp_path, caplog):
    (tmp_path / "sets.tsv").write_text("set\tgene\tweight\nA\tg0\t1\nA\tg1\t2\nB\tg2\t1\n")
    assert npgene.read_gene_sets(tmp_path / "sets.tsv") == {"A": ["g0", "g1"], "B": ["g2"]}
    assert "under `signatures`" in caplog.text
    X, y = logs()
    analysis = analysis_of(tmp_path, {"a": (X, y.to_frame(), "log")})
    read_sets([tmp_path / "sets.tsv"], analysis.cohort).table.to_parquet(tmp_path / "sets")
    analysis.sets = GeneSets(pd.read_parquet(tmp_path / "sets"))
    assert analysis.lines()[0].startswith("caution: the weights in sets.tsv are not used")


@pytest.mark.parametrize("question", [{"rule_in": 0.2}, {"positive": "other"}])
def test_the_counts_of_people_give_the_predictive_values(tmp_path, question):
    X, y = logs(150, effect=1.5)
    contrast = {"column": "tissue", "protected": "Tumour", "prevalence": 0.3} | question
    options = {"contrasts": {"c": contrast}, "holdout": "auto", "panel": False}
    analysis = analysis_of(tmp_path, {"a": (X, y.to_frame(), "log")}, **options)
    outcome = Outcome(analysis, analysis.rankings(analysis.measure(1)), [])
    line = summary(outcome.findings("c"))["levels"][0]["lines"][-1]
    positive = "Normal" if "positive" in question else "Tumour"
    counts = [int(count) for count in re.findall(rf"(\d+) “{positive}”", line)]
    right = counts[positive == "Normal"]
    assert right / sum(counts) == pytest.approx(outcome.certified["ppv"][0], abs=0.01)


@pytest.fixture
def followed():
    rng, X = np.random.default_rng(0), logs(600, effect=0)[0]
    event_times, last_seen = rng.exponential(80 * np.exp(7 - X["g0"])), rng.uniform(10, 200, 1200)
    sheet = {
        "os_months": np.minimum(event_times, last_seen),
        "status": 1 + (event_times < last_seen),
    }
    return {"a": (X, pd.DataFrame(sheet, X.index), "log")}


def test_the_curves_of_the_calls_stand_for_the_whole_cohort(tmp_path, followed):
    contrast = {"time": "os_months", "event": "status", "within": 60, "event_labels": 2}
    analysis = analysis_of(
        tmp_path, followed, contrasts={"c": contrast}, holdout="auto", panel=False
    )
    outcome = Outcome(analysis, analysis.rankings(analysis.measure(1)), [])
    (X, sheet, _), findings = followed["a"], outcome.findings("c")
    early = (sheet["os_months"] < 60) & (sheet["status"] == 1)
    assert (
        f"{early.sum()} samples were censored before 60"
        in summary(findings)["levels"][0]["lines"][2]
    )
    calls = outcome.recommended[0].predict(X).calls["call"].to_numpy()
    for call, curve in findings.parts[0].survival.groupby("call"):
        own = sheet[calls == call]
        times = stats.CensoredData.right_censored(own["os_months"], own["status"] == 1)
        at_60 = curve["survival"][curve["time"] <= 60].iloc[-1]
        assert at_60 == pytest.approx(stats.ecdf(times).sf.evaluate(60), abs=0.04)


@pytest.mark.parametrize(
    ("contrast", "message"),
    [
        ({"column": "os_months", "protected": {"at_most": 60}}, "would count censored patients"),
        ({"time": "os_months", "event": "status", "within": 60}, "`event_labels`"),
        (
            {"time": "os_months", "event": "status", "within": 1825, "event_labels": 2},
            "horizon of 1825",
        ),
        ({"time": "os_months", "within": 60}, "needs all of"),
    ],
)
def test_a_doubtful_outcome_in_time_is_refused(tmp_path, followed, contrast, message):
    with pytest.raises(InputError, match=message):
        analysis_of(tmp_path, followed, contrasts={"c": contrast})
