"""Making a study's score functions into models, for the samples and sites that they will meet."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from npgene.arrays import Ints
from npgene.cohort.prepared import Prepared
from npgene.cohort.roles import HOLDOUT, NEITHER, RANKING, UNRANKABLE
from npgene.cohort.units import Units
from npgene.rule.alignment import Alignment
from npgene.rule.covariates import Covariates
from npgene.rule.distribution import Distribution
from npgene.rule.model import Model
from npgene.rule.names import GeneNames
from npgene.rule.population import Population
from npgene.rule.preparation import Preparation, Specimens
from npgene.rule.reference import Reference, steady_genes
from npgene.rule.site import Site
from npgene.rule.training import Training, names_of
from npgene.stats.site_effects import Effects

if TYPE_CHECKING:
    from npgene.rank.study import Study

# A site with fewer samples, or with fewer of either class, is described with the others' help.
_FEWEST_DESCRIBED, _FEWEST_OF_A_CLASS = 20, 3
_MOST_DESCRIBED = 2000  # samples; a limit on time


class Modeller:
    def __init__(self, study: Study, by_rows: bool = False) -> None:
        """With `by_rows` its models score each row by itself, where the study merges several."""
        self._study, self._sites, self._by_rows = study, study.sites, by_rows
        self._numbers = range(study.sites.n_served)

    def model(
        self,
        rows: Ints,
        score: Any,
        lowest_other: float | None = None,
        lasting: float = 1,
        covariates: Covariates | None = None,
    ) -> Model:
        """Of a score function that was fitted to these genes' aligned values.

        `lasting` is the share of the classes' gap in score that new samples will show.
        """
        study, cohort = self._study, self._study.cohort
        names = self._preparation.names | GeneNames.of(cohort, rows)
        offsets, gains = self._sites.effects(rows)
        columns = [each.name for each in covariates.columns] if covariates else []
        telling = np.concatenate([rows, self._steady])
        model = Model(
            genes=self._everyone.names(rows),
            symbols=[] if cohort.symbols is None else cohort.labels(rows),
            score=score,
            covariates=covariates,
            lowest_other=lowest_other,
            sites=[self._site(i, rows, Alignment(offsets[i], gains[i])) for i in self._numbers],
            distribution=self._distribution(rows).shrunk(lasting),
            input=msgspec.structs.replace(self._preparation, names=names, covariates=columns),
            training=Training.of(study.given, self._trained, telling, self._training_names),
        )
        if self._by_rows or not study.contrast.holds_out:
            return model
        sites = [self._admitting_holdout(model, i, rows) for i in self._numbers]
        return msgspec.structs.replace(model, sites=sites)

    @cached_property
    def calibration(self) -> Specimens:
        """The samples that set thresholds, as `predict` gets them."""
        return self.specimens(self._study.samples.calibration)

    def specimens(self, units: Units) -> Specimens:
        names = self._study.samples.table["site"].to_numpy()[units.first_rows]
        return Specimens(self._preparation, self._study.given, units, names)

    @cached_property
    def holdout_shifts(self) -> list[float]:
        """At each site, how far a typical gene has moved from the training samples; 0 if slight."""
        pairs = zip(self._training, self._holdouts, strict=True)
        return [a.shift_of(b) if a and b and self._describes(a) else 0 for a, b in pairs]

    def _site(self, number: int, rows: Ints, alignment: Alignment) -> Site:
        population, reading = self._populations[number], self._populations[number].reading
        scale, zeros_missing = reading.scale or "other", bool(reading.zeros_missing)
        reference = self._reference(population, number, rows, alignment)
        return Site(self._sites.names[number], scale, zeros_missing, alignment, reference)

    def _reference(
        self, population: Population, number: int, rows: Ints, alignment: Alignment
    ) -> Reference:
        if self._describes(population):
            return population.reference(rows)
        steady = Alignment(*(each[number] for each in self._steady_effects))
        found = np.ones(len(self._steady), bool)
        return population.borrowed(self._pooled.reference(rows), rows, alignment, found, steady)

    def _admitting_holdout(self, model: Model, number: int, rows: Ints) -> Site:
        """A rule is for samples like its holdout, even where its own genes have moved there."""
        site, holdout = model.sites[number], self._holdouts[number]
        members = self._sites.of_rows[self.calibration.units.first_rows] == number
        if not holdout or not members.any():
            return site
        if model.accepts(site, self.calibration.prepared_at(site).some(members)):
            return site
        own, ranges = holdout.described(rows)
        reference = msgspec.structs.replace(site.reference, own=own, ranges=ranges)
        return msgspec.structs.replace(site, reference=reference)

    def _distribution(self, rows: Ints) -> Distribution:
        units, classes = self._study.training
        matrix = self._sites.aligned(self._sites.sound(units)).thinned(_MOST_DESCRIBED)
        values, numbers = matrix.samples_by_genes(rows), classes[matrix.units.first_rows]
        return Distribution.of(values, numbers, self._study.class_number)

    def _describes(self, population: Population) -> bool:
        """Whether its samples are enough to describe their site by themselves."""
        sizes = population.matrix.units.sizes
        enough = sum(sizes) >= _FEWEST_DESCRIBED and min(sizes) >= _FEWEST_OF_A_CLASS
        return enough or len(self._sites) == 1

    @cached_property
    def _preparation(self) -> Preparation:
        preparation = self._everyone.preparation(self._populations[0].reading)
        if self._by_rows:
            return msgspec.structs.replace(preparation, fewest_rows=1, usual_rows=1)
        return preparation

    @cached_property
    def _populations(self) -> list[Population]:
        """For each site, the samples that its rules are for: those that trained them, unless the
        holdout is unlike these.
        """
        populations = []
        for i in self._numbers:
            training, holdout = self._training[i], self._holdouts[i]
            unlike = not training or self.holdout_shifts[i] or self._other_files(training, holdout)
            chosen = holdout if holdout and unlike else training
            assert chosen
            populations.append(chosen)
        return populations

    def _other_files(self, training: Population, holdout: Population | None) -> bool:
        """Whether a holdout that was named is from some of a site's cohorts only."""
        if not holdout or not self._study.holdout_is_named:
            return False
        return self._cohorts(training.matrix.units) != self._cohorts(holdout.matrix.units)

    @cached_property
    def _everyone(self) -> Population:
        """The samples of all those populations."""
        if len(self._populations) == 1:
            return self._populations[0]
        rows = np.concatenate([each.matrix.units.rows for each in self._populations])
        units = self._units(RANKING, HOLDOUT, *UNRANKABLE)
        units = units.some(np.flatnonzero(np.isin(units.first_rows, rows)))
        study = self._study
        return Population(
            Prepared(study.cohort, units), study.contrast, study.samples, None, self._steady
        )

    @cached_property
    def _pooled(self) -> Population:
        """All training samples, aligned."""
        matrix = self._sites.aligned(self._units(RANKING, *UNRANKABLE))
        return Population(matrix, self._study.contrast, self._study.samples, None, self._steady)

    @cached_property
    def _training(self) -> list[Population | None]:
        further = self._units(NEITHER)
        return [self._at(i, self._units(RANKING, *UNRANKABLE), further) for i in self._numbers]

    @cached_property
    def _holdouts(self) -> list[Population | None]:
        return [self._at(i, self._units(HOLDOUT)) for i in self._numbers]

    def _at(self, number: int, units: Units, further: Units | None = None) -> Population | None:
        """The population of those of these samples that are from one site."""
        study, of_rows = self._study, self._sites.of_rows
        members = of_rows[units.first_rows] == number
        if not members.any():
            return None
        matrix, more = Prepared(study.cohort, units.some(np.flatnonzero(members))), None
        # Other files, or a named holdout's further samples, may be on another scale.
        if further and not study.holdout_is_named:
            further = further.some(np.flatnonzero(of_rows[further.first_rows] == number))
            if len(further.rows) and self._cohorts(further) <= self._cohorts(matrix.units):
                more = Prepared(study.cohort, further)
        steady = self._steady if len(self._sites) > 1 else None
        return Population(matrix, study.contrast, study.samples, more, steady)

    @cached_property
    def _steady(self) -> Ints:
        """The same for all sites, which are compared by them."""
        if len(self._sites) == 1:
            assert self._training[0]
            return self._training[0].steady
        alone = len(self._numbers) == 1 and not self._sites.is_trained(0)
        units = self._units(HOLDOUT) if alone else self._units(RANKING, *UNRANKABLE)
        return steady_genes(self._sites.aligned(units).thinned(_MOST_DESCRIBED))

    @cached_property
    def _steady_effects(self) -> Effects:
        return self._sites.effects(self._steady)

    @cached_property
    def _trained(self) -> Ints:
        """The rows that a model learns from. Those that cannot be ranked still align their site."""
        roles = (RANKING, *UNRANKABLE) if len(self._sites) > 1 else (RANKING,)
        return self._study.samples.units(*roles).rows

    @cached_property
    def _training_names(self) -> list[str]:
        return names_of(self._study.given, self._trained, self._study.contrast.subject)

    def _units(self, *roles: str) -> Units:
        samples = self._study.samples
        units = self._sites.sound(samples.specimens(*roles))
        if not self._by_rows:
            return units
        other = samples.table["other"].to_numpy()
        return Units.of(units.rows, other, np.arange(len(other)))

    def _cohorts(self, units: Units) -> set[str]:
        return set(self._study.cohort.parts_of(units.rows))
