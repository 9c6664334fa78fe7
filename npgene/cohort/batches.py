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

    def __init__(self, cohort: Cohort, units: Units, scale: str) -> None:
        super().__init__(cohort, units, scale)
        self.entries = np.maximum(cohort.matrix.entries, len(units.other))  # blocks are dense
        self._batches = (
            np.zeros(len(units.other), np.int64) if units.batches is None else units.batches
        )
        self._member = (self._batches[:, None] == np.unique(self._batches)).astype(float)
        self._batches = self._member.argmax(axis=1)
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
        scores, filled, present, counts, means = self._scores(np.asarray(rows, np.int64).tobytes())
        others = present @ (self._member * self._other[:, None])
        shares = others / counts
        moved = filled @ self._other - (others * means).sum(axis=1)
        slopes = moved / np.maximum((others * (1 - shares)).sum(axis=1), 1e-9)
        # Rounded, so that the order of a sum never decides a tie.
        return scores + np.round(slopes[:, None] * shares - means, 9).take(self._batches, axis=1)

    def _within_batches(self, rows: bytes) -> tuple[Floats, ...]:
        """The scores; the same with 0 if missing; 1 if not; and each batch's count and mean."""
        from npgene.scorers.normal_scores import normal_scores

        values = dense(super().read(np.frombuffer(rows, np.int64)))
        scores = np.empty(values.shape)
        for inside in self._member.T > 0:
            scores[:, inside] = normal_scores(values.compress(inside, axis=1))
        missing = np.isnan(scores)
        filled, present = np.where(missing, 0, scores), 1.0 - missing
        counts = np.maximum(present @ self._member, 1)
        return scores, filled, present, counts, filled @ self._member / counts
