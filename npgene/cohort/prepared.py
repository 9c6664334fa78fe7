"""From the values in a file to those that are scored: chosen, merged by subject, and scaled."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.matrix import Block, MemoryMatrix, dense, stored
from npgene.cohort.scales import SCALES
from npgene.cohort.units import Units


class Prepared:
    """A matrix of genes × units, made block by block from one of genes × rows."""

    def __init__(self, cohort: Cohort, units: Units, scale: str) -> None:
        """The cohort is as `scaled` returns it."""
        self.cohort, self.units, self.scale, self._matrix = cohort, units, scale, cohort.matrix
        self._counts, self._logged = SCALES[scale].counts, bool(SCALES[scale].unit)
        # Counts are summed and divided by the summed library sizes; other values are averaged.
        self._weights = cohort.totals[units.rows] if self._counts else np.ones(len(units.rows))
        self._divisors = np.bincount(units.unit, self._weights)

    @property
    def shape(self) -> tuple[int, int]:
        return self._matrix.shape[0], len(self.units.other)

    @cached_property
    def entries(self) -> Ints:
        return self._matrix.entries

    @property
    def source(self) -> object:
        """Equal for two matrices of a cohort that hold the same values, whatever their classes."""
        return self.units.rows.tobytes(), self.units.unit.tobytes()

    @property
    def has_values(self) -> Bools:
        """Per unit; False for one without any counts, which has no counts per million."""
        return self._divisors > 0

    def read(self, genes: slice | Ints) -> Block:
        block = self._matrix.read(genes)
        if len(self.units.rows) < block.shape[1]:
            by_rows = isinstance(block, np.ndarray) and block.flags.c_contiguous  # and stays so
            block = block.take(self.units.rows, axis=1) if by_rows else block[:, self.units.rows]
        if not self._logged and not self.units.merges:
            return block
        block = self._ratios(block.astype(np.float64, copy=False))
        if self._logged:
            values = stored(block)
            values *= 1e6 if self._counts else 1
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

    def relabelled(self, other: Bools) -> "Prepared":
        """The values that a ranking with other labels would see."""
        return self

    def thinned(self, most: int) -> "Prepared":
        """Up to so many units, evenly spaced in each class; a small class is kept whole."""
        other = self.units.other
        if len(other) <= most:
            return self
        classes = np.flatnonzero(~other), np.flatnonzero(other)
        counts = [
            min(len(ours), max(most // 2, most - len(theirs)))
            for ours, theirs in (classes, classes[::-1])
        ]
        kept = [
            ours[np.linspace(0, len(ours) - 1, n).astype(int)]
            for ours, n in zip(classes, counts, strict=True)
        ]
        return type(self)(self.cohort, self.units.some(np.concatenate(kept)), self.scale)

    def excerpt(self, genes: Ints) -> "Prepared":
        """Some genes alone, held in memory."""
        ascending, back = np.unique(genes, return_inverse=True)
        rows = MemoryMatrix(self._matrix.read(ascending)[back])
        cohort = replace(self.cohort, matrix=rows, genes=self.cohort.genes[genes], aliases=None)
        return type(self)(cohort, self.units, self.scale)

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
