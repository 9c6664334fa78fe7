"""The arguments of a Python function that describe samples, as a config's columns do."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import pandas as pd

from npgene.cohort.contrast import Contrast, Holdout
from npgene.cohort.independence import INDEPENDENT
from npgene.cohort.labels import as_text, has_column, one_or_more
from npgene.errors import InputError

_RESERVED = ("subject", "holdout", "where", "batch", "site")


class SampleColumns:
    """Each argument has a value per sample, or names a column of `obs`.

    `values` holds them under the names of the columns that they become, for `cohort_from`. The
    other attributes refer to those names, as a config's keys would.
    """

    def __init__(
        self,
        y: Any,
        where: Any,
        subject: Any,
        batch: Any = None,
        site: Any = None,
        holdout: Any = None,
    ) -> None:
        self.values: dict[str, Any] = {}
        self.labels = None if y is None else self._add(_label_name(y), y)
        self.subject = self._subject(subject)
        self.where = self._where(where)
        self.batch = None if batch is None else self._add("batch", batch)
        self.site = None if site is None else self._add("site", site)
        self.holdout = self._holdout(holdout)

    @classmethod
    def of_new_samples(
        cls, X: Any, y: Any = None, where: Any = None, subject: Any = None, site: Any = None
    ) -> SampleColumns:
        """There `site` may also be the name of all samples' site."""
        if isinstance(site, Real):
            site = as_text([site])[0]
        if not isinstance(site, str) or (hasattr(X, "obs") and has_column(X.obs, site)):
            return cls(y, where, subject, site=site)
        columns = cls(y, where, subject)
        columns.site = site
        return columns

    def contrast(
        self,
        protected: Any = None,
        other: Any = None,
        each: bool = False,
        priority: Any = None,
        names: Mapping[str, str] | None = None,
        positive: str = "protected",
        prevalence: float | None = None,
        rule_in: float | None = None,
    ) -> Contrast:
        if self.labels is None:
            raise InputError("y must give each sample's label.")
        return Contrast(
            self.labels,
            protected,
            other,
            each=each,
            priority=() if priority is None else one_or_more(priority),
            names={} if names is None else names,
            where=self.where,
            subject=self.subject,
            sites=[self.site] if self.site else [],
            batch=self.batch,
            holdout=self.holdout,
            positive=positive,
            prevalence=prevalence,
            rule_in=rule_in,
        )

    def covariates(self, given: Any) -> tuple[str, ...]:
        """Add a DataFrame's columns, or those of `obs` that are named, and return their names."""
        if isinstance(given, pd.Series):
            given = given.to_frame()
        if not isinstance(given, pd.DataFrame):
            names = () if given is None else one_or_more(given)
            if not all(isinstance(name, str) for name in names):
                raise InputError("`covariates` must be a DataFrame, or name columns of `X.obs`.")
            return tuple(self._add(name, name) for name in names)
        for name, column in given.items():
            if str(name) in self.values:
                raise InputError(f"The covariate {str(name)!r} has the name of another argument.")
            self.values[str(name)] = column
        return tuple(map(str, given))

    def _add(self, name: str, given: Any) -> str:
        """A column of `obs` keeps its own name."""
        name = given if isinstance(given, str) else name
        self.values.setdefault(name, given)
        return name

    def _subject(self, given: Any) -> str | None:
        if given is None or (isinstance(given, str) and given.casefold() == INDEPENDENT):
            return given
        return self._add("subject", given)

    def _where(self, given: Any) -> dict[str, Any]:
        if given is None:
            return {}
        if isinstance(given, Mapping):
            return {self._add(name, name): wanted for name, wanted in given.items()}
        self.values["where"] = given
        return {"where": True}

    def _holdout(self, given: Any) -> Holdout | None:
        if given is None:
            return None
        if isinstance(given, Real):
            return Holdout(fraction=float(given))
        if isinstance(given, str) and given in ("auto", "cross"):
            return Holdout(cross=given == "cross")
        return Holdout(column=self._add("holdout", given), value=True)


def _label_name(y: Any) -> str:
    """What the labels are called, in messages and in an exported classifier."""
    name = getattr(y, "name", None)
    return name if isinstance(name, str) and name not in _RESERVED else "y"
