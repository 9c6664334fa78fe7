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
_PLAIN = 16  # the same for one sample that goes against the rest
_MOST_STRAYS = 0.05  # of the samples; with more, each is placed by itself
_STEADY = 1.5  # standard errors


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
    """Sites × samples: which a sample's site name may mean.

    Where a site is named by its cohort and a column, either part will do.
    """
    whole = Labels(pd.Series(names))
    heads = Labels(pd.Series(names).str.partition(JOINER)[0])
    exact = np.array([whole.among(site.names) for site in sites])
    parts = [[part for name in site.names for part in name.split(JOINER, 1)] for site in sites]
    return np.where(exact.any(axis=0), exact, [heads.among(each) for each in parts])


def best_fits(log_likelihoods: Floats, typical: Bools) -> Fits:
    """From sites × samples, and which samples are typical of each site.

    Unless many are plainly from another, the samples are taken to be from one site, which they show
    together. Those that are typical of none have no say in that.
    """
    relative = log_likelihoods - log_likelihoods.max(axis=0)
    plausible, best = relative > -_CLEAR, relative.argmax(axis=0)
    voters = typical.any(axis=0) if typical.any() else np.ones(len(best), bool)
    common = np.maximum(relative, -_PLAIN)[:, voters].sum(axis=1).argmax()
    strays = (relative[common] < -_PLAIN) & typical[best, np.arange(len(best))]
    if strays.mean() < _MOST_STRAYS:
        leads = (relative[common] - relative)[:, voters & ~strays]
        # A lead must also be steady over the samples, or they may be a mix of similar sites.
        noise = _STEADY * leads.clip(-_PLAIN, _PLAIN).std(axis=1) * np.sqrt(leads.shape[1])
        plausible[:, ~strays] = (leads.sum(axis=1) < np.maximum(noise, _CLEAR))[:, None]
        best[~strays] = common
    return Fits(np.arange(len(relative))[:, None] == best, plausible)
