"""Measuring gene sets, and random sets like them, a batch at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Floats, Ints
from npgene.cohort.gene_sets import GeneSets
from npgene.cohort.matrix import dense
from npgene.cohort.prepared import Prepared
from npgene.kernels.board import Board
from npgene.kernels.targets import Targets
from npgene.parallel import run_all
from npgene.rank.design import Design, Judge, designs
from npgene.rank.genes import direction_of, survey_genes
from npgene.rank.learned import fitting, judge_learner
from npgene.rank.measured import Facts, Measured, Status
from npgene.rank.set_plan import LARGEST_SET, SetOptions
from npgene.rank.settings import Settings
from npgene.scorers.registry import compiled
from npgene.scorers.weighted import new_values, new_workspace, standardise
from npgene.stats.chance import size_class
from npgene.stats.splits import RANDOM_SET_STREAM

_BATCH_VALUES = 1 << 26  # genes × samples that all threads together hold as float32
_BATCH_FITS = 50_000  # sets × labellings, so that progress shows
_MAX_EFFECT = 1e6  # keeps a set's sum finite when a gene has no variance within the classes


def measure_sets(
    matrix: Prepared,
    genes: pd.Index,
    sets: GeneSets,
    options: SetOptions,
    scorer: Any,
    settings: Settings,
    threads: int,
    shard: int = 0,
    shards: int = 1,
) -> Measured:
    """Measure one of `shards` shares of the sets and the random sets, which cost about the same."""
    status = options.statuses(sets)
    permutations = settings.permutations_for(int((status == Status.OK).sum()))
    gene_facts = survey_genes(matrix, settings.max_missing, threads)
    usable = gene_facts.status == Status.OK
    members = [rows[usable[rows]] for rows in sets.members]
    sizes = np.array([len(rows) for rows in members])
    status[(status == Status.OK) & (sizes == 0)] = Status.NO_USABLE_GENE

    pool = np.flatnonzero(usable)[np.argsort(genes.to_numpy()[usable].astype(str))]
    classes = np.unique(size_class(sizes[status == Status.OK]))
    members += _random_sets(pool, classes, options.random_sets, settings.seed)
    facts = _set_facts(members, status, gene_facts, matrix.units.sizes)

    # Round robin from the costliest job down gives each shard and each thread a fair share.
    # A job is a real set, or all the random sets of one draw, since those share work.
    n_real = len(status)
    draw = np.repeat(np.arange(options.random_sets), len(classes))
    job = np.append(np.arange(n_real), n_real + draw)
    costs = np.bincount(job, facts.size * (facts.status == Status.OK))
    cost_rank = np.argsort(np.argsort(-costs, kind="stable"))[job]
    by_cost = np.argsort(cost_rank, kind="stable")
    ours = by_cost[cost_rank[by_cost] % shards == shard]
    thread_of = cost_rank // shards % threads

    kernel = compiled(scorer, "gene_sets")
    make_judge = _compiled_judge if kernel else _learner_judge
    real = designs(matrix.units, settings, permutations)
    random = designs(matrix.units, settings, 0)  # random sets need no permutations
    most_sets = max(_BATCH_FITS // (permutations + 1), 1) if kernel else 1
    most_genes = _BATCH_VALUES // (threads * matrix.shape[1])
    permuted = (ours < n_real) | (permutations == 0)
    tasks = []
    for plans, numbers in [(real, ours[permuted]), (random, ours[~permuted])]:
        for thread in range(threads):
            share = numbers[thread_of[numbers] == thread]
            for batch in _batches(share, members, len(genes), most_genes, most_sets):
                tasks.append((plans, batch))

    def measure(task: tuple[list[Design], Ints]) -> Measured:
        plans, numbers = task
        ok = [members[number] for number in numbers[facts.status[numbers] == Status.OK]]
        parts = [
            design.measure(
                len(ok), make_judge(matrix.relabelled(design.others[-1]), ok, kernel or scorer)
            )
            for design in plans
        ]
        averages = np.concatenate(parts, axis=1)
        # Random sets get NaN for the permutations that they skipped.
        skipped = permutations + 1 - averages.shape[1]
        averages = np.pad(averages, [(0, 0), (0, skipped), (0, 0), (0, 0)], constant_values=np.nan)
        return Measured.of(facts.at(numbers), averages, settings)

    with fitting(not kernel):
        return Measured.joined(run_all(measure, tasks or [(real, ours)], threads, "Ranking sets"))


def _random_sets(pool: Ints, sizes: Ints, draws: int, seed: int) -> list[Ints]:
    """For each draw, a random set of each of these rising sizes, from the genes of `pool`.

    A draw's sets are prefixes of one random order, so that `lda` can reuse its sums.
    """
    if not len(sizes):
        return []
    rng = np.random.default_rng([seed, RANDOM_SET_STREAM])
    # Always draw as many, so that a random set does not depend on which other sizes are needed.
    most = min(size_class(np.array([LARGEST_SET]))[0], len(pool))
    sets = []
    for _ in range(draws):
        drawn = rng.choice(pool, most, replace=False)[: sizes[-1]].copy()
        sets += [drawn[:size] for size in sizes]
    return sets


def _set_facts(members: list[Ints], status: Ints, genes: Facts, sizes: tuple[int, int]) -> Facts:
    """A set's effect is its genes' mean absolute effect. `status` is that of the real sets."""
    n = len(members)
    size = np.array([len(rows) for rows in members])
    effects = np.clip(genes.effect[np.concatenate(members)], -_MAX_EFFECT, _MAX_EFFECT)
    owner = np.repeat(np.arange(n), size)
    higher = np.bincount(owner, np.maximum(effects, 0), n)
    lower = np.bincount(owner, np.maximum(-effects, 0), n)
    status = np.append(status, np.full(n - len(status), Status.OK))
    effect = (higher + lower) / np.maximum(size, 1)
    n_protected, n_other = (np.full(n, count) for count in sizes)
    direction = direction_of(higher, lower)
    return Facts(np.arange(n), status, n_protected, n_other, size, effect, direction)


def _batches(
    numbers: Ints, members: list[Ints], n_genes: int, most_genes: int, most_sets: int
) -> Iterator[Ints]:
    """Runs of sets whose genes fit in memory together."""
    first = 0  # where the current batch starts
    held = 0  # its distinct genes
    last_in = np.full(n_genes, -1)  # per gene, the first set of its last batch
    for i, number in enumerate(numbers):
        held += int(np.count_nonzero(last_in[members[number]] != first))
        if i > first and (held > most_genes or i - first >= most_sets):
            yield numbers[first:i]
            first, held = i, len(members[number])
        last_in[members[number]] = first
    if len(numbers):
        yield numbers[first:]


def _compiled_judge(matrix: Prepared, sets: list[Ints], kernel: Any) -> Judge:
    genes, members = np.unique(np.concatenate([np.empty(0, np.int64), *sets]), return_inverse=True)
    starts = np.cumsum([0, *map(len, sets)])
    values = new_values(len(genes), matrix.shape[1])
    for places, block in matrix.pieces(genes):
        values[places] = standardise(dense(block))[0]

    def judge(board: Board, targets: Targets, sums: Floats) -> None:
        work = new_workspace(values, board, max(map(len, sets), default=0))
        kernel.judge(members, starts, board, work, targets, sums)

    return judge


def _learner_judge(matrix: Prepared, sets: list[Ints], scorer: Any) -> Judge:
    tables = [matrix.samples_by_genes(genes) for genes in sets]

    def judge(board: Board, targets: Targets, sums: Floats) -> None:
        for X, out in zip(tables, sums, strict=True):
            judge_learner(scorer, X, True, board, targets, out)

    return judge
