"""A rule at a new site: with a new threshold where the labels allow one, and else aligned only."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import msgspec
import numpy as np

from npgene.arrays import Floats, Ints
from npgene.certify.agreement import check_correlations, check_direction
from npgene.certify.new_site import NewSite
from npgene.certify.new_threshold import with_new_threshold
from npgene.certify.shares import by_share, stated_shares
from npgene.certify.threshold import Calibrated, Level, Naming, in_words
from npgene.cohort.cohort import Cohort
from npgene.cohort.contrast import Contrast
from npgene.cohort.matrix import library_sizes
from npgene.cohort.normalisation import Normaliser, check_method
from npgene.cohort.prepared import Prepared
from npgene.cohort.roles import Assignment, rows_where
from npgene.cohort.scales import check_scale, decoded
from npgene.cohort.subjects import subject_numbers
from npgene.cohort.units import Units
from npgene.errors import InputError
from npgene.rule.alignment import FEWEST_TO_ALIGN, check_enough_to_align
from npgene.rule.classifier import ALIGNMENT_EVIDENCE, Classifier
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
    sound = np.flatnonzero(~_new_site(rule.steps[0], cohort, matrix, labelling).failed)
    matrix, classes = matrix.some(sound), classes[sound]
    steps, lines = [], []
    for step in rule.steps:
        site = _new_site(step, cohort, matrix, labelling)
        if not site.measured.all():
            raise InputError(
                f"{site.lack} With {needed} labelled {step.classes.protected!r} samples, a panel "
                "could do without a few of its genes."
            )
        aligned, how = _aligned(site, rule, classes, shares)
        steps.append(aligned)
        lines.append(aligned.rule)
    *protected, last = rule.class_names
    evidence = (
        f"Evidence: alignment, by {how}. The threshold is the old one, so the errors here are "
        f"estimates. An exact threshold needs {needed} labelled samples of "
        f"{' and of '.join(protected)}, and {others_needed} of {last}."
    )
    return Recalibrated(rule.with_steps(steps), lines, [evidence])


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
    check_enough_to_align(int(used.sum()), "labelled samples" if labelled_only else "samples")
    classes = truth[first][used]
    return replace(units.some(np.flatnonzero(used)), other=classes != 0), classes


def _new_site(old: Classifier, given: Cohort, matrix: Prepared, labelling: Labelling) -> NewSite:
    contrast = Contrast(
        labelling.column or old.input.column,
        old.classes.protected,
        where=labelling.filters(given.samples, old.input),
        subject=labelling.subject_in(given.samples, old.input),
        follow_up=old.input.follow_up if labelling.column is None else None,
    )
    samples = Assignment.of_units(matrix.units, len(given.samples), old.classes)
    return NewSite(old, given, matrix, contrast, samples, labelling)


def _aligned(
    site: NewSite, rule: Rule, classes: Ints, stated: Floats | None
) -> tuple[Classifier, str]:
    """A step with its threshold kept, and what it was aligned by."""
    old, distribution, names = site.old, site.old.distribution, rule.class_names
    counts = np.bincount(classes[classes != UNKNOWN], minlength=len(names))
    shares = counts / counts.sum() if stated is None else stated
    described = [each.size > 0 for each in distribution.classes] if distribution else []
    if not distribution or not (all(described) or (len(names) == 2 and shares[0] == 0)):
        raise InputError(
            "This classifier's file is from an earlier version, and does not describe every class. "
            "Run its config again, or give enough labelled samples for a new threshold."
        )
    if stated is not None and (shares < counts / len(classes) - 0.1).any():
        found = ", ".join(f"{n} {name}" for n, name in zip(counts, names, strict=True))
        raise InputError(f"The labels contradict `protected_share`: {found} in {len(classes)}.")

    if len(names) > 2:
        mix = shares
        alignment = distribution.alignment(mix, site.values)
    elif stated is None or counts.sum() == len(classes):
        shares = counts / counts.sum()
        mix = distribution.mix(shares[0])
        alignment = distribution.alignment(mix, site.values)
    else:
        alignment, share = by_share(distribution, old.score, site.values, shares[0])
        shares, mix = np.array([share, 1 - share]), distribution.mix(share)
    own = names.index(old.classes.protected)
    signs = np.select([classes == own, classes > own], [-1.0, 1.0], 0)
    check_direction(old.total(alignment.aligned(site.values), site.matrix)[0], signs, site.levels)
    check_correlations(distribution, mix, site.values)

    model = site.described_as_before(alignment)
    naming = Naming(old.feature, old.kind, old.scorer, old.classes)
    changes = msgspec.structs.asdict(model) | {
        "rule": in_words(model, naming, old.threshold, old.rule_in)[0]
    }
    made_up = ", ".join(f"{share:.0%} {name}" for share, name in zip(shares, names, strict=True))
    how = f"{len(classes):,} samples taken to be {made_up}"
    return msgspec.structs.replace(old, **changes, evidence=ALIGNMENT_EVIDENCE), how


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
