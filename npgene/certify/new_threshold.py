"""A rule at a new site, with an exact threshold from the labelled samples there."""

from dataclasses import replace

import numpy as np

from npgene.arrays import Bools
from npgene.certify.agreement import check_correlations, check_direction
from npgene.certify.new_site import NewSite
from npgene.certify.reweighting import can_reweight, reweighted
from npgene.certify.threshold import Calibrated, HeldOut, Level, Naming, set_threshold
from npgene.cohort.cohort import Cohort, Note
from npgene.cohort.contrast import Contrast
from npgene.cohort.independence import check_copies, check_independent
from npgene.cohort.labels import Labels, column_of
from npgene.cohort.normalisation import Normaliser
from npgene.cohort.prepared import Prepared
from npgene.cohort.roles import ALIGNS, HOLDOUT, SECOND_SPECIMEN, Assignment, assign
from npgene.cohort.sites import FEWEST_TO_ALIGN
from npgene.errors import InputError, listing
from npgene.rule.alignment import Alignment, check_enough_to_align
from npgene.rule.classifier import Classifier
from npgene.rule.labelling import Labelling
from npgene.rule.preparation import Specimens
from npgene.stats.order_statistics import min_sample_size, round_up, smallest_alpha

_TRAINED = "rows left out, since they or their subjects trained the rule"


def with_new_threshold(
    old: Classifier,
    given: Cohort,
    normaliser: Normaliser,
    labelling: Labelling,
    level: Level,
    shared_subjects: bool | None,
) -> tuple[Calibrated, list[str]]:
    """One step of a rule, and what should be said of it. The other class alone aligns the site."""
    cohort, contrast = normaliser.cohort, _contrast(old, given, labelling)
    samples = assign(cohort, contrast, held=np.ones(len(cohort.samples), bool))
    check_independent(given, contrast, samples.specimens(HOLDOUT))
    trained = _trained(old, given, contrast, samples, shared_subjects)
    left_out = int(trained.sum())
    if left_out:
        samples = assign(cohort, contrast, held=~trained)
    if level.rule_in:
        samples = samples.sparing_to_align(np.ones(len(cohort.samples), bool), FEWEST_TO_ALIGN)
    units = samples.specimens(HOLDOUT, ALIGNS)
    roles = samples.table["role"].to_numpy()[units.first_rows]
    aligning = roles == ALIGNS if level.rule_in else units.other
    _check_size(old, level, units.sizes[0], left_out)
    check_enough_to_align(int(aligning.sum()))
    matrix = Prepared(normaliser.fitted_to(units.rows[aligning[units.unit]]), units)
    check_copies(matrix)

    site = NewSite(old, given, matrix, contrast, samples, labelling)
    cautions = [str(Note(_TRAINED, left_out))] if left_out else []
    if not site.measured.all():
        cautions.append(_cost_of_lacking(site))
    values = site.values[:, site.measured]
    alignment = Alignment.identity(values.shape[1])
    if old.distribution:
        distribution = old.distribution.at(site.measured)
        failed = replace(site, matrix=matrix.some(np.flatnonzero(aligning))).failed
        centres, sds = (
            distribution.means(distribution.mix(0)),
            distribution.sds(distribution.mix(0)),
        )
        alignment = Alignment.matching(centres, sds, values[aligning][~failed], prior=0)
    model = site.described_anew(alignment)
    check_direction(
        model.total(alignment.aligned(values), matrix)[0], np.where(units.other, 1.0, -1.0)
    )
    if model.distribution:
        check_correlations(
            model.distribution, model.distribution.mix(1 - units.other.mean()), values
        )

    held = HeldOut.of(model, Specimens(model.input, given, samples.calibration, None))
    _check_size(old, level, held.calibration_size, left_out)
    if level.rule_in and held.other_size < (
        needed := min_sample_size(level.rule_in, level.own_delta)
    ):
        raise InputError(
            f"Its threshold for ruling in needs {needed} {old.classes.other!r} samples that get a "
            f"call, beside those that align the genes, and there are {held.other_size}."
        )
    naming = Naming(old.feature, old.kind, old.scorer, samples.classes)
    return set_threshold(model, naming, level, held), cautions


def _cost_of_lacking(site: NewSite) -> str:
    old, kept = site.old, site.measured
    if not can_reweight(old, kept):
        raise InputError(f"{site.lack} Make a rule of the genes here, with `panel.candidates`.")
    _, before, after = reweighted(old, kept)
    return (
        f"{listing(np.array(old.symbols or old.genes)[~kept])} not measured here, so the other "
        f"{kept.sum()} genes were reweighted. In the training samples that takes the AUC from "
        f"about {before:.3f} to {after:.3f}."
    )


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


def _check_size(old: Classifier, level: Level, n: int, left_out: int) -> None:
    if n < (needed := min_sample_size(level.alpha, level.own_delta)):
        reach = round_up(smallest_alpha(n, level.own_delta))
        raise InputError(
            f"Calibrating at alpha = {level.alpha:g} needs {needed} {old.classes.protected!r} "
            f"samples that get a call, and there are {n}"
            + (f", with {Note(_TRAINED, left_out)}." if left_out else ".")
            + (f" They reach alpha = {reach:g}." if reach < 1 else "")
        )


def _contrast(old: Classifier, cohort: Cohort, labelling: Labelling) -> Contrast:
    """The classes keep their names, unless the new labels spell them differently."""
    labels = Labels(column_of(cohort.samples, labelling.column or old.input.column))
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
    where = labelling.filters(cohort.samples, old.input)
    return Contrast(
        labelling.column or old.input.column,
        protected,
        others,
        names=names,
        where=where,
        follow_up=old.input.follow_up if labelling.column is None else None,
        positive=old.classes.positive,
        prevalence=old.classes.prevalence,
        rule_in=old.rule_in.alpha if old.rule_in else None,
        subject=labelling.known_subject(cohort.samples, old.input),
    )
