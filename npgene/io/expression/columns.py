"""Which columns of a table hold names, annotation or labels, judging by its first rows."""

import re
from itertools import pairwise

from npgene.cohort.names import ANNOTATION, matching
from npgene.errors import InputError, listing
from npgene.io.expression.genes import marks_rows
from npgene.io.expression.request import Request
from npgene.io.tables.cells import (
    MISSING,
    fold,
    heads_genes,
    heads_names,
    heads_samples,
    is_number,
    is_wholly_text,
)
from npgene.io.tables.table import Table, other_columns, preview_column

# Columns that describe a gene without identifying it, and may hold numbers or nothing.
_ANNOTATION = re.compile(
    r"(gene)?(chr|chrom|chromosome|seqnames|start|end|strand|length|effectivelength|width"
    r"|biotype|type)|transcriptids|(grand)?total|gc|gccontent"
    r"|.*(detectionp(val|value)?|beadstderr|beadstdev|avgnbeads|narrays|arraystdev).*|.*detection"
)
_WHOLE = re.compile(r"-?\d+([.,]0)?")
_SPARE = ("", "x", "unnamed0", "index")  # what R and pandas put above row numbers


def name_columns(table: Table) -> list[int]:
    """The columns that may name the rows."""
    return [
        i
        for i, heading in enumerate(table.header)
        if i == 0 or _is_text(table, i) or heads_samples(heading)
    ]


def first_names(table: Table, columns: list[int]) -> int:
    """The first of the columns, unless it is empty or only numbers the rows."""
    for column, following in pairwise(columns):
        names_follow = heads_names(table.header[following]) or _is_distinct(table, following)
        if (
            not _is_blank(table, column)
            and not marks_rows(table.header[column])
            and not _ANNOTATION.fullmatch(fold(table.header[column]))
            and not (names_follow and _counts_rows(table, column))
        ):
            return column
    return columns[-1]


def may_identify_genes(table: Table, column: int) -> bool:
    return not (_counts_rows(table, column) or _ANNOTATION.fullmatch(fold(table.header[column])))


def annotation_columns(table: Table, request: Request) -> list[int]:
    """The columns of a table with genes in rows that are not samples."""
    samples = request.sheet.known(table.header) if request.sheet else set()
    columns = [
        i
        for i, heading in enumerate(table.header)
        if heading not in samples
        and (
            (i == 0 and not _holds_measurements(table, 0))
            or heading == request.feature_column
            or heads_genes(heading)
            or marks_rows(heading)
            or fold(heading) == "description"
            or _ANNOTATION.fullmatch(fold(heading))
            or _is_text(table, i)
            or _is_blank(table, i)
        )
    ]
    if all(_is_blank(table, i) for i in columns):
        raise InputError(
            f"{table.path}: the first column, {table.header[0]!r}, is a sample. Put a column of "
            "gene names before it, with a heading of its own."
        )
    return columns


def sample_name_column(table: Table, request: Request) -> int:
    """The column that names the samples, in a table with one row for each."""
    if request.sample_column in table.header:
        return table.header.index(request.sample_column)
    columns = name_columns(table)
    first = first_names(table, columns)
    if (sheet := request.sheet) and not sheet.by_position:
        return max([first, *columns], key=lambda i: sheet.count_matches(preview_column(table, i)))
    if request.sample_column is not None:
        raise InputError(
            f"`sample_column` is {request.sample_column!r}, but the columns of {table.path} are "
            f"{listing(table.header)}."
        )
    named = [i for i in columns if heads_samples(table.header[i]) and _is_distinct(table, i)]
    if named and (_holds_measurements(table, first) or not _is_distinct(table, first)):
        return named[0]
    if _holds_measurements(table, first):
        raise InputError(
            f"{table.path}: the first column, {table.header[first]!r}, holds values. Put a column "
            "of sample identifiers before it, or name that column with `sample_column`."
        )
    return first


def label_columns(table: Table, names: int, request: Request) -> list[int]:
    """The columns of a table with samples in rows that are not genes, `names` among them."""
    in_sheet = request.sheet.columns if request.sheet else {}
    named = matching(table.header, ANNOTATION)
    coded = _codes_among_measurements(table)
    return [
        i
        for i, heading in enumerate(table.header)
        if i == names
        or named[i]
        or i in coded
        or heading in request.label_columns
        or heads_samples(heading)
        or _is_text(table, i)
        or _is_blank(table, i)
        or _counts_rows(table, i)
        or (heading in in_sheet and set(preview_column(table, i)) <= set(in_sheet[heading]))
    ]


def value_headings(table: Table, text_columns: list[int]) -> list[str]:
    if columns := other_columns(table, text_columns):
        return [re.sub(r"[._ ]AVG_Signal$", "", table.header[i]) for i in columns]
    raise InputError(
        f"{table.path} has no column of numbers, only {listing(table.header)}. "
        "`expression` must be the table of values."
    )


def _codes_among_measurements(table: Table) -> set[int]:
    """The few columns of a few whole numbers, where nearly all other values are fractions."""
    cells = [cell for row in table.preview[:20] for cell in row[:2000] if is_number(cell)]
    n_whole = sum(1 for cell in cells if _WHOLE.fullmatch(cell))
    if len(table.preview) < 20 or 10 * n_whole > len(cells):
        return set()
    whole = [
        i for i, cell in enumerate(table.preview[0]) if _WHOLE.fullmatch(cell) or cell in MISSING
    ]
    distinct = {i: set(preview_column(table, i)) - MISSING for i in whole}
    return {
        i
        for i, kinds in distinct.items()
        if 1 < len(kinds) <= 6 and all(map(_WHOLE.fullmatch, kinds))
    }


def _is_text(table: Table, column: int) -> bool:
    return is_wholly_text(row[column] for row in table.preview)


def _is_blank(table: Table, column: int) -> bool:
    return not table.header[column] and not any(preview_column(table, column))


def _is_distinct(table: Table, column: int) -> bool:
    return len(set(preview_column(table, column))) == len(table.preview)


def _counts_rows(table: Table, column: int) -> bool:
    return (
        column == 0
        and fold(table.header[0]) in _SPARE
        and all(cell.isdigit() for cell in preview_column(table, 0))
    )


def _holds_measurements(table: Table, column: int) -> bool:
    """The column holds numbers that cannot be names: fractions, or a few values many times."""
    heading = table.header[column]
    cells = preview_column(table, column)
    if not heading or heads_names(heading):
        return False
    numbers = [cell for cell in cells if cell not in MISSING]
    if not all(map(is_number, numbers)):
        return False
    mostly_repeats = 2 * len(set(cells)) < len(cells)
    return not all(map(str.isdigit, numbers)) or "0" in numbers[1:] or mostly_repeats
