"""From a study's tables and certificates to its part of the findings."""

from dataclasses import replace

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Floats
from npgene.certify.calibration import Certificate, certified_table, errors_by_batch
from npgene.certify.candidates import Candidate, Feature
from npgene.cohort.contrast import HOLDOUT, RANKING
from npgene.cohort.scales import SCALES
from npgene.panel.panel import Panels
from npgene.rank.kinds import Kind, RankedKind
from npgene.rank.measured import losses
from npgene.rank.study import Study
from npgene.report.findings import PanelFindings, Part, Ranking, Shown
from npgene.scorers.registry import entry

_MOST_SHOWN, _MOST_POINTS = 24, 400


def part_of(
    study: Study,
    tables: dict[Kind, pd.DataFrame],
    chances: list[pd.DataFrame],
    candidates: list[Candidate],
    certificates: list[Certificate],
    most_rows: tuple[int, int],
) -> Part:
    """`most_rows` limits each table at its first α, and at the others."""
    kinds, batched = list(tables), "batch" in study.samples.table
    first = [each.candidate.feature for each in certificates if each.recommended]
    features = dict.fromkeys(
        [*first, *(c.feature for c in sorted(candidates, key=lambda c: c.rank))]
    )
    shown = [
        _shown(feature, [each for each in certificates if each.candidate.feature is feature])
        for feature in sorted(
            list(features)[:_MOST_SHOWN], key=lambda f: (f not in first, kinds.index(f.kind))
        )
    ]
    rankings = []
    for kind, chance in zip((k for k in kinds if isinstance(k, RankedKind)), chances, strict=True):
        table = tables[kind]
        most = np.where(table["alpha"] == table["alpha"].iloc[0], *most_rows)
        kept = table[table.groupby("alpha").cumcount() < most].reset_index(drop=True)
        sizes = int(table["rank"].fillna(0).max()), len(table)
        rankings.append(
            Ranking(kind.name, kind.section, kind.plural, kept, *sizes, chance, kind.details(kept))
        )
    certified = certified_table(certificates).assign(
        genes=[study.cohort.labels(each.candidate.feature.rows) for each in certificates],
        n=[int((~each.held.other).sum()) for each in certificates],
        m=[int(each.held.other.sum()) for each in certificates],
    )
    return Part(
        study.options,
        study.samples.classes,
        SCALES[study.preparation.scale if certificates else study.scale].unit,
        {role: study.samples.units(role).sizes for role in (RANKING, HOLDOUT)},
        rankings,
        next((_panel(kind) for kind in kinds if isinstance(kind, Panels)), None),
        certified.astype({"recommended": bool}),
        shown,
        study.samples.by_batch() if batched else None,
        errors_by_batch(certificates) if batched and certificates else None,
        bool(certificates) and study.changes_platform,
    )


def _panel(kind: Panels) -> PanelFindings:
    study, function = kind.study, kind.panel.function
    held = bool(study.contrast.holdout) and not study.changes_platform
    matrix = (study.holdout if held else study.ranking).thinned(_MOST_POINTS)
    values = matrix.samples_by_genes(kind.rows("panel"))
    order = np.argsort(function.score(values), kind="stable")
    shares = ((values - function.low) / (function.high - function.low).clip(1e-12)).clip(0, 1)[
        order
    ]
    other = matrix.units.other[order]
    heat = [shares[which].T.round(2).tolist() for which in (~other, other)]
    return PanelFindings(kind.panel.members, kind.panel.curve, heat, held)


def _shown(feature: Feature, certificates: list[Certificate]) -> Shown:
    """Values come from the holdout. Without one a set has none: its scores would flatter it."""
    units = feature.kind.study.ranking.units
    by_value = feature.kind.by_value and all(c.intervals for c in certificates if c.band)
    values: list[list[float]] = []
    if certificates:
        held = certificates[0].held
        values = _by_class(held.values if by_value else held.scores, held.other)
    elif by_value:
        values = _by_class(feature.values()[:, 0], units.other)
    shown = Shown(_name(feature), feature.kind.plural, _curve(feature), values, by_value, [])
    for each in certificates:
        if each.band:
            band = [array.tolist() for array in (each.band.alpha, each.band.lower, each.band.upper)]
            region = each.intervals or [(-np.inf, each.threshold)]
            shown.certified.append({"alpha": each.candidate.alpha, "region": region, "band": band})
    return shown


def _name(feature: Feature) -> str:
    return (
        feature.kind.study.cohort.labels(feature.rows)[0] if feature.kind.by_value else feature.name
    )


def _curve(feature: Feature) -> tuple[list[float], list[float]]:
    """Some α, and the ranking's `type2_error` at each; none for a feature that was not ranked."""
    if not isinstance(kind := feature.kind, RankedKind):
        return [], []
    settings = replace(kind.study.settings, rank_by="type2_error", permutations=0)
    lowest = settings.smallest_alpha(kind.study.ranking.units.sizes[0])
    alphas = np.geomspace(max(lowest, min(0.01, *settings.alphas)), max(0.5, *settings.alphas), 24)
    settings, genes = (
        replace(settings, alphas=tuple(alphas)),
        kind.study.adjusted.excerpt(feature.rows),
    )
    scorer = feature.scorer if entry(feature.scorer) else kind.scorer
    return alphas.tolist(), losses(kind.measure_one(genes, scorer, settings).criteria, settings)[
        0
    ].tolist()


def _by_class(values: Floats, other: Bools) -> list[list[float]]:
    """Each class's values; evenly spaced order statistics, where there are too many to draw."""
    classes = [np.sort(values[which & ~np.isnan(values)]) for which in (~other, other)]
    places = [np.linspace(0, len(each) - 1, min(len(each), _MOST_POINTS)) for each in classes]
    return [each[at.round().astype(int)].tolist() for each, at in zip(classes, places, strict=True)]
