"""What a file's values are, and whether they can be what `scale` says."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from npgene.arrays import Floats, Ints
from npgene.cohort.cohort import Cohort, Reading
from npgene.cohort.matrix import (
    JoinedMatrix,
    MappedMatrix,
    gene_blocks,
    library_sizes,
    stored,
    zero_filled,
)
from npgene.errors import InputError, about, listing


class Scale(NamedTuple):
    unit: str  # of the prepared values; empty if they are used as they are
    counts: bool = False  # then they are divided by the library size

    def unit_with(self, ratios: bool) -> str:
        """Where a library's size is from the median of ratios, or else its total."""
        return "log2(normalised CPM + 1)" if self.counts and ratios else self.unit


SCALES = {
    "counts": Scale("log2(CPM + 1)", counts=True),
    "log_counts": Scale("log2(CPM + 1)", counts=True),
    "linear": Scale("log2(value + 1)"),
    "log": Scale(""),
    "other": Scale(""),
}

# The limits below part kinds of data that lie far apart. None was tuned on a benchmark.
_HIGHEST_LOG = 50  # above log2 of any count or intensity
_ENOUGH = 100  # values to judge by
_DEPTH_RATIO = 1.3  # of two classes' library sizes; beyond it, depth shows in most genes


def scale_of(reading: Reading) -> Scale:
    return SCALES[reading.scale or "other"]


def decoded(cohort: Cohort) -> Cohort:
    """With logged counts as counts again, and an intensity of 0 as a missing value."""
    if cohort.parts:
        parts = {name: decoded(part) for name, part in cohort.parts.items()}
        return replace(
            cohort,
            matrix=JoinedMatrix(tuple(part.matrix for part in parts.values())),
            totals=np.concatenate([part.totals for part in parts.values()]),
            parts=parts,
        )
    reading = judged_reading(cohort)
    if reading.scale == "log_counts":
        matrix = MappedMatrix(cohort.matrix, _unlogged)
        totals = library_sizes(matrix, np.arange(len(cohort.genes)))
        return replace(cohort, matrix=matrix, totals=totals, reading=reading)
    if reading.zeros_missing:
        matrix = MappedMatrix(cohort.matrix, lambda values: np.where(values == 0, np.nan, values))
        return replace(cohort, matrix=matrix, reading=reading)
    return cohort  # itself, with what it has cached


def judged_reading(cohort: Cohort) -> Reading:
    """The cohort's reading, with what 0 means settled."""
    if cohort.reading.zeros_missing is not None:
        return cohort.reading
    return replace(cohort.reading, zeros_missing=_zeros_are_missing(cohort))


def check_scale(cohort: Cohort) -> None:
    """Refuse a scale that the values plainly do not have, and name the one that fits."""
    scale = cohort.reading.scale
    if scale is None:
        return
    if not isinstance(scale, str) or scale not in SCALES:
        raise InputError(f"`scale` must be one of {listing(SCALES)}, not {scale!r}.")
    if found := contradiction(cohort, scale):
        choices = "" if found.fits == "other" else f"`scale: {found.fits}`, or "
        raise InputError(
            f"The values contradict `scale: {scale}`: {found.why}. Use {choices}`scale: other` to "
            "take them as they are."
        )


class Contradiction(NamedTuple):
    why: str
    fits: str  # the scale that the values do have


def contradiction(cohort: Cohort, scale: str, enough: int = _ENOUGH) -> Contradiction | None:
    """Why the values cannot have this scale, if they cannot and there are `enough` to tell."""
    highest = 0.0
    for genes in gene_blocks(cohort.matrix) if SCALES[scale].unit else []:
        block = cohort.matrix.read(genes)
        if cohort.not_genes[genes].any():
            block = block * ~cohort.not_genes[genes, None]
        if (negative := stored(block) < 0).any():
            row, column = (places[0] for places in (block < 0).nonzero())
            gene, sample = cohort.genes[genes][row], cohort.samples.index[column]
            value = stored(block)[negative][0]
            return Contradiction(f"gene {gene!r} is {value:g} in sample {sample!r}", "log")
        highest = np.fmax.reduce(stored(block), axis=None, initial=highest)
    if scale == "other" or len(values := _some_values(cohort)) < enough:
        return None
    if scale in ("log", "log_counts"):
        return _against_logarithms(cohort, values)
    if (values % 1 == 0).mean() >= 0.5:
        return None
    fractions = f"fractions up to {highest:.3g}"
    # Unlogged values have a long tail, and logarithms do not.
    if 3 < highest < min(_HIGHEST_LOG, 20 * float(np.median(values))):
        fits = "log_counts" if _are_logged_counts(values) else "log"
        return Contradiction(f"they look like logarithms, being {fractions}", fits)
    if scale == "counts" and highest <= 3:
        return Contradiction(f"they are {fractions}", "linear")
    return None


def check_depth(cohort: Cohort, classes: dict[str, Ints]) -> None:
    """Refuse to take counts as they are where one class's libraries are deeper throughout."""
    start = 0
    for name, part in cohort.parts.items():
        end = start + len(part.samples)
        own = {key: rows[(start <= rows) & (rows < end)] - start for key, rows in classes.items()}
        with about(f"Cohort {name!r}"):
            check_depth(part, own)
        start = end
    if cohort.reading.scale not in (None, "log", "linear") or not all(map(len, classes.values())):
        return
    if len(values := _some_values(cohort)) < _ENOUGH:
        return
    logged = _are_logged_counts(values)
    if not logged and not _are_counts(values):
        return
    block = zero_filled(cohort.probe)[0]
    if logged:
        stored(block)[:] = _unlogged(stored(block))
    means = np.array([block[:, rows].mean(axis=1) for rows in classes.values()])
    first, second = means[:, means.min(axis=0) > 0]
    if len(first) < 30:  # too few genes to show a library's size
        return
    ratio = np.median(first / second)
    if (times := max(ratio, 1 / ratio)) > _DEPTH_RATIO:
        deeper = list(classes)[int(ratio < 1)]
        what, fits = ("logged counts", "log_counts") if logged else ("counts", "counts")
        raise InputError(
            f"The values are {what}, and a typical gene has {times:.2g} times as many in "
            f"{deeper!r}, so every gene would differ. "
            f"Use `scale: {fits}`, or `scale: other` to take them as they are."
        )


def _against_logarithms(cohort: Cohort, values: Floats) -> Contradiction | None:
    whole = (values % 1 == 0).mean()
    high = (cohort.probe > _HIGHEST_LOG).sum(axis=0)
    positive = (cohort.probe > 0).sum(axis=0)
    unlogged = cohort.samples.index[(high >= 3) & (high > positive / 50)]
    if len(unlogged):
        why = f"no logarithm is as high as some in the samples {listing(unlogged, 2)}"
        if values.min() < 0:
            return Contradiction(why, "other")
        return Contradiction(why, "counts" if whole > 0.5 else "linear")
    if whole == 1 and values.min() > 0:
        return Contradiction("all are whole numbers", "counts")
    return None


def _some_values(cohort: Cohort) -> Floats:
    """Up to about 20,000, without the zeros, which are zero on most scales."""
    values = stored(cohort.probe).ravel("K")
    step = len(values) // 20_000 | 1  # odd, so as not to follow every second sample
    values = values[::step]
    return values[np.isfinite(values) & (values != 0)].astype(np.float64)


def _unlogged(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.expm1(values * np.log(2))


def _are_counts(values: Floats) -> bool:
    """Whole numbers that are too large for grades or genotypes, and too small for intensities."""
    whole = (values == np.floor(values)).all()
    return bool(whole and values.min() >= 0 and values.max() >= 200 and np.median(values) <= 1e5)


def _are_logged_counts(values: Floats) -> bool:
    """The low values, whose digits suffice to tell, are logarithms of whole numbers."""
    counts = _unlogged(values[(values < 8) & (values != np.floor(values))])
    return len(counts) >= 30 and bool((np.abs(counts - counts.round()) < 0.1).mean() > 0.95)


def _zeros_are_missing(cohort: Cohort) -> bool:
    """Label-free intensities are either 0 or far above it."""
    scale = cohort.reading.scale
    if scale not in (None, "linear", "log"):
        return False
    if not isinstance(cohort.probe, np.ndarray) or cohort.probe.all():
        return False
    if len(values := _some_values(cohort)) < _ENOUGH:
        return False
    low, high = np.quantile(values, [0.002, 0.998])
    return bool(low > 10 if scale == "log" else low > 200 and high > 50 * low)
