"""The error to expect of each feature on new samples.

A feature's separation is adjusted for its co-expression with the other leading genes, and then
shrunk by empirical Bayes.
"""

from typing import NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.rank.coexpression import TOP_GENES, Coexpression
from npgene.stats.separation import TAIL_WEIGHT, Sizes, error_and_auc
from npgene.stats.shrinkage import Posterior

# The leaders are the best features, which are modelled jointly. Their number is a limit on cost,
# which grows with the square.
LEADERS = 300
# The adjustment needs the top genes, and as many again to set the level of all the rest.
_FEWEST_LEADERS = 2 * TOP_GENES

# These three are empirical. `benchmarks.cohorts` and `benchmarks.accuracy` judge them.
# So many of the best genes show what the cohort's good genes have in common.
_TYPICAL_GENES = 60
# The type II error gets all the weight once the gaps' mean square is so many times their noise's.
_REAL_GAPS = 3
# Some noise is always a gene's own, however closely the best genes are correlated.
_MOST_SHARED_VARIANCE = 0.8

# Features whose scores agree to so many decimals tie, and the table's further keys order them.
# That is far above float64's error, so that equal genes tie whichever kernel made their sums.
_SCORE_DECIMALS = 6


class Leaders(NamedTuple):
    """The best genes on some or all of the samples."""

    scores: Floats  # genes × samples: normal scores of mean 0 and length 1, of either sign
    other: Bools
    whole: Bools  # per gene: these are all its samples, and its rule is one cutoff


class Expected(NamedTuple):
    score: Floats  # per feature, the adjusted separation, which orders them; higher is better
    mean: Floats  # per feature, the posterior mean of the true separation
    error: Floats  # the type II error at that mean
    posterior: Posterior
    leaders: Ints
    residuals: Floats | None  # leaders × samples, of length 1, so that products are correlations


def expect(
    separations: Floats, gaps: Floats, leaders: Ints, values: Leaders | None, sizes: Sizes
) -> Expected:
    """Adjust and shrink the features' separations, as estimated from the splits.

    `leaders` lists them best first. `gaps` is each one's separation by the type II error
    less that by the AUC, and `values` are theirs if they are genes.
    """
    d = separations.copy()
    adjustment = np.zeros(len(d))
    residuals = None
    shared_variance = 0.0
    if values is not None and len(leaders) >= _FEWEST_LEADERS:
        genes = Coexpression(values.scores, values.other)
        d[leaders] = _on_all_samples(d[leaders], gaps, genes.scores, values, sizes)
        of_leaders = genes.adjustment(d[leaders], sizes)
        # The other genes are treated like the last leaders, but never raised.
        adjustment[:] = min(float(np.median(of_leaders[-TOP_GENES:])), 0)
        adjustment[leaders] = of_leaders
        residuals = genes.residuals
        shared_variance = min(max(genes.mean_correlation(_TYPICAL_GENES), 0), _MOST_SHARED_VARIANCE)

    posterior = Posterior(d, sizes, shared_variance)
    score = np.round(d + adjustment, _SCORE_DECIMALS)
    mean = posterior.mean(score)
    return Expected(score, mean, sizes.error(mean), posterior, leaders, residuals)


def _on_all_samples(
    d: Floats, gaps: Floats, scores: Floats, values: Leaders, sizes: Sizes
) -> Floats:
    """The leaders' separations, estimated again without splits for the genes that are `whole`."""
    whole = values.whole
    if not whole.any():
        return d
    error, auc = error_and_auc(scores[whole], values.other, sizes.alpha)
    gaps = gaps.copy()
    gaps[whole] = sizes.of_error(error) - sizes.of_auc(auc)

    # Where the cohort's gaps are mostly more than noise, they are real: the binormal model fails.
    mean_square = np.mean(np.square(gaps / sizes.noise(d))[:_TYPICAL_GENES])
    tail_weight = np.interp(mean_square, [1, _REAL_GAPS], [TAIL_WEIGHT, 1])
    d = d.copy()
    d[whole] = sizes.blend(error, auc, tail_weight)
    return d
