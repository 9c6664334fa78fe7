"""A rule's errors in the clinic's words: sensitivity, specificity and predictive values."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Floats
from npgene.stats.order_statistics import error_lower_bound, error_upper_bound


class Estimate(NamedTuple):
    value: float
    lower: float
    upper: float

    @classmethod
    def of(cls, share: float, n: int, delta: float) -> Estimate:
        """With Clopper-Pearson bounds, each of which fails with probability δ."""
        count = round(share * n, 9) if n else 0
        bounds = error_lower_bound(count, n, delta), error_upper_bound(count, n, delta)
        # The last digits of a Beta quantile are rounding error.
        return cls(float(share), *(round(float(bound), 12) for bound in bounds))

    @property
    def rest(self) -> Estimate:
        return Estimate(1 - self.value, round(1 - self.upper, 12), round(1 - self.lower, 12))


class Accuracy(NamedTuple):
    """The share of each class that gets each definite call. Any others are indeterminate."""

    found: Estimate  # protected samples that are called so
    missed: Estimate
    cleared: Estimate  # other samples that are called so
    misnamed: Estimate  # other samples that are called protected
    protected_is_positive: bool

    @property
    def sensitivity(self) -> Estimate:
        return self.missed.rest if self.protected_is_positive else self.cleared

    @property
    def specificity(self) -> Estimate:
        return self.cleared if self.protected_is_positive else self.missed.rest

    @property
    def indeterminate(self) -> tuple[float, float]:
        """Of the protected and of the other class."""
        pairs = (self.found, self.missed), (self.cleared, self.misnamed)
        protected, other = (
            round(1 - right.value - wrong.value, 12) + 0.0 for right, wrong in pairs
        )
        return protected, other

    def predictive_values(self, prevalence: float) -> tuple[Estimate, Estimate]:
        """The positive and the negative one, by Bayes' rule, with the bounds that follow."""
        share = prevalence if self.protected_is_positive else 1 - prevalence
        of_protected = _posterior(share, self.found, self.misnamed)
        of_other = _posterior(1 - share, self.cleared, self.missed)
        return (of_protected, of_other) if self.protected_is_positive else (of_other, of_protected)


def _posterior(prior: float, right: Estimate, wrong: Estimate) -> Estimate:
    """The chance that a call is right; NaN if it is never made."""
    true = prior * np.array(right)
    false = (1 - prior) * np.array([wrong.value, wrong.upper, wrong.lower])
    with np.errstate(invalid="ignore"):
        return Estimate(*(true / (true + false)).tolist())


def auc_of(scores: Floats, other: Bools) -> float:
    """By the Mann-Whitney statistic, as a mean over any repeats; NaN without both classes."""
    n, m = (~other).sum(), other.sum()
    if not n or not m:
        return np.nan
    ranks = pd.DataFrame(np.atleast_2d(scores).T).rank().to_numpy()
    return round(float((ranks[other].sum(axis=0).mean() - m * (m + 1) / 2) / (n * m)), 6)
