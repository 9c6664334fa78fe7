"""A classifier's rule in words, derived from its score function."""

import math

import numpy as np

from npgene.scorers.functions import Clipped, Knots, ScoreFunction, Weights

Interval = tuple[float, float]
_DIGITS = 6  # significant digits of a printed bound
_MOST_NAMED = 5  # genes that a rule lists by name
_UP, _DOWN = 1, -1


def score_rule(
    protected: str, genes: list[str], covariates: list[str], scorer: str, bound: str
) -> str:
    """As in "Basal when the panel score of 15 genes ≤ 0.45"."""
    of = ", ".join(genes) if len(genes) <= _MOST_NAMED else f"{len(genes)} genes"
    of += f" with {' and '.join(covariates)}" if covariates else ""
    return f"{protected} when the {scorer} score of {of} {bound}"


def under(value: float, strict: bool = False) -> str:
    """As "≤ 0.45", rounded outwards. A `strict` bound leaves out a tie, and is rounded inwards."""
    return f"< {_rounded(value, _DOWN)}" if strict else f"≤ {_rounded(value, _UP)}"


def protected_intervals(function: ScoreFunction, threshold: float) -> list[Interval]:
    """The closed intervals of one gene's values that are called protected."""
    if isinstance(function, Clipped):
        limits = np.concatenate([function.low, function.high])
        function = Knots(limits, limits * function.weights)
    if isinstance(function, Weights):
        weight = function.weights[0]
        if weight == 0:
            return [(-math.inf, math.inf)]
        cut = float((threshold - function.offset) / weight)
        return [(-math.inf, cut) if weight > 0 else (cut, math.inf)]
    x, excess = function.values, function.scores - threshold
    inside = excess <= 0
    i = np.flatnonzero(inside[:-1] != inside[1:])
    crossings = x[i] + (x[i + 1] - x[i]) * excess[i] / (excess[i] - excess[i + 1])
    ends = crossings.tolist()
    if inside[0]:
        ends = [-math.inf, *ends]
    if inside[-1]:
        ends = [*ends, math.inf]
    return list(zip(ends[::2], ends[1::2], strict=True))


def gene_rule(
    protected: str, gene: str, intervals: list[Interval], unit: str, strict: bool = False
) -> str:
    """As in "Basal when ESR1 ≤ 7.4". Bounds are rounded as `under` rounds them."""
    if not intervals:
        return f"{protected} for no value of {gene}"
    less, more = ("<", ">") if strict else ("≤", "≥")
    parts = []
    for low, high in intervals:
        if low == -math.inf and high == math.inf:
            return f"{protected} whatever {gene} is"
        if low == -math.inf:
            parts.append(f"{gene} {under(high, strict)}")
            continue
        lowest = _rounded(low, _UP if strict else _DOWN)
        if high == math.inf:
            parts.append(f"{gene} {more} {lowest}")
        else:
            parts.append(f"{lowest} {less} {gene} {under(high, strict)}")
    return f"{protected} when {' or '.join(parts)}" + (f", in {unit}" if unit else "")


def _rounded(value: float, direction: int) -> str:
    """A value rounded `_UP` or `_DOWN`, ignoring floating-point noise."""
    if abs(value) < 1e-13:
        return "0"
    scale = 10.0 ** (_DIGITS - 1 - math.floor(math.log10(abs(value))))
    rounded = direction * math.ceil(direction * value * scale - 1e-6) / scale
    return f"{rounded:.{_DIGITS}g}"
