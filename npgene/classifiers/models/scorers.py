"""The ranking's gene and gene-set scorers, as scikit-learn estimators."""

from typing import Any

from npgene.arrays import Bools, Floats
from npgene.classifiers.models.base import BaseModel, ProbabilityModel
from npgene.errors import InputError
from npgene.scorers.registry import compiled, one_gene_only


class ScorerModel(BaseModel):
    """The scorer called `name`, on the features as they are given."""

    standardise = False

    def __init__(self, name: str) -> None:
        self.name = name

    def _learn(self, X: Floats, other: Bools) -> None:
        scorer = compiled(self.name, "gene_sets") or compiled(self.name, "genes")
        self.scorer_ = scorer.fit(X, other)

    def _score(self, X: Floats) -> Floats:
        return self.scorer_.score(X)

    def _prepare(self, X: Floats) -> Floats:
        return X

    def _read(self, X: Any, reset: bool) -> Floats:
        values = super()._read(X, reset)
        if one_gene_only(self.name) and values.shape[1] > 1:
            raise InputError(
                f"{self.name!r} scores one gene, and X has {values.shape[1]:,} columns. Give one "
                "column, or use a learner for several, such as 'lda'."
            )
        return values


class LikelihoodRatioModel(ScorerModel, ProbabilityModel):
    """A scorer that gives a log likelihood ratio, to which the log prior odds are added."""

    def _score(self, X: Floats) -> Floats:
        return super()._score(X) + self.prior_log_odds_
