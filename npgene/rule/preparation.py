"""How a rule's input was prepared, so that new samples are prepared in the same way."""

from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

import numpy as np
from msgspec import Meta, Struct, field, structs

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.cohort import Choice, Cohort, RatioReference, Reading
from npgene.cohort.follow_up import FollowUp
from npgene.cohort.matrix import gene_blocks, library_sizes, stored
from npgene.cohort.normalisation import RATIOS, with_size_factors
from npgene.cohort.prepared import Prepared
from npgene.cohort.scales import SCALES, contradiction, decoded
from npgene.cohort.units import Units
from npgene.errors import InputError, listing
from npgene.rule.names import GeneNames
from npgene.rule.site import Site

Share = Annotated[float, Meta(ge=0, le=1)]
ABSENT_SHARE = 0.01  # of a library. Without that much, log2(CPM) moves by 0.015.
_ABSENT_RATIOS = 0.5  # of the reference genes, whose median the rest give as well
_FEWEST_COUNTS, _FEWEST_VALUES = 10, 100  # that show logarithms for what they are
_FEWEST_SUBJECTS = 10  # whose median number of rows says something of a cohort


class NewSamples(NamedTuple):
    """Samples that are ready for a rule's score."""

    matrix: Prepared
    reasons: np.ndarray  # per sample, why it can have no score, or ""

    def some(self, members: Bools) -> NewSamples:
        if members.all():
            return self
        return NewSamples(self.matrix.some(np.flatnonzero(members)), self.reasons[members])


class Preparation(Struct, frozen=True):
    scale: str  # at the rule's first site, as is `zeros_missing`
    layer: Choice
    column: str  # that held the classes
    where: dict[str, list[str] | dict[str, float]]  # for some columns, labels or bounds
    subject: str | None  # the column of subjects
    library: dict[str, Share]  # for counts: the genes in a library size, and each one's share
    names: GeneNames  # of every gene that the rule looks at
    normalise: Literal["library", "ratios"] = "library"  # how those give a library its size
    value_column: Choice = None
    site: str | None = None  # the column of sites
    covariates: list[str] = field(default_factory=list)  # columns
    follow_up: FollowUp | None = None  # which gives `column`
    merged: bool = False  # some subjects' rows were
    fewest_rows: int = 1  # of a subject: the 2nd percentile
    usual_rows: int = 1  # and the lower quartile
    paired: bool = False  # some subjects had several tissues
    zeros_missing: bool = False
    most_missing: Share = 0  # of the library, in any of the rule's own samples

    def __post_init__(self) -> None:
        if self.scale not in SCALES or (SCALES[self.scale].counts and not self.library):
            raise ValueError("its scale is unknown, or does not fit its library")

    @property
    def reading(self) -> Reading:
        return Reading(self.scale, self.layer, self.value_column, self.zeros_missing)

    @property
    def unit(self) -> str:
        return SCALES[self.scale].unit_with(self.normalise == RATIOS)

    @property
    def columns(self) -> list[str]:
        """Those of a sample sheet that a rule looks at."""
        outcome = (self.follow_up.time, self.follow_up.event) if self.follow_up else ()
        named = (self.column, self.subject, self.site, *self.where, *self.covariates, *outcome)
        return [name for name in named if name]

    def labelled(self, cohort: Cohort) -> Cohort:
        """With the labels of an outcome in time, if it has the columns for them."""
        follow_up = self.follow_up
        return (
            follow_up.added_to(cohort) if follow_up and follow_up.is_in(cohort.samples) else cohort
        )

    def at(self, site: Site) -> Preparation:
        return structs.replace(self, scale=site.scale, zeros_missing=site.zeros_missing)

    def prepare(self, cohort: Cohort, units: Units) -> NewSamples:
        """From a cohort as its files have it."""
        cohort = decoded(replace(cohort, reading=self.reading, parts={}))
        reasons = np.full(len(units.other), "", object)
        too_few = np.bincount(units.unit) <= self.fewest_rows / 2  # which doubles their noise
        reasons[too_few] = (
            f"far fewer rows than the {self.fewest_rows} of the classifier's subjects"
        )
        if SCALES[self.scale].counts:
            sized = self._sized_by_ratios if self.normalise == RATIOS else self._sized_by_totals
            cohort, per_row, allowed = sized(cohort)
            lacking = np.bincount(units.unit, per_row[units.rows]) / np.bincount(units.unit)
            if lacking.min() > allowed:
                raise InputError(
                    f"In every sample, genes that held {lacking.min():.0%} or more of the "
                    "classifier's library size have no value. Give the counts of all genes."
                )
            reasons[lacking > allowed] = "missing values in much of the library"
        matrix = Prepared(cohort, units)
        reasons[~matrix.has_values] = "no counts"
        return NewSamples(matrix, reasons)

    def objection(self, cohort: Cohort, units: Units) -> str | None:
        """Why a cohort is unlike the rule's own, as far as that shows before it is prepared."""
        # Dividing by the library size could bring logarithms within range.
        enough = _FEWEST_COUNTS if self.scale == "counts" else _FEWEST_VALUES
        if self.scale in ("counts", "linear") and (
            found := contradiction(cohort, self.scale, enough)
        ):
            return self.another_scale(found.why)
        rows = np.bincount(units.unit)
        rows = rows[rows > self.fewest_rows / 2]
        if len(rows) >= _FEWEST_SUBJECTS and np.median(rows) <= self.usual_rows / 2:
            return (
                f"Most of the classifier's subjects were merged from {self.usual_rows} rows or "
                f"more, and these have about {np.median(rows):g}, which makes them noisier. Give "
                "as many, or `calibrate` it."
            )
        return None

    def another_scale(self, why: str) -> str:
        return (
            f"The input is on another scale than the classifier's (`scale: {self.scale}`): {why}. "
            "Give values processed as its own cohort's were, or `calibrate` it."
        )

    def _sized_by_ratios(self, cohort: Cohort) -> tuple[Cohort, Floats, float]:
        """With its library sizes; how much of the library each row lacks; and how much it may."""
        rows = self.names.rows(cohort, list(self.library))
        found = (rows >= 0) & ~cohort.repeated[rows]
        if found.mean() < 1 - _ABSENT_RATIOS:
            raise InputError(
                f"The classifier normalises by {len(rows):,} genes, and needs half of them. The "
                f"input lacks {listing(np.array(list(self.library))[~found], 3)}. Give the counts "
                "of all genes, or `calibrate` it."
            )
        shares = np.array(list(self.library.values()))
        cohort = with_size_factors(cohort, RatioReference(rows[found], shares[found]))
        lacking = missing_shares(cohort, rows[found], [1 / len(rows)] * int(found.sum()))
        return cohort, lacking + (~found).mean(), _ABSENT_RATIOS + 1e-9

    def _sized_by_totals(self, cohort: Cohort) -> tuple[Cohort, Floats, float]:
        """The same, where a library's size is its sum."""
        rows = self.names.rows(cohort, list(self.library))
        absent = [gene for gene, row in zip(self.library, rows, strict=True) if row < 0]
        share = sum(self.library[gene] for gene in absent)
        if share > ABSENT_SHARE:
            worst = sorted(absent, key=self.library.__getitem__, reverse=True)
            raise InputError(
                f"The classifier takes library sizes over {len(self.library):,} genes. The "
                f"input lacks {listing(worst, 3)}, which held {share:.0%} of the counts. "
                "Give the counts of all genes."
            )
        cohort = replace(cohort, totals=library_sizes(cohort.matrix, rows[rows >= 0]))
        lacking = missing_shares(cohort, rows, list(self.library.values()))
        return cohort, lacking, ABSENT_SHARE + self.most_missing


class Specimens:
    """What a rule is given: a cohort as its files have it, and the rows that are called as one."""

    def __init__(
        self, preparation: Preparation, cohort: Cohort, units: Units, sites: np.ndarray | None
    ) -> None:
        """`sites` has each unit's site name, or is None if none is known."""
        self._preparation, self.cohort, self.units, self.sites = preparation, cohort, units, sites
        self._prepared: dict[tuple[str, bool], NewSamples] = {}

    def prepared_at(self, site: Site) -> NewSamples:
        """All of them, as if they were from this site."""
        key = site.scale, site.zeros_missing
        if key not in self._prepared:
            self._prepared[key] = self._preparation.at(site).prepare(self.cohort, self.units)
        return self._prepared[key]


def missing_shares(cohort: Cohort, rows: Ints, shares: list[float]) -> Floats:
    """For each sample, the usual share of a library that its missing genes hold.

    The library's genes are in these rows, or absent (−1), and have these shares.
    """
    weights = np.zeros(len(cohort.genes))
    weights[rows[rows >= 0]] = np.array(shares)[rows >= 0]
    lacking = np.zeros(len(cohort.samples))
    for genes in gene_blocks(cohort.matrix):
        block = cohort.matrix.read(genes)
        present = np.isfinite(stored(block))
        if not present.all():
            missing = block.astype(np.float64)
            stored(missing)[:] = ~present
            lacking += weights[genes] @ missing
    return lacking
