"""Credible intervals for the leading features' ranks, by Monte Carlo draws from the posterior.

`benchmarks.guarantee` measures their coverage. The sizes here are limits on cost.
"""

from functools import lru_cache

import numpy as np
import scipy  # loads `special` on first use

from npgene.arrays import Floats, Ints
from npgene.rank.expected import LEADERS, Expected
from npgene.stats.splits import INTERVAL_STREAM

_LEADING = 100  # features that get an interval
_DRAWS = 400  # in antithetic pairs
_TAIL_DRAWS = _DRAWS // 20  # left out at each end, for a 90% interval

# A draw is held as its depth: a whole number of steps below the highest draw. The depth and a
# feature's place in the leaders then fit in one int32, and those sort faster than `argsort` does.
_DEEPEST = 1 << 21
_PLACE_BITS = LEADERS.bit_length()

# The features outside the leaders are counted in so many groups, at so many depths. The counts are
# interpolated into a table with one entry for so many steps.
_GROUPS = 60
_LEVELS = 100
_STEPS_PER_ENTRY = 512


def rank_intervals(expected: Expected, best: Ints, seed: int) -> Ints:
    """2 × leading: the 5th and 95th percentile of the rank, or 0 for a feature outside the leaders.

    `best` lists the features by falling score.
    """
    drawn = _draw_separations(expected, seed)
    highest = drawn.max()
    step = max(float(highest - drawn.min()), 1e-9) / _DEEPEST
    depths = ((highest - drawn) / step).astype(np.int32)

    place_among_leaders = np.full(len(best), -1)
    place_among_leaders[expected.leaders] = np.arange(len(expected.leaders))
    places = place_among_leaders[best[:_LEADING]]
    outside = best[place_among_leaders[best] < 0]

    levels = np.linspace(0, _DEEPEST, _LEVELS)
    counts = _count_above(highest - step * levels, expected, outside)
    entries = np.arange(0, _DEEPEST + 1, _STEPS_PER_ENTRY)
    outside_above = np.interp(entries, levels, counts).astype(np.float32)

    # Leading features × draws.
    ranks = (
        _ranks_among_leaders(depths).T[places] + outside_above[depths.T[places] // _STEPS_PER_ENTRY]
    )
    ranks.sort()
    bounds = ranks.T[[_TAIL_DRAWS, -1 - _TAIL_DRAWS]].round().astype(np.int64)
    return np.where(places >= 0, bounds, 0)


def _draw_separations(expected: Expected, seed: int) -> Floats:
    """Draws × leaders of true separations: normal, and correlated as the genes' residuals are."""
    leaders, residuals = expected.leaders, expected.residuals
    if residuals is None:
        noise = _standard_normal(seed, len(leaders))
    else:
        # The product is in float64, so that its float32 value is the same with any BLAS kernel.
        noise = _standard_normal(seed, residuals.shape[1]) @ residuals.T
    deviations = (noise * expected.posterior.sd(expected.score[leaders])).astype(np.float32)
    return np.concatenate([deviations, -deviations]) + expected.mean[leaders].astype(np.float32)


@lru_cache(maxsize=2)
def _standard_normal(seed: int, count: int) -> Floats:
    """One draw of each antithetic pair."""
    return np.random.default_rng([seed, INTERVAL_STREAM]).standard_normal((_DRAWS // 2, count))


def _ranks_among_leaders(depths: Ints) -> Ints:
    """Draws × leaders: each feature's rank in each draw, from 1. Ties go by place."""
    draws, features = depths.shape
    keys = (depths << _PLACE_BITS) | np.arange(features, dtype=np.int32)
    keys.sort()
    places_by_rank = keys & ((1 << _PLACE_BITS) - 1)
    row_starts = features * np.arange(draws)[:, None]
    ranks = np.empty(depths.shape, np.int16)
    ranks.ravel()[row_starts + places_by_rank] = np.arange(1, features + 1, dtype=np.int16)
    return ranks


def _count_above(separations: Floats, expected: Expected, features: Ints) -> Floats:
    """How many of some features, listed best first, are expected to lie above each separation.

    They are taken in groups of growing size, for each of which its last member stands.
    """
    if not len(features):
        return np.zeros(len(separations))
    ends = np.unique(np.geomspace(1, len(features), _GROUPS).round().astype(int))
    last = features[ends - 1]
    z = (expected.mean[last] - separations[:, None]) / expected.posterior.sd(expected.score[last])
    return scipy.special.ndtr(z) @ np.diff(ends, prepend=0)
