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
from npgene.scorers.weighted import CHUNK, MEAN, N_MOMENTS, OTHER, PROTECTED, WITHIN, SetWorkspace
from npgene.stats.splits import TRAIN_OTHER, TRAIN_PROTECTED

LEAST_SHRINKAGE = 1e-3  # keeps the covariance of collinear genes invertible in float32


def fit(X: Floats, other: Bools) -> Weights:
    return weighted.fit_set(_fit, X, other)


@kernel
def judge(
    members: Ints, starts: Ints, board: Board, work: SetWorkspace, targets: Targets, out: Floats
) -> None:
    """Add to `out`, sets × labellings × criteria. Set i has `members[starts[i]:starts[i + 1]]`.

    A set that begins with the whole set before it builds on that one's sums.
    """
    n_held = list_held_out(board, board.everyone)
    for i in range(len(starts) - 1):
        genes = members[starts[i] : starts[i + 1]]
        previous = members[starts[max(i - 1, 0)] : starts[i]]
        known = len(previous) if _begins_with(genes, previous) else np.int64(0)
        _lda_weights(genes, known, work)
        weighted.score_set(genes, False, board, work, targets.costs[0] / targets.costs[1])
        weighted.judge_set(board, work, n_held, targets, out[i])


@kernel
def _fit(genes: Ints, board: Board, work: SetWorkspace, cost_ratio: float) -> None:
    """Fill the weights, scores and cuts for one set, whose `genes` are rows of `work.values`."""
    _lda_weights(genes, np.int64(0), work)
    weighted.score_set(genes, False, board, work, cost_ratio)


@inlined
def _begins_with(genes: Ints, prefix: Ints) -> bool:
    if len(prefix) > len(genes):
        return False
    same = True
    for j in range(len(prefix)):
        same &= prefix[j] == genes[j]
    return same


@helper
def _load_moments(moments: Floats, gene: int) -> tuple[Lanes, ...]:
    """A gene's training mean, its two class means, and 1 / its within-class SD."""
    row = N_MOMENTS * gene
    mean0, mean1 = load(moments, row + PROTECTED), load(moments, row + OTHER)
    return load(moments, row + MEAN), mean0, mean1, load(moments, row + WITHIN)


@helper
def _residual(value: Lanes, role: Lanes, moments: tuple[Lanes, ...]) -> Lanes:
    """A value standardised within its class; 0 unless it is a training sample's."""
    mean, mean0, mean1, scale = moments
    centred = where(value == value, value, mean) - where(role == TRAIN_OTHER, mean1, mean0)
    return where(role >= TRAIN_PROTECTED, centred * scale, 0)


@helper
def _fill_residuals(
    genes: Ints, work: SetWorkspace, first: int, count: int, steps: tuple[int, int]
) -> Lanes:
    """Fill `residuals` with genes × `count` training samples, standardised within their class.

    `steps` are the rows from one gene and from one sample to the next.
    Returns the sum over those samples of the fourth power of their Euclidean norms.
    """
    moments, residuals, lengths = work.moments, work.residuals, work.spare
    training, labels = work.training, work.labels
    for j in range(count):
        store(lengths, j, 0)
    for i in range(0, len(genes), 2):  # two genes share the loading of the samples' numbers
        odd = i + 1 == len(genes)
        one, two = genes[i], genes[i if odd else i + 1]
        values1, values2 = work.values[one], work.values[two]
        moments1, moments2 = _load_moments(moments, one), _load_moments(moments, two)
        for j in range(count):
            role = load(labels, first + j)
            value1 = gather(floats(0), values1, training, first + j, work.used)
            a = _residual(value1, role, moments1)
            value2 = gather(floats(0), values2, training, first + j, work.used)
            b = _residual(value2, role, moments2)
            store(residuals, i * steps[0] + j * steps[1], a)
            store(residuals, (i + 1) * steps[0] + j * steps[1], b)
            store(lengths, j, load(lengths, j) + a * a + (floats(0) if odd else b * b))
    return dot(lengths, 0, 1, lengths, 0, count)


@helper
def _gram_from_cells(genes: Ints, known: int, work: SetWorkspace, n0: Lanes, n1: Lanes) -> None:
    """Fill the residuals' Gram matrix, after the rows of the first `known` genes.

    The products of the raw values are summed once for all splits (see kernels/cells.py). Each split
    then scales them and subtracts its class means.
    """
    cells, residuals = work.cells, work.residuals
    side = len(genes)
    for first in range(0, len(cells.samples), 2 * CHUNK):
        count = min(2 * CHUNK, len(cells.samples) - first)
        # The known genes' values are still in `residuals` only if one chunk holds every sample.
        gathered = known if count == len(cells.samples) else 0
        _gather_cells(genes, gathered, work, first, count)
        for turn in range(len(cells.starts) - 1):
            start = max(cells.starts[turn], first)
            end = min(cells.starts[turn + 1], first + count)
            if start < end:
                vectors = residuals[start - first :], count | 1, end - start
                shares = cells.members[turn * WIDTH :]
                add_gram(work.gram, (known, side), vectors, shares, start > 0)
    scaled = work.spare  # each gene's scale and means, side by side
    for i, gene in enumerate(genes):
        _, mean0, mean1, scale = _load_moments(work.moments, gene)
        mean0, mean1 = mean0 * scale * sqrt(n0), mean1 * scale * sqrt(n1)
        store(scaled, 3 * i, scale)
        store(scaled, 3 * i + 1, mean0)
        store(scaled, 3 * i + 2, mean1)
        if i < known:
            continue
        for j in range(i + 1):
            product = load(work.gram, row_start(i) + j) * scale * load(scaled, 3 * j)
            means = mean0 * load(scaled, 3 * j + 1) + mean1 * load(scaled, 3 * j + 2)
            store(work.gram, row_start(i) + j, product - means)


@helper
def _gather_cells(genes: Ints, known: int, work: SetWorkspace, first: int, count: int) -> None:
    """Put some rows of the cells' values into `residuals`, for the genes after the known ones."""
    last = len(genes) - 1
    for i in range(known, len(genes), 2):  # two genes share the loading of the samples' numbers
        one, two = work.values[genes[i]], work.values[genes[min(i + 1, last)]]
        next1, next2 = work.values[genes[min(i + 2, last)]], work.values[genes[min(i + 3, last)]]
        for j in range(count):
            a = gather(floats(0), one, work.cells.samples, first + j, WIDTH)
            b = gather(floats(0), two, work.cells.samples, first + j, WIDTH)
            store(work.residuals, i * (count | 1) + j, a)
            store(work.residuals, (i + 1) * (count | 1) + j, b)
            prefetch(next1, j * (WIDTH // 2))
            prefetch(next2, j * (WIDTH // 2))


@helper
def _fourth_powers(genes: Ints, known: int, work: SetWorkspace) -> Lanes:
    """The sum over the training samples of ‖residuals‖⁴, which Ledoit-Wolf shrinkage needs."""
    roles = work.roles
    total = floats(0)
    for role, mean, samples in (
        (TRAIN_PROTECTED, PROTECTED, work.protected),
        (TRAIN_OTHER, OTHER, work.others),
    ):
        lengths = work.lengths[(mean - PROTECTED) * len(roles) :]
        if not known:
            for sample in samples:
                store(lengths, sample, 0)
        for i in range(known, len(genes), 4):
            values0, scale0, mean0 = _scaled(genes, i, mean, work)
            values1, scale1, mean1 = _scaled(genes, i + 1, mean, work)
            values2, scale2, mean2 = _scaled(genes, i + 2, mean, work)
            values3, scale3, mean3 = _scaled(genes, i + 3, mean, work)
            for sample in samples:
                a, b = values0[sample] * scale0 - mean0, values1[sample] * scale1 - mean1
                c, d = values2[sample] * scale2 - mean2, values3[sample] * scale3 - mean3
                store(lengths, sample, load(lengths, sample) + a * a + b * b + c * c + d * d)
        for sample in samples:
            length = where(load(roles, sample) == role, load(lengths, sample), 0)
            total += length * length
    return total


@inlined
def _scaled(genes: Ints, i: int, mean: int, work: SetWorkspace) -> tuple[Floats, Lanes, Lanes]:
    """The i-th gene's values, its scale, and a class's mean on that scale; 0 past the last gene."""
    gene = genes[min(i, len(genes) - 1)]
    scale = load(work.moments, N_MOMENTS * gene + WITHIN) * np.float32(i < len(genes))
    return work.values[gene], scale, load(work.moments, N_MOMENTS * gene + mean) * scale


@helper
def _lda_weights(genes: Ints, known: int, work: SetWorkspace) -> None:
    """Solve C w = mean difference, C being the pooled covariance with Ledoit-Wolf shrinkage."""
    moments, residuals, gram = work.moments, work.residuals, work.gram
    weights, spare = work.weights, work.spare
    p = len(genes)
    most = len(work.training)  # training samples in any lane
    dual = p > most  # then the Gram matrix is that of the samples, which is smaller
    side = most if dual else p
    apart = (p + 1 if dual else CHUNK) | 1  # odd, to spread the vectors over the cache
    n0 = n1 = fourth = trace = squares = varying = floats(0)
    for j in range(most):
        role = load(work.labels, j)
        n0, n1 = n0 + (role == TRAIN_PROTECTED), n1 + (role == TRAIN_OTHER)
    n = n0 + n1

    # The Gram matrix. The splits share its sums if that takes fewer terms and nothing is missing.
    shared = not dual and len(work.cells.samples) + 2 * len(work.cells.members) < most
    for gene in genes:
        shared &= work.complete[gene]
    if shared:
        _gram_from_cells(genes, known, work, n0, n1)
        fourth = _fourth_powers(genes, known, work)
    else:
        chunk = most if dual else CHUNK
        steps = (1, apart) if dual else (apart, 1)
        for first in range(0, most, chunk):
            count = min(chunk, most - first)
            fourth += _fill_residuals(genes, work, first, count, steps)
            vectors = residuals, apart, (p if dual else count)
            add_gram(gram, (np.int64(0), side), vectors, gram[:0], first > 0)

    # Ledoit and Wolf (2004): shrink towards a multiple of the identity, by the sample covariance's
    # variance over its squared distance from that target. Then C = keep · gram + ridge · I.
    for i in range(side):
        diagonal = load(gram, row_start(i) + i)
        trace += diagonal
        squares += 2 * dot(gram, row_start(i), 1, gram, row_start(i), i) + diagonal * diagonal
    for i, gene in enumerate(genes):
        scale = load(moments, N_MOMENTS * gene + WITHIN)
        shift = load(moments, N_MOMENTS * gene + OTHER) - load(
            moments, N_MOMENTS * gene + PROTECTED
        )
        store(weights, i, shift * scale)
        varying += scale > 0
    distance = np.maximum(squares - trace * trace / np.maximum(varying, 1), 1e-20)
    shrinkage = np.minimum(np.maximum((fourth - squares / n) / distance, LEAST_SHRINKAGE), 1)
    keep = np.maximum(1 - shrinkage, 1e-7) / n
    ridge = shrinkage * np.maximum(trace / (n * np.maximum(varying, 1)), LEAST_SHRINKAGE)

    if dual:  # Woodbury's identity
        for j in range(most):
            store(spare, j, dot(residuals, j * apart, 1, weights, 0, p))
        solve(gram, work.factor, side, ridge / keep, spare)
        for i in range(p):
            back = dot(residuals, i, apart, spare, 0, most)
            store(weights, i, (load(weights, i) - back) / ridge)
    else:
        solve(gram, work.factor, side, ridge / keep, weights)
    unit = floats(1) if dual else 1 / keep
    for i, gene in enumerate(genes):
        store(weights, i, load(weights, i) * load(moments, N_MOMENTS * gene + WITHIN) * unit)
