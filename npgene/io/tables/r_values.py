"""The objects in an R file, looked into one slot at a time. No R code is run."""

import warnings
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from rdata.parser import CharFlags, parse_data

from npgene.errors import InputError, listing
from npgene.io.files import reading, unzipped
from npgene.io.limits import MAX_R_BYTES, check_expanded
from npgene.io.tables.cells import cell_text
from npgene.io.tables.table import PREVIEW_ROWS, Chunk, other_columns


class RValue:
    """A node of rdata's parsed tree. What an object lacks is an empty value, as R's NULL."""

    def __init__(self, node: Any = None) -> None:
        while node is not None and node.info.type.name in ("REF", "PROM"):
            node = node.referenced_object or node.value[0]
        self.node = node
        self.type = "NILVALUE" if node is None else node.info.type.name

    def __bool__(self) -> bool:
        return self.type not in ("NILVALUE", "SYM")  # an S4 slot holds NULL as a symbol

    def __getitem__(self, path: str) -> RValue:
        """The slot, attribute or element of that name; `a/b` goes deeper."""
        name, _, rest = path.partition("/")
        found = self.slots.get(name) or self.elements.get(name) or RValue()
        return found[rest] if rest else found

    @cached_property
    def slots(self) -> dict[str, RValue]:
        return dict(_pairs(self.node.attributes)) if self else {}

    @cached_property
    def items(self) -> list[RValue]:
        return list(map(RValue, self.node.value)) if self.type == "VEC" else []

    @cached_property
    def elements(self) -> dict[str, RValue]:
        if self.type == "ENV":
            lists = [self.node.value.frame, *(RValue(self.node.value.hash_table).node.value or [])]
            return dict(sorted((pair for each in lists for pair in _pairs(each)), key=_name))
        if self.type == "LIST":
            return dict(_pairs(self.node))
        names = self.slots.get("names", _NULL).texts() if self.items else []
        return {(names and names[i]) or str(i + 1): item for i, item in enumerate(self.items)}

    @property
    def is_numeric(self) -> bool:
        return self.type in ("INT", "REAL") and "levels" not in self.slots

    def numbers(self) -> np.ndarray:
        return np.ma.filled(self.node.value.astype(float, copy=False), np.nan)

    def texts(self) -> list[str]:
        if self.type == "STR":
            return list(map(_text, self.node.value))
        if self.type not in ("INT", "REAL", "LGL"):
            return []
        levels = ["FALSE", "TRUE"] if self.type == "LGL" else ["", *self["levels"].texts()]
        if len(levels) == 1:
            return list(map(cell_text, self.numbers()))
        return ["" if np.isnan(code) else levels[int(code)] for code in self.numbers()]

    def dimnames(self) -> tuple[list[str], list[str]]:
        if self["row.names"]:
            return self.row_names(), list(self.elements)
        rows, columns = (self["dimnames"] or self["Dimnames"]).items or [_NULL, _NULL]
        return rows.texts(), columns.texts()

    def row_names(self) -> list[str]:
        """Of a data frame. Rows that are only numbered from 1 have none."""
        names = (self["row.names"] or self["rownames"]).texts()
        numbered = names[:1] == [""] or names == [str(i + 1) for i in range(len(names))]
        return [] if numbered else names

    def columns(self) -> dict[str, list[str]]:
        """Of a data frame or Bioconductor's DataFrame, as text."""
        plain = (self["listData"] or self).elements.items()
        return {name: cells for name, each in plain if not each["dim"] and (cells := each.texts())}

    def matrix(self) -> Any:
        """Dense or sparse; None for anything else."""
        if self["p"] and self["i"] and self["x"]:
            from scipy import sparse

            parts = self["x"].numbers(), self["i"].node.value, self["p"].node.value
            matrix = sparse.csc_array(parts, shape=tuple(self["Dim"].node.value))
            matrix.check_format()
            return matrix
        if self.is_numeric and len(self["dim"].texts()) == 2:
            return self.numbers().reshape(self["dim"].node.value, order="F")
        if self["row.names"] and self.items and all(each.is_numeric for each in self.items):
            return np.column_stack([each.numbers() for each in self.items])
        return None


_NULL = RValue()


def read_objects(path: Path) -> dict[str, RValue]:
    """By name. The one object of an .rds file has none."""
    with reading(path, "R data"), unzipped(path) as plain, warnings.catch_warnings(action="ignore"):
        check_expanded(path, plain.stat().st_size, MAX_R_BYTES)
        top = RValue(parse_data(plain.read_bytes()).object)
        return top.elements if top.type == "LIST" else {"": top}


def only_frame(path: Path) -> RTable:
    frames = {name: each for name, each in read_objects(path).items() if each["row.names"]}
    if len(frames) != 1:
        raise InputError(
            f"{path} must hold one data frame, and has {listing(frames) or 'none'}. "
            "Save the table alone with saveRDS()."
        )
    with reading(path, "R data"):
        return RTable.of(path, *frames.values())


@dataclass
class RTable:
    """A data frame or dense matrix, with its row names as the first column."""

    path: Path
    header: list[str]
    data: list[np.ndarray]
    preview: list[list[str]]
    skipped: list[str]

    @classmethod
    def of(cls, path: Path, value: RValue) -> RTable:
        rows, header = value.dimnames()
        data = [
            each.numbers() if each.is_numeric else np.array(each.texts(), object)
            for each in value.items
        ]
        if not data:
            data = list(value.matrix().T)
        if rows:
            header, data = ["", *header], [np.array(rows, object), *data]
        if len(header) != len(data) or len(set(map(len, data))) != 1:
            raise InputError(
                f"{path}: the table needs a name and one plain vector for each column."
            )
        return cls(path, header, data, _texts([column[:PREVIEW_ROWS] for column in data]), [])

    def rows(self, columns: list[int]) -> Generator[list[str]]:
        yield from _texts([self.data[i] for i in columns])

    def chunks(self, text_columns: list[int], threads: int) -> Generator[Chunk]:
        with reading(self.path, "a table of numbers"):
            values = np.array([self.data[i] for i in other_columns(self, text_columns)], np.float64)
        yield Chunk(list(self.rows(text_columns)), values.T)


def _texts(columns: list[np.ndarray]) -> list[list[str]]:
    return [list(map(cell_text, row)) for row in zip(*columns, strict=True)]


def _pairs(node: Any) -> Iterator[tuple[str, RValue]]:
    while node is not None and node.info.type.name == "LIST":
        if node.tag is not None:
            yield _text(RValue(node.tag).node.value), RValue(node.value[0])
        node = node.value[1]


def _name(pair: tuple[str, RValue]) -> str:
    return pair[0]


def _text(node: Any) -> str:
    encoding = "cp1252" if node.info.gp & CharFlags.LATIN1 else "utf-8"
    return (node.value or b"").decode(encoding, "replace").strip()
