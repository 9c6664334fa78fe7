"""Which rows are of one person, within a cohort and across several."""

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.contrast import Contrast
from npgene.cohort.independence import INDEPENDENT, patient_names
from npgene.cohort.labels import column_of, has_column, is_blank
from npgene.errors import InputError, listing


def subject_column(subject: str | None) -> str | None:
    """The column that `subject` names, if it names one."""
    return None if subject is None or subject.casefold() == INDEPENDENT else subject


def subject_numbers(samples: pd.DataFrame, subject: str | None) -> tuple[Ints, Bools]:
    """A number for each row's subject, and which rows name none."""
    if (name := subject_column(subject)) is None:
        return np.arange(len(samples)), np.zeros(len(samples), bool)
    column = column_of(samples, name)
    numbers, names = pd.factorize(column.str.strip())
    twins = names[names.str.casefold().duplicated(keep=False) & ~is_blank(names.to_series())]
    if len(twins):
        raise InputError(
            f"The subjects {listing(sorted(twins, key=str.casefold), 2)} differ only by case. "
            "Spell them alike if they are one subject, or tell them apart if they are two."
        )
    return numbers, is_blank(column)


def subjects_of(cohort: Cohort, contrast: Contrast) -> tuple[Ints, Bools]:
    """As `subject_numbers`. In joined cohorts, `shared_subjects` says what a shared name means."""
    if not cohort.parts:
        return subject_numbers(cohort.samples, contrast.subject)
    origin = cohort.samples["cohort"].to_numpy()
    numbers, unknown = np.zeros(len(origin), np.int64), np.zeros(len(origin), bool)
    column = subject_column(contrast.subject)
    for name, part in cohort.parts.items():
        if column and not has_column(part.samples, column):
            raise InputError(f"The cohort {name!r} has no column {column!r}, which is `subject`.")
        own = origin == name
        within, unknown[own] = subject_numbers(cohort.samples[own], contrast.subject)
        numbers[own] = numbers.max() + 1 + within

    # The subjects' names decide. Where none is shared, a patient's or a sample's may still be.
    own_names = np.concatenate([part.samples.index for part in cohort.parts.values()])
    patients = patient_names(cohort.samples)
    candidates = [np.where(patients == "", own_names, patients), own_names]
    if column:
        candidates.insert(0, np.where(unknown, "", column_of(cohort.samples, column)))
    for names in candidates:
        keys = comparable(names)
        shared = (pd.Series(origin).groupby(keys).transform("nunique") > 1) & (keys != "")
        if not shared.any():
            continue
        if contrast.shared_subjects is None:
            raise InputError(
                f"The names {listing(pd.unique(names[shared]), 3)} are in several cohorts. Say "
                "`shared_subjects: true` if such a name is one person, and `shared_subjects: "
                "false` if the cohorts merely number their samples alike."
            )
        if contrast.shared_subjects:
            return _linked(numbers, keys, shared.to_numpy()), unknown
    return numbers, unknown


def comparable(names: np.ndarray | pd.Index | pd.Series) -> np.ndarray:
    """Names without what programs change in them: case, punctuation, and R's leading X."""
    plain = pd.Series(np.asarray(names), dtype=str).str.strip().str.casefold()
    plain = plain.str.replace(r"[\W_]", ".", regex=True).str.replace(r"^x(\d)", r"\1", regex=True)
    return plain.to_numpy(object)


def _linked(numbers: Ints, keys: np.ndarray, shared: Bools) -> Ints:
    """The subjects' numbers, made one wherever their rows share a key."""
    from scipy.sparse import coo_array, csgraph

    first = pd.Series(numbers[shared]).groupby(keys[shared]).transform("first").to_numpy()
    size = numbers.max() + 1
    links = coo_array((np.ones(len(first)), (first, numbers[shared])), shape=(size, size))
    return csgraph.connected_components(links, directed=False)[1][numbers].astype(np.int64)
