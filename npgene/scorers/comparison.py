"""How a gene's two classes differ: on all samples, and on each split's two halves.

Whatever is measured here changes only at a tie that holds a protected sample, so only those are
visited.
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

# HIGHER and LOWER are the most by which the protected class's distribution function lies under
# and over the other's; EFFECT is the standardised mean difference, protected less other.
N_PROTECTED, N_OTHER, EFFECT, HIGHER, LOWER = COLUMNS = range(5)

# In standard errors of a distribution function: HIGHER and LOWER together, and the smaller one.
_BOTH, _EACH = 1.6, 0.25
_SURELY, _WIDE = 2.1, 0.25  # together they pass for noise up to that, unless they are this wide
_SLIGHT = 0.01  # a lead that no rule could make much of


def compare(block: SortedGenes, genes: Ints, other: Bools) -> Floats:
    """These genes × columns."""
    compared, roles = np.empty((len(genes), len(COLUMNS)), np.float32), training_board(other).roles
    _compare(block, genes, roles, new_tally(block.width), rows(len(COLUMNS)), compared)
    return compared


def crosses(compared: Floats) -> Bools:
    """Whether each class's distribution function tops the other's by more than noise would."""
    n0, n1, _, higher, lower = compared.T
    error = np.sqrt(1 / n0 + 1 / n1)
    return (higher + lower > np.clip(_WIDE, _BOTH * error, _SURELY * error)) & (
        np.minimum(higher, lower) > np.maximum(_EACH * error, _SLIGHT)
    )


@kernel
def _compare(
    block: SortedGenes, genes: Ints, roles: Ints, tally: Tally, room: Floats, out: Floats
) -> None:
    """Fill `out`, len(genes) × columns."""
    totals = flag_samples(roles, tally)
    for i, gene in enumerate(genes):
        compare_gene(block, gene, tally, count_gene(block, gene, totals, tally), room, out[i])


@inlined
def compare_gene(
    block: SortedGenes, gene: int, tally: Tally, last: int, room: Floats, out: Floats
) -> tuple[Lanes, Lanes]:
    """Fill the columns in `out`. Returns, for the held-out and for the training samples, twice the
    number of pairs in which the other is lower than the protected one, a tie counting half.
    """
    values = block.values[span_of(block, gene)]
    n0, n1 = counts_of(tally, last, PROTECTED), counts_of(tally, last, LAST)
    before0 = held = training = higher = lower = sum0 = floats(0)
    ratio, following = n1 / n0, block.starts[gene + 1]
    for gap in range(last):
        before1, through1 = counts_of(tally, gap, LAST), counts_of(tally, gap + 1, FIRST)
        through0 = counts_of(tally, gap + 1, PROTECTED)
        here0, twice1 = through0 - before0, before1 + through1
        held += here0 * twice1
        training += (last_lane(here0) - here0) * (last_lane(twice1) - twice1)
        higher = np.maximum(higher, before1 - before0 * ratio)
        lower = np.maximum(lower, through0 * ratio - through1)
        tie = np.uint32(count_of(tally, gap, LAST, CUT))
        sum0, before0 = sum0 + here0 * values[tie], through0
        prefetch(block.samples, following + tie)  # the next gene's
        prefetch(block.values, following + tie)
    sum1, squares = floats(block.moments[gene, 0]) - sum0, floats(block.moments[gene, 1])
    mean0, mean1 = sum0 / n0, sum1 / n1
    within = np.maximum(squares - sum0 * mean0 - sum1 * mean1, squares * 1e-7 + 1e-30)
    effect = (mean0 - mean1) * sqrt((n0 + n1 - 2) / within)
    store(room, N_PROTECTED, n0)
    store(room, N_OTHER, n1)
    store(room, EFFECT, effect)
    store(room, HIGHER, higher / n1)
    store(room, LOWER, lower / n1)
    for column in range(len(out)):
        out[column] = room[column, EVERYONE]
    return held, training
