"""Bringing a site's values to the scale on which a rule's score was fitted."""

import numpy as np

from npgene.arrays import Bools, Floats
from npgene.cohort.sites import FEWEST_TO_ALIGN
from npgene.errors import InputError
from npgene.scorers.functions import Arrays
from npgene.stats.robust import means
from npgene.stats.site_effects import GAIN_PRIOR


class Alignment(Arrays, frozen=True):
    """Per gene, the site measures `offset + gain * x` where the score expects x."""

    offset: np.ndarray
    gain: np.ndarray

    @classmethod
    def identity(cls, genes: int) -> Alignment:
        return cls(np.zeros(genes), np.ones(genes))

    @classmethod
    def matching(
        cls, centres: Floats, sds: Floats, values: Floats, prior: float = GAIN_PRIOR
    ) -> Alignment:
        """The one that gives these samples × genes about these means and SDs.

        The genes' gains are shrunk towards their common one, by a `prior` of so many samples.
        """
        counts, observed = (~np.isnan(values)).sum(axis=0), means(values, 0)
        variances = np.nansum((values - observed) ** 2, axis=0) / (counts - 1).clip(1)
        varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
        log_gains = np.zeros(len(sds))
        if varies.any():
            found = np.log(variances[varies] / sds[varies] ** 2) / 2
            trust = counts[varies] / (counts[varies] + prior)
            log_gains[:] = found.mean()
            log_gains[varies] += trust * (found - found.mean())
        gain = np.exp(log_gains)
        return cls(observed - gain * centres, gain)

    def aligned(self, values: Floats) -> Floats:
        """From samples × genes at the site."""
        return (values - self.offset) / self.gain

    def measured(self, aligned: Floats) -> Floats:
        """The reverse."""
        return self.offset + self.gain * aligned

    def relative_to(self, other: Alignment) -> Alignment:
        """This site's alignment with the values of another."""
        gain = self.gain / other.gain
        return Alignment(self.offset - gain * other.offset, gain)

    def at(self, genes: Bools) -> Alignment:
        return Alignment(self.offset[genes], self.gain[genes])

    def fits(self, genes: int) -> bool:
        return len(self.offset) == len(self.gain) == genes and bool((self.gain > 0).all())


def check_enough_to_align(n: int, samples: str = "samples of the other class") -> None:
    if n < FEWEST_TO_ALIGN:
        raise InputError(
            f"Moving a rule to another site needs {FEWEST_TO_ALIGN} {samples} there, and better "
            f"20 or more. There are {n}."
        )
