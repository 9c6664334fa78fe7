"""The splits that every feature of a contrast is judged on."""

from collections.abc import Callable

import numpy as np

from npgene.arrays import Floats
from npgene.cohort.units import Units
from npgene.kernels.board import Board, lay_in_lanes, new_board
from npgene.kernels.lanes import WIDTH
from npgene.kernels.targets import SPLITS, TYPE2, Targets, tabulate
from npgene.rank.measured import TIE_DECIMALS
from npgene.rank.settings import Settings
from npgene.scorers.tally import SPLIT_LANES
from npgene.stats.splits import HELD_OTHER, HELD_PROTECTED, TRAIN_OTHER, draw_roles

Judge = Callable[[Board, Targets, Floats], None]


class Design:
    """The splits of some labellings, on boards. The true labels are number 0."""

    def __init__(self, units: Units, settings: Settings, labellings: range, apart: bool) -> None:
        """Labellings share boards to fill them, unless kept `apart`, as a tally needs them."""
        self.settings = settings
        self.labellings = labellings
        self.others = np.empty((len(labellings), len(units.other)), bool)  # each labelling's labels
        self._boards = []
        strata = units.strata
        lanes = SPLIT_LANES if apart else WIDTH
        # The splits that have no board yet, and the labelling of every split from those on.
        waiting = np.empty((0, len(units.other)), np.uint8)
        owners = np.repeat(np.arange(len(labellings)), settings.splits)
        for labelling, other in zip(labellings, self.others, strict=True):
            drawn = draw_roles(strata, settings.splits, settings.seed, labelling)
            other[:] = (drawn[0] == HELD_OTHER) | (drawn[0] == TRAIN_OTHER)
            waiting = np.concatenate([waiting, drawn])
            fewest_on_a_board = 1 if apart or labelling == labellings[-1] else lanes
            while len(waiting) >= fewest_on_a_board:
                used = min(len(waiting), lanes)
                self._boards.append((lay_in_lanes(waiting[:used]), owners[:used]))
                waiting = waiting[used:]
                owners = owners[used:]
        # Every split holds out the same number of each stratum.
        self._held_protected = int((drawn[0] == HELD_PROTECTED).sum())

    def measure(
        self, features: int, judge: Judge, most_missing: int = 0, choices: int = 1
    ) -> Floats:
        """Features × labellings × choices × criteria: the mean over the splits, by `judge`."""
        settings = self.settings
        reach = (1 << most_missing.bit_length()) - 1  # rounded up, so that blocks share tables
        fewest = max(self._held_protected - reach, 1)
        targets = tabulate(
            fewest, self._held_protected, settings.alphas, settings.delta, settings.costs
        )
        shape = features, len(self.labellings)
        width = TYPE2 + 2 * len(settings.alphas)
        sums = np.zeros((*shape, choices * width))
        board = new_board(*self._boards[0])
        for roles, owners in self._boards:
            judge(board._replace(roles=roles, owners=owners), targets, sums)
        by_choice = sums.reshape(*shape, choices, width)
        with np.errstate(invalid="ignore"):
            means = by_choice / by_choice[..., SPLITS, None]
        means.round(TIE_DECIMALS, out=means)
        means += 0.0  # turns −0 into 0
        return means


def designs(
    units: Units, settings: Settings, permutations: int, apart: bool = False
) -> list[Design]:
    """One for all labellings, unless the values depend on the labels, as adjusted ones do."""
    if units.batches is None:
        return [Design(units, settings, range(permutations + 1), apart)]
    return [
        Design(units, settings, range(each, each + 1), apart) for each in range(permutations + 1)
    ]
