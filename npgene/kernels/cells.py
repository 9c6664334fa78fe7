"""Sums over each split's training samples that take far fewer terms than the splits have.

Splits come in twos that hold out opposite halves, so six of them cut the samples into about eight
cells. A sum is taken over sixteen cells at once, one in each lane, and a split adds up its own.
"""

from typing import NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.kernels.lanes import WIDTH

_TOGETHER = 6  # splits whose training halves are intersected; `benchmarks.peers sets` times it


class Cells(NamedTuple):
    starts: Ints  # (rounds + 1,) each round's first row of `samples`
    samples: Ints  # rows × cells; past a cell's end, the number of samples
    members: Floats  # (rounds × cells) × splits: 1 where the split trains on the cell


def cells_of(trains: Bools) -> Cells:
    """Group the samples by which splits train on them, from samples × up to `WIDTH` splits."""
    n, used = trains.shape
    cells = []
    for first in range(0, used, _TOGETHER):
        some = trains[:, first : first + _TOGETHER]
        patterns = some @ (1 << first + np.arange(some.shape[1]))
        cells += [(np.flatnonzero(patterns == each), each) for each in np.unique(patterns) if each]
    cells.sort(key=lambda cell: -len(cell[0]))
    while len(cells) < WIDTH:  # spare lanes take halves of the largest
        samples, pattern = cells.pop(0)
        cells += [(samples[::2], pattern), (samples[1::2], pattern)]
        cells.sort(key=lambda cell: -len(cell[0]))
    starts = np.cumsum([0, *(len(samples) for samples, _ in cells[::WIDTH])])
    table = np.full((starts[-1], WIDTH), n, np.int32)
    members = np.zeros(((len(starts) - 1) * WIDTH, WIDTH), np.float32)
    for i, (samples, pattern) in enumerate(cells):
        table[starts[i // WIDTH] :][: len(samples), i % WIDTH] = samples
        members[i] = pattern >> np.arange(WIDTH) & 1
    return Cells(starts, table, members)
