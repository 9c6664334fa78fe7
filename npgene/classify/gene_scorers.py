"""The gene scorers, `kde` and `cutoff`, fitted to all the splits of a sheet at once."""

from typing import NamedTuple

import numpy as np

from npgene.arrays import Floats, Ints
from npgene.classify.compiled import helper, kernel
from npgene.classify.criteria import Sheet, judge, list_held_out, put_key, score_key, set_bayes_cuts
from npgene.classify.gene_points import GRID, Points
from npgene.classify.lanes import Lanes, exp, floats, ints, load, log, rows, sqrt, store, where
from npgene.classify.sorting import LAST
from npgene.classify.splits import HELD_OTHER, HELD_PROTECTED, TRAIN_OTHER, TRAIN_PROTECTED
from npgene.classify.weights import Targets

BANDWIDTH = 1.3
FLOOR = 1e-12  # added to each density, per grid step


class Room(NamedTuple):
    """Working room for one gene."""

    training: Floats  # per point, two rows: its protected and its other training samples
    bins: Floats
    bell: Floats  # the Gaussian kernel at −(GRID − 1)..GRID − 1 steps
    densities: Floats  # the protected class's grid, then the other's
    scores: Floats  # per point


def new_room(points: Points) -> Room:
    most = int(points.counts.max(initial=0))
    return Room(rows(2 * most), rows(GRID), rows(2 * GRID), rows(2 * GRID), rows(most))


@kernel
def judge_genes(
    points: Points, genes: Ints, kde: bool, sheet: Sheet, room: Room, targets: Targets, out: Floats
) -> None:
    """Add to `out`, genes × labellings × criteria, for some genes of a block."""
    keys, roles, scores = sheet.keys, sheet.roles, room.scores
    everyone = np.arange(len(roles) - 1).astype(np.int32)
    n_held = 0 if points.sparse else list_held_out(sheet, everyone)
    totals = _count_roles(roles, everyone)
    for i, gene in enumerate(genes):
        samples = points.samples[points.starts[gene] : points.starts[gene + 1]]
        if points.sparse:
            n_held = list_held_out(sheet, samples)
            stored = _count_roles(roles, samples)
            for j, role in enumerate((HELD_PROTECTED, HELD_OTHER, TRAIN_PROTECTED, TRAIN_OTHER)):
                store(sheet.zeros, role, totals[j] - stored[j])
        score_gene(points, gene, kde, sheet, room, targets.costs[0] / targets.costs[1])

        ends, entry = points.ends[points.starts[gene] :], np.uint64(0)
        for point in range(points.counts[gene]):
            key = score_key(load(scores, point))
            while entry < np.uint64(ends[point]):
                put_key(keys, roles, samples[entry], key)
                entry += np.uint64(1)
        for sample in samples[entry:]:
            store(keys, sample, LAST)
        judge(sheet, n_held, targets, out[i])


@kernel
def score_gene(
    points: Points, gene: int, kde: bool, sheet: Sheet, room: Room, cost_ratio: float
) -> None:
    """Fit to each lane's training samples, and fill the room's scores and the sheet's cuts."""
    first, count = points.starts[gene], points.counts[gene]
    samples, ends = points.samples[first:], points.ends[first : first + count]
    places = points.places[first : first + count]
    roles, training = sheet.roles, room.training
    zeros0, zeros1 = load(sheet.zeros, TRAIN_PROTECTED), load(sheet.zeros, TRAIN_OTHER)
    entry = np.uint64(0)
    for point in range(count):
        n0 = n1 = ints(0)
        while entry < np.uint64(ends[point]):
            if samples[entry] == len(roles) - 1:
                n0, n1 = n0 + zeros0, n1 + zeros1
            else:
                role = load(roles, samples[entry])
                n0, n1 = n0 + (role == TRAIN_PROTECTED), n1 + (role == TRAIN_OTHER)
            entry += np.uint64(1)
        store(training, 2 * point, n0)
        store(training, 2 * point + 1, n1)
    if kde:
        _kde(places, room, sheet.cuts, cost_ratio)
    else:
        _cutoff(places, room, sheet.cuts, cost_ratio)


@helper
def _count_roles(roles: Ints, samples: Ints) -> tuple[Lanes, ...]:
    held0 = held1 = train0 = train1 = ints(0)
    for sample in samples:
        role = load(roles, sample)
        held0, held1 = held0 + (role == HELD_PROTECTED), held1 + (role == HELD_OTHER)
        train0, train1 = train0 + (role == TRAIN_PROTECTED), train1 + (role == TRAIN_OTHER)
    return held0, held1, train0, train1


@helper
def _kde(places: Floats, room: Room, cuts: Floats, cost_ratio: float) -> None:
    """The log ratio of two kernel density estimates, made on a grid and interpolated."""
    densities, scores = room.densities, room.scores
    n_protected, n_other = _density(places, room, np.int64(0)), _density(places, room, np.int64(1))
    set_bayes_cuts(cuts, n_protected, n_other, cost_ratio)
    for node in range(GRID):
        ratio = (load(densities, GRID + node) + FLOOR) / (load(densities, node) + FLOOR)
        store(densities, node, log(ratio))
    for point in range(len(places)):
        node = min(np.int32(places[point]), GRID - 2)
        low, high = load(densities, node), load(densities, node + 1)
        store(scores, point, low + (high - low) * (places[point] - np.float32(node)))


@helper
def _density(places: Floats, room: Room, label: int) -> Lanes:
    """Put one class's density on the grid; return its number of training samples."""
    training, bins, bell, densities = room.training, room.bins, room.bell, room.densities
    for node in range(GRID):
        store(bins, node, 0)
    n = total = squares = lower = upper = floats(0)
    node = 0
    for point in range(len(places)):
        below = min(np.int32(places[point]), GRID - 2)
        if below != node:
            store(bins, node, load(bins, node) + lower)
            store(bins, node + 1, upper)
            node, lower, upper = below, floats(0), floats(0)
        count, share = load(training, 2 * point + label), places[point] - np.float32(node)
        lower, upper = lower + count * (np.float32(1) - share), upper + count * share
        centred = places[point] - np.float32(GRID / 2)
        n, total, squares = (
            n + count,
            total + count * centred,
            squares + count * (centred * centred),
        )
    store(bins, node, load(bins, node) + lower)
    store(bins, node + 1, upper)

    n = np.maximum(n, 1)
    spread = sqrt(np.maximum(squares - total * total / n, 0) / np.maximum(n - 1, 1))
    bandwidth = np.maximum(BANDWIDTH * spread * exp(-0.2 * log(n)), 0.5)
    ratio = exp(-0.5 / (bandwidth * bandwidth))
    height, shrink = 0.3989422804014327 / (n * bandwidth), ratio * ratio
    for step in range(GRID):
        store(bell, GRID - 1 + step, height)
        store(bell, GRID - 1 - step, height)
        # Stop far under the floor, before numbers turn subnormal and slow.
        alive = height * ratio > 1e-22
        height, ratio = where(alive, height * ratio, 0), where(alive, ratio * shrink, 0)

    for node in range(0, GRID, 8):
        a = b = c = d = e = f = g = h = floats(0)
        for source in range(GRID):
            mass, at = load(bins, source), GRID - 1 + node - source
            a, b = a + mass * load(bell, at), b + mass * load(bell, at + 1)
            c, d = c + mass * load(bell, at + 2), d + mass * load(bell, at + 3)
            e, f = e + mass * load(bell, at + 4), f + mass * load(bell, at + 5)
            g, h = g + mass * load(bell, at + 6), h + mass * load(bell, at + 7)
        for i, density in enumerate((a, b, c, d, e, f, g, h)):
            store(densities, label * GRID + node + i, density)
    return n


@helper
def _cutoff(places: Floats, room: Room, cuts: Floats, cost_ratio: float) -> None:
    """The value's rank, signed by the classes' mean normal scores."""
    training, scores = room.training, room.scores
    n0 = n1 = sum0 = sum1 = floats(0)
    for point in range(len(places)):
        count0, count1 = load(training, 2 * point), load(training, 2 * point + 1)
        n0, n1 = n0 + count0, n1 + count1
        sum0, sum1 = sum0 + count0 * places[point], sum1 + count1 * places[point]
    sign = where(sum1 * n0 >= sum0 * n1, 1.0, -1.0)
    for point in range(len(places)):
        store(scores, point, sign * point)
    store(cuts, 0, _best_cut(training, len(places), sign, 1.0))
    store(cuts, 1, 0)
    if not np.isnan(cost_ratio):
        store(cuts, 1, _best_cut(training, len(places), sign, cost_ratio))


@helper
def _best_cut(training: Floats, count: int, sign: Lanes, cost_ratio: float) -> Lanes:
    """The cut with the least weighted training error: mid-way along the first stretch of them."""
    error = least = floats(0)
    first = last = ints(-1)
    for point in range(count):
        error += sign * (load(training, 2 * point + 1) - load(training, 2 * point) * cost_ratio)
        better, level = error < least, (error == least) & (last == point - 1)
        first, last = where(better, point, first), where(better | level, point, last)
        least = np.minimum(least, error)
    return sign * (((first + last) >> 1) + 0.5)
