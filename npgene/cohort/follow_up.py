"""Outcomes in time: whether an event came within a horizon."""

import math
import re
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Floats
from npgene.cohort.cohort import Cohort
from npgene.cohort.labels import Labels, as_text, column_of, has_column, is_blank, numbers_in
from npgene.errors import InputError, listing

EVENT, NO_EVENT, CENSORED = "event", "no event", "censored"

_HAPPENED = re.compile(
    r"1(\.0*)?|true|t|yes|y|event|dead|died|death|deceased|dod|relapsed?|recurred|recurrence"
    r"|progressed|progression|recurred/progressed|metastasis"
)
_DID_NOT = re.compile(
    r"0(\.0*)?|false|f|no|n|no[ _-]?(event|relapse|recurrence)|alive|living|censored|ned"
    r"|(disease|relapse|progression|event)[ _-]?free"
)
_BARE = re.compile(r"(?i)[\d.]+|t(rue)?|f(alse)?|y(es)?|no?")
_SURVIVAL = re.compile(
    r"(?i)(^|[_. -])(os|rfs|dfs|pfs|dss|dmfs|efs|pfi|dfi)($|[_. -])|surviv|^time$"
)
_STATUS = re.compile(r"(?i)status|event|censor|death|dead")


@dataclass(frozen=True)
class FollowUp:
    time: str  # a column, as is `event`
    event: str
    within: float  # the horizon, in the unit of `time`
    event_labels: tuple[str, ...] = ()  # those that mean the event, if they do not say so

    def __post_init__(self) -> None:
        horizon: Any = self.within
        if (
            isinstance(horizon, bool)
            or not isinstance(horizon, Real)
            or not 0 < float(horizon) < math.inf
        ):
            raise InputError(f"The horizon (`within`) must be a positive number, not {horizon!r}.")

    @property
    def column(self) -> str:
        """Of the labels that it gives."""
        return f"{self.event} within {self.within:g}"

    def is_in(self, samples: pd.DataFrame) -> bool:
        return has_column(samples, self.time) and has_column(samples, self.event)

    def read(self, samples: pd.DataFrame) -> tuple[Floats, Floats]:
        """Each row's time, and 1 if it ended in the event or 0 if not; NaN where not known."""
        times = numbers_in(column_of(samples, self.time), f"The time {self.time!r}")
        if (times < 0).any():
            raise InputError(f"The time {self.time!r} is {np.nanmin(times):g} in some sample.")
        return times, self._events(column_of(samples, self.event))

    def labels(self, samples: pd.DataFrame) -> np.ndarray:
        """EVENT, NO_EVENT, CENSORED before the horizon, or "" where that is not known."""
        times, events = self.read(samples)
        early = times < self.within
        cases = (times <= self.within) & (events == 1), early & (events == 0)
        beyond = (times > self.within) | ((times == self.within) & (events == 0))
        return np.select([*cases, beyond], [EVENT, CENSORED, NO_EVENT], "").astype(object)

    def added_to(self, cohort: Cohort) -> Cohort:
        """With a column of its labels."""
        samples = cohort.samples.assign(**{self.column: self.labels(cohort.samples)})
        return replace(cohort, samples=samples)

    def check(self, samples: pd.DataFrame) -> None:
        """Refuse a horizon that leaves a class empty."""
        labels, (times, _) = self.labels(samples), self.read(samples)
        for label, who in ((EVENT, "had the event within"), (NO_EVENT, "was followed beyond")):
            if label not in labels:
                span = f"{np.fmin.reduce(times):g} to {np.fmax.reduce(times):g}"
                raise InputError(
                    f"Nobody {who} the horizon of {self.within:g}. The times in {self.time!r} run "
                    f"from {span}; give `within` in their unit."
                )

    def _events(self, column: pd.Series) -> Floats:
        labels = Labels(column)
        if self.event_labels:
            return np.where(labels.blank, np.nan, labels.among(self.event_labels))
        codes = {text: _code(text) for text in set(labels.values[~is_blank(column)])}
        # In a column named `censored`, some write 1 for the event and some for its absence.
        bare = all(_BARE.fullmatch(text) for text in codes) and "cens" in self.event.casefold()
        if None in codes.values() or bare:
            raise InputError(
                f"The event {self.event!r} is coded {listing(sorted(codes))}, which does not say "
                "what means that it happened. Name that under `event_labels`, or code it as "
                "`event` and `no event`."
            )
        return np.array([codes.get(text, np.nan) for text in labels.values], float)


def event_within(time: Any, event: Any, horizon: float) -> pd.Series:
    """Labels for an outcome in time: "event", "no event", or missing.

    A sample that was censored before the horizon is in neither class, and so is missing.

    Parameters
    ----------
    time
        For each sample, the time of its event or of its last follow-up.
    event
        Whether that was the event: 0 and 1, true and false, or words such as "Dead" and "Alive".
    horizon
        In the unit of `time`.

    Examples
    --------
    >>> event_within([12, 80, 30, 70], ["Dead", "Dead", "Alive", "Alive"], 60).tolist()
    ['event', 'no event', nan, 'no event']
    """
    if np.ndim(time) != 1 or np.shape(time) != np.shape(event):
        raise InputError("`time` and `event` must each have one value for every sample.")
    indexed = [each for each in (time, event) if isinstance(each, pd.Series)]
    if len(indexed) == 2 and not time.index.equals(event.index):
        if not event.index.is_unique or not time.index.isin(event.index).all():
            raise InputError("`time` and `event` have different indexes.")
        event = event[time.index]
    name = getattr(event, "name", None)
    name = name if isinstance(name, str) and name != "time" else "event"
    samples = pd.DataFrame({"time": as_text(time), name: as_text(event)})
    follow_up = FollowUp("time", name, horizon)
    labels = pd.Series(follow_up.labels(samples), indexed[0].index if indexed else None, dtype=str)
    return labels.where(labels.isin([EVENT, NO_EVENT])).rename(follow_up.column)


def check_not_a_survival_time(samples: pd.DataFrame, column: str) -> None:
    """Refuse bounds on one, which would take the patients who were last seen early for events."""
    statuses = [str(name) for name in samples if _STATUS.search(str(name)) and name != column]
    if _SURVIVAL.search(column) and statuses:
        raise InputError(
            f"{column!r} looks like a survival time, and bounds on it would count censored "
            "patients as events. Give the contrast as "
            f"{{time: {column}, event: {statuses[0]}, within: ...}}, or use `npgene.event_within`."
        )


def _code(text: str) -> float | None:
    """cBioPortal writes `1:DECEASED` and `0:LIVING`."""
    word = re.sub(r"^([01]):.*", r"\1", text.strip().casefold())
    return 1 if _HAPPENED.fullmatch(word) else 0 if _DID_NOT.fullmatch(word) else None
