"""Sorting the rows of a matrix, and keeping where each value came from.

numpy sorts short integers several times faster than it argsorts. So each key holds its value,
coarsely, above its index, and the few entries that this leaves out of order are then moved.
"""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from npgene.arrays import Floats, Ints
from npgene.kernels.compiled import inlined, kernel

_FINITE = 0x7F7FFFFF  # the bits of the largest float32
# These two affect only speed, which `benchmarks.peers dense` times.
_SLAB = 512  # columns that are transposed at a time
_MOVES = 8  # of the insertion sort, per entry, beyond which a full argsort is quicker


class Rows(NamedTuple):
    """A sparse row has one more entry than it stores: its implied zeros, in column `width`."""

    sparse: bool
    width: int
    starts: Ints  # (rows + 1,) each row's first entry
    stored: Floats  # row after row
    columns: Ints  # of what is stored, if sparse
    scratch: Floats  # 2 × (width + 1): one row's values as they are given, and sorted


def rows_of(block: Any) -> Rows:
    """A dense or CSR block."""
    count, n = block.shape
    kind = np.float32 if block.dtype == np.float32 else np.float64
    sparse = not isinstance(block, np.ndarray)
    starts = block.indptr + np.arange(count + 1) if sparse else np.arange(count + 1) * n
    data = block.data if sparse else _by_rows(block, kind)
    stored = np.require(data, kind, ["C", "W", "E"]).ravel()
    columns = np.require(block.indices if sparse else [], np.int32, ["C", "W"])
    scratch: Floats = np.empty((2, n + 1), kind)
    return Rows(sparse, n, starts, stored, columns, scratch)


def _by_rows(block: Floats, kind: type) -> Floats:
    """In C order. A blocked copy, since numpy's own would miss the cache on every row."""
    if block.flags.c_contiguous:
        return block
    turned: Floats = np.empty(block.shape, kind)
    for first in range(0, block.shape[1], _SLAB):
        turned[:, first : first + _SLAB] = block[:, first : first + _SLAB]
    return turned


def sorted_keys(rows: Rows) -> Ints:
    """A key for each entry, its quantised value above its index, sorted within each row."""
    keys: Ints = np.empty(rows.starts[-1], np.int32 if rows.width < 1 << 15 else np.int64)
    _pack(rows, keys)
    if rows.sparse:
        for start, end in pairwise(rows.starts.tolist()):
            keys[start:end].sort()
    else:
        keys.reshape(-1, rows.width).sort()
    return keys


@inlined
def _take(rows: Rows, row: int) -> int:
    """Copy a row to `scratch[0]`, with infinity for whatever is not finite. Returns its length."""
    first = rows.starts[row] - row * rows.sparse  # each sparse row before has an unstored entry
    count = rows.starts[row + 1] - rows.starts[row]
    stored, given, missing = rows.stored[first:], rows.scratch[0], np.float32(np.inf)
    for entry in range(count - rows.sparse):
        given[entry] = stored[entry] if stored[entry] > -missing else missing
    if rows.sparse:
        given[count - 1] = 0 if count <= rows.width else missing
    return count


@kernel
def _pack(rows: Rows, keys: Ints) -> None:
    """Fill `keys`, one for each entry."""
    for row in range(len(rows.starts) - 1):
        source, target = rows.scratch[0, : _take(rows, row)], keys[rows.starts[row] :]
        least, most = np.int32(_FINITE), np.int32(-_FINITE)
        for i in range(len(source)):  # as integers, which the compiler compares many at a time
            word = np.float32(source[i]).view(np.int32)
            finite = (word & 0x7FFFFFFF) <= _FINITE
            word = _flipped(word)
            least = min(least, word if finite else np.int32(_FINITE))
            most = max(most, word if finite else np.int32(-_FINITE))
        low = np.float64(np.int32(_flipped(least)).view(np.float32))
        high = np.float64(np.int32(_flipped(most)).view(np.float32))
        bits = _index_bits(len(source))
        top = 2.0 ** min(8 * keys.itemsize - 1 - bits, 31) - 1
        scale = (top - 1) / (high - low) if high > low else 0.0
        for i in range(len(source)):
            level = min(max((source[i] - low) * scale, 0.0), top - 1)
            target[i] = np.int32(level if np.isfinite(source[i]) else top) << bits | i


@inlined
def sort_row(rows: Rows, row: int, keys: Ints, order: Ints) -> bool:
    """Sort a row's values into `scratch[1]` and its columns into `order`, from its own sorted keys.

    False if that takes too many moves: then give the argsort of `scratch[0]` as its keys.
    """
    _take(rows, row)
    given, ordered = rows.scratch[0], rows.scratch[1]
    mask = (1 << _index_bits(len(keys))) - 1
    for entry in range(len(keys)):
        ordered[entry] = given[np.uint64(keys[entry] & mask)]
    for entry in range(len(keys)):
        order[entry] = keys[entry] & mask
    if rows.sparse:
        columns, last = rows.columns[rows.starts[row] - row :], np.uint32(len(keys) - 1)
        for entry in range(len(keys)):
            index = np.uint32(order[entry])
            order[entry] = columns[index] if index < last else rows.width
    # An insertion sort finishes the order of the values that were quantised alike.
    falls = False
    for entry in range(len(keys) - 1):
        falls |= ordered[np.uint64(entry + 1)] < ordered[entry]
    moves = _MOVES * len(keys)
    for entry in range(len(keys) - 1 if falls else 0):
        at, value = entry + 1, ordered[np.uint64(entry + 1)]
        if value < ordered[entry]:
            sample = order[at]
            while at and value < ordered[at - 1]:
                order[at], ordered[at] = order[at - 1], ordered[at - 1]
                at, moves = at - 1, moves - 1
            order[at], ordered[at] = sample, value
            if moves < 0:
                return False
    return True


@inlined
def _index_bits(count: int) -> int:
    return math.frexp(count - 1)[1]


@inlined
def _flipped(word: Any) -> Any:
    """Between a float32's bits and an integer of the same order, either way."""
    return np.int32(word ^ ((word >> 31) & 0x7FFFFFFF))
