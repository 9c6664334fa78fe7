"""NP-ROC bands from held-out scores: bounds on the power at every α, and what follows from them."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from npgene.arrays import Floats
from npgene.errors import InputError
from npgene.stats.order_statistics import (
    check_probability,
    error_lower_bound,
    error_upper_bound,
)

UNNAMED = ("Protected", "Other")


@dataclass(frozen=True, eq=False)
class Band:
    """Two step curves that bound the power, 1 − type II error, of the NP classifier at each α.

    Attributes
    ----------
    alpha
        (steps,) ascending from 0: where each step begins. The last one ends at 1.
    lower, upper
        (steps,) bounds on the power, each holding with probability 1 − δ at one α. Both are 0 on
        the first step, where α is too small for any threshold.
    class_names
        The protected and the other class, for plots.
    """

    alpha: Floats = field(repr=False)
    lower: Floats = field(repr=False)
    upper: Floats = field(repr=False)
    delta: float
    class_names: tuple[str, str] = UNNAMED

    def power(self, alpha: ArrayLike) -> tuple[Floats, Floats]:
        """Lower and upper bound on the power, each in the shape of `alpha`."""
        wanted = np.asarray(alpha, dtype=float)
        if not np.all((wanted >= 0) & (wanted <= 1)):
            raise InputError(f"alpha must be between 0 and 1, not {alpha!r}.")
        # The slack keeps rounding from deciding where α is the very start of a step.
        step = np.searchsorted(self.alpha, wanted * (1 + 1e-12), side="right") - 1
        return self.lower[step], self.upper[step]

    @property
    def auc(self) -> tuple[float, float]:
        """Area under the lower and under the upper curve."""
        widths = np.diff(self.alpha, append=1)
        return float(widths @ self.lower), float(widths @ self.upper)


@dataclass(frozen=True)
class Comparison:
    """The ranges [from, to) of α where each of two bands wins, and where neither does."""

    first: list[tuple[float, float]]
    second: list[tuple[float, float]]
    neither: list[tuple[float, float]]


def band_from_scores(
    protected_scores: ArrayLike,
    other_scores: ArrayLike,
    delta: float,
    class_names: tuple[str, str] = UNNAMED,
) -> Band:
    """The band of one score function, from scores of samples that did not help to fit it.

    The scores have shapes (n,) and (m,), and higher means the other class.

    Examples
    --------
    >>> band = band_from_scores(range(100), range(80, 180), delta=0.05)
    >>> [round(float(bound), 2) for bound in band.power(0.05)]
    [0.73, 0.87]
    """
    return coarse_band(protected_scores, other_scores, delta, class_names, sys.maxsize)


def coarse_band(
    protected_scores: ArrayLike,
    other_scores: ArrayLike,
    delta: float,
    class_names: tuple[str, str],
    most: int,
) -> Band:
    """The same from evenly spaced thresholds, at `most` so many."""
    check_probability("delta", delta)
    thresholds = sorted_scores(protected_scores, "protected")[::-1]
    others = sorted_scores(other_scores, "other")
    n, m = len(thresholds), len(others)
    stride = -(-n // most)  # rounded up
    missed = np.arange(0, n, stride)
    flagged = np.searchsorted(others, thresholds[missed], side="right")
    return Band(
        alpha=np.append(0, error_upper_bound(missed, n, delta)),
        lower=np.append(0, 1 - error_upper_bound(flagged, m, delta)),
        upper=np.append(0, 1 - error_lower_bound(flagged, m, delta)),
        delta=delta,
        class_names=class_names,
    )


def average_bands(bands: Sequence[Band]) -> Band:
    """The mean, at each α, of the bands of several splits."""
    alpha = _shared_steps(bands)
    lower, upper = np.mean([band.power(alpha) for band in bands], axis=0)
    return replace(bands[0], alpha=alpha, lower=lower, upper=upper)


def compare_bands(first: Band, second: Band) -> Comparison:
    """Where one band's lower curve lies above the other's upper curve.

    A band can also win only because it has more protected samples: at an α that the other
    cannot reach, the other's power is 0.

    Examples
    --------
    >>> strong = band_from_scores(range(100), range(80, 180), delta=0.05)
    >>> weak = band_from_scores(range(100), range(100), delta=0.05)
    >>> compare_bands(strong, weak).second
    []
    """
    alpha = _shared_steps([first, second])
    (lower1, upper1), (lower2, upper2) = first.power(alpha), second.power(alpha)
    winner = np.select([lower1 > upper2, lower2 > upper1], [0, 1], default=2)
    starts = np.flatnonzero(np.diff(winner, prepend=-1))
    edges = [*alpha[starts].tolist(), 1.0]
    ranges: list[list[tuple[float, float]]] = [[], [], []]
    for i, start in enumerate(starts):
        ranges[winner[start]].append((edges[i], edges[i + 1]))
    return Comparison(*ranges)


def sorted_scores(scores: ArrayLike, role: str) -> Floats:
    """The scores of one class, ascending; refused unless they are a non-empty row of numbers."""
    values = np.asarray(scores)
    if values.ndim != 1 or not values.size or values.dtype.kind not in "biuf":
        raise InputError(
            f"The {role} scores must be a non-empty one-dimensional array of numbers, "
            f"not one of shape {values.shape} and type {values.dtype}."
        )
    if not np.isfinite(values).all():
        raise InputError(f"The {role} scores contain NaN or infinity. Give finite scores only.")
    return np.sort(values if values.dtype.kind == "f" else values.astype(float))


def _shared_steps(bands: Sequence[Band]) -> Floats:
    if not bands:
        raise InputError("At least one band is needed.")
    if len({band.delta for band in bands}) > 1:
        raise InputError("The bands were computed at different delta. Use the same for all.")
    named = {band.class_names for band in bands} - {UNNAMED}
    if any(names[::-1] in named for names in named):
        raise InputError("The bands protect opposite classes. Protect the same class in all.")
    return np.unique(np.concatenate([band.alpha for band in bands]))
