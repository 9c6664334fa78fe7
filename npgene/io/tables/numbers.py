"""Text to float64, exactly.

The cells of many rows are parsed as one long column, so the cost follows the number of cells
and not the shape of the table: pyarrow's cost per column would dominate a table of 20,000.
"""

import re

import pyarrow as pa
from pyarrow import csv

from npgene.arrays import Floats
from npgene.io.tables.cells import MISSING

_ONE_COLUMN = csv.ParseOptions(delimiter="\x1f", quote_char=False, ignore_empty_lines=False)
_SEARCHED = 1 << 16  # characters on either side of the first decimal mark


class BadCell(Exception):
    def __init__(self, position: int, problem: str) -> None:
        self.position = position
        self.problem = problem


def decimal_mark(cells: str, delimiter: str) -> str | None:
    """The decimal mark of some cells, one to a line; None where they do not show it."""
    if "." in cells:
        mark = "."
    elif "," in cells:
        mark = ","
    else:
        return None
    first = cells.index(mark)
    start = cells.rfind("\n", 0, max(0, first - _SEARCHED)) + 1
    end = cells.find("\n", min(first + _SEARCHED, len(cells) - 1))
    usual_mark = "," if delimiter == ";" else "."
    if _may_group_thousands(cells[start:end].split(), mark, usual=mark == usual_mark):
        raise BadCell(
            cells.count("\n", 0, first),
            f"where {mark!r} may mark decimals or thousands. "
            "Save the table with tabs, decimal points and no thousands separators.",
        )
    return mark


def _may_group_thousands(cells: list[str], mark: str, usual: bool) -> bool:
    """Whether `1.602` may be 1602. The delimiter's usual mark gets the benefit of the doubt."""
    grouped = re.compile(rf"-?[1-9]\d{{0,2}}([{mark}]\d{{3}})+(,\d+)?")
    marked = [cell for cell in cells if mark in cell]
    if not all(map(grouped.fullmatch, marked)):
        return False
    if not usual:
        return True
    # No program writes both `572` and `1.600` for decimals.
    whole = [len(cell) for cell in cells if cell.isdigit() and cell != "0"]
    return bool(whole) and max(whole) <= 3 and any(cell.endswith("0") for cell in marked)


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
            f"which is not a number like 1234{mark}5. Use one decimal mark throughout, no "
            "thousands separators, and NA for a missing value.",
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
    """The position of the first cell that does not parse, by bisection."""
    low, high = 0, len(cells)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            _parse("\n".join(cells[low:middle]) + "\n", mark)
            low = middle
        except pa.ArrowInvalid:
            high = middle
    return low
