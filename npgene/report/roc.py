"""Plots of NP-ROC bands, their comparison, the choice of α, and the ordinary ROC curve.

Each draws on `ax`, or on a new pyplot figure, and returns the axes.
"""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from npgene.report.style import COLOURS, INK
from npgene.stats.band import Band, compare_bands
from npgene.stats.order_statistics import round_up

if TYPE_CHECKING:  # These import scikit-learn, which a report does not need.
    from npgene.classifiers.roc import RocCurve
    from npgene.classifiers.target import AlphaChoice

_PAD = 0.02  # around the unit square, so that lines on its edges show


def plot_band(
    band: Band, *, label: str = "NP-ROC band", colour: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the two bounds on the power against α. Further bands on the axes take new colours.

    Examples
    --------
    >>> from npgene import band_from_scores
    >>> plot_band(band_from_scores(range(100), range(80, 180), 0.05)).get_xlabel()
    'α: bound on type I error (Protected missed)'
    """
    ax = _frame(ax, band.class_names)
    ax.set_xlabel(f"α: bound on type I error ({_plain(band.class_names[0])} missed)")
    drawn = sum(shape.get_gid() == "band" for shape in ax.collections)
    if not colour:
        colour = COLOURS[drawn] if drawn < len(COLOURS) else f"C{drawn}"
    alpha = np.append(band.alpha, 1)
    lower, upper = band.power(alpha)
    ax.fill_between(
        alpha,
        lower,
        upper,
        step="post",
        color=colour,
        alpha=0.25,
        linewidth=0,
        gid="band",
        label=f"{_plain(label)} (δ = {band.delta:g}, area {band.auc[0]:.2f}–{band.auc[1]:.2f})",
    )
    ax.step(alpha, lower, where="post", color=colour, linewidth=1.4)
    ax.step(alpha, upper, where="post", color=colour, linewidth=0.7)
    return _legend(ax)


def plot_comparison(
    first: Band,
    second: Band,
    *,
    labels: tuple[str, str] = ("First", "Second"),
    ax: Axes | None = None,
) -> Axes:
    """Draw two bands, and under them a bar over the α at which each wins."""
    comparison = compare_bands(first, second)
    ax = _frame(ax, first.class_names)
    for band, label, colour in zip((first, second), labels, COLOURS, strict=True):
        plot_band(band, label=label, colour=colour, ax=ax)
    wins = comparison.first, comparison.second
    for ranges, label, colour in zip(wins, labels, COLOURS, strict=True):
        if ranges:
            spans = [(start, stop - start) for start, stop in ranges]
            ax.broken_barh(spans, (-0.055, 0.03), facecolor=colour, label=f"{_plain(label)} wins")
    ax.set_ylim(bottom=-0.07)
    return _legend(ax, title=None if any(wins) else "Neither wins at any α")


def plot_alpha_choice(choice: AlphaChoice, *, ax: Axes | None = None) -> Axes:
    """Draw the band, the power that the type II target asks for, and the α that it takes."""
    ax = plot_band(choice.band, ax=ax)
    power = 1 - choice.type2_target
    protected, other = map(_plain, choice.band.class_names)
    target = f"Target: at most {100 * choice.type2_target:.3g}% of {other} flagged"
    alpha = round_up(choice.alpha)
    price = f"α = {alpha:g}: at most {100 * alpha:g}% of {protected} missed"
    ax.axhline(power, color=INK, linestyle="--", linewidth=1, label=target)
    ax.plot([choice.alpha] * 2, [-_PAD, power], "o-", color=COLOURS[1], markevery=[1], label=price)
    return _legend(ax)


def plot_roc(
    curve: RocCurve, *, label: str = "Cross-validated ROC", ax: Axes | None = None
) -> Axes:
    """Draw the ordinary ROC curve: alone with its folds, or over a band for contrast."""
    ax = _frame(ax, curve.class_names)
    missed = f"({_plain(curve.class_names[0])} missed)"
    if any(shape.get_gid() == "band" for shape in ax.collections):
        ax.set_xlabel(f"Type I error {missed}: bound α for a band, observed for ROC")
    else:
        ax.set_xlabel(f"Observed type I error {missed}")
        folds = ax.plot(curve.type1_error, curve.fold_power.T, color=INK, alpha=0.25, linewidth=0.7)
        folds[0].set_label("Single folds")
    ax.plot(
        np.append(0, curve.type1_error),
        np.append(0, curve.power),
        color=INK,
        linewidth=1.4,
        label=f"{_plain(label)} (area {curve.auc:.2f})",
    )
    return _legend(ax)


def _frame(ax: Axes | None, class_names: tuple[str, str]) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(6, 5), layout="constrained")
    if not any(line.get_gid() == "chance" for line in ax.lines):
        ax.plot([0, 1], [0, 1], color="0.7", linestyle=":", linewidth=1, gid="chance")
        ax.set(xlim=(-_PAD, 1 + _PAD), ylim=(-_PAD, 1 + _PAD))
        ax.set_ylabel(f"Power: 1 − type II error ({_plain(class_names[1])} flagged)")
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def _legend(ax: Axes, title: str | None = None) -> Axes:
    ax.legend(
        loc="lower right",
        bbox_to_anchor=(1, 0.05),
        title=title,
        fontsize="small",
        edgecolor="none",
        framealpha=0.9,
    )
    return ax


def _plain(text: str) -> str:
    """Keep matplotlib from reading a name with dollar signs as mathematics."""
    return text.replace("$", r"\$")
