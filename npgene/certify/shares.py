"""Aligning a new site by the share that each class has there."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from npgene.arrays import Floats
from npgene.errors import InputError, listing
from npgene.rule.alignment import Alignment
from npgene.rule.distribution import Distribution
from npgene.rule.rule import Rule

# Scores fall visibly apart if their best cut leaves so many SD between its sides. Cutting one
# normal class gives 2.7, and a uniform one 3.5.
_APART = 4.5
_FEWEST_SCORES = 20
_MOST_REFINED = 0.2  # beyond that, the scores' two groups may be other than the classes


def stated_shares(rule: Rule, share: Any) -> Floats:
    """Of each of a rule's classes, gravest first. Those not stated keep their training ratios."""
    names = rule.class_names
    given = dict(share) if isinstance(share, Mapping) else {names[0]: share}
    given = {str(name): value for name, value in given.items()}
    if not given or not set(given) <= set(names):
        raise InputError(f"`protected_share` may name {listing(names)}, not {listing(given)}.")
    for value in given.values():
        if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
            raise InputError(f"`protected_share` must be from 0 to 1, such as 0.3, not {value!r}.")
    stated = np.array([name in given for name in names])
    shares = np.array([given.get(name, 0) for name in names], float)
    rest = 1 - shares.sum()
    if rest < -0.02 or (stated.all() and rest > 0.02):
        raise InputError(f"The shares in `protected_share` add up to {shares.sum():g}, not 1.")
    sizes = np.ones(len(names))
    if len(names) > 2 and (known := rule.steps[0].distribution) and len(known.classes) > 2:
        sizes = np.array([each.size for each in known.classes], float)
    shares[~stated] = max(rest, 0) * sizes[~stated] / sizes[~stated].sum()
    return shares / shares.sum()


def by_share(
    distribution: Distribution, score: Any, values: Floats, share: float
) -> tuple[Alignment, float]:
    """The alignment of samples × genes with about this protected share, and the share that it took.

    That is the scores' own, where they fall visibly into two groups of about these sizes.
    """
    alignment = distribution.alignment(distribution.mix(share), values)
    seen = _lower_share(score.score(alignment.aligned(values)))
    if seen is None or share in (0, 1) or abs(seen - share) > _MOST_REFINED:
        return alignment, share
    return distribution.alignment(distribution.mix(seen), values), seen


def _lower_share(scores: Floats) -> float | None:
    """By Otsu's threshold; None unless the scores are visibly apart there."""
    scores = np.sort(scores[~np.isnan(scores)])
    if (n := len(scores)) < _FEWEST_SCORES or not np.ptp(scores):
        return None
    below, sums = np.arange(1, n), np.cumsum(scores - scores.mean())[:-1]
    cut = below[np.argmax(sums**2 / (below * (n - below)))]
    low, high = scores[:cut], scores[cut:]
    # The wider group counts: a heap of ties beside a tail is one class.
    apart = high.mean() - low.mean() > _APART * max(low.std(), high.std())
    return float(cut / n) if apart and min(cut, n - cut) > 1 else None
