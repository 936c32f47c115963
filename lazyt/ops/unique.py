"""Distinct values and their counts. The shapes depend on data, so these compute at once."""

from math import prod
from typing import Any

import numpy as np

from lazyt.core.arguments import as_int, normalize_dim
from lazyt.core.tensor import Tensor, realize, wrap
from lazyt.ir import dtypes
from lazyt.ir.graph import Node, build
from lazyt.ir.graph.build import apply, literal
from lazyt.ops.machinery.compacting import true_positions
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.ordering import sort_key, sorting_indices
from lazyt.ops.machinery.reducing import move_axis, require_kind, widened
from lazyt.ops.sorting import differs_from_previous

FEWEST_COUNTED = 4096  # fewer integers are sorted sooner than their range is found


@op(lowering="kernel; library for slices along `dim`")
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct elements, or slices along `dim`, in order; on request, inverse and counts."""
    return _distinct("unique", input, dim, return_inverse, return_counts)


@op(lowering="kernel")
def unique_consecutive(
    input: Tensor,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """Like `unique`, but merges only equal neighbours."""
    return _distinct("unique_consecutive", input, dim, return_inverse, return_counts)


def _distinct(name: str, input: Tensor, dim: int | None, inverse: bool, counts: bool) -> Any:
    require_kind(name, input.dtype, "buif", NotImplementedError)
    if name == "unique" and dim is None and (span := _narrow_span(input)):
        return _distinct_by_counting(input, span, inverse, counts)
    x, axis = _slices(name, input, dim)
    length = x.shape[0]
    rows = build.reshape(x, (length, prod(x.shape[1:])))
    order = _row_order(rows) if name == "unique" and length else build.iota(length)
    is_first = wrap(_starts_run(_take_rows(rows, order)))
    [starts] = true_positions(is_first)

    firsts = _take_rows(order, starts._read())
    results = [wrap(build.cast(move_axis(_take_rows(x, firsts), 0, axis), input.dtype))]
    if inverse:
        groups = (is_first.cumsum(0) - 1)._read()
        groups = build.scatter(_zeros(length, dtypes.int64), groups, [order])
        results.append(wrap(build.reshape(groups, input.shape if dim is None else (length,))))
    if counts:
        bounds = wrap(build.pad(starts._read(), [(0, 1)], "constant", build.extent(length)))
        results.append(bounds[1:] - bounds[:-1])
    return tuple(results) if inverse or counts else results[0]


def _narrow_span(input: Tensor) -> range | None:
    """From the least integer to the greatest, if a table of those is no longer than the input."""
    if input.dtype.kind not in "ui" or input.numel() < FEWEST_COUNTED:
        return None
    least, greatest = input.amin(), input.amax()
    realize(input, least, greatest)
    start, stop = least.item(), greatest.item() + 1
    return range(start, stop) if stop - start <= input.numel() and stop <= 1 << 63 else None


def _distinct_by_counting(input: Tensor, span: range, inverse: bool, counts: bool) -> Any:
    least = build.const(span.start, dtypes.int64)
    bins = apply("sub", widened(input, dtypes.int64), least)
    ones = build.expand(literal(1, dtypes.int64), input.shape)
    length = 1 << (len(span) - 1).bit_length()  # so that few ranges need a plan of their own
    tallies = wrap(build.scatter(_zeros(length, dtypes.int64), ones, [bins], "add")).realize()
    [used] = true_positions(tallies)
    results = [wrap(build.cast(apply("add", used._read(), least), input.dtype))]
    if inverse:
        groups = ((tallies > 0).cumsum(0) - 1)._read()
        results.append(wrap(build.gather(groups, input.shape, [bins])))
    if counts:
        results.append(tallies[used])
    return tuple(results) if inverse or counts else results[0]


def _slices(name: str, input: Tensor, dim: int | None) -> tuple[Node, int]:
    """The things to compare, along the first axis; and the axis on which they came."""
    if dim is None:
        return build.reshape(widened(input), (input.numel(),)), 0
    if input.ndim == 0:
        raise IndexError(f"{name}(): dim is {dim}, but the tensor has no dimensions")
    axis = normalize_dim(name, dim, input.ndim)
    if 0 in build.without(input.shape, (axis,)):
        raise RuntimeError(f"{name}(): only dim {axis} may be empty in {list(input.shape)}")
    return move_axis(widened(input), axis, 0), axis


def _row_order(rows: Node) -> Node:
    length, width = rows.shape
    if width == 1:
        return sorting_indices(build.reshape(rows, (length,)), 0)
    return build.call("unique", _lexsort, [sort_key(rows)], [((length,), dtypes.int64)])[0]


def _lexsort(rows: np.ndarray) -> list[np.ndarray]:
    return [np.lexsort(rows.T[::-1])]


def _take_rows(x: Node, indices: Node) -> Node:
    column = build.reshape(indices, indices.shape + (1,) * (len(x.shape) - 1))
    return build.gather(x, indices.shape + x.shape[1:], [column, *range(1, len(x.shape))])


def _starts_run(rows: Node) -> Node:
    if rows.shape[0] == 0:
        return _zeros(0, dtypes.bool_)
    return build.reduce("max", differs_from_previous(rows, 0), (1,))


def _zeros(length: int, dtype: dtypes.DType) -> Node:
    return build.expand(apply("copy", literal(0, dtype)), (length,))


@op(lowering="kernel")
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each non-negative integer occurs, or the sum of its `weights`."""
    require_kind("bincount", input.dtype, "ui", NotImplementedError)
    minlength = as_int("bincount", minlength, "minlength")
    if input.ndim != 1 or (weights is not None and weights.shape != input.shape):
        sizes = " and ".join(str(list(each.shape)) for each in (input, weights) if each is not None)
        raise RuntimeError(f"bincount(): input and weights must be 1-d and equally long: {sizes}")
    if minlength < 0:
        raise RuntimeError(f"bincount(): minlength must be non-negative, but got {minlength}")
    if input.numel() == 0:
        return wrap(_zeros(minlength, dtypes.int64))
    lowest, highest = input.amin().item(), input.amax().item()
    if lowest < 0:
        raise RuntimeError(f"bincount(): the input must be non-negative, but holds {lowest}")
    if weights is None:
        amounts = build.expand(literal(1, dtypes.int64), input.shape)
    else:
        is_single = weights.dtype is dtypes.float32
        amounts = widened(weights, dtypes.float32 if is_single else dtypes.float64)
    bins = _zeros(max(highest + 1, minlength), amounts.dtype)
    return wrap(build.scatter(bins, amounts, [widened(input, dtypes.int64)], "add"))
