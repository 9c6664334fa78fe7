import re

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

import npgene
from tests.cohorts import SETS, cohort, logs, npgene_command, read_tsv, write_config, write_project


def test_with_nothing_to_rank_the_run_fails(tmp_path):
    X, y = cohort(genes=3)
    sets = {"flat": ["g0", "g1"]}
    write_project(tmp_path, 0 * X + 5, y, sets, holdout={"fraction": 0.5}, shards=4)
    for command in ("check", "run"):
        done = npgene_command(tmp_path, command, "config.yaml", check=False)
        assert "No gene can be ranked (constant: 3)" in done.stderr
    assert not (tmp_path / "results/tumour/genes.tsv").exists()


def test_learners_costs_and_an_alpha_out_of_reach(tmp_path):
    contrast = {"column": "tissue", "protected": "Tumour", "costs": {"protected": 5, "other": 1}}
    write_project(
        tmp_path,
        *cohort(genes=18),
        SETS,
        contrasts={"c": contrast},
        genes={"scorer": "logistic"},
        gene_sets={"files": "sets.gmt", "scorer": "gaussian_nb", "random_sets": 2},
        holdout={"fraction": 0.5},
        alpha=[0.001, 0.2],
        rank_by="cost_error",
        splits=2,
        permutations=1,
        top=1,
        panel=False,
    )
    npgene_command(tmp_path, "run", "config.yaml")
    genes, certified = (read_tsv(tmp_path / f"results/c/{n}.tsv") for n in ("genes", "certified"))
    assert genes["status"].tolist() == ["too few samples for this alpha"] * 18 + ["ok"] * 18
    assert genes["cost_error"][18:].is_monotonic_increasing
    assert certified["feature"].tolist() == ["g0", "signal"]
    assert certified["classifier"].isna().all()


def test_paired_cells_from_file_to_prediction(tmp_path):
    X, y = cohort()
    obs = pd.DataFrame({"tissue": y, "donor": y.groupby(y).cumcount()}).iloc[np.arange(640) // 4]
    obs = obs.assign(kind=list("TTTB") * 160).set_axis([f"c{i}" for i in range(640)])
    counts = np.random.default_rng(0).poisson(X.to_numpy().repeat(4, axis=0) / 50)
    cells = anndata.AnnData(0.0 * counts, obs, pd.DataFrame(index=X.columns))
    cells.layers["counts"] = sparse.csr_matrix(counts)
    cells.write_h5ad(tmp_path / "cells.h5ad")
    contrast = {"column": "tissue", "protected": "Tumour", "where": {"kind": "T"}}
    config = {"expression": "cells.h5ad", "layer": "counts", "scale": "counts", "subject": "donor"}
    config |= {"contrasts": {"c": contrast}, "holdout": {"fraction": 0.5}, "alpha": 0.2}
    write_config(tmp_path, config)
    npgene_command(tmp_path, "run", "config.yaml")

    row = read_tsv(tmp_path / "results/c/certified.tsv").iloc[1]
    sheet = "--samples", "results/c/samples.tsv", "--where", "role=holdout"
    done = npgene_command(
        tmp_path, "predict", f"results/c/{row['classifier']}", "cells.h5ad", *sheet
    )
    calls = [line.split("\t") for line in done.stdout.splitlines()[1:]]
    normal = [call for name, _, call in calls if name.endswith("(Normal)")]
    assert len(calls) == 80 and normal.count("Tumour") / 40 == row["holdout_type2_error"] > 0


def test_a_cohort_from_another_platform_is_the_holdout_and_calibrates_anew(tmp_path):
    (X, y), (new, labels) = logs(effect=3), logs(seed=1, effect=3)
    write_project(tmp_path, (2**X).round(), y)
    arrays = (0.5 * new + np.linspace(-3, 3, 60)).iloc[:, :50].assign(extra=new["g55"])
    arrays.T.rename_axis("gene").to_csv(tmp_path / "arrays.tsv", sep="\t")
    cohorts = {
        "seq": {"expression": "counts.tsv", "samples": "samples.tsv", "scale": "counts"},
        "array": {"expression": "arrays.tsv", "samples": "samples.tsv", "scale": "log"},
    }
    contrasts = {"c": {"column": "tissue", "protected": "Tumour"}}
    config = {
        "cohorts": cohorts,
        "shared_subjects": False,
        "contrasts": contrasts,
        "alpha": 0.1,
        "permutations": 0,
        "shards": 1,
    }
    write_config(tmp_path, config | {"holdout": "auto"})
    npgene_command(tmp_path, "check", "config.yaml")
    write_config(tmp_path, config | {"holdout": {"column": "cohort", "value": "array"}})
    npgene_command(tmp_path, "run", "config.yaml")
    results = tmp_path / "results/c"
    row = read_tsv(results / "certified.tsv").iloc[0]
    assert row["status"] == "ok" and row["holdout_type2_error"] < 0.3
    assert "50 genes are in all 2 cohorts" in (results / "report.html").read_text()
    assert set(read_tsv(results / "certified_by_batch.tsv")["batch"]) == {"array"}
    assert read_tsv(results / "left_out.tsv")["site"].tolist() == ["array", "seq"]
    found = npgene.predict(results / row["classifier"], arrays, labels).performance
    assert found.type2_error == row["holdout_type2_error"]

    options = "--samples samples.tsv --column tissue --scale counts --output back.json"
    (2 ** logs(seed=3, effect=3)[0]).round().T.to_csv(tmp_path / "later.tsv", sep="\t")
    command = "calibrate", results / row["classifier"], "later.tsv", "--shared-subjects", "false"
    npgene_command(tmp_path, *command, *options.split())
    fresh, truth = logs(300, seed=2, effect=3)
    assert (
        npgene.predict(tmp_path / "back.json", (2**fresh).round(), truth).performance.type1_error
        < 0.13
    )
    arrays.add_prefix("probe").T.to_csv(tmp_path / "arrays.tsv", sep="\t")
    assert "share no gene" in npgene_command(tmp_path, "check", "config.yaml", check=False).stderr


def test_a_small_cohort_gets_a_rule_that_is_never_called_certified(tmp_path):
    write_project(tmp_path, *cohort(35, 35), SETS, holdout="auto", alpha=[0.05])
    done = npgene_command(tmp_path, "run", "config.yaml")
    rule = npgene.Classifier.load(tmp_path / "results/tumour/classifiers/alpha0.0821_panel.json")
    assert rule.evidence == "cross-validation"
    pages = [
        (tmp_path / "results" / name).read_text() for name in ("index.html", "tumour/report.html")
    ]
    for said in (done.stdout + done.stderr, *pages):
        words = re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", "", said)
        assert "cross-validat" in words.lower()
        claims = re.findall(r"(?i)[^.]*\b(?:certified(?!\.tsv|_)|guaranteed)[^.]*", words)
        assert [each for each in claims if not re.search(r"\b(not|calibrate)\b", each)] == []
