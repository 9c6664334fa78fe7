"""Values without their batches' differences, to choose genes by. No rule is fitted to them."""

from copy import copy
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.matrix import Block, dense
from npgene.cohort.prepared import Prepared
from npgene.cohort.units import Units

# Offsets are rounded to about what a float32 score holds, so that two batches whose offsets are
# equal on paper get equal ones, and their samples tie.
_OFFSET_DECIMALS = 6


class _BatchScores(NamedTuple):
    """Normal scores taken within each batch, which do not depend on the labels."""

    scores: Floats  # genes × samples, in float32, with NaN where a value is missing
    filled: Floats  # the same in float64, with 0 there
    missing: Bools
    counts: Floats  # genes × batches: how many values there are, and at least 1
    means: Floats  # genes × batches


class Adjusted(Prepared):
    """Normal scores within each batch, less the batch offsets of a linear model with the class."""

    def __init__(self, cohort: Cohort, units: Units) -> None:
        super().__init__(cohort, units)
        self.entries = np.maximum(cohort.matrix.entries, len(units.other))  # blocks are dense
        batches = np.zeros(len(units.other), np.int64) if units.batches is None else units.batches
        self._indicators = (batches[:, None] == np.unique(batches)).astype(float)
        self._order = np.argsort(batches, kind="stable")
        self._ends = np.flatnonzero(np.diff(batches[self._order])) + 1
        self._scores = lru_cache(maxsize=4)(self._within_batches)
        self._other = units.other

    @property
    def source(self) -> object:
        return self

    def relabelled(self, other: Bools) -> Adjusted:
        """With the offsets fitted to permuted labels, as they must be for a fair null."""
        twin = copy(self)
        twin._other = other
        return twin

    def read(self, genes: slice | Ints) -> Block:
        rows = np.arange(*genes.indices(self.shape[0])) if isinstance(genes, slice) else genes
        within = self._scores(np.asarray(rows, np.int64).tobytes())
        # Least squares by the Frisch-Waugh theorem: the class effect is the slope of the scores on
        # the class, with both centred in each batch.
        others = _present(within.missing, self._indicators * self._other[:, None])
        other_shares = others / within.counts
        covariance = within.filled @ self._other - (others * within.means).sum(axis=1)
        variance = (others * (1 - other_shares)).sum(axis=1)
        class_effects = covariance / np.maximum(variance, 1e-9)
        offsets = within.means - class_effects[:, None] * other_shares
        offsets = np.round(offsets, _OFFSET_DECIMALS).astype(np.float32)
        # Each sum of this product has one term, so it is exact with any BLAS kernel.
        return within.scores - offsets @ self._indicators.T.astype(np.float32)

    def _within_batches(self, rows: bytes) -> _BatchScores:
        """`rows` are the bytes of an int64 array, which can be the key of a cache."""
        from npgene.scorers.normal_scores import normal_scores

        values = dense(super().read(np.frombuffer(rows, np.int64)))
        by_batch = np.split(values.take(self._order, axis=1), self._ends, axis=1)
        scores = np.hstack([normal_scores(batch) for batch in by_batch])
        scores = scores.take(np.argsort(self._order), axis=1)
        missing = np.isnan(scores)
        filled = scores.astype(np.float64)
        filled[missing] = 0
        counts = np.maximum(_present(missing, self._indicators), 1)
        return _BatchScores(scores, filled, missing, counts, filled @ self._indicators / counts)


def _present(missing: Bools, member: Floats) -> Floats:
    """Genes × groups: how many values there are, from samples × groups of 1 or 0."""
    counts = np.tile(member.sum(axis=0), (len(missing), 1))
    incomplete = missing.any(axis=1)
    counts[incomplete] -= missing[incomplete] @ member
    return counts
