"""The one place where a model gets its threshold, and so becomes a classifier."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from npgene.arrays import Bools, Floats
from npgene.cohort.contrast import Classes
from npgene.cohort.units import Units
from npgene.rule.classifier import CROSS_EVIDENCE, HOLDOUT_EVIDENCE, Classifier, RuleIn, calls_other
from npgene.rule.model import Model
from npgene.rule.preparation import Specimens
from npgene.scorers.functions import ScoreFunction
from npgene.scorers.wording import Interval, gene_rule, protected_intervals, score_rule, under
from npgene.stats.accuracy import Accuracy, Estimate, auc_of
from npgene.stats.order_statistics import (
    allowed_misses,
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
    rule_in: float | None = None  # the α of a second threshold, for the other class
    rule_in_delta: float = 0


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
    def of(cls, model: Model, samples: Specimens) -> HeldOut:
        scores = model.scores(samples).values
        called = ~np.isnan(scores)
        return cls(samples.units, called, scores[called], None)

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

    @property
    def other_size(self) -> int:
        """A subject counts once."""
        return len(np.unique(self.units.subjects[self.called][self.other]))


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
    accuracy: Accuracy
    auc: float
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

    m = held.other_size
    missed = Estimate.of(calls_other(protected, threshold).mean(), n, delta)._replace(upper=bound)
    flagged = Estimate.of(np.mean(~calls_other(others, threshold)), m, delta)
    errors = Errors(bound, missed.value, *flagged, no_call=float(np.mean(~held.called)))
    found, misnamed, rule_in = missed.rest, flagged, None
    if level.rule_in:
        rule_in, most = _rule_in(level.rule_in, level.rule_in_delta, held, threshold)
        found, misnamed = (
            Estimate.of(np.mean(~calls_other(scores, rule_in.threshold)), size, rule_in.own_delta)
            for scores, size in ((protected, n), (others, m))
        )
        misnamed = misnamed._replace(upper=most)
    accuracy = Accuracy(found, missed, flagged.rest, misnamed, naming.classes.protected_is_positive)
    words, intervals = in_words(model, naming, threshold, rule_in)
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
        rule_in=rule_in,
        beats_guessing=errors.beat_guessing,
        **msgspec.structs.asdict(model),
    )
    return Calibrated(classifier, errors, accuracy, auc_of(held.scores, held.other), intervals)


def _rule_in(alpha: float, delta: float, held: HeldOut, first: float) -> tuple[RuleIn, float]:
    """The same threshold with the classes exchanged, and the bound on its error.

    It lies just under its order statistic, since here a tie must go to the other class. If it would
    pass the `first` threshold, that one serves both.
    """
    m, mirrored = held.other_size, -held.by_class[1]
    if held.evidence == HOLDOUT_EVIDENCE:
        errors = m - rank_threshold(m, alpha, delta)
        threshold = math.nextafter(-_below(errors, mirrored), -math.inf)
        bound = min(_tidy(error_upper_bound(errors, m, delta)), alpha)
    else:
        lowest = (
            0 if held.folds and not held.folds.beats_chance else allowed_misses(m, alpha, delta)
        )
        own = -held.own_scores[None, held.other]
        threshold = -_rounded_up(max(_below(lowest, mirrored), _below(lowest, own)) + 1e-9)
        bound = alpha
    return RuleIn(min(threshold, first), alpha, delta, m), bound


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


def in_words(
    model: Model, naming: Naming, threshold: float, rule_in: RuleIn | None
) -> tuple[str, list[Interval] | None]:
    """The rule and, for a single gene, the aligned values that it does not clear."""
    classes = naming.classes.in_sentences(model.input.column)
    words, intervals = _at_or_under(model, naming.scorer, classes.protected, threshold)
    if rule_in and rule_in.threshold < threshold:
        certain = _at_or_under(
            model, naming.scorer, classes.protected, rule_in.threshold, strict=True
        )[0]
        if intervals is None:
            return f"{certain}; else indeterminate when it is {under(threshold)}", None
        words = (
            f"{certain}; else {_at_or_under(model, naming.scorer, 'indeterminate', threshold)[0]}"
        )
    return words, intervals


def _at_or_under(
    model: Model, scorer: str, call: str, threshold: float, strict: bool = False
) -> tuple[str, list[Interval] | None]:
    """A single gene's rule is put in the values of each of its sites."""
    names, covariates = model.symbols or model.genes, model.input.covariates
    if len(names) > 1 or covariates or not isinstance(model.score, ScoreFunction):
        return score_rule(call, names, covariates, scorer, under(threshold, strict)), None
    aligned = protected_intervals(model.score, threshold)
    words: list[str] = []
    for site in model.sites:
        offset, gain = float(site.alignment.offset[0]), float(site.alignment.gain[0])
        intervals = [(offset + gain * low, offset + gain * high) for low, high in aligned]
        own = gene_rule(call, names[0], intervals, model.input.at(site).unit, strict)
        own = own.removeprefix(f"{call} when ") if words else own
        words.append(f"{own} at {site.name}" if len(model.sites) > 1 else own)
    return "; ".join(words), aligned
