"""GCT 1.2 and 1.3."""

import re
from contextlib import closing
from itertools import islice

from npgene.cohort.names import make_unique
from npgene.errors import InputError
from npgene.io.expression.collector import Collector
from npgene.io.expression.plain import read_gene_rows
from npgene.io.expression.request import Axes, Request
from npgene.io.files import Lines, text_lines
from npgene.io.limits import check_size
from npgene.io.tables.delimited import DelimitedTable
from npgene.io.tables.header import reach, split


def read(request: Request, collector: Collector) -> Axes:
    path = request.path
    with closing(text_lines(path)) as source:
        filled = ((number, line) for number, line in source if line.strip(" \t\n,;"))
        start = [line for _, line in islice(filled, 2)]
        sizes = re.findall(r'[^\s,;"]+', "".join(start[1:]))
        if len(sizes) not in (2, 4) or not all(map(str.isdecimal, sizes)):
            raise InputError(
                f"{path}: the second line of a GCT file must give the numbers of genes and "
                "samples (and, in version 1.3, of their annotations)."
            )
        # Version 1.2 gives two sizes: it has one annotation, the description, and no labels.
        n_genes, n_samples, n_annotations, n_labels = [*map(int, sizes), 1, 0][:4]
        check_size(path, n_genes, n_samples, n_genes * n_samples)
        head = list(islice(filled, 1 + n_labels))
    if len(head) <= n_labels:
        raise InputError(f"{path} ends before its first gene. Check that the file is complete.")

    def lines() -> Lines:
        yield head[0]
        yield from (item for item in text_lines(path) if item[0] > head[-1][0])

    delimiter = next((d for d in "\t;," if d in head[0][1]), "\t")
    table = DelimitedTable(path, lines, delimiter=delimiter, header_first=True)
    first, end = 1 + n_annotations, 1 + n_annotations + n_samples
    _expect(request, n_samples, reach(table.header) - first, "samples")
    rows = [split(line, delimiter) for _, line in head[1:]]
    for row in rows:
        _expect(request, n_samples, len(row[first:end]), f"values of {row[0]!r}")
    names = make_unique([row[0] for row in rows])
    labels = {name: row[first:end] for name, row in zip(names, rows, strict=True)}
    text_columns = [*range(first), *range(end, len(table.header))]
    axes = read_gene_rows(table, text_columns, labels, request, collector)
    _expect(request, n_genes, table.rows_read, "genes")
    return axes


def _expect(request: Request, announced: int, found: int, what: str) -> None:
    if announced != found:
        raise InputError(
            f"{request.path} announces {announced:,} {what} on its second line but has {found:,}. "
            "Check that the file is complete, or correct that line."
        )
