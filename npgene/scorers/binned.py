"""What the gene scorers share: their working room, and a gene's training samples on a grid."""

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

BANDWIDTH = 1.3
_PARTS = 256  # of a sample, shared between two nodes. Whole numbers add up alike in any order.


class Grids(NamedTuple):
    """Working room for one gene. Grids are (2 grid) × lanes, the protected class's first."""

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
    room = new_tally(n), new_search(n), compared
    return Grids(half_ranks(n), np.empty(n + 1, np.float32), bins, bell, scores, *room)


def grid_size(n: int) -> int:
    """Nodes for n samples: 24 to 64 in eights, so that the usual bandwidth spans three steps."""
    span, bandwidth = 2 * half_ranks(n)[-1], BANDWIDTH * (n / 4) ** -0.2
    return min(max(8 * math.ceil((3 * span / bandwidth + 1) / 8), 24), 64)


def fit_one(fit: Any, X: Floats, other: Bools, finish: Any) -> ScoreFunction:
    """Run a `fit` kernel on all samples × one gene. `finish` makes the score function from the
    gene's distinct values, the first entry of each, and the room.
    """
    gene = sort_genes(X.T)
    if gene.distinct[0] < 2:
        return Weights(np.zeros(1), 0.0)
    grids, firsts = new_grids(len(X), 1, 1), gene.edges[gene.firsts[0] :][: gene.distinct[0]]
    fit(gene, training_board(other), grids)
    return finish(X[gene.samples[firsts], 0].astype(float), firsts, grids)


@inlined
def note_zeros(block: SortedGenes, samples: Ints, board: Board, totals: Any) -> None:
    """Put on the board what a sparse gene with these samples does not store."""
    if block.sparse:
        stored = count_roles(board.roles, samples)
        for j, role in enumerate((HELD_PROTECTED, HELD_OTHER, TRAIN_PROTECTED, TRAIN_OTHER)):
            store(board.zeros, role, totals[j] - stored[j])


@helper
def place_entries(block: SortedGenes, gene: int, grids: Grids) -> None:
    """Fill `places` for a gene that varies."""
    score_entries(block, gene, grids.halves, grids.places)
    places = grids.places[: present_in(block, gene)]
    low, scale = places[0], np.float32(len(grids.scores) // 2 - 1) / (places[-1] - places[0])
    for entry in range(len(places)):
        places[entry] = (places[entry] - low) * scale


@helper
def count_roles(roles: Ints, samples: Ints) -> tuple[Lanes, ...]:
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
    """Share each training sample between the two nodes beside it."""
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
        mass, place = load(bins, node), np.float32(node - len(bins) // 2)
        n, total, squares = n + mass, total + mass * place, squares + mass * (place * place)
    n = np.maximum(n, 1)
    return n, total / n, sqrt(np.maximum(squares - total * total / n, 0) / np.maximum(n - 1, 1))
