"""The ranking written the slow, obvious way: float64, one split at a time, no grid."""

import numpy as np
from scipy import stats
from sklearn.covariance import ledoit_wolf
from sklearn.metrics import roc_auc_score

from npgene.scorers.binned import grid_size
from npgene.stats.splits import Strata, draw_roles


def splits(other, count=11, seed=0):
    """Per split, which samples train."""
    return draw_roles(Strata.of(other), count, seed) > 2


def criteria(scores, other, alpha, delta, cuts, costs):
    t, s = np.sort(scores[~other]), scores[other]
    n = len(t)
    weights = np.diff(stats.beta.cdf(np.arange(n + 1) / n, (n + 1) * (1 - alpha), (n + 1) * alpha))
    missed = []
    for j, threshold in enumerate(t):
        tied = np.flatnonzero(t == threshold)
        below, at_or_below = np.mean(s < threshold), np.mean(s <= threshold)
        missed.append(below + (at_or_below - below) * (j - tied[0] + 1) / (len(tied) + 1))
    valid = [k for k in range(1, n + 1) if stats.binom.sf(k - 1, n, 1 - alpha) <= delta]
    return {
        "type2_error": weights @ missed,
        "type2_umbrella": np.mean(s <= t[valid[0] - 1]) if valid else np.nan,
        "classical_error": np.mean((scores > cuts[0]) != other),
        "cost_error": np.mean(((scores > cuts[1]) != other) * np.where(other, costs[1], costs[0])),
        "auc": roc_auc_score(other, scores),
    }


def bayes_cuts(other, costs):
    odds = (~other).sum() / other.sum()
    return np.log([odds, odds * costs[0] / costs[1]])


def normal_scores(x):
    return stats.norm.ppf((stats.rankdata(x) - 0.5) / len(x))


def step_of(z):
    """The package's grid step, which sets the least bandwidth and the unit of the floor."""
    return np.ptp(z) / (grid_size(len(z)) - 1)


def kde(X, other, train, costs):
    z = normal_scores(X[:, 0])
    step, logs = step_of(z), []
    for sample in (z[train & ~other], z[train & other]):
        bandwidth = max(1.3 * sample.std(ddof=1) * len(sample) ** -0.2, step / 2)
        density = stats.norm.pdf(z[:, None], sample, bandwidth).mean(axis=1)
        logs.append(np.log(density * step + 1e-12))
    return logs[1] - logs[0], bayes_cuts(other[train], costs)


def cutoff(X, other, train, costs):
    z = stats.rankdata(X[:, 0], "dense")
    pairs = np.sign(z[train & other][:, None] - z[train & ~other])
    sign, between, cuts = 1 if pairs.sum() >= 0 else -1, np.arange(z.max() + 1) + 0.5, []
    for cost in (1, costs[0] / costs[1]):
        wrong = (sign * z[train] > sign * between[:, None]) != other[train]
        errors = wrong @ np.where(other[train], 1, cost)
        cuts.append(sign * between[errors == errors.min()][[0, -1]].mean())
    return sign * z, cuts


def imputed(X, train):
    return np.where(np.isnan(X), np.nanmean(X[train], axis=0), X)


def lda(X, other, train, costs):
    X = imputed(X, train)
    means = np.array([X[train & ~other].mean(axis=0), X[train & other].mean(axis=0)])
    residuals = X[train] - means[other[train].astype(int)]
    sd = residuals.std(axis=0)
    covariance = ledoit_wolf(residuals / sd, assume_centered=True)[0]
    weights = np.linalg.solve(covariance, (means[1] - means[0]) / sd) / sd
    return (X - means.mean(axis=0)) @ weights, bayes_cuts(other[train], costs)


def mean(X, other, train, costs):
    X = imputed(X, train)
    signs = np.sign(X[train & other].mean(axis=0) - X[train & ~other].mean(axis=0))
    signed = (signs * X / X[train].std(axis=0)).mean(axis=1)
    return lda(signed[:, None], other, train, costs)


def judge(scorer, X, other, alpha, delta=0.05, costs=(4, 1), count=11):
    """One feature's criteria. X is samples × genes; a single gene is scored where it is present."""
    rows = []
    present = ~np.isnan(X[:, 0]) if scorer in (kde, cutoff) else np.ones(len(X), bool)
    for train in splits(other, count)[:, present]:
        scores, cuts = scorer(X[present], other[present], train, costs)
        rows.append(criteria(scores[~train], other[present][~train], alpha, delta, cuts, costs))
    return {name: np.mean([row[name] for row in rows]) for name in rows[0]}
