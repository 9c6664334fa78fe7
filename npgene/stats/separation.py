"""The separation d of a feature, for which the type II error is Φ(z − d), z being Φ⁻¹(1 − α).

This is the binormal ROC model with equal variances, in which d is the standardised mean difference.
On this scale an estimate's noise is nearly normal, and depends little on the feature.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy  # loads `special` on first use

from npgene.arrays import Bools, Floats

# These four are empirical. `benchmarks.accuracy` judges them on distributions that are not normal,
# and `benchmarks.cohorts` on real cohorts.
# The weight of the type II error beside the AUC, where the two agree within their noise.
TAIL_WEIGHT = 0.5
# From this many SD of disagreement the AUC loses weight, and one SD later it has none.
_DISAGREEMENT = 2.5
# The SD of the two estimates' difference, as a share of that of an empirical ROC point. It is under
# 1 since they share their samples, and the type II error is smoothed.
_NOISE_SHARE = 0.7
# How far the AUC's separation may exceed the largest that the type II error can show.
_AUC_HEADROOM = 0.5

# The usual continuity correction: no error is taken to be under half a sample.
_FEWEST_ERRORS = 0.5


class Sizes(NamedTuple):
    """α and the classes' sizes, as numbers or as arrays that broadcast with the estimates."""

    alpha: Any
    protected: Any
    other: Any

    def error(self, d: Any) -> Floats:
        """The type II error at a separation."""
        return scipy.special.ndtr(-scipy.special.ndtri(self.alpha) - d)

    def of_error(self, error: Any) -> Floats:
        """The separation that a type II error implies."""
        floor = _FEWEST_ERRORS / self.other
        corrected = np.clip(error, floor, 1 - floor)
        return -scipy.special.ndtri(self.alpha) - scipy.special.ndtri(corrected)

    def of_auc(self, auc: Any) -> Floats:
        """The separation that an AUC implies."""
        most = self.of_error(0) + _AUC_HEADROOM
        return np.clip(np.sqrt(2) * scipy.special.ndtri(auc), -most, most)

    def noise(self, d: Any) -> Floats:
        """The SD of the gap between the separations by the type II error and by the AUC.

        It follows the delta-method variance of an empirical ROC point on the probit scale, which
        has a term p(1 − p) / (n φ(Φ⁻¹(p))²) for each class's error p.
        """
        z_alpha = scipy.special.ndtri(self.alpha)
        most = -scipy.special.ndtri(_FEWEST_ERRORS / self.other)
        z_power = np.clip(z_alpha + d, -most, most)
        power = scipy.special.ndtr(z_power)
        of_protected = self.alpha * (1 - self.alpha) * np.exp(z_alpha * z_alpha) / self.protected
        of_other = power * (1 - power) * np.exp(z_power * z_power) / self.other
        return _NOISE_SHARE * np.sqrt(2 * np.pi * (of_protected + of_other))

    def blend(self, error: Any, auc: Any, tail_weight: Any = TAIL_WEIGHT) -> Floats:
        """A weighted mean of the separations by the type II error and by the AUC.

        The AUC uses every sample, but assumes the binormal model. So the type II error gets all
        the weight where the two differ by more than noise.
        """
        by_auc = self.of_auc(auc)
        gap = self.of_error(error) - by_auc
        beyond_noise = np.clip(np.abs(gap) / self.noise(by_auc) - _DISAGREEMENT, 0, 1)
        return by_auc + gap * (tail_weight + (1 - tail_weight) * beyond_noise)

    def standard_error(self, d: Any) -> Floats:
        """That of `blend`: Cohen's d's large-sample variance, plus the type II error's part."""
        total = self.protected + self.other
        of_cohens_d = 1 / self.protected + 1 / self.other + d * d / (2 * total)
        return np.sqrt(of_cohens_d + (TAIL_WEIGHT * self.noise(d)) ** 2)


def error_and_auc(scores: Floats, other: Bools, alpha: float) -> tuple[Floats, Floats]:
    """Each feature's type II error and AUC, from features × samples of scores without NaN.

    The error is a Harrell-Davis estimate, as smooth as that of a half split. Ties count half.
    """
    protected = np.sort(scores.compress(~other, axis=1))
    others = np.sort(scores.compress(other, axis=1))
    n = protected.shape[1]
    # For each other sample, twice its placement: the number of protected samples below it.
    placements = np.empty(others.shape, np.int64)
    for row, theirs, own in zip(placements, protected, others, strict=True):
        np.add(theirs.searchsorted(own), theirs.searchsorted(own, "right"), out=row)
    shape = (n + 1) * alpha / 2, (n + 1) * (1 - alpha) / 2
    chance_flagged = scipy.special.betainc(*shape, 1 - np.arange(2 * n + 1) / (2 * n))
    return chance_flagged[placements].mean(axis=1), placements.mean(axis=1) / (2 * n)
