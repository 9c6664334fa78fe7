"""Small cohorts, in memory and on disk."""

import io
import json
import subprocess
import sys
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal


def cohort(n_protected=80, n_other=80, genes=30, seed=0):
    """Counts, samples × genes, and labels. g0 is higher in Tumour, g1 lower, g2 more spread."""
    rng = np.random.default_rng(seed)
    index = pd.Index([f"s{i}" for i in range(n_protected + n_other)], name="sample")
    y = pd.Series(
        rng.permutation(["Tumour"] * n_protected + ["Normal"] * n_other), index, name="tissue"
    )
    logs = rng.normal(0, 0.3, (len(y), genes))
    tumour = (y == "Tumour").to_numpy()
    logs[tumour, :3] = logs[tumour, :3] * [1, 1, 4] + [1.2, -1, 0]
    counts = rng.poisson(np.exp(logs + np.linspace(3, 7, genes)))
    return pd.DataFrame(counts, index, [f"g{i}" for i in range(genes)]), y


def logs(n=70, genes=60, seed=0, effect=4.0):
    """Log2 values of n Tumour and then n Normal samples, and labels. g0 is higher in Tumour."""
    index = pd.Index([f"s{i}" for i in range(2 * n)], name="sample")
    y = pd.Series(np.repeat(["Tumour", "Normal"], n), index, name="tissue")
    values = np.random.default_rng(seed).normal(
        [7, *np.linspace(2, 12, genes - 1)], 1, (2 * n, genes)
    )
    values[:n, 0] += effect
    return pd.DataFrame(values, index, [f"g{i}" for i in range(genes)]), y


def write_project(folder, X=None, y=None, sets=None, **config):
    """The files of a run and their config.yaml, whose content is returned."""
    if X is None:
        X, y = cohort()
    X.T.rename_axis("gene").to_csv(folder / "counts.tsv", sep="\t")
    y.to_csv(folder / "samples.tsv", sep="\t")
    base = {"expression": "counts.tsv", "samples": "samples.tsv", "scale": "counts", "alpha": [0.2]}
    base["contrasts"] = {"tumour": {"column": "tissue", "protected": "Tumour"}}
    if sets:
        lines = ["\t".join([name, "", *genes]) + "\n" for name, genes in sets.items()]
        (folder / "sets.gmt").write_text("".join(lines))
        base["gene_sets"] = {"files": ["sets.gmt"]}
    return write_config(folder, base | config)


def write_config(folder, config, name="config.yaml"):
    (folder / name).write_text(yaml.safe_dump(config, sort_keys=False))
    return config


def npgene_command(folder, *arguments, check=True, module="npgene"):
    """Run the command in a process of its own."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (done.returncode == 0) == check, done.stderr
    return done


def read_tsv(path):
    return pd.read_csv(path, sep="\t")


def tables(folder):
    """The bytes of every table and classifier under a folder."""
    files = [*folder.rglob("*.tsv"), *folder.rglob("classifiers/*.json")]
    assert files
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


# Between processes whose BLAS kernels may differ. A sum's last bits can tip a number that a table
# rounds, by one in its sixth decimal. Whole numbers, such as ranks, and texts must be equal.
TOLERANCE = {"rtol": 1e-9, "atol": 1.5e-6}


def assert_same_results(first, second):
    """Two folders hold the same tables and classifiers, with numbers compared as numbers."""
    ours, theirs = tables(first), tables(second)
    assert ours.keys() == theirs.keys()
    for name, content in ours.items():
        if name.endswith(".tsv"):
            left, right = read_tsv(io.BytesIO(content)), read_tsv(io.BytesIO(theirs[name]))
            assert_frame_equal(left, right, check_exact=False, obj=name, **TOLERANCE)
        else:
            assert json.loads(content) == json.loads(theirs[name], parse_float=_about), name


def _about(number):
    return pytest.approx(float(number), rel=TOLERANCE["rtol"], abs=TOLERANCE["atol"])


SETS = {"signal": [f"g{i}" for i in range(6)], "noise": [f"g{i}" for i in range(10, 18)]}


def analysis_of(folder, cohorts, **keys):
    """The checked analysis of several cohorts, each (X, sheet, scale), from their files."""
    from npgene.io.source import read_input
    from npgene.pipeline.analysis import Analysis
    from npgene.pipeline.config import resolved, shared
    from npgene.pipeline.translation import options_from

    folder, sources = Path(mkdtemp(dir=folder)), {}
    for name, (X, sheet, scale) in cohorts.items():
        files = {key: str(folder / f"{name}_{key}.tsv") for key in ("expression", "samples")}
        X.T.to_csv(files["expression"], sep="\t")
        sheet.to_csv(files["samples"], sep="\t")
        sources[name] = files | {"scale": scale}
    contrasts = {"c": {"column": "tissue", "protected": "Tumour"}}
    config = {"cohorts": sources, "contrasts": contrasts, "alpha": 0.2, "permutations": 0}
    config = resolved(config | keys, workflow=False)
    cohort = read_input(config, folder / "store", 1, ())
    return Analysis(cohort, options_from(shared().options_of(config, "c"))).check()
