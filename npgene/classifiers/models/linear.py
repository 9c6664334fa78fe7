"""Linear learners: logistic regression, plain and with a lasso penalty, and sparse LDA."""

import numpy as np
from scipy.special import expit
from sklearn.linear_model import Lasso, LassoCV, LogisticRegression, lasso_path

from npgene.arrays import Bools, Floats
from npgene.classifiers.models.base import ProbabilityModel

# Iteratively reweighted least squares (IRLS).
_MOST_ITERATIONS = 25  # a limit on cost; also the default of R's `glm`
_MIN_VARIANCE = 1e-4  # keeps the working response finite where a probability is near 0 or 1
_TOLERANCE = 1e-3  # on the weighted mean squared change of the log odds


class LinearModel(ProbabilityModel):
    """Log odds of `coef_` · x + `intercept_`, x being the standardised features that vary."""

    coef_: Floats
    intercept_: float

    def _score(self, X: Floats) -> Floats:
        return X @ self.coef_ + self.intercept_


class Logistic(LinearModel):
    """Logistic regression, with just enough ridge penalty to converge on separable classes."""

    def _learn(self, X: Floats, other: Bools) -> None:
        # Weights weaken the default penalty alike in all versions, whose names for it differ.
        model = LogisticRegression(max_iter=2000).fit(X, other, np.full(len(X), 1e4))
        self.coef_, self.intercept_ = model.coef_[0], model.intercept_[0]


class PenalisedLogistic(LinearModel):
    """Lasso logistic regression, with the penalty chosen by cross-validated log loss."""

    def _learn(self, X: Floats, other: Bools) -> None:
        # From the penalty at which the first feature enters, to a hundredth of it.
        penalties = np.geomspace(1, 0.01, 8) * _entry_penalty(X, other)
        X = np.column_stack([X, np.ones(len(X))])
        losses = np.zeros(len(penalties))
        folds = self._folds(other)
        for train, test in folds:
            odds = _logistic_path(X[train], other[train], penalties) @ X[test].T
            losses += np.logaddexp(0, np.where(other[test], -odds, odds)).mean(axis=1)
        best = losses.argmin() if folds else len(penalties) // 2
        weights = _logistic_path(X, other, penalties[: best + 1])[-1]
        self.coef_, self.intercept_ = weights[:-1], weights[-1]


class SparseLDA(LinearModel):
    """LDA along the direction of a lasso regression of the class on the features.

    Without the penalty that direction is Fisher's. Cross-validation chooses the penalty.
    """

    def _learn(self, X: Floats, other: Bools) -> None:
        penalties = np.geomspace(1, 0.02, 16) * _entry_penalty(X, other)
        if folds := self._folds(other):
            lasso = LassoCV(alphas=penalties, cv=folds, tol=1e-3, max_iter=20_000)
        else:
            lasso = Lasso(alpha=np.median(penalties), tol=1e-3, max_iter=20_000)
        direction = lasso.fit(X, other.astype(float)).coef_
        projected = X @ direction
        low, high = projected[~other].mean(), projected[other].mean()
        variance = np.mean((projected - np.where(other, high, low)) ** 2)
        slope = (high - low) / max(variance, 1e-12)
        self.coef_ = slope * direction
        self.intercept_ = self.prior_log_odds_ - slope * (low + high) / 2


def _entry_penalty(X: Floats, other: Bools) -> float:
    """The lasso penalty, per sample, above which every coefficient is 0."""
    return max(float(np.abs((other - other.mean()) @ X).max()) / len(X), 1e-3)


def _logistic_path(X: Floats, other: Bools, penalties: Floats) -> Floats:
    """The lasso path, penalties × weights, by IRLS with warm starts.

    The last column of X is all ones: the intercept, which is not penalised.
    """
    features = X[:, :-1]
    weights = np.zeros(X.shape[1])
    path = []
    for penalty in penalties:
        for _ in range(_MOST_ITERATIONS):
            odds = X @ weights
            probability = expit(odds)
            variance = np.maximum(probability * (1 - probability), _MIN_VARIANCE)
            response = odds + (other - probability) / variance
            # A lasso weighted by `variance`: centre on the weighted means, and scale by its root.
            feature_means = variance @ features / variance.sum()
            response_mean = variance @ response / variance.sum()
            root = np.sqrt(variance)
            slopes = lasso_path(
                np.asfortranarray(features - feature_means) * root[:, None],
                (response - response_mean) * root,
                alphas=[penalty],
                coef_init=weights[:-1].copy(),
                precompute=False,
                check_input=False,
                max_iter=100_000,
                tol=1e-3,
            )[1]
            weights = np.append(slopes, response_mean - feature_means @ slopes)
            if variance @ (X @ weights - odds) ** 2 < _TOLERANCE * len(X):
                break
        path.append(weights)
    return np.array(path)
