import io
import subprocess
import sys
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import npgene
from npgene.cli import main
from tests.cohorts import SETS, cohort, read_tsv, write_config, write_project

RANK = "rank counts.tsv --samples samples.tsv --column tissue --protected Tumour --scale counts"


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("npgene.cli.collect_rarely", lambda: None)
    write_project(tmp_path)

    def run(command, code=0):
        assert main(command.split()) == code
        sys.stdout.flush()
        return capfd.readouterr()

    return run


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "npgene", "rank", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--protected" in done.stdout and "argparse" in done.stderr
    assert not any(name in done.stderr for name in ("numpy", "pandas", "snakemake", "yaml"))


def test_rank_prints_the_python_table(run):
    X, y = cohort()
    out, err = run(RANK + " --alpha 0.1 --alpha 0.2 --costs 3 1 --normalise library")
    options = {"protected": "Tumour", "alpha": [0.1, 0.2], "costs": (3, 1)}
    expected = npgene.rank_genes(X, y, scale="counts", normalise="library", **options)
    prepared = np.log2(X.div(X.sum(axis=1), axis=0) * 1e6 + 1)
    assert_frame_equal(npgene.rank_genes(prepared, y, **options), expected)
    assert_frame_equal(read_tsv(io.StringIO(out)), expected, check_dtype=False, check_exact=True)
    assert "ranking: 80 Tumour and 80 Normal" in err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("counts.tsv", "absent.tsv", "absent.tsv, which does not exist"),
        ("Tumour", "Tumor", "Its labels are"),
        ("tissue", "organ", "They have 'sample', 'tissue'"),
        ("--samples samples.tsv", "", "Give a sample sheet"),
        ("--scale counts", "--scale tpm", "counts, log_counts, linear, log or other"),
        ("--scale", "--alpha 0.001 --scale", "They resolve alpha = 0.0244"),
        ("--scale", "--where tissue=Tumour --scale", "two classes"),
    ],
)
def test_a_mistake_is_one_line(run, old, new, message):
    out, err = run(RANK.replace(old, new), code=1)
    assert out == "" and err.count("\n") == 1 and message in err


def test_check_shows_what_is_within_reach(run, tmp_path):
    config = write_project(tmp_path, sets=SETS, holdout={"fraction": 0.5}, alpha=[0.1, 0.05, 0.01])
    out = run("check config.yaml").out
    for line in (
        "sets: 2 sets; 14 of their 14 members found",
        "holdout: 40 Tumour and 40 Normal",
        "ranking can reach alpha = 0.0477",
        "certification can reach alpha = 0.0722",
        "alpha = 0.1: ranked; at most 3 of 8 certified; the recommended rule allows 0 misses in 40",
        "alpha = 0.01: too few samples to rank",
    ):
        assert line in out
    write_config(tmp_path, config | {"alpha": 0.05})
    assert "The holdout is too small" in run("check config.yaml", code=1).err


def test_predict_calls_one_sample_and_judges_a_cohort(run, tmp_path):
    X, y = cohort()
    result = npgene.rank_and_certify(X, y, protected="Tumour", alpha=0.2, scale="counts")
    classifier = result.classifiers[result.certified["classifier"][0]]
    classifier.save("c.json")
    out, err = run("predict c.json counts.tsv --samples samples.tsv")
    expected = npgene.predict(classifier, X, y)
    assert_frame_equal(read_tsv(io.StringIO(out)), expected.calls, check_exact=True)
    assert str(expected.performance) in err
    for one in (X[3:4], X[3:4].T):
        one.to_csv("one.csv")
        out, err = run("predict c.json one.csv")
        assert read_tsv(io.StringIO(out)).iloc[0].tolist() == expected.calls.iloc[3].tolist()
        assert err == ""
    assert "cannot be read as a classifier" in run("predict samples.tsv one.csv", code=1).err


def test_predict_takes_the_classifiers_layer_whatever_the_file_is_called(run, tmp_path):
    X, y = cohort()
    data = anndata.AnnData(X[::-1].to_numpy(float), y.to_frame(), pd.DataFrame(index=X.columns))
    data.layers["counts"] = X.to_numpy(float)
    result = npgene.rank_and_certify(data, "tissue", protected="Tumour", alpha=0.2, layer="counts")
    classifier = result.classifiers[result.certified["classifier"][0]]
    classifier.save("c.json")
    data.write_h5ad("cells.h5ad")
    (tmp_path / "cells.h5ad").rename("cells.h5")
    expected = npgene.predict(classifier, X).calls
    for name in ("cells.h5", "counts.tsv"):
        calls = read_tsv(io.StringIO(run(f"predict c.json {name}").out))
        assert_frame_equal(calls.astype({"score": float}), expected)


def test_a_table_may_carry_its_own_numeric_labels(run):
    X, y = cohort()
    X.assign(label=(y == "Tumour") * 1).to_csv("table.csv")
    out = run("rank table.csv --column label --protected 1 --scale counts").out
    assert out == run(RANK).out


def test_init_overwrites_nothing(run):
    assert "Wrote new/config.yaml" in run("init new").out
    assert "exists" in run("init", code=1).err
    assert len(pd.read_csv("samples.tsv", sep="\t")) == 160


@pytest.mark.parametrize(
    ("command", "folder"), [("demo --cores 1", "npgene-demo"), ("demo here --cores 1", "here")]
)
def test_demo_passes_options_on_with_or_without_a_folder(run, monkeypatch, command, folder):
    calls = []
    monkeypatch.setattr("npgene.pipeline.launch.run_workflow", lambda *given: calls.append(given))
    run(command)
    assert (Path.cwd().name, calls[0][1]) == (folder, ["--cores", "1"])


@pytest.mark.parametrize("name", ["from_h5ad.csv", "zarr_export.csv"])
def test_a_files_name_does_not_change_how_it_is_read(run, name):
    X, y = cohort()
    X.assign(dx=(y == "Tumour") * 1).to_csv(name)
    assert run(f"rank {name} --column dx --protected 1 --scale counts").out == run(RANK).out


def test_a_rule_reads_a_layer_only_where_there_is_a_choice_and_asks_if_its_cohorts_differed(run):
    X, y = cohort()
    data = anndata.AnnData(X.to_numpy(float), y.to_frame("Tissue"), pd.DataFrame(index=X.columns))
    data.write_h5ad("plain.h5ad")
    data.layers["a"], data.layers["b"] = data.X.copy(), data.X[::-1].copy()
    data.write_h5ad("layers.h5ad")
    rule = npgene.rank_and_certify(data, y, protected="Tumour", alpha=0.2, layer="a").recommended()
    rule.save("c.json")
    assert run("predict c.json plain.h5ad") == run("predict c.json layers.h5ad")
    assert (
        str(rule.predict(anndata.read_h5ad("plain.h5ad")).performance)
        in run("predict c.json plain.h5ad").err
    )
    Path("c.json").write_text(
        Path("c.json").read_text().replace('"layer": "a"', '"layer": ["a", "b"]')
    )
    assert "differed in `layer`" in run("predict c.json layers.h5ad", code=1).err
    assert run("predict c.json layers.h5ad --layer a") == run("predict c.json plain.h5ad")


def test_plan_says_how_many_samples_and_prints_the_python_table(run):
    out, err = run("plan --auc 0.95 --sensitivity 0.9 --specificity 0.7 --plot plan.png")
    table = npgene.plan(auc=0.95, alpha=0.1, specificity=0.7)
    assert_frame_equal(read_tsv(io.StringIO(out)), table, check_dtype=False)
    assert (
        f"{table.query('chance >= 0.8')['n_protected'].min()} protected samples give a certified"
        in err
    )
    assert Path("plan.png").read_bytes().startswith(b"\x89PNG")

    out, err = run("plan config.yaml --sizes 100 200 --holdout cross")
    options = {"protected": "Tumour", "scale": "counts", "alpha": 0.2, "holdout": "cross"}
    table = npgene.plan(*cohort(), **options, sizes=[100, 200])
    assert_frame_equal(read_tsv(io.StringIO(out)).iloc[:, 2:], table, check_dtype=False)
    assert "a pilot of 80 Tumour and 80 Normal" in err
    assert "Give either" in run("plan", code=1).err
