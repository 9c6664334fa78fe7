import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

import npgene
from npgene.report.findings import Findings
from tests.cohorts import assert_same_results, npgene_command, read_tsv

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("contrast", "markers"),
    [("basal", {"ESR1", "MLPH", "TBC1D9"}), ("luminal_b", {"KRT14", "KRT5", "ORC6L"})],
)
def test_known_markers_are_near_the_top(demo, contrast, markers):
    genes = read_tsv(demo / "results" / contrast / "genes.tsv")
    assert markers <= set(genes.query("alpha == 0.1 and rank <= 10")["feature"])
    assert markers <= set(genes.query("alpha == 0.05 and rank <= 20")["feature"])
    assert len(list((demo / "results" / contrast / "plots").glob("*.p[nd][gf]"))) == 22


def test_python_gives_the_workflows_results(demo):
    example, results = demo / "config/example", demo / "results/luminal_b"
    data = npgene.read_expression(example / "expression.tsv.gz", example / "samples.tsv")
    sets = npgene.read_gene_sets(example / "hallmark.gmt")
    options = {"protected": "LumB", "other": "LumA", "alpha": [0.1, 0.05], "permutations": "auto"}
    weights = read_tsv(example / "proliferation.tsv").set_index("gene")["weight"]
    options |= {"prevalence": 0.3, "signatures": {"proliferation": weights}}
    result = npgene.rank_and_certify(data, "subtype", sets, **options)
    for name in ("genes", "gene_sets", "certified", "panel", "signatures", "comparison"):
        ours = result.panel.members if name == "panel" else getattr(result, name)
        theirs = read_tsv(results / f"{name}.tsv")
        for column in theirs.columns.drop("collection", errors="ignore"):
            assert ours[column].dropna().tolist() == theirs[column].dropna().tolist(), column


def test_predict_on_the_holdout_reproduces_the_certified_table(demo):
    results = demo / "results/basal"
    samples = read_tsv(results / "samples.tsv").set_index("sample")
    for row in read_tsv(results / "certified.tsv").query("recommended").itertuples():
        labels = (
            "--samples",
            results / "samples.tsv",
            "--column",
            "class",
            "--where",
            "role=holdout",
        )
        done = npgene_command(
            demo, "predict", results / row.classifier, "config/example/expression.tsv.gz", *labels
        )
        calls = read_tsv(io.StringIO(done.stdout)).set_index("sample")["call"]
        luminal = samples["class"][calls.index] != "Basal"
        assert (calls[luminal] == "Basal").mean() == row.holdout_type2_error
        assert (calls[~luminal] != "Basal").mean() == row.holdout_type1_error


def test_the_terminal_shows_the_findings_and_little_else(demo):
    done, rule = (
        npgene_command(demo, "run", "config/config.yaml"),
        read_tsv(demo / "results/luminal_b/certified.tsv").iloc[0],
    )
    assert (demo.parent / "demo.txt").read_text().count("\n") <= 40
    for text in (rule["rule"], "On the holdout it missed", "results/luminal_b/report.html"):
        assert text in done.stdout
    assert "Nothing to be done" not in done.stderr
    assert (
        "Nothing to be done"
        in npgene_command(demo, "run", "config/config.yaml", "--verbose").stderr
    )


def test_the_cascade_calls_the_four_subtypes(demo):
    data = npgene.read_expression(
        *(demo / "config/example" / n for n in ("expression.tsv.gz", "samples.tsv"))
    )
    held = (read_tsv(demo / "results/subtypes/samples.tsv")["role"] == "holdout").to_numpy()
    found = npgene.predict(
        demo / "results/subtypes/classifiers/alpha0.2_cascade.json", data[held]
    ).performance
    assert (
        list(found.confusion) == ["Basal", "Her2", "LumB", "LumA"]
        and (found.understated < 0.2).all()
    )
    shown = Findings.load(demo / "results/.work/contrasts/subtypes/findings.zip").cascades[0]
    assert shown.confusion == found.confusion.to_numpy().tolist()


def test_provenance(demo):
    provenance = json.loads((demo / "results/basal/provenance.json").read_text())
    assert len(provenance["sha256"]) == 3
    for name, digest in provenance["sha256"].items():
        assert hashlib.sha256((demo / name).read_bytes()).hexdigest() == digest
    assert (provenance["seed"], provenance["config"]["splits"]) == (0, 11)
    assert provenance["versions"]["npgene"] == npgene.__version__


def test_the_root_snakefile_has_the_example_as_its_default(demo):
    done = npgene_command(demo, "-s", ROOT / "Snakefile", "-n", "-F", module="snakemake")
    assert "results/luminal_b/report.html" in done.stdout + done.stderr


def test_snakemakes_own_report(demo):
    npgene_command(demo, "run", "config/config.yaml", "--report", "all.zip")
    with zipfile.ZipFile(demo / "all.zip") as report:
        assert sum(name.endswith("top_genes.png") for name in report.namelist()) == 5


def test_a_wheel_runs_in_a_folder_with_a_space_and_without_a_home(demo, tmp_path):
    """The libraries are borrowed from this environment; npgene comes from the wheel alone."""
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    venv = tmp_path / "my env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    packages = next(venv.glob("lib/*/site-packages"))
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), packages, "zip")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    before = {file for file in packages.rglob("*") if "__pycache__" not in file.parts}
    environment = {"PATH": os.defpath, "HOME": os.devnull, "TMPDIR": str(tmp_path)}
    command = [
        venv / "bin/python",
        "-m",
        "npgene",
        "demo",
        "my demo",
        "--",
        "results/basal/report.html",
    ]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    # Without this environment's variables, the wheel's process may take another BLAS kernel.
    assert_same_results(tmp_path / "my demo/results/basal", demo / "results/basal")
    assert {file for file in packages.rglob("*") if "__pycache__" not in file.parts} == before
