"""Making a model for the samples that it will meet."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from npgene.arrays import Floats, Ints
from npgene.cohort.cohort import Choice, Reading
from npgene.cohort.contrast import Contrast
from npgene.cohort.labels import Labels, column_of
from npgene.cohort.matrix import gene_blocks, zero_filled
from npgene.cohort.names import namesakes
from npgene.cohort.prepared import Prepared
from npgene.cohort.roles import HOLDOUT, RANKING, UNRANKABLE, Assignment
from npgene.cohort.scales import judged_reading, scale_of
from npgene.cohort.subjects import subject_column
from npgene.errors import InputError, listing
from npgene.rule.alignment import Alignment
from npgene.rule.model import Model
from npgene.rule.preparation import Preparation, missing_shares, order_of
from npgene.rule.reference import (
    FEW,
    CentreAndSD,
    Reference,
    centres_and_sds,
    excess,
    limit_for,
    row_medians,
    steady_genes,
)


class Population:
    """Samples that were measured as a rule's future input will be.

    They say how that input is prepared, and what it usually looks like.
    """

    def __init__(self, matrix: Prepared, contrast: Contrast, samples: Assignment) -> None:
        self.matrix, self._contrast, self._samples = matrix, contrast, samples

    def model(self, rows: Ints, score: Any, other_class: list[CentreAndSD], align: bool) -> Model:
        """A model of the genes in these rows, which have these means and SDs in the other class.

        With `align`, the score was fitted on another platform, and the other class here aligns it.
        """
        cohort, alignment = self.matrix.cohort, Alignment.identity(len(rows))
        if align:
            values = self.matrix.samples_by_genes(rows)
            alignment = Alignment.matching(other_class, values[self.matrix.units.other])
        own = namesakes(cohort.genes, rows) if cohort.repeated[rows].any() else np.sort(rows)
        own_usual = self._named(own, centres_and_sds(self.matrix.samples_by_genes(own)))
        return Model(
            genes=[str(gene) for gene in cohort.genes[rows]],
            symbols=[] if cohort.symbols is None else cohort.labels(rows),
            score=score,
            alignment=alignment,
            other_class=other_class,
            reference=Reference(self._steady_usual, own_usual, self._limit),
            input=self.preparation,
        )

    @cached_property
    def preparation(self) -> Preparation:
        cohort, contrast, reading = self.matrix.cohort, self._contrast, self.reading
        library, most_missing = {}, 0.0
        if scale_of(reading).counts:
            shares = _library_shares(self.matrix)
            library = dict(zip(map(str, cohort.genes), shares, strict=True))
            lacking = missing_shares(cohort, np.arange(len(shares)), shares)
            most_missing = min(round(float(lacking[self.matrix.units.rows].max()), 6), 1)
        where: dict[str, Any] = {}
        for name, wanted in contrast.where.items():
            if isinstance(wanted, Mapping):
                where[name] = {end: float(limit) for end, limit in wanted.items()}
            else:
                where[name] = Labels(column_of(cohort.samples, name)).select(wanted)
        everyone = self._samples.specimens(RANKING, HOLDOUT, *UNRANKABLE)
        return Preparation(
            scale=reading.scale or "other",
            layer=reading.layer,
            value_column=reading.value_column,
            zeros_missing=bool(reading.zeros_missing),
            column=contrast.column,
            where=where,
            subject=subject_column(contrast.subject),
            merged=everyone.merges,
            paired=everyone.paired,
            library=library,
            most_missing=most_missing,
            gene_order=order_of(cohort.genes),
        )

    @cached_property
    def reading(self) -> Reading:
        """The one way in which the samples' files are read."""
        parts = self.matrix.cohort.parts_of(self.matrix.units.rows)
        readings = [judged_reading(part) for part in parts.values()]
        # `log` and `other` are both used as they are.
        if len({each.scale if scale_of(each).unit else "" for each in readings}) > 1:
            raise InputError(
                "A rule has one scale, and the holdout's cohorts have "
                f"{listing(sorted({str(each.scale) for each in readings}))}. "
                f"Hold one of them out: `holdout: {{column: cohort, value: {list(parts)[-1]}}}`."
            )
        return Reading(
            readings[0].scale,
            _one_or_all([None if each.layer == "X" else each.layer for each in readings]),
            _one_or_all([each.value_column for each in readings]),
            any(each.zeros_missing for each in readings),
        )

    def shift_of(self, others: Prepared) -> float:
        """How far a typical gene has moved in other samples, or 0 if they are like these."""
        if len(self._steady) < FEW or others.shape[1] < FEW:
            return 0
        centres, sds = self._steady_moments
        z = (others.samples_by_genes(self._steady) - centres) / sds
        shift = float(np.median(np.abs(row_medians(z.T))))
        off_scale = np.mean(excess(z, self._limit) > 1)
        return shift if shift > 1 or off_scale > 0.1 else 0

    @cached_property
    def _steady(self) -> Ints:
        return steady_genes(self.matrix)

    @cached_property
    def _steady_values(self) -> Floats:
        return self.matrix.samples_by_genes(self._steady)

    @cached_property
    def _steady_moments(self) -> Floats:
        return centres_and_sds(self._steady_values)

    @cached_property
    def _steady_usual(self) -> dict[str, CentreAndSD]:
        return self._named(self._steady, self._steady_moments)

    @cached_property
    def _limit(self) -> float:
        return limit_for(self._steady_values, *self._steady_moments)

    def _named(self, rows: Ints, moments: Floats) -> dict[str, CentreAndSD]:
        names = map(str, self.matrix.cohort.genes[rows])
        return dict(zip(names, zip(*moments.tolist(), strict=True), strict=True))


def _one_or_all(choices: list[Any]) -> Choice:
    distinct = list(dict.fromkeys(choices))
    return distinct[0] if len(distinct) == 1 else distinct


def _library_shares(matrix: Prepared) -> list[float]:
    """Each gene's share of the counts per million, to three digits."""
    blocks = (zero_filled(matrix.read(genes))[0] for genes in gene_blocks(matrix))
    counts = np.concatenate([np.expm1(block * np.log(2)).sum(axis=1) for block in blocks])
    return [float(f"{share:.3g}") for share in counts / counts.sum()]
