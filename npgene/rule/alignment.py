"""Bringing another platform's values to the scale on which a rule's score was fitted."""

import numpy as np

from npgene.arrays import Floats
from npgene.errors import InputError
from npgene.rule.reference import CentreAndSD
from npgene.scorers.functions import Arrays

_FEWEST = 5  # samples; with fewer an SD may be off by a factor of two


class Alignment(Arrays, frozen=True):
    """Per gene, the platform measures `offset + gain * x` where the score expects x."""

    offset: np.ndarray
    gain: np.ndarray

    @classmethod
    def identity(cls, genes: int) -> Alignment:
        return cls(np.zeros(genes), np.ones(genes))

    @classmethod
    def matching(cls, expected: list[CentreAndSD], values: Floats) -> Alignment:
        """The one that gives the other class's samples × genes these means and SDs."""
        check_enough_to_align(len(values))
        old_mean, old_sd = np.transpose(expected)
        new_mean, new_sd = np.transpose(means_and_sds(values))
        gain = new_sd / old_sd
        return cls(new_mean - gain * old_mean, gain)

    def aligned(self, values: Floats) -> Floats:
        """From samples × genes on the platform."""
        return (values - self.offset) / self.gain

    def fits(self, genes: int) -> bool:
        return len(self.offset) == len(self.gain) == genes and bool((self.gain > 0).all())


def check_enough_to_align(n_other: int) -> None:
    if n_other < _FEWEST:
        raise InputError(
            f"Moving a rule to another platform needs {_FEWEST} samples of the other class there, "
            f"and better 20 or more. There are {n_other}."
        )


def means_and_sds(values: Floats) -> list[CentreAndSD]:
    """Of each gene, from samples × genes. A constant's SD is 1."""
    known = (gene[np.isfinite(gene)] for gene in values.T)
    return [(float(x.mean()), float(x.std()) or 1.0) if len(x) else (0.0, 1.0) for x in known]
