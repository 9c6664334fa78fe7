"""What the named learners share: a dense, standardised X, and an answer for constant features."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import Tags, check_array

from npgene.arrays import Bools, Floats, Ints
from npgene.classifiers.estimator import TwoClassClassifier, check_lengths
from npgene.classifiers.labels import BinaryLabels, label_array, two_classes
from npgene.errors import InputError

FOLDS = 5
_TIE_BREAK = 1e-7  # in log odds: above float64's rounding, and too small to change a probability


class BaseModel(TwoClassClassifier):
    """A learner on the features that vary. Where none does, the score is the log prior odds.

    Subclasses give `_learn` and `_score`. Unless one says otherwise, the class that it treats as
    the other is `classes_[1]`.
    """

    standardise = True

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to X, of shape (samples, features), and y, of shape (samples,)."""
        X = self._read(X, reset=True)
        labels = self._labels(y)
        check_lengths(X, labels)
        self.prior_log_odds_ = float(np.log(labels.other.sum() / (~labels.other).sum()))
        self.varying_ = (X[0] != X).any(axis=0)
        if self.standardise:
            self.mean_, self.scale_ = X.mean(axis=0), X.std(axis=0)
        if self.varying_.any():
            self._learn(self._prepare(X), labels.other)
        self._keep_classes(labels)
        return self

    def _learn(self, X: Floats, other: Bools) -> None:
        raise NotImplementedError

    def _score(self, X: Floats) -> Floats:
        raise NotImplementedError

    def _labels(self, y: Any) -> BinaryLabels:
        values = label_array(y)
        classes = two_classes(values)
        return BinaryLabels(classes, 1, values == classes[1])

    def _margin(self, X: Floats) -> Floats:
        if not self.varying_.any():
            return np.full(len(X), self.prior_log_odds_)
        return self._score(self._prepare(X))

    def _prepare(self, X: Floats) -> Floats:
        kept = slice(None) if self.varying_.all() else self.varying_
        if not self.standardise:
            return X[:, kept]
        return (X[:, kept] - self.mean_[kept]) / self.scale_[kept]

    def _read(self, X: Any, reset: bool) -> Floats:
        X = super()._read(X, reset)
        try:
            X = check_array(X, dtype=np.float64, accept_sparse=True, ensure_all_finite=False)
        except ValueError as error:
            raise InputError(f"X must be samples × features, all numbers. {error}") from None
        values: Floats = X.toarray() if sparse.issparse(X) else X
        if not np.isfinite(values).all():
            raise InputError(
                "X contains NaN or infinity. Leave those samples out, or give a pipeline that "
                "starts with an imputer as the learner."
            )
        return values

    def _folds(self, other: Bools) -> list[tuple[Ints, Ints]]:
        """Class-stratified folds; none where a class has a single sample."""
        n_folds = min(FOLDS, int(other.sum()), int((~other).sum()))
        if n_folds < 2:
            return []
        folds = StratifiedKFold(n_folds, shuffle=True, random_state=self.random_state)
        return list(folds.split(other, other))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class ProbabilityModel(BaseModel):
    """A learner whose score is the log posterior odds."""

    margin_is_log_odds = True

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities of shape (samples, 2), in the order of `classes_`."""
        odds = self.decision_function(X)
        return np.column_stack([expit(-odds), expit(odds)])


class StepModel(ProbabilityModel):
    """A learner whose log odds take few values. Subclasses give `_learn_steps` and `_steps`.

    An NP threshold that fell on the top step would call nothing. So the samples on one step are
    ordered along the difference of the class means, by too little to change a probability.
    """

    def _learn_steps(self, X: Floats, other: Bools) -> None:
        raise NotImplementedError

    def _steps(self, X: Floats) -> Floats:
        raise NotImplementedError

    def _learn(self, X: Floats, other: Bools) -> None:
        self.trend_ = X[other].mean(axis=0) - X[~other].mean(axis=0)
        self._learn_steps(X, other)

    def _score(self, X: Floats) -> Floats:
        return self._steps(X) + self._tie_break(X)

    def _tie_break(self, X: Floats) -> Floats:
        return _TIE_BREAK * np.arcsinh(X @ self.trend_)
