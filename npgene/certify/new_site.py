"""A rule's model for the samples of a site that it has not seen."""

from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.certify.reweighting import reweighted
from npgene.cohort.cohort import Cohort
from npgene.cohort.contrast import Contrast
from npgene.cohort.prepared import Prepared
from npgene.cohort.roles import Assignment
from npgene.cohort.sites import FEWEST_TO_ALIGN
from npgene.errors import InputError, listing
from npgene.rule.alignment import Alignment
from npgene.rule.classifier import Classifier
from npgene.rule.labelling import Labelling
from npgene.rule.model import Model
from npgene.rule.names import GeneNames
from npgene.rule.population import Population
from npgene.rule.reference import Reference
from npgene.rule.site import Site
from npgene.stats.robust import means, outlying

# A gene that had one value in this share of a class at some site may have it throughout a new one.
_OFTEN_UNDETECTED = 0.5


@dataclass(frozen=True, eq=False)
class NewSite:
    old: Classifier
    given: Cohort  # as its files have it
    matrix: Prepared  # its samples that are in use
    contrast: Contrast
    samples: Assignment
    labelling: Labelling

    @cached_property
    def rows(self) -> Ints:
        """Of the rule's genes, or −1."""
        return self.old.input.names.rows_choosing(self.given, self.old.genes)

    @cached_property
    def values(self) -> Floats:
        """Samples × the rule's genes."""
        values = np.full((self.matrix.shape[1], len(self.rows)), np.nan)
        values[:, self.rows >= 0] = self.matrix.samples_by_genes(self.rows[self.rows >= 0])
        return values

    @cached_property
    def measured(self) -> Bools:
        """Which of the rule's genes are here, and in more than name."""
        measured = np.zeros(len(self.rows), bool)
        for i, gene in enumerate(self.values.T):
            present, ranges = gene[~np.isnan(gene)], [s.reference.ranges[i] for s in self.old.sites]
            often_absent = max(each.ties for each in ranges) > _OFTEN_UNDETECTED
            enough = len(present) >= min(FEWEST_TO_ALIGN, len(gene) / 2)
            measured[i] = enough and (often_absent or not ranges[0].rules_out_ties(present))
        return measured

    @property
    def lack(self) -> str:
        """The others, in a sentence."""
        names = np.array(self.old.symbols or self.old.genes)
        if (self.rows < 0).any():
            return (
                f"The input lacks {listing(names[~self.measured])}, which the classifier needs. "
                f"Its genes are named like {listing(self.given.genes[:2])}."
            )
        first = int(self.measured.argmin())
        value = np.fmax.reduce(self.values[:, first])
        mostly_missing = np.isnan(self.values[:, first]).mean() > 0.5
        what = "is missing in nearly every" if mostly_missing else f"is {value:.4g} in every"
        return f"{str(names[first])!r} {what} sample, so this platform does not measure it."

    @property
    def failed(self) -> Bools:
        """Which samples are so unlike the rest that they would misalign the site."""
        return outlying(self.matrix.samples_by_genes(self._steady[1]))

    @property
    def levels(self) -> Floats:
        """The means of the rule's genes and its steady ones: at its own site, and here."""
        reference, (found, rows) = self._old_site.reference, self._steady
        old = np.r_[reference.own.centres, np.array(reference.steady.centres)[found]]
        values = np.hstack([self.values, self.matrix.samples_by_genes(rows)])
        return np.array([old, means(values, 0)])

    def described_anew(self, alignment: Alignment) -> Model:
        """The model of the measured genes, where the samples are enough to describe them."""
        population = Population(self.matrix, self.contrast, self.samples)
        return self._model(population, alignment, population.reference(self.rows[self.measured]))

    def described_as_before(self, alignment: Alignment) -> Model:
        """The same where they may be few or of one class, and the old description is moved here."""
        old, (found, rows) = self._old_site, self._steady
        population = Population(self.matrix, self.contrast, self.samples, steady=rows)
        centres, sds = np.array([old.reference.steady.centres, old.reference.steady.sds])[:, found]
        steady = Alignment.matching(centres, sds, self.matrix.samples_by_genes(rows))
        own = alignment.relative_to(old.alignment)
        reference = population.borrowed(old.reference, self.rows, own, found, steady)
        return self._model(population, alignment, reference)

    @property
    def _old_site(self) -> Site:
        return self.old.sites[0]

    @cached_property
    def _steady(self) -> tuple[Bools, Ints]:
        """Which of the old steady genes vary here, and their rows."""
        rows = self.old.input.names.rows_choosing(self.given, self._old_site.reference.steady_genes)
        found = (rows >= 0) & ~self.given.repeated[rows]
        values = self.matrix.samples_by_genes(rows[found])
        found[found] = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
        return found, rows[found]

    def _model(self, population: Population, alignment: Alignment, reference: Reference) -> Model:
        old, cohort, rows = self.old, self.matrix.cohort, self.rows[self.measured]
        sheet = cohort.samples, self.matrix.units.first_rows
        if old.covariates and (why := old.covariates.objection(*sheet)):
            raise InputError(f"{why} Give it in the same unit and spelling.")
        genes, preparation = population.names(rows), population.preparation(population.reading)
        symbols = [name for name, kept in zip(old.symbols, self.measured, strict=False) if kept]
        symbols = symbols if cohort.symbols is None else cohort.labels(rows)
        names = preparation.names | GeneNames.of(cohort, rows)
        names = GeneNames(names.symbols | dict(zip(genes, symbols, strict=False)), names.files)
        # The rule is still for the samples that it was for, whichever of them this cohort has.
        where = old.input.where | {name: preparation.where[name] for name in self.labelling.where}
        return Model(
            genes=genes,
            symbols=symbols,
            score=old.score if self.measured.all() else reweighted(old, self.measured).score,
            covariates=old.covariates,
            lowest_other=old.lowest_other if self.measured.all() else None,
            sites=[Site([], preparation.scale, preparation.zeros_missing, alignment, reference)],
            distribution=old.distribution.at(self.measured) if old.distribution else None,
            input=msgspec.structs.replace(
                preparation, where=where, names=names, covariates=old.input.covariates
            ),
            training=old.training,
        )
