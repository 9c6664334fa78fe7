"""The cut of a tallied gene with the least weighted training error: the middle, if several tie.

In a gap, the best cut is the first where scores rise with the value, and the last where they fall.
So all lanes seek the best gaps together, and each then walks the few samples around its own.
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

_STRETCH = 8  # gaps
_RISES, _NEAR, _FAR = range(3)


class Search(NamedTuple):
    marks: Floats  # the `_errors` at the start of each stretch of gaps, and at the last gap
    best: Ints  # 3 × lanes: whether scores rise, and the best gaps of the lowest and highest score


def new_search(n: int) -> Search:
    return Search(rows(2 * (n // _STRETCH + 3)), rows(3, np.int32))


@inlined
def find_best_gaps(tally: Tally, last: int, rises: Lanes, cost: float, search: Search) -> None:
    """Gaps are looked at only in the stretches that can hold the least error."""
    (marks, best), stretches, known = search, last // _STRETCH + 1, floats(np.inf)
    for stretch in range(stretches + 1):
        added, taken = _errors(tally, min(stretch * _STRETCH, last), rises, cost)
        store(marks, 2 * stretch, added)
        store(marks, 2 * stretch + 1, taken)
        known = np.minimum(known, added - taken)
    known = where(lane_numbers() < SPLIT_LANES, known + 0.5, -np.inf)
    least, lowest, highest = floats(np.inf), ints(0), ints(0)
    for stretch in range(stretches):
        if anywhere(load(marks, 2 * stretch) - load(marks, 2 * stretch + 3) <= known):
            for gap in range(stretch * _STRETCH, min((stretch + 1) * _STRETCH, last + 1)):
                added, taken = _errors(tally, gap, rises, cost)
                lowest = where(added - taken < least, gap, lowest)
                highest = where(added - taken <= least, gap, highest)
                least = np.minimum(least, added - taken)
    store(best, _RISES, rises)
    store(best, _NEAR, where(rises, lowest, highest))
    store(best, _FAR, where(rises, highest, lowest))


@inlined
def best_cuts(tally: Tally, alone: Ints, search: Search, lane: int) -> tuple[int, int]:
    """One lane's cuts with the least error: that of the lowest score, and of the highest."""
    up, near, far = search.best[_RISES, lane], search.best[_NEAR, lane], search.best[_FAR, lane]
    cut, end = count_of(tally, far, LAST - up, CUT), count_of(tally, far, FIRST + up, CUT)
    while cut != end and _held(tally, alone, cut + up - 1, lane):
        cut += 2 * up - 1
    return count_of(tally, near, LAST - up, CUT), cut


@inlined
def count_below(tally: Tally, alone: Ints, search: Search, lane: int) -> tuple[int, int]:
    """One lane's held-out samples of each class below the middle of its best cuts."""
    near, far = best_cuts(tally, alone, search, lane)
    up, gap = search.best[_RISES, lane], search.best[_NEAR, lane]
    step, middle = 2 * up - 1, (near + far + up) // 2
    while step * (middle - count_of(tally, gap, FIRST + up, CUT)) > 0:
        gap += step
    cut, below1 = count_of(tally, gap, LAST - up, CUT), count_of(tally, gap, LAST - up, lane)
    while cut != middle:
        cut, below1 = cut + step, below1 + step * _held(tally, alone, cut + up - 1, lane)
    return count_of(tally, gap, PROTECTED, lane), below1


@inlined
def _errors(tally: Tally, gap: int, rises: Lanes, cost: float) -> tuple[Lanes, Lanes]:
    """What the training samples below a gap's best cut add to the error, and take from it."""
    below0 = _training(tally, gap, PROTECTED) * cost
    added = where(rises, _training(tally, gap, FIRST), below0)
    return added, where(rises, below0, _training(tally, gap, LAST))


@inlined
def _training(tally: Tally, gap: int, row: int) -> Lanes:
    held = counts_of(tally, gap, row)
    return last_lane(held) - held


@inlined
def _held(tally: Tally, alone: Ints, tie: int, lane: int) -> bool:
    return tally.flags1[np.uint32(alone[np.uint64(tie)]), np.uint64(lane)] > 0
