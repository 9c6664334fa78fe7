"""The clinic's questions about a rule, each answered in a sentence if it was asked."""

from typing import Any

import pandas as pd

from npgene.report.findings import Part
from npgene.report.numbers import percent

_PEOPLE = 1000


def answers(part: Part, rule: dict[str, Any]) -> list[str]:
    """`rule` is a row of the certified table."""
    found = (ask(part, rule) for ask in (_ruling_in, _predictive, _added, _censoring))
    return [answer for answer in found if answer]


def _ruling_in(part: Part, rule: dict[str, Any]) -> str | None:
    if "rule_in_bound" not in rule:
        return None
    protected, other = part.classes.protected, part.classes.other
    bound = percent(rule["rule_in_bound"], 1)
    limit = f"at most {bound} guaranteed" if rule["evidence"] == "holdout" else f"set under {bound}"
    return (
        f"It called {percent(rule['holdout_rule_in_error'])} of {other} {protected} ({limit}), and "
        f"left {percent(rule['indeterminate_protected'])} of {protected} and "
        f"{percent(rule['indeterminate_other'])} of {other} indeterminate, which counts as flagged."
    )


def _predictive(part: Part, rule: dict[str, Any]) -> str | None:
    classes = part.classes
    if not classes.prevalence:
        return None

    def value(name: str) -> str:
        if pd.isna(rule[name]):
            return "unknown"
        ends = percent(rule[f"{name}_lower"], -1), percent(rule[f"{name}_upper"], 1)
        return f"{percent(rule[name])} ({ends[0]} to {ends[1]})"

    share = classes.prevalence if classes.protected_is_positive else 1 - classes.prevalence
    n = round(_PEOPLE * share)
    missed = round(n * rule["holdout_type1_error"])
    flagged = round((_PEOPLE - n) * rule["holdout_type2_error"])
    return (
        f"At a prevalence of {100 * classes.prevalence:g}%, the PPV is {value('ppv')} and the NPV "
        f"{value('npv')}. Of {_PEOPLE:,} people, it would miss {missed} of {n} {classes.protected} "
        f"and flag {flagged} of {_PEOPLE - n} {classes.other}."
    )


def _added(part: Part, rule: dict[str, Any]) -> str | None:
    table = part.comparison
    rows = table[(table["alpha"] == rule["alpha"]) & (table["kind"] == "covariates")]
    if rows.empty or rule["kind"] != "panel":
        return None
    row, measure = rows.iloc[0], table.columns[3]
    verdict = "add" if row["gain_lower"] > 0 else "are not shown to add anything"
    gain, lower, upper = (
        f"{100 * row[name]:+.0f}" for name in ("gain", "gain_lower", "gain_upper")
    )
    return (
        f"The genes {verdict} to {row['feature']}: at as many misses, the {measure} changes from "
        f"{percent(row[measure])} by {gain} points (95% interval {lower} to {upper})."
    )


def _censoring(part: Part, rule: dict[str, Any]) -> str | None:
    if not part.follow_up or not part.censored:
        return None
    return (
        f"{part.censored:,} samples were censored before {part.follow_up.within:g}, and are in "
        "neither class. The limit on misses is therefore for events that would be observed, and "
        "late ones are under-represented."
    )
