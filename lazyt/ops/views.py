"""Ops that show a tensor's elements in another shape or order, as aliases wherever torch's are."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

from lazyt.core import view_rules as rules
from lazyt.core.arguments import as_dtype, as_int, as_ints, as_shape, normalize_dim, normalize_dims
from lazyt.core.layout import Size, layout_of
from lazyt.core.tensor import Tensor, on_storage, wrap
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Shape, build
from lazyt.ops.machinery.define import op


def _reshape(name: str, input: Tensor, sizes: Shape) -> Tensor:
    layout = input._layout
    shape = rules.infer_shape(name, sizes, layout.numel)
    found = rules.reshaped(layout, shape)
    return input._alias(found) if found else wrap(build.reshape(input._read(), shape))


@op(lowering="view")
def reshape(input: Tensor, *sizes: Any, shape: Any = None) -> Tensor:
    """The same elements in another shape: a view if the strides allow it, or else a copy."""
    return _reshape(
        "reshape", input, as_ints("reshape", sizes if shape is None else shape, "shape")
    )


@op(function=False, lowering="view")
def reshape_as(input: Tensor, other: Tensor) -> Tensor:
    """`reshape` to the shape of another tensor."""
    return _reshape("reshape_as", input, other._layout.shape)


@op(function=False, lowering="view")
def view(input: Tensor, *sizes: Any, size: Any = None, dtype: DType | None = None) -> Tensor:
    """An alias with another shape, or with the same bytes as another dtype."""
    layout = input._layout
    if len(sizes) == 1 and isinstance(sizes[0], (DType, str, np.dtype, type)):
        dtype = as_dtype("view", sizes[0])
    if dtype is not None:
        return input._alias(rules.retyped("view", layout, as_dtype("view", dtype)))
    wanted = as_ints("view", sizes if size is None else size, "size")
    found = rules.reshaped(layout, rules.infer_shape("view", wanted, layout.numel))
    if found is None:
        raise RuntimeError(
            f"view(): view size is not compatible with input tensor's size and stride: "
            f"{list(wanted)} from {list(layout.shape)} with strides {list(layout.strides)}. "
            "Use .reshape(...) instead."
        )
    return input._alias(found)


@op(function=False, lowering="view")
def view_as(input: Tensor, other: Tensor) -> Tensor:
    """`view` with the shape of another tensor."""
    return view(input, other._layout.shape)


@op(lowering="view")
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """Merge the dimensions from `start_dim` to `end_dim` into one."""
    shape = input._layout.shape
    start = normalize_dim("flatten", start_dim, len(shape))
    stop = normalize_dim("flatten", end_dim, len(shape)) + 1
    if start >= stop:
        raise RuntimeError(f"flatten(): start_dim {start_dim} cannot come after end_dim {end_dim}")
    if shape and start + 1 == stop:
        return input
    return _reshape("flatten", input, (*shape[:start], prod(shape[start:stop]), *shape[stop:]))


@op(lowering="view")
def ravel(input: Tensor) -> Tensor:
    """All the elements in one contiguous dimension."""
    dense = input if input._layout.is_contiguous else wrap(input._read())
    return _reshape("ravel", dense, (-1,))


@op(lowering="view")
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """Split one dimension into several."""
    shape, parts = input._layout.shape, as_ints("unflatten", sizes, "sizes")
    axis = normalize_dim("unflatten", dim, len(shape))
    if not parts or not shape:
        raise RuntimeError(f"unflatten(): cannot split size {list(shape)} into {list(parts)}")
    parts = rules.infer_shape("unflatten", parts, shape[axis])
    return _reshape("unflatten", input, (*shape[:axis], *parts, *shape[axis + 1 :]))


@op(lowering="view")
def squeeze(input: Tensor, dim: int | Sequence[int] | None = None, *more: int) -> Tensor:
    """Drop the dimensions of length one: all of them, or those among `dim`."""
    dims = None if dim is None else as_ints("squeeze", (dim, *more), "dim")
    return input._alias(rules.squeezed(input._layout, dims))


@op(lowering="view")
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """Insert a dimension of length one."""
    return input._alias(rules.unsqueezed(input._layout, as_int("unsqueeze", dim, "dim")))


@op(lowering="view")
def permute(input: Tensor, *order: Any, dims: Any = None) -> Tensor:
    """Put the dimensions in the given order."""
    axes = as_ints("permute", order if dims is None else dims, "dims")
    return input._alias(rules.permuted(input._layout, axes))


@op(aliases=["swapdims"], lowering="view")
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Swap two dimensions."""
    first, second = as_int("transpose", dim0, "dim0"), as_int("transpose", dim1, "dim1")
    return input._alias(rules.transposed(input._layout, first, second))


swapdims = transpose


@op(lowering="view")
def swapaxes(input: Tensor, axis0: int, axis1: int) -> Tensor:
    """Swap two dimensions."""
    return transpose(input, axis0, axis1)


@op(lowering="view")
def t(input: Tensor) -> Tensor:
    """The transpose of a matrix. A vector or a scalar stays as it is."""
    if input.ndim > 2:
        raise RuntimeError(f"t() expects at most 2 dimensions, but the size is {list(input.shape)}")
    return input._alias(rules.transposed(input._layout, 0, -1))


@op(aliases=["moveaxis"], lowering="view")
def movedim(input: Tensor, source: int | Sequence[int], destination: int | Sequence[int]) -> Tensor:
    """Move dimensions to new positions. The others keep their order."""
    rank = input.ndim
    if len(as_ints("movedim", source, "source")) != len(as_ints("movedim", destination)):
        raise RuntimeError(
            f"movedim(): source {source} and destination {destination} must have the same length"
        )
    moved = normalize_dims("movedim", source, rank)
    placed = dict(zip(normalize_dims("movedim", destination, rank), moved, strict=True))
    others = (axis for axis in range(rank) if axis not in moved)
    order = [placed[position] if position in placed else next(others) for position in range(rank)]
    return input._alias(rules.permuted(input._layout, tuple(order)))


moveaxis = movedim


@op(lowering="view")
def narrow(input: Tensor, dim: int, start: int | Tensor, length: int) -> Tensor:
    """`length` elements along one dimension, from `start` on."""
    shape = input._layout.shape
    if not shape:
        raise RuntimeError("narrow() cannot be applied to a 0-dim tensor")
    if isinstance(start, Tensor) and (start.ndim or start.dtype.kind not in "ui"):
        raise RuntimeError("narrow(): a start that is a tensor must be 0-dim and integral")
    axis = normalize_dim("narrow", dim, len(shape))
    first, count, n = as_int("narrow", start, "start"), as_int("narrow", length), shape[axis]
    if count < 0:
        raise RuntimeError(f"narrow(): length must be non-negative, but is {count}")
    if not -n <= first <= n:
        raise IndexError(f"narrow(): start {first} is out of range for dim {dim} of size {n}")
    first += n if first < 0 else 0
    if first + count > n:
        raise RuntimeError(f"narrow(): start ({first}) + length ({count}) exceeds the size ({n})")
    return input._alias(rules.narrowed(input._layout, axis, first, count))


@op(lowering="view")
def select(input: Tensor, dim: int, index: int) -> Tensor:
    """The slice at one index of a dimension, without that dimension."""
    shape = input._layout.shape
    if not shape:
        raise IndexError("select() cannot be applied to a 0-dim tensor")
    axis, place = normalize_dim("select", dim, len(shape)), as_int("select", index, "index")
    if not -shape[axis] <= place < shape[axis]:
        raise IndexError(
            f"select(): index {place} out of range for size {list(shape)} at dim {dim}"
        )
    return input._alias(rules.selected(input._layout, axis, place % shape[axis]))


@op(function=False, lowering="view")
def expand(input: Tensor, *sizes: Any, size: Any = None, implicit: bool = False) -> Tensor:
    """Repeat dimensions of length one, without copying. A size of -1 is left as it is."""
    wanted = as_ints("expand", sizes if size is None else size, "size")
    return input._alias(rules.expanded(input._layout, wanted))


@op(function=False, lowering="view")
def expand_as(input: Tensor, other: Tensor) -> Tensor:
    """`expand` to the shape of another tensor."""
    return input._alias(rules.expanded(input._layout, other._layout.shape))


@op(lowering="view")
def broadcast_to(input: Tensor, *sizes: Any, size: Any = None) -> Tensor:
    """The same as `expand`."""
    return expand(input, *sizes, size=size)


@op(method=False, lowering="metadata")
def broadcast_shapes(*shapes: int | Sequence[int]) -> Size:
    """The shape that these shapes broadcast to."""
    given = [as_shape("broadcast_shapes", shape) for shape in shapes]
    common = build.broadcast_shapes((), *given)
    for shape in given:
        if any(n not in (1, m) for n, m in zip(reversed(shape), reversed(common), strict=False)):
            raise RuntimeError(
                f"sizes {[list(each) for each in given]} cannot be broadcast together"
            )
    return Size(common)


def tensors_in(name: str, tensors: Any) -> Sequence[Tensor]:
    """A sequence of tensors, given as one or as the `*args` tuple that holds it."""
    if type(tensors) is tuple and len(tensors) == 1 and isinstance(tensors[0], (tuple, list)):
        tensors = tensors[0]
    if not isinstance(tensors, (tuple, list)):
        raise TypeError(f"{name}(): expected a list of Tensors, not {type(tensors).__name__}")
    for position, each in enumerate(tensors):
        if not isinstance(each, Tensor):
            raise TypeError(
                f"{name}(): expected Tensor as element {position}, but got {type(each).__name__}"
            )
    return tensors


@op(method=False, lowering="view")
def broadcast_tensors(*tensors: Any) -> tuple[Tensor, ...]:
    """Each tensor, expanded to the shape that they all broadcast to."""
    given = tensors_in("broadcast_tensors", tensors)
    shape = broadcast_shapes(*[each.shape for each in given])
    return tuple([each if each.shape == shape else expand(each, shape) for each in given])


def at_least(rank: int, input: Tensor) -> Tensor:
    """New dimensions go first, except that a third one goes last."""
    while input.ndim < rank:
        input = unsqueeze(input, -1 if input.ndim == 2 else 0)
    return input


def _each_at_least(rank: int, tensors: tuple[Any, ...]) -> Any:
    results = tuple([at_least(rank, each) for each in tensors_in(f"atleast_{rank}d", tensors)])
    return results[0] if len(tensors) == 1 and isinstance(tensors[0], Tensor) else results


@op(method=False, lowering="view")
def atleast_1d(*tensors: Any) -> Any:
    """A tensor, or a tuple of several, with at least one dimension."""
    return _each_at_least(1, tensors)


@op(method=False, lowering="view")
def atleast_2d(*tensors: Any) -> Any:
    """A tensor, or a tuple of several, with at least two dimensions."""
    return _each_at_least(2, tensors)


@op(method=False, lowering="view")
def atleast_3d(*tensors: Any) -> Any:
    """A tensor, or a tuple of several, with at least three dimensions."""
    return _each_at_least(3, tensors)


@op(method=False, lowering="view")
def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    """Coordinate grids from vectors. With "xy" indexing, the first two dimensions swap."""
    vectors = tensors_in("meshgrid", tensors)
    if indexing not in (None, "ij", "xy"):
        raise RuntimeError(f'meshgrid(): indexing must be "xy" or "ij", not {indexing!r}')
    if len({each.dtype for each in vectors}) != 1 or any(each.ndim > 1 for each in vectors):
        found = [f"{each.dtype}{list(each.shape)}" for each in vectors]
        raise RuntimeError(f"meshgrid(): expected 0-d or 1-d tensors of one dtype, but got {found}")
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    shape = [vectors[axis].numel() for axis in axes]
    lines = [build.replace((1,) * len(axes), axis, shape[axis]) for axis in axes]
    return tuple([expand(view(x, line), shape) for x, line in zip(vectors, lines, strict=True)])


@op(function=False, lowering="view")
def unfold(input: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """Windows of `size` elements, `step` apart, along one dimension. They lie on a new last one."""
    return input._alias(rules.unfolded(input._layout, *as_ints("unfold", (dimension, size, step))))


@op(lowering="view")
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """The diagonal of two dimensions, as a new last one. A positive offset is further up."""
    return input._alias(rules.diagonal(input._layout, *as_ints("diagonal", (offset, dim1, dim2))))


@op(lowering="view")
def as_strided(
    input: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None
) -> Tensor:
    """Any elements of the tensor's storage."""
    old, storage = input._layout, input._get_storage()
    shape, strides = as_shape("as_strided", size), as_ints("as_strided", stride, "stride")
    offset = old.offset if storage_offset is None else as_int("as_strided", storage_offset)
    described = f"size {list(shape)}, strides {list(strides)} and offset {offset}"
    if len(shape) != len(strides) or min((offset, *strides)) < 0:
        raise RuntimeError(f"as_strided(): {described} must match in length, and not be negative")
    layout = layout_of(shape, strides, offset, old.dtype, old.conj)
    room = storage.node.nbytes // old.dtype.itemsize
    if layout.numel and offset + layout.span > room:
        raise RuntimeError(f"as_strided(): {described} are out of bounds for {room} elements")
    return on_storage(storage, layout)


def _define_in_place(name: str, function: Callable[..., Tensor]) -> None:
    def method(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        return input._become(function(input, *args, **kwargs))

    method.__doc__ = f"`{name}`, applied to this tensor itself."
    op(function=False, name=f"{name}_", lowering="view")(method)


for _function in (squeeze, unsqueeze, transpose, swapaxes, t, as_strided):
    _define_in_place(_function.__name__, _function)
_define_in_place("swapdims", swapdims)
