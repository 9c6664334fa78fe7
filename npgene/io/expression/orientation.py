"""Whether the genes of a plain table are in its rows or in its columns."""

import re
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from npgene.errors import InputError, listing
from npgene.io.expression.columns import name_columns
from npgene.io.expression.request import Request
from npgene.io.samples.sheet import SampleSheet
from npgene.io.tables.cells import fold, heads_genes, heads_samples
from npgene.io.tables.table import Table, preview_column

ORIENTATIONS = ("genes_in_rows", "genes_in_columns")
_PLAINLY_A_GENE = re.compile(r"ENS[A-Z]*[GT]\d{11}(\.\d+)?|\d+(_[a-z])?_at|cg\d{8}|ILMN_\d+")
_LABELS = re.compile("tissue|condition|diagnosis|sex|gender|subtype|treatment|outcome|response")
_HOUSEKEEPING = {"ACTB", "GAPDH", "B2M"}
_ROWS_SEARCHED = 20_000  # for the sheet's samples: a limit on cost


def genes_in_rows(table: Table, request: Request) -> bool:
    if request.orientation:
        return request.orientation == "genes_in_rows"
    if request.sheet and not request.sheet.by_position:
        return _samples_in_header(table, request.sheet)
    return not _genes_in_header(table, request)


class _Evidence(NamedTuple):
    """How well the names along one axis match the sheet."""

    matches: int
    mostly: bool  # more than half of the names match
    numeric: bool  # Entrez identifiers may match ages or row numbers by chance


def _evidence(names: Sequence[str], sheet: SampleSheet) -> _Evidence:
    known = sheet.known(list(names))
    return _Evidence(len(known), 2 * len(known) > len(names), all(map(str.isdigit, known)))


def _samples_in_header(table: Table, sheet: SampleSheet) -> bool:
    across = _evidence(table.header[1:], sheet)
    if across.mostly and not across.numeric:
        return True
    columns = name_columns(table)
    down = max(_evidence(preview_column(table, i), sheet) for i in columns)
    if down.matches and not across.matches:
        return False
    if down.matches or not (across.matches or heads_genes(table.header[0])):
        with closing(table.rows(columns)) as rows:
            names = zip(*islice(rows, _ROWS_SEARCHED), strict=True)
            down = max(_evidence(column, sheet) for column in names)
    worse, better = sorted([across, down])
    if not better.matches:
        raise sheet.nothing_in_common(
            table.path,
            f"Its header has {listing(table.header[1:4])} and its rows start with "
            f"{listing(preview_column(table, 0)[:3])}",
        )
    if better.numeric:
        clear = not worse.matches or (better.mostly and worse.numeric and not worse.mostly)
    else:
        clear = worse.numeric or better.matches >= 2 * worse.matches
    if not clear:
        raise InputError(
            f"{table.path}: {across.matches:,} headings and {down.matches:,} row names match "
            f"samples of {sheet.path}. Set `orientation` to genes_in_rows or genes_in_columns."
        )
    return better is across


def _genes_in_header(table: Table, request: Request) -> bool:
    corner, *headings = table.header
    if request.feature_column in table.header:
        return False
    if request.sample_column in table.header or request.label_columns.intersection(headings):
        return True
    columns = name_columns(table)
    if across := len(request.known_genes.intersection(headings)):
        with closing(table.rows(columns)) as rows:
            down = len(request.known_genes.intersection(cell for row in rows for cell in row))
        if across == down:
            raise InputError(
                f"{table.path} has the genes' names both in its header and in its rows. "
                "Set `orientation` to genes_in_rows or genes_in_columns."
            )
        return across > down
    if _are_plainly_genes(headings):
        return True
    names = preview_column(table, 0)
    if _are_plainly_genes(names) or request.known_genes.intersection(names):
        return False
    if any(_LABELS.fullmatch(fold(table.header[i])) for i in columns[1:]):
        return True
    # UCSC Xena writes `sample` above its genes, so that word alone says nothing.
    return heads_samples(corner) and (fold(corner) != "sample" or len(columns) > 1)


def _are_plainly_genes(names: list[str]) -> bool:
    accessions = sum(bool(_PLAINLY_A_GENE.fullmatch(name)) for name in names)
    return 2 * accessions > len(names) or len(_HOUSEKEEPING & set(map(str.upper, names))) > 1
