"""R files: a matrix, data frame, ExpressionSet, SummarizedExperiment, DGEList or Seurat object.

An .RData file may hold several objects. `layer` names an object, an assay, or `object/assay`.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from npgene.errors import InputError, listing
from npgene.io.expression.collector import Collector
from npgene.io.expression.genes import collect_matrix
from npgene.io.expression.plain import read_table
from npgene.io.expression.request import Axes, Request
from npgene.io.files import reading
from npgene.io.samples.sheet import Columns, SampleSheet
from npgene.io.tables.cells import heads_genes, heads_samples
from npgene.io.tables.r_values import RTable, RValue, read_objects

_FOR_SCALE = {"log": ("logcounts", "data", "vst"), "linear": ("abundance", "tpm", "TPM")}


class _Container(NamedTuple):
    assays: dict[str, RValue]
    samples: RValue
    genes: RValue
    names: list[str]  # of the genes, where the assays have none


def read(request: Request, collector: Collector) -> Axes:
    objects = read_objects(request.path)
    with reading(request.path, "R data"):
        if list(objects) == [""] and not (objects[""]["class"] or _container(objects[""]).assays):
            objects = objects[""].elements or objects  # a plain list
        name, assay = _choose(objects, request)
        value = objects.pop(name)
        if (container := _container(value)).assays:
            return _read_container(container, assay, request, collector)
        if value["Dimnames"]:
            return _collect(value.matrix(), *value.dimnames(), {}, {}, request, collector)
        return _read_plain(value, objects, request, collector)


def _container(value: RValue) -> _Container:
    if value["assayData"]:
        assays = value["assayData"].elements
        return _Container(assays, value["phenoData/data"], value["featureData/data"], [])
    if value["colData"]:
        data = value["assays/data"] or value["assays/.xData/.->data"]
        ranges = value["rowRanges"]
        rows = value["NAMES"] or ranges["partitioning/NAMES"] or ranges["ranges/NAMES"]
        genes = (ranges or value)["elementMetadata"]
        return _Container(data["listData"].elements, value["colData"], genes, rows.texts())
    if value["meta.data"]:
        assay = value["assays"].elements[value["active.assay"].texts()[0]]
        layers = assay["layers"].elements or {key: assay[key] for key in ("counts", "data")}
        names = assay["features"].dimnames()[0]
        return _Container(layers, value["meta.data"], assay["meta.features"], names)
    keys = () if value["row.names"] else ("counts", "abundance", "E")  # edgeR, tximport, limma
    assays = {key: value[key] for key in keys if value[key]}
    return _Container(assays, value["samples"] or value["targets"], value["genes"], [])


def _choose(objects: dict[str, RValue], request: Request) -> tuple[str, str]:
    """The object, and the assay if `layer` names one."""
    layer = request.layer_among(_layers(objects)) or ""
    name, _, assay = layer.partition("/")
    if name and name in objects:
        return name, assay
    sizes = {name: _count_numbers(value) for name, value in objects.items()}
    found = [name for name, value in objects.items() if _container(value).assays]
    found = found or [name for name, size in sizes.items() if 10 * size > max(sizes.values())]
    if len(found) > 1:
        raise InputError(f"{request.path} holds {listing(found)}. Name one of them with `layer`.")
    if not found:
        kinds = [(each["class"].texts() or [each.type.lower()])[0] for each in objects.values()]
        raise InputError(
            f"{request.path} holds R objects of the kinds {listing(kinds)}. Save a matrix, data "
            "frame, ExpressionSet, SummarizedExperiment, DGEList or Seurat object."
        )
    return found[0], layer


def _layers(objects: dict[str, RValue]) -> list[str]:
    """All that `layer` could say, if the file leaves a choice."""
    assays = [
        (name, assay) for name, value in objects.items() for assay in _container(value).assays
    ]
    if len(objects) == 1 and len(assays) < 2:
        return []
    names = [*objects, *(assay for _, assay in assays), *map("/".join, assays)]
    return [name for name in dict.fromkeys(names) if name and not name.startswith("/")]


def _count_numbers(value: RValue) -> int:
    parts = value.items if value["row.names"] else [value if value["dim"] else value["x"]]
    return sum(len(part.node.value) for part in parts if part.is_numeric)


def _read_container(
    container: _Container, wanted: str, request: Request, collector: Collector
) -> Axes:
    assays = container.assays
    usual = (*_FOR_SCALE.get(request.scale, ()), "counts", "exprs", *assays)
    name = wanted or next(name for name in usual if name in assays)
    if name not in assays:
        raise InputError(
            f"{request.path} has no {name!r}. Set `layer` to one of {listing(assays)}."
        )
    genes, samples = assays[name].dimnames()
    genes, samples = genes or container.names, samples or container.samples.row_names()
    matrix = assays[name].matrix()
    if matrix is None or matrix.shape != (len(genes), len(samples)):
        raise InputError(
            f"{request.path}: {name!r} is not a matrix with a name for every gene and sample. In "
            "R, name them, apply JoinLayers() or as.matrix() if it is split or on disk, and save "
            "again."
        )
    request.notes.add("`layer` taken of several", [name] * (len(assays) > 1))
    labels = _rows_for(samples, container.samples)
    return _collect(
        matrix, genes, samples, labels, _rows_for(genes, container.genes), request, collector
    )


def _collect(
    matrix: Any,
    genes: list[str],
    samples: list[str],
    labels: Columns,
    described: Columns,
    request: Request,
    collector: Collector,
) -> Axes:
    if not genes:
        raise InputError(f"{request.path} names no genes. Set rownames() and save it again.")
    identifiers = {"": genes} | described
    return collect_matrix([matrix], identifiers, samples, labels, request, collector)


def _rows_for(names: list[str], frame: RValue) -> Columns:
    """A data frame's columns in the order of the names. One without row names goes by position."""
    columns, rows = frame.columns(), frame.row_names()
    if rows == names or not set(names) <= set(rows):
        return {name: cells for name, cells in columns.items() if len(cells) == len(names)}
    position = {name: i for i, name in enumerate(rows)}
    order = [position[name] for name in names]
    return {name: np.array(cells, object)[order].tolist() for name, cells in columns.items()}


def _read_plain(
    value: RValue, others: dict[str, RValue], request: Request, collector: Collector
) -> Axes:
    """Other data frames of the file describe its genes, by their headings, or else its samples."""
    table = RTable.of(request.path, value)
    names = [*table.header, *map(str, table.data[0])]
    described: list[RValue] = []
    for frame in (each for each in others.values() if each["row.names"]):
        sheet = SampleSheet(request.path, {"row name": frame.row_names()} | frame.columns())
        if any(heads_genes(h) and not heads_samples(f"sample{h}") for h in frame.elements):
            described.append(frame)
        elif request.sheet is None and sheet.count_matches(names):
            columns = {name: cells for name, cells in sheet.columns.items() if cells}
            request = replace(request, sheet=replace(sheet, columns=columns))
    axes = read_table(table, request, collector)
    genes = next(iter(axes.identifiers.values()))
    for frame in (each for each in described if set(genes) <= set(each.row_names())):
        axes.identifiers.update(_rows_for(genes, frame))
    return axes
