"""What samples looked like where a rule was calibrated, to tell samples that are off its scale."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from npgene.arrays import Floats, Ints
from npgene.cohort.contrast import HOLDOUT
from npgene.cohort.matrix import dense, spread_genes
from npgene.cohort.names import repeated
from npgene.cohort.prepared import Prepared
from npgene.rank.study import Study

Positive = Annotated[float, Meta(gt=0)]
Usual = tuple[float, Positive]  # a gene's centre and standard deviation

_GENES = 100
_USUAL, _LEAST_LIMIT = 0.67, 1.8  # distances
_SHIFT = 1.0  # of a cohort's typical gene, in standard deviations
_FEW = 10


class Reference(Struct, frozen=True):
    """A sample's distance is the median over the genes of its absolute z-score."""

    genes: dict[str, Usual]  # that do not differ between the classes
    own: Annotated[dict[str, Usual], Meta(min_length=1)]  # the rule's genes, and their namesakes
    limit: Positive  # on a sample's distance

    def judge(self, usual: Floats, values: Floats) -> tuple[Floats, float]:
        """From genes × 2 and samples × genes: each sample's distance over its limit, and the
        shift of the samples within theirs, or 0 if that is slight.
        """
        z = (values - usual[:, 0]) / usual[:, 1]
        seen = np.maximum((~np.isnan(z)).sum(axis=1), 1)
        # The median of a few genes is rough.
        limits = np.hypot(self.limit, 6 * np.sqrt(np.maximum(1 / seen - 1 / _FEW / 2, 0)))
        wild = (np.abs(z) > 20 * self.limit).sum(axis=1) / np.maximum(
            seen / 10, 3
        )  # as if unlogged
        excess = np.maximum(_median(np.abs(z)) / limits, wild)
        within = z[excess <= 1]
        if len(within) < 2 or len(usual) < _FEW:
            return excess, 0
        shift = float(_median(np.abs(_median(within.T))[None])[0])
        slight = np.hypot(np.clip(self.limit / 2.2, _SHIFT, 1.5), self.limit / np.sqrt(len(within)))
        return excess, shift * (shift > slight)


def steady_genes(ranking: Prepared) -> Ints:
    """Well-measured genes that differ little between the classes, and lie far from 0."""
    cohort, other = ranking.cohort, ranking.units.other
    genes = spread_genes(
        ranking, 20 * _GENES, 20 * _GENES * 250 * ranking.entries.mean() // ranking.shape[1]
    )
    genes = genes[~cohort.not_genes[genes] & ~repeated(cohort.genes)[genes]]
    values = np.ma.masked_invalid(ranking.samples_by_genes(genes))
    seen, spread = (values.filled(0) != 0).mean(axis=0), values.std(axis=0)
    effect = np.abs((values[other].mean(axis=0) - values[~other].mean(axis=0)) / spread).filled(
        np.inf
    )
    kept = np.flatnonzero(np.isfinite(effect))
    if len(kept):
        kept = kept[seen[kept] >= min(0.9, np.quantile(seen[kept], 0.75))]
        kept = kept[effect[kept] <= max(0.5, np.quantile(effect[kept], 0.5))]
    far = np.abs(values.mean(axis=0) / spread).filled(0)[kept]
    return np.sort(genes[kept[np.argsort(-far, kind="stable")[:_GENES]]])


def usual_values(matrix: Prepared, genes: Ints) -> dict[str, Usual]:
    centres, spreads = np.zeros((2, len(genes)))
    for places, block in matrix.pieces(genes):
        for place, gene in zip(places, dense(block).astype(float), strict=True):
            if len(known := gene[np.isfinite(gene)]):
                centres[place], spreads[place] = np.median(known), known.std()
    spreads = np.where(spreads > 0, spreads, np.maximum(np.abs(centres), 1))
    rows = zip(matrix.cohort.genes[genes], centres.tolist(), spreads.tolist(), strict=True)
    return {str(name): (centre, spread) for name, centre, spread in rows}


def limit_for(matrix: Prepared, genes: Ints) -> float:
    """A limit on the distance: the further beyond chance these samples stray, the higher.

    It stays under what another scale would do, which is to move a gene by a fifth of its value or
    by two units of log2, unless the samples themselves come near that.
    """
    values = np.ma.masked_invalid(matrix.samples_by_genes(genes))
    centres, spreads = _median(values.filled(np.nan).T), values.std(axis=0)
    high = np.quantile(_median(np.abs((values - centres) / spreads).filled(np.nan)), 0.98)
    rescaled = _median((np.minimum(0.22 * np.abs(centres), 2) / spreads).filled(np.nan)[None])[0]
    straying = high - _USUAL - 1.65 / np.sqrt(max(len(genes), 1))
    ceiling = max(_USUAL + 5 * (high - _USUAL), rescaled)
    return float(max(_LEAST_LIMIT, min(_LEAST_LIMIT + 10 * straying, ceiling)))


def holdout_shift(study: Study) -> float:
    """How far a typical gene has moved from the ranking samples, or 0 if that is slight."""
    genes = steady_genes(study.ranking)
    holdout = Prepared(study.cohort, study.samples.units(HOLDOUT), study.scale)
    usual = np.array([*usual_values(study.ranking, genes).values()]).reshape(-1, 2)
    if len(usual) < _FEW or holdout.shape[1] < _FEW:
        return 0
    moved = np.abs(_median(holdout.samples_by_genes(genes).T) - usual[:, 0]) / usual[:, 1]
    return (shift := float(np.median(moved))) * (shift > _SHIFT)


def _median(values: Floats) -> Floats:
    """Of each row's values that are not NaN; 0 if it has none."""
    if not values.shape[1]:
        return np.zeros(len(values))
    ordered, seen = np.sort(values, axis=1), (~np.isnan(values)).sum(axis=1)
    middle = np.take_along_axis(ordered, np.column_stack([np.maximum(seen - 1, 0), seen]) // 2, 1)
    return np.nan_to_num(middle.mean(axis=1))
