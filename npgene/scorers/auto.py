"""The scorer `auto`: `cutoff`, and `kde` as well for a gene whose classes' distributions cross."""

import numpy as np

from npgene.arrays import Floats, Ints
from npgene.kernels.board import Board
from npgene.kernels.targets import Targets
from npgene.scorers import cutoff, kde
from npgene.scorers.binned import Grids
from npgene.scorers.comparison import crosses
from npgene.scorers.gene_order import SortedGenes


def judge(
    block: SortedGenes, genes: Ints, board: Board, grids: Grids, targets: Targets, out: Floats
) -> None:
    """Add to `out`, len(genes) × labellings × (the criteria of `cutoff`, then of `kde`)."""
    cutoff.judge(block, genes, board, grids, targets, out)
    labelling = board.owners[0]
    n_criteria = out.shape[2] // 2
    crossing = np.flatnonzero(crosses(grids.compared[labelling]))
    if len(crossing):
        # `kde_sums` holds this labelling alone, so the lanes must add to number 0.
        kde_sums = np.zeros((len(crossing), 1, n_criteria))
        renumbered = board._replace(owners=np.zeros_like(board.owners))
        kde.judge(block, genes[crossing], renumbered, grids, targets, kde_sums)
        out[crossing, labelling, n_criteria:] += kde_sums[:, 0]
