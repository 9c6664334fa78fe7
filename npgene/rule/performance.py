"""How a rule did on a labelled cohort. Classes are numbered from the gravest."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from npgene.arrays import Ints
from npgene.stats.order_statistics import error_lower_bound, error_upper_bound
from npgene.stats.summary import ErrorSummary, summarise_calls


@dataclass(frozen=True, eq=False)
class Performance(ErrorSummary):
    """An error summary with exact two-sided intervals, each of confidence 1 − δ."""

    type1_interval: tuple[float, float]
    type2_interval: tuple[float, float]
    confidence: float

    @classmethod
    def of(cls, truth: Ints, calls: Ints, classes: list[str], delta: float) -> Performance:
        summary = summarise_calls(truth == 1, calls == 1, classes)
        (found, missed), (flagged, cleared) = summary.confusion.to_numpy()
        return cls(
            **vars(summary),
            type1_interval=_clopper_pearson(missed, found + missed, delta),
            type2_interval=_clopper_pearson(flagged, flagged + cleared, delta),
            confidence=1 - delta,
        )

    def __str__(self) -> str:
        (a, b), (c, d) = self.type1_interval, self.type2_interval
        intervals = f"type I {a:.3f} to {b:.3f}, type II {c:.3f} to {d:.3f}"
        return f"{super().__str__()}\n\n{100 * self.confidence:g}% intervals: {intervals}"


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


def _clopper_pearson(errors: int, n: int, delta: float) -> tuple[float, float]:
    lower, upper = error_lower_bound(errors, n, delta / 2), error_upper_bound(errors, n, delta / 2)
    return float(lower), float(upper)
