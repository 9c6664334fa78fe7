"""What the gene-set scorers share: a weighted sum of genes, for all lanes at once."""

from typing import Any, NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.kernels.algebra import SPAN, TILE, weigh
from npgene.kernels.board import Board, training_board
from npgene.kernels.cells import Cells, cells_of
from npgene.kernels.compiled import helper, inlined, kernel
from npgene.kernels.held_out import add_criteria, order_held_out, sample_key, set_bayes_cuts
from npgene.kernels.lanes import WIDTH, Lanes, floats, load, rows, sqrt, store, where
from npgene.kernels.targets import Targets
from npgene.scorers.functions import Weights
from npgene.stats.splits import TRAIN_OTHER, TRAIN_PROTECTED

# Training samples that join the covariance at a time; of cells, twice as many. It keeps the
# residuals in the cache, and `benchmarks.peers sets` times it.
CHUNK = 64
# A gene's rows of `moments`: its training mean, the class means, and 1 / SD within and overall.
N_MOMENTS = 5
MEAN, PROTECTED, OTHER, WITHIN, OVERALL = range(N_MOMENTS)
# The least share of a gene's variance that counts as within the classes, so that a gene that
# separates them perfectly has a finite weight.
_MIN_WITHIN_SHARE = 1e-4
_STANDARDISE_VALUES = 2**20  # values that `fit_set` copies at a time, to limit memory


class SetWorkspace(NamedTuple):
    """The genes of some sets, and the workspace for scoring one set."""

    used: int  # the number of lanes in use
    values: Floats  # genes × (samples, then zeros), NaN where missing
    complete: Bools  # per gene, whether no value is missing
    whole: Ints  # the set's genes, with −1 for those that are not complete
    roles: Ints  # samples × lanes
    protected: Ints  # the samples that some lane trains on as protected
    others: Ints
    cells: Cells
    training: Ints  # training samples × lanes: their numbers, and 0 past a lane's end
    labels: Ints  # the same shape: their roles, and 0 past a lane's end
    moments: Floats  # (N_MOMENTS × genes) × lanes
    residuals: Floats  # (genes × some samples) × lanes, standardised within the classes
    gram: Floats  # a symmetric matrix per lane, as kernels/algebra.py stores it
    factor: Floats  # its Cholesky factor
    lengths: Floats  # per class, samples × lanes: the residuals' squared norms
    spare: Floats  # three vectors per lane
    weights: Floats  # the set's genes × lanes
    scores: Floats  # samples × lanes


def new_values(genes: int, n: int) -> Floats:
    """An empty array for standardised genes × samples, its rows padded to a multiple of `SPAN`."""
    spans = n // SPAN + 1
    return rows(genes * spans * TILE).reshape(genes, spans * SPAN)


def standardise(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Genes × samples as `SetWorkspace` holds them, with each gene's centre and scale.

    To suit float32 they lie within ±1, around a typical value.
    """
    dtype = np.float32 if values.dtype == np.float32 else np.float64
    values = np.require(values, dtype, ["C", "W"])
    scaled = new_values(*values.shape)
    centre, scale = np.empty((2, len(values)))
    _standardise(values, scaled, centre, scale)
    return scaled, centre, scale


@kernel
def _standardise(values: Floats, scaled: Floats, centres: Floats, scales: Floats) -> None:
    """Fill, per gene, a row of `scaled`, `centres` and `scales`."""
    for gene in range(len(values)):
        own = values[gene]
        low, high = np.inf, -np.inf
        found = 0
        a = b = c = 0.0  # the first three finite values, whose median is the centre
        for value in own:
            if np.isfinite(value):
                low, high = min(low, value), max(high, value)
                if found < 3:
                    if found == 0:
                        a = b = value
                    a, b, c = value, a, b
                    found += 1
        centre = max(min(a, b), min(max(a, b), c))
        scale = high - low if high > low else np.inf
        centres[gene], scales[gene] = centre, scale
        unit = 1 / scale
        for sample in range(len(own), scaled.shape[1]):
            scaled[gene, sample] = 0
        for sample in range(len(own)):  # `* 0` turns an infinite value into NaN
            scaled[gene, sample] = (own[sample] - centre) * unit + own[sample] * 0


def new_workspace(values: Floats, board: Board, largest: int) -> SetWorkspace:
    """A workspace for sets of up to `largest` of these standardised genes."""
    roles = board.roles[:-1]
    n = int((roles >= TRAIN_PROTECTED).sum(axis=0).max())
    training, labels = rows(n, np.int32), rows(n, np.int32)
    training[:] = labels[:] = 0
    for lane in range(WIDTH):
        samples = np.flatnonzero(roles[:, lane] >= TRAIN_PROTECTED)
        training[: len(samples), lane] = samples
        labels[: len(samples), lane] = roles[samples, lane]
    side = min(largest, n) + TILE
    at_a_time = 2 * CHUNK
    if largest > n:  # the dual form holds the residuals of all training samples
        at_a_time = max(at_a_time, n)
    residuals = rows((largest + TILE) * (at_a_time + TILE))
    residuals[:] = 0
    work = SetWorkspace(
        used=len(board.owners),
        values=values,
        complete=~np.isnan(values.sum(axis=1)),
        whole=np.empty(largest, np.int64),
        roles=roles,
        protected=np.flatnonzero((roles == TRAIN_PROTECTED).any(axis=1)).astype(np.uint32),
        others=np.flatnonzero((roles == TRAIN_OTHER).any(axis=1)).astype(np.uint32),
        cells=cells_of(roles[:, : len(board.owners)] >= TRAIN_PROTECTED),
        training=training,
        labels=labels,
        moments=rows(N_MOMENTS * len(values)),
        residuals=residuals,
        gram=rows((side + 4 * TILE) ** 2 // 2),
        factor=rows(side * side),
        lengths=rows(2 * len(roles)),
        spare=rows(max(3 * side, CHUNK)),
        weights=rows(largest),
        scores=rows(len(roles)),
    )
    work.scores[:] = 0
    _find_moments(work)
    return work


def fit_set(fit: Any, X: Floats, other: Bools) -> Weights:
    """Run a `fit` kernel on all samples × genes."""
    values = new_values(*X.T.shape)
    centre, scale = np.empty((2, X.shape[1]))
    for some in np.array_split(np.arange(len(values)), X.size // _STANDARDISE_VALUES + 1):
        values[some], centre[some], scale[some] = standardise(X.T[some])
    board = training_board(other)
    work = new_workspace(values, board, len(values))
    fit(np.arange(len(values)), board, work, np.nan)
    weights = work.weights[:, 0] / scale
    # The kernel's scores average to the score at the genes' means.
    means = centre + work.moments[MEAN::N_MOMENTS, 0] * np.where(np.isfinite(scale), scale, 0)
    offset = work.scores[:, 0].mean(dtype=np.float64) - sum(weights * means)
    return Weights(weights, float(offset))


@inlined
def within_squares(squares: Lanes, between0: Lanes, between1: Lanes) -> Lanes:
    """The within-class sum of squares, with a floor that keeps it positive in float32."""
    return np.maximum(squares - between0 - between1, squares * 1e-6 + 1e-20)


@inlined
def judge_set(board: Board, work: SetWorkspace, n_held: int, targets: Targets, out: Floats) -> None:
    """Add to `out`, labellings × criteria, from the scores that `score_set` left."""
    for sample in range(len(work.scores)):
        store(board.keys, sample, sample_key(load(work.scores, sample), load(board.roles, sample)))
    order_held_out(board, n_held)
    add_criteria(board, n_held, targets, out)


@helper
def score_set(
    genes: Ints, rescale: bool, board: Board, work: SetWorkspace, cost_ratio: float
) -> None:
    """Fill the scores and cuts from the weights; `rescale` unless those give a likelihood ratio."""
    weights, scores = work.weights, work.scores
    _weigh(genes, work)

    # Make the score a log likelihood ratio, taking it as normal with one variance.
    n0 = n1 = sum0 = sum1 = squares = floats(0)
    for sample in range(len(scores)):
        role, score = load(board.roles, sample), load(scores, sample)
        is0, is1 = floats(role == TRAIN_PROTECTED), floats(role == TRAIN_OTHER)
        n0, n1 = n0 + is0, n1 + is1
        sum0, sum1 = sum0 + is0 * score, sum1 + is1 * score
        squares += (is0 + is1) * score * score
    mean0, mean1 = sum0 / n0, sum1 / n1
    within = within_squares(squares, sum0 * mean0, sum1 * mean1) / (n0 + n1)
    slope = (mean1 - mean0) / within if rescale else floats(1)
    for i in range(len(genes)):
        store(weights, i, load(weights, i) * slope)
    for sample in range(len(scores)):
        store(scores, sample, (load(scores, sample) - (mean0 + mean1) * 0.5) * slope)
    set_bayes_cuts(board.cuts, n0, n1, cost_ratio)


@helper
def _weigh(genes: Ints, work: SetWorkspace) -> None:
    """Each sample's weighted sum. A missing value takes the training mean."""
    scores = work.scores
    for i, gene in enumerate(genes):
        work.whole[i] = gene if work.complete[gene] else -1
    weigh(work.values, work.whole[: len(genes)], work.weights, work.used, work.spare, scores)
    for i, gene in enumerate(genes):
        if not work.complete[gene]:
            weight, mean = load(work.weights, i), load(work.moments, N_MOMENTS * gene + MEAN)
            for sample, value in enumerate(work.values[gene][: len(work.roles)]):
                imputed = where(floats(value) == value, value, mean)
                store(scores, sample, load(scores, sample) + weight * imputed)


@kernel
def _find_moments(work: SetWorkspace) -> None:
    """Fill `moments`. A missing value takes the training mean."""
    moments, roles = work.moments, work.roles
    n0 = n1 = floats(0)
    for sample in range(len(roles)):
        role = load(roles, sample)
        n0, n1 = n0 + (role == TRAIN_PROTECTED), n1 + (role == TRAIN_OTHER)
    for gene in range(len(work.values)):
        values = work.values[gene][: len(work.roles)]
        present = total = floats(0)
        low, high = floats(np.inf), floats(-np.inf)
        for sample in range(len(values)):
            value = where(load(roles, sample) >= TRAIN_PROTECTED, values[sample], np.nan)
            counted = value == value  # false for NaN
            present += where(counted, 1.0, 0)
            total += where(counted, value, 0)
            low, high = np.minimum(value, low), np.maximum(value, high)
        mean = total / np.maximum(present, 1)
        sum0 = sum1 = squares = floats(0)
        for sample in range(len(values)):
            if not np.isnan(values[sample]):
                role, value = load(roles, sample), values[sample] - mean
                sum0 += where(role == TRAIN_PROTECTED, value, 0)
                sum1 += where(role == TRAIN_OTHER, value, 0)
                squares += where(role >= TRAIN_PROTECTED, value * value, 0)
        within = squares - sum0 * sum0 / n0 - sum1 * sum1 / n1
        within = np.maximum(within, squares * _MIN_WITHIN_SHARE)
        varies = (high > low) & (squares > 1e-30)
        store(moments, N_MOMENTS * gene + MEAN, mean)
        store(moments, N_MOMENTS * gene + PROTECTED, mean + sum0 / n0)
        store(moments, N_MOMENTS * gene + OTHER, mean + sum1 / n1)
        store(moments, N_MOMENTS * gene + WITHIN, where(varies, sqrt((n0 + n1) / within), 0))
        store(moments, N_MOMENTS * gene + OVERALL, where(varies, sqrt((n0 + n1) / squares), 0))
