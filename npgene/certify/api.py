"""Prediction, and calibration on another platform, from Python."""

import logging
import os
from pathlib import Path
from typing import Any

from npgene.certify.recalibration import TRAINED, Recalibration, recalibrate
from npgene.cohort.arguments import SampleColumns
from npgene.cohort.cohort import Note
from npgene.errors import InputError
from npgene.rule.classifier import Classifier
from npgene.rule.labelling import Labelling
from npgene.rule.rule import Prediction, Rule


def predict(
    classifier: Rule | str | Path,
    X: Any,
    y: Any = None,
    *,
    protected: Any = None,
    other: Any = None,
    where: Any = None,
    subject: Any = None,
    layer: str | None = None,
    force: bool = False,
) -> Prediction:
    """Call new samples with a certified classifier or cascade, or with its JSON file.

    X is samples × genes, or a Series for one sample, on the scale that the classifier's own cohort
    had before it was normalised. With labels `y`, the result has a `performance` too; `protected`
    and `other` are needed only if they spell the classes differently.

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
        layer=layer,
        force=force,
    )


def calibrate(
    classifier: Rule | str | Path,
    X: Any,
    y: Any,
    *,
    protected: Any = None,
    other: Any = None,
    where: Any = None,
    scale: str | None = None,
    alpha: float | None = None,
    delta: float | None = None,
    normalise: str | None = None,
    subject: Any = None,
    shared_subjects: bool | None = None,
    layer: str | None = None,
) -> Any:
    """The same genes and weights, for the platform that these labelled samples were measured on.

    The other class moves each gene's centre and spread, and the protected class alone sets the
    threshold, so the type I guarantee holds there.

    Samples that trained the rule are left out. If some have the name of such a sample but other
    values, `shared_subjects` must say whether they are the same people.

    `scale`, `alpha` and `delta` default to the classifier's; the rest is as in `predict`. The
    result is a `Classifier`, or a `Cascade` from a cascade.
    """
    if y is None:
        raise InputError("y must give each sample's label.")
    rule = _opened(classifier)
    options = Recalibration(scale, alpha, delta, normalise, shared_subjects)
    columns = SampleColumns(y, where, subject)
    labelling = Labelling(columns.labels, protected, other, columns.subject, columns.where)
    steps = recalibrate(rule, rule.cohort_from(X, columns, layer, scale), labelling, options)
    if left_out := max(step.left_out for step in steps):
        logging.getLogger("npgene").warning("npgene: %s", Note(TRAINED, left_out))
    return rule.with_steps([step.classifier for step in steps])


def _opened(classifier: Rule | str | Path) -> Rule:
    if isinstance(classifier, Rule):
        return classifier
    if not isinstance(classifier, str | os.PathLike):
        raise InputError(
            f"A classifier or its file is needed, not a {type(classifier).__name__}. "
            "`rank_and_certify(...).recommended()` gives one."
        )
    return Classifier.load(classifier)
