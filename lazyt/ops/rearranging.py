"""Copies whose elements are flipped, rolled, repeated or masked. All are index maps that fuse."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from lazyt.core.arguments import as_int, as_ints, as_shape, normalize_dim, normalize_dims
from lazyt.core.layout import check_limits, suggested_order
from lazyt.core.tensor import Tensor, wrap
from lazyt.core.writes import replay
from lazyt.ir import dtypes, graph
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import MEMO_SIZE, Node, Op, Shape, build
from lazyt.ops.machinery.compacting import repeated_by
from lazyt.ops.machinery.define import op
from lazyt.ops.views import diagonal as _diagonal_view
from lazyt.ops.views import flatten, movedim, transpose


@op()
def flip(input: Tensor, *axes: Any, dims: Any = None) -> Tensor:
    """Reverse the order of the elements along the given dimensions."""
    value, shape = input._read(), input._layout.shape
    for axis in normalize_dims("flip", axes if dims is None else dims, len(shape)):
        if shape and shape[axis] > 1:
            value = build.slice_axis(value, axis, shape[axis] - 1, shape[axis], -1)
    return wrap(value, input._order)


def _require_rank(name: str, input: Tensor, least: int) -> None:
    if input.ndim < least:
        raise RuntimeError(f"{name}() needs at least {least} dimensions, not {list(input.shape)}")


@op()
def flipud(input: Tensor) -> Tensor:
    """`flip` along the first dimension."""
    _require_rank("flipud", input, 1)
    return flip(input, 0)


@op()
def fliplr(input: Tensor) -> Tensor:
    """`flip` along the second dimension."""
    _require_rank("fliplr", input, 2)
    return flip(input, 1)


@op(function=False, name="__reversed__")
def _reversed(input: Tensor) -> Tensor:
    """`flip` along the first dimension."""
    return flip(input, 0)


@op()
def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    """Rotate by `k` quarter turns, from the first of `dims` towards the second."""
    axes, rank = as_ints("rot90", dims, "dims"), input.ndim
    if len({axis % rank for axis in axes if -rank <= axis < rank}) != 2 or len(axes) != 2:
        raise RuntimeError(f"rot90(): dims {list(axes)} must be two dims of {list(input.shape)}")
    turns = as_int("rot90", k, "k") % 4
    if turns == 0:
        return wrap(input._read())
    return flip(input, axes) if turns == 2 else transpose(flip(input, axes[turns == 1]), *axes)


def _rolled(x: Node, axis: int, shift: int) -> Node:
    return replay(x, _rolling(x.op.shape, x.op.dtype, axis, shift))


@lru_cache(maxsize=MEMO_SIZE)
def _rolling(shape: Shape, dtype: DType, axis: int, shift: int) -> tuple[Op, ...]:
    length, rank = shape[axis], len(shape)
    shift %= length
    if not shift:
        return ()
    if 2 * shift > length:  # the shorter way round has the smaller border
        shift -= length
    widths = [(0, 0)] * rank
    widths[axis] = (max(shift, 0), max(-shift, 0))
    padded = build.replace(shape, axis, length + abs(shift))
    starts = build.replace((0,) * rank, axis, max(-shift, 0))
    pad = graph.Pad(padded, dtype, "circular", tuple(widths))
    return pad, graph.Slice(shape, dtype, starts, (1,) * rank)


@op()
def roll(
    input: Tensor, shifts: int | Sequence[int], dims: int | Sequence[int] | None = ()
) -> Tensor:
    """Shift elements along dimensions, wrapping round. Without `dims`, it is flattened first."""
    amounts = as_ints("roll", shifts, "shifts")
    axes = as_ints("roll", () if dims is None else dims, "dims")
    if len(amounts) != max(len(axes), 1):
        raise RuntimeError(f"roll(): shifts {list(amounts)} and dims {list(axes)} must align")
    value, layout = input._read(), input._layout
    if not layout.numel:
        return wrap(value, layout.order)
    if not axes:
        flat = _rolled(build.reshape(value, (layout.numel,)), 0, amounts[0])
        return wrap(build.reshape(flat, layout.shape))
    for amount, dim in zip(amounts, axes, strict=True):
        value = _rolled(value, input._axis("roll", dim), amount)
    return wrap(value, suggested_order(layout))


def _repeated(x: Node, outer: Shape, inner: Shape) -> Node:
    """Each axis is repeated whole `outer` times, and each of its elements `inner` times."""
    factors = list(zip(outer, x.shape, inner, strict=True))
    shape = tuple([a * n * b for a, n, b in factors])
    check_limits(shape)
    spread = list(chain.from_iterable([((1, a), (n, n), (1, b)) for a, n, b in factors]))
    spread = [sizes for sizes in spread if sizes != (1, 1)]
    small, large = [before for before, _ in spread], [after for _, after in spread]
    return build.reshape(build.expand(build.reshape(x, small), large), shape)


@op(function=False)
def repeat(input: Tensor, *sizes: Any, repeats: Any = None) -> Tensor:
    """Repeat the whole tensor along each dimension. Further counts add leading dimensions."""
    counts, shape = as_shape("repeat", sizes if repeats is None else repeats), input._layout.shape
    if len(counts) < len(shape):
        raise RuntimeError(f"repeat(): {list(counts)} has too few counts for size {list(shape)}")
    value = build.reshape(input._read(), (1,) * (len(counts) - len(shape)) + shape)
    return wrap(_repeated(value, counts, (1,) * len(counts)))


@op()
def tile(input: Tensor, *sizes: Any, dims: Any = None) -> Tensor:
    """Like `repeat`, but leading counts of one may be left out."""
    counts = as_shape("tile", sizes if dims is None else dims)
    return repeat(input, (1,) * (input.ndim - len(counts)) + counts)


@op(lowering="fuses; kernel if the counts differ")
def repeat_interleave(
    input: Tensor,
    repeats: int | Tensor | None = None,
    dim: int | None = None,
    *,
    output_size: int | None = None,
) -> Tensor:
    """Repeat each element along `dim`, or of the flattened tensor, by one count or by its own.

    Alone, `input` holds the counts, and the result repeats each position.
    """
    name = "repeat_interleave"
    if repeats is None:
        positions = wrap(build.cast(build.iota(input.numel()), input.dtype))
        return repeat_interleave(positions, input, output_size=output_size)
    source = flatten(input) if dim is None else input
    axis, shape = source._axis(name, dim or 0), source._layout.shape
    counts = _counts(repeats, shape[axis])
    if isinstance(counts, Tensor):
        result = repeated_by(source, counts, axis)
    else:
        ones = (1,) * len(shape)
        result = wrap(_repeated(source._read(), ones, build.replace(ones, axis, counts)))
    if output_size not in (None, total := result.shape[axis]):
        raise RuntimeError(f"{name}(): output_size is {output_size}, but the counts give {total}")
    return result


def _counts(repeats: int | Tensor, length: int) -> int | Tensor:
    """One count for all elements, or a vector of them."""
    name = "repeat_interleave"
    if not isinstance(repeats, Tensor):
        count = as_int(name, repeats, "repeats")
    elif repeats.dtype.kind not in "ui" or repeats.shape not in ((), (1,), (length,)):
        raise RuntimeError(
            f"{name}(): repeats must be one integer or {length} of them, "
            f"but is {repeats.dtype} of size {list(repeats.shape)}"
        )
    elif repeats.numel() == 1:
        count = repeats.item()
    else:
        return repeats
    if count < 0:
        raise RuntimeError(f"{name}(): repeats cannot be negative, but one is {count}")
    return count


def _kept_where(comparison: str, x: Node, rows: int, columns: int, offset: int) -> Node:
    """`x` where a matrix element's column less its row compares so with `offset`; else zero."""
    offset = max(-rows, min(offset, columns))
    dtype = dtypes.int32 if rows + columns < 1 << 31 else dtypes.int64  # twice the lanes
    column, row = build.cast(build.iota(columns), dtype), build.cast(build.iota(rows, 1), dtype)
    distance, bound = build.apply("sub", column, row), build.const(offset, dtype)
    if comparison == "ge":
        keep = build.apply("le", bound, distance)
    else:
        keep = build.apply(comparison, distance, bound)
    return build.apply("where", keep, x, build.literal(0, x.dtype))


def _triangle(name: str, comparison: str, input: Tensor, diagonal: int) -> Tensor:
    _require_rank(name, input, 2)
    rows, columns = input.shape[-2:]
    offset = as_int(name, diagonal, "diagonal")
    return wrap(_kept_where(comparison, input._read(), rows, columns, offset))


@op(inplace=True, out=True)
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    """Each matrix, with zeros above the given diagonal."""
    return _triangle("tril", "le", input, diagonal)


@op(inplace=True, out=True)
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    """Each matrix, with zeros below the given diagonal."""
    return _triangle("triu", "ge", input, diagonal)


@op()
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Matrices of zeros on `dim1` and `dim2`, with the last dimension on a diagonal."""
    offset = as_int("diag_embed", offset, "offset")
    axes = [normalize_dim("diag_embed", dim, input.ndim + 1) for dim in (dim1, dim2)]
    if axes[0] == axes[1]:
        raise RuntimeError(f"diag_embed(): dimensions cannot be identical: {dim1}, {dim2}")
    *batch, length = input.shape
    side, value = length + abs(offset), input._read()
    if offset:
        widths = [(0, 0)] * len(batch) + [(max(offset, 0), max(-offset, 0))]
        value = build.pad(value, widths, "constant", build.literal(0, input.dtype))
    matrices = _kept_where("eq", build.reshape(value, (*batch, 1, side)), side, side, offset)
    return wrap(movedim(wrap(matrices), (-2, -1), axes)._read())


@op(out=True)
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """A matrix with this vector on a diagonal, or a copy of a diagonal of this matrix."""
    if input.ndim not in (1, 2):
        raise RuntimeError(f"diag() expects a vector or a matrix, not size {list(input.shape)}")
    if input.ndim == 1:
        return diag_embed(input, diagonal)
    return wrap(_diagonal_view(input, diagonal)._read())


@op()
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """A matrix with all the elements on a diagonal."""
    return diag_embed(flatten(input), offset)
