"""Describing the samples that a rule will meet."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from npgene.arrays import Bools, Ints
from npgene.cohort.cohort import Choice, Reading
from npgene.cohort.contrast import Contrast
from npgene.cohort.independence import look_like_cells
from npgene.cohort.labels import Labels, column_of
from npgene.cohort.matrix import dense, gene_blocks, zero_filled
from npgene.cohort.names import namesakes
from npgene.cohort.prepared import Prepared
from npgene.cohort.roles import HOLDOUT, RANKING, UNRANKABLE, Assignment
from npgene.cohort.scales import judged_reading, scale_of
from npgene.cohort.subjects import subject_column
from npgene.rule.alignment import Alignment
from npgene.rule.names import GeneNames
from npgene.rule.preparation import Preparation, missing_shares
from npgene.rule.profile import Profile
from npgene.rule.reference import CentreAndSD, GeneRange, Reference, means_and_sds, steady_genes
from npgene.rule.screening import FEWEST_IN_A_COHORT

_MOST_DESCRIBED = 1000  # samples; a limit on time
_LEAST_MEAN_GROUP = 4  # samples, or too few are left to show the spread within groups
_MOST_OFF_SCALE = 0.1  # of other samples that are like these


class Population:
    """Samples that were measured as a rule's future input will be.

    They say how that input is prepared, and what it usually looks like.
    """

    def __init__(
        self,
        matrix: Prepared,
        contrast: Contrast,
        samples: Assignment,
        further: Prepared | None = None,
        steady: Ints | None = None,
    ) -> None:
        """`further` samples are of neither class, and show what else this scale can look like.

        The `steady` genes are given where several sites share them.
        """
        self.matrix, self._contrast, self._samples = matrix, contrast, samples
        self._further, self._steady = further, steady

    def reference(self, rows: Ints, own_from: Population | None = None) -> Reference:
        """For a rule of the genes in these rows. `own_from` has other samples to describe those."""
        own, ranges = (own_from or self).described(rows)
        names = self.names(self.steady)
        return Reference(names, self._profile, own, ranges, self._namesakes(rows))

    def borrowed(
        self, base: Reference, rows: Ints, own: Alignment, found: Bools, steady: Alignment
    ) -> Reference:
        """Another site's reference, moved here, where the samples are too few or lack a class.

        This population's steady genes are those of the `base` that are `found` here.
        """
        seen, values = self.described(rows)[1], self._some.samples_by_genes
        moves = zip(base.ranges, own.offset.tolist(), own.gain.tolist(), seen, strict=True)
        return Reference(
            self.names(self.steady),
            base.steady.moved(found, steady, values(self.steady)),
            base.own.moved(np.ones(len(rows), bool), own, values(rows)),
            [each.moved(offset, gain, here) for each, offset, gain, here in moves],
            self._namesakes(rows),
        )

    def described(self, rows: Ints) -> tuple[Profile, list[GeneRange]]:
        values, other = self._some.samples_by_genes(rows), self._some.units.other
        profile = Profile.of(values, other, self._groups)
        genes = zip(values.T, profile.centres, profile.sds, strict=True)
        ranges = [GeneRange.of(x, other, centre, sd, self._has_zeros) for x, centre, sd in genes]
        if self._has_dropouts:
            ranges = [msgspec.structs.replace(each, low=min(each.low, 0)) for each in ranges]
        return profile, ranges

    def preparation(self, reading: Reading) -> Preparation:
        """For a rule whose first site is read in this way."""
        cohort, contrast, counted = self.matrix.cohort, self._contrast, self._counted
        library, most_missing, named = {}, 0.0, self.steady
        ratios = cohort.ratios if counted else None
        if ratios:
            library = dict(zip(self.names(ratios.rows), ratios.shares.tolist(), strict=True))
            named = np.union1d(named, ratios.rows)
        elif counted:
            shares = _library_shares(counted)
            library = dict(zip(map(str, cohort.genes), shares, strict=True))
            named = np.arange(len(shares))
            lacking = missing_shares(cohort, named, shares)
            most_missing = min(round(float(lacking[counted.units.rows].max()), 6), 1)
        where: dict[str, Any] = {}
        for name, wanted in contrast.where.items():
            if isinstance(wanted, Mapping):
                where[name] = {end: float(limit) for end, limit in wanted.items()}
            else:
                where[name] = Labels(column_of(cohort.samples, name)).select(wanted)
        everyone = self._samples.specimens(RANKING, HOLDOUT, *UNRANKABLE)
        held = self._samples.calibration  # a threshold is for subjects as noisy as these
        rows = np.bincount(held.unit if len(held.rows) else self.matrix.units.unit)
        fewest_rows, usual_rows = np.quantile(rows, [0.02, 0.25], method="lower")
        return Preparation(
            scale=reading.scale or "other",
            layer=self.reading.layer,
            value_column=self.reading.value_column,
            zeros_missing=bool(reading.zeros_missing),
            column=contrast.column,
            where=where,
            follow_up=contrast.follow_up,
            subject=subject_column(contrast.subject),
            site=next(iter(contrast.sites[1 if cohort.parts else 0 :]), None),
            merged=everyone.merges,
            fewest_rows=int(fewest_rows),
            usual_rows=int(usual_rows),
            paired=everyone.paired,
            library=library,
            normalise="ratios" if ratios else "library",
            most_missing=most_missing,
            names=GeneNames.of(cohort, named),
        )

    @cached_property
    def reading(self) -> Reading:
        """How the samples' files are read. Within a site they have one scale."""
        parts = self.matrix.cohort.parts_of(self.matrix.units.rows)
        readings = [judged_reading(part) for part in parts.values()]
        return Reading(
            readings[0].scale,
            _one_or_all([None if each.layer == "X" else each.layer for each in readings]),
            _one_or_all([each.value_column for each in readings]),
            any(each.zeros_missing for each in readings),
        )

    def shift_of(self, others: Population) -> float:
        """How far a typical gene has moved in other samples, or 0 if they are like these."""
        values = others._some.samples_by_genes(self.steady)
        if len(values) < FEWEST_IN_A_COHORT:
            return 0
        shift = self._profile.shift(values)
        many_off = self._profile.off_scale(values).mean() > _MOST_OFF_SCALE
        return float(np.sqrt(np.mean(shift.by_gene**2))) if shift.overall or many_off else 0

    @cached_property
    def _counted(self) -> Prepared | None:
        """The samples whose values are counts."""
        cohort, rows = self.matrix.cohort, self.matrix.units.first_rows
        parts = cohort.parts_of(rows)
        names = [name for name, part in parts.items() if scale_of(part.reading).counts]
        if len(names) in (0, len(parts)):
            return self.matrix if names else None
        return self.matrix.some(np.flatnonzero(cohort.samples["cohort"].iloc[rows].isin(names)))

    @cached_property
    def _some(self) -> Prepared:
        return self.matrix.thinned(_MOST_DESCRIBED)

    @cached_property
    def _groups(self) -> Ints:
        """Each sample's label in its batch; or its class, where that would leave groups tiny."""
        table = self._samples.table.iloc[self._some.units.first_rows]
        batch = ["batch"] if "batch" in table else []
        for columns in (["tissue", *batch], ["other", *batch]):
            groups = table.groupby(columns, sort=False).ngroup().to_numpy()
            if len(groups) >= _LEAST_MEAN_GROUP * (groups.max() + 1):
                return groups
        return pd.factorize(table["other"])[0]

    @cached_property
    def steady(self) -> Ints:
        return steady_genes(self._some) if self._steady is None else self._steady

    @cached_property
    def _profile(self) -> Profile:
        values = self._some.samples_by_genes(self.steady)
        profile = Profile.of(values, self._some.units.other, self._groups)
        if self._further is None:
            return profile
        return profile.widened(self._further.samples_by_genes(self.steady))

    @cached_property
    def _has_dropouts(self) -> bool:
        """Whether any gene may be 0, however high it usually is."""
        parts = self.matrix.cohort.parts_of(self.matrix.units.rows).values()
        return not self.matrix.units.merges and any(map(look_like_cells, parts))

    @cached_property
    def _has_zeros(self) -> bool:
        """Whether 0 is a value that this platform gives."""
        return bool((dense(self.matrix.cohort.probe[:, self._some.units.rows]) == 0).any())

    def _namesakes(self, rows: Ints) -> dict[str, CentreAndSD]:
        cohort = self.matrix.cohort
        if not cohort.repeated[rows].any():
            return {}
        rows = namesakes(cohort.genes, rows[cohort.repeated[rows]])
        return dict(
            zip(self.names(rows), means_and_sds(self._some.samples_by_genes(rows)), strict=True)
        )

    def names(self, rows: Ints) -> list[str]:
        return list(map(str, self.matrix.cohort.genes[rows].tolist()))


def _one_or_all(choices: list[Any]) -> Choice:
    distinct = list(dict.fromkeys(choices))
    return distinct[0] if len(distinct) == 1 else distinct


def _library_shares(matrix: Prepared) -> list[float]:
    """Each gene's share of the counts per million, to three digits."""
    blocks = (zero_filled(matrix.read(genes))[0] for genes in gene_blocks(matrix))
    counts = np.concatenate([np.expm1(block * np.log(2)).sum(axis=1) for block in blocks])
    return [float(f"{share:.3g}") for share in counts / counts.sum()]
