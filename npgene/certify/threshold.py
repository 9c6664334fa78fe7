"""The one place where a model gets its threshold, and so becomes a classifier."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from npgene.arrays import Bools, Floats
from npgene.cohort.contrast import Classes
from npgene.cohort.units import Units
from npgene.rule.classifier import CROSS_EVIDENCE, HOLDOUT_EVIDENCE, Classifier, calls_other
from npgene.rule.model import Model
from npgene.rule.preparation import Specimens
from npgene.scorers.functions import ScoreFunction
from npgene.scorers.wording import Interval, gene_rule, protected_intervals, score_rule
from npgene.stats.order_statistics import (
    allowed_misses,
    error_lower_bound,
    error_upper_bound,
    rank_threshold,
)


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


class OutOfFold(NamedTuple):
    """What cross-validation says of the samples that trained a model."""

    scores: Floats  # repeats × samples
    beats_chance: bool


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Scores of samples that did not train what scored them. Those without one set no threshold."""

    units: Units
    called: Bools  # per unit
    own_scores: Floats  # of the called ones, by the model itself
    folds: OutOfFold | None  # None for a holdout

    @classmethod
    def of(cls, model: Model, samples: Specimens, folds: OutOfFold | None = None) -> HeldOut:
        scores = model.scores(samples).values
        called = ~np.isnan(scores)
        return cls(samples.units, called, scores[called], folds)

    @property
    def evidence(self) -> Literal["holdout", "cross-validation"]:
        return CROSS_EVIDENCE if self.folds else HOLDOUT_EVIDENCE

    @property
    def scores(self) -> Floats:
        """Repeats × the called ones. A holdout has one repeat."""
        return self.folds.scores[:, self.called] if self.folds else self.own_scores[None]

    @property
    def other(self) -> Bools:
        return self.units.other[self.called]

    @property
    def by_class(self) -> tuple[Floats, Floats]:
        return self.scores[:, ~self.other], self.scores[:, self.other]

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
    intervals: list[Interval] | None  # of a single gene's aligned values that are called protected


def set_threshold(model: Model, naming: Naming, level: Level, held: HeldOut) -> Calibrated:
    """By the umbrella algorithm, and then half way into any gap between the classes."""
    protected, others = held.by_class
    n, delta = held.calibration_size, level.own_delta
    if held.evidence == HOLDOUT_EVIDENCE:
        misses = n - rank_threshold(n, level.alpha, delta)
        threshold = _below(misses, protected)
        bound = min(_tidy(error_upper_bound(misses, n, delta)), level.alpha)
    else:
        threshold = _cross_validated(held, allowed_misses(n, level.alpha, delta))
        bound = level.alpha
    # This moves it only towards the class that it does not protect, so α still holds.
    if model.lowest_other is not None and model.lowest_other > threshold:
        threshold = (threshold + model.lowest_other) / 2

    flagged = float(np.mean(~calls_other(others, threshold)))
    m = len(np.unique(held.units.subjects[held.called][held.other]))  # a subject counts once
    errors = Errors(
        type1_bound=bound,
        holdout_type1_error=float(calls_other(protected, threshold).mean()),
        holdout_type2_error=flagged,
        holdout_type2_lower=_tidy(error_lower_bound(round(flagged * m, 9), m, delta)),
        holdout_type2_upper=_tidy(error_upper_bound(round(flagged * m, 9), m, delta)),
        no_call=float(np.mean(~held.called)),
    )
    words, intervals = in_words(model, naming, threshold)
    classifier = Classifier(
        rule=words,
        feature=naming.feature,
        kind=naming.kind,
        scorer=naming.scorer,
        classes=naming.classes,
        threshold=threshold,
        evidence=held.evidence,
        alpha=level.alpha,
        delta=level.delta,
        own_delta=level.own_delta,
        certified_together=level.together,
        calibration_size=n,
        beats_guessing=errors.beat_guessing,
        **msgspec.structs.asdict(model),
    )
    return Calibrated(classifier, errors, intervals)


def _cross_validated(held: HeldOut, misses: float) -> float:
    """The threshold of a rule whose own samples set it.

    Among many genes of noise, one can part the classes by luck in every fold, and out-of-fold
    scores then mislead. So a panel that does not beat chance clears none of its samples, and no
    rule misses more of its own than are allowed out of fold.
    """
    if held.folds and not held.folds.beats_chance:
        return _rounded_up(float(max(held.own_scores.max(), held.scores.max())))
    own = held.own_scores[None, ~held.other]
    return _rounded_up(max(_below(misses, held.by_class[0]), _below(misses, own)))


def _below(misses: float, protected: Floats) -> float:
    """The score with so many above it, as a mean over the repeats. A fraction interpolates."""
    descending = -np.sort(-protected, axis=1).mean(axis=0)
    return float(np.interp(misses, np.arange(len(descending)), descending))


def _rounded_up(threshold: float) -> float:
    """To six decimals, beyond which out-of-fold scores depend on the processor."""
    return math.ceil(threshold * 1e6) / 1e6


def _tidy(bound: Floats) -> float:
    """Without the last digits of a Beta quantile, which are rounding error."""
    return round(float(bound), 12)


def in_words(model: Model, naming: Naming, threshold: float) -> tuple[str, list[Interval] | None]:
    """A single gene's rule is put in the values of each of its sites."""
    names, protected = model.symbols or model.genes, naming.classes.protected
    if len(names) > 1 or not isinstance(model.score, ScoreFunction):
        return score_rule(protected, names, naming.scorer, threshold), None
    aligned = protected_intervals(model.score, threshold)
    words: list[str] = []
    for site in model.sites:
        offset, gain = float(site.alignment.offset[0]), float(site.alignment.gain[0])
        intervals = [(offset + gain * low, offset + gain * high) for low, high in aligned]
        own = gene_rule(protected, names[0], intervals, model.input.at(site).unit)
        own = own.removeprefix(f"{protected} when ") if words else own
        words.append(f"{own} at {site.name}" if len(model.sites) > 1 else own)
    return "; ".join(words), aligned
