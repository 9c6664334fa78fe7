"""What the criteria need to know of α, δ and the costs, tabulated by the held-out count."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy  # loads `special` on first use

from npgene.arrays import Floats, Ints
from npgene.stats.order_statistics import min_sample_size, rank_threshold

# Places along a result's last axis: the number of splits, then sums over them. From TYPE2 on,
# each α has its type II error and the umbrella's.
SPLITS, AUC, CLASSICAL, COST, TYPE2 = range(5)

# Order statistics that together weigh less than this are skipped.
_NEGLIGIBLE = 1e-6


class Targets(NamedTuple):
    fewest: int  # the held-out protected count of `tables[0]`
    reach: int  # no criterion looks past so many of the highest protected samples
    tables: Ints  # count × α × (start in `weights`, window, type I errors that the umbrella allows)
    weights: Floats  # for d = 0..window, that of all but the d highest order statistics
    rests: Floats  # the sum of `weights` from each d on
    costs: Floats  # of a protected and of an other sample; NaN where none are given


@lru_cache(maxsize=16)
def tabulate(
    fewest: int,
    most: int,
    alphas: tuple[float, ...],
    delta: float,
    costs: tuple[float, float] | None,
) -> Targets:
    """Targets for splits that hold out between `fewest` and `most` protected samples."""
    tables = np.empty((most - fewest + 1, len(alphas), 3), np.int32)
    weights, start = [], 0
    for a, alpha in enumerate(alphas):
        needed = min_sample_size(alpha, delta)
        for n in range(fewest, most + 1):
            allowed = n - rank_threshold(n, alpha, delta) if n >= needed else -1
            shape = (n + 1) * alpha, (n + 1) * (1 - alpha)
            window = int(n * scipy.special.betainccinv(*shape, _NEGLIGIBLE)) + 1
            weights.append(np.append(scipy.special.betaincc(*shape, np.arange(window) / n), 0))
            tables[n - fewest, a] = start, window, allowed
            start += window + 1
    rests = [np.cumsum(each[::-1])[::-1] for each in weights]
    return Targets(
        fewest=fewest,
        reach=int(max(tables[..., 1].max(), tables[..., 2].max() + 1)),
        tables=tables,
        weights=np.concatenate(weights, dtype=np.float32),
        rests=np.concatenate(rests, dtype=np.float32),
        costs=np.array(costs or (np.nan, np.nan), float),
    )
