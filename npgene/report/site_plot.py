"""The plot of each site left out."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from npgene.report.findings import Part
from npgene.report.style import COLOURS, GREY, short
from npgene.stats.order_statistics import error_lower_bound, error_upper_bound

_MOST_SITES = 40  # those that missed most


def left_out(part: Part) -> Figure | None:
    """For each α, both errors at each site with their 95% intervals; None if there are none."""
    if part.left_out is None or not (judged := part.left_out["status"] == "ok").any():
        return None
    by_alpha = dict(iter(part.left_out[judged].groupby("alpha", sort=False)))
    heights = [1 + 0.2 * min(len(rows), _MOST_SITES) for rows in by_alpha.values()]
    figure = Figure((7, sum(heights)), layout="constrained")
    grid = figure.subplots(len(by_alpha), 2, sharey="row", squeeze=False, height_ratios=heights)
    errors = (
        ("missed", "n_protected", part.classes.protected),
        ("flagged", "n_other", part.classes.other),
    )
    for axes, (alpha, rows) in zip(grid, by_alpha.items(), strict=True):
        missed = (rows["missed"] / rows["n_protected"].clip(1)).to_numpy(float)
        rows = rows.iloc[np.argsort(missed, kind="stable")[-_MOST_SITES:]]
        for ax, (wrong, total, name), colour in zip(axes, errors, COLOURS, strict=True):
            places = np.flatnonzero(rows[total] > 0)
            k, n = rows[[wrong, total]].to_numpy(int)[places].T
            ends = [bound(k, n, 0.025) for bound in (error_lower_bound, error_upper_bound)]
            ax.hlines(places, *ends, color=colour, alpha=0.4)
            ax.plot(k / n, places, "o", color=colour, markersize=4, clip_on=False)
            ax.set(
                xlabel=f"{short(name, 28, 1)} {wrong}", xlim=(0, 1), ylim=(-0.7, len(rows) - 0.3)
            )
            ax.xaxis.set_major_formatter(PercentFormatter(1))
        axes[0].axvline(alpha, color=GREY, linewidth=0.8, linestyle="--", zorder=0)
        axes[0].set_title(f"α = {alpha:g}", loc="left")
        axes[0].set_yticks(range(len(rows)), [short(site, 28, 1) for site in rows["site"]])
    return figure
