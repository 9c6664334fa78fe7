"""Gathering the blocks that a reader yields into a gene-major matrix, in memory or on disk."""

from pathlib import Path

import numpy as np

from npgene.arrays import Floats, Ints
from npgene.cohort.cohort import Note
from npgene.cohort.matrix import Block, Matrix, MemoryMatrix
from npgene.errors import InputError
from npgene.io.limits import check_size
from npgene.io.store import INDICES, VALUES, StoredMatrix

# Values in a tile of the store, and in the blocks that binary layouts are read in. It limits
# memory, which `benchmarks.readers --memory` measures.
TILE_VALUES = 1 << 24


class Collector:
    """Takes blocks of genes or blocks of samples, never both."""

    def __init__(self, path: Path, store: Path | None) -> None:
        self.path = path
        self.store = store
        self._by_gene = True
        self._n_genes = self._n_samples = self._n_values = self._n_infinite = 0
        self._totals: list[Floats] = []
        self._held: list[Block] = []  # genes × samples, not written yet
        self._held_values = 0
        self._dtype = ""
        self._widths: list[int] = []
        self._counts: list[Ints] = []  # of each sparse block that was written, per gene

    def add_genes(self, block: Block) -> None:
        """Add genes × all samples."""
        self._n_genes += block.shape[0]
        self._n_samples = block.shape[1]
        totals = self._hold(block)
        self._totals = [sum(self._totals, totals)]
        self._write()

    def add_samples(self, block: Block) -> None:
        """Add samples × all genes."""
        self._by_gene = False
        self._n_samples += block.shape[0]
        self._n_genes = block.shape[1]
        self._totals.append(self._hold(block.T))
        if 2 * self._held_values >= TILE_VALUES:
            self._write()

    def finish(self) -> tuple[Matrix, Floats, list[Note]]:
        """The matrix, each sample's total, and a note on infinities if there were any."""
        if not self._n_genes:
            raise InputError(
                f"{self.path} holds no named genes. Check the column of names, "
                "or choose another with `feature_column`."
            )
        self._write()
        notes = []
        if self._n_infinite:
            notes.append(Note("infinite values read as missing", self._n_infinite))
        return self._matrix(), np.concatenate(self._totals), notes

    def _hold(self, block: Block) -> Floats:
        """Keep genes × samples as floats, with NaN for infinities; give the samples' totals."""
        self._n_values += block.size
        check_size(self.path, self._n_genes, self._n_samples, self._n_values)
        self._dtype = self._dtype or np.result_type(block.dtype, np.float32).name
        block = block.astype(self._dtype, copy=False)
        if not isinstance(block, np.ndarray):
            block = block.tocsr()
            block.sum_duplicates()
        totals = _totals(block)
        if not np.isfinite(totals).all():
            values = block if isinstance(block, np.ndarray) else block.data
            if count := int(np.isinf(values).sum()):
                self._n_infinite += count
                values = np.where(np.isinf(values), np.nan, values)
                block = _with_values(block, values)
            totals = _totals(_with_values(block, np.where(np.isnan(values), 0, values)))
        self._held.append(block)
        self._held_values += block.size
        return totals

    def _release(self) -> Block:
        """The blocks that are held, joined into one. They are then held no longer."""
        blocks = self._held
        self._held = []
        self._held_values = 0
        if isinstance(blocks[0], np.ndarray):
            if len(blocks) == 1 and blocks[0].flags.writeable:  # pyarrow's arrays are not
                return blocks[0]
            return np.concatenate(blocks, axis=0 if self._by_gene else 1)
        from scipy import sparse

        stack = sparse.vstack if self._by_gene else sparse.hstack
        return blocks[0] if len(blocks) == 1 else stack(blocks, format="csr")

    def _write(self) -> None:
        if self.store is None or not self._held:
            return
        block = self._release()
        if not (self._by_gene and self._widths):
            self._widths.append(block.shape[1])
        if isinstance(block, np.ndarray):
            _append(self.store / VALUES, block)
        else:
            _append(self.store / VALUES, block.data)
            _append(self.store / INDICES, block.indices.astype(np.int32, copy=False))
            self._counts.append(np.diff(block.indptr))

    def _matrix(self) -> Matrix:
        if self.store is None:
            return MemoryMatrix(self._release())
        starts = None
        if self._counts:
            counts = np.concatenate(self._counts).reshape(len(self._widths), self._n_genes)
            ends = np.cumsum(counts, dtype=np.int64).reshape(counts.shape)
            starts = np.column_stack([ends[:, 0] - counts[:, 0], ends])
        return StoredMatrix(self.store, self._n_genes, tuple(self._widths), self._dtype, starts)


def _totals(block: Block) -> Floats:
    if isinstance(block, np.ndarray):
        with np.errstate(invalid="ignore", over="ignore"):
            return block.sum(axis=0, dtype=np.float64)
    return np.bincount(block.indices, block.data, block.shape[1]).astype(np.float64)


def _with_values(block: Block, values: Floats) -> Block:
    if isinstance(block, np.ndarray):
        return values
    return type(block)((values, block.indices, block.indptr), shape=block.shape)


def _append(path: Path, array: np.ndarray) -> None:
    with path.open("ab") as file:
        file.write(np.ascontiguousarray(array).reshape(-1).data)
