"""Cost-sensitive classification. The positive class is the protected one."""

import math
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.metrics import make_scorer

from npgene.arrays import Floats
from npgene.classifiers.estimator import Wrapper, check_lengths
from npgene.classifiers.labels import BinaryLabels, label_array, read_labels, two_classes
from npgene.classifiers.learners import log_odds, make_learner
from npgene.errors import InputError
from npgene.stats.summary import ErrorSummary, read_costs, summarise_calls


def cost_margin(other_log_odds: Floats, costs: Any) -> Floats:
    """Above 0 where calling the other class is the cheaper call, and 0 where both cost the same."""
    protected_cost, other_cost = read_costs(costs)
    margin = other_log_odds - math.log(protected_cost / other_cost)
    return np.where(np.abs(margin) < 1e-12, 0.0, margin)


class CostSensitiveClassifier(Wrapper):
    """The call with the lower expected cost, by the probabilities of any learner.

    It calls the protected class where P(protected | x) ≥ other cost / (sum of the two costs).

    Parameters
    ----------
    estimator
        A learner's name, or a scikit-learn classifier with `predict_proba`.
    protected
        The label of the protected class.
    costs
        ``{"protected": 10, "other": 1}`` or ``(10, 1)``. Equal costs give the classical rule.
    random_state
        Seed of the learner.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [4], [5]], ["well", "well", "ill", "well", "ill", "ill"]
    >>> CostSensitiveClassifier(protected="ill", costs=(10, 1)).fit(X, y).predict([[1]]).tolist()
    ['ill']
    """

    def __init__(
        self,
        estimator: Any = "logistic",
        *,
        protected: Any,
        costs: Any,
        random_state: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.protected = protected
        self.costs = costs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the learner to X, of shape (samples, features), and y, of shape (samples,)."""
        read_costs(self.costs)
        X = self._read(X, reset=True)
        labels = read_labels(y, self.protected)
        check_lengths(X, labels)
        encoded = labels.for_learner()
        self.estimator_ = make_learner(self.estimator, self.random_state).fit(X, encoded.values)
        if not hasattr(self.estimator_, "predict_proba"):
            raise InputError(
                f"The cost rule needs probabilities, and {self.estimator!r} gives none. Use "
                "another learner, or wrap this one in scikit-learn's CalibratedClassifierCV."
            )
        self._other_label = encoded.other_label
        self._keep_classes(labels)
        return self

    def _margin(self, X: Any) -> Floats:
        return cost_margin(log_odds(self.estimator_, X, self._other_label), self.costs)


def weighted_error(y_true: Any, y_pred: Any, *, protected: Any, costs: Any) -> float:
    """The costs of the misclassified samples, summed and divided by the number of all samples.

    Examples
    --------
    >>> weighted_error([0, 0, 1, 1], [1, 0, 0, 1], protected=0, costs=(10, 1))
    2.75
    """
    return error_summary(y_true, y_pred, protected=protected, costs=costs).weighted_error


def weighted_error_scorer(*, protected: Any, costs: Any) -> Any:
    """Minus the weighted error, as `scoring` for `cross_val_score` and `GridSearchCV`."""
    read_costs(costs)
    return make_scorer(weighted_error, greater_is_better=False, protected=protected, costs=costs)


def error_summary(y_true: Any, y_pred: Any, *, protected: Any, costs: Any = (1, 1)) -> ErrorSummary:
    """The confusion matrix and the rates that follow from it.

    Examples
    --------
    >>> summary = error_summary(["ill", "ill", "well"], ["ill", "well", "well"], protected="ill")
    >>> summary.type1_error, summary.precision
    (0.5, 1.0)
    """
    truth, calls = _read_calls(y_true, y_pred, protected)
    return summarise_calls(truth.other, calls.other, truth.names, costs)


def _read_calls(y_true: Any, y_pred: Any, protected: Any) -> tuple[BinaryLabels, BinaryLabels]:
    truth, calls = label_array(y_true).astype(object), label_array(y_pred).astype(object)
    if len(truth) != len(calls) or not len(truth):
        raise InputError(
            f"There are {len(truth):,} true labels and {len(calls):,} calls. "
            "Give one of each per sample."
        )
    seen = pd.unique(np.concatenate([truth, calls]))
    if len(seen) == 1:  # As in a small fold: the calls are right, and one class is absent.
        seen = np.array([seen[0], "absent class" if seen[0] == protected else protected], object)
    classes = two_classes(seen)
    return read_labels(truth, protected, classes), read_labels(calls, protected, classes)
