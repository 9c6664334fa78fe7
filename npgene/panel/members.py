"""A panel's table, from which a laboratory can work out the score."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from npgene.cohort.cohort import Cohort
from npgene.panel.selection import Selection
from npgene.rank.study import Study
from npgene.scorers.functions import Clipped

_SITE_DIGITS = 8  # significant ones, of a site's weights and bounds


def member_table(found: Selection, study: Study) -> pd.DataFrame:
    """A row for each gene and each covariate's term, and for each site if there are several."""
    members = _genes(found, study.cohort)
    if terms := [term for each in study.covariates for term in each.terms]:
        covariates = pd.DataFrame(
            {"gene": terms, **_figures(found.covariates), "kind": "covariate"}
        )
        members = pd.concat([members.assign(kind="gene"), covariates], ignore_index=True)
    sites = study.sites
    if sites.n_served == 1:
        return members

    # The same score in each site's own values, so that one threshold serves them all.
    offsets, gains = sites.effects(found.rows)
    offsets = np.pad(offsets, ((0, 0), (0, len(terms))))
    gains = np.pad(gains, ((0, 0), (0, len(terms))), constant_values=1)
    tables: list[pd.DataFrame] = []
    for names, offset, gain in zip(sites.names[: sites.n_served], offsets, gains, strict=False):
        own = {name: offset + gain * members[name] for name in ("low", "high", "fill")}
        own["weight"] = members["weight"] / gain
        rounded = {name: _digits(values) for name, values in own.items()}
        table = members.assign(**rounded) if tables else members.copy()  # the first is exact
        table.insert(0, "site", ", ".join(names))
        table.insert(list(table).index("fill") + 1, "offset", _digits(offset))
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def _genes(found: Selection, cohort: Cohort) -> pd.DataFrame:
    members = {"gene": cohort.genes[found.rows]}
    if cohort.symbols is not None:
        members["symbol"] = cohort.symbols[found.rows]
    members |= _figures(found.function) | {
        "importance": found.importance.round(3),
        "chosen": found.chosen,
        "stand_ins": [", ".join(cohort.labels(rows)) or None for rows in found.stand_ins],
    }
    return pd.DataFrame(members)


def _figures(function: Clipped) -> dict[str, Any]:
    return {
        "weight": function.weights,
        "low": function.low,
        "high": function.high,
        "fill": function.fill,
        "direction": np.where(function.weights < 0, "higher", "lower"),
    }


def _digits(values: Iterable[float]) -> list[float]:
    return [float(f"{value:.{_SITE_DIGITS}g}") for value in values]
