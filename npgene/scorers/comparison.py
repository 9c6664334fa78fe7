"""Two-sample statistics of a gene: Kolmogorov-Smirnov, Cohen's d and the Mann-Whitney U.

The first two are of all samples, and U is of each split's two halves. They all change only at a tie
that holds a protected sample, so only those ties are visited.
"""

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.kernels.board import training_board
from npgene.kernels.compiled import inlined, kernel
from npgene.kernels.lanes import Lanes, floats, last_lane, prefetch, rows, sqrt, store
from npgene.scorers.gene_order import SortedGenes, span_of
from npgene.scorers.tally import (
    CUT,
    EVERYONE,
    FIRST,
    LAST,
    PROTECTED,
    Tally,
    count_gene,
    count_of,
    counts_of,
    flag_samples,
    new_tally,
)

# HIGHER and LOWER are the one-sided Kolmogorov-Smirnov statistics: the most by which the protected
# class's distribution function lies under and over the other's. Their sum is Kuiper's statistic.
# EFFECT is the standardised mean difference (Cohen's d), protected less other.
N_PROTECTED, N_OTHER, EFFECT, HIGHER, LOWER = COLUMNS = range(5)

# When two distribution functions count as crossing, so that `auto` tries `kde`. Lower thresholds
# send more genes to that slower scorer (`benchmarks.peers dense`), and higher ones miss genes that
# differ in spread (`benchmarks.accuracy`). A standard error (SE) is √(1/n0 + 1/n1).
_KUIPER = 0.25  # the threshold for Kuiper's statistic,
_KUIPER_MIN_SE, _KUIPER_MAX_SE = 1.6, 2.1  # kept within these
_EACH_SIDE_SE = 0.25  # the threshold for the smaller one-sided statistic,
_EACH_SIDE_MIN = 0.01  # and its floor, since no rule gains much from a smaller difference


def compare(block: SortedGenes, genes: Ints, other: Bools) -> Floats:
    """Compare the classes on all samples. Returns len(genes) × `COLUMNS`."""
    compared = np.empty((len(genes), len(COLUMNS)), np.float32)
    roles = training_board(other).roles
    _compare(block, genes, roles, new_tally(block.width), rows(len(COLUMNS)), compared)
    return compared


def crosses(compared: Floats) -> Bools:
    """Whether each class's distribution function exceeds the other's by more than noise would."""
    n0, n1, _, higher, lower = compared.T
    error = np.sqrt(1 / n0 + 1 / n1)
    kuiper_threshold = np.clip(_KUIPER, _KUIPER_MIN_SE * error, _KUIPER_MAX_SE * error)
    side_threshold = np.maximum(_EACH_SIDE_SE * error, _EACH_SIDE_MIN)
    return (higher + lower > kuiper_threshold) & (np.minimum(higher, lower) > side_threshold)


@kernel
def _compare(
    block: SortedGenes, genes: Ints, roles: Ints, tally: Tally, scratch: Floats, out: Floats
) -> None:
    """Fill `out`, len(genes) × columns."""
    totals = flag_samples(roles, tally)
    for i, gene in enumerate(genes):
        last = count_gene(block, gene, totals, tally)
        compare_gene(block, gene, tally, last, scratch, out[i])


@inlined
def compare_gene(
    block: SortedGenes, gene: int, tally: Tally, last: int, scratch: Floats, out: Floats
) -> tuple[Lanes, Lanes]:
    """Fill the columns in `out`. Returns, for the held-out and for the training samples, twice the
    Mann-Whitney U: the pairs in which the other is lower than the protected, a tie counting half.
    """
    values = block.values[span_of(block, gene)]
    n0, n1 = counts_of(tally, last, PROTECTED), counts_of(tally, last, LAST)
    before0 = held = training = higher = lower = sum0 = floats(0)
    ratio = n1 / n0
    next_gene = block.starts[gene + 1]
    for gap in range(last):
        before1, through1 = counts_of(tally, gap, LAST), counts_of(tally, gap + 1, FIRST)
        through0 = counts_of(tally, gap + 1, PROTECTED)
        here0 = through0 - before0
        twice1 = before1 + through1
        held += here0 * twice1
        training += (last_lane(here0) - here0) * (last_lane(twice1) - twice1)
        higher = np.maximum(higher, before1 - before0 * ratio)
        lower = np.maximum(lower, through0 * ratio - through1)
        tie = np.uint32(count_of(tally, gap, LAST, CUT))
        sum0 += here0 * values[tie]
        before0 = through0
        prefetch(block.samples, next_gene + tie)
        prefetch(block.values, next_gene + tie)
    sum1 = floats(block.moments[gene, 0]) - sum0
    squares = floats(block.moments[gene, 1])
    mean0, mean1 = sum0 / n0, sum1 / n1
    # The floor keeps the within-class sum of squares positive after float32's cancellation.
    within = np.maximum(squares - sum0 * mean0 - sum1 * mean1, squares * 1e-7 + 1e-30)
    effect = (mean0 - mean1) * sqrt((n0 + n1 - 2) / within)
    store(scratch, N_PROTECTED, n0)
    store(scratch, N_OTHER, n1)
    store(scratch, EFFECT, effect)
    store(scratch, HIGHER, higher / n1)
    store(scratch, LOWER, lower / n1)
    for column in range(len(out)):
        out[column] = scratch[column, EVERYONE]
    return held, training
