"""Drawing a holdout at random, by the labels alone."""

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Ints
from npgene.cohort.contrast import Contrast, Holdout
from npgene.cohort.units import Units
from npgene.errors import InputError
from npgene.rank.settings import FEWEST_SAMPLES, Settings
from npgene.stats.splits import HOLDOUT_STREAM, spread_order


def draw_from_two(holdout: Holdout, settings: Settings, units: Units, protected: str) -> Ints:
    """The units to hold out, of two classes."""
    if holdout.fraction:
        return units.strata.holdout(holdout.fraction, settings.seed)
    n_protected, n_other = units.sizes
    sizes = settings.holdout_size(n_protected, protected), _a_third(n_other)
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
    units: pd.DataFrame, wanted: dict[str, int], subjects: Ints, seed: int
) -> Bools:
    """The rows to hold out: subjects in a random order, each taken if one of its classes is short.

    `units` has the `subject`, `class` and `batch` of each unit, and `subjects` that of each row.
    """
    strata = pd.factorize(units["class"] + "\t" + units["batch"])[0]
    order = spread_order(strata, np.random.default_rng([seed, HOLDOUT_STREAM]))
    classes, held = units.groupby("subject")["class"].agg(list), []
    for subject in units["subject"].iloc[order].unique():
        if any(wanted[name] > 0 for name in classes[subject]):
            held.append(subject)
            wanted = wanted | {name: wanted[name] - 1 for name in classes[subject]}
    return np.isin(subjects, held)


def _a_third(n: int) -> int:
    """Of a class that sets no threshold, how many to hold out; enough stay to rank on."""
    return max(min(round(n / 3), n - FEWEST_SAMPLES), 1)
