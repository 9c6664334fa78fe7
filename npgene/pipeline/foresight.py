"""Refusals of the last steps, raised cheaply before the first has replaced any result."""

from dataclasses import replace

import numpy as np

from npgene.cohort.roles import ALIGNS, HOLDOUT
from npgene.rank.options import PanelOptions
from npgene.rank.study import Study
from npgene.rule.alignment import check_enough_to_align

_TRIED_AT_ONCE = 16  # candidates; nearly always one of the first will do


def check_panel(study: Study, options: PanelOptions) -> None:
    """Choose a panel from a few of the genes that the options name, which refuses bad ones."""
    if not len(options.include) and options.candidates is None and not len(options.exclude):
        return
    from npgene.panel.panel import plan_for
    from npgene.panel.plan import NoCandidate
    from npgene.panel.selection import select

    settings = study.settings
    plan = plan_for(study.cohort, options, settings.max_missing)
    # Without any candidate, the first gene stands in, and is refused as none.
    candidates = np.flatnonzero(plan.candidates) if plan.candidates.any() else np.array([0])
    pieces = np.array_split(candidates, -(-len(candidates) // _TRIED_AT_ONCE))
    for rows in [plan.include] if len(plan.include) else pieces:
        include = np.arange(len(plan.include))
        few = replace(plan, include=include, candidates=plan.candidates[rows])
        try:
            select(study.ranking.excerpt(rows), few, settings.alphas, settings.seed, 1)
        except NoCandidate:
            if rows is pieces[-1]:
                raise
        else:
            return


def check_alignment(study: Study) -> None:
    """Refuse a holdout from other sites with too few samples to align a gene on."""
    if study.changes_platform:
        held = study.samples.specimens(HOLDOUT, ALIGNS)
        names = study.samples.table["site"].iloc[held.first_rows[held.other]]
        check_enough_to_align(max(names[names != ""].value_counts(), default=0))
