"""How some genes behave in a rule's own samples, and how far others may depart from that.

The limits were set on public cohorts, so that a study's own new samples keep their calls while
those of other studies lose them. `benchmarks.screening` judges them.
"""

from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta, Struct

from npgene.arrays import Bools, Floats, Ints
from npgene.rule.alignment import Alignment
from npgene.stats.chance import chi_squared_over_df, effective_dimensions
from npgene.stats.robust import means, row_medians

Positive = Annotated[float, Meta(gt=0)]

_CLIP = 4  # of z-scores, so that a few wild values do not move a mean
_HIGH = 0.98  # the quantile of a class's own samples from which a limit is measured
# A sample's distance may lie so many times as far above the median as that quantile does, and its
# offset may be so many times that quantile. Neither limit is under its floor, in SD.
_DISTANCE_FACTOR, _LEAST_DISTANCE = 5, 1.5
_OFFSET_FACTOR, _LEAST_OFFSET = 2.25, 0.5
_MOST_WIDENING = 1.5  # of those limits, for further samples; one beyond that has failed
# A cohort may differ from the rule's samples as much as twenty of those could from the rest.
# That allows for another clinic's patients, and keeps a large cohort from failing on a trifle.
_DRIFT = 1 / 20
_RARE = 3.7  # the normal quantile of one in 10,000, the chance of refusing such a cohort
_LEAST_COHORT_OFFSET = 0.25  # SD. Less would raise a type I error of 0.1 to under 0.15.
_LEAST_WITHIN = 0.2  # of a gene's SD, where it hardly varies within the groups


class Shift(NamedTuple):
    """Of a cohort's means from the nearest mix of a rule's own groups."""

    by_gene: Floats  # in SD
    overall: bool  # it is beyond chance and drift for the genes together
    outliers: Bools  # the genes for which it is so by themselves


class Profile(Struct, frozen=True):
    """Values are judged as z-scores. A sample's distance is their median size, and its offset
    their mean. Groups are the rule's classes in each of its batches.
    """

    centres: list[float]
    sds: list[Positive]
    most_distance: Positive
    most_offset: Positive
    group_sizes: list[Annotated[int, Meta(ge=1)]]
    group_means: list[list[float]]  # groups × genes
    within: list[Positive]  # each gene's SD within the groups
    offset_sd: float  # within the groups
    dimensions: Positive  # how many independent genes these are worth

    def __post_init__(self) -> None:
        lengths = {len(each) for each in (self.centres, self.sds, self.within, *self.group_means)}
        if len(lengths) > 1 or len(self.group_sizes) != len(self.group_means):
            raise ValueError("its reference does not fit its genes")

    @classmethod
    def of(cls, values: Floats, other: Bools, groups: Ints) -> Profile:
        """From samples × genes, and each sample's class and group."""
        centres, sds = centres_and_sds(values, other)
        z = ((values - centres) / sds).clip(-_CLIP, _CLIP)
        distances, offsets = row_medians(np.abs(z)), means(z, 1)

        def high(figures: Floats) -> float:
            classes = [figures[rows] for rows in (~other, other) if rows.any()]
            by_class = [np.quantile(each, _HIGH) for each in classes]
            by_group = np.bincount(groups, figures) / np.bincount(groups)  # however small
            return float(np.max([*by_class, *by_group]))

        usual = float(np.median(distances))
        sizes = np.bincount(groups)
        group_means = np.array([means(z[groups == group], 0) for group in range(len(sizes))])
        residuals = z - group_means[groups]
        inflation = len(z) / max(len(z) - len(sizes), 1)  # for the means that were fitted
        within = np.sqrt(inflation * means(residuals**2, 0)).clip(_LEAST_WITHIN)
        return cls(
            centres=_digits(centres, 9),
            sds=_digits(sds, 4),
            most_distance=_at_least(
                usual + _DISTANCE_FACTOR * (high(distances) - usual), _LEAST_DISTANCE
            ),
            most_offset=_at_least(_OFFSET_FACTOR * high(np.abs(offsets)), _LEAST_OFFSET),
            group_sizes=sizes.tolist(),
            group_means=(group_means.round(3) + 0.0).tolist(),
            within=within.round(3).tolist(),
            offset_sd=_at_least(np.sqrt(inflation * np.mean(means(residuals, 1) ** 2)), 0),
            dimensions=_at_least(effective_dimensions(np.nan_to_num(residuals / within)), 1),
        )

    def widened(self, values: Floats) -> Profile:
        """With limits that also admit these samples × genes, which were measured alike."""
        z = self.z_scores(values).clip(-_CLIP, _CLIP)

        def admitting(limit: float, figures: Floats) -> float:
            highest = float(figures[figures < _MOST_WIDENING * limit].max(initial=0))
            return _at_least(1.01 * highest, limit)

        return msgspec.structs.replace(
            self,
            most_distance=admitting(self.most_distance, row_medians(np.abs(z))),
            most_offset=admitting(self.most_offset, np.abs(means(z, 1))),
        )

    def moved(self, kept: Bools, alignment: Alignment, values: Floats) -> Profile:
        """Of some of its genes, at the site that these samples × those genes aligned.

        The samples become one more group. Its gains are uncertain as well as its offsets, so no mix
        of groups counts as more than half of them.
        """
        n, centres = len(values), alignment.measured(np.array(self.centres)[kept])
        sds = alignment.gain * np.array(self.sds)[kept]
        own_means = means(((values - centres) / sds).clip(-_CLIP, _CLIP), 0).round(3) + 0.0
        most = max(n // (2 * len(self.group_sizes) + 2), 1)
        sizes = [min(size, most) for size in self.group_sizes]
        group_means = [np.array(each)[kept] for each in self.group_means]
        moved = msgspec.structs.replace(
            self,
            centres=_digits(centres, 9),
            sds=_digits(sds, 4),
            group_sizes=[*sizes, most] if sizes else [],  # format 2 has none for a rule's own genes
            group_means=[each.tolist() for each in (*group_means, own_means)] if sizes else [],
            within=np.array(self.within)[kept].tolist(),
        )
        return moved.widened(values)

    def fit(self, values: Floats) -> tuple[Floats, Bools]:
        """Each sample's log likelihood, less a constant, and whether it is a typical one."""
        z = self.z_scores(values).clip(-_CLIP, _CLIP)
        worth = self.dimensions / max(len(self.sds), 1)  # of a gene, as they vary together
        likelihoods = -worth * np.nansum(z**2 / 2 + np.log(self.sds), axis=1)
        return likelihoods, row_medians(np.abs(z)) < _LEAST_DISTANCE

    def z_scores(self, values: Floats) -> Floats:
        return (values - self.centres) / self.sds

    def gaps(self, values: Floats) -> Floats:
        """How far each gene's mean lies outside those of the groups, in SD; 0 if it is absent."""
        observed = means(self.z_scores(values), 0)
        groups = [*self.group_means, [0.0] * len(observed)]
        return observed - observed.clip(np.min(groups, axis=0), np.max(groups, axis=0))

    def off_scale(self, values: Floats) -> Bools:
        """Which of these samples × genes are too far from the rule's own."""
        z = self.z_scores(values)
        seen = (~np.isnan(z)).sum(axis=1)
        # Of fewer genes than the limits were set on, a mean or a median is rougher.
        roughness = 6 * np.sqrt(1 / seen.clip(1) - 1 / max(len(self.sds), 1))
        distant = row_medians(np.abs(z)) > np.hypot(self.most_distance, roughness)
        offset = np.abs(means(z.clip(-_CLIP, _CLIP), 1)) > np.hypot(self.most_offset, roughness)
        # Where most values are 0, unlogged ones move neither of those.
        wild = (np.abs(z) > 20 * self.most_distance).sum(axis=1) > np.maximum(seen / 10, 3)
        return distant | offset | wild

    def shift(self, values: Floats) -> Shift:
        """Of these samples × genes as a cohort, whatever its mix of classes and batches."""
        seen = (~np.isnan(values)).sum(axis=0)
        used = seen >= len(values) / 2
        by_gene, outliers = np.zeros(len(used)), np.zeros(len(used), bool)
        if not used.any() or not self.group_sizes:
            return Shift(by_gene, False, outliers)
        within = np.array(self.within)[used]
        observed = means(self.z_scores(values).clip(-_CLIP, _CLIP), 0)[used]
        groups = np.array(self.group_means)[:, used]
        mix = _nearest_mix(groups / within, observed / within)
        by_gene[used] = gaps = observed - mix @ groups
        noise = 1 / seen[used] + np.sum(mix**2 / self.group_sizes) + _DRIFT
        squares = (gaps / within) ** 2 / noise

        m = int(used.sum())
        scattered = squares.mean() > chi_squared_over_df(min(self.dimensions, m), _RARE)
        offset_sd = np.sqrt(self.offset_sd**2 + 1 / m - 1 / len(used))
        most_offset = max(_RARE * offset_sd * np.sqrt(noise.mean()), _LEAST_COHORT_OFFSET)
        outliers[used] = squares > _RARE**2 + 2 * np.log(m)  # about Bonferroni's allowance
        return Shift(by_gene, bool(scattered or abs(gaps.mean()) > most_offset), outliers)


def centres_and_sds(values: Floats, other: Bools) -> tuple[Floats, Floats]:
    """Each gene's winsorised mean and SD, which a few samples on another scale do not spoil."""
    seen = (~np.isnan(values)).sum(axis=0)
    cut = np.minimum(seen // 50, min(other.sum(), (~other).sum()) // 10)  # never a whole class
    ends = np.take_along_axis(np.sort(values, axis=0), np.array([cut, seen - 1 - cut]), 0)
    kept = np.where(ends[0] < ends[1], values.clip(*ends), values)
    centres = means(kept, 0)
    varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
    sds = np.sqrt(means((kept - centres) ** 2, 0))
    return centres, np.where(varies, sds, np.maximum(np.abs(centres), 1))


def _nearest_mix(groups: Floats, target: Floats) -> Floats:
    """Shares of the groups (rows) whose mean is nearest, by pairwise Frank-Wolfe steps."""
    mix = np.full(len(groups), 1 / len(groups))
    for _ in range(10 * len(groups)):
        gap = target - mix @ groups
        gains = groups @ gap
        best, worst = gains.argmax(), np.where(mix > 0, gains, np.inf).argmin()
        if gains[best] - gains[worst] < 1e-3:
            break
        direction = groups[best] - groups[worst]
        step = min(gap @ direction / (direction @ direction), mix[worst])
        mix[[best, worst]] += step, -step
    return mix


def _digits(values: Floats, digits: int) -> list[float]:
    return [float(f"{value:.{digits}g}") for value in values.tolist()]


def _at_least(value: float, least: float) -> float:
    """And to the three decimals that a file keeps."""
    return round(max(float(value), least), 3)


def with_pooled_sds(profiles: list[Profile]) -> list[Profile]:
    """Profiles of the same genes, without the differences in SD that sampling alone explains."""
    logs = np.log([each.sds for each in profiles])
    if not logs.size:
        return profiles
    additive = logs.mean(axis=0) + logs.mean(axis=1, keepdims=True) - logs.mean()
    variance = np.sum((logs - additive) ** 2) / ((len(logs) - 1) * logs.shape[1])
    noise = np.mean([1 / (2 * max(sum(each.group_sizes), 1)) for each in profiles])
    sds = np.exp(additive + (1 - noise / max(variance, noise)) * (logs - additive))
    pairs = zip(profiles, sds.tolist(), strict=True)
    return [msgspec.structs.replace(each, sds=own) for each, own in pairs]
