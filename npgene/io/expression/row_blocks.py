"""A dense or sparse matrix in HDF5 or zarr, read a block of rows at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from npgene.cohort.matrix import Block
from npgene.io.expression import collector as collecting
from npgene.io.expression.request import Request
from npgene.io.files import reading


def row_blocks(
    matrix: Any, layout: str, shape: tuple[int, ...], request: Request
) -> Iterator[tuple[int, Block]]:
    """Runs of cells (of genes, from CSC) in the order of the file, each with its first row."""
    most = collecting.TILE_VALUES
    with reading(request.path, "a matrix"):
        if layout == "array":
            step = max(1, most // max(1, shape[1]))
            chunk = matrix.chunks[0] if matrix.chunks else 1
            step -= step % chunk if step > chunk else 0  # so that no chunk is unzipped twice
            for start in range(0, shape[0], step):
                yield start, matrix[start : start + step]
            return
        n_rows, width = shape if layout == "csr_matrix" else shape[::-1]
        indptr = matrix["indptr"][:].astype(np.int64)
        if len(indptr) != n_rows + 1 or (np.diff(indptr) < 0).any():
            raise ValueError("the index of the sparse matrix does not fit its shape")
        start = 0
        while start < n_rows:
            end = max(start + 1, int(np.searchsorted(indptr, indptr[start] + most, "right")) - 1)
            span = slice(int(indptr[start]), int(indptr[end]))
            data = matrix["data"][span]
            block = sparse.csr_array(
                (
                    data.astype(np.result_type(data.dtype, np.float32), copy=False),
                    matrix["indices"][span],
                    (indptr[start : end + 1] - span.start).astype(np.int32),
                ),
                shape=(end - start, width),
            )
            block.check_format()
            yield start, block
            start = end
