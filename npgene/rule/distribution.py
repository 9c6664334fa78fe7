"""How a rule's genes were distributed in its training samples, which a new site is aligned to."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from npgene.arrays import Bools, Floats, Ints
from npgene.rule.alignment import Alignment
from npgene.rule.profile import Positive
from npgene.rule.reference import means_and_sds

_MOST_CORRELATED = 200  # genes; a limit on the size of a file


class ClassValues(Struct, frozen=True):
    size: Annotated[int, Meta(ge=0)]  # 0 if a file of format 2 does not describe the class
    means: list[float]  # of each gene's aligned values
    sds: list[Positive]


class Distribution(Struct, frozen=True):
    classes: list[ClassValues]  # gravest first: two, or all of a cascade's
    protected: int  # the place of the rule's own. Those after it are its other class.
    correlations: list[list[float]]  # within the classes: of each gene with those before it

    @classmethod
    def of(cls, values: Floats, classes: Ints, protected: int) -> Distribution:
        """From aligned samples × genes, and the number of each sample's class."""
        described, residuals = [], np.zeros_like(values)
        for number in range(classes.max() + 1):
            members = classes == number
            centres, sds = np.transpose(means_and_sds(values[members]))
            described.append(ClassValues(int(members.sum()), centres.tolist(), sds.tolist()))
            residuals[members] = values[members] - centres
        matrix = correlations_of(residuals[:, :_MOST_CORRELATED]).round(3) + 0.0
        return cls(described, protected, [row[:i].tolist() for i, row in enumerate(matrix)])

    def fits(self, genes: int) -> bool:
        lengths = {len(each) for one in self.classes for each in (one.means, one.sds)}
        triangle = all(len(row) == i < genes for i, row in enumerate(self.correlations))
        in_order = 0 <= self.protected < len(self.classes) - 1 and self.classes[-1].size > 0
        return lengths == {genes} and triangle and in_order

    def mix(self, protected_share: float) -> Floats:
        """Each class's share, where the rest are of the other class's make-up in training."""
        shares = np.array([each.size for each in self.classes], float)
        shares[: self.protected + 1] = 0
        shares *= (1 - protected_share) / shares.sum()
        shares[self.protected] = protected_share
        return shares

    def means(self, shares: Floats) -> Floats:
        """Of each gene, in a mix of the classes."""
        return (shares[:, None] * [each.means for each in self.classes]).sum(axis=0)

    def sds(self, shares: Floats) -> Floats:
        gaps = np.array([each.means for each in self.classes]) - self.means(shares)
        within = np.square([each.sds for each in self.classes])
        return np.sqrt((shares[:, None] * (within + gaps**2)).sum(axis=0))

    def covariances(self, shares: Floats) -> Floats:
        """In a mix of the classes, of the genes whose correlations are known."""
        n = len(self.correlations)
        lower = np.zeros((n, n))
        lower[np.tril_indices(n, -1)] = [each for row in self.correlations for each in row]
        covariances = np.zeros((n, n))
        for share, each in zip(shares, self.classes, strict=True):
            sds, gaps = each.sds[:n], (each.means - self.means(shares))[:n]
            within = (lower + lower.T + np.eye(n)) * np.outer(sds, sds)
            covariances += share * (within + np.outer(gaps, gaps))
        return covariances

    def alignment(self, shares: Floats, values: Floats) -> Alignment:
        """Of a site whose samples × genes are this mix of the classes."""
        return Alignment.matching(self.means(shares), self.sds(shares), values)

    def shrunk(self, kept: float) -> Distribution:
        """With this share of the gap between the protected and the other class; the rest becomes
        spread within them. Genes that were chosen for their gap show less of it in new samples.
        """
        sizes = [each.size for each in self.classes[self.protected :]]
        share, gap = sizes[0] / sum(sizes), self.means(self.mix(0)) - self.means(self.mix(1))
        variance = (1 - kept**2) * share * (1 - share) * gap**2
        classes = self.classes[: self.protected]
        for place, each in enumerate(self.classes[self.protected :]):
            centres = each.means + (1 - kept) * gap * (-share if place else 1 - share)
            sds = np.sqrt(np.square(each.sds) + variance)
            classes.append(ClassValues(each.size, centres.tolist(), sds.tolist()))
        return Distribution(classes, self.protected, self.correlations)

    def at(self, kept: Bools) -> Distribution:
        """Of some of the genes."""

        def some(values: list[float]) -> list[float]:
            return [value for value, keep in zip(values, kept, strict=False) if keep]

        classes = [
            ClassValues(each.size, some(each.means), some(each.sds)) for each in self.classes
        ]
        rows = [some(row) for row, keep in zip(self.correlations, kept, strict=False) if keep]
        return Distribution(classes, self.protected, rows)


def correlations_of(deviations: Floats) -> Floats:
    """From samples × genes less their means, with NaN where missing. A constant has none."""
    filled = np.nan_to_num(deviations)
    filled = filled / np.linalg.norm(filled, axis=0).clip(1e-300)
    return filled.T @ filled
