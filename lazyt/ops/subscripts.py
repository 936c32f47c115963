"""`x[i, a:b]` and `x[i, a:b] = y` as loops use them, at offsets and sizes never seen before.

Such a view of memory is worked out from strides alone. All else is left to indexing.py.
"""

from functools import wraps
from typing import Any

import numpy as np

from lazyt.core import limits, observer, tags
from lazyt.core.arguments import PACKAGE
from lazyt.core.elements import CELLS
from lazyt.core.layout import Layout, base_layout
from lazyt.core.storage import BUSY
from lazyt.core.tags import EARLIER_VIEWS, tag
from lazyt.core.tensor import Tensor
from lazyt.ir import dtypes, graph
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, build
from lazyt.ops import indexing
from lazyt.ops.machinery.fast_paths import EXACT_INTEGERS
from lazyt.ops.machinery.folding import number_of
from lazyt.ops.machinery.indices import OutOfRangeError

_IN_MEMORY = frozenset({graph.Buffer, graph.Update, graph.Scatter})  # now, or when it is read
_get, _set = indexing.getitem.__wrapped__, indexing.setitem.__wrapped__  # type: ignore[attr-defined]
_NUMPY_INTEGERS = (np.int64, np.int32)
_new = object.__new__


def _indexed(layout: Layout, index: Any) -> Layout | None:
    """None unless the index is right, and is made of ints, slices, None and an ellipsis."""
    shape = layout.shape
    if type(index) is int:
        return layout.row(index % shape[0]) if shape and -shape[0] <= index < shape[0] else None
    strides, offset, axis = layout.strides, layout.offset, 0
    sizes: tuple[int, ...] = ()
    steps: tuple[int, ...] = ()
    try:
        for item in index if type(index) is tuple else (index,):
            if type(item) is int and 0 <= item < shape[axis]:
                offset += item * strides[axis]
            elif type(item) is slice:
                start, stop, step = item.indices(shape[axis])
                stride = strides[axis]
                if step == 1 and start < stop:
                    sizes += (stop - start,)
                    steps += (stride,)
                elif 0 < step < stop - start:
                    sizes += ((stop - start - 1) // step + 1,)
                    steps += (step * stride,)
                else:
                    return None
                if start:
                    offset += start * stride
            elif item is None:
                sizes += (1,)
                steps += (shape[axis] * strides[axis] if axis < len(shape) else 1,)
                continue
            elif type(item) is int or _is_position(item):
                item, n = item if type(item) is int else item.item(), shape[axis]
                if not -n <= item < n:
                    return None
                offset += item % n * strides[axis]
            elif item is ... and type(index) is tuple and (rest := _after_ellipsis(index)) >= 0:
                skipped = slice(axis, len(shape) - rest)
                if skipped.stop < axis:
                    return None
                sizes, steps, axis = sizes + shape[skipped], steps + strides[skipped], skipped.stop
                continue
            else:
                return None
            axis += 1
    except OutOfRangeError:  # from computing a position. A write that has failed raises only once
        raise
    except (IndexError, TypeError):
        return None
    if axis < len(shape):
        sizes, steps = sizes + shape[axis:], steps + strides[axis:]
    base = base_layout(sizes, steps, layout.dtype, layout.conj)
    return base.at(offset) if offset else base


def _after_ellipsis(index: tuple[Any, ...]) -> int:
    """How many axes the items after it take, or -1 if there is a second one."""
    count = 0
    for item in index[::-1]:
        if item is ...:
            return count if sum([each is ... for each in index]) == 1 else -1
        count += item is not None
    return -1


def _is_position(index: Any) -> bool:
    if type(index) is not Tensor:
        return type(index) in _NUMPY_INTEGERS
    return index._layout.dtype is dtypes.int64 and not index._layout.shape


@wraps(indexing.getitem)
def _getitem(input: Tensor, index: Any) -> Tensor:
    caller = tags.frame(1)
    storage = input._get_storage() if input._node else input._storage
    layout = _indexed(input._layout, index) if type(storage.node.op) in _IN_MEMORY else None
    if layout is None:
        return tag(_get(input, index), "__getitem__", caller, input)
    view = _new(Tensor)
    view._layout = layout
    view._node = view._views = None
    view._storage = storage
    code, earlier = caller.f_code, input._tags
    if PACKAGE in code.co_filename:
        view._tags = earlier
    else:
        note = ("__getitem__", code, caller.f_lasti, layout)
        view._tags = note + earlier[:EARLIER_VIEWS] if earlier else note
    return view


@wraps(indexing.setitem)
def _setitem(input: Tensor, index: Any, value: Any) -> None:
    layout, kind = _indexed(input._layout, index), type(value)
    if layout is not None and layout.numel and not layout.is_broadcast:
        storage = input._get_storage() if input._node else input._storage
        is_alike = kind is Tensor and value._layout.dtype is layout.dtype
        is_alike = is_alike and value._layout.shape == layout.shape
        is_alias = is_alike and not value._node and value._storage is storage
        if is_alias and value._layout.offset == layout.offset and value._layout.base is layout.base:
            return  # `x[i] += y` has already written
        if not layout.shape and (storage.partial_writes >= BUSY or storage._shared):
            number = _at_hand(value, layout, is_alike)
            if number is not None and storage.write_number(layout, number):
                return
        if new := (value._node or value._read()) if is_alike else _filling(value, layout):
            storage.write(layout, new)
            caller, node = tags.frame(1), storage.node
            if node.origin is None:  # the commonest case of `tag`, without a call's cost
                node.origin = ("__setitem__", caller.f_code, caller.f_lasti, input._layout)
            return
    _set(input, index, value)
    tag(input, "__setitem__", tags.frame(1), input)


def _at_hand(value: Any, layout: Layout, is_alike: bool) -> Any:
    """The number to store, if it needs neither a plan nor a check."""
    dtype = layout.dtype
    if dtype not in CELLS or layout.conj or observer.active or limits.depth_limit < 0:
        return None
    if is_alike:
        return number_of(value)
    return value if _is_modest(value, dtype) else None


def _filling(value: Any, layout: Layout) -> Node | None:
    is_modest = _is_modest(value, layout.dtype)
    return build.expand(build.const(value, layout.dtype), layout.shape) if is_modest else None


def _is_modest(value: Any, dtype: DType) -> bool:
    """Whether it is a Python number that the dtype holds, with no check."""
    if type(value) is float:
        return dtype is dtypes.float64 or (dtype is dtypes.float32 and abs(value) < 3e38)
    if type(value) is int:
        most = 1 << 30 if dtype.itemsize == 4 else EXACT_INTEGERS if dtype.itemsize == 8 else 127
        return abs(value) <= most
    return type(value) is bool


Tensor.__getitem__, Tensor.__setitem__ = _getitem, _setitem  # type: ignore[method-assign, assignment]
