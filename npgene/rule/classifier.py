"""The two kinds of rule: one classifier, and a cascade of them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Final, Literal

import msgspec
import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.contrast import Classes
from npgene.cohort.labels import Labels
from npgene.errors import InputError
from npgene.rule.file import Count, Probability, read_rule
from npgene.rule.labelling import Labelling
from npgene.rule.model import Model
from npgene.rule.performance import INDETERMINATE, CascadePerformance, Performance
from npgene.rule.rule import Rule

HOLDOUT_EVIDENCE: Final = "holdout"
CROSS_EVIDENCE: Final = "cross-validation"
ALIGNMENT_EVIDENCE: Final = "alignment"


class RuleIn(msgspec.Struct, frozen=True):
    """A second threshold, which protects the other class."""

    threshold: float  # a score above it, and not above the first, is indeterminate
    alpha: Probability  # the most of the other class that is called protected
    own_delta: Probability
    calibration_size: Count


class Classifier(Model, Rule, frozen=True):
    """A few genes, their score, a threshold, and the evidence for its errors.

    It holds all that is needed to call new samples. Its attributes are the keys of its file.
    """

    rule: str  # in words
    feature: str
    kind: str
    scorer: str
    classes: Classes
    threshold: float

    evidence: Literal[
        "holdout", "cross-validation", "alignment"
    ]  # only a holdout gives a guarantee
    alpha: Probability
    delta: Probability  # the chance that any of the rules certified together breaks α
    own_delta: Probability  # this rule's part of that
    certified_together: Count
    calibration_size: Count
    rule_in: RuleIn | None = None
    beats_guessing: bool = True  # False if the holdout did not show that

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.classes.others or self.classes.protected in ("", *self.classes.others):
            raise ValueError("it needs two classes")

    @classmethod
    def load(cls, path: str | Path) -> Any:
        """A `Classifier`, or a `Cascade` if the file holds one."""
        return read_rule(Path(path), cls, Cascade)

    def clears(self, scores: Floats) -> Bools:
        """Which of these scores are called the other class."""
        return calls_other(scores, self.threshold)

    def verdicts(self, scores: Floats) -> Ints:
        """Of each score: 0 for the protected class, 1 for the other, or INDETERMINATE."""
        between = calls_other(scores, self.rule_in.threshold) if self.rule_in else False
        return np.where(self.clears(scores), 1, np.where(between, INDETERMINATE, 0))

    @property
    def steps(self) -> list[Classifier]:
        return [self]

    @property
    def class_names(self) -> list[str]:
        return [self.classes.protected, self.classes.other]

    @property
    def score_columns(self) -> list[str]:
        return ["score"]

    def with_steps(self, steps: Sequence[Classifier]) -> Classifier:
        return steps[0]

    def members(self, labels: Labels, labelling: Labelling) -> list[Bools]:
        return [labels.among(each) for each in labelling.labels_of(self.classes, labels)]

    def performance(self, truth: Ints, calls: Ints, scores: Floats | None = None) -> Performance:
        spoken = self.classes.in_sentences(self.input.column)
        three_calls = self.rule_in is not None
        return Performance.of(truth, calls, scores, self.classes, spoken, three_calls, self.delta)


class Cascade(msgspec.Struct, Rule, frozen=True):
    """Calls the first class whose classifier says so, and the `last` if none does."""

    cascade: Annotated[list[Classifier], msgspec.Meta(min_length=1)]  # gravest first
    last: str
    alpha: Probability
    delta: Probability

    @property
    def classes(self) -> list[str]:
        return self.class_names

    @property
    def genes(self) -> list[str]:
        return list(dict.fromkeys(gene for step in self.cascade for gene in step.genes))

    @property
    def steps(self) -> list[Classifier]:
        return self.cascade

    @property
    def class_names(self) -> list[str]:
        return [*(step.classes.protected for step in self.cascade), self.last]

    @property
    def score_columns(self) -> list[str]:
        return [f"score_{step.classes.protected}" for step in self.cascade]

    def with_steps(self, steps: Sequence[Classifier]) -> Cascade:
        delta = round(sum(step.delta for step in steps), 12)
        return Cascade(list(steps), self.last, steps[0].alpha, delta)

    def members(self, labels: Labels, labelling: Labelling) -> list[Bools]:
        if labelling.names_classes:
            raise InputError(
                "A cascade has several classes, so it takes no `protected` or `other`. Spell the "
                f"labels as it does: {', '.join(self.class_names)}."
            )
        return [labels.among([name]) for name in self.class_names]

    def performance(
        self, truth: Ints, calls: Ints, scores: Floats | None = None
    ) -> CascadePerformance:
        return CascadePerformance.of(truth, calls, self.class_names)


def calls_other(scores: Floats, threshold: float) -> Bools:
    """Strictly above: a tie goes to the protected class, or the guarantee would not hold."""
    return scores > threshold
