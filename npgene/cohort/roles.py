"""Each sample's role in a contrast: ranking, holdout, or why it is left out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.contrast import Classes, Contrast
from npgene.cohort.labels import Labels, column_of
from npgene.cohort.scales import scale_of
from npgene.cohort.subjects import subjects_of
from npgene.cohort.units import Units
from npgene.errors import InputError, listing

RANKING, HOLDOUT = "ranking", "holdout"
ONE_CLASS = "its batch has one class"

# From the samples that may be held out and the protected class's name, the units that are.
Draw = Callable[[Units, str], Ints]


@dataclass(frozen=True)
class Assignment:
    """A row per sample: `sample`, `class`, `role`, `other` (a flag), `subject` and any `batch`."""

    table: pd.DataFrame
    classes: Classes

    @property
    def public(self) -> pd.DataFrame:
        return self.table.filter(["sample", "class", "role", "batch"])

    @property
    def left_out(self) -> dict[str, int]:
        """How many samples are left out, for each reason."""
        counts = self.table["role"].value_counts()
        return counts.drop([RANKING, HOLDOUT], errors="ignore").to_dict()

    def units(self, *roles: str) -> Units:
        table = self.table
        batches = table["batch"].to_numpy() if "batch" in table else None
        rows = np.flatnonzero(table["role"].isin(roles))
        return Units.of(rows, table["other"].to_numpy(), table["subject"].to_numpy(), batches)

    def by_batch(self) -> pd.DataFrame:
        """The samples of each class, by batch and role, for the batches that either is in."""
        table = self.table[self.table["role"].isin([RANKING, HOLDOUT, ONE_CLASS])]
        table = table.drop_duplicates(["subject", "other"]).assign(protected=lambda t: ~t["other"])
        return table.groupby(["batch", "role"], as_index=False)[["protected", "other"]].sum()


def assign(
    cohort: Cohort, contrast: Contrast, held: Bools | None = None, draw: Draw | None = None
) -> Assignment:
    """Give each sample its role. The holdout is the rows in `held`, or those that `draw` picks."""
    labels = Labels(column_of(cohort.samples, contrast.column))
    protected, others = contrast.labels_in(labels)
    is_protected, is_other = labels.among(protected), labels.among(others)
    subjects = subjects_of(cohort, contrast)[0]
    batches = batch_names(cohort.samples, contrast.batches)
    roles = np.full(len(cohort.samples), RANKING, object)

    def leave_out(which: Bools, why: str) -> None:
        roles[which & (roles == RANKING)] = why

    leave_out(~is_protected & ~is_other & labels.blank, "no label")
    leave_out(~is_protected & ~is_other, "in neither class")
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
    if batches is not None:
        leave_out(batches == "", "no batch")
        ranking = roles == RANKING
        mixed = set(batches[ranking & is_other]) & set(batches[ranking & is_protected])
        if not mixed:
            raise InputError(
                f"No batch of {listing(contrast.batches)} has both {classes.protected!r} and "
                f"{classes.other!r} samples to rank on, so a gene that follows the class cannot be "
                "told from one that follows the batch. Use a coarser `batch`, or add samples."
            )
        leave_out(~pd.Index(batches).isin(mixed), ONE_CLASS)
    if draw is not None:
        units = Units.of(np.flatnonzero(roles == RANKING), is_other, subjects, batches)
        drawn = draw(units, classes.protected)
        roles[units.rows[np.isin(units.unit, drawn)]] = HOLDOUT

    columns = {"class": labels.values, "role": roles, "other": is_other, "subject": subjects}
    table = pd.DataFrame({"sample": cohort.samples.index, **columns})
    return Assignment(table if batches is None else table.assign(batch=batches), classes)


def unusable(cohort: Cohort, contrast: Contrast) -> dict[str, Bools]:
    """For each reason, the rows that a contrast cannot use whatever their labels."""
    parts = cohort.parts.values() or [cohort]
    no_counts = [(part.totals <= 0) & scale_of(part.reading).counts for part in parts]
    return {
        "filtered out": ~rows_where(cohort.samples, contrast.where),
        "no subject": subjects_of(cohort, contrast)[1],
        "no values": cohort.empty,
        "no counts": np.concatenate(no_counts),
    }


def batch_names(samples: pd.DataFrame, columns: Sequence[str]) -> np.ndarray | None:
    """Each row's batch, from one column or several; "" where it has none."""
    if not columns:
        return None
    labels = [Labels(column_of(samples, column)) for column in columns]
    names = [np.where(each.blank, "", each.values) for each in labels]
    return np.array([" / ".join(filter(None, row)) for row in zip(*names, strict=True)], object)


def rows_where(samples: pd.DataFrame, where: Mapping[str, Any]) -> Bools:
    """The rows that have one of the wanted labels in each of these columns."""
    kept = np.ones(len(samples), bool)
    for column, wanted in where.items():
        labels = Labels(column_of(samples, column))
        kept &= labels.among(labels.select(wanted))
    return kept
