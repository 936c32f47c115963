"""The value of a whole storage after a write through one of its views."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from math import prod

from lazyt.core.layout import Layout, dense_strides, layout_of, mirror, plain_layout, strided_views
from lazyt.ir import dtypes, graph
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import MEMO_SIZE, Node, Op, Shape, build

Place = int | Node  # the axis of the value that an axis of the target follows, or its indices


def replay(node: Node, views: Sequence[Op]) -> Node:
    for op in views:
        node = Node(op, (node,), node.depth + 1)
    return node


def coordinate(shape: Shape, axis: int) -> Node:
    """Each element's position along one axis, in a form that broadcasts to `shape`."""
    return build.iota(shape[axis], *(1,) * (len(shape) - axis - 1))


def _stored(value: Node, layout: Layout) -> Node:
    return build.apply(mirror(layout.dtype), value) if layout.conj else value


def _retyped(x: Node, shape: Shape, dtype: DType) -> Node:
    return build.reshape(x, shape) if dtype is x.dtype else build.reinterpret(x, shape, dtype)


def updated(old: Node, layout: Layout, value: Node) -> Node:
    """`old` with `value` in the layout's places."""
    whole = old.op
    if op := _plain_write(layout.moved_from or layout, whole.shape, whole.dtype):
        depth = old.depth if old.depth > value.depth else value.depth
        op = op.at(layout.offset) if layout.offset else op  # type: ignore[attr-defined]
        return Node(op, (old, value), depth + 1, graph.IN_PLACE)
    if layout.is_reversed:
        layout, flip = layout.forwards()
        return updated(old, layout, replay(value, [flip]))
    if layout.conj:
        plain = layout_of(layout.shape, layout.strides, layout.offset, layout.dtype, False)
        return updated(old, plain, _stored(value, layout))
    if layout.dtype is not whole.dtype:
        return _updated_across_dtypes(old, layout, value)
    if layout.may_overlap:
        return _scattered_by_strides(old, layout, value, range(len(layout.shape)), None)
    value = build.permute(value, layout.order or ())  # all of it, in another order
    return updated(old, plain_layout(value.op), value)


@lru_cache(maxsize=MEMO_SIZE)
def _plain_write(layout: Layout, shape: Shape, dtype: DType) -> Op | None:
    """The op that writes a value as it is, if one does."""
    if layout.is_reversed or layout.conj or layout.dtype is not dtype or layout.may_overlap:
        return None
    if layout.numel != prod(shape):
        return graph.Update.of(shape, dtype, layout.strides, 0)
    return graph.Overwrite(shape, dtype) if layout.is_contiguous else None


def _updated_across_dtypes(old: Node, layout: Layout, value: Node) -> Node:
    """The write is made in the narrower of the two dtypes."""
    if layout.dtype.itemsize < old.dtype.itemsize:
        parts = build.reinterpret(old, (old.nbytes // layout.dtype.itemsize,), layout.dtype)
        plain = layout_of(layout.shape, layout.strides, layout.offset, layout.dtype, False)
        return build.reinterpret(updated(parts, plain, value), old.shape, old.dtype)
    ratio = layout.dtype.itemsize // old.dtype.itemsize
    shape, strides = (*layout.shape, ratio), (*[stride * ratio for stride in layout.strides], 1)
    narrow = layout_of(shape, strides, layout.offset * ratio, old.dtype, False)
    return updated(old, narrow, build.reinterpret(value, shape, old.dtype))


def scattered(
    old: Node, layout: Layout, value: Node, places: Sequence[Place], combine: str | None
) -> Node:
    """`old` after a Scatter into the layout's places."""
    count, leftover = divmod(old.nbytes, layout.dtype.itemsize)
    if leftover or (layout.conj and combine):
        view = replay(old, strided_views(layout, old.op))
        return updated(old, layout, build.scatter(view, value, places, combine))
    if layout.dtype is not old.dtype or not old.shape:
        flat = _retyped(old, (count,), layout.dtype)
        return _retyped(scattered(flat, layout, value, places, combine), old.shape, old.dtype)
    value = _stored(value, layout)
    if layout.shape == old.shape and layout.is_contiguous:
        return build.in_place(build.scatter(old, value, places, combine))
    return _scattered_by_strides(old, layout, value, places, combine)


def _scattered_by_strides(
    old: Node, layout: Layout, value: Node, places: Sequence[Place], combine: str | None
) -> Node:
    """Turns places in a view into places in its storage, so that the write costs no more."""
    by_axis = None if layout.is_reversed else _storage_coordinates(layout, old.shape)
    if by_axis is not None:
        moved = [_affine(start, steps, places, value.shape) for start, steps in by_axis]
        return build.in_place(build.scatter(old, value, moved, combine))
    flat = _affine(layout.offset, tuple(enumerate(layout.strides)), places, value.shape)
    flat = flat if isinstance(flat, Node) else coordinate(value.shape, flat)
    return build.in_place(build.scatter(old, value, unravel(flat, old.shape), combine))


def unravel(flat: Node, shape: Shape) -> list[Node]:
    """An index per axis, from positions in row-major order."""
    indices = []
    for axis, (size, stride) in enumerate(zip(shape, dense_strides(shape), strict=True)):
        index = flat if stride == 1 else build.apply("floordiv", flat, _literal(stride))
        indices.append(build.apply("mod", index, _literal(size)) if axis else index)
    return indices


Steps = tuple[tuple[int, int], ...]  # pairs of a view's axis and how far a step along it moves


def _storage_coordinates(layout: Layout, shape: Shape) -> list[tuple[int, Steps]] | None:
    """Each storage coordinate as a start plus steps, or None if the view runs across axes."""

    def digits(number: int) -> list[int]:
        found = []
        for stride in dense_strides(shape):
            digit, number = divmod(number, stride)
            found.append(digit)
        return found

    moves = [digits(stride) for stride in layout.strides]
    by_axis = []
    for axis, start in enumerate(digits(layout.offset)):
        # An index that moves nothing stays in the last sum, so that its check is not lost.
        steps = tuple(
            (view_axis, move[axis])
            for view_axis, move in enumerate(moves)
            if move[axis] or (axis == len(shape) - 1 and not any(move))
        )
        if start + sum((layout.shape[each] - 1) * step for each, step in steps) >= shape[axis]:
            return None
        by_axis.append((start, steps))
    return by_axis


def _affine(start: int, steps: Steps, places: Sequence[Place], shape: Shape) -> Place:
    if start == 0 and len(steps) == 1 and steps[0][1] == 1:
        return places[steps[0][0]]
    terms = [build.const(start, dtypes.int64)]
    for axis, step in steps:
        place = places[axis]
        index = place if isinstance(place, Node) else coordinate(shape, place)
        terms.append(index if step == 1 else build.apply("mul", index, _literal(step)))
    return reduce(lambda total, term: build.apply("add", total, term), terms)


def _literal(value: int) -> Node:
    return build.literal(value, dtypes.int64)
