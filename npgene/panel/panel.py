"""A contrast's panel, as users get it and as certification does."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.arguments import SampleColumns
from npgene.cohort.cohort import Cohort, Note
from npgene.cohort.prepared import Prepared
from npgene.cohort.units import Units
from npgene.errors import InputError, listing
from npgene.panel.members import member_table
from npgene.panel.plan import PanelPlan
from npgene.panel.selection import Selection, select
from npgene.panel.validation import as_if_aligned_without
from npgene.parallel import one_blas_thread
from npgene.rank.kind import Kind
from npgene.rank.modelling import Modeller
from npgene.rank.options import CertifyOptions, PanelOptions
from npgene.rank.settings import EXPECTED
from npgene.rank.study import Study
from npgene.rule.covariates import Covariates, terms_of
from npgene.rule.labelling import Labelling
from npgene.rule.model import Model
from npgene.rule.preparation import Specimens
from npgene.rule.rule import new_cohort
from npgene.scorers.functions import Clipped

# Of a cross-validated rule's folds. With one, its threshold breaks α more often than δ allows;
# `benchmarks.cross` measures that.
REPEATS = 3


@dataclass(frozen=True, eq=False)
class PanelTables:
    """A panel without its model, which takes passes over the cohort to make."""

    members: pd.DataFrame
    curve: pd.DataFrame = field(repr=False)
    most_missing: int = field(repr=False)

    @property
    def genes(self) -> list[Any]:
        return self.first_site[~self._of_covariates]["gene"].tolist()

    @property
    def first_site(self) -> pd.DataFrame:
        """Its rows of `members`, whose values are the aligned ones."""
        members = self.members
        return members[members["site"] == members["site"].iloc[0]] if "site" in members else members

    @property
    def function(self) -> Clipped:
        """Of the genes."""
        return _clipped(self.first_site[~self._of_covariates], self.most_missing)

    @property
    def covariate_function(self) -> Clipped:
        return _clipped(self.first_site[self._of_covariates], 0)

    @property
    def _of_covariates(self) -> Bools:
        rows = self.first_site
        return (
            (rows["kind"] == "covariate").to_numpy()
            if "kind" in rows
            else np.zeros(len(rows), bool)
        )


def _clipped(members: pd.DataFrame, most_missing: int) -> Clipped:
    weights, low, high, fill = members[["weight", "low", "high", "fill"]].to_numpy(float).T
    return Clipped(weights, low, high, fill, most_missing)


@dataclass(frozen=True, eq=False)
class Panel(PanelTables):
    """A few genes and their weighted sum.

    Attributes
    ----------
    genes
        Their names.
    members
        A row per gene. The score is the sum of `weight` times the prepared value, brought within
        `low` and `high`, or `fill` where it is missing. With several sites there is a row per
        `site` and gene, and its `offset` is taken from that value first. Covariates have rows too.
    curve
        A row per α and size, with the cross-validated `expected_type2_error`.
    """

    model: Model = field(repr=False)

    def score(self, X: Any, site: Any = None, covariates: Any = None) -> Floats:
        """One value per row of X, higher for the other class. X is as it was for `select_panel`.

        As in `predict`, values on another scale are refused. A stray row, to which `predict` would
        give no call, is scored and counted in a warning, since a curve needs every sample. Without
        a `site`, the one that fits best is taken.
        """
        usual, columns = self.model.input, SampleColumns.of_new_samples(X, site=site)
        columns.covariates(covariates)
        cohort = new_cohort(usual, X, columns)
        sites = Labelling(site=columns.site).sites(cohort.samples, usual)
        specimens = Specimens(usual, cohort, Units.each(len(cohort.samples)), sites)
        scores = self.model.apply(specimens)
        declined = np.isnan(scores.values)
        if not declined.any():
            return scores.values
        for why, count in Counter(scores.reasons[declined]).items():
            logging.getLogger("npgene").warning(
                "npgene: %s", Note(f"samples have a doubtful score: {why}", count)
            )
        return self.model.apply(specimens, force=True).values


class Panels(Kind):
    """The kind of feature of which a study has one."""

    name, section, plural = "panel", "panel", "panels"

    def __init__(
        self,
        study: Study,
        panel: PanelTables,
        out_of_fold: Floats,
        covariates_alone: Floats,
        beats_chance: bool,
    ) -> None:
        """`out_of_fold` is repeats × samples of scores, and empty if no threshold is to be set.

        It has the calibration samples of a cross-validated rule, and else the ranking samples.
        `covariates_alone` is the same for their rival rule, always of the calibration samples.
        """
        self.study, self.panel, self.beats_chance = study, panel, beats_chance
        self.out_of_fold, self.covariates_alone = out_of_fold, covariates_alone
        if study.covariates:
            self.covariates = Covariates(study.covariates, panel.covariate_function)

    @classmethod
    def choose(cls, study: Study, options: PanelOptions, threads: int) -> Panels:
        settings = study.settings
        plan = plan_for(study.cohort, options, settings.max_missing)
        plan = replace(plan, covariates=terms_of(study.covariates, study.cohort.samples)[0])
        repeats = REPEATS if study.contrast.crosses else 1
        with one_blas_thread():
            found = select(study.aligned, plan, settings.alphas, settings.seed, threads, repeats)
        curve = size_curve(found, settings.alphas)
        tables = PanelTables(member_table(found, study), curve, found.function.most_missing)
        if not study.contrast.holdout:
            return cls(study, tables, np.empty((0, 0)), np.empty((0, 0)), found.beats_chance)

        validated = _validated(study)
        scores, alone = found.validation.scores(validated, plan.covariates_of(validated.units))
        for function in (found.function, found.covariates):  # a fold's mean score is 0
            scores = scores + function.score(function.fill[None])
        if len(study.sites) > 1:
            scores = as_if_aligned_without(scores, validated, study.sites.sizes)
        if study.contrast.holds_out:
            held = plan.covariates_of(study.samples.calibration)
            alone = found.covariates_alone.score(held)[None].round(9)
        return cls(study, tables, scores, alone, found.beats_chance)

    def for_new_samples(self) -> Panel:
        panel, modeller = self.panel, Modeller(self.study, by_rows=True)
        model = modeller.model(self.rows("panel"), panel.function, covariates=self.covariates)
        return Panel(panel.members, panel.curve, panel.most_missing, model)

    @property
    def table(self) -> pd.DataFrame:
        """The panel as a ranking of one feature, at each α that the samples resolve."""
        chosen = self.panel.curve[self.panel.curve["selected"]]
        n_protected = self.study.ranking.units.sizes[0]
        resolved = [self.study.settings.resolves(alpha, n_protected) for alpha in chosen["alpha"]]
        return chosen[np.array(resolved)].assign(feature="panel", rank=1, scorer="panel")

    def wanted(self, table: pd.DataFrame, options: CertifyOptions) -> pd.DataFrame:
        return table

    def rows(self, feature: Any) -> Ints:
        return self.study.cohort.genes.get_indexer(self.panel.genes)

    def fit(self, scorer: str, X: Floats, other: Bools) -> Clipped:
        return self.panel.function

    def lowest_other(self, scorer: str, rows: Ints, function: Any) -> float | None:
        if not self.out_of_fold.size:
            return None
        lowest = self.out_of_fold[:, _validated(self.study).units.other].min(axis=1).mean()
        return round(float(lowest), 6)

    def lasting_gap(self) -> float:
        if not self.out_of_fold.size:
            return 1
        matrix = _validated(self.study)
        fitted = self.panel.function.score(matrix.samples_by_genes(self.rows("panel")))
        unseen = self.out_of_fold.mean(axis=0)
        if self.covariates:  # whose part of the gap lasts
            unseen -= self.covariates.scores(matrix.cohort.samples, matrix.units.first_rows)[0]
        scores = pd.DataFrame({"fitted": fitted, "unseen": unseen})
        gaps = scores[matrix.units.other].mean() - scores[~matrix.units.other].mean()
        if not gaps["fitted"] > 0:
            return 1
        return round(float(np.clip(gaps["unseen"] / gaps["fitted"], 0, 1)), 3)


def _validated(study: Study) -> Prepared:
    return (
        study.sites.aligned(study.samples.calibration) if study.contrast.crosses else study.aligned
    )


def plan_for(cohort: Cohort, options: PanelOptions, max_missing: float) -> PanelPlan:
    """The options, with the genes that they name found in a cohort."""
    include = np.unique(rows_of(cohort, options.include, "`include`"))
    candidates = ~cohort.not_genes & ~cohort.repeated  # a rule must name its genes
    if options.candidates is not None:
        rows = cohort.finder.rows(options.candidates)
        if (rows < 0).all():
            rows_of(cohort, options.candidates, "`candidates`")
        candidates &= np.isin(np.arange(len(candidates)), rows)
    excluded = [row for gene in options.exclude for row in cohort.finder.all_rows(gene)]
    excluded += [row for row in cohort.finder.rows(options.exclude) if row >= 0]
    if not excluded:  # a standard list may name genes that this input lacks, but not only those
        rows_of(cohort, options.exclude, "`exclude`")
    if len(both := np.intersect1d(excluded, include).astype(int)):
        raise InputError(f"{listing(cohort.labels(both))} is under both `include` and `exclude`.")
    candidates[excluded] = False
    return PanelPlan(options.size, options.max_size, include, candidates, max_missing)


def size_curve(found: Selection, alphas: tuple[float, ...]) -> pd.DataFrame:
    curve = {
        "alpha": np.repeat(alphas, len(found.sizes)),
        "size": np.tile(found.sizes, len(alphas)),
        EXPECTED: found.errors.ravel().round(6),
        "standard_error": found.standard_errors.ravel().round(6),
        "auc": np.tile(found.aucs, len(alphas)).round(6),
        "selected": np.tile(found.sizes == len(found.rows), len(alphas)),
    }
    return pd.DataFrame(curve)


def rows_of(cohort: Cohort, genes: Iterable[Any], who: str) -> Ints:
    rows = cohort.finder.rows(genes := list(genes))
    if (rows < 0).any():
        raise InputError(
            f"{who} names {listing(np.array(genes, object)[rows < 0])}, which the input lacks. "
            f"Its genes are named like {listing(cohort.genes[:2])}."
        )
    return rows
