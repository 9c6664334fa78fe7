"""The sites that a rule knows, and which of them new samples are from."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import Struct

from npgene.arrays import Bools, Floats
from npgene.cohort.labels import Labels
from npgene.cohort.roles import JOINER
from npgene.rule.alignment import Alignment
from npgene.rule.reference import Reference

# A site fits clearly best if it is so much more likely than the next, as a natural logarithm.
# That is about 3,000 times.
_CLEAR = 8


class Site(Struct, frozen=True):
    """A laboratory or platform, or several that could not be told apart."""

    names: list[str]  # none if the rule was made without sites
    scale: str
    zeros_missing: bool
    alignment: Alignment
    reference: Reference

    @property
    def name(self) -> str:
        return ", ".join(self.names)


class Fits(NamedTuple):
    """Sites × samples."""

    best: Bools  # one site for each sample that has any
    plausible: Bools  # those that are not clearly worse, and the best


def named_sites(sites: list[Site], names: np.ndarray) -> Bools:
    """Sites × samples: which a sample's site name may mean. It may leave out a cohort's part."""
    labels = Labels(pd.Series(names))
    spellings = [
        [spelling for name in site.names for spelling in (name, *name.split(JOINER, 1))]
        for site in sites
    ]
    exact = np.array([labels.among(site.names) for site in sites])
    return np.where(exact.any(axis=0), exact, [labels.among(each) for each in spellings])


def best_fits(log_likelihoods: Floats) -> Fits:
    """From sites × samples, with −∞ for a site that a sample cannot be from.

    Unless they are clearly mixed, the samples are taken to be from one site, and show it together.
    """
    relative = log_likelihoods - log_likelihoods.max(axis=0)
    totals = relative.sum(axis=1, keepdims=True)
    if _mixture_log_likelihood(relative) - totals.max() < _CLEAR:
        relative = np.broadcast_to(totals - totals.max(), relative.shape)
    best = np.arange(len(relative))[:, None] == relative.argmax(axis=0)
    return Fits(best, relative > -_CLEAR)


def _mixture_log_likelihood(log_likelihoods: Floats) -> float:
    """At the most likely shares of the sites, by expectation-maximisation."""
    likelihoods = np.exp(log_likelihoods)
    shares = np.full((len(likelihoods), 1), 1 / len(likelihoods))
    for _ in range(30):
        joint = shares * likelihoods
        shares = (joint / joint.sum(axis=0)).mean(axis=1, keepdims=True)
    return float(np.log((shares * likelihoods).sum(axis=0)).sum())
