"""The work that has no peer, on one thread, as a Markdown table."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import npgene
from benchmarks.timing import NPGENE, best_times, dense_cohort, run, several_classes, write_cohort

Work = Iterator[tuple[str, Callable[[], object]]]


def in_python() -> Work:
    X, y = dense_cohort(20_000, 500)
    options: dict[str, Any] = {"protected": "case", "threads": 1}
    rank = partial(npgene.rank_genes, y=y, **options)
    gappy = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    yield "`numpy.argsort` of 20,000 × 500, each gene contiguous", partial(np.argsort, X.T.copy())
    yield "`rank_genes`, 20,000 × 500", partial(rank, X)
    yield "with 10% of values missing", partial(rank, gappy)
    yield "with five α", partial(rank, X, alpha=[0.01, 0.02, 0.05, 0.1, 0.2])
    yield (
        "with 250 paired subjects",
        partial(rank, X, y=np.resize(["case", "x"], 500), subject=np.arange(500) // 2),
    )
    yield "with 20 permutations", partial(rank, X, permutations=20)
    yield "with two threads", partial(rank, X, threads=2)
    yield "with `kde`", partial(rank, X, scorer="kde")
    yield "with five batches", partial(rank, X, batch=np.arange(500) % 5)
    yield (
        "with those and 20 permutations",
        partial(rank, X, batch=np.arange(500) % 5, permutations=20),
    )
    for genes, n in (200, 500), (200_000, 500), (20_000, 5_000):
        values, labels = dense_cohort(genes, n)
        yield f"`rank_genes`, {genes:,} × {n:,}", partial(rank, values, y=labels)
        yield "`select_panel`, the same", partial(npgene.select_panel, values, labels, **options)
    certify = partial(npgene.rank_and_certify, X, y, **options)
    yield "`rank_and_certify`, 20,000 × 500", certify
    yield '`holdout="cross"`, the same', partial(certify, holdout="cross")
    sites = np.arange(500) % 10
    shifted = X + np.random.default_rng(0).normal(size=(10, X.shape[1])).astype(X.dtype)[sites]
    aligned = partial(npgene.rank_and_certify, shifted, y, site=sites, **options)
    yield "with ten sites", aligned
    yield "with each of them left out", lambda: aligned().left_out
    yield "`plan`, the same", partial(npgene.plan, X, y, **options)
    yield "`calibrate`, the same", partial(npgene.calibrate, certify().recommended(), X, y)
    values, labels = several_classes(20_000, 1_000, 4)
    cascade = partial(npgene.rank_and_certify, values, labels, priority=sorted(set(labels)))
    yield "A cascade of four classes, 20,000 × 1,000", partial(cascade, threads=1)
    for learner in ("logistic", "gaussian_nb"):
        yield f"`rank_genes`, `{learner}`, 50 × 500", partial(rank, X[:, :50], scorer=learner)
    sets = {str(i): range(100 * i, 100 * i + 100) for i in range(200)}
    rank_sets = partial(npgene.rank_gene_sets, X, y, sets, **options)
    yield "`rank_gene_sets`, `mean`, 200 sets of 100", partial(rank_sets, scorer="mean")
    yield (
        "`rank_gene_sets`, 50 sets of 100",
        partial(rank_sets.func, X, y, dict([*sets.items()][:50]), **options),
    )


def in_processes(folder: Path) -> Work:
    write_cohort(folder, 20_000, 500, holdout="auto")
    workflow = [*NPGENE, "run", "config.yaml", "--cores", "1"]
    yield "`npgene run` with holdout and 20 permutations", partial(run, [*workflow, "-F"], folder)
    yield "its plots and report alone", partial(run, [*workflow, "-R", "plots"], folder)
    yield "nothing to do", partial(run, workflow, folder)
    classifier = min(folder.glob("results/case/classifiers/*.json"))
    yield (
        "`npgene predict`",
        partial(run, [*NPGENE, "predict", classifier, "expression.tsv"], folder),
    )
    labelled = ["expression.tsv", "--samples", "samples.tsv", "--column", "group"]
    moving = [*NPGENE, "calibrate", classifier, *labelled, "--output"]
    yield "`npgene calibrate`", lambda: run([*moving, f"{mkdtemp(dir=folder)}/new.json"], folder)
    each = [*NPGENE, "rank", *labelled, "--each", "--scale", "log"]
    yield "`npgene rank --each`", partial(run, each, folder)
    yield "`npgene check`", partial(run, [*NPGENE, "check", "config.yaml"], folder)
    yield "`npgene --help`", partial(run, [*NPGENE, "--help"], folder)
    code = "import npgene, numpy; X = numpy.random.default_rng(0).random((80, 900))"
    code += "; npgene.rank_genes(X, [0, 1] * 40, protected=0)"
    first = [sys.executable, "-c", code]
    yield "a process's first `rank_genes`", partial(run, first, folder)
    yield "the same, compiling", lambda: run(first, folder, NUMBA_CACHE_DIR=mkdtemp(dir=folder))


def main() -> None:
    print("| Work | Seconds |\n|---|--:|")
    with TemporaryDirectory() as folder, threadpool_limits(1):
        for works in (in_python(), in_processes(Path(folder))):
            for name, work in works:
                print(f"| {name} | {best_times(work, repeats=2)[0]:.3g} |", flush=True)


if __name__ == "__main__":
    main()
