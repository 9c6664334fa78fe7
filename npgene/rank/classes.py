"""A contrast of several classes, as one study for each class that is protected."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from npgene.cohort.cohort import Cohort, Note
from npgene.cohort.contrast import Contrast, Holdout
from npgene.cohort.labels import Labels, column_of
from npgene.cohort.normalisation import Normaliser
from npgene.cohort.roles import batch_names, rows_where, unusable
from npgene.cohort.scales import decoded
from npgene.cohort.subjects import subjects_of
from npgene.errors import InputError, TooFewToHoldOut, about, listing
from npgene.rank.holdout import draw_from_several, sizes_among_several
from npgene.rank.options import Options
from npgene.rank.settings import FEWEST_SAMPLES, HIGHEST_REACH
from npgene.rank.study import Steps, Study
from npgene.stats.order_statistics import min_sample_size

MOST_CLASSES = 200


class Studies(NamedTuple):
    studies: list[Study]
    notes: list[Note]
    options: Options  # as they are followed


def studies_of(given: Cohort, options: Options) -> Studies:
    """One, or one for `each` label against the rest, or for all but the last of a `priority`.

    A cohort that cannot afford an automatic holdout is cross-validated. If that does not reach an α
    either, the smallest that it does reach is added.
    """
    normaliser = Normaliser(decoded(given), options.normalise)
    try:
        found = _studies(given, normaliser, options)
    except TooFewToHoldOut:
        crossing = replace(options.contrast, holdout=Holdout(cross=True))
        found = _studies(given, normaliser, replace(options, contrast=crossing))
    options = found.options
    if not options.contrast.crosses:
        return found

    def at(alphas: tuple[float, ...]) -> Studies:
        settings = replace(options.settings, alphas=alphas)
        return _studies(given, normaliser, replace(options, settings=settings))

    settings = found.studies[0].settings
    if options.contrast.each:  # the largest class gets its nearest α, and every other one some α
        sizes = _calibration_sizes(at((HIGHEST_REACH,)))  # with those too small to rank so far
        fewest = min_sample_size(HIGHEST_REACH, settings.delta)
        settings = settings.within_reach(max(sizes))
        smallest = min((n for n in sizes if n >= fewest), default=max(sizes))
    else:
        smallest = min(_calibration_sizes(found))
    alphas = settings.within_reach(smallest).alphas
    return found if alphas == options.settings.alphas else at(alphas)


def _calibration_sizes(found: Studies) -> list[int]:
    return [study.samples.calibration.sizes[0] for study in found.studies]


def _studies(given: Cohort, normaliser: Normaliser, options: Options) -> Studies:
    cohort, contrast, settings = normaliser.cohort, options.contrast, options.settings
    if contrast.protected is not None:
        if contrast.rule_in:  # the two thresholds share δ
            settings = replace(settings, delta=settings.delta / 2)
        return Studies([Study(given, normaliser, replace(options, settings=settings))], [], options)
    labels = Labels(column_of(cohort.samples, contrast.column))
    names = labels.select(contrast.priority) if contrast.priority else labels.others()
    if not 2 <= len(names) <= MOST_CLASSES:
        raise InputError(
            f"There must be 2 to {MOST_CLASSES} classes, and there are {listing(names)}."
        )
    units = _units(cohort, contrast, labels, names)
    counts = units["class"].value_counts().reindex(names, fill_value=0)

    notes = []
    others: dict[str, list[str] | None]  # of each protected label; None for all the rest
    if contrast.priority:
        others = {name: names[i + 1 :] for i, name in enumerate(names[:-1])}
        settings = replace(settings, delta=settings.delta / len(others))  # the steps share it
    else:
        least = max(settings.fewest_protected(max(settings.alphas)), FEWEST_SAMPLES)
        left = _left_to_rank(cohort, contrast, units).reindex(names, fill_value=0)
        large = [name for name in names if left[name] >= least] or names
        others = dict.fromkeys(large)
        if small := [name for name in names if name not in others]:
            what = f"labels have under {least} samples to rank on, and are only among the rest"
            notes.append(Note(what, len(small), tuple(small[:5])))

    drawn = None
    if contrast.holdout and contrast.holds_out and not contrast.holdout.column:
        wanted = sizes_among_several(contrast, settings, counts.to_dict(), others)
        subjects = subjects_of(cohort, contrast)[0]
        drawn = np.isin(subjects, draw_from_several(units, wanted, others, settings.seed))

    studies: list[Study] = []
    for number, (name, rest) in enumerate(others.items()):
        own = replace(contrast, protected=name, other=rest, each=False, priority=())
        with about(f"Class {name!r}"):
            own_options = replace(options, contrast=own, settings=settings)
            cascade = Steps(names, studies[0] if studies else None) if contrast.priority else None
            studies.append(Study(given, normaliser, own_options, number, drawn, cascade))
    return Studies(studies, notes, options)


def _left_to_rank(cohort: Cohort, contrast: Contrast, units: pd.DataFrame) -> pd.Series:
    """How many of each class's units a holdout leaves, unless its size is automatic."""
    holdout = contrast.holdout or Holdout()
    if holdout.column:
        units = units[~rows_where(cohort.samples, {holdout.column: holdout.value})[units.index]]
    counts = units["class"].value_counts()
    return counts - ((holdout.fraction or 0) * counts + 0.5).astype(int)


def _units(cohort: Cohort, contrast: Contrast, labels: Labels, names: list[str]) -> pd.DataFrame:
    """The `subject`, `class` and `batch` of each unit that is in use."""
    used = labels.among(names)
    for rows in unusable(cohort, contrast).values():
        used &= ~rows
    batches = batch_names(cohort, contrast)
    columns = {
        "subject": subjects_of(cohort, contrast)[0],
        "class": labels.values,
        "batch": "" if batches is None else batches,
    }
    return pd.DataFrame(columns)[used].drop_duplicates(["subject", "class"])
