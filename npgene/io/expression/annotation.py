"""A file that gives genes their symbols, and transcripts their genes."""

import re
from dataclasses import dataclass
from pathlib import Path

from npgene.cohort.names import SYMBOLS
from npgene.errors import InputError, listing
from npgene.io.archives import one_file
from npgene.io.files import TEXT, first_line, kind_of, text_lines
from npgene.io.notes import Notes
from npgene.io.tables.cells import MISSING, fold, is_number
from npgene.io.tables.opening import open_table

_GTF_KEYS = ["transcript_id", "gene_id", "gene_name"]


@dataclass(frozen=True)
class Annotation:
    path: Path
    header: list[str]
    columns: list[tuple[str, ...]]  # with the headings, since a file may have none

    def symbols(self, genes: list[str]) -> list[str] | None:
        key, rows = self._rows(genes)
        named = [i for i, heading in enumerate(self.header) if SYMBOLS.fullmatch(fold(heading))]
        if key in named:
            return None
        named.sort(key=lambda i: "symbol" not in fold(self.header[i]))
        texts = [i for i in range(key + 1, len(self.header)) if not is_number(self.columns[i][-1])]
        return next((self._cells(i, rows) for i in named + texts), None)

    def genes_of(self, transcripts: list[str]) -> list[str]:
        key, rows = self._rows(transcripts)
        others = [i for i in range(len(self.header)) if i != key and self.header[i]]
        named = [i for i in others if re.search("gene.*id", fold(self.header[i]))]
        named += [i for i in others if "gene" in fold(self.header[i])]
        return self._cells((named + others + [key])[0], rows)

    def _cells(self, column: int, rows: list[int | None]) -> list[str]:
        cells = ("" if row is None else self.columns[column][row] for row in rows)
        return ["" if cell in MISSING or cell == "---" else cell for cell in cells]

    def _rows(self, names: list[str]) -> tuple[int, list[int | None]]:
        """The column that holds the names, and each name's first row."""
        bare = list(map(_bare, names))
        wanted = set(bare)
        found = [len(wanted.intersection(map(_bare, column))) for column in self.columns]
        if not max(found):
            raise InputError(
                f"No column of {self.path} holds names such as {listing(names, 3)}. "
                "`annotation` must be that of the same platform or gene models."
            )
        key = found.index(max(found))
        row_of = {_bare(cell): row for row, cell in reversed(list(enumerate(self.columns[key])))}
        return key, list(map(row_of.get, bare))


def read_annotation(path: Path) -> Annotation:
    with one_file(path) as file:
        start = first_line(file) if kind_of(file) == TEXT else ""
        if start.startswith("^"):
            rows = _platform(file)
        elif re.search(r"\.gtf\b", file.name.lower()) or 'gene_id "' in start:
            rows = _gtf(file)
        else:
            table = open_table(file, Notes())
            rows = [table.header, *table.rows(list(range(len(table.header))))]
    if len(rows) < 2 or len(rows[0]) < 2:
        raise InputError(f"{path} needs a column of identifiers, and one of symbols or genes.")
    width = len(rows[0])
    padded = ((row + [""] * width)[:width] for row in rows)
    return Annotation(path, rows[0], list(zip(*padded, strict=True)))


def _platform(path: Path) -> list[list[str]]:
    """The platform's table in GEO's .annot or SOFT."""
    rows: list[list[str]] = []
    for _, line in text_lines(path):
        if line.startswith("!platform_table_end"):
            break
        if not line.startswith(("^", "!", "#")) and "\t" in line:
            rows.append([cell.strip() for cell in line.split("\t")])
    return rows


def _gtf(path: Path) -> list[list[str]]:
    lines = (line for _, line in text_lines(path) if "\ttranscript\t" in line or "\tgene\t" in line)
    fields = (dict(re.findall(r'(\w+) "([^"]*)"', line)) for line in lines)
    return [_GTF_KEYS, *([each.get(key, "") for key in _GTF_KEYS] for each in fields)]


def _bare(name: str) -> str:
    """Without the version of an Ensembl or RefSeq accession, and what GENCODE appends."""
    if name.startswith(("ENS", "NM_", "NR_", "XM_", "XR_")):
        return re.split(r"[.|]", name)[0]
    return name
