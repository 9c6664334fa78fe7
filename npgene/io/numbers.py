"""Text to float64, exactly.

The cells of many rows are parsed as one long column, so the cost follows the number of cells
and not the shape of the table: pyarrow's cost per column would dominate a table of 20,000.
"""

import re

import pyarrow as pa
from pyarrow import csv

from npgene.arrays import Floats
from npgene.io.cells import MISSING

_ONE_COLUMN = csv.ParseOptions(delimiter="\x1f", quote_char=False, ignore_empty_lines=False)
_SEARCHED = 1 << 20


class BadCell(Exception):
    def __init__(self, position: int, problem: str) -> None:
        self.position = position
        self.problem = problem


def decimal_mark(cells: str, delimiter: str) -> str | None:
    """The decimal mark of some cells, one to a line; None where they do not show it."""
    mark = "." if "." in cells else "," if "," in cells else None
    if mark is None or mark == ("," if delimiter == ";" else "."):
        return mark
    # The mark that is unusual beside this delimiter may be grouping thousands.
    sample = cells[max(0, cells.rfind("\n", 0, cells.index(mark))) :][:_SEARCHED].split()
    marked = [cell for cell in sample[:-1] or sample if mark in cell]
    if all(re.fullmatch(rf"-?[1-9]\d{{0,2}}([{mark}]\d{{3}})+(,\d+)?", cell) for cell in marked):
        raise BadCell(
            cells.count("\n", 0, cells.index(mark)),
            f"where {mark!r} may mark decimals or thousands. "
            "Save the table with tabs, decimal points and no thousands separators.",
        )
    return mark


def parse_numbers(cells: str, mark: str) -> Floats:
    """Parse cells that each end in a line break. Missing ones become NaN."""
    try:
        return _parse(cells, mark)
    except pa.ArrowInvalid:
        bare = [cell.strip() for cell in cells.split("\n")[:-1]]
    try:
        return _parse("\n".join(bare) + "\n", mark)
    except pa.ArrowInvalid:
        raise BadCell(
            _first_bad(bare, mark),
            f"which is not a number like 1234{mark}5. Correct it, or write NA for a missing value.",
        ) from None


def _parse(cells: str, mark: str) -> Floats:
    data = cells.encode()
    table = csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(column_names=["value"], use_threads=False),
        _ONE_COLUMN,
        csv.ConvertOptions(
            column_types={"value": pa.float64()}, null_values=list(MISSING), decimal_point=mark
        ),
    )
    return table["value"].to_numpy()


def _first_bad(cells: list[str], mark: str) -> int:
    low, high = 0, len(cells)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            _parse("\n".join(cells[low:middle]) + "\n", mark)
            low = middle
        except pa.ArrowInvalid:
            high = middle
    return low
