"""Sample sheets, and joining them to the samples of an expression file."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from npgene.cohort.names import make_unique
from npgene.errors import InputError, listing
from npgene.io.archives import one_file
from npgene.io.files import TEXT, first_line, kind_of
from npgene.io.notes import Notes
from npgene.io.samples import tcga
from npgene.io.samples.cls import is_cls, read_cls
from npgene.io.samples.geo import is_series_matrix, read_description
from npgene.io.samples.matching import Matcher
from npgene.io.tables.cells import heads_samples
from npgene.io.tables.opening import open_table
from npgene.io.tables.table import Table

Columns = dict[str, list[str]]
_ESCAPED = ("'=", "'+", "'-", "'@")  # as npgene and others keep text from being run as a formula


@dataclass(frozen=True)
class SampleSheet:
    path: Path
    columns: Columns
    sample_column: str | None = None
    by_position: bool = False

    def known(self, names: list[str]) -> set[str]:
        """Those of the names that are samples of the sheet, by its best column."""
        if self.by_position:
            return set()
        matches = self._by_barcode(names)._matches(names)
        return {name for _, name in max(matches.values(), key=_size, default=set())}

    def count_matches(self, names: list[str]) -> int:
        return len(self.known(names))

    def join(self, path: Path, samples: list[str], notes: Notes) -> tuple[list[str], Columns]:
        """The samples of `path` as the sheet spells them, and its columns in their order."""
        if self.by_position:
            if (count := len(self.columns["class"])) != len(samples):
                raise InputError(
                    f"{self.path} labels {count:,} samples by position, but {path} has "
                    f"{len(samples):,}. Give one label for each sample, in the same order."
                )
            return samples, self.columns
        if (merged := self._by_barcode(samples)) is not self:
            return merged.join(path, samples, notes)
        matches = self._matches(samples)
        if not matches:
            raise self.nothing_in_common(path, f"The samples there are {listing(samples, 3)}")
        heading = self._choose(matches)
        identifiers = self.columns[heading]
        if heading in samples:
            raise InputError(
                f"{self.path} starts with the sample {heading!r}. Add a header that names the "
                "columns."
            )
        refuse_repeats(identifiers, f"{self.path}, column {heading!r},")
        row_of = self._one_to_one(path, identifiers, matches[heading])
        used = set(row_of.values())
        unused = [name for row, name in enumerate(identifiers) if row not in used]
        notes.add("sample sheet rows without expression", unused)
        notes.add("samples not in the sample sheet", [s for s in samples if s not in row_of])
        rows = [row_of.get(sample, -1) for sample in samples]
        columns = {
            name: [cells[row] if row >= 0 else "" for row in rows]
            for name, cells in self.columns.items()
        }
        spelled = [new or old for new, old in zip(columns[heading], samples, strict=True)]
        respelled = [f"{a} = {b}" for a, b in zip(samples, spelled, strict=True) if a != b]
        notes.add("samples matched under another spelling", respelled)
        return spelled, columns

    def nothing_in_common(self, path: Path, there: str) -> InputError:
        first = next(iter(self.columns))
        heading = self.sample_column or next(filter(heads_samples, self.columns), first)
        return InputError(
            f"{self.path} has no sample in common with {path}. {there}; the sheet's column "
            f"{heading!r} has {listing(self.columns[heading], 3)}. Spell them alike, or name the "
            "column of identifiers with `sample_column`."
        )

    def _by_barcode(self, samples: list[str]) -> SampleSheet:
        """One row for each sample, where the sheet has other TCGA barcodes, or repeats them."""
        if not tcga.are_barcodes(samples):
            return self
        exact = self._matches(samples).values()
        headings = [self.sample_column] if self.sample_column else list(self.columns)
        found = [
            tcga.rows_by_barcode(self.columns[h], samples)
            for h in headings
            if tcga.are_barcodes(self.columns[h])
        ]
        most = max(map(len, found), default=0)
        if not most or any(most <= len(pairs) == _size(pairs) for pairs in exact):
            return self
        # Barcodes of samples say more than those of patients, which fit more rows.
        rows = max(found, key=lambda rows: (len(rows), -sum(map(len, rows.values()))))
        columns = {
            name: [tcga.one_cell([cells[i] for i in own]) for own in rows.values()]
            for name, cells in self.columns.items()
        }
        return SampleSheet(self.path, columns | {"tcga_barcode": list(rows)}, "tcga_barcode")

    def _matches(self, samples: list[str]) -> dict[str, set[tuple[int, str]]]:
        """For each column that names some of the samples, its (row, sample) pairs."""
        matcher = Matcher(samples)
        headings = [self.sample_column] if self.sample_column else list(self.columns)
        exact = [h for h in headings if not matcher.samples.isdisjoint(self.columns[h])]
        tried = [h for h in headings if not exact or h in exact or heads_samples(h)]
        return {h: pairs for h in tried if (pairs := matcher.pairs(self.columns[h]))}

    def _choose(self, matches: dict[str, set[tuple[int, str]]]) -> str:
        """The column of identifiers: the one that matches, unless a rival pairs differently."""
        most = max(map(_size, matches.values()))
        rivals = [h for h, pairs in matches.items() if 2 * _size(pairs) > most]
        rivals = [h for h in rivals if heads_samples(h)] or rivals
        best = max(rivals, key=lambda h: _size(matches[h]))
        if any(not matches[h] <= matches[best] and not matches[h] > matches[best] for h in rivals):
            raise InputError(
                f"{self.path}: the columns {listing(rivals)} all hold sample identifiers, in "
                "different rows. Name the right one with `sample_column`."
            )
        return best

    def _one_to_one(
        self, path: Path, identifiers: list[str], pairs: set[tuple[int, str]]
    ) -> dict[str, int]:
        per_row = Counter(row for row, _ in pairs)
        per_sample = Counter(sample for _, sample in pairs)
        clashes = sorted((r, s) for r, s in pairs if per_row[r] > 1 or per_sample[s] > 1)
        if clashes:
            raise InputError(
                f"{listing(dict.fromkeys(identifiers[row] for row, _ in clashes))} of {self.path} "
                f"and {listing(dict.fromkeys(sample for _, sample in clashes))} of {path} do not "
                "match one to one. Spell each sample the same way in both files "
                "(in R, read with check.names = FALSE)."
            )
        return {sample: row for row, sample in pairs}


def read_sheet(path: Path, sample_column: str | None, notes: Notes) -> SampleSheet:
    with one_file(path) as file:
        if kind_of(file) == TEXT and is_cls(file):
            return SampleSheet(path, {"class": read_cls(file, notes)}, by_position=True)
        if kind_of(file) == TEXT and is_series_matrix(first_line(file)):
            columns = read_description(file)[1]
        else:
            columns = tcga.tidy_gdc(_columns(open_table(file, notes)))
    if not columns:
        raise InputError(f"{path} describes no samples. Check that the file is complete.")
    if sample_column is not None and sample_column not in columns:
        raise InputError(
            f"`sample_column` is {sample_column!r}, but the columns of {path} are "
            f"{listing(columns, 20)}."
        )
    return SampleSheet(path, columns, sample_column)


def _columns(table: Table) -> Columns:
    cells = zip(*table.rows(list(range(len(table.header)))), strict=True)
    headings = make_unique([name or f"column {i}" for i, name in enumerate(table.header, 1)])
    return {
        heading: [cell[1:] if cell.startswith(_ESCAPED) else cell for cell in column]
        for heading, name, column in zip(headings, table.header, cells, strict=True)
        if name or any(column)
    }


def refuse_repeats(samples: list[str], place: str) -> None:
    if repeated := [name for name, count in Counter(samples).items() if name and count > 1]:
        raise InputError(
            f"{place} has duplicate sample identifiers: {listing(repeated)}. "
            "Give each sample its own identifier, or remove the repeats."
        )


def _size(pairs: set[tuple[int, str]]) -> int:
    """The number of samples that are matched."""
    return len({sample for _, sample in pairs})
