"""The Neyman-Pearson umbrella algorithm around any learner."""

import math
from typing import Any, Self

import numpy as np

from npgene.arrays import Floats
from npgene.classifiers.calibration_size import choose_calibration_size
from npgene.classifiers.estimator import Wrapper
from npgene.classifiers.held_out import Task, make_task, rounding_slack
from npgene.classifiers.learners import other_score
from npgene.errors import InputError, check_count
from npgene.stats.order_statistics import (
    min_sample_size,
    rank_threshold,
    round_up,
    smallest_alpha,
)


class NPClassifier(Wrapper):
    """A classifier whose population type I error is at most α, with probability at least 1 − δ.

    It fits the learner without some protected samples, and takes an order statistic of their
    scores as the threshold. A sample is called the other class only above it.

    Parameters
    ----------
    estimator
        A name in `npgene.LEARNERS`, or a scikit-learn classifier or pipeline. One that is wrapped
        in `sklearn.frozen.FrozenEstimator` is not fitted again, and every protected sample
        calibrates it. Steps that learn from the samples belong in here, not before this classifier.
    protected
        The label of the class whose misclassification is the type I error.
    alpha
        The bound on the type I error.
    delta
        The chance that the bound may fail.
    n_votes
        The number of splits. The other class is called where more than half of them call it. The
        proof covers one split; for a vote, control is an empirical finding.
    calibration_size
        The protected samples that set the threshold: a fraction, a count, or "cv" to choose by
        cross-validation on samples that will not calibrate.
    random_state
        Seed of the splits and the learner.

    Attributes
    ----------
    classes_
        (2,) the labels, sorted. `decision_function` points to `classes_[1]`.
    estimators_
        The fitted learner of each split.
    thresholds_
        (n_votes,) T(k*) of each split, on a score that is higher for the other class.
    calibration_rows_
        The rows of X that calibrated each split.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(400, 1)) + np.repeat([0, 3], 200)[:, None]
    >>> y = np.repeat(["tumour", "normal"], 200)
    >>> model = NPClassifier("logistic", protected="tumour", random_state=0).fit(X, y)
    >>> model.predict([[1.0], [4.0]]).tolist()
    ['tumour', 'normal']
    """

    def __init__(
        self,
        estimator: Any = "logistic",
        *,
        protected: Any,
        alpha: float = 0.05,
        delta: float = 0.05,
        n_votes: int = 1,
        calibration_size: float | str = 0.5,
        random_state: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.protected = protected
        self.alpha = alpha
        self.delta = delta
        self.n_votes = n_votes
        self.calibration_size = calibration_size
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit and calibrate on X, of shape (samples, features), and y, of shape (samples,)."""
        check_count("n_votes", self.n_votes)
        X = self._read(X, reset=True)
        task = make_task(self.estimator, X, y, self.protected, self.random_state)
        if task.frozen and self.n_votes > 1:
            raise InputError("A frozen estimator leaves nothing to vote on. Use n_votes = 1.")
        size = self._calibration_count(task)
        self.estimators_ = []
        self.calibration_rows_ = []
        thresholds, slacks = [], []
        for _ in range(self.n_votes):
            protected = task.shuffled(other=False)
            n = size or choose_calibration_size(task, protected, self.alpha, self.delta)
            rows = np.sort(protected[:n])
            fitted = task.fit_without(rows)
            scores = task.score(fitted, rows)
            threshold = float(np.sort(scores)[rank_threshold(n, self.alpha, self.delta) - 1])
            self.estimators_.append(fitted)
            self.calibration_rows_.append(rows)
            thresholds.append(threshold)
            slacks.append(rounding_slack(scores, threshold))
        self.thresholds_ = np.array(thresholds)
        self._cuts = self.thresholds_ + slacks
        self._other_label = task.encoded.other_label
        self._keep_classes(task.labels)
        return self

    def _margin(self, X: Any) -> Floats:
        scores = [other_score(fitted, X, self._other_label) for fitted in self.estimators_]
        margins = np.sort(np.column_stack(scores) - self._cuts, axis=1)
        # The lower median is above 0 exactly where more than half of the margins are.
        return margins[:, (len(scores) - 1) // 2]

    def _calibration_count(self, task: Task) -> int | None:
        """The number of calibration samples, or None where cross-validation chooses it."""
        needed = min_sample_size(self.alpha, self.delta)
        total = int(np.sum(~task.labels.other))
        by_cv = isinstance(self.calibration_size, str)
        if by_cv and self.calibration_size != "cv":
            raise InputError(
                "calibration_size must be a fraction between 0 and 1, a number of samples or "
                f"'cv', not {self.calibration_size!r}."
            )
        if task.frozen:
            count = total
        elif by_cv or total == 1:
            count = total - 1
        else:
            count = task.held_out_count(self.calibration_size, False, "calibration_size")
        if count < needed:
            raise InputError(self._shortfall(task, count, total, needed))
        return None if by_cv and not task.frozen else count

    def _shortfall(self, task: Task, count: int, total: int, needed: int) -> str:
        remedies = []
        if count and (reachable := round_up(smallest_alpha(count, self.delta))) < 1:
            remedies.append(f"alpha = {reachable:g}")
        if total > needed:
            remedies.append(f"calibration_size = {needed}")
        enough = needed if task.frozen else needed + 1
        if isinstance(self.calibration_size, float) and not task.frozen:
            enough = max(enough, math.floor(round((needed - 1) / self.calibration_size, 9)) + 1)
        if enough > total:
            remedies.append(f"at least {enough:,} samples of that class")
        return (
            f"alpha = {self.alpha:g} at delta = {self.delta:g} needs {needed:,} calibration "
            f"samples of the protected class {task.labels.names[0]!r}, and {count:,} of its "
            f"{total:,} are set aside. Use {', or '.join(remedies)}."
        )
