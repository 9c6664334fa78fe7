"""Two scores' specificities on the same samples, at the same number of misses."""

from typing import NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats

_DRAWS = 1000
_MOST_DRAWN = 1500  # samples of a class; a limit on time
_LEVEL = 0.95


class Gain(NamedTuple):
    rival: float  # its share of the other class cleared
    gain: float
    lower: float
    upper: float


def paired_gain(ours: Floats, theirs: Floats, other: Bools, misses: int, seed: int) -> Gain:
    """From two rules' repeats × samples of scores.

    The interval is a percentile bootstrap of both classes, with both thresholds set anew in each
    draw. A large cohort is thinned for that, and the interval narrowed to its size.
    """
    whole = np.ones((1, len(other)))
    first, second = (cleared(scores, other, whole, misses)[0] for scores in (ours, theirs))
    rng, n = np.random.default_rng(seed), (~other).sum()
    classes = [np.flatnonzero(members) for members in (~other, other)]
    some = [rng.permutation(each)[:_MOST_DRAWN] for each in classes]
    counts = [
        rng.multinomial(len(each), np.full(len(each), 1 / len(each)), _DRAWS) for each in some
    ]
    rows, allowed = np.concatenate(some), misses * len(some[0]) / n
    weights = np.vstack([np.ones(len(rows)), np.hstack(counts)])
    gains = np.subtract(
        *(cleared(s[:, rows], other[rows], weights, allowed) for s in (ours, theirs))
    )
    ends = np.quantile(gains[1:] - gains[0], [(1 - _LEVEL) / 2, (1 + _LEVEL) / 2])
    lower, upper = (first - second + np.sqrt(len(some[0]) / n) * ends).clip(-1, 1)
    return Gain(*(round(float(each), 6) + 0.0 for each in (second, first - second, lower, upper)))


def cleared(scores: Floats, other: Bools, weights: Floats, misses: float) -> Floats:
    """For each row of the samples' weights, the share of the other class above the threshold that
    leaves so many protected above it, as a mean over the repeats.

    A tie at the threshold is split in proportion. Otherwise a score with few values, such as a
    grade, would be allowed fewer misses than its rival.
    """
    draws, shares = np.arange(len(weights)), []
    for own in scores:
        order = np.argsort(-own, kind="stable")
        starts = np.flatnonzero(np.diff(own[order], prepend=np.inf))  # of each distinct score
        protected, others = (
            np.add.reduceat((weights * members)[:, order], starts, axis=1)
            for members in (~other, other)
        )
        place = (protected.cumsum(axis=1) > misses).argmax(axis=1)
        tied, above = protected[draws, place], protected.cumsum(axis=1)[draws, place]
        not_cleared = others[draws, place] * (above - misses) / tied
        shares.append((others.cumsum(axis=1)[draws, place] - not_cleared) / others.sum(axis=1))
    return np.mean(shares, axis=0)
