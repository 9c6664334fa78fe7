"""Gene sets as rows of a cohort's matrix."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

from npgene.arrays import Ints
from npgene.cohort.names import stem
from npgene.errors import InputError

_ENSEMBL_VERSION = re.compile(r"^(ens[a-z]*\d+)\.\d+$")


class GeneFinder:
    """Finds a gene by name or alias; then without case and Ensembl version, if that leaves one."""

    def __init__(self, genes: pd.Index, aliases: pd.Index | None = None) -> None:
        given = [genes] if aliases is None else [genes, aliases]
        self._names = [list(map(str, each.tolist())) for each in given]
        self._exact = [_one_to_one(names) for names in self._names]
        self._loose: list[dict[str, int]] = []

    def row(self, gene: object) -> int:
        """The gene's row, or −1."""
        name = str(gene)
        for rows in self._exact:
            if name in rows:
                return rows[name]
        if not self._loose:
            self._loose = [_one_to_one([*map(_loosen, names)]) for names in self._names]
        name = _loosen(name)
        return next((rows[name] for rows in self._loose if name in rows), -1)

    def all_rows(self, gene: object) -> list[int]:
        """Every row that has this name in its file, or else this alias."""
        name = _loosen(stem(str(gene)))
        return next((rows[name] for rows in self._namesakes if name in rows), [])

    @cached_property
    def _namesakes(self) -> list[dict[str, list[int]]]:
        groups: list[dict[str, list[int]]] = [{} for _ in self._names]
        for rows, names in zip(groups, self._names, strict=True):
            for row, name in enumerate(names):
                rows.setdefault(_loosen(stem(name)), []).append(row)
        return groups

    def rows(self, genes: Iterable[object]) -> Ints:
        return np.array([self.row(gene) for gene in genes], np.int64)


def _loosen(name: str) -> str:
    return _ENSEMBL_VERSION.sub(r"\1", name.strip().casefold())


def _one_to_one(names: list[str]) -> dict[str, int]:
    """Each name's row, or −1 if it has several."""
    rows = dict(zip(names, range(len(names)), strict=True))
    if len(rows) < len(names):
        rows |= {name: -1 for name, count in Counter(names).items() if count > 1}
    return rows


@dataclass(frozen=True)
class GeneSets:
    """A row per set: `feature`, `collection`, `n_genes`, `n_genes_found`, and `rows` (found)."""

    table: pd.DataFrame

    @property
    def members(self) -> list[Ints]:
        return list(self.table["rows"])


def match_sets(
    collections: Mapping[str, Mapping[str, Iterable[object]]],
    genes: pd.Index,
    aliases: pd.Index | None = None,
) -> GeneSets:
    """Find each set's genes. A name that several collections use gets the collection's after it."""
    row_of = cache(GeneFinder(genes, aliases).row)
    # Members go in the order of their names, so that no sum depends on how a file was arranged.
    by_name = np.argsort(genes.to_numpy().astype(str))
    place = np.argsort(by_name)
    records = []
    for collection, sets in collections.items():
        any_found = False
        example = None  # a member, for the error message
        for name, listed in sets.items():
            if isinstance(listed, str) or not isinstance(listed, Iterable):
                raise InputError(f"Gene set {name!r} must be a list of genes, not {listed!r}.")
            members = dict.fromkeys(listed.tolist() if isinstance(listed, np.ndarray) else listed)
            rows = np.fromiter(map(row_of, members), np.int64, len(members))
            found = by_name[sorted(set(place[rows[rows >= 0]].tolist()))]
            n_genes = len(found) + (rows < 0).sum()
            records.append((name, collection, n_genes, len(found), found))
            any_found = any_found or len(found) > 0
            example = example or next(iter(members), None)
        if not any_found:
            raise InputError(
                f"No gene of the gene sets{f' in {collection!r}' if collection else ''} is in the "
                f"expression data: the sets name genes like {example!r}, the data like "
                f"{genes[0]!r}. Use the same kind of identifier in both (see `feature_column`)."
            )
    columns = ["feature", "collection", "n_genes", "n_genes_found", "rows"]
    table = pd.DataFrame(records, columns=columns)
    if (shared := table["feature"].duplicated(keep=False)).any():
        table.loc[shared, "feature"] += " (" + table.loc[shared, "collection"] + ")"
    return GeneSets(table)
