"""Plots of the panel. Each is None where there is none."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from npgene.report.findings import Part, names_of
from npgene.report.style import GREY, MORE_COLOURS, panels, short


def size_curve(part: Part) -> Figure | None:
    """The cross-validated type II error, ± one standard error, against the number of genes."""
    if part.panel is None:
        return None
    figure, (ax,) = panels(1, 1, 6, 2.6)
    for i, (alpha, rows) in enumerate(part.panel.curve.groupby("alpha", sort=False)):
        size, error, margin = rows[["size", "expected_type2_error", "standard_error"]].to_numpy().T
        colour = MORE_COLOURS[i % len(MORE_COLOURS)]
        ax.plot(size, error, ".-", color=colour, label=f"α = {alpha:g}")
        ax.fill_between(size, error - margin, error + margin, color=colour, alpha=0.15, linewidth=0)
    ax.axvline(
        len(part.panel.members),
        color=GREY,
        linewidth=0.8,
        linestyle="--",
        label="the panel",
        zorder=0,
    )
    ax.set(xlabel="Genes", ylabel=short(part.axis("expected_type2_error"), 30), ylim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.legend(loc="outside right upper")
    return figure


def heat_map(part: Part) -> Figure | None:
    """The panel's genes × samples for each class, the genes grouped by their weights' sign."""
    if part.panel is None or not all(len(each[0]) for each in part.panel.heat):
        return None
    members = part.panel.members
    heat = [np.array(each, float) for each in part.panel.heat]
    order = np.argsort(members["weight"].to_numpy() > 0, kind="stable")
    names = np.array(names_of(members))
    figure = Figure((7, 1.1 + 0.17 * len(members)), layout="constrained")
    n_samples = [each.shape[1] for each in heat]
    widths = np.maximum(n_samples, 0.4 * max(n_samples))  # a small class stays legible
    axes = figure.subplots(1, 2, width_ratios=widths)
    titles = part.classes.protected, part.classes.other
    for ax, values, title in zip(axes, heat, titles, strict=True):
        image = ax.imshow(
            values[order], "RdBu_r", aspect="auto", vmin=0, vmax=1, interpolation="none"
        )
        ax.set(title=short(title, 24), xticks=[], yticks=[], xlabel=f"{values.shape[1]} samples")
    axes[0].set_yticks(range(len(order)), [short(name, 24, 1) for name in names[order]], size=8)
    figure.colorbar(
        image, ax=axes, ticks=[0, 1], format=lambda x, _: "high" if x else "low", aspect=12
    )
    return figure
