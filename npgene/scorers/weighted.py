"""What the gene-set scorers share: a weighted sum of genes, for all lanes at once."""

from typing import Any, NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.kernels.algebra import SPAN, TILE, weigh
from npgene.kernels.board import Board, training_board
from npgene.kernels.cells import Cells, cells_of
from npgene.kernels.compiled import helper, inlined, kernel
from npgene.kernels.held_out import add_criteria, order_held_out, sample_key, set_bayes_cuts
from npgene.kernels.lanes import WIDTH, floats, load, rows, sqrt, store, where
from npgene.kernels.targets import Targets
from npgene.scorers.functions import Weights
from npgene.stats.splits import TRAIN_OTHER, TRAIN_PROTECTED

CHUNK = 64  # training samples that join the covariance at a time; of cells, twice as many
MEAN, PROTECTED, OTHER, WITHIN, OVERALL = range(5)  # a gene's moments; the last two are 1/sd


class SetRoom(NamedTuple):
    """The genes of some sets, and working room for one set."""

    used: int  # lanes
    values: Floats  # genes × (samples, then zeros), NaN where missing
    complete: Bools  # per gene, none is
    whole: Ints  # the set's genes, with −1 for those that are not
    roles: Ints  # samples × lanes
    protected: Ints  # the samples that some lane trains on as protected
    others: Ints
    cells: Cells
    training: Ints  # training samples × lanes: their numbers, and 0 past a lane's end
    labels: Ints  # the same shape: their roles, and 0 past a lane's end
    moments: Floats  # (5 genes) × lanes
    residuals: Floats  # (genes × some samples) × lanes, standardised within the classes
    gram: Floats  # a symmetric matrix per lane, as kernels/algebra.py stores it
    factor: Floats
    lengths: Floats  # per class, samples × lanes: the residuals' squared lengths
    spare: Floats  # three vectors per lane
    weights: Floats  # the set's genes × lanes
    scores: Floats  # samples × lanes


def new_values(genes: int, n: int) -> Floats:
    """Room for standardised genes."""
    spans = n // SPAN + 1
    return rows(genes * spans * TILE).reshape(genes, spans * SPAN)


def standardise(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Genes × samples as `SetRoom` holds them, with each gene's centre and scale.

    To suit float32 they lie within ±1, around a typical value.
    """
    values = np.require(
        values, np.float32 if values.dtype == np.float32 else np.float64, ["C", "W"]
    )
    scaled, (centre, scale) = new_values(*values.shape), np.empty((2, len(values)))
    _standardise(values, scaled, centre, scale)
    return scaled, centre, scale


@kernel
def _standardise(values: Floats, scaled: Floats, centres: Floats, scales: Floats) -> None:
    """Fill, per gene, a row of `scaled`, `centres` and `scales`."""
    for gene in range(len(values)):
        own, low, high, found = values[gene], np.inf, -np.inf, 0
        a = b = c = 0.0
        for value in own:
            if np.isfinite(value):
                low, high = min(low, value), max(high, value)
                if found < 3:
                    a, b, c, found = value, a if found else value, b if found else value, found + 1
        centre, scale = max(min(a, b), min(max(a, b), c)), high - low if high > low else np.inf
        centres[gene], scales[gene], unit = centre, scale, 1 / scale
        for sample in range(len(own), scaled.shape[1]):
            scaled[gene, sample] = 0
        for sample in range(len(own)):
            scaled[gene, sample] = (own[sample] - centre) * unit + own[sample] * 0


def new_room(values: Floats, board: Board, largest: int) -> SetRoom:
    """SetRoom for sets of up to `largest` of these standardised genes."""
    roles = board.roles[:-1]
    n = int((roles >= TRAIN_PROTECTED).sum(axis=0).max())
    training, labels = rows(n, np.int32), rows(n, np.int32)
    training[:] = labels[:] = 0
    for lane in range(WIDTH):
        samples = np.flatnonzero(roles[:, lane] >= TRAIN_PROTECTED)
        training[: len(samples), lane], labels[: len(samples), lane] = samples, roles[samples, lane]
    side = min(largest, n) + TILE
    residuals = rows((largest + TILE) * (max(n if largest > n else 0, 2 * CHUNK) + TILE))
    residuals[:] = 0
    room = SetRoom(
        len(board.owners),
        values,
        ~np.isnan(values.sum(axis=1)),
        np.empty(largest, np.int64),
        roles,
        np.flatnonzero((roles == TRAIN_PROTECTED).any(axis=1)).astype(np.uint32),
        np.flatnonzero((roles == TRAIN_OTHER).any(axis=1)).astype(np.uint32),
        cells_of(roles[:, : len(board.owners)] >= TRAIN_PROTECTED),
        training,
        labels,
        rows(5 * len(values)),
        residuals,
        rows((side + 4 * TILE) ** 2 // 2),
        rows(side * side),
        rows(2 * len(roles)),
        rows(max(3 * side, CHUNK)),
        rows(largest),
        rows(len(roles)),
    )
    room.scores[:] = 0
    _find_moments(room)
    return room


def fit_set(fit: Any, X: Floats, other: Bools) -> Weights:
    """Run a `fit` kernel on all samples × genes."""
    values, (centre, scale) = new_values(*X.T.shape), np.empty((2, X.shape[1]))
    for some in np.array_split(np.arange(len(values)), X.size // 2**20 + 1):
        values[some], centre[some], scale[some] = standardise(X.T[some])
    board = training_board(other)
    room = new_room(values, board, len(values))
    fit(np.arange(len(values)), board, room, np.nan)
    weights = room.weights[:, 0] / scale
    # The kernel's scores average to the score at the genes' means.
    means = centre + room.moments[MEAN::5, 0] * np.where(np.isfinite(scale), scale, 0)
    return Weights(weights, float(room.scores[:, 0].mean(dtype=np.float64) - sum(weights * means)))


@inlined
def judge_set(board: Board, room: SetRoom, n_held: int, targets: Targets, out: Floats) -> None:
    for sample in range(len(room.scores)):
        store(board.keys, sample, sample_key(load(room.scores, sample), load(board.roles, sample)))
    order_held_out(board, n_held)
    add_criteria(board, n_held, targets, out)


@helper
def score_set(genes: Ints, rescale: bool, board: Board, room: SetRoom, cost_ratio: float) -> None:
    """Fill the scores and cuts from the weights; `rescale` unless those give a likelihood ratio."""
    weights, scores = room.weights, room.scores
    _weigh(genes, room)

    # Make the score a log likelihood ratio, taking it as normal with one variance.
    n0 = n1 = sum0 = sum1 = squares = floats(0)
    for sample in range(len(scores)):
        role, score = load(board.roles, sample), load(scores, sample)
        is0, is1 = floats(role == TRAIN_PROTECTED), floats(role == TRAIN_OTHER)
        n0, n1, sum0, sum1 = n0 + is0, n1 + is1, sum0 + is0 * score, sum1 + is1 * score
        squares += (is0 + is1) * score * score
    mean0, mean1 = sum0 / n0, sum1 / n1
    within = np.maximum(squares - sum0 * mean0 - sum1 * mean1, squares * 1e-6 + 1e-20) / (n0 + n1)
    slope = (mean1 - mean0) / within if rescale else floats(1)
    for i in range(len(genes)):
        store(weights, i, load(weights, i) * slope)
    for sample in range(len(scores)):
        store(scores, sample, (load(scores, sample) - (mean0 + mean1) * 0.5) * slope)
    set_bayes_cuts(board.cuts, n0, n1, cost_ratio)


@helper
def _weigh(genes: Ints, room: SetRoom) -> None:
    """Each sample's weighted sum. A missing value takes the training mean."""
    scores = room.scores
    for i, gene in enumerate(genes):
        room.whole[i] = gene if room.complete[gene] else -1
    weigh(room.values, room.whole[: len(genes)], room.weights, room.used, room.spare, scores)
    for i, gene in enumerate(genes):
        if not room.complete[gene]:
            weight, mean = load(room.weights, i), load(room.moments, 5 * gene + MEAN)
            for sample, value in enumerate(room.values[gene][: len(room.roles)]):
                store(
                    scores,
                    sample,
                    load(scores, sample) + weight * where(floats(value) == value, value, mean),
                )


@kernel
def _find_moments(room: SetRoom) -> None:
    """Fill `moments`. A missing value takes the training mean."""
    moments, roles, n0, n1 = room.moments, room.roles, floats(0), floats(0)
    for sample in range(len(roles)):
        role = load(roles, sample)
        n0, n1 = n0 + (role == TRAIN_PROTECTED), n1 + (role == TRAIN_OTHER)
    for gene in range(len(room.values)):
        values = room.values[gene][: len(room.roles)]
        present = total = floats(0)
        low, high = floats(np.inf), floats(-np.inf)
        for sample in range(len(values)):
            value = where(load(roles, sample) >= TRAIN_PROTECTED, values[sample], np.nan)
            present, total = (
                present + where(value == value, 1.0, 0),
                total + where(value == value, value, 0),
            )
            low, high = np.minimum(value, low), np.maximum(value, high)
        mean = total / np.maximum(present, 1)
        sum0 = sum1 = squares = floats(0)
        for sample in range(len(values)):
            if not np.isnan(values[sample]):
                role, value = load(roles, sample), values[sample] - mean
                sum0 += where(role == TRAIN_PROTECTED, value, 0)
                sum1 += where(role == TRAIN_OTHER, value, 0)
                squares += where(role >= TRAIN_PROTECTED, value * value, 0)
        within = np.maximum(squares - sum0 * sum0 / n0 - sum1 * sum1 / n1, squares * 1e-4)
        varies = (high > low) & (squares > 1e-30)
        store(moments, 5 * gene + MEAN, mean)
        store(moments, 5 * gene + PROTECTED, mean + sum0 / n0)
        store(moments, 5 * gene + OTHER, mean + sum1 / n1)
        store(moments, 5 * gene + WITHIN, where(varies, sqrt((n0 + n1) / within), 0))
        store(moments, 5 * gene + OVERALL, where(varies, sqrt((n0 + n1) / squares), 0))
