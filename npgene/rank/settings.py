"""The settings of a ranking, and the α that a cohort's size can resolve."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from npgene.arrays import Bools, Ints
from npgene.cohort.contrast import Classes
from npgene.cohort.labels import one_or_more
from npgene.errors import InputError, TooFewToHoldOut, check_count, listing
from npgene.stats.order_statistics import (
    calibration_sizes,
    check_probability,
    min_sample_size,
    round_up,
    smallest_alpha,
)
from npgene.stats.splits import held_out
from npgene.stats.summary import read_costs

EXPECTED = "expected_type2_error"
CRITERIA = (EXPECTED, "type2_error", "type2_umbrella", "classical_error", "cost_error", "auc")
FEWEST_SAMPLES = 10  # of a class, so that each half of a split has five
# Of δ. It costs the recommended rule about two protected samples, and leaves some for the others.
RECOMMENDED_SHARE = 0.8
HIGHEST_REACH = 0.2  # the highest α that is taken unasked; a rule that misses more rules out little
MOST_SPLITS, MOST_PERMUTATIONS = 1000, 10_000


@dataclass(frozen=True)
class Settings:
    alphas: tuple[float, ...]
    delta: float
    splits: int
    seed: int
    rank_by: str
    costs: tuple[float, float] | None  # of a protected and of an other sample
    max_missing: float
    permutations: int | str

    @classmethod
    def of(
        cls,
        alpha: float | Sequence[float],
        delta: float = 0.05,
        splits: int = 11,
        seed: int = 0,
        rank_by: str = EXPECTED,
        costs: Any = None,
        max_missing: float = 0.2,
        permutations: int | str = 0,
    ) -> Settings:
        """From one α or several, and costs as a mapping or a pair."""
        alphas = one_or_more(alpha)
        for each in alphas or [None]:
            check_probability("alpha", each)
        distinct = tuple(dict.fromkeys(map(float, alphas)))
        pair = None if costs is None else read_costs(costs)
        return cls(distinct, delta, splits, seed, rank_by, pair, max_missing, permutations)

    def __post_init__(self) -> None:
        check_probability("delta", self.delta)
        check_count("splits", self.splits, 1, MOST_SPLITS)
        check_count("seed", self.seed, 0)
        if self.permutations != "auto":
            check_count("permutations", self.permutations, 0, MOST_PERMUTATIONS)
        if not isinstance(share := self.max_missing, Real) or not 0 <= share <= 1:
            raise InputError(f"max_missing must be a fraction from 0 to 1, not {share!r}.")
        if self.rank_by not in CRITERIA:
            raise InputError(f"rank_by must be one of {listing(CRITERIA)}, not {self.rank_by!r}.")
        if self.rank_by == "cost_error" and self.costs is None:
            raise InputError("Ranking by cost_error needs `costs`, as {protected: 10, other: 1}.")

    def permutations_for(self, features: int) -> int:
        """`auto` gives about 5,000 null errors in all, within limits on noise and on time."""
        if self.permutations == "auto":
            return min(max(math.ceil(5000 / max(features, 1)), 20), 200)
        return int(self.permutations)

    def loss(self, table: Any) -> Any:
        """The column of a ranked table that it is ranked by, turned so that lower is better."""
        return 1 - table["auc"] if self.rank_by == "auc" else table[self.rank_by]

    def fewest_protected(self, alpha: float) -> int:
        """How many protected ranking samples it takes to resolve this α."""
        held = math.ceil(1 / alpha - 1 - 1e-9)
        if self.rank_by == "type2_umbrella":
            held = max(held, min_sample_size(alpha, self.delta))
        return 2 * held - 1

    def resolves(self, alpha: float, n_protected: int | Ints) -> Bools:
        return np.asarray(n_protected) >= self.fewest_protected(alpha)

    def smallest_alpha(self, n_protected: int) -> float:
        held = int(held_out(n_protected))
        umbrella = smallest_alpha(held, self.delta) if self.rank_by == "type2_umbrella" else 0
        return round_up(max(1 / (held + 1), umbrella))

    def needed_to_certify(self, alpha: float) -> int:
        """The fewest protected samples, in all, with which an automatic holdout reaches this α."""
        return self._fewest_ranked(alpha) + min_sample_size(alpha, RECOMMENDED_SHARE * self.delta)

    def holdout_size(self, total: int, rankable: float = 1) -> int:
        """How many of so many protected samples to hold out, for the smallest α within reach.

        Of the rest, only the share that is `rankable` can be ranked on.
        """
        for alpha in sorted(self.alphas):
            most = total - math.ceil(self._fewest_ranked(alpha) / rankable)
            if sizes := calibration_sizes(alpha, RECOMMENDED_SHARE * self.delta, most):
                return min(sizes, key=lambda size: abs(size - total / 2))
        raise TooFewToHoldOut

    def within_reach(self, n_protected: int) -> Settings:
        """With the smallest α that cross-validating so many samples reaches, if one is below it."""
        reach = round_up(smallest_alpha(n_protected, self.delta))
        unreached = n_protected < min_sample_size(min(self.alphas), self.delta)
        if unreached and reach <= HIGHEST_REACH and reach not in self.alphas:
            place = self.alphas.index(min(self.alphas)) + 1  # beside the one that it stands in for
            return replace(self, alphas=(*self.alphas[:place], reach, *self.alphas[place:]))
        return self

    def _fewest_ranked(self, alpha: float) -> int:
        return max(self.fewest_protected(alpha), FEWEST_SAMPLES)

    def check_sizes(self, classes: Classes, n_protected: int, n_other: int) -> None:
        """Refuse a cohort too small to rank at any of the α."""
        if min(n_protected, n_other) < FEWEST_SAMPLES:
            raise InputError(
                f"Too few samples: ranking needs at least {FEWEST_SAMPLES} in each class, and has "
                f"{n_protected} {classes.protected!r} and {n_other} {classes.other!r} "
                "(a subject counts once per class, and a holdout not at all)."
            )
        if n_protected < (needed := self.fewest_protected(max(self.alphas))):
            raise InputError(
                f"Too few samples: ranking at alpha = {max(self.alphas):g} needs {needed} "
                f"{classes.protected!r} samples, and has {n_protected}. "
                f"They resolve alpha = {self.smallest_alpha(n_protected):g} or more."
            )
