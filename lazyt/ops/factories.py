"""Tensors made from a size. They are formulas, and cost no memory until they are stored."""

import math
from typing import Any, Unpack

from lazyt.core.arguments import are_plain_ints, as_int, as_shape
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Axes, Shape, build
from lazyt.ir.graph import formula as f
from lazyt.ir.graph.formula import Term
from lazyt.ops.machinery.define import factory, op
from lazyt.ops.machinery.options import Options, Sizes, like, resolve, sized
from lazyt.ops.machinery.pointwise import require_kind
from lazyt.ops.machinery.promotion import (
    Operand,
    as_number,
    checked_operand,
    compute_dtype,
    float_dtype,
    operand,
    result_type,
    scalar_dtype,
)


def _filled(name: str, value: Operand, shape: Shape, dtype: DType, order: Axes | None) -> Tensor:
    if isinstance(value, Tensor) and value.ndim:
        raise TypeError(f"{name}(): fill_value must be a number or a 0-d tensor, not {value.shape}")
    fill = build.apply("copy", checked_operand(name, value, dtype))
    return wrap(build.expand(fill, shape), order)


@factory
def zeros(*sizes: Sizes, size: Sizes | None = None, **options: Unpack[Options]) -> Tensor:
    """A tensor of zeros."""
    return _filled("zeros", 0, *sized("zeros", sizes, size, options))


@factory
def ones(*sizes: Sizes, size: Sizes | None = None, **options: Unpack[Options]) -> Tensor:
    """A tensor of ones."""
    return _filled("ones", 1, *sized("ones", sizes, size, options))


@factory
def empty(*sizes: Sizes, size: Sizes | None = None, **options: Unpack[Options]) -> Tensor:
    """A tensor whose values are unspecified."""
    return _filled("empty", 0, *sized("empty", sizes, size, options))


@factory
def full(size: Sizes, fill_value: Operand, **options: Unpack[Options]) -> Tensor:
    """A tensor of one value, whose kind decides the default dtype."""
    if isinstance(fill_value, Tensor):
        default = scalar_dtype({"b": True, "f": 0.0, "c": 0j}.get(fill_value.dtype.kind, 0))
    else:
        default = scalar_dtype(fill_value)
    return _filled("full", fill_value, *sized("full", (), size, options, default))


@op(method=False)
def zeros_like(input: Tensor, **options: Unpack[Options]) -> Tensor:
    """Zeros with the shape, dtype and memory order of `input`."""
    return _filled("zeros_like", 0, *like("zeros_like", input, options))


@op(method=False)
def ones_like(input: Tensor, **options: Unpack[Options]) -> Tensor:
    """Ones with the shape, dtype and memory order of `input`."""
    return _filled("ones_like", 1, *like("ones_like", input, options))


@op(method=False)
def empty_like(input: Tensor, **options: Unpack[Options]) -> Tensor:
    """Unspecified values with the shape, dtype and memory order of `input`."""
    return _filled("empty_like", 0, *like("empty_like", input, options))


@op(method=False)
def full_like(input: Tensor, fill_value: Operand, **options: Unpack[Options]) -> Tensor:
    """One value, with the shape, dtype and memory order of `input`."""
    return _filled("full_like", fill_value, *like("full_like", input, options))


@op(function=False)
def new_zeros(
    input: Tensor, *sizes: Sizes, size: Sizes | None = None, **options: Unpack[Options]
) -> Tensor:
    """Zeros of this tensor's dtype."""
    return _filled("new_zeros", 0, *sized("new_zeros", sizes, size, options, input.dtype))


@op(function=False)
def new_ones(
    input: Tensor, *sizes: Sizes, size: Sizes | None = None, **options: Unpack[Options]
) -> Tensor:
    """Ones of this tensor's dtype."""
    return _filled("new_ones", 1, *sized("new_ones", sizes, size, options, input.dtype))


@op(function=False)
def new_empty(
    input: Tensor, *sizes: Sizes, size: Sizes | None = None, **options: Unpack[Options]
) -> Tensor:
    """Unspecified values of this tensor's dtype."""
    return _filled("new_empty", 0, *sized("new_empty", sizes, size, options, input.dtype))


@op(function=False)
def new_full(input: Tensor, size: Sizes, fill_value: Operand, **options: Unpack[Options]) -> Tensor:
    """One value, of this tensor's dtype."""
    return _filled("new_full", fill_value, *sized("new_full", (), size, options, input.dtype))


@factory
def eye(n: int, m: int | None = None, **options: Unpack[Options]) -> Tensor:
    """An `n` by `m` matrix with ones on its diagonal and zeros elsewhere."""
    rows, columns = as_shape("eye", (n, n if m is None else m))
    places = dtypes.int32 if max(rows, columns) < 1 << 31 else dtypes.int64  # more lanes
    row, column = (build.cast(build.iota(*shape), places) for shape in [(rows, 1), (1, columns)])
    diagonal = build.apply("eq", row, column)
    return wrap(build.cast(diagonal, resolve("eye", options)))


@op(method=False, out="is filled")
def arange(
    start: Operand | None = None,
    end: Operand | None = None,
    step: Operand = 1,
    **options: Unpack[Options],
) -> Tensor:
    """The numbers from `start` up to but not including `end`. `arange(n)` starts at 0."""
    if end is None:
        start, end = None, start
    numbers: Any = (0 if start is None else start, end, step)
    if not (whole := are_plain_ints(numbers)):
        numbers = [as_number("arange", each) for each in numbers]
        whole = all(isinstance(each, int) for each in numbers)
    first, last, stride = numbers
    dtype = resolve("arange", options, dtypes.int64 if whole else None)
    require_kind("arange", dtype, "uif")
    if not whole and any(isinstance(x, complex) or not math.isfinite(x) for x in numbers):
        raise RuntimeError(f"arange: unsupported range: {first} -> {last} in steps of {stride}")
    if stride == 0:
        raise RuntimeError("arange: step must be nonzero")
    if (last - first) * stride < 0:
        raise RuntimeError(
            f"arange: upper bound {last} and lower bound {first} inconsistent with step {stride}"
        )
    if dtype is dtypes.int64:  # torch truncates the arguments before it counts
        first, last, stride, whole = int(first), int(last), int(stride), True
        if stride == 0:
            raise ValueError(f"arange: step must be nonzero, and {step} is 0 in {dtype}")
    count = -((first - last) // stride) if whole else (last - first) / stride
    if count >= 1 << 63:
        raise RuntimeError(f"arange: invalid size, possible overflow: {count} elements")
    exact = dtypes.int64 if whole or dtype.kind != "f" else dtypes.float64
    values = build.cast(build.iota(math.ceil(count)), exact)
    if stride != 1:
        values = build.apply("mul", values, operand(stride, exact))
    if start is not None:
        values = build.apply("add", values, operand(first, exact))
    return wrap(build.cast(values, dtype))


@op(method=False, out="is filled")
def linspace(start: Operand, end: Operand, steps: int, **options: Unpack[Options]) -> Tensor:
    """`steps` evenly spaced numbers from `start` to `end`, both included."""
    first, last, steps, dtype = _spacing("linspace", start, end, steps, options)
    if dtype.kind in "ui":
        first, last = int(first), int(last)
    exact = compute_dtype(dtype) if dtype.kind in "fc" else dtypes.float64
    return wrap(_evenly(first, last, steps, exact).to(dtype).node)


@op(method=False, out="is filled")
def logspace(
    start: Operand, end: Operand, steps: int, base: float = 10.0, **options: Unpack[Options]
) -> Tensor:
    """`base` to the power of each number of `linspace(start, end, steps)`."""
    first, last, steps, dtype = _spacing("logspace", start, end, steps, options)
    if dtype.kind in "ui":
        first, last = int(first), int(last)
    exact = dtypes.complex128 if dtype.kind == "c" else dtypes.float64
    exponents = _evenly(first, last, steps, exact)
    return wrap(f.power(exponents.const(as_number("logspace", base)), exponents).to(dtype).node)


def _spacing(
    name: str, start: Operand, end: Operand, steps: int, options: Options
) -> tuple[Any, Any, int, DType]:
    if any(isinstance(each, Tensor) and each.ndim for each in (start, end)):
        raise RuntimeError(f"{name} only supports 0-dimensional start and end tensors")
    first, last, steps = as_number(name, start), as_number(name, end), as_int(name, steps, "steps")
    if steps < 0:
        raise RuntimeError(f"{name}: number of steps must be non-negative, but is {steps}")
    inferred = float_dtype(result_type(first, last))
    dtype = resolve(name, options, inferred)
    if inferred.kind == "c" and dtype.kind != "c":
        raise RuntimeError(f"{name}: inferred dtype {inferred} can't be safely cast to {dtype}")
    if steps > 1:
        require_kind(name, dtype, "uifc")
    return first, last, steps, dtype


def _evenly(first: Any, last: Any, steps: int, dtype: DType) -> Term:
    if dtype.kind == "c":
        parts = [(first.real, last.real), (first.imag, last.imag)]
        return f.from_parts(*[_evenly(*ends, steps, dtype.to_real()) for ends in parts])
    # The second half counts back from the end, so that both ends are exact.
    index = Term(build.iota(steps))
    early = index < index.const(max(steps // 2, 1))
    count = f.where(early, index, index - index.const(steps - 1)).to(dtype)
    origin = f.where(early, count.const(first), count.const(last))
    step = (last - first) / (steps - 1) if steps > 1 else 0
    return f.scalar_op("fma")(count, count.const(step), origin)
