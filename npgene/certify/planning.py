"""What a study of a given size can expect, from an AUC alone or from a pilot cohort."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Floats
from npgene.cohort.labels import one_or_more
from npgene.errors import InputError, TooFewToHoldOut, check_count
from npgene.panel.selection import MOST_SAMPLES
from npgene.rank.holdout import a_third
from npgene.rank.settings import FEWEST_SAMPLES, RECOMMENDED_SHARE, Settings
from npgene.rule.classifier import CROSS_EVIDENCE, HOLDOUT_EVIDENCE
from npgene.stats import forecast
from npgene.stats.order_statistics import (
    allowed_misses,
    calibration_sizes,
    check_probability,
    min_sample_size,
    rank_threshold,
)
from npgene.stats.separation import error_and_auc
from npgene.stats.splits import FOLDS

POWER = 0.8  # the chance of reaching the wanted specificity that is enough, by convention
MOST_PLANNED = 10_000  # protected samples
# A table has about these multiples of the smallest size, unless sizes are given.
_MULTIPLES = np.array([1, 1.5, 2, 3, 4, 6, 10, 15])


class Allocation(NamedTuple):
    """How a study uses its samples."""

    evidence: str
    calibration: int  # the protected samples that set the threshold
    misses: float  # how many of those may lie above it
    training: tuple[float, float]  # of each class


@dataclass(frozen=True)
class Pilot:
    """How far a panel parts the classes out of fold, in SD, and from how many samples."""

    separation: float
    standard_error: float
    sizes: tuple[int, int]
    auc: float

    @classmethod
    def of(cls, out_of_fold: Floats, other: Bools) -> Pilot:
        """From repeats × samples."""
        sizes = int((~other).sum()), int(other.sum())
        auc = float(error_and_auc(out_of_fold, other, 0.5)[1].mean())
        least = 0.5 / (sizes[0] * sizes[1])  # half a pair, so that the separation is finite
        d = forecast.separation_of(min(max(auc, least), 1 - least))
        variance = 1 / sizes[0] + 1 / sizes[1] + d * d / (2 * sum(sizes))  # that of Cohen's d
        return cls(d, variance**0.5, sizes, auc)

    def others_beside(self, n_protected: int) -> int:
        return max(round(n_protected * self.sizes[1] / self.sizes[0]), FEWEST_SAMPLES)

    def separations(self, training: tuple[float, float]) -> Floats:
        """Equally likely ones, of a panel that is trained on so many samples."""
        times = _effective(*training) / _effective(*self.sizes) * FOLDS / (FOLDS - 1)
        return forecast.separations(self.separation, self.standard_error, times)


def _effective(n_protected: float, n_other: float) -> float:
    """The harmonic mean of the classes' sizes, of the samples that a panel is chosen on."""
    used = min(MOST_SAMPLES / (n_protected + n_other), 1)
    return used * 2 / (1 / n_protected + 1 / n_other)


@dataclass(frozen=True)
class Wish:
    """What a plan is asked for."""

    holdout: str
    specificity: float | None
    sizes: tuple[int, ...]  # of the protected class; none for a usual range

    @classmethod
    def of(cls, holdout: Any, specificity: Any, sizes: Iterable[int] | None) -> Wish:
        if not isinstance(holdout, str) or holdout not in ("auto", "cross"):
            raise InputError(f"A plan's holdout is 'auto' or 'cross', not {holdout!r}.")
        if specificity is not None:
            check_probability("specificity", specificity, 0.7)
        given = () if sizes is None else tuple(one_or_more(sizes))
        for n in given:
            check_count("Each of the sizes", n, 1, MOST_PLANNED)
        return cls(holdout, specificity, given)


@dataclass(frozen=True)
class Planner:
    """`basis` is the AUC of a fixed score, or a pilot of a study that will choose its own panel."""

    basis: float | Pilot
    alpha: float
    delta: float
    wish: Wish

    def table(self) -> pd.DataFrame:
        """A row per size. Sizes that are too small for any rule have no figures."""
        return pd.DataFrame(map(self._row, self.wish.sizes or self._usual_sizes()))

    def needed(self) -> int | None:
        """The fewest protected samples that give the wanted specificity with `POWER`, if any do."""
        if self.wish.specificity is None:
            return None
        sizes = self._candidates()
        place = bisect_left(sizes, True, key=lambda n: self._row(n)["chance"] >= POWER)
        return sizes[place] if place < len(sizes) else None

    def _usual_sizes(self) -> list[int]:
        sizes = np.array(self._candidates())
        nearest = np.abs(sizes[:, None] - _MULTIPLES * sizes[0]).argmin(axis=0)
        return sorted({*sizes[nearest].tolist(), self.needed() or int(sizes[0])})

    def _candidates(self) -> list[int]:
        """The sizes worth having, which get the evidence that is wished for.

        An exact threshold gains only where it may miss one more.
        """
        least = min_sample_size(self.alpha, self.delta)
        if least > MOST_PLANNED:
            raise InputError(
                f"alpha = {self.alpha:g} needs {least:,} protected samples, and a plan goes up to "
                f"{MOST_PLANNED:,}."
            )
        if not isinstance(self.basis, Pilot):
            return calibration_sizes(self.alpha, self.delta, MOST_PLANNED)
        if self.wish.holdout == "auto":
            least = Settings.of(self.alpha, self.delta).needed_to_certify(self.alpha)
        return list(range(max(least, FEWEST_SAMPLES), max(least, MOST_PLANNED) + 1))

    def _allocation(self, n: int) -> Allocation | None:
        alpha, delta = self.alpha, self.delta
        if n < min_sample_size(alpha, delta):
            return None
        if not isinstance(self.basis, Pilot):
            return Allocation(HOLDOUT_EVIDENCE, n, n - rank_threshold(n, alpha, delta), (0, 0))
        n_other = self.basis.others_beside(n)
        crossed = Allocation(CROSS_EVIDENCE, n, allowed_misses(n, alpha, delta), (n, n_other))
        if self.wish.holdout == "cross":
            return crossed
        try:
            held = Settings.of(alpha, delta).holdout_size(n)
        except TooFewToHoldOut:
            return crossed
        misses = held - rank_threshold(held, alpha, RECOMMENDED_SHARE * delta)
        return Allocation(HOLDOUT_EVIDENCE, held, misses, (n - held, n_other - a_third(n_other)))

    def _row(self, n: int) -> dict[str, Any]:
        basis, specificity = self.basis, self.wish.specificity
        row: dict[str, Any] = {"alpha": self.alpha, "n_protected": n}
        if isinstance(basis, Pilot):
            row["n_other"] = basis.others_beside(n)
        row["evidence"] = None
        row |= dict.fromkeys(forecast.Type2._fields, np.nan)
        if specificity is not None:
            row |= {"specificity": specificity, "chance": 0.0}
        if not (use := self._allocation(n)):
            return row

        if isinstance(basis, Pilot):
            separations = basis.separations(use.training)
        else:
            separations = np.array([forecast.separation_of(basis)])
        type2 = forecast.type2(separations, use.calibration, use.misses)
        row["evidence"] = use.evidence
        row |= {name: round(error, 3) for name, error in type2._asdict().items()}
        if specificity is not None:
            chance = forecast.chance_of(1 - specificity, separations, use.calibration, use.misses)
            row["chance"] = round(chance, 3)
        return row
