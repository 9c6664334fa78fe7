"""k nearest neighbours, each weighted by the cost of misclassifying its class."""

import math
from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors

from npgene.arrays import Bools, Floats, Ints
from npgene.classifiers.costs import cost_margin, read_costs
from npgene.classifiers.labels import BinaryLabels, read_labels
from npgene.classifiers.models.base import StepModel
from npgene.errors import InputError, check_count


class NearestNeighbours(StepModel):
    """k nearest neighbours at equal costs, with k chosen by stratified cross-validation."""

    n_neighbors: Any = None
    costs: Any = (1, 1)

    def _learn_steps(self, X: Floats, other: Bools) -> None:
        # Of equally near samples the search takes the first: in a sorted X, all of one class.
        seed = self.random_state if isinstance(self.random_state, int) else 0
        order = np.random.default_rng(seed).permutation(len(X))
        X = X[order]
        self.other_ = other[order]
        folds = self._folds(self.other_)
        smallest_fold = min((len(train) for train, _ in folds), default=len(X))
        sizes = self._sizes(smallest_fold, len(X))
        self.cv_errors_ = self._cross_validate(X, folds, sizes) if len(sizes) > 1 and folds else {}
        # Of equally good k take the largest, whose scores tie least.
        self.n_neighbors_ = min(sizes, key=lambda k: (self.cv_errors_.get(k, k), -k))
        self.search_ = NearestNeighbors(n_neighbors=self.n_neighbors_).fit(X)

    def _sizes(self, fold_size: int, n_samples: int) -> list[int]:
        """The candidates for k."""
        if self.n_neighbors is None:
            return list(range(1, min(fold_size, 2 * math.isqrt(n_samples)) + 1, 2))
        sizes = list(self.n_neighbors) if np.ndim(self.n_neighbors) else [self.n_neighbors]
        for k in sizes or [self.n_neighbors]:
            check_count("n_neighbors", k)
        most = fold_size if len(sizes) > 1 else n_samples
        if max(sizes) > most:
            raise InputError(f"n_neighbors can be at most {most} here, not {max(sizes)}.")
        return [int(k) for k in sizes]

    def _cross_validate(
        self, X: Floats, folds: list[tuple[Ints, Ints]], sizes: list[int]
    ) -> dict[int, float]:
        """The weighted error of every k, from one search per fold."""
        ks = np.array(sizes)
        missed, flagged = np.zeros(len(ks)), np.zeros(len(ks))
        for train, test in folds:
            search = NearestNeighbors(n_neighbors=max(sizes)).fit(X[train])
            nearest = self.other_[train][search.kneighbors(X[test], return_distance=False)]
            called_other = self._vote(nearest.cumsum(axis=1)[:, ks - 1], ks) > 0
            missed += called_other[~self.other_[test]].sum(axis=0)
            flagged += (~called_other[self.other_[test]]).sum(axis=0)
        protected_cost, other_cost = read_costs(self.costs)
        errors = (protected_cost * missed + other_cost * flagged) / len(X)
        return dict(zip(sizes, errors.tolist(), strict=True))

    def _score(self, X: Floats) -> Floats:
        vote = self._steps(X)
        # An even vote stays a tie, which goes to the protected class.
        return np.where(vote == 0, 0.0, vote + self._tie_break(X))

    def _steps(self, X: Floats) -> Floats:
        nearest = self.other_[self.search_.kneighbors(X, return_distance=False)]
        return self._vote(nearest.sum(axis=1), self.n_neighbors_)

    def _margin(self, X: Floats) -> Floats:
        margin = super()._margin(X)
        # Where no feature varies, every sample is a neighbour, and the costs weigh the prior.
        return margin if self.varying_.any() else cost_margin(margin, self.costs)

    def _vote(self, n_other: Ints, k: int | Ints) -> Floats:
        """Log of the other class's weight over the protected class's, kept finite."""
        return cost_margin(
            np.log(np.maximum(n_other, 1e-30) / np.maximum(k - n_other, 1e-30)), self.costs
        )


class WeightedKNN(NearestNeighbours):
    """Call the protected class where it holds at least half of the k nearest neighbours' weight.

    Parameters
    ----------
    protected
        The label of the protected, or positive, class.
    costs
        ``{"protected": 10, "other": 1}`` or ``(10, 1)``: the weight of a sample of each class.
    n_neighbors
        K, or candidates for it. By default the odd numbers up to 2√n. The candidate with the lowest
        weighted error in 5-fold stratified cross-validation is taken.
    standardise
        Whether distances are measured on features of unit variance.
    random_state
        Seed of the folds.

    Attributes
    ----------
    n_neighbors_
        The k in use.
    cv_errors_
        The cross-validated weighted error of each candidate.

    Examples
    --------
    >>> model = WeightedKNN(protected="ill", costs=(3, 1), n_neighbors=3)
    >>> model = model.fit([[0], [1], [2]], ["well", "well", "ill"])
    >>> model.predict([[0]]).tolist(), model.predict_proba([[0]]).round(2).tolist()
    (['ill'], [[0.6, 0.4]])
    """

    def __init__(
        self,
        *,
        protected: Any,
        costs: Any = (1, 1),
        n_neighbors: Any = None,
        standardise: bool = True,
        random_state: int | None = None,
    ) -> None:
        self.protected = protected
        self.costs = costs
        self.n_neighbors = n_neighbors
        self.standardise = standardise
        self.random_state = random_state

    def _labels(self, y: Any) -> BinaryLabels:
        read_costs(self.costs)
        return read_labels(y, self.protected)
