"""The size of a library of counts, by the median of ratios (Anders and Huber, 2010).

A sample's total follows its few most abundant genes: where those differ between the classes, every
other gene seems to. The median of its ratios to a reference does not.
"""

from dataclasses import replace

import numpy as np

from npgene.arrays import Floats, Ints
from npgene.cohort.cohort import Cohort, RatioReference
from npgene.cohort.independence import look_like_cells
from npgene.cohort.matrix import Matrix, dense, gene_blocks
from npgene.cohort.scales import scale_of
from npgene.errors import InputError
from npgene.stats.robust import row_medians

RATIOS, LIBRARY = METHODS = "ratios", "library"

# A reference gene has counts in nearly all training samples. DESeq2 asks for all of them, which
# leaves few genes in a large cohort.
_DETECTED = 0.95
_FEWEST_GENES = 10
# Of the genes with any count, bulk samples have about a third in all, and cells under a hundredth.
_LEAST_SHARE = 0.05
_MOST_GENES = 5000  # the most abundant; their median is within about 1% of that of all
_VALUES_AT_ONCE = 1 << 25  # a limit on memory


class Normaliser:
    """Gives a decoded cohort its library sizes. Studies with the same training rows share them."""

    def __init__(self, cohort: Cohort, method: str | None) -> None:
        """Without a `method`, it is the ratios wherever they can work."""
        self.cohort, self._method = cohort, method
        self._fitted: dict[bytes, Cohort] = {}
        parts = cohort.parts.values() or [cohort]
        self._counts = np.repeat(
            [scale_of(part.reading).counts for part in parts], [len(part.samples) for part in parts]
        )
        if method and not self._counts.any():
            raise InputError("`normalise` is for counts. Leave it out, or say `scale: counts`.")

    def fitted_to(self, *choices: Ints) -> Cohort:
        """With a reference from the first of these lists of rows that has any counts."""
        rows = next((own for each in choices if len(own := each[self._counts[each]])), None)
        if rows is None or self._method == LIBRARY:
            return self.cohort
        if rows.tobytes() not in self._fitted:
            self._fitted[rows.tobytes()] = self._fit(rows)
        return self._fitted[rows.tobytes()]

    def _fit(self, rows: Ints) -> Cohort:
        wanted = self._method == RATIOS or _suits_ratios(self.cohort, rows)
        reference = _reference(self.cohort, rows) if wanted else None
        if reference is not None:
            return with_size_factors(self.cohort, reference)
        if self._method == RATIOS:
            raise InputError(
                f"`normalise: ratios` needs {_FEWEST_GENES} genes that have counts in nearly every "
                "sample. Use `normalise: library`."
            )
        return self.cohort


def check_method(method: object) -> None:
    if method not in (None, *METHODS):
        raise InputError(f"`normalise` must be {RATIOS!r} or {LIBRARY!r}, not {method!r}.")


def with_size_factors(cohort: Cohort, reference: RatioReference) -> Cohort:
    """Each sample's total becomes that of a library of the reference's make-up at its depth."""
    n, step = len(cohort.samples), max(_VALUES_AT_ONCE // len(reference.rows), 1)
    parts = [slice(start, min(start + step, n)) for start in range(0, n, step)]
    totals = np.concatenate([_median_ratios(cohort.matrix, reference, part) for part in parts])
    return replace(cohort, totals=totals, ratios=reference)


def _median_ratios(matrix: Matrix, reference: RatioReference, samples: slice) -> Floats:
    """Over the genes that a sample has a count of, and so the same whatever its company."""
    order = np.argsort(reference.rows)
    ratios = np.empty((samples.stop - samples.start, len(order)), np.float32)
    step = max((1 << 20) // matrix.shape[1], 1)
    for start in range(0, len(order), step):
        places = order[start : start + step]
        rows, back = np.unique(reference.rows[places], return_inverse=True)
        counts = dense(matrix.read(rows)[:, samples])[back]
        with np.errstate(over="ignore"):  # where the values are no counts
            ratios[:, start : start + step] = (counts / reference.shares[places, None]).T
    ratios[~((ratios > 0) & np.isfinite(ratios))] = np.nan
    return row_medians(ratios)


def _suits_ratios(cohort: Cohort, rows: Ints) -> bool:
    parts = cohort.parts_of(rows).values()
    if any(map(look_like_cells, parts)):
        return False
    detected = np.ravel((cohort.probe[:, rows] > 0).mean(axis=1))
    return bool((detected >= _DETECTED).sum() >= _LEAST_SHARE * (detected > 0).sum())


def _reference(cohort: Cohort, rows: Ints) -> RatioReference | None:
    """The geometric mean of each usable gene's share of a library, in these samples."""
    log_shares = np.full(len(cohort.genes), -np.inf)
    log_totals = np.log(cohort.totals[rows])
    for genes in gene_blocks(cohort.matrix):
        block = cohort.matrix.read(genes)[:, rows]
        usable = np.flatnonzero((block > 0).sum(axis=1) >= _DETECTED * len(rows))
        counts = dense(block[usable])
        seen = (counts > 0) & np.isfinite(counts)
        logs = np.log(np.where(seen, counts, 1), dtype=np.float64) - seen * log_totals
        log_shares[genes.start + usable] = logs.sum(axis=1) / seen.sum(axis=1).clip(1)
    log_shares[cohort.not_genes | cohort.repeated] = -np.inf
    best = np.sort(np.argsort(-log_shares, kind="stable")[:_MOST_GENES])
    best = best[np.isfinite(log_shares[best])]
    if len(best) < _FEWEST_GENES:
        return None
    shares = [float(f"{share:.4g}") for share in np.exp(log_shares[best]).tolist()]
    return RatioReference(best, np.array(shares))
