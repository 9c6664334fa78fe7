"""Which rows are genes, and what they are called."""

import re
from collections.abc import Iterable
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa

from npgene.arrays import Bools
from npgene.cohort.matrix import Block
from npgene.cohort.names import LEFT_OUT, SYMBOLS, make_unique, matching
from npgene.errors import InputError, listing
from npgene.io.expression.collector import Collector
from npgene.io.expression.request import Axes, Request
from npgene.io.notes import Notes
from npgene.io.samples.sheet import Columns
from npgene.io.tables.cells import fold, heads_genes, is_number

_DECOYS = "decoys and contaminants left out"
# Columns that say what a row is, and the cells that mark one to leave out.
_KINDS = {
    "codeclass": (
        "control probes left out",
        "(?i:positive|negative|spikein|ligation|binding|purification|.*_(neg|pos|ctl).*)\\d*",
    ),
    "reverse": (_DECOYS, r"\+"),
    "contaminant": (_DECOYS, r"\+"),
    "potentialcontaminant": (_DECOYS, r"\+"),
    "onlyidentifiedbysite": ("proteins identified only by site left out", r"\+"),
}
_MONTH = "(jan|feb|mar|mär|mrz|apr|may|jun|jul|aug|sep|oct|okt|nov|dec|dez)"
_DATE = re.compile(
    rf"\d\d?[-. ]+{_MONTH}(-\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d( 00:00:00)?"
    r"|\d\d?[/.]\d\d?[/.](\d\d){1,2}",
    re.I,
)


def left_out(identifiers: Columns) -> dict[str, Bools]:
    """For each reason, the rows that are no genes: by the first identifier, or by their kind."""
    names = pa.array(next(iter(identifiers.values())), pa.large_string())
    patterns = LEFT_OUT | {"rows without a name left out": ""}
    reasons = {what: matching(names, pattern) for what, pattern in patterns.items()}
    for heading, cells in identifiers.items():
        if fold(heading) in _KINDS:
            what, pattern = _KINDS[fold(heading)]
            reasons[what] = reasons.get(what, False) | matching(cells, pattern)
    return reasons


def are_genes(identifiers: Columns) -> Bools:
    return ~np.any([*left_out(identifiers).values()], axis=0)


def keep_genes(identifiers: Columns, notes: Notes) -> Bools:
    """Which rows are genes; the rest is noted."""
    names = np.array(next(iter(identifiers.values())), dtype=object)
    keep = np.ones(len(names), bool)
    for what, rows in left_out(identifiers).items():
        notes.add(what, names[rows & keep].tolist())
        keep &= ~rows
    return keep


def keep_expression(identifiers: Columns, notes: Notes, kinds: list[str] | None) -> Bools:
    """As `keep_genes`, and without the antibodies and guides of a 10x feature list."""
    keep = keep_genes(identifiers, notes)
    if kinds and "Gene Expression" in kinds:
        others = keep & (np.array(kinds, dtype=object) != "Gene Expression")
        names = compress(next(iter(identifiers.values())), others)
        notes.add("features that are not gene expression left out", list(names))
        keep &= ~others
    return keep


def collect_matrix(
    blocks: Iterable[Block],
    identifiers: Columns,
    samples: list[str],
    labels: Columns,
    request: Request,
    collector: Collector,
) -> Axes:
    """Hand over blocks of all features × some samples, without the rows that are no genes."""
    table = request.sample_table(samples, labels)
    kinds = identifiers.get("feature_types")
    identifiers = feature_first(identifiers, request)
    keep = keep_expression(identifiers, request.notes, kinds)
    for block in blocks:
        collector.add_samples((block if keep.all() else block[keep]).T)
    return Axes(select(identifiers, keep), table)


def marks_rows(heading: str) -> bool:
    return fold(heading) in _KINDS


def select(identifiers: Columns, keep: Bools) -> Columns:
    return {name: list(compress(cells, keep)) for name, cells in identifiers.items()}


def feature_first(identifiers: Columns, request: Request) -> Columns:
    """Move the column that `feature_column` names to the front."""
    wanted = request.feature_column
    if wanted is None:
        return identifiers
    if wanted not in identifiers:
        raise no_such_feature_column(request, list(identifiers))
    return {wanted: identifiers[wanted]} | identifiers


def no_such_feature_column(request: Request, headings: list[str]) -> InputError:
    named = listing(filter(None, headings))
    return InputError(
        f"`feature_column` is {request.feature_column!r}, but {request.path} has "
        + (f"the columns {named}." if named else "no such column. Leave the key out.")
    )


def name_genes(identifiers: Columns, request: Request) -> tuple[pd.Index, pd.Index | None]:
    """Unique names for the genes, and their second identifiers if there are any."""
    heading = next(iter(identifiers))
    if request.known_genes and request.feature_column is None:
        known = request.known_genes
        heading = max(identifiers, key=lambda h: len(known.intersection(identifiers[h])))
    first = next(iter(identifiers.values()))
    names = [name or other for name, other in zip(identifiers[heading], first, strict=True)]
    unique = make_unique(names)
    renamed = [new for old, new in zip(names, unique, strict=True) if old != new]
    request.notes.add("repeated gene names given a suffix", renamed)
    aliases = request.annotation.symbols(names) if request.annotation else None
    aliases = aliases or _aliases(identifiers, heading)
    if aliases:  # a probe or protein group of several genes goes by the first
        aliases = [alias.partition("///")[0].partition(";")[0].strip() for alias in aliases]
    dates = [name for name in names + (aliases or []) if _DATE.fullmatch(name)]
    request.notes.add("gene names that look like Excel dates, kept as they are", dates)
    return pd.Index(unique, dtype=str), None if aliases is None else pd.Index(aliases, dtype=str)


def _aliases(identifiers: Columns, in_use: str) -> list[str] | None:
    """The best other column of identifiers: symbols before accessions, text before numbers."""
    first = next(iter(identifiers))
    found = []
    for heading, cells in identifiers.items():
        if heading == in_use or marks_rows(heading) or cells == identifiers[in_use]:
            continue
        filled = [cell for cell in cells[:: max(1, len(cells) // 1000)] if cell]
        numeric = 2 * sum(map(is_number, filled)) > len(filled)
        heads_symbols = bool(SYMBOLS.fullmatch(fold(heading)))
        named = heads_genes(heading) or heading == first or heads_symbols
        words = {cell for cell in filled if heads_symbols or not re.search(r"[\s;]", cell)}
        if words and (named or (not numeric and 2 * len(words) > len(filled))):
            hints_at_symbols = bool(re.search("symbol|name", fold(heading)))
            preference = not numeric, named, heads_symbols, hints_at_symbols
            found.append((preference, cells))
    return max(found, key=lambda item: item[0])[1] if found else None
