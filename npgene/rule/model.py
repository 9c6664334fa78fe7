"""The part of a rule that turns a file's values into scores."""

from contextlib import nullcontext, suppress
from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.prepared import Prepared
from npgene.cohort.roles import JOINER
from npgene.errors import InputError, about, listing
from npgene.rule.covariates import Covariates
from npgene.rule.distribution import Distribution
from npgene.rule.preparation import NewSamples, Preparation, Specimens
from npgene.rule.profile import Profile, with_pooled_sds
from npgene.rule.screening import FEWEST_IN_A_COHORT, Screening, check_namesakes
from npgene.rule.site import Fits, Site, best_fits, named_sites
from npgene.rule.training import Training
from npgene.scorers.functions import ScoreFunction

# Of a cohort, for a cascade's later step to judge it. Fewer may be what an earlier step missed.
_LEAST_JUDGED = 0.4
NO_SITE = "from no site that the classifier knows"
_IMPOSSIBLE = -1e6  # as a log likelihood
_FORCED = "without guarantee: "


class Scores(NamedTuple):
    values: Floats  # per sample; higher for the other class, or NaN
    reasons: np.ndarray  # why a sample has no score, or a forced one no guarantee; or ""
    rivals: Floats = np.empty((0, 1))  # sites × samples: the score if it may be from there, or NaN


class Model(Struct, frozen=True, kw_only=True):
    """A rule without a threshold: prepare, align, score."""

    genes: list[str]
    symbols: list[str] = field(default_factory=list)  # of the genes, where the input gave any
    score: ScoreFunction  # of aligned values
    covariates: Covariates | None = None
    lowest_other: float | None = None  # of the other class's training scores, out of fold
    sites: list[Site]
    distribution: Distribution | None = None  # format 1 has none
    input: Preparation
    training: Training | None = None  # formats 1 and 2 do not say

    def __post_init__(self) -> None:
        n = len(self.genes)
        if not self.score.fits(n):
            raise ValueError("its score function does not fit its genes")
        if len(self.symbols) not in (0, n) or (self.distribution and not self.distribution.fits(n)):
            raise ValueError("its lists do not fit its genes")
        if not self.sites or not all(each.alignment.fits(n) for each in self.sites):
            raise ValueError("its sites do not fit its genes")
        if not all(each.reference.fits(n) for each in self.sites):
            raise ValueError("its reference does not fit its genes")
        if len({tuple(each.reference.steady_genes) for each in self.sites}) > 1:
            raise ValueError("its sites have different steady genes")
        for site in self.sites:
            self.input.at(site).__post_init__()

    @property
    def site_names(self) -> list[str]:
        return [name for site in self.sites for name in site.names]

    def apply(
        self, specimens: Specimens, force: bool = False, among: Bools | None = None
    ) -> Scores:
        """Score a cohort, unless its samples from some site are unlike the rule's own as a whole.

        `force` scores whatever has values. If only some samples need a score, those are `among`.
        """
        self.rows_in(specimens.cohort)
        sheet = specimens.cohort.samples, specimens.units.first_rows
        if self.covariates and not force and (why := self.covariates.objection(*sheet)):
            raise _refusal(why)
        named = self._named(specimens)
        if specimens.sites is not None and not named.any() and not force:
            given = dict.fromkeys(name.partition(JOINER)[0] for name in specimens.sites)
            raise _refusal(
                f"The classifier knows the sites {listing(self.site_names)}, and not "
                f"{listing(given, 3)}. For a new one, `calibrate` it."
            )
        unknown = ~named.any(axis=0)
        fits = self._fits(specimens, named | (unknown & force))
        values, reasons = np.full(len(unknown), np.nan), np.full(len(unknown), NO_SITE, object)
        for site, members in zip(self.sites, fits.best, strict=True):
            if members.any():
                chosen = ", which fits best" if specimens.sites is None else ""
                with about(f"Site {site.name!r}{chosen}") if len(self.sites) > 1 else nullcontext():
                    needed = None if among is None else among[members]
                    own = self._apply_at(site, specimens, members, force, needed)
                values[members], reasons[members] = own.values, own.reasons
        reasons[unknown & ~np.isnan(values)] = _FORCED + NO_SITE
        return Scores(values, reasons, self._scores_by_site(specimens, fits.plausible & ~fits.best))

    def scores(self, specimens: Specimens) -> Scores:
        """What `apply` gives each sample, without judging them as a whole."""
        n, fits = len(specimens.units.other), self._fits(specimens, self._named(specimens))
        values, reasons = np.full(n, np.nan), np.full(n, NO_SITE, object)
        for site, members in zip(self.sites, fits.best, strict=True):
            if members.any():
                samples = specimens.prepared_at(site).some(members)
                own = self._scores(site, samples, *self._screen(site, samples))
                values[members], reasons[members] = own.values, own.reasons
        return Scores(values, reasons)

    def total(self, aligned: Floats, matrix: Prepared) -> tuple[Floats, np.ndarray]:
        """The score of a matrix's samples × genes with their covariates, and what those object."""
        scores = self.score.score(aligned)
        if not self.covariates:
            return scores, np.full(len(scores), "", object)
        added, reasons = self.covariates.scores(matrix.cohort.samples, matrix.units.first_rows)
        return scores + added, reasons

    def settled_sites(self, specimens: Specimens) -> np.ndarray | None:
        """Each sample's site name: as given, or as its values show if they leave no doubt."""
        if len(self.sites) == 1:
            return specimens.sites
        named = self._named(specimens)
        plausible, unsettled = self._fits(specimens, named).plausible, named.sum(axis=0) > 1
        if (plausible.sum(axis=0) > 1).any():
            return specimens.sites
        found = np.array([site.names[0] for site in self.sites], object)[plausible.argmax(axis=0)]
        return found if specimens.sites is None else np.where(unsettled, found, specimens.sites)

    def accepts(self, site: Site, samples: NewSamples) -> bool:
        """Whether these prepared samples, as a whole, are like that site's own."""
        return not self._screen(site, samples)[1].objection(samples.reasons == "")

    def rows_in(self, cohort: Cohort) -> Ints:
        """Each gene's row."""
        rows = self.input.names.rows(cohort, self.genes)
        absent = [gene for gene, row in zip(self.genes, rows, strict=True) if row < 0]
        if not absent:
            return rows
        if all(cohort.finder.all_rows(self.input.names.symbols.get(each, each)) for each in absent):
            raise InputError(
                f"The input has several rows for {listing(absent)}, and none is the probe that "
                "the classifier was made with. `calibrate` it, which chooses among them."
            )
        raise InputError(
            f"The input lacks {listing(absent)}, which the classifier needs. Its genes are named "
            f"like {listing(cohort.genes[:2])}."
        )

    def _named(self, specimens: Specimens) -> Bools:
        """Sites × samples: those that a sample's name allows. A rule without names takes any."""
        if specimens.sites is None or not self.site_names:
            return np.ones((len(self.sites), len(specimens.units.other)), bool)
        needs_none = (specimens.sites == "") & (len(self.sites) == 1)
        return named_sites(self.sites, specimens.sites) | needs_none

    def _fits(self, specimens: Specimens, allowed: Bools) -> Fits:
        """Where a sample is allowed several sites, its values decide."""
        fits = Fits(allowed.copy(), allowed.copy())
        for choices in np.unique(allowed[:, allowed.sum(axis=0) > 1].T, axis=0):
            members = (choices == allowed.T).all(axis=1)
            sites = list(compress(self.sites, choices))
            profiles = with_pooled_sds([site.reference.steady for site in sites])
            pairs = zip(sites, profiles, strict=True)
            found = [self._fit_at(site, steady, specimens, members) for site, steady in pairs]
            likelihoods, typical = map(np.array, zip(*found, strict=True))
            cells = np.ix_(choices, members)
            fits.best[cells], fits.plausible[cells] = best_fits(likelihoods, typical)
        return fits

    def _fit_at(
        self, site: Site, steady: Profile, specimens: Specimens, members: Bools
    ) -> tuple[Floats, Bools]:
        """Some samples' log likelihoods at a site, and which of them are typical of it."""
        with suppress(InputError):  # the values cannot be on that site's scale
            if not self.input.at(site).objection(specimens.cohort, specimens.units):
                samples = specimens.prepared_at(site).some(members)
                screening, prepared = self._screen(site, samples)[1], samples.reasons == ""
                likelihoods, typical = screening.fit(steady)
                return np.where(prepared, likelihoods, _IMPOSSIBLE), prepared & typical
        return np.full(members.sum(), _IMPOSSIBLE), np.zeros(members.sum(), bool)

    def _scores_by_site(self, specimens: Specimens, wanted: Bools) -> Floats:
        scores = np.full(wanted.shape, np.nan)
        for site, members, own in zip(self.sites, wanted, scores, strict=True):
            if members.any():
                samples = specimens.prepared_at(site).some(members)
                own[members] = self._scores(site, samples, *self._screen(site, samples)).values
        return scores

    def _apply_at(
        self, site: Site, specimens: Specimens, members: Bools, force: bool, among: Bools | None
    ) -> Scores:
        cohort, preparation = specimens.cohort, self.input.at(site)
        objection = preparation.objection(cohort, specimens.units)
        if objection and not force:
            raise _refusal(objection)
        samples = specimens.prepared_at(site).some(members)
        check_namesakes(site.reference, self.input.names, samples.matrix, self.rows_in(cohort))
        values, screening = self._screen(site, samples)
        if among is None or (among.sum() >= FEWEST_IN_A_COHORT and among.mean() > _LEAST_JUDGED):
            judged = (samples.reasons == "") & (True if among is None else among)
            if not objection and (why := screening.objection(judged)):
                objection = preparation.another_scale(why)
        if objection and not force:
            raise _refusal(objection)

        scores = self._scores(site, samples, values, screening)
        if not force:
            return scores
        forced = self.total(site.alignment.aligned(values), samples.matrix)[0]
        doubts = np.where(
            scores.reasons == "",
            "unlike the classifier's cohort" if objection else "",
            scores.reasons,
        )
        marked = np.where(doubts == "", "", _FORCED + doubts)
        return Scores(forced, np.where(np.isnan(forced), doubts, marked))

    def _screen(self, site: Site, samples: NewSamples) -> tuple[Floats, Screening]:
        """Samples × the rule's genes, and their screening."""
        matrix = samples.matrix
        values = matrix.samples_by_genes(self.rows_in(matrix.cohort))
        rows = self.input.names.rows(matrix.cohort, site.reference.steady_genes)
        found = (rows >= 0) & ~matrix.cohort.repeated[rows]
        steady = np.full((len(values), len(rows)), np.nan)
        steady[:, found] = matrix.samples_by_genes(rows[found])
        return values, Screening(site.reference, steady, values, self.symbols or self.genes)

    def _scores(
        self, site: Site, samples: NewSamples, values: Floats, screening: Screening
    ) -> Scores:
        scores, of_covariates = self.total(site.alignment.aligned(values), samples.matrix)
        reasons = np.where(samples.reasons == "", screening.reasons, samples.reasons)
        reasons = np.where(reasons == "", of_covariates, reasons)
        reasons[np.isnan(scores) & (reasons == "")] = "a missing value"
        return Scores(np.where(reasons == "", scores, np.nan), reasons)


def _refusal(objection: str) -> InputError:
    return InputError(f"{objection} `force` gives the calls anyway, without guarantee.")
