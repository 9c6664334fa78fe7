"""The ranked table: one row per feature and α, best first."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import scipy

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.gene_sets import GeneSets
from npgene.parallel import one_blas_thread
from npgene.rank.expected import PACK, Expected, Pack, expect, rank_intervals
from npgene.rank.measured import STATUS_TEXTS, Facts, Measured, Status, losses
from npgene.rank.settings import CRITERIA, EXPECTED, Settings
from npgene.scorers.registry import choices, name_of
from npgene.stats.chance import q_values, random_set_p
from npgene.stats.separation import Sizes

_DIRECTIONS = np.array(["mixed", "higher", None, "lower"], object)


Look = Callable[[Ints, Bools], Pack]  # from some genes, and which have the scorer's first choice


def gene_table(
    measured: Measured, cohort: Cohort, scorer: Any, settings: Settings, look: Look
) -> pd.DataFrame:
    tables = []
    for a in range(len(settings.alphas)):
        with one_blas_thread():
            table, order = _ranked(measured, cohort.genes, scorer, settings, a, look)
        if cohort.symbols is not None:
            table.insert(1, "symbol", cohort.symbols.to_numpy()[order])
        tables.append(table)
    return pd.concat(tables, ignore_index=True) if len(tables) > 1 else tables[0]


def set_table(measured: Measured, sets: GeneSets, scorer: Any, settings: Settings) -> pd.DataFrame:
    real, random = _real_and_random(measured, len(sets.table))
    tables = []
    for a in range(len(settings.alphas)):
        table, order = _ranked(real, pd.Index(sets.table["feature"]), scorer, settings, a, None)
        for column in ("collection", "n_genes", "n_genes_found"):
            table[column] = sets.table[column].to_numpy()[order]
        ours, theirs = (losses(each.criteria, settings)[:, a] for each in (real, random))
        p = random_set_p(ours, real.facts.size, theirs, random.facts.size)
        table["random_set_p"] = np.where(table["status"] == "ok", p[order], np.nan)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def chance_table(measured: Measured, n_real: int, sets: bool, settings: Settings) -> pd.DataFrame:
    """The features' own losses beside chance, by `curve`. For `true` and `permuted` labels, `count`
    features had at most this loss, on average. For `sets` and `random` ones, it is their size.
    """
    real, random = _real_and_random(measured, n_real)
    tables = []
    for a, alpha in enumerate(settings.alphas):
        ok = _statuses(real, settings, a) == Status.OK
        own, drawn = (losses(each.criteria, settings)[:, a] for each in (real, random))
        curves = {"random": (drawn, random.facts.size)}
        curves |= {"sets": (own[ok], real.facts.size[ok])} if sets else {}
        for name, each in (("true", own[ok, None]), ("permuted", real.null[ok, :, a])):
            places = np.unique(np.geomspace(1, max(each.size, 1), 300).round().astype(int))[
                : each.size
            ]
            curves[name] = np.sort(each, axis=None)[places - 1], places / max(each.shape[1], 1)
        tables += [
            pd.DataFrame({"loss": loss, "count": count}, dtype=float).assign(
                alpha=alpha, curve=name
            )
            for name, (loss, count) in curves.items()
        ]
    return pd.concat(tables, ignore_index=True)


def _real_and_random(measured: Measured, n_real: int) -> tuple[Measured, Measured]:
    numbers = np.arange(len(measured.criteria))
    return measured.at(numbers[:n_real]), measured.at(numbers[n_real:])


def _statuses(measured: Measured, settings: Settings, a: int) -> Ints:
    """Each feature's status at the a-th α."""
    facts, loss = measured.facts, losses(measured.criteria, settings)[:, a]
    unresolved = ~settings.resolves(settings.alphas[a], facts.n_protected) | np.isnan(loss)
    too_few = (facts.status == Status.OK) & unresolved
    return np.where(too_few, Status.TOO_FEW_SAMPLES_FOR_THIS_ALPHA, facts.status)


def _ranked(
    measured: Measured, names: pd.Index, scorer: Any, settings: Settings, a: int, look: Look | None
) -> tuple[pd.DataFrame, Ints]:
    """The table of one α, and which feature is in each row."""
    facts, status = measured.facts, _statuses(measured, settings, a)
    ok, criteria = status == Status.OK, measured.criteria[:, a].T.copy()
    criteria[:, ~ok] = np.nan
    own, n = losses(criteria.T, settings).copy(), int(ok.sum())
    ties = [-criteria[CRITERIA.index("auc")], -np.round(np.abs(facts.effect), 9)]
    bounds = np.zeros((2, len(ok)), np.int64)
    loss, q = own.copy(), np.full(len(ok), np.nan)
    if n:
        expected = _expected(criteria[:, ok], facts.at(ok), names[ok], settings.alphas[a], look)
        criteria[0, ok] = expected.error
        if settings.rank_by == EXPECTED:
            loss[ok] = -expected.score
    order = _order([loss, *ties], ok, names)
    if n and settings.rank_by == EXPECTED:
        lower, upper = rank_intervals(expected, (np.cumsum(ok) - 1)[order[:n]], settings.seed)
        ranks = np.arange(1, len(lower) + 1)
        bounds[:, : len(lower)] = np.minimum(lower, ranks), np.maximum(upper, ranks) * (upper > 0)
    if measured.null.shape[1]:
        ascending = np.argsort(own)[:n]
        q[ascending] = q_values(own[ascending], measured.null[ok, :, a])
    ranked, scorers = ok[order], np.array([*map(name_of, choices(scorer)), None], object)
    columns: dict[str, Any] = {
        "feature": names.to_numpy()[order],
        "alpha": settings.alphas[a],
        "rank": pd.arrays.IntegerArray(np.arange(1, len(order) + 1), ~ranked),
        **{name: values[order] for name, values in zip(CRITERIA, criteria, strict=False)},
        "q_value": q[order],
        "rank_lower": pd.arrays.IntegerArray(bounds[0], bounds[0] == 0),
        "rank_upper": pd.arrays.IntegerArray(bounds[1], bounds[1] == 0),
        "direction": _DIRECTIONS[np.where(ranked, facts.direction[order], 2)],
        "scorer": scorers[np.where(ranked, criteria[-1, order], -1).astype(np.int64)],
        "n_protected": facts.n_protected[order],
        "n_other": facts.n_other[order],
        "status": STATUS_TEXTS[status[order]],
    }
    return pd.DataFrame(columns, copy=False), order


def _expected(
    criteria: Floats, facts: Facts, names: pd.Index, alpha: float, look: Look | None
) -> Expected:
    """From criteria × the features that get a rank."""
    sizes = Sizes(alpha, float(np.median(facts.n_protected)), float(np.median(facts.n_other)))
    own = -scipy.special.ndtri(alpha) - scipy.special.ndtri(criteria[0].clip(1e-9, 1 - 1e-9))
    best = np.flatnonzero(own >= np.partition(own, -min(PACK, len(own)))[-min(PACK, len(own))])
    pack = best[_order([-own[best]], np.ones(len(best), bool), names[best])[:PACK]]
    gaps = sizes.of_error(criteria[1, pack]) - sizes.of_auc(criteria[CRITERIA.index("auc"), pack])
    seen = look(facts.number[pack], criteria[-1, pack] == 0) if look else None
    return expect(own, gaps, pack, seen, sizes)


def _order(keys: list[Floats], ok: Bools, names: pd.Index) -> Ints:
    """By each key in turn, then by name, with the features that are not ok last."""
    table = np.where(ok, keys, np.inf)
    order = np.argsort(table[0])
    # Sorting by every key is slow, above all by name, so only rows that tie go on to the next.
    tied = np.ones(max(len(order) - 1, 0), bool)
    for level in range(len(keys)):
        tied &= table[level, order[1:]] == table[level, order[:-1]]
        places = np.flatnonzero(np.append(tied, False) | np.append(False, tied))
        runs, rows = np.cumsum(np.append(False, ~tied))[places], order[places]
        last = level + 1 == len(keys)
        following = _sortable(names[rows]) if last else table[level + 1, rows]
        order[places] = rows[np.lexsort([following, runs])]
    return order


def _sortable(names: pd.Index) -> np.ndarray:
    return names.to_numpy() if names.dtype.kind in "iu" else names.to_numpy().astype(str)
