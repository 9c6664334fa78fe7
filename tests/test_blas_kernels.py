"""Results must not depend on which BLAS kernel a processor gets."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import npgene
from tests.cohorts import assert_same_results


def write_tables(folder):
    """Rank and certify cohorts that are rich in ties and near ties."""
    rng = np.random.default_rng(0)
    y = np.arange(160) % 2
    log_means = rng.normal(1, 1.5, 603) + np.outer(y, rng.normal(0, 0.5, 603))
    counts = rng.poisson(np.exp(log_means + rng.normal(0, 0.5, (160, 1))))
    triplicated = np.hstack([counts] * 3)  # and more genes than a shortlist holds
    sets = {f"set{i}": range(10 * i, 10 * i + 10) for i in range(3)}
    cohorts = {
        "triplicated": (triplicated, {}),
        "batches": (triplicated, {"batch": np.arange(160) // 41}),
        "binary": (counts[:, :203] > 2, {}),
        "few_genes": (counts[:, :30], {}),
    }
    for name, (X, options) in cohorts.items():
        result = npgene.rank_and_certify(
            X.astype(float), y, sets, protected=0, alpha=0.2, permutations=1, threads=1, **options
        )
        tables = {
            "genes": result.genes,
            "gene_sets": result.gene_sets,
            "panel": result.panel.members,
            "panel_curve": result.panel.curve,
            "certified": result.certified,
        }
        for title, table in tables.items():
            table.to_csv(folder / f"{name}_{title}.tsv", sep="\t", index=False)


def kernels_used(folder, kernel):
    """Write the tables in a new process, with this kernel or else the processor's own."""
    folder.mkdir()
    environment = {name: value for name, value in os.environ.items() if name != "OPENBLAS_CORETYPE"}
    if kernel:
        environment["OPENBLAS_CORETYPE"] = kernel
    command = [sys.executable, "-m", "tests.test_blas_kernels", folder]
    root = Path(__file__).parents[1]
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(platform.machine() != "x86_64", reason="Nehalem's is an x86 kernel")
def test_two_kernels_give_the_same_tables(tmp_path):
    """Any x86 processor that runs numpy can run Nehalem's kernel."""
    if kernels_used(tmp_path / "own", None) == kernels_used(tmp_path / "nehalem", "Nehalem"):
        pytest.skip("This BLAS has no second kernel")
    assert_same_results(tmp_path / "own", tmp_path / "nehalem")


if __name__ == "__main__":
    write_tables(Path(sys.argv[1]))
    print(sorted({library.get("architecture", "") for library in threadpool_info()}))
