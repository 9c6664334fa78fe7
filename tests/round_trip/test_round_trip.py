"""`npgene predict` on the holdout's own files repeats `certified.tsv`, whatever the options.

Without a holdout, the saved rule on the files repeats the calls of the rule in memory.
"""

import io
from pathlib import Path

import numpy as np
import pytest

from npgene import Classifier
from npgene.cli import main
from npgene.io.source import read_input, read_sets
from npgene.io.store import open_store
from npgene.pipeline.analysis import Analysis
from npgene.pipeline.config import resolved, shared
from npgene.pipeline.outcome import Outcome
from npgene.pipeline.translation import options_from
from npgene.report.summary import summary
from tests.cohorts import read_tsv
from tests.round_trip import designs

DESIGNS = designs.covering_designs()


def outcome_of(config):
    """What the workflow's steps find, without Snakemake's seconds between them."""
    Path("sets.gmt").write_text("both\t\tg0\tg1\tg4\tg5\tg20\n")
    Path("weights.tsv").write_text("g0\t0.5\ng1\t1\ng4\t0.3\ng30\t-0.1\nabsent\t1\n")
    config = resolved(config | {"gene_sets": {"files": ["sets.gmt"], "random_sets": 0}})
    read_input(config, Path("store"), 1, shared().label_columns(config))
    cohort = open_store(Path("store"))
    options = options_from(shared().options_of(config, "c"))
    analysis = Analysis(cohort, options, read_sets([Path("sets.gmt")], cohort)).check()
    return Outcome(analysis, analysis.rankings(analysis.measure(1)), analysis.choose_panels(1))


@pytest.fixture
def predict(tmp_path, monkeypatch, capfd):
    """The command on each cohort's files: all scores, and the sum of the confusion matrices."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("npgene.cli.collect_rarely", lambda: None)

    def predict(rule, sources, naming):
        rule.save("rule.json")
        assert Classifier.load("rule.json") == rule
        scores, confusion, n = [], 0, len(rule.class_names)
        for site, keys in sources.items():
            sheet = ["--samples", keys["samples"]] if "samples" in keys else []
            named = ["--site", site] if naming and len(rule.steps[0].sites) > 1 else []
            command = ["predict", "rule.json", keys["expression"], *sheet]
            status, (out, err) = main([*command, *named]), capfd.readouterr()
            if "Name the `site`" in err:  # as it may ask, of cohorts that are much alike
                status, (out, err) = main([*command, "--site", site]), capfd.readouterr()
            assert status == 0, err
            scores += read_tsv(io.StringIO(out)).iloc[:, 1].tolist()
            lines = err.splitlines()
            first = [line.strip() for line in lines].index("true") + 1
            calls = n + bool(rule.steps[0].rule_in)
            confusion += np.array([line.split()[-calls:] for line in lines[first : first + n]], int)
        return scores, confusion

    return predict


def test_the_designs_cover_every_pair_of_options():
    assert set().union(*map(designs.pairs_in, DESIGNS)) == designs.all_pairs()


@pytest.mark.parametrize(
    ("seed", "design"), list(enumerate(DESIGNS)), ids=["-".join(each.values()) for each in DESIGNS]
)
def test_predict_repeats_the_certified_table(predict, seed, design):
    values, sheet = designs.draw(design, seed)

    def write(folder, rows):
        return {
            name: designs.write(Path(folder, name), design, values.loc[own.index], own)
            for name, own in sheet[rows].groupby("study")
        }

    outcome = outcome_of(designs.config_of(design, write("all", np.ones(len(sheet), bool))))
    roles = outcome.analysis.samples.set_index("sample")["role"][sheet.index]
    crosses = design["holdout"] == "cross"
    judged = roles == ("ranking" if crosses else "holdout")
    held = write("held", judged | (roles == "filtered out"))
    sources = {name: held[name] for name in sheet["study"][judged].unique()}
    # A folder of counts and TPM does not say which to take, and one centre's few samples may not
    # show their cohort. Otherwise the values do.
    naming = design["cohorts"] == "two on different scales" and design["layout"] == "folder"
    naming |= design["site"] != "none" and design["cohorts"] != "one"

    rows = outcome.certified.dropna(subset="classifier")
    assert rows["recommended"].sum() == len(outcome.analysis.studies)
    studies = {study.samples.classes.protected: study for study in outcome.analysis.studies}
    for row in rows.itertuples():
        rule = outcome.files[row.classifier]
        scores, confusion = predict(rule, sources, naming)
        (found, flagged), (missed, cleared) = confusion[:, :-1].sum(axis=1), confusion[:, -1]
        assert found + missed == rule.calibration_size
        if crosses:
            study = studies[rule.classes.protected]
            in_memory = rule.scores(study.modeller.calibration).values
            other = study.samples.calibration.other
            assert set(in_memory[~np.isnan(in_memory)]) <= set(scores)
            assert missed == np.sum(in_memory[~other] > rule.threshold)
            assert flagged == np.sum(in_memory[other] <= rule.threshold)
            continue
        assert missed / (found + missed) == row.holdout_type1_error
        assert flagged / (flagged + cleared) == row.holdout_type2_error
        if rule.rule_in:
            shares = confusion / confusion.sum(axis=1, keepdims=True)
            assert shares[1, 0] == row.holdout_rule_in_error <= row.rule_in_bound
            indeterminate = [row.indeterminate_protected, row.indeterminate_other]
            np.testing.assert_allclose(shares[:, 1], indeterminate, atol=1e-9)
        moved = [] if rule.lowest_other is None else (np.array(scores) + rule.lowest_other) / 2
        assert row.threshold in (*scores, *moved)
        if design["contrast"] != "priority":  # whose later steps also score the graver classes
            assert np.isnan(scores).mean() == row.no_call
    findings = outcome.findings("c")
    assert summary(findings)["levels"]
    if design["contrast"] == "priority" and not crosses:
        (shown,) = findings.cascades
        assert predict(outcome.files[shown.file], sources, naming)[1].tolist() == shown.confusion
