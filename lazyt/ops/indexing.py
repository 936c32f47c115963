"""`x[index]`, `x[index] = value` and `index_put`.

Ints, slices, None and the ellipsis make a view. Tensors, lists and masks then index that view's
remaining axes through one Gather or Scatter.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lazyt.core import view_rules
from lazyt.core.arguments import are_plain_ints, as_int
from lazyt.core.layout import Layout, layout_of, memory_order
from lazyt.core.tensor import Tensor, unwrapped, wrap
from lazyt.core.view_rules import View
from lazyt.core.writes import Place
from lazyt.ir import dtypes, graph
from lazyt.ir.graph import Axes, Node, Shape, build
from lazyt.ops.arithmetic import add
from lazyt.ops.copying import broadcast_value, without_repeats
from lazyt.ops.data import tensor
from lazyt.ops.machinery.compacting import selected, true_positions
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.indices import as_vector, checked, on_copy, scatter_into
from lazyt.ops.machinery.promotion import is_scalar, operand, require_fit
from lazyt.ops.views import broadcast_shapes

# A basic index as a hashable key: an int, None, the ellipsis, or a slice's three fields.
Key = tuple[Any, ...]
ByAxis = dict[int, Tensor]  # index tensors, by the first axis that each covers

_EVERYTHING = (None, None, None)
_PLAIN = frozenset({int, type(None)})
_BASIC = _PLAIN | {type(...)}
_MASK_DTYPES = (dtypes.bool_, dtypes.uint8)


def _basic_key(index: Any) -> Key | None:
    """None unless the index is made of plain ints, slices of them, None and the ellipsis."""
    key = []
    for item in index if type(index) is tuple else (index,):
        if type(item) is slice:
            item = start, stop, step = item.start, item.stop, item.step
            if type(start) not in _PLAIN or type(stop) not in _PLAIN or type(step) not in _PLAIN:
                return None
        elif type(item) not in _BASIC:
            return None
        key.append(item)
    return tuple(key)


def _without_ellipsis(key: Key, rank: int) -> Key:
    """The key with an entry for every axis. A second ellipsis stands for nothing."""
    given = len(key) - key.count(None) - key.count(...)
    if given > rank:
        raise IndexError(f"too many indices for tensor of dimension {rank}: got {given}")
    if ... not in key:
        return key + (_EVERYTHING,) * (rank - given)
    at = key.index(...)
    rest = [item for item in key[at:] if item is not ...]
    return (*key[:at], *[_EVERYTHING] * (rank - given), *rest)


@view_rules.at_any_offset
def _basic_view(layout: Layout, key: Key) -> View:
    sizes, given, offset, axis = layout.shape, layout.strides, layout.offset, 0
    shape: Shape = ()
    strides = lengths = starts = steps = shape
    for item in _without_ellipsis(key, len(sizes)):
        if item is None:
            shape += (1,)
            strides += (sizes[axis] * given[axis] if axis < len(sizes) else 1,)
            continue
        length, start, step = _pick(item, axis, sizes[axis])
        lengths, starts, steps = lengths + (length,), starts + (start,), steps + (step,)  # noqa: RUF005
        offset += start * given[axis]
        if type(item) is tuple:
            shape += (length,)
            strides += (step * given[axis],)
        axis += 1
    result = layout_of(shape, strides, offset, layout.dtype, layout.conj)
    ops = view_rules.slicing(layout, lengths, starts, steps)
    return result, ops if shape == lengths else (*ops, graph.Reshape(shape, layout.dtype))


def _pick(item: Any, axis: int, size: int) -> tuple[int, int, int]:
    """The length, start and step that an int or a slice takes from an axis."""
    if type(item) is int:
        if not -size <= item < size:
            raise IndexError(f"index {item} is out of bounds for dimension {axis} with size {size}")
        return 1, item % size, 1
    if item == _EVERYTHING:
        return size, 0, 1
    if item[2] is not None and item[2] <= 0:
        raise ValueError(f"step must be greater than zero, but is {item[2]}; flip() reverses")
    taken = range(size)[slice(*item)]
    return len(taken), taken.start, min(taken.step, size or 1) if len(taken) < 2 else taken.step


def _parse(input: Tensor, index: Any) -> tuple[Tensor, ByAxis]:
    """The view that the basic parts of any index make, and the tensors that then index it."""
    if by_axis := _only_positions(index if type(index) is tuple else (index,), input.ndim):
        return input, by_axis
    if isinstance(index, list) and len(index) < 32:  # torch's rule for lists that mean tuples
        spreads = (slice, Sequence, Tensor, type(None), type(...))
        index = tuple(index) if any(isinstance(item, spreads) for item in index) else index
    items = [_normalized(item) for item in (index if isinstance(index, tuple) else (index,))]
    entries = [_entries(item) for item in items]
    key = tuple([entry for group in entries for entry in group])
    view = input._alias(_basic_view(input._layout, key))
    skipped = len(view.shape) - sum(type(entry) is tuple or entry is None for entry in key)
    by_axis, axis = {}, 0
    for item, group in zip(items, entries, strict=True):
        if isinstance(item, Tensor):
            by_axis[axis] = as_vector(item)
        if item is ...:
            axis, skipped = axis + skipped, 0
        elif type(item) is not int:
            axis += len(group)
    return view, by_axis


def _only_positions(items: tuple[Any, ...], rank: int) -> ByAxis | None:
    """If each item is `:`, or picks along one axis, so that no view is needed."""
    by_axis = {}
    for axis, item in enumerate(items):
        kind, shape = (
            (item._layout.dtype.kind, item._layout.shape) if type(item) is Tensor else ("", ())
        )
        if (kind == "i" and shape) or (kind == "b" and len(shape) == 1):
            by_axis[axis] = item
        elif type(item) is list and item and are_plain_ints(tuple(item)):
            by_axis[axis] = tensor(item)
        elif type(item) is not slice or not item.start is item.stop is item.step is None:
            return None
    return by_axis if len(items) <= rank else None


def _normalized(item: Any) -> Any:
    """A key's entry, or a tensor that is a mask or has dimensions."""
    if type(item) in _BASIC:
        return item
    item = unwrapped(item)
    if isinstance(item, slice):
        fields = (item.start, item.stop, item.step)
        return tuple(
            [x if x is None else as_int("__getitem__", x, "a slice bound") for x in fields]
        )
    if isinstance(item, bool | np.bool_ | np.ndarray | Sequence) and not isinstance(item, str):
        is_unsigned = isinstance(item, np.ndarray) and item.dtype.kind == "u" and item.itemsize > 1
        made = tensor(item, dtype=dtypes.int64 if is_unsigned else None)
        item = made if made.numel() or made.dtype.kind != "f" else tensor(made, dtype=dtypes.int64)
    if isinstance(item, Tensor):
        _require_index_tensor(item)
        return item if item.ndim or item.dtype in _MASK_DTYPES else item.item()
    if hasattr(item, "__index__"):
        return as_int("__getitem__", item)
    raise IndexError(
        "only integers, slices (`:`), ellipsis (`...`), None, and integer or bool tensors "
        f"are valid indices (got {type(item).__name__})"
    )


def _require_index_tensor(index: Tensor) -> None:
    if index.dtype.kind not in "bui":
        raise IndexError(f"tensors used as indices must be integer or bool, not {index.dtype}")


def _axes_covered(index: Tensor) -> int:
    return index.ndim if index.dtype in _MASK_DTYPES else 1


def _entries(item: Any) -> list[Any]:
    """A tensor leaves its axes whole. A 0-d mask indexes a new axis."""
    if not isinstance(item, Tensor):
        return [item]
    return [_EVERYTHING] * _axes_covered(item) or [None]


def _require_mask_fits(mask: Tensor, shape: Shape, axis: int) -> None:
    if mask.shape != shape[axis : axis + mask.ndim]:
        raise IndexError(
            f"the shape of the mask {list(mask.shape)} does not match the shape of the indexed "
            f"tensor {list(shape)} from dimension {axis} on"
        )


def _select(name: str, layout: Layout, by_axis: ByAxis) -> tuple[Shape, list[Place], Axes | None]:
    """The shape, the places and the order of what these tensors pick from a layout."""
    vectors: dict[int, tuple[Layout, Node]] = {}
    for axis, index in by_axis.items():
        if index._layout.dtype in _MASK_DTYPES:
            _require_mask_fits(index, layout.shape, axis)
            for each, vector in enumerate(true_positions(index), axis):
                vectors[each] = vector._layout, vector._read()
        else:
            vectors[axis] = index._layout, index._read()
    layouts = tuple([(axis, vector[0].base) for axis, vector in vectors.items()])
    shape, common, followed, trailing, order = _arrange(name, layout.base, layouts)
    places: list[Place] = list(followed)
    for axis, (_, node) in vectors.items():
        if 0 in common or (0 in shape and layout.shape[axis]):  # no index is used
            node = build.expand(build.literal(0, dtypes.int64), common)
        elif axis in by_axis and by_axis[axis]._layout.dtype not in _MASK_DTYPES:
            places[axis] = checked(name, node, axis, layout.shape[axis], True, trailing)
            continue
        places[axis] = build.reshape(node, node.op.shape + (1,) * trailing)
    return shape, places, order


class _Arrangement(NamedTuple):
    shape: Shape
    common: Shape  # the shape that the indices broadcast to
    followed: Axes  # for each axis that has no index, the result's axis that it follows
    trailing: int  # how many of the result's axes come after the indices'
    order: Axes | None


@view_rules.memoised
def _arrange(name: str, layout: Layout, indices: tuple[tuple[int, Layout], ...]) -> _Arrangement:
    """The indices' shape replaces the indexed axes if they are adjacent, and else comes first."""
    by_axis, rank = dict(indices), len(layout.shape)
    count, common = len(indices), indices[0][1].shape
    are_alike = all([index.shape == common and not index.order for index in by_axis.values()])
    if are_alike and max(by_axis) < count and not layout.order:  # as for rows, or for points
        followed = (*[0] * count, *range(len(common), len(common) + rank - count))
        return _Arrangement(common + layout.shape[count:], common, followed, rank - count, None)
    try:
        common = tuple(broadcast_shapes(*[index.shape for index in by_axis.values()]))
    except RuntimeError as error:
        raise IndexError(f"{name}(): shape mismatch: indexing tensors of {error}") from None
    is_adjacent = max(by_axis) - min(by_axis) < len(by_axis)
    kept = [axis for axis in range(rank) if axis not in by_axis]
    split = min(by_axis) if is_adjacent else 0
    outer, inner = kept[:split], kept[split:]
    positions = {axis: at + len(common) * (at >= split) for at, axis in enumerate(kept)}

    def around(values: Sequence[int], middle: Shape) -> Shape:
        return (*[values[axis] for axis in outer], *middle, *[values[axis] for axis in inner])

    # torch orders the result as if the source and the indices were operands of one elementwise op.
    shape, strides = around(layout.shape, common), [around(layout.strides, (0,) * len(common))]
    for index in by_axis.values():
        others = [index.numel if axis in outer else 1 for axis in range(rank)]
        others = [stride * (n == 1) for stride, n in zip(others, layout.shape, strict=True)]
        strides.append(around(others, view_rules.expanded(index, common)[0].strides))
    is_plain = layout.order is None and all(index.order is None for index in by_axis.values())
    order = None if is_plain else memory_order(shape, strides)
    followed = tuple([positions.get(axis, 0) for axis in range(rank)])
    return _Arrangement(shape, common, followed, len(inner), order)


@op(function=False, name="__getitem__", lowering="view or fuses; kernel for a mask")
def getitem(input: Tensor, index: Any) -> Tensor:
    """A view for ints, slices, None and the ellipsis; a copy for tensors, lists and masks."""
    key = _basic_key(index)
    if key is not None:
        return input._alias(_basic_view(input._layout, key))
    if isinstance(index, Tensor) and index.dtype is dtypes.bool_ and index.shape == input.shape:
        return selected(input, index)
    view, by_axis = _parse(input, index)
    if not by_axis:
        return view
    shape, places, order = _select("__getitem__", view._layout, by_axis)
    return wrap(build.gather(view._read(), shape, places), order)


@op(function=False, name="__setitem__", lowering="kernel")
def setitem(input: Tensor, index: Any, value: Any) -> None:
    """Write a number, a tensor or an array, at the cost of the region and not of the tensor."""
    key = _basic_key(index)
    if key is None:
        view, by_axis = _parse(input, index)
    else:
        view, by_axis = input._alias(_basic_view(input._layout, key)), {}
    dtype = input._layout.dtype
    if not isinstance(value, Tensor) and not is_scalar(value):
        value = tensor(value, dtype=dtype)
    if not by_axis and _is_same_view(value, view):  # `x[i] += y` has already written
        return
    if dtype not in dtypes.HALVES:  # which overflow to infinity here, but not in `fill_`
        require_fit("__setitem__()", value, dtype)
    node = operand(value, dtype)
    if by_axis:
        _put("__setitem__", view, by_axis, node)
    else:
        view = view if node.op.shape else without_repeats(view)
        view._write(_fitted("__setitem__", node, view._layout.shape))


def _is_same_view(value: Any, view: Tensor) -> bool:
    if not isinstance(value, Tensor) or value._node or value._storage is not view._storage:
        return False
    return value._layout.base is view._layout.base and value._layout.offset == view._layout.offset


def _fitted(name: str, value: Node, shape: Shape) -> Node:
    """Like `broadcast_value`, but further leading axes of length one are allowed."""
    extra = len(value.shape) - len(shape)
    if extra > 0 and set(value.shape[:extra]) == {1}:
        value = build.reshape(value, value.shape[extra:])
    return broadcast_value(name, value, tuple(shape))


def _put(name: str, target: Tensor, by_axis: ByAxis, value: Node, accumulate: bool = False) -> None:
    (axis, mask), *others = by_axis.items()
    if not others and mask.dtype in _MASK_DTYPES and value.size == 1 and not accumulate:
        # One value needs no count of the mask, so the write stays lazy.
        _require_mask_fits(mask, target._layout.shape, axis)
        trailing = (1,) * (target.ndim - axis - mask.ndim)
        chosen = build.reshape(build.cast(mask._read(), dtypes.bool_), (*mask.shape, *trailing))
        fill_where(target, chosen, build.reshape(value, ()))
        return
    shape, places, _ = _select(name, target._layout, by_axis)
    scatter_into(target, _fitted(name, value, shape), places, "add" if accumulate else None)


def fill_where(target: Tensor, mask: Node, value: Node) -> None:
    """Write a 0-d value where the mask is true. Repeats of an element need only one true."""
    distinct = without_repeats(target)
    if distinct is not target:
        repeated = [i for i, n in enumerate(distinct.shape) if n != target.shape[i]]
        mask = build.reduce("max", build.expand(mask, target._layout.shape), repeated)
        mask = build.reshape(mask, distinct._layout.shape)
    distinct._write(build.apply("where", mask, value, distinct._read()))


@op(lowering="kernel")
def index_put_(
    input: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False
) -> Tensor:
    """`input[indices] = values`, or with `accumulate` add each value, repeats included."""
    if not isinstance(indices, tuple | list):
        raise TypeError(f"index_put(): indices must be a tuple, not {type(indices).__name__}")
    if values.dtype is not input.dtype:
        raise RuntimeError(
            f"index_put(): values are {values.dtype}, but the input is {input.dtype}"
        )
    view, by_axis = _parse(input, tuple([slice(None) if x is None else x for x in indices]))
    if by_axis:
        _put("index_put", view, by_axis, values._read(), accumulate)
    else:
        value = wrap(_fitted("index_put", values._read(), view.shape))
        view._write((add(view, value) if accumulate else value)._read())
    return input


@op(lowering="kernel")
def index_put(
    input: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False
) -> Tensor:
    """`index_put_` on a copy."""
    return on_copy(lambda copy: index_put_(copy, indices, values, accumulate), input, input._order)
