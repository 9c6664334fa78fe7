"""Adjusting the best genes' separations by their co-expression with each other.

Genes that are correlated within the classes share their signal. So a gene that is co-expressed with
other good genes is likely to be as good as it looks, and one that stands alone owes more to noise.

Every matrix product here is in float64. BLAS kernels add in different orders, and in float32 that
is enough to swap neighbouring ranks.
"""

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.stats.ridge import leave_one_out_ridge
from npgene.stats.separation import Sizes

# The constants are empirical. `benchmarks.cohorts` judges them by the top genes' error on new
# samples, and `benchmarks.guarantee` by how often a lone marker ranks first.
# The top genes are the reference: their mean adjustment is 0.
TOP_GENES = 20
# A gene's weight as a neighbour falls by e over so many ranks.
_RANK_DECAY = 40
# The separation that one unit of each correlation adds: with the weighted sum of the other genes,
# with the closest of them, and with a ridge model of the class.
_SUM_WEIGHT = 0.3
_NEIGHBOUR_WEIGHT = 0.9
_MODEL_WEIGHT = 0.5
# That model's penalty, on a kernel whose diagonal averages 1.
_MODEL_PENALTY = 0.5
# The weights are for so many protected samples. With more, they shrink as the noise does.
_REFERENCE_SAMPLES = 60
# They apply in full from this root mean square correlation among the top genes.
_FULL_COHERENCE = 0.15
# A gene is spared its penalty, gradually, as its lead over the median top gene goes from the first
# to the second of these, in SD of the noise.
_LEAD_BEGINS = 0.75
_LEAD_SUFFICES = 2.25

# Scores come in float32, so a smaller difference between the classes' means is rounding.
_NO_DIFFERENCE = 1e-7
_TINY = 1e-9  # keeps a divisor above 0


class Coexpression:
    """Within-class correlations of some genes.

    Attributes
    ----------
    scores
        Genes × samples: normal scores, signed to be higher in the other class.
    residuals
        The same less each class's mean, at a length of 1.
    """

    def __init__(self, scores: Floats, other: Bools) -> None:
        self._other = other
        self.scores = scores.astype(np.float64, order="C")
        self._classes = np.array([~other, other], np.float64)
        self._class_sizes = self._classes.sum(axis=1)
        self._means = self._class_means(self.scores)

        backwards = _points_backwards(self.scores, self._means)
        self.scores[backwards] *= -1
        self._means[backwards] *= -1

        self.residuals = self.scores - self._means @ self._classes
        self._lengths = _lengths(self.residuals)
        self.residuals *= 1 / self._lengths[:, None]

    def mean_correlation(self, count: int) -> float:
        """About the mean correlation between two of the first `count` genes."""
        return float(np.square(self.residuals[:count].mean(axis=0)).sum() - 1 / count)

    def adjustment(self, d: Floats, sizes: Sizes) -> Floats:
        """What to add to each gene's separation `d`."""
        order = np.argsort(-d, kind="stable")
        top = order[:TOP_GENES]
        weights = np.exp(-np.argsort(order) / _RANK_DECAY)

        correlations = self.residuals @ self.residuals.T
        with_model = self._correlation_with_model(d, correlations)
        np.fill_diagonal(correlations, 0)  # no gene is its own neighbour
        adjustment = (
            _SUM_WEIGHT * _correlation_with_sum(correlations, weights)
            + _NEIGHBOUR_WEIGHT * _correlation_with_closest(correlations, weights)
            + _MODEL_WEIGHT * with_model
        )

        # Among independent genes all that is noise.
        coherence = _coherence(correlations, top, len(self._other))
        adjustment *= min(coherence / _FULL_COHERENCE, 1)
        adjustment *= np.sqrt(_REFERENCE_SAMPLES / sizes.protected)
        adjustment -= adjustment[top].mean()

        lead = (d - np.median(d[top])) / sizes.noise(d)
        spared = np.clip((lead - _LEAD_BEGINS) / (_LEAD_SUFFICES - _LEAD_BEGINS), 0, 1)
        return np.where(adjustment < 0, adjustment * (1 - spared), adjustment)

    def _correlation_with_model(self, d: Floats, correlations: Floats) -> Floats:
        """With the leave-one-out predictions of a ridge regression of the class on all the genes,
        each weighted by its separation.
        """
        gene_weights = np.sqrt(len(self._other)) * unit_rows(d[None])[0]
        # The Gram matrix is the scatter within the classes, already at hand, plus that between.
        within = gene_weights * self._lengths
        between = gene_weights[:, None] * self._means
        gram = correlations * within
        gram *= within[:, None]
        gram += (between * self._class_sizes) @ between.T

        features = self.scores * gene_weights[:, None]
        labels = self._other - self._other.mean()
        predicted = leave_one_out_ridge(features, gram, _MODEL_PENALTY, labels)[None]
        residuals = predicted - self._class_means(predicted) @ self._classes
        return self.residuals @ unit_rows(residuals)[0]

    def _class_means(self, rows: Floats) -> Floats:
        """Rows × (protected, other)."""
        return rows @ self._classes.T / self._class_sizes


def unit_rows(rows: Floats) -> Floats:
    """Each row over its Euclidean length. A row of zeros stays so."""
    return rows / _lengths(rows)[:, None]


def _lengths(rows: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows)).clip(_TINY)


def _points_backwards(scores: Floats, class_means: Floats) -> Bools:
    """Which genes are lower in the other class. If neither, the first score that is not 0 says."""
    difference = class_means[:, 1] - class_means[:, 0]
    for gene in np.flatnonzero(np.abs(difference) < _NO_DIFFERENCE):
        difference[gene] = scores[gene, np.argmax(scores[gene] != 0)]
    return difference < 0


def _correlation_with_sum(correlations: Floats, weights: Floats) -> Floats:
    """Each gene's correlation with the weighted sum of the others. The diagonal is 0."""
    covariances = correlations @ weights
    variance_of_all = weights @ covariances + weights @ weights
    own_part = weights * (2 * covariances + weights)
    return covariances / np.sqrt((variance_of_all - own_part).clip(_TINY))


def _correlation_with_closest(correlations: Floats, weights: Floats) -> Floats:
    """A soft maximum of each gene's positive correlations: their weighted power mean of order 4."""
    powers = np.maximum(correlations, 0)
    powers *= powers
    powers *= powers
    return (powers @ weights / weights.sum()) ** (1 / 4)


def _coherence(correlations: Floats, genes: Ints, samples: int) -> float:
    """The root mean square correlation among some genes, beyond that of chance."""
    pairs = len(genes) * (len(genes) - 1)
    mean_square = np.square(correlations[np.ix_(genes, genes)]).sum() / pairs
    return float(np.sqrt(max(mean_square - 1 / samples, 0)))
