"""The features to certify, each fitted to all ranking samples, and the one to recommend."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Floats, Ints
from npgene.rank.kind import Kind
from npgene.rank.options import CertifyOptions
from npgene.rank.settings import EXPECTED
from npgene.rule.model import Model
from npgene.scorers.functions import ScoreFunction

_NEAR_TIE = 0.01  # in expected error; less than its standard error in any usual cohort


@dataclass(frozen=True, eq=False)
class Feature:
    name: Any
    kind: Kind
    scorer: str
    rows: Ints  # of the genes that are scored

    def values(self) -> Floats:
        """Ranking samples × genes, aligned."""
        return self.kind.study.aligned.samples_by_genes(self.rows)

    @cached_property
    def model(self) -> Model:
        study = self.kind.study
        function = self.kind.fit(self.scorer, self.values(), study.ranking.units.other)
        lowest_other = self.kind.lowest_other(self.scorer, self.rows, function)
        lasting, covariates = self.kind.lasting_gap(), self.kind.covariates
        return study.modeller.model(self.rows, function, lowest_other, lasting, covariates)

    @cached_property
    def called(self) -> float:
        """The share of the protected ranking samples that have enough of its genes for a call."""
        protected = self.values()[~self.kind.study.ranking.units.other]
        return float(np.mean(~np.isnan(self.model.score.score(protected))))

    @property
    def exportable(self) -> bool:
        return isinstance(self.model.score, ScoreFunction)


@dataclass(frozen=True)
class Candidate:
    feature: Feature
    alpha: float
    rank: int
    error: float  # expected on new samples


def candidates_in(tables: dict[Kind, pd.DataFrame], options: CertifyOptions) -> list[Candidate]:
    """The wanted rows of each kind's table that have a rank."""
    candidates = []
    for kind, table in tables.items():
        features: dict[tuple[Any, str], Feature] = {}  # several α may share one
        for row in kind.wanted(table, options).dropna(subset="rank").to_dict("records"):
            name, scorer = key = row["feature"], row["scorer"]
            if key not in features:
                features[key] = Feature(name, kind, scorer, kind.rows(name))
            candidates.append(
                Candidate(features[key], row["alpha"], int(row["rank"]), row[EXPECTED])
            )
    return candidates


def recommend(family: list[Candidate], n_holdout: int, needed: int) -> Candidate:
    """Of one α, the lowest error expected on new samples; fewer genes win a near tie.

    Where there are covariates, it is the panel that holds them.

    Only ranking samples are seen. They also tell whether missing values would leave a feature the
    `needed` protected samples in a holdout of this many.
    """

    def fitness(candidate: Candidate) -> tuple[bool, bool, bool]:
        share = candidate.feature.called
        at_least = n_holdout * share - 2 * np.sqrt(n_holdout * share * (1 - share))
        feature = candidate.feature
        return at_least >= needed, feature.exportable, feature.kind.covariates is not None

    def simplicity(candidate: Candidate) -> tuple[int, bool, float, int]:
        feature = candidate.feature
        return len(feature.rows), not feature.kind.by_value, candidate.error, candidate.rank

    best = max(map(fitness, family))
    family = [each for each in family if fitness(each) == best]
    lowest = min(each.error for each in family)
    return min((each for each in family if each.error <= lowest + _NEAR_TIE), key=simplicity)
