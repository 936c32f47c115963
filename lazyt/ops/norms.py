"""Norms of vectors and matrices, and the distances that they measure."""

from math import inf
from typing import Any

from lazyt.core.arguments import as_ints, normalize_dim, normalize_dims
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, build
from lazyt.ir.graph.build import apply, literal
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.lapack import singular_values
from lazyt.ops.machinery.promotion import promote_types, result_type
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.machinery.reducing import (
    Dims,
    Reduction,
    broadcast,
    chosen_dtype,
    reduction,
    reduction_of,
    require_choice,
    require_kind,
    squared_magnitude,
    widened,
)
from lazyt.ops.products import common_dtype

MATRIX_ORDERS = ("fro", "nuc", 1, -1, 2, -2, inf, -inf)
# With more rows than this, torch allows `cdist` a matrix product, which is less accurate.
MOST_ROWS_WITHOUT_PRODUCT = {
    "use_mm_for_euclid_dist_if_necessary": 25,
    "use_mm_for_euclid_dist": 0,
    "donot_use_mm_for_euclid_dist": inf,
}
LONGEST_VECTOR_WITHOUT_PRODUCT = 32


def p_norm(x: Node, p: float, over: Reduction) -> Node:
    """The p-norms of widened values, without the reduced axes."""
    real = x.dtype.to_real()
    if p == 0:
        return over.combine("add", build.cast(apply("ne", x, literal(0, x.dtype)), real))
    if p == 1 or over.length == 1:
        return over.combine("add", apply("abs", x))
    if p == 2:
        return apply("sqrt", over.combine("add", squared_magnitude(x)))
    if abs(p) == inf:
        largest = over.combine("max" if p > 0 else "min", apply("abs", x))
        return largest if over.length else build.expand(literal(0, real), largest.shape)
    total = over.combine("add", apply("pow", apply("abs", x), build.const(p, real)))
    return apply("pow", total, build.const(1 / p, real))


def _norm_dtype(name: str, input: Tensor, dtype: Any) -> DType:
    require_kind(name, input.dtype, "fc")
    wanted = chosen_dtype(name, dtype, input.dtype)
    if wanted.kind != input.dtype.kind or promote_types(input.dtype, wanted) is not wanted:
        raise RuntimeError(f"{name}(): dtype {wanted} must be {input.dtype} or a wider one")
    return wanted


def norm_of_vectors(
    name: str, input: Tensor, p: Any, dim: Dims, keepdim: bool, dtype: Any
) -> Tensor:
    return wrap(_norm_of_vectors(input, name, p, dim, keepdim, dtype))


@recipe(tensors=1)
def _norm_of_vectors(
    input: Tensor, name: str, p: Any, dim: Dims, keepdim: bool, dtype: Any
) -> Node:
    dtype = _norm_dtype(name, input, dtype)
    if isinstance(p, str | complex):
        raise RuntimeError(f"{name}(): the order of a vector norm must be real, not {p!r}")
    over = reduction_of(name, input, dim, keepdim)
    if over.length == 0 and (p < 0 or p == inf):
        raise RuntimeError(f"{name}(): the {p} norm has no identity for size {list(input.shape)}")
    return over.finished(p_norm(widened(input, dtype), float(p), over), dtype.to_real())


def norm_of_matrices(
    name: str, input: Tensor, order: Any, dim: Dims, keepdim: bool, dtype: Any
) -> Tensor:
    require_choice(name, "the order of a matrix norm", order, MATRIX_ORDERS)
    dims = (-2, -1) if dim is None else as_ints(name, dim, "dim")
    if input.ndim < 2 or len(dims) != 2:
        raise RuntimeError(
            f"{name}(): a matrix norm needs two dims, but got {dims} of size {list(input.shape)}"
        )
    rows, columns = normalize_dims(name, dims, input.ndim)
    if order == "fro":
        return norm_of_vectors(name, input, 2, (rows, columns), keepdim, dtype)
    x = input.to(_norm_dtype(name, input, dtype)).movedim((rows, columns), (-2, -1))
    if order in ("nuc", 2, -2):
        sizes = singular_values(name, x)
    else:
        sizes = norm_of_vectors(name, x, 1, -2 if abs(order) == 1 else -1, False, None)
    if order == "nuc" or (order > 0 and sizes.shape[-1] == 0):
        result = sizes.sum(-1)
    else:
        result = sizes.amax(-1) if order > 0 else sizes.amin(-1)
    return result.reshape(reduction(name, input._layout.shape, dims, keepdim).shape)


@op(out=True, lowering="fuses; library for the nuclear norm")
def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """The p-norm over `dim`, or of all elements. `p` may also be "fro" or "nuc"."""
    if p == "nuc":
        return norm_of_matrices("norm", input, p, dim, keepdim, dtype)
    return norm_of_vectors("norm", input, 2 if p in ("fro", None) else p, dim, keepdim, dtype)


@op()
def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The p-norm of `input - other`."""
    require_kind("dist", result_type(input, other), "fc")
    return norm_of_vectors("dist", input - other, p, None, False, None)


@op(method=False)
def cdist(
    x1: Tensor,
    x2: Tensor,
    p: float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
) -> Tensor:
    """The p-norm distance from each row of `x1` to each row of `x2`."""
    require_choice("cdist", "compute_mode", compute_mode, MOST_ROWS_WITHOUT_PRODUCT, ValueError)
    require_kind("cdist", x1.dtype, "f")
    dtype = common_dtype("cdist", x1, x2)
    if min(x1.ndim, x2.ndim) < 2 or x1.shape[-1] != x2.shape[-1]:
        raise RuntimeError(
            "cdist(): expected matrices with equally long rows, "
            f"but got sizes {list(x1.shape)} and {list(x2.shape)}"
        )
    if p < 0:
        raise RuntimeError(f"cdist(): p must be non-negative, but got {p}")
    broadcast("cdist", x1.shape[:-2], x2.shape[:-2])
    a, b = wrap(widened(x1)), wrap(widened(x2))
    many_rows = max(a.shape[-2], b.shape[-2]) > MOST_ROWS_WITHOUT_PRODUCT[compute_mode]
    if p == 2 and many_rows and a.shape[-1] > LONGEST_VECTOR_WITHOUT_PRODUCT:
        squares = (a * a).sum(-1).unsqueeze(-1) + (b * b).sum(-1).unsqueeze(-2)
        return (squares - 2 * a.matmul(b.transpose(-1, -2))).clamp_min(0).sqrt().to(dtype)
    differences = (a.unsqueeze(-2) - b.unsqueeze(-3))._read()
    over = reduction("cdist", differences.shape, -1)
    return over.result(p_norm(differences, p, over), dtype)


@op(inplace=True, out=True)
def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    """Scale down each slice along `dim` whose p-norm is above `maxnorm`."""
    require_kind("renorm", input.dtype, "fc")
    if isinstance(p, complex) or isinstance(maxnorm, complex) or p <= 0 or maxnorm < 0:
        raise RuntimeError(f"renorm(): needs p > 0 and maxnorm >= 0, but got {p} and {maxnorm}")
    if input.ndim < 2:
        raise RuntimeError(f"renorm(): needs at least 2 dimensions, but got {list(input.shape)}")
    axis = normalize_dim("renorm", dim, input.ndim)
    others = [each for each in range(input.ndim) if each != axis]
    over = reduction_of("renorm", input, others)
    return wrap(build.cast(limit_norms(widened(input), p, maxnorm, over), input.dtype))


def limit_norms(x: Node, p: float, maxnorm: float, over: Reduction) -> Node:
    norms = p_norm(x, p, over)
    limit = build.const(maxnorm, norms.dtype)
    shrunk = apply("div", limit, apply("add", norms, literal(1e-7, norms.dtype)))
    factors = apply("where", apply("lt", limit, norms), shrunk, literal(1, norms.dtype))
    return apply("mul", x, over.spread(build.cast(factors, x.dtype)))
