"""Prediction, and calibration on another platform, from Python."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from npgene.certify.recalibration import Recalibration, recalibrate
from npgene.cohort.arguments import SampleColumns
from npgene.errors import InputError
from npgene.rule.classifier import Classifier
from npgene.rule.labelling import Labelling
from npgene.rule.rule import Prediction, Rule, new_cohort


def predict(
    classifier: Rule | str | Path,
    X: Any,
    y: Any = None,
    *,
    protected: Any = None,
    other: Any = None,
    where: Any = None,
    subject: Any = None,
    site: Any = None,
    covariates: Any = None,
    layer: str | None = None,
    force: bool = False,
) -> Prediction:
    """Call new samples with a certified classifier or cascade, or with its JSON file.

    X is samples × genes, or a Series for one sample, on the scale that the classifier's own cohort
    had before it was normalised. With labels `y`, the result has a `performance` too; `protected`
    and `other` are needed only if they spell the classes differently.

    A rule of several sites aligns each sample by its `site`: one name for all, or like `y`. Without
    it, the site that the samples clearly fit best is taken. A rule's `covariates` are in
    `X.obs`, or a DataFrame.

    Samples that are unlike the classifier's own get no call, and such a cohort is refused. `force`
    calls them anyway, to measure the errors there; their `reason` then says "without guarantee".
    """
    return _opened(classifier).predict(
        X,
        y,
        protected=protected,
        other=other,
        where=where,
        subject=subject,
        site=site,
        covariates=covariates,
        layer=layer,
        force=force,
    )


def calibrate(
    classifier: Rule | str | Path,
    X: Any,
    y: Any = None,
    *,
    protected_share: float | Mapping[str, float] | None = None,
    protected: Any = None,
    other: Any = None,
    where: Any = None,
    scale: str | None = None,
    alpha: float | None = None,
    delta: float | None = None,
    normalise: str | None = None,
    subject: Any = None,
    shared_subjects: bool | None = None,
    covariates: Any = None,
    layer: str | None = None,
) -> Any:
    """The rule for the site that these samples were measured at. Its `evidence` says which kind.

    - With enough labelled protected samples (29 at α = 0.1), these set a new threshold, and the
      other class aligns the genes. The evidence is "holdout": the guarantee holds there. A panel
      that lacks a few genes is reweighted.
    - With `protected_share`, the share of the samples that is protected, no labels are needed. If
      in doubt, err high. A cascade takes shares by class, as ``{"Basal": 0.2, "Her2": 0.1}``.
    - Otherwise the few labelled samples align the genes, and ten controls will do.

    The last two keep the threshold. Their evidence is "alignment", and their errors are estimates.

    Samples that trained the rule set no threshold. If some have the name of such a sample but other
    values, `shared_subjects` must say whether they are the same people.

    `scale`, `alpha` and `delta` default to the classifier's; the rest is as in `predict`. The
    result is a `Classifier`, or a `Cascade` from a cascade, for this site alone.
    """
    rule, columns = _opened(classifier), SampleColumns(y, where, subject)
    options = Recalibration(scale, alpha, delta, normalise, shared_subjects, protected_share)
    columns.covariates(covariates)
    cohort = new_cohort(rule.steps[0].input, X, columns, layer, scale)
    found = recalibrate(rule, cohort, Labelling.of(columns, protected, other), options)
    for line in found.cautions:
        logging.getLogger("npgene").warning("npgene: %s", line)
    return found.rule


def _opened(classifier: Rule | str | Path) -> Rule:
    if isinstance(classifier, Rule):
        return classifier
    if not isinstance(classifier, str | os.PathLike):
        raise InputError(
            f"A classifier or its file is needed, not a {type(classifier).__name__}. "
            "`rank_and_certify(...).recommended()` gives one."
        )
    return Classifier.load(classifier)
