"""Fitting panels of growing size to one set of training samples."""

from typing import NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.panel.baseline import Baseline, CovariateWeights
from npgene.panel.distillation import ForwardSelection, fit_teacher, student_weights
from npgene.panel.heterogeneity import heterogeneity, within
from npgene.panel.plan import PanelPlan
from npgene.panel.winsorising import Winsoriser, column_means
from npgene.stats import ties

# Conventions for a stand-in. It has over this share of the member's gain, and over this correlation
# with it. So many genes with the highest gains are tried, and so many are listed.
_STAND_IN_SHARE = 0.5
_STAND_IN_CORRELATION = 0.5
_STAND_INS_TRIED = 20
_STAND_INS_LISTED = 3


class ShortlistValues(NamedTuple):
    """The values of every gene that is on some shortlist."""

    rows: Ints  # the genes, ascending
    values: Floats  # samples × genes less `means`, in float32, with NaN where missing
    means: Floats
    adjusted: Floats | None  # samples × genes without their batches' differences, if there are any
    other: Bools
    sites: Ints
    covariates: Floats  # samples × terms

    def columns(self, rows: Ints) -> Ints:
        return np.searchsorted(self.rows, rows)


class PanelFit:
    """Genes are chosen on the batch-adjusted values, and weighted on the values as they are.

    Attributes
    ----------
    student
        The selection so far. Its genes are places in the shortlist.
    """

    def __init__(
        self, data: ShortlistValues, training: Bools, shortlist: Ints, plan: PanelPlan
    ) -> None:
        self._data = data
        self._shortlist = shortlist
        self._columns = data.columns(shortlist)
        other = data.other[training]

        values = data.values.take(self._columns, axis=1)[training]
        self._winsoriser = Winsoriser.fit(values, other)
        self._Z = self._Z_adjusted = self._winsoriser.transform(values)
        if data.adjusted is not None:
            adjusted = data.adjusted.take(self._columns, axis=1)[training]
            self._Z_adjusted = Winsoriser.fit(adjusted, other).transform(adjusted)

        self._covariate_means = column_means(data.covariates[training])
        covariates: Floats = np.nan_to_num(data.covariates[training] - self._covariate_means)
        labels: Floats = other - other.mean()
        disagreement: Floats = np.zeros(len(shortlist))
        if (sites := np.unique(data.sites[training], return_inverse=True)[1]).any():
            disagreement = heterogeneity(self._Z_adjusted, other, sites)
            self._Z, self._Z_adjusted = (within(Z, sites) for Z in (self._Z, self._Z_adjusted))
            labels, covariates = within(other[:, None], sites)[:, 0], within(covariates, sites)

        # By the Frisch-Waugh theorem, genes that are fitted to what the covariates leave of the
        # class, and of themselves, get the weights of a joint fit.
        baseline = Baseline(covariates)
        self._label_slopes, self._gene_slopes = baseline.slopes(labels), baseline.slopes(self._Z)
        self._Z, self._Z_adjusted = (baseline.residuals(Z) for Z in (self._Z, self._Z_adjusted))
        targets = fit_teacher(self._Z_adjusted, baseline.residuals(labels))
        self._targets = targets._replace(penalties=targets.penalties + disagreement)
        included = np.searchsorted(shortlist, plan.include)
        self.student = ForwardSelection(self._Z_adjusted, self._targets, included)

    def grow_to(self, size: int) -> None:
        """Add genes until there are so many, or the shortlist has no more."""
        while len(self.student.genes) < min(size, len(self._shortlist)):
            self.student.grow()

    @property
    def rows(self) -> Ints:
        """The members' rows in the cohort."""
        return self._shortlist[self.student.genes]

    @property
    def winsoriser(self) -> Winsoriser:
        """That of the members."""
        return self._winsoriser.at(np.array(self.student.genes))

    @property
    def weights(self) -> Floats:
        """The members' weights, on their standardised values."""
        if self._data.adjusted is None:
            return self.student.weights
        members = self.student.genes
        targets = self._targets
        return student_weights(self._Z[:, members], targets.scores, targets.penalties[members])

    @property
    def covariates(self) -> CovariateWeights:
        """Their weights beside the members."""
        through_genes = self._gene_slopes[:, self.student.genes] @ self.weights
        return CovariateWeights(self._covariate_means, self._label_slopes - through_genes)

    @property
    def covariates_alone(self) -> CovariateWeights:
        return CovariateWeights(self._covariate_means, self._label_slopes)

    def stand_ins(self) -> list[Ints]:
        """Per member, the rows of a few correlated genes that would gain much in its place."""
        Z = self._Z_adjusted
        student = self.student
        found = []
        for member, gains, contribution in zip(
            student.genes, student.replacements(), student.contributions(), strict=True
        ):
            best = ties.largest(gains, _STAND_INS_TRIED)
            best = best[ties.descending(gains[best])]
            lengths = np.linalg.norm(Z[:, best], axis=0) * np.linalg.norm(Z[:, member])
            correlated = np.abs(Z[:, member] @ Z[:, best]) > _STAND_IN_CORRELATION * lengths
            useful = gains[best] > _STAND_IN_SHARE * contribution
            found.append(self._shortlist[best[correlated & useful][:_STAND_INS_LISTED]])
        return found
