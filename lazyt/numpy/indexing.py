"""`x[index]` and `x[index] = value`: NumPy's indices, turned into those that a Tensor takes.

NumPy differs from torch in negative steps, in lists and uint8 (always arrays of positions), and in
counting an integer as an array when it decides where the arrays' dimensions go.
"""

import operator
from typing import Any

import numpy as np

from lazyt.core import limits, observer, tags
from lazyt.core.shared_memory import BORROWING
from lazyt.core.storage import BUSY
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.numpy import direct
from lazyt.numpy.arrays import LAZY, SCALARS, Array, array_of, element, ndarray, result_of, view_of
from lazyt.numpy.direct import SHORT, settle
from lazyt.numpy.dispatch import attempt, tagged
from lazyt.numpy.handover import REFUSALS, flipped, raise_if_deferred
from lazyt.numpy.operands import (
    NUMBERS,
    NUMPY_SCALARS,
    SEQUENCES,
    cast,
    copied,
    require,
    target_of,
    tensor_of,
)
from lazyt.numpy.pieces import LARGEST, SHARE
from lazyt.runtime.lock import LOCK

MOST_CHECKED_AT_ONCE = 4096  # a longer array of positions is checked by the kernel that uses it

_INTEGERS = frozenset({int, *[kind for kind in NUMPY_SCALARS if issubclass(kind, np.integer)]})
_NUMPYS, _DOUBLE, _new = np.ndarray, np.float64, object.__new__
_COMPLEX = frozenset(map(np.dtype, "FD"))
_EVERYTHING = slice(None)
_FEW = 8  # positions in a list
_ELEMENT, _VIEW, _OTHER = range(3)


def _sort_of(index: Any, rank: int) -> int:
    """Whether it picks one element, or is a view that a Tensor would take alike."""
    if type(index) is not tuple:
        if type(index) in _INTEGERS:
            return _ELEMENT if rank == 1 else _VIEW
        index = (index,)
    integers = ellipses = 0
    for item in index:
        kind = type(item)
        if kind in _INTEGERS:
            integers += 1
        elif kind is slice:
            if item.step is not None and (type(item.step) is not int or item.step < 0):
                return _OTHER
        elif item is ...:
            ellipses += 1
        elif item is not None:
            return _OTHER
    if integers == rank == len(index):
        return _ELEMENT
    return _VIEW if ellipses < 2 else _OTHER


def checked_index(item: Any, size: int) -> Tensor:
    """A mask, or int64 positions along an axis. Those that are at hand are checked now."""
    index = tensor_of(item)
    if index.dtype is dtypes.bool_:
        return index
    require(index.dtype.kind in "ui" or (type(item) in (list, tuple) and not index.numel()))
    is_at_hand = type(item) not in LAZY or index.numel() <= MOST_CHECKED_AT_ONCE
    if is_at_hand and index.numel() and index.is_realized and not observer.active:
        positions = index._array()
        require(-size <= int(positions.min()) and int(positions.max()) < size)
    return cast(index, dtypes.int64)


def _normalized(item: Any) -> Any:
    """An int, a slice, None, the ellipsis, or an array that has dimensions."""
    if item is None or item is ... or type(item) in (int, slice):
        return item
    if type(item) in (list, tuple, range) or bool(getattr(item, "ndim", 0)):
        return item if type(item) in LAZY else array_of(tensor_of(item)) if len(item) else item
    require(np.dtype(getattr(item, "dtype", type(item))).kind != "b")
    return operator.index(item)


def _axes_covered(item: Any) -> int:
    if type(item) is ndarray and item.dtype.kind == "b":
        return item.ndim
    return item is not None and item is not ...


def _parse(tensor: Tensor, index: Any) -> tuple[Tensor, tuple[Any, ...]]:
    """The view that the basic parts of an index make, and what a Tensor then takes for the rest."""
    items = [_normalized(item) for item in (index if isinstance(index, tuple) else (index,))]
    shape = tensor._layout.shape
    skipped = len(shape) - sum(map(_axes_covered, items))
    require(skipped >= 0 and sum(item is ... for item in items) < 2)
    basic: list[Any] = []
    array_axes: list[int] = []
    backwards, arrays, places = [], [], []
    source = axis = 0  # in the tensor, and in the view
    for place, item in enumerate(items):
        covered = skipped if item is ... else _axes_covered(item)
        if type(item) is slice:
            taken = range(shape[source])[item]
            if taken.step < 0:
                backwards.append(axis)
                taken = taken[::-1]
            basic.append(slice(taken.start, taken.stop, taken.step) if taken else slice(0))
        elif item is None or item is ... or type(item) is int:
            basic.append(item)
            places += [place] * (type(item) is int)
        else:
            arrays.append(checked_index(item, shape[source]))
            array_axes += range(axis, axis + covered)
            basic += [_EVERYTHING] * covered
            places.append(place)
        source += covered
        axis += 1 if item is None else 0 if type(item) is int else covered
    view = tensor[tuple(basic)]
    view = flipped(view, backwards) if backwards else view
    if not arrays:
        return view, ()
    if places[-1] - places[0] < len(places):
        return view, (*[_EVERYTHING] * array_axes[0], *arrays)
    return view.movedim(array_axes, list(range(len(array_axes)))), tuple(arrays)


def _is_zero_dimensional(item: Any) -> bool:
    return isinstance(item, ndarray) and not item.ndim


def _get(array: ndarray, index: Any) -> Any:
    items = index if isinstance(index, tuple) else (index,)
    is_element = len(items) == array.ndim and all(
        hasattr(x, "__index__") and not getattr(x, "ndim", 0) for x in items
    )
    if is_element and any(type(x) in SCALARS and not x.is_realized for x in items):
        positions = tuple(map(checked_index, items, array.shape))  # as in `x[x.argmax()]`
        require(all(each.dtype is dtypes.int64 for each in positions))
        return array._tensor[tuple([each.reshape(1) for each in positions])].reshape(())
    if is_element:
        return _element(array, tuple(map(_normalized, items)))
    view, rest = _parse(array._tensor, index)
    if rest:
        return view[rest]
    return array_of(copied(view)) if any(map(_is_zero_dimensional, items)) else view_of(array, view)


def getitem(self: ndarray, index: Any) -> Any:
    real = self._real
    if real is None:
        return _lazy_getitem(self, index)
    found = real[index]
    if type(found) is not _NUMPYS:
        return found
    size, base = found.size, found.base
    if size < 2 and not (real.size and found.ndim):  # NumPy misreads an empty lazy mask
        return _lazy_getitem(self, index)
    if base is not real and (base is None or base is not real.base):
        result = direct.kept(found)
    elif self._short is None and (size > SHORT or found.dtype in _COMPLEX):
        return _lazy_getitem(self, index)
    else:
        result = _new(ndarray)
        result._real = result._short = found
        result.base = self if self.base is None else self.base
        result._age, result._writeable = 0, self._writeable
    result._is_piece = size <= LARGEST and (self._is_piece or size * SHARE <= real.size)
    return result


def _lazy_getitem(array: ndarray, index: Any) -> Any:
    tensor, result = array._tensor, None
    layout = tensor._layout
    sort = _sort_of(index, len(layout.shape))
    try:
        if sort == _VIEW:
            view, caller = tensor[index], tags.frame(2)
            note = "getitem", caller.f_code, caller.f_lasti, view._layout
            view._tags = note + tensor._tags[: tags.EARLIER_VIEWS]
            result, size = view_of(array, view), view._layout.numel
            if size > SHORT and not array._age and array._real is None:
                return result
            direct.note_use(array, size)
            result._age = array._age
        elif sort == _ELEMENT:
            return tagged(_element(array, index), "getitem", array)
        elif _is_listed(index) and not tensor._node and tensor._storage.catch_up():
            result = direct.kept(tensor._array()[index])
    except REFUSALS as error:
        raise_if_deferred(error)
        result = None
    if result is None:
        result = tagged(attempt(_get, operator.getitem, (array, index), {}), "getitem", array)
        if type(result) is ndarray and (result.size * SHARE <= layout.numel or array._is_piece):
            direct.note_use(array, result.size or 1)
    if type(result) is ndarray and (size := result.size) <= LARGEST:
        result._is_piece = size * SHARE <= layout.numel or array._is_piece
    return result


def _is_listed(index: Any) -> bool:
    """Whether its only arrays are a few positions in a list, as in `a[[i, j]] = a[[j, i]]`."""
    items = index if type(index) is tuple else (index,)
    lists = [item for item in items if type(item) not in _INTEGERS and type(item) is not slice]
    if len(lists) != 1 or type(lists[0]) is not list or len(lists[0]) > _FEW:
        return False
    return all([type(x) in _INTEGERS or type(x) in SCALARS for x in lists[0]])


def _element(array: ndarray, index: Any) -> Any:
    """NumPy's own scalar if the array is in memory, and else a lazy one."""
    direct.note_use(array, 0)
    tensor = array._tensor
    if observer.active is None and direct.is_in_memory(tensor):
        return tensor._array()[index]
    result = result_of(wrap(tensor[index]._read()), element)
    if BORROWING:
        settle(result)
    return result


def assigned(value: Any, target: Tensor) -> Any:
    """The value as a Tensor can be given it, after NumPy's conversion."""
    dtype = target._layout.dtype
    if type(value) is float and dtype is dtypes.float64:
        return value
    if type(value) in NUMBERS and dtype.kind != "c":
        require(not np.iscomplexobj(value))
        cell = np.empty(1, dtype.numpy)
        cell[0] = value
        return cell.item()
    return tensor_of(value, dtype)


def _set(array: ndarray, index: Any, value: Any) -> None:
    view, rest = _parse(target_of(array), index)
    value = assigned(value, view)
    if isinstance(value, Tensor) and value.ndim:
        is_one_mask = len(rest) == 1 and rest[0].dtype is dtypes.bool_ and rest[0].ndim == view.ndim
        require(value.ndim == 1 if is_one_mask else view.ndim)
    view[rest] = value


def setitem(self: ndarray, index: Any, value: Any) -> None:
    real = self._real
    if real is not None and not BORROWING:
        if type(value) is _DOUBLE or type(value) in NUMBERS:
            real[index] = value
            return
        ready = value._short if type(value) is ndarray else None
        if ready is not None or (ready := direct.at_hand(value)) is not None:
            real[index] = ready
            return
    _lazy_setitem(self, index, value)


def _wrote_at_once(array: ndarray, index: Any, value: Any, sort: int) -> bool:
    """NumPy writes a short value that is at hand, if that or the array is in a loop."""
    tensor, is_held = array._tensor, type(value) is ndarray and value._short is not None
    if not (is_held if tensor._node else tensor._storage.partial_writes >= BUSY):
        return False
    if observer.active or limits.must_wait() or (sort == _OTHER and not _is_listed(index)):
        return False
    with LOCK:
        if type(value) is ndarray and value._real is None and value._tensor._node:
            if value.size > SHORT or not direct.is_in_memory(tensor):
                return False
            value._tensor.realize()  # as the write would, but its memory can be used again
        ready = direct.at_hand(value)
        target = None if ready is None else direct.lent(array)
        if target is not None:
            target[index] = ready
    return target is not None


def _lazy_setitem(self: ndarray, index: Any, value: Any) -> None:
    tensor, kind = self._tensor, type(value)
    sort = _sort_of(index, len(tensor._layout.shape)) if self._writeable else _OTHER
    if _wrote_at_once(self, index, value, sort):
        direct.note_use(self, 0 if sort == _ELEMENT else 1)
        return
    if self._real is not None and kind is ndarray:
        direct.forget(self)
    try:
        if sort == _VIEW or (sort == _ELEMENT and (kind in SCALARS or kind in NUMBERS)):
            if kind in LAZY and value._tensor._layout.dtype is tensor._layout.dtype:
                tensor[index] = value._tensor
                count = value._tensor._layout.numel if kind is ndarray else tensor[index].numel()
            else:
                count = tensor[index].numel()
                require(kind not in SEQUENCES or np.ndim(value) <= tensor[index].ndim)
                tensor[index] = assigned(value, tensor)
            tagged(self, "setitem", self)
            if BORROWING:
                settle()
            direct.note_write(self, 0 if sort == _ELEMENT else count, value)
            return
    except REFUSALS as error:
        raise_if_deferred(error)
    attempt(_set, operator.setitem, (self, index, value), {})
    tagged(self, "setitem", self)


def _watched_getitem(self: ndarray, index: Any) -> Any:
    return _lazy_getitem(self, index)


def _switch(is_watched: bool) -> None:
    """While `jit` records, nothing may go straight to NumPy."""
    methods = (_watched_getitem, _lazy_setitem) if is_watched else (getitem, setitem)
    for name, method in zip(("__getitem__", "__setitem__"), methods, strict=True):
        setattr(ndarray, name, method)


def _index_scalar(self: Array, index: Any) -> Any:
    if type(index) is tuple and not index:
        return self
    return _lazy_getitem(array_of(copied(self._tensor)), index)


setattr(Array, "__getitem__", _index_scalar)  # noqa: B010
observer.SWITCHES.append(_switch)
_switch(observer.active is not None)
