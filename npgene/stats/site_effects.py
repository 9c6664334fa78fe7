"""The location and scale model of sites: value = offset + gain × (class mean + noise), per gene."""

from typing import NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.stats.chance import chi_squared_over_df, effective_dimensions
from npgene.stats.robust import means

# A gene's gain is shrunk towards its site's common one by so many samples' worth. On real cohorts
# a gene that varies more at one site is more often noisier there than amplified.
GAIN_PRIOR = 100
_APART = 3.1  # the normal quantile of one in 1,000, the chance of parting two sites that are alike
_LEAST_FOR_ONE_GENE = 10  # samples' worth; the means of fewer are too far from normal
_TINY = 1e-12


class Effects(NamedTuple):
    """Sites × genes."""

    offsets: Floats
    gains: Floats

    def relative_to(self, site: int) -> Effects:
        """The same, where the common scale is that site's own."""
        gains = self.gains / self.gains[site]
        return Effects(self.offsets - gains * self.offsets[site], gains)


class CellMoments(NamedTuple):
    """Sites × classes × genes, of the values that are not missing."""

    counts: Floats
    means: Floats
    squares: Floats  # of the deviations from those

    @classmethod
    def of(cls, values: Floats, sites: Ints, classes: Ints) -> CellMoments:
        """From samples × genes, and each sample's site and class."""
        moments = np.zeros((3, sites.max() + 1, classes.max() + 1, values.shape[1]))
        for site, number in set(zip(sites.tolist(), classes.tolist(), strict=True)):
            own = values[(sites == site) & (classes == number)]
            counts, centres = (~np.isnan(own)).sum(axis=0), means(own, 0)
            squares = np.nansum((own - centres) ** 2, axis=0)
            constant = squares <= _TINY**2 * counts * centres**2
            moments[:, site, number] = counts, centres, np.where(constant, 0, squares)
        return cls(*moments)

    def at(self, sites: Bools | Ints) -> CellMoments:
        return CellMoments._make(each[sites] for each in self)

    @property
    def freedom(self) -> Floats:
        """Sites × genes: the degrees of freedom within the classes."""
        return (self.counts - 1).clip(0).sum(axis=1)

    @property
    def variances(self) -> Floats:
        """Sites × genes: within the classes."""
        return self.squares.sum(axis=1) / self.freedom.clip(1)


def common_gains(moments: CellMoments) -> Floats:
    """Each site's gain over many genes, up to a factor that all sites share."""
    common = np.ones(len(moments.counts))
    for _ in range(3):  # each round lets the widest site count less in the genes' variances
        ratios = _variance_ratios(moments, common)
        found = means(np.where(moments.freedom > 0, ratios, np.nan), 1)
        common = np.sqrt(np.where(found > 0, found, 1))
    return common


def fit_effects(moments: CellMoments, common: Floats) -> Effects:
    """Least squares, so that a site's mix of classes is not taken for its offset."""
    ratios = _variance_ratios(moments, common)
    freedom = np.where(np.isnan(ratios), 0, moments.freedom)
    shrunk = freedom * np.nan_to_num(ratios) + GAIN_PRIOR * common[:, None] ** 2
    gains = np.sqrt(shrunk / (freedom + GAIN_PRIOR))

    # The normal equations of the class means, once the sites' offsets are eliminated.
    counts, scaled = moments.counts, moments.means / gains[:, None]
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    site_means = (shares * scaled).sum(axis=1)
    sums = (counts * (scaled - site_means[:, None])).sum(axis=0).T
    normal = -np.einsum("sag,sbg->gab", counts, shares)
    diagonal = np.arange(counts.shape[1])
    normal[:, diagonal, diagonal] += counts.sum(axis=0).T + 1e-6  # the ridge fixes their level
    class_means = np.linalg.solve(normal, sums[..., None])[..., 0].T
    return Effects(gains * (site_means - (shares * class_means).sum(axis=1)), gains)


def matched_effects(held: CellMoments, known: CellMoments, effects: Effects) -> Effects:
    """Those that give further sites' samples the moments that their classes have elsewhere."""
    aligned = CellMoments(
        known.counts,
        (known.means - effects.offsets[:, None]) / effects.gains[:, None],
        known.squares / effects.gains[:, None] ** 2,
    )
    class_counts = known.counts.sum(axis=0).clip(1)
    class_means = (known.counts * aligned.means).sum(axis=0) / class_counts
    class_variances = aligned.squares.sum(axis=0) / (known.counts - 1).clip(0).sum(axis=0).clip(1)
    shares = held.counts / held.counts.sum(axis=1, keepdims=True).clip(1)
    expected = (shares * class_variances).sum(axis=1)
    varies = (held.variances > 0) & (expected > 0)
    gains = np.sqrt(np.divide(held.variances, expected, np.ones_like(expected), where=varies))
    offsets = (shares * (held.means - gains[:, None] * class_means)).sum(axis=1)
    return Effects(offsets, gains)


def unlikeness(values: Floats, second: Bools, classes: Ints) -> float:
    """How far two sites' samples × genes differ, class by class; under 1 if that may be chance."""
    moments = CellMoments.of(values, second.astype(np.int64), classes)
    counts, freedom = moments.counts, moments.freedom
    weights = counts.prod(axis=0) / counts.sum(axis=0).clip(1)
    precision = weights.sum(axis=0)
    variances = moments.squares.sum(axis=(0, 1)) / freedom.sum(axis=0).clip(1)
    used = (precision > 0) & (variances > 0)
    df = float(freedom.sum(axis=0).max())
    if not used.any() or df <= 2:
        return np.inf
    sds = np.sqrt(variances[used])
    gaps = (weights * np.diff(moments.means, axis=0)[0]).sum(axis=0)[used]
    # Wallace's approximation makes normal deviates of the t statistics.
    t_squared = (gaps / sds) ** 2 / precision[used]
    z_squared = df * np.log1p(t_squared / df) * ((8 * df + 1) / (8 * df + 3)) ** 2
    residuals = (values - moments.means[second.astype(np.int64), classes])[:, used] / sds
    dimensions = effective_dimensions(np.nan_to_num(residuals))

    signs = [z_squared.mean() / chi_squared_over_df(dimensions, _APART)]
    if precision.max() >= _LEAST_FOR_ONE_GENE:
        signs.append(z_squared.max() / (_APART**2 + 2 * np.log(used.sum()) + 2))  # Bonferroni
    if (fewest := freedom.max(axis=1).min()) > 0:
        log_ratio = abs(np.diff(np.log(common_gains(moments)))[0])
        signs.append(log_ratio / (0.1 + _APART / np.sqrt(fewest * dimensions)))
    return float(max(signs))


def _variance_ratios(moments: CellMoments, common: Floats) -> Floats:
    """Sites × genes: a gene's variance over its pooled one; NaN where that is 0."""
    freedom, variances = moments.freedom, moments.variances
    pooled = (freedom * variances / common[:, None] ** 2).sum(axis=0) / freedom.sum(axis=0).clip(1)
    return variances / np.where(pooled > 0, pooled, np.nan)
