"""The separation d of a feature, for which the type II error is Φ(z − d), z being Φ⁻¹(1 − α).

On this scale an estimate's noise is nearly normal, and depends little on the feature.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy  # loads `special` on first use

from npgene.arrays import Floats

_BEYOND_NOISE = 2.5


class Sizes(NamedTuple):
    """α and the classes' sizes, as numbers or as arrays that broadcast with the estimates."""

    alpha: Any
    protected: Any
    other: Any

    def error(self, d: Any) -> Floats:
        return scipy.special.ndtr(-scipy.special.ndtri(self.alpha) - d)

    def of_error(self, error: Any) -> Floats:
        """No error is taken to be under half a sample."""
        floor = 0.5 / self.other
        return -scipy.special.ndtri(self.alpha) - scipy.special.ndtri(
            np.clip(error, floor, 1 - floor)
        )

    def of_auc(self, auc: Any) -> Floats:
        """As if the classes were normal with one variance."""
        most = self.of_error(0) + 0.5
        return np.clip(np.sqrt(2) * scipy.special.ndtri(auc), -most, most)

    def noise(self, d: Any) -> Floats:
        """The SD of the gap between the separations by the type II error and by the AUC."""
        z, floor = scipy.special.ndtri(self.alpha), 0.5 / self.other
        most = -scipy.special.ndtri(floor)
        at = np.clip(z + d, -most, most)
        error = scipy.special.ndtr(at)
        first = self.alpha * (1 - self.alpha) * np.exp(z * z) / self.protected
        return 0.7 * np.sqrt(
            2 * np.pi * (first + error * (1 - error) * np.exp(at * at) / self.other)
        )

    def blend(self, error: Any, auc: Any, trust: Any = 0.5) -> Floats:
        """From the AUC, which uses every sample, this share of the way to the type II error's
        own value, and all the way where the two differ by more than noise.
        """
        steady = self.of_auc(auc)
        gap = self.of_error(error) - steady
        beyond = np.clip(np.abs(gap) / self.noise(steady) - _BEYOND_NOISE, 0, 1)
        return steady + gap * (trust + (1 - trust) * beyond)

    def spread(self, d: Any) -> Floats:
        """The standard error of `blend`."""
        steady = 1 / self.protected + 1 / self.other + d * d / (2 * (self.protected + self.other))
        return np.sqrt(steady + self.noise(d) ** 2 / 4)


def tail_and_area(ranks: Floats, other: Any, alpha: float) -> tuple[Floats, Floats]:
    """A smooth type II error and the AUC, from features × samples of scores without NaN."""
    protected, others = (np.sort(ranks.compress(which, axis=1)) for which in (~other, other))
    n = protected.shape[1]
    twice_below = np.empty(others.shape, np.int64)
    for below, p, o in zip(twice_below, protected, others, strict=True):
        np.add(p.searchsorted(o), p.searchsorted(o, "right"), out=below)
    shape = (n + 1) * alpha / 2, (n + 1) * (1 - alpha) / 2
    flagged = scipy.special.betainc(*shape, 1 - np.arange(2 * n + 1) / (2 * n))
    return flagged[twice_below].mean(axis=1), twice_below.mean(axis=1) / (2 * n)
