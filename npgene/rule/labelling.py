"""Which rows of a new cohort a rule calls, which it merges, and what their true classes are."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Ints
from npgene.cohort.arguments import SampleColumns
from npgene.cohort.cohort import Cohort
from npgene.cohort.contrast import Classes, Contrast
from npgene.cohort.independence import DONOR, sign_of_cells
from npgene.cohort.labels import Labels, column_of, has_column
from npgene.cohort.roles import JOINER, rows_where, site_names
from npgene.cohort.subjects import subject_column, subject_numbers
from npgene.cohort.units import Units
from npgene.errors import InputError, listing
from npgene.rule.preparation import Preparation

UNKNOWN = -1  # a true class; the known ones are numbered from the gravest


@dataclass(frozen=True)
class Labelling:
    """What a new cohort's columns mean, where that differs from the rule's own cohort."""

    column: str | None = None
    protected: Any = None
    other: Any = None
    subject: str | None = None
    where: Mapping[str, Any] = field(default_factory=dict)
    site: str | None = None  # a column, or else the name of all samples' site

    @classmethod
    def of(cls, columns: SampleColumns, protected: Any, other: Any) -> Labelling:
        return cls(columns.labels, protected, other, columns.subject, columns.where, columns.site)

    @property
    def names_classes(self) -> bool:
        return self.protected is not None or self.other is not None

    def labels(self, samples: pd.DataFrame, usual: Preparation) -> Labels | None:
        """The column that is named, or else the rule's own if the samples have it."""
        if self.column or self.names_classes or has_column(samples, usual.column):
            return Labels(column_of(samples, self.column or usual.column))
        return None

    def sites(self, samples: pd.DataFrame, usual: Preparation) -> np.ndarray | None:
        """Each row's site, or None if none is named. A name goes before the rule's own column."""
        named = self.site and not has_column(samples, self.site)
        column = usual.site if named else self.site or usual.site
        names = np.full(len(samples), "", object)
        if column and has_column(samples, column):
            names = site_names(samples, [column])
        if named:
            return np.where(names == "", self.site or "", f"{self.site}{JOINER}" + names)
        return names if (names != "").any() else None

    def filters(self, samples: pd.DataFrame, usual: Preparation) -> dict[str, Any]:
        """The rule's own `where`, as far as the samples have its columns and labels, and this."""
        own = {name: wanted for name, wanted in usual.where.items() if has_column(samples, name)}
        for name, wanted in own.items():
            if isinstance(wanted, list):
                labels = Labels(column_of(samples, name))
                own[name] = sorted(set(labels.values[labels.among(wanted)]))
            if name not in self.where and not rows_where(samples, {name: own[name]}).any():
                raise InputError(
                    f"The classifier is for samples whose {name!r} is {wanted}, and there is none. "
                    "To take others, name their labels in `where`."
                )
        return {**own, **self.where}

    def labels_of(self, classes: Classes, labels: Labels) -> tuple[list[str], list[str]]:
        """Which of these labels are the protected class's, and which the other's."""
        if self.protected is not None:
            return Contrast(str(labels.column), self.protected, self.other).labels_in(labels)
        protected, others = (sorted(set(labels.values[rows])) for rows in classes.among(labels))
        if self.other is None:
            return protected, others
        return Contrast(str(labels.column), protected, self.other).labels_in(labels)

    def units(self, cohort: Cohort, usual: Preparation, groups: Any) -> tuple[Units, Any]:
        """The rows that are called as one, and the name of each such unit.

        A subject's rows are merged if they are from one site, and in the same one of `groups`.
        """
        samples, subject = cohort.samples, self.subject_in(cohort.samples, usual)
        subjects, unknown = subject_numbers(samples, subject)
        rows = np.flatnonzero(rows_where(samples, self.filters(samples, usual)) & ~unknown)
        if not len(rows):
            raise InputError("No sample is left to call. Check `where` and `subject`.")
        sites = self.sites(samples, usual)
        specimens = groups if sites is None else groups + JOINER + sites
        units = Units.of(
            rows, np.zeros(len(samples), bool), subjects, None, pd.factorize(specimens)[0]
        )
        first = units.first_rows
        if not units.merges or subject is None:
            return units, samples.index[first]

        unlabelled = np.bincount(units.unit, groups[rows] == "")
        if (unlabelled > 1).any() and self._may_be_tissues(cohort, usual):
            raise InputError(
                f"Several unlabelled rows share a {subject!r}, and may be different tissues. As "
                "`subject`, name a column that tells specimens apart, or `none` to call each row."
            )
        names = pd.Series(column_of(samples, subject).to_numpy()[first])
        kinds = pd.Series(specimens[first]).str.strip(JOINER)
        return units, names.mask(names.duplicated(keep=False), names + " (" + kinds + ")")

    def known_subject(self, samples: pd.DataFrame, usual: Preparation) -> str | None:
        """The column that is named, or else the rule's own if the samples have it."""
        has_own = usual.subject and has_column(samples, usual.subject)
        return self.subject or (usual.subject if has_own else None)

    def subject_in(self, samples: pd.DataFrame, usual: Preparation) -> str | None:
        subject = subject_column(self.subject or (usual.subject if usual.merged else None))
        if len(samples) == 1 or subject is None:
            return None
        if not has_column(samples, subject):
            raise InputError(
                f"The classifier calls all rows of one {subject!r} together, and the samples have "
                "no such column. Name the `subject` column, or give `none` if each row is one "
                "subject's."
            )
        return subject

    def _may_be_tissues(self, cohort: Cohort, usual: Preparation) -> bool:
        """Whether a subject's rows may be different specimens, and not cells or replicates."""
        if self.subject not in (None, usual.subject) and not DONOR.fullmatch(self.subject or ""):
            return False
        return usual.paired or not (self.subject or sign_of_cells(cohort))


def true_classes(labels: Labels, members: dict[str, Bools], required: bool) -> Ints:
    """Each row's class number."""
    truth = np.full(len(labels.values), UNKNOWN)
    for number, rows in enumerate(members.values()):
        truth[rows] = number
    if required and (truth == UNKNOWN).all():
        raise InputError(
            f"Column {labels.column!r} has none of {listing(members)}, but "
            f"{listing(pd.unique(labels.values))}. Say which of them is `protected`."
        )
    return truth
