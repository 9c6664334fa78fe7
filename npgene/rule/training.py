"""Which samples trained a rule, by digests of their names and of their values."""

import hashlib
from collections.abc import Iterable

import numpy as np
import pandas as pd
from msgspec import Struct

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.cohort import Cohort
from npgene.cohort.independence import DONOR
from npgene.cohort.labels import column_of, is_blank
from npgene.cohort.prepared import as_given
from npgene.cohort.subjects import comparable, subject_column
from npgene.rule.names import GeneNames

_GENES = 6  # whose values tell a sample from all others
_FEWEST_DISTINCT = 3  # among those, apart from 0; with fewer, samples are the same by chance
_MOST_ROWS = 20_000  # beyond that rows are cells, and are known by their subjects alone


class Training(Struct, frozen=True):
    genes: list[str]
    gene_names: GeneNames
    values: list[str]  # for each sample, a digest of those genes as its file had them
    names: list[str]  # digests of the samples' and their subjects' names

    @classmethod
    def of(cls, cohort: Cohort, rows: Ints, genes: Ints, names: list[str]) -> Training:
        """From the cohort as its files have it. The first of `genes` should be the rule's own."""
        genes = np.array(list(dict.fromkeys(genes.tolist()))[:_GENES])
        values = []
        if len(rows) <= _MOST_ROWS:
            values = _value_digests(as_given(cohort).samples_by_genes(genes)[rows])
        return cls(
            genes=[str(gene) for gene in cohort.genes[genes]],
            gene_names=GeneNames.of(cohort, genes),
            values=sorted(set(values) - {""}),
            names=names,
        )

    def same_values(self, cohort: Cohort) -> Bools:
        """Which rows of a cohort have the values of one that trained the rule."""
        genes = self.gene_names.rows(cohort, self.genes)
        if not self.values or (genes < 0).any():
            return np.zeros(len(cohort.samples), bool)
        digests = _value_digests(as_given(cohort).samples_by_genes(genes))
        return pd.Index(digests).isin(self.values)

    def same_names(self, cohort: Cohort, subject: str | None) -> Bools:
        """Which rows have, themselves or for their subject, the name of one that did."""
        same = np.zeros(len(cohort.samples), bool)
        for names in _names(cohort, subject, True):
            same |= pd.Index(_name_digests(names)).isin(self.names)
        return same


def names_of(cohort: Cohort, rows: Ints, subject: str | None) -> list[str]:
    """The digests of these rows' names, which all of a study's rules share."""
    columns = _names(cohort, subject, len(rows) <= _MOST_ROWS or not subject_column(subject))
    return sorted({each for names in columns for each in _name_digests(names[rows])} - {""})


def _names(cohort: Cohort, subject: str | None, own: bool) -> list[np.ndarray]:
    """Each row's subject by every column that names one, and its `own` name; "" for none."""
    samples = cohort.samples
    headings = [name for name in samples if DONOR.fullmatch(str(name))]
    if column := subject_column(subject):
        headings.append(column)
    columns = [column_of(samples, heading) for heading in headings]
    names = [np.where(is_blank(column), "", column) for column in columns]
    parts = cohort.parts.values() or [cohort]
    index = np.concatenate([part.samples.index.astype(str) for part in parts])
    counts_rows = index.tolist() == list(map(str, range(len(index))))  # as an array's do
    return [*names, index] if own and not counts_rows else names


def _name_digests(names: Iterable[str]) -> list[str]:
    return [_digest(name.encode()) if name else "" for name in comparable(np.asarray(names))]


def _value_digests(values: Floats) -> list[str]:
    """In single precision, which is the same whichever precision a file was read in."""
    with np.errstate(over="ignore"):
        single = np.ascontiguousarray(np.nan_to_num(values) + 0.0, "<f4")
    telling = [len(set(row) - {0}) >= _FEWEST_DISTINCT for row in single.tolist()]
    return [_digest(row.tobytes()) if ok else "" for row, ok in zip(single, telling, strict=True)]


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=6).hexdigest()
