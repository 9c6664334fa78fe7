"""Gene sets, from GMT, GMX or a table with one row for each member."""

import logging
import re
from itertools import zip_longest
from pathlib import Path
from statistics import fmean
from string import ascii_lowercase, ascii_uppercase, digits

from npgene.cohort.names import make_unique
from npgene.errors import InputError, listing
from npgene.io.archives import one_file
from npgene.io.files import TEXT, first_line, kind_of, text_lines
from npgene.io.notes import Notes
from npgene.io.tables.cells import fold, heads_genes
from npgene.io.tables.header import is_comment, reach, split
from npgene.io.tables.opening import open_table

Row = tuple[int, list[str]]  # the line number, and the cells up to the last that is filled

_SET_HEADING = re.compile(
    r"(gene|gs|go)?(set|pathway|term|signature|source|module|category|collection|gs)s?(name|id)?"
)
_WEIGHT = re.compile(r"weights?|coef(f|ficient)?s?|betas?|loadings?|mor|direction|sign")
_RATIO = re.compile(r"hr|or|(hazard|odds)ratios?|fc|foldchange")
_NUMBER = re.compile(r"[-+\u2212]?[\d.,]+([eE][-+]?\d+)?")
_MOST_TITLES = 10  # lines above a header
_GENE = re.compile(r"[\w.@-]{1,25}")
_NOTHING = {"na", "nan", "null", "none", ".", "-"}
# Turns a name into its pattern of capitals, small letters and digits: TP53 becomes AA99.
_SHAPE = str.maketrans(ascii_uppercase + ascii_lowercase + digits, "A" * 26 + "a" * 26 + "9" * 10)
UNUSED_WEIGHTS = (
    "the weights in {} are not used, since a set's are fitted. "
    "Published ones go under `signatures`."
)
_LAYOUTS = (
    "Give a GMT file (a name, a description and the genes on each line, separated by tabs) "
    "or a table of two columns, set and gene."
)


def read_gene_sets(path: str | Path) -> dict[str, list[str]]:
    """Each set's members, once each, in the order of the file.

    The second GMT line with the name `A` becomes the set `A~2`.
    """
    with one_file(Path(path)) as file:
        sets = _read_sets(file)
    if has_weights(Path(path)):
        logging.getLogger("npgene").warning("npgene: %s", UNUSED_WEIGHTS.format(path))
    return sets


def _read_sets(path: Path) -> dict[str, list[str]]:
    rows = _rows(path)
    if ".gmx" in path.name.lower() or _is_in_columns([cells for _, cells in rows]):
        columns = zip_longest(*(cells for _, cells in rows), fillvalue="")
        rows = [(1, [*cells, ""]) for cells in columns if any(cells)]
    while rows and len(rows[0][1]) == 1:  # titles
        rows.pop(0)
    if not rows:
        raise InputError(f"{path} holds no gene sets. {_LAYOUTS}")
    if _has_row_numbers([cells for _, cells in rows]):
        rows[1:] = [(number, cells[1:]) for number, cells in rows[1:]]
    if max(len(cells) for _, cells in rows) == 2:
        sets = _from_pairs(path, rows)
    else:
        sets = _from_gmt(path, rows)
    if not any(sets.values()):
        raise InputError(f"{path} holds no gene sets. {_LAYOUTS}")
    return {name: list(dict.fromkeys(filter(None, genes))) for name, genes in sets.items()}


def _has_row_numbers(rows: list[list[str]]) -> bool:
    """Whether this is a table of two columns as R writes it, with a number before each row."""
    header, *body = rows
    return len(header) == 2 and bool(body) and all(len(r) == 3 and r[0].isdigit() for r in body)


def read_weights(path: Path) -> list[tuple[str, str]]:
    """A signature's genes and their weights as text: two columns, or those that a header names."""
    rows = [cells if len(cells) > 1 else cells[0].rsplit(None, 1) for _, cells in _rows(path)]
    headers = [i for i, cells in enumerate(rows[:_MOST_TITLES]) if _heads_weights(cells)]
    rows = rows[headers[-1] if headers else 0 :]
    gene, weight, width = 0, 1, max(map(len, rows), default=0)
    if headers:
        header, *rows = rows
        header = [""] * (width - len(header)) + header  # R heads no column of names
        weights = [i for i, heading in enumerate(header) if _WEIGHT.fullmatch(fold(heading))]
        genes = [i for i, heading in enumerate(header) if heads_genes(heading)]
        gene = min(genes, key=lambda i: "symbol" not in fold(header[i]), default=0)
        if weights:
            weight, width = weights[0], 2
        elif ratios := [heading for heading in header if _RATIO.fullmatch(fold(heading))]:
            raise InputError(f"{path} has {ratios[0]!r}. As a `weight`, give its logarithm.")
    if width != 2:
        raise InputError(
            f"{path} must have a gene and a weight on each line, or a `weight` column."
        )
    padded = [cells + [""] * max(gene, weight) for cells in rows]
    return [
        (cells[gene], cells[weight].replace(",", ".").replace("\u2212", "-"))
        for cells in padded
        if cells[gene] != "(Intercept)"  # which a threshold makes needless
    ]


def _heads_weights(cells: list[str]) -> bool:
    """Whether a row names genes or weights, or is R's heading beside a blank cell."""
    if _NUMBER.fullmatch(cells[-1]):
        return False
    named = any(heads_genes(cell) or _WEIGHT.fullmatch(fold(cell)) for cell in cells)
    return named or (not cells[0] and cells[-1].isalnum())


def has_weights(path: Path) -> bool:
    """Whether a file of gene sets is a table with a column of weights that differ."""
    with one_file(path) as file:
        header, *rows = [cells for _, cells in _rows(file)]
    columns = [i for i, heading in enumerate(header) if _WEIGHT.fullmatch(fold(heading))]
    differ = any(len({cells[i] for cells in rows if cells[i:]}) > 1 for i in columns)
    return differ and any(map(heads_genes, header))


def read_gene_list(path: Path) -> list[str]:
    """Every cell of a file. A heading or a remark does no harm, since it names no gene."""
    return [cell for _, cells in _rows(path) for cell in cells if cell]


def _rows(path: Path) -> list[Row]:
    if kind_of(path) == TEXT:
        first_line(path)  # refuses a file that is empty or binary
        lines = [(n, line) for n, line in text_lines(path) if line.strip() and not is_comment(line)]
        common = (d for d in "\t;," if 2 * sum(d in line for _, line in lines) >= len(lines))
        delimiter = next(common, "\t")
        rows = [(number, _split(line, delimiter)) for number, line in lines]
    else:
        table = open_table(path, Notes())
        rows = list(enumerate([table.header, *table.rows(list(range(len(table.header))))], 1))
    return [(number, cells[: reach(cells)]) for number, cells in rows if any(cells)]


def _split(line: str, delimiter: str) -> list[str]:
    cells = split(line, delimiter)
    # GMT has no quoting, so a description may open a quotation that it never closes.
    if delimiter == "\t" and any("\t" in cell for cell in cells):
        return [cell.strip() for cell in line.split("\t")]
    return cells


def _from_gmt(path: Path, rows: list[Row]) -> dict[str, list[str]]:
    first = rows[0][1]
    if _heads_sets(first[0]) and fold(first[1]) == "description":
        rows = rows[1:]
    elif any(map(_heads_sets, first)) and any(map(heads_genes, first)) and _is_long(rows):
        return _from_pairs(path, _two_columns(path, rows))
    if len(rows) > 3 and _is_long(rows) and 2 * len({cells[0] for _, cells in rows}) <= len(rows):
        raise InputError(f"{path} repeats its set names in rows of one width. {_LAYOUTS}")
    for number, cells in rows:
        if not cells[0]:
            raise InputError(f"{path}, line {number:,}: the set has no name. {_LAYOUTS}")
    names = make_unique([cells[0] for _, cells in rows])
    first_gene = 1 if _lacks_descriptions([cells for _, cells in rows]) else 2
    return {name: cells[first_gene:] for name, (_, cells) in zip(names, rows, strict=True)}


def _is_in_columns(rows: list[list[str]]) -> bool:
    """In GMX the first column is like the genes beside it, and the first row is not."""
    if len(rows) < 4 or len(rows[0]) < 3 or any(len(row) > len(rows[0]) for row in rows):
        return False
    if not all(rows[0]) or {row[1] for row in rows if row[1:]} <= {"", *_NOTHING}:
        return False  # descriptions of GMT
    gene_shapes = {cell.translate(_SHAPE) for row in rows[2:200] for cell in row[2:] if cell}

    def share_like_genes(cells: list[str]) -> float:
        return fmean([cell.translate(_SHAPE) in gene_shapes for cell in cells if cell] or [0])

    first_column = [row[0] for row in rows[2:]]
    return share_like_genes(first_column) > share_like_genes(rows[0][2:]) + 0.5


def _lacks_descriptions(rows: list[list[str]]) -> bool:
    """Whether the second cells are written like the genes, and are not one kind of accession."""
    seconds = [row[1] if len(row) > 1 and row[1] != row[0] else "" for row in rows]
    genes = [cell for row in rows[:200] for cell in row[2:20] if cell]
    if not genes or not all(map(_GENE.fullmatch, seconds)) or {*map(str.lower, seconds)} & _NOTHING:
        return False
    kinds = {re.sub(r"\d", "", cell) for cell in seconds}
    if len(kinds) == 1 and len(rows) > 2:
        return 2 * sum(re.sub(r"\d", "", cell) in kinds for cell in genes) > len(genes)
    cases = str.islower, str.isupper
    return all(abs(fmean(map(case, seconds)) - fmean(map(case, genes))) < 0.5 for case in cases)


def _is_long(rows: list[Row]) -> bool:
    """Whether the rows may be a table in long format: none is wider than the first."""
    return all(len(cells) <= len(rows[0][1]) for _, cells in rows)


def _heads_sets(heading: str) -> bool:
    return bool(_SET_HEADING.fullmatch(fold(heading)))


def _two_columns(path: Path, rows: list[Row]) -> list[Row]:
    """The set and the gene out of a wider table, if only one column can be each."""
    header = rows[0][1]
    sets = [i for i, heading in enumerate(header) if _heads_sets(heading)]
    genes = [i for i, heading in enumerate(header) if heads_genes(heading)]
    if len(sets) > 1 or len(genes) > 1:
        raise InputError(f"{path} has the columns {listing(header)}. Keep two, set and gene.")
    padded = ((number, cells + [""] * len(header)) for number, cells in rows)
    return [(number, [cells[sets[0]], cells[genes[0]]]) for number, cells in padded]


def _from_pairs(path: Path, rows: list[Row]) -> dict[str, list[str]]:
    pairs = [(number, [*cells, ""][:2]) for number, cells in rows]
    left, right = pairs[0][1]
    if _heads_sets(left) or _heads_sets(right) or heads_genes(left) or heads_genes(right):
        pairs = pairs[1:]
        if not _heads_sets(left) and (_heads_sets(right) or not heads_genes(right)):
            pairs = [(number, cells[::-1]) for number, cells in pairs]
    sets: dict[str, list[str]] = {}
    for number, (name, gene) in pairs:
        if not name:
            raise InputError(f"{path}, line {number:,}: {gene!r} is in no set. Name the set.")
        sets.setdefault(name, []).append(gene)
    return sets
