"""Winsorising and standardising genes, by what their training samples show."""

from typing import NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats, Ints

# Values are clipped at so many within-class SD beyond the classes' means: one far out says no more
# than one just past its class. It is empirical, and `benchmarks.cohorts` judges it.
_CLIP = 1.25


class Winsoriser(NamedTuple):
    """Per gene."""

    low: Floats
    high: Floats
    centre: Floats  # the mean of the clipped values, which also stands for a missing one
    scale: Floats  # the SD before clipping, as if the classes were of one size

    @classmethod
    def fit(cls, X: Floats, other: Bools) -> Winsoriser:
        """From samples × genes, with NaN where a value is missing."""
        mean_protected, variance_protected = _mean_and_variance(X[~other])
        mean_other, variance_other = _mean_and_variance(X[other])
        within = (variance_protected + variance_other) / 2
        between = np.square(mean_other - mean_protected) / 4
        reach = _CLIP * np.sqrt(within)
        low = np.minimum(mean_protected, mean_other) - reach
        high = np.maximum(mean_protected, mean_other) + reach
        centre = column_means(_clipped(X, low, high))
        return cls(low, high, centre, np.sqrt(within + between).clip(1e-20))

    def at(self, genes: Ints) -> Winsoriser:
        return Winsoriser._make(column[genes] for column in self)

    def transform(self, X: Floats) -> Floats:
        """Samples × genes in float64: clipped and standardised, with 0 where missing."""
        Z = _clipped(X, self.low, self.high)
        Z -= self.centre
        Z /= self.scale
        Z[np.isnan(Z)] = 0
        return Z.astype(np.float64)


def column_means(X: Floats) -> Floats:
    """Over the values that are not NaN; 0 where there are none."""
    means = X.mean(axis=0)
    if np.isfinite(means).all():
        return means
    counts = np.maximum((~np.isnan(X)).sum(axis=0), 1)
    return (np.nansum(X, axis=0) / counts).astype(X.dtype)


def _mean_and_variance(X: Floats) -> tuple[Floats, Floats]:
    means = column_means(X)
    return means, column_means(np.square(X - means))


def _clipped(X: Floats, low: Floats, high: Floats) -> Floats:
    """`np.clip`, which is slower where the bounds are arrays."""
    clipped = np.maximum(X, low)
    return np.minimum(clipped, high, out=clipped)
