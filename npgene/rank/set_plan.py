"""Which gene sets are ranked, and how many random sets of which sizes stand beside them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from npgene.arrays import Ints
from npgene.cohort.gene_sets import GeneSets
from npgene.errors import InputError, check_count
from npgene.rank.measured import Status
from npgene.scorers.registry import entry, one_gene_only

LARGEST_SET = 2000


def check_scorer(scorer: Any) -> None:
    """Refuse what is neither a scorer's name nor a scikit-learn classifier."""
    if not entry(scorer):
        from npgene.classifiers.learners import make_learner

        make_learner(scorer, 0)


@dataclass(frozen=True)
class SetOptions:
    scorer: Any
    min_size: int
    max_size: int
    random_sets: int  # per size

    def __post_init__(self) -> None:
        check_scorer(self.scorer)
        if one_gene_only(self.scorer):
            raise InputError(
                f"{self.scorer!r} scores one gene. For gene sets use 'lda' or a learner."
            )
        check_count("min_size", self.min_size, 1, LARGEST_SET)
        check_count("max_size", self.max_size, self.min_size)
        check_count("random_sets", self.random_sets, 0, 100_000)

    def statuses(self, sets: GeneSets) -> Ints:
        found = sets.table["n_genes_found"].to_numpy()
        limits = [found < self.min_size, found > self.max_size]
        statuses = np.select(limits, [Status.TOO_FEW_GENES, Status.TOO_MANY_GENES], Status.OK)
        if (largest := found[statuses == Status.OK].max(initial=0)) > LARGEST_SET:
            raise InputError(
                f"A gene set has {largest:,} genes, and the limit is {LARGEST_SET:,}. "
                f"Set `max_size` to {LARGEST_SET} or less to leave it out."
            )
        return statuses
