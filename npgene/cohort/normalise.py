"""From the values in a file to those that are scored: chosen, merged by subject, and scaled."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.contrast import Units
from npgene.cohort.matrix import Block, Matrix, MemoryMatrix, dense, gene_blocks, stored
from npgene.errors import InputError, listing

# Each scale that a file may have, and the unit of its values once prepared.
SCALES = {"counts": "log2(CPM + 1)", "linear": "log2(value + 1)", "log": "", "other": ""}


def check_scale(cohort: Cohort, scale: str) -> None:
    """Refuse a scale that the values cannot have."""
    if scale not in SCALES:
        raise InputError(f"`scale` must be one of {listing(SCALES)}, not {scale!r}.")
    for genes in gene_blocks(cohort.matrix) if SCALES[scale] else []:
        block = cohort.matrix.read(genes)
        if (stored(block) < 0).any():
            rows, columns = (block < 0).nonzero()
            raise InputError(
                f"Gene {cohort.genes[genes][rows[0]]!r} is {block[rows[0], columns[0]]:g} in "
                f"sample {cohort.samples.index[columns[0]]!r}, but `scale: {scale}` is never "
                "negative. Use `scale: log` or `scale: other` to take them as they are."
            )


def library_sizes(matrix: Matrix, counted: Ints) -> Floats:
    """Each sample's sum over some genes: the same to the last bit, in any order of the genes."""
    weights = np.zeros(matrix.shape[0])
    weights[counted] = 1
    totals = np.zeros(matrix.shape[1])
    for genes in gene_blocks(matrix):
        block = zero_filled(matrix.read(genes))[0]
        values = stored(block)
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


class Prepared:
    """A matrix of genes × units, made block by block from one of genes × rows."""

    def __init__(self, matrix: Matrix, units: Units, scale: str, totals: Floats) -> None:
        self._matrix, self.units, self._scale, self._totals = matrix, units, scale, totals
        # Counts are summed and divided by the summed library sizes; other values are averaged.
        self._weights = totals[units.rows] if scale == "counts" else np.ones(len(units.rows))
        self._divisors = np.bincount(units.unit, self._weights)

    @property
    def shape(self) -> tuple[int, int]:
        return self._matrix.shape[0], len(self.units.other)

    @cached_property
    def entries(self) -> Ints:
        return self._matrix.entries

    @property
    def has_values(self) -> Bools:
        """Per unit; False for one without any counts, which has no counts per million."""
        return self._divisors > 0

    def read(self, genes: slice | Ints) -> Block:
        block = self._matrix.read(genes)
        if len(self.units.rows) < block.shape[1]:
            block = block[:, self.units.rows]
        if not SCALES[self._scale] and not self.units.merges:
            return block
        block = self._ratios(block.astype(np.float64, copy=False))
        if SCALES[self._scale]:
            values = stored(block)
            values *= 1e6 if self._scale == "counts" else 1
            with np.errstate(invalid="ignore", divide="ignore"):
                values[:] = np.log2(values + 1)
        return block

    def pieces(self, genes: Ints) -> Iterator[tuple[Ints, Block]]:
        """Some genes in any order, a few at a time: their places in `genes`, and their block."""
        order = np.argsort(genes)
        step = max((1 << 20) // max(self.shape[1], int(self.entries[genes].max(initial=0))), 1)
        for first in range(0, len(genes), step):
            places = order[first : first + step]
            distinct, back = np.unique(genes[places], return_inverse=True)
            yield places, self.read(distinct)[back]

    def samples_by_genes(self, genes: Ints) -> Floats:
        """Units × some genes, with NaN for whatever is missing."""
        values = np.empty((len(genes), self.shape[1]))
        for places, block in self.pieces(genes):
            values[places] = np.where(np.isfinite(block := dense(block)), block, np.nan)
        return values.T

    def excerpt(self, genes: Ints) -> "Prepared":
        """Some genes alone, held in memory."""
        ascending, back = np.unique(genes, return_inverse=True)
        rows = MemoryMatrix(self._matrix.read(ascending)[back])
        return Prepared(rows, self.units, self._scale, self._totals)

    @cached_property
    def _membership(self) -> Any:
        from scipy import sparse

        n = len(self.units.rows)
        return sparse.csr_array((np.ones(n), self.units.unit, np.arange(n + 1)))

    def _ratios(self, block: Block) -> Block:
        """A new block of each unit's sum over its divisor, both over the rows that have a value."""
        divisors = self._divisors
        if self.units.merges:
            present = np.isfinite(stored(block))
            if present.all():
                block = block @ self._membership
            elif isinstance(block, np.ndarray):
                divisors = (present * self._weights) @ self._membership
                block = np.where(present, block, 0) @ self._membership
            else:
                from scipy import sparse

                each = (self._ratios(dense(block[[gene]])) for gene in range(block.shape[0]))
                return sparse.vstack([sparse.csr_array(gene) for gene in each], format="csr")
        with np.errstate(invalid="ignore", divide="ignore"):
            if isinstance(block, np.ndarray):
                return block / divisors
            ratios = block.data / divisors[block.indices]
        return type(block)((ratios, block.indices, block.indptr), shape=block.shape)
