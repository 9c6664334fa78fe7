"""What out-of-fold scores say of each panel size. `scores` is repeats × samples × sizes."""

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
        error, auc = np.mean([error_and_auc(each.T, other, alpha) for each in scores], axis=0)
        d = classes.blend(error, auc)
        margin = classes.standard_error(d)
        errors.append(classes.error(d))
        standard_errors.append((classes.error(d - margin) - classes.error(d + margin)) / 2)
    return SizeCurve(np.array(errors), np.array(standard_errors), auc)


def beats_chance(scores: Floats, other: Bools, sizes: Ints) -> bool:
    """Whether the scores of any size part the classes by more than noise does."""
    # About half of the variance is the draw of the folds, which repeats average out.
    noise = _standard_error(other) * np.sqrt((1 + 1 / len(scores)) / 2)
    return bool(_separations(scores, other, sizes).max() >= _SIGNAL * noise)


def best_size(scores: Floats, other: Bools, sizes: Ints) -> int:
    """The size whose scores part the classes best, or the smallest if none beats chance."""
    if not beats_chance(scores, other, sizes):
        return int(sizes[0])
    bonus = _SIZE_BONUS * _standard_error(other) * np.log(sizes)
    merit = _separations(scores, other, sizes) + bonus
    return int(sizes[ties.first_largest(np.minimum(merit, _FULL_SEPARATION))])


def _separations(scores: Floats, other: Bools, sizes: Ints) -> Floats:
    """A kernel-smoothed curve of Cohen's d, since the errors are too noisy to choose by."""
    protected, others = scores[:, ~other], scores[:, other]
    pooled_sd = np.sqrt((others.var(axis=1) + protected.var(axis=1)) / 2).clip(1e-12)
    d = np.mean((others.mean(axis=1) - protected.mean(axis=1)) / pooled_sd, axis=0)

    distances = np.log(sizes[:, None] / sizes) / _BANDWIDTH
    kernel = np.exp(-np.square(distances) / 2)
    return kernel @ d / kernel.sum(axis=1)


def _standard_error(other: Bools) -> float:
    return float(np.sqrt(1 / other.sum() + 1 / (~other).sum()))
