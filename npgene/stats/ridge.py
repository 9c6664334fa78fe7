"""Ridge regression with closed-form leave-one-out predictions, in float64."""

import numpy as np
import scipy  # loads `linalg` on first use

from npgene.arrays import Floats

# Above this size a triangle is inverted by blocks, since matrix products run several times as
# fast as LAPACK's own inversion. It affects speed only.
_LARGEST_DIRECT_INVERSE = 64


def whiten(gram: Floats, penalty: float, matrix: Floats) -> Floats:
    """L⁻¹ `matrix`, where L is the Cholesky factor of `gram` with `penalty` on its diagonal."""
    factor = _cholesky(gram, penalty)
    # BLAS reads by columns, so it is given the transposed system.
    return scipy.linalg.blas.dtrsm(1.0, factor, matrix.T, side=1, lower=True, trans_a=True).T


def kernel_ridge(kernel: Floats, penalty: float | Floats, target: Floats) -> tuple[Floats, Floats]:
    """Kernel ridge regression: each sample's dual coefficient and leave-one-out prediction.

    `kernel` is samples × samples, and `penalty` one number or one per sample.
    """
    root = _cholesky(kernel, penalty)
    _invert_in_place(root)  # so that rootᵀ root inverts the penalised kernel
    coefficients = (root @ target) @ root
    inverse_diagonal = np.einsum("ij,ij->j", root, root)
    return coefficients, target - coefficients / inverse_diagonal


def leave_one_out_ridge(features: Floats, gram: Floats, penalty: float, target: Floats) -> Floats:
    """Each sample's leave-one-out prediction by a ridge regression without an intercept.

    `features` is features × samples, and `gram` is `features @ features.T`.
    """
    whitened = whiten(gram, penalty, features)
    fitted = (whitened @ target) @ whitened
    leverages = np.einsum("ij,ij->j", whitened, whitened)
    return target - (target - fitted) / (1 - leverages)


def _cholesky(gram: Floats, penalty: float | Floats) -> Floats:
    """The lower Cholesky factor of `gram` + diag(`penalty`)."""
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
