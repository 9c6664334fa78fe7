"""Knowledge distillation: forward selection of a few genes that reproduce a model of many.

The teacher is a kernel ridge regression of the class on all shortlisted genes, and the student a
ridge regression of the teacher's scores on a few. That does better than choosing genes against the
labels, whose noise the teacher has averaged out. As in factor analysis, the student takes genes to
covary only through the cohort's main factors, so that chance correlations count less.

`Z` is always samples × genes, winsorised and standardised, with 0 where missing. It is float64,
since in float32 the BLAS kernel would decide between genes that are nearly as good.
"""

from typing import NamedTuple

import numpy as np
import scipy  # loads `linalg` on first use

from npgene.arrays import Floats, Ints
from npgene.stats import ties
from npgene.stats.ridge import kernel_ridge, ridge_fit

# These are empirical. `benchmarks.cohorts` judges them by the panels' error on new samples.
# In the teacher, a gene is weighted by this power of its correlation with the class.
_RELEVANCE_POWER = 0.4
# The teacher's penalty, on a kernel whose diagonal averages 1.
_TEACHER_PENALTY = 0.3
# The share of a soft target that is the leave-one-out prediction, which the sample's own label
# cannot sway. The rest is the fitted value.
_LEAVE_ONE_OUT_SHARE = 0.3
# So many principal components are the cohort's main factors, if there are enough samples for each.
_FACTORS = 30
_SAMPLES_PER_FACTOR = 3
# The least share of a gene's variance that is its own, however well the factors explain it.
_LEAST_UNIQUENESS = 0.02

# A limit on cost: the exchanges that are tried after each added gene.
_MOST_SWAPS = 2
# An exchange must gain this share of the best member's contribution, so that equals never swap.
_LEAST_SWAP_GAIN = 1e-6
_LEAST_EIGENVALUE = 1e-3  # for when there are fewer genes than factors
_TINY = 1e-9  # what is smaller is rounding error


class SoftTargets(NamedTuple):
    """What the student is fitted to."""

    scores: Floats  # per sample, the teacher's
    common: Floats  # samples × genes: the part of `Z` that the main factors explain
    penalties: Floats  # per gene, the sum of squares that they leave: its ridge penalty


def fit_teacher(Z: Floats, labels: Floats) -> SoftTargets:
    """The teacher's scores, and what the genes have in common. The labels have a mean of 0."""
    lengths = np.sqrt(np.einsum("ij,ij->j", Z, Z).clip(_TINY))
    relevance = np.abs(labels @ Z) / lengths
    relevance[relevance < _TINY] = 0  # the power would magnify it
    weighted = Z * relevance**_RELEVANCE_POWER
    kernel = weighted @ weighted.T
    kernel /= max(kernel.diagonal().mean(), 1e-30)

    coefficients, leave_one_out = kernel_ridge(kernel, _TEACHER_PENALTY, labels)
    fitted = kernel @ coefficients
    scores = (1 - _LEAVE_ONE_OUT_SHARE) * fitted + _LEAVE_ONE_OUT_SHARE * leave_one_out

    common = _common_part(Z, kernel)
    unique = lengths**2 - np.einsum("ij,ij->j", Z, common)
    return SoftTargets(scores, common, np.maximum(unique, _LEAST_UNIQUENESS * lengths**2))


def _common_part(Z: Floats, kernel: Floats) -> Floats:
    """What the main factors explain of each gene. The rest will not return in new samples.

    The cut between factors is soft: of a component with eigenvalue λ, the share λ / (λ + c) is
    kept, where c is the last main factor's eigenvalue.
    """
    factors = min(_FACTORS, max(len(Z) // _SAMPLES_PER_FACTOR, 1))
    last = len(kernel) - factors  # eigenvalues ascend
    last_eigenvalue = scipy.linalg.eigvalsh(kernel, subset_by_index=(last, last))[0]
    return ridge_fit(kernel, max(last_eigenvalue, _LEAST_EIGENVALUE), Z)


def student_weights(Z: Floats, scores: Floats, penalties: Floats) -> Floats:
    """The weights of a ridge regression of the teacher's scores on all these genes."""
    return np.linalg.solve(Z.T @ Z + np.diag(penalties), scores @ Z)


class ForwardSelection:
    """The student: a ridge regression on some genes, grown by forward selection with exchanges.

    A gain is a fall in the penalised residual sum of squares.

    Attributes
    ----------
    genes
        The members, as columns of `Z`. Those that were `fixed` come first, and never leave.
    weights
        Their regression coefficients.
    """

    def __init__(self, Z: Floats, targets: SoftTargets, fixed: Ints) -> None:
        self._Z = Z
        self._common = targets.common
        self._penalties = targets.penalties
        self._n_fixed = len(fixed)
        self._covariances = targets.scores @ targets.common  # of each gene with the targets
        self._variances = np.einsum("ij,ij->j", Z, targets.common) + targets.penalties
        self.genes = [int(gene) for gene in fixed]
        self._gram_rows: dict[int, Floats] = {}
        self._gram = np.empty((len(fixed), Z.shape[1]))  # members × genes
        for member, gene in enumerate(self.genes):
            self._gram[member] = self._gram_row(gene)
        self._refit()

    def grow(self) -> None:
        """Add the gene that gains most, then exchange members while that gains."""
        gains = self._partial_covariances**2 / self._partial_variances
        gains[self.genes] = -1
        best = ties.first_largest(gains)
        self.genes.append(best)
        self._gram = np.vstack([self._gram, self._gram_row(best)])
        self._refit()
        if len(self.genes) == self._n_fixed + 1:
            return  # the only free member was just chosen as the best
        for _ in range(_MOST_SWAPS):
            if not self._swap():
                break

    def contributions(self) -> Floats:
        """What each member gains, given the others."""
        return self.weights**2 / self._inverse.diagonal()

    def replacements(self) -> Floats:
        """Members × genes: what a gene would gain in a member's place; 0 for another member."""
        # Dropping a member is a rank-one update of each gene's partial covariance and variance.
        pivots = self._inverse.diagonal()
        covariances = self._slopes * (self.weights / pivots)[:, None]
        covariances += self._partial_covariances
        variances = np.square(self._slopes)
        variances *= (1 / pivots)[:, None]
        variances += self._partial_variances
        gains = np.square(covariances, out=covariances)
        gains /= variances
        gains[:, self.genes] = 0
        return gains

    def _swap(self) -> bool:
        """Make the exchange of a member for another gene that gains most, if any gains."""
        gains = self.replacements()
        contributions = self.contributions()
        net_gains = gains.max(axis=1) - contributions
        net_gains[: self._n_fixed] = 0
        member = ties.first_largest(net_gains)
        if net_gains[member] <= _LEAST_SWAP_GAIN * contributions.max():
            return False
        self.genes[member] = ties.first_largest(gains[member])
        self._gram[member] = self._gram_row(self.genes[member])
        self._refit()
        return True

    def _gram_row(self, gene: int) -> Floats:
        """A gene's row of the penalised Gram matrix. It is kept, as exchanged genes may return."""
        if gene not in self._gram_rows:
            row = self._Z[:, gene] @ self._common
            row[gene] += self._penalties[gene]
            self._gram_rows[gene] = row
        return self._gram_rows[gene]

    def _refit(self) -> None:
        """Solve for the weights, and partial the members out of every gene."""
        self._inverse = np.linalg.inv(self._gram.take(self.genes, axis=1))
        self.weights = self._inverse @ self._covariances[self.genes]
        self._slopes = self._inverse @ self._gram  # members × genes: each gene on the members
        self._partial_covariances = self._covariances - self.weights @ self._gram
        explained = np.einsum("ij,ij->j", self._slopes, self._gram)
        self._partial_variances = np.maximum(self._variances - explained, 1e-6)  # a member's is 0
