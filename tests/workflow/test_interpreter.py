"""Snakemake alone, under a Python whose path has a space."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.cohorts import write_project

ROOT = Path(__file__).parents[2]
IMPORTER = f"""
import sys

configfile: "config.yaml"

onstart:
    Path("seen.txt").write_text(sys.executable)

module npgene:
    snakefile: "{ROOT}/workflow/Snakefile"
    config: config

use rule * from npgene as npgene_*

rule mine:
    output: touch("mine.txt")
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """It borrows the libraries of this environment, and npgene from the checkout."""
    venv = tmp_path_factory.mktemp("python") / "my env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    packages = next(venv.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(f"{ROOT}\n{sysconfig.get_path('purelib')}\n")
    return venv / "bin/python"


def snakemake(python, folder, *arguments):
    command = [python, "-m", "snakemake", "--cores=1", *arguments]
    options = {"env": os.environ | {"PATH": os.defpath}, "capture_output": True, "text": True}
    done = subprocess.run(command, cwd=folder, **options)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("snakefile", ["Snakefile", "workflow/Snakefile"])
def test_jobs_run_when_ours_is_the_main_workflow(python, tmp_path, snakefile):
    write_project(tmp_path)
    snakemake(python, tmp_path, "prepare", "-s", ROOT / snakefile, "--configfile", "config.yaml")
    assert (tmp_path / "results/.work/cohort").is_dir()


def test_an_importing_workflow_keeps_its_interpreter_and_its_handler(python, tmp_path):
    write_project(tmp_path)
    (tmp_path / "Snakefile").write_text(IMPORTER)
    snakemake(python, tmp_path, "mine")
    assert (tmp_path / "seen.txt").read_text() == str(python)
