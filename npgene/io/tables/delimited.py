"""Tables of delimited text."""

import csv
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np

from npgene.errors import InputError
from npgene.io.files import Lines
from npgene.io.tables.header import align, find_delimiter, find_header, is_comment, reach, split
from npgene.io.tables.numbers import BadCell, decimal_mark, parse_numbers
from npgene.io.tables.table import PREVIEW_ROWS, Chunk, other_columns

CHUNK_CHARACTERS = 1 << 21  # parsed at a time; `benchmarks.readers` measures time and memory
_PREVIEW_CHARACTERS = 1 << 20  # a wide table's preview stops here, once it has over ten rows


@dataclass
class _Batch:
    """Rows that are cut up but not yet parsed."""

    line_numbers: list[int] = field(default_factory=list)
    texts: list[list[str]] = field(default_factory=list)
    cells: str = ""  # the numeric cells, each ending in a line break


class DelimitedTable:
    """A table of delimited text. `lines` starts a new pass over the file at each call."""

    def __init__(
        self,
        path: Path,
        lines: Callable[[], Lines],
        *,
        delimiter: str | None = None,
        header_first: bool = False,
    ) -> None:
        self.path = path
        self._lines = lines
        self.rows_read = 0  # by `chunks`
        head = _head(lines())
        self._delimiter = delimiter or find_delimiter([line for _, line in head])
        with closing(lines()) as source:
            records = self._first_records(source, head[-1][0] if head else 0)
        if not records:
            raise InputError(f"{path} holds no table. It needs a header and rows below it.")
        rows = [cells for _, cells in records]
        at = 0 if header_first else find_header(rows)
        self.skipped = [next(filter(None, row)) for row in rows[:at] if not is_comment(row[0])]
        body = [(n, cells) for n, cells in records[at + 1 :] if not _is_remark(cells)]
        self.header = align(rows[at], [cells for _, cells in body])
        self.header_line = records[at][0]
        self.preview = [self._fit(number, cells) for number, cells in body]
        self._first_line = body[0][0] if body else records[-1][0] + 1

    def name_columns(self, header: list[str]) -> None:
        """Take the line that was read as the header for a row, and use these headings."""
        self.preview.insert(0, self.header)
        self.header = header
        self._first_line = self.header_line

    def all_rows(self) -> list[list[str]]:
        """Every line's cells, whether above or below the header."""
        return [split(line, self._delimiter) for _, line in self._lines()]

    def rows(self, columns: list[int]) -> Generator[list[str]]:
        with closing(self._body()) as lines:
            for number, line in lines:
                if cells := self._row(number, line, lines):
                    yield [cells[i].strip() for i in columns]

    def chunks(self, text_columns: list[int], threads: int) -> Generator[Chunk]:
        value_columns = other_columns(self, text_columns)
        mark = None
        pending: deque[Future[Chunk]] = deque()
        with ThreadPoolExecutor(threads) as pool, closing(self._body()) as lines:
            for batch in self._batches(lines, text_columns, value_columns):
                with self._placing(batch, value_columns):
                    mark = mark or decimal_mark(batch.cells, self._delimiter)
                self.rows_read += len(batch.texts)
                pending.append(pool.submit(self._parse, batch, value_columns, mark or "."))
                if len(pending) >= threads:
                    yield pending.popleft().result()
            for future in pending:
                yield future.result()

    def _first_records(self, lines: Lines, last: int) -> list[tuple[int, list[str]]]:
        records = []
        for number, line in lines:
            if number > last:
                break
            if is_comment(line):
                cells = split(line, self._delimiter)
            else:
                cells = [cell.strip() for cell in self._split(number, line, lines)]
            if any(cells):
                records.append((number, cells))
        return records

    def _body(self) -> Lines:
        with closing(self._lines()) as lines:
            yield from (item for item in lines if item[0] >= self._first_line)

    def _split(self, number: int, line: str, rest: Lines) -> list[str]:
        """The cells of a row, which goes on into `rest` if a quoted cell holds a line break."""
        if self._delimiter == " ":
            line = line.strip(" \n") + "\n"
        if '"' not in line:
            return line.split(None if self._delimiter == " " else self._delimiter)
        source = chain([line.rstrip(" \n") + "\n"], (text for _, text in rest))
        try:
            return next(
                csv.reader(source, delimiter=self._delimiter, skipinitialspace=True, strict=True)
            )
        except csv.Error as error:
            raise InputError(
                f"{self.path}, line {number:,}: a quotation mark does not enclose a whole cell "
                f"({error}). Close it at the end of the cell, or remove it."
            ) from error

    def _row(self, number: int, line: str, rest: Lines) -> list[str]:
        """One cell for each column, or none for a blank line or a comment."""
        cells = self._split(number, line, rest)
        if not any(map(str.strip, cells)) or _is_remark(cells):
            return []
        return self._fit(number, cells)

    def _fit(self, number: int, cells: list[str]) -> list[str]:
        width = len(self.header)
        if len(cells) == width:
            return cells
        if len(cells) < reach(self.header) or any(map(str.strip, cells[width:])):
            raise InputError(
                f"{self.path}, line {number:,} ({cells[0].strip()[:40]!r}): {len(cells):,} cells, "
                f"but the header on line {self.header_line:,} gives {width:,} columns. "
                "Give every row one cell for each column, and check that the file is complete."
            )
        return (cells + [""] * width)[:width]

    def _batches(
        self, lines: Lines, text_columns: list[int], value_columns: list[int]
    ) -> Iterator[_Batch]:
        cut = _cutter(self._delimiter, value_columns, len(self.header))
        batch, pieces, size = _Batch(), [], 0
        for number, line in lines:
            if parts := cut(line):
                texts, piece = parts
            elif cells := self._row(number, line, lines):
                texts = [cells[i].strip() for i in text_columns]
                piece = "\n".join([cells[i].strip().replace("\n", " ") for i in value_columns])
            else:
                continue
            batch.line_numbers.append(number)
            batch.texts.append(texts)
            pieces.append(piece)
            size += len(line)
            if size >= CHUNK_CHARACTERS:
                batch.cells = "\n".join([*pieces, ""])
                yield batch
                batch, pieces, size = _Batch(), [], 0
        if pieces:
            batch.cells = "\n".join([*pieces, ""])
            yield batch

    def _parse(self, batch: _Batch, value_columns: list[int], mark: str) -> Chunk:
        with self._placing(batch, value_columns):
            values = parse_numbers(batch.cells, mark)
        return Chunk(batch.texts, np.reshape(values, (len(batch.texts), len(value_columns))))

    @contextmanager
    def _placing(self, batch: _Batch, value_columns: list[int]) -> Iterator[None]:
        """Say where in the file a bad cell is."""
        try:
            yield
        except BadCell as bad:
            row, column = divmod(bad.position, len(value_columns))
            cell = batch.cells.split("\n")[bad.position].strip()
            name = next(filter(None, batch.texts[row]), "")
            raise InputError(
                f"{self.path}, line {batch.line_numbers[row]:,}: row {name!r}, column "
                f"{self.header[value_columns[column]]!r} holds {cell[:40]!r}, {bad.problem}"
            ) from None


def _head(lines: Lines) -> list[tuple[int, str]]:
    """The first lines, with their numbers: enough for the preview."""
    head = []
    rows = size = 0
    with closing(lines):
        for number, line in lines:
            head.append((number, line))
            if line.strip() and not is_comment(line):
                rows += 1
            size += len(line)
            if rows > PREVIEW_ROWS or (rows > 10 and size > _PREVIEW_CHARACTERS):
                break
    return head


def _is_remark(cells: list[str]) -> bool:
    return is_comment(cells[0]) and not any(map(str.strip, cells[1:]))


def _cutter(
    delimiter: str, value_columns: list[int], width: int
) -> Callable[[str], tuple[list[str], str] | None]:
    """A function that splits a line into its text cells and its numbers, one to a line.

    It makes no object for each number, and returns None for a line that needs a closer look.
    """
    before = value_columns[0]
    after = width - 1 - value_columns[-1]
    if before + len(value_columns) + after != width:
        return lambda line: None

    gaps = len(value_columns) - 1

    def cut(line: str) -> tuple[list[str], str] | None:
        texts = line.split(delimiter, before)
        numbers = texts.pop().removesuffix("\n")
        if after:
            numbers, *last = numbers.rsplit(delimiter, after)
            texts += last
        if len(texts) != before + after or numbers.count(delimiter) != gaps or is_comment(line):
            return None
        if delimiter == " " and "  " in f" {line.rstrip(chr(10))} ":
            return None
        texts = list(map(str.strip, texts))
        if '"' in line:
            texts = list(map(_unquote, texts))
            if '"' in numbers or '"' in "".join(texts):
                return None
        return (texts, numbers.replace(delimiter, "\n")) if any(texts) else None

    return cut


def _unquote(cell: str) -> str:
    return cell[1:-1].strip() if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
