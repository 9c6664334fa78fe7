"""A cohort on disk, from which a few genes can be read without the rest.

The matrix is a sequence of tiles. Each holds every gene for a run of samples, gene by gene:

    values.bin     the tiles' values, one tile after another
    indices.bin    sparse only: each value's sample, counted within its tile
    starts.npy     sparse only: tiles × (genes + 1), where each gene starts in the two files
    genes.arrow, samples.arrow, totals.npy, cohort.json

Joined cohorts are such a store each, in the folders 0, 1 and so on. Beside those, genes.arrow,
rows.npy and totals.npy describe the genes that they share.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from npgene.arrays import Ints
from npgene.cohort.cohort import Cohort, Note, Reading
from npgene.cohort.joining import SharedGenes, join
from npgene.cohort.matrix import Block
from npgene.errors import InputError
from npgene.io.files import reading

FORMAT = 2
VALUES, INDICES, STARTS = "values.bin", "indices.bin", "starts.npy"


@dataclass(frozen=True)
class StoredMatrix:
    folder: Path
    n_genes: int
    widths: tuple[int, ...]  # the number of samples in each tile
    dtype: str
    starts: Ints | None  # None for a dense matrix

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_genes, sum(self.widths)

    @property
    def entries(self) -> Ints:
        if self.starts is None:
            return np.full(self.n_genes, self.shape[1])
        return np.diff(self.starts.sum(axis=0))

    def read(self, genes: slice | Ints) -> Block:
        if isinstance(genes, slice):
            rows = np.arange(*genes.indices(self.n_genes))
        else:
            rows = np.asarray(genes, dtype=np.int64)
        if rows.size and not 0 <= rows.min() <= rows.max() < self.n_genes:
            raise IndexError(f"The matrix has {self.n_genes} genes.")
        return self._dense(rows) if self.starts is None else self._sparse(rows, self.starts)

    def _dense(self, rows: Ints) -> Block:
        first, end = _runs(rows)
        block = np.empty((len(rows), self.shape[1]), self.dtype) if len(self.widths) > 1 else None
        column = 0
        for width in self.widths:
            base = column * self.n_genes
            tile = self._gather(VALUES, self.dtype, base + first * width, base + end * width)
            if block is None:
                return tile.reshape(len(rows), width)
            block[:, column : column + width] = tile.reshape(len(rows), width)
            column += width
        return block

    def _sparse(self, rows: Ints, starts: Ints) -> Block:
        from scipy import sparse

        first, end = _runs(rows)
        tiles = []
        for width, at in zip(self.widths, starts, strict=True):
            values = self._gather(VALUES, self.dtype, at[first], at[end])
            indices = self._gather(INDICES, "int32", at[first], at[end])
            indptr = np.zeros(len(rows) + 1, np.int32 if len(values) < 2**31 else np.int64)
            indptr[1:] = np.cumsum(at[rows + 1] - at[rows])
            tiles.append(sparse.csr_array((values, indices, indptr), shape=(len(rows), width)))
        return tiles[0] if len(tiles) == 1 else sparse.hstack(tiles, format="csr")

    def _gather(self, name: str, dtype: str, starts: Ints, ends: Ints) -> np.ndarray:
        """Some ranges of a file's items, end to end. Each call has its own file position."""
        items = np.empty(int((ends - starts).sum()), dtype)
        done = 0
        with (self.folder / name).open("rb") as file:
            for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
                part = items[done : done + end - start]
                file.seek(start * items.itemsize)
                if file.readinto(part.data) != part.nbytes:
                    raise InputError(f"{self.folder} is incomplete. Delete it and run again.")
                done += end - start
        return items


def _runs(rows: Ints) -> tuple[Ints, Ints]:
    """The first row and the end of each run of consecutive rows."""
    return rows[np.diff(rows, prepend=-2) != 1], rows[np.diff(rows, append=-2) != 1] + 1


def sample_frame(samples: list[str], labels: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(labels, index=pd.Index(samples, dtype=str, name="sample"), dtype=str)


def describe_store(cohort: Cohort, matrix: StoredMatrix) -> None:
    """Complete a store whose values have been written."""
    folder = matrix.folder
    if matrix.starts is not None:
        np.save(folder / STARTS, matrix.starts)
    np.save(folder / "totals.npy", cohort.totals)
    aliases = [] if cohort.aliases is None else [cohort.aliases]
    _save_texts(folder / "genes.arrow", [cohort.genes, *aliases])
    samples = cohort.samples
    _save_texts(folder / "samples.arrow", [samples.index, *(samples[name] for name in samples)])
    facts = {
        "format": FORMAT,
        "dtype": matrix.dtype,
        "sparse": matrix.starts is not None,
        "widths": matrix.widths,
        "labels": list(samples.columns),
        "reading": asdict(cohort.reading),
        "notes": [asdict(note) for note in cohort.notes],
    }
    (folder / "cohort.json").write_text(json.dumps(facts, indent=1))


def describe_joined_store(folder: Path, names: list[str], shared: SharedGenes) -> None:
    """Complete a folder that holds a store for each of these cohorts."""
    _save_texts(folder / "genes.arrow", [shared.names])
    np.save(folder / "rows.npy", shared.rows)
    np.save(folder / "totals.npy", shared.totals)
    (folder / "cohort.json").write_text(json.dumps({"format": FORMAT, "parts": names}))


def open_store(folder: Path) -> Cohort:
    """Open what `read_cohort(..., store=folder)` wrote. No value is read until it is asked for."""
    folder = Path(folder).absolute()
    with reading(folder, "a stored cohort"):
        facts = json.loads((folder / "cohort.json").read_text())
        if facts["format"] != FORMAT:
            raise InputError(f"{folder} is from another npgene version. Delete it and run again.")
        genes, *aliases = (pd.Index(c, dtype=str) for c in _load_texts(folder / "genes.arrow"))
        totals = np.load(folder / "totals.npy")
        if "parts" in facts:
            parts = {name: open_store(folder / str(i)) for i, name in enumerate(facts["parts"])}
            return join(parts, SharedGenes(genes, np.load(folder / "rows.npy"), totals))
        samples, *labels = _load_texts(folder / "samples.arrow")
        starts = np.load(folder / STARTS) if facts["sparse"] else None
        return Cohort(
            matrix=StoredMatrix(folder, len(genes), tuple(facts["widths"]), facts["dtype"], starts),
            genes=genes,
            samples=sample_frame(samples.tolist(), dict(zip(facts["labels"], labels, strict=True))),
            totals=totals,
            aliases=aliases[0] if aliases else None,
            reading=Reading(**facts["reading"]),
            notes=tuple(Note(n["what"], n["count"], tuple(n["examples"])) for n in facts["notes"]),
        )


def _save_texts(path: Path, columns: list[Any]) -> None:
    table = pa.table({str(i): pa.array(c, pa.large_string()) for i, c in enumerate(columns)})
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)


def _load_texts(path: Path) -> list[np.ndarray]:
    with pa.OSFile(str(path)) as file:
        table = pa.ipc.open_file(file).read_all()
    return [column.to_pandas().to_numpy(dtype=object) for column in table.columns]
