"""The table of the NumPy functions that record nodes.

An entry has NumPy's signature, less the arguments that it does not support. If it raises, for such
an argument or for any other reason, NumPy takes the call.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

import lazyt as lt
from lazyt.core.tensor import Tensor
from lazyt.interop import ufuncs
from lazyt.interop.operands import as_tensor, promoted, promoted_arrays, require, stored
from lazyt.interop.reductions import METHODS, REDUCTIONS
from lazyt.interop.shapes import SHAPES


def record_function(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    require(function in FUNCTIONS)
    try:
        return FUNCTIONS[function](*args, **kwargs)
    except AttributeError as error:  # the tensor was not where the entry expects it
        raise NotImplementedError from error


def record_ufunc(ufunc: Any, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if method == "__call__" and not options:
        result = ufuncs.scalar_on_the_left(ufunc, *inputs)
        return ufuncs.apply(ufunc, *inputs) if result is None else result
    options = dict(options)
    (out,) = options.pop("out", (None,))
    require(out is None or isinstance(out, Tensor))
    if method == "__call__":
        return stored(ufuncs.apply(ufunc, *inputs, **options), out)
    if method == "outer":
        a, b = map(as_tensor, inputs)
        require(ufunc.signature is None)
        return stored(ufuncs.apply(ufunc, a.reshape(a.shape + (1,) * b.ndim), b, **options), out)
    options = {key: each for key, each in options.items() if key != "dtype" or each is not None}
    return record_function(METHODS.get((ufunc, method)), inputs, {"axis": 0, "out": out} | options)


def _where(condition: Any, x: Any, y: Any, /) -> Tensor:
    return lt.where(as_tensor(condition) != 0, *promoted(x, y))


def _clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, **bounds: Any) -> Tensor:
    require(not bounds or (a_min is None and a_max is None and bounds.keys() <= {"min", "max"}))
    given = {"min": a_min, "max": a_max} | bounds
    given = {name: bound for name, bound in given.items() if bound is not None}
    x, *limits = promoted(as_tensor(a), *given.values())
    return stored(x.clamp(**dict(zip(given, limits, strict=True))), out)


def _round(a: Tensor, decimals: int = 0, out: Any = None) -> Tensor:
    require(decimals == 0 or a.dtype in (lt.float32, lt.float64))
    return stored(a.round(decimals=decimals) if decimals else a.round(), out)


def _isclose(
    a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    x, y, _ = promoted(a, b, 1.0)
    return lt.isclose(x, y, rtol, atol, equal_nan)


def _nan_to_num(x: Tensor, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Tensor:
    return x.nan_to_num(nan, posinf, neginf)


def _diff(a: Tensor, n: int = 1, axis: int = -1) -> Tensor:
    return a.diff(n, axis)


def _dot(a: Any, b: Any) -> Tensor:
    x, y = promoted_arrays([a, b])
    if not x.ndim or not y.ndim:
        return x * y
    return _tensordot(x, y, ([-1], [max(y.ndim - 2, 0)]))


def _inner(a: Any, b: Any, /) -> Tensor:
    return _tensordot(a, b, ([-1], [-1]))


def _tensordot(a: Any, b: Any, axes: Any = 2) -> Tensor:
    x, y = promoted_arrays([a, b])
    if isinstance(axes, int):
        axes = (range(-axes, 0), range(axes))
    mine, theirs = [np.ravel(each).astype(int).tolist() for each in axes]
    require([x.shape[axis] for axis in mine] == [y.shape[axis] for axis in theirs])
    return lt.tensordot(x, y, (mine, theirs))


def _flat_product(multiply: Callable[[Tensor, Tensor], Tensor]) -> Callable[[Any, Any], Tensor]:
    return lambda a, b: multiply(*[each.reshape(-1) for each in promoted_arrays([a, b])])


def _einsum(subscripts: Any, *operands: Any, optimize: Any = False) -> Tensor:
    require(isinstance(subscripts, str))
    tensors = promoted_arrays(operands)
    return lt.einsum(subscripts, *tensors).to(tensors[0].dtype)


def _trace(a: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    return REDUCTIONS[np.sum](a.diagonal(offset, axis1, axis2), -1)


def _sort(a: Tensor, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
    require(a.ndim and kind in (None, "stable", "mergesort", "quicksort", "heapsort"))
    return a.reshape(-1).sort(stable=True) if axis is None else a.sort(axis, stable=True)


def _full_like(a: Tensor, fill_value: Any, dtype: Any = None) -> Tensor:
    return lt.empty_like(as_tensor(a, dtype)).copy_(
        as_tensor(fill_value, a.dtype.numpy if dtype is None else dtype)
    )


def _result_type(*operands: Any) -> np.dtype[Any]:
    return np.result_type(*[x.dtype.numpy if isinstance(x, Tensor) else x for x in operands])


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **REDUCTIONS,
    **SHAPES,
    np.where: _where,
    np.clip: _clip,
    np.round: _round,
    np.around: _round,
    np.isclose: _isclose,
    np.nan_to_num: _nan_to_num,
    np.real: lambda val: val.real,
    np.imag: lambda val: val.imag if val.is_complex() else lt.zeros_like(val),
    np.diff: _diff,
    np.dot: _dot,
    np.inner: _inner,
    np.vdot: _flat_product(lt.vdot),
    np.outer: _flat_product(lt.outer),
    np.tensordot: _tensordot,
    np.einsum: _einsum,
    np.trace: _trace,
    np.sort: lambda *args, **kwargs: _sort(*args, **kwargs).values,
    np.argsort: lambda *args, **kwargs: _sort(*args, **kwargs).indices,
    np.full_like: _full_like,
    np.zeros_like: lambda a, dtype=None: _full_like(a, 0, dtype),
    np.ones_like: lambda a, dtype=None: _full_like(a, 1, dtype),
    np.empty_like: lambda prototype, dtype=None: _full_like(prototype, 0, dtype),
    np.astype: lambda x, dtype, /: as_tensor(x, dtype).clone(),
    np.result_type: _result_type,
    np.iscomplexobj: lambda x: x.is_complex(),
    np.isrealobj: lambda x: not x.is_complex(),
}
