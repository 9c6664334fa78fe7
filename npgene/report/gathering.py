"""From what was concluded about each protected class to its part of the findings."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Floats
from npgene.certify.calibration import Certificate, certified_table, errors_by_batch
from npgene.certify.candidates import Feature
from npgene.certify.conclusion import Conclusion
from npgene.certify.survival import survival_table
from npgene.cohort.roles import HOLDOUT, RANKING, TOO_EARLY
from npgene.panel.panel import Panels
from npgene.rank.kind import Kind
from npgene.rank.kinds import Ranked, RankedKind
from npgene.rank.measured import losses
from npgene.report.findings import PanelFindings, Part, Ranking, Shown
from npgene.scorers.registry import entry, name_of
from npgene.stats.band import coarse_band

# Limits on the size of a page, which `benchmarks.large` shows. It holds so many rows of a table's
# first class and α, and so many of the rest together.
_FIRST_ROWS, _FURTHER_ROWS, _FEWEST_ROWS = 100_000, 60_000, 200
_MOST_SHOWN, _MOST_POINTS = 24, 400  # features, and samples or steps of each


def parts_of(conclusions: list[Conclusion], left_out: list[pd.DataFrame]) -> list[Part]:
    """`left_out` has a table for each, or none."""
    further_tables = len(conclusions) * len(conclusions[0].study.settings.alphas) - 1
    further = max(_FURTHER_ROWS // max(further_tables, 1), _FEWEST_ROWS)
    return [
        _part(conclusion, left_out[i] if left_out else None, further if i else _FIRST_ROWS, further)
        for i, conclusion in enumerate(conclusions)
    ]


def _part(
    conclusion: Conclusion, left_out: pd.DataFrame | None, first_rows: int, further_rows: int
) -> Part:
    study, certificates = conclusion.study, conclusion.certificates
    batched = "batch" in study.samples.table
    certified = certified_table(certificates, study.contrast).assign(
        genes=[study.cohort.labels(each.candidate.feature.rows) for each in certificates],
        n=[int((~each.held.other).sum()) if each.held else 0 for each in certificates],
        m=[int(each.held.other.sum()) if each.held else 0 for each in certificates],
        uncalled=[int((~each.held.called).sum()) if each.held else 0 for each in certificates],
    )
    return Part(
        number=study.number,
        settings=study.settings,
        classes=study.samples.classes.in_sentences(study.contrast.column),
        unit=study.aligned.unit,
        crosses=study.contrast.crosses,
        ratios=study.cohort.ratios is not None,
        sizes={RANKING: study.ranking.units.sizes, HOLDOUT: study.samples.specimens(HOLDOUT).sizes},
        rankings=[
            _ranking(kind, ranked, first_rows, further_rows)
            for kind, ranked in conclusion.rankings.items()
        ],
        panel=_panel(conclusion.panel) if conclusion.panel else None,
        certified=certified.astype({"recommended": bool}),
        features=[_shown(feature, certificates) for feature in _features_to_show(conclusion)],
        batches=study.samples.by_batch() if batched else None,
        by_batch=errors_by_batch(certificates) if batched and certificates else None,
        sites=[", ".join(names) for names in study.sites.names[: study.sites.n_served]],
        aligned=len(study.sites) > 1,
        moved=bool(certificates) and not all(map(study.sites.is_trained, range(len(study.sites)))),
        left_out=left_out,
        signatures=conclusion.signatures,
        comparison=conclusion.comparison.astype({"feature": str}),
        survival=survival_table(study, certificates),
        follow_up=study.contrast.follow_up,
        censored=study.samples.left_out.get(TOO_EARLY, 0),
    )


def _ranking(kind: RankedKind, ranked: Ranked, first_rows: int, further_rows: int) -> Ranking:
    table = ranked.table
    most = np.where(table["alpha"] == table["alpha"].iloc[0], first_rows, further_rows)
    kept = table[table.groupby("alpha").cumcount() < most].reset_index(drop=True)
    return Ranking(
        kind=kind.name,
        section=kind.section,
        plural=kind.plural,
        scorer=name_of(kind.scorer),
        table=kept,
        ranked=int(table["rank"].fillna(0).max()),
        total=len(table),
        chance=ranked.chance,
        details=kind.details(kept),
    )


def _features_to_show(conclusion: Conclusion) -> list[Feature]:
    """The recommended ones, and then the best of the rest, kind by kind."""
    first = [each.candidate.feature for each in conclusion.certificates if each.recommended]
    by_rank = [each.feature for each in sorted(conclusion.candidates, key=lambda c: c.rank)]
    features = list(dict.fromkeys(first + by_rank))[:_MOST_SHOWN]
    kinds: list[Kind | None] = [*conclusion.rankings, *(each.kind for each in features)]
    return sorted(features, key=lambda each: (each not in first, kinds.index(each.kind)))


def _panel(kind: Panels) -> PanelFindings:
    study, function = kind.study, kind.panel.function
    held = study.contrast.holds_out
    matrix = study.sites.aligned(study.samples.calibration) if held else study.aligned
    matrix = matrix.thinned(_MOST_POINTS)
    values = matrix.samples_by_genes(kind.rows("panel"))
    order = np.argsort(function.score(values), kind="stable")
    widths = (function.high - function.low).clip(1e-12)
    shares = ((values[order] - function.low) / widths).clip(0, 1).round(2)
    other = matrix.units.other[order]
    heat = [shares[~other].T.tolist(), shares[other].T.tolist()]
    genes = kind.panel.first_site[: len(kind.panel.genes)]
    return PanelFindings(genes, kind.panel.members, kind.panel.curve, heat, held)


def _shown(feature: Feature, certificates: list[Certificate]) -> Shown:
    """Values are the holdout's, or out of fold. Otherwise a set has none: they would flatter it."""
    study = feature.kind.study
    own = [each for each in certificates if each.candidate.feature is feature]
    held = own[0].held if own else None
    calibrated = [each.calibrated for each in own if each.calibrated]
    by_value = feature.kind.by_value and all(each.intervals for each in calibrated)
    values: list[list[float]] = []
    if held and by_value:
        gene = study.sites.aligned(held.units).samples_by_genes(feature.rows)[:, 0]
        values = _by_class(gene[held.called], held.other)
    elif held:
        values = _by_class(held.scores[0], held.other)
    elif by_value:
        values = _by_class(feature.values()[:, 0], study.ranking.units.other)

    certified: list[dict[str, Any]] = []
    for each in calibrated:
        assert held is not None
        rule = each.classifier
        protected, others = (scores[0] for scores in held.by_class)  # of the first repeat
        names = rule.classes.protected, rule.classes.other
        band = coarse_band(np.sort(protected), others, rule.own_delta, names, _MOST_POINTS)
        certified.append(
            {
                "alpha": rule.alpha,
                "region": each.intervals if by_value else [(-np.inf, rule.threshold)],
                "band": [band.alpha.tolist(), band.lower.tolist(), band.upper.tolist()],
            }
        )
    name = study.cohort.labels(feature.rows)[0] if feature.kind.by_value else feature.name
    return Shown(name, feature.kind.plural, _curve(feature), values, by_value, certified)


def _curve(feature: Feature) -> tuple[list[float], list[float]]:
    """Some α, and the ranking's `type2_error` at each; none for a feature that was not ranked."""
    if not isinstance(kind := feature.kind, RankedKind):
        return [], []
    settings = replace(kind.study.settings, rank_by="type2_error", permutations=0)
    lowest = settings.smallest_alpha(kind.study.ranking.units.sizes[0])
    alphas = np.geomspace(max(lowest, min(0.01, *settings.alphas)), max(0.5, *settings.alphas), 24)
    settings = replace(settings, alphas=tuple(alphas))
    scorer = feature.scorer if entry(feature.scorer) else kind.scorer
    measured = kind.measure_one(kind.study.adjusted.excerpt(feature.rows), scorer, settings)
    return alphas.tolist(), losses(measured.criteria, settings)[0].tolist()


def _by_class(values: Floats, other: Bools) -> list[list[float]]:
    """Each class's values; evenly spaced order statistics, where there are too many to draw."""
    shown = []
    for members in (~other, other):
        ordered = np.sort(values[members & ~np.isnan(values)])
        places = np.linspace(0, len(ordered) - 1, min(len(ordered), _MOST_POINTS))
        shown.append(ordered[places.round().astype(int)].tolist())
    return shown
