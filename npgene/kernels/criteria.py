"""From the order of the held-out samples to every criterion, whichever scorer gave it."""

import numpy as np

from npgene.arrays import Floats
from npgene.kernels.board import Board
from npgene.kernels.compiled import inlined
from npgene.kernels.lanes import (
    Lanes,
    anywhere,
    floats,
    gather,
    ints,
    lane_numbers,
    load,
    store,
    where,
)
from npgene.kernels.targets import AUC, CLASSICAL, COST, SPLITS, TYPE2, Targets


@inlined
def note_tie(
    ties: Floats, at: int, above0: Lanes, above1: Lanes, down0: Lanes, down1: Lanes
) -> int:
    """Note how many protected and other samples come before a score, and how many with its own.

    Returns where the next goes, which is the same place unless a protected sample has this score.
    """
    store(ties, 3 * at, down0)
    store(ties, 3 * at + 1, above1)
    store(ties, 3 * at + 2, down1)
    return at + anywhere(down0 != above0)


@inlined
def add_ties(
    board: Board, end: int, n0: Lanes, n1: Lanes, ordered: Lanes, targets: Targets, out: Floats
) -> None:
    """Add to `out`, labellings × criteria, from `called` and the ties from 1 to before `end`.

    `ordered` is twice the number of pairs in which the other sample scores higher. A lane that
    holds out no sample of some class adds nothing.
    """
    totals, called = board.totals, board.called
    store(totals, 0, n0)
    store(totals, 1, n1)
    store(totals, 2, ordered)
    for lane, owner in enumerate(board.owners):
        size0, size1 = np.float64(totals[0, lane]), np.float64(totals[1, lane])
        if size0 and size1:
            sums, size = out[np.uint64(owner)], size0 + size1
            sums[SPLITS] += 1
            sums[AUC] += min(totals[2, lane] / (2 * size0 * size1), 1)
            sums[CLASSICAL] += (size1 + called[0, lane] - called[1, lane]) / size
            cost = targets.costs[0] * called[2, lane] + targets.costs[1] * (size1 - called[3, lane])
            sums[COST] += cost / size
    for a in range(targets.tables.shape[1]):
        smooth, umbrella = _missed(board, end, n0, n1, targets, a)
        store(totals, 2, smooth)
        store(totals, 3, umbrella)
        for lane, owner in enumerate(board.owners):
            if totals[0, lane] and totals[1, lane]:
                sums, size1 = out[np.uint64(owner)], np.float64(totals[1, lane])
                sums[np.uint64(TYPE2 + 2 * a)] += totals[2, lane] / size1
                sums[np.uint64(TYPE2 + 2 * a + 1)] += totals[3, lane] / size1


@inlined
def _missed(
    board: Board, end: int, n0: Lanes, n1: Lanes, targets: Targets, a: int
) -> tuple[Lanes, Lanes]:
    """How many other-class samples are missed at the a-th α: on the Harrell-Davis average over
    thresholds, and at the umbrella's threshold, if there is one.

    In the average, a sample tied with t protected ones is equally likely to fall in any of the
    t + 1 places among them, which is the randomised test of the NP lemma.
    """
    ties, tables, used = board.ties, targets.tables, lane_numbers() < len(board.owners)
    table_row = np.minimum(np.maximum(ints(n0) - targets.fewest, 0), len(tables) - 1)
    entry = 3 * (table_row * tables.shape[1] + a)
    start = _at(tables, entry, ints(0), board)
    window = _at(tables, entry + 1, ints(0), board)
    allowed = _at(tables, entry + 2, ints(-1), board)
    last = start + window
    above0 = smooth = floats(0)
    umbrella = floats(np.nan)
    left = floats(1)  # the Harrell-Davis weight of the thresholds not yet passed
    for at in range(1, end):
        down0, through = load(ties, 3 * at), n1 - load(ties, 3 * at + 1)  # at or below
        tied1 = load(ties, 3 * at + 2) - load(ties, 3 * at + 1)
        weight = _at(targets.weights, np.minimum(start + ints(down0), last), floats(0), board)
        smooth += through * (left - weight)
        umbrella = where(above0 <= allowed, through, umbrella)
        mixed = used & (tied1 > 0) & (down0 > above0)
        if anywhere(mixed):
            first, following = start + ints(above0), start + ints(down0) + 1
            between = _at(targets.rests, np.minimum(first, last), floats(0), board)
            between -= _at(targets.rests, np.minimum(following, last), floats(0), board)
            smooth -= where(mixed, tied1 * (between / (down0 - above0 + 1) - weight), 0)
        above0, left = down0, weight
        if not anywhere(used & ((above0 < window) | (above0 <= allowed))):
            break
    return np.minimum(np.maximum(smooth, 0), n1), umbrella


@inlined
def _at(array: np.ndarray, places: Lanes, spare: Lanes, board: Board) -> Lanes:
    """`array.flat[places]`, and `spare` in some of the lanes that are not in use."""
    store(board.places, 0, places)
    return gather(spare, array, board.places, 0, len(board.owners))
