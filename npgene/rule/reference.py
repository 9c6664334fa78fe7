"""What a rule's own samples look like, to tell samples that are off its scale.

A sample's distance is the median of its absolute z-scores on genes that differ little between the
classes. The limits were set so that the cohorts of `benchmarks.cohorts` keep their calls while the
changes of scale in tests/rule/test_screening.py lose them.
"""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from npgene.arrays import Floats, Ints
from npgene.cohort.matrix import spread_genes
from npgene.cohort.prepared import Prepared

Positive = Annotated[float, Meta(gt=0)]
CentreAndSD = tuple[float, Positive]

FEW = 10  # genes or samples, of which a median is rough
_GENES = 100  # which give a distance to within about 0.08
_CANDIDATES = 2000  # among which those are chosen; a limit on time
_ORDINARY = 0.67  # the median of |z|, for normal values
_LEAST_LIMIT = 1.8
_SHIFT = 1.0  # of a cohort's typical gene, in standard deviations


class Reference(Struct, frozen=True):
    genes: dict[str, CentreAndSD]  # that do not differ between the classes
    own: Annotated[dict[str, CentreAndSD], Meta(min_length=1)]  # the rule's, and their namesakes
    limit: Positive  # on a sample's distance


def excess(z: Floats, limit: float) -> Floats:
    """Each sample's distance over its limit, from samples × genes of z-scores."""
    seen = np.maximum((~np.isnan(z)).sum(axis=1), 1)
    roughness = np.sqrt(np.maximum(1 / seen - 1 / (2 * FEW), 0))
    limits = np.hypot(limit, 6 * roughness)
    wild = (np.abs(z) > 20 * limit).sum(axis=1)  # as if unlogged
    return np.maximum(row_medians(np.abs(z)) / limits, wild / np.maximum(seen / 10, 3))


def cohort_shift(z: Floats, limit: float) -> float:
    """How far the typical gene of these samples × genes has moved, or 0 if that is slight."""
    if len(z) < 2 or z.shape[1] < FEW:
        return 0
    shift = float(np.median(np.abs(row_medians(z.T))))
    slight = np.hypot(np.clip(limit / 2.2, _SHIFT, 1.5), limit / np.sqrt(len(z)))
    return shift if shift > slight else 0


def steady_genes(matrix: Prepared) -> Ints:
    """Well-measured genes that differ little between the classes, and lie far from 0."""
    cohort, other = matrix.cohort, matrix.units.other
    most_values = int(_CANDIDATES * 250 * matrix.entries.mean() / matrix.shape[1])
    genes = spread_genes(matrix, _CANDIDATES, most_values)
    genes = genes[~cohort.not_genes[genes] & ~cohort.repeated[genes]]
    values = matrix.samples_by_genes(genes).T
    missing = np.isnan(values)
    filled = np.where(missing, 0, values)
    classes = np.array([~other, other], float).T
    with np.errstate(invalid="ignore", divide="ignore"):
        sums, counts = filled @ classes, classes.sum(axis=0) - missing @ classes
        means = sums.sum(axis=1) / counts.sum(axis=1)
        deviations = np.where(missing, 0, values - means[:, None])
        sds = np.sqrt(np.einsum("ij,ij->i", deviations, deviations) / counts.sum(axis=1))
        effects = np.abs(np.diff(sums / counts, axis=1)[:, 0]) / sds
        heights = np.abs(means) / sds
    detected = np.count_nonzero(filled, axis=1) / len(other)
    kept = np.flatnonzero(np.isfinite(effects) & (heights < 1e12))  # beyond that, a constant
    if len(kept):
        kept = kept[detected[kept] >= min(0.9, np.quantile(detected[kept], 0.75))]
        kept = kept[effects[kept] <= max(0.5, np.median(effects[kept]))]
    highest = np.argsort(-heights[kept], kind="stable")[:_GENES]
    return np.sort(genes[kept[highest]])


def centres_and_sds(values: Floats) -> Floats:
    """2 × genes: the medians and SDs of samples × genes. A constant's SD is its size, or 1."""
    centres, sds = row_medians(values.T), np.zeros(values.shape[1])
    varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
    sds[varies] = np.nanstd(values[:, varies], axis=0)
    return np.array([centres, np.where(varies, sds, np.maximum(np.abs(centres), 1))])


def limit_for(values: Floats, centres: Floats, sds: Floats) -> float:
    """A limit on the distance: the further beyond chance these samples stray, the higher.

    It stays under what another scale would do, which is to move a gene by a fifth of its value or
    by two units of log2, unless the samples themselves come near that.
    """
    high = np.quantile(row_medians(np.abs(values - centres) / sds), 0.98)
    by_chance = _ORDINARY + 1.65 / np.sqrt(max(len(centres), 1))
    rescaled = row_medians((np.minimum(0.22 * np.abs(centres), 2) / sds)[None])[0]
    ceiling = max(_ORDINARY + 5 * (high - _ORDINARY), rescaled)
    return float(max(_LEAST_LIMIT, min(_LEAST_LIMIT + 10 * (high - by_chance), ceiling)))


def row_medians(values: Floats) -> Floats:
    """Of each row's values that are not NaN; 0 if it has none."""
    if not values.shape[1]:
        return np.zeros(len(values))
    ordered = np.sort(values, axis=1)  # with NaN last
    seen = (~np.isnan(values)).sum(axis=1)
    middle_two = np.column_stack([np.maximum(seen - 1, 0), seen]) // 2
    return np.nan_to_num(np.take_along_axis(ordered, middle_two, 1).mean(axis=1))
