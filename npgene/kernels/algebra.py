"""Linear algebra in which each lane has a matrix of its own.

A symmetric matrix is stored as its lower half, by `row_start`, so that it can grow. A factor of
some `side` is stored by rows of `side + TILE`.
"""

import numpy as np

from npgene.arrays import Floats, Ints
from npgene.kernels.compiled import helper, inlined
from npgene.kernels.lanes import WIDTH, Lanes, floats, load, sqrt, store

TILE = 4  # products are summed in 4 × 4 tiles, which fit in the vector registers
SPAN = TILE * WIDTH

Four = tuple[Lanes, Lanes, Lanes, Lanes]
Vectors = tuple[Floats, int, int]  # their rows, how many rows apart they begin, and their length


@helper
def dot(a: Floats, a_start: int, a_step: int, b: Floats, b_start: int, count: int) -> Lanes:
    total = floats(0)
    for k in range(count):
        total += load(a, a_start + k * a_step) * load(b, b_start + k)
    return total


@inlined
def row_start(i: int) -> int:
    """A spare tile comes first, and each row reaches as far past the diagonal as any tile does."""
    return TILE * TILE + i * (i + 1) // 2 + 2 * TILE * i


@helper
def add_gram(
    gram: Floats, rows: tuple[int, int], vectors: Vectors, shares: Floats, adds: bool
) -> None:
    """Put some rows of the vectors' products into `gram`, or add them if it `adds`.

    Given WIDTH × lanes of `shares`, each lane takes so much of each of the vectors' lanes.
    """
    for i in range(rows[0], rows[1], TILE):
        for j in range(0, min(i + TILE, rows[1]), TILE):
            _spill(gram, _tile(i, j, *vectors))
            if len(shares):
                _mix(gram, shares)
            for row in range(TILE):
                at = row_start(i + row) + j
                for column in range(TILE):
                    total = load(gram, row * TILE + column)
                    store(gram, at + column, load(gram, at + column) + total if adds else total)


@inlined
def _mix(tile: Floats, shares: Floats) -> None:
    a, b = _load_four(shares, 0, 1), _load_four(shares, 4, 1)
    c, d = _load_four(shares, 8, 1), _load_four(shares, 12, 1)
    for entry in range(TILE * TILE):
        own = tile[entry]
        half = _weighed(a, own, 0) + _weighed(b, own, 4)
        store(tile, entry, half + (_weighed(c, own, 8) + _weighed(d, own, 12)))


@inlined
def _weighed(four: Four, numbers: Floats, first: int) -> Lanes:
    a, b, c, d = four
    total = a * numbers[first] + b * numbers[first + 1]
    return total + c * numbers[first + 2] + d * numbers[first + 3]


@helper
def solve(gram: Floats, factor: Floats, side: int, ridge: Lanes, vector: Floats) -> None:
    """Overwrite `vector` with the x of (gram + ridge·I) x = vector, by Cholesky decomposition."""
    stride = side + TILE
    # Cholesky, a tile's width of columns at a time. The diagonal is kept as its inverse.
    for first in range(0, side, TILE):
        for top in range(first, side, TILE):
            _spill(gram, _tile(top, first, factor, stride, first))
            for i in range(top, min(top + TILE, side)):
                own = i * stride + first
                given = row_start(i) + first
                for j in range(TILE):
                    rest = load(gram, given + j) - load(gram, (i - top) * TILE + j)
                    theirs = (first + j) * stride + first
                    for k in range(j):
                        rest -= load(factor, own + k) * load(factor, theirs + k)
                    if first + j == i:
                        store(factor, own + j, 1 / sqrt(np.maximum(rest + ridge, ridge)))
                        break
                    store(factor, own + j, rest * load(factor, theirs + j))

    # Forward substitution, then back substitution.
    for i in range(side):
        rest = load(vector, i) - dot(factor, i * stride, 1, vector, 0, i)
        store(vector, i, rest * load(factor, i * stride + i))
    for i in range(side - 1, -1, -1):
        rest = load(vector, i) - dot(
            factor, (i + 1) * stride + i, stride, vector, i + 1, side - 1 - i
        )
        store(vector, i, rest * load(factor, i * stride + i))


@helper
def weigh(
    values: Floats, which: Ints, weights: Floats, used: int, scratch: Floats, sums: Floats
) -> None:
    """Fill the first `used` lanes of samples × lanes of `sums`, for `which` rows of `values`.

    A row of −1 is skipped. Rows are padded to a multiple of `SPAN` samples.
    Here a tile's lanes are samples, since repeating a number in all lanes takes longer than
    multiplying by it.
    """
    for first in range(0, len(sums), SPAN):
        for lane in range(0, used, TILE):
            a = b = c = d = (floats(0), floats(0), floats(0), floats(0))
            for i in range(len(which)):
                if which[i] >= 0:
                    four = _load_four(values[np.uint64(which[i])], first // WIDTH, 1)
                    own = weights[i, lane:]
                    a = _add_scaled(a, floats(own[0]), four)
                    b = _add_scaled(b, floats(own[1]), four)
                    c = _add_scaled(c, floats(own[2]), four)
                    d = _add_scaled(d, floats(own[3]), four)
            _spill(scratch, (a, b, c, d))
            for sample in range(np.uint64(min(SPAN, len(sums) - first))):
                own = sums[np.uint64(first) + sample, lane:]
                row = sample // np.uint64(WIDTH)
                for k in range(TILE):
                    own[k] = scratch[row + np.uint64(k * TILE), sample % np.uint64(WIDTH)]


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
def _spill(scratch: Floats, tile: tuple[Four, ...]) -> None:
    for row, sums in enumerate(tile):
        for column, total in enumerate(sums):
            store(scratch, row * TILE + column, total)
