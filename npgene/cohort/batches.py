"""Values without their batches' differences, to choose genes by. No rule is fitted to them."""

from copy import copy
from functools import lru_cache

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.matrix import Block, dense
from npgene.cohort.prepared import Prepared
from npgene.cohort.units import Units


class Adjusted(Prepared):
    """Normal scores within each batch, less the batch offsets of a linear model with the class."""

    def __init__(self, cohort: Cohort, units: Units) -> None:
        super().__init__(cohort, units)
        self.entries = np.maximum(cohort.matrix.entries, len(units.other))  # blocks are dense
        batches = np.zeros(len(units.other), np.int64) if units.batches is None else units.batches
        self._member = (batches[:, None] == np.unique(batches)).astype(float)
        self._order = np.argsort(batches, kind="stable")
        self._ends = np.flatnonzero(np.diff(batches[self._order])) + 1
        self._scores = lru_cache(maxsize=4)(self._within_batches)
        self._other = units.other

    @property
    def source(self) -> object:
        return self

    def relabelled(self, other: Bools) -> "Adjusted":
        """With the offsets fitted to permuted labels, as they must be for a fair null."""
        twin = copy(self)
        twin._other = other
        return twin

    def read(self, genes: slice | Ints) -> Block:
        rows = np.arange(*genes.indices(self.shape[0])) if isinstance(genes, slice) else genes
        scores, filled, missing, counts, means = self._scores(np.asarray(rows, np.int64).tobytes())
        others = _present(missing, self._member * self._other[:, None])
        shares = others / counts
        moved = filled @ self._other - (others * means).sum(axis=1)
        slopes = moved / np.maximum((others * (1 - shares)).sum(axis=1), 1e-9)
        # Rounded, so that the order of a sum never decides a tie.
        offsets = np.round(slopes[:, None] * shares - means, 6).astype(scores.dtype)
        return scores + offsets @ self._member.T.astype(scores.dtype)

    def _within_batches(self, rows: bytes) -> tuple[np.ndarray, ...]:
        """The scores; the same with 0 if missing; which are; and each batch's count and mean."""
        from npgene.scorers.normal_scores import normal_scores

        values, order = dense(super().read(np.frombuffer(rows, np.int64))), self._order
        parts = np.split(values.take(order, axis=1), self._ends, axis=1)
        scores = np.hstack([*map(normal_scores, parts)]).take(np.argsort(order), axis=1)
        filled, missing = scores.astype(float), np.isnan(scores)
        filled[missing] = 0
        counts = np.maximum(_present(missing, self._member), 1)
        return scores, filled, missing, counts, filled @ self._member / counts


def _present(missing: Bools, member: Floats) -> Floats:
    """Genes × groups: how many values there are, from samples × groups of 1 or 0."""
    counts, some = np.tile(member.sum(axis=0), (len(missing), 1)), missing.any(axis=1)
    counts[some] -= missing[some] @ member
    return counts
