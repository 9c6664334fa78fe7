"""A contrast's finding in a few sentences, for its page, the index and the terminal."""

from typing import Any

import pandas as pd

from npgene.report.clinic import answers
from npgene.report.findings import Findings, Part, names_of
from npgene.report.numbers import percent
from npgene.stats.order_statistics import error_lower_bound

_NAMED = 6
_CHANCE_OF_NAMING = 0.05  # any batch as worse, where all are alike


def errors(part: Part, rule: dict[str, Any]) -> str:
    """How a rule did, and by what evidence."""
    n, m, classes = rule["n"], rule["m"], part.classes
    missed, flagged = rule["holdout_type1_error"], rule["holdout_type2_error"]
    miss, flag = classes.mistakes
    least = percent(1 - rule["type1_bound"], -1)
    lower, upper = (
        percent(1 - rule["holdout_type2_upper"], -1),
        percent(1 - rule["holdout_type2_lower"], 1),
    )
    if rule["evidence"] == "holdout":
        held, rest = f"at least {least} guaranteed", f"{lower} to {upper}"
        counts = (
            f"On {'all samples' if part.crosses else 'the holdout'} it {miss} {round(missed * n)} "
            f"of {n} {classes.protected} and {flag} {round(flagged * m)} of {m} {classes.other}"
        )
    else:
        held, rest = f"set to stay over {least}", f"about {lower} to {upper}"
        counts = (
            f"In cross-validation it {miss} {percent(missed)} of {n} {classes.protected} and "
            f"{flag} {percent(flagged)} of {m} {classes.other}"
        )
    ranges = (held, rest) if classes.protected_is_positive else (rest, held)
    uncalled = f", and gave no call for {rule['uncalled']} more" if rule["uncalled"] else ""
    return (
        f"Sensitivity {percent(rule['sensitivity'])} ({ranges[0]}), specificity "
        f"{percent(rule['specificity'])} ({ranges[1]}), AUC {rule['auc']:.2f}. {counts}{uncalled}."
    )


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
    lines = [advice, errors(part, rule), *answers(part, rule)]
    if rule["status"] == "ok":
        lines += worse_batches(part, rule) + at_new_site(part, alpha)
    return {"lead": lead, "lines": lines, "file": file}


def at_new_site(part: Part, alpha: float) -> list[str]:
    """What leaving out each site showed, if it did."""
    if part.left_out is None or part.left_out.empty:
        return []
    of_alpha = part.left_out[part.left_out["alpha"] == alpha]
    rows, classes = of_alpha[of_alpha["status"] == "ok"], part.classes
    missed = (rows["missed"] / rows["n_protected"]).astype(float)
    flagged = (rows["flagged"] / rows["n_other"]).astype(float)
    refused = of_alpha["site"][of_alpha["status"].str.startswith("refused")].tolist()
    refusals = (
        [f"A rule from the other sites could not be used at {few(refused)}."] if refused else []
    )
    if missed.isna().all() or flagged.isna().all():
        return ["The samples are too few to tell what to expect at a new site.", *refusals]
    shares = pd.DataFrame({"missed": missed, "flagged": flagged})
    worst = rows.loc[shares.sort_values(["missed", "flagged"], ascending=False).index[0]]
    some = f"{len(rows)} of " if len(rows) < len(of_alpha) else ""
    miss, flag = classes.mistakes
    return [
        f"At a new site, aligned without labels, expect about {missed.mean():.0%} of "
        f"{classes.protected} {miss} and {flagged.mean():.0%} of {classes.other} {flag}: the mean "
        f"over {some}{len(of_alpha)} sites, each left out in turn. The worst was {worst['site']}, "
        f"with {worst['missed']} of {worst['n_protected']} and {worst['flagged']} of "
        f"{worst['n_other']}.",
        *refusals,
    ]


def worse_batches(part: Part, rule: dict[str, Any]) -> list[str]:
    """A sentence for each batch whose errors are beyond a rule's bounds by more than chance."""
    if part.by_batch is None:
        return []
    rows = part.by_batch[(part.by_batch["alpha"] == rule["alpha"]) & part.by_batch["recommended"]]
    kinds = (
        ("missed", "n_protected", "type1_bound", part.classes.protected),
        ("flagged", "n_other", "holdout_type2_upper", part.classes.other),
    )
    chance = _CHANCE_OF_NAMING / max(len(rows), 1) / len(kinds)
    return [
        f"In {row['batch']} it does clearly worse: it {verb} {row[wrong]:.0f} of {row[n]} {name}."
        for row in rows.to_dict("records")
        for (wrong, n, bound, name), verb in zip(kinds, part.classes.mistakes, strict=True)
        if row[n] and error_lower_bound(round(row[wrong]), row[n], chance) > rule[bound]
    ]
