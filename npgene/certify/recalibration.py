"""A rule at a new site: with a new threshold where the labels allow one, and else aligned only."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from npgene.arrays import Ints
from npgene.certify.kept_threshold import with_kept_threshold
from npgene.certify.new_threshold import with_new_threshold
from npgene.certify.shares import stated_shares
from npgene.certify.threshold import Calibrated, Level
from npgene.cohort.cohort import Cohort
from npgene.cohort.matrix import library_sizes
from npgene.cohort.normalisation import Normaliser, check_method
from npgene.cohort.prepared import Prepared
from npgene.cohort.roles import rows_where
from npgene.cohort.scales import check_scale, decoded
from npgene.cohort.sites import FEWEST_TO_ALIGN
from npgene.cohort.subjects import subject_numbers
from npgene.cohort.units import Units
from npgene.errors import InputError, listing
from npgene.rule.alignment import check_enough_to_align
from npgene.rule.labelling import UNKNOWN, Labelling
from npgene.rule.rule import Rule
from npgene.stats.order_statistics import check_probability, min_sample_size


@dataclass(frozen=True)
class Recalibration:
    """What changes for the new platform. None keeps the rule's own."""

    scale: str | None = None
    alpha: float | None = None
    delta: float | None = None
    normalise: str | None = None
    shared_subjects: bool | None = None  # whether a name that trained the rule is the same person
    protected_share: Any = None  # a number, or some classes' shares by name

    def __post_init__(self) -> None:
        for name, value in (("alpha", self.alpha), ("delta", self.delta)):
            if value is not None:
                check_probability(name, value)
        check_method(self.normalise)
        if self.shared_subjects not in (None, True, False):
            raise InputError(
                f"shared_subjects must be True or False, not {self.shared_subjects!r}."
            )


class Recalibrated(NamedTuple):
    rule: Rule
    lines: list[str]  # what it is, and its errors
    cautions: list[str]


def recalibrate(
    rule: Rule, cohort: Cohort, labelling: Labelling, options: Recalibration
) -> Recalibrated:
    """For the site of this cohort, which is as its files have it."""
    usual = rule.steps[0].input
    cohort = usual.labelled(cohort)
    cohort = replace(cohort, reading=replace(cohort.reading, scale=options.scale or usual.scale))
    check_scale(cohort)
    if cohort.reading.scale == "counts":
        cohort = replace(cohort, totals=library_sizes(cohort.matrix, np.arange(len(cohort.genes))))
    normaliser = Normaliser(decoded(cohort), options.normalise)
    stated = options.protected_share
    shares = None if stated is None else stated_shares(rule, stated)

    delta = float(options.delta or rule.delta) / len(rule.steps)
    rule_in = rule.steps[0].rule_in and rule.steps[0].rule_in.alpha
    each = delta / 2 if rule_in else delta  # of its thresholds
    level = Level(float(options.alpha or rule.alpha), delta, each, 1, rule_in, each)
    needed, others_needed = min_sample_size(level.alpha, each), FEWEST_TO_ALIGN
    if rule_in:  # a quarter of the other class aligns the genes
        setting = min_sample_size(rule_in, each)
        others_needed = setting + max(setting // 3, FEWEST_TO_ALIGN)
    truth, tissues = rule.true_classes(cohort, labelling)
    labelled = _labelled_subjects(rule, cohort, labelling, truth)
    enough = labelled[:-1].min() >= needed and labelled[-1] >= others_needed
    # Only a new threshold can give another α or δ.
    if enough or level.alpha != rule.alpha or options.delta not in (None, rule.delta):
        if not labelled.any():
            raise InputError("Another alpha or delta needs a new threshold, and so labels.")
        found = [
            with_new_threshold(step, cohort, normaliser, labelling, level, options.shared_subjects)
            for step in rule.steps
        ]
        return Recalibrated(
            rule.with_steps([step.classifier for step, _ in found]),
            [line for step, _ in found for line in _errors_in_words(step)],
            list(dict.fromkeys(line for _, cautions in found for line in cautions)),
        )

    units, classes = _aligning(rule, normaliser.cohort, labelling, truth, tissues, shares is None)
    matrix = Prepared(normaliser.fitted_to(units.rows), units)
    moved, how = with_kept_threshold(rule, cohort, matrix, labelling, classes, shares)
    *protected, last = rule.class_names
    evidence = (
        f"Evidence: alignment, by {how}. The threshold is the old one, so the errors here are "
        f"estimates. An exact threshold needs {needed} labelled samples of "
        f"{' and of '.join(protected)}, and {others_needed} of {last}."
    )
    cautions, unmatched = [evidence], tissues[(truth == UNKNOWN) & (tissues != "")]
    if len(unmatched):
        cautions.append(
            f"{len(unmatched):,} rows are labelled {listing(dict.fromkeys(unmatched), 3)}, which "
            "is neither class, and were not used. For other spellings, give `protected` and "
            "`other`."
        )
    return Recalibrated(moved, [step.rule for step in moved.steps], cautions)


def _labelled_subjects(rule: Rule, cohort: Cohort, labelling: Labelling, truth: Ints) -> Ints:
    """How many each class has."""
    samples, usual = cohort.samples, rule.steps[0].input
    subjects, unknown = subject_numbers(samples, labelling.known_subject(samples, usual))
    used = rows_where(samples, labelling.filters(samples, usual)) & ~unknown & ~cohort.empty
    return np.array([len(set(subjects[used & (truth == i)])) for i in range(len(rule.class_names))])


def _aligning(
    rule: Rule,
    cohort: Cohort,
    labelling: Labelling,
    truth: Ints,
    tissues: np.ndarray,
    labelled_only: bool,
) -> tuple[Units, Ints]:
    """The samples that align the site, and each one's class number or UNKNOWN."""
    units = labelling.units(cohort, rule.steps[0].input, tissues)[0]
    first = units.first_rows
    used = (truth[first] != UNKNOWN) | ((tissues[first] == "") & (not labelled_only))
    used &= Prepared(cohort, units).has_values & ~cohort.empty[first]
    if labelled_only and not used.any():
        raise InputError(
            "Without labels, say about what share of these samples is "
            f"{rule.class_names[0]!r}, as `protected_share`. If in doubt, err high."
        )
    sites = labelling.sites(cohort.samples, rule.steps[0].input)
    if sites is not None and len(names := set(sites[first][used]) - {""}) > 1:
        raise InputError(
            f"These samples are from the sites {listing(sorted(names))}. Calibrate for each by "
            "itself, with `where`."
        )
    check_enough_to_align(int(used.sum()), "labelled samples" if labelled_only else "samples")
    classes = truth[first][used]
    return replace(units.some(np.flatnonzero(used)), other=classes != 0), classes


def _errors_in_words(step: Calibrated) -> list[str]:
    new, errors = step.classifier, step.errors
    classes, accuracy = new.classes.in_sentences(new.input.column), step.accuracy
    lines = [
        new.rule,
        f"Evidence: holdout. The threshold is new, from {new.calibration_size} labelled samples.",
        f"Sensitivity {accuracy.sensitivity.value:.1%}, specificity "
        f"{accuracy.specificity.value:.1%}, AUC {step.auc:.2f}",
        f"{classes.protected} missed: at most {errors.type1_bound:.1%}, with "
        f"{100 - 100 * new.delta:g}% confidence",
        f"{classes.other} flagged: about {errors.holdout_type2_error:.1%}, an estimate from "
        "the samples that aligned the genes",
    ]
    if new.rule_in:
        lines.append(
            f"{classes.other} called {classes.protected}: at most {accuracy.misnamed.upper:.1%}"
        )
    if errors.no_call:
        lines.append(f"No call: {errors.no_call:.1%} of the samples, which are in neither error")
    if not new.beats_guessing:
        lines.append("This rule is not shown to beat guessing.")
    return lines
