"""The clinic's questions about a rule, each answered in a sentence if it was asked."""

import math
from typing import Any

import pandas as pd

from npgene.report.findings import Part
from npgene.report.numbers import percent

_PEOPLE, _FEWEST = 1000, 2  # there are more people if they would hold fewer of a class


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
        f"Of {other}, {percent(rule['holdout_rule_in_error'])} got the call “{protected}” "
        f"({limit}). It left {percent(rule['indeterminate_protected'])} of {protected} and "
        f"{percent(rule['indeterminate_other'])} of {other} indeterminate, which the errors above "
        f"count as “{protected}”."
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
    people = max(_PEOPLE, 10 ** math.ceil(math.log10(_FEWEST / min(share, 1 - share))))
    n = round(people * share)
    cleared = rule["holdout_type1_error"], 1 - rule["holdout_type2_error"]
    between = [rule.get(f"indeterminate_{side}") for side in ("protected", "other")]

    def calls(size: int, other: float, undecided: float | None) -> str:
        counts = {classes.other: round(size * other)}
        if undecided is not None:
            counts = {
                "indeterminate": min(round(size * undecided), size - counts[classes.other])
            } | counts
        counts = {classes.protected: size - sum(counts.values())} | counts
        return ", ".join(f"{count:,} “{call}”" for call, count in counts.items())

    return (
        f"At a prevalence of {100 * classes.prevalence:g}%, the PPV is {value('ppv')} and the NPV "
        f"{value('npv')}. In {people:,} people, the {n:,} {classes.protected} would get the calls "
        f"{calls(n, cleared[0], between[0])}; the {people - n:,} {classes.other}, "
        f"{calls(people - n, cleared[1], between[1])}."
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
