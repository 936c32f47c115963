"""Splitting a tensor into views."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from lazyt.core import view_rules as rules
from lazyt.core.arguments import as_int, as_ints, normalize_dim
from lazyt.core.layout import Layout
from lazyt.core.tensor import Tensor
from lazyt.ir import dtypes
from lazyt.ops.machinery.define import op

_MOST_MEMOISED = 1024  # slices of one tensor

Pieces = tuple[Tensor, ...]
Where = int | Sequence[int] | Tensor | None


@lru_cache(maxsize=8)
def _slices(layout: Layout, axis: int) -> list[Layout]:
    first, step = rules.selected(layout, axis, 0)[0], layout.strides[axis]
    return [first.at(layout.offset + i * step) for i in range(layout.shape[axis])]


def _given(*spellings: Where) -> Where:
    """The one of an argument's several names that the caller used."""
    for spelling in spellings:
        if spelling is not None:
            return spelling
    return None


def _axis_and_length(name: str, input: Tensor, dim: int) -> tuple[int, int]:
    shape = input._layout.shape
    if not shape:
        raise RuntimeError(f"{name}() expects at least a 1-dimensional tensor")
    axis = normalize_dim(name, dim, len(shape))
    return axis, shape[axis]


def _between(input: Tensor, axis: int, cuts: Sequence[int]) -> Pieces:
    layout = input._layout
    if layout.numel and input.is_realized:
        before, after, spans = layout.shape[:axis], layout.shape[axis + 1 :], list(pairwise(cuts))
        if all(start < stop for start, stop in spans):
            lengths = {stop - start for start, stop in spans}
            bases = {n: layout.moved((*before, n, *after), layout.strides) for n in lengths}
            offset, step = layout.offset, layout.strides[axis]
            return input._views_at([bases[b - a].at(offset + a * step) for a, b in spans])
    views = [rules.narrowed(layout, axis, a, max(b - a, 0)) for a, b in pairwise(cuts)]
    return tuple([input._alias(view) for view in views])


@op(lowering="view")
def split(
    tensor: Tensor,
    split_size_or_sections: Where = None,
    dim: int = 0,
    *,
    split_size: Where = None,
) -> Pieces:
    """Pieces of one size, of which the last may be shorter; or pieces of the listed sizes."""
    sizes = _given(split_size_or_sections, split_size)
    if type(sizes) is not int and (isinstance(sizes, Sequence) or getattr(sizes, "shape", False)):
        return split_with_sizes(tensor, as_ints("split", sizes, "split_size"), dim)
    axis, length = _axis_and_length("split", tensor, dim)
    size = as_int("split", sizes, "split_size")
    if size < 0 or (size == 0 and length):
        raise RuntimeError(f"split(): cannot split a length of {length} by split_size={size}")
    return _between(tensor, axis, [*range(0, length or 1, size or 1), length])


@op(lowering="view")
def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> Pieces:
    """Pieces of the listed sizes."""
    axis, length = _axis_and_length("split", input, dim)
    sizes = as_ints("split", split_sizes, "split_sizes")
    if min(sizes, default=0) < 0 or sum(sizes) != length:
        raise RuntimeError(
            f"split(): sizes {list(sizes)} must be non-negative and sum to {length}, "
            f"the size of dim {dim}"
        )
    return _between(input, axis, [0, *accumulate(sizes)])


@op(lowering="view")
def chunk(input: Tensor, chunks: int, dim: int = 0) -> Pieces:
    """At most `chunks` pieces of one size, of which the last may be shorter."""
    axis, length = _axis_and_length("chunk", input, dim)
    count = as_int("chunk", chunks, "chunks")
    if count <= 0:
        raise RuntimeError(f"chunk(): chunks must be greater than 0, but is {count}")
    starts = range(0, length, -(-length // count)) if length else [0] * count
    return _between(input, axis, [*starts, length])


@op(lowering="view")
def tensor_split(
    input: Tensor,
    indices_or_sections: Where = None,
    dim: int = 0,
    *,
    sections: int | None = None,
    indices: Sequence[int] | None = None,
) -> Pieces:
    """A number of pieces that differ in size by at most one, or the pieces between indices."""
    where = _given(indices_or_sections, sections, indices)
    axis, length = _axis_and_length("tensor_split", input, dim)
    if isinstance(where, Tensor):
        if where.dtype is not dtypes.int64 or where.ndim > 1:
            raise RuntimeError(
                "tensor_split(): a tensor of indices or sections must be int64 and 0-d or 1-d, "
                f"but is {where.dtype} of size {list(where.shape)}"
            )
        where = where.tolist()
    if isinstance(where, Iterable):
        cuts = [slice(cut).indices(length)[1] for cut in as_ints("tensor_split", list(where))]
        return _between(input, axis, [0, *cuts, length])
    count = as_int("tensor_split", where, "sections")
    if count <= 0:
        raise RuntimeError(f"tensor_split(): sections must be larger than 0, but is {count}")
    size, longer = divmod(length, count)
    return _between(input, axis, [i * size + min(i, longer) for i in range(count + 1)])


def _split_evenly(name: str, input: Tensor, where: Where, axis: int) -> Pieces:
    rank = 2 if name == "vsplit" else axis + 1
    if input.ndim < rank:
        raise RuntimeError(f"{name}() needs at least {rank} dimensions, not {list(input.shape)}")
    if not isinstance(where, Iterable):
        count, length = as_int(name, where, "sections"), input.shape[axis]
        if count == 0 or length % count:
            raise RuntimeError(f"{name}(): size {length} of dim {axis} is not divisible by {count}")
    return tensor_split(input, where, axis)


@op(lowering="view")
def vsplit(input: Tensor, sections: Where = None, *, indices: Where = None) -> Pieces:
    """`tensor_split` along the first dimension. Sections must be equal."""
    return _split_evenly("vsplit", input, _given(sections, indices), axis=0)


@op(lowering="view")
def hsplit(input: Tensor, sections: Where = None, *, indices: Where = None) -> Pieces:
    """`tensor_split` along the second dimension, or a vector's only one. Sections must be equal."""
    return _split_evenly("hsplit", input, _given(sections, indices), axis=int(input.ndim > 1))


@op(lowering="view")
def dsplit(input: Tensor, sections: Where = None, *, indices: Where = None) -> Pieces:
    """`tensor_split` along the third dimension. Sections must be equal."""
    return _split_evenly("dsplit", input, _given(sections, indices), axis=2)


@op(lowering="view")
def unbind(input: Tensor, dim: int = 0) -> Pieces:
    """Every slice along a dimension, without that dimension."""
    layout, axis = input._layout, input._axis("unbind", dim)
    if layout.numel and input.is_realized:
        is_few = layout.shape[axis] <= _MOST_MEMOISED
        return input._views_at((_slices if is_few else _slices.__wrapped__)(layout, axis))
    return tuple([input._alias(rules.selected(layout, axis, i)) for i in range(layout.shape[axis])])
