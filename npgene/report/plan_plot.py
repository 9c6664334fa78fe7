"""The plot of a study's plan."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, PercentFormatter, ScalarFormatter

from npgene.report.style import INK, MORE_COLOURS
from npgene.rule.classifier import CROSS_EVIDENCE


def plot_plan(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the specificity to expect against the study's size, from a table of `plan`.

    Examples
    --------
    >>> from npgene import plan
    >>> plot_plan(plan(auc=0.9)).get_xlabel()
    'Protected samples'
    """
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(6, 4), layout="constrained")
    ax.set(xlabel="Protected samples", ylabel="Specificity")
    ax.set_prop_cycle(color=MORE_COLOURS)
    keys = [key for key in ("contrast", "protected") if key in table and table[key].nunique() > 1]
    for (*names, alpha), rows in table.groupby([*keys, "alpha"], sort=False):
        rows = rows.sort_values("n_protected")
        label = ", ".join([*names, f"sensitivity {100 * (1 - alpha):g}%"]).replace("$", r"\$")
        sizes = rows["n_protected"]
        (line,) = ax.plot(sizes, 1 - rows["expected_type2_error"], marker="o", label=label)
        crossed = rows[rows["evidence"] == CROSS_EVIDENCE]
        if len(crossed):
            points = crossed["n_protected"], 1 - crossed["expected_type2_error"]
            ax.scatter(*points, s=12, color="white", zorder=3)
            ax.set_xlabel("Protected samples (open dots are cross-validated rules)")
        lower, upper = 1 - rows["type2_upper"], 1 - rows["type2_lower"]
        ax.fill_between(sizes, lower, upper, color=line.get_color(), alpha=0.15, linewidth=0)
    if "specificity" in table:
        ax.axhline(table["specificity"].iloc[0], color=INK, linestyle=":", label="wanted")

    ax.set(xscale="log", ylim=(0, 1))
    ax.set_title("What a study can expect; nine in ten end in the shaded range", loc="left")
    steps = (step * 10**power for power in range(5) for step in (1, 2, 3, 5))
    low, high = ax.get_xlim()
    ax.set_xticks([tick for tick in steps if low <= tick <= high] or table["n_protected"].unique())
    ax.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="best", frameon=False)
    return ax
