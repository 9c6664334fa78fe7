"""Putting the held-out scores of each split in order, for the criteria."""

import numpy as np

from npgene.arrays import Floats, Ints
from npgene.kernels.board import Board
from npgene.kernels.compiled import helper, inlined, kernel
from npgene.kernels.criteria import add_ties, note_tie
from npgene.kernels.lanes import (
    WIDTH,
    Lanes,
    bits,
    floats,
    gather,
    ints,
    load,
    log,
    store,
    where,
)
from npgene.kernels.sorting import LAST, sort_lanes
from npgene.kernels.targets import Targets
from npgene.stats.splits import HELD_OTHER, HELD_PROTECTED, ZEROS

_ROLE = 3  # a key's lowest two bits hold the sample's role, or this if it is not held out


@helper
def score_key(score: Lanes) -> Lanes:
    """An integer that falls as the score rises, with its lowest two bits free for a role."""
    word = bits(0 - score)
    return (word ^ ((word >> 31) & 0x7FFFFFFF)) & ~_ROLE


@helper
def sample_key(score: Lanes, role: Lanes) -> Lanes:
    return score_key(score) | np.minimum(role, _ROLE)


@helper
def list_held_out(board: Board, samples: Ints) -> int:
    """Note which of these samples each lane holds out; return the longest list's length."""
    roles, held = board.roles, board.held
    counts, longest = board.places[0], 0
    for lane in range(WIDTH):
        count = 0
        if lane < len(board.owners):
            for sample in samples:
                held[count, lane] = sample * WIDTH + lane
                count += roles[sample, lane] <= ZEROS
        counts[lane], longest = count, max(longest, count)
    for lane in range(WIDTH):
        for row in range(counts[lane], longest):
            held[row, lane] = len(roles) * WIDTH
    return longest


@helper
def set_bayes_cuts(cuts: Floats, n_protected: Lanes, n_other: Lanes, cost_ratio: float) -> None:
    """The cuts for scores that are log likelihood ratios."""
    store(cuts, 0, log(n_protected / n_other))
    store(cuts, 1, log(n_protected / n_other * cost_ratio))


@inlined
def order_held_out(board: Board, n: int) -> None:
    """Fill n rows of `ordered` with the keys that `list_held_out` noted."""
    for row in range(n):
        store(board.ordered, row, gather(ints(0), board.keys, board.held, row, len(board.owners)))
    sort_lanes(board.ordered, n)


@inlined
def add_criteria(board: Board, n: int, targets: Targets, out: Floats) -> None:
    """Add to `out`, labellings × criteria, from the cuts and n rows of `ordered`, then one LAST."""
    ordered = board.ordered
    noted = 1
    pairs = floats(0)
    zeros0, zeros1 = load(board.zeros, HELD_PROTECTED), load(board.zeros, HELD_OTHER)
    cut, cost_cut = score_key(load(board.cuts, 0)), score_key(load(board.cuts, 1))
    seen0 = seen1 = done0 = done1 = called0 = called1 = costed0 = costed1 = ints(0)
    for row in range(n):
        key = load(ordered, row)
        role = key & _ROLE
        seen0 += where(role == HELD_PROTECTED, 1, where(role == ZEROS, zeros0, 0))
        seen1 += where(role == HELD_OTHER, 1, where(role == ZEROS, zeros1, 0))
        # Tied scores count together, at the last of their rows.
        closes = (key | _ROLE) != (load(ordered, row + 1) | _ROLE)
        next0, next1 = where(closes, seen0, done0), where(closes, seen1, done1)
        noted = note_tie(board.ties, noted, done0, done1, next0, next1)
        pairs += floats(next0 - done0) * (done1 + next1)
        done0, done1 = next0, next1
        called0, called1 = where(key < cut, seen0, called0), where(key < cut, seen1, called1)
        costed0 = where(key < cost_cut, seen0, costed0)
        costed1 = where(key < cost_cut, seen1, costed1)
    for row, count in enumerate((called0, called1, costed0, costed1)):
        store(board.called, row, count)
    add_ties(board, noted, floats(seen0), floats(seen1), pairs, targets, out)


@kernel
def judge_scores(scores: Floats, board: Board, targets: Targets, out: Floats) -> None:
    """Add to `out`, labellings × criteria, from samples × lanes of scores, NaN where missing."""
    keys, roles = board.keys, board.roles
    for sample in range(len(scores)):
        score = load(scores, sample)
        store(keys, sample, where(score == score, sample_key(score, load(roles, sample)), LAST))
    n = list_held_out(board, board.everyone)
    order_held_out(board, n)
    add_criteria(board, n, targets, out)
