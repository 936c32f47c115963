"""Softmax and its relatives. Each subtracts the largest element, so that exp cannot overflow."""

from math import inf

from lazyt.core.arguments import as_int
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, build
from lazyt.ir.graph.build import apply
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.promotion import float_dtype
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.machinery.reducing import (
    Dims,
    Reduction,
    chosen_dtype,
    reduction,
    reduction_of,
    replace_where,
    require_kind,
    widened,
)


@op(out=True)
def softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    """exp(input), scaled to sum to 1 along `dim`."""
    return wrap(_softmax(input, dim, dtype))


@recipe(tensors=1)
def _softmax(input: Tensor, dim: int, dtype: DType | None) -> Node:
    x, over, dtype = _rows("softmax", input, dim, dtype)
    powers, scale = powers_and_scale(x, over)
    return build.cast(apply("mul", powers, scale), dtype)


@op(out=True)
def log_softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    """The logarithm of `softmax`, computed without underflow."""
    return wrap(_log_softmax(input, dim, dtype))


@recipe(tensors=1)
def _log_softmax(input: Tensor, dim: int, dtype: DType | None) -> Node:
    x, over, dtype = _rows("log_softmax", input, dim, dtype)
    return build.cast(log_shares(x, over), dtype)


def log_shares(x: Node, over: Reduction) -> Node:
    shifted = apply("sub", x, over.spread(over.combine("max", x)))
    log_total = apply("log", over.combine("add", apply("decay", shifted)))
    return apply("sub", shifted, over.spread(log_total))


def _rows(name: str, input: Tensor, dim: int, dtype: DType | None) -> tuple[Node, Reduction, DType]:
    dtype = chosen_dtype(name, dtype, input.dtype)
    require_kind(name, dtype, "f", NotImplementedError)
    over = reduction(name, input._layout.shape, as_int(name, dim, "dim"))
    return widened(input, dtype), over, dtype


def powers_and_scale(x: Node, over: Reduction, zero_if_masked: bool = False) -> tuple[Node, Node]:
    """Their product is the softmax. A row of -inf gives NaN, or zeros if `zero_if_masked`."""
    largest = over.combine("max", x)
    if zero_if_masked:
        masked = apply("eq", largest, build.literal(-inf, x.dtype))
        largest = replace_where(masked, 0, largest)
    powers = apply("exp", apply("sub", x, over.spread(largest)))
    scale = apply("div", build.literal(1, x.dtype), over.combine("add", powers))
    if zero_if_masked:
        scale = replace_where(masked, 0, scale)
    return powers, over.spread(scale)


@op(out="casts")
def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    """log(sum(exp(input))) over `dim`, computed without overflow."""
    return wrap(_logsumexp(input, dim, keepdim))


@recipe(tensors=1)
def _logsumexp(input: Tensor, dim: Dims, keepdim: bool) -> Node:
    over = reduction_of("logsumexp", input, dim, keepdim)
    dtype = float_dtype(input.dtype)
    x = widened(input, dtype)
    largest = over.combine("max", apply("real", x) if dtype.is_complex else x)
    infinite = apply("eq", apply("abs", largest), build.literal(inf, largest.dtype))
    shift = build.cast(replace_where(infinite, 0, largest), x.dtype)
    powers = apply("exp" if dtype.is_complex else "decay", apply("sub", x, over.spread(shift)))
    result = apply("add", apply("log", over.combine("add", powers)), shift)
    return over.finished(
        result if dtype.is_complex else apply("where", infinite, largest, result), dtype
    )
