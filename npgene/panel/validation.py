"""Repeated cross-validation of a panel, with the whole choice of genes inside each fold.

A fold's scores have a mean of 0 in its training samples, which makes those of all folds comparable.
"""

from typing import NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.prepared import Prepared
from npgene.panel.baseline import CovariateWeights
from npgene.panel.fitting import PanelFit, ShortlistValues
from npgene.panel.plan import PanelPlan
from npgene.panel.winsorising import Winsoriser
from npgene.parallel import run_all
from npgene.stats.splits import FOLDS

# Out-of-fold scores are rounded, so that samples whose scores are equal on paper tie.
_SCORE_DECIMALS = 9


class FoldPanel(NamedTuple):
    """A panel that was chosen and fitted without one fold."""

    rows: Ints
    means: Floats  # which are taken from the values first
    winsoriser: Winsoriser
    weights: Floats
    covariates: CovariateWeights
    covariates_alone: CovariateWeights

    def score(self, centred: Floats, covariates: Floats) -> Floats:
        """From samples × its genes, less `means`, and samples × terms."""
        genes = self.winsoriser.transform(centred) @ self.weights
        return (genes + self.covariates.score(covariates)).round(_SCORE_DECIMALS)


class Validation(NamedTuple):
    """The folds, and their panels of the chosen size."""

    subjects: Ints  # per sample that took part
    folds: Ints  # repeats × those samples
    panels: list[FoldPanel | None]  # for each repeat and fold; None if none could be fitted

    def scores(self, matrix: Prepared, covariates: Floats) -> tuple[Floats, Floats]:
        """Repeats × any samples of the cohort, each by a panel that its subject is not in; and the
        same by the covariates alone.
        """
        rows = np.unique(np.concatenate([[], *(each.rows for each in self.panels if each)]))
        rows, subjects = rows.astype(np.int64), matrix.units.subjects
        values = matrix.samples_by_genes(rows)
        scores, alone = np.zeros((2, len(self.folds), len(subjects)))
        for repeat, own in enumerate(self.folds):
            fold_of = np.arange(max(subjects.max(), self.subjects.max()) + 1) % FOLDS
            fold_of[self.subjects] = own  # any fold will do for those that took no part
            for fold, panel in enumerate(self.panels[repeat * FOLDS : (repeat + 1) * FOLDS]):
                if panel:
                    held = fold_of[subjects] == fold
                    genes = values[held][:, np.searchsorted(rows, panel.rows)]
                    scores[repeat, held] = panel.score(genes - panel.means, covariates[held])
                    alone[repeat, held] = panel.covariates_alone.score(covariates[held])
        return scores, alone.round(_SCORE_DECIMALS)


def cross_validate(
    data: ShortlistValues,
    training: Bools,
    shortlists: list[Ints],
    plan: PanelPlan,
    sizes: Ints,
    threads: int,
) -> tuple[Floats, list[list[FoldPanel]]]:
    """Out-of-fold scores (repeats × samples × sizes), and each fold's panels of those sizes.

    `training` is folds × samples, repeat after repeat. A fold's shortlist must come from its
    training samples alone. A fold that cannot be fitted has no panels, and scores of 0.
    """
    scores = np.zeros((len(training) // FOLDS, len(data.other), len(sizes)))

    def validate(fold: int) -> list[FoldPanel]:
        other, held = data.other[training[fold]], ~training[fold]
        if other.all() or not other.any() or not len(shortlists[fold]):
            return []
        fit = PanelFit(data, training[fold], shortlists[fold], plan)
        values, panels = data.values[held], []
        for place, size in enumerate(sizes):
            fit.grow_to(size)
            columns = data.columns(fit.rows)
            of_genes = fit.rows, data.means[columns], fit.winsoriser, fit.weights
            panels.append(FoldPanel(*of_genes, fit.covariates, fit.covariates_alone))
            scores[fold // FOLDS, held, place] = panels[-1].score(
                values[:, columns], data.covariates[held]
            )
        return panels

    return scores, run_all(validate, range(len(training)), threads, "Choosing a panel")


def as_if_aligned_without(scores: Floats, matrix: Prepared, site_sizes: Ints) -> Floats:
    """Out-of-fold scores (repeats × samples) with the spread that new samples will have.

    A sample that helped to find its site's offset lies nearer its class's mean than a new one: of
    n there, its variance is 1 − 1/n of the class's, and a new one's 1 + 1/n.
    """
    n, other = site_sizes[matrix.site_numbers].clip(2), matrix.units.other
    class_means = [scores[:, members].mean(axis=1, keepdims=True) for members in (~other, other)]
    centres = np.where(other, class_means[1], class_means[0])
    return (centres + (scores - centres) * np.sqrt((n + 1) / (n - 1))).round(_SCORE_DECIMALS)
