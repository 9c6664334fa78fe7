"""Ridge regression with closed-form leave-one-out predictions, in float64."""

import numpy as np
import scipy  # loads `linalg` on first use

from npgene.arrays import Floats

# Above this size a triangle is inverted by blocks, since matrix products run several times as
# fast as LAPACK's own inversion. It affects speed only.
_LARGEST_DIRECT_INVERSE = 64


def kernel_ridge(kernel: Floats, penalty: float, target: Floats) -> tuple[Floats, Floats]:
    """Kernel ridge regression: each sample's dual coefficient and leave-one-out prediction."""
    root = _inverse_root(kernel, penalty)
    coefficients = (root @ target) @ root
    inverse_diagonal = np.einsum("ij,ij->j", root, root)
    return coefficients, target - coefficients / inverse_diagonal


def ridge_fit(kernel: Floats, penalty: float, targets: Floats) -> Floats:
    """The fitted values of kernel ridge regressions. `targets` is samples × regressions."""
    root = _inverse_root(kernel, penalty)
    hat = np.eye(len(kernel)) - penalty * (root.T @ root)
    return hat @ targets


def leave_one_out_ridge(features: Floats, gram: Floats, penalty: float, target: Floats) -> Floats:
    """Each sample's leave-one-out prediction by a ridge regression without an intercept.

    `features` is features × samples, and `gram` is `features @ features.T`.
    """
    factor = _cholesky(gram, penalty)
    # This is factor⁻¹ `features`. BLAS reads by columns, so it is given the transposed system.
    whitened = scipy.linalg.blas.dtrsm(1.0, factor, features.T, side=1, lower=True, trans_a=True).T
    fitted = (whitened @ target) @ whitened
    leverages = np.einsum("ij,ij->j", whitened, whitened)
    return target - (target - fitted) / (1 - leverages)


def _inverse_root(kernel: Floats, penalty: float) -> Floats:
    """R, so that RᵀR inverts `kernel` with `penalty` on its diagonal."""
    root = _cholesky(kernel, penalty)
    _invert_in_place(root)
    return root


def _cholesky(gram: Floats, penalty: float) -> Floats:
    """The lower Cholesky factor of `gram` with `penalty` on its diagonal."""
    penalised = gram.astype(np.float64)
    penalised.flat[:: len(gram) + 1] += penalty
    # The transpose is the same matrix, in the memory order that LAPACK can overwrite.
    factor, failed = scipy.linalg.lapack.dpotrf(penalised.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The penalised Gram matrix is not positive definite.")
    return factor


def _invert_in_place(lower: Floats) -> None:
    """Blockwise inversion of a lower triangular matrix."""
    if len(lower) <= _LARGEST_DIRECT_INVERSE:
        lower[:] = scipy.linalg.lapack.dtrtri(lower, lower=True)[0]
        return
    half = len(lower) // 2
    first = lower[:half, :half]
    second = lower[half:, half:]
    _invert_in_place(first)
    _invert_in_place(second)
    lower[half:, :half] = -(second @ lower[half:, :half] @ first)
