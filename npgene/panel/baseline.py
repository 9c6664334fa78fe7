"""What the covariates alone say of the class, which the genes must add to."""

from typing import NamedTuple

import numpy as np

from npgene.arrays import Floats

_RIDGE = 1  # in samples' worth. It also makes one level of a category as good as another.


class CovariateWeights(NamedTuple):
    """Per term."""

    means: Floats  # which also stand for a missing value
    weights: Floats

    def score(self, covariates: Floats) -> Floats:
        return np.nan_to_num(covariates - self.means) @ self.weights


class Baseline:
    """Ridge regression on samples × terms of covariates, which are centred."""

    def __init__(self, centred: Floats) -> None:
        self._centred, gram = centred, centred.T @ centred
        penalties = _RIDGE * gram.diagonal() / len(centred) + 1e-12
        self._solver = np.linalg.solve(gram + np.diag(penalties), centred.T)

    def slopes(self, values: Floats) -> Floats:
        """Terms × the columns of these values."""
        return self._solver @ values

    def residuals(self, values: Floats) -> Floats:
        return values - self._centred @ self.slopes(values) if self._solver.size else values
