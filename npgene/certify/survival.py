"""Kaplan-Meier curves of a rule's calls, on samples that did not train it."""

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Floats
from npgene.certify.calibration import Certificate
from npgene.cohort.roles import HOLDOUT, RANKING, TOO_EARLY, UNRANKABLE, rows_where, unusable
from npgene.cohort.units import Units
from npgene.rank.study import Study
from npgene.rule.performance import INDETERMINATE, INDETERMINATE_CALL


def survival_table(study: Study, certificates: list[Certificate]) -> pd.DataFrame:
    """For each α and `call` of its recommended rule, the share without the event after each `time`.

    `n` counts the call's samples.
    """
    follow_up, curves = study.contrast.follow_up, []
    if not follow_up:
        return pd.DataFrame()
    times, events = follow_up.read(study.cohort.samples)
    censored, classes = _censored(study), study.samples.classes
    names = {0: classes.protected, INDETERMINATE: INDETERMINATE_CALL, 1: classes.other}
    for each in certificates:
        if not (each.recommended and each.calibrated and each.held):
            continue
        rule, held = each.calibrated.classifier, each.held
        scores = held.scores[0]
        if len(censored.rows):
            scores = np.r_[scores, rule.scores(study.modeller.specimens(censored)).values]
        rows = np.r_[held.units.first_rows[held.called], censored.first_rows]
        weights = np.r_[_weights(study)[held.other.astype(int)], np.ones(len(censored.other))]
        for verdict, name in names.items():
            if (own := (rule.verdicts(scores) == verdict) & ~np.isnan(scores)).any():
                curve = kaplan_meier(times[rows[own]], events[rows[own]] == 1, weights[own])
                curves.append(curve.assign(alpha=rule.alpha, call=name, n=own.sum()))
    return pd.concat(curves, ignore_index=True) if curves else pd.DataFrame()


def kaplan_meier(times: Floats, events: Bools, weights: Floats) -> pd.DataFrame:
    """The `survival` just after each distinct `time`, and whether anybody was `censored` then."""
    table = pd.DataFrame({"leaving": weights, "events": weights * events, "censored": ~events})
    by_time = table.groupby(times).sum()
    at_risk = by_time["leaving"][::-1].cumsum()[::-1]
    survival = (1 - by_time["events"] / at_risk).cumprod()
    curve = pd.DataFrame({"survival": survival, "censored": by_time["censored"] > 0})
    return curve.rename_axis("time").reset_index()


def _weights(study: Study) -> Floats:
    """For each class, the inverse of a sample's chance of not training the rule."""
    if study.contrast.crosses or study.holdout_is_named:
        return np.ones(2)
    everyone = study.samples.units(RANKING, HOLDOUT, *UNRANKABLE)
    return np.divide(everyone.sizes, study.samples.calibration.sizes)


def _censored(study: Study) -> Units:
    """Those before the horizon, who trained nothing. Of a named holdout, only its own."""
    table, holdout = study.samples.table, study.contrast.holdout
    subjects = table["subject"].to_numpy()
    used = (table["role"] == TOO_EARLY).to_numpy() & ~np.isin(
        subjects, subjects[table["role"].isin([RANKING, HOLDOUT])]
    )
    used &= ~np.any(list(unusable(study.cohort, study.contrast).values()), axis=0)
    if holdout and holdout.column:
        used &= rows_where(study.cohort.samples, {holdout.column: holdout.value})
    sites = pd.factorize(table["site"])[0]
    return Units.of(np.flatnonzero(used), np.zeros(len(table), bool), subjects, None, sites)
