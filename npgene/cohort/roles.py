"""Each sample's role in a contrast: ranking, holdout, or why it is left out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.contrast import Classes, Contrast
from npgene.cohort.follow_up import CENSORED
from npgene.cohort.labels import Labels, column_of
from npgene.cohort.scales import scale_of
from npgene.cohort.subjects import subjects_of
from npgene.cohort.units import Units
from npgene.errors import InputError, listing
from npgene.stats.splits import HOLDOUT_STREAM

RANKING, HOLDOUT = "ranking", "holdout"
ONE_CLASS, NO_BATCH = "its batch has one class", "no batch"
# These cannot be ranked on, but are of the population that a rule is for.
UNRANKABLE = ONE_CLASS, NO_BATCH
JOINER = " / "  # between a cohort, a site and a batch in one name
NEITHER = "in neither class"
TOO_EARLY = "censored before the horizon"
ALIGNS = "aligns its site"
SECOND_SPECIMEN = "another specimen of its subject is in the holdout"

# From the samples that may be held out, and the share of the protected class that can be ranked
# on: the units that are held out.
Draw = Callable[[Units, float], Ints]


@dataclass(frozen=True)
class Assignment:
    """A row per sample, with its `sample` name, `class`, `role`, `subject`, `site` and any `batch`.

    `other` and `calibrates` are flags. `tissue` numbers the labels within which a subject's rows
    are one specimen.
    """

    table: pd.DataFrame
    classes: Classes

    @classmethod
    def of_units(cls, units: Units, n_rows: int, classes: Classes) -> Assignment:
        """Where these specimens are all that is used, as a holdout."""
        used = np.isin(np.arange(n_rows), units.rows)
        other, subjects, tissues = np.zeros(n_rows, bool), *np.zeros((2, n_rows), np.int64)
        other[used], subjects[used] = units.other[units.unit], units.subjects[units.unit]
        tissues[used] = (
            pd.Series(units.subjects).groupby(units.subjects).cumcount().iloc[units.unit]
        )
        columns = {"role": np.where(used, HOLDOUT, NEITHER), "other": other, "subject": subjects}
        return cls(pd.DataFrame(columns | {"tissue": tissues, "calibrates": used}), classes)

    @property
    def public(self) -> pd.DataFrame:
        sites = ["site"] if (self.table["site"] != "").any() else []
        return self.table.filter(["sample", "class", "role", "batch", *sites])

    @property
    def left_out(self) -> dict[str, int]:
        """How many samples are left out, for each reason."""
        counts = self.table["role"].value_counts()
        return counts.drop([RANKING, HOLDOUT], errors="ignore").to_dict()

    def units(self, *roles: str) -> Units:
        """What is ranked on: all of a subject's rows in one class, merged."""
        return self._merged(self.table["role"].isin(roles), None)

    def specimens(self, *roles: str) -> Units:
        """What a rule calls: a subject's tissues stay apart, even within one class."""
        return self._merged(self.table["role"].isin(roles), self.table["tissue"].to_numpy())

    @cached_property
    def calibration(self) -> Units:
        """The specimens that set a threshold and measure its errors: the holdout's, or all."""
        return self._merged(self.table["calibrates"], self.table["tissue"].to_numpy())

    def _merged(self, chosen: pd.Series, tissues: Ints | None) -> Units:
        table = self.table
        batches = table["batch"].to_numpy() if "batch" in table else None
        rows = np.flatnonzero(chosen)
        other, subjects = table["other"].to_numpy(), table["subject"].to_numpy()
        return Units.of(rows, other, subjects, batches, tissues)

    def sparing_to_align(self, rows: Bools, fewest: int) -> Assignment:
        """Where the other class sets a threshold too, a quarter of it in these rows sets none.

        Those samples, and at least `fewest` at each site, are left to align the site.
        """
        table = self.table
        offered = table["calibrates"] & table["other"] & rows
        spared = []
        for _, subjects in table["subject"][offered].groupby(table["site"]):
            distinct = subjects.unique()
            count = min(max(len(distinct) // 4, fewest), len(distinct))
            spared += distinct[np.linspace(0, len(distinct) - 1, count).astype(int)].tolist()
        aligns = offered & table["subject"].isin(spared)
        table = table.assign(role=table["role"].mask(aligns, ALIGNS))
        return replace(self, table=table.assign(calibrates=table["calibrates"] & ~aligns))

    def by_batch(self) -> pd.DataFrame:
        """The samples of each class, by batch and role, for the batches that either is in."""
        table = self.table[self.table["role"].isin([RANKING, HOLDOUT, ONE_CLASS])]
        table = table.drop_duplicates(["subject", "other"]).assign(protected=lambda t: ~t["other"])
        return table.groupby(["batch", "role"], as_index=False)[["protected", "other"]].sum()


def assign(
    cohort: Cohort,
    contrast: Contrast,
    held: Bools | None = None,
    draw: Draw | None = None,
    seed: int = 0,
) -> Assignment:
    """Give each sample its role. The holdout is the rows in `held`, or those that `draw` picks."""
    labels = Labels(column_of(cohort.samples, contrast.column))
    protected, others = contrast.labels_in(labels)
    is_protected, is_other = labels.among(protected), labels.among(others)
    subjects = subjects_of(cohort, contrast)[0]
    sites, batches = site_names(cohort.samples, contrast.sites), batch_names(cohort, contrast)
    roles = np.full(len(cohort.samples), RANKING, object)

    def leave_out(which: Bools, why: str) -> None:
        roles[which & (roles == RANKING)] = why

    leave_out(~is_protected & ~is_other & labels.blank, "no label")
    if contrast.follow_up:
        leave_out(labels.among([CENSORED]) & rows_where(cohort.samples, contrast.where), TOO_EARLY)
    leave_out(~is_protected & ~is_other, NEITHER)
    for why, which in unusable(cohort, contrast).items():
        leave_out(which, why)
    used = roles == RANKING
    classes = contrast.classes(protected, sorted(set(labels.values[used & is_other])))
    if not (used & is_protected).any() or not classes.others:
        left = "no sample" if classes.others else "no other class than that"
        raise InputError(
            f"Ranking needs two classes, but among the samples in use column {contrast.column!r} "
            f"has {left} labelled {classes.protected!r}. Check the labels, `other` and `where`."
        )

    if held is not None:
        roles[used & held] = HOLDOUT
        leave_out(np.isin(subjects, subjects[roles == HOLDOUT]), "subject is in the holdout")
        if (used & ~held).any() and not (roles == RANKING).any():
            raise InputError(
                "Nothing is left to rank on: every ranking sample's subject is in the holdout. "
                "Use `holdout: auto`, which keeps each subject on one side."
            )
    if draw is not None:  # before batches have a say, or the holdout would miss part of a class
        left = roles == RANKING
        rankable = left if batches is None else _in_mixed_batches(batches, left, is_other)
        share = (rankable & is_protected).sum() / (left & is_protected).sum()
        units = Units.of(np.flatnonzero(left), is_other, subjects, batches)
        if share:
            drawn = draw(units, share)
            roles[units.rows[np.isin(units.unit, drawn)]] = HOLDOUT
    if batches is not None and (roles == RANKING).any():
        leave_out(batches == "", NO_BATCH)
        leave_out(~_in_mixed_batches(batches, roles == RANKING, is_other), ONE_CLASS)
        if not (roles == RANKING).any():
            raise InputError(
                f"No batch of {listing(contrast.batches)} has both {classes.protected!r} and "
                f"{classes.other!r} samples to rank on, so a gene that follows the class cannot be "
                "told from one that follows the batch. Merge some, fill in blank ones, or add "
                "samples."
            )

    # Bounds cut a measurement, whose values are no kinds of tissue.
    tissues = is_other.astype(np.int64) if classes.bounds else pd.factorize(labels.values)[0]
    numbers = pd.factorize(sites)[0]  # a rule calls what one site measured
    tissues = tissues * (numbers.max() + 1) + numbers
    calibrates = pd.Index(roles).isin([RANKING, *UNRANKABLE] if contrast.crosses else [HOLDOUT])
    for members in (is_protected, is_other) if contrast.rule_in else (is_protected,):
        further = _further_specimens(np.flatnonzero(calibrates & members), subjects, tissues, seed)
        calibrates[further] = False
    roles[(roles == HOLDOUT) & ~calibrates] = SECOND_SPECIMEN

    columns = {"class": labels.values, "role": roles, "other": is_other, "subject": subjects}
    columns |= {"tissue": tissues, "calibrates": calibrates, "site": sites}
    table = pd.DataFrame({"sample": cohort.samples.index, **columns})
    return Assignment(table if batches is None else table.assign(batch=batches), classes)


def _in_mixed_batches(batches: np.ndarray, among: Bools, is_other: Bools) -> Bools:
    """Those of these rows whose batch has both classes among them."""
    mixed = set(batches[among & is_other]) & set(batches[among & ~is_other])
    return among & pd.Index(batches).isin(mixed - {""})


def _further_specimens(rows: Ints, subjects: Ints, tissues: Ints, seed: int) -> Ints:
    """Of these rows, all but those of one random tissue of each subject.

    The samples that set a threshold must be independent, and each like one that will be called.
    """
    if not len(rows):
        return rows
    specimen = pd.factorize(subjects[rows] * (tissues.max() + 1) + tissues[rows])[0]
    lots = np.random.default_rng([seed, HOLDOUT_STREAM]).permutation(len(rows))[specimen]
    winning = pd.Series(lots).groupby(subjects[rows]).transform("min").to_numpy()
    return rows[lots != winning]


def unusable(cohort: Cohort, contrast: Contrast) -> dict[str, Bools]:
    """For each reason, the rows that a contrast cannot use whatever their labels."""
    parts = cohort.parts.values() or [cohort]
    no_counts = [(part.totals <= 0) & scale_of(part.reading).counts for part in parts]
    subjects, no_subject = subjects_of(cohort, contrast)
    filtered = ~rows_where(cohort.samples, contrast.where)
    if contrast.without_site is not None:
        there = site_names(cohort.samples, contrast.sites) == contrast.without_site
        filtered |= np.isin(subjects, subjects[there])
    return {
        "filtered out": filtered,
        "no subject": no_subject,
        "no values": cohort.empty,
        "no counts": np.concatenate(no_counts),
    }


def site_names(samples: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """Each row's site; "" where it has none."""
    names, blank = np.full(len(samples), "", object), np.zeros(len(samples), bool)
    for i, column in enumerate(columns):
        labels = Labels(column_of(samples, column))
        names = names + JOINER + labels.values if i else labels.values
        blank |= labels.blank
    return np.where(blank, "", names)


def batch_names(cohort: Cohort, contrast: Contrast) -> np.ndarray | None:
    """Each row's batch, within its site; "" where it has none."""
    if not contrast.batches:
        return None
    sites = site_names(cohort.samples, contrast.sites)
    within = site_names(cohort.samples, contrast.batches)
    return np.where(within == "", sites, within)


def rows_where(samples: pd.DataFrame, where: Mapping[str, Any]) -> Bools:
    """The rows that have one of the wanted labels in each of these columns."""
    kept = np.ones(len(samples), bool)
    for column, wanted in where.items():
        labels = Labels(column_of(samples, column))
        kept &= labels.among(labels.select(wanted))
    return kept
