"""The error to expect of each feature on new samples, and how sure the leading ranks are."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy  # loads `special` on first use

from npgene.arrays import Bools, Floats, Ints
from npgene.stats.ridge import kernel_ridge
from npgene.stats.separation import Sizes, tail_and_area
from npgene.stats.shrinkage import Posterior
from npgene.stats.splits import INTERVAL_STREAM

PACK = 300  # the best features, which are looked at together
LEADING = 100  # and those of them that get an interval
_TOP, _DRAWS = 20, 400
_STEPS, _PLACE_BITS = 1 << 21, PACK.bit_length()


class Pack(NamedTuple):
    """The best genes on some or all of the samples."""

    scores: Floats  # genes × samples: normal scores of mean 0 and length 1, higher in the others
    other: Bools
    whole: Bools  # per gene: these are all its samples, and its rule is one cutoff


class Expected(NamedTuple):
    score: Floats  # per feature, what orders them; higher is better
    error: Floats
    pack: Ints
    mean: Floats  # of the true separation, per feature
    sd: Floats
    luck: Floats | None  # pack × samples: residuals of length 1, whose products are correlations


def expect(own: Floats, gaps: Floats, pack: Ints, seen: Pack | None, sizes: Sizes) -> Expected:
    """`gaps` is, for the pack, the separation by the type II error less that by the AUC."""
    d, support, luck = own.copy(), np.zeros(len(own)), None
    if seen is not None and len(pack) >= 2 * _TOP:
        scores, other, whole = seen
        error, auc = np.full((2, len(pack)), 0.5)
        error[whole], auc[whole] = tail_and_area(scores[whole], other, sizes.alpha)
        gaps = np.where(whole, sizes.of_error(error) - sizes.of_auc(auc), gaps)
        # Where the cohort's gaps are mostly more than noise, they are real.
        excess = np.mean((gaps / sizes.noise(own[pack]))[: 3 * _TOP] ** 2) - 1
        d[pack] = np.where(
            whole, sizes.blend(error, auc, 0.5 + np.clip(excess, 0, 2) / 4), own[pack]
        )
        luck = _residuals(scores, other)
        raised = _support(d[pack], scores, other, luck, sizes)
        support[:], support[pack] = min(float(np.median(raised[-_TOP:])), 0), raised
    shared = (
        0.0 if luck is None else np.square(luck[: 3 * _TOP].mean(axis=0)).sum() - 1 / (3 * _TOP)
    )
    posterior = Posterior(d, sizes, float(np.clip(shared, 0, 0.8)))
    score = np.round(d + support, 6)
    mean = posterior.mean(score)
    return Expected(score, np.round(sizes.error(mean), 6), pack, mean, posterior.sd(score), luck)


def rank_intervals(expected: Expected, best: Ints, seed: int) -> Ints:
    """2 × leading: the 5th and 95th percentile of the rank, over draws of the true separations.

    `best` lists the features by falling score.
    """
    (_, _, pack, mean, sd, luck), leading = expected, best[:LEADING]
    noise = _noise(seed, len(pack) if luck is None else luck.shape[1])
    spread = sd[pack].astype(np.float32)
    drawn = noise * spread if luck is None else noise @ (luck.T * spread)
    drawn = np.concatenate([drawn, -drawn]) + mean[pack].astype(np.float32)
    sorter = np.argsort(pack)
    places = sorter[np.searchsorted(pack, leading, sorter=sorter).clip(max=len(pack) - 1)]
    # Steps down from the highest draw, with the place as the last digits, sort fastest.
    highest, step = drawn.max(), max(np.ptp(drawn), 1e-9) / _STEPS
    steps = ((highest - drawn) / step).astype(np.int32)
    order = steps << _PLACE_BITS | np.arange(len(pack), dtype=np.int32)
    order.sort()
    ranks, starts = np.empty(drawn.shape, np.int16), np.arange(0, drawn.size, len(pack))[:, None]
    ranks.ravel()[starts + (order & (1 << _PLACE_BITS) - 1)] = np.arange(
        1, len(pack) + 1, dtype=np.int16
    )

    # Of the rest, only how many are expected to lie above each level matters.
    rest = best[np.bincount(pack, minlength=len(best))[best] == 0]
    ends = np.unique(np.geomspace(1, len(rest), 60).round().astype(int)) if len(rest) else rest
    levels = np.linspace(0, _STEPS, 100)
    gaps = mean[rest[ends - 1]] - (highest - step * levels[:, None])
    above = scipy.special.ndtr(gaps / sd[rest[ends - 1]]) @ np.diff(ends, prepend=0)
    above = np.interp(np.arange(0, _STEPS + 1, 512), levels, above).astype(np.float32)
    ranks = ranks.T[places] + above[steps.T[places] // 512]
    bounds = np.sort(ranks).T[[_DRAWS // 20, -1 - _DRAWS // 20]].round().astype(np.int64)
    return np.where(pack[places] == leading, bounds, 0)


@lru_cache(maxsize=2)
def _noise(seed: int, count: int) -> Floats:
    """Half of the draws; the others mirror them."""
    rng = np.random.default_rng([seed, INTERVAL_STREAM])
    return rng.standard_normal((_DRAWS // 2, count)).astype(np.float32)


def _residuals(scores: Floats, other: Bools) -> Floats:
    """Each row less its classes' means, at a length of 1."""
    classes = np.array([~other, other], scores.dtype)
    return of_length_one(scores - (scores @ classes.T / classes.sum(axis=1)) @ classes)


def of_length_one(rows: Floats) -> Floats:
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows)).clip(1e-9)[:, None]


def _support(d: Floats, scores: Floats, other: Bools, luck: Floats, sizes: Sizes) -> Floats:
    """What each gene's company adds to its separation.

    Genes that vary together within the classes share their signal, so a gene that moves with other
    good genes is likely to be as good as it looks, and one that moves alone to have been lucky.
    """
    order, together = np.argsort(-d, kind="stable"), luck @ luck.T
    np.fill_diagonal(together, 0)
    top, weights = order[:_TOP], np.exp(-np.argsort(order) / (2 * _TOP)).astype(luck.dtype)
    shared = together @ weights
    with_all = shared / np.sqrt(
        (weights @ shared + weights @ weights - weights * (2 * shared + weights)).clip(1e-9)
    )
    with_closest = (np.square(np.square(np.maximum(together, 0))) @ weights / weights.sum()) ** 0.25

    # A ridge regression of the class on the pack, each sample predicted from the others.
    weighted = (
        scores * (np.sqrt(len(other)) * of_length_one(d[None])[0]).astype(scores.dtype)[:, None]
    )
    left_out = kernel_ridge(weighted.T @ weighted, 0.5, other - other.mean())[1]
    model = _residuals(left_out[None].astype(luck.dtype), other)[0]

    support = 0.3 * with_all + 0.9 * with_closest + 0.5 * (luck @ model)
    # Among independent genes all that is noise.
    coherence = np.square(together[np.ix_(top, top)]).sum() / (_TOP * (_TOP - 1)) - 1 / len(other)
    support *= np.sqrt(60 / sizes.protected) * min(np.sqrt(max(coherence, 0)) / 0.15, 1)
    support -= support[top].mean()
    lead = np.clip((d - np.median(d[top])) / (1.5 * sizes.noise(d)) - 0.5, 0, 1)
    return np.where(support < 0, support * (1 - lead), support)  # far ahead, a gene needs none
