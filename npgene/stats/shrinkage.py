"""Empirical Bayes shrinkage of the features' separations, which corrects the winner's curse.

The prior of the true separations is the nonparametric maximum likelihood estimate on a grid, fitted
to the binned observations by EM. Where the cohort holds only noise a feature's posterior is near 0
whatever was observed, and a feature far from all others keeps its value. `benchmarks.guarantee`
judges the constants, by the expected errors' bias and the rank intervals' coverage.
"""

import numpy as np
import scipy  # loads `special` on first use

from npgene.arrays import Floats
from npgene.stats.separation import Sizes

# The grid has this many nodes per standard error, and ends so many past the best feature.
_NODES_PER_SE = 3
_MARGIN_IN_SE = 4
# Limits on cost.
_MOST_NODES = 120
_EM_ROUNDS = 60
# EM starts from a prior that falls by e per standard error, and is flat after so many.
_INITIAL_DECAY = 12
# Added in each round, since EM can never revive a node whose mass is 0.
_LEAST_MASS = 1e-9
# Observations under 0 share one bin. This slope keeps their posterior means in order.
_SLOPE_BELOW_ZERO = 1e-3


class Posterior:
    """The distribution of a feature's true separation, as a function of the observed one."""

    def __init__(self, observed: Floats, sizes: Sizes, shared_variance: float = 0) -> None:
        """`shared_variance` is the share of the noise that lifts all good features alike."""
        null_se = float(sizes.standard_error(0.0))
        end = max(float(observed.max()), 0) + _MARGIN_IN_SE * null_se
        self._step = step = max(null_se / _NODES_PER_SE, end / _MOST_NODES)
        self._grid = grid = np.arange(0, end + step, step)

        # In very large cohorts the noise is finer than the grid, and so is the correction.
        true_se = sizes.standard_error(grid) * np.sqrt(1 - shared_variance)
        grid_se = np.maximum(true_se, step)
        self._scale = true_se / grid_se

        # Under one standard error nothing is told apart, so that is all one bin.
        edges = grid[grid >= null_se] + step / 2
        self._centres = np.append(0, edges + step / 2)
        likelihood = _folded_normal_bins(edges, grid, grid_se)
        counts = np.bincount(np.searchsorted(edges, observed), minlength=len(likelihood))

        initial = np.exp(-np.minimum(grid / null_se, _INITIAL_DECAY))
        initial[0] = initial.sum()  # most features are useless
        self._weights = likelihood * _fit_prior(initial, likelihood, counts)  # bins × nodes
        self._weights /= self._weights.sum(axis=1, keepdims=True)

    def mean(self, observed: Floats) -> Floats:
        """The posterior mean, which rises with what was observed."""
        means = np.maximum.accumulate(self._weights @ self._grid)
        shrunk = np.interp(observed, self._centres, means)
        shrunk += np.minimum(observed, 0) * _SLOPE_BELOW_ZERO
        return observed + (shrunk - observed) * self._scale_at(observed) ** 2

    def sd(self, observed: Floats) -> Floats:
        """The posterior SD, widened by a grid step: the fitted prior is spikier than the truth."""
        variances = self._weights @ self._grid**2 - (self._weights @ self._grid) ** 2
        widened = np.sqrt(variances.clip(0) + self._step**2)
        return np.interp(observed, self._centres, widened) * self._scale_at(observed)

    def _scale_at(self, observed: Floats) -> Floats | float:
        """The true standard error over the grid's, which is 1 in all but very large cohorts."""
        if (self._scale == 1).all():
            return 1.0
        return np.interp(observed, self._grid, self._scale)


def _folded_normal_bins(edges: Floats, means: Floats, sds: Floats) -> Floats:
    """Bins × means: the chance of each bin. It is folded, as a feature's direction is learnt."""
    below = scipy.special.ndtr((edges[:, None] - means) / sds)
    below -= scipy.special.ndtr((-edges[:, None] - means) / sds)
    return np.diff(below, axis=0, prepend=0, append=1).clip(1e-300)


def _fit_prior(prior: Floats, likelihood: Floats, counts: np.ndarray) -> Floats:
    """EM for a mixture's weights, in units of features, from each bin's count."""
    occupied = counts > 0
    likelihood = likelihood[occupied]
    counts = counts[occupied].astype(float)
    for _ in range(_EM_ROUNDS):
        marginal = likelihood.dot(prior)
        prior = prior * (counts / marginal).dot(likelihood) + _LEAST_MASS
    return prior
