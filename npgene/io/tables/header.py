"""Finding the delimiter and the header among the first lines of a table."""

import csv
from collections import Counter
from statistics import mode

from npgene.io.tables.cells import MISSING, heads_names, is_number


def split(line: str, delimiter: str) -> list[str]:
    """The cells of one line, on a first look: unbalanced quotes are not reported."""
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]


def is_comment(cell: str) -> bool:
    return cell.startswith("#")


def find_delimiter(lines: list[str]) -> str:
    """The delimiter that gives the most lines one width. Decimal commas lose a tie."""
    lines = [line for line in lines if line.strip() and not is_comment(line)][-30:]
    agreement = {}
    for delimiter in "\t;,| ":
        widths = Counter(len(split(line, delimiter)) for line in lines if delimiter in line)
        agreement[delimiter] = max((n for width, n in widths.items() if width > 1), default=0)
    # Spaces and bars occur inside names, so they count only where nothing else will do.
    usual = [d for d in "\t;," if 2 * sum(d in line for line in lines) > len(lines)]
    candidates = usual or list(agreement)
    best = max(agreement[d] for d in candidates)
    return next(d for d in candidates if agreement[d] >= 0.9 * best)


def reach(row: list[str]) -> int:
    """The length of a row without the empty cells at its end."""
    return next((i for i in range(len(row), 0, -1) if row[i - 1]), 0)


def find_header(rows: list[list[str]]) -> int:
    """The position of the header, below any titles and comments. No row is blank."""
    margin = mode(next(i for i, cell in enumerate(row) if cell) for row in reversed(rows))
    if margin and not any(any(row[:margin]) for row in rows[len(rows) // 2 :]):
        rows = [row[margin:] or [""] for row in rows]  # the table does not start in column A
    body = [i for i, row in enumerate(rows) if not is_comment(row[0])]
    if not body:
        return len(rows) - 1
    width = mode(reach(rows[i]) for i in reversed(body))
    full = [i for i in body if reach(rows[i]) >= width]
    first = next((i for i in full if 2 * sum(map(bool, rows[i])) >= width), full[0])
    if not all(rows[first][1:width]) and first + 2 < len(rows):
        # Merged cells that group the columns leave gaps, and the header is the next row.
        below = rows[first + 1]
        if all(below[1:width]) and _is_heading(below, rows[first + 2 :]):
            first += 1
    # R writes a header that is one cell short, and some programs start theirs with `#`.
    candidates = [i for i in range(first + 1) if reach(rows[i]) >= width - 1]
    for i in reversed(candidates):
        if _is_heading(rows[i], rows[i + 1 :]):
            return i
    return next(i for i in candidates if i in body)


def _is_heading(row: list[str], below: list[list[str]]) -> bool:
    """The row says that it is a header, or is unlike the rows below it."""
    if not row[0] or (heads_names(row[0]) and reach(row) > 1):
        return True
    if len(row) > 1 and all(cell in MISSING for cell in row[1:]):
        return not below or len(row) < len(below[0])
    return not any(
        is_number(cell) or any(other[i : i + 1] == [cell] for other in below)
        for i, cell in enumerate(row[:50])
        if i and cell
    )


def align(header: list[str], rows: list[list[str]]) -> list[str]:
    """A heading for each column: R leaves out the one above its row names."""
    named = header[: reach(header)]
    if not rows:
        return named
    width = mode(map(len, rows))
    used = max(reach(row[:width]) for row in rows)
    if used == len(named) + 1 and named[0]:
        # A header that starts with `gene` or `sample` may lack its last heading instead.
        second_is_numeric = all(is_number(row[1]) for row in rows if len(row) > 1)
        numbers_follow = second_is_numeric and not any(is_number(row[0]) for row in rows)
        if not (heads_names(named[0]) and (len(header) >= used or numbers_follow)):
            return ["", *named]
    return header[: max(len(named), width)]
