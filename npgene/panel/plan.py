"""What is asked of a panel, with its genes found in a cohort."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.units import Units
from npgene.errors import InputError


class NoCandidate(InputError):
    """No gene can join a panel."""


@dataclass(frozen=True)
class PanelPlan:
    size: Any  # a number, or "auto"
    max_size: int
    include: Ints  # rows
    candidates: Bools  # per gene
    max_missing: float
    covariates: Floats | None = None  # the cohort's rows × terms, with NaN where missing

    def __post_init__(self) -> None:
        if len(self.include) > self.largest:
            raise InputError(
                f"`include` has {len(self.include)} genes, and the panel at most {self.largest}. "
                "Raise `size` or `max_size`."
            )

    def __str__(self) -> str:
        size = f"up to {self.max_size}" if self.size == "auto" else self.size
        return f"panel: {size} genes, of {self.candidates.sum():,} candidates"

    def covariates_of(self, units: Units) -> Floats:
        if self.covariates is None:
            return np.empty((len(units.other), 0))
        return self.covariates[units.first_rows]

    @property
    def largest(self) -> int:
        return self.max_size if self.size == "auto" else self.size
