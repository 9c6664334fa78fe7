"""The top features of a ranking, each with its scorer fitted to all ranking samples."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Floats, Ints
from npgene.classify.scorers import GENE_SCORERS, SET_SCORERS, fit_scorer
from npgene.cohort.gene_sets import GeneSets, match_sets
from npgene.cohort.normalise import Prepared
from npgene.rank.genes import measure_genes, survey_genes
from npgene.rank.learned import Learned
from npgene.rank.measured import Status, losses
from npgene.rank.set_plan import SetOptions
from npgene.rank.sets import measure_sets
from npgene.rank.settings import Settings


@dataclass(frozen=True, eq=False)
class Feature:
    name: Any
    kind: str  # "gene" or "set"
    scorer: Any
    rows: Ints  # of the genes that are scored
    ranking: Prepared

    @property
    def scorer_name(self) -> str:
        return self.scorer if isinstance(self.scorer, str) else type(self.scorer).__name__

    @cached_property
    def values(self) -> Floats:
        """Ranking samples × genes."""
        return self.ranking.samples_by_genes(self.rows)

    @cached_property
    def function(self) -> Any:
        """The fitted scorer, whose `score` takes samples × genes."""
        X, other = self.values, self.ranking.units.other
        if self.kind == "gene":
            X, other = X[~np.isnan(X[:, 0])], other[~np.isnan(X[:, 0])]
        if self.scorer_name in GENE_SCORERS + SET_SCORERS:
            return fit_scorer(self.scorer, X, other)
        return Learned(self.scorer, X, other)

    def errors(self, alphas: Floats, settings: Settings) -> Floats:
        """The ranking's `type2_error` at other α."""
        settings = replace(settings, alphas=tuple(alphas), rank_by="type2_error", permutations=0)
        matrix, n = self.ranking.excerpt(self.rows), len(self.rows)
        if self.kind == "gene":
            measured = measure_genes(matrix, settings, self.scorer, 1)
        else:
            genes, options = pd.RangeIndex(n), SetOptions(self.scorer, 1, n, 0)
            whole = match_sets({"": {"": genes}}, genes)
            measured = measure_sets(matrix, genes, whole, settings, options, 1)
        return losses(measured.criteria, settings)[0]


@dataclass(frozen=True)
class Candidate:
    feature: Feature
    alpha: float
    rank: int
    loss: float  # by the criterion that is ranked by


def top_genes(
    table: pd.DataFrame,
    genes: pd.Index,
    ranking: Prepared,
    scorer: Any,
    settings: Settings,
    top: int,
) -> list[Candidate]:
    best = table[(table["rank"] <= top).fillna(False)]
    features = {
        name: Feature(name, "gene", scorer, np.array([genes.get_loc(name)]), ranking)
        for name in best["feature"]
    }
    return _candidates(best, features, settings)


def top_sets(
    table: pd.DataFrame,
    sets: GeneSets,
    ranking: Prepared,
    scorer: Any,
    settings: Settings,
    top: int,
) -> list[Candidate]:
    best = table[(table["rank"] <= top).fillna(False)]
    members, features = dict(zip(sets.table["feature"], sets.members, strict=True)), {}
    for name in dict.fromkeys(best["feature"]):
        facts = survey_genes(ranking.excerpt(members[name]), settings.max_missing, 1)
        usable = members[name][facts.status == Status.OK]
        features[name] = Feature(name, "set", scorer, usable, ranking)
    return _candidates(best, features, settings)


def _candidates(
    best: pd.DataFrame, features: dict[Any, Feature], settings: Settings
) -> list[Candidate]:
    loss = 1 - best["auc"] if settings.rank_by == "auc" else best[settings.rank_by]
    rows = zip(best["feature"], best["alpha"], best["rank"], loss, strict=True)
    return [Candidate(features[name], alpha, int(rank), value) for name, alpha, rank, value in rows]
