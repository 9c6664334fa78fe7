"""From held-out scores to every criterion, whichever scorer gave them."""

from typing import NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.classify.compiled import helper, kernel
from npgene.classify.lanes import (
    WIDTH,
    Lanes,
    bits,
    floats,
    gather,
    ints,
    load,
    log,
    rows,
    store,
    where,
)
from npgene.classify.sorting import LAST, sort_lanes
from npgene.classify.splits import HELD_OTHER, HELD_PROTECTED, TRAIN_OTHER, TRAIN_PROTECTED, ZEROS
from npgene.classify.weights import AUC, CLASSICAL, COST, SPLITS, TYPE2, Targets

_ROLE = 3  # a key's lowest two bits hold the sample's role


class Sheet(NamedTuple):
    """Working room for judging one feature on up to `WIDTH` splits."""

    roles: Ints  # (samples + 1) × lanes; the last row is the sample that stands for ZEROS
    owners: Ints  # per lane in use, the labelling that it splits: 0, or a permutation's number
    keys: Ints  # each sample's score as a key, then a row of LAST
    held: Ints  # each lane's held-out samples, as places in `keys`
    ordered: Ints  # the held-out keys, highest score first
    above: Ints  # per row of `ordered`, two rows: protected and other samples down to there
    zeros: Ints  # per role, how many samples the ZEROS sample stands for
    cuts: Floats  # the scores above which the classical and the cost rule call the other class
    totals: Ints  # room for `judge` to read single lanes from
    discordant: Floats


def lay_in_lanes(roles: Ints) -> Ints:
    """Up to `WIDTH` splits × samples as a sheet's roles. Spare lanes repeat the first split."""
    used, n = roles.shape
    lanes = np.full((n + 1, WIDTH), ZEROS, np.uint8)
    lanes[:n, :used], lanes[:n, used:] = roles.T, roles[0, :, None]
    return lanes


def new_sheet(roles: Ints, owners: Ints, most_held: int) -> Sheet:
    """A sheet for splits that hold out at most so many samples."""
    most = most_held + 2
    keys, held, ordered, above, zeros, totals = (
        rows(count, np.int32) for count in (len(roles) + 1, most, most, 2 * most, 5, 6)
    )
    keys[-1], zeros[:] = LAST, 0
    return Sheet(roles, owners, keys, held, ordered, above, zeros, rows(2), totals, rows(1))


def training_sheet(other: Bools) -> Sheet:
    """A sheet whose one split trains on every sample."""
    roles = np.where(other, TRAIN_OTHER, TRAIN_PROTECTED)
    return new_sheet(lay_in_lanes(roles[None]), np.zeros(1, np.int64), 0)


@helper
def score_key(score: Lanes) -> Lanes:
    """An integer that falls as the score rises, with room for a role."""
    word = bits(0 - score)
    return (word ^ ((word >> 31) & 0x7FFFFFFF)) & ~_ROLE


@helper
def put_key(keys: Ints, roles: Ints, sample: int, key: Lanes) -> None:
    store(keys, sample, key | (load(roles, sample) & _ROLE))


@helper
def list_held_out(sheet: Sheet, samples: Ints) -> int:
    """Note which of these samples each lane holds out; return the longest list's length."""
    roles, held = sheet.roles, sheet.held
    counts = np.zeros(WIDTH, np.int64)
    for lane in range(len(sheet.owners)):
        count = 0
        for sample in samples:
            held[count, lane] = sample * WIDTH + lane
            count += roles[sample, lane] <= ZEROS
        counts[lane] = count
    longest = 0
    for count in counts:
        longest = max(longest, count)
    for lane in range(WIDTH):
        for row in range(counts[lane], longest):
            held[row, lane] = len(roles) * WIDTH
    return longest


@helper
def set_bayes_cuts(cuts: Floats, n_protected: Lanes, n_other: Lanes, cost_ratio: float) -> None:
    """The cuts for scores that are log likelihood ratios."""
    store(cuts, 0, log(n_protected / n_other))
    store(cuts, 1, log(n_protected / n_other * cost_ratio))


@helper
def judge(sheet: Sheet, n: int, targets: Targets, out: Floats) -> None:
    """Add to `out`, labellings × criteria, from the keys, cuts and n rows of held-out samples.

    A lane that holds out no sample of some class adds nothing.
    """
    keys, held, ordered, above = sheet.keys, sheet.held, sheet.ordered, sheet.above
    for row in range(n):
        store(ordered, row, gather(keys, held, row))
    sort_lanes(ordered, n)

    zeros0, zeros1 = load(sheet.zeros, HELD_PROTECTED), load(sheet.zeros, HELD_OTHER)
    cut, cost_cut = score_key(load(sheet.cuts, 0)), score_key(load(sheet.cuts, 1))
    seen0 = seen1 = done0 = done1 = called0 = called1 = costed0 = costed1 = ints(0)
    discordant = floats(0)
    for row in range(n):
        key = load(ordered, row)
        role = key & _ROLE
        seen0 += where(role == HELD_PROTECTED, 1, where(role == ZEROS, zeros0, 0))
        seen1 += where(role == HELD_OTHER, 1, where(role == ZEROS, zeros1, 0))
        # Tied scores count together, at the last of their rows.
        closes = (key | _ROLE) != (load(ordered, row + 1) | _ROLE)
        next0, next1 = where(closes, seen0, done0), where(closes, seen1, done1)
        discordant += floats(next1 - done1) * floats(next0 + done0)
        done0, done1 = next0, next1
        store(above, 2 * row, done0)
        store(above, 2 * row + 1, done1)
        called0, called1 = where(key < cut, seen0, called0), where(key < cut, seen1, called1)
        costed0 = where(key < cost_cut, seen0, costed0)
        costed1 = where(key < cost_cut, seen1, costed1)

    totals = sheet.totals
    for row, total in enumerate((seen0, seen1, called0, called1, costed0, costed1)):
        store(totals, row, total)
    store(sheet.discordant, 0, discordant)
    for lane, owner in enumerate(sheet.owners):
        n0, n1 = np.int64(totals[0, lane]), np.int64(totals[1, lane])
        if n0 == 0 or n1 == 0:
            continue
        out[owner, SPLITS] += 1
        out[owner, AUC] += 1 - sheet.discordant[0, lane] / (2 * n0 * n1)
        out[owner, CLASSICAL] += (totals[2, lane] + n1 - totals[3, lane]) / (n0 + n1)
        cost = targets.costs[0] * totals[4, lane] + targets.costs[1] * (n1 - totals[5, lane])
        out[owner, COST] += cost / (n0 + n1)
        for a in range(targets.tables.shape[1]):
            table = targets.tables[n0 - targets.fewest, a]
            start, window, allowed = table[0], table[1], table[2]
            power, caught = _power(above, n, lane, targets.sums, start, window, allowed)
            out[owner, TYPE2 + 2 * a] += 1 - power / n1
            out[owner, TYPE2 + 2 * a + 1] += 1 - caught / n1 if allowed >= 0 else np.nan


@helper
def _power(
    above: Ints, n: int, lane: int, sums: Floats, start: int, window: int, allowed: int
) -> tuple[float, int]:
    """Other-class samples caught: on Harrell-Davis average, and by the umbrella's threshold.

    A sample tied with t protected ones is equally likely to fall in any of the t + 1 places among
    them, which is the randomised test of the NP lemma. The umbrella puts it below them all.
    """
    power = 0.0
    caught = done0 = done1 = np.uint64(0)
    one, first, last = np.uint64(1), np.uint64(start), np.uint64(window)
    for row in range(n):
        next0 = np.uint64(above[np.uint64(2 * row), np.uint64(lane)])
        next1 = np.uint64(above[np.uint64(2 * row + 1), np.uint64(lane)])
        chance = sums[first + min(next0 + one, last)] - sums[first + done0]
        power += np.int64(next1 - done1) * chance / np.int64(next0 - done0 + one)
        caught = next1 if np.int64(next0) <= allowed else caught
        if next0 >= last:
            break
        done0, done1 = next0, next1
    return power, np.int64(caught)


@kernel
def judge_scores(scores: Floats, sheet: Sheet, targets: Targets, out: Floats) -> None:
    """`judge` for samples × lanes of float32 scores, NaN where missing, and the sheet's cuts."""
    keys, roles = sheet.keys, sheet.roles
    for sample in range(len(scores)):
        score = load(scores, sample)
        put_key(keys, roles, sample, where(score == score, score_key(score), LAST))
    judge(sheet, list_held_out(sheet, np.arange(len(scores)).astype(np.int32)), targets, out)
