"""The scorer `kde`: the log ratio of two kernel densities on a gene's normal scores."""

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.kernels.board import Board
from npgene.kernels.compiled import helper, kernel
from npgene.kernels.held_out import (
    add_criteria,
    list_held_out,
    order_held_out,
    sample_key,
    set_bayes_cuts,
)
from npgene.kernels.lanes import Lanes, exp, floats, load, log, store
from npgene.kernels.sorting import LAST
from npgene.kernels.targets import Targets
from npgene.scorers import binned
from npgene.scorers.binned import BANDWIDTH, NODE_BLOCK, Grids
from npgene.scorers.functions import Knots, ScoreFunction
from npgene.scorers.gene_order import SortedGenes, present_in, span_of

FLOOR = 1e-12  # added to each density, per grid step, so that the log ratio is finite
MOST_KNOTS = 256  # of a fitted score function, which limits the size of a classifier file
_MIN_BANDWIDTH = 0.5  # in grid steps: the grid cannot resolve a narrower kernel
_NORMAL_PEAK = 0.3989422804014327  # 1 / √(2π)


def fit(X: Floats, other: Bools) -> ScoreFunction:
    def finish(values: Floats, firsts: Ints, grids: Grids) -> Knots:
        places = grids.places[firsts]
        scores = grids.scores[: len(grids.scores) // 2, 0]
        if len(values) > MOST_KNOTS:
            kept = np.unique(np.searchsorted(places, np.linspace(0, places[-1], MOST_KNOTS)))
            values, places = values[kept], places[kept]
        return Knots(values, np.interp(places, np.arange(len(scores)), scores))

    return binned.fit_one(_fit_one, X, other, finish)


@kernel
def judge(
    block: SortedGenes, genes: Ints, board: Board, grids: Grids, targets: Targets, out: Floats
) -> None:
    """Add to `out`, len(genes) × labellings × criteria, for these genes of a block."""
    n_held = 0 if block.sparse else list_held_out(board, board.everyone)
    totals = binned.count_roles(board.roles, board.everyone)
    for i, gene in enumerate(genes):
        samples = block.samples[span_of(block, gene)]
        binned.note_zeros(block, samples, board, totals)
        binned.place_entries(block, gene, grids)
        places = grids.places[: present_in(block, gene)]
        _fit(samples, places, board, grids, targets.costs[0] / targets.costs[1])
        if block.sparse:
            n_held = list_held_out(board, samples)
        _interpolate(samples, places, grids.scores, board.roles, board.keys)
        order_held_out(board, n_held)
        add_criteria(board, n_held, targets, out[i])


@kernel
def _fit_one(gene: SortedGenes, board: Board, grids: Grids) -> None:
    """Fill the scores for a block of one dense gene."""
    binned.place_entries(gene, 0, grids)
    _fit(gene.samples, grids.places[: present_in(gene, 0)], board, grids, np.nan)


@helper
def _fit(samples: Ints, places: Floats, board: Board, grids: Grids, cost_ratio: float) -> None:
    """Fill the scores and cuts from one gene's entries: their sample numbers and grid places."""
    bins, scores = grids.bins, grids.scores
    grid = len(scores) // 2
    binned.bin_samples(samples, places, board.roles, board.zeros, bins)
    n0, _, spread0 = binned.moments(bins[:grid])
    n1, _, spread1 = binned.moments(bins[grid:])
    _density(bins[:grid], n0, spread0, grids.bell, scores[:grid])
    _density(bins[grid:], n1, spread1, grids.bell, scores[grid:])
    for node in range(grid):
        store(scores, node, log((load(scores, grid + node) + FLOOR) / (load(scores, node) + FLOOR)))
    set_bayes_cuts(board.cuts, n0, n1, cost_ratio)


@helper
def _interpolate(samples: Ints, places: Floats, scores: Floats, roles: Ints, keys: Ints) -> None:
    """Fill each sample's key with its score, interpolated linearly between the grid's nodes."""
    grid = len(scores) // 2
    store(scores, grid, load(scores, grid - 1))
    for entry in range(len(places)):
        node, sample = np.int32(places[entry]), np.uint32(samples[entry])
        low = load(scores, node)
        share = places[entry] - np.float32(node)
        score = low + (load(scores, node + 1) - low) * share
        store(keys, sample, sample_key(score, load(roles, sample)))
    for sample in samples[len(places) :]:
        store(keys, sample, LAST)


@helper
def _density(bins: Floats, n: Lanes, spread: Lanes, bell: Floats, density: Floats) -> None:
    """Fill `density`: the binned samples convolved with a Gaussian kernel, which fills `bell`."""
    grid = len(bins)
    bandwidth = np.maximum(BANDWIDTH * spread * exp(-0.2 * log(n)), _MIN_BANDWIDTH)
    # A recurrence saves an exp per step: the ratio of successive heights falls geometrically.
    ratio = exp(-0.5 / (bandwidth * bandwidth))
    shrink = ratio * ratio
    height = _NORMAL_PEAK / (n * bandwidth)
    for step in range(grid):
        store(bell, grid - 1 + step, height)
        store(bell, grid - 1 - step, height)
        # Level off far under the floor, before numbers turn subnormal and slow.
        height = np.maximum(height * ratio, 1e-25)
        ratio = np.maximum(ratio * shrink, 1e-12)

    for node in range(0, grid, NODE_BLOCK):  # the block's sums stay in registers
        a = b = c = d = e = f = g = h = floats(0)
        for source in range(grid):
            mass = load(bins, source)
            at = grid - 1 + node - source
            a, b = a + mass * load(bell, at), b + mass * load(bell, at + 1)
            c, d = c + mass * load(bell, at + 2), d + mass * load(bell, at + 3)
            e, f = e + mass * load(bell, at + 4), f + mass * load(bell, at + 5)
            g, h = g + mass * load(bell, at + 6), h + mass * load(bell, at + 7)
        for i, total in enumerate((a, b, c, d, e, f, g, h)):
            store(density, node + i, total)
