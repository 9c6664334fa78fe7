"""Whether new samples are like a rule's own."""

import numpy as np

from npgene.arrays import Bools, Ints
from npgene.cohort.names import stem
from npgene.cohort.prepared import Prepared
from npgene.errors import InputError
from npgene.rule.preparation import NewSamples, order_of
from npgene.rule.reference import FEW, Reference, cohort_shift, excess

OFF_SCALE = "off the classifier's scale"


class Screening:
    """Some samples beside a reference, on those of its genes that they have."""

    def __init__(self, reference: Reference, samples: NewSamples) -> None:
        finder, usual = samples.matrix.cohort.finder, reference.genes
        if (finder.rows(usual) >= 0).sum() < FEW:  # an assay of the rule's genes alone
            usual = usual | reference.own
        self._names = [name for name in usual if finder.row(name) >= 0]
        self._centres, self._sds = np.reshape([usual[name] for name in self._names], (-1, 2)).T
        self._judged = samples.reasons == ""
        self._values = samples.matrix.samples_by_genes(finder.rows(self._names))
        self._z = (self._values - self._centres) / self._sds
        self._limit = reference.limit
        self.off_scale: Bools = self._judged & (excess(self._z, self._limit) > 1)

    def against_the_cohort(self) -> str | None:
        """Why the samples as a whole are on another scale, if they are."""
        within = self._judged & ~self.off_scale
        all_off = self.off_scale.any() and not within.any()
        if not all_off and not cohort_shift(self._z[within], self._limit):
            return None
        distances = np.nan_to_num(np.abs(self._z[self._judged])).mean(axis=0)
        j = np.argsort(distances)[len(distances) * 3 // 4]
        return (
            f"once prepared, {self._names[j]!r} is about "
            f"{np.nanmedian(self._values[self._judged, j]):.4g}, where the classifier saw "
            f"{self._centres[j]:.4g} ± {self._sds[j]:.2g}, and most genes are as far off"
        )


def check_namesakes(reference: Reference, gene_order: str, matrix: Prepared, rows: Ints) -> None:
    """A name that a file repeats tells its row only if that file has the rule's own order."""
    cohort, own = matrix.cohort, reference.own
    twins = [(a, b) for b in own if stem(b) != b for a in own if a < b and stem(a) == stem(b)]
    doubtful = [*cohort.genes[rows[cohort.repeated[rows]]], *(a for a, _ in twins)]
    if not doubtful:
        return

    def misfit(name: str, row: str) -> float:
        """A robust negative log likelihood of that row's values, if they were this gene's."""
        centre, sd = own[name]
        values = matrix.samples_by_genes(cohort.finder.rows([row]))
        return float(np.nansum(np.minimum(np.abs(values - centre) / sd, 5) + np.log(sd)))

    def swapped(a: str, b: str) -> bool:
        return misfit(a, a) + misfit(b, b) > misfit(a, b) + misfit(b, a) + 2

    if gene_order not in ("", order_of(cohort.genes)) or any(swapped(a, b) for a, b in twins):
        raise InputError(
            f"Several rows are named {stem(doubtful[0])!r}, here or in the classifier's cohort, "
            "and not in one order. Give the rows in the original order, or name the genes by "
            "a column of unique identifiers (`feature_column`)."
        )
