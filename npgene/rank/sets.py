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
from npgene.scorers.weighted import new_room, new_values, standardise
from npgene.stats.chance import size_class
from npgene.stats.splits import RANDOM_SET_STREAM

_BATCH_VALUES = 1 << 26  # genes × samples that all threads together hold as float32
_BATCH_FITS = 50_000  # sets × labellings, so that progress shows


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
    rng, draws = np.random.default_rng([settings.seed, RANDOM_SET_STREAM]), options.random_sets
    most = min(size_class(np.array([LARGEST_SET]))[0], len(pool))  # whichever sizes are needed
    for _ in range(draws * bool(len(classes))):  # a draw's sets begin alike, and so share work
        drawn = rng.choice(pool, most, replace=False)[: classes[-1]].copy()
        members += [drawn[:size] for size in classes]
    facts = _set_facts(members, status, gene_facts, matrix.units.sizes)

    # Dealt out like cards from the dearest down, each shard and each thread gets a fair share.
    card = np.append(
        np.arange(len(status)), len(status) + np.repeat(np.arange(draws), len(classes))
    )
    costs = np.bincount(card, facts.size * (facts.status == Status.OK))
    place = np.argsort(np.argsort(-costs, kind="stable"))[card]
    ours = np.argsort(place, kind="stable")
    ours, hands = ours[place[ours] % shards == shard], place // shards % threads
    kernel = compiled(scorer, "gene_sets")
    real, random = designs(matrix.units, settings, permutations), designs(matrix.units, settings, 0)
    most_sets = max(_BATCH_FITS // (permutations + 1), 1) if kernel else 1
    most_genes = _BATCH_VALUES // (threads * matrix.shape[1])
    permuted = (ours < len(status)) | (permutations == 0)
    tasks = [
        (plans, batch)
        for plans, numbers in [(real, ours[permuted]), (random, ours[~permuted])]
        for hand in range(threads)
        for batch in _batches(
            numbers[hands[numbers] == hand], members, len(genes), most_genes, most_sets
        )
    ]

    def measure(task: tuple[list[Design], Ints]) -> Measured:
        plans, numbers = task
        ok = [members[number] for number in numbers[facts.status[numbers] == Status.OK]]
        judge = _compiled_judge if kernel else _learner_judge
        parts = [
            d.measure(len(ok), judge(matrix.relabelled(d.others[-1]), ok, kernel or scorer))
            for d in plans
        ]
        averages = np.concatenate(parts, axis=1)
        unpermuted = (0, 0), (0, permutations + 1 - averages.shape[1]), (0, 0), (0, 0)
        averages = np.pad(averages, unpermuted, constant_values=np.nan)
        return Measured.of(facts.at(numbers), averages, settings)

    with fitting(not kernel):
        return Measured.joined(run_all(measure, tasks or [(real, ours)], threads, "Ranking sets"))


def _set_facts(members: list[Ints], status: Ints, genes: Facts, sizes: tuple[int, int]) -> Facts:
    n, size = len(members), np.array([len(rows) for rows in members])
    effects = np.clip(genes.effect[np.concatenate(members)], -1e6, 1e6)
    owner = np.repeat(np.arange(n), size)
    higher, lower = (np.bincount(owner, np.maximum(side, 0), n) for side in (effects, -effects))
    status = np.append(status, np.full(n - len(status), Status.OK))
    effect = (higher + lower) / np.maximum(size, 1)
    n_protected, n_other = (np.full(n, count) for count in sizes)
    direction = direction_of(higher, lower)
    return Facts(np.arange(n), status, n_protected, n_other, size, effect, direction)


def _batches(
    numbers: Ints, members: list[Ints], n_genes: int, most_genes: int, most_sets: int
) -> Iterator[Ints]:
    """Runs of sets whose genes fit in memory together."""
    first, held, last_in = 0, 0, np.full(n_genes, -1)  # per gene, the first set of its last batch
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
        room = new_room(values, board, max(map(len, sets), default=0))
        kernel.judge(members, starts, board, room, targets, sums)

    return judge


def _learner_judge(matrix: Prepared, sets: list[Ints], scorer: Any) -> Judge:
    tables = [matrix.samples_by_genes(genes) for genes in sets]

    def judge(board: Board, targets: Targets, sums: Floats) -> None:
        for X, out in zip(tables, sums, strict=True):
            judge_learner(scorer, X, True, board, targets, out)

    return judge
