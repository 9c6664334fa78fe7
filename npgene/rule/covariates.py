"""Columns of the sample sheet that are part of a panel's score."""

import numpy as np
import pandas as pd
from msgspec import Struct

from npgene.arrays import Floats, Ints
from npgene.cohort.labels import Labels, column_of, has_column, is_blank, numbers_in
from npgene.errors import InputError, listing
from npgene.scorers.functions import Clipped

_MOST_LEVELS = 20
_FEWEST_JUDGED = 10  # samples, whose share of missing values says something of a cohort
_MORE_MISSING = 0.5  # than in training; then the column was not recorded


class Covariate(Struct, frozen=True):
    """A number is one term of the score, and a category has one for each level."""

    name: str
    levels: list[str]  # none for a number
    low: float  # beyond these, a number is taken to be a mistake or in another unit
    high: float
    missing: float  # the share of training samples without it

    @classmethod
    def of(cls, name: str, everyone: pd.DataFrame, training: pd.DataFrame) -> Covariate:
        if not has_column(everyone, name):
            raise InputError(
                f"The covariate {name!r} is no column of the samples. They have "
                f"{listing(everyone, 30)}."
            )
        column, labels = column_of(everyone, name), Labels(column_of(training, name))
        levels, missing = sorted(set(labels.values[~labels.blank])), float(labels.blank.mean())
        if len(levels) < 2:
            raise InputError(f"The covariate {name!r} does not vary. Leave it out.")
        if pd.to_numeric(column[~is_blank(column)], errors="coerce").notna().mean() > 0.5:
            try:
                numbers_in(column, f"The covariate {name!r}")
            except InputError as error:
                raise InputError(f"{error} For categories, give every one a name.") from None
            values = numbers_in(column_of(training, name), name)
            low, high = float(np.nanmin(values)), float(np.nanmax(values))
            below = low / 2 if low > 0 else low - (high - low) / 2
            return cls(name, [], below, 2 * high - low, round(missing, 4))
        if len(levels) > _MOST_LEVELS:
            raise InputError(
                f"The covariate {name!r} has {len(levels):,} levels, such as {listing(levels, 3)}. "
                f"Make it a number, or merge them to at most {_MOST_LEVELS}."
            )
        return cls(name, levels, 0, 1, round(missing, 4))

    @property
    def terms(self) -> list[str]:
        return [f"{self.name} = {level}" for level in self.levels] or [self.name]

    def read(self, samples: pd.DataFrame) -> tuple[Floats, np.ndarray]:
        """Rows × terms, with NaN where it is missing; and why a row can have no score, or ""."""
        if not has_column(samples, self.name):
            raise InputError(
                f"The classifier needs the covariate {self.name!r}. Give it in the sample sheet "
                "or, from Python, in `X.obs` or as `covariates`."
            )
        column = column_of(samples, self.name)
        labels = Labels(column)
        if self.levels:
            values = np.column_stack([labels.among([level]) for level in self.levels]) * 1.0
            unknown = ~values.any(axis=1)
        else:
            values = numbers_in(column, f"The covariate {self.name!r}")[:, None]
            unknown = (values[:, 0] < self.low) | (values[:, 0] > self.high)
        reasons = np.full(len(samples), "", object)
        reasons[unknown & ~labels.blank] = f"{self.name} is unlike any that the classifier saw"
        reasons[labels.blank & (not self.missing)] = f"{self.name} is missing"
        return np.where(labels.blank[:, None], np.nan, values), reasons


class Covariates(Struct, frozen=True):
    columns: list[Covariate]
    score: Clipped  # of their terms; it is added to the genes' score

    def __post_init__(self) -> None:
        if len(self.score.weights) != sum(len(each.terms) for each in self.columns):
            raise ValueError("its covariates do not fit their weights")

    def scores(self, samples: pd.DataFrame, rows: Ints) -> tuple[Floats, np.ndarray]:
        """Of these rows, and why one should have none, or ""."""
        values, reasons = terms_of(self.columns, samples.iloc[rows])
        return self.score.score(np.where(np.isnan(values), self.score.fill, values)), reasons

    def objection(self, samples: pd.DataFrame, rows: Ints) -> str | None:
        """Why these rows, as a whole, lack what the rule's own samples had."""
        firsts = np.cumsum([0, *(len(each.terms) for each in self.columns)])
        for each, first in zip(self.columns, firsts, strict=False):
            values, reasons = each.read(samples.iloc[rows])
            low, high = self.score.low[first], self.score.high[first]
            lacking = ~((low <= values[:, 0]) & (values[:, 0] <= high)) | (reasons != "")
            if len(rows) >= _FEWEST_JUDGED and lacking.mean() > each.missing + _MORE_MISSING:
                known = listing(each.levels) or f"{low:g} to {high:g}"
                return (
                    f"In {lacking.mean():.0%} of the samples the covariate {each.name!r} is "
                    f"missing, or not as the classifier knows it ({known})."
                )
        return None


def terms_of(columns: list[Covariate], samples: pd.DataFrame) -> tuple[Floats, np.ndarray]:
    """`Covariate.read` of them all."""
    values: list[Floats] = [np.empty((len(samples), 0))]
    reasons = np.full(len(samples), "", object)
    for each in columns:
        own, why = each.read(samples)
        values.append(own)
        reasons = np.where(reasons == "", why, reasons)
    return np.hstack(values), reasons
