"""Planning a study: the Python function, and what the command shares with it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import pandas as pd

from npgene.certify.planning import MOST_PLANNED, POWER, Pilot, Planner, Wish
from npgene.cohort.arguments import SampleColumns
from npgene.cohort.cohort import Cohort
from npgene.cohort.contrast import Classes, Holdout
from npgene.cohort.in_memory import cohort_from
from npgene.errors import InputError
from npgene.parallel import thread_count
from npgene.pipeline.analysis import Analysis
from npgene.rank.options import Options, PanelOptions
from npgene.rank.settings import Settings
from npgene.rank.study import Study

# A pilot sets no threshold, so it is analysed at an α that the smallest cohort reaches.
_PILOT_ALPHA = 0.5


def plan(
    X: Any = None,
    y: Any = None,
    *,
    protected: Any = None,
    auc: float | None = None,
    alpha: float | Sequence[float] = 0.05,
    delta: float = 0.05,
    specificity: float | None = None,
    sizes: Iterable[int] | None = None,
    holdout: str = "auto",
    panel: bool | Mapping[str, Any] = True,
    other: Any = None,
    where: Any = None,
    scale: str | None = None,
    normalise: str | None = None,
    batch: Any = None,
    site: Any = None,
    seed: int = 0,
    subject: Any = None,
    layer: str | None = None,
    max_missing: float = 0.2,
    threads: int | None = None,
) -> pd.DataFrame:
    """Foretell the type II error of a study of each size, from an AUC alone or from a pilot cohort.

    The parameters not listed are those of `rank_genes`.

    Parameters
    ----------
    X, y, protected
        A pilot, with at least ten samples of each class. The study will choose its own panel.
    auc
        In place of a pilot, that of a fixed score. All protected samples set its threshold.
    alpha
        One less the wanted sensitivity.
    specificity
        The wanted one. It adds the column `chance`, and a row for the smallest study in which that
        is 80%, if there is one.
    sizes
        Numbers of protected samples, in place of a usual range.
    holdout
        "auto" or "cross", as the study after a pilot will give it to `rank_and_certify`.
    panel
        Any of `select_panel`'s `size`, `max_size`, `include` and `candidates`.

    Returns
    -------
    DataFrame
        A row per α and size. Nine studies in ten end between `type2_lower` and `type2_upper`.

    Examples
    --------
    >>> table = plan(auc=0.95, alpha=0.1, specificity=0.7)
    >>> int(table.query("chance >= 0.8")["n_protected"].min())
    103
    """
    wish, settings = Wish.of(holdout, specificity, sizes), Settings.of(alpha, delta)
    if X is None and y is None and auc is not None:
        planners = planners_from_auc(auc, settings, wish)
    elif X is not None and y is not None and protected is not None and auc is None:
        columns = SampleColumns(y, where, subject, batch, site)
        options = Options(
            columns.contrast(protected, other),
            Settings.of(alpha, delta, seed=seed, max_missing=max_missing),
            panel=PanelOptions.from_mapping({} if panel is True else panel),
            normalise=normalise,
        )
        cohort = cohort_from(X, layer, scale, columns.values)
        ((_, planners),) = planners_from_pilot(cohort, options, wish, thread_count(threads))
    else:
        raise InputError("Give either `auc`, or a pilot as `X`, `y` and `protected`.")
    return pd.concat([planner.table() for planner in planners], ignore_index=True)


def planners_from_auc(auc: Any, settings: Settings, wish: Wish) -> list[Planner]:
    """One for each α."""
    if not isinstance(auc, Real) or not 0.5 <= float(auc) < 1:
        raise InputError(f"auc must be from 0.5 to below 1, such as 0.9, not {auc!r}.")
    if wish.holdout == "cross":
        raise InputError(
            "A fixed score is not cross-validated. Leave `holdout` out, or give a pilot."
        )
    return [Planner(float(auc), alpha, settings.delta, wish) for alpha in settings.alphas]


def planners_from_pilot(
    cohort: Cohort, options: Options, wish: Wish, threads: int
) -> list[tuple[Study, list[Planner]]]:
    """For each protected class, one for each α."""
    crossing = Options(
        replace(options.contrast, holdout=Holdout(cross=True), rule_in=None),
        replace(options.settings, alphas=(_PILOT_ALPHA,), permutations=0),
        panel=options.panel or PanelOptions.of(),
        normalise=options.normalise,
        covariates=options.covariates,
    )
    found = []
    for panel in Analysis(cohort, crossing).check().choose_panels(threads):
        study = panel.study
        pilot = Pilot.of(panel.out_of_fold, study.samples.calibration.other)
        delta = study.settings.delta / (2 if options.contrast.rule_in else 1)
        found.append((study, [Planner(pilot, a, delta, wish) for a in options.settings.alphas]))
    return found


def advice(planner: Planner, classes: Classes | None = None) -> str:
    """How many samples it takes, in a sentence."""
    wish, basis = planner.wish, planner.basis
    classes = classes or Classes("protected", ("other",))
    protected, (held, other) = classes.protected, classes.measures
    evidence = "cross-validated" if wish.holdout == "cross" else "certified"
    wanted = f"a {evidence} rule with a {held} of {100 * (1 - planner.alpha):g}%"
    if wish.specificity is None:
        fewest = replace(planner, wish=replace(wish, sizes=())).table()["n_protected"][0]
        return f"{wanted} takes at least {fewest:,} {protected} samples; more buy {other}"
    wanted += f" and, with a chance of {POWER:.0%}, a {other} of {100 * wish.specificity:g}%"
    if (n := planner.needed()) is None:
        return f"no study of up to {MOST_PLANNED:,} {protected} samples gives {wanted}"
    others = f" and {basis.others_beside(n):,} other" if isinstance(basis, Pilot) else ""
    return f"{n:,} {protected}{others} samples give {wanted}"
