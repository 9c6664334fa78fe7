"""A rule's genes by every name that they had, to find them in another file."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from npgene.arrays import Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.probes import best_rows


class FileNames(Struct, frozen=True):
    """How one of a rule's own files named its genes."""

    order: str  # a digest of all its names
    identifiers: dict[str, str]  # of the genes that it called otherwise than the rule does


class GeneNames(Struct, frozen=True):
    symbols: dict[str, str]
    files: list[FileNames]  # none in format 1

    @classmethod
    def of(cls, cohort: Cohort, rows: Ints) -> GeneNames:
        genes = list(map(str, cohort.genes[rows].tolist()))

        def differing(names: Iterable[str]) -> dict[str, str]:
            return {gene: name for gene, name in zip(genes, names, strict=True) if name != gene}

        files = [FileNames(cohort.order, {})]
        for part in cohort.parts.values():
            files.append(FileNames(part.order, differing(part.genes[rows].tolist())))
        return cls({} if cohort.symbols is None else differing(cohort.labels(rows)), files)

    def __or__(self, other: GeneNames) -> GeneNames:
        """With the names of further genes of the same cohort."""
        pairs = zip(self.files, other.files, strict=True)
        files = [FileNames(a.order, a.identifiers | b.identifiers) for a, b in pairs]
        return GeneNames(self.symbols | other.symbols, files)

    def own_file(self, cohort: Cohort) -> FileNames | None:
        """That of the rule's files which has the cohort's rows, in its order."""
        return next((file for file in self.files if file.order == cohort.order), None)

    def rows(self, cohort: Cohort, genes: Sequence[str]) -> Ints:
        """Each gene's row, or −1: by the probe that the rule took, by name, or else by symbol."""
        finder = cohort.finder
        if file := self.own_file(cohort):
            return finder.rows(file.identifiers.get(gene, gene) for gene in genes)
        rows = finder.rows(genes)
        for i in np.flatnonzero(rows < 0).tolist():
            rows[i] = finder.row(self.symbols.get(genes[i], genes[i]))
        probes = [self._probes(cohort, genes, file) for file in self.files if file.identifiers]
        best = max(probes, key=lambda found: (found >= 0).sum(), default=rows)
        return np.where(best >= 0, best, rows)

    def rows_choosing(self, cohort: Cohort, genes: Sequence[str]) -> Ints:
        """The same on a new platform, where a gene with several rows takes the best."""
        rows = self.rows(cohort, genes)
        if self.own_file(cohort):
            return rows
        by_name = best_rows(cohort, genes)
        by_symbol = best_rows(cohort, [self.symbols.get(gene, gene) for gene in genes])
        settled = (rows >= 0) & ~cohort.repeated[rows]
        return np.select([settled, by_name >= 0], [rows, by_name], by_symbol)

    def _probes(self, cohort: Cohort, genes: Sequence[str], file: FileNames) -> Ints:
        """The rows with that file's identifiers, unless their symbols show them to be others."""
        rows = cohort.finder.rows(file.identifiers.get(gene, gene) for gene in genes)
        for i in np.flatnonzero(rows >= 0).tolist() if cohort.symbols is not None else ():
            same_gene = cohort.finder.all_rows(self.symbols.get(genes[i], genes[i]))
            if same_gene and rows[i] not in same_gene:
                rows[i] = -1
        return rows
