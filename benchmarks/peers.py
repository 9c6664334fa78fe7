"""npgene beside its peers, on one thread each, as a Markdown table.

python -m benchmarks.peers [PART ...]
"""

import logging
import shutil
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import abess
import anndata
import hpdex
import illico
import numba
import numpy as np
import pandas as pd
import scanpy
from loguru import logger
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedShuffleSplit
from threadpoolctl import threadpool_limits

import npgene
from benchmarks.timing import (
    NPGENE,
    best_times,
    dense_cohort,
    run,
    several_classes,
    sparse_cohort,
    write_cohort,
)

# The work, npgene's time, each peer's time, and the least ratio wanted beside the fastest of them.
Row = tuple[str, float, dict[str, float], float]

SCRIPT = """
import sys, anndata, pandas, scanpy
table = pandas.read_csv("expression.tsv", sep="\\t", index_col=0).T
samples = pandas.read_csv("samples.tsv", sep="\\t", index_col=0).astype("category")
data = anndata.AnnData(table, obs=samples.loc[table.index])
scanpy.tl.rank_genes_groups(data, "group", groups=["case"], method="wilcoxon")
scanpy.get.rank_genes_groups_df(data, "case").to_csv(sys.stdout, sep="\\t")
"""


def ours(X: Any, y: Any, threads: int = 1, **options: Any) -> Any:
    return partial(npgene.rank_genes, X, y, protected="case", threads=threads, **options)


def beside_rank_sums(work: str, call: Any, X: Any, y: Any, wanted: float) -> Row:
    """Two classes are one test for each peer. hpdex has no test against the rest."""
    data, two = anndata.AnnData(X, obs=pd.DataFrame({"group": pd.Categorical(y)})), "case" in y
    groups = ["case"] if two else "all"
    peers = {
        "illico": partial(
            illico.asymptotic_wilcoxon, data, True, "group", "control" if two else None
        ),
        "scanpy": partial(
            scanpy.tl.rank_genes_groups, data, "group", groups=groups, method="wilcoxon"
        ),
    }
    if two:
        peers["illico, against the rest"] = partial(illico.asymptotic_wilcoxon, data, True, "group")
        test = partial(hpdex.parallel_differential_expression, num_workers=1)
        peers["hpdex"] = partial(test, data, "group", "control")
    time, *theirs = best_times(call, *peers.values(), repeats=3)
    times = dict(zip(peers, theirs, strict=True))
    times["illico"] = min(times["illico"], times.pop("illico, against the rest", np.inf))
    return work, time, times, wanted


def dense() -> Iterator[Row]:
    X, y = dense_cohort(15_000, 700)
    yield beside_rank_sums("Dense, 15,000 genes × 700", ours(X, y), X, y, 2)


def cells() -> Iterator[Row]:
    works = "Sparse counts, 3,000 × 30,000 cells, CSR", "The same, log-normalised"
    for work, logged in zip(works, (False, True), strict=True):
        X, y = sparse_cohort(3_000, 30_000, logged)
        yield beside_rank_sums(work, ours(X, y), X, y, 1.5)


def classes() -> Iterator[Row]:
    X, y = several_classes(10_000, 1_200, 8)
    work = "Eight classes, each against the rest, 10,000 × 1,200"
    yield beside_rank_sums(work, partial(npgene.rank_markers, X, y, threads=1), X, y, 1)


def sets() -> Iterator[Row]:
    """The loop is timed on a tenth of the sets, spread over the sizes, and scaled up."""
    X, y = dense_cohort(15_000, 700)
    rng = np.random.default_rng(0)
    sizes = np.sort(rng.integers(15, 201, 600))
    members = {
        f"set{i}": rng.choice(15_000, n, replace=False).tolist() for i, n in enumerate(sizes)
    }
    splits = list(StratifiedShuffleSplit(11, test_size=0.5, random_state=0).split(X, y))

    def loop() -> None:
        for columns in list(members.values())[5::10]:
            values = X[:, columns]
            for train, held in splits:
                model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
                model.fit(values[train], y[train]).decision_function(values[held])

    rank = partial(npgene.rank_gene_sets, X, y, members, protected="case", threads=1)
    time, looped = best_times(rank, loop, repeats=2)
    yield "600 gene sets × 700, with their random sets", time, {"scikit-learn": 10 * looped}, 50


def panel() -> Iterator[Row]:
    X, y = dense_cohort(15_000, 240)
    time, theirs = best_times(
        partial(npgene.select_panel, X, y, protected="case", threads=1),
        lambda: abess.LinearRegression(support_size=range(1, 21), cv=5).fit(X, 1.0 * (y == "case")),
    )
    yield "A panel with its size curve, 15,000 × 240", time, {"abess": theirs}, 2


def processes() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_cohort(folder, 20_000, 500, permutations=0)
        options = "--samples samples.tsv --column group --protected case --scale log"

        def workflow() -> None:
            shutil.rmtree(folder / "results", ignore_errors=True)
            run([*NPGENE, "run", "config.yaml", "--cores", "1"], folder)

        command, whole, script = best_times(
            partial(run, [*NPGENE, "rank", "expression.tsv", *options.split()], folder),
            workflow,
            partial(run, [sys.executable, "-c", SCRIPT], folder),
            repeats=3,
        )
    yield "`npgene run` with report, 20,000 × 500", whole, {"pandas and scanpy": script}, 0.7
    yield "`npgene rank`, the same", command, {"pandas and scanpy": script}, 2


def shapes() -> Iterator[Row]:
    for genes, n, kind in (
        (20_000, 100, "normal"),
        (20_000, 500, "counts"),
        (5_000, 3_000, "normal"),
    ):
        X, y = dense_cohort(genes, n, kind)
        work = f"Dense{' logged counts' * (kind == 'counts')}, {genes:,} × {n:,}"
        yield beside_rank_sums(work, ours(X, y), X, y, 2)


def main() -> None:
    warnings.simplefilter("ignore")
    logger.remove()
    numba.set_num_threads(1)
    logging.disable()
    parts = {p.__name__: p for p in (dense, cells, classes, sets, panel, processes, shapes)}
    print("| Work | npgene, s | Peers, s | Ratio | Target |\n|---|--:|---|--:|--:|")
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            for work, time, peers, wanted in parts[part]():
                ratio, names = min(peers.values()) / time, sorted(peers, key=peers.__getitem__)
                theirs = ", ".join(f"{name} {peers[name]:.3g}" for name in names)
                target = f"{wanted}{' (missed)' * (ratio < wanted)}"
                print(f"| {work} | {time:.3g} | {theirs} | {ratio:.3g} | {target} |", flush=True)


if __name__ == "__main__":
    main()
