"""What each kind of view does to a layout, and the ops that take its value from its base's.

Programs make the same views again and again, so the rules are memoised. Their arguments must be
plain ints, since 1, 1.0 and True are one key.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache, wraps
from math import prod
from operator import mul
from typing import Any, TypeVar, cast

from lazyt.core.arguments import normalize_dim, normalize_dims
from lazyt.core.layout import Layout, Strides, dense_strides, layout_of
from lazyt.ir import graph
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import MEMO_SIZE, Axes, Op, Shape
from lazyt.ir.graph.build import replace, without

View = tuple[Layout, tuple[Op, ...]]

Rule = TypeVar("Rule", bound=Callable[..., Any])

memoised = lru_cache(maxsize=MEMO_SIZE)


def at_any_offset(rule: Rule) -> Rule:
    """Memoise a rule whose result moves along with its layout, so that one entry serves a loop."""
    known = memoised(rule)

    @wraps(rule)
    def moved(layout: Layout, *arguments: Any) -> View | None:
        found = known(layout.moved_from or layout, *arguments)
        if layout.offset and found:
            return found[0].at(found[0].offset + layout.offset), found[1]
        return found

    return cast(Rule, moved)


def _with_reshape(layout: Layout, shape: Iterable[int], strides: Iterable[int]) -> View:
    result = layout.moved(shape, strides)
    same = result.shape == layout.shape
    return result, () if same else (graph.Reshape(result.shape, layout.dtype),)


@memoised
def infer_shape(op: str, sizes: Shape, numel: int) -> Shape:
    """`sizes`, with a -1 replaced by what is left of `numel`."""
    if (sizes and min(sizes) < -1) or sizes.count(-1) > 1:
        raise RuntimeError(f"{op}(): size {list(sizes)} may have one -1, and no other negatives")
    shape = sizes
    if -1 in sizes:
        known = -prod(sizes)
        if known == numel == 0:
            raise RuntimeError(f"{op}(): the -1 in {list(sizes)} is ambiguous for 0 elements")
        shape = replace(sizes, sizes.index(-1), numel // (known or 1))
    if prod(shape) != numel:
        raise RuntimeError(f"{op}(): shape '{list(sizes)}' is invalid for input of size {numel}")
    return shape


@at_any_offset
def reshaped(layout: Layout, shape: Shape) -> View | None:
    """None if no strides can describe the elements in that shape."""
    if not layout.numel or not layout.shape:
        strides: Strides | None = layout.strides if shape == layout.shape else dense_strides(shape)
    elif layout.is_contiguous and layout.strides[-1] == 1:
        strides = dense_strides(shape)
    else:
        strides = _reshaped_strides(layout, shape)
    return None if strides is None else _with_reshape(layout, shape, strides)


def _reshaped_strides(layout: Layout, shape: Shape) -> Strides | None:
    """Each run of evenly spaced elements must be divided among whole axes of the new shape."""
    runs = [[1, layout.strides[-1]]]  # count and spacing, innermost first
    for n, stride in zip(reversed(layout.shape), reversed(layout.strides), strict=True):
        if n == 1 or stride == prod(runs[-1]):
            runs[-1][0] *= n
        else:
            runs.append([n, stride])
    sizes, strides = list(shape), []
    for count, spacing in runs:
        covered = 1
        while sizes and (covered < count or sizes[-1] == 1):
            strides.append(covered * spacing)
            covered *= sizes.pop()
        if covered != count:
            return None
    return tuple(reversed(strides))


@at_any_offset
def squeezed(layout: Layout, dims: Axes | None) -> View:
    rank = len(layout.shape)
    chosen = range(rank) if dims is None else normalize_dims("squeeze", dims, rank)
    axes = tuple([axis for axis in chosen if rank and layout.shape[axis] == 1])
    return _with_reshape(layout, without(layout.shape, axes), without(layout.strides, axes))


@at_any_offset
def unsqueezed(layout: Layout, dim: int) -> View:
    shape, strides = list(layout.shape), list(layout.strides)
    axis = normalize_dim("unsqueeze", dim, len(shape) + 1)
    strides.insert(axis, shape[axis] * strides[axis] if axis < len(shape) else 1)
    shape.insert(axis, 1)
    return _with_reshape(layout, shape, strides)


@at_any_offset
def permuted(layout: Layout, dims: Axes) -> View:
    if len(dims) != len(layout.shape):
        raise RuntimeError(f"permute(): dims {list(dims)} must order all of {list(layout.shape)}")
    return _in_order(layout, normalize_dims("permute", dims, len(dims)))


def _in_order(layout: Layout, order: Axes) -> View:
    shape, strides = layout.shape.__getitem__, layout.strides.__getitem__
    result = layout.moved(map(shape, order), map(strides, order))
    same = order == tuple(range(len(order)))
    return result, () if same else (graph.Permute(result.shape, layout.dtype, order),)


@at_any_offset
def reversed_axes(layout: Layout) -> View:
    return _in_order(layout, tuple(range(len(layout.shape)))[::-1])


@at_any_offset
def transposed(layout: Layout, dim0: int, dim1: int) -> View:
    rank = len(layout.shape)
    first, second = normalize_dim("transpose", dim0, rank), normalize_dim("transpose", dim1, rank)
    order = list(range(rank or 1))
    order[first], order[second] = second, first
    return _in_order(layout, tuple(order[:rank]))


@at_any_offset
def expanded(layout: Layout, sizes: Shape) -> View:
    def refusal(reason: str) -> RuntimeError:
        return RuntimeError(
            f"expand(): cannot take {list(layout.shape)} to {list(sizes)}: {reason}"
        )

    added = len(sizes) - len(layout.shape)
    if added < 0:
        raise refusal("it has too few dimensions")
    shape, strides = [1] * added + list(layout.shape), [0] * added + list(layout.strides)
    for axis in reversed(range(len(sizes))):
        if axis < added and layout.shape:
            strides[axis] = shape[axis + 1] * strides[axis + 1]
        if sizes[axis] == shape[axis] or (sizes[axis] == -1 and axis >= added):
            continue
        if sizes[axis] < 0:
            raise refusal(f"size {sizes[axis]} is not allowed at dimension {axis}")
        if shape[axis] != 1:
            raise refusal(f"dimension {axis} has size {shape[axis]}, not 1")
        shape[axis], strides[axis] = sizes[axis], 0
    result = layout.moved(shape, strides)
    same = result.shape == layout.shape
    return result, () if same else (graph.Expand(result.shape, layout.dtype),)


def sliced(layout: Layout, shape: Shape, starts: Axes, steps: Axes) -> View:
    """`shape[axis]` elements of each axis, which the caller has checked are there."""
    strides, shift = map(mul, layout.strides, steps), sum(map(mul, layout.strides, starts))
    return layout.moved(shape, strides, shift), slicing(layout, shape, starts, steps)


def slicing(layout: Layout, shape: Shape, starts: Axes, steps: Axes) -> tuple[Op, ...]:
    if shape == layout.shape and set(steps) <= {1} and not any(starts):
        return ()
    return (graph.Slice.of(shape, layout.dtype, starts, steps),)


@at_any_offset
def narrowed(layout: Layout, axis: int, start: int, length: int) -> View:
    rank = len(layout.shape)
    starts = replace((0,) * rank, axis, start)
    return sliced(layout, replace(layout.shape, axis, length), starts, (1,) * rank)


@at_any_offset
def selected(layout: Layout, axis: int, index: int) -> View:
    row, narrowing = narrowed(layout, axis, index, 1)
    result, reshaping = squeezed(row, (axis,))
    return result, narrowing + reshaping


@at_any_offset
def unfolded(layout: Layout, dim: int, size: int, step: int) -> View:
    axis = normalize_dim("unfold", dim, len(layout.shape))
    length = layout.shape[axis] if layout.shape else 1
    if not 0 <= size <= length:
        raise RuntimeError(f"unfold(): size must be from 0 to {length} at dim {dim}, but is {size}")
    if step <= 0:
        raise RuntimeError(f"unfold(): step is {step} but must be > 0")
    if not layout.shape:
        return layout.moved((size,), (1,)), (graph.Expand((size,), layout.dtype),)
    shape = (*replace(layout.shape, axis, (length - size) // step + 1), size)
    stride = layout.strides[axis]
    result = layout.moved(shape, (*replace(layout.strides, axis, stride * step), stride))
    return result, (graph.Window(shape, layout.dtype, axis, step, 1),)


@at_any_offset
def diagonal(layout: Layout, offset: int, dim1: int, dim2: int) -> View:
    rank = len(layout.shape)
    axes = rows, columns = (
        normalize_dim("diagonal", dim1, rank),
        normalize_dim("diagonal", dim2, rank),
    )
    if rows == columns:
        raise RuntimeError(f"diagonal(): dimensions cannot be identical: {dim1}, {dim2}")
    down, right = max(-offset, 0), max(offset, 0)
    length = max(min(layout.shape[rows] - down, layout.shape[columns] - right), 0)
    shape = (*without(layout.shape, axes), length)

    def walk(strides: Strides) -> tuple[Strides, int]:
        shift = down * strides[rows] + right * strides[columns] if length else 0
        return (*without(strides, axes), strides[rows] + strides[columns]), shift

    op = graph.Strided(shape, layout.dtype, *walk(dense_strides(layout.shape)))
    return layout.moved(shape, *walk(layout.strides)), (op,)


@at_any_offset
def conjugated(layout: Layout) -> View:
    result = layout_of(layout.shape, layout.strides, layout.offset, layout.dtype, not layout.conj)
    return result, (graph.Map(layout.shape, layout.dtype, "conj"),)


@memoised
def complex_part(layout: Layout, name: str) -> View:
    """The "real" or the "imag" half of each complex element."""
    dtype, is_imag = layout.dtype.to_real(), name == "imag"
    strides = tuple([2 * stride for stride in layout.strides])
    result = layout_of(
        layout.shape, strides, 2 * layout.offset + is_imag, dtype, layout.conj and is_imag
    )
    return result, (graph.Map(layout.shape, dtype, name),)


@memoised
def retyped(op: str, layout: Layout, dtype: DType) -> View:
    """The same bytes as another dtype. If its size differs, so does the last axis's."""
    old, new = layout.dtype.itemsize, dtype.itemsize
    shape, strides, offset = layout.shape, layout.strides, layout.offset

    def refusal(reason: str) -> RuntimeError:
        return RuntimeError(
            f"{op}(): cannot view {layout.dtype} of size {list(shape)}, strides {list(strides)} "
            f"and offset {offset} as {dtype}: {reason}"
        )

    if dtype is layout.dtype:
        return layout, ()
    if layout.conj:
        raise refusal("it is a conjugate view; call resolve_conj() first")
    if old != new:
        if not shape or strides[-1] != 1:
            raise refusal("it needs a last dimension with stride 1")
        if any(n * old % new for n in (shape[-1], offset, *strides[:-1])):
            raise refusal(f"the last size, offset and other strides must divide by {new // old}")
        shape, offset = (*shape[:-1], shape[-1] * old // new), offset * old // new
        strides = (*[stride * old // new for stride in strides[:-1]], 1)
    result = layout_of(shape, strides, offset, dtype, False)
    if old == new and dtype.kind in "uif" and layout.dtype.kind in "uif":
        return result, (graph.Map(shape, dtype, "bitcast"),)
    return result, (graph.Reinterpret(shape, dtype, 0),)
