"""Thresholds for the candidates, set on samples that had no part in choosing them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from npgene.certify.candidates import Candidate, Feature, recommend
from npgene.certify.capacity import share_out
from npgene.certify.threshold import (
    Calibrated,
    Errors,
    HeldOut,
    Level,
    Naming,
    OutOfFold,
    set_threshold,
)
from npgene.cohort.contrast import Contrast
from npgene.panel.panel import Panels
from npgene.rank.kinds import RankedKind
from npgene.rank.signatures import Signature
from npgene.rank.study import Study
from npgene.rule.classifier import HOLDOUT_EVIDENCE
from npgene.stats.order_statistics import min_sample_size

COLUMNS = (
    *("feature", "kind", "alpha", "rank", "recommended", "n_genes", "rule", "threshold"),
    *Errors._fields[:-1],
    *("classifier", "status", "no_call", "evidence"),
    *("sensitivity", "sensitivity_bound", "specificity", "specificity_bound", "auc"),
)
_PREDICTIVE = ("ppv", "ppv_lower", "ppv_upper", "npv", "npv_lower", "npv_upper")
_RULING_IN = (
    *("rule_in_threshold", "rule_in_bound", "holdout_rule_in_error"),
    *("indeterminate_protected", "indeterminate_other"),
)
BATCH_COUNTS = ("n_protected", "missed", "n_other", "flagged", "no_call")
NO_BETTER = "not shown to beat guessing"


@dataclass(frozen=True, eq=False)
class Certificate:
    """A row of the certified table, with what stands behind it."""

    candidate: Candidate
    held: HeldOut | None  # None if only a holdout could judge it
    recommended: bool
    calibrated: Calibrated | None  # None if the samples are too few for it

    @property
    def status(self) -> str:
        if self.calibrated:
            return "ok" if self.calibrated.errors.beat_guessing else NO_BETTER
        if self.held is None:
            return "needs a holdout"
        samples = "holdout samples" if self.held.evidence == HOLDOUT_EVIDENCE else "samples"
        return f"too few {samples}" if self.held.called.all() else f"too few {samples} with a call"

    @property
    def file(self) -> str | None:
        """Where the classifier is exported, within a contrast's folder."""
        feature, study = self.candidate.feature, self.candidate.feature.kind.study
        if not self.calibrated or not feature.exportable:
            return None
        kind, name = feature.kind.name, _plain(feature.name)
        stem = kind if name == kind else f"{kind}{self.candidate.rank}_{name}"
        if study.number is not None:
            stem = f"class{study.number + 1}_{_plain(study.samples.classes.protected)}_{stem}"
        return f"classifiers/alpha{self.candidate.alpha}_{stem}.json"


def certify(study: Study, candidates: list[Candidate]) -> list[Certificate]:
    """Certify the candidates of each α together: δ covers the chance that any of them breaks α."""
    n_holdout, held_out = study.samples.calibration.sizes[0], _held_out(study)
    certificates = []
    for alpha in study.settings.alphas:
        if family := [candidate for candidate in candidates if candidate.alpha == alpha]:
            first = recommend(family, n_holdout, min_sample_size(alpha, study.settings.delta))
            rest = [each for each in family if each is not first]
            best_first = [first, *sorted(rest, key=lambda each: (each.error, each.rank))]
            found = _together(study, best_first, held_out)
            certificates += [replace(found[first], recommended=True), *map(found.__getitem__, rest)]
    return certificates


def cross_validate(study: Study, candidates: list[Candidate]) -> list[Certificate]:
    """Without a holdout. The panel's threshold is from its out-of-fold scores, with all of δ.

    Signatures that took nothing from the samples are certified together by them all. Other features
    were picked on all samples, and so have no scores that are out of fold.
    """
    held_out, certificates = _held_out(study), []
    named = study.options.certify.named if study.options.certify else ()
    for alpha in study.settings.alphas:
        family = [candidate for candidate in candidates if candidate.alpha == alpha]
        ranked = [each for each in family if isinstance(each.feature.kind, RankedKind)]
        judged = [each for each in family if each not in ranked]
        judged.sort(key=lambda each: (not isinstance(each.feature.kind, Panels), each.rank))
        found = _together(
            study, [each for each in judged if not held_out(each.feature).folds], held_out
        )
        for each in judged:
            own = found.get(each) or _together(study, [each], held_out)[each]
            certificates.append(replace(own, recommended=each is judged[0]))
        for each in ranked:
            kind = each.feature.kind
            if isinstance(kind, RankedKind) and each.feature.name in map(kind.find, named):
                certificates.append(Certificate(each, None, False, None))
    return certificates


def _held_out(study: Study) -> Callable[[Feature], HeldOut]:
    """Scores each feature's calibration samples, once."""

    @cache
    def held_out(feature: Feature) -> HeldOut:
        kind, samples = feature.kind, study.modeller.calibration
        held = HeldOut.of(feature.model, samples)
        if study.contrast.crosses and isinstance(kind, Panels):
            return replace(held, folds=OutOfFold(kind.out_of_fold, kind.beats_chance))
        if study.contrast.crosses and isinstance(kind, Signature) and not kind.is_fixed:
            return replace(held, folds=OutOfFold(feature.model.scores(samples).values[None], True))
        return held

    return held_out


def _together(
    study: Study, best_first: list[Candidate], held_out: Callable[[Feature], HeldOut]
) -> dict[Candidate, Certificate]:
    """Thresholds for candidates of one α that share δ. With `rule_in`, each needs both."""
    if not best_first:
        return {}
    alpha, delta, rule_in = best_first[0].alpha, study.settings.delta, study.contrast.rule_in
    held = [held_out(each.feature) for each in best_first]
    shares = share_out([each.calibration_size for each in held], alpha, delta)
    second = share_out([each.other_size for each in held], rule_in, delta) if rule_in else shares
    together = sum(min(pair) > 0 for pair in zip(shares, second, strict=True))
    found = {}
    for candidate, own, share, second_share in zip(best_first, held, shares, second, strict=True):
        calibrated, feature = None, candidate.feature
        if share and second_share:
            level = Level(alpha, study.whole_delta, share, together, rule_in, second_share)
            calibrated = set_threshold(feature.model, _naming(feature), level, own)
        found[candidate] = Certificate(candidate, own, False, calibrated)
    return found


def certified_table(certificates: list[Certificate], contrast: Contrast) -> pd.DataFrame:
    rows = []
    for each in certificates:
        feature = each.candidate.feature
        row = {
            "feature": feature.name,
            "kind": feature.kind.name,
            "alpha": each.candidate.alpha,
            "rank": each.candidate.rank,
            "recommended": each.recommended,
            "n_genes": len(feature.rows),
            "classifier": each.file,
            "status": each.status,
        }
        rows.append(row | _figures(each.calibrated) if each.calibrated else row)
    optional = (_PREDICTIVE if contrast.prevalence else ()) + (
        _RULING_IN if contrast.rule_in else ()
    )
    return pd.DataFrame(rows, columns=[*COLUMNS, *optional])


def _figures(calibrated: Calibrated) -> dict[str, Any]:
    rule, accuracy = calibrated.classifier, calibrated.accuracy
    figures: dict[str, Any] = calibrated.errors._asdict() | {
        "rule": rule.rule,
        "threshold": rule.threshold,
        "evidence": rule.evidence,
        "sensitivity": accuracy.sensitivity.value,
        "sensitivity_bound": accuracy.sensitivity.lower,
        "specificity": accuracy.specificity.value,
        "specificity_bound": accuracy.specificity.lower,
        "auc": calibrated.auc,
    }
    if rule.classes.prevalence:
        ppv, npv = accuracy.predictive_values(rule.classes.prevalence)
        figures |= zip(_PREDICTIVE, (*ppv, *npv), strict=True)
    if rule.rule_in:
        second = rule.rule_in.threshold, accuracy.misnamed.upper, accuracy.misnamed.value
        figures |= zip(_RULING_IN, (*second, *accuracy.indeterminate), strict=True)
    return figures


def errors_by_batch(certificates: list[Certificate]) -> pd.DataFrame:
    """The errors in each batch, for every rule that has a threshold."""
    rows = []
    for each in certificates:
        if not each.calibrated or not each.held:
            continue
        feature, called, other = each.candidate.feature, each.held.called, each.held.units.other
        batches = feature.kind.study.samples.table["batch"].to_numpy()[each.held.units.first_rows]
        wrong = np.zeros(len(called))  # in what share of the repeats
        cleared = each.calibrated.classifier.clears(each.held.scores)
        wrong[called] = np.mean(cleared != each.held.other, axis=0)
        by_class = [called & ~other, wrong * ~other, called & other, wrong * other]
        counted = np.column_stack([*by_class, ~called])
        for batch, *counts in pd.DataFrame(counted).groupby(batches).sum().round(2).itertuples():
            rows.append((feature.name, each.candidate.alpha, each.recommended, batch, *counts))
    table = pd.DataFrame(rows, columns=["feature", "alpha", "recommended", "batch", *BATCH_COUNTS])
    whole = [name for name in BATCH_COUNTS if (table[name] % 1 == 0).all()]
    table = table.astype(dict.fromkeys(whole, int))
    no_call = table.pop("no_call")  # which comes last, after the columns that readers know
    return table.assign(
        type1_error=table["missed"] / table["n_protected"],
        type2_error=table["flagged"] / table["n_other"],
        no_call=no_call,
    )


def _naming(feature: Feature) -> Naming:
    classes = feature.kind.study.samples.classes
    return Naming(str(feature.name), feature.kind.name, feature.scorer, classes)


def _plain(name: object) -> str:
    return re.sub(r"[^A-Za-z0-9.-]+", "_", str(name))[:80]
