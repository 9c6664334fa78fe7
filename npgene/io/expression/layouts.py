"""The one way in for expression data, whatever its layout."""

import re
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path

from npgene.cohort.cohort import Cohort, Reading
from npgene.errors import InputError
from npgene.io import files
from npgene.io.archives import files_in, unpacked
from npgene.io.expression.annotation import read_annotation
from npgene.io.expression.collector import Collector
from npgene.io.expression.genes import name_genes
from npgene.io.expression.orientation import ORIENTATIONS
from npgene.io.expression.programs import program_of, program_with
from npgene.io.expression.request import Request
from npgene.io.notes import Notes
from npgene.io.samples.geo import is_series_matrix
from npgene.io.samples.sheet import read_sheet
from npgene.io.store import StoredMatrix, describe_store
from npgene.io.tables.cells import fold

LAYERED = (files.HDF5, files.ZARR, files.R_DATA)


def _starts(pattern: str) -> Callable[[Request], object]:
    return lambda request: re.match(pattern, request.first_line)


def _has_columns(*patterns: str) -> Callable[[Request], object]:
    return lambda r: all(any(re.fullmatch(p, fold(h)) for h in r.table.header) for p in patterns)


def _is_wide_olink(request: Request) -> bool:
    rows = [request.table.header, *request.table.preview[:5]]
    return request.kind != files.PARQUET and any(
        row[0] == "OlinkID" and "".join(row[1:2]).startswith("OID") for row in rows
    )


# The first that fits is imported and called, as `module.function(request, collector)`.
LAYOUTS: tuple[tuple[str, Callable[[Request], object]], ...] = (
    ("h5ad.read_zarr", lambda r: r.kind == files.ZARR),
    ("hdf5.read", lambda r: r.kind == files.HDF5),
    ("r_data.read", lambda r: r.kind == files.R_DATA),
    ("tenx.read", lambda r: r.path.is_dir() and any(".mtx" in f.name for f in files_in(r.path, 0))),
    ("per_sample.read", lambda r: r.path.is_dir() or program_of(r.path, alone=True)),
    ("tenx.read", _starts("%%MatrixMarket")),
    ("gct.read", _starts(r'"?#1\.[23]"?[\s,;]*$')),
    ("geo.read", lambda r: is_series_matrix(r.first_line)),
    ("soft.read", _starts(r"\^(DATABASE|DATASET|PLATFORM|SERIES|Annotation)")),
    ("olink.read_long", _has_columns("sampleid", "olinkid", "npx")),
    ("olink.read_wide", _is_wide_olink),
    ("proteomics.read", _has_columns("(majority)?proteinids?", ".*(intensity|ibaq).*")),
    ("proteomics.read", _has_columns("proteingroup", "genes")),
    ("per_sample.read_table", lambda r: program_with(r.table.header)),
    ("plain.read", lambda r: True),
)


def read_cohort(
    expression: Path,
    samples: Path | None = None,
    *,
    layer: str | None = None,
    sample_column: str | None = None,
    feature_column: str | None = None,
    value_column: str | None = None,
    annotation: Path | None = None,
    values: str = "other",
    orientation: str | None = None,
    like: Reading | None = None,
    known_genes: Collection[str] = (),
    label_columns: Collection[str] = (),
    store: Path | None = None,
    threads: int = 1,
) -> Cohort:
    """Read expression values as the file has them, with the labels of their samples.

    Parameters
    ----------
    expression
        A file or folder in one of the layouts of docs/inputs.md.
    samples
        A sample sheet, joined by identifier, or a CLS file.
    layer
        The matrix to take, where the file has several.
    sample_column, feature_column
        The columns that identify samples and genes, where the default is not the right one.
    value_column, values
        Where each sample has several values for a gene: which to take, or the scale that picks one.
    annotation
        A file of symbols for the genes, or of genes for the transcripts.
    orientation
        For a plain table: `genes_in_rows` or `genes_in_columns`.
    like
        How a rule's own cohort was read. Its layer and value column are the defaults, in a file
        that has such a choice.
    known_genes
        Names that the file should hold. They choose among its columns of gene identifiers and,
        without a sheet, settle the orientation.
    label_columns
        Columns of a table with samples in rows that are labels even if they hold numbers.
    store
        A new folder to stream the cohort into, for `open_store`. By default it stays in memory.
    threads
        How many threads parse text.
    """
    if orientation not in (None, *ORIENTATIONS):
        raise InputError(f"`orientation` is {orientation!r}. Use {' or '.join(ORIENTATIONS)}.")
    notes = Notes()
    with (
        _new_folder(Path(store).absolute()) if store else nullcontext() as folder,
        unpacked(Path(expression), folder) as path,
    ):
        request = Request(
            path=path,
            sheet=None if samples is None else read_sheet(Path(samples), sample_column, notes),
            layer=layer,
            sample_column=sample_column,
            feature_column=feature_column,
            value_column=value_column,
            annotation=None if annotation is None else read_annotation(Path(annotation)),
            scale=values,
            orientation=orientation,
            known_genes=frozenset(known_genes),
            label_columns=frozenset(label_columns),
            threads=max(1, threads),
            notes=notes,
            like=like or Reading(),
        )
        if layer not in (None, "X") and request.kind not in LAYERED:
            raise InputError(f"`layer` is {layer!r}, but {path} has no layers. Leave the key out.")
        return _collect(request, folder)


def _collect(request: Request, store: Path | None) -> Cohort:
    module, function = next(name for name, fits in LAYOUTS if fits(request)).split(".")
    collector = Collector(request.path, store)
    axes = getattr(import_module(f"{__package__}.{module}"), function)(request, collector)
    matrix, totals, more_notes = collector.finish()
    genes, aliases = name_genes(axes.identifiers, request)
    notes = (*request.notes, *more_notes)
    reading = Reading(request.scale, request.taken.get("layer"), request.taken.get("value_column"))
    cohort = Cohort(matrix, genes, axes.samples, totals, aliases, notes, reading)
    if isinstance(matrix, StoredMatrix):
        describe_store(cohort, matrix)
    return cohort


@contextmanager
def _new_folder(folder: Path) -> Iterator[Path]:
    """Make a folder that is gone again if it cannot be completed."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists. Remove it, or choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield folder
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
