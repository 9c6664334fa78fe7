"""The cut of a tallied gene with the least weighted training error: the middle, if several tie.

This is a decision stump, found by branch and bound; `tally.py` defines cuts and gaps. In a gap, the
best cut is the first where scores rise with the value, and the last where they fall. So all lanes
search for the best gaps together, and each then steps through the few samples around its own.
"""

from typing import NamedTuple

import numpy as np

from npgene.arrays import Floats, Ints
from npgene.kernels.compiled import inlined
from npgene.kernels.lanes import (
    Lanes,
    anywhere,
    floats,
    ints,
    lane_numbers,
    last_lane,
    load,
    rows,
    store,
    where,
)
from npgene.scorers.tally import (
    CUT,
    FIRST,
    LAST,
    PROTECTED,
    SPLIT_LANES,
    Tally,
    count_of,
    counts_of,
)

# Gaps that share one lower bound on the error. It affects only speed: `benchmarks.peers dense`.
_STRETCH = 8
_RISES, _NEAR, _FAR = range(3)


class Search(NamedTuple):
    """The workspace and result of `find_best_gaps`."""

    marks: Floats  # the `_errors` at the start of each stretch of gaps, and at the last gap
    best: Ints  # 3 × lanes: whether scores rise, and the best gaps of the lowest and highest score


def new_search(n: int) -> Search:
    return Search(rows(2 * (n // _STRETCH + 3)), rows(3, np.int32))


@inlined
def find_best_gaps(tally: Tally, last: int, rises: Lanes, cost: float, search: Search) -> None:
    """Fill `search.best` with each lane's gaps of least training error.

    `last` is the last gap's number, and `cost` the weight of a protected sample's error.
    """
    marks, best = search
    stretches = last // _STRETCH + 1

    # The errors at the stretches' ends bound the least error from above.
    upper_bound = floats(np.inf)
    for stretch in range(stretches + 1):
        added, taken = _errors(tally, min(stretch * _STRETCH, last), rises, cost)
        store(marks, 2 * stretch, added)
        store(marks, 2 * stretch + 1, taken)
        upper_bound = np.minimum(upper_bound, added - taken)
    # Half a sample allows for rounding. Lanes without a split never ask for a stretch.
    upper_bound = where(lane_numbers() < SPLIT_LANES, upper_bound + 0.5, -np.inf)

    least = floats(np.inf)
    lowest = highest = ints(0)
    for stretch in range(stretches):
        # Both terms only grow: take `added` at this stretch's start and `taken` at the next's.
        lower_bound = load(marks, 2 * stretch) - load(marks, 2 * stretch + 3)
        if anywhere(lower_bound <= upper_bound):
            for gap in range(stretch * _STRETCH, min((stretch + 1) * _STRETCH, last + 1)):
                added, taken = _errors(tally, gap, rises, cost)
                error = added - taken
                lowest = where(error < least, gap, lowest)
                highest = where(error <= least, gap, highest)
                least = np.minimum(least, error)
    store(best, _RISES, rises)
    store(best, _NEAR, where(rises, lowest, highest))
    store(best, _FAR, where(rises, highest, lowest))


@inlined
def best_cuts(tally: Tally, alone: Ints, search: Search, lane: int) -> tuple[int, int]:
    """One lane's cuts with the least error: that of the lowest score, and of the highest."""
    up = search.best[_RISES, lane]  # 1 or 0, so `LAST - up` is FIRST where scores rise
    near, far = search.best[_NEAR, lane], search.best[_FAR, lane]
    step = 2 * up - 1  # towards higher scores
    cut = count_of(tally, far, LAST - up, CUT)
    end = count_of(tally, far, FIRST + up, CUT)
    # Passing a held-out sample leaves the training error as it is.
    while cut != end and _is_held_out(tally, alone, cut + up - 1, lane):
        cut += step
    return count_of(tally, near, LAST - up, CUT), cut


@inlined
def count_below(tally: Tally, alone: Ints, search: Search, lane: int) -> tuple[int, int]:
    """One lane's held-out samples of each class below the middle of its best cuts."""
    near, far = best_cuts(tally, alone, search, lane)
    up = search.best[_RISES, lane]
    gap = search.best[_NEAR, lane]
    step = 2 * up - 1
    middle = (near + far + up) // 2
    while step * (middle - count_of(tally, gap, FIRST + up, CUT)) > 0:
        gap += step
    cut = count_of(tally, gap, LAST - up, CUT)
    below1 = count_of(tally, gap, LAST - up, lane)
    while cut != middle:
        below1 += step * _is_held_out(tally, alone, cut + up - 1, lane)
        cut += step
    return count_of(tally, gap, PROTECTED, lane), below1


@inlined
def _errors(tally: Tally, gap: int, rises: Lanes, cost: float) -> tuple[Lanes, Lanes]:
    """What the training samples below a gap's best cut add to the error, and take from it."""
    below0 = _training(tally, gap, PROTECTED) * cost
    added = where(rises, _training(tally, gap, FIRST), below0)
    return added, where(rises, below0, _training(tally, gap, LAST))


@inlined
def _training(tally: Tally, gap: int, row: int) -> Lanes:
    """Counts of training samples: all samples, which the last lane counts, less the held-out."""
    held = counts_of(tally, gap, row)
    return last_lane(held) - held


@inlined
def _is_held_out(tally: Tally, alone: Ints, tie: int, lane: int) -> bool:
    return tally.flags1[np.uint32(alone[np.uint64(tie)]), np.uint64(lane)] > 0
