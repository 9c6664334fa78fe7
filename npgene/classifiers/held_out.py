"""Fit a learner on some samples and score the rest: the step that every threshold here needs."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from npgene.arrays import Floats, Ints
from npgene.classifiers.estimator import as_rows, check_lengths, take_rows
from npgene.classifiers.labels import BinaryLabels, read_labels
from npgene.classifiers.learners import make_learner, other_score
from npgene.errors import InputError, listing


@dataclass(frozen=True, eq=False)
class Task:
    """A learner, the samples, and the source of every split and seed.

    `labels` are the user's, and `encoded` the same in the form that the learner is given.
    """

    estimator: Any
    X: Any
    labels: BinaryLabels
    encoded: BinaryLabels
    rng: np.random.Generator

    @property
    def frozen(self) -> bool:
        """Whether the learner is fitted already, so that every sample is a fresh one."""
        return isinstance(self.estimator, FrozenEstimator)

    def shuffled(self, other: bool) -> Ints:
        """The rows of one class, in a new random order."""
        return self.rng.permutation(np.flatnonzero(self.labels.other == other))

    def fit_without(self, *held_out: Ints) -> Any:
        """The learner, fitted on all rows but these."""
        if self.frozen:
            return self.estimator
        training = np.ones(len(self.labels.other), dtype=bool)
        training[np.concatenate(held_out)] = False
        rows = np.flatnonzero(training)
        learner = make_learner(self.estimator, int(self.rng.integers(2**31)))
        return learner.fit(take_rows(self.X, rows), self.encoded.values[rows])

    def score(self, fitted: Any, rows: Ints) -> Floats:
        """Scores of these rows, higher for the other class."""
        return other_score(fitted, take_rows(self.X, rows), self.encoded.other_label)

    def held_out_count(self, size: Any, other: bool, name: str) -> int:
        """How many samples of one class `size`, a fraction or a count, holds out."""
        total = int(np.sum(self.labels.other == other))
        if isinstance(size, Integral) and not isinstance(size, bool) and int(size) >= 1:
            count = int(size)
        elif isinstance(size, Real) and 0 < float(size) < 1:
            count = math.ceil(round(float(size) * total, 9))
        else:
            raise InputError(
                f"{name} must be a fraction between 0 and 1 or a number of samples, not {size!r}."
            )
        if self.frozen:
            return total
        if count >= total:
            raise InputError(
                f"{name} = {size!r} holds out {count:,} of the {total:,} samples of class "
                f"{self.labels.names[other]!r}. At least one must be left to train on."
            )
        return count

    def split_scores(self, size: Any) -> tuple[Any, Floats, Floats]:
        """One new split: the fitted learner, and its held-out protected and other scores."""
        protected, other = (
            self.shuffled(role)[: self.held_out_count(size, role, "test_size")]
            for role in (False, True)
        )
        if not (len(protected) and len(other)):
            raise InputError(f"y must have samples of both {listing(self.labels.classes)}.")
        fitted = self.fit_without(protected, other)
        return fitted, self.score(fitted, protected), self.score(fitted, other)


def make_task(estimator: Any, X: Any, y: Any, protected: Any, random_state: Any) -> Task:
    """Check the arguments that every function of a learner and a cohort takes."""
    if isinstance(estimator, FrozenEstimator):
        check_is_fitted(estimator)
        classes = np.asarray(getattr(estimator, "classes_", ()))
        if len(classes) != 2:
            raise InputError("The frozen estimator must be a classifier fitted on two classes.")
        labels = encoded = read_labels(y, protected, classes)
    else:
        labels = read_labels(y, protected)
        encoded = labels.for_learner()
    X = as_rows(X)
    check_lengths(X, labels)
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    try:
        rng = np.random.default_rng(random_state)
    except TypeError, ValueError:
        raise InputError(
            f"random_state must be None or a whole number of at least 0, not {random_state!r}."
        ) from None
    return Task(estimator, X, labels, encoded, rng)


def rounding_slack(scores: Floats, threshold: float) -> float:
    """How far from the threshold a score may lie and still be a tie.

    Matrix products round differently from one batch of rows to the next. Without this slack a
    whole group of tied samples could cross the threshold by its last digit.
    """
    precision = np.finfo(scores.dtype)
    size = abs(threshold) + float(np.sort(np.abs(scores))[len(scores) // 2])
    return max(256 * float(precision.eps) * size, float(precision.tiny))
