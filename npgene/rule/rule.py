"""What a classifier and a cascade both are: steps that are tried in turn."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Ints
from npgene.cohort.arguments import SampleColumns
from npgene.cohort.cohort import Cohort, Note
from npgene.cohort.in_memory import cohort_from, layer_like
from npgene.cohort.labels import Labels, has_column
from npgene.rule.file import write_rule
from npgene.rule.labelling import UNKNOWN, Labelling, true_classes
from npgene.rule.model import Scores
from npgene.rule.performance import CascadePerformance, Performance

NO_CALL = -1


@dataclass(frozen=True)
class Prediction:
    calls: pd.DataFrame  # `sample`, `score`, `call` and, if some sample has no call, the `reason`
    performance: Performance | CascadePerformance | None  # where labels were given
    notes: tuple[Note, ...] = ()


class Calls(NamedTuple):
    classes: Ints  # per sample, numbered from the gravest, or NO_CALL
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
    def performance(self, truth: Ints, calls: Ints) -> Performance | CascadePerformance:
        """From the numbers of the true and the called classes."""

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
        layer: str | None = None,
        force: bool = False,
    ) -> Prediction:
        """Call new samples, as `npgene.predict` does."""
        columns = SampleColumns(y, where, subject)
        labelling = Labelling(columns.labels, protected, other, columns.subject, columns.where)
        return self.predict_cohort(self.cohort_from(X, columns, layer), labelling, force)

    def cohort_from(
        self, X: Any, columns: SampleColumns, layer: str | None, scale: str | None = None
    ) -> Cohort:
        """An AnnData is read as the rule's own was, unless it has a new `scale`."""
        usual, values = self.steps[0].input, columns.values
        if not layer and scale in (None, usual.scale):
            layer = layer_like(X, usual.layer)
        if hasattr(X, "obs"):
            values = {name: name for name in usual.columns if has_column(X.obs, name)} | values
        elif isinstance(X, pd.Series):
            X = X.to_frame().T
        return cohort_from(X, layer, scale or "other", values)

    def predict_cohort(
        self, cohort: Cohort, labelling: Labelling, force: bool = False
    ) -> Prediction:
        """Call a cohort as its files have it, and judge the calls if it has labels."""
        usual, names = self.steps[0].input, self.class_names
        truth = np.full(len(cohort.samples), UNKNOWN)
        groups = np.full(len(cohort.samples), "", object)
        if labels := labelling.labels(cohort.samples, usual):
            members = dict(zip(names, self.members(labels, labelling), strict=True))
            truth = true_classes(labels, members, required=labelling.column is not None)
            groups = np.where(labels.blank & (truth == UNKNOWN), "", labels.values)
            if self.steps[0].classes.bounds:  # as in `assign`, a measurement is no tissue
                groups = np.where(truth == UNKNOWN, groups, np.array(names, object)[truth])
        units, samples = labelling.units(cohort, usual, groups)

        scores = [self.steps[0].apply(cohort, units, force)]
        for step in self.steps[1:]:  # which is for the samples that the earlier ones cleared
            cleared = self.calls(scores).classes == len(scores)
            scores.append(step.apply(cohort, units, force, among=cleared))
        calls = self.calls(scores)
        called = calls.classes != NO_CALL
        table = {"sample": samples}
        table |= {name: each.values for name, each in zip(self.score_columns, scores, strict=True)}
        table["call"] = np.where(called, np.array(names, object)[calls.classes], np.nan)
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
        if self.steps[0].evidence != "holdout":
            counts["samples called by a cross-validated rule, whose errors are estimates"] = (
                called.sum()
            )
        if not all(step.beats_guessing for step in self.steps):
            counts["samples called by a rule that is not shown to beat guessing"] = called.sum()
        if judged.any():
            performance = self.performance(truth[judged], calls.classes[judged])
            trained = self._trained(cohort)[units.first_rows] & judged
            counts["samples trained the rule, so these errors flatter it"] = trained.sum()
            counts["samples in neither class, called but not judged"] = (called & ~judged).sum()
        notes = tuple(Note(what, int(count)) for what, count in counts.items() if count)
        return Prediction(pd.DataFrame(table), performance, cohort.notes + notes)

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
            classes[undecided & ~self.steps[i].clears(own.values)] = i
            classes[undecided & np.isnan(own.values)] = NO_CALL
        return Calls(classes, reasons)
