"""The type II error that a study will reach, in the binormal model.

Protected scores are N(0, 1) and the others N(d, 1). A threshold with m of n protected scores above
it has a type I error that is Beta(m + 1, n − m), and the type II error Φ(threshold − d).
"""

from typing import Any, NamedTuple

import numpy as np
import scipy  # loads `special` on first use

from npgene.arrays import Floats

# A panel's separation grows as this power of its training samples, with this SD between cohorts.
# Both were set on public cohorts; `benchmarks.cohorts` judges them.
GROWTH, GROWTH_SD = 0.15, 0.1


class Type2(NamedTuple):
    """The type II error of a study's rule: its mean, and the range of nine studies in ten."""

    expected_type2_error: float
    type2_lower: float
    type2_upper: float


def separation_of(auc: float) -> float:
    return float(np.sqrt(2) * scipy.special.ndtri(auc))


def grown(separation: Any, times: float, power: Any = GROWTH) -> Any:
    """With so many times the training samples."""
    return separation * times**power


def separations(estimate: float, standard_error: float, times: float) -> Floats:
    """Equally likely ones after growth, when neither the start nor the power is known exactly."""
    starts = estimate + standard_error * scipy.special.ndtri(_levels(40))
    powers = GROWTH + GROWTH_SD * scipy.special.ndtri(_levels(10))
    return grown(starts.clip(0)[:, None], times, powers).ravel()


def type2(separations: Any, n: int, misses: float) -> Type2:
    """Over equally likely separations, and over the thresholds that n protected samples give."""
    thresholds = scipy.special.ndtri(scipy.special.betaincinv(n - misses, misses + 1, _levels(200)))
    errors = scipy.special.ndtr(thresholds[:, None] - separations)
    return Type2(float(errors.mean()), *np.quantile(errors, [0.05, 0.95], method="hazen").tolist())


def chance_of(error: float, separations: Floats, n: int, misses: float) -> float:
    """That the type II error is at most this."""
    highest = scipy.special.ndtr(scipy.special.ndtri(error) + separations)
    return float(scipy.special.betainc(n - misses, misses + 1, highest).mean())


def _levels(count: int) -> Floats:
    """Evenly spaced quantiles stand for a distribution."""
    return (np.arange(count) + 0.5) / count
