"""A cohort as its files give it, before any contrast or normalisation."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.gene_sets import GeneFinder
from npgene.cohort.matrix import Block, Matrix, gene_blocks, spread_genes
from npgene.cohort.names import ACCESSION, ANNOTATION, CONTROL, matching, order_of, repeated
from npgene.errors import InputError, listing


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


# A layer or value column; None for the file's default. A rule whose cohorts differed has a list.
Choice = str | list[str | None] | None


def remembered(key: str, used: Choice, offered: Collection[str]) -> str | None:
    """Which of the choices that a file offers to take for a rule, if it offers several."""
    if len(offered) < 2:
        return None
    used = used if isinstance(used, list) else [used]
    possible = [each for each in used if each is None or each in offered]
    if len(possible) > 1:
        raise InputError(
            f"The classifier's cohorts differed in `{key}`, and the input has {listing(offered)}. "
            "Say which to take."
        )
    return (possible or used)[0]


@dataclass(frozen=True)
class Reading:
    """What was chosen in reading a file. A rule reads new samples in the same way."""

    scale: str | None = "other"  # None if Python's caller did not say
    layer: Choice = None
    value_column: Choice = None
    zeros_missing: bool | None = None  # None until the values have been looked at


class RatioReference(NamedTuple):
    """The genes whose counts give a sample its size factor."""

    rows: Ints
    shares: Floats  # each one's usual share of a library


@dataclass(frozen=True)
class Cohort:
    matrix: Matrix
    genes: pd.Index  # unique text, one per row of the matrix
    samples: pd.DataFrame  # one row per column of the matrix; text, with "" for an empty cell
    totals: Floats  # each sample's sum over the genes that it has: the library size of counts
    aliases: pd.Index | None = None  # each gene's second identifier, where the file has two
    notes: tuple[Note, ...] = ()
    reading: Reading = Reading()
    ratios: RatioReference | None = None  # if `totals` are size factors from it
    # If several cohorts were joined: each by name, with only the shared genes and its own reading.
    parts: dict[str, Cohort] = field(default_factory=dict)
    file_order: str = ""  # of such a part: the `order` of its whole file

    @cached_property
    def order(self) -> str:
        return self.file_order or order_of(self.genes)

    def parts_of(self, rows: Ints) -> dict[str, Cohort]:
        """The cohorts that these samples came from. One that was not joined is named ""."""
        if not self.parts:
            return {"": self}
        return {name: self.parts[name] for name in self.samples["cohort"].iloc[rows].unique()}

    @cached_property
    def probe(self) -> Block:
        """Some hundreds of the genes × all samples, by which to judge what kind of data this is."""
        return self.matrix.read(spread_genes(self.matrix, 400, 200_000))

    @cached_property
    def finder(self) -> GeneFinder:
        return GeneFinder(self.genes, self.aliases)

    @cached_property
    def symbols(self) -> pd.Index | None:
        """The aliases, where those are what people call the genes."""
        if self.aliases is None:
            return None
        step = len(self.aliases) // 200 + 1
        some = [alias for alias in self.aliases[::step] if alias]
        accessions = matching(some, ACCESSION).sum()
        return self.aliases if accessions < len(some) / 2 else None

    def labels(self, rows: Ints) -> list[str]:
        """What to call some genes in a sentence."""
        symbols = self.genes if self.symbols is None else self.symbols
        return [str(symbols[row] or self.genes[row]) for row in rows]

    @cached_property
    def empty(self) -> Bools:
        """The samples that have no value at all."""
        empty = np.ones(self.matrix.shape[1], bool)
        for block in chain([self.probe], map(self.matrix.read, gene_blocks(self.matrix))):
            if isinstance(block, np.ndarray):
                empty &= ~np.isfinite(block).any(axis=0)
            else:
                missing = block.indices[~np.isfinite(block.data)]
                empty &= np.bincount(missing, minlength=len(empty)) == block.shape[0]
            if not empty.any():
                break
        return empty

    @cached_property
    def repeated(self) -> Bools:
        """The genes whose name their file has more than once."""
        return repeated(self.genes)

    @cached_property
    def not_genes(self) -> Bools:
        """The rows whose names show them to be controls, or to describe the samples."""
        if self.genes.inferred_type != "string":
            return np.zeros(len(self.genes), bool)
        return matching(self.genes.to_numpy(), CONTROL, ANNOTATION)
