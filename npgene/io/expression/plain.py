"""Plain tables of expression, and those of featureCounts, HTSeq, nf-core and cBioPortal."""

from contextlib import closing
from itertools import compress

import numpy as np
import pandas as pd

from npgene.cohort.names import LEFT_OUT, make_unique, matching
from npgene.errors import InputError, listing
from npgene.io.expression import columns
from npgene.io.expression.collector import Collector
from npgene.io.expression.genes import (
    are_genes,
    keep_genes,
    no_such_feature_column,
    select,
)
from npgene.io.expression.orientation import genes_in_rows
from npgene.io.expression.request import Axes, Request
from npgene.io.samples.sheet import Columns
from npgene.io.tables.cells import heads_names, is_number
from npgene.io.tables.delimited import DelimitedTable
from npgene.io.tables.table import Table


def read(request: Request, collector: Collector) -> Axes:
    return read_table(request.table, request, collector)


def read_table(table: Table, request: Request, collector: Collector) -> Axes:
    if len(table.header) < 2:
        raise InputError(
            f"{table.path} has one column, {table.header[0][:40]!r}. It needs names and values, "
            "separated by tabs, commas, semicolons or spaces."
        )
    if isinstance(table, DelimitedTable):
        _supply_header(table, request)
    if not genes_in_rows(table, request):
        return _read_sample_rows(table, request, collector)
    text_columns = columns.annotation_columns(table, request)
    unused = [
        table.header[i]
        for i in text_columns[1:]
        if table.header[i] and not heads_names(table.header[i])
    ]
    request.notes.add("columns read as annotation, not samples", unused)
    return read_gene_rows(table, text_columns, {}, request, collector)


def read_gene_rows(
    table: Table, text_columns: list[int], labels: Columns, request: Request, collector: Collector
) -> Axes:
    """Read a table with one row for each gene, whose other columns are samples."""
    headings = [table.header[i] for i in text_columns]
    if request.feature_column is None:
        at = text_columns.index(columns.first_names(table, text_columns))
    elif request.feature_column in headings:
        at = headings.index(request.feature_column)
    else:
        raise no_such_feature_column(request, headings)
    samples = request.sample_table(columns.value_headings(table, text_columns), labels)
    kept = [at]
    kept += [
        k for k, i in enumerate(text_columns) if k != at and columns.may_identify_genes(table, i)
    ]
    return collect_rows(table, text_columns, kept, samples, request, collector)


def collect_rows(
    table: Table,
    text_columns: list[int],
    kept: list[int],
    samples: pd.DataFrame,
    request: Request,
    collector: Collector,
    zero_is_missing: bool = False,
) -> Axes:
    """`kept` are the places, among `text_columns`, of the genes' identifiers."""
    headings = [table.header[i] for i in text_columns]
    identifiers: Columns = {name: [] for name in make_unique([headings[k] for k in kept])}
    with closing(table.chunks(text_columns, request.threads)) as chunks:
        for texts, values in chunks:
            these = {
                name: [row[k] for row in texts] for name, k in zip(identifiers, kept, strict=True)
            }
            for name, cells in these.items():
                identifiers[name] += cells
            keep = are_genes(these)
            if zero_is_missing:
                values = np.where(values == 0, np.nan, values)
            collector.add_genes(values if keep.all() else values[keep])
    return Axes(select(identifiers, keep_genes(identifiers, request.notes)), samples)


def _read_sample_rows(table: Table, request: Request, collector: Collector) -> Axes:
    if request.feature_column is not None:
        raise no_such_feature_column(request, [])
    names = columns.sample_name_column(table, request)
    text_columns = columns.label_columns(table, names, request)
    at = text_columns.index(names)
    identifiers = {"": columns.value_headings(table, text_columns)}
    keep = keep_genes(identifiers, request.notes)
    rows: list[list[str]] = []
    summaries: list[str] = []
    with closing(table.chunks(text_columns, request.threads)) as chunks:
        for texts, values in chunks:
            real = ~matching([row[at] for row in texts], LEFT_OUT["summary rows left out"])
            summaries += [row[at] for row in compress(texts, ~real)]
            rows += compress(texts, real)
            collector.add_samples(values if keep.all() and all(real) else values[real][:, keep])
    request.notes.add("summary rows left out", summaries)
    headings = make_unique([table.header[i] for i in text_columns])
    labels = {
        heading: [row[k] for row in rows]
        for k, heading in enumerate(headings)
        if table.header[text_columns[k]]
    }
    others = [heading for heading in labels if heading != headings[at]]
    request.notes.add("columns read as labels, not genes", others)
    return Axes(select(identifiers, keep), request.sample_table([row[at] for row in rows], labels))


def _supply_header(table: DelimitedTable, request: Request) -> None:
    """HTSeq writes no header above one sample's counts. Other tables must have one."""
    corner, *headings = table.header
    if not corner or heads_names(corner) or not all(map(is_number, headings)):
        return
    if request.sheet and 2 * request.sheet.count_matches(headings) > len(headings):
        return
    if len(headings) == 1:
        table.name_columns(["gene", table.path.name.split(".")[0] or table.path.name])
    elif not request.orientation:
        raise InputError(
            f"{table.path}, line {table.header_line}: the table starts with numbers "
            f"({listing(table.header[:4])}). Add a header or, if these are names, set "
            "`orientation`."
        )
