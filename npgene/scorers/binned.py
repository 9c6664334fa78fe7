"""What the gene scorers share: their workspace, and linear binning of a gene on a grid."""

import math
from typing import Any, NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.kernels.board import Board, training_board
from npgene.kernels.compiled import helper, inlined
from npgene.kernels.lanes import WIDTH, Lanes, floats, ints, load, rows, sqrt, store, where
from npgene.scorers.best_cut import Search, new_search
from npgene.scorers.comparison import COLUMNS
from npgene.scorers.functions import ScoreFunction, Weights
from npgene.scorers.gene_order import SortedGenes, present_in, sort_genes
from npgene.scorers.normal_scores import half_ranks, score_entries
from npgene.scorers.tally import Tally, new_tally
from npgene.stats.splits import HELD_OTHER, HELD_PROTECTED, TRAIN_OTHER, TRAIN_PROTECTED

# The kernel density's bandwidth is BANDWIDTH · sd · n^(−1/5): the normal reference rule, whose
# usual factor is 1.06. `benchmarks.cohorts` judges it, in its row for `kde`.
BANDWIDTH = 1.3
# A sample's weight is shared between two nodes in so many parts. Integers, unlike floats, give the
# same sum in any order.
_PARTS = 256
# The grid's size trades binning error for time (`benchmarks.others`, "with `kde`").
_STEPS_PER_BANDWIDTH = 3
_MIN_NODES, _MAX_NODES = 24, 64
NODE_BLOCK = 8  # `kde` convolves so many nodes at a time, so a grid has a multiple of them


class Grids(NamedTuple):
    """The workspace for one gene. Grids are (2 grid) × lanes, the protected class's first."""

    halves: Floats  # the samples' `half_ranks`
    places: Floats  # per entry, its normal score, scaled to 0..grid − 1
    bins: Floats  # two grids of training samples
    bell: Floats  # the Gaussian kernel at −(grid − 1)..grid − 1 steps
    scores: Floats  # two grids of densities, and then the scores in the first
    tally: Tally
    search: Search
    compared: Floats  # labellings × genes × the columns of a comparison


def new_grids(n: int, labellings: int, genes: int) -> Grids:
    bins, bell, scores = rows(6 * grid_size(n)).reshape(3, -1, WIDTH)
    compared = np.empty((labellings, genes, len(COLUMNS)), np.float32)
    return Grids(
        halves=half_ranks(n),
        places=np.empty(n + 1, np.float32),
        bins=bins,
        bell=bell,
        scores=scores,
        tally=new_tally(n),
        search=new_search(n),
        compared=compared,
    )


def grid_size(n: int) -> int:
    """The number of nodes for n samples, so that a typical bandwidth spans a few steps."""
    span = 2 * half_ranks(n)[-1]  # of the normal scores
    bandwidth = BANDWIDTH * (n / 4) ** -0.2  # a class's training half is about n / 4 samples
    nodes = _STEPS_PER_BANDWIDTH * span / bandwidth + 1
    nodes = NODE_BLOCK * math.ceil(nodes / NODE_BLOCK)
    return min(max(nodes, _MIN_NODES), _MAX_NODES)


def fit_one(fit: Any, X: Floats, other: Bools, finish: Any) -> ScoreFunction:
    """Run a `fit` kernel on all samples × one gene. `finish` makes the score function from the
    gene's distinct values, the first entry of each, and the workspace.
    """
    gene = sort_genes(X.T)
    if gene.distinct[0] < 2:
        return Weights(np.zeros(1), 0.0)
    grids = new_grids(len(X), 1, 1)
    firsts = gene.edges[gene.firsts[0] :][: gene.distinct[0]]
    fit(gene, training_board(other), grids)
    return finish(X[gene.samples[firsts], 0].astype(float), firsts, grids)


@inlined
def note_zeros(block: SortedGenes, samples: Ints, board: Board, totals: Any) -> None:
    """Count in `board.zeros`, by role, the implicit zeros of a sparse gene with these samples."""
    if block.sparse:
        stored = count_roles(board.roles, samples)
        for j, role in enumerate((HELD_PROTECTED, HELD_OTHER, TRAIN_PROTECTED, TRAIN_OTHER)):
            store(board.zeros, role, totals[j] - stored[j])


@helper
def place_entries(block: SortedGenes, gene: int, grids: Grids) -> None:
    """Fill `places` for a gene that varies."""
    score_entries(block, gene, grids.halves, grids.places)
    places = grids.places[: present_in(block, gene)]
    low = places[0]
    scale = np.float32(len(grids.scores) // 2 - 1) / (places[-1] - places[0])
    for entry in range(len(places)):
        places[entry] = (places[entry] - low) * scale


@helper
def count_roles(roles: Ints, samples: Ints) -> tuple[Lanes, ...]:
    """Per lane, the held-out protected and other samples among these, then the training ones."""
    held0 = held1 = train0 = train1 = ints(0)
    for sample in samples:
        role = load(roles, sample)
        held0, held1 = held0 + (role == HELD_PROTECTED), held1 + (role == HELD_OTHER)
        train0, train1 = train0 + (role == TRAIN_PROTECTED), train1 + (role == TRAIN_OTHER)
    return held0, held1, train0, train1


@helper
def training(roles: Ints, zeros: Ints, sample: int, weight: int) -> tuple[Lanes, Lanes]:
    """The weight of the protected and the other training samples that an entry stands for."""
    if sample == len(roles) - 1:
        return load(zeros, TRAIN_PROTECTED) * weight, load(zeros, TRAIN_OTHER) * weight
    role = load(roles, sample)
    return where(role == TRAIN_PROTECTED, weight, 0), where(role == TRAIN_OTHER, weight, 0)


@helper
def bin_samples(samples: Ints, places: Floats, roles: Ints, zeros: Ints, bins: Floats) -> None:
    """Linear binning: share each training sample between the two nodes beside it."""
    grid = len(bins) // 2
    for row in range(len(bins)):
        store(bins, row, 0)
    entry, end = np.uint64(0), np.uint64(len(places))
    while entry < end:
        node = np.int32(places[entry])
        whole0 = whole1 = upper0 = upper1 = ints(0)
        while entry < end:
            past = places[entry] - np.float32(node)
            if past >= np.float32(1):
                break
            parts = np.int32(past * np.float32(_PARTS) + np.float32(0.5))
            count0, count1 = training(roles, zeros, samples[entry], np.int32(_PARTS))
            share0, share1 = training(roles, zeros, samples[entry], parts)
            whole0, whole1 = whole0 + count0, whole1 + count1
            upper0, upper1 = upper0 + share0, upper1 + share1
            entry += np.uint64(1)
        store(bins, node, load(bins, node) + (whole0 - upper0) * (1 / _PARTS))
        store(bins, grid + node, load(bins, grid + node) + (whole1 - upper1) * (1 / _PARTS))
        if node + 1 < grid:
            store(bins, node + 1, upper0 * (1 / _PARTS))
            store(bins, grid + node + 1, upper1 * (1 / _PARTS))


@helper
def moments(bins: Floats) -> tuple[Lanes, Lanes, Lanes]:
    """The number of binned samples, and their mean and standard deviation in grid steps."""
    n = total = squares = floats(0)
    for node in range(len(bins)):
        mass = load(bins, node)
        place = np.float32(node - len(bins) // 2)
        n += mass
        total += mass * place
        squares += mass * (place * place)
    n = np.maximum(n, 1)
    variance = np.maximum(squares - total * total / n, 0) / np.maximum(n - 1, 1)
    return n, total / n, sqrt(variance)
