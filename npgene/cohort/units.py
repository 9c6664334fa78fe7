"""The rows that count as one sample."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Ints
from npgene.stats.splits import Strata


@dataclass(frozen=True)
class Units:
    """What is counted as a sample: the rows of one subject and class, merged."""

    rows: Ints  # columns of the matrix, ascending
    unit: Ints  # per row, its unit; units are numbered as they first appear
    other: Bools  # per unit
    subjects: Ints  # per unit
    batches: Ints | None = None  # per unit, if there are several

    @classmethod
    def of(
        cls,
        rows: Ints,
        other: Bools,
        subjects: Ints,
        batches: Ints | None = None,
        tissues: Ints | None = None,
    ) -> Units:
        """Some rows, from the class, subject and batch of all. `tissues` parts a class further."""
        groups = other if tissues is None else tissues
        unit = pd.factorize(subjects[rows] * (int(groups.max()) + 1) + groups[rows])[0]
        first = rows[np.unique(unit, return_index=True)[1]]
        units = cls(rows, unit, other[first], subjects[first])
        if batches is None:
            return units
        numbers = pd.factorize(batches[first])[0]
        return replace(units, batches=numbers) if numbers.any() else units

    @classmethod
    def each(cls, n: int) -> Units:
        """Each of n rows by itself, with no class."""
        return cls(np.arange(n), np.arange(n), np.zeros(n, bool), np.arange(n))

    def some(self, units: Ints) -> Units:
        units = np.sort(units)
        inside = np.isin(self.unit, units)
        numbers = np.searchsorted(units, self.unit[inside])
        batches = None if self.batches is None else self.batches[units]
        return Units(self.rows[inside], numbers, self.other[units], self.subjects[units], batches)

    @property
    def first_rows(self) -> Ints:
        """Each unit's first row, from which its name and labels are taken."""
        return self.rows[np.unique(self.unit, return_index=True)[1]]

    @cached_property
    def sizes(self) -> tuple[int, int]:
        """The number of protected and of other units."""
        return int((~self.other).sum()), int(self.other.sum())

    @property
    def strata(self) -> Strata:
        return Strata.of(self.other, self.subjects, self.batches)

    @property
    def paired(self) -> bool:
        """Whether any subject has several units."""
        return len(np.unique(self.subjects)) < len(self.subjects)

    @property
    def merges(self) -> bool:
        return len(self.rows) > len(self.other)
