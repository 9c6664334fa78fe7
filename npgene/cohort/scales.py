"""What a file's values are, and whether they can be what `scale` says."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from npgene.arrays import Floats, Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.matrix import MappedMatrix, gene_blocks, library_sizes, stored, zero_filled
from npgene.errors import InputError, listing


class Scale(NamedTuple):
    unit: str  # of the prepared values; empty if they are used as they are
    counts: bool = False  # then they are divided by the library size


SCALES = {
    "counts": Scale("log2(CPM + 1)", counts=True),
    "log_counts": Scale("log2(CPM + 1)", counts=True),
    "linear": Scale("log2(value + 1)"),
    "log": Scale(""),
    "other": Scale(""),
}
_HIGHEST_LOG = 50  # above log2 of any count or intensity
_ENOUGH = 100  # values to judge by
_DEPTH_RATIO = 1.3


def scaled(cohort: Cohort, scale: str | None, zeros_missing: bool | None = None) -> Cohort:
    """With logged counts as counts again, and an intensity of 0 as a missing value."""
    if scale is not None and scale not in SCALES:
        raise InputError(f"`scale` must be one of {listing(SCALES)}, not {scale!r}.")
    if scale == "log_counts":
        matrix = MappedMatrix(cohort.matrix, _unlogged)
        return replace(
            cohort, matrix=matrix, totals=library_sizes(matrix, np.arange(len(cohort.genes)))
        )
    if _zeros_are_missing(cohort, scale) if zeros_missing is None else zeros_missing:
        matrix = MappedMatrix(cohort.matrix, lambda values: np.where(values == 0, np.nan, values))
        return replace(cohort, matrix=matrix, zeros_missing=True)
    return cohort


def check_scale(cohort: Cohort, scale: str | None) -> None:
    """Refuse a scale that the values plainly do not have, and name the one that fits."""
    if scale in SCALES and (found := contradiction(cohort, scale)):
        why, fits = found
        choices = "" if fits == "other" else f"`scale: {fits}`, or "
        raise InputError(
            f"The values contradict `scale: {scale}`: {why}. Use {choices}`scale: other` to take "
            "them as they are."
        )


def contradiction(cohort: Cohort, scale: str) -> tuple[str, str] | None:
    """Why the values cannot have this scale, and the one that they do have."""
    highest = 0.0
    for genes in gene_blocks(cohort.matrix) if SCALES[scale].unit else []:
        block = cohort.matrix.read(genes)
        block = block * ~cohort.not_genes[genes, None] if cohort.not_genes[genes].any() else block
        if (negative := stored(block) < 0).any():
            row, column = (places[0] for places in (block < 0).nonzero())
            gene, sample = cohort.genes[genes][row], cohort.samples.index[column]
            return f"gene {gene!r} is {stored(block)[negative][0]:g} in sample {sample!r}", "log"
        highest = np.fmax.reduce(stored(block), axis=None, initial=highest)
    if scale == "other" or len(values := _telling(cohort)) < _ENOUGH:
        return None
    whole = (values % 1 == 0).mean()
    if scale in ("log", "log_counts"):
        high, seen = (cohort.probe > _HIGHEST_LOG).sum(axis=0), (cohort.probe > 0).sum(axis=0)
        if len(unlogged := cohort.samples.index[(high >= 3) & (50 * high > seen)]):
            fits = "other" if values.min() < 0 else "counts" if whole > 0.5 else "linear"
            return f"no logarithm is as high as some in the samples {listing(unlogged, 2)}", fits
        return ("all are whole numbers", "counts") if whole == 1 and values.min() > 0 else None
    fractions = f"fractions up to {highest:.3g}"
    # Unlogged values have a long tail, and logarithms do not.
    if whole < 0.5 and 3 < highest < min(_HIGHEST_LOG, 20 * float(np.median(values))):
        fits = "log_counts" if _are_logged_counts(values) else "log"
        return f"they look like logarithms, being {fractions}", fits
    small = scale == "counts" and whole < 0.5 and highest <= 3
    return (f"they are {fractions}", "linear") if small else None


def check_depth(cohort: Cohort, scale: str | None, classes: dict[str, Ints]) -> None:
    """Refuse to take counts as they are where one class's libraries are deeper throughout."""
    if scale not in (None, "log", "linear") or len(values := _telling(cohort)) < _ENOUGH:
        return
    logged, whole = _are_logged_counts(values), (values == np.floor(values)).all()
    counts = whole and values.min() >= 0 and values.max() >= 200 and np.median(values) <= 1e5
    if not (logged or counts):
        return
    block, fits = zero_filled(cohort.probe)[0], "log_counts" if logged else "counts"
    if logged:
        stored(block)[:] = _unlogged(stored(block))
    means = np.array([block[:, rows].mean(axis=1) for rows in classes.values()])
    ratios = np.divide(*means[:, means.min(axis=0) > 0])
    if len(ratios) >= 30 and abs(np.log(ratio := np.median(ratios))) > np.log(_DEPTH_RATIO):
        deeper = list(classes)[int(ratio < 1)]
        raise InputError(
            f"The values are {fits.replace('log_', 'logged ')}, and a typical gene has "
            f"{max(ratio, 1 / ratio):.2g} times as many in {deeper!r}, so every gene would differ. "
            f"Use `scale: {fits}`, or `scale: other` to take them as they are."
        )


def _telling(cohort: Cohort) -> Floats:
    """Some of the values, without the zeros, which are zero on most scales."""
    values = stored(cohort.probe).ravel("K")
    values = values[:: len(values) // 20_000 | 1]
    return values[np.isfinite(values) & (values != 0)].astype(np.float64)


def _unlogged(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.expm1(values * np.log(2))


def _are_logged_counts(values: Floats) -> bool:
    counts = _unlogged(values[(values < 8) & (values != np.floor(values))])
    return len(counts) >= 30 and bool((np.abs(counts - counts.round()) < 0.1).mean() > 0.95)


def _zeros_are_missing(cohort: Cohort, scale: str | None) -> bool:
    """Label-free intensities are either 0 or far above it."""
    probe = cohort.probe
    if scale not in (None, "linear", "log") or not isinstance(probe, np.ndarray) or probe.all():
        return False
    if len(values := _telling(cohort)) < _ENOUGH:
        return False
    low, high = np.quantile(values, [0.002, 0.998])
    return bool(low > 10 if scale == "log" else low > 200 and high > 50 * low)
