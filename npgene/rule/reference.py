"""What a rule's own samples look like, to tell samples that it should not call."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.matrix import spread_genes
from npgene.cohort.prepared import Prepared
from npgene.rule.profile import Positive, Profile

CentreAndSD = tuple[float, Positive]

_GENES = 100  # which give a sample's offset to within about 0.1 SD
_CANDIDATES = 2000  # among which those are chosen; a limit on time
# How far beyond its own samples' range a gene may lie, in SD. `benchmarks.screening` judges both.
_MARGIN = 4
_MARGIN_FOR_ZERO = 1.5  # which absent genes are filled with, on a platform that gives no zeros
_CHANCE_OF_TIES = 1e-6  # under which a gene with one value in all samples was not measured


class GeneRange(Struct, frozen=True):
    """The values that one of a rule's genes may take."""

    low: float
    high: float
    zero: bool  # whether 0 is one of them, if it lies between those
    ties: Annotated[float, Meta(gt=0, le=1)]  # the share of a class that may have the same value

    @classmethod
    def of(
        cls, values: Floats, other: Bools, centre: float, sd: float, has_zeros: bool
    ) -> GeneRange:
        """The margin grows with the square of a long tail, as that of unlogged values does."""
        present = ~np.isnan(values)
        lowest = float(values[present].min(initial=centre))
        highest = float(values[present].max(initial=centre))
        below, above = (centre - lowest) / sd, (highest - centre) / sd
        ties = 0.0
        for members in (present & rows for rows in (~other, other) if rows.any()):
            commonest = np.unique(values[members], return_counts=True)[1].max(initial=0)
            ties = max(ties, (commonest + 1) / (members.sum() + 1))
        return cls(
            low=lowest - sd * max(_MARGIN, below**2),
            high=highest + sd * max(_MARGIN, above**2),
            zero=has_zeros
            or lowest - _MARGIN_FOR_ZERO * sd <= 0 <= highest + _MARGIN_FOR_ZERO * sd,
            ties=round(float(ties), 4),
        )

    def moved(self, offset: float, gain: float, seen: GeneRange) -> GeneRange:
        """At a site with this alignment, whose few samples alone gave the range `seen`."""
        low, high = offset + gain * self.low, offset + gain * self.high
        ties = max(self.ties, seen.ties)
        return GeneRange(min(low, seen.low), max(high, seen.high), seen.zero, ties)

    def excludes(self, values: Floats) -> Bools:
        return (values < self.low) | (values > self.high) | ((values == 0) & (not self.zero))

    def rules_out_ties(self, values: Floats) -> bool:
        """Whether these values are all the same, and too many for that to be chance."""
        return self.ties ** (len(values) - 1) < _CHANCE_OF_TIES and not np.ptp(values)


class Reference(Struct, frozen=True):
    steady_genes: list[str]  # that differ little between the classes
    steady: Profile
    own: Profile  # of the rule's genes
    ranges: list[GeneRange]  # of the rule's genes
    namesakes: dict[str, CentreAndSD]  # the rows that had the same name as one of those

    def fits(self, genes: int) -> bool:
        own = len(self.own.sds) == len(self.ranges) == genes
        return own and len(self.steady.sds) == len(self.steady_genes)


def steady_genes(matrix: Prepared) -> Ints:
    """Well-measured genes that differ little between the classes, and lie far from 0."""
    cohort, other = matrix.cohort, matrix.units.other
    most_values = int(_CANDIDATES * 250 * matrix.entries.mean() / matrix.shape[1])
    genes = spread_genes(matrix, _CANDIDATES, most_values)
    genes = genes[~cohort.not_genes[genes] & ~cohort.repeated[genes]]
    values = matrix.samples_by_genes(genes).T
    missing = np.isnan(values)
    filled = np.where(missing, 0, values)
    classes = np.array([~other, other], float).T
    with np.errstate(invalid="ignore", divide="ignore"):
        sums, counts = filled @ classes, classes.sum(axis=0) - missing @ classes
        means = sums.sum(axis=1) / counts.sum(axis=1)
        deviations = np.where(missing, 0, values - means[:, None])
        sds = np.sqrt(np.einsum("ij,ij->i", deviations, deviations) / counts.sum(axis=1))
        effects = np.abs(np.diff(sums / counts, axis=1)[:, 0]) / sds
        effects = effects if classes.any(axis=0).all() else 0 * sds
        heights = np.abs(means) / sds
    # What is not detected is 0 or, once logged, at some other floor.
    above, sites = filled != 0, matrix.site_numbers
    for there in (sites == site for site in np.unique(sites)):
        above[:, there] &= values[:, there] > np.fmin.reduce(values[:, there], 1, keepdims=True)
    detected = above.mean(axis=1)
    kept = np.flatnonzero(np.isfinite(effects) & (heights < 1e12))  # beyond that, a constant
    if len(kept):
        kept = kept[detected[kept] >= min(0.9, np.quantile(detected[kept], 0.75))]
        kept = kept[effects[kept] <= max(0.5, np.median(effects[kept]))]
    highest = np.argsort(-heights[kept], kind="stable")[:_GENES]
    return np.sort(genes[kept[highest]])


def means_and_sds(values: Floats) -> list[CentreAndSD]:
    """Of each gene, from samples × genes. A constant's SD is 1."""
    known = (gene[np.isfinite(gene)] for gene in values.T)
    return [(float(x.mean()), float(x.std()) or 1.0) if len(x) else (0.0, 1.0) for x in known]
