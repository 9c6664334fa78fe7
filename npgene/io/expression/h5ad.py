"""AnnData, in an h5ad file or a zarr folder, read a block at a time."""

import warnings
from typing import Any

import pandas as pd
from anndata.io import read_elem

from npgene.errors import InputError, listing
from npgene.io.expression.collector import Collector
from npgene.io.expression.genes import feature_first, keep_expression, select
from npgene.io.expression.request import Axes, Request
from npgene.io.expression.row_blocks import row_blocks
from npgene.io.files import reading
from npgene.io.limits import check_size
from npgene.io.tables.cells import column_text


def read_zarr(request: Request, collector: Collector) -> Axes:
    import zarr

    with reading(request.path, "zarr"):
        root = zarr.open_group(request.path, mode="r")
    return read_anndata(root, request, collector)


def read_anndata(root: Any, request: Request, collector: Collector) -> Axes:
    with reading(request.path, "AnnData"):
        matrix, var_key = _choose_layer(root, request)
        layout, shape, n_values = _describe(matrix)
        check_size(request.path, shape[1], shape[0], n_values)
        obs, var = _frame(root["obs"], request), _frame(root[var_key], request)
        if shape != (len(obs), len(var)):
            raise ValueError(f"{shape} values for {len(obs)} cells and {len(var)} genes")
        labels = {str(name): column_text(obs[name]) for name in obs}
        names = column_text(obs.index)
        identifiers = {str(var.index.name or ""): column_text(var.index)} | {
            str(name): column_text(var[name])
            for name in var
            if var[name].dtype.kind == "O" or name == request.feature_column
        }
    samples = request.sample_table(names, labels)
    kinds = identifiers.get("feature_types")
    identifiers = feature_first(identifiers, request)
    keep = keep_expression(identifiers, request.notes, kinds)
    for start, block in row_blocks(matrix, layout, shape, request):
        if layout == "csc_matrix":
            rows = keep[start : start + block.shape[0]]
            collector.add_genes(block if rows.all() else block[rows])
        else:
            collector.add_samples(block if keep.all() else block[:, keep])
    return Axes(select(identifiers, keep), samples)


def _choose_layer(root: Any, request: Request) -> tuple[Any, str]:
    """The matrix, and the key of the table that describes its genes."""
    keys = {"X": ("X", "var"), "raw": ("raw/X", "raw/var")}
    keys = {name: pair for name, pair in keys.items() if pair[0] in root}
    if "layers" in root:
        keys = {name: (f"layers/{name}", "var") for name in root["layers"]} | keys
    if (layer := request.layer_among(keys) or "X") not in keys:
        raise InputError(
            f"{request.path} has no matrix {layer!r}. "
            + (f"Set `layer` to one of {listing(sorted(keys))}." if keys else "It holds no values.")
        )
    return root[keys[layer][0]], keys[layer][1]


def _describe(matrix: Any) -> tuple[str, tuple[int, ...], int]:
    """The layout, the shape (cells × genes) and the number of stored values."""
    if hasattr(matrix, "shape"):
        layout, shape, values = "array", matrix.shape, matrix
    else:
        layout, shape, values = matrix.attrs["encoding-type"], matrix.attrs["shape"], matrix["data"]
    if layout not in ("array", "csr_matrix", "csc_matrix") or values.dtype.kind not in "biuf":
        raise ValueError(f"the matrix is a {layout} of {values.dtype}")
    n_cells, n_genes = map(int, shape)
    return layout, (n_cells, n_genes), int(values.size)


def _frame(element: Any, request: Request) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore"):  # about older versions of the format
        frame = read_elem(element)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"{request.path} was written by anndata before 0.7. Load it with anndata.read_h5ad "
            "and write it again."
        )
    return frame
