"""A rule at a new site, which keeps its threshold and is only aligned there."""

import msgspec
import numpy as np

from npgene.arrays import Floats, Ints
from npgene.certify.agreement import check_correlations, check_direction
from npgene.certify.new_site import NewSite
from npgene.certify.shares import by_share
from npgene.certify.threshold import Naming, in_words
from npgene.cohort.cohort import Cohort
from npgene.cohort.contrast import Contrast
from npgene.cohort.prepared import Prepared
from npgene.cohort.roles import Assignment
from npgene.errors import InputError
from npgene.rule.classifier import ALIGNMENT_EVIDENCE, Classifier
from npgene.rule.labelling import UNKNOWN, Labelling
from npgene.rule.rule import Rule


def with_kept_threshold(
    rule: Rule,
    given: Cohort,
    matrix: Prepared,
    labelling: Labelling,
    classes: Ints,
    stated: Floats | None,
) -> tuple[Rule, str]:
    """The rule for the samples of this matrix, and in words what aligned it.

    `classes` has each sample's number or UNKNOWN, and `stated` the share of each class.
    """
    sound = np.flatnonzero(~_new_site(rule.steps[0], given, matrix, labelling).failed)
    matrix, classes, steps = matrix.some(sound), classes[sound], []
    for step in rule.steps:
        site = _new_site(step, given, matrix, labelling)
        if not site.measured.all():
            raise InputError(
                f"{site.lack} With enough labelled samples for a new threshold, a panel could do "
                "without a few of its genes."
            )
        aligned, how = _aligned(site, rule, classes, stated)
        steps.append(aligned)
    return rule.with_steps(steps), how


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
