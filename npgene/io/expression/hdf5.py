"""HDF5 files: Cell Ranger's, loom, and the way in for h5ad. Each is read a block at a time."""

from typing import Any

import h5py
from scipy import sparse

from npgene.errors import InputError, listing
from npgene.io.expression import collector as collecting
from npgene.io.expression.collector import Collector
from npgene.io.expression.genes import collect_matrix
from npgene.io.expression.request import Axes, Request
from npgene.io.expression.row_blocks import row_blocks
from npgene.io.files import reading, unzipped
from npgene.io.limits import check_size
from npgene.io.samples.sheet import Columns
from npgene.io.tables.cells import cell_text


def read(request: Request, collector: Collector) -> Axes:
    with reading(request.path, "HDF5"), unzipped(request.path) as plain, h5py.File(plain) as root:
        if "obs" in root and "var" in root:
            # Importing anndata takes a second, which the other two formats need not wait for.
            from npgene.io.expression.h5ad import read_anndata

            return read_anndata(root, request, collector)
        if "row_attrs" in root:
            return _read_loom(root, request, collector)
        genomes = [each for each in root.values() if "barcodes" in getattr(each, "keys", tuple)()]
        if len(genomes) != 1:
            raise InputError(
                f"{request.path} holds {listing(root)}, and is not AnnData, loom or one matrix of "
                "Cell Ranger. Convert it to h5ad."
            )
        return _read_cell_ranger(genomes[0], request, collector)


def _read_cell_ranger(group: Any, request: Request, collector: Collector) -> Axes:
    """Before version 3, the genes lie beside the matrix."""
    n_genes, n_cells = map(int, group["shape"])
    check_size(request.path, n_genes, n_cells, group["data"].size)
    keys = {"gene_id": "genes", "gene_name": "gene_names"}
    if "features" in group:
        keys = {"gene_id": "features/id", "gene_name": "features/name"}
        keys["feature_types"] = "features/feature_type"
    identifiers = {name: _texts(group[key], n_genes) for name, key in keys.items()}
    blocks = (block.T for _, block in row_blocks(group, "csr_matrix", (n_cells, n_genes), request))
    cells = _texts(group["barcodes"], n_cells)
    return collect_matrix(blocks, identifiers, cells, {}, request, collector)


def _read_loom(root: Any, request: Request, collector: Collector) -> Axes:
    layers = {"X": root["matrix"], **root.get("layers", {})}
    if (layer := request.layer_among(layers) or "X") not in layers:
        raise InputError(
            f"{request.path} has no {layer!r}. Set `layer` to one of {listing(layers)}."
        )
    n_genes, n_cells = layers[layer].shape
    check_size(request.path, n_genes, n_cells, n_genes * n_cells)
    genes = _attributes(root["row_attrs"], n_genes, ("Accession", "Gene", "var_names"))
    cells = _attributes(root["col_attrs"], n_cells, ("CellID", "obs_names"))
    step = max(1, collecting.TILE_VALUES // max(1, n_genes))
    blocks = (sparse.csr_array(layers[layer][:, i : i + step]) for i in range(0, n_cells, step))
    return collect_matrix(blocks, genes, next(iter(cells.values())), cells, request, collector)


def _attributes(group: Any, length: int, first: tuple[str, ...]) -> Columns:
    names = dict.fromkeys([*(name for name in first if name in group), *group])
    return {name: _texts(group[name], length) for name in names if group[name].ndim == 1}


def _texts(values: Any, length: int) -> list[str]:
    if len(values) != length:
        raise ValueError(f"{values.name} has {len(values):,} entries, not {length:,}")
    return list(map(cell_text, values[:]))
