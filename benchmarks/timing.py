"""Timing things side by side, and the cohorts that they are timed on."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from scipy import sparse

ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "NUMBA", "RAYON")}
NPGENE = [sys.executable, "-m", "npgene"]


def best_times(*calls: Callable[[], object], repeats: int = 5) -> list[float]:
    """Each call's least time. They take turns, after one round that warms them up."""
    times = np.empty((repeats + 1, len(calls)))
    for row in times:
        for i, call in enumerate(calls):
            start = time.perf_counter()
            call()
            row[i] = time.perf_counter() - start
    return times[1:].min(axis=0).tolist()


def run(command: list[Any], folder: Path, **environment: str) -> None:
    """Run a command on one processor."""
    pin = [] if sys.platform != "linux" else ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    subprocess.run(
        [*pin, *map(str, command)],
        cwd=folder,
        env=os.environ | ONE_THREAD | environment,
        check=True,
        capture_output=True,
    )


def dense_cohort(genes: int, n: int, kind: str = "normal") -> tuple[np.ndarray, np.ndarray]:
    """Samples × genes of log-like values, a twentieth of the genes shifted, and the labels."""
    rng = np.random.default_rng([genes, n])
    y = np.where(rng.random(n) < 0.4, "case", "control")
    shift = np.outer(y == "case", rng.normal(size=genes) * (rng.random(genes) < 0.05))
    if kind == "counts":
        means = np.exp(rng.normal(2, 2.5, genes) + shift)
        return np.log1p(rng.negative_binomial(4, 4 / (4 + means))).astype(np.float32), y
    return (rng.normal(8, 1, (n, genes)) + shift).astype(np.float32), y


def sparse_cohort(genes: int, n: int, density: float) -> tuple[Any, np.ndarray]:
    """Log-normalised counts of cells, whose genes differ widely in how often they are seen."""
    rng = np.random.default_rng([genes, n])
    rates, depths = rng.beta(0.7, 0.7 / density - 0.7, genes), rng.lognormal(0, 0.4, n)
    cells = [np.flatnonzero(rng.random(n) < rate) for rate in rates]
    rows = np.concatenate(cells)
    values = np.log1p((1 + rng.poisson(0.6, len(rows))) / depths[rows]).astype(np.float32)
    X = sparse.csc_matrix((values, rows, np.cumsum([0, *map(len, cells)])), shape=(n, genes))
    return X.tocsr(), np.where(rng.random(n) < 0.4, "case", "control")


def write_cohort(folder: Path, genes: int, n: int, **config: Any) -> None:
    """expression.tsv, samples.tsv and a config.yaml for them."""
    X, y = dense_cohort(genes, n)
    samples = pd.Index([f"s{i}" for i in range(n)], name="sample")
    table = pd.DataFrame(X.T, pd.Index([f"g{i}" for i in range(genes)], name="gene"), samples)
    table.round(4).to_csv(folder / "expression.tsv", sep="\t")
    pd.DataFrame({"group": y}, samples).to_csv(folder / "samples.tsv", sep="\t")
    files = {"expression": "expression.tsv", "samples": "samples.tsv", "scale": "log"}
    contrasts = {"case": {"column": "group", "protected": "case"}}
    (folder / "config.yaml").write_text(yaml.safe_dump(files | {"contrasts": contrasts} | config))
