"""The scorer `cutoff`: a gene's value itself, signed by the training samples.

Its scores need no sorting: a tally of the sorted gene has the counts below the cuts that matter.
"""

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.kernels.board import Board
from npgene.kernels.compiled import inlined, kernel
from npgene.kernels.criteria import add_ties, note_tie
from npgene.kernels.lanes import (
    Lanes,
    anywhere,
    floats,
    lane_numbers,
    last_lane,
    load,
    store,
    where,
)
from npgene.kernels.targets import Targets
from npgene.scorers import binned
from npgene.scorers.best_cut import best_cuts, count_below, find_best_gaps
from npgene.scorers.binned import Grids
from npgene.scorers.comparison import compare_gene
from npgene.scorers.functions import ScoreFunction, Weights
from npgene.scorers.gene_order import SortedGenes, span_of
from npgene.scorers.tally import (
    FIRST,
    LAST,
    PROTECTED,
    SPLIT_LANES,
    Tally,
    count_gene,
    counts_of,
    flag_samples,
    row_of,
)


def fit(X: Floats, other: Bools) -> ScoreFunction:
    def finish(values: Floats, firsts: Ints, grids: Grids) -> Weights:
        sign, cut = grids.scores[:2, 0].astype(np.float64)
        return Weights(np.array([sign]), -sign * np.interp(cut - 0.5, range(len(values)), values))

    return binned.fit_one(_fit_one, X, other, finish)


@kernel
def judge(
    block: SortedGenes, genes: Ints, board: Board, grids: Grids, targets: Targets, out: Floats
) -> None:
    """Add to `out`, len(genes) × labellings × criteria, for these genes of a block.

    Fills `grids.compared` for them too. The board is of one labelling.
    """
    tally, compared = grids.tally, grids.compared[board.owners[0]]
    totals = flag_samples(board.roles, tally)
    costs = targets.costs
    n_rules = 1 if np.isnan(costs[0]) else 2  # the classical rule, then the cost-weighted one
    for i, gene in enumerate(genes):
        last = count_gene(block, gene, totals, tally)
        span = span_of(block, gene)
        alone = block.alone[span] if block.firsts[gene] else block.samples[span]
        held, training = compare_gene(block, gene, tally, last, grids.bins, compared[i])
        n0, n1 = counts_of(tally, last, PROTECTED), counts_of(tally, last, LAST)
        rises = _rises(training, n0, n1)
        for rule in range(n_rules):
            cost_ratio = costs[0] / costs[1] if rule else 1.0
            find_best_gaps(tally, last, rises, cost_ratio, grids.search)
            called = board.called[2 * rule :]
            for lane in range(len(board.owners)):
                called[0, lane], called[1, lane] = count_below(tally, alone, grids.search, lane)
            store(called, 0, where(rises, n0 - load(called, 0), load(called, 0)))
            store(called, 1, where(rises, n1 - load(called, 1), load(called, 1)))
        noted = _note_tail(tally, last, rises, targets.reach, board.ties)
        twice_concordant = where(rises, 2 * n0 * n1 - held, held)
        add_ties(board, noted, n0, n1, twice_concordant, targets, out[i])


@kernel
def _fit_one(gene: SortedGenes, board: Board, grids: Grids) -> None:
    """Fill two rows of `scores` with the sign and the cut, for a block of one gene."""
    tally = grids.tally
    alone = gene.alone if gene.firsts[0] else gene.samples
    last = count_gene(gene, 0, flag_samples(board.roles, tally), tally)
    training = compare_gene(gene, 0, tally, last, grids.bins, grids.compared[0, 0])[1]
    rises = _rises(training, counts_of(tally, last, PROTECTED), counts_of(tally, last, LAST))
    find_best_gaps(tally, last, rises, 1.0, grids.search)
    near, far = best_cuts(tally, alone, grids.search, 0)
    store(grids.scores, 0, where(rises, 1.0, -1.0))
    store(grids.scores, 1, floats((near + far) / 2))


@inlined
def _rises(training: Lanes, n0: Lanes, n1: Lanes) -> Lanes:
    """Whether the other class is the higher in at least half of the training pairs."""
    return training <= (last_lane(n0) - n0) * (last_lane(n1) - n1)


@inlined
def _note_tail(tally: Tally, last: int, rises: Lanes, reach: int, ties: Floats) -> int:
    """Note the ties by falling score, until `reach` protected samples are passed."""
    n0, n1 = row_of(tally, last, PROTECTED), row_of(tally, last, LAST)
    noted = 1
    above0 = floats(0)
    for low in range(last):
        high = last - 1 - low  # the gap before the tie, for the lanes that rise
        down0 = where(rises, n0 - row_of(tally, high, PROTECTED), row_of(tally, low + 1, PROTECTED))
        above1 = where(rises, n1 - row_of(tally, high + 1, FIRST), row_of(tally, low, LAST))
        down1 = where(rises, n1 - row_of(tally, high, LAST), row_of(tally, low + 1, FIRST))
        noted = note_tie(ties, noted, above0, above1, floats(down0), down1)
        above0 = floats(down0)
        if not anywhere((above0 < reach) & (lane_numbers() < SPLIT_LANES)):
            break
    return noted
