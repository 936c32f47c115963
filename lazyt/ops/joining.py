"""Joining tensors. A join is an index map, so it fuses on both sides, unless it has many parts."""

from collections.abc import Sequence
from functools import lru_cache, reduce

from lazyt.core import view_rules
from lazyt.core.arguments import as_int, normalize_dim
from lazyt.core.layout import Layout, suggested_order
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import MEMO_SIZE, Axes, Concat, Node, build
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.promotion import promote_types
from lazyt.ops.views import at_least, reshape, tensors_in

_MOST_MEMOISED = 32  # layouts

Signature = tuple[int, DType, Axes | None]  # a result's joined axis, dtype and order


def _parts(name: str, tensors: Sequence[Tensor]) -> Sequence[Tensor]:
    parts = tensors_in(name, tensors)
    if not parts:
        error = ValueError if name == "cat" else RuntimeError
        raise error(f"{name}(): expected a non-empty list of Tensors")
    return parts


@lru_cache(maxsize=MEMO_SIZE)
def _signature(layouts: tuple[Layout, ...], name: str, dim: int) -> Signature | Layout:
    """Or else the first layout that does not fit. As in torch, an empty vector fits anything."""
    if misfit := next((layout for layout in layouts if not layout.shape), None):
        return misfit
    first = next((layout.shape for layout in layouts if layout.shape != (0,)), None)
    axis = 0 if first is None else normalize_dim(name, dim, len(first))
    if first is not None:
        before, after = first[:axis], first[axis + 1 :]
        for layout in layouts:
            shape = layout.shape
            fits = (
                len(shape) == len(first) and shape[:axis] == before and shape[axis + 1 :] == after
            )
            if not fits and shape != (0,):
                return layout
    order, *others = set(map(suggested_order, layouts))
    dtype = reduce(promote_types, dict.fromkeys([layout.dtype for layout in layouts]))
    return axis, dtype, None if others else order


def _signature_of(name: str, bases: Sequence[Layout], dim: int) -> Signature:
    kinds = tuple(bases if len(bases) <= build.MOST_FUSED_PARTS else dict.fromkeys(bases))
    found = (_signature if len(kinds) <= _MOST_MEMOISED else _signature.__wrapped__)(
        kinds, name, dim
    )
    if type(found) is tuple:
        return found
    assert isinstance(found, Layout)
    position = bases.index(found)
    if not found.shape:
        raise RuntimeError(f"{name}(): the 0-d tensor at position {position} cannot be joined")
    first = next(layout.shape for layout in bases if layout.shape != (0,))
    raise RuntimeError(
        f"{name}(): sizes of tensors must match except in dimension {dim % len(first)}, "
        f"but tensor {position} has size {list(found.shape)} and an earlier one {list(first)}"
    )


def _join(values: list[Node], axis: int, dtype: DType, order: Axes | None) -> Tensor:
    parts = []
    for value in values:
        shape = value.op.shape
        if shape != (0,) and shape[axis]:
            parts.append(value if value.op.dtype is dtype else build.cast(value, dtype))
    if len(parts) > 1:
        return wrap(build.concat(parts, axis), order)
    shaped = [value for value in values if value.op.shape != (0,)]
    return wrap(build.cast((parts or shaped or values)[0], dtype), order)


@lru_cache(maxsize=MEMO_SIZE)
def _single_op(dim: int, *layouts: Layout) -> Concat | None:
    """If all the parts fit, and have elements and one dtype, and the result is row-major."""
    first, length = layouts[0], 0
    rank, dtype = len(first.shape), first.dtype
    if not -rank <= dim < rank or suggested_order(first):
        return None
    axis = dim % rank
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    for layout in layouts:
        shape = layout.shape
        if not layout.numel or layout.dtype is not dtype or len(shape) != rank:
            return None
        if shape[:axis] != before or shape[axis + 1 :] != after:
            return None
        length += shape[axis]
    return Concat((*before, length, *after), dtype, axis)


def _cat(name: str, parts: Sequence[Tensor], dim: int) -> Tensor:
    bases = [part._layout.moved_from or part._layout for part in parts]
    if 1 < len(parts) <= build.MOST_FUSED_PARTS and (joined := _single_op(dim, *bases)):
        return wrap(build.node(joined, *[part._node or part._read() for part in parts]))
    axis, dtype, order = _signature_of(name, bases, dim)
    if len(parts) > build.MOST_FUSED_PARTS and not order and parts[len(parts) // 2].is_realized:
        from lazyt.ops.machinery.splicing import spliced

        shapes = [base.shape for base in bases if base.shape != (0,)] or [(0,)]
        shape = build.replace(shapes[0], axis, sum([each[axis] for each in shapes]))
        if (result := spliced(parts, shape, axis)) is not None:
            return result
    return _join([part._node or part._read() for part in parts], axis, dtype, order)


@op(method=False, out="casts")
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join tensors end to end along a dimension."""
    return _cat("cat", _parts("cat", tensors), as_int("cat", dim, "dim"))


concat = concatenate = cat


def _stacked_form(layouts: list[Layout], axis: int) -> tuple[DType, Axes | None]:
    rank = len(layouts[0].shape)
    if axis == rank:
        layouts = [view_rules.unsqueezed(layout, axis)[0] for layout in layouts]
    _, dtype, order = _signature_of("stack", layouts, axis)
    if order and axis < rank:  # torch joins along the axis, and then splits it in two
        moved = [each + (each >= axis) for each in order]
        moved.insert(order.index(axis), axis)
        order = tuple(moved)
    return dtype, order


@op(method=False, out="casts")
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join tensors of one shape along a new dimension."""
    parts = _parts("stack", tensors)
    shape = parts[0]._layout.shape
    axis = normalize_dim("stack", dim, len(shape) + 1)
    bases = [part._layout.moved_from or part._layout for part in parts]
    layouts = list(dict.fromkeys(bases))
    for layout in layouts:
        if layout.shape != shape:
            raise RuntimeError(
                f"stack expects each tensor to be equal size, but got {list(shape)} at entry 0 "
                f"and {list(layout.shape)} at entry {bases.index(layout)}"
            )
    dtype, order = layouts[0].dtype, None
    if len(layouts) > 1 or len(shape) > 2:  # only then can the result be channels last, or promoted
        dtype, order = _stacked_form(layouts, axis)
    if len(parts) > build.MOST_FUSED_PARTS and not order and parts[len(parts) // 2].is_realized:
        from lazyt.ops.machinery.splicing import spliced

        if (result := spliced(parts, (*shape[:axis], len(parts), *shape[axis:]), axis)) is not None:
            return result
    values = [build.cast(part._node or part._read(), dtype) for part in parts]
    return wrap(build.stack(values, axis), order)


@op(method=False, out="casts")
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join tensors along their second dimension, or vectors along their only one."""
    parts = [at_least(1, part) for part in _parts("hstack", tensors)]
    return _cat("hstack", parts, int(parts[0].ndim > 1))


@op(method=False, out="casts")
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join tensors along their first dimension. A vector is a row."""
    return _cat("vstack", [at_least(2, part) for part in _parts("vstack", tensors)], 0)


row_stack = vstack


@op(method=False, out="casts")
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join tensors along their third dimension."""
    return _cat("dstack", [at_least(3, part) for part in _parts("dstack", tensors)], 2)


@op(method=False, out="casts")
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """Join tensors along their second dimension. A vector is a column."""
    parts = _parts("column_stack", tensors)
    return _cat("column_stack", [x if x.ndim > 1 else reshape(x, x.numel(), 1) for x in parts], 1)
