"""Any learner as a scorer: fitted split by split, then judged as the compiled scorers are."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from npgene.arrays import Bools, Floats
from npgene.kernels.board import Board
from npgene.kernels.held_out import judge_scores
from npgene.kernels.lanes import WIDTH
from npgene.kernels.targets import Targets
from npgene.stats.splits import HELD_OTHER, TRAIN_OTHER, TRAIN_PROTECTED


class Learned:
    """A fitted learner as a score function: the log odds of the other class.

    In fitting and ranking, a missing value takes its gene's mean.
    """

    def __init__(self, learner: Any, X: Floats, other: Bools) -> None:
        from npgene.classifiers.learners import make_learner

        self._means = np.nansum(X, axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1)
        X, self._model = self._filled(X), None
        if np.ptp(X, axis=0).any() and 0 < other.sum() < len(other):
            self._model = make_learner(learner, 0).fit(X, other.astype(int))

    def score(self, X: Floats) -> Floats:
        """NaN for a sample with a missing value, as the compiled scorers' functions give."""
        return np.where(np.isnan(X).any(axis=1), np.nan, self.log_odds(X))

    def fits(self, genes: int) -> bool:
        return len(self._means) == genes

    def log_odds(self, X: Floats) -> Floats:
        from npgene.classifiers.learners import log_odds

        if self._model is None or not len(X):
            return np.zeros(len(X))
        return log_odds(self._model, self._filled(X), 1)

    def _filled(self, X: Floats) -> Floats:
        return np.where(np.isnan(X), self._means, X)


def fitting(learners: bool) -> AbstractContextManager[Any]:
    """Hold BLAS and OpenMP to one thread while learners are fitted in a pool."""
    if not learners:
        return nullcontext()
    import sklearn  # noqa: F401  # its libraries must be loaded to be limited
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1)


def judge_learner(
    learner: Any, X: Floats, impute: bool, board: Board, targets: Targets, out: Floats
) -> None:
    """Add one feature's criteria to `out`. Without `impute`, incomplete samples are skipped."""
    from sklearn import config_context

    X = np.where(np.isfinite(X), X, np.nan).astype(np.float64)
    usable = np.ones(len(X), bool) if impute else ~np.isnan(X).any(axis=1)
    cuts = [0, np.log(np.nan_to_num(targets.costs[0] / targets.costs[1], nan=1))]
    scores = np.full((len(X), WIDTH), np.nan, np.float32)
    for lane in range(len(board.owners)):
        roles = board.roles[:-1, lane]
        train, held = usable & (roles >= TRAIN_PROTECTED), usable & (roles <= HELD_OTHER)
        if train.any():
            # The values are finite, and the first lane has checked the parameters.
            with config_context(assume_finite=True, skip_parameter_validation=lane > 0):
                learned = Learned(learner, X[train], roles[train] == TRAIN_OTHER)
                odds = learned.log_odds(X[held])
            # Ranks lose nothing as float32, where the odds might.
            ranks = np.unique(np.append(odds, cuts), return_inverse=True)[1]
            scores[held, lane], board.cuts[:, lane] = ranks[:-2], ranks[-2:]
    judge_scores(scores, board, targets, out)
