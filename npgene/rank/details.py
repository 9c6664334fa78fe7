"""What a reader can be shown of one gene or one set, beyond its row in the table."""

from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Floats
from npgene.cohort.matrix import dense
from npgene.rank.study import Study

_SAMPLES, _IN_FULL, SETS_IN_FULL = 400, 100, 200
_LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])


def gene_details(study: Study, table: pd.DataFrame) -> dict[str, Any]:
    """Per gene of the table: five `quantiles` of each class, and the protected class's `cuts` that
    leave each α below and above. The leading genes also have their `values`.
    """
    matrix, names = study.ranking.thinned(_SAMPLES), table["feature"].unique()
    rows, other = study.cohort.genes.get_indexer(names), matrix.units.other
    tails = np.ravel([(alpha, 1 - alpha) for alpha in study.settings.alphas])
    figures = np.empty((len(rows), 10 + len(tails)), np.float32)
    for places, block in matrix.pieces(rows):
        values = np.where(np.isfinite(block := dense(block)), block, np.nan)
        first, second = (
            _quantiles(values.compress(~other, axis=1), np.r_[_LEVELS, tails]),
            _quantiles(values.compress(other, axis=1), _LEVELS),
        )
        figures[places] = np.column_stack([first[:, :5], second, first[:, 5:]])
    leading = table.loc[(table["rank"] <= _IN_FULL).fillna(False), "feature"].unique()[
        : 2 * _IN_FULL
    ]
    values = matrix.samples_by_genes(study.cohort.genes.get_indexer(leading)).T
    columns = {str(i): column for i, column in enumerate(figures.T)}
    return {
        "figures": pd.DataFrame(columns),
        "values": pd.DataFrame(
            np.column_stack([values[:, ~other], values[:, other]]).T.astype("f4"), columns=leading
        ),
        "n_protected": int((~other).sum()),
    }


def set_members(study: Study, rows: Any, values: Floats, function: Any) -> list[list[Any]]:
    """Each gene's name, its weight per SD (if the score is a weighted sum), and its direction."""
    other = study.ranking.units.other
    higher = [np.nanmean(gene[~other]) > np.nanmean(gene[other]) for gene in values.T]
    weights = getattr(function, "weights", np.nan) * np.array(list(map(np.nanstd, values.T)))
    names, order = study.cohort.labels(rows), np.argsort(-np.abs(weights), kind="stable")
    return [
        [
            names[i],
            None if np.isnan(weights[i]) else round(weights[i], 3),
            "higher" if higher[i] else "lower",
        ]
        for i in order
    ]


def _quantiles(values: Floats, levels: Floats) -> Floats:
    last = np.maximum((~np.isnan(values)).sum(axis=1, keepdims=True) - 1, 0)
    return np.take_along_axis(
        np.sort(values, axis=1), (last * levels).round().astype(np.int64), axis=1
    )
