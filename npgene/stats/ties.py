"""Picking the largest values so that the order of a floating-point sum cannot decide.

BLAS kernels add in different orders, even for two equal columns of one matrix. So values that are
equal on paper, as those of duplicated or discrete genes are, differ in their last bits. Here values
within `TOLERANCE` of each other tie, and the first of them wins.
"""

import numpy as np

from npgene.arrays import Floats, Ints

# Relative. Far above the error of a float64 sum, and far below any difference that data can show.
TOLERANCE = 1e-9


def first_largest(values: Floats) -> int:
    """The index of the first value that ties with the largest."""
    largest = values.max()
    return int(np.argmax(values >= largest - TOLERANCE * abs(largest)))


def largest(values: Floats, count: int) -> Ints:
    """The indices of the `count` largest values, or of all if there are fewer, ascending."""
    if count >= len(values):
        return np.arange(len(values))
    cut = np.partition(values, -count)[-count]
    margin = TOLERANCE * abs(cut)
    above = np.flatnonzero(values > cut + margin)
    tied = np.flatnonzero((values >= cut - margin) & (values <= cut + margin))
    return np.sort(np.concatenate([above, tied[: count - len(above)]]))


def descending(values: Floats) -> Ints:
    """The indices that sort the values from the largest down, with ties in their given order."""
    order = np.argsort(-values)
    ordered = values[order]
    drops = ordered[:-1] - ordered[1:] > TOLERANCE * np.abs(ordered[:-1])
    tie_groups = np.zeros(len(values), np.int64)
    tie_groups[1:] = np.cumsum(drops)
    return order[np.lexsort([order, tie_groups])]
