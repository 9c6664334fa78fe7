"""A contrast's finding in a few sentences, for its page, the index and the terminal."""

import math
from typing import Any

from npgene.report.findings import Findings, Part, names_of

_NAMED = 6


def percent(share: float, bound: int = 0) -> str:
    """To a tenth of a percent; an upper (1) or lower (−1) bound is rounded outwards."""
    tenths = bound * math.ceil(bound * share * 1000 - 1e-6) if bound else round(share * 1000)
    return f"{tenths / 10:g}%"


def errors(part: Part, rule: dict[str, Any]) -> str:
    """How a rule did, and by what evidence, to follow a colon or to be capitalised."""
    n, m, classes = rule["n"], rule["m"], part.classes
    missed, flagged = rule["holdout_type1_error"], rule["holdout_type2_error"]
    bound = percent(rule["type1_bound"], 1)
    lower, upper = percent(rule["holdout_type2_lower"], -1), percent(rule["holdout_type2_upper"], 1)
    uncalled = f", and gave no call for {rule['uncalled']} more" if rule["uncalled"] else ""
    if part.crosses:
        return (
            f"in cross-validation it missed {percent(missed)} of {n} {classes.protected} (set to "
            f"stay under {bound}) and flagged {percent(flagged)} of {m} {classes.other} (about "
            f"{lower} to {upper}){uncalled}"
        )
    return (
        f"on the holdout it missed {round(missed * n)} of {n} {classes.protected} "
        f"({percent(missed)}; at most {bound} guaranteed) and flagged {round(flagged * m)} of {m} "
        f"{classes.other} ({percent(flagged)}; {lower} to {upper}){uncalled}"
    )


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def few(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def best_genes(part: Part, alpha: float) -> str:
    if (rows := part.rankings[0].by_alpha.get(alpha)) is None:
        return f"There are too few {part.classes.protected} samples to rank."
    first = rows.iloc[0]
    doubt = f" That could be chance (q = {first['q_value']:.2g})." if first["q_value"] > 0.1 else ""
    return (
        f"The best genes are {few(names_of(rows[:3]))}. The first is expected to flag "
        f"{percent(first['expected_type2_error'])} of {part.classes.other}, where guessing flags "
        f"{percent(1 - alpha)}.{doubt}"
    )


def summary(findings: Findings) -> dict[str, Any]:
    """A `title`, and for each class and α a `lead` with the `lines` that belong to it."""
    levels = [_level(part, alpha) for part in findings.parts for alpha in part.settings.alphas]
    for cascade in findings.cascades:
        lead = f"α = {cascade.alpha:g}, all classes"
        rules = "cross-validated rules" if findings.parts[0].crosses else "rules"
        lines = [f"These {rules} in turn, as one classifier."]
        levels.append({"lead": lead, "lines": lines, "file": cascade.file})
    return {"name": findings.name, "title": title(findings), "levels": levels}


def title(findings: Findings) -> str:
    contrast, first = findings.options.contrast, findings.parts[0].classes
    if contrast.priority:
        protected = ", ".join(part.classes.protected for part in findings.parts)
        return f"{protected}, {findings.parts[-1].classes.other}, from gravest to least grave"
    if contrast.each:
        return f"each {contrast.column} against the rest"
    return f"{first.protected} against {first.other}"


def _level(part: Part, alpha: float) -> dict[str, Any]:
    lead = f"α = {alpha:g}, {part.classes.protected}" if part.prefix else f"α = {alpha:g}"
    rule, file = part.recommended(alpha), None
    if rule is None:
        none = "Too few samples for a rule." if part.crosses else "No certified rule."
        return {
            "lead": lead,
            "lines": [f"{none} {best_genes(part, alpha)}"],
            "file": None,
        }
    if rule["status"] == "ok":
        genes = f" ({few(list(rule['genes']))})" if rule["n_genes"] > 5 else ""
        advice, file = rule["rule"] + genes, rule["classifier"]
    else:
        advice = "No rule to advise: the best is not shown to beat guessing."
    return {"lead": lead, "lines": [advice, sentence(errors(part, rule))], "file": file}
