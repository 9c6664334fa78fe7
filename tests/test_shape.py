import ast
import doctest
import importlib
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import npgene

PACKAGE = Path(npgene.__file__).parent
LAYERS = [
    "stats",
    "kernels",
    "scorers",
    "classifiers",
    "cohort",
    "io",
    "rule",
    "rank",
    "panel",
    "certify",
    "report",
    "pipeline",
]
SOURCES = sorted(PACKAGE.glob("*/**/*.py"))


def imported(code):
    """The folders of npgene that some code imports from, however it spells that."""
    names = []
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return {name.split(".")[1] for name in names if name.startswith("npgene.")}


def test_folders_import_one_way():
    assert imported("import npgene.io.a; from npgene import rank; from npgene.cli import b") == {
        "io",
        "rank",
        "cli",
    }
    for source in SOURCES:
        own = LAYERS.index(source.relative_to(PACKAGE).parts[0])
        assert not imported(source.read_text()) & {*LAYERS[own + 1 :], "cli", *npgene.__all__}, (
            source
        )


def test_no_two_classes_share_a_name():
    names = Counter(
        name for s in SOURCES for name in re.findall(r"(?m)^class (\w+)", s.read_text())
    )
    assert names and [name for name, count in names.items() if count > 1] == []


def test_a_type_checker_sees_the_public_names(tmp_path):
    code = "import npgene; npgene.rank_genes(1, 2, protected=0, splits='11'); npgene.nothing"
    command = [
        sys.executable,
        "-m",
        "mypy",
        "-c",
        code,
        "--config-file=",
        "--ignore-missing-imports",
    ]
    command += ["--follow-imports=silent", "--no-site-packages", f"--cache-dir={tmp_path}"]
    said = subprocess.run(command, cwd=PACKAGE.parent, capture_output=True, text=True).stdout
    assert 'Argument "splits" to "rank_genes"' in said and 'no attribute "nothing"' in said


def test_every_public_name_loads():
    assert all(getattr(npgene, name) for name in npgene.__all__)


@pytest.mark.parametrize(
    "source", [s for s in SOURCES if ">>>" in s.read_text()], ids=lambda s: s.stem
)
def test_examples_in_docstrings(source):
    name = ".".join(source.relative_to(PACKAGE.parent).with_suffix("").parts)
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted and not failed
