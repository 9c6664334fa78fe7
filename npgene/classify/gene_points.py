"""Each gene sorted once, into its distinct values, for all splits and permutations."""

from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from npgene.arrays import Bools, Floats, Ints
from npgene.classify.compiled import kernel

GRID = 64

# Columns of a summary. HIGHER and LOWER are the most by which the protected class's distribution
# function lies under and over the other's; EFFECT is the standardised mean difference.
N_PROTECTED, N_OTHER, DISTINCT, EFFECT, HIGHER, LOWER = range(6)


class Points(NamedTuple):
    """A block of genes. Gene g has the entries from `starts[g]`, and its points from there too."""

    sparse: bool  # then each gene has one more entry, for the zeros that it does not store
    starts: Ints
    counts: Ints  # of each gene's points, which are its distinct values
    samples: Ints  # per entry, by rising value and with the missing last; ZEROS is sample n
    values: Floats  # per entry
    ends: Ints  # per point, where its entries end, counted from the gene's first
    places: Floats  # per point, the normal score of its mid-rank, scaled to 0..GRID − 1


def find_points(block: Any, other: Bools) -> tuple[Points, Floats]:
    """The points of a dense or CSR block of genes × samples, and genes × summary columns."""
    genes, n = block.shape
    if sparse := not isinstance(block, np.ndarray):
        starts = block.indptr + np.arange(genes + 1)
        values = np.insert(block.data.astype(np.float64, copy=False), block.indptr[1:], 0)
        samples = np.insert(block.indices.astype(np.int32, copy=False), block.indptr[1:], n)
        order, values = _sort(values, starts, n)
        order = samples[order + np.repeat(starts[:-1], np.diff(starts))]
    else:
        starts = np.arange(genes + 1) * n
        order, values = _sort(np.require(block, np.float64, "CWE").ravel(), starts, n)
    counts, places = np.empty(genes, np.int64), np.empty(len(order), np.float32)
    points = Points(sparse, starts, counts, order, values, np.empty_like(order), places)
    summary = np.empty((genes, LOWER + 1))
    _summarise(points, np.array(other), _normal_scores(n), summary)
    return points, summary


@lru_cache(maxsize=4)
def _normal_scores(n: int) -> Floats:
    """For the mid-ranks 1, 1.5, ..., n, and one more so that the last can be interpolated."""
    return ndtri(np.minimum(np.arange(1, 2 * n + 1), 2 * n - 1) / (2 * n))


def _sort(values: Floats, starts: Ints, n: int) -> tuple[Ints, Floats]:
    """Each gene's argsort and sorted values, with NaN last for whatever is not finite.

    numpy sorts several times faster than it argsorts, so the index rides in the value's low bits.
    The rare gene whose order those bits decided is sorted again.
    """
    low_bits = (1 << n.bit_length()) - 1
    keys = np.empty(len(values), np.int64)
    _pack(values, starts, low_bits, keys)
    if (np.diff(starts) == n).all():
        keys.reshape(-1, n).sort()
    else:
        for start, end in pairwise(starts.tolist()):
            keys[start:end].sort()
    order, ordered = np.empty(len(values), np.int32), np.empty_like(values)
    for gene in np.flatnonzero(_unpack(values, starts, low_bits, keys, order, ordered)):
        span = slice(starts[gene], starts[gene + 1])
        again = np.argsort(ordered[span], kind="stable")
        order[span], ordered[span] = order[span][again], ordered[span][again]
    return order, ordered


@kernel
def _pack(values: Floats, starts: Ints, low_bits: int, keys: Ints) -> None:
    for gene in range(len(starts) - 1):
        source, target = values[starts[gene] : starts[gene + 1]], keys[starts[gene] :]
        for i in range(len(source)):
            word = np.float64(source[i] + 0.0 if np.isfinite(source[i]) else np.inf).view(np.int64)
            target[i] = (word ^ ((word >> 63) & 0x7FFFFFFFFFFFFFFF)) & ~low_bits | i


@kernel
def _unpack(
    values: Floats, starts: Ints, low_bits: int, keys: Ints, order: Ints, ordered: Floats
) -> Bools:
    unsorted = np.empty(len(starts) - 1, np.bool_)
    for gene in range(len(starts) - 1):
        first, previous, wrong = np.uint64(starts[gene]), -np.inf, False
        for entry in range(first, np.uint64(starts[gene + 1])):
            index = np.uint64(keys[entry] & low_bits)
            value = values[first + index]
            value = value if np.isfinite(value) else np.nan
            order[entry], ordered[entry] = index, value
            wrong |= value < previous
            previous = value
        unsorted[gene] = wrong
    return unsorted


@kernel
def _summarise(points: Points, other: Bools, normal_scores: Floats, summary: Floats) -> None:
    n, all_other = len(other), 0
    for sample in range(n):
        all_other += other[sample]
    for gene in range(len(summary)):
        span = slice(points.starts[gene], points.starts[gene + 1])
        samples, values = points.samples[span], points.values[span]
        ends, places = points.ends[span], points.places[span]

        present, n1, zeros1 = len(samples), all_other, all_other
        while present and np.isnan(values[present - 1]):
            present -= 1
            n1 -= other[samples[present]]
        total = n - (len(samples) - present)
        n0, zeros = total - n1, n + 1 - len(samples)
        if points.sparse:
            for sample in samples:
                zeros1 -= sample < n and other[sample]

        count = seen = seen1 = done = done1 = higher = lower = 0
        sum_all = sum1 = squares = 0.0
        stretch, centre = n / max(total, 1), 0.0
        for entry in range(present):
            sample = np.uint64(samples[entry])
            seen += 1 if sample < n else zeros
            seen1 += other[sample] if sample < n else zeros1
            if (entry + 1 < present and values[entry + 1] == values[entry]) or seen == done:
                continue
            at = (done + seen) * stretch - 1
            below = np.uint64(at)
            low, high = normal_scores[below], normal_scores[below + np.uint64(1)]
            ends[np.uint64(count)] = entry + 1
            places[np.uint64(count)] = low + (at - below) * (high - low)
            count += 1
            centre = centre if done else values[entry]
            shifted = values[entry] - centre
            sum_all += (seen - done) * shifted
            sum1 += (seen1 - done1) * shifted
            squares += (seen - done) * shifted * shifted
            gap = seen1 * n0 - (seen - seen1) * n1
            higher, lower, done, done1 = max(higher, gap), max(lower, -gap), seen, seen1

        if count > 1:
            first, scale = places[0], np.float32(GRID - 1) / (places[count - 1] - places[0])
            for point in range(count):
                places[point] = (places[point] - first) * scale
        mean0, mean1 = (sum_all - sum1) / n0, sum1 / n1
        spread = max(squares - n0 * mean0 * mean0 - n1 * mean1 * mean1, 0.0) / (total - 2)
        points.counts[gene] = count
        row = summary[gene]
        row[N_PROTECTED], row[N_OTHER], row[DISTINCT] = n0, n1, count
        row[EFFECT] = (mean0 - mean1) / np.sqrt(spread)
        row[HIGHER], row[LOWER] = higher / (n0 * n1), lower / (n0 * n1)
