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
from npgene.rank.expected import LEADERS, Expected, Leaders, expect
from npgene.rank.intervals import rank_intervals
from npgene.rank.measured import LOWER, STATUS_TEXTS, Facts, Measured, Status, losses
from npgene.rank.settings import CRITERIA, EXPECTED, Settings
from npgene.scorers.registry import choices, name_of
from npgene.stats.chance import q_values, random_set_p
from npgene.stats.separation import Sizes

# Every criterion is shown to so many decimals. The kernels add in float32, and skip weights under
# 10⁻⁶, so further digits would be noise. The order is decided before this rounding.
_DECIMALS = 6
_Q_DIGITS = 6  # significant ones, since a q-value can be tiny
_EFFECT_DECIMALS = 9  # so that the order of a sum never decides a tie
_CURVE_POINTS = 300  # of a curve in `chance_table`: enough for a plot

# Rows of `Measured.criteria`, once it is turned to criteria × features.
_EXPECTED, _TYPE2, _AUC = map(CRITERIA.index, (EXPECTED, "type2_error", "auc"))
_CHOICE = len(CRITERIA)

_DIRECTIONS = ["lower", "mixed", "higher"]  # from `LOWER` up

# From some genes' rows, and which of them have the scorer's first choice.
ReadLeaders = Callable[[Ints, Bools], Leaders]


def gene_table(
    measured: Measured, cohort: Cohort, scorer: Any, settings: Settings, read_leaders: ReadLeaders
) -> pd.DataFrame:
    tables = []
    for a in range(len(settings.alphas)):
        with one_blas_thread():
            table, order = _ranked(measured, cohort.genes, scorer, settings, a, read_leaders)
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
        real_losses = losses(real.criteria, settings)[:, a]
        random_losses = losses(random.criteria, settings)[:, a]
        p = random_set_p(real_losses, real.facts.size, random_losses, random.facts.size)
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
        real_losses = losses(real.criteria, settings)[ok, a]
        curves = {"random": (losses(random.criteria, settings)[:, a], random.facts.size)}
        if sets:
            curves["sets"] = real_losses, real.facts.size[ok]
        curves["true"] = _cumulative_counts(real_losses[:, None])
        curves["permuted"] = _cumulative_counts(real.null[ok, :, a])
        for name, (loss, count) in curves.items():
            curve = pd.DataFrame({"loss": loss, "count": count}, dtype=float)
            tables.append(curve.assign(alpha=alpha, curve=name))
    return pd.concat(tables, ignore_index=True)


def _cumulative_counts(loss: Floats) -> tuple[Floats, Any]:
    """From features × labellings: some losses, and the mean number of features at or below each."""
    counts = np.unique(np.geomspace(1, max(loss.size, 1), _CURVE_POINTS).round().astype(int))
    counts = counts[: loss.size]
    return np.sort(loss, axis=None)[counts - 1], counts / max(loss.shape[1], 1)


def _real_and_random(measured: Measured, n_real: int) -> tuple[Measured, Measured]:
    numbers = np.arange(len(measured.criteria))
    return measured.at(numbers[:n_real]), measured.at(numbers[n_real:])


def _statuses(measured: Measured, settings: Settings, a: int) -> Ints:
    """Each feature's status at the a-th α."""
    facts = measured.facts
    loss = losses(measured.criteria, settings)[:, a]
    unresolved = ~settings.resolves(settings.alphas[a], facts.n_protected) | np.isnan(loss)
    too_few = (facts.status == Status.OK) & unresolved
    return np.where(too_few, Status.TOO_FEW_SAMPLES_FOR_THIS_ALPHA, facts.status)


def _ranked(
    measured: Measured,
    names: pd.Index,
    scorer: Any,
    settings: Settings,
    a: int,
    read_leaders: ReadLeaders | None,
) -> tuple[pd.DataFrame, Ints]:
    """The table of the a-th α, and which feature is in each row."""
    facts = measured.facts
    alpha = settings.alphas[a]
    status = _statuses(measured, settings, a)
    ok = status == Status.OK
    n_ranked = int(ok.sum())
    criteria = measured.criteria[:, a].T.copy()  # criteria × features
    criteria[:, ~ok] = np.nan

    # Permuted labels give each feature's own loss, so q-values must use that too.
    loss = losses(criteria.T, settings).copy()
    q = _q_values(loss, measured.null[:, :, a], ok)

    by_expected = n_ranked > 0 and settings.rank_by == EXPECTED
    if n_ranked:
        expected = _expected(criteria, np.flatnonzero(ok), facts, names, alpha, read_leaders)
        criteria[_EXPECTED, ok] = expected.error
    if by_expected:
        loss[ok] = -expected.score
    effect = np.round(np.abs(facts.effect), _EFFECT_DECIMALS)
    order = _order([loss, -criteria[_AUC], -effect], ok, names)

    ranks = np.arange(1, len(order) + 1)
    lower, upper = np.zeros((2, len(order)), np.int64)  # 0 where there is no interval
    if by_expected:
        place_among_ranked = np.cumsum(ok) - 1
        low, high = rank_intervals(expected, place_among_ranked[order[:n_ranked]], settings.seed)
        # An interval always holds the rank that the table shows.
        leading = slice(len(low))
        lower[leading] = np.minimum(low, ranks[leading])
        upper[leading] = np.where(high > 0, np.maximum(high, ranks[leading]), 0)

    ranked = ok[order]
    criteria = criteria.take(order, axis=1)
    columns: dict[str, Any] = {
        "feature": names.to_numpy()[order],
        "alpha": alpha,
        "rank": pd.arrays.IntegerArray(ranks, ~ranked),
        **dict(zip(CRITERIA, criteria[:_CHOICE].round(_DECIMALS), strict=True)),
        "q_value": q[order],
        "rank_lower": pd.arrays.IntegerArray(lower, lower == 0),
        "rank_upper": pd.arrays.IntegerArray(upper, upper == 0),
        "direction": _texts(_DIRECTIONS, facts.direction[order] - LOWER, ranked),
        "scorer": _texts([*map(name_of, choices(scorer))], criteria[_CHOICE], ranked),
        "n_protected": facts.n_protected[order],
        "n_other": facts.n_other[order],
        "status": STATUS_TEXTS[status[order]],
    }
    return pd.DataFrame(columns, copy=False), order


def _q_values(loss: Floats, null: Floats, ok: Bools) -> Floats:
    """From features × permutations of `null` losses; NaN without any, and where not `ok`."""
    q = np.full(len(loss), np.nan)
    if null.shape[1]:
        ascending = np.argsort(loss)[: ok.sum()]
        rates = q_values(loss[ascending], null[ok])
        scale = 10 ** (_Q_DIGITS - np.ceil(np.log10(rates))).astype(np.int64)
        q[ascending] = np.round(rates * scale) / scale
    return q


def _texts(texts: list[str], codes: Ints | Floats, known: Bools) -> np.ndarray:
    """A column of `texts[code]`, missing where not `known`."""
    with_missing = np.array([*texts, None], object)
    return with_missing[np.where(known, codes, len(texts)).astype(np.int64)]


def _expected(
    criteria: Floats,
    ranked: Ints,
    facts: Facts,
    names: pd.Index,
    alpha: float,
    read_leaders: ReadLeaders | None,
) -> Expected:
    """For the features that are `ranked`, from criteria × all features."""
    n_protected = float(np.median(facts.n_protected[ranked]))
    n_other = float(np.median(facts.n_other[ranked]))
    sizes = Sizes(alpha, n_protected, n_other)
    errors = criteria[_EXPECTED, ranked].clip(1e-9, 1 - 1e-9)  # so that no separation is infinite
    separations = -scipy.special.ndtri(alpha) - scipy.special.ndtri(errors)

    # Names settle ties for the last leader, so that the order of the input does not.
    size = min(LEADERS, len(ranked))
    best = np.flatnonzero(separations >= np.partition(separations, -size)[-size])
    order = _order([-separations[best]], np.ones(len(best), bool), names[ranked[best]])
    leaders = best[order[:size]]

    features = ranked[leaders]
    gaps = sizes.of_error(criteria[_TYPE2, features]) - sizes.of_auc(criteria[_AUC, features])
    first_choice = criteria[_CHOICE, features] == 0
    values = read_leaders(facts.number[features], first_choice) if read_leaders else None
    return expect(separations, gaps, leaders, values, sizes)


def _order(keys: list[Floats], ok: Bools, names: pd.Index) -> Ints:
    """A lexicographic sort by the keys and then by name, with the features that are not ok last."""
    table = np.where(ok, keys, np.inf)
    order = np.argsort(table[0])
    # Sorting by every key is slow, above all by name, so only rows that tie go on to the next.
    ties_with_next = np.ones(max(len(order) - 1, 0), bool)
    for level, key in enumerate(table):
        ordered = key[order]
        ties_with_next &= ordered[1:] == ordered[:-1]
        if not ties_with_next.any():
            break
        ties_with_previous = np.append(False, ties_with_next)
        places = np.flatnonzero(ties_with_previous | np.append(ties_with_next, False))
        tie_groups = np.cumsum(~ties_with_previous[places])
        rows = order[places]
        next_key = table[level + 1, rows] if level + 1 < len(keys) else _sortable(names[rows])
        order[places] = rows[np.lexsort([next_key, tie_groups])]
    return order


def _sortable(names: pd.Index) -> np.ndarray:
    return names.to_numpy() if names.dtype.kind in "iu" else names.to_numpy().astype(str)
