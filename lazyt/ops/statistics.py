"""Variance and standard deviation."""

import warnings
from typing import Any

from lazyt.core.tensor import Tensor
from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Axes, Node, build
from lazyt.ir.graph.build import apply
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.machinery.reducing import (
    Dims,
    Reduction,
    reduction_of,
    require_kind,
    squared_magnitude,
)


@op(out="casts")
def var(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """The sum of squared deviations over `dim`, divided by their count less `correction` (1)."""
    over, correction = _sample("var", input, dim, unbiased, keepdim, correction)
    return over.result(_spread(input, over.axes, correction, False), input.dtype.to_real())


@op(out="casts")
def std(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """The square root of `var`."""
    over, correction = _sample("std", input, dim, unbiased, keepdim, correction)
    return over.result(_spread(input, over.axes, correction, True), input.dtype.to_real())


@op(method=False)
def var_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    """`var` and `mean` together."""
    over, correction = _sample("var_mean", input, dim, unbiased, keepdim, correction)
    mean, squares = moments(input._read(), over)
    variance = _variance(squares, over.length - correction, input.dtype)
    return over.result(variance, input.dtype.to_real()), over.result(mean, input.dtype)


@op(method=False)
def std_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    """`std` and `mean` together."""
    over, correction = _sample("std_mean", input, dim, unbiased, keepdim, correction)
    mean, squares = moments(input._read(), over)
    variance = _variance(squares, over.length - correction, input.dtype)
    deviation = over.result(apply("sqrt", variance), input.dtype.to_real())
    return deviation, over.result(mean, input.dtype)


def _sample(
    name: str, input: Tensor, dim: Any, unbiased: bool | None, keepdim: bool, correction: Any
) -> tuple[Reduction, float]:
    """What is reduced, and by how much its degrees of freedom fall short of its length."""
    require_kind(name, input.dtype, "fc")
    if isinstance(dim, bool):  # the overload `var(input, unbiased)`
        dim, unbiased = None, dim
    if correction is None:
        correction = 1 if unbiased is None else int(unbiased)
    elif unbiased is not None:
        raise TypeError(f"{name}(): give either `unbiased` or `correction`, not both")
    over = reduction_of(name, input, dim, keepdim)
    if over.length <= float(correction):
        warnings.warn(
            f"{name}(): degrees of freedom is <= 0 ({over.length} elements less {correction})",
            stacklevel=4,
        )
    return over, float(correction)


@recipe(tensors=1)
def _spread(input: Tensor, axes: Axes, correction: float, is_root: bool) -> Node:
    over = reduction_of("var", input, axes)
    mean, squares = moments(input._read(), over)
    if input.dtype is dtypes.float32 and mean.size == 1:
        squares = _about_rounded_mean(mean, squares, over.length)
    variance = _variance(squares, over.length - correction, input.dtype)
    return build.cast(apply("sqrt", variance) if is_root else variance, input.dtype.to_real())


def _variance(squares: Node, freedom: float, dtype: DType) -> Node:
    freedom = max(freedom, 0)
    if freedom and dtype.to_real() is not dtypes.float64:  # its rounding is far too fine to show
        return apply("mul", squares, build.const(1 / freedom, dtypes.float64))
    return apply("div", squares, build.const(freedom, dtypes.float64))


def _about_rounded_mean(mean: Node, squares: Node, count: int) -> Node:
    """The squared deviations from the float32 mean, which torch uses if it has only one result."""
    rounding = apply("sub", mean, build.cast(build.cast(mean, dtypes.float32), mean.dtype))
    excess = apply("mul", squared_magnitude(rounding), build.const(count, mean.dtype))
    return apply("add", squares, excess)


def moments(x: Node, over: Reduction) -> tuple[Node, Node]:
    """The mean and the sum of squared deviations from it, in double precision."""
    wide = build.cast(x, dtypes.complex128 if x.dtype.is_complex else dtypes.float64)
    if wide is x or x.dtype.is_complex or over.length == 0:
        mean = over.mean(wide)
        deviations = apply("sub", wide, over.spread(mean))
        return mean, over.combine("add", squared_magnitude(deviations))

    # One pass is enough: measured from one of the elements, the sums cancel by at most a factor
    # of their count, and float64 has that many bits to spare.
    first = x
    for axis in over.axes:
        first = build.slice_axis(first, axis, 0, 1)
    first = build.cast(first, wide.dtype)
    offsets = apply("sub", wide, first)
    total = over.combine("add", offsets)
    mean_offset = apply("mul", total, build.const(1 / over.length, wide.dtype))
    squares = over.combine("add", squared_magnitude(offsets))
    squares = apply("sub", squares, apply("mul", total, mean_offset))
    mean = apply("add", build.reshape(first, total.shape), mean_offset)
    return mean, apply("max", squares, build.literal(0, wide.dtype))
