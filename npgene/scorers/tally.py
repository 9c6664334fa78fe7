"""How many held-out samples of each class lie below the values of a sorted gene, in every lane.

A tie is all the samples with one value, and a cut is a threshold, given as the number of ties below
it. The ties that may hold a protected sample divide the cuts into gaps, within which there are only
single samples of the other class. Cumulative counts are kept for the ends of the gaps alone, so
that they stay in the L1 cache.
"""

from typing import NamedTuple

import numpy as np

from npgene.arrays import Ints
from npgene.kernels.compiled import helper, inlined
from npgene.kernels.lanes import WIDTH, Lanes, floats, ints, lane_numbers, load, rows, store, where
from npgene.scorers.gene_order import SortedGenes, edges_of, span_of
from npgene.stats.splits import HELD_OTHER, HELD_PROTECTED, TRAIN_OTHER

# Two lanes hold no split. One counts the ties, and one the training samples too.
SPLIT_LANES = CUT = WIDTH - 2
EVERYONE = WIDTH - 1
# A gap's rows: the protected samples below it, and the others below its first and its last cut.
PROTECTED, FIRST, LAST = range(3)


class Tally(NamedTuple):
    """The cumulative counts of one gene, and the per-sample increments that they add up."""

    flags0: Ints  # per sample, 1 in the lanes that count it as protected; none count the zeros'
    flags1: Ints  # and as of the other class
    moves: Ints  # per sample, 3 rows if it ends a gap, or else 0
    gaps: Ints  # three rows for each


def new_tally(n: int) -> Tally:
    count_type = np.uint16 if n + 2 < 1 << 16 else np.int32
    gaps = rows(3 * (n + 2), count_type)
    gaps[:LAST] = 0
    return Tally(rows(n + 1, np.uint8), rows(n + 1, np.uint8), np.empty(n + 1, np.uint8), gaps)


@helper
def flag_samples(roles: Ints, tally: Tally) -> tuple[Lanes, Lanes]:
    """Fill the flags and moves from the roles of one labelling. Returns the flags' two totals."""
    all0 = all1 = ints(0)
    for sample in range(len(roles)):
        role, first = load(roles, sample), roles[sample, 0]
        other = (first == HELD_OTHER) | (first == TRAIN_OTHER)
        role = where(lane_numbers() == EVERYONE, np.int32(other), role)
        flag0 = (role == HELD_PROTECTED) & (ints(sample) < len(roles) - 1)
        flag1 = (role == HELD_OTHER) | (lane_numbers() == CUT)
        store(tally.flags0, sample, flag0)
        store(tally.flags1, sample, flag1)
        tally.moves[sample] = 0 if other else 3
        all0, all1 = all0 + flag0, all1 + flag1
    return all0, all1


@inlined
def count_gene(block: SortedGenes, gene: int, totals: tuple[Lanes, Lanes], tally: Tally) -> int:
    """Fill the gaps, and return the number of the last."""
    flags0, flags1, moves, gaps = tally
    span = span_of(block, gene)
    samples = block.samples[span]
    edges = block.edges[edges_of(block, gene)]
    zero = block.zero[gene]
    alone = block.alone[span] if block.firsts[gene] else samples
    below0 = below1 = tied1 = load(gaps, PROTECTED)  # zeros, of the counts' own type

    # First pass: count the single samples of the other class. Each count overwrites the one before
    # until a tie ends the gap, which avoids a branch.
    last = np.uint64(LAST)
    for tie in range(len(edges) - 1):
        sample = np.uint32(alone[tie])
        store(gaps, last, below1)
        below1 = below1 + load(flags1, sample)
        last += moves[sample]
    store(gaps, last, below1)

    # Second pass, over the ties that end a gap: add the protected samples, and ties of several.
    after_zeros = last
    for row in range(np.uint64(LAST), last, np.uint64(3)):
        ending = np.uint32(gaps[row, CUT])
        below1 = load(gaps, row) + tied1
        store(gaps, row, below1)
        below0 += load(flags0, np.uint32(alone[ending]))
        if alone[ending] == block.width:
            first, end = np.uint32(edges[ending]), np.uint32(edges[ending + np.uint32(1)])
            own0, own1 = _sums(tally, samples, first, end)
            below0, below1 = below0 + own0, below1 + own1
            tied1 += own1
            if first <= zero < end:
                after_zeros = row + np.uint64(1)
        store(gaps, row + np.uint64(1), below0)
        store(gaps, row + np.uint64(2), below1 + (lane_numbers() == CUT))
    below1 = load(gaps, last) + tied1
    store(gaps, last, below1)

    # A sparse gene's implicit zeros are the samples that are neither counted nor missing.
    if after_zeros < last:
        missing0, missing1 = _sums(tally, samples, edges[-1], len(samples))
        zeros0 = totals[0] - missing0 - below0
        zeros1 = where(lane_numbers() == CUT, 0, totals[1] - missing1 - below1)
        for at in range(np.int64(after_zeros), np.int64(last), 3):
            store(gaps, at + PROTECTED, load(gaps, at + PROTECTED) + zeros0)
            store(gaps, at + FIRST, load(gaps, at + FIRST) + zeros1)
            store(gaps, at + LAST, load(gaps, at + LAST) + zeros1)
    return int(np.int64(last)) // 3


@inlined
def row_of(tally: Tally, gap: int, row: int) -> Lanes:
    """A gap's PROTECTED, FIRST or LAST counts as integers; `counts_of` gives them as floats."""
    return load(tally.gaps, 3 * gap + row)


@inlined
def counts_of(tally: Tally, gap: int, row: int) -> Lanes:
    return floats(row_of(tally, gap, row))


@inlined
def count_of(tally: Tally, gap: int, row: int, lane: int) -> int:
    return int(np.int64(tally.gaps[np.uint64(3 * gap + row), np.uint64(lane)]))


@inlined
def _sums(tally: Tally, samples: Ints, first: int, end: int) -> tuple[Lanes, Lanes]:
    """Per lane, the protected and the other samples counted among `samples[first:end]`."""
    sum0 = sum1 = load(tally.gaps, PROTECTED)
    for entry in range(np.uint64(first), np.uint64(end)):
        sample = np.uint32(samples[entry])
        sum0, sum1 = sum0 + load(tally.flags0, sample), sum1 + load(tally.flags1, sample)
    return sum0, where(lane_numbers() == CUT, 0, sum1)
