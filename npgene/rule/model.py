"""The part of a rule that turns a file's values into scores."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from npgene.arrays import Floats, Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.units import Units
from npgene.errors import InputError, listing
from npgene.rule.alignment import Alignment
from npgene.rule.preparation import NewSamples, Preparation
from npgene.rule.reference import CentreAndSD, Reference
from npgene.rule.screening import OFF_SCALE, Screening, check_namesakes
from npgene.scorers.functions import ScoreFunction


class Scores(NamedTuple):
    values: Floats  # per sample; higher for the other class, and NaN where there is a reason
    reasons: np.ndarray  # why a sample has no score, or ""


class Model(Struct, frozen=True, kw_only=True):
    """A rule without a threshold: prepare, align, score."""

    genes: list[str]
    symbols: list[str] = field(default_factory=list)  # of the genes, where the input gave any
    score: ScoreFunction  # of aligned values
    alignment: Alignment
    other_class: list[CentreAndSD] = field(default_factory=list)  # each gene's, to align by
    reference: Reference
    input: Preparation

    def __post_init__(self) -> None:
        n = len(self.genes)
        if not self.score.fits(n):
            raise ValueError("its score function does not fit its genes")
        if {len(self.symbols), len(self.other_class)} - {0, n} or not self.alignment.fits(n):
            raise ValueError("its lists do not fit its genes")

    def apply(self, cohort: Cohort, units: Units) -> Scores:
        """Score a cohort as its files have it, unless it is unlike the rule's own as a whole."""
        rows = self.rows_in(cohort)
        self.input.check_scale(cohort)
        samples = self.input.prepare(cohort, units)
        screening = Screening(self.reference, samples)
        if why := screening.against_the_cohort():
            raise self.input.another_scale(why)
        check_namesakes(self.reference, self.input.gene_order, samples.matrix, rows)
        return self._scores(samples, screening)

    def scores(self, samples: NewSamples) -> Scores:
        """What `apply` gives each sample, from samples that `input` has prepared."""
        return self._scores(samples, Screening(self.reference, samples))

    def rows_in(self, cohort: Cohort) -> Ints:
        """Each gene's row, found by its name or else by its symbol."""
        rows = cohort.finder.rows(self.genes)
        if self.symbols:
            rows = np.where(rows < 0, cohort.finder.rows(self.symbols), rows)
        if (rows < 0).any():
            raise InputError(
                f"The input lacks {listing(np.array(self.genes)[rows < 0])}, which the "
                f"classifier needs. Its genes are named like {listing(cohort.genes[:2])}."
            )
        return rows

    def _scores(self, samples: NewSamples, screening: Screening) -> Scores:
        values = samples.matrix.samples_by_genes(self.rows_in(samples.matrix.cohort))
        scores = self.score.score(self.alignment.aligned(values))
        reasons = np.where(screening.off_scale, OFF_SCALE, samples.reasons)
        reasons[np.isnan(scores) & (reasons == "")] = "a missing value"
        return Scores(np.where(reasons == "", scores, np.nan), reasons)
