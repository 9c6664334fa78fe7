"""Matrix Market files with lists of genes and cells beside them, as Cell Ranger writes."""

import io
import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from pyarrow import csv
from scipy import sparse
from scipy.io import mminfo

from npgene.cohort.matrix import Block
from npgene.errors import InputError, listing
from npgene.io.archives import files_in
from npgene.io.expression import collector as collecting
from npgene.io.expression.collector import Collector
from npgene.io.expression.genes import collect_matrix
from npgene.io.expression.request import Axes, Request
from npgene.io.files import open_bytes, reading, text_lines
from npgene.io.limits import check_size
from npgene.io.samples.sheet import Columns
from npgene.io.tables.header import split

_LIST = r"\.(tsv|csv|txt)"
_ENTRY = np.dtype([("gene", np.int32), ("cell", np.int32), ("value", np.float64)])


def read(request: Request, collector: Collector) -> Axes:
    matrix = _find(request.path, r"\.mtx", "matrix.mtx") if request.path.is_dir() else request.path
    with reading(matrix, "Matrix Market"), open_bytes(matrix) as file:
        *shape, n_values, layout, field, symmetry = mminfo(io.BytesIO(file.read(1 << 16)))
    check_size(request.path, min(shape), max(shape), n_values)
    # The workflow watches these two lists, and finds them in `resolve._lists_beside`.
    prefix = re.sub(r"(count_)?(matrix|counts)?\.mtx.*", "", matrix.name)
    features = _rows(_find(matrix.parent, "(features|genes)" + _LIST, "features.tsv", prefix))
    cells = _rows(
        _find(matrix.parent, "(barcodes|cells|cell_metadata)" + _LIST, "barcodes.tsv", prefix)
    )
    # Either list may have a header, and the cells may be in the rows.
    fits = [s for s in (shape, shape[::-1]) if {len(features) - s[0], len(cells) - s[1]} <= {0, 1}]
    if not fits:
        raise InputError(
            f"{matrix} is {shape[0]:,} × {shape[1]:,}, but beside it are {len(features):,} "
            f"lines of genes and {len(cells):,} of cells. Check that the three belong together."
        )
    n_genes, n_cells = min(fits, key=lambda s: len(features) - s[0] != len(cells) - s[1])
    identifiers = _columns(features, n_genes, ["gene_id", "gene_name", "feature_types"])
    labels = _columns(cells, n_cells, ["barcode"])
    axes = ("gene", "cell") if [n_genes, n_cells] == shape else ("cell", "gene")
    if symmetry != "general" or field not in ("real", "integer"):
        raise InputError(f"{matrix} is a {field} {symmetry} matrix. Save it as `real general`.")
    if layout == "coordinate":
        entries = _entries(matrix, axes, n_genes, n_cells, n_values)
        blocks = _by_cells(entries, n_genes, n_cells, n_values, collector.store)
    else:
        with reading(matrix, "Matrix Market"):
            lines = (line for _, line in text_lines(matrix) if line.strip()[:1] not in "%")
            whole = np.loadtxt(lines, skiprows=1).reshape(shape, order="F")
        blocks = iter([whole if axes[0] == "gene" else whole.T])
    names = labels.pop(next(iter(labels)))
    return collect_matrix(blocks, identifiers, names, labels, request, collector)


def _by_cells(
    source: Iterator[np.ndarray], n_genes: int, n_cells: int, n_values: int, work: Path | None
) -> Iterator[Block]:
    """Entries may come in any order, so they are first bucketed into a file per run of cells."""
    width = min(n_cells, max(1, n_cells * (collecting.TILE_VALUES // 4) // max(1, n_values)))
    with TemporaryDirectory(dir=work) as scratch:
        for entries in source:
            runs = entries["cell"] // width
            for run in np.flatnonzero(np.bincount(runs)).tolist():
                with Path(scratch, str(run)).open("ab") as file:
                    file.write(entries[runs == run].data)
        for run, start in enumerate(range(0, n_cells, width)):
            path = Path(scratch, str(run))
            entries = np.fromfile(path, _ENTRY) if path.exists() else np.empty(0, _ENTRY)
            path.unlink(missing_ok=True)
            yield sparse.csr_array(
                (entries["value"], (entries["gene"], entries["cell"] - start)),
                shape=(n_genes, min(width, n_cells - start)),
            )


def _find(folder: Path, ending: str, usual: str, prefix: str = "") -> Path:
    """The one file whose name ends like this. GEO puts each sample's accession in front."""
    found = [p for p in files_in(folder, 0) if re.search(ending + r"(\.gz|\.bz2|\.xz)?$", p.name)]
    found = [path for path in found if path.name.startswith(prefix)] or found
    if not found:
        raise InputError(f"{folder} has no {usual}. Keep it beside the matrix, gzipped or not.")
    if len({path.name.removesuffix(".gz") for path in found}) > 1:
        raise InputError(
            f"{folder} holds {listing(path.name for path in found)}. Name one matrix, "
            "or merge them into an h5ad file."
        )
    return found[0]


def _rows(path: Path) -> list[list[str]]:
    delimiter = "," if ".csv" in path.name else "\t"
    rows = [split(line, delimiter) for _, line in text_lines(path) if line.strip()]
    if len(set(map(len, rows))) != 1:
        raise InputError(f"{path} is empty, or its lines are not of equal width.")
    return rows


def _columns(rows: list[list[str]], count: int, usual: list[str]) -> Columns:
    header = rows[0] if len(rows) > count else usual
    return dict(zip(header, map(list, zip(*rows[-count:], strict=True)), strict=False))


def _entries(
    path: Path, axes: tuple[str, str], n_genes: int, n_cells: int, n_values: int
) -> Iterator[np.ndarray]:
    types = dict.fromkeys(axes, pa.int32()) | {"value": pa.float64()}
    with closing(text_lines(path)) as lines:
        numbers = (item for item in lines if item[1].strip()[:1] not in "%")
        header_lines, _ = next(numbers)  # the line of sizes ends the header
        _, first = next(numbers, (0, ""))
    count = 0
    with reading(path, "Matrix Market entries"), open_bytes(path) as file:
        for batch in csv.open_csv(
            file,
            csv.ReadOptions(skip_rows=header_lines, column_names=list(types), block_size=1 << 20),
            csv.ParseOptions(delimiter="\t" if "\t" in first else " "),
            csv.ConvertOptions(column_types=types, null_values=[]),
        ):
            entries = np.empty(len(batch), _ENTRY)
            entries["value"] = batch["value"].to_numpy()
            for name, size in (("gene", n_genes), ("cell", n_cells)):
                places = batch[name].to_numpy()
                if ((places < 1) | (places > size)).any():
                    raise ValueError(f"an entry lies outside the {size:,} {name}s")
                entries[name] = places - 1
            count += len(entries)
            yield entries
        if count != n_values:
            raise ValueError(f"{count:,} entries where the header announces {n_values:,}")
