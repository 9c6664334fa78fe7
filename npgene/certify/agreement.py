"""Whether a rule's genes behave at a new site as they did, so that it can be aligned there."""

import numpy as np

from npgene.arrays import Floats
from npgene.errors import InputError
from npgene.rule.distribution import Distribution, correlations_of
from npgene.stats.robust import means

# So many standard errors make a departure plain. `benchmarks.sites` counts the false refusals.
_PLAIN = 3
_LEAST_SLOPE = 0.25  # of the new correlations on the old. Platforms' noise alone leaves more.
_REVERSED_LEVELS = -0.5  # a correlation of the genes' means, as that of Ct values with counts


def check_direction(scores: Floats, signs: Floats, levels: Floats | None = None) -> None:
    """Refuse genes that run the other way.

    `signs` is −1 for a protected sample, 1 for another and 0 without a label. Where those show
    little, the `levels` may: two rows of some genes' means, at the old site and the new.
    """
    scored = ~np.isnan(scores)
    by_labels = _correlation(signs[scored], scores[scored]) * np.sqrt(scored.sum())
    if by_labels < -_PLAIN + 0.5:
        raise InputError(
            "The genes run the other way here: the protected samples score as the others did. "
            "Check the labels and `protected`. If high values mean little, as Ct values do, "
            "negate them."
        )
    if levels is None or by_labels > _PLAIN - 1:
        return
    r = _correlation(*levels)
    if r < _REVERSED_LEVELS and r * np.sqrt(levels.shape[1]) < -_PLAIN:
        raise InputError(
            "The genes run the other way here: those that were highest are lowest. If high values "
            "mean little, as Ct values do, negate them."
        )


def check_correlations(distribution: Distribution, shares: Floats, values: Floats) -> None:
    """Refuse samples × genes of this mix of classes that lack the correlations of training."""
    covariances = distribution.covariances(shares)
    genes, trained = len(covariances), sum(each.size for each in distribution.classes)
    pairs, sds = np.tril_indices(genes, -1), np.sqrt(covariances.diagonal())
    expected = (covariances / np.outer(sds, sds))[pairs]
    observed = correlations_of(values[:, :genes] - means(values[:, :genes], 0))[pairs]
    squares = np.sum(expected**2)
    real = squares - 2 * len(expected) / trained  # less the noise, and as much for selection
    if expected @ observed + _PLAIN * np.sqrt(squares / len(values)) < _LEAST_SLOPE * real:
        raise InputError(
            "The rule's genes do not vary together here as they did in its own cohort, so its "
            "score would not mean the same. Check that the rows have the right names, that the "
            "tissue is the same, and any `protected_share`."
        )


def _correlation(x: Floats, y: Floats) -> float:
    """0 if either is constant."""
    if len(x) < 2 or not np.ptp(x) or not np.ptp(y):
        return 0
    return float(np.corrcoef(x, y)[0, 1])
