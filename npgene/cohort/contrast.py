"""What a contrast compares, as its user states it, and the two classes that this gives."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from npgene.arrays import Bools
from npgene.cohort.follow_up import FollowUp
from npgene.cohort.labels import Labels
from npgene.errors import InputError, listing
from npgene.stats.order_statistics import check_probability

_MOST_NAMED = 3  # labels in the other class's name


@dataclass(frozen=True)
class Holdout:
    """The samples whose `column` has a `value`, a random `fraction`, or else an automatic size.

    With `cross` there is none: every sample trains the rule, and sets its threshold out of fold.
    """

    fraction: float | None = None
    column: str | None = None
    value: Any = None
    cross: bool = False

    def __post_init__(self) -> None:
        if self.fraction is not None:
            check_probability("The holdout's fraction", self.fraction)


@dataclass(frozen=True)
class Contrast:
    column: str
    protected: Any = None  # a label, several, or bounds
    other: Any = None  # the same; by default every other label
    each: bool = False  # protect each label in turn
    priority: Sequence[Any] = ()  # labels from gravest to least grave
    names: Mapping[str, str] = field(default_factory=dict)  # of `protected` and `other`
    where: Mapping[str, Any] = field(default_factory=dict)
    subject: str | None = None
    shared_subjects: bool | None = None  # whether a name that is in two cohorts is one person
    sites: Sequence[str] = ()  # columns: "cohort" if there are several, and then any `site`
    batch: str | None = None
    without_site: str | None = None  # the name of one that is left out, with its subjects
    holdout: Holdout | None = None
    follow_up: FollowUp | None = None  # which then gives `column`
    positive: str = "protected"  # the class that sensitivity and prevalence are of
    prevalence: float | None = None
    rule_in: float | None = None  # the most of the other class that may be called protected

    def __post_init__(self) -> None:
        if [self.protected is not None, bool(self.each), bool(self.priority)].count(True) != 1:
            raise InputError("Give one of `protected`, `each` and `priority`.")
        if self.protected is None and (self.other is not None or self.names):
            key = "names" if self.other is None else "other"
            raise InputError(f"`{key}` needs `protected`. To leave labels out, use `where`.")
        if self.positive not in ("protected", "other"):
            raise InputError(f"`positive` must be 'protected' or 'other', not {self.positive!r}.")
        for key, value in (("prevalence", self.prevalence), ("rule_in", self.rule_in)):
            if value is not None:
                check_probability(key, value, 0.05)
                if self.protected is None:
                    raise InputError(f"`{key}` needs `protected`, and so two classes.")
        if not isinstance(self.names, Mapping) or not all(
            key in ("protected", "other") and isinstance(name, str) and name
            for key, name in self.names.items()
        ):
            raise InputError(
                f"`names` must be like {{'protected': 'high', 'other': 'low'}}, not {self.names!r}."
            )

    @property
    def batches(self) -> list[str]:
        """The columns within which features are ranked. A site is a batch that lasts."""
        return list(dict.fromkeys([*self.sites, *filter(None, [self.batch])]))

    @property
    def crosses(self) -> bool:
        """Whether its rule is cross-validated."""
        return self.holdout is not None and self.holdout.cross

    @property
    def holds_out(self) -> bool:
        """Whether samples are set aside to certify its rules."""
        return self.holdout is not None and not self.holdout.cross

    def labels_in(self, labels: Labels) -> tuple[list[str], list[str]]:
        """Which of a column's labels are the protected class's, and which the other's."""
        protected = labels.select(self.protected)
        others = labels.others(*protected) if self.other is None else labels.select(self.other)
        if both := set(protected) & set(others):
            raise InputError(f"{listing(both)} is both `protected` and `other`. Take it from one.")
        return protected, others

    def classes(self, protected: list[str], others: list[str]) -> Classes:
        """The classes that have these labels."""
        names, bounds = dict(self.names), {}
        for key, wanted in (("protected", self.protected), ("other", self.other)):
            if isinstance(wanted, Mapping):
                bounds[key] = {end: float(limit) for end, limit in wanted.items()}
                names.setdefault(key, f"{self.column} {_in_signs(wanted)}")
        name = names.get("protected") or " or ".join(protected)
        if "protected" in bounds and self.other is None:
            names.setdefault("other", f"not {name}")
        if name == names.get("other") or name in others:
            raise InputError(f"Both classes would be called {name!r}. Change `names`.")
        labels = () if protected == [name] or "protected" in bounds else tuple(protected)
        prevalence = None if self.prevalence is None else float(self.prevalence)
        other_name = names.get("other", "")
        return Classes(name, tuple(others), labels, other_name, bounds, self.positive, prevalence)


@dataclass(frozen=True)
class Classes:
    """What the two classes are called, and which labels are theirs."""

    protected: str
    others: tuple[str, ...]
    protected_labels: tuple[str, ...] = ()  # unless the name is its one label
    other_name: str = ""
    bounds: dict[str, dict[str, float]] = field(default_factory=dict)  # that gave either's labels
    positive: str = "protected"  # or "other"
    prevalence: float | None = None  # of the positive class, where the rule will be used

    @property
    def protected_is_positive(self) -> bool:
        return self.positive == "protected"

    @property
    def mistakes(self) -> tuple[str, str]:
        """What a wrong call does to the protected and to the other class. Nobody flags the ill."""
        return ("missed", "flagged") if self.protected_is_positive else ("misclassified",) * 2

    @property
    def measures(self) -> tuple[str, str]:
        """What the share of right calls is called in each."""
        pair = "sensitivity", "specificity"
        return pair if self.protected_is_positive else (pair[1], pair[0])

    def in_sentences(self, column: str) -> Classes:
        """With names that can follow a count: "grade 3" for the label 3."""

        def spoken(name: str) -> str:
            numeric = re.fullmatch(r"(not )?(-?[\d.]+( or -?[\d.]+)*)", name)
            noun = "class" if column == "y" else column
            return f"{numeric[1] or ''}{noun} {numeric[2]}" if numeric else name

        return replace(self, protected=spoken(self.protected), other_name=spoken(self.other))

    @property
    def other(self) -> str:
        if self.other_name:
            return self.other_name
        few = len(self.others) <= _MOST_NAMED
        return " or ".join(self.others) if few else f"not {self.protected}"

    def among(self, labels: Labels) -> tuple[Bools, Bools]:
        """Which samples of another cohort are in the protected and in the other class."""

        def members(key: str, listed: Sequence[str], name: str) -> Bools:
            own = labels.select(self.bounds[key]) if key in self.bounds else listed
            return labels.among([*own, name])

        protected = members("protected", self.protected_labels, self.protected)
        if set(self.bounds) == {"protected"} and self.other_name == f"not {self.protected}":
            return protected, ~labels.blank & ~protected
        return protected, members("other", self.others, self.other) & ~protected


def _in_signs(bounds: Mapping[str, float]) -> str:
    signs = {"at_least": "≥", "at_most": "≤"}
    return " and ".join(f"{signs[end]} {limit:g}" for end, limit in bounds.items())
