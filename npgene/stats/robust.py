"""Summaries of values among which some are missing."""

import numpy as np

from npgene.arrays import Bools, Floats

_OUTLYING = 3.5  # times a gene's median absolute deviation, in half of the genes
_FEWEST_SAMPLES, _FEWEST_GENES = 8, 15  # to judge that by


def row_medians(values: Floats) -> Floats:
    """Of each row's values that are not NaN; 0 if it has none."""
    if not values.shape[1]:
        return np.zeros(len(values))
    ordered = np.sort(values, axis=1)  # with NaN last
    seen = (~np.isnan(values)).sum(axis=1)
    middle_two = np.column_stack([np.maximum(seen - 1, 0), seen]) // 2
    middle = np.take_along_axis(ordered, middle_two, 1).astype(np.float64)
    return np.nan_to_num(middle.mean(axis=1))


def means(values: Floats, axis: int) -> Floats:
    """Of the values that are not NaN; 0 where there are none."""
    present = ~np.isnan(values)
    return np.where(present, values, 0).sum(axis) / present.sum(axis).clip(1)


def outlying(values: Floats) -> Bools:
    """Which of these samples × genes lie far from the rest in most genes, as failed ones do."""
    deviations = np.abs(values - row_medians(values.T))
    usual = row_medians(deviations.T)
    if len(values) < _FEWEST_SAMPLES or (usual > 0).sum() < _FEWEST_GENES:
        return np.zeros(len(values), bool)
    return row_medians(deviations[:, usual > 0] / usual[usual > 0]) > _OUTLYING
