"""Sorting, and picking elements by rank. NaN is the largest value, and every sort is stable."""

from math import nan
from typing import Any

from lazyt.core.arguments import as_int
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.graph import Node, build
from lazyt.ir.graph.build import apply, literal
from lazyt.ops.machinery.define import named_result, op
from lazyt.ops.machinery.ordering import (
    best_indices,
    index_of_rank,
    indices_of_ranks,
    sorting_indices,
)
from lazyt.ops.machinery.promotion import value_range
from lazyt.ops.machinery.reducing import (
    Reduction,
    along,
    is_nan,
    positions,
    require_kind,
    selecting,
    take_along,
)
from lazyt.ops.scans import last_marked


@op(out=True, lowering="kernel")
def sort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False
) -> Any:
    """The elements in order along `dim`, and the index that each had."""
    require_kind("sort", input.dtype, "buif")
    x, axis = along("sort", input, dim)
    indices = sorting_indices(x, axis, descending)
    values = build.cast(take_along(x, indices, axis), input.dtype)
    pair = [wrap(build.reshape(each, input.shape), input._order) for each in (values, indices)]
    return named_result("sort", "values", "indices")(*pair)


@op(out=True, lowering="kernel")
def argsort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False
) -> Tensor:
    """The indices that sort the elements along `dim`."""
    require_kind("argsort", input.dtype, "buif")
    x, axis = along("argsort", input, dim)
    return wrap(build.reshape(sorting_indices(x, axis, descending), input.shape), input._order)


@op(out=True, lowering="kernel")
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    """The `k` largest or smallest elements along `dim`, best first, and their indices."""
    require_kind("topk", input.dtype, "uif")
    x, axis = along("topk", input, dim)
    k = as_int("topk", k, "k")
    if not 0 <= k <= x.shape[axis]:
        raise RuntimeError(f"topk(): k = {k} is out of range for a dimension of {x.shape[axis]}")
    indices = best_indices(x, axis, k, bool(largest)) if input.ndim else build.iota(1)
    values = build.cast(take_along(x, indices, axis), input.dtype)
    shape = indices.shape if input.ndim else ()
    pair = [wrap(build.reshape(each, shape)) for each in (values, indices)]
    return named_result("topk", "values", "indices")(*pair)


def _picked(name: str, input: Tensor, x: Node, axis: int, over: Reduction, indices: Node) -> Any:
    """The result of picking one element of each row, by `indices` that keep `axis`."""
    values = over.result(take_along(x, indices, axis), input.dtype)
    return named_result(name, "values", "indices")(values, over.result(indices, dtypes.int64))


@op(out=True, lowering="kernel")
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    """The `k`th smallest element along `dim`, counting from 1, and its index."""
    x, axis, over = selecting("kthvalue", input, dim, keepdim)
    k = as_int("kthvalue", k, "k")
    if not 1 <= k <= over.length:
        raise RuntimeError(f"kthvalue(): k = {k} is out of range for a dimension of {over.length}")
    return _picked("kthvalue", input, x, axis, over, index_of_rank(x, axis, k - 1))


@op(out=True, lowering="kernel")
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """The lower median of all elements, or (values, indices) along `dim`. NaN wins."""
    return _median("median", input, dim, keepdim)


@op(out=True, lowering="kernel")
def nanmedian(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """Like `median`, of the elements that are not NaN."""
    return _median("nanmedian", input, dim, keepdim)


def _median(name: str, input: Tensor, dim: int | None, keepdim: bool) -> Any:
    if dim is None:
        if input.numel() == 0:
            dtype = input.dtype
            return wrap(literal(nan if dtype.kind == "f" else value_range(dtype)[0], dtype))
        return _median(name, input.reshape(-1), 0, False).values
    x, axis, over = selecting(name, input, dim, keepdim)
    middle = (over.length - 1) // 2
    if x.dtype.kind != "f":
        indices = index_of_rank(x, axis, middle)
    elif name == "median":
        places = apply("where", is_nan(x), positions(x.shape, axis), build.extent(over.length))
        first_nan = build.reshape(
            build.reduce("min", places, (axis,)), build.replace(x.shape, axis, 1)
        )
        has_nan = apply("lt", first_nan, build.extent(over.length))
        indices = apply("where", has_nan, first_nan, index_of_rank(x, axis, middle))
    else:
        numbers, one = count_numbers(x, axis), literal(1, dtypes.int64)
        ranks = apply("shr", apply("sub", apply("max", numbers, one), one), one)
        indices = indices_of_ranks(x, axis, ranks)
    return _picked(name, input, x, axis, over, indices)


def count_numbers(x: Node, axis: int) -> Node:
    """How many elements of each row are not NaN, with `axis` kept."""
    counts = build.reduce("add", build.cast(apply("eq", x, x), dtypes.int64), (axis,))
    return build.reshape(counts, build.replace(x.shape, axis, 1))


@op(out=True, lowering="kernel")
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> Any:
    """The smallest of the most frequent values along `dim`, and the last index that has it."""
    x, axis, over = selecting("mode", input, dim, keepdim)
    order = sorting_indices(x, axis)
    run_starts = last_marked(differs_from_previous(take_along(x, order, axis), axis), axis)
    run_lengths = apply("sub", positions(x.shape, axis), run_starts)
    longest = build.reduce("argmax", run_lengths, (axis,))
    rank = build.reshape(longest, build.replace(x.shape, axis, 1))
    return _picked("mode", input, x, axis, over, take_along(order, rank, axis))


def differs_from_previous(x: Node, axis: int) -> Node:
    """Whether each element starts a run of equal ones along `axis`, which is not empty."""
    earlier, later = (build.slice_axis(x, axis, start, x.shape[axis] - 1) for start in (0, 1))
    widths = [(int(each == axis), 0) for each in range(len(x.shape))]
    return build.pad(apply("ne", earlier, later), widths, "constant", literal(1, dtypes.bool_))
