"""From the values in a file to those that are scored: chosen, merged by subject, and scaled."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.cohort import Cohort, Reading
from npgene.cohort.matrix import Block, MemoryMatrix, dense, stored
from npgene.cohort.scales import Scale, scale_of
from npgene.cohort.units import Units

_PIECE_VALUES = 1 << 20


class Prepared:
    """A matrix of genes × units, made block by block from one of genes × rows."""

    def __init__(self, cohort: Cohort, units: Units) -> None:
        """The cohort is as `decoded` returns it."""
        self.cohort, self.units = cohort, units
        self._groups = _by_scale(cohort, units)

    @property
    def shape(self) -> tuple[int, int]:
        return self.cohort.matrix.shape[0], len(self.units.other)

    @cached_property
    def entries(self) -> Ints:
        if len(self._groups) > 1:  # then blocks are dense
            return np.maximum(self.cohort.matrix.entries, self.shape[1])
        return self.cohort.matrix.entries

    @property
    def source(self) -> object:
        """Equal for two matrices of a cohort that hold the same values, whatever their classes."""
        return self.units.rows.tobytes(), self.units.unit.tobytes()

    @property
    def unit(self) -> str:
        """Of the values, if they have one."""
        if len(self._groups) != 1:
            return ""
        return self._groups[0].scale.unit_with(self.cohort.ratios is not None)

    @property
    def site_numbers(self) -> Ints:
        """Per unit, the site from which its values were aligned; 0 if none were."""
        return np.zeros(self.shape[1], np.int64)

    @property
    def has_values(self) -> Bools:
        """Per unit; False for one without any counts, which has no counts per million."""
        found = np.zeros(self.shape[1], bool)
        for group in self._groups:
            found[group.units] |= group.divisors > 0
        return found

    def read(self, genes: slice | Ints) -> Block:
        block = self.cohort.matrix.read(genes)
        if len(self._groups) == 1:
            return self._groups[0].prepare(block)
        # A subject who was measured on several scales gets the mean of their prepared values.
        sums, counts = np.zeros((2, block.shape[0], self.shape[1]))
        for group in self._groups:
            values = dense(group.prepare(block))
            present = np.isfinite(values)
            sums[:, group.units] += np.where(present, values, 0)
            counts[:, group.units] += present
        with np.errstate(invalid="ignore"):
            return sums / counts

    def pieces(self, genes: Ints) -> Iterator[tuple[Ints, Block]]:
        """Some genes in any order, a few at a time: their places in `genes`, and their block."""
        order = np.argsort(genes)
        widest = max(self.shape[1], int(self.entries[genes].max(initial=0)))
        step = max(_PIECE_VALUES // widest, 1)
        for first in range(0, len(genes), step):
            places = order[first : first + step]
            distinct, back = np.unique(genes[places], return_inverse=True)
            yield places, self.read(distinct)[back]

    def samples_by_genes(self, genes: Ints) -> Floats:
        """Units × some genes, with NaN for whatever is missing."""
        values = np.empty((len(genes), self.shape[1]))
        for places, block in self.pieces(genes):
            block = dense(block)
            values[places] = np.where(np.isfinite(block), block, np.nan)
        return values.T

    def relabelled(self, other: Bools) -> Prepared:
        """The values that a ranking with other labels would see."""
        return self

    def thinned(self, most: int) -> Prepared:
        """Up to so many units, evenly spaced in each class; a small class is kept whole."""
        other = self.units.other
        if len(other) <= most:
            return self
        kept = []
        for members in (np.flatnonzero(~other), np.flatnonzero(other)):
            room = max(most // 2, most - (len(other) - len(members)))
            places = np.linspace(0, len(members) - 1, min(len(members), room))
            kept.append(members[places.astype(int)])
        return self.some(np.concatenate(kept))

    def some(self, units: Ints) -> Prepared:
        return type(self)(self.cohort, self.units.some(units))

    def excerpt(self, genes: Ints) -> Prepared:
        """Some genes alone, held in memory."""
        ascending, back = np.unique(genes, return_inverse=True)
        rows = MemoryMatrix(self.cohort.matrix.read(ascending)[back])
        cohort = replace(self.cohort, matrix=rows, genes=self.cohort.genes[genes], aliases=None)
        return type(self)(cohort, self.units)


def as_given(cohort: Cohort) -> Prepared:
    """Each row by itself, with the values that its file has."""
    plain = replace(cohort, reading=Reading(), parts={})
    return Prepared(plain, Units.each(len(cohort.samples)))


class _RowsOnOneScale:
    """Counts are summed and divided by the summed library sizes. Other values are averaged."""

    def __init__(self, scale: Scale, rows: Ints, unit: Ints, totals: Floats) -> None:
        self.scale, self._rows = scale, rows
        self.units, self._places = np.unique(unit, return_inverse=True)
        self._merges = len(self.units) < len(rows)
        self._weights = totals[rows] if scale.counts else np.ones(len(rows))
        self.divisors = np.bincount(self._places, self._weights)

    def prepare(self, block: Block) -> Block:
        """From genes × all rows of the cohort to genes × these units."""
        if len(self._rows) < block.shape[1]:
            by_rows = isinstance(block, np.ndarray) and block.flags.c_contiguous  # and stays so
            block = block.take(self._rows, axis=1) if by_rows else block[:, self._rows]
        if not self.scale.unit and not self._merges:
            return block
        block = self._ratios(block.astype(np.float64, copy=False))
        if self.scale.unit:
            values = stored(block)
            values *= 1e6 if self.scale.counts else 1
            with np.errstate(invalid="ignore", divide="ignore"):
                values[:] = np.log2(values + 1)
        return block

    @cached_property
    def _membership(self) -> Any:
        """Rows × units, with a 1 where the row is the unit's."""
        from scipy import sparse

        n = len(self._rows)
        return sparse.csr_array((np.ones(n), self._places, np.arange(n + 1)))

    def _ratios(self, block: Block) -> Block:
        """A new block of each unit's sum over its divisor, both over the rows that have a value."""
        divisors = self.divisors
        if self._merges:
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


def _by_scale(cohort: Cohort, units: Units) -> list[_RowsOnOneScale]:
    """One group, unless the rows are from cohorts of different scales."""
    names: dict[Scale, list[str]] = {}
    for name, part in cohort.parts_of(units.rows).items():
        names.setdefault(scale_of(part.reading), []).append(name)
    if len(names) == 1:
        return [_RowsOnOneScale(next(iter(names)), units.rows, units.unit, cohort.totals)]
    groups = []
    for scale, own in names.items():
        inside = cohort.samples["cohort"].iloc[units.rows].isin(own).to_numpy()
        groups.append(_RowsOnOneScale(scale, units.rows[inside], units.unit[inside], cohort.totals))
    return groups
