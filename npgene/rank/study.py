"""One contrast of one cohort: the one way from data to the values that are ranked."""

from collections import Counter
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Ints
from npgene.cohort.batches import Adjusted
from npgene.cohort.cohort import Cohort
from npgene.cohort.independence import check_copies, check_independent, sign_of_cells
from npgene.cohort.matrix import dense, gene_blocks
from npgene.cohort.normalisation import Normaliser
from npgene.cohort.prepared import Prepared
from npgene.cohort.roles import ALIGNS, HOLDOUT, RANKING, UNRANKABLE, assign, rows_where
from npgene.cohort.scales import check_depth
from npgene.cohort.sites import FEWEST_TO_ALIGN, Sites
from npgene.cohort.units import Units
from npgene.errors import InputError
from npgene.rank.holdout import draw_from_two
from npgene.rank.measured import STATUS_TEXTS, Status, gene_statuses
from npgene.rank.modelling import Modeller
from npgene.rank.options import Options
from npgene.rule.covariates import Covariate

_MOST_COMPARED = 20_000  # samples, in the search for duplicates; a limit on time


class Steps(NamedTuple):
    """What a step of a cascade knows of the whole."""

    classes: list[str]  # gravest first
    first: Study | None  # which has the samples of them all; None for that one itself


class Study:
    """One protected class against its other class."""

    def __init__(
        self,
        given: Cohort,
        normaliser: Normaliser,
        options: Options,
        number: int | None = None,
        drawn: Bools | None = None,
        cascade: Steps | None = None,
    ) -> None:
        """`given` is the cohort as its files have it, and `normaliser` has it `decoded`.

        A study among several has a `number`, and a holdout that was `drawn` for them all.
        """
        self.given, self.options, self.number, self.cascade = given, options, number, cascade
        cohort = normaliser.cohort
        self.contrast, self.settings = options.contrast, options.settings
        holdout, held, draw = self.contrast.holdout, drawn, None
        if holdout and holdout.column:
            held = rows_where(cohort.samples, {holdout.column: holdout.value})
        elif holdout and not holdout.cross and drawn is None:
            draw = partial(draw_from_two, self.contrast, self.settings)
        self.samples = assign(cohort, self.contrast, held, draw, self.settings.seed)
        if self.contrast.rule_in and self.holdout_is_named:
            self.samples = self.samples.sparing_to_align(~self._at_trained_sites, FEWEST_TO_ALIGN)
        # If only the holdout has counts, those of its samples that set no threshold serve.
        roles, other = self.samples.table["role"], self.samples.table["other"]
        spare = np.flatnonzero((roles == self._aligning_role) & other)
        self.cohort = normaliser.fitted_to(np.flatnonzero(roles == RANKING), spare)

    @cached_property
    def ranking(self) -> Prepared:
        """The ranking samples' values."""
        return Prepared(self.cohort, self.samples.units(RANKING))

    @cached_property
    def adjusted(self) -> Prepared:
        """The same for choosing features, which must not follow a batch."""
        units = self.ranking.units
        return self.ranking if units.batches is None else Adjusted(self.cohort, units)

    @cached_property
    def aligned(self) -> Prepared:
        """The same on the home site's scale, for fitting rules."""
        return self.sites.aligned(self.ranking.units) if len(self.sites) > 1 else self.ranking

    @cached_property
    def training(self) -> tuple[Units, Ints]:
        """The specimens that sites are aligned by, and the number of each row's class.

        A step of a cascade has all its classes, so that it knows them at a new site.
        """
        first = self.cascade.first if self.cascade else None
        samples = (first or self).samples
        units, table = samples.specimens(RANKING, *UNRANKABLE), samples.table
        if self.cascade:
            return units, pd.Index(self.cascade.classes).get_indexer(table["class"])
        return units, table["other"].to_numpy().astype(np.int64)

    @property
    def class_number(self) -> int:
        """That of the protected class, among those."""
        return self.cascade.classes.index(self.samples.classes.protected) if self.cascade else 0

    @cached_property
    def sites(self) -> Sites:
        """A site that is wholly in a named holdout is aligned by its other class."""
        (training, classes), table = self.training, self.samples.table
        names, held = table["site"].to_numpy(), self.samples.specimens(self._aligning_role)
        held_names = pd.Series(names[held.first_rows])
        new = held.other & ~held_names.isin(names[training.rows]) & self.holdout_is_named
        enough = new.groupby(held_names).transform("sum") >= FEWEST_TO_ALIGN
        aligning = held.some(np.flatnonzero(new & enough))
        roles = [HOLDOUT] if self.holdout_is_named else [RANKING, HOLDOUT, *UNRANKABLE]
        served = table["role"].isin(roles).to_numpy()
        return Sites(self.cohort, names, classes, training, aligning, served)

    @cached_property
    def modeller(self) -> Modeller:
        return Modeller(self)

    @property
    def holdout_is_named(self) -> bool:
        return bool(self.contrast.holdout and self.contrast.holdout.column)

    @cached_property
    def changes_platform(self) -> bool:
        """Whether the holdout comes from other sites than the ranking samples."""
        held = (self.samples.table["role"] == HOLDOUT).to_numpy()
        return self.holdout_is_named and not self._at_trained_sites[held].any()

    @property
    def whole_delta(self) -> float:
        """That of a rule. With `rule_in`, `settings` has the half that each threshold gets."""
        return self.settings.delta * (2 if self.contrast.rule_in else 1)

    @cached_property
    def covariates(self) -> list[Covariate]:
        samples = self.cohort.samples.iloc[self.samples.units(RANKING).first_rows]
        return [
            Covariate.of(name, self.cohort.samples, samples) for name in self.options.covariates
        ]

    @property
    def _at_trained_sites(self) -> Bools:
        names, roles = self.samples.table["site"], self.samples.table["role"]
        return names.isin(names[roles.isin([RANKING, *UNRANKABLE])]).to_numpy()

    @property
    def _aligning_role(self) -> str:
        """That of the held-out samples whose other class may describe a new platform."""
        return ALIGNS if self.contrast.rule_in else HOLDOUT

    @cached_property
    def cells(self) -> str | None:
        """Why the rows may not be independent, unless `subject` settles that."""
        return None if self.contrast.subject else sign_of_cells(self.given)

    def check(self) -> Study:
        """Refuse samples whose ranking would be empty or wrong."""
        units, classes = self.samples.units(RANKING, HOLDOUT), self.samples.classes
        self.settings.check_sizes(classes, *self.ranking.units.sizes)
        other = units.other[units.unit]
        rows = {classes.protected: units.rows[~other], classes.other: units.rows[other]}
        check_depth(self.given, rows)
        self._check_independence()
        self._check_genes()
        return self

    def _check_independence(self) -> None:
        contrast = self.contrast
        everyone = self.samples.units(RANKING, HOLDOUT, *(UNRANKABLE if contrast.crosses else ()))
        # The first of several studies holds every sample, unless it leaves out some batches.
        if self.number and not contrast.batches:
            return
        if contrast.holdout or self.settings.permutations:
            check_independent(self.given, contrast, everyone)
        elif self.cells:
            return
        copies_allowed = contrast.subject and not everyone.merges and not contrast.holdout
        if not copies_allowed and len(everyone.other) <= _MOST_COMPARED:
            check_copies(Prepared(self.cohort, everyone))

    def _check_genes(self) -> None:
        """Look until one gene can be ranked, which is nearly always in the first few."""
        matrix, other, found = self.ranking, self.ranking.units.other, []
        first = slice(0, min(8, matrix.shape[0]))
        for genes in [first, *gene_blocks(matrix, range(first.stop, matrix.shape[0]))]:
            values = dense(matrix.read(genes))
            finite = np.isfinite(values)
            values = np.where(finite, values, np.nan)
            present = np.array([finite[:, ~other].sum(axis=1), finite[:, other].sum(axis=1)])
            varies = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
            status = gene_statuses(matrix, genes, present, varies, self.settings.max_missing)
            resolved = self.settings.resolves(max(self.settings.alphas), present[0])
            status[(status == Status.OK) & ~resolved] = Status.TOO_FEW_SAMPLES_FOR_THIS_ALPHA
            if (status == Status.OK).any():
                return
            found += status.tolist()
        counts = Counter(STATUS_TEXTS[found]).most_common()
        raise InputError(
            f"No gene can be ranked ({'; '.join(f'{why}: {n:,}' for why, n in counts)}). Check the "
            "values, leave out samples that have few, or raise `max_missing` or alpha."
        )
