"""The features to certify, each fitted to all ranking samples, and the one to recommend."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Floats, Ints
from npgene.certify.moving import other_class
from npgene.certify.reference import Usual
from npgene.rank.kinds import Kind
from npgene.rank.settings import EXPECTED
from npgene.scorers.functions import ScoreFunction

_NEAR_TIE = 0.01  # in expected error


@dataclass(frozen=True, eq=False)
class Feature:
    name: Any
    kind: Kind
    scorer: str
    rows: Ints  # of the genes that are scored

    def values(self) -> Floats:
        """Ranking samples × genes."""
        return self.kind.study.ranking.samples_by_genes(self.rows)

    @cached_property
    def function(self) -> Any:
        return self.kind.fit(self.scorer, self.values(), self.kind.study.ranking.units.other)

    @cached_property
    def other_class(self) -> list[Usual]:
        return other_class(self.values()[self.kind.study.ranking.units.other])

    @cached_property
    def called(self) -> float:
        """The share of the protected ranking samples that would get a call."""
        protected = self.values()[~self.kind.study.ranking.units.other]
        return float(np.mean(~np.isnan(self.scores(protected))))

    def scores(self, values: Floats) -> Floats:
        """NaN for a sample that would get no call."""
        scores = self.function.score(values)
        return scores if self.exportable else np.where(np.isnan(values).any(axis=1), np.nan, scores)

    @property
    def exportable(self) -> bool:
        return isinstance(self.function, ScoreFunction)


@dataclass(frozen=True)
class Candidate:
    feature: Feature
    alpha: float
    rank: int
    error: float  # expected on new samples


def candidates_in(tables: dict[Kind, pd.DataFrame]) -> list[Candidate]:
    """The wanted rows of each kind's table that have a rank."""
    feature = cache(lambda kind, name, scorer: Feature(name, kind, scorer, kind.rows(name)))
    return [
        Candidate(
            feature(kind, row["feature"], row["scorer"]),
            row["alpha"],
            int(row["rank"]),
            row[EXPECTED],
        )
        for kind, table in tables.items()
        for row in kind.wanted(table).dropna(subset="rank").to_dict("records")
    ]


def recommend(family: list[Candidate], n_holdout: int, needed: int) -> Candidate:
    """Of one α, the lowest error expected on new samples; fewer genes win a near tie.

    Only ranking samples are seen. They also tell whether missing values would leave a feature the
    `needed` protected samples in a holdout of this many.
    """

    def able(feature: Feature) -> tuple[bool, bool]:
        called = feature.called
        return n_holdout * called - 2 * np.sqrt(
            n_holdout * called * (1 - called)
        ) >= needed, feature.exportable

    fitness = [able(each.feature) for each in family]
    family = [each for each, fit in zip(family, fitness, strict=True) if fit == max(fitness)]
    lowest = min(each.error for each in family)
    tied = [each for each in family if each.error <= lowest + _NEAR_TIE]
    return min(
        tied,
        key=lambda each: (
            len(each.feature.rows),
            not each.feature.kind.by_value,
            each.error,
            each.rank,
        ),
    )
