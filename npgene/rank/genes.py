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

_MOST_ROLES = 1 << 27  # samples × splits that are held at a time, a byte each: a limit on memory
_GENE_OVERHEAD = 100  # a gene's fixed cost, in stored values, for balancing shards
# Values in a block of genes, halved with several threads. Larger blocks spend less time in Python,
# and smaller ones keep more threads busy. `benchmarks.peers dense classes` times them.
_BLOCK_VALUES = 2 << 20
_BLOCK_VALUES_SEVERAL_CLASSES = 3 << 20
_LEARNER_BLOCK = 8  # genes in a block for a scikit-learn learner, which is slow on each
_DIRECTION_RATIO = 2.0001  # twice, and a margin so that rounding never decides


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
    n_genes, n_samples = matrices[0].shape
    permutations = settings.permutations_for(n_genes)
    at_a_time = max(_MOST_ROLES // (n_samples * settings.splits * (permutations + 1)), 1)
    cost = np.cumsum(matrices[0].entries + _GENE_OVERHEAD)
    shard_ends = cost[-1] * np.array([shard, shard + 1]) // shards
    first, last = np.searchsorted(cost, shard_ends, "right")
    kernel = compiled(scorer, "genes")
    if kernel:
        values = _BLOCK_VALUES_SEVERAL_CLASSES if len(matrices) > 1 else _BLOCK_VALUES
        blocks = gene_blocks(matrices[0], range(first, last), values // min(threads, 2))
    else:
        starts = range(first, last, _LEARNER_BLOCK)
        blocks = [slice(start, min(start + _LEARNER_BLOCK, last)) for start in starts]
    measured: list[Measured] = []
    for _, group in groupby(matrices, lambda matrix: matrix.source):
        alike = list(group)
        for start in range(0, len(alike), at_a_time):
            measure = _measurer(alike[start : start + at_a_time], settings, scorer, permutations)
            with fitting(not kernel):
                parts = run_all(measure, blocks or [slice(0, 0)], threads, "Ranking genes")
            measured += map(Measured.joined, zip(*parts, strict=True))
    return measured


def _measurer(
    matrices: list[Prepared], settings: Settings, scorer: Any, permutations: int
) -> Callable[[slice], list[Measured]]:
    """A function that measures one block of genes for each of these matrices of one source."""
    kernel = compiled(scorer, "genes")
    compares = entry(scorer).get("compares", False)
    plans = [designs(matrix.units, settings, permutations, compares) for matrix in matrices]

    def judged(
        design: Design, block: Block, ordered: SortedGenes, ok: Ints, missing: int
    ) -> tuple[Floats, Floats]:
        """The criteria averaged over the splits, and the comparison if the scorer makes one."""
        grids = new_grids(ordered.width, len(design.labellings), len(ok))

        def judge(board: Board, targets: Targets, sums: Floats) -> None:
            if kernel:
                kernel.judge(ordered, ok, board, grids, targets, sums)
            else:
                for gene, out in zip(ok, sums, strict=True):
                    judge_learner(scorer, dense(block[[gene]]).T, False, board, targets, out)

        return design.measure(len(ok), judge, missing, len(choices(scorer))), grids.compared[0]

    def measure(genes: slice) -> list[Measured]:
        block = matrices[0].read(genes)
        ordered = sort_genes(block)
        measured = []
        for matrix, (first, *rest) in zip(matrices, plans, strict=True):
            facts = _counted(ordered, genes, matrix, settings.max_missing)
            ok = np.flatnonzero(facts.status == Status.OK)
            n = matrix.units.sizes[0]
            missing = int(n - facts.n_protected[ok].min(initial=n))
            own, compared = judged(first, block, ordered, ok, missing)
            averages = [own]
            for design in rest:  # batch-adjusted values depend on the permuted labels
                permuted = matrix.relabelled(design.others[0]).read(genes)
                averages.append(judged(design, permuted, sort_genes(permuted), ok, missing)[0])
            if not compares:
                compared = compare(ordered, ok, matrix.units.other)
            _describe(facts, ok, compared, ordered)
            kept = np.concatenate(averages, axis=1)[facts.status[ok] == Status.OK]
            measured.append(Measured.of(facts, kept, settings))
        return measured

    return measure


def survey_genes(matrix: Prepared, max_missing: float, threads: int) -> Facts:
    """Every gene's status, sample counts, effect size and direction, without scoring any."""

    def survey(genes: slice) -> Facts:
        ordered = sort_genes(matrix.read(genes))
        facts = _counted(ordered, genes, matrix, max_missing)
        ok = np.flatnonzero(facts.status == Status.OK)
        _describe(facts, ok, compare(ordered, ok, matrix.units.other), ordered)
        return facts

    return Facts.joined(run_all(survey, gene_blocks(matrix), threads, "Reading genes"))


def _counted(ordered: SortedGenes, genes: slice, matrix: Prepared, max_missing: float) -> Facts:
    """A block's statuses and sample counts. `_describe` fills in the effects and directions."""
    present = count_present(ordered, matrix.units.other)
    number = np.arange(genes.start, genes.stop)
    status = gene_statuses(matrix, genes, present, ordered.distinct > 1, max_missing)
    size = np.ones_like(number)
    effect = np.zeros(len(number))
    direction = np.zeros_like(number)
    return Facts(number, status, present[0], present[1], size, effect, direction)


def _describe(facts: Facts, ok: Ints, compared: Floats, ordered: SortedGenes) -> None:
    """Complete the facts of the genes that were compared."""
    _, _, facts.effect[ok], higher, lower = compared.T
    facts.direction[ok] = direction_of(higher, lower)
    # A row with one value in each class is a copy of the label, not a gene.
    label = (ordered.distinct[ok] == 2) & (higher + lower > 1 - 0.5 / ordered.width)
    facts.status[ok[label]] = Status.NOT_A_GENE


def direction_of(higher: Any, lower: Any) -> Any:
    """Mixed, unless the evidence for one side is over twice that for the other."""
    is_higher = higher > _DIRECTION_RATIO * lower
    is_lower = lower > _DIRECTION_RATIO * higher
    return HIGHER * is_higher + LOWER * is_lower
