"""Sums, products, extremes and truth along dimensions."""

from typing import Any

from lazyt.core.arguments import as_dtype
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, build
from lazyt.ir.graph.build import apply
from lazyt.ops.machinery.define import named_result, op
from lazyt.ops.machinery.promotion import compute_dtype
from lazyt.ops.machinery.reducing import (
    Dims,
    Reduction,
    chosen_dtype,
    is_nan,
    reduction,
    reduction_of,
    replace_where,
    require_kind,
    selecting,
    widened,
)

# Up to here, finding the indices of extremes costs less than a realisation of their own. So the
# values depend on them, and a loop that keeps the indices gets them as it goes.
MOST_PICKED_BY_INDEX = 1 << 14


def accumulator_dtype(name: str, input: Tensor, dtype: Any) -> DType:
    """The dtype of a sum or a product: the one asked for, or else int64 for all integers."""
    if dtype is not None:
        return as_dtype(name, dtype)
    own = input._layout.dtype
    return own if own.kind in "fc" else dtypes.int64


@op(out="sets dtype")
def sum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The sum over `dim`, or of all elements."""
    over = reduction_of("sum", input, dim, keepdim)
    dtype = accumulator_dtype("sum", input, dtype)
    return over.result(over.combine("add", widened(input, dtype)), dtype)


@op(out="sets dtype")
def prod(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The product over `dim`, or of all elements."""
    over = reduction_of("prod", input, dim, keepdim)
    dtype = accumulator_dtype("prod", input, dtype)
    return over.result(over.combine("mul", widened(input, dtype)), dtype)


@op(out="sets dtype")
def mean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The mean over `dim`, or of all elements."""
    dtype = chosen_dtype("mean", dtype, input.dtype)
    require_kind("mean", dtype, "fc")
    over = reduction_of("mean", input, dim, keepdim)
    return over.result(over.mean(build.cast(input._read(), compute_dtype(dtype))), dtype)


@op(out="sets dtype")
def nansum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The sum, with NaN counted as zero."""
    over = reduction_of("nansum", input, dim, keepdim)
    dtype = accumulator_dtype("nansum", input, dtype)
    x = widened(input)
    return over.result(over.combine("add", widened(wrap(_without_nan(x)), dtype)), dtype)


@op(out="sets dtype")
def nanmean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The mean of the elements that are not NaN."""
    dtype = chosen_dtype("nanmean", dtype, input.dtype)
    require_kind("nanmean", input.dtype, "fc")
    require_kind("nanmean", dtype, "fc")
    over = reduction_of("nanmean", input, dim, keepdim)
    x = widened(input, dtype)
    count = over.combine("add", build.cast(apply("eq", x, x), dtypes.int64))
    total = over.combine("add", _without_nan(x))
    return over.result(apply("div", total, build.cast(count, x.dtype)), dtype)


def _without_nan(x: Node) -> Node:
    return replace_where(is_nan(x), 0, x)


@op()
def count_nonzero(input: Tensor, dim: Dims = None) -> Tensor:
    """How many elements are not zero."""
    over = reduction("count_nonzero", input._layout.shape, dim)
    ones = build.cast(widened(input, dtypes.bool_), dtypes.int64)
    return over.result(over.combine("add", ones), dtypes.int64)


@op(out="casts")
def any(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """Whether some element is not zero."""
    return _truth("any", "max", input, dim, keepdim)


@op(out="casts")
def all(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """Whether no element is zero."""
    return _truth("all", "min", input, dim, keepdim)


def _truth(name: str, combiner: str, input: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    shape = input._layout.shape
    if isinstance(dim, tuple | list) and not dim:  # here alone, no dims doesn't mean all of them
        over = Reduction((), 1, shape, shape)
    else:
        over = reduction(name, shape, dim, keepdim)
    dtype = dtypes.uint8 if input.dtype is dtypes.uint8 else dtypes.bool_
    return over.result(over.combine(combiner, widened(input, dtypes.bool_)), dtype)


@op(out=True)
def amax(input: Tensor, dim: Dims = (), keepdim: bool = False) -> Tensor:
    """The largest element over `dim`, or of all. NaN wins."""
    return _extreme("amax", "max", input, dim, keepdim)


@op(out=True)
def amin(input: Tensor, dim: Dims = (), keepdim: bool = False) -> Tensor:
    """The smallest element over `dim`, or of all. NaN wins."""
    return _extreme("amin", "min", input, dim, keepdim)


@op(out=True)
def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> Any:
    """`amin` and `amax` together."""
    extremes = [_extreme("aminmax", each, input, dim, keepdim) for each in ("min", "max")]
    return named_result("aminmax", "min", "max")(*extremes)


def _extreme(name: str, combiner: str, input: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    require_kind(name, input.dtype, "buif", NotImplementedError)
    over = reduction(name, input._layout.shape, dim, keepdim)
    if over.length == 0:
        error = RuntimeError if dim in (None, (), []) else IndexError
        raise error(f"{name}(): Expected reduction dims of non-zero size in {list(input.shape)}")
    return over.result(over.combine(combiner, widened(input)), input.dtype)


@op(out=True)
def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The index of the first largest element along `dim`, or in the flattened tensor."""
    return _position("argmax", input, dim, keepdim)


@op(out=True)
def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The index of the first smallest element along `dim`, or in the flattened tensor."""
    return _position("argmin", input, dim, keepdim)


def _position(name: str, input: Tensor, dim: int | None, keepdim: bool) -> Tensor:
    layout = input._layout
    require_kind(name, layout.dtype, "uif")
    if dim is not None:
        x, axis, over = selecting(name, input, dim, keepdim)
    elif layout.numel:
        x, axis = build.reshape(widened(input), (layout.numel,)), 0
        over = reduction(name, layout.shape, None, keepdim)
    else:
        raise IndexError(f"{name}(): Expected reduction dim 0 to have non-zero size")
    return over.result(build.reduce(name, x, (axis,)), dtypes.int64)


@op(out="casts a single result")
def max(
    input: Tensor,
    dim: int | Tensor | None = None,
    keepdim: bool = False,
    *,
    other: Tensor | None = None,
) -> Any:
    """The largest element; (values, indices) along `dim`; or the larger of two tensors."""
    other = dim if isinstance(dim, Tensor) else other
    return _best("max", input, dim, keepdim) if other is None else input.maximum(other)


@op(out="casts a single result")
def min(
    input: Tensor,
    dim: int | Tensor | None = None,
    keepdim: bool = False,
    *,
    other: Tensor | None = None,
) -> Any:
    """The smallest element; (values, indices) along `dim`; or the smaller of two tensors."""
    other = dim if isinstance(dim, Tensor) else other
    return _best("min", input, dim, keepdim) if other is None else input.minimum(other)


def _best(name: str, input: Tensor, dim: Any, keepdim: bool) -> Any:
    if dim is None:
        return _extreme(name, name, input, None, keepdim)
    x, axis, over = selecting(name, input, dim, keepdim)
    x = build.cast(x, dtypes.uint8) if x.dtype is dtypes.bool_ else x
    places = build.reduce("arg" + name, x, (axis,))
    if x.size <= MOST_PICKED_BY_INDEX:
        best = build.gather(
            x, places.shape, [*range(axis), places, *range(axis, len(places.shape))]
        )
    else:
        best = build.reduce(name, x, (axis,))
    values, indices = over.result(best, input.dtype), over.result(places, dtypes.int64)
    return named_result(name, "values", "indices")(values, indices)
