"""How observed errors compare with those of permuted labels and of random gene sets."""

import numpy as np

from npgene.arrays import Floats, Ints

# A limit on cost: above `_EXACT_SIZES` genes, random sets come in sizes that grow by this factor,
# so each stands for real ones within about 12% of its size.
_SIZE_STEP = 1.25
_EXACT_SIZES = 10


def q_values(observed: Floats, null: Floats) -> Floats:
    """Permutation q-values of ascending losses, from features × permutations of null losses.

    This is the plug-in false discovery rate with a pooled null, made monotone.
    """
    observed = observed.astype(null.dtype)
    by_chance = np.searchsorted(np.sort(null, axis=None), observed, "right")
    found = np.searchsorted(observed, observed, "right")
    rates = (1 + by_chance) / (null.shape[1] * found)
    return np.minimum(np.minimum.accumulate(rates[::-1])[::-1], 1)


def random_set_p(losses: Floats, sizes: Ints, random_losses: Floats, random_sizes: Ints) -> Floats:
    """(1 + random sets of about a set's size with a loss as low) / (1 + their number)."""
    p = np.full(len(losses), np.nan)
    drawn = np.unique(random_sizes)
    for size in np.unique(size_class(sizes)) if len(drawn) else []:
        # The largest random sets are smaller than their class where genes run out.
        theirs = np.sort(random_losses[random_sizes == min(size, drawn[-1])])
        ours = size_class(sizes) == size
        p[ours] = (1 + np.searchsorted(theirs, losses[ours], "right")) / (1 + len(theirs))
    return p


def size_class(sizes: Ints) -> Ints:
    """The size of the random sets that sets of these sizes are compared with."""
    steps = np.round(np.log(np.maximum(sizes, 1)) / np.log(_SIZE_STEP))
    return np.where(sizes <= _EXACT_SIZES, sizes, np.round(_SIZE_STEP**steps)).astype(np.int64)


def effective_dimensions(residuals: Floats) -> float:
    """How many independent genes these samples × genes are worth.

    It is Satterthwaite's degrees of freedom, tr(C)² / tr(C²), less the part that noise adds to C.
    """
    n, genes = residuals.shape
    products = (residuals.T @ residuals if genes <= n else residuals @ residuals.T) / n
    total = np.trace(products) ** 2
    return max(min(total / max(np.square(products).sum() - total / n, 1e-9), genes), 1)


def chi_squared_over_df(df: float, deviate: float) -> float:
    """The quantile that answers to this normal deviate, by Wilson and Hilferty's approximation."""
    variance = 2 / (9 * df)
    return (1 - variance + deviate * np.sqrt(variance)) ** 3
