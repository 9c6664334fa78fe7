"""Parquet tables."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from npgene.arrays import Floats
from npgene.errors import InputError
from npgene.io.files import reading, unzipped
from npgene.io.limits import check_size
from npgene.io.tables.cells import cell_text
from npgene.io.tables.numbers import BadCell, parse_numbers
from npgene.io.tables.table import PREVIEW_ROWS, Chunk, other_columns

# Limits on memory: the cells that are read at a time, and those in the preview.
CHUNK_VALUES = 1 << 22
_PREVIEW_CELLS = 100_000


class ParquetTable:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.skipped: list[str] = []
        with reading(path, "Parquet"), unzipped(path) as plain, parquet.ParquetFile(plain) as file:
            schema = file.schema_arrow
            check_size(path, 0, 0, file.metadata.num_rows * len(schema))
            # pandas stores its index after the columns.
            index = (schema.pandas_metadata or {}).get("index_columns", [])
            names, rows = schema.names, file.metadata.num_rows
        # A RangeIndex is stored as metadata alone. One that counts the rows from 0 names nothing.
        self._range = None
        for each in (each for each in index if isinstance(each, dict)):
            self._range = range(each["start"], each["stop"], each["step"])
            if len(self._range) != rows or (self._range == range(rows) and not each["name"]):
                self._range = None
            else:
                names = [*names, each["name"] or "__index_level_0__"]
                index = names[-1:]
        self._order = sorted(range(len(names)), key=lambda i: names[i] not in index)
        self.header = [
            "" if names[i].startswith("__index_level_") else names[i].strip() for i in self._order
        ]
        size = max(10, min(PREVIEW_ROWS, _PREVIEW_CELLS // max(1, len(names))))
        with closing(self._batches(size)) as batches:
            self.preview = self._texts(next(batches, []))

    def rows(self, columns: list[int]) -> Generator[list[str]]:
        for batch in self._batches():
            yield from self._texts([batch[i] for i in columns])

    def chunks(self, text_columns: list[int], threads: int) -> Generator[Chunk]:
        value_columns = other_columns(self, text_columns)
        for batch in self._batches(threads=threads):
            texts = self._texts([batch[i] for i in text_columns])
            values = [self._numbers(batch[i], self.header[i], texts) for i in value_columns]
            yield Chunk(texts, np.array(values).T)

    def _batches(self, size: int = 0, threads: int = 1) -> Generator[list[pa.Array]]:
        size = size or max(1, min(1 << 16, CHUNK_VALUES // len(self.header)))
        with (
            reading(self.path, "Parquet"),
            unzipped(self.path) as plain,
            parquet.ParquetFile(plain, pre_buffer=False, buffer_size=1 << 14) as file,
        ):
            done = 0
            for batch in file.iter_batches(size, use_threads=threads > 1):
                columns = batch.columns
                done += len(batch)
                if self._range:
                    columns.append(pa.array(self._range[done - len(batch) : done]))
                yield [columns[i] for i in self._order]

    def _numbers(self, column: pa.Array, heading: str, texts: list[list[str]]) -> Floats:
        if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
            values = column.to_numpy(zero_copy_only=False)
            return values if values.dtype == np.float32 else values.astype(float, copy=False)
        cells = [cell.replace("\n", " ") for (cell,) in self._texts([column])]
        try:
            return parse_numbers("\n".join([*cells, ""]), ".")
        except BadCell as bad:
            raise InputError(
                f"{self.path}: row {texts[bad.position][0]!r}, column {heading!r} holds "
                f"{cells[bad.position][:40]!r}, {bad.problem}"
            ) from None

    def _texts(self, columns: list[pa.Array]) -> list[list[str]]:
        with reading(self.path, "Parquet"):
            cells = (
                c.to_numpy(False) if c.type == pa.float32() else c.to_pylist() for c in columns
            )
            return [list(map(cell_text, row)) for row in zip(*cells, strict=True)]
