"""The plots of a rule beside its rivals, and of its calls over time. Each may be None."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from npgene.report.findings import Part
from npgene.report.style import COLOURS, GREY, INK, panels, short

_MOST_RIVALS = 15  # the closest


def comparison(part: Part) -> Figure | None:
    """The recommended rule's gain over each rival, with its interval."""
    if part.comparison.empty:
        return None
    measure, by_alpha = part.comparison.columns[3], part.comparison.groupby("alpha", sort=False)
    height = 0.8 + 0.2 * min(by_alpha.size().max(), _MOST_RIVALS)
    figure, axes = panels(len(by_alpha), 1, 7, height)
    for ax, (alpha, rows) in zip(axes, by_alpha, strict=True):
        rows, places = rows.nsmallest(_MOST_RIVALS, "gain"), range(min(len(rows), _MOST_RIVALS))
        ax.hlines(places, 100 * rows["gain_lower"], 100 * rows["gain_upper"], COLOURS[0], alpha=0.4)
        ax.plot(100 * rows["gain"], places, "o", color=COLOURS[0], markersize=4)
        ax.axvline(0, color=GREY, linewidth=0.8, linestyle="--", zorder=0)
        names = zip(rows["feature"], rows[measure], strict=True)
        ax.set_yticks(places, [f"{short(name, 36, 1)} ({share:.0%})" for name, share in names])
        ax.set(
            ylim=(len(rows) - 0.3, -0.7), xlabel=f"The recommended rule's gain in {measure}, points"
        )
        ax.set_title(f"α = {alpha:g}", loc="left")
    return figure


def survival(part: Part) -> Figure | None:
    """A Kaplan-Meier curve for each call, with a tick where somebody was censored."""
    if part.survival.empty or not part.follow_up:
        return None
    by_alpha = part.survival.groupby("alpha", sort=False)
    figure, axes = panels(len(by_alpha), 2, 4, 2.8)
    colours = {part.classes.protected: COLOURS[1], part.classes.other: COLOURS[0]}
    for ax, (alpha, curves) in zip(axes, by_alpha, strict=True):
        for call, curve in curves.groupby("call", sort=False):
            colour, ticks = colours.get(str(call), INK), curve[curve["censored"]]
            label = f"called {short(call, 24, 1)} ({curve['n'].iloc[0]})"
            times, shares = [0, *curve["time"]], [1, *curve["survival"]]
            ax.step(times, shares, where="post", color=colour, label=label)
            ax.plot(ticks["time"], ticks["survival"], "|", color=colour, markersize=4, alpha=0.5)
        ax.axvline(part.follow_up.within, color=GREY, linewidth=0.8, linestyle="--", zorder=0)
        ax.set(xlabel=short(part.follow_up.time, 40, 1), ylabel="Without the event", ylim=(0, 1.02))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.set_title(f"α = {alpha:g}", loc="left")
        ax.legend(loc="lower left")
    return figure
