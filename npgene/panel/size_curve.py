"""What out-of-fold scores say of each panel size. `scores` is always samples × sizes."""

from typing import NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.stats import ties
from npgene.stats.separation import Sizes, error_and_auc

# Both are empirical. `benchmarks.cohorts` judges them by the recommended rule's error and size.
# The SD of the Gaussian kernel that smooths the curve, on the logarithm of the size.
_BANDWIDTH = 0.5
# A larger panel's bonus, in standard errors of the separation per e-fold of the size. On real
# cohorts, genes whose gain the folds cannot see still help.
_SIZE_BONUS = 0.4
# Until the best separation is so many standard errors, the folds show no signal. Noise passes
# that in about one cohort of fifteen, since the folds' scores are not independent.
_SIGNAL = 2.5
# At this separation no cohort shows an error, so more genes cannot help.
_FULL_SEPARATION = 6


class SizeCurve(NamedTuple):
    errors: Floats  # α × sizes: the type II errors
    standard_errors: Floats  # α × sizes
    aucs: Floats  # per size


def size_curve(scores: Floats, other: Bools, alphas: tuple[float, ...]) -> SizeCurve:
    """Each size's errors, by the blend of type II error and AUC that the ranking starts from."""
    errors = []
    standard_errors = []
    for alpha in alphas:
        classes = Sizes(alpha, (~other).sum(), other.sum())
        error, auc = error_and_auc(scores.T, other, alpha)
        d = classes.blend(error, auc)
        margin = classes.standard_error(d)
        errors.append(classes.error(d))
        standard_errors.append((classes.error(d - margin) - classes.error(d + margin)) / 2)
    return SizeCurve(np.array(errors), np.array(standard_errors), auc)


def best_size(scores: Floats, other: Bools, sizes: Ints) -> int:
    """The size whose scores part the classes best, or the smallest if none beats chance.

    That is judged on a kernel-smoothed curve of Cohen's d, since the errors are too noisy.
    """
    protected, others = scores[~other], scores[other]
    pooled_sd = np.sqrt((others.var(axis=0) + protected.var(axis=0)) / 2).clip(1e-12)
    d = (others.mean(axis=0) - protected.mean(axis=0)) / pooled_sd

    distances = np.log(sizes[:, None] / sizes) / _BANDWIDTH
    kernel = np.exp(-np.square(distances) / 2)
    smoothed = kernel @ d / kernel.sum(axis=1)

    standard_error = np.sqrt(1 / len(others) + 1 / len(protected))
    if smoothed.max() < _SIGNAL * standard_error:
        return int(sizes[0])
    merit = smoothed + _SIZE_BONUS * standard_error * np.log(sizes)
    return int(sizes[ties.first_largest(np.minimum(merit, _FULL_SEPARATION))])
