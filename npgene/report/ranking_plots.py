"""Plots of a whole ranking. Each is None where it has nothing to show."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from npgene.report.findings import Part, Ranking, names_of
from npgene.report.style import COLOURS, GREY, INK, panels, short

_TOP = 15  # features in a lollipop plot
_LONG_NAME = 16  # characters, beyond which a lollipop plot takes the figure's whole width
# The scatter of ranks draws every feature in either top 500, and about 1,500 of the rest.
_ALWAYS_DRAWN, _THINNED_TO = 500, 1500
# It names the 5 that gain most and the 5 that lose most, among those in either top 30.
_MOVERS, _MOVERS_AMONG = 5, 30
_SIZES = (2, 5, 10, 20, 50, 100, 200, 500, 1000)  # ticks on an axis of set sizes
_DIRECTIONS = {"higher": ("^", COLOURS[1]), "lower": ("v", COLOURS[0]), "mixed": ("o", INK)}


def top_features(part: Part, ranking: Ranking) -> Figure | None:
    """A lollipop plot of the best features' errors at each α."""
    if not ranking.by_alpha:
        return None
    names = [name for rows in ranking.by_alpha.values() for name in names_of(rows[:_TOP])]
    if max(map(len, names)) > _LONG_NAME:
        figure, axes = panels(len(ranking.by_alpha), 1, 8, 3.6)
    else:
        figure, axes = panels(len(ranking.by_alpha), 2, 4, 3.5)
    marks = {}
    protected = short(part.classes.protected, 22, 1)
    for ax, (alpha, rows) in zip(axes, ranking.by_alpha.items(), strict=True):
        rows = rows[:_TOP]
        loss = part.settings.loss(rows).to_numpy()
        places = np.arange(len(rows))
        ax.hlines(places, 0, loss, color="#cccccc", linewidth=1, zorder=1)
        for direction, (marker, colour) in _DIRECTIONS.items():
            these = rows["direction"].to_numpy() == direction
            if these.any():
                mark = ax.scatter(
                    loss[these], places[these], 30, colour, marker=marker, clip_on=False
                )
                marks[f"{direction} in {protected}"] = mark
        ax.set_yticks(places, [short(name, 56, 1) for name in names_of(rows)])
        ax.set(xlim=(0, max(loss.max() * 1.08, 0.01)), ylim=(len(rows) - 0.4, -0.6))
        ax.set(title=f"Top {ranking.plural} at α = {alpha:g}", xlabel=short(part.criterion, 44))
    figure.legend(marks.values(), marks, loc="outside lower center", ncols=3)
    return figure


def against_classical(part: Part) -> Figure | None:
    """Each feature's rank by type II error against its rank by classical error."""
    ranking = part.rankings[0]
    if not ranking.by_alpha:
        return None
    figure, axes = panels(len(ranking.by_alpha), 2, 5.2, 3.7)
    for ax, (alpha, rows) in zip(axes, ranking.by_alpha.items(), strict=True):
        by_np = "type2_umbrella" if part.settings.rank_by == "type2_umbrella" else "type2_error"
        x = rows["classical_error"].rank(method="first").to_numpy()
        y = rows[by_np].rank(method="first").to_numpy()
        better_rank = np.minimum(x, y)
        stride = len(x) // _THINNED_TO + 1
        drawn = (better_rank <= _ALWAYS_DRAWN) | (np.arange(len(x)) % stride == 0)
        ax.plot(
            x[drawn], y[drawn], ".", color=GREY, markersize=3, markeredgewidth=0, rasterized=True
        )
        end = max(len(x), 10) * 1.3
        ax.plot([1, end], [1, end], color=INK, linewidth=0.6)
        ax.set(
            xscale="log",
            yscale="log",
            xlim=(end**-0.42, end),
            ylim=(0.8, end),
            title=f"α = {alpha:g}",
        )
        ax.set(xlabel="Rank by classical error", ylabel="Rank by type II error")
        ax.set_xticks(10 ** np.arange(np.log10(end)))
        _plain_ticks(ax.xaxis, ax.yaxis)
        # The log ratio of the ranks, with a pseudocount so that swaps at the very top weigh less.
        gain = np.where(better_rank <= _MOVERS_AMONG, np.log((x + 3) / (y + 3)), 0)
        for sign, colour in zip((1, -1), COLOURS, strict=True):
            movers = [i for i in np.argsort(-sign * gain)[:_MOVERS] if sign * gain[i] > 0]
            _name_points(ax, x[movers], y[movers], names_of(rows.iloc[movers]), colour, sign)
    return figure


def against_permuted(part: Part) -> Figure | None:
    """How many features have at most each error, with the true labels and with permuted ones."""
    cases = []
    for ranking in part.rankings:
        for alpha in ranking.by_alpha:
            null = _chance(ranking, alpha, "permuted")
            if len(null):
                cases.append((ranking, alpha, null))
    if not cases:
        return None
    figure, axes = panels(len(cases), 2, 4, 2.8)
    for ax, (ranking, alpha, null) in zip(axes, cases, strict=True):
        true = _chance(ranking, alpha, "true")
        ax.plot(true["loss"], true["count"], ".-", color=COLOURS[0], markersize=2)
        ax.plot(null["loss"], null["count"], color=GREY)
        ax.set(yscale="log", title=f"{ranking.plural.capitalize()} at α = {alpha:g}")
        ax.set(xlabel=short(_own(part), 44), ylabel=f"{ranking.plural.capitalize()} this good")
        ax.set_xlim(left=0)
        _plain_ticks(ax.yaxis)
    labels = ["true labels", "permuted labels, on average"]
    figure.legend(axes[0].lines, labels, loc="outside lower center", ncols=2)
    return figure


def against_size(part: Part) -> Figure | None:
    """Each gene set's error against its size, over the errors of random sets."""
    ranking = part.rankings[-1]
    if "n_genes_found" not in ranking.table or not ranking.by_alpha:
        return None
    figure, axes = panels(len(ranking.by_alpha), 1, 8, 3.2)
    for ax, alpha in zip(axes, ranking.by_alpha, strict=True):
        x, y = _chance(ranking, alpha, "sets")[["count", "loss"]].to_numpy().T
        ax.plot(x, y, ".", color=INK, markersize=5 if len(x) < 500 else 2, label="gene sets")
        random = _chance(ranking, alpha, "random").groupby("count")["loss"]
        if len(random):
            levels = random.quantile([0.05, 0.5, 0.95]).unstack()
            low, middle, high = np.repeat(levels.to_numpy().T, 2, axis=1)
            # Each step spans the sizes that its random sets stand for.
            sizes = np.sort(np.outer(levels.index, [0.9, 1.11]), axis=None)
            label = "random sets: median and middle 90%"
            ax.fill_between(sizes, low, high, color=GREY, alpha=0.3, linewidth=0, label=label)
            ax.plot(sizes, middle, color=GREY)
        ax.set(xscale="log", title=f"α = {alpha:g}", xlabel="Genes found in the set")
        ax.set_ylabel(short(_own(part), 30))
        ax.set_xticks([size for size in _SIZES if x.min() <= size <= x.max()] or x[:1])
        _plain_ticks(ax.xaxis)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _own(part: Part) -> str:
    """The axis label: null distributions are of the estimate before any shrinkage."""
    return part.criterion.replace("Expected", "Estimated")


def _chance(ranking: Ranking, alpha: float, curve: str) -> pd.DataFrame:
    return ranking.chance[(ranking.chance["alpha"] == alpha) & (ranking.chance["curve"] == curve)]


def _plain_ticks(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axis.set_minor_locator(NullLocator())


def _name_points(ax: Axes, x: Any, y: Any, names: Any, colour: str, sign: int) -> None:
    """Label points in a column, at the right if `sign` is 1 and else at the left, clear of data."""
    ax.plot(x, y, "o", color=colour, markersize=4)
    line = {"arrowstyle": "-", "color": colour, "linewidth": 0.4, "relpos": (sign < 0, 0.5)}
    line |= {"patchA": None, "shrinkA": 0, "shrinkB": 0}  # trimming the lines is slow
    for row, i in enumerate(np.argsort(y)):
        place = (1.05, 0.06 + 0.07 * row) if sign > 0 else (0.28, 0.55 + 0.07 * row)
        ax.annotate(
            f" {short(names[i], 16, 1)} ",
            (x[i], y[i]),
            place,
            textcoords="axes fraction",
            ha="left" if sign > 0 else "right",
            va="center",
            size=8,
            color=colour,
            arrowprops=line,
        )
