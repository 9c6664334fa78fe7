"""A certified rule, calibrated anew on labelled samples of another platform."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from npgene.certify.threshold import Calibrated, HeldOut, Level, Naming, set_threshold
from npgene.cohort.cohort import Cohort
from npgene.cohort.contrast import Contrast
from npgene.cohort.independence import check_copies, check_independent
from npgene.cohort.labels import Labels, column_of, has_column
from npgene.cohort.matrix import library_sizes
from npgene.cohort.prepared import Prepared
from npgene.cohort.roles import HOLDOUT, assign
from npgene.cohort.scales import check_scale, decoded
from npgene.errors import InputError
from npgene.rule.classifier import Classifier
from npgene.rule.labelling import Labelling
from npgene.rule.names import GeneNames
from npgene.rule.population import Population
from npgene.rule.rule import Rule
from npgene.stats.order_statistics import (
    check_probability,
    min_sample_size,
    round_up,
    smallest_alpha,
)


@dataclass(frozen=True)
class Recalibration:
    """What changes for the new platform. None keeps the rule's own."""

    scale: str | None = None
    alpha: float | None = None
    delta: float | None = None

    def __post_init__(self) -> None:
        for name, value in (("alpha", self.alpha), ("delta", self.delta)):
            if value is not None:
                check_probability(name, value)


def recalibrate(
    rule: Rule, cohort: Cohort, labelling: Labelling, options: Recalibration
) -> list[Calibrated]:
    """Each of a rule's steps, for the platform of this cohort, which is as its files have it."""
    usual = rule.steps[0].input
    reading = replace(cohort.reading, scale=options.scale or usual.scale)
    cohort = replace(cohort, reading=reading)
    check_scale(cohort)
    if reading.scale == "counts":
        cohort = replace(cohort, totals=library_sizes(cohort.matrix, np.arange(len(cohort.genes))))
    labels = Labels(column_of(cohort.samples, labelling.column or usual.column))
    rule.members(labels, labelling)  # which refuses labels that cannot be the rule's
    delta = float(options.delta or rule.delta) / len(rule.steps)
    level = Level(float(options.alpha or rule.alpha), delta, delta, 1)
    return [_recalibrate(step, cohort, labels, labelling, level) for step in rule.steps]


def _recalibrate(
    old: Classifier, given: Cohort, labels: Labels, labelling: Labelling, level: Level
) -> Calibrated:
    cohort, contrast = decoded(given), _contrast(old, given, labels, labelling)
    samples = assign(cohort, contrast, held=np.ones(len(cohort.samples), bool))
    units = samples.specimens(HOLDOUT)
    check_independent(given, contrast, units)
    population = Population(Prepared(cohort, units), contrast, samples)
    check_copies(population.matrix)
    can_align = bool(old.other_class)  # format 1 has nothing to align by
    model = population.model(
        old.rows_in(given, choosing=True), old.score, old.other_class, can_align
    )
    # The rule is still for the samples that it was for, whichever of them this cohort has.
    where = old.input.where | {name: model.input.where[name] for name in labelling.where}
    symbols, names = model.symbols or old.symbols, model.input.names
    names = GeneNames(names.symbols | dict(zip(model.genes, symbols, strict=False)), names.files)
    preparation = msgspec.structs.replace(model.input, where=where, names=names)
    model = msgspec.structs.replace(model, input=preparation, symbols=symbols)

    held = HeldOut.of(model, model.input.prepare(given, units))
    needed, n = min_sample_size(level.alpha, level.delta), held.calibration_size
    if n < needed:
        raise InputError(
            f"Calibrating at alpha = {level.alpha:g} needs {needed} {old.classes.protected!r} "
            f"samples that get a call, and there are {n}. They reach alpha = "
            f"{round_up(smallest_alpha(n, level.delta)):g}."
        )
    naming = Naming(old.feature, old.kind, old.scorer, samples.classes)
    return set_threshold(model, naming, level, held)


def _contrast(old: Classifier, cohort: Cohort, labels: Labels, labelling: Labelling) -> Contrast:
    """The classes keep their names, unless the new labels spell them differently."""
    protected, others = labelling.protected, labelling.other
    names = {}
    if protected is None:
        protected, others = labelling.labels_of(old.classes, labels)
        if not protected or not others:
            lacking = old.classes.other if protected else old.classes.protected
            raise InputError(
                f"Column {labels.column!r} lacks {lacking!r}, and calibrating needs every class. "
                "If it is spelled differently, correct it or, for two classes, name `protected`."
            )
        names["protected"] = old.classes.protected
        bounds = old.classes.bounds
        if bounds and labelling.other is None:
            protected, others = bounds.get("protected", protected), bounds.get("other", others)
        if old.classes.other_name and labelling.other is None:
            names["other"] = old.classes.other_name
    subject = labelling.subject
    if not subject and old.input.subject and has_column(cohort.samples, old.input.subject):
        subject = old.input.subject
    where = labelling.filters(cohort.samples, old.input)
    return Contrast(
        labelling.column or old.input.column,
        protected,
        others,
        names=names,
        where=where,
        subject=subject,
    )
