"""A panel and its size curve, with the whole choice of genes repeated inside each fold."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.batches import Adjusted
from npgene.cohort.matrix import dense, gene_blocks
from npgene.cohort.prepared import Prepared
from npgene.errors import InputError, check_count
from npgene.panel.imitation import Imitation, Target, teach
from npgene.parallel import run_all
from npgene.scorers.functions import Clipped
from npgene.stats.separation import Sizes, tail_and_area

FOLDS = 5
LARGEST_PANEL = 200
MOST_SAMPLES = 1000  # that choose the genes
_SHORTLIST = 1500
_CLIP = 1.25  # SD within the classes, beyond the classes' means
_LEANING = 0.4  # standard errors of the separation, per e-fold of the size
_PERFECT = 6  # a separation at which no cohort shows an error


class NoCandidate(InputError):
    pass


@dataclass(frozen=True)
class PanelPlan:
    size: Any  # a number, or "auto"
    max_size: int
    include: Ints  # rows
    candidates: Bools  # per gene
    max_missing: float
    protected_weight: float = 2  # the errors that count are those in the protected class's tail

    def __post_init__(self) -> None:
        check_count("max_size", self.max_size, 1, LARGEST_PANEL)
        if self.size != "auto":
            check_count("size, unless it is 'auto',", self.size, 1, LARGEST_PANEL)
        if len(self.include) > self.largest:
            raise InputError(
                f"`include` has {len(self.include)} genes, and the panel at most {self.largest}. "
                "Raise `size` or `max_size`."
            )

    def __str__(self) -> str:
        size = f"up to {self.max_size}" if self.size == "auto" else self.size
        return f"panel: {size} genes, of {self.candidates.sum():,} candidates"

    @property
    def largest(self) -> int:
        return self.max_size if self.size == "auto" else self.size


class Selection(NamedTuple):
    rows: Ints
    function: Clipped
    importance: Floats  # per member, its share of what the members add
    chosen: Floats  # per member, the share of folds that chose it
    stand_ins: list[Ints]
    sizes: Ints
    errors: Floats  # α × sizes, out of fold
    margins: Floats  # their standard errors
    aucs: Floats  # per size


class _Scaled:
    """Some training samples × genes, clipped, centred and scaled."""

    def __init__(self, X: Floats, other: Bools) -> None:
        self.low, self.high, self.scale = _clipping(X, other)
        self.fill = _mean(clipped := np.clip(X, self.low, self.high))
        self.Z = np.nan_to_num((clipped - self.fill) / self.scale, copy=False)

    def of(self, X: Floats, genes: Ints) -> Floats:
        clipped = np.clip(X[:, genes], self.low[genes], self.high[genes])
        return np.nan_to_num((clipped - self.fill[genes]) / self.scale[genes])


class _Fit:
    """Genes are chosen on the adjusted values, and weighted on the values as they are."""

    def __init__(
        self, adjusted: Floats, X: Floats | None, other: Bools, rows: Ints, plan: PanelPlan
    ) -> None:
        self.rows, self.Z = rows, (choosing := _Scaled(adjusted, other)).Z
        self.scaled = choosing if X is None else _Scaled(X, other)
        self._target = teach(self.Z, other, plan.protected_weight)
        self.model = Imitation(self.Z, self._target, np.searchsorted(rows, plan.include))

    def grown(self, sizes: Ints) -> Iterator[tuple[Ints, Floats]]:
        """The members' places and their weights, at each size in turn."""
        for size in sizes:
            while len(self.model.genes) < min(size, len(self.rows)):
                self.model.grow()
            members, weights = np.array(self.model.genes), self.model.weights
            if self.scaled.Z is not self.Z:
                target = Target(self._target.scores, self._target.ridges[members])
                weights = Imitation(
                    self.scaled.Z[:, members], target, np.arange(len(members))
                ).weights
            yield members, weights


def select(
    matrix: Prepared, plan: PanelPlan, alphas: tuple[float, ...], seed: int, threads: int
) -> Selection:
    raw, batched = matrix.thinned(MOST_SAMPLES), matrix.units.batches is not None
    matrix = Adjusted(raw.cohort, raw.units) if batched else raw
    other, folds = matrix.units.other, matrix.units.strata.folds(FOLDS, seed)
    trains = np.array([folds != fold for fold in range(FOLDS + 1)])  # the last has every sample
    shortlists = _shortlists(matrix, trains, plan, threads)
    rows = np.unique(np.concatenate(shortlists))
    X = raw.samples_by_genes(rows)
    centre = _mean(X)
    X = np.ascontiguousarray(X - centre, np.float32)
    adjusted = matrix.samples_by_genes(rows).astype(np.float32) if batched else X
    largest = min(max(plan.largest, plan.max_size), len(shortlists[-1]))
    sizes = np.arange(max(len(plan.include), 1), largest + 1)
    scores = np.zeros((len(other), len(sizes)))

    def fit(fold: int) -> _Fit:
        columns = np.searchsorted(rows, shortlists[fold])
        part = np.ix_(trains[fold], columns)
        return _Fit(
            adjusted[part],
            X[part] if batched else None,
            other[trains[fold]],
            shortlists[fold],
            plan,
        )

    def validate(fold: int) -> list[Ints]:
        held, training, chosen = ~trains[fold], fit(fold), []
        values = X[held][:, np.searchsorted(rows, training.rows)]
        for i, (members, weights) in enumerate(training.grown(sizes)):
            scores[held, i] = training.scaled.of(values, members) @ weights
            chosen.append(training.rows[members])
        return chosen

    usable = [f for f in range(FOLDS) if 0 < other[trains[f]].mean() < 1 and len(shortlists[f])]
    chosen = run_all(validate, usable, threads, "Choosing a panel")
    errors, margins, aucs = _curve(scores, other, alphas)
    at = (
        _best_size(scores, other, sizes)
        if plan.size == "auto"
        else min(plan.size, largest) - sizes[0]
    )

    final = fit(FOLDS)
    members, weights = next(final.grown(sizes[at : at + 1]))
    gains, adds = final.model.replacements()
    order, picked = np.argsort(-adds, kind="stable"), final.rows[members]
    places = np.searchsorted(rows, picked)
    lacking = min(int(np.isnan(X[:, places]).sum(axis=1).max()), (len(members) - 1) // 2)
    scaled, scale = final.scaled, final.scaled.scale[members]
    weights, bounds = weights / scale, (scaled.low, scaled.high, scaled.fill)
    low, high, fill = (_digits(each[members] + centre[places], scale)[order] for each in bounds)
    return Selection(
        picked[order],
        Clipped(_digits(weights, np.abs(weights))[order], low, high, fill, lacking),
        (adds / max(adds.sum(), 1e-300))[order],
        np.array(
            [np.mean([row in each[at] for each in chosen] or [False]) for row in picked[order]]
        ),
        [
            final.rows[_stand_ins(final.Z, members[i], gains[i] / max(adds[i], 1e-300))]
            for i in order
        ],
        sizes,
        errors,
        margins,
        aucs,
    )


def _shortlists(matrix: Prepared, trains: Bools, plan: PanelPlan, threads: int) -> list[Ints]:
    """For each set of training samples, the rows of the genes whose means differ most in it."""
    other = matrix.units.other
    members = np.concatenate([trains & ~other, trains & other]).T.astype(np.float32)
    sizes = members.sum(axis=0)

    def effects(genes: slice) -> Floats:
        values = dense(matrix.read(genes))
        present, counts = np.isfinite(values), sizes[None]
        if not present.all():
            values, counts = np.where(present, values, np.nan), present.astype(np.float32) @ members
        first = np.take_along_axis(values, present.argmax(axis=1)[:, None], axis=1)
        values = (values - first).astype(np.float32, copy=False)
        values = values if present.all() else np.nan_to_num(values)
        (n0, n1), (sum0, sum1) = np.split(counts, 2, axis=1), np.split(values @ members, 2, axis=1)
        with np.errstate(invalid="ignore", divide="ignore"):
            total = sum(np.split((values * values) @ members, 2, axis=1)) - (sum0 + sum1) ** 2 / (
                n0 + n1
            )
            explained = (sum1 / n1 - sum0 / n0) ** 2 * n0 * n1 / (n0 + n1) / total
        complete = (
            np.minimum(*np.split(counts / sizes.clip(1), 2, axis=1)) >= 1 - plan.max_missing - 1e-6
        )
        # One value in each class is the label under another name.
        return np.where(complete & (total > 0) & (explained < 1 - 1e-5), explained, -1)

    explained = np.concatenate(run_all(effects, gene_blocks(matrix), threads, "Reading genes"))
    if len(useless := plan.include[explained[plan.include, -1] < 0]):
        raise InputError(
            f"`include` names {matrix.cohort.genes[useless[0]]!r}, which is constant or missing in "
            "too many samples. Leave it out."
        )
    explained[~plan.candidates], explained[plan.include] = -1, 2
    if explained[:, -1].max() < 0:
        raise NoCandidate("No gene can join a panel. Widen `candidates`, or set `panel: false`.")
    count = min(_SHORTLIST, len(explained))
    best = np.argpartition(-explained.T, count - 1, axis=1)[:, :count]
    return [np.sort(rows[explained[rows, fold] >= 0]) for fold, rows in enumerate(best)]


def _mean(X: Floats) -> Floats:
    if np.isfinite(mean := X.mean(axis=0)).all():
        return mean
    return (np.nansum(X, axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1)).astype(X.dtype)


def _clipping(X: Floats, other: Bools) -> tuple[Floats, Floats, Floats]:
    """Each gene's bounds and spread. A value far out says no more than one just past its class."""
    classes = X[~other], X[other]
    means = np.array([_mean(values) for values in classes])
    within = np.mean(
        [_mean(np.square(x - mean)) for x, mean in zip(classes, means, strict=True)], axis=0
    )
    spread = np.sqrt(within + np.square(means[1] - means[0]) / 4).clip(1e-20)
    reach = _CLIP * np.sqrt(within)
    return means.min(axis=0) - reach, means.max(axis=0) + reach, spread


def _curve(
    scores: Floats, other: Bools, alphas: tuple[float, ...]
) -> tuple[Floats, Floats, Floats]:
    """From samples × sizes of scores out of fold."""
    errors, margins = [], []
    for alpha in alphas:
        sizes, (error, auc) = (
            Sizes(alpha, (~other).sum(), other.sum()),
            tail_and_area(scores.T, other, alpha),
        )
        d = sizes.blend(error, auc)
        errors.append(sizes.error(d))
        margins.append((sizes.error(d - sizes.spread(d)) - sizes.error(d + sizes.spread(d))) / 2)
    return np.array(errors), np.array(margins), auc


def _best_size(scores: Floats, other: Bools, sizes: Ints) -> int:
    """The place of the smallest size whose scores part the classes as well as any, out of fold.

    That is judged on means and a smoothed curve, since the errors themselves are too noisy. A flat
    curve counts as rising: on real cohorts, genes whose gain the folds cannot see still help.
    """
    spread = np.sqrt((scores[other].var(axis=0) + scores[~other].var(axis=0)) / 2).clip(1e-12)
    d = (scores[other].mean(axis=0) - scores[~other].mean(axis=0)) / spread
    near = np.exp(-2 * np.square(np.log(sizes[:, None] / sizes)))
    smooth, error = near @ d / near.sum(axis=1), np.sqrt(1 / other.sum() + 1 / (~other).sum())
    return int(np.argmax(np.minimum(smooth + _LEANING * error * np.log(sizes), _PERFECT)))


def _stand_ins(Z: Floats, member: int, shares: Floats) -> Ints:
    """Up to three genes that move with a member, and would add over half as much in its place."""
    best = np.argsort(-shares, kind="stable")[:20]
    lengths = np.linalg.norm(Z[:, best], axis=0) * np.linalg.norm(Z[:, member])
    return best[(shares[best] > 0.5) & (np.abs(Z[:, member] @ Z[:, best]) > 0.5 * lengths)][:3]


def _digits(values: Floats, scales: Floats) -> Floats:
    """Rounded to about a thousandth of their scales, so that a table can show them exactly."""
    places = 3 - np.floor(np.log10(np.maximum(scales, 1e-300))).astype(int)
    return np.array([round(float(value), int(n)) for value, n in zip(values, places, strict=True)])
