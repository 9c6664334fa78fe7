"""A panel or a set for a platform that lacks some of its genes."""

from typing import NamedTuple

import msgspec
import numpy as np
from scipy.special import ndtr

from npgene.arrays import Bools, Floats
from npgene.rule.classifier import Classifier
from npgene.rule.distribution import Distribution
from npgene.scorers.functions import Clipped, Weights

_RIDGE = 0.1  # of each gene's variance, since the correlations are estimates


class Reweighted(NamedTuple):
    score: Clipped | Weights
    auc_before: float  # in the training samples, by the binormal model
    auc_after: float


def can_reweight(rule: Classifier, kept: Bools) -> bool:
    known = rule.distribution is not None and len(rule.distribution.correlations) == len(kept)
    return known and isinstance(rule.score, Clipped | Weights) and bool(kept.mean() >= 0.5)


def reweighted(rule: Classifier, kept: Bools) -> Reweighted:
    """Each lost gene's weight goes to the genes that predicted it in the training samples."""
    old, distribution = rule.score, rule.distribution
    assert distribution and isinstance(old, Clipped | Weights)
    covariances = distribution.covariances(distribution.mix(0.5))
    among_kept = covariances[kept][:, kept]
    among_kept = among_kept + _RIDGE * np.diag(among_kept.diagonal())
    inherited = np.linalg.solve(among_kept, covariances[kept][:, ~kept] @ old.weights[~kept])
    weights = np.array([float(f"{weight:.4g}") for weight in old.weights[kept] + inherited])
    new = msgspec.structs.replace(old, weights=weights)
    if isinstance(old, Clipped):
        most_missing = min(old.most_missing, (len(weights) - 1) // 2)
        new = Clipped(weights, old.low[kept], old.high[kept], old.fill[kept], most_missing)
    return Reweighted(new, _auc(distribution, old.weights), _auc(distribution.at(kept), weights))


def _auc(distribution: Distribution, weights: Floats) -> float:
    protected, other = distribution.mix(1), distribution.mix(0)
    gap = weights @ (distribution.means(other) - distribution.means(protected))
    covariances = distribution.covariances(protected) + distribution.covariances(other)
    variance = float(weights @ covariances @ weights)
    return float(ndtr(gap / max(variance, 1e-24) ** 0.5))
