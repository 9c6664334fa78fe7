"""The part of a rule that turns a file's values into scores."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.units import Units
from npgene.errors import InputError, listing
from npgene.rule.alignment import Alignment
from npgene.rule.preparation import NewSamples, Preparation
from npgene.rule.reference import CentreAndSD, Reference
from npgene.rule.screening import FEWEST_IN_A_COHORT, Screening, check_namesakes
from npgene.rule.training import Training
from npgene.scorers.functions import ScoreFunction

# Of a cohort, for a cascade's later step to judge it. Fewer may be what an earlier step missed.
_LEAST_JUDGED = 0.4


class Scores(NamedTuple):
    values: Floats  # per sample; higher for the other class, or NaN
    reasons: np.ndarray  # why a sample has no score, or a forced one no guarantee; or ""


class Model(Struct, frozen=True, kw_only=True):
    """A rule without a threshold: prepare, align, score."""

    genes: list[str]
    symbols: list[str] = field(default_factory=list)  # of the genes, where the input gave any
    score: ScoreFunction  # of aligned values
    lowest_other: float | None = None  # of the other class's training scores, out of fold
    alignment: Alignment
    other_class: list[CentreAndSD] = field(default_factory=list)  # each gene's, to align by
    reference: Reference
    input: Preparation
    training: Training | None = None  # formats 1 and 2 do not say

    def __post_init__(self) -> None:
        n = len(self.genes)
        if not self.score.fits(n):
            raise ValueError("its score function does not fit its genes")
        if {len(self.symbols), len(self.other_class)} - {0, n} or not self.alignment.fits(n):
            raise ValueError("its lists do not fit its genes")
        if not self.reference.fits(n):
            raise ValueError("its reference does not fit its genes")

    def apply(
        self, cohort: Cohort, units: Units, force: bool = False, among: Bools | None = None
    ) -> Scores:
        """Score a cohort as its files have it, unless it is unlike the rule's own as a whole.

        `force` scores whatever has values. If only some samples need a score, those are `among`.
        """
        rows = self.rows_in(cohort)
        objection = self.input.objection(cohort, units)
        if objection and not force:
            raise _refusal(objection)
        samples = self.input.prepare(cohort, units)
        check_namesakes(self.reference, self.input.names, samples.matrix, rows)
        values, screening = self._screen(samples)
        if among is None or (among.sum() >= FEWEST_IN_A_COHORT and among.mean() > _LEAST_JUDGED):
            judged = (samples.reasons == "") & (True if among is None else among)
            if not objection and (why := screening.objection(judged)):
                objection = self.input.another_scale(why)
        if objection and not force:
            raise _refusal(objection)

        scores = self._scores(values, samples, screening)
        if not force:
            return scores
        forced = self.score.score(self.alignment.aligned(values))
        doubts = np.where(
            scores.reasons == "",
            "unlike the classifier's cohort" if objection else "",
            scores.reasons,
        )
        marked = np.where(doubts == "", "", "without guarantee: " + doubts)
        return Scores(forced, np.where(np.isnan(forced), doubts, marked))

    def scores(self, samples: NewSamples) -> Scores:
        """What `apply` gives each sample, from samples that `input` has prepared."""
        values, screening = self._screen(samples)
        return self._scores(values, samples, screening)

    def accepts(self, samples: NewSamples) -> bool:
        """Whether these prepared samples, as a whole, are like the rule's own."""
        return not self._screen(samples)[1].objection(samples.reasons == "")

    def rows_in(self, cohort: Cohort, choosing: bool = False) -> Ints:
        """Each gene's row. On a new platform, that may take `choosing` among its probes."""
        names = self.input.names
        rows = (names.rows_choosing if choosing else names.rows)(cohort, self.genes)
        absent = [gene for gene, row in zip(self.genes, rows, strict=True) if row < 0]
        if not absent:
            return rows
        if all(cohort.finder.all_rows(names.symbols.get(gene, gene)) for gene in absent):
            raise InputError(
                f"The input has several rows for {listing(absent)}, and none is the probe that "
                "the classifier was made with. `calibrate` it, which chooses among them."
            )
        raise InputError(
            f"The input lacks {listing(absent)}, which the classifier needs. Its genes are named "
            f"like {listing(cohort.genes[:2])}."
        )

    def _screen(self, samples: NewSamples) -> tuple[Floats, Screening]:
        """Samples × the rule's genes, and their screening."""
        matrix = samples.matrix
        values = matrix.samples_by_genes(self.rows_in(matrix.cohort))
        rows = self.input.names.rows(matrix.cohort, self.reference.steady_genes)
        found = (rows >= 0) & ~matrix.cohort.repeated[rows]
        steady = np.full((len(values), len(rows)), np.nan)
        steady[:, found] = matrix.samples_by_genes(rows[found])
        return values, Screening(self.reference, steady, values, self.symbols or self.genes)

    def _scores(self, values: Floats, samples: NewSamples, screening: Screening) -> Scores:
        scores = self.score.score(self.alignment.aligned(values))
        reasons = np.where(samples.reasons == "", screening.reasons, samples.reasons)
        reasons[np.isnan(scores) & (reasons == "")] = "a missing value"
        return Scores(np.where(reasons == "", scores, np.nan), reasons)


def _refusal(objection: str) -> InputError:
    return InputError(f"{objection} `force` gives the calls anyway, without guarantee.")
