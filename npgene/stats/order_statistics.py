"""Which order statistic of the protected scores keeps the type I error under α, and its bounds."""

import math
from bisect import bisect_left
from numbers import Real

import numpy as np
import scipy  # loads `special` on first use
from numpy.typing import ArrayLike

from npgene.arrays import Floats
from npgene.errors import InputError


def check_probability(name: str, value: object, usual: float = 0.05) -> None:
    """Refuse anything but a number strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(
            f"{name} must be a number between 0 and 1, such as {usual}, not {value!r}."
        )


def violation_rate(n: int, k: int, alpha: float) -> float:
    """Chance that the k-th lowest of n protected scores, as threshold, has type I error above α.

    Examples
    --------
    >>> round(violation_rate(59, 59, 0.05), 4)
    0.0485
    """
    check_probability("alpha", alpha)
    if not 1 <= k <= n:
        raise InputError(f"k must be between 1 and n = {n}, not {k}.")
    return float(scipy.special.betainc(k, n - k + 1, 1 - alpha))


def min_sample_size(alpha: float, delta: float) -> int:
    """Fewest protected calibration samples with which a threshold exists.

    Examples
    --------
    >>> min_sample_size(0.05, 0.05)
    59
    """
    check_probability("alpha", alpha)
    check_probability("delta", delta)
    n = max(1, math.floor(math.log(delta) / math.log1p(-alpha)))
    return n if _holds(n, n, alpha, delta) else n + 1


def smallest_alpha(n: int, delta: float) -> float:
    """Lowest α that n protected calibration samples can guarantee; 1 when there are none.

    Examples
    --------
    >>> round(smallest_alpha(29, 0.05), 4)
    0.0981
    """
    check_probability("delta", delta)
    return -math.expm1(math.log(delta) / n) if n > 0 else 1.0


def rank_threshold(n: int, alpha: float, delta: float) -> int:
    """k*, counted from 1: the lowest order statistic whose violation rate is at most δ.

    Raises a ValueError where there is none.

    Examples
    --------
    >>> rank_threshold(100, 0.05, 0.05)
    99
    """
    needed = min_sample_size(alpha, delta)
    if n < needed:
        raise InputError(
            f"alpha = {alpha:g} at delta = {delta:g} needs {needed} protected calibration samples, "
            f"and there are {n}. They can reach alpha = {round_up(smallest_alpha(n, delta)):g}."
        )
    return 1 + bisect_left(range(1, n + 1), True, key=lambda k: _holds(n, k, alpha, delta))


def allowed_misses(n: int, alpha: float, delta: float) -> float:
    """How many of n protected scores may lie above the threshold, as a real number.

    At a whole number the violation rate is exactly δ. Between two, it is that of the Beta law.

    Examples
    --------
    >>> round(allowed_misses(45, 0.1, 0.05), 2), 45 - rank_threshold(45, 0.1, 0.05)
    (0.97, 0)
    """
    low = float(n - rank_threshold(n, alpha, delta))
    high = min(low + 1, n - 1)
    for _ in range(40):  # by bisection, to twelve decimals
        middle = (low + high) / 2
        holds = scipy.special.betainc(n - middle, middle + 1, 1 - alpha) <= delta
        low, high = (middle, high) if holds else (low, middle)
    return low


def calibration_sizes(alpha: float, delta: float, most: int) -> list[int]:
    """The fewest calibration samples that allow 0, 1, 2, ... misses, up to `most` samples.

    Examples
    --------
    >>> calibration_sizes(0.1, 0.04, 100)
    [31, 49, 64, 79, 93]
    """
    n = np.arange(1, most + 1)
    misses = np.floor(scipy.special.bdtrik(delta, n, alpha))
    allowed = np.where(scipy.special.bdtr(np.maximum(misses, 0), n, alpha) <= delta, misses, -1)
    return n[np.diff(np.maximum.accumulate(allowed), prepend=-1) > 0].tolist()


def error_upper_bound(errors: ArrayLike, n: int, delta: float) -> Floats:
    """The one-sided Clopper-Pearson upper bound at level 1 − δ, given `errors` among n.

    The threshold T(k) has the type I bound of n − k errors.
    """
    x = np.asarray(errors)
    return np.where(
        x >= n, 1.0, scipy.special.betaincinv(x + 1, np.where(x >= n, 1, n - x), 1 - delta)
    )


def error_lower_bound(errors: ArrayLike, n: int, delta: float) -> Floats:
    """The one-sided Clopper-Pearson lower bound at level 1 − δ, given `errors` among n."""
    x = np.asarray(errors)
    return np.where(x <= 0, 0.0, scipy.special.betaincinv(np.where(x <= 0, 1, x), n - x + 1, delta))


def round_up(alpha: float) -> float:
    """Three significant digits, upwards, so that an α quoted in a message really works."""
    scale = 10 ** (2 - math.floor(math.log10(alpha)))
    return float(math.ceil(alpha * scale - 1e-10) / scale)


def _holds(n: int, k: int, alpha: float, delta: float) -> bool:
    # The slack keeps rounding from deciding where the rate equals δ, as at `smallest_alpha`.
    return violation_rate(n, k, alpha) <= delta * (1 + 1e-9)
