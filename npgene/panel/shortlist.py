"""Univariate screening: the genes that a panel is chosen from, for each set of training samples."""

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.matrix import dense, gene_blocks
from npgene.cohort.prepared import Prepared
from npgene.errors import InputError
from npgene.panel.plan import NoCandidate, PanelPlan
from npgene.parallel import run_all
from npgene.stats import ties

# A limit on cost, which grows in proportion. `benchmarks.peers` times it.
_SHORTLIST = 1500
# Values that are summed at a time, few enough to stay in the processor's cache. For speed only.
_VALUES_AT_A_TIME = 1 << 17
# A gene whose R² is this high has one value in each class: it is the label under another name.
_LABEL_R_SQUARED = 1 - 1e-5
# In place of an R², these sort after and before every real one.
_UNUSABLE = -1
_INCLUDED = 2


def shortlists(matrix: Prepared, training: Bools, plan: PanelPlan, threads: int) -> list[Ints]:
    """The rows of the genes with the highest R² on the class, ascending, in each training set.

    `training` is sets × samples, and its last set has every sample.
    """
    other = matrix.units.other
    groups = np.concatenate([training & ~other, training & other]).astype(np.float64)

    def screen(genes: slice) -> Floats:
        return _r_squared(*_moments(dense(matrix.read(genes)), groups), groups, plan.max_missing)

    r_squared = np.hstack(run_all(screen, gene_blocks(matrix), threads, "Reading genes"))
    unusable = plan.include[r_squared[-1, plan.include] == _UNUSABLE]
    if len(unusable):
        raise InputError(
            f"`include` names {matrix.cohort.genes[unusable[0]]!r}, which is constant or missing "
            "in too many samples. Leave it out."
        )
    r_squared[:, ~plan.candidates] = _UNUSABLE
    r_squared[:, plan.include] = _INCLUDED
    if (r_squared[-1] == _UNUSABLE).all():
        raise NoCandidate("No gene can join a panel. Widen `candidates`, or set `panel: false`.")
    lists = []
    for of_set in r_squared:
        # Beside 1, R² ties within an absolute tolerance, which it needs where it is 0 on paper.
        best = ties.largest(1 + of_set, _SHORTLIST)
        lists.append(best[of_set[best] != _UNUSABLE])
    return lists


def _moments(block: Floats, groups: Floats) -> tuple[Floats, Floats, Floats]:
    """Counts and sums (groups × genes), and sums of squares (sets × genes).

    `groups` is 1 for a group's samples: every set's protected ones, and then every set's others.
    The sums are float64, since in float32 the BLAS kernel would decide where the shortlist ends.
    """
    counts = np.repeat(groups.sum(axis=1)[:, None], len(block), axis=1)
    sums = np.empty_like(counts)
    sets = np.add(*np.split(groups, 2))
    squares = np.empty((len(sets), len(block)))
    step = max(_VALUES_AT_A_TIME // block.shape[1], 1)
    for start in range(0, len(block), step):
        genes = slice(start, start + step)
        values = block[genes].astype(np.float64).T  # samples × genes
        # Each gene is taken less its first value, so that a large mean cancels no digits.
        if np.isfinite(block[genes]).all():
            values -= values[0].copy()
        else:
            present = np.isfinite(values)
            first = values[present.argmax(axis=0), np.arange(values.shape[1])]
            with np.errstate(invalid="ignore"):
                values = np.where(present, values - first, 0)
            counts[:, genes] = groups @ present.astype(np.float64)
        sums[:, genes] = groups @ values
        squares[:, genes] = sets @ np.square(values, out=values)
    return counts, sums, squares


def _r_squared(
    counts: Floats, sums: Floats, squares: Floats, groups: Floats, max_missing: float
) -> Floats:
    """Sets × genes: the share of the variance that lies between the classes."""
    n_protected, n_other = np.split(counts, 2)
    sum_protected, sum_other = np.split(sums, 2)
    n = n_protected + n_other
    with np.errstate(invalid="ignore", divide="ignore"):
        total = squares - (sum_protected + sum_other) ** 2 / n
        difference = sum_other / n_other - sum_protected / n_protected
        r_squared = difference**2 * n_protected * n_other / n / total

    shares_present = counts / groups.sum(axis=1, keepdims=True).clip(1)
    complete = np.minimum(*np.split(shares_present, 2)) >= 1 - max_missing - 1e-6
    varies = total > ties.TOLERANCE * squares
    return np.where(complete & varies & (r_squared < _LABEL_R_SQUARED), r_squared, _UNUSABLE)
