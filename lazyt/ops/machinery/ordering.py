"""Which algorithm puts a row in order, or picks from it by rank. All agree with a stable sort.

Many short rows go through a sorting network, which fuses. All else goes to a routine: one for short
rows, one that selects a few ranks of long rows, or a radix sort.
"""

from functools import cache
from math import inf, isqrt, prod
from typing import Any

from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.graph import Node, build
from lazyt.ir.graph.build import apply, literal
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.machinery.reducing import is_nan, move_axis, positions, take_along

LONGEST_SORTED_BY_NETWORK = 8
LONGEST_PICKED_BY_NETWORK = 25  # one output needs only a part of the network
FEWEST_ROWS_FOR_NETWORK = 1024  # fewer would not repay planning its many nodes
LONGEST_SHORT_ROW = 32
MOST_RANKS_WITHOUT_SORT = 6
LARGEST_RUNNING_K = 6  # up to here, a kernel that keeps the best k so far is quickest
TERMS_PER_SWAP = 64  # and beyond, if a row is so many times k * k: it fuses, and swaps are rare

_LOW_HALF = (1 << 32) - 1


def sort_key(x: Node) -> Node:
    """Integers that order as the values do: both zeros alike, and every NaN last."""
    if x.dtype.kind != "f":
        return x
    integer = dtypes.int32 if x.dtype is dtypes.float32 else dtypes.int64
    magnitude = build.bitcast(apply("abs", x), integer)
    negative = apply("lt", x, literal(0, x.dtype))
    key = apply("where", negative, apply("neg", magnitude), magnitude)
    above_infinity = apply(
        "add", build.bitcast(literal(inf, x.dtype), integer), literal(1, integer)
    )
    return apply("where", is_nan(x), above_infinity, key)


def sorting_indices(x: Node, axis: int, descending: bool = False) -> Node:
    """The indices that sort `x` along `axis`."""
    from lazyt.runtime.routines.selection import ORDER_OF_LONG_ROWS, ORDER_OF_SHORT_ROWS

    options = (bool(descending),)
    if _suits_network(x, axis, LONGEST_SORTED_BY_NETWORK):
        return _from_network(x, axis, positions(x.shape, axis), descending)
    if 0 < x.shape[axis] <= LONGEST_SHORT_ROW:
        return _by_routine("sort", ORDER_OF_SHORT_ROWS, x, axis, x.shape[axis], options=options)
    if not x.size:
        return build.expand(literal(0, dtypes.int64), x.shape)
    last = len(x.shape) - 1
    moved = move_axis(x, axis, last)
    rows = _rows_of_keys(wrap(moved), bool(descending))
    function = ORDER_OF_LONG_ROWS if x.shape[axis] < 1 << 32 else ORDER_OF_LONG_ROWS.meaning
    order, _ = build.call("sort", function, [rows], [(rows.shape, dtypes.int64)] * 2)
    return move_axis(build.reshape(order, moved.shape), last, axis)


@recipe(tensors=1)
def _rows_of_keys(input: Tensor, descending: bool) -> Node:
    keys = _wide_key(input._read(), descending)
    return build.reshape(keys, (prod(keys.shape[:-1]), keys.shape[-1]))  # NumPy stops at 32 axes


def sorted_values(x: Node, axis: int) -> Node:
    return take_along(x, sorting_indices(x, axis), axis)


def index_of_rank(x: Node, axis: int, rank: int) -> Node:
    """`sorting_indices` at one place of `axis`, which is kept."""
    if _suits_network(x, axis, LONGEST_PICKED_BY_NETWORK):
        return _index_in(_through_network(x, axis, False)[rank])
    ranks = build.expand(build.const(rank, dtypes.int64), build.replace(x.shape, axis, 1))
    return indices_of_ranks(x, axis, ranks)


def indices_of_ranks(x: Node, axis: int, ranks: Node) -> Node:
    """`sorting_indices`, taken along `axis` at `ranks`, which are in range."""
    from lazyt.runtime.routines.selection import POSITIONS_OF_RANKS

    count = ranks.shape[axis]
    if x.shape[axis] <= LONGEST_SHORT_ROW or count > MOST_RANKS_WITHOUT_SORT:
        return take_along(sorting_indices(x, axis), ranks, axis)
    return _by_routine("select", POSITIONS_OF_RANKS, x, axis, count, ranks)


def best_indices(x: Node, axis: int, k: int, largest: bool) -> Node:
    """The first `k` of `sorting_indices`."""
    from lazyt.runtime.routines.selection import BEST_POSITIONS

    last, length = len(x.shape) - 1, x.shape[axis]
    is_few = k <= max(LARGEST_RUNNING_K, min(isqrt(length // TERMS_PER_SWAP), 32))
    if is_few and 0 < 2 * k <= length:
        return move_axis(build.top_k(move_axis(x, axis, last), k, largest), last, axis)
    if not 0 < 2 * k < length or length <= LONGEST_SHORT_ROW:
        return build.slice_axis(sorting_indices(x, axis, largest), axis, 0, k)
    best = _by_routine("topk", BEST_POSITIONS, x, axis, k, options=(k, largest))
    return take_along(best, sorting_indices(take_along(x, best, axis), axis, largest), axis)


def _by_routine(
    name: str, routine: Any, x: Node, axis: int, count: int, *others: Node, options: Any = ()
) -> Node:
    """`count` indices in each row, from a routine that wants the rows last."""
    if x.dtype.kind == "u" and x.dtype.itemsize >= 4:
        x = _wide_key(x, False)
    elif x.dtype.itemsize < 4:
        x = build.cast(x, dtypes.int32)
    last = len(x.shape) - 1
    operands = [move_axis(each, axis, last) for each in (x, *others)]
    result = (*operands[0].shape[:-1], count), dtypes.int64
    return move_axis(build.call(name, routine, operands, [result], options)[0], last, axis)


def _wide_key(x: Node, descending: bool) -> Node:
    key = build.cast(sort_key(x), dtypes.int64)
    if x.dtype.kind == "u" and x.dtype.itemsize >= 4:  # into the signed range of its own width
        key = apply("add", key, literal(-(1 << 8 * x.dtype.itemsize - 1), dtypes.int64))
    return apply("not", key) if descending else key


def _packed(x: Node, axis: int, descending: bool) -> Node:
    """Keys of 32 bits, with the index below. No two tie, so any way to sort them is stable."""
    high = apply("shl", _wide_key(x, descending), literal(32, dtypes.int64))
    return apply("or", high, positions(x.shape, axis))


def _index_in(packed: Node) -> Node:
    return apply("and", packed, literal(_LOW_HALF, dtypes.int64))


def _suits_network(x: Node, axis: int, longest: int) -> bool:
    length = x.shape[axis]
    is_many = x.size >= FEWEST_ROWS_FOR_NETWORK * length
    return 0 < length <= longest and x.dtype.itemsize <= 4 and is_many


def _through_network(x: Node, axis: int, descending: bool) -> list[Node]:
    """Each row's packed keys in order, as a node for each rank."""
    packed = _packed(x, axis, descending)
    wires = [build.slice_axis(packed, axis, place, 1) for place in range(x.shape[axis])]
    for low, high in _comparators(len(wires)):
        pair = wires[low], wires[high]
        wires[low], wires[high] = apply("min", *pair), apply("max", *pair)
    return wires


def _from_network(x: Node, axis: int, ranks: Node, descending: bool) -> Node:
    chosen, *others = _through_network(x, axis, descending)
    for rank, wire in enumerate(others, 1):
        chosen = apply("where", apply("eq", ranks, literal(rank, dtypes.int64)), wire, chosen)
    return _index_in(chosen)


@cache
def _comparators(length: int) -> list[tuple[int, int]]:
    """Batcher's odd-even merge sort, less what would touch the wires beyond `length`."""
    powers = [1 << exponent for exponent in range((length - 1).bit_length())]
    return [
        (low, low + gap)
        for run in powers
        for gap in reversed(powers[: run.bit_length()])
        for start in range(gap % run, length - gap, 2 * gap)
        for low in range(start, min(start + gap, length - gap))
        if low // (2 * run) == (low + gap) // (2 * run)
    ]
