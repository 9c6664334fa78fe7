"""The one place where a model gets its threshold, and so becomes a classifier."""

from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np

from npgene.arrays import Bools, Floats
from npgene.cohort.contrast import Classes
from npgene.cohort.units import Units
from npgene.rule.classifier import Classifier, calls_other
from npgene.rule.model import Model
from npgene.rule.preparation import NewSamples
from npgene.scorers.functions import ScoreFunction
from npgene.scorers.wording import Interval, gene_rule, protected_intervals, score_rule
from npgene.stats.order_statistics import error_lower_bound, error_upper_bound, rank_threshold


class Naming(NamedTuple):
    """What a rule is of."""

    feature: str
    kind: str
    scorer: str
    classes: Classes


class Level(NamedTuple):
    """What a rule's threshold must hold."""

    alpha: float
    delta: float
    own_delta: float  # its part of δ
    together: int  # how many rules share δ


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A model's scores on samples that did not train it. Those without one set no threshold."""

    units: Units
    called: Bools  # per unit
    scores: Floats  # of the called ones

    @classmethod
    def of(cls, model: Model, samples: NewSamples) -> HeldOut:
        scores = model.scores(samples).values
        called = ~np.isnan(scores)
        return cls(samples.matrix.units, called, scores[called])

    @property
    def other(self) -> Bools:
        return self.units.other[self.called]

    @property
    def by_class(self) -> tuple[Floats, Floats]:
        return self.scores[~self.other], self.scores[self.other]

    @property
    def calibration_size(self) -> int:
        """Its protected samples, if it has others to measure the type II error on."""
        return int((~self.other).sum()) if self.other.any() else 0


class Errors(NamedTuple):
    """Named as in the certified table."""

    type1_bound: float
    holdout_type1_error: float
    holdout_type2_error: float
    holdout_type2_lower: float
    holdout_type2_upper: float
    no_call: float

    @property
    def beat_guessing(self) -> bool:
        """The two errors of a guess add up to 1."""
        return self.holdout_type2_upper + self.type1_bound < 1


@dataclass(frozen=True, eq=False)
class Calibrated:
    classifier: Classifier
    errors: Errors
    intervals: list[Interval] | None  # of a single gene's values that are called protected
    left_out: int = 0  # rows that were offered for the threshold, but had trained the model


def set_threshold(model: Model, naming: Naming, level: Level, held: HeldOut) -> Calibrated:
    """By the umbrella algorithm."""
    protected, others = held.by_class
    n, delta = len(protected), level.own_delta
    k = rank_threshold(n, level.alpha, delta)
    threshold = float(np.sort(protected)[k - 1])
    flagged = float(np.mean(~calls_other(others, threshold)))
    m = len(np.unique(held.units.subjects[held.called][held.other]))  # a subject counts once
    errors = Errors(
        type1_bound=min(_tidy(error_upper_bound(n - k, n, delta)), level.alpha),
        holdout_type1_error=float(calls_other(protected, threshold).mean()),
        holdout_type2_error=flagged,
        holdout_type2_lower=_tidy(error_lower_bound(round(flagged * m, 9), m, delta)),
        holdout_type2_upper=_tidy(error_upper_bound(round(flagged * m, 9), m, delta)),
        no_call=float(np.mean(~held.called)),
    )
    words, intervals = _in_words(model, naming, threshold)
    classifier = Classifier(
        rule=words,
        feature=naming.feature,
        kind=naming.kind,
        scorer=naming.scorer,
        classes=naming.classes,
        threshold=threshold,
        evidence="holdout",
        alpha=level.alpha,
        delta=level.delta,
        own_delta=level.own_delta,
        certified_together=level.together,
        calibration_size=n,
        beats_guessing=errors.beat_guessing,
        **msgspec.structs.asdict(model),
    )
    return Calibrated(classifier, errors, intervals)


def _tidy(bound: Floats) -> float:
    """Without the last digits of a Beta quantile, which are rounding error."""
    return round(float(bound), 12)


def _in_words(model: Model, naming: Naming, threshold: float) -> tuple[str, list[Interval] | None]:
    """A single gene's rule is put in the values of its own platform."""
    names, protected = model.symbols or model.genes, naming.classes.protected
    if len(names) > 1 or not isinstance(model.score, ScoreFunction):
        return score_rule(protected, names, naming.scorer, threshold), None
    offset, gain = float(model.alignment.offset[0]), float(model.alignment.gain[0])
    aligned = protected_intervals(model.score, threshold)
    intervals = [(offset + gain * low, offset + gain * high) for low, high in aligned]
    return gene_rule(protected, names[0], intervals, model.input.unit), intervals
