"""What every reader of a layout is given, and what it gives back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from npgene.cohort.cohort import Reading, remembered
from npgene.errors import InputError, listing
from npgene.io import files
from npgene.io.expression.annotation import Annotation
from npgene.io.notes import Notes
from npgene.io.samples.sheet import Columns, SampleSheet, refuse_repeats
from npgene.io.samples.tcga import barcode_columns
from npgene.io.store import sample_frame
from npgene.io.tables.opening import open_table
from npgene.io.tables.table import Table


@dataclass(frozen=True)
class Request:
    path: Path
    sheet: SampleSheet | None
    layer: str | None
    sample_column: str | None
    feature_column: str | None
    value_column: str | None
    annotation: Annotation | None
    scale: str
    orientation: str | None
    known_genes: frozenset[str]
    label_columns: frozenset[str]
    threads: int
    notes: Notes
    like: Reading  # how a rule's own cohort was read
    taken: dict[str, str | None] = field(default_factory=dict)  # of the choices that the file has

    @cached_property
    def kind(self) -> str:
        return files.kind_of(self.path)

    @cached_property
    def first_line(self) -> str:
        return files.first_line(self.path) if self.kind == files.TEXT else ""

    @cached_property
    def table(self) -> Table:
        return open_table(self.path, self.notes)

    def spelling(self, *choices: list[str]) -> list[str]:
        """Of several ways to name the samples, the sheet's, or the first that tells them apart."""
        distinct = [names for names in choices if len(set(names) - {""}) == len(names)] or choices
        return max(distinct, key=self.sheet.count_matches) if self.sheet else distinct[0]

    def layer_among(self, offered: Collection[str]) -> str | None:
        """The layer that was asked for, or that a rule remembers; None for the file's default."""
        self.taken["layer"] = self.layer or remembered("layer", self.like.layer, offered)
        return self.taken["layer"]

    def values_from(self, usual: str, choices: Sequence[str]) -> str:
        """Which of several values for each gene and sample to take."""
        asked = self.value_column or remembered("value_column", self.like.value_column, choices)
        self.taken["value_column"] = asked
        if (chosen := asked or usual) not in choices:
            raise InputError(
                f"{self.path} has no values {chosen!r}. Set `value_column` to one of "
                f"{listing(choices, 10)}."
            )
        self.notes.add("`value_column` taken of several", [chosen] * (len(choices) > 1))
        return chosen

    def sample_table(self, samples: list[str], labels: Columns) -> pd.DataFrame:
        """The labels that the file carries, joined with those of the sheet."""
        if not samples:
            raise InputError(f"{self.path} holds no samples. Check that the file is complete.")
        if "" in samples:
            raise InputError(
                f"{self.path}: sample number {samples.index('') + 1:,} has no identifier. "
                "Name it or remove it."
            )
        refuse_repeats(samples, str(self.path))
        if self.sheet:
            samples, columns = self.sheet.join(self.path, samples, self.notes)
            replaced = [name for name in labels if columns.get(name, labels[name]) != labels[name]]
            self.notes.add("label columns replaced by those of the sample sheet", replaced)
            labels = labels | columns
        return sample_frame(samples, labels | barcode_columns(samples))


@dataclass(frozen=True)
class Axes:
    """The names along both sides of the matrix that a reader has handed to the collector."""

    identifiers: Columns  # of the genes: the column in use first, then any others
    samples: pd.DataFrame
