"""NumPy's reductions and scans, with its signatures and result dtypes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

import lazyt as lt
from lazyt.core.tensor import Tensor
from lazyt.interop.operands import as_tensor, require, stored

Recorder = Callable[..., Any]


def _axes(x: Tensor, axis: Any) -> tuple[int, ...] | None:
    if axis is None:
        return None
    require(axis != ())  # which means no axis to NumPy, and all of them to torch
    return normalize_axis_tuple(axis, x.ndim)


def _for_total(a: Any, dtype: Any) -> Tensor:
    """Sums widen integers. For uint8 that means uint64, which only NumPy has."""
    x = as_tensor(a)
    widened = {"b": np.int64, "i": np.int64, "u": np.uint64}.get(x.dtype.kind)
    return as_tensor(x, widened if dtype is None else dtype)


def _for_average(a: Any, dtype: Any) -> Tensor:
    x = as_tensor(a)
    return as_tensor(x, np.float64 if dtype is None and x.dtype.kind in "bui" else dtype)


def _accumulation(reduce: Recorder, convert: Callable[[Any, Any], Tensor]) -> Recorder:
    def record(
        a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
    ) -> Tensor:
        require(out is None or dtype is not None)  # NumPy would accumulate in the dtype of `out`
        x = convert(a, dtype)
        return stored(reduce(x, _axes(x, axis), bool(keepdims), dtype=x.dtype), out)

    return record


def _selection(reduce: Recorder, of_truth: bool = False) -> Recorder:
    def record(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Tensor:
        x = as_tensor(a) != 0 if of_truth else as_tensor(a)
        return stored(reduce(x, _axes(x, axis), bool(keepdims)), out)

    return record


def _position(find: Recorder) -> Recorder:
    def record(a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> Tensor:
        x = as_tensor(a)
        axis = None if axis is None else normalize_axis_index(axis, x.ndim)
        return stored(find(x.byte() if x.dtype is lt.bool else x, axis, bool(keepdims)), out)

    return record


def _spread(measure: Recorder) -> Recorder:
    def record(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        correction: float | None = None,
    ) -> Tensor:
        require(out is None and (correction is None or ddof == 0))
        require(dtype is None or as_tensor(a).dtype.kind != "c")
        x = _for_average(a, dtype)
        lost = ddof if correction is None else correction
        return measure(x, _axes(x, axis), keepdim=bool(keepdims), correction=lost)

    return record


def _running(scan: Recorder) -> Recorder:
    def record(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Tensor:
        require(out is None or dtype is not None)
        x = _for_total(a, dtype)
        x, axis = (x.reshape(-1), 0) if axis is None else (x, normalize_axis_index(axis, x.ndim))
        return stored(scan(x, axis, dtype=x.dtype), out)

    return record


def _count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    return REDUCTIONS[np.sum](as_tensor(a) != 0, axis, keepdims=keepdims)


def _ptp(a: Any, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    high, low = (REDUCTIONS[each](a, axis, keepdims=keepdims) for each in (np.max, np.min))
    return high - low


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Tensor:
    x = _for_average(x, None)
    axes = _axes(x, axis)
    rank = x.ndim if axes is None else len(axes)
    is_euclidean = ord is None and (axes is None or rank <= 2)
    require(is_euclidean or (rank == 1 and not isinstance(ord, str)))
    return lt.linalg.vector_norm(x, 2 if ord is None else ord, axes, bool(keepdims))


REDUCTIONS: dict[Any, Recorder] = {
    np.sum: _accumulation(lt.sum, _for_total),
    np.nansum: _accumulation(lt.nansum, _for_total),
    np.prod: _accumulation(lt.prod, _for_total),
    np.mean: _accumulation(lt.mean, _for_average),
    np.nanmean: _accumulation(lt.nanmean, _for_average),
    **dict.fromkeys([np.max, np.amax], _selection(lt.amax)),
    **dict.fromkeys([np.min, np.amin], _selection(lt.amin)),
    np.any: _selection(lt.any, of_truth=True),
    np.all: _selection(lt.all, of_truth=True),
    np.argmax: _position(lt.argmax),
    np.argmin: _position(lt.argmin),
    np.var: _spread(lt.var),
    np.std: _spread(lt.std),
    np.cumsum: _running(lt.cumsum),
    np.cumprod: _running(lt.cumprod),
    np.count_nonzero: _count_nonzero,
    np.ptp: _ptp,
    np.linalg.norm: _norm,
}

# The function that each of these ufunc methods amounts to.
METHODS: dict[tuple[Any, str], Any] = {
    (np.add, "reduce"): np.sum,
    (np.multiply, "reduce"): np.prod,
    (np.maximum, "reduce"): np.max,
    (np.minimum, "reduce"): np.min,
    (np.logical_or, "reduce"): np.any,
    (np.logical_and, "reduce"): np.all,
    (np.add, "accumulate"): np.cumsum,
    (np.multiply, "accumulate"): np.cumprod,
}
