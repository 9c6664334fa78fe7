"""Plain tables of expression, and those of featureCounts, HTSeq, STAR, nf-core and cBioPortal."""

import re
from contextlib import closing
from itertools import compress

from npgene.errors import InputError, listing
from npgene.io.any_table import open_table
from npgene.io.cells import (
    MISSING,
    fold,
    heads_genes,
    heads_names,
    is_number,
    is_wholly_text,
    make_unique,
)
from npgene.io.collector import Collector
from npgene.io.delimited import DelimitedTable
from npgene.io.genes import are_genes, is_summary, keep_genes, no_such_feature_column, select
from npgene.io.orientation import genes_in_rows, name_columns
from npgene.io.request import Axes, Request
from npgene.io.sheet import Columns
from npgene.io.table import Table, other_columns, preview_column

# Columns that describe a gene, and may be numbers or empty.
_ANNOTATION = re.compile(
    r"(gene)?(chr|chrom|chromosome|seqnames|start|end|strand|length|effectivelength|width"
    r"|description|biotype|type)|transcriptids|total"
)


def read_plain(request: Request, collector: Collector) -> Axes:
    table = open_table(request.path, request.notes)
    if len(table.header) < 2:
        raise InputError(
            f"{table.path} has one column, {table.header[0][:40]!r}. It needs names and values, "
            "separated by tabs, commas, semicolons or spaces."
        )
    _supply_header(table, request)
    if genes_in_rows(table, request):
        return read_gene_rows(table, _annotation_columns(table, request), {}, request, collector)
    return _read_sample_rows(table, request, collector)


def read_gene_rows(
    table: Table, text_columns: list[int], labels: Columns, request: Request, collector: Collector
) -> Axes:
    """Read a table with one row for each gene, whose other columns are samples."""
    headings = [table.header[i] for i in text_columns]
    if request.feature_column is None:
        at = _first_names(table, text_columns)
    elif request.feature_column in headings:
        at = headings.index(request.feature_column)
    else:
        raise no_such_feature_column(request, headings)
    samples = request.sample_table(
        [table.header[i] for i in _value_columns(table, text_columns)], labels
    )
    # Only columns that can identify a gene are kept: featureCounts lists every exon in others.
    kept = [at] + [
        k
        for k, heading in enumerate(headings)
        if k != at
        and (heading or not _are_row_numbers(table, text_columns[k]))
        and (fold(heading) == "description" or not _ANNOTATION.fullmatch(fold(heading)))
    ]
    identifiers: Columns = {name: [] for name in make_unique([headings[k] for k in kept])}
    with closing(table.chunks(text_columns, request.threads)) as chunks:
        for texts, values in chunks:
            for cells, k in zip(identifiers.values(), kept, strict=True):
                cells += [row[k] for row in texts]
            keep = are_genes([row[at] for row in texts])
            collector.add_genes(values if keep.all() else values[keep])
    return Axes(select(identifiers, keep_genes(identifiers, request.notes)), samples)


def _read_sample_rows(table: Table, request: Request, collector: Collector) -> Axes:
    if request.feature_column is not None:
        raise no_such_feature_column(request, [])
    in_sheet = request.sheet.columns if request.sheet else {}
    names_at = _sample_names(table, request)
    text_columns = sorted(
        {names_at, *name_columns(table)}.difference(
            [0] if names_at and _holds_decimals(table, 0) else []
        ).union(i for i, name in enumerate(table.header) if name in request.label_columns)
    )
    text_columns = sorted(
        {*text_columns, *(i for i, name in enumerate(table.header) if name in in_sheet)}
        | {i for i, name in enumerate(table.header) if not name and _is_empty(table, i)}
    )
    identifiers = {"": [table.header[i] for i in _value_columns(table, text_columns)]}
    keep = keep_genes(identifiers, request.notes)
    at = text_columns.index(names_at)
    rows: list[list[str]] = []
    totals: list[str] = []
    with closing(table.chunks(text_columns, request.threads)) as chunks:
        for texts, values in chunks:
            real = [not is_summary(row[at]) for row in texts]
            totals += [row[at] for row in texts if is_summary(row[at])]
            rows += compress(texts, real)
            collector.add_samples(values if keep.all() and all(real) else values[real][:, keep])
    request.notes.add("summary rows left out", totals)
    headings = make_unique([table.header[i] for i in text_columns])
    labels = {
        heading: [row[k] for row in rows]
        for k, heading in enumerate(headings)
        if k != at and table.header[text_columns[k]]
    }
    request.notes.add("columns read as labels, not genes", list(labels))
    return Axes(select(identifiers, keep), request.sample_table([row[at] for row in rows], labels))


def _supply_header(table: Table, request: Request) -> None:
    """HTSeq writes no header above one sample's counts. Other tables must have one."""
    corner, *headings = table.header
    if not corner or heads_names(corner) or not all(map(is_number, headings)):
        return
    if request.sheet and 2 * request.sheet.count_matches(headings) > len(headings):
        return
    if len(headings) == 1 and isinstance(table, DelimitedTable):
        table.name_columns(["gene", table.path.name.split(".")[0] or table.path.name])
    elif corner == "N_unmapped":
        raise InputError(
            f"{table.path} has no header. In STAR's ReadsPerGene files the columns are three ways "
            "to count one sample: keep the one for your library's strand, and name each sample."
        )
    elif not request.orientation and isinstance(table, DelimitedTable):
        raise InputError(
            f"{table.path}, line {table.header_line}: the table starts with numbers "
            f"({listing(table.header[:4])}). Add a header or, if these are names, set `orientation`."
        )


def _annotation_columns(table: Table, request: Request) -> list[int]:
    """The columns of a table with genes in rows that are not samples."""
    candidates = set(name_columns(table))
    columns = [
        i
        for i, heading in enumerate(table.header)
        if i == 0
        or (i in candidates and is_wholly_text(preview_column(table, i)))
        or heading == request.feature_column
        or heads_genes(heading)
        or _ANNOTATION.fullmatch(fold(heading))
        or (not heading and _is_empty(table, i))
    ]
    in_sheet = _in_sheet([table.header[i] for i in columns], table.header, request)
    if _holds_decimals(table, 0) or table.header[0] in in_sheet:
        columns.remove(0)
    columns = [i for i in columns if i == 0 or table.header[i] not in in_sheet]
    if not columns:
        raise InputError(
            f"{table.path}: the first column, {table.header[0]!r}, holds values. "
            "Put a column of gene names before it."
        )
    request.notes.add(
        "columns read as annotation, not samples",
        [table.header[i] for i in columns[1:] if table.header[i]],
    )
    return columns


def _in_sheet(headings: list[str], header: list[str], request: Request) -> set[str]:
    """Those of the headings that are samples, by the sheet's word."""
    if request.sheet is None or request.sheet.by_position:
        return set()
    return request.sheet.known(header).intersection(h for h in headings if not heads_names(h))


def _sample_names(table: Table, request: Request) -> int:
    """The column that names the samples, in a table with one row for each."""
    if request.sample_column in table.header:
        return table.header.index(request.sample_column)
    if request.sample_column is not None and request.sheet is None:
        raise InputError(
            f"`sample_column` is {request.sample_column!r}, but the columns of {table.path} are "
            f"{listing(table.header)}."
        )
    columns = name_columns(table)
    first = columns[_first_names(table, columns)]
    if (sheet := request.sheet) and not sheet.by_position:
        return max([first, *columns], key=lambda i: sheet.count_matches(preview_column(table, i)))
    if _holds_decimals(table, first):
        raise InputError(
            f"{table.path}: the first column, {table.header[0]!r}, holds values. Put a column of "
            "sample identifiers before it, or name that column with `sample_column`."
        )
    return first


def _first_names(table: Table, columns: list[int]) -> int:
    """Which of the columns names the rows: the first, unless it is empty or only counts them."""
    for k, column in enumerate(columns[:-1]):
        following = columns[k + 1]
        names_follow = heads_names(table.header[following]) or len(
            set(preview_column(table, following))
        ) == len(table.preview)
        spare = fold(table.header[column]) in ("", "x", "unnamed0", "index")
        if not (_is_empty(table, column) and not table.header[column]) and not (
            spare and names_follow and _are_row_numbers(table, column)
        ):
            return k
    return len(columns) - 1


def _value_columns(table: Table, text_columns: list[int]) -> list[int]:
    if columns := other_columns(table, text_columns):
        return columns
    raise InputError(
        f"{table.path} has no column of numbers, only {listing(table.header)}. "
        "`expression` must be the table of values."
    )


def _is_empty(table: Table, column: int) -> bool:
    return not any(preview_column(table, column))


def _are_row_numbers(table: Table, column: int) -> bool:
    return all(cell.isdigit() for cell in preview_column(table, column))


def _holds_decimals(table: Table, column: int) -> bool:
    """The column holds measurements, though it stands where names belong."""
    heading, cells = table.header[column], preview_column(table, column)
    if not heading or heads_names(heading):
        return False
    return all(is_number(c) or c in MISSING for c in cells) and any(
        is_number(c) and not c.isdigit() for c in cells
    )
