"""Two scores' specificities on the same samples, at the same number of misses."""

from typing import Literal, NamedTuple

import numpy as np
import scipy  # loads `special` on first use

from npgene.arrays import Bools, Floats, Ints

_DRAWS = 500
_MOST_DRAWN = 1500  # samples of a class; a limit on time
_SIDES: tuple[Literal["left"], Literal["right"]] = "left", "right"


class Gain(NamedTuple):
    rival: float  # its share of the other class cleared
    gain: float
    lower: float
    upper: float


def paired_gain(ours: Floats, theirs: Floats, other: Bools, misses: int, seed: int) -> Gain:
    """From two rules' repeats × samples of scores.

    The interval is a percentile bootstrap of both classes, with both thresholds set anew in each
    draw. An extreme order statistic jumps between draws, so there the threshold is smoothed as in
    the Harrell-Davis quantile. A large cohort is thinned, and the interval narrowed to its size.
    """
    first, second = (_cleared(scores, other, misses) for scores in (ours, theirs))
    rng, n = np.random.default_rng(seed), int((~other).sum())
    some = [rng.permutation(np.flatnonzero(members))[:_MOST_DRAWN] for members in (~other, other)]
    counts = np.vstack([_draw_counts(len(each), rng) for each in some])
    rows, level = np.concatenate(some), (misses + 1) / (n + 1)
    drawn = [_smoothed(scores[:, rows], other[rows], counts, level) for scores in (ours, theirs)]
    gain, ends = first - second, np.quantile(drawn[0] - drawn[1], [0.025, 0.975])
    if len(some[0]) < n:
        ends = gain + np.sqrt(len(some[0]) / n) * (ends - np.mean(drawn[0] - drawn[1]))
    found = second, gain, min(ends[0], gain), max(ends[1], gain)
    return Gain(*(round(float(each), 6) + 0.0 for each in found))


def _cleared(scores: Floats, other: Bools, misses: int) -> float:
    """The share of the other class above the threshold that leaves so many protected above it.

    A tie at the threshold is split in proportion. Otherwise a score with few values, such as a
    grade, would be allowed fewer misses than its rival.
    """
    protected, others = scores[:, ~other], scores[:, other]
    cuts = -np.sort(-protected, axis=1)[:, [misses]]
    split = (misses - (protected > cuts).sum(axis=1)) / (protected == cuts).sum(axis=1)
    return float(np.mean((others > cuts).mean(axis=1) + split * (others == cuts).mean(axis=1)))


def _draw_counts(n: int, rng: np.random.Generator) -> Ints:
    """Samples × draws: how often each is drawn."""
    cells = rng.integers(n, size=(n, _DRAWS)) * _DRAWS + np.arange(_DRAWS)
    return np.bincount(cells.ravel(), minlength=n * _DRAWS).reshape(n, _DRAWS)


def _smoothed(scores: Floats, other: Bools, counts: Ints, level: float) -> Floats:
    """In each draw, the mean over the other class of its chance of being cleared.

    That is the chance that a threshold's type I error, which has a Beta law with this mean, exceeds
    the share of the protected class that scores higher. A tie is broken at random.
    """
    n = int((~other).sum())
    shares = np.arange(n + 1) / n
    chance = 1 - scipy.special.betainc(level * (n + 1), (1 - level) * (n + 1), shares)
    integral = np.r_[0, np.cumsum(chance[:-1] + chance[1:]) / 2]
    total = np.zeros(counts.shape[1])
    for own in -scores:
        order = np.argsort(own[~other])
        protected = own[~other][order]
        higher = np.vstack([np.zeros_like(counts[:1]), counts[~other][order].cumsum(axis=0)])
        first, last = (higher[protected.searchsorted(own[other], side)] for side in _SIDES)
        tied = (integral[last] - integral[first]) / (last - first).clip(1)
        total += (np.where(last > first, tied, chance[first]) * counts[other]).sum(axis=0)
    return total / (len(scores) * other.sum())
