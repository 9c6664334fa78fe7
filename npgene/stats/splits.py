"""Holdouts, half splits and permutations, all drawn from one notion of strata and groups."""

from dataclasses import dataclass

import numpy as np

from npgene.arrays import Bools, Ints

# What a sample is in one split. ZEROS stands for all the zeros that a sparse gene does not store.
HELD_PROTECTED, HELD_OTHER, ZEROS, TRAIN_PROTECTED, TRAIN_OTHER = range(5)

FOLDS = 5  # of a cross-validation, by convention

# Each use of the seed has a stream of its own, so that none moves another.
SPLIT_STREAM, HOLDOUT_STREAM, RANDOM_SET_STREAM, INTERVAL_STREAM, FOLD_STREAM = range(5)


@dataclass(frozen=True)
class Strata:
    """Groups × sample numbers. A group stays whole, and each stratum is drawn from by itself."""

    protected: Ints  # groups × 1
    other: Ints  # groups × 1
    pairs: Ints  # subjects in both classes × (protected sample, other sample)
    batches: Ints | None = None  # per sample

    @classmethod
    def of(cls, other: Bools, subjects: Ints | None = None, batches: Ints | None = None) -> Strata:
        """`subjects` numbers each sample's subject, who has at most one sample in a class."""
        first, second = np.flatnonzero(~other), np.flatnonzero(other)
        if subjects is None:
            subjects = np.arange(len(other))
        _, i, j = np.intersect1d(subjects[first], subjects[second], return_indices=True)
        pairs = np.column_stack([first[i], second[j]])
        return cls(np.delete(first, i)[:, None], np.delete(second, j)[:, None], pairs, batches)

    def shuffled(self, rng: np.random.Generator) -> Strata:
        """In a random order, any run of which takes from each batch in proportion."""
        first, second, pairs = (
            groups[spread_order(self._batches(groups), rng)] for groups in self.all()
        )
        return Strata(first, second, pairs, self.batches)

    def relabelled(self, rng: np.random.Generator) -> Strata:
        """Labels swapped at random within each pair, and permuted among the rest of each batch."""
        singles = np.concatenate([self.protected, self.other])
        drawn = singles[rng.permutation(len(singles))]
        places = np.argsort(self._batches(singles), kind="stable")
        singles[places] = drawn[np.argsort(self._batches(drawn), kind="stable")]
        protected, other = np.split(singles, [len(self.protected)])
        return Strata(protected, other, rng.permuted(self.pairs, axis=1), self.batches)

    def _batches(self, groups: Ints) -> Ints:
        if self.batches is None:
            return np.zeros(len(groups), np.int64)
        return self.batches[groups[:, 0]]

    def all(self) -> tuple[Ints, Ints, Ints]:
        return self.protected, self.other, self.pairs

    def holdout(self, fraction: float, seed: int) -> Ints:
        """The samples of this fraction of each stratum's groups."""
        return self._first([int(fraction * len(groups) + 0.5) for groups in self.all()], seed)

    def holdout_of(self, protected: int, other: int, seed: int) -> Ints:
        """Exactly so many protected samples, and so many others or those that come with them."""
        pairs = round(protected * len(self.pairs) / (len(self.pairs) + len(self.protected)))
        return self._first([protected - pairs, max(other - pairs, 0), pairs], seed)

    def folds(self, count: int, seed: int, repeat: int = 0) -> Ints:
        """Each sample's fold, in this repeat of a cross-validation."""
        strata = self.shuffled(np.random.default_rng([seed, FOLD_STREAM, repeat])).all()
        folds = np.empty(sum(groups.size for groups in strata), np.int64)
        dealt = 0
        for groups in strata:
            folds[groups] = (dealt + np.arange(len(groups)))[:, None] % count
            dealt += len(groups)
        return folds

    def _first(self, counts: list[int], seed: int) -> Ints:
        strata = self.shuffled(np.random.default_rng([seed, HOLDOUT_STREAM])).all()
        return np.concatenate([s[:n].ravel() for s, n in zip(strata, counts, strict=True)])


def spread_order(batches: Ints, rng: np.random.Generator) -> Ints:
    """A random order in which each batch's members come at even intervals (systematic sampling)."""
    order = rng.permutation(len(batches))
    if not batches.any():
        return order
    order = order[np.argsort(batches[order], kind="stable")]
    counts = np.bincount(batches)
    place_in_batch = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
    random_starts = np.repeat(rng.random(len(counts)), counts)
    positions = (place_in_batch + random_starts) / np.repeat(counts, counts)
    return order[np.argsort(positions)]


def draw_roles(strata: Strata, splits: int, seed: int, permutation: int = 0) -> Ints:
    """Splits × samples: each sample's role. Permutation 0 has the true labels.

    Splits come in twos that hold out opposite halves, which uses the samples evenly and so
    steadies the average.
    """
    rng = np.random.default_rng([seed, SPLIT_STREAM, permutation])
    if permutation:
        strata = strata.relabelled(rng)
    roles = np.empty((splits, sum(groups.size for groups in strata.all())), np.uint8)
    roles[:] = TRAIN_PROTECTED
    roles[:, np.concatenate([strata.other[:, 0], strata.pairs[:, 1]])] = TRAIN_OTHER
    for split in range(splits):
        if split % 2 == 0:
            strata = strata.shuffled(rng)
        for groups in strata.all():
            held = groups[len(groups) // 2 :] if split % 2 else groups[: held_out(len(groups))]
            roles[split, held] -= TRAIN_PROTECTED - HELD_PROTECTED
    return roles


def held_out(n: int | Ints) -> int | Ints:
    """How many of n a split holds out."""
    return (n + 1) // 2
