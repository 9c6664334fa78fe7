"""A contrast's panel, as users get it and as certification does."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.in_memory import cohort_from
from npgene.cohort.labels import one_or_more
from npgene.cohort.names import repeated
from npgene.cohort.preparation import Preparation
from npgene.cohort.scales import scaled
from npgene.cohort.units import Units
from npgene.errors import InputError, listing
from npgene.panel.selection import PanelPlan, select
from npgene.parallel import one_blas_thread, thread_count
from npgene.rank.kinds import Kind
from npgene.rank.settings import EXPECTED
from npgene.rank.study import Study
from npgene.scorers.functions import Clipped


@dataclass(frozen=True, eq=False)
class PanelTables:
    """A panel without how its input is prepared, which takes passes over the cohort to describe."""

    members: pd.DataFrame
    curve: pd.DataFrame = field(repr=False)
    most_missing: int = field(repr=False)

    @property
    def genes(self) -> list[Any]:
        return self.members["gene"].tolist()

    @property
    def function(self) -> Clipped:
        weights, low, high, fill = self.members[["weight", "low", "high", "fill"]].to_numpy().T
        return Clipped(weights, low, high, fill, self.most_missing)


@dataclass(frozen=True, eq=False)
class Panel(PanelTables):
    """A few genes and their weighted sum.

    Attributes
    ----------
    genes
        Their names.
    members
        A row per gene. The score is the sum of `weight` times the prepared value, brought within
        `low` and `high`, or `fill` where it is missing.
    curve
        A row per α and size, with the cross-validated `expected_type2_error`.
    """

    preparation: Preparation = field(repr=False)

    def score(self, X: Any) -> Floats:
        """One value per row of X, higher for the other class. X is as it was for `select_panel`."""
        stored = self.preparation
        cohort = cohort_from(X, stored.layer if hasattr(X, "obs") else None, "other", {})
        cohort = scaled(cohort, stored.scale, stored.zeros_missing)
        rows = rows_of(cohort, self.genes, "The panel")
        return self.function.score(
            stored.matrix(cohort, Units.each(len(cohort.samples))).samples_by_genes(rows)
        )


class Panels(Kind):
    """The kind of feature of which a contrast has one."""

    name, section, plural = "panel", "panel", "panels"

    def __init__(self, study: Study, panel: PanelTables | None = None) -> None:
        self.study, self._threads = study, 1
        if panel is not None:
            self.panel = panel

    @cached_property
    def plan(self) -> PanelPlan:
        cohort, options = self.study.cohort, self.study.options[self.section]
        include = np.unique(rows_of(cohort, one_or_more(options["include"]), "`include`"))
        candidates = ~cohort.not_genes & ~repeated(cohort.genes)  # a rule must name its genes
        if (listed := options.get("candidates")) is not None:
            rows = cohort.finder.rows(one_or_more(listed))
            if (rows < 0).all():
                rows_of(cohort, one_or_more(listed), "`candidates`")
            candidates &= np.isin(np.arange(len(candidates)), rows)
        limits = options["size"], options["max_size"]
        return PanelPlan(*limits, include, candidates, self.study.settings.max_missing)

    @cached_property
    def panel(self) -> PanelTables:
        study, alphas = self.study, self.study.settings.alphas
        with one_blas_thread():
            found = select(study.ranking, self.plan, alphas, study.settings.seed, self._threads)
        function, cohort = found.function, study.cohort
        members = {"gene": cohort.genes[found.rows]}
        members |= {} if cohort.symbols is None else {"symbol": cohort.symbols[found.rows]}
        members |= {
            "weight": function.weights,
            "low": function.low,
            "high": function.high,
            "fill": function.fill,
        }
        members |= {
            "direction": np.where(function.weights < 0, "higher", "lower"),
            "importance": found.importance.round(3),
            "chosen": found.chosen,
            "stand_ins": [", ".join(cohort.labels(rows)) or None for rows in found.stand_ins],
        }
        curve = {
            "alpha": np.repeat(alphas, len(found.sizes)),
            "size": np.tile(found.sizes, len(alphas)),
            EXPECTED: found.errors.ravel().round(6),
            "standard_error": found.margins.ravel().round(6),
            "auc": np.tile(found.aucs, len(alphas)).round(6),
            "selected": np.tile(found.sizes == len(found.rows), len(alphas)),
        }
        return PanelTables(pd.DataFrame(members), pd.DataFrame(curve), function.most_missing)

    def for_new_samples(self) -> Panel:
        panel = self.panel
        return Panel(panel.members, panel.curve, panel.most_missing, self.study.preparation)

    def rank(self, threads: int | None) -> pd.DataFrame:
        self._threads = thread_count(threads)
        settings, curve = self.study.settings, self.panel.curve
        resolved = [settings.resolves(a, self.study.ranking.units.sizes[0]) for a in curve["alpha"]]
        return curve[curve["selected"] & np.array(resolved)].assign(
            feature="panel", rank=1, scorer="panel"
        )

    def wanted(self, table: pd.DataFrame) -> pd.DataFrame:
        return table

    def rows(self, feature: Any) -> Ints:
        return self.study.cohort.genes.get_indexer(self.panel.genes)

    def fit(self, scorer: str, X: Floats, other: Bools) -> Clipped:
        return self.panel.function


def rows_of(cohort: Cohort, genes: Iterable[Any], who: str) -> Ints:
    rows = cohort.finder.rows(genes := list(genes))
    if (rows < 0).any():
        raise InputError(
            f"{who} names {listing(np.array(genes, object)[rows < 0])}, which the input lacks. "
            f"Its genes are named like {listing(cohort.genes[:2])}."
        )
    return rows
