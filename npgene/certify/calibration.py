"""Thresholds for the candidates, set on samples that had no part in choosing them."""

import re
from dataclasses import dataclass
from functools import cache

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
from npgene.panel.panel import Panels
from npgene.rank.kinds import RankedKind
from npgene.rank.study import Study
from npgene.rule.classifier import HOLDOUT_EVIDENCE
from npgene.stats.order_statistics import min_sample_size

COLUMNS = (
    *("feature", "kind", "alpha", "rank", "recommended", "n_genes", "rule", "threshold"),
    *Errors._fields[:-1],
    *("classifier", "status", "no_call", "evidence"),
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
    delta, n_holdout = study.settings.delta, study.samples.calibration.sizes[0]
    held_out = cache(lambda feature: HeldOut.of(feature.model, study.modeller.calibration))
    certificates = []
    for alpha in study.settings.alphas:
        family = [candidate for candidate in candidates if candidate.alpha == alpha]
        if not family:
            continue
        first = recommend(family, n_holdout, min_sample_size(alpha, delta))
        rest = [each for each in family if each is not first]
        best_first = [first, *sorted(rest, key=lambda each: (each.error, each.rank))]
        sizes = [held_out(each.feature).calibration_size for each in best_first]
        shares = dict(zip(best_first, share_out(sizes, alpha, delta), strict=True))
        together = sum(share > 0 for share in shares.values())
        for candidate in (first, *rest):
            feature, held, calibrated = candidate.feature, held_out(candidate.feature), None
            if shares[candidate]:
                level = Level(alpha, delta, shares[candidate], together)
                calibrated = set_threshold(feature.model, _naming(feature), level, held)
            certificates.append(Certificate(candidate, held, candidate is first, calibrated))
    return certificates


def cross_validate(panel: Panels, candidates: list[Candidate]) -> list[Certificate]:
    """Give the panel a threshold from its out-of-fold scores, with all of δ.

    Other features were picked on all samples, and so have no scores that are out of fold.
    """
    study, delta = panel.study, panel.study.settings.delta
    folds = OutOfFold(panel.out_of_fold, panel.beats_chance)
    held_out = cache(lambda feature: HeldOut.of(feature.model, study.modeller.calibration, folds))
    named = study.options.certify.named if study.options.certify else ()
    certificates = []
    for alpha in study.settings.alphas:
        family = [candidate for candidate in candidates if candidate.alpha == alpha]
        for candidate in sorted(family, key=lambda each: each.feature.kind is not panel):
            feature, calibrated = candidate.feature, None
            if feature.kind is panel:
                held = held_out(feature)
                if held.calibration_size >= min_sample_size(alpha, delta):
                    level = Level(alpha, delta, delta, 1)
                    calibrated = set_threshold(feature.model, _naming(feature), level, held)
                certificates.append(Certificate(candidate, held, True, calibrated))
            elif isinstance(feature.kind, RankedKind) and feature.name in map(
                feature.kind.find, named
            ):
                certificates.append(Certificate(candidate, None, False, None))
    return certificates


def certified_table(certificates: list[Certificate]) -> pd.DataFrame:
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
        if each.calibrated:
            classifier = each.calibrated.classifier
            row |= {"rule": classifier.rule, "threshold": classifier.threshold}
            row["evidence"] = classifier.evidence
            row |= each.calibrated.errors._asdict()
        rows.append(row)
    return pd.DataFrame(rows, columns=COLUMNS)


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
