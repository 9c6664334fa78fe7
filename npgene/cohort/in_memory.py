"""A cohort from the objects that Python users hold: DataFrame, array, sparse matrix or AnnData."""

import re
from typing import Any

import numpy as np
import pandas as pd

from npgene.cohort.cohort import Choice, Cohort, Note, Reading, remembered
from npgene.cohort.independence import DONOR
from npgene.cohort.labels import as_text, column_of
from npgene.cohort.matrix import Block, MemoryMatrix, library_sizes
from npgene.cohort.names import LEFT_OUT, SYMBOLS, make_unique, matching
from npgene.cohort.scales import check_scale
from npgene.errors import InputError, listing


def cohort_from(X: Any, layer: str | None, scale: str | None, columns: dict[str, Any]) -> Cohort:
    """X is samples × genes. Each column has a value per sample, or names one of `X.obs`."""
    obs, index, genes, aliases = pd.DataFrame(), None, None, None
    if hasattr(X, "obs_names"):
        obs, index = X.obs, X.obs_names
        X, var = _layer(X, layer)
        genes, aliases = var.index, _symbols(var)
        columns = {name: name for name in obs if DONOR.fullmatch(str(name))} | columns
    elif layer is not None:
        raise InputError("`layer` needs an AnnData; give the layer itself as X.")
    elif isinstance(X, pd.DataFrame):
        index, genes = X.index, X.columns.to_flat_index()
    values = _genes_by_samples(X)
    n = values.shape[1]
    genes = pd.RangeIndex(values.shape[0]) if genes is None else genes

    notes = []
    if genes.inferred_type == "string":
        out = matching(genes.to_numpy(), *LEFT_OUT.values())
        if out.any():
            what = "summary, decoy or contaminant columns left out"
            notes.append(Note(what, int(out.sum()), tuple(genes[out][:5])))
            values, genes = values[~out], genes[~out]
            aliases = None if aliases is None else aliases[~out]
    if not genes.is_unique:
        genes = pd.Index(make_unique(list(map(str, genes))))

    samples = pd.DataFrame(index=pd.RangeIndex(n) if index is None else index.to_flat_index())
    for name, column in columns.items():
        samples[name] = _per_sample(name, column, obs, index, n)
    matrix = MemoryMatrix(values)
    totals = library_sizes(matrix, np.arange(len(genes))) if scale == "counts" else np.ones(n)
    cohort = Cohort(matrix, genes, samples, totals, aliases, tuple(notes), Reading(scale, layer))
    check_scale(cohort)
    return cohort


def _symbols(var: pd.DataFrame) -> pd.Index | None:
    """`alias`, `feature_name` or the like."""
    named = [name for name in var if SYMBOLS.fullmatch(re.sub(r"[\W_]", "", str(name)).lower())]
    return pd.Index(as_text(var[named[0]])) if named else None


def layer_like(X: Any, usual: Choice) -> str | None:
    """The layer that a rule remembers, if X is an AnnData with several."""
    return remembered("layer", usual, _layers(X)) if hasattr(X, "obs_names") else None


def _layers(data: Any) -> list[str]:
    names = [name for name in data.layers if name]
    if data.X is not None:
        names.insert(0, "X")
    if data.raw is not None:
        names.append("raw")
    return names


def _layer(data: Any, layer: str | None) -> tuple[Any, pd.DataFrame]:
    """An AnnData's matrix of this name, in memory, and the table of its genes."""
    name, have = layer or "X", _layers(data)
    if name not in have:
        raise InputError(
            f"The AnnData has no matrix {name!r}. Set `layer` to one of {listing(have)}."
        )
    if name == "X":
        values, var = data.X, data.var
    elif name in data.layers:
        values, var = data.layers[name], data.var
    else:
        values, var = data.raw.X, data.raw.var
    return values.to_memory() if hasattr(values, "to_memory") else values, var


def _genes_by_samples(X: Any) -> Block:
    kinds = X.dtypes if isinstance(X, pd.DataFrame) else []
    if len(kinds) and all(getattr(kind, "fill_value", None) == 0 for kind in kinds):
        X = X.sparse.to_coo()
    values = _turned(X) if hasattr(X, "tocsc") else _numbers(X).T
    if values.ndim != 2 or 0 in values.shape:
        raise InputError(f"X must be samples × genes, but its shape is {values.shape[::-1]}.")
    return values


def _turned(X: Any) -> Block:
    """A sparse matrix's transpose as canonical CSR."""
    from scipy import sparse

    if X.format == "csr" and X.nnz > 1 << 20 and X.dtype.char in "fdil" and X.has_canonical_format:
        from npgene.kernels.transpose import transposed

        return transposed(X)
    values = sparse.csr_array(X.T)
    if not values.has_canonical_format:
        values = values.copy()
        values.sum_duplicates()
    return values


def _numbers(X: Any) -> np.ndarray:
    values = np.ma.filled(X.astype(float), np.nan) if np.ma.isMaskedArray(X) else np.asarray(X)
    if values.dtype.kind in "fiub":
        return values
    frame = pd.DataFrame(X if isinstance(X, pd.DataFrame) else np.atleast_2d(values))
    numbers = frame.apply(pd.to_numeric, errors="coerce").astype(float).to_numpy()
    if len(bad := np.argwhere(np.isnan(numbers) & frame.notna().to_numpy())):
        i, j = bad[0]
        raise InputError(
            f"X holds {frame.iloc[i, j]!r} in row {frame.index[i]!r}, column {frame.columns[j]!r}. "
            "Every column must be a gene's numbers; give labels as y."
        )
    return numbers


def _per_sample(name: str, values: Any, obs: pd.DataFrame, index: Any, n: int) -> np.ndarray:
    """Text for each sample. A Series is joined by identifier, unless X has none."""
    if isinstance(values, str):
        if obs.columns.empty:
            raise InputError(f"{values!r} names no column of `X.obs`. Give one value per sample.")
        return as_text(column_of(obs, values))
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if isinstance(values, pd.Series) and index is not None and not values.index.equals(index):
        theirs = pd.Index(as_text(values.index.to_flat_index()))
        ours = pd.Index(as_text(index.to_flat_index()))
        shared = ours.isin(theirs).sum()
        if shared or not _counts_rows(index):
            # Row numbers that match only in part have lost their samples.
            numbered = _counts_rows(index) or _counts_rows(values.index)
            lost = numbered and len(values) == n > shared
            if not shared or lost or not theirs.is_unique:
                raise InputError(
                    f"The index of {name} ({listing(theirs, 2)}) does not match the samples of X "
                    f"({listing(ours, 2)}) one to one. To go by position, give `.to_numpy()`."
                )
            return np.append(as_text(values), "")[theirs.get_indexer(ours)]
    if np.ndim(values) != 1 or len(values) != n:
        raise InputError(
            f"X has {n} samples (rows), but {name} has the shape {np.shape(values)}. "
            "X must be samples × genes; transpose it if genes are its rows."
        )
    return as_text(values)


def _counts_rows(index: pd.Index) -> bool:
    return index.equals(pd.RangeIndex(len(index)))
