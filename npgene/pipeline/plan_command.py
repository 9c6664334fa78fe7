"""The command that plans a study."""

import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd

from npgene.certify.planning import Pilot, Wish
from npgene.errors import InputError, about, listing
from npgene.io.results import write_tsv
from npgene.parallel import thread_count
from npgene.pipeline.commands import opened
from npgene.pipeline.config import Config, shared
from npgene.pipeline.planning import advice, planners_from_auc, planners_from_pilot
from npgene.pipeline.translation import options_from
from npgene.rank.settings import Settings
from npgene.stats.order_statistics import min_sample_size

_PLOT_SUFFIXES = ".png", ".pdf", ".svg"


def from_auc(auc: float, settings: Settings, wish: Wish) -> pd.DataFrame:
    planners = planners_from_auc(auc, settings, wish)
    _say(f"a fixed score with an AUC of {auc:g}", [advice(planner) for planner in planners])
    return pd.concat([planner.table() for planner in planners])


def from_pilot(config: Config, wish: Wish, holdout: str | None) -> pd.DataFrame:
    """For every contrast. Without a `holdout`, one that the config cross-validates stays so."""
    tables, threads = [], thread_count(None)
    with opened(config, threads) as cohort:
        for name in config["contrasts"]:
            options = options_from(shared().options_of(config, name))
            own = replace(
                wish, holdout=holdout or ("cross" if options.contrast.crosses else "auto")
            )
            with about(f"Contrast {name!r}"):
                found = planners_from_pilot(cohort, options, own, threads)
            for study, planners in found:
                classes, pilot = study.samples.classes, planners[0].basis
                assert isinstance(pilot, Pilot)
                spoken = classes.in_sentences(options.contrast.column)
                lines = [advice(planner, spoken) for planner in planners]
                if rule_in := options.contrast.rule_in:
                    needed = min_sample_size(rule_in, planners[0].delta)
                    lines.append(
                        f"`rule_in` takes half of delta, and {needed:,} {spoken.other} samples to "
                        "set its threshold, which the table does not count"
                    )
                _say(
                    f"contrast {name}: a pilot of {pilot.sizes[0]:,} {spoken.protected} and "
                    f"{pilot.sizes[1]:,} {spoken.other}, out-of-fold AUC {pilot.auc:.2f}",
                    lines,
                )
                table = pd.concat([planner.table() for planner in planners])
                table.insert(0, "protected", classes.protected)
                table.insert(0, "contrast", name)
                tables.append(table)
    return pd.concat(tables)


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in _PLOT_SUFFIXES:
        raise InputError(f"--plot must end in one of {listing(_PLOT_SUFFIXES)}, not {path.name!r}.")


def show(table: pd.DataFrame, plot: Path | None) -> None:
    write_tsv(table, sys.stdout.buffer)
    if plot:
        from npgene.report.plan_plot import plot_plan
        from npgene.report.plots import styled
        from npgene.report.style import panels

        with styled():
            figure, (axes,) = panels(1, 1, 6, 3.4)
            plot_plan(table, ax=axes)
            figure.savefig(plot, dpi=130)


def _say(title: str, lines: list[str]) -> None:
    print(title, *lines, sep="\n  ", file=sys.stderr)
