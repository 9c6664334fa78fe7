"""Rows that are not the independent samples that q-values and the guarantee take them for."""

import re

import numpy as np
import pandas as pd

from npgene.arrays import Floats, Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.contrast import Contrast
from npgene.cohort.labels import is_blank
from npgene.cohort.matrix import dense, spread_genes
from npgene.cohort.prepared import Prepared
from npgene.cohort.units import Units
from npgene.errors import InputError

INDEPENDENT = "none"  # as `subject`, says that no two rows share one
# Headings of a column that says whose each sample is.
DONOR = re.compile(
    r"(_|tcga_|bcr_|characteristics ?\[)?"
    r"(donor|patient|subject|individual|participant|person|mouse|animal)"
    r"([_. -]?(id|uuid|identifier|no\.?|nr|num|number|code|barcode|name))?(\]|[:.]ch\d)?"
    r"|case[_. -]?(submitter_)?id|(pat|u?subj|pt)[_. -]?id|orig\.ident",
    re.IGNORECASE,
)
_CELL = re.compile(r"[ACGT]{12}|^(?i:cell)[-_ ]?\d")
_NEIGHBOURS = 6  # on either side, among which a sample's copy is looked for


def check_independent(cohort: Cohort, contrast: Contrast, units: Units) -> None:
    """Refuse rows that are plainly of one person, unless `subject` has settled that."""
    subject = contrast.subject
    if subject and (subject.casefold() == INDEPENDENT or DONOR.fullmatch(subject)):
        return
    if not subject and (why := sign_of_cells(cohort)):
        raise InputError(
            f"The rows look like cells or other repeats of a few donors: {why}. Those are not "
            "independent, so certifying or a q-value needs `subject`: the donor's column, or "
            "`none` to say that the rows are independent."
        )
    samples = cohort.samples.iloc[units.rows]
    columns = {repr(name): samples[name] for name in samples if DONOR.fullmatch(str(name))}
    columns.pop(repr(contrast.column), None)  # as in "patient" against "control"
    if subject:  # which names specimens, and so needs only to keep each patient together
        columns.pop("'orig.ident'", None)  # that may be the project
    elif samples.index.inferred_type == "string" and not samples.index.is_unique:
        columns["sample name"] = samples.index.to_series()
    apart = cohort.parts and contrast.shared_subjects is False
    for what, column in columns.items():
        table = pd.DataFrame(
            {"name": column.str.strip().to_numpy(), "subject": units.subjects[units.unit]}
        )
        table["cohort"] = samples["cohort"].to_numpy() if apart else ""
        table = table[~is_blank(column)].drop_duplicates()
        repeats = table["name"][table.duplicated(["name", "cohort"])]
        if len(repeats):
            raise InputError(
                f"Several rows have the same {what}, such as {repeats.iloc[0]!r}. One person's "
                "samples are not independent, so certifying or a q-value needs `subject`: that "
                "column, or `none` to say that the rows are independent."
            )


def patient_names(samples: pd.DataFrame) -> np.ndarray:
    """Each row's, from the first column of patients that has one for it; "" if none has."""
    names = np.full(len(samples), "", object)
    for heading in samples:
        if DONOR.fullmatch(str(heading)) and heading != "orig.ident":
            names = np.where((names == "") & ~is_blank(samples[heading]), samples[heading], names)
    return names


def sign_of_cells(cohort: Cohort) -> str | None:
    """Why the rows look like single cells, or other repeats of a few donors, if they do."""
    if cohort.parts:
        return next(filter(None, map(sign_of_cells, cohort.parts.values())), None)
    samples = cohort.samples
    for name in filter(DONOR.fullmatch, samples.columns):
        donors = samples[name][~is_blank(samples[name])]
        if len(donors) >= 5 * donors.nunique() > 0:
            return f"{len(donors):,} of them share {donors.nunique():,} values of {name!r}"
    return look_like_cells(cohort)


def look_like_cells(cohort: Cohort) -> str | None:
    """Why the rows look like single cells, by their names or their values, if they do."""
    samples = cohort.samples
    some = slice(None, None, len(samples) // 50 + 1)
    names = samples.index[some]
    if 2 * sum(bool(_CELL.search(str(name))) for name in names) > len(names):
        return f"they have names like {names[0]!r}"
    values = dense(cohort.probe[:, some])
    seen = values > 0
    if len(values) >= 100 and 0 < seen.mean() < 0.5 and not (values < 0).any():
        # However they were normalised, the genes that a cell shows once share its lowest value.
        lowest = values == np.where(seen, values, np.inf).min(axis=0)
        if seen.sum() > 4 * seen.shape[1] and 0.25 < lowest.sum() / seen.sum() < 0.99:
            return "most genes are not seen in a row, and many of the rest once"
    return None


def check_copies(matrix: Prepared) -> None:
    """Refuse two samples whose values are the same, or the same but for rounding."""
    values = dense(matrix.read(spread_genes(matrix, 128, 128 * matrix.shape[1]))).T
    values = np.nan_to_num(values, posinf=0, neginf=0)
    # Samples of few distinct values can be the same by chance.
    telling = np.flatnonzero((np.diff(np.sort(values, axis=1), axis=1) != 0).sum(axis=1) >= 12)
    if len(telling) > _NEIGHBOURS and (pair := _closest(values[telling])) is not None:
        units = matrix.units
        first, second = matrix.cohort.samples.index[units.first_rows[telling[pair]]]
        raise InputError(
            f"The samples {first!r} and {second!r} have the same values, so one is a duplicate. "
            "Remove the duplicates, or give each the same `subject` as its original."
        )


def _closest(values: Floats) -> Ints | None:
    """Two rows that are far closer than rows usually are. Such rows meet in any one direction."""
    values = values - values.mean(axis=0)
    values /= np.where((spread := values.std(axis=0)) > 0, spread, 1)
    order = np.argsort(values @ np.random.default_rng(0).normal(size=values.shape[1]))
    values, n = values[order], len(values)
    gaps = np.full((_NEIGHBOURS, n), np.nan)
    for step, gap in enumerate(gaps, 1):
        apart = values[step:] - values[:-step]
        gap[: n - step] = np.einsum("ij,ij->i", apart, apart)
    step, at = divmod(int(np.nanargmin(gaps)), n)
    close = gaps[step, at] <= 1e-3 * np.nanmedian(gaps)
    return np.sort(order[[at, at + step + 1]]) if close else None
