"""What certification needs of a kind of feature."""

from abc import ABC, abstractmethod
from typing import Any

import pandas as pd

from npgene.arrays import Bools, Floats, Ints
from npgene.rank.options import CertifyOptions
from npgene.rank.study import Study
from npgene.rule.covariates import Covariates


class Kind(ABC):
    name: str  # in the column `kind`
    section: str  # of the config and the registry, and the name of the table
    plural: str
    by_value = False  # whether a rule can be put in terms of expression values
    covariates: Covariates | None = None  # that are added to the genes' score
    study: Study

    @abstractmethod
    def wanted(self, table: pd.DataFrame, options: CertifyOptions) -> pd.DataFrame:
        """The rows to certify, with at least `expected_type2_error` and `scorer`."""

    @abstractmethod
    def rows(self, feature: Any) -> Ints:
        """The genes that a feature's score takes."""

    @abstractmethod
    def fit(self, scorer: str, X: Floats, other: Bools) -> Any:
        """A row's scorer fitted to samples × genes; its `score` takes the same."""

    @abstractmethod
    def lowest_other(self, scorer: str, rows: Ints, function: Any) -> float | None:
        """The other class's lowest out-of-fold score in the ranking samples, if that may matter."""

    def lasting_gap(self) -> float:
        """The share of the classes' gap in the training scores that is there out of fold."""
        return 1
