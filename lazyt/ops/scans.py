"""Running sums, products and extremes, and differences of neighbours."""

from typing import Any

from lazyt.core.arguments import as_int, normalize_dim
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, build
from lazyt.ir.graph.build import apply
from lazyt.ops.joining import cat
from lazyt.ops.machinery.define import named_result, op
from lazyt.ops.machinery.reducing import along, is_nan, positions, require_kind
from lazyt.ops.reductions import accumulator_dtype


@op(out="sets dtype", lowering="kernel")
def cumsum(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    """The running sum along `dim`."""
    return _accumulate("cumsum", "add", input, dim, accumulator_dtype("cumsum", input, dtype))


@op(out="sets dtype", lowering="kernel")
def cumprod(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    """The running product along `dim`."""
    return _accumulate("cumprod", "mul", input, dim, accumulator_dtype("cumprod", input, dtype))


@op(function=False, lowering="kernel")
def cumsum_(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    """`cumsum`, in place."""
    return _accumulate_in_place("cumsum_", "add", input, dim, dtype)


@op(function=False, lowering="kernel")
def cumprod_(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    """`cumprod`, in place."""
    return _accumulate_in_place("cumprod_", "mul", input, dim, dtype)


def _accumulate_in_place(name: str, combiner: str, input: Tensor, dim: int, dtype: Any) -> Tensor:
    if dtype is not None and accumulator_dtype(name, input, dtype) is not input.dtype:
        raise RuntimeError(f"{name}(): dtype {dtype} must be the tensor's own, {input.dtype}")
    input._write(_accumulate(name, combiner, input, dim, input.dtype)._read())
    return input


def _accumulate(name: str, combiner: str, input: Tensor, dim: int, dtype: DType) -> Tensor:
    require_kind(name, dtype, "uifc", NotImplementedError)
    x, axis = along(name, input if input.dtype is dtype else input.to(dtype), dim)
    return _like(input, build.scan(combiner, x, axis), dtype)


def _like(input: Tensor, result: Node, dtype: DType) -> Tensor:
    return wrap(build.reshape(build.cast(result, dtype), input._layout.shape))


@op(out=True, lowering="kernel")
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    """log(cumsum(exp(input))) along `dim`, computed without overflow."""
    require_kind("logcumsumexp", input.dtype, "fc", NotImplementedError)
    x, axis = along("logcumsumexp", input, dim)
    if not input.dtype.is_complex:
        return _like(input, build.scan("logaddexp", x, axis), input.dtype)
    # No Scan joins complex numbers this way, so each round doubles the span that is summed.
    running, length, span = wrap(x), x.shape[axis], 1
    while span < length:
        earlier, later = (running.narrow(axis, start, length - span) for start in (0, span))
        running = cat([running.narrow(axis, 0, span), earlier.logaddexp(later)], axis)
        span *= 2
    return _like(input, running._read(), input.dtype)


@op(out=True, lowering="kernel")
def cummax(input: Tensor, dim: int) -> Any:
    """The running maximum along `dim`, and the last index at which it was seen."""
    return _running_best("cummax", "max", input, dim)


@op(out=True, lowering="kernel")
def cummin(input: Tensor, dim: int) -> Any:
    """The running minimum along `dim`, and the last index at which it was seen."""
    return _running_best("cummin", "min", input, dim)


def _running_best(name: str, combiner: str, input: Tensor, dim: int) -> Any:
    require_kind(name, input.dtype, "buif", NotImplementedError)
    x, axis = along(name, input, dim)
    x = build.cast(x, dtypes.uint8) if x.dtype is dtypes.bool_ else x
    best = build.scan(combiner, x, axis)
    is_record = apply("eq", x, best)
    if x.dtype.kind == "f":
        is_record = apply("or", is_record, is_nan(x))
    indices = last_marked(is_record, axis)
    return named_result(name, "values", "indices")(
        _like(input, best, input.dtype), _like(input, indices, dtypes.int64)
    )


def last_marked(marks: Node, axis: int) -> Node:
    """For each element, the index of the nearest true one at or before it, or else 0."""
    zero = build.literal(0, dtypes.int64)
    return build.scan("max", apply("where", marks, positions(marks.shape, axis), zero), axis)


@op(out="casts")
def diff(
    input: Tensor,
    n: int = 1,
    dim: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> Tensor:
    """Each element less the one before it along `dim`, taken `n` times."""
    n = as_int("diff", n, "n")
    if input.ndim == 0:
        raise RuntimeError("diff(): the input must have at least one dimension")
    if n < 0:
        raise RuntimeError(f"diff(): the order n must be non-negative, but got {n}")
    axis = normalize_dim("diff", dim, input.ndim)
    if n == 0:
        return input.clone()
    parts = [part for part in (prepend, input, append) if part is not None]
    result = cat(parts, axis) if len(parts) > 1 else input.clone()
    for _ in range(min(n, result.shape[axis])):
        earlier, later = (result.narrow(axis, start, result.shape[axis] - 1) for start in (0, 1))
        result = later != earlier if result.dtype is dtypes.bool_ else later - earlier
    return result
