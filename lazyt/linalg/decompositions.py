"""Factorisations of batches of matrices."""

from typing import Any

import numpy as np

from lazyt.core.tensor import Tensor, wrap
from lazyt.ir.graph import build
from lazyt.ops.machinery.define import named_result, op
from lazyt.ops.machinery.lapack import (
    by_dtype,
    column_major,
    lapack,
    matrices,
    require_finite,
    singular_values,
    transposed,
)
from lazyt.ops.machinery.reducing import require_choice
from lazyt.runtime.routines import numpy_lapack


@op(method=False, out=True, lowering="kernel; library if complex")
def cholesky(input: Tensor, *, upper: bool = False) -> Tensor:
    """The lower triangular L with L @ L.mH == input; or, if `upper`, L.mH."""
    from lazyt.runtime.routines.matrices import TRANSPOSED_CHOLESKY

    name, failure = "linalg.cholesky", "the input is not positive-definite"
    a = matrices(name, input, square=True)
    routine = (
        by_dtype(TRANSPOSED_CHOLESKY, a) if a.dtype.kind == "f" else TRANSPOSED_CHOLESKY.meaning
    )
    lower = transposed(a) if upper else a
    [factor] = lapack(name, routine, [lower], [(a.shape, a.dtype)], failure=failure)
    return column_major(factor) if upper else wrap(factor).mT


@op(method=False, out=True, lowering="library")
def qr(A: Tensor, mode: str = "reduced") -> Any:
    """Q with orthonormal columns and upper triangular R, with Q @ R == A. Mode "r" omits Q."""
    require_choice("linalg.qr", "mode", mode, ("reduced", "complete", "r"))
    a = matrices("linalg.qr", A)
    *batch, m, n = a.shape
    k = m if mode == "complete" else min(m, n)
    results = [((*batch, m, k), a.dtype), ((*batch, k, n), a.dtype)]
    if mode == "r":
        [r] = lapack("linalg.qr", np.linalg.qr, [a], results[1:], (mode,))
        q = wrap(build.expand(build.literal(0, a.dtype), (0,)))
    else:
        columns, r = lapack("linalg.qr", np.linalg.qr, [a], results, (mode,))
        q = column_major(columns)
    return named_result("linalg_qr", "Q", "R")(q, column_major(r))


@op(method=False, out=True, lowering="library")
def svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None) -> Any:
    """U, S and Vh with U @ diag(S) @ Vh == A. U and Vh are square if `full_matrices`."""
    require_choice("linalg.svd", "driver", driver, (None,))
    a = matrices("linalg.svd", A)
    *batch, m, n = a.shape
    k = min(m, n)
    results = [
        ((*batch, m, m if full_matrices else k), a.dtype),
        ((*batch, k), a.dtype.to_real()),
        ((*batch, n if full_matrices else k, n), a.dtype),
    ]
    u, s, vh = lapack("linalg.svd", _svd, [a], results, (bool(full_matrices),))
    return named_result("linalg_svd", "U", "S", "Vh")(column_major(u), wrap(s), column_major(vh))


@op(method=False, out=True, lowering="library")
def svdvals(A: Tensor, *, driver: str | None = None) -> Tensor:
    """The singular values, largest first."""
    require_choice("linalg.svdvals", "driver", driver, (None,))
    return singular_values("linalg.svdvals", A)


def _svd(a: np.ndarray, full_matrices: bool) -> Any:
    return numpy_lapack.call("svd_f" if full_matrices else "svd_s", require_finite(a))


@op(method=False, out="casts", lowering="library")
def eig(input: Tensor) -> Any:
    """The eigenvalues and unit eigenvectors of square matrices, both complex."""
    a = matrices("linalg.eig", input, square=True)
    dtype = a.dtype.to_complex()
    results = [(a.shape[:-1], dtype), (a.shape, dtype)]
    values, vectors = lapack("linalg.eig", np.linalg.eig, [a], results)
    result = named_result("linalg_eig", "eigenvalues", "eigenvectors")
    return result(wrap(values), column_major(vectors))


@op(method=False, out=True, lowering="library")
def eigh(input: Tensor, UPLO: str = "L") -> Any:
    """The ascending eigenvalues and the eigenvectors of Hermitian matrices, from one triangle."""
    require_choice("linalg.eigh", "UPLO", UPLO, ("L", "U", "l", "u"))
    a = matrices("linalg.eigh", input, square=True)
    results = [(a.shape[:-1], a.dtype.to_real()), (a.shape, a.dtype)]
    values, vectors = lapack("linalg.eigh", _eigh, [a], results, (UPLO.upper(),))
    result = named_result("linalg_eigh", "eigenvalues", "eigenvectors")
    return result(wrap(values), column_major(vectors))


def _eigh(a: np.ndarray, triangle: str) -> Any:
    return numpy_lapack.call("eigh_lo" if triangle == "L" else "eigh_up", a)


@op(method=False, out="casts", lowering="library")
def eigvals(input: Tensor) -> Tensor:
    """The eigenvalues of square matrices, which are complex."""
    a = matrices("linalg.eigvals", input, square=True)
    result = a.shape[:-1], a.dtype.to_complex()
    return wrap(lapack("linalg.eigvals", np.linalg.eigvals, [a], [result])[0])


@op(method=False, out=True, lowering="library")
def eigvalsh(input: Tensor, UPLO: str = "L") -> Tensor:
    """The ascending eigenvalues of Hermitian matrices, from one triangle."""
    require_choice("linalg.eigvalsh", "UPLO", UPLO, ("L", "U", "l", "u"))
    a = matrices("linalg.eigvalsh", input, square=True)
    result = a.shape[:-1], a.dtype.to_real()
    return wrap(lapack("linalg.eigvalsh", _eigvalsh, [a], [result], (UPLO.upper(),))[0])


def _eigvalsh(a: np.ndarray, triangle: str) -> Any:
    return numpy_lapack.call("eigvalsh_lo" if triangle == "L" else "eigvalsh_up", a)
