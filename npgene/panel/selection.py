"""A panel and its size curve, with the whole choice of genes repeated inside each fold."""

from typing import NamedTuple

import numpy as np

from npgene.arrays import Floats, Ints
from npgene.cohort.batches import Adjusted
from npgene.cohort.prepared import Prepared
from npgene.panel.baseline import CovariateWeights
from npgene.panel.fitting import PanelFit, ShortlistValues
from npgene.panel.plan import PanelPlan
from npgene.panel.shortlist import shortlists
from npgene.panel.size_curve import beats_chance, best_size, size_curve
from npgene.panel.validation import Validation, cross_validate
from npgene.panel.winsorising import column_means
from npgene.scorers.functions import Clipped
from npgene.stats import ties
from npgene.stats.splits import FOLDS

MOST_SAMPLES = 1000  # that choose the genes: a limit on cost, which grows with the cube

# A rule's numbers keep so many significant digits of their scale, which a table can show exactly.
_RULE_DIGITS = 4


class Selection(NamedTuple):
    """A panel, its members by falling importance, and its size curve."""

    rows: Ints
    function: Clipped
    covariates: Clipped  # of their terms, if there are any
    covariates_alone: CovariateWeights
    importance: Floats  # per member, its share of what the members add
    chosen: Floats  # per member, the share of folds that chose it
    stand_ins: list[Ints]
    sizes: Ints
    errors: Floats  # α × sizes, out of fold
    standard_errors: Floats
    aucs: Floats  # per size
    beats_chance: bool  # at any size
    validation: Validation


def select(
    matrix: Prepared,
    plan: PanelPlan,
    alphas: tuple[float, ...],
    seed: int,
    threads: int,
    repeats: int = 1,
) -> Selection:
    """Cross-validate every size, choose one, and fit a panel of that size to all samples."""
    raw, batches = matrix.thinned(MOST_SAMPLES), matrix.units.batches
    # Sites that were aligned one by one need no more, but batches within them do.
    batched = batches is not None and len(set(batches)) > len(set(matrix.site_numbers))
    matrix = Adjusted(raw.cohort, raw.units) if batched else raw
    other = matrix.units.other

    # One pass over the cohort screens the genes for every fold, and for the final fit.
    folds = np.array([matrix.units.strata.folds(FOLDS, seed, repeat) for repeat in range(repeats)])
    training = np.array([own != fold for own in folds for fold in range(FOLDS)])
    everyone = np.ones(len(other), bool)
    screened = shortlists(matrix, np.vstack([training, everyone]), plan, threads)
    *fold_shortlists, final_shortlist = screened
    data = _read(np.unique(np.concatenate(screened)), raw, matrix if batched else None, plan)

    smallest = max(len(plan.include), 1)
    largest = min(max(plan.largest, plan.max_size), len(final_shortlist))
    sizes = np.arange(smallest, largest + 1)
    scores, paths = cross_validate(data, training, fold_shortlists, plan, sizes, threads)
    curve = size_curve(scores, other, alphas)
    size = best_size(scores, other, sizes) if plan.size == "auto" else min(plan.size, largest)
    fold_panels = [path[size - smallest] if path else None for path in paths]

    final = PanelFit(data, everyone, final_shortlist, plan)
    final.grow_to(size)
    contributions = final.student.contributions()
    order = ties.descending(contributions)
    rows = final.rows[order]
    stand_ins = final.stand_ins()
    return Selection(
        rows=rows,
        function=_score_function(final, data, order),
        covariates=_covariate_function(final.covariates, data.covariates),
        covariates_alone=final.covariates_alone,
        importance=contributions[order] / max(float(contributions.sum()), 1e-300),
        chosen=_selection_frequency(rows, [each.rows for each in fold_panels if each]),
        stand_ins=[stand_ins[member] for member in order],
        sizes=sizes,
        errors=curve.errors,
        standard_errors=curve.standard_errors,
        aucs=curve.aucs,
        beats_chance=beats_chance(scores, other, sizes),
        validation=Validation(matrix.units.subjects, folds, fold_panels),
    )


def _read(rows: Ints, raw: Prepared, adjusted: Prepared | None, plan: PanelPlan) -> ShortlistValues:
    values = raw.samples_by_genes(rows)
    means = column_means(values)
    centred = np.ascontiguousarray(values - means, np.float32)  # so a large mean costs no digits
    without_batches = None
    if adjusted is not None:
        without_batches = np.ascontiguousarray(adjusted.samples_by_genes(rows), np.float32)
    of_samples = raw.units.other, raw.site_numbers, plan.covariates_of(raw.units)
    return ShortlistValues(rows, centred, means, without_batches, *of_samples)


def _score_function(fit: PanelFit, data: ShortlistValues, order: Ints) -> Clipped:
    """The fitted score in the genes' own units, with the members in this order."""
    columns = data.columns(fit.rows[order])
    means = data.means[columns]
    low, high, centre, scale = fit.winsoriser.at(order)
    weights = fit.weights[order] / scale
    # A new sample may lack as many members as any here did, and must have over half of them.
    most_seen_missing = int(np.isnan(data.values[:, columns]).sum(axis=1).max())
    return Clipped(
        weights=_rounded(weights, np.abs(weights)),
        low=_rounded(low + means, scale),
        high=_rounded(high + means, scale),
        fill=_rounded(centre + means, scale),
        most_missing=min(most_seen_missing, (len(columns) - 1) // 2),
    )


def _covariate_function(fitted: CovariateWeights, covariates: Floats) -> Clipped:
    """A value beyond those of the training samples counts as the nearest of them."""
    filled = np.where(np.isnan(covariates), fitted.means, covariates)
    low, high = filled.min(axis=0), filled.max(axis=0)
    weights = np.where(np.abs(fitted.weights) * (high - low) > 1e-9, fitted.weights, 0)
    return Clipped(
        _rounded(weights, np.abs(weights)), low, high, _rounded(fitted.means, high - low), 0
    )


def _selection_frequency(rows: Ints, panels: list[Ints]) -> Floats:
    """For each gene, the share of the panels that hold it."""
    if not panels:
        return np.zeros(len(rows))
    return np.mean([np.isin(rows, panel) for panel in panels], axis=0)


def _rounded(values: Floats, scales: Floats) -> Floats:
    """Each value to the decimal place of its scale's last significant digit."""
    magnitudes = np.floor(np.log10(np.maximum(scales, 1e-300))).astype(int)
    places = _RULE_DIGITS - 1 - magnitudes
    return np.array([round(float(value), int(n)) for value, n in zip(values, places, strict=True)])
