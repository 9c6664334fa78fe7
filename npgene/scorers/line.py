"""The scorers `lda` and `mean` on one gene, where both are the same straight line."""

import numpy as np

from npgene.arrays import Floats, Ints
from npgene.kernels.board import Board
from npgene.kernels.compiled import kernel
from npgene.kernels.held_out import (
    add_criteria,
    list_held_out,
    order_held_out,
    sample_key,
    set_bayes_cuts,
)
from npgene.kernels.lanes import floats, load, store
from npgene.kernels.sorting import LAST
from npgene.kernels.targets import Targets
from npgene.scorers.binned import Grids, count_roles, note_zeros, training
from npgene.scorers.gene_order import SortedGenes, edges_of, present_in, span_of
from npgene.scorers.lda import fit
from npgene.scorers.weighted import within_squares

__all__ = ["fit", "judge"]


@kernel
def judge(
    block: SortedGenes, genes: Ints, board: Board, grids: Grids, targets: Targets, out: Floats
) -> None:
    """Add to `out`, len(genes) × labellings × criteria, for these genes of a block."""
    roles = board.roles
    totals = count_roles(roles, board.everyone)
    for i, gene in enumerate(genes):
        samples = block.samples[span_of(block, gene)]
        note_zeros(block, samples, board, totals)
        values = grids.places[: present_in(block, gene)]
        edges = block.edges[edges_of(block, gene)]
        for tie, value in enumerate(block.values[block.starts[gene] :][: len(edges) - 1]):
            for entry in range(edges[tie], edges[tie + 1]):
                values[entry] = value
        n0 = n1 = sum0 = sum1 = squares = floats(0)
        for entry in range(len(values)):
            count0, count1 = training(roles, board.zeros, samples[entry], np.int32(1))
            x = values[entry]
            n0, n1 = n0 + count0, n1 + count1
            sum0, sum1 = sum0 + count0 * x, sum1 + count1 * x
            squares += (count0 + count1) * (x * x)
        mean0, mean1 = sum0 / n0, sum1 / n1
        within = within_squares(squares, sum0 * mean0, sum1 * mean1)
        slope = (mean1 - mean0) * (n0 + n1) / within
        for entry, sample in enumerate(samples):
            store(board.keys, sample, LAST)
            if entry < len(values):
                score = (values[entry] - (mean0 + mean1) * 0.5) * slope
                store(board.keys, sample, sample_key(score, load(roles, sample)))
        set_bayes_cuts(board.cuts, n0, n1, targets.costs[0] / targets.costs[1])
        n_held = list_held_out(board, samples)
        order_held_out(board, n_held)
        add_criteria(board, n_held, targets, out[i])
