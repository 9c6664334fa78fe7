"""The panel as a scikit-learn classifier."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd
from scipy.special import expit, ndtri
from sklearn.utils import Tags, check_array

from npgene.arrays import Bools, Floats
from npgene.classifiers.estimator import TwoClassClassifier, check_lengths
from npgene.classifiers.labels import label_array, read_labels, two_classes
from npgene.cohort.in_memory import cohort_from
from npgene.cohort.matrix import dense
from npgene.cohort.prepared import Prepared
from npgene.cohort.units import Units
from npgene.errors import InputError, check_count
from npgene.panel.panel import plan_for, size_curve
from npgene.panel.plan import NoCandidate
from npgene.panel.selection import select
from npgene.rank.options import PanelOptions
from npgene.stats.order_statistics import check_probability

_MAX_MISSING = 0.2  # the default of `select_panel`


class PanelClassifier(TwoClassClassifier):
    """A weighted sum of a few clipped features, chosen as `select_panel` chooses them.

    Its own calls weigh both mistakes alike. Inside `NPClassifier` they hold α.

    Parameters
    ----------
    size, max_size, include, candidates
        As in `select_panel`.
    protected
        The class whose errors are type I in `curve_`. By default it is the first.
    alpha
        The type I error at which `curve_` gives the type II errors. As in `select_panel`, one
        panel serves every α: the features and their weights do not depend on it.
    random_state
        Seed of the folds, or a numpy generator to draw one from. None is 0.

    Attributes
    ----------
    genes_
        The columns of X in the panel, by name or else by number.
    function_
        Their `weights`, `low`, `high` and `fill`.
    curve_
        The cross-validated error at each size, as in `Panel.curve`.

    Examples
    --------
    >>> X, y = np.random.default_rng(0).normal(size=(100, 40)), np.arange(100) % 2
    >>> X[:, 7] += 3 * y
    >>> PanelClassifier(size=1).fit(X, y).genes_
    [7]
    """

    margin_is_log_odds = True

    def __init__(
        self,
        size: int | str = "auto",
        *,
        max_size: int = 20,
        include: Iterable[Any] = (),
        candidates: Iterable[Any] | None = None,
        protected: Any = None,
        alpha: float = 0.05,
        random_state: int | None = None,
    ) -> None:
        self.size = size
        self.max_size = max_size
        self.include = include
        self.candidates = candidates
        self.protected = protected
        self.alpha = alpha
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to X, of shape (samples, features), and y, of shape (samples,)."""
        check_probability("alpha", self.alpha)
        options = PanelOptions.of(self.size, self.max_size, self.include, self.candidates)
        seed = _seed(self.random_state)
        X = self._read(X, reset=True)
        protected = two_classes(label_array(y))[0] if self.protected is None else self.protected
        labels = read_labels(y, protected)
        check_lengths(X, labels)
        self._keep_classes(labels)

        cohort, other = cohort_from(X, None, "other", {}), labels.other
        if self._columns is not None:
            cohort = replace(cohort, genes=pd.Index(self._columns))
        plan = plan_for(cohort, options, _MAX_MISSING)
        if options.candidates is None:  # here a feature need not be named like a gene
            plan = replace(plan, candidates=np.ones(len(cohort.genes), bool))
        matrix = Prepared(cohort, replace(Units.each(len(other)), other=other))

        self._rows = np.empty(0, int)
        self._slope, self._intercept = 0.0, np.log(other.sum() / (~other).sum())
        with suppress(NoCandidate):  # then the score is the prior odds
            found = select(matrix, plan, (self.alpha,), seed, 1)
            self._rows = found.rows
            self.function_ = msgspec.structs.replace(found.function, most_missing=len(found.rows))
            self.curve_ = size_curve(found, (self.alpha,))
            self._fit_log_odds(X, other, found.aucs[found.sizes == len(found.rows)][0])
        self.genes_ = cohort.genes[self._rows].tolist()
        return self

    def _fit_log_odds(self, X: Any, other: Bools, auc: float) -> None:
        """As if the scores were normal, and as far apart as the out-of-fold AUC says."""
        scores = self._scores(X)
        low, high = scores[~other].mean(), scores[other].mean()
        separation = np.sqrt(2) * ndtri(np.clip(auc, 0.51, 0.9999))
        self._slope = separation**2 / max(high - low, 1e-12)
        self._intercept -= self._slope * (low + high) / 2

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities of shape (samples, 2), in the order of `classes_`."""
        odds = self.decision_function(X)
        return np.column_stack([expit(-odds), expit(odds)])

    def _margin(self, X: Any) -> Floats:
        return self._slope * self._scores(X) + self._intercept

    def _scores(self, X: Any) -> Floats:
        if not len(self._rows):
            return np.zeros(X.shape[0])
        return self.function_.score(dense(X[:, self._rows]))

    def _read(self, X: Any, reset: bool) -> Any:
        X = super()._read(X, reset)
        try:
            return check_array(
                X,
                accept_sparse="csr",
                dtype=[np.float64, np.float32],
                ensure_all_finite="allow-nan",
            )
        except ValueError as error:
            raise InputError(f"X must be samples × features, all numbers. {error}") from None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def _seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4))
    seed = 0 if random_state is None else random_state
    check_count("random_state", seed, 0)
    return int(seed)
