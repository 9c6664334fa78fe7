"""A table with a header, whatever kind of file holds it."""

from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple, Protocol

from npgene.arrays import Floats

PREVIEW_ROWS = 200


class Chunk(NamedTuple):
    texts: list[list[str]]  # for each row, the cells of the text columns
    values: Floats  # rows × the other columns


class Table(Protocol):
    path: Path
    header: list[str]
    preview: list[list[str]]  # the first rows, each as wide as the header
    skipped: list[str]  # titles above the header

    def rows(self, columns: list[int]) -> Generator[list[str]]:
        """The cells of some columns, in ascending order, as text."""

    def chunks(self, text_columns: list[int], threads: int) -> Generator[Chunk]:
        """Every row, with the columns that are not `text_columns` (ascending) as numbers."""


def preview_column(table: Table, column: int) -> list[str]:
    return [row[column] for row in table.preview]


def other_columns(table: Table, columns: list[int]) -> list[int]:
    return sorted(set(range(len(table.header))).difference(columns))
