"""Reductions and scans, with NumPy's signatures and result dtypes."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

import lazyt as lt
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Axes, build
from lazyt.ir.scalar_ops import identity
from lazyt.numpy.dispatch import NO_VALUE, implements
from lazyt.numpy.elementwise import apply
from lazyt.numpy.operands import (
    RELEASE,
    along,
    cast,
    constant,
    dtype_for,
    plain,
    require,
    stored,
    tensor_of,
    truth,
)


def _added(x: Tensor, *over: Any) -> Tensor:
    return x.sum(*over) if x.dtype.kind == "f" else x.sum(*over, dtype=x.dtype)


# The op that reduces as each ufunc does, and the name of its way to combine two elements.
_REDUCERS: dict[Any, tuple[Callable[..., Tensor], str]] = {
    np.add: (_added, "add"),
    np.multiply: (lambda x, *over: x.prod(*over, dtype=x.dtype), "mul"),
    np.maximum: (lt.amax, "max"),
    np.minimum: (lt.amin, "min"),
    np.logical_or: (lt.any, "max"),
    np.logical_and: (lt.all, "min"),
}
_WIDENED = {"b": dtypes.int64, "i": dtypes.int64, "u": dtypes.uint64}


def axes_of(x: Tensor, axis: Any) -> Axes:
    """At least one: to torch's ops, no axes would mean all of them."""
    if axis is None:
        return tuple(range(len(x._layout.shape)))
    if type(axis) is int:
        return (normalize_axis_index(axis, x.ndim),)
    require(type(axis) not in (list, bool))
    axes = normalize_axis_tuple(axis, x.ndim)
    require(axes or not x.ndim)
    return axes


def _length(x: Tensor, axes: Axes) -> int:
    return math.prod([x._layout.shape[axis] for axis in axes])


def _accumulator(ufunc: Any, x: Tensor, dtype: Any) -> DType:
    if ufunc in (np.logical_or, np.logical_and):
        require(dtype is None or dtype_for(dtype) is dtypes.bool_)
        return dtypes.bool_
    if dtype is not None:
        return dtype_for(dtype)
    return _WIDENED.get(x.dtype.kind, x.dtype) if ufunc in (np.add, np.multiply) else x.dtype


def _mask(where: Any, x: Tensor) -> Tensor:
    mask = tensor_of(where)
    require(mask.dtype is dtypes.bool_ and mask.ndim <= x.ndim)
    return mask.expand(x.shape)


def reduce(
    ufunc: Any,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = NO_VALUE,
    where: Any = True,
) -> Any:
    """`ufunc.reduce`."""
    (reducer, combiner), x = _REDUCERS[ufunc], tensor_of(array)
    x = cast(x, _accumulator(ufunc, x, dtype))
    if where is not True:
        require(initial is not NO_VALUE or ufunc.identity is not None)
        x = lt.where(_mask(where, x), x, wrap(build.literal(identity(combiner, x.dtype), x.dtype)))
    result = reducer(x, axes_of(x, axis), bool(keepdims))
    if initial is not NO_VALUE:
        require(initial is not None and np.ndim(initial) == 0)
        result = apply(ufunc, constant(plain(initial), x.dtype), result)
    return stored(result, out)


def accumulate(ufunc: Any, array: Any, axis: int = 0, dtype: Any = None, out: Any = None) -> Any:
    """`ufunc.accumulate`."""
    x = tensor_of(array)
    x, axis = cast(x, _accumulator(ufunc, x, dtype)), normalize_axis_index(axis, x.ndim)
    require(x.dtype not in dtypes.HALVES)  # NumPy rounds at every step
    if ufunc in (np.add, np.multiply):
        return stored((x.cumsum if ufunc is np.add else x.cumprod)(axis, dtype=x.dtype), out)
    return stored((x.cummax if _REDUCERS[ufunc][1] == "max" else x.cummin)(axis).values, out)


def _totalling(ufunc: Any) -> Any:
    def entry(a: Any, axis: Any = None, *args: Any, **kwargs: Any) -> Any:
        return reduce(ufunc, a, axis, *args, **kwargs)

    return entry


def _choosing(ufunc: Any) -> Any:
    def entry(a: Any, axis: Any = None, *args: Any, **kwargs: Any) -> Any:
        require(ufunc.identity is None or (len(args) < 3 and "initial" not in kwargs))
        return reduce(ufunc, a, axis, None, *args, **kwargs)

    return entry


def _running(ufunc: Any) -> Any:
    def entry(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        return accumulate(ufunc, *along(a, axis), dtype, out)

    return entry


def _cumulative(ufunc: Any) -> Any:
    def entry(
        x: Any, /, *, axis: Any = None, dtype: Any = None, include_initial: bool = False
    ) -> Any:
        require(axis is not None or np.ndim(x) < 2)
        x, axis = along(x, axis)
        result = accumulate(ufunc, x, axis, dtype)
        return lt.pad(result, {axis: (1, 0)}, value=ufunc.identity) if include_initial else result

    return entry


def _skipping_nan(entry: Any, neutral: float) -> Any:
    def skipping(a: Any, *args: Any, **kwargs: Any) -> Any:
        x = tensor_of(a)
        return entry(lt.where(x != x, neutral, x) if x.dtype.kind in "fc" else x, *args, **kwargs)

    return skipping


sum = implements(np.sum)(_totalling(np.add))
prod = implements(np.prod)(_totalling(np.multiply))
max = implements(np.max, np.amax, exact=True)(_choosing(np.maximum))
min = implements(np.min, np.amin, exact=True)(_choosing(np.minimum))
implements(np.any, exact=True)(_choosing(np.logical_or))
implements(np.all, exact=True)(_choosing(np.logical_and))
implements(np.cumsum)(_running(np.add))
implements(np.cumprod)(_running(np.multiply))
implements(np.cumulative_sum)(_cumulative(np.add))
implements(np.cumulative_prod)(_cumulative(np.multiply))
implements(np.nansum)(_skipping_nan(sum, 0))
implements(np.nanprod)(_skipping_nan(prod, 1))
implements(np.nancumsum)(_skipping_nan(_running(np.add), 0))
implements(np.nancumprod)(_skipping_nan(_running(np.multiply), 1))


def _nan_extreme(
    entry: Any, neutral: float, a: Any, axis: Any = None, out: Any = None, keepdims: bool = False
) -> Any:
    x = tensor_of(a)
    best = _skipping_nan(entry, neutral)(x, axis, None, keepdims)
    if x.dtype.kind == "f":
        best = lt.where((x == x).any(axes_of(x, axis), bool(keepdims)), best, math.nan)
    return stored(best, out)


implements(np.nanmax)(partial(_nan_extreme, max, -math.inf))
implements(np.nanmin)(partial(_nan_extreme, min, math.inf))


def _position(
    find: Any, a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False
) -> Any:
    x = tensor_of(a)
    axis = None if axis is None else normalize_axis_index(axis, x.ndim)
    return stored(find(x.byte() if x.dtype is dtypes.bool_ else x, axis, bool(keepdims)), out)


implements(np.argmax, exact=True)(partial(_position, lt.argmax))
implements(np.argmin, exact=True)(partial(_position, lt.argmin))


@implements(np.count_nonzero, exact=True)
def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    require(axis is not None or keepdims or RELEASE >= "2.3.0")  # older ones give Python's int
    return sum(truth(a), axis, keepdims=keepdims)


@implements(np.ptp)
def ptp(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Any:
    x = tensor_of(a)
    return stored(
        apply(np.subtract, max(x, axis, None, keepdims), min(x, axis, None, keepdims)), out
    )


def inexact(a: Any, dtype: Any = None) -> Tensor:
    """The operand in the floating-point dtype in which NumPy averages it."""
    x = tensor_of(a)
    if dtype is not None or x._layout.dtype.kind in "bui":
        x = cast(x, dtype_for(dtype))
        require(x.dtype.kind in "fc")
    return x


@implements(np.mean)
def mean(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> Any:
    x = inexact(a, dtype)
    axes = axes_of(x, axis)
    require(_length(x, axes))  # or NumPy warns
    if where is True:
        return stored(x.mean(axes, bool(keepdims)), out)
    require(x.dtype not in dtypes.HALVES)
    mask = _mask(where, x)
    return stored(sum(x, axes, keepdims=keepdims, where=mask) / mask.sum(axes, bool(keepdims)), out)


@implements(np.nanmean)
def nanmean(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
) -> Any:
    x = inexact(a, dtype)
    require(x.numel())
    return stored(x.nanmean(axes_of(x, axis), bool(keepdims)), out)


def _spread(is_root: bool, skips_nan: bool) -> Any:
    def entry(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        correction: float | None = None,
    ) -> Any:
        require(correction is None or ddof == 0)
        x, lost = inexact(a, dtype), ddof if correction is None else correction
        axes = axes_of(x, axis)
        require(x.numel() and _length(x, axes) > lost and (dtype is None or not x.is_complex()))
        require(x.dtype not in dtypes.HALVES and (dtype is None or not np.iscomplexobj(a)))
        if not skips_nan:
            measure = lt.std if is_root else lt.var
            return stored(measure(x, axes, keepdim=bool(keepdims), correction=lost), out)
        require(not x.is_complex())
        is_number, deviations = x == x, x - x.nanmean(axes, True)
        freedom = cast(is_number.sum(axes, bool(keepdims)), x.dtype) - lost
        squares = sum(deviations * deviations, axes, keepdims=keepdims, where=is_number)
        variance = lt.where(freedom > 0, squares / freedom, math.nan)
        return stored(variance.sqrt() if is_root else variance, out)

    return entry


implements(np.var)(_spread(is_root=False, skips_nan=False))
implements(np.std)(_spread(is_root=True, skips_nan=False))
implements(np.nanvar)(_spread(is_root=False, skips_nan=True))
implements(np.nanstd)(_spread(is_root=True, skips_nan=True))


@implements(np.average)
def average(a: Any, axis: Any = None, weights: None = None, *, keepdims: bool = False) -> Tensor:
    require(weights is None and np.size(a))  # NumPy raises if the weights add up to zero
    return mean(a, axis, keepdims=keepdims)


@implements(np.linalg.vector_norm)
def vector_norm(x: Any, /, *, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> Tensor:
    x = inexact(x)
    require(x.dtype not in dtypes.HALVES and x.numel() and not isinstance(ord, str))
    over = axes_of(x, axis), bool(keepdims)
    if ord is None or ord == 2:
        squares = x.square() if x.dtype.kind == "f" else x.real.square() + x.imag.square()
        return squares.sum(*over).sqrt()
    return lt.linalg.vector_norm(x, ord, *over)


@implements(np.linalg.norm)
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Tensor:
    x = inexact(x)
    axes = axes_of(x, axis)
    is_euclidean = ord in (None, "fro") and len(axes) == 2
    if is_euclidean or (ord is None and axis is None) or len(axes) == 1:
        return vector_norm(x, axis=axis, keepdims=keepdims, ord=2 if is_euclidean else ord)
    rows, columns = axes
    require(abs(ord) in (1, math.inf) and x.numel())
    sums = x.abs().sum(rows if abs(ord) == 1 else columns, True)
    return (sums.amax if ord > 0 else sums.amin)(axes, bool(keepdims))


@implements(np.linalg.matrix_norm)
def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: Any = "fro") -> Tensor:
    return norm(x, ord, (-2, -1), keepdims)


@implements(np.trace)
def trace(
    a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None
) -> Any:
    x = tensor_of(a)
    return sum(x.diagonal(offset, *normalize_axis_tuple((axis1, axis2), x.ndim)), -1, dtype, out)


implements(np.linalg.trace)(lambda x, /, *, offset=0, dtype=None: trace(x, offset, -2, -1, dtype))
