"""Choosing one row for a gene that has several, as an array's probes are."""

from collections.abc import Sequence

import numpy as np

from npgene.arrays import Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.matrix import dense, zero_filled
from npgene.cohort.prepared import as_given


def best_rows(cohort: Cohort, names: Sequence[str]) -> Ints:
    """Each name's row, or −1. Of several, the one with the highest mean over the cohort's samples.

    That is WGCNA's MaxMean rule. It sees no label, and does not depend on the order of the rows.
    """
    rows = cohort.finder.rows(names)
    doubtful = np.flatnonzero((rows < 0) | cohort.repeated[rows]).tolist()
    choices = {i: found for i in doubtful if (found := cohort.finder.all_rows(names[i]))}
    if choices:
        merits = _merits(cohort, np.unique(np.concatenate(list(choices.values()))))
        for i, found in choices.items():
            rows[i] = max(found, key=merits.__getitem__)
    return rows


def _merits(cohort: Cohort, rows: Ints) -> dict[int, tuple[bool, float, float]]:
    """Whether a row has most of its values, their mean and, to settle a tie, their mean square."""
    merits: dict[int, tuple[bool, float, float]] = {}
    for places, block in as_given(cohort).pieces(rows):
        filled, counts = zero_filled(block)
        values, mostly_present = dense(filled), counts > len(cohort.samples) / 2
        means = values.sum(axis=1) / counts.clip(1)
        squares = np.square(values).sum(axis=1) / counts.clip(1)
        merits |= zip(rows[places], zip(mostly_present, means, squares, strict=True), strict=True)
    return merits
