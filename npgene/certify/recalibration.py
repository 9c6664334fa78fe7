"""A certified rule, calibrated anew on labelled samples of another platform."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from npgene.arrays import Bools, Floats
from npgene.certify.threshold import Calibrated, HeldOut, Level, Naming, set_threshold
from npgene.cohort.cohort import Cohort, Note
from npgene.cohort.contrast import Contrast
from npgene.cohort.independence import check_copies, check_independent
from npgene.cohort.labels import Labels, column_of, has_column
from npgene.cohort.matrix import library_sizes
from npgene.cohort.normalisation import Normaliser, check_method
from npgene.cohort.prepared import Prepared
from npgene.cohort.roles import HOLDOUT, SECOND_SPECIMEN, Assignment, assign
from npgene.cohort.scales import check_scale, decoded
from npgene.errors import InputError, listing
from npgene.rule.alignment import check_enough_to_align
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

TRAINED = "rows left out, since they or their subjects trained the rule"


@dataclass(frozen=True)
class Recalibration:
    """What changes for the new platform. None keeps the rule's own."""

    scale: str | None = None
    alpha: float | None = None
    delta: float | None = None
    normalise: str | None = None
    shared_subjects: bool | None = None  # whether a name that trained the rule is the same person

    def __post_init__(self) -> None:
        for name, value in (("alpha", self.alpha), ("delta", self.delta)):
            if value is not None:
                check_probability(name, value)
        check_method(self.normalise)
        if self.shared_subjects not in (None, True, False):
            raise InputError(
                f"shared_subjects must be True or False, not {self.shared_subjects!r}."
            )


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
    return [_recalibrate(step, cohort, labels, labelling, level, options) for step in rule.steps]


def _recalibrate(
    old: Classifier,
    given: Cohort,
    labels: Labels,
    labelling: Labelling,
    level: Level,
    options: Recalibration,
) -> Calibrated:
    cohort, contrast = decoded(given), _contrast(old, given, labels, labelling)
    samples = assign(cohort, contrast, held=np.ones(len(cohort.samples), bool))
    check_independent(given, contrast, samples.specimens(HOLDOUT))
    trained = _trained(old, given, contrast, samples, options.shared_subjects)
    left_out = int(trained.sum())
    if left_out:
        samples = assign(cohort, contrast, held=~trained)
    units = samples.specimens(HOLDOUT)
    _check_size(old, level, units.sizes[0], left_out)
    check_enough_to_align(units.sizes[1])
    cohort = Normaliser(cohort, options.normalise).fitted_to(units.rows[units.other[units.unit]])
    population = Population(Prepared(cohort, units), contrast, samples)
    check_copies(population.matrix)
    rows = old.rows_in(given, choosing=True)
    _check_measured(old, population.matrix.samples_by_genes(rows))
    can_align = bool(old.other_class)  # format 1 has nothing to align by
    model = population.model(rows, old.score, old.other_class, can_align)
    # The rule is still for the samples that it was for, whichever of them this cohort has.
    where = old.input.where | {name: model.input.where[name] for name in labelling.where}
    symbols, names = model.symbols or old.symbols, model.input.names
    names = GeneNames(names.symbols | dict(zip(model.genes, symbols, strict=False)), names.files)
    preparation = msgspec.structs.replace(model.input, where=where, names=names)
    model = msgspec.structs.replace(
        model,
        input=preparation,
        symbols=symbols,
        training=old.training,
        lowest_other=old.lowest_other,
    )

    held = HeldOut.of(model, model.input.prepare(given, units))
    _check_size(old, level, held.calibration_size, left_out)
    naming = Naming(old.feature, old.kind, old.scorer, samples.classes)
    return replace(set_threshold(model, naming, level, held), left_out=left_out)


def _trained(
    old: Classifier, cohort: Cohort, contrast: Contrast, samples: Assignment, shared: bool | None
) -> Bools:
    """The rows in use whose subjects trained the rule."""
    used = samples.table["role"].isin([HOLDOUT, SECOND_SPECIMEN]).to_numpy()
    if old.training is None:
        return np.zeros(len(used), bool)
    subjects = samples.table["subject"].to_numpy()
    trained = np.isin(subjects, subjects[old.training.same_values(cohort)])
    by_name = old.training.same_names(cohort, contrast.subject) & used & ~trained
    if by_name.any() and shared is None:
        raise InputError(
            f"{by_name.sum():,} samples, such as {listing(cohort.samples.index[by_name][:1])}, or "
            "their subjects, are named like those that trained the rule. Say `shared_subjects` "
            "true if they are the same people, who are then left out, and false if they are "
            "merely numbered alike."
        )
    if shared:
        trained |= np.isin(subjects, subjects[by_name])
    return trained & used


def _check_measured(old: Classifier, values: Floats) -> None:
    """Refuse a gene that these samples × genes have in name only."""
    for name, each, gene in zip(
        old.symbols or old.genes, old.reference.ranges, values.T, strict=True
    ):
        present = gene[~np.isnan(gene)]
        if not len(present) or each.rules_out_ties(present):
            what = f"is {present[0]:.4g}" if len(present) else "is missing"
            raise InputError(
                f"{name!r} {what} in every sample, so this platform does not measure it. Make a "
                "rule without it, with `panel.candidates`."
            )


def _check_size(old: Classifier, level: Level, n: int, left_out: int) -> None:
    if n < (needed := min_sample_size(level.alpha, level.delta)):
        reach = round_up(smallest_alpha(n, level.delta))
        raise InputError(
            f"Calibrating at alpha = {level.alpha:g} needs {needed} {old.classes.protected!r} "
            f"samples that get a call, and there are {n}"
            + (f", with {Note(TRAINED, left_out)}." if left_out else ".")
            + (f" They reach alpha = {reach:g}." if reach < 1 else "")
        )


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
