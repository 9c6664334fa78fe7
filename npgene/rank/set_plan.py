"""Which gene sets are ranked, and how many random sets of which sizes stand beside them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from npgene.arrays import Ints
from npgene.cohort.gene_sets import GeneSets
from npgene.errors import InputError, check_count
from npgene.rank.measured import Status
from npgene.rank.settings import check_scorer

LARGEST_SET = 2000
_SIZE_STEP = 1.25  # a random set stands for real ones within about 12% of its size


@dataclass(frozen=True)
class SetOptions:
    scorer: Any
    min_size: int
    max_size: int
    random_sets: int  # per size

    def __post_init__(self) -> None:
        check_scorer(self.scorer, "set")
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


def size_class(sizes: Ints) -> Ints:
    """The size of the random sets that sets of these sizes are compared with."""
    steps = np.round(np.log(np.maximum(sizes, 1)) / np.log(_SIZE_STEP))
    return np.where(sizes <= 10, sizes, np.round(_SIZE_STEP**steps)).astype(np.int64)
