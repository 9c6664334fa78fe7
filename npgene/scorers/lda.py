"""The scorer `lda`: linear discriminant analysis with Ledoit-Wolf shrinkage."""

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.kernels.algebra import add_gram, dot, row_start, solve
from npgene.kernels.board import Board
from npgene.kernels.compiled import helper, inlined, kernel
from npgene.kernels.held_out import list_held_out
from npgene.kernels.lanes import WIDTH, Lanes, floats, gather, load, prefetch, sqrt, store, where
from npgene.kernels.targets import Targets
from npgene.scorers import weighted
from npgene.scorers.functions import Weights
from npgene.scorers.weighted import CHUNK, MEAN, OTHER, PROTECTED, WITHIN, SetRoom
from npgene.stats.splits import TRAIN_OTHER, TRAIN_PROTECTED

LEAST_SHRINKAGE = 1e-3


def fit(X: Floats, other: Bools) -> Weights:
    return weighted.fit_set(_fit, X, other)


@kernel
def judge(
    members: Ints, starts: Ints, board: Board, room: SetRoom, targets: Targets, out: Floats
) -> None:
    """Add to `out`, sets × labellings × criteria. Set i has `members[starts[i]:starts[i + 1]]`.

    A set that begins with the whole set before it builds on that one's sums.
    """
    n_held = list_held_out(board, board.everyone)
    for i in range(len(starts) - 1):
        genes, before = (
            members[starts[i] : starts[i + 1]],
            members[starts[max(i - 1, 0)] : starts[i]],
        )
        known = len(before) * (len(before) <= len(genes))
        for j in range(known):
            known *= before[j] == genes[j]
        _lda_weights(genes, known, room)
        weighted.score_set(genes, False, board, room, targets.costs[0] / targets.costs[1])
        weighted.judge_set(board, room, n_held, targets, out[i])


@kernel
def _fit(genes: Ints, board: Board, room: SetRoom, cost_ratio: float) -> None:
    """Fill the weights, scores and cuts for one set, whose `genes` are rows of `room.values`."""
    _lda_weights(genes, np.int64(0), room)
    weighted.score_set(genes, False, board, room, cost_ratio)


@helper
def _load_moments(moments: Floats, gene: int) -> tuple[Lanes, ...]:
    mean0, mean1 = load(moments, 5 * gene + PROTECTED), load(moments, 5 * gene + OTHER)
    return load(moments, 5 * gene + MEAN), mean0, mean1, load(moments, 5 * gene + WITHIN)


@helper
def _residual(value: Lanes, role: Lanes, moments: tuple[Lanes, ...]) -> Lanes:
    mean, mean0, mean1, scale = moments
    centred = where(value == value, value, mean) - where(role == TRAIN_OTHER, mean1, mean0)
    return where(role >= TRAIN_PROTECTED, centred * scale, 0)


@helper
def _fill_residuals(
    genes: Ints, room: SetRoom, first: int, count: int, steps: tuple[int, int]
) -> Lanes:
    """Genes × some training samples, standardised within their class.

    `steps` are the rows from one gene and from one sample to the next.
    Returns the sum over those samples of the fourth power of their lengths.
    """
    moments, residuals, lengths = room.moments, room.residuals, room.spare
    training, labels = room.training, room.labels
    for j in range(count):
        store(lengths, j, 0)
    for i in range(0, len(genes), 2):  # two genes share the loading of the samples' numbers
        odd = i + 1 == len(genes)
        one, two = genes[i], genes[i if odd else i + 1]
        values1, values2 = room.values[one], room.values[two]
        moments1, moments2 = _load_moments(moments, one), _load_moments(moments, two)
        for j in range(count):
            role = load(labels, first + j)
            a = _residual(
                gather(floats(0), values1, training, first + j, room.used), role, moments1
            )
            b = _residual(
                gather(floats(0), values2, training, first + j, room.used), role, moments2
            )
            store(residuals, i * steps[0] + j * steps[1], a)
            store(residuals, (i + 1) * steps[0] + j * steps[1], b)
            store(lengths, j, load(lengths, j) + a * a + (floats(0) if odd else b * b))
    return dot(lengths, 0, 1, lengths, 0, count)


@helper
def _gram_from_cells(genes: Ints, known: int, room: SetRoom, n0: Lanes, n1: Lanes) -> None:
    """The residuals' products, from those of the values themselves, which the splits share."""
    cells, residuals, side = room.cells, room.residuals, len(genes)
    for first in range(0, len(cells.samples), 2 * CHUNK):
        count = min(2 * CHUNK, len(cells.samples) - first)
        _gather_cells(genes, known * (count == len(cells.samples)), room, first, count)
        for turn in range(len(cells.starts) - 1):
            start, end = max(cells.starts[turn], first), min(cells.starts[turn + 1], first + count)
            if start < end:
                own, shares = residuals[start - first :], cells.members[turn * WIDTH :]
                vectors = own, count | 1, end - start
                add_gram(room.gram, (known, side), vectors, shares, start > 0)
    scaled = room.spare  # each gene's scale and means, side by side
    for i, gene in enumerate(genes):
        _, mean0, mean1, scale = _load_moments(room.moments, gene)
        mean0, mean1 = mean0 * scale * sqrt(n0), mean1 * scale * sqrt(n1)
        store(scaled, 3 * i, scale)
        store(scaled, 3 * i + 1, mean0)
        store(scaled, 3 * i + 2, mean1)
        for j in range((i + 1) * (i >= known)):
            product = load(room.gram, row_start(i) + j) * scale * load(scaled, 3 * j)
            means = mean0 * load(scaled, 3 * j + 1) + mean1 * load(scaled, 3 * j + 2)
            store(room.gram, row_start(i) + j, product - means)


@helper
def _gather_cells(genes: Ints, known: int, room: SetRoom, first: int, count: int) -> None:
    """Put some rows of the cells' values into `residuals`, for the genes after the known ones."""
    last = len(genes) - 1
    for i in range(known, len(genes), 2):  # two genes share the loading of the samples' numbers
        one, two = room.values[genes[i]], room.values[genes[min(i + 1, last)]]
        next1, next2 = room.values[genes[min(i + 2, last)]], room.values[genes[min(i + 3, last)]]
        for j in range(count):
            a = gather(floats(0), one, room.cells.samples, first + j, WIDTH)
            b = gather(floats(0), two, room.cells.samples, first + j, WIDTH)
            store(room.residuals, i * (count | 1) + j, a)
            store(room.residuals, (i + 1) * (count | 1) + j, b)
            prefetch(next1, j * (WIDTH // 2))
            prefetch(next2, j * (WIDTH // 2))


@helper
def _fourth_powers(genes: Ints, known: int, room: SetRoom) -> Lanes:
    """The sum over the training samples of the fourth power of their residuals' lengths."""
    roles, total = room.roles, floats(0)
    for role, mean, samples in (
        (TRAIN_PROTECTED, PROTECTED, room.protected),
        (TRAIN_OTHER, OTHER, room.others),
    ):
        lengths = room.lengths[(mean - PROTECTED) * len(roles) :]
        for sample in samples[: 0 if known else len(samples)]:
            store(lengths, sample, 0)
        for i in range(known, len(genes), 4):
            values0, scale0, mean0 = _scaled(genes, i, mean, room)
            values1, scale1, mean1 = _scaled(genes, i + 1, mean, room)
            values2, scale2, mean2 = _scaled(genes, i + 2, mean, room)
            values3, scale3, mean3 = _scaled(genes, i + 3, mean, room)
            for sample in samples:
                a, b = values0[sample] * scale0 - mean0, values1[sample] * scale1 - mean1
                c, d = values2[sample] * scale2 - mean2, values3[sample] * scale3 - mean3
                store(lengths, sample, load(lengths, sample) + a * a + b * b + c * c + d * d)
        for sample in samples:
            length = where(load(roles, sample) == role, load(lengths, sample), 0)
            total += length * length
    return total


@inlined
def _scaled(genes: Ints, i: int, mean: int, room: SetRoom) -> tuple[Floats, Lanes, Lanes]:
    """The i-th gene's values, its scale, and a class's mean on that scale; 0 past the last gene."""
    gene = genes[min(i, len(genes) - 1)]
    scale = load(room.moments, 5 * gene + WITHIN) * np.float32(i < len(genes))
    return room.values[gene], scale, load(room.moments, 5 * gene + mean) * scale


@helper
def _lda_weights(genes: Ints, known: int, room: SetRoom) -> None:
    """Solve C w = mean difference, C being the pooled covariance with Ledoit-Wolf shrinkage."""
    moments, residuals, gram = room.moments, room.residuals, room.gram
    weights, spare = room.weights, room.spare
    p, most = len(genes), len(room.training)
    dual = p > most  # then the Gram matrix is that of the samples, which is smaller
    side = most if dual else p
    apart = (p + 1 if dual else CHUNK) | 1  # odd, to spread the vectors over the cache
    n0 = n1 = fourth = trace = squares = varying = floats(0)
    for j in range(most):
        role = load(room.labels, j)
        n0, n1 = n0 + (role == TRAIN_PROTECTED), n1 + (role == TRAIN_OTHER)
    n, shared = n0 + n1, not dual and len(room.cells.samples) + 2 * len(room.cells.members) < most
    for gene in genes:
        shared &= room.complete[gene]
    if shared:
        _gram_from_cells(genes, known, room, n0, n1)
        fourth = _fourth_powers(genes, known, room)
    for first in range(0, 0 if shared else most, most if dual else CHUNK):
        count = most if dual else min(CHUNK, most - first)
        fourth += _fill_residuals(genes, room, first, count, (1, apart) if dual else (apart, 1))
        add_gram(
            gram, (np.int64(0), side), (residuals, apart, p if dual else count), gram[:0], first > 0
        )

    for i in range(side):
        diagonal = load(gram, row_start(i) + i)
        trace += diagonal
        squares += 2 * dot(gram, row_start(i), 1, gram, row_start(i), i) + diagonal * diagonal
    for i, gene in enumerate(genes):
        scale = load(moments, 5 * gene + WITHIN)
        shift = load(moments, 5 * gene + OTHER) - load(moments, 5 * gene + PROTECTED)
        store(weights, i, shift * scale)
        varying += scale > 0
    distance = np.maximum(squares - trace * trace / np.maximum(varying, 1), 1e-20)
    shrinkage = np.minimum(np.maximum((fourth - squares / n) / distance, LEAST_SHRINKAGE), 1)
    keep = np.maximum(1 - shrinkage, 1e-7) / n
    ridge = shrinkage * np.maximum(trace / (n * np.maximum(varying, 1)), LEAST_SHRINKAGE)

    if dual:  # Woodbury's identity
        for j in range(most):
            store(spare, j, dot(residuals, j * apart, 1, weights, 0, p))
        solve(gram, room.factor, side, ridge / keep, spare)
        for i in range(p):
            back = dot(residuals, i, apart, spare, 0, most)
            store(weights, i, (load(weights, i) - back) / ridge)
    else:
        solve(gram, room.factor, side, ridge / keep, weights)
    unit = floats(1) if dual else 1 / keep
    for i, gene in enumerate(genes):
        store(weights, i, load(weights, i) * load(moments, 5 * gene + WITHIN) * unit)
