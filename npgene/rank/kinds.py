"""The kinds of feature. Each ranks, fits and describes itself; no other code tells them apart."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.gene_sets import GeneSets, match_sets
from npgene.cohort.prepared import Prepared
from npgene.rank.coexpression import unit_rows
from npgene.rank.details import SETS_IN_FULL, gene_details, set_members
from npgene.rank.expected import Leaders
from npgene.rank.genes import measure_genes, survey_genes
from npgene.rank.kind import Kind
from npgene.rank.learned import Learned
from npgene.rank.measured import Measured, Status
from npgene.rank.options import CertifyOptions
from npgene.rank.set_plan import SetOptions
from npgene.rank.sets import measure_sets
from npgene.rank.settings import Settings
from npgene.rank.study import Study
from npgene.rank.table import chance_table, gene_table, set_table
from npgene.scorers.normal_scores import normal_scores
from npgene.scorers.registry import choices, compiled
from npgene.stats.splits import FOLDS

_MOST_REFITTED = 1000  # samples; a limit on time
_MOST_LOOKED_AT = 400  # samples; beyond that a gene's own estimate needs no help


class Ranked(NamedTuple):
    """The ranking of one kind of feature."""

    table: pd.DataFrame
    chance: pd.DataFrame  # as `chance_table` gives it


class RankedKind(Kind):
    """Features that are each measured by themselves, and so can be shared among jobs."""

    def __init__(self, study: Study, scorer: Any) -> None:
        self.study, self.scorer = study, scorer

    def wanted(self, table: pd.DataFrame, options: CertifyOptions) -> pd.DataFrame:
        named = [found for found in map(self.find, options.named) if found is not None]
        leading = (table["rank"] <= options.top).fillna(False)
        return table[leading | table["feature"].isin(named)]

    def ranked(self, measured: Measured) -> Ranked:
        table = self.table(measured)
        n_features = len(table) // len(self.study.settings.alphas)
        return Ranked(
            table, chance_table(measured, n_features, not self.by_value, self.study.settings)
        )

    def fit(self, scorer: str, X: Floats, other: Bools) -> Any:
        kernel = compiled(scorer, self.section)
        return kernel.fit(X, other) if kernel else Learned(self.scorer, X, other)

    def lowest_other(self, scorer: str, rows: Ints, function: Any) -> float | None:
        some = self.study.aligned.thinned(_MOST_REFITTED)
        values, other = some.samples_by_genes(rows), some.units.other
        scores = function.score(values)
        present = ~np.isnan(scores)
        if not (present & other).any() or not (present & ~other).any():
            return None
        if scores[present & other].min() <= np.median(scores[present & ~other]):
            return None  # the classes overlap even in the samples that were fitted
        if not self.by_value:  # one gene's order of the samples owes nothing to their labels
            folds = some.units.strata.folds(FOLDS, self.study.settings.seed)
            for held in (folds == fold for fold in range(FOLDS)):
                scores[held] = self.fit(scorer, values[~held], other[~held]).score(values[held])
        return float(np.nanmin(scores[other]))

    @abstractmethod
    def details(self, table: pd.DataFrame) -> dict[str, Any]:
        """What a report shows of the features in these rows."""

    @abstractmethod
    def find(self, name: Any) -> Any:
        """The feature that a user means by this name, or None."""

    @abstractmethod
    def measure(
        self, studies: Sequence[Study], threads: int, shard: int = 0, shards: int = 1
    ) -> list[Measured]:
        """For each of a contrast's studies, which may share work."""

    @abstractmethod
    def measure_one(self, genes: Prepared, scorer: Any, settings: Settings) -> Measured:
        """Measure the one feature that these genes make up."""

    @abstractmethod
    def table(self, measured: Measured) -> pd.DataFrame: ...


class Genes(RankedKind):
    name, section, plural, by_value = "gene", "genes", "genes", True

    def fit(self, scorer: str, X: Floats, other: Bools) -> Any:
        present = ~np.isnan(X[:, 0])
        return super().fit(scorer, X[present], other[present])

    def measure(
        self, studies: Sequence[Study], threads: int, shard: int = 0, shards: int = 1
    ) -> list[Measured]:
        matrices = [study.adjusted for study in studies]
        return measure_genes(matrices, self.study.settings, self.scorer, threads, shard, shards)

    def measure_one(self, genes: Prepared, scorer: Any, settings: Settings) -> Measured:
        return measure_genes([genes], settings, scorer, 1)[0]

    def table(self, measured: Measured) -> pd.DataFrame:
        return gene_table(
            measured, self.study.cohort, self.scorer, self.study.settings, self._leaders
        )

    def find(self, name: Any) -> Any:
        cohort = self.study.cohort
        return None if (row := cohort.finder.row(name)) < 0 else cohort.genes[row]

    def details(self, table: pd.DataFrame) -> dict[str, Any]:
        return gene_details(self.study, table)

    def _leaders(self, rows: Ints, first_choice: Bools) -> Leaders:
        """These genes' normal scores, centred and of length 1."""
        ranking = self.study.adjusted
        cutoff = choices(self.scorer)[0] == "cutoff"
        some = ranking.thinned(_MOST_LOOKED_AT)
        values, other = some.samples_by_genes(rows).T, some.units.other
        scores = normal_scores(values)
        missing = np.isnan(scores)
        counts = len(other) - np.count_nonzero(missing, axis=1)
        scores[missing] = 0
        scores -= (scores.sum(axis=1) / counts.clip(1)).astype(scores.dtype)[:, None]
        scores[missing] = 0
        scores = unit_rows(scores)
        whole = first_choice & (counts == len(other)) & (cutoff and some is ranking)
        return Leaders(scores, other, whole)

    def rows(self, feature: Any) -> Ints:
        return np.array([self.study.cohort.genes.get_loc(feature)])


class Sets(RankedKind):
    name, section, plural = "set", "gene_sets", "gene sets"

    def __init__(self, study: Study, sets: GeneSets, options: SetOptions) -> None:
        super().__init__(study, options.scorer)
        self.sets, self.options = sets, options

    def measure(
        self, studies: Sequence[Study], threads: int, shard: int = 0, shards: int = 1
    ) -> list[Measured]:
        plan = self.study.cohort.genes, self.sets, self.options, self.scorer, self.study.settings
        return [measure_sets(study.adjusted, *plan, threads, shard, shards) for study in studies]

    def details(self, table: pd.DataFrame) -> dict[str, Any]:
        best, members = table.dropna(subset="rank").sort_values("rank", kind="stable"), {}
        for name in best["feature"].unique()[:SETS_IN_FULL]:
            rows, other = self.rows(name), self.study.ranking.units.other
            values = self.study.aligned.samples_by_genes(rows)
            function = compiled(self.scorer, self.section) and self.fit(self.scorer, values, other)
            members[name] = set_members(self.study, rows, values, function)
        return {"members": list(members.items())}

    def find(self, name: Any) -> Any:
        return name if name in self.sets.table["feature"].tolist() else None

    def measure_one(self, genes: Prepared, scorer: Any, settings: Settings) -> Measured:
        names = pd.RangeIndex(genes.shape[0])
        whole = match_sets({"": {"": names}}, names)
        options = SetOptions(scorer, min_size=1, max_size=len(names), random_sets=0)
        return measure_sets(genes, names, whole, options, scorer, settings, 1)

    def table(self, measured: Measured) -> pd.DataFrame:
        return set_table(measured, self.sets, self.scorer, self.study.settings)

    def rows(self, feature: Any) -> Ints:
        rows = self.sets.members[self.sets.table["feature"].tolist().index(feature)]
        facts = survey_genes(self.study.adjusted.excerpt(rows), self.study.settings.max_missing, 1)
        return rows[facts.status == Status.OK]


def kinds_of(study: Study, sets: GeneSets | None) -> list[RankedKind]:
    """Those that the study's options ask to rank."""
    options = study.options
    kinds: list[RankedKind] = []
    if options.genes:
        kinds.append(Genes(study, options.genes.scorer))
    if options.gene_sets and sets:
        kinds.append(Sets(study, sets, options.gene_sets))
    return kinds
