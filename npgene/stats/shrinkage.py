"""What is left of a feature's separation on new samples, judging by all features of the cohort.

The distribution of true separations is fitted to the observed ones by maximum likelihood (empirical
Bayes). A feature's posterior under it allows for having been picked: where the cohort holds only
noise it is near 0 whatever was observed, and a feature far from all others keeps its value.
"""

import numpy as np
import scipy  # loads `special` on first use

from npgene.arrays import Floats
from npgene.stats.separation import Sizes

_NODES, _ROUNDS = 120, 60


class Posterior:
    def __init__(self, observed: Floats, sizes: Sizes, shared: float = 0) -> None:
        """`shared` is the part of the noise's variance that lifts all good features alike."""
        least, top = float(sizes.spread(0.0)), max(float(observed.max()), 0)
        self.step = step = max(least / 3, (top + 4 * least) / _NODES)
        self.truths = np.arange(0, top + 4 * least + step, step)
        # In very large cohorts the noise is finer than the grid, and so is the correction.
        real = sizes.spread(self.truths) * np.sqrt(1 - shared)
        spread = np.maximum(real, step)
        self._scale = real / spread
        # A feature's direction is learnt, so noise is folded. Under 1 SE nothing is told apart.
        edges = self.truths[self.truths >= least][:, None] + step / 2
        below = scipy.special.ndtr((edges - self.truths) / spread)
        below -= scipy.special.ndtr((-edges - self.truths) / spread)
        chances = np.diff(below, axis=0, prepend=0, append=1).clip(1e-300)  # bins × truths
        self._bins = np.append(0, edges[:, 0] + step / 2)
        counts = np.bincount(np.searchsorted(edges[:, 0], observed), minlength=len(chances))

        prior, used = np.exp(-np.minimum(self.truths / least, 12)), counts > 0
        prior[0] = prior.sum()
        counts, seen = counts[used].astype(float), chances[used]
        for _ in range(_ROUNDS):
            prior = prior * (counts / seen.dot(prior)).dot(seen) + 1e-9
        self._weights = chances * prior
        self._weights /= self._weights.sum(axis=1, keepdims=True)

    def mean(self, observed: Floats) -> Floats:
        """Rises with what was observed."""
        means = np.maximum.accumulate(self._weights @ self.truths)
        shrunk = np.interp(observed, self._bins, means) + np.minimum(observed, 0) * 1e-3
        return observed + (shrunk - observed) * np.interp(observed, self.truths, self._scale) ** 2

    def sd(self, observed: Floats) -> Floats:
        variances = self._weights @ self.truths**2 - (self._weights @ self.truths) ** 2
        # The fitted distribution is spikier than the true one.
        sd = np.interp(observed, self._bins, np.sqrt(variances.clip(0) + self.step**2))
        return sd * np.interp(observed, self.truths, self._scale)
