"""Ridge regression on a kernel of samples × samples."""

from typing import Any

import numpy as np
import scipy  # loads `linalg` on first use

from npgene.arrays import Floats


def inverse_root(kernel: Floats, ridge: Any) -> Floats:
    """The triangular R for which RᵀR inverts the kernel with a ridge on its diagonal."""
    factor, invert = scipy.linalg.get_lapack_funcs(("potrf", "trtri"), (kernel,))
    ridged = kernel.copy()
    ridged.flat[:: len(kernel) + 1] += ridge

    def by_halves(lower: Floats) -> None:  # since products run several times as fast as `invert`
        if len(lower) <= 64:
            lower[:] = invert(lower, lower=True)[0]
            return
        half = len(lower) // 2
        by_halves(first := lower[:half, :half])
        by_halves(second := lower[half:, half:])
        lower[half:, :half] = -(second @ lower[half:, :half] @ first)

    by_halves(root := factor(ridged.T, lower=True, overwrite_a=True)[0])
    return root


def kernel_ridge(kernel: Floats, ridge: Any, target: Floats) -> tuple[Floats, Floats]:
    """Each sample's weight, and its target as predicted from the other samples alone."""
    root = inverse_root(kernel, ridge)
    weights = (root @ target.astype(root.dtype)) @ root
    return weights, target - weights / np.einsum("ij,ij->j", root, root)
