"""A study's sites, and its values on the scale that they share."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.matrix import Block, dense, spread_genes
from npgene.cohort.prepared import Prepared
from npgene.cohort.scales import scale_of
from npgene.cohort.units import Units
from npgene.stats.robust import outlying
from npgene.stats.site_effects import (
    CellMoments,
    Effects,
    common_gains,
    fit_effects,
    matched_effects,
    unlikeness,
)

UNKNOWN_SITE = -1
FEWEST_TO_ALIGN = 5  # samples; with fewer an SD may be off by a factor of two
# Limits on time and memory: the samples of one site and class that align it, the genes by which
# sites are compared, and the values that are fitted at once.
_MOST_IN_A_CELL, _GENES, _VALUES_AT_ONCE = 500, 1000, 1 << 21
_GENES_FOR_OUTLIERS = 250


class Sites:
    """Sites that cannot be told apart count as one. The first is the home site, on whose scale
    rules are fitted.

    Attributes
    ----------
    names
        For each site, the names that it has.
    of_rows
        Each row's site, or UNKNOWN_SITE.
    n_served
        The rules are for so many sites, which come first.
    """

    def __init__(
        self,
        cohort: Cohort,
        names: np.ndarray,
        classes: Ints,
        training: Units,
        held: Units,
        served: Bools,
    ) -> None:
        """`names`, `classes` and `served` are per row. `training` samples align their sites.

        Sites without any are aligned by their `held` samples, and change no other site's alignment.
        """
        self._cohort, self._row_names, self._classes = cohort, names, classes
        self._failed = np.zeros(len(names), bool)
        training, held = self._thinned(training), self._thinned(held)
        if len(set(names[np.r_[training.rows, held.rows]])) > 1:
            self._failed[np.r_[self._outliers(training), self._outliers(held)]] = True
            training, held = self.sound(training), self.sound(held)
        groups = self._alike(training)
        trained = [name for group in groups for name in group]
        groups += [[name] for name in pd.unique(names[held.rows])]

        if len(groups) == 1:  # which then has the sites that only the holdout has, too
            groups = [list(dict.fromkeys([*groups[0], *names[served & (names != "")]]))]
        aligning = pd.Index(names[np.r_[training.first_rows, held.first_rows]])

        def size(group: list[str]) -> int:
            """The samples that it has to serve; none if too few align it."""
            enough = aligning.isin(group).sum() >= FEWEST_TO_ALIGN
            return int(pd.Index(names[served]).isin(group).sum()) if enough else 0

        self.names = sorted(groups, key=size, reverse=True) or [[]]
        self.n_served = max(sum(size(group) > 0 for group in groups), 1)
        self.of_rows = np.full(len(names), UNKNOWN_SITE if len(groups) > 1 else 0)
        for number, group in enumerate(self.names):
            self.of_rows[pd.Index(names).isin(group)] = number
        self._trained = np.array([bool(set(group) & set(trained)) for group in self.names])
        self._samples = [Prepared(cohort, units) for units in (training, held) if len(units.rows)]

    def __len__(self) -> int:
        return len(self.names)

    def is_trained(self, site: int) -> bool:
        return len(self) == 1 or bool(self._trained[site])

    def sound(self, units: Units) -> Units:
        """Without those that are so unlike the rest of their site that they would misalign it."""
        return units.some(np.flatnonzero(~self._failed[units.first_rows]))

    def aligned(self, units: Units) -> Prepared:
        """These samples' values on the home site's scale."""
        return (
            Aligned(self, self._cohort, units) if len(self) > 1 else Prepared(self._cohort, units)
        )

    def effects(self, genes: Ints) -> Effects:
        """Of the genes in these rows."""
        if len(self) == 1 or not len(genes):
            return Effects(np.zeros((len(self), len(genes))), np.ones((len(self), len(genes))))
        step = max(_VALUES_AT_ONCE // sum(each.shape[1] for each in self._samples), 1)
        pieces = [self._effects(genes[i : i + step]) for i in range(0, len(genes), step)]
        return Effects(*np.concatenate(pieces, axis=-1))

    @cached_property
    def sizes(self) -> Ints:
        """How many samples align each site."""
        return np.bincount(self.of_rows[self._first_rows], minlength=len(self))

    def _effects(self, genes: Ints) -> Effects:
        moments, trained = self._moments(genes), self._trained
        known = fit_effects(moments.at(trained), self._common_gains)
        effects = np.empty((2, len(self), len(genes)))
        effects[:, trained] = known
        effects[:, ~trained] = matched_effects(moments.at(~trained), moments.at(trained), known)
        return Effects(*effects).relative_to(0)

    def _moments(self, genes: Ints) -> CellMoments:
        values = np.vstack([each.samples_by_genes(genes) for each in self._samples])
        rows = self._first_rows
        return CellMoments.of(values, self.of_rows[rows], self._classes[rows])

    @cached_property
    def _first_rows(self) -> Ints:
        return np.concatenate([each.units.first_rows for each in self._samples])

    @cached_property
    def _common_gains(self) -> Floats:
        return common_gains(self._moments(self._some_genes).at(self._trained))

    @cached_property
    def _some_genes(self) -> Ints:
        genes = spread_genes(self._cohort.matrix, _GENES, 20_000_000)
        return genes[~self._cohort.not_genes[genes]]

    def _thinned(self, units: Units) -> Units:
        """Those that have a site, and of a large class there an evenly spaced part."""
        rows = units.first_rows
        cells = pd.DataFrame({"site": self._row_names[rows], "class": self._classes[rows]})
        groups = cells.groupby(["site", "class"])["site"]
        steps = -(-groups.transform("size") // _MOST_IN_A_CELL)
        return units.some(np.flatnonzero((groups.cumcount() % steps == 0) & (cells["site"] != "")))

    def _outliers(self, units: Units) -> Ints:
        """The first rows of those that lie far from their own site and class."""
        rows = units.first_rows
        if not len(rows):
            return rows
        genes = self._some_genes[:: len(self._some_genes) // _GENES_FOR_OUTLIERS + 1]
        values = Prepared(self._cohort, units).samples_by_genes(genes)
        cells = pd.Series(rows).groupby([self._row_names[rows], self._classes[rows]])
        return np.concatenate([rows[i][outlying(values[i])] for i in cells.indices.values()])

    def _alike(self, training: Units) -> list[list[str]]:
        """From the largest down, each site joins the group that it is most like, or starts one."""
        rows = training.first_rows
        names, classes = pd.Index(self._row_names[rows]), self._classes[rows]
        largest_first = names.value_counts(sort=False).sort_values(ascending=False, kind="stable")
        if len(largest_first) < 2:
            return [[name] for name in largest_first.index]
        values = Prepared(self._cohort, training).samples_by_genes(self._some_genes)

        def distance(group: Sequence[str], name: str) -> float:
            own, theirs = names == name, names.isin(group)
            if len(self._readings(rows[own | theirs])) > 1:
                return np.inf
            return unlikeness(values[own | theirs], own[own | theirs], classes[own | theirs])

        groups: list[list[str]] = []
        for name in largest_first.index:
            distances = [distance(group, name) for group in groups]
            if min(distances, default=np.inf) < 1:
                groups[int(np.argmin(distances))].append(name)
            else:
                groups.append([name])
        return groups

    def _readings(self, rows: Ints) -> set[tuple[object, bool]]:
        """The ways in which these rows' values are prepared. `log` and `other` are one way."""
        readings = [part.reading for part in self._cohort.parts_of(rows).values()]
        return {
            (each.scale if scale_of(each).unit else "", bool(each.zeros_missing))
            for each in readings
        }


class Aligned(Prepared):
    """Values on the home site's scale. Those of an unknown site are missing."""

    def __init__(self, sites: Sites, cohort: Cohort, units: Units) -> None:
        super().__init__(cohort, units)
        self.entries = np.maximum(cohort.matrix.entries, len(units.other))  # blocks are dense
        self._sites = sites
        # A subject who was measured at several sites has the mean of their effects.
        counts = np.zeros((len(sites) + 1, len(units.other)))
        np.add.at(counts, (sites.of_rows[units.rows], units.unit), 1)
        self._shares = (counts / np.where(counts[UNKNOWN_SITE], np.nan, counts.sum(axis=0)))[:-1]

    @property
    def site_numbers(self) -> Ints:
        return self._sites.of_rows[self.units.first_rows]

    @property
    def unit(self) -> str:
        home = np.flatnonzero(self._sites.of_rows == 0)[:1]
        return Prepared(self.cohort, Units.each(len(self.cohort.samples)).some(home)).unit

    def read(self, genes: slice | Ints) -> Block:
        rows = np.arange(*genes.indices(self.shape[0])) if isinstance(genes, slice) else genes
        offsets, gains = (each.T @ self._shares for each in self._sites.effects(rows))
        return (dense(super().read(genes)) - offsets) / gains

    def some(self, units: Ints) -> Aligned:
        return Aligned(self._sites, self.cohort, self.units.some(units))
