"""Tensors used as indices: their checks, and the Gather and Scatter places made from them."""

from collections.abc import Callable, Sequence

from lazyt.core.arguments import site
from lazyt.core.tensor import Tensor, wrap
from lazyt.core.view_rules import unsqueezed
from lazyt.core.writes import Place
from lazyt.ir import dtypes
from lazyt.ir.graph import Axes, Checked, Node, build


class OutOfRangeError(IndexError, RuntimeError):
    """An index is out of range. torch raises either type, depending on the op and its path."""


def checked(
    name: str, index: Node, axis: int | None, size: int, wraps: bool = False, trailing: int = 0
) -> Node:
    """int64 indices that raise when they are computed, unless they lie along an axis of `size`.

    If `wraps`, negative ones count from the end. An axis of None stands for the flattened tensor.
    The result has so many `trailing` axes of length 1.
    """
    where = "a tensor" if axis is None else f"dimension {axis}"
    message = f"{name}(): an index is out of bounds for {where} with size {size}"
    if size == 0 and index.size:
        raise OutOfRangeError(message)
    op = Checked.of(index.op.shape + (1,) * trailing, size, wraps)
    error = site(OutOfRangeError, message, own_frames=3)  # this, the op, and its public form
    return Node(op, (index,), index.depth + 1, error)


def require_index_dtype(name: str, index: Tensor, error: type[Exception] = RuntimeError) -> None:
    if index.dtype not in (dtypes.int64, dtypes.int32) and index.numel():
        raise error(f"{name}(): index must be int64 or int32, not {index.dtype}")


def require_same_dtype(name: str, input: Tensor, source: Tensor) -> None:
    if source.dtype is not input.dtype:
        raise RuntimeError(
            f"{name}(): the source is {source.dtype}, but must be {input.dtype} like its target"
        )


def as_vector(input: Tensor) -> Tensor:
    """A 0-d tensor as an alias with one dimension, which is how the index ops treat it."""
    return input if input._layout.shape else input._alias(unsqueezed(input._layout, 0))


def along(axis: int, rank: int, index: Node) -> list[Place]:
    """Places that take `index` on one axis, and follow the others."""
    return [index if each == axis else each for each in range(rank)]


def lines_along(
    name: str, input: Tensor, axis: int, index: Tensor, wraps: bool = False
) -> list[Place]:
    """Places for a vector of indices, each of which picks a whole slice along `axis`."""
    shape = input._layout.shape
    if index.ndim > 1:
        error = RuntimeError if name == "index_fill" else IndexError
        raise error(f"{name}(): index must be a vector, not of size {list(index.shape)}")
    require_index_dtype(name, index)
    column = build.reshape(index._read(), (index.numel(),) + (1,) * (len(shape) - axis - 1))
    return along(axis, len(shape), checked(name, column, axis, shape[axis], wraps))


def combined(old: Node, value: Node, places: Sequence[Place], combine: str) -> Node:
    """`build.scatter`, with the arithmetic of half-precision floats done in float32."""
    wide = dtypes.float32 if old.dtype in dtypes.HALVES else old.dtype
    result = build.scatter(build.cast(old, wide), build.cast(value, wide), places, combine)
    return build.cast(result, old.dtype)


def scatter_into(target: Tensor, value: Node, places: Sequence[Place], combine: str | None) -> None:
    """`Tensor._scatter`, with the arithmetic of `combined`."""
    if combine is None or target.dtype not in dtypes.HALVES:
        target._scatter(value, places, combine)
    elif value.size:
        target._write(combined(target._read(), value, places, combine))


def on_copy(write: Callable[[Tensor], object], input: Tensor, order: Axes | None = None) -> Tensor:
    """The functional form of a write. It has no old value to keep, so a failure is for good."""
    result = wrap(input._read(), order)
    before = result._root()
    write(result)
    node = result._root()
    while node is not before and node.inputs:
        node.data, node = None, node.inputs[0]
    return result
