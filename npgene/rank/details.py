"""What a reader can be shown of one gene or one set, beyond its row in the table."""

from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Floats
from npgene.cohort.matrix import dense
from npgene.rank.study import Study

# Limits on the size of a report: the samples that it shows, the rank up to which a gene has every
# value shown, how many such genes there are over all α, and the sets that have their members shown.
_MOST_SAMPLES = 400
_LAST_RANK_IN_FULL = 100
_GENES_IN_FULL = 200
SETS_IN_FULL = 200
_LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])  # of a box plot


def gene_details(study: Study, table: pd.DataFrame) -> dict[str, Any]:
    """Per gene of the table: five `quantiles` of each class, and the protected class's `cuts` that
    leave each α below and above. The leading genes also have their `values`.
    """
    matrix = study.aligned.thinned(_MOST_SAMPLES)
    other = matrix.units.other
    rows = study.cohort.genes.get_indexer(table["feature"].unique())
    tails = np.ravel([(alpha, 1 - alpha) for alpha in study.settings.alphas])
    figures = np.empty((len(rows), 2 * len(_LEVELS) + len(tails)), np.float32)
    for places, block in matrix.pieces(rows):
        values = dense(block)
        values = np.where(np.isfinite(values), values, np.nan)
        of_protected = _quantiles(values.compress(~other, axis=1), np.r_[_LEVELS, tails])
        of_other = _quantiles(values.compress(other, axis=1), _LEVELS)
        box, cuts = np.split(of_protected, [len(_LEVELS)], axis=1)
        figures[places] = np.column_stack([box, of_other, cuts])

    in_full = (table["rank"] <= _LAST_RANK_IN_FULL).fillna(False)
    leading = table.loc[in_full, "feature"].unique()[:_GENES_IN_FULL]
    values = matrix.samples_by_genes(study.cohort.genes.get_indexer(leading))
    protected_first = np.concatenate([values[~other], values[other]])
    return {
        "figures": pd.DataFrame({str(i): column for i, column in enumerate(figures.T)}),
        "values": pd.DataFrame(protected_first.astype(np.float32), columns=leading),
        "n_protected": int((~other).sum()),
    }


def set_members(study: Study, rows: Any, values: Floats, function: Any) -> list[list[Any]]:
    """Each gene's name, its weight per SD (if the score is a weighted sum), and its direction."""
    other = study.ranking.units.other
    sds = np.array([np.nanstd(gene) for gene in values.T])
    weights = getattr(function, "weights", np.nan) * sds
    names = study.cohort.labels(rows)
    members = []
    for i in np.argsort(-np.abs(weights), kind="stable"):
        weight = None if np.isnan(weights[i]) else round(weights[i], 3)
        higher = np.nanmean(values[~other, i]) > np.nanmean(values[other, i])
        members.append([names[i], weight, "higher" if higher else "lower"])
    return members


def _quantiles(values: Floats, levels: Floats) -> Floats:
    """Rows × levels: the nearest order statistic among each row's values that are not NaN."""
    last = np.maximum((~np.isnan(values)).sum(axis=1, keepdims=True) - 1, 0)
    nearest = (last * levels).round().astype(np.int64)
    return np.take_along_axis(np.sort(values, axis=1), nearest, axis=1)
