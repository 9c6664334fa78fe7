"""How a rule did on a labelled cohort. Classes are numbered from the gravest."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.contrast import Classes
from npgene.stats.accuracy import Accuracy, Estimate, auc_of
from npgene.stats.summary import ErrorSummary, summarise_calls

INDETERMINATE = -2  # as a call's number
INDETERMINATE_CALL = "indeterminate"


@dataclass(frozen=True, eq=False)
class Performance(ErrorSummary):
    """An error summary with exact two-sided intervals, each of confidence 1 − δ.

    An indeterminate sample is not missed, and not cleared either.
    """

    type1_interval: tuple[float, float]
    type2_interval: tuple[float, float]
    confidence: float
    auc: float
    accuracy: Accuracy = field(repr=False)
    classes: Classes = field(repr=False)  # as sentences name them

    @classmethod
    def of(
        cls,
        truth: Ints,
        calls: Ints,
        scores: Floats | None,
        classes: Classes,
        spoken: Classes,
        three_calls: bool,
        delta: float,
    ) -> Performance:
        other = truth == 1
        summary = summarise_calls(other, calls == 1, [classes.protected, classes.other])
        if three_calls:
            between = np.bincount(truth[calls == INDETERMINATE], minlength=2)
            summary.confusion[classes.protected] -= between
            summary.confusion.insert(1, INDETERMINATE_CALL, between)

        def share(members: Bools, call: int) -> Estimate:
            n = int(members.sum())
            return Estimate.of((calls[members] == call).sum() / n if n else np.nan, n, delta / 2)

        rates = share(~other, 0), share(~other, 1), share(other, 1), share(other, 0)
        accuracy = Accuracy(*rates, classes.protected_is_positive)
        return cls(
            **vars(summary),
            type1_interval=(accuracy.missed.lower, accuracy.missed.upper),
            type2_interval=(accuracy.cleared.rest.lower, accuracy.cleared.rest.upper),
            confidence=1 - delta,
            auc=np.nan if scores is None else auc_of(scores, other),
            accuracy=accuracy,
            classes=spoken,
        )

    @property
    def sensitivity(self) -> float:
        return self.accuracy.sensitivity.value

    @property
    def specificity(self) -> float:
        return self.accuracy.specificity.value

    def __str__(self) -> str:
        accuracy, classes = self.accuracy, self.classes
        rates: dict[str, Any] = {
            "Sensitivity": accuracy.sensitivity,
            "Specificity": accuracy.specificity,
            "AUC": (self.auc,),
            f"Type I error ({classes.protected} {classes.mistakes[0]})": accuracy.missed,
            f"Type II error ({classes.other} {classes.mistakes[1]})": accuracy.cleared.rest,
        }
        if INDETERMINATE_CALL in self.confusion.columns[1:-1]:
            rates[f"{classes.other} called {classes.protected}"] = accuracy.misnamed
            for name, share in zip(
                (classes.protected, classes.other), accuracy.indeterminate, strict=True
            ):
                rates[f"{name} left indeterminate"] = (share,)
        totals = self.confusion.sum(axis=1)
        prevalence, where = classes.prevalence, "a prevalence of"
        if prevalence is None:
            prevalence = totals.iloc[0 if classes.protected_is_positive else 1] / totals.sum()
            where = "this cohort's own mix of"
        for name, value in zip(("PPV", "NPV"), accuracy.predictive_values(prevalence), strict=True):
            rates[f"{name} at {where} {100 * prevalence:.3g}%"] = value

        width = max(map(len, rates))
        lines = [
            f"{name:{width}}  {value:.3f}" + ("  ({:.3f} to {:.3f})".format(*ends) if ends else "")
            for name, (value, *ends) in rates.items()
            if not np.isnan(value)
        ]
        intervals = f"The ranges are {100 * self.confidence:g}% intervals."
        return "\n".join([*lines, intervals, "", str(self.confusion)])


@dataclass(frozen=True, eq=False)
class CascadePerformance:
    """True classes × calls, gravest first, and each class's share that got a less grave call."""

    confusion: pd.DataFrame
    understated: pd.Series

    @classmethod
    def of(cls, truth: Ints, calls: Ints, classes: list[str]) -> CascadePerformance:
        n = len(classes)
        counts = np.bincount(n * truth + calls, minlength=n * n).reshape(n, n)
        rows, columns = pd.Index(classes, name="true"), pd.Index(classes, name="called")
        confusion = pd.DataFrame(counts, rows, columns)
        understated = np.triu(counts, 1).sum(axis=1) / confusion.sum(axis=1)
        return cls(confusion, understated.rename_axis(None).iloc[:-1])

    def __str__(self) -> str:
        shares = self.understated.to_string(float_format="{:.3f}".format, name=False)
        return f"{self.confusion}\n\nCalled less grave than they are:\n{shares}"
