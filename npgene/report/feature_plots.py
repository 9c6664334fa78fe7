"""Plots of the top features. Each is None where it has nothing to show."""

from itertools import cycle, product
from operator import itemgetter

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from npgene.report.findings import Part
from npgene.report.style import COLOURS, GREY, INK, MORE_COLOURS, panels, short

_DASHES = ("-", "--", ":", "-.")
_GOLDEN = 0.618034  # multiples of the golden ratio, modulo 1, jitter a strip's points evenly
_MOST_CURVES = 10  # in one panel, so that its legend fits


def values_by_class(part: Part) -> Figure | None:
    """Strip plots of each feature's values by class, with the certified cutoffs."""
    features = [feature for feature in part.features if feature.values]
    if not features:
        return None
    figure, axes = panels(len(features), 3, 3.1, 1.6)
    dashes = dict(zip(part.settings.alphas, cycle(_DASHES)))
    classes = part.classes
    cutoffs = {}
    for ax, feature in zip(axes, features, strict=True):
        for row, (values, colour) in enumerate(zip(feature.values, COLOURS[::-1], strict=True)):
            spread = 0.7 * (np.arange(len(values)) * _GOLDEN % 1 - 0.5)
            ax.plot(
                values, row + spread, ".", color=colour, markersize=4, markeredgewidth=0, alpha=0.7
            )
        low, high = ax.get_xlim()
        for each in feature.certified:
            for start, end in each["region"]:
                ax.axvspan(
                    max(start, low), min(end, high), color=COLOURS[1], alpha=0.08, linewidth=0
                )
                for edge in filter(np.isfinite, (start, end)):
                    line = ax.axvline(
                        edge, color=INK, linewidth=0.9, linestyle=dashes[each["alpha"]]
                    )
                    cutoffs[f"cutoff at α = {each['alpha']:g}"] = line
        ax.set(xlim=(low, high), ylim=(1.5, -0.5), yticks=[], title=short(feature.name, 30))
        unit = (part.unit or "expression") if feature.by_value else "score"
        uncertified = len(part.certified) and not feature.certified
        ax.set_xlabel(f"{unit} (no rule)" if uncertified else unit, labelpad=1)
        ax.locator_params(axis="x", nbins=5)
        ax.spines["left"].set_visible(False)
    names = short(classes.protected, 30, 1), short(classes.other, 30, 1)
    handles = [*(Patch(color=colour) for colour in COLOURS[::-1]), *cutoffs.values()]
    figure.legend(handles, [*names, *cutoffs], loc="outside lower center", ncols=4)
    return figure


def error_by_alpha(part: Part) -> Figure | None:
    """The type II error of the top features against α, in a panel for each kind of feature."""
    kinds = dict.fromkeys(feature.plural for feature in part.features if feature.curve[0])
    if not kinds:
        return None
    figure, axes = panels(len(kinds), 1, 8, 3.2)
    for ax, kind in zip(axes, kinds, strict=True):
        features = [feature for feature in part.features if feature.plural == kind][:_MOST_CURVES]
        for feature, (dash, colour) in zip(features, product(_DASHES, MORE_COLOURS), strict=False):
            ax.plot(*feature.curve, dash, color=colour, linewidth=1.3)
        names = [short(feature.name, 36) for feature in features]
        ax.legend(list(ax.lines), names, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
        for alpha in part.settings.alphas:
            ax.axvline(alpha, color=GREY, linewidth=0.6, zorder=0)
        ax.set_xlabel(short(f"α: type I error ({part.classes.protected} missed)", 60))
        ax.set_ylabel(short(part.axis("type2_error"), 30))
        ax.set(title=f"Top {kind}", xlim=(0, None), ylim=(0, None))
    return figure


def bands(part: Part) -> Figure | None:
    """The NP-ROC band of each certified feature, from its rule with the smallest α."""
    features = [feature for feature in part.features if feature.certified]
    if not features:
        return None
    figure, axes = panels(len(features), 4, 2.4, 2)
    for ax, feature in zip(axes, features, strict=True):
        strictest = min(feature.certified, key=itemgetter("alpha"))
        alpha, lower, upper = np.array(strictest["band"])
        # The last step reaches to α = 1.
        alpha = np.append(alpha, 1)
        lower = np.append(lower, lower[-1])
        upper = np.append(upper, upper[-1])
        ax.fill_between(alpha, lower, upper, step="post", color=COLOURS[0], alpha=0.25, linewidth=0)
        ax.step(alpha, lower, where="post", color=COLOURS[0], linewidth=1.2)
        ax.plot([0, 1], [0, 1], ":", color=GREY, linewidth=0.8)
        for each in feature.certified:
            ax.axvline(each["alpha"], color=GREY, linewidth=0.6, zorder=0)
        ax.set(xlim=(0, 1), ylim=(0, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        ax.set_title(short(feature.name, 24, 3), size=8.5)
    classes = part.classes
    figure.supxlabel(f"α: bound on type I error ({short(classes.protected, 40, 1)} missed)", size=9)
    figure.supylabel(short(f"1 − type II error ({classes.other} cleared)", 44), size=9)
    return figure
