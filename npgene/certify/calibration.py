"""Thresholds for the top features, set on samples that had no part in choosing them."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Floats, Ints
from npgene.certify.candidates import Candidate, Feature, recommend
from npgene.certify.capacity import share_out
from npgene.certify.classifier import Classifier, calls_other
from npgene.certify.moving import moved, other_class
from npgene.certify.reference import Reference, limit_for, steady_genes, usual_values
from npgene.cohort.names import namesakes
from npgene.cohort.scales import SCALES
from npgene.rank.study import Study
from npgene.scorers.wording import Interval, describe
from npgene.stats.band import Band, coarse_band
from npgene.stats.order_statistics import (
    error_lower_bound,
    error_upper_bound,
    min_sample_size,
    rank_threshold,
)

COLUMNS = (
    *(
        "feature",
        "kind",
        "alpha",
        "rank",
        "recommended",
        "n_genes",
        "rule",
        "threshold",
        "type1_bound",
    ),
    *("holdout_type1_error", "holdout_type2_error", "holdout_type2_lower", "holdout_type2_upper"),
    *("classifier", "status"),
)
BATCH_COLUMNS = (
    "feature",
    "alpha",
    "recommended",
    "batch",
    "n_protected",
    "missed",
    "n_other",
    "flagged",
)
NO_BETTER = "not shown to beat guessing"
_STEPS = 400  # of a band, which is only drawn


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A feature on the holdout's samples that it can call."""

    values: Floats  # of its first gene
    scores: Floats
    other: Bools
    units: Ints  # which of the holdout's samples these are
    function: Any  # that gave the scores


@dataclass(frozen=True, eq=False)
class Certificate:
    """A row of the certified table, with what stands behind it."""

    candidate: Candidate
    held: HeldOut
    recommended: bool
    status: str
    figures: dict[str, Any] = field(default_factory=dict)  # the table's columns from `rule` on
    threshold: float = np.nan
    intervals: list[Interval] | None = None  # of a gene's values that are called protected
    band: Band | None = None
    classifier: Classifier | None = None

    @property
    def file(self) -> str | None:
        """Where the classifier is exported, within a contrast's folder."""
        row = self.candidate
        kind, name, part = (
            row.feature.kind.name,
            _plain(row.feature.name),
            row.feature.kind.study.part,
        )
        stem = kind if name == kind else f"{kind}{row.rank}_{name}"
        stem = f"class{part[0] + 1}_{_plain(part[1])}_{stem}" if part else stem
        return f"classifiers/alpha{row.alpha}_{stem}.json" if self.classifier else None


def certify(study: Study, candidates: list[Candidate]) -> list[Certificate]:
    """Certify the candidates of each α together: δ covers the chance that any of them breaks α."""
    holdout, delta, certificates = Holdout(study), study.settings.delta, []
    for alpha in study.settings.alphas:
        if not (family := [candidate for candidate in candidates if candidate.alpha == alpha]):
            continue
        first = recommend(family, holdout.matrix.units.sizes[0], min_sample_size(alpha, delta))
        family.sort(key=lambda each: each is not first)
        best_first = [first, *sorted(family[1:], key=lambda each: (each.error, each.rank))]
        helds = [holdout.of(candidate.feature) for candidate in best_first]
        sizes = [int((~held.other).sum()) if held.other.any() else 0 for held in helds]
        shares = dict(zip(best_first, share_out(sizes, alpha, delta), strict=True))
        together = sum(map(bool, shares.values()))
        certificates += [
            holdout.calibrate(each, each is first, shares[each], together) for each in family
        ]
    return certificates


def certified_table(certificates: list[Certificate]) -> pd.DataFrame:
    rows = [
        {"feature": c.feature.name, "kind": c.feature.kind.name, "alpha": c.alpha, "rank": c.rank}
        | {"recommended": each.recommended, "n_genes": len(c.feature.rows), **each.figures}
        | {"classifier": each.file, "status": each.status}
        for each in certificates
        for c in [each.candidate]
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def errors_by_batch(certificates: list[Certificate]) -> pd.DataFrame:
    """The holdout's errors in each batch, for every rule that has a threshold."""
    tables = []
    for each in (each for each in certificates if each.figures):
        feature, other = each.candidate.feature, each.held.other
        study, wrong = feature.kind.study, calls_other(each.held.scores, each.threshold) != other
        units = study.holdout.units
        rows = units.rows[np.unique(units.unit, return_index=True)[1]][each.held.units]
        counts = {
            "n_protected": ~other,
            "missed": wrong & ~other,
            "n_other": other,
            "flagged": wrong & other,
        }
        table = pd.DataFrame(counts).groupby(study.samples.table["batch"].to_numpy()[rows]).sum()
        first = {
            "feature": feature.name,
            "alpha": each.candidate.alpha,
            "recommended": each.recommended,
        }
        tables.append(pd.DataFrame(first | {"batch": table.index, **table.to_dict("list")}))
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=BATCH_COLUMNS)
    return table.assign(
        type1_error=table["missed"] / table["n_protected"],
        type2_error=table["flagged"] / table["n_other"],
    )


def _plain(name: object) -> str:
    return re.sub(r"[^A-Za-z0-9.-]+", "_", str(name))[:80]


class Holdout:
    def __init__(self, study: Study) -> None:
        self._study, self._seen = study, dict[Feature, HeldOut]()
        self.matrix = study.holdout
        steady = steady_genes(self.matrix if study.changes_platform else study.ranking)
        self._usual, self._limit = usual_values(self.matrix, steady), limit_for(self.matrix, steady)
        self._own = cache(
            lambda feature: usual_values(self.matrix, namesakes(study.cohort.genes, feature.rows))
        )

    def of(self, feature: Feature) -> HeldOut:
        if feature not in self._seen:
            values, other, function = (
                self.matrix.samples_by_genes(feature.rows),
                self.matrix.units.other,
                feature.function,
            )
            if self._study.changes_platform and feature.exportable:
                function = moved(function, feature.other_class, values[other])
            scores = function.score(values) if feature.exportable else feature.scores(values)
            called = np.flatnonzero(~np.isnan(scores))
            self._seen[feature] = HeldOut(
                values[called, 0], scores[called], other[called], called, function
            )
        return self._seen[feature]

    def calibrate(
        self, candidate: Candidate, recommended: bool, share: float, together: int
    ) -> Certificate:
        feature, held, study = candidate.feature, self.of(candidate.feature), self._study
        if not share:
            missing = " without missing values" * (len(held.other) < self.matrix.shape[1])
            return Certificate(candidate, held, recommended, f"too few holdout samples{missing}")
        protected, others = np.sort(held.scores[~held.other]), held.scores[held.other]
        threshold, figures = calibrated(protected, others, candidate.alpha, share)
        status = "ok" if beats_guessing(figures) else NO_BETTER
        classes, classifier, unit = (
            study.samples.classes,
            None,
            SCALES[study.preparation.scale].unit,
        )
        genes = study.cohort.labels(feature.rows)
        rule, intervals = describe(
            held.function, threshold, classes.protected, genes, feature.scorer, unit
        )
        if feature.exportable:
            classifier = Classifier(
                feature=str(feature.name),
                kind=feature.kind.name,
                scorer=feature.scorer,
                rule=rule,
                classes=classes,
                alpha=candidate.alpha,
                delta=study.settings.delta,
                own_delta=share,
                certified_together=together,
                calibration_size=len(protected),
                genes=[str(gene) for gene in study.cohort.genes[feature.rows]],
                score=held.function,
                threshold=threshold,
                input=study.preparation,
                reference=Reference(self._usual, self._own(feature), self._limit),
                symbols=[] if study.cohort.symbols is None else genes,
                other_class=other_class(
                    self.matrix.samples_by_genes(feature.rows)[self.matrix.units.other]
                )
                if study.changes_platform
                else feature.other_class,
                beats_guessing=status == "ok",
            )
        band = coarse_band(protected, others, share, (classes.protected, classes.other), _STEPS)
        figures["rule"] = rule
        return Certificate(
            candidate, held, recommended, status, figures, threshold, intervals, band, classifier
        )


def calibrated(
    protected: Floats, others: Floats, alpha: float, delta: float
) -> tuple[float, dict[str, Any]]:
    """The threshold and its figures, from the ascending protected scores and the other ones."""
    n, m, k = len(protected), len(others), rank_threshold(len(protected), alpha, delta)
    threshold = float(protected[k - 1])
    flagged = int((~calls_other(others, threshold)).sum())
    return threshold, {
        "threshold": threshold,
        "type1_bound": min(float(error_upper_bound(n - k, n, delta)), alpha),
        "holdout_type1_error": float(calls_other(protected, threshold).mean()),
        "holdout_type2_error": flagged / m,
        "holdout_type2_lower": float(error_lower_bound(flagged, m, delta)),
        "holdout_type2_upper": float(error_upper_bound(flagged, m, delta)),
    }


def beats_guessing(figures: dict[str, Any]) -> bool:
    """The two errors of a guess add up to 1."""
    return figures["holdout_type2_upper"] + figures["type1_bound"] < 1
