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
    owner, width = board.owners[0], out.shape[2] // 2
    if len(some := np.flatnonzero(crosses(grids.compared[owner]))):
        part = np.zeros((len(some), 1, width))
        kde.judge(block, genes[some], board._replace(owners=0 * board.owners), grids, targets, part)
        out[some, owner, width:] += part[:, 0]
