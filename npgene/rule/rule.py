"""What a classifier and a cascade both are: steps that are tried in turn."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.arguments import SampleColumns
from npgene.cohort.cohort import Cohort, Note
from npgene.cohort.in_memory import cohort_from, layer_like
from npgene.cohort.labels import Labels, has_column
from npgene.errors import InputError, listing
from npgene.rule.file import write_rule
from npgene.rule.labelling import UNKNOWN, Labelling, true_classes
from npgene.rule.model import Scores
from npgene.rule.performance import (
    INDETERMINATE,
    INDETERMINATE_CALL,
    CascadePerformance,
    Performance,
)
from npgene.rule.preparation import Preparation, Specimens

NO_CALL = -1
_ESTIMATED = {"cross-validation": "a cross-validated", "alignment": "an aligned"}


@dataclass(frozen=True)
class Prediction:
    calls: pd.DataFrame  # `sample`, `score`, `call` and, if some sample has no call, the `reason`
    performance: Performance | CascadePerformance | None  # where labels were given
    notes: tuple[Note, ...] = ()


class Calls(NamedTuple):
    classes: Ints  # per sample, numbered from the gravest; or NO_CALL or INDETERMINATE
    reasons: np.ndarray  # why a sample has no call, or a forced one no guarantee; or ""


class Rule:
    """The first step whose score is at or under its threshold makes the call."""

    __slots__ = ()
    alpha: float
    delta: float

    @property
    @abstractmethod
    def steps(self) -> Sequence[Any]:
        """Its `Classifier`s, gravest first."""

    @property
    @abstractmethod
    def class_names(self) -> list[str]:
        """The calls that it can make: each step's, and then the one that is left."""

    @property
    @abstractmethod
    def score_columns(self) -> list[str]:
        """What each step's score is called in a table."""

    @abstractmethod
    def with_steps(self, steps: Sequence[Any]) -> Self:
        """The same kind of rule, made of these."""

    @abstractmethod
    def members(self, labels: Labels, labelling: Labelling) -> list[Bools]:
        """For each of its classes, which of a new cohort's samples are in it."""

    @abstractmethod
    def performance(
        self, truth: Ints, calls: Ints, scores: Floats | None = None
    ) -> Performance | CascadePerformance:
        """From the numbers of the true and the called classes, and the first step's scores."""

    def save(self, path: str | Path) -> None:
        """Write its JSON file."""
        write_rule(self, Path(path))

    def predict(
        self,
        X: Any,
        y: Any = None,
        *,
        protected: Any = None,
        other: Any = None,
        where: Any = None,
        subject: Any = None,
        site: Any = None,
        covariates: Any = None,
        layer: str | None = None,
        force: bool = False,
    ) -> Prediction:
        """Call new samples, as `npgene.predict` does."""
        columns = SampleColumns.of_new_samples(X, y, where, subject, site)
        columns.covariates(covariates)
        cohort = new_cohort(self.steps[0].input, X, columns, layer)
        return self.predict_cohort(cohort, Labelling.of(columns, protected, other), force)

    def predict_cohort(
        self, cohort: Cohort, labelling: Labelling, force: bool = False
    ) -> Prediction:
        """Call a cohort as its files have it, and judge the calls if it has labels."""
        usual, names = self.steps[0].input, self.class_names
        cohort = usual.labelled(cohort)
        truth, groups = self.true_classes(cohort, labelling)
        units, samples = labelling.units(cohort, usual, groups)
        sites = labelling.sites(cohort.samples, usual)
        sites = None if sites is None else sites[units.first_rows]

        scores: list[Scores] = []
        for step in self.steps:  # each is for the samples that the earlier ones cleared
            cleared = self.calls(scores).classes == len(scores) if scores else None
            specimens = Specimens(step.input, cohort, units, sites)
            scores.append(
                _without_doubt(step, step.apply(specimens, force, cleared), cleared, force)
            )
            if step is not self.steps[-1]:  # the first knows most classes, and so the sites best
                sites = step.settled_sites(specimens)
        calls = self.calls(scores)
        called = calls.classes != NO_CALL
        table = {"sample": samples}
        table |= {name: each.values for name, each in zip(self.score_columns, scores, strict=True)}
        table["call"] = np.where(called, np.array(names, object)[calls.classes], np.nan)
        table["call"][calls.classes == INDETERMINATE] = INDETERMINATE_CALL
        if (explained := calls.reasons != "").any():
            table["reason"] = np.where(explained, calls.reasons, np.nan)

        truth = truth[units.first_rows]
        judged = called & (truth != UNKNOWN)
        performance = None
        counts = {
            "rows left out by the filter or for lack of a subject": len(groups) - len(units.rows)
        }
        for why, count in Counter(calls.reasons[~called]).items():
            counts[f"samples without a call: {why}"] = count
        for why, count in Counter(calls.reasons[called & explained]).items():
            counts[f"samples called {why}"] = count
        if kind := _ESTIMATED.get(self.steps[0].evidence):
            counts[f"samples called by {kind} rule, whose errors are estimates"] = called.sum()
        if not all(step.beats_guessing for step in self.steps):
            counts["samples called by a rule that is not shown to beat guessing"] = called.sum()
        if judged.any():
            performance = self.performance(
                truth[judged], calls.classes[judged], scores[0].values[judged]
            )
            trained = self._trained(cohort)[units.first_rows] & judged
            counts["samples trained the rule, so these errors flatter it"] = trained.sum()
            counts["samples in neither class, called but not judged"] = (called & ~judged).sum()
        notes = tuple(Note(what, int(count)) for what, count in counts.items() if count)
        return Prediction(pd.DataFrame(table), performance, cohort.notes + notes)

    def true_classes(self, cohort: Cohort, labelling: Labelling) -> tuple[Ints, np.ndarray]:
        """Per row, its class number or UNKNOWN, and the tissue that its label shows or ""."""
        names, n = self.class_names, len(cohort.samples)
        labels = labelling.labels(cohort.samples, self.steps[0].input)
        if not labels:
            return np.full(n, UNKNOWN), np.full(n, "", object)
        members = dict(zip(names, self.members(labels, labelling), strict=True))
        truth = true_classes(labels, members, required=labelling.column is not None)
        tissues = np.where(labels.blank & (truth == UNKNOWN), "", labels.values)
        if self.steps[0].classes.bounds:  # as in `assign`, a measurement is no tissue
            tissues = np.where(truth == UNKNOWN, tissues, np.array(names, object)[truth])
        return truth, tissues

    def _trained(self, cohort: Cohort) -> Bools:
        """The rows whose values show that they trained any step."""
        known = [step.training.same_values(cohort) for step in self.steps if step.training]
        return np.any(known, axis=0) if known else np.zeros(len(cohort.samples), bool)

    def calls(self, scores: Sequence[Scores]) -> Calls:
        """From the first steps' scores. A step that has no score for a sample ends its search."""
        n = len(scores[0].values)
        classes, reasons = np.full(n, len(scores)), np.full(n, "", object)
        for i, own in enumerate(scores):
            undecided = classes == len(scores)
            reasons = np.where(undecided & (own.reasons != ""), own.reasons, reasons)
            verdicts = self.steps[i].verdicts(own.values)
            classes[undecided & (verdicts == 0)] = i
            classes[undecided & (verdicts == INDETERMINATE)] = INDETERMINATE
            classes[undecided & np.isnan(own.values)] = NO_CALL
        return Calls(classes, reasons)


def new_cohort(
    usual: Preparation,
    X: Any,
    columns: SampleColumns,
    layer: str | None = None,
    scale: str | None = None,
) -> Cohort:
    """From Python. An AnnData is read as the rule's own was, unless it has a new `scale`."""
    values = columns.values
    if not layer and scale in (None, usual.scale):
        layer = layer_like(X, usual.layer)
    if hasattr(X, "obs"):
        values = {name: name for name in usual.columns if has_column(X.obs, name)} | values
    elif isinstance(X, pd.Series):
        X = X.to_frame().T
    return cohort_from(X, layer, scale or "other", values)


def _without_doubt(step: Any, scores: Scores, needed: Bools | None, force: bool) -> Scores:
    """Ask for the site where another that a sample may be from would change its call."""
    scored = ~np.isnan(scores.rivals) & ~np.isnan(scores.values)
    changes = scored & (step.verdicts(scores.rivals) != step.verdicts(scores.values))
    doubtful = changes.any(axis=0) & (True if needed is None else needed)
    if not doubtful.any():
        return scores
    if not force:
        raise InputError(
            f"The values do not show which site the samples are from, and the calls of "
            f"{doubtful.sum():,} depend on that. Name the `site`: {listing(step.site_names, 20)}."
        )
    reasons = np.where(doubtful, "without guarantee: its site is in doubt", scores.reasons)
    return scores._replace(reasons=reasons)
