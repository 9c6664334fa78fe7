"""Expression values, handed out a block of genes at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from npgene.arrays import Floats, Ints

# Genes × samples: a float ndarray of any memory order, or a scipy.sparse.csr_array without
# duplicate entries. A value that is not finite is missing. Never written to.
type Block = Any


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
        values = self.values
        if isinstance(values, np.ndarray) or not isinstance(genes, slice):
            return values[genes]
        # scipy would copy the rows, an entry at a time.
        first, last, _ = genes.indices(values.shape[0])
        starts = values.indptr[first : last + 1]
        block = type(values)((last - first, values.shape[1]))
        block.data = values.data[starts[0] : starts[-1]]
        block.indices = values.indices[starts[0] : starts[-1]]
        block.indptr = starts - starts[0]
        return block


@dataclass(frozen=True)
class MappedMatrix:
    """Another matrix, each of whose stored values is passed through a function."""

    source: Matrix
    function: Callable[[np.ndarray], np.ndarray]

    @property
    def shape(self) -> tuple[int, int]:
        return self.source.shape

    @property
    def entries(self) -> Ints:
        return self.source.entries

    def read(self, genes: slice | Ints) -> Block:
        block = self.source.read(genes).astype(np.float64)
        stored(block)[:] = self.function(stored(block))
        return block


@dataclass(frozen=True)
class SelectedMatrix:
    """Some genes of another matrix, in any order."""

    source: Matrix
    rows: Ints

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.source.shape[1]

    @property
    def entries(self) -> Ints:
        return self.source.entries[self.rows]

    def read(self, genes: slice | Ints) -> Block:
        ascending, places = np.unique(self.rows[genes], return_inverse=True)
        return self.source.read(ascending)[places]


@dataclass(frozen=True)
class JoinedMatrix:
    """Matrices of the same genes, side by side. It is sparse if they all are."""

    sources: tuple[Matrix, ...]

    @property
    def shape(self) -> tuple[int, int]:
        return self.sources[0].shape[0], sum(source.shape[1] for source in self.sources)

    @cached_property
    def entries(self) -> Ints:
        if isinstance(self.read(slice(0, 1)), np.ndarray):
            return np.full(self.shape[0], self.shape[1])
        return np.sum([source.entries for source in self.sources], axis=0)

    def read(self, genes: slice | Ints) -> Block:
        blocks = [source.read(genes) for source in self.sources]
        if any(isinstance(block, np.ndarray) for block in blocks):
            return np.hstack([dense(block) for block in blocks])
        from scipy import sparse

        return sparse.hstack(blocks, format="csr")


def dense(block: Block) -> np.ndarray:
    return block if isinstance(block, np.ndarray) else block.toarray()


def stored(block: Block) -> np.ndarray:
    """The block's values but for its implied zeros, as a view."""
    return block if isinstance(block, np.ndarray) else block.data


def gene_blocks(matrix: Matrix, genes: range | None = None, values: int = 1 << 20) -> list[slice]:
    """Runs of genes of about so many values, or of a few genes where samples are many."""
    genes = range(matrix.shape[0]) if genes is None else genes
    size = max(values, min(32 * matrix.shape[1], 1 << 21))
    least_cost = size >> 12  # so that no block has over 4,096 genes, however sparse
    costs = np.maximum(matrix.entries[genes.start : genes.stop], least_cost)
    block_of_gene = np.cumsum(costs) // size
    edges = [0, *(np.flatnonzero(np.diff(block_of_gene)) + 1).tolist(), len(genes)]
    return [slice(genes.start + a, genes.start + b) for a, b in pairwise(edges) if b > a]


def library_sizes(matrix: Matrix, counted: Ints) -> Floats:
    """Each sample's sum over some genes: the same to the last bit, in any order of the genes."""
    weights = np.zeros(matrix.shape[0])
    weights[counted] = 1
    totals = np.zeros(matrix.shape[1])
    for genes in gene_blocks(matrix):
        block = zero_filled(matrix.read(genes))[0]
        values = stored(block)
        with np.errstate(over="ignore", invalid="ignore"):  # where the values are no counts
            values[:] = np.round(values * 65536)  # whole numbers add exactly
            totals += weights[genes] @ block
    return totals / 65536


def zero_filled(block: Block) -> tuple[Block, Ints]:
    """A float64 copy with 0 for what is missing, and how many values each gene has."""
    filled = block.astype(np.float64)
    if np.isfinite(stored(block)).all():
        return filled, np.full(block.shape[0], block.shape[1])
    missing = block.astype(bool)
    stored(missing)[:] = ~np.isfinite(stored(block))
    stored(filled)[stored(missing)] = 0
    return filled, block.shape[1] - missing.sum(axis=1)


def spread_genes(matrix: Matrix, most: int, values: int) -> Ints:
    """Up to `most` evenly spaced genes, fewer if they would hold over so many stored values."""
    count = min(most, max(int(values / max(matrix.entries.mean(), 1)), 32), matrix.shape[0])
    return np.linspace(0, matrix.shape[0] - 1, count).round().astype(np.int64)
