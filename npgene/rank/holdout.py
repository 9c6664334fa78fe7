"""Drawing a holdout at random, by the labels alone."""

import math
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from npgene.arrays import Ints
from npgene.cohort.contrast import Contrast
from npgene.cohort.units import Units
from npgene.errors import TooFewToHoldOut
from npgene.rank.settings import FEWEST_SAMPLES, RECOMMENDED_SHARE, Settings
from npgene.stats.order_statistics import calibration_sizes
from npgene.stats.splits import HOLDOUT_STREAM, spread_order


def draw_from_two(contrast: Contrast, settings: Settings, units: Units, rankable: float) -> Ints:
    """The units to hold out, of two classes."""
    if (holdout := contrast.holdout) and holdout.fraction:
        return units.strata.holdout(holdout.fraction, settings.seed)
    n_protected, n_other = units.sizes
    others = a_third(n_other)
    if contrast.rule_in:
        most = n_other - math.ceil(FEWEST_SAMPLES / rankable)
        if not (
            sizes := calibration_sizes(contrast.rule_in, RECOMMENDED_SHARE * settings.delta, most)
        ):
            raise TooFewToHoldOut
        others = min(sizes, key=lambda size: abs(size - n_other / 2))
    drawn = units.strata.holdout_of(
        settings.holdout_size(n_protected, rankable), others, settings.seed
    )
    if n_other - units.other[drawn].sum() < FEWEST_SAMPLES:
        raise TooFewToHoldOut
    return drawn


def sizes_among_several(
    contrast: Contrast, settings: Settings, counts: Mapping[str, int], protected: Collection[str]
) -> dict[str, int]:
    """How many of each class's samples to hold out."""
    if contrast.holdout and contrast.holdout.fraction:
        return {name: int(contrast.holdout.fraction * n + 0.5) for name, n in counts.items()}
    sizes = {name: a_third(n) for name, n in counts.items()}
    too_small = 0
    for name in protected:
        try:
            sizes[name] = settings.holdout_size(counts[name])
        except TooFewToHoldOut:
            # Among `each` label, one may go without a rule, but keeps its ranks.
            too_small += 1
            spare = counts[name] - settings.fewest_protected(max(settings.alphas))
            sizes[name] = max(min(sizes[name], spare), 0)
    if too_small == len(protected) or (too_small and contrast.priority):
        raise TooFewToHoldOut
    return sizes


def draw_from_several(
    units: pd.DataFrame, wanted: dict[str, int], protected: Collection[str], seed: int
) -> Ints:
    """The subjects to hold out, from the `subject`, `class` and `batch` of each unit.

    Subjects are put in a random order, and each class takes the first of its own. Protected classes
    that share subjects stop at the same place. So within such a class, a subject's chance does not
    depend on how many of its tissues were sampled.
    """
    by_subject = units.sort_values("class", kind="stable").groupby("subject")
    subjects = pd.DataFrame(
        {"classes": by_subject["class"].agg(tuple), "batch": by_subject["batch"].first()}
    )
    subjects = subjects.loc[units["subject"].unique()]
    strata = pd.factorize(pd.Series(zip(subjects["classes"], subjects["batch"], strict=True)))[0]
    subjects = subjects.iloc[spread_order(strata, np.random.default_rng([seed, HOLDOUT_STREAM]))]
    places = pd.Series(subjects.index.get_indexer(units["subject"]), units["class"].to_numpy())
    members = {name: np.sort(own.to_numpy()) for name, own in places.groupby(level=0)}

    ends = {
        name: members[name][: wanted[name]].max(initial=-1) for name in members if name in protected
    }
    linked = [set(classes) & set(ends) for classes in subjects["classes"].unique()]
    for name in sorted(ends, key=ends.__getitem__, reverse=True):
        for other in _reachable(name, linked):
            ends[other] = max(ends[other], ends[name])
    held, settled = np.zeros((2, len(subjects)), bool)
    for name, end in ends.items():
        held[members[name][members[name] <= end]] = True
        settled[members[name]] = True

    # The remaining classes fill up with subjects who are in no protected class.
    for name in (name for name in members if name not in ends):
        short = max(wanted[name] - held[members[name]].sum(), 0)
        free = members[name][~held[members[name]] & ~settled[members[name]]]
        held[free[:short]] = True
    return subjects.index[held].to_numpy()


def _reachable(name: str, links: list[set[str]]) -> set[str]:
    """The classes that are linked to this one, directly or through others."""
    found = {name}
    while (more := found.union(*(link for link in links if link & found))) != found:
        found = more
    return found


def a_third(n: int) -> int:
    """Of a class that sets no threshold, how many to hold out; enough stay to rank on."""
    return max(min(round(n / 3), n - FEWEST_SAMPLES), 1)
