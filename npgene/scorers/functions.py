"""A fitted scorer, as a function of samples × genes that is higher for the other class."""

from typing import Any

import msgspec
import numpy as np

from npgene.arrays import Floats


class Arrays(msgspec.Struct, frozen=True, eq=False):
    """A record that holds arrays, and is equal to one of its type with the same numbers."""

    def __eq__(self, other: Any) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        ours, theirs = msgspec.structs.astuple(self), msgspec.structs.astuple(other)
        return all(map(np.array_equal, ours, theirs, strict=False))

    def __ne__(self, other: Any) -> bool:
        return not self == other


class Knots(Arrays, frozen=True, tag_field="form", tag="knots"):
    """One gene's score: straight between the knots, and level beyond them."""

    values: np.ndarray
    scores: np.ndarray

    def score(self, X: Floats) -> Floats:
        x = np.asarray(X, np.float64)[:, 0]
        return np.where(np.isfinite(x), np.interp(x, self.values, self.scores), np.nan)

    def fits(self, genes: int) -> bool:
        rising = bool((np.diff(self.values) > 0).all())
        return genes == 1 and len(self.values) == len(self.scores) > 0 and rising


class Weights(Arrays, frozen=True, tag_field="form", tag="weights"):
    """A weighted sum of genes, plus an offset."""

    weights: np.ndarray
    offset: float

    def score(self, X: Floats) -> Floats:
        # Gene by gene, not by BLAS, so that a sample's score never depends on its company.
        total = np.full(len(X), self.offset)
        for weight, x in zip(self.weights, np.asarray(X, np.float64).T, strict=True):
            total += weight * np.where(np.isfinite(x), x, np.nan)
        return total

    def fits(self, genes: int) -> bool:
        return len(self.weights) == genes > 0


class Clipped(Arrays, frozen=True, tag_field="form", tag="clipped"):
    """A weighted sum of genes, each first brought within its `low` and `high`."""

    weights: np.ndarray
    low: np.ndarray
    high: np.ndarray
    fill: np.ndarray  # stands for a missing value
    most_missing: int  # a sample that lacks more of the genes has no score

    def score(self, X: Floats) -> Floats:
        present = np.isfinite(X)
        clipped = np.clip(np.asarray(X, np.float64), self.low, self.high)
        total = Weights(self.weights, 0.0).score(np.where(present, clipped, self.fill))
        return np.where((~present).sum(axis=1) > self.most_missing, np.nan, total)

    def fits(self, genes: int) -> bool:
        lengths = {len(each) for each in (self.weights, self.low, self.high, self.fill)}
        return (
            lengths == {genes}
            and bool((self.low <= self.high).all())
            and 0 <= self.most_missing < genes
        )


ScoreFunction = Knots | Weights | Clipped
