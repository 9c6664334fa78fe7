"""A cohort as its files give it, before any contrast or normalisation."""

from dataclasses import dataclass

import pandas as pd

from npgene.arrays import Floats
from npgene.cohort.matrix import Matrix


@dataclass(frozen=True)
class Note:
    """Something that was left out or changed, counted for the log and the outputs."""

    what: str  # reads after the count: "summary rows left out"
    count: int
    examples: tuple[str, ...] = ()  # the first few names

    def __str__(self) -> str:
        more = ", ..." if self.count > len(self.examples) else ""
        examples = f" ({', '.join(self.examples)}{more})" if self.examples else ""
        return f"{self.count:,} {self.what}{examples}"


@dataclass(frozen=True)
class Cohort:
    matrix: Matrix
    genes: pd.Index  # unique text, one per row of the matrix
    samples: pd.DataFrame  # one row per column of the matrix; text, with "" for an empty cell
    totals: Floats  # each sample's sum over the genes that it has: the library size of counts
    aliases: pd.Index | None = None  # each gene's second identifier, where the file has two
    single_cell: bool = False  # the file was sparse, or 10x
    notes: tuple[Note, ...] = ()
