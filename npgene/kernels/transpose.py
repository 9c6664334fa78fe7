"""Transposing a large sparse matrix, in half of scipy's time or less."""

from typing import Any

import numpy as np
from scipy import sparse

from npgene.arrays import Floats, Ints
from npgene.kernels.compiled import kernel
from npgene.kernels.lanes import prefetch

# Columns that are written to at a time, so that their pages stay in the processor's TLB.
# `benchmarks.peers cells` times it.
_COLUMNS = 640


def transposed(matrix: Any) -> Any:
    """From canonical CSR to canonical CSR."""
    size, kind = matrix.indptr[-1], matrix.indptr.dtype
    counts = np.zeros(matrix.shape[1] + 1, kind)
    _count(matrix.indices[:size], counts[1:])
    starts = counts.cumsum(dtype=kind)
    width = max(_COLUMNS, 8 * np.prod(matrix.shape) // size)
    values, rows = np.empty(size, matrix.dtype), np.empty(size, kind)
    source = matrix.data, matrix.indices, matrix.indptr[:-1].copy(), matrix.indptr[1:]
    _scatter(*source, width, starts.copy(), values, rows)
    return sparse.csr_array((values, rows, starts), matrix.shape[::-1])


@kernel
def _count(indices: Ints, counts: Ints) -> None:
    """Add to `counts`, per column, the entries that `indices` puts there."""
    for column in indices:
        counts[np.uint64(column)] += 1


@kernel
def _scatter(
    data: Floats,
    indices: Ints,
    firsts: Ints,
    ends: Ints,
    width: int,
    places: Ints,
    values: Floats,
    rows: Ints,
) -> None:
    """Fill `values` and `rows`, per entry, `width` columns at a time.

    `firsts`, per row, and `places`, per column, move on as entries are read and written.
    """
    for low in range(0, len(places), width):
        for row in range(len(ends)):
            soon = firsts[min(row + 4, len(ends) - 1)]
            prefetch(data, soon)
            prefetch(indices, soon)
            entry, end = np.uint64(firsts[row]), np.uint64(ends[row])
            while entry < end and indices[entry] < low + width:
                column = np.uint64(indices[entry])
                at = np.uint64(places[column])
                values[at], rows[at] = data[entry], row
                places[column] = at + np.uint64(1)
                prefetch(values, at + np.uint64(16))
                prefetch(rows, at + np.uint64(16))
                entry += np.uint64(1)
            firsts[row] = entry
