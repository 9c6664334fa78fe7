"""Measuring genes, a block at a time."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from npgene.arrays import Floats, Ints
from npgene.cohort.matrix import Block, dense, gene_blocks
from npgene.cohort.prepared import Prepared
from npgene.kernels.board import Board
from npgene.kernels.targets import Targets
from npgene.parallel import run_all
from npgene.rank.design import Design, designs
from npgene.rank.learned import fitting, judge_learner
from npgene.rank.measured import HIGHER, LOWER, Facts, Measured, Status, gene_statuses
from npgene.rank.settings import Settings
from npgene.scorers.binned import new_grids
from npgene.scorers.comparison import compare
from npgene.scorers.gene_order import SortedGenes, count_present, sort_genes
from npgene.scorers.registry import choices, compiled, entry

_MOST_ROLES = 1 << 27  # samples × splits that are held at a time


def measure_genes(
    matrices: Sequence[Prepared],
    settings: Settings,
    scorer: Any,
    threads: int,
    shard: int = 0,
    shards: int = 1,
) -> list[Measured]:
    """Measure one of `shards` runs of genes, which cost about the same, for each matrix.

    The matrices are of one cohort. Those that differ only in their classes share each gene's sort.
    """
    permutations, n = settings.permutations_for(matrices[0].shape[0]), matrices[0].shape[1]
    most = max(_MOST_ROLES // (n * settings.splits * (permutations + 1)), 1)
    cost = np.cumsum(matrices[0].entries + 100)
    first, last = np.searchsorted(cost, cost[-1] * np.array([shard, shard + 1]) // shards, "right")
    if kernel := compiled(scorer, "genes"):
        # Larger blocks spend less time in Python, and smaller ones keep more threads busy.
        values = (3 if len(matrices) > 1 else 2) * (1 << 20) // min(threads, 2)
        blocks = gene_blocks(matrices[0], range(first, last), values)
    else:
        blocks = [slice(gene, min(gene + 8, last)) for gene in range(first, last, 8)]
    measured: list[Measured] = []
    for _, (*alike,) in groupby(matrices, lambda matrix: matrix.source):
        for start in range(0, len(alike), most):
            measure = _measurer(alike[start : start + most], settings, scorer, permutations)
            with fitting(not kernel):
                parts = run_all(measure, blocks or [slice(0, 0)], threads, "Ranking genes")
            measured += map(Measured.joined, zip(*parts, strict=True))
    return measured


def _measurer(
    matrices: list[Prepared], settings: Settings, scorer: Any, permutations: int
) -> Callable[[slice], list[Measured]]:
    kernel, compares = compiled(scorer, "genes"), entry(scorer).get("compares", False)
    plans = [designs(matrix.units, settings, permutations, compares) for matrix in matrices]

    def judged(
        design: Design, block: Block, ordered: SortedGenes, ok: Ints, missing: int
    ) -> tuple[Floats, Floats]:
        """The averages, and the comparison if the scorer makes one."""
        grids = new_grids(ordered.width, len(design.labellings), len(ok))

        def judge(board: Board, targets: Targets, sums: Floats) -> None:
            if kernel:
                kernel.judge(ordered, ok, board, grids, targets, sums)
            else:
                for gene, out in zip(ok, sums, strict=True):
                    judge_learner(scorer, dense(block[[gene]]).T, False, board, targets, out)

        return design.measure(len(ok), judge, missing, len(choices(scorer))), grids.compared[0]

    def measure(genes: slice) -> list[Measured]:
        ordered, measured = sort_genes(block := matrices[0].read(genes)), []
        for matrix, (first, *rest) in zip(matrices, plans, strict=True):
            facts = _counted(ordered, genes, matrix, settings.max_missing)
            ok, n = np.flatnonzero(facts.status == Status.OK), matrix.units.sizes[0]
            missing = int(n - facts.n_protected[ok].min(initial=n))
            own, compared = judged(first, block, ordered, ok, missing)
            averages = [own]
            for design in rest:
                permuted = matrix.relabelled(design.others[0]).read(genes)
                averages.append(judged(design, permuted, sort_genes(permuted), ok, missing)[0])
            compared = compared if compares else compare(ordered, ok, matrix.units.other)
            _describe(facts, ok, compared, ordered)
            kept = np.concatenate(averages, axis=1)[facts.status[ok] == Status.OK]
            measured.append(Measured.of(facts, kept, settings))
        return measured

    return measure


def survey_genes(matrix: Prepared, max_missing: float, threads: int) -> Facts:
    """The facts of every gene."""

    def survey(genes: slice) -> Facts:
        facts = _counted(ordered := sort_genes(matrix.read(genes)), genes, matrix, max_missing)
        ok = np.flatnonzero(facts.status == Status.OK)
        _describe(facts, ok, compare(ordered, ok, matrix.units.other), ordered)
        return facts

    return Facts.joined(run_all(survey, gene_blocks(matrix), threads, "Reading genes"))


def _counted(ordered: SortedGenes, genes: slice, matrix: Prepared, max_missing: float) -> Facts:
    """With no effect and no direction yet."""
    present, number = count_present(ordered, matrix.units.other), np.arange(genes.start, genes.stop)
    status = gene_statuses(matrix, genes, present, ordered.distinct > 1, max_missing)
    size, effect, direction = np.ones_like(number), np.zeros(len(number)), np.zeros_like(number)
    return Facts(number, status, present[0], present[1], size, effect, direction)


def _describe(facts: Facts, ok: Ints, compared: Floats, ordered: SortedGenes) -> None:
    """Complete the facts of the genes that were compared."""
    _, _, facts.effect[ok], higher, lower = compared.T
    facts.direction[ok] = direction_of(higher, lower)
    # One value in each class is the label under another name.
    label = (ordered.distinct[ok] == 2) & (higher + lower > 1 - 0.5 / ordered.width)
    facts.status[ok[label]] = Status.NOT_A_GENE


def direction_of(higher: Any, lower: Any) -> Any:
    """Mixed, unless the evidence for one side is over twice that for the other."""
    return HIGHER * (higher > 2.0001 * lower) + LOWER * (lower > 2.0001 * higher)  # past rounding
