"""The workspace in which a feature is evaluated on sixteen splits at once."""

from typing import NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.errors import InputError
from npgene.kernels.lanes import WIDTH, rows
from npgene.kernels.sorting import LAST
from npgene.stats.splits import TRAIN_OTHER, TRAIN_PROTECTED, ZEROS

MOST_SAMPLES = 8_000_000  # beyond it, 32-bit counts would overflow


class Board(NamedTuple):
    """The arrays for evaluating one feature on up to `WIDTH` splits, one in each lane."""

    roles: Ints  # (samples + 1) × lanes; the last row is the sample that stands for ZEROS
    owners: Ints  # (lanes in use,) the labelling that each splits: 0, or a permutation's number
    everyone: Ints  # (samples,) their numbers
    keys: Ints  # (samples + 2) × lanes: each row of `roles`' score as a key, then LAST
    held: Ints  # the same shape: the held-out samples, as flat places in `keys`
    ordered: Ints  # the same shape: the held-out keys, highest score first
    ties: Floats  # three rows for each score, as `note_tie` writes them, after three of zeros
    zeros: Ints  # roles × lanes: how many samples the ZEROS sample stands for
    cuts: Floats  # 2 × lanes: the scores above which the classical and cost rules call the other
    called: Floats  # for each of those rules, the held-out protected and other samples above it
    places: Ints  # 1 × lanes, to look up by
    totals: Floats  # 4 × lanes, to read single lanes from


def lay_in_lanes(roles: Ints) -> Ints:
    """Up to `WIDTH` splits × samples as a board's roles. Spare lanes repeat the first."""
    if (n := roles.shape[1]) > MOST_SAMPLES:
        raise InputError(f"{n:,} samples are over the limit of {MOST_SAMPLES:,}. Merge or sample.")
    lanes = np.full((n + 1, WIDTH), ZEROS, np.uint8)
    lanes[:n, : len(roles)] = roles.T
    lanes[:n, len(roles) :] = roles[0, :, None]
    return lanes


def new_board(roles: Ints, owners: Ints) -> Board:
    most = len(roles) + 1
    board = Board(
        roles=roles,
        owners=owners,
        everyone=np.arange(len(roles) - 1, dtype=np.int32),
        keys=rows(most, np.int32),
        held=rows(most, np.int32),
        ordered=rows(most, np.int32),
        ties=rows(3 * most),
        zeros=rows(5, np.int32),
        cuts=rows(2),
        called=rows(4),
        places=rows(1, np.int32),
        totals=rows(4),
    )
    board.keys[-1] = LAST
    board.ties[:3] = board.zeros[:] = board.cuts[:] = board.called[:] = 0
    return board


def training_board(other: Bools) -> Board:
    """A board whose one split trains on every sample."""
    roles = np.where(other, TRAIN_OTHER, TRAIN_PROTECTED)
    return new_board(lay_in_lanes(roles[None]), np.zeros(1, np.int64))
