"""What a block or a shard finds out about its features."""

from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.prepared import Prepared
from npgene.kernels.targets import AUC, CLASSICAL, COST, TYPE2
from npgene.rank.settings import CRITERIA, FEWEST_SAMPLES, Settings
from npgene.stats.separation import Sizes


class Status(IntEnum):
    """Whether a feature has a rank."""

    OK = 0
    CONSTANT = 1
    TOO_MANY_MISSING_VALUES = 2
    TOO_FEW_SAMPLES = 3
    TOO_FEW_SAMPLES_FOR_THIS_ALPHA = 4
    TOO_FEW_GENES = 5
    TOO_MANY_GENES = 6
    NO_USABLE_GENE = 7
    NOT_A_GENE = 8


STATUS_TEXTS = np.array([status.name.lower().replace("_", " ") for status in Status], object)
# A scorer's second choice must gain so many SD of the noise. The usual three sigma keep it from
# winning by chance among thousands of genes; `benchmarks.accuracy` judges the outcome.
_CLEAR_GAIN = 3
# Losses are rounded to so many decimals, so that the order of a sum never decides a tie.
TIE_DECIMALS = 9
HIGHER, LOWER = 1, -1  # a direction of 0 is mixed


def gene_statuses(
    matrix: Prepared, genes: slice, present: Ints, varies: Any, max_missing: float
) -> Ints:
    """For a run of genes, from 2 × genes counts of each class's values, and which genes vary."""
    missing = 1 - present / np.array(matrix.units.sizes)[:, None]
    status = np.where(varies, Status.OK, Status.CONSTANT)
    status[present.min(axis=0) < FEWEST_SAMPLES] = Status.TOO_FEW_SAMPLES
    status[missing.max(axis=0) > max_missing + 1e-12] = Status.TOO_MANY_MISSING_VALUES
    status[matrix.cohort.not_genes[genes]] = Status.NOT_A_GENE
    return status


class Facts(NamedTuple):
    """Per feature, what needs no splits."""

    number: Ints  # the gene's row or the set's place; random sets follow the real ones
    status: Ints
    n_protected: Ints
    n_other: Ints
    size: Ints  # how many genes are scored
    effect: Floats  # the standardised mean difference, protected less other
    direction: Ints

    @classmethod
    def joined(cls, parts: Sequence[Facts]) -> Facts:
        return cls._make(np.concatenate(columns) for columns in zip(*parts, strict=True))

    def at(self, which: Ints | Bools) -> Facts:
        return Facts._make(column[which] for column in self)


class Measured(NamedTuple):
    facts: Facts
    # Features × α × (CRITERIA, then which of the scorer's choices), on the true labels.
    # The expected error here is the feature's own, before it is seen among the others.
    criteria: Floats
    null: Floats  # features × permutations × α: the loss that is ranked by

    @classmethod
    def of(cls, facts: Facts, averages: Floats, settings: Settings) -> Measured:
        """`averages` is labellings × choices × criteria for each feature whose status is OK."""
        ok = facts.status == Status.OK
        n_alphas = len(settings.alphas)
        permutations = averages.shape[1] - 1
        criteria = np.full((len(ok), n_alphas, len(CRITERIA) + 1), np.nan)
        null = np.full((len(ok), permutations, n_alphas), np.nan, np.float32)
        counts = np.array([facts.n_protected[ok], facts.n_other[ok]])[..., None]
        if (counts == counts[:, :1]).all():
            counts = counts[:, :1]  # one pair of sizes is less to work out
        for a, alpha in enumerate(settings.alphas):
            type2 = TYPE2 + 2 * a
            of_alpha = averages[..., [type2, type2 + 1, CLASSICAL, COST, AUC]]
            columns = _chosen(of_alpha, Sizes(alpha, *counts))
            criteria[ok, a] = columns[:, 0]
            null[ok, :, a] = losses(columns[:, 1:], settings)
        return cls(facts, criteria, null)

    @classmethod
    def joined(cls, parts: Sequence[Measured]) -> Measured:
        """All parts as one, in the order of their features' numbers."""
        facts, criteria, null = zip(*parts, strict=True)
        whole = cls(Facts.joined(facts), np.concatenate(criteria), np.concatenate(null))
        numbers = whole.facts.number
        return whole if (np.diff(numbers) > 0).all() else whole.at(np.argsort(numbers))

    def at(self, which: Ints) -> Measured:
        return Measured(self.facts.at(which), self.criteria[which], self.null[which])


def save_measured(parts: Sequence[Measured], path: Path) -> None:
    np.savez(path, *(array for each in parts for array in (*each.facts, each.criteria, each.null)))


def load_measured(path: Path) -> list[Measured]:
    with np.load(path) as stored:
        arrays = list(stored.values())
    per_part = len(Facts._fields) + 2
    parts = []
    for start in range(0, len(arrays), per_part):
        *facts, criteria, null = arrays[start : start + per_part]
        parts.append(Measured(Facts(*facts), criteria, null))
    return parts


def losses(criteria: Floats, settings: Settings) -> Floats:
    """The criterion that is ranked by, lower being better, from the last axis."""
    values = criteria[..., CRITERIA.index(settings.rank_by)]
    return 1 - values if settings.rank_by == "auc" else values


def _chosen(averages: Floats, sizes: Sizes) -> Floats:
    """Features × labellings × (CRITERIA, then which of the scorer's choices they are of).

    `averages` is features × labellings × choices × all criteria but the expected error. A second
    choice is taken only where it was tried and is clearly better.
    """
    type2, auc = 0, -1  # along the last axis of `averages`
    first = averages[:, :, 0]
    d = sizes.blend(first[..., type2], first[..., auc])
    columns = np.zeros((*d.shape, len(CRITERIA) + 1))
    columns[..., 1:-1] = first
    if averages.shape[2] > 1:
        tried = np.nonzero(~np.isnan(averages[:, :, 1, type2]))
        second = averages[:, :, 1][tried]
        tried_sizes = Sizes(
            sizes.alpha,
            np.broadcast_to(sizes.protected, d.shape)[tried],
            np.broadcast_to(sizes.other, d.shape)[tried],
        )
        d_first = np.maximum(d[tried], tried_sizes.of_error(first[tried][:, type2]))
        d_second = tried_sizes.of_error(second[:, type2])
        wins = d_second - d_first > _CLEAR_GAIN * tried_sizes.noise(d_first)
        won = tried[0][wins], tried[1][wins]
        d[won] = d_second[wins]
        columns[*won, 1:-1] = second[wins]
        columns[*won, -1] = 1
    columns[..., 0] = np.round(sizes.error(d), TIE_DECIMALS)
    return columns
