"""Choose how many protected samples calibrate, without looking at any that will.

Most protected samples start as calibration samples. Block by block they move to the training
side, for as long as cross-validation on that side predicts that the better learner is worth the
more cautious threshold. Those that never moved were never read, so the guarantee stands.
"""

import math

import numpy as np
from scipy.special import betainc

from npgene.arrays import Floats, Ints
from npgene.classifiers.held_out import Task
from npgene.stats.order_statistics import min_sample_size, rank_threshold

# The shares of the protected samples that are tried for calibration. Each costs 2 × FOLDS fits.
FRACTIONS = (0.8, 0.65, 0.5, 0.35, 0.2)
FOLDS = 5


def choose_calibration_size(task: Task, protected: Ints, alpha: float, delta: float) -> int:
    """The n for which `protected[:n]` should calibrate. Those rows are not read."""
    total = len(protected)
    size, *smaller = _candidates(total, alpha, delta)
    for next_size in smaller:
        n_training = total - size
        if min(n_training, int(task.labels.other.sum())) >= 2 * FOLDS:
            whole, half = _cross_validate(task, protected[size:], protected[:size])
            error = _expected_type2(whole, size, alpha, delta)
            # With an excess error of b / t on t training samples, halving t adds b / t.
            excess = _expected_type2(half, size, alpha, delta) - error
            gain = excess * (1 - n_training / (total - next_size))
            if gain < _expected_type2(whole, next_size, alpha, delta) - error:
                break
        size = next_size
    return size


def _candidates(total: int, alpha: float, delta: float) -> list[int]:
    """Sizes, descending. Each is the smallest that lets as many samples lie above its threshold."""
    needed = min_sample_size(alpha, delta)

    def above(n: int) -> int:
        return n - rank_threshold(n, alpha, delta)

    sizes = set()
    for fraction in FRACTIONS:
        size = max(needed, math.floor(fraction * total))
        while size > needed and above(size - 1) == above(size):
            size -= 1
        sizes.add(size)
    return sorted(sizes, reverse=True)


def _cross_validate(task: Task, training: Ints, unseen: Ints) -> tuple[Floats, Floats]:
    """F(j), the share of other scores at or below the j-th protected score, out of fold.

    First for learners given all the protected samples of the other folds, then for half of them.
    """
    others = task.shuffled(other=True)

    def curve(halved: bool) -> Floats:
        protected_scores, other_scores = [], []
        for fold in range(FOLDS):
            protected_test, other_test = training[fold::FOLDS], others[fold::FOLDS]
            rest = np.delete(training, slice(fold, None, FOLDS))
            dropped = rest[: len(rest) // 2 if halved else 0]
            fitted = task.fit_without(unseen, protected_test, other_test, dropped)
            protected_scores.append(task.score(fitted, protected_test))
            other_scores.append(task.score(fitted, other_test))
        thresholds = np.sort(np.concatenate(protected_scores))
        below = np.searchsorted(np.sort(np.concatenate(other_scores)), thresholds, side="right")
        return below / len(others)

    return curve(halved=False), curve(halved=True)


def _expected_type2(curve: Floats, n: int, alpha: float, delta: float) -> float:
    """Mean type II error of T(k*) among n, which falls on a Beta(k*, n − k* + 1) quantile."""
    k = rank_threshold(n, alpha, delta)
    weights = np.diff(betainc(k, n - k + 1, np.linspace(0, 1, len(curve) + 1)))
    return float(weights @ curve)
