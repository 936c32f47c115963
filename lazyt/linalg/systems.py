"""Triangular and overdetermined systems of equations."""

from math import prod
from typing import Any

import numpy as np

from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.linalg.decompositions import svd
from lazyt.ops.factories import empty, eye
from lazyt.ops.machinery.define import named_result, op
from lazyt.ops.machinery.lapack import BY_DTYPE, matrices, solved
from lazyt.ops.machinery.reducing import broadcast, require_choice
from lazyt.ops.products import common_dtype

_FEW_SIDES = 12  # for each matrix; more repay copying it into strips


@op(method=False, out=True, lowering=BY_DTYPE)
def solve_triangular(
    A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    """`solve`, reading only one triangle of A; and if `unitriangular`, not its diagonal."""
    from lazyt.runtime.routines.matrices import (
        FEW_SUBSTITUTIONS,
        LARGEST_SMALL,
        TRANSPOSED_SUBSTITUTIONS,
    )

    name = "linalg.solve_triangular"
    matrices(name, A, square=True), matrices(name, B), common_dtype(name, A, B)
    if B.shape[-2 if left else -1] != A.shape[-1]:
        raise RuntimeError(f"{name}(): incompatible sizes {list(A.shape)} and {list(B.shape)}")
    a, sides = (A, B.mT) if left else (A.mT, B)
    is_upper = bool(upper) == bool(left)
    count = prod(sides.shape[:-1]) if prod(a.shape[:-2]) == 1 else sides.shape[-2]
    if count <= _FEW_SIDES and a.shape[-1] > LARGEST_SMALL:
        is_turned = a.stride(-2) < a.stride(-1)
        operands = (a.mT if is_turned else a)._read(), sides._read()
        x = wrap(
            solved(name, FEW_SUBSTITUTIONS, *operands, is_upper, bool(unitriangular), is_turned)
        )
        return x.mT if left else x
    # Reversing the order of the unknowns makes a lower triangle an upper one.
    backwards = [] if is_upper else [-1]
    a = a.flip(-2, -1) if backwards else a
    if unitriangular:
        a = a.masked_fill(eye(A.shape[-1], dtype=dtypes.bool_), 1)
    x = wrap(solved(name, TRANSPOSED_SUBSTITUTIONS, a._read(), sides.flip(backwards)._read()))
    return x.flip(backwards).mT if left else x.flip(backwards)


@op(method=False, out="casts", lowering="library")
def lstsq(A: Tensor, B: Tensor, rcond: float | None = None, *, driver: str | None = None) -> Any:
    """The shortest X that makes A @ X nearest to B. `driver` says which other results are filled.

    Every driver works by the SVD, and ignores singular values below `rcond` times the largest.
    """
    name, driver = "linalg.lstsq", (driver or "gelsy").lower()
    require_choice(name, "driver", driver, ("gels", "gelsy", "gelsd", "gelss"))
    (m, n), dtype = matrices(name, A).shape[-2:], common_dtype(name, A, B)
    has_vectors = B.ndim == 1 or B.shape == A.shape[:-1]
    b = B.unsqueeze(-1) if has_vectors else B
    if b.ndim != A.ndim or b.shape[-2] != m:
        raise RuntimeError(f"{name}(): incompatible sizes {list(A.shape)} and {list(B.shape)}")
    batch = broadcast(name, A.shape[:-2], b.shape[:-2])
    u, sizes, vh = svd(A, full_matrices=False)
    rcond = float(np.finfo(dtype.numpy).eps) * max(m, n) if rcond is None else rcond
    kept = sizes > sizes[..., :1] * (0 if driver == "gels" else rcond)
    x = vh.mH @ (u.mH @ b * sizes.reciprocal().where(kept, 0).unsqueeze(-1))
    nothing, by_svd = empty(0, dtype=sizes.dtype), driver in ("gelsd", "gelss")
    has_residuals = m > n and (driver == "gels" or (by_svd and bool(kept.all())))
    return named_result("linalg_lstsq", "solution", "residuals", "rank", "singular_values")(
        x.squeeze(-1) if has_vectors else x,
        (A @ x - b).abs().square().sum(-2) if has_residuals else nothing,
        empty(0, dtype=dtypes.int64) if driver == "gels" else kept.sum(-1).expand(batch).clone(),
        sizes.expand(*batch, min(m, n)).clone() if by_svd else nothing.clone(),
    )
