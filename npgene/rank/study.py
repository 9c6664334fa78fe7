"""One contrast of one cohort: the one way from data to the values that are ranked."""

from collections import Counter
from functools import cached_property, partial
from typing import Any

import msgspec
import numpy as np

from npgene.arrays import Bools, Ints
from npgene.cohort.batches import Adjusted
from npgene.cohort.cohort import Cohort
from npgene.cohort.independence import check_copies, check_independent, sign_of_cells
from npgene.cohort.matrix import dense, gene_blocks
from npgene.cohort.normalisation import Normaliser
from npgene.cohort.prepared import Prepared
from npgene.cohort.roles import HOLDOUT, NEITHER, RANKING, UNRANKABLE, assign, rows_where
from npgene.cohort.scales import check_depth
from npgene.cohort.units import Units
from npgene.errors import InputError
from npgene.rank.holdout import draw_from_two
from npgene.rank.measured import STATUS_TEXTS, Status, gene_statuses
from npgene.rank.options import Options
from npgene.rule.alignment import means_and_sds
from npgene.rule.model import Model
from npgene.rule.population import Population
from npgene.rule.preparation import NewSamples
from npgene.rule.training import Training, names_of

_MOST_COMPARED = 20_000  # samples, in the search for duplicates; a limit on time


class Study:
    """One protected class against its other class."""

    def __init__(
        self,
        given: Cohort,
        normaliser: Normaliser,
        options: Options,
        number: int | None = None,
        drawn: Bools | None = None,
    ) -> None:
        """`given` is the cohort as its files have it, and `normaliser` has it `decoded`.

        A study among several has a `number`, and a holdout that was `drawn` for them all.
        """
        self.given, self.options, self.number = given, options, number
        cohort = normaliser.cohort
        self.contrast, self.settings = options.contrast, options.settings
        holdout, held, draw = self.contrast.holdout, drawn, None
        if holdout and holdout.column:
            held = rows_where(cohort.samples, {holdout.column: holdout.value})
        elif holdout and not holdout.cross and drawn is None:
            draw = partial(draw_from_two, holdout, self.settings)
        self.samples = assign(cohort, self.contrast, held, draw, self.settings.seed)
        # If only the holdout has counts, those of its samples that set no threshold serve.
        roles, other = self.samples.table["role"], self.samples.table["other"]
        spare = np.flatnonzero((roles == HOLDOUT) & other)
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
    def calibration(self) -> NewSamples:
        """The samples that set thresholds, as `predict` prepares them from their files' values."""
        return self.population.preparation.prepare(self.given, self.samples.calibration)

    @cached_property
    def population(self) -> Population:
        """The samples that the rules are for: the ranking's, unless the holdout is unlike them."""
        if not self.contrast.holds_out:
            return self._ranking_population
        same_files = self._cohorts(HOLDOUT) == self._cohorts(RANKING, *UNRANKABLE)
        if same_files and not self.holdout_shift:
            return self._ranking_population
        return self._holdout_population

    @cached_property
    def holdout_shift(self) -> float:
        """How far a typical gene has moved from the ranking samples, or 0 if that is slight."""
        return self._ranking_population.shift_of(self._holdout_population)

    @cached_property
    def changes_platform(self) -> bool:
        """Whether the holdout comes from other files than the ranking samples."""
        return self.contrast.holds_out and self._cohorts(HOLDOUT).isdisjoint(self._cohorts(RANKING))

    @cached_property
    def cells(self) -> str | None:
        """Why the rows may not be independent, unless `subject` settles that."""
        return None if self.contrast.subject else sign_of_cells(self.given)

    def model(self, rows: Ints, score: Any, lowest_other: float | None) -> Model:
        """Of a score function that was fitted to these genes of the ranking samples."""
        other_class = means_and_sds(self.ranking.samples_by_genes(rows)[self.ranking.units.other])
        make = partial(self.population.model, rows, score, other_class, self.changes_platform)
        model = make()
        # A rule is for samples like its holdout, even where its own genes have moved there.
        if self.contrast.holds_out and not model.accepts(self.calibration):
            model = make(own_from=self._holdout_population)
        genes = np.concatenate([rows, self._ranking_population.steady])
        training = Training.of(self.given, self.ranking.units.rows, genes, self._training_names)
        return msgspec.structs.replace(model, training=training, lowest_other=lowest_other)

    def model_of_rows(self, rows: Ints, score: Any) -> Model:
        """The same for scoring each row by itself, where the study's samples merge several."""
        units = self.population.matrix.units
        if not units.merges:
            return self.population.model(rows, score, [])
        other = self.samples.table["other"].to_numpy()
        matrix = Prepared(self.cohort, Units.of(units.rows, other, np.arange(len(other))))
        model = Population(matrix, self.contrast, self.samples).model(rows, score, [])
        single_rows = msgspec.structs.replace(model.input, fewest_rows=1, usual_rows=1)
        return msgspec.structs.replace(model, input=single_rows)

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

    @cached_property
    def _ranking_population(self) -> Population:
        matrix = Prepared(self.cohort, self.samples.specimens(RANKING, *UNRANKABLE))
        further = self.samples.specimens(NEITHER)
        # Other files, or a named holdout's further samples, may be on another scale.
        named = self.contrast.holdout and self.contrast.holdout.column
        if named or not len(further.rows) or self._cohorts(NEITHER) - self._cohorts(RANKING):
            return Population(matrix, self.contrast, self.samples)
        return Population(matrix, self.contrast, self.samples, Prepared(self.cohort, further))

    @cached_property
    def _holdout_population(self) -> Population:
        matrix = Prepared(self.cohort, self.samples.specimens(HOLDOUT))
        return Population(matrix, self.contrast, self.samples)

    @cached_property
    def _training_names(self) -> list[str]:
        return names_of(self.given, self.ranking.units.rows, self.contrast.subject)

    def _cohorts(self, *roles: str) -> set[str]:
        return set(self.cohort.parts_of(self.samples.units(*roles).rows))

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
