"""Choose α for a target on the type II error.

Reading α off the NP-ROC band would use the same samples to pick a threshold and to bound its
errors, and break δ. Here the other class alone sets the threshold, and the protected class alone
bounds its type I error.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from npgene.arrays import Floats
from npgene.classifiers.estimator import Wrapper
from npgene.classifiers.held_out import make_task, rounding_slack
from npgene.classifiers.learners import other_score
from npgene.errors import InputError
from npgene.stats.band import UNNAMED, Band, band_from_scores, sorted_scores
from npgene.stats.order_statistics import (
    check_probability,
    error_upper_bound,
    min_sample_size,
    rank_threshold,
    round_up,
    smallest_alpha,
)


@dataclass(frozen=True, eq=False)
class AlphaChoice:
    """The rule "other class where score ≥ `threshold`", and bounds on its two errors.

    Its type I error is at most `alpha`, and its type II error at most `type2_target`, each with
    probability 1 − δ and both together with 1 − 2δ. `band` is that of the same scores.
    """

    alpha: float
    type2_target: float
    threshold: float
    band: Band


def alpha_from_scores(
    protected_scores: ArrayLike,
    other_scores: ArrayLike,
    type2_target: float,
    delta: float,
    class_names: tuple[str, str] = UNNAMED,
) -> AlphaChoice:
    """The highest threshold that meets the target, from held-out scores of shapes (n,) and (m,).

    Examples
    --------
    >>> choice = alpha_from_scores(range(100), range(80, 180), type2_target=0.2, delta=0.05)
    >>> round(choice.threshold), round(choice.alpha, 3)
    (93, 0.127)
    """
    check_probability("type2_target", type2_target)
    protected = sorted_scores(protected_scores, "protected")
    others = sorted_scores(other_scores, "other")
    m, needed = len(others), min_sample_size(type2_target, delta)
    if m < needed:
        raise InputError(
            f"type2_target = {type2_target:g} at delta = {delta:g} needs {needed:,} held-out "
            f"samples of the class {class_names[1]!r}, and there are {m:,}. They can reach "
            f"type2_target = {round_up(smallest_alpha(m, delta)):g}."
        )
    # The umbrella algorithm with the classes exchanged: the k*-th highest other score.
    threshold = float(others[m - rank_threshold(m, type2_target, delta)])
    threshold -= rounding_slack(others, threshold)
    missed = np.sum(protected.astype(float) >= threshold)
    return AlphaChoice(
        alpha=float(error_upper_bound(missed, len(protected), delta)),
        type2_target=type2_target,
        threshold=threshold,
        band=band_from_scores(protected, others, delta, class_names),
    )


class TypeIITargetClassifier(Wrapper):
    """A classifier that meets a target on the type II error, and reports the α that this takes.

    Parameters
    ----------
    estimator, protected, delta, random_state
        As in `NPClassifier`.
    type2_target
        The bound on the type II error.
    test_size
        The fraction, or the count, of each class that is held out from the learner.

    Attributes
    ----------
    alpha_
        The bound on the type I error. It holds for this classifier, not for a refitted one.
    choice_
        The `AlphaChoice`, with the threshold and the band.
    estimator_
        The fitted learner.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(400, 1)) + np.repeat([0, 3], 200)[:, None]
    >>> model = TypeIITargetClassifier(protected=0, type2_target=0.2, random_state=0)
    >>> model.fit(X, np.repeat([0, 1], 200)).alpha_ < 0.15
    True
    """

    def __init__(
        self,
        estimator: Any = "logistic",
        *,
        protected: Any,
        type2_target: float,
        delta: float = 0.05,
        test_size: float = 0.5,
        random_state: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.protected = protected
        self.type2_target = type2_target
        self.delta = delta
        self.test_size = test_size
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit and calibrate on X, of shape (samples, features), and y, of shape (samples,)."""
        X = self._read(X, reset=True)
        task = make_task(self.estimator, X, y, self.protected, self.random_state)
        self.estimator_, protected, other = task.split_scores(self.test_size)
        self.choice_ = alpha_from_scores(
            protected, other, self.type2_target, self.delta, task.labels.names
        )
        self.alpha_ = self.choice_.alpha
        self._other_label = task.encoded.other_label
        self._keep_classes(task.labels)
        return self

    def _margin(self, X: Any) -> Floats:
        scores = other_score(self.estimator_, X, self._other_label).astype(float)
        # A score at the threshold is called the other class.
        return scores - np.nextafter(self.choice_.threshold, -np.inf)
