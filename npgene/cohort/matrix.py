"""Expression values, handed out a block of genes at a time."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol, TypeAlias

import numpy as np

from npgene.arrays import Ints

# Genes × samples: a float ndarray of any memory order, or a scipy.sparse.csr_array without
# duplicate entries. A value that is not finite is missing. Never written to.
Block: TypeAlias = Any


class Matrix(Protocol):
    """Genes × samples, in memory or on disk. Safe to read from several threads."""

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def entries(self) -> Ints:
        """How many values are stored for each gene, which is what reading it costs."""

    def read(self, genes: slice | Ints) -> Block:
        """The rows of a range of genes, or of some genes in ascending order."""


@dataclass(frozen=True)
class MemoryMatrix:
    """A matrix that is one block."""

    values: Block

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    @property
    def entries(self) -> Ints:
        if isinstance(self.values, np.ndarray):
            return np.full(self.shape[0], self.shape[1])
        return np.diff(self.values.indptr)

    def read(self, genes: slice | Ints) -> Block:
        return self.values[genes]


def dense(block: Block) -> np.ndarray:
    return block if isinstance(block, np.ndarray) else block.toarray()


def stored(block: Block) -> np.ndarray:
    """The block's values but for its implied zeros, as a view."""
    return block if isinstance(block, np.ndarray) else block.data


def gene_blocks(matrix: Matrix, genes: range | None = None) -> list[slice]:
    """Runs of genes that fit the processor's cache, or hold a few genes where samples are many."""
    genes = range(matrix.shape[0]) if genes is None else genes
    size = min(max(1 << 18, 32 * matrix.shape[1]), 1 << 21)
    cost = np.cumsum(np.maximum(matrix.entries[genes.start : genes.stop], size >> 12)) // size
    edges = [0, *(np.flatnonzero(np.diff(cost)) + 1).tolist(), len(genes)]
    return [slice(genes.start + a, genes.start + b) for a, b in pairwise(edges) if b > a]
