"""Drawing a holdout at random, by the labels alone."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from npgene.arrays import Ints
from npgene.cohort.contrast import Contrast, Holdout
from npgene.cohort.units import Units
from npgene.errors import InputError
from npgene.rank.settings import FEWEST_SAMPLES, Settings
from npgene.stats.splits import HOLDOUT_STREAM, spread_order


def draw_from_two(
    holdout: Holdout, settings: Settings, units: Units, protected: str, rankable: float
) -> Ints:
    """The units to hold out, of two classes."""
    if holdout.fraction:
        return units.strata.holdout(holdout.fraction, settings.seed)
    n_protected, n_other = units.sizes
    sizes = settings.holdout_size(n_protected, protected, rankable), _a_third(n_other)
    return units.strata.holdout_of(*sizes, settings.seed)


def size_among_several(
    contrast: Contrast, settings: Settings, name: str, n: int, protected: bool
) -> int:
    """How many of the n samples of one class to hold out."""
    if contrast.holdout and contrast.holdout.fraction:
        return int(contrast.holdout.fraction * n + 0.5)
    try:
        return settings.holdout_size(n, name) if protected else _a_third(n)
    except InputError as error:
        if contrast.priority:
            raise InputError(
                f"{name!r} is too small a class for its place in `priority`, unless it comes last. "
                f"{error}"
            ) from None
        # This label gets no rule, but should keep its ranking.
        spare = n - settings.fewest_protected(max(settings.alphas))
        return max(min(_a_third(n), spare), 0)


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


def _a_third(n: int) -> int:
    """Of a class that sets no threshold, how many to hold out; enough stay to rank on."""
    return max(min(round(n / 3), n - FEWEST_SAMPLES), 1)
