"""The scorer `mean`: the mean z-score, each gene signed by the training samples."""

from npgene.arrays import Bools, Floats, Ints
from npgene.kernels.board import Board
from npgene.kernels.compiled import kernel
from npgene.kernels.held_out import list_held_out
from npgene.kernels.lanes import floats, load, store
from npgene.kernels.targets import Targets
from npgene.scorers import weighted
from npgene.scorers.functions import Weights
from npgene.scorers.weighted import N_MOMENTS, OTHER, OVERALL, PROTECTED, SetWorkspace


def fit(X: Floats, other: Bools) -> Weights:
    return weighted.fit_set(_fit, X, other)


@kernel
def judge(
    members: Ints, starts: Ints, board: Board, work: SetWorkspace, targets: Targets, out: Floats
) -> None:
    """Add to `out`, sets × labellings × criteria. Set i has `members[starts[i]:starts[i + 1]]`."""
    n_held = list_held_out(board, board.everyone)
    for i in range(len(starts) - 1):
        _fit(members[starts[i] : starts[i + 1]], board, work, targets.costs[0] / targets.costs[1])
        weighted.judge_set(board, work, n_held, targets, out[i])


@kernel
def _fit(genes: Ints, board: Board, work: SetWorkspace, cost_ratio: float) -> None:
    """Fill the weights, scores and cuts for one set, whose `genes` are rows of `work.values`."""
    for i, gene in enumerate(genes):
        row = N_MOMENTS * gene
        shift = load(work.moments, row + OTHER) - load(work.moments, row + PROTECTED)
        sign = floats(shift > 0) - floats(shift < 0)
        store(work.weights, i, sign * load(work.moments, row + OVERALL))
    weighted.score_set(genes, True, board, work, cost_ratio)
