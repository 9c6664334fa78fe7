"""Linear algebra in which each lane has a matrix of its own.

A square matrix of some `side` is stored by rows of `side + TILE`; only its lower half counts.
"""

import numpy as np

from npgene.arrays import Floats
from npgene.kernels.compiled import helper, inlined
from npgene.kernels.lanes import Lanes, floats, load, sqrt, store

TILE = 4

Four = tuple[Lanes, Lanes, Lanes, Lanes]


@helper
def dot(a: Floats, a_start: int, a_step: int, b: Floats, b_start: int, count: int) -> Lanes:
    total = floats(0)
    for k in range(count):
        total += load(a, a_start + k * a_step) * load(b, b_start + k)
    return total


@helper
def add_gram(gram: Floats, side: int, vectors: Floats, apart: int, count: int) -> None:
    """Add the products of `side` vectors, each of `count` rows, that begin `apart` rows apart."""
    for i in range(0, side, TILE):
        for j in range(0, i + 1, TILE):
            _put_tile(
                gram,
                i * (side + TILE) + j,
                side + TILE,
                _tile(i, j, vectors, apart, count),
                1.0,
                True,
            )


@helper
def add_mixed_gram(
    packed: Floats,
    rows: tuple[int, int],
    vectors: Floats,
    apart: int,
    count: int,
    shares: Floats,
    adds: bool,
) -> None:
    """As `add_gram`, for a range of a packed matrix's rows. Unless it `adds`, it overwrites.

    Each lane takes the vectors' lanes by WIDTH × lanes of `shares`.
    """
    for i in range(rows[0], rows[1], TILE):
        for j in range(0, min(i + TILE, rows[1]), TILE):
            _put_tile(packed, 0, TILE, _tile(i, j, vectors, apart, count), 1.0, False)
            a, b = _load_four(shares, 0, 1), _load_four(shares, 4, 1)
            c, d = _load_four(shares, 8, 1), _load_four(shares, 12, 1)
            for row in range(TILE):
                at = packed_row(i + row) + j
                for column in range(TILE):
                    own = packed[row * TILE + column]
                    mixed = _weighed(a, own, 0) + _weighed(b, own, 4)
                    mixed += _weighed(c, own, 8) + _weighed(d, own, 12)
                    store(packed, at + column, load(packed, at + column) + mixed if adds else mixed)


@inlined
def packed_row(i: int) -> int:
    """Where a row begins in a matrix that can grow. A spare tile comes first, and each row reaches
    past the diagonal as far as any tile does.
    """
    return TILE * TILE + i * (i + 1) // 2 + 2 * TILE * i


@inlined
def _weighed(four: Four, numbers: Floats, first: int) -> Lanes:
    a, b, c, d = four
    total = a * numbers[first] + b * numbers[first + 1]
    return total + c * numbers[first + 2] + d * numbers[first + 3]


@helper
def clear(gram: Floats, side: int) -> None:
    for i in range(side + TILE):
        for j in range(min(i + TILE, side + TILE)):
            store(gram, i * (side + TILE) + j, 0)


@helper
def solve(gram: Floats, side: int, ridge: Lanes, vector: Floats) -> None:
    """Overwrite `vector` with the solution for gram + ridge·I, and `gram` with its factor."""
    stride = side + TILE
    for i in range(side):
        store(gram, i * stride + i, load(gram, i * stride + i) + ridge)

    # Cholesky, a tile's width of columns at a time. The diagonal is kept as its inverse.
    for first in range(0, side, TILE):
        for i in range(first, side, TILE):
            _put_tile(
                gram, i * stride + first, stride, _tile(i, first, gram, stride, first), -1.0, True
            )
        for j in range(first, min(first + TILE, side)):
            own, inverse = j * stride + first, floats(0)
            for i in range(j, side):
                rest = load(gram, i * stride + j)
                rest -= dot(gram, i * stride + first, 1, gram, own, j - first)
                if i == j:
                    inverse = 1 / sqrt(np.maximum(rest, ridge))
                store(gram, i * stride + j, inverse if i == j else rest * inverse)

    for i in range(side):
        rest = load(vector, i) - dot(gram, i * stride, 1, vector, 0, i)
        store(vector, i, rest * load(gram, i * stride + i))
    for i in range(side - 1, -1, -1):
        rest = load(vector, i) - dot(
            gram, (i + 1) * stride + i, stride, vector, i + 1, side - 1 - i
        )
        store(vector, i, rest * load(gram, i * stride + i))


@helper
def _add_scaled(sums: Four, factor: Lanes, four: Four) -> Four:
    a, b, c, d = four
    return sums[0] + factor * a, sums[1] + factor * b, sums[2] + factor * c, sums[3] + factor * d


@helper
def _load_four(array: Floats, row: int, step: int) -> Four:
    a, b = load(array, row), load(array, row + step)
    return a, b, load(array, row + 2 * step), load(array, row + 3 * step)


@inlined
def _tile(i: int, j: int, vectors: Floats, apart: int, count: int) -> tuple[Four, ...]:
    """The 4 × 4 products of vectors i.. and j.., which all stay in registers."""
    zero = floats(0)
    a = b = c = d = (zero, zero, zero, zero)
    for k in range(count):
        left = _load_four(vectors, i * apart + k, apart)
        right = _load_four(vectors, j * apart + k, apart)
        a, b = _add_scaled(a, left[0], right), _add_scaled(b, left[1], right)
        c, d = _add_scaled(c, left[2], right), _add_scaled(d, left[3], right)
    return a, b, c, d


@inlined
def _put_tile(
    gram: Floats, at: int, stride: int, tile: tuple[Four, ...], sign: float, adds: bool
) -> None:
    for row, sums in enumerate(tile):
        for column, total in enumerate(sums):
            place = at + row * stride + column
            store(gram, place, load(gram, place) + total * sign if adds else total * sign)
