"""Binary search, unrolled into branch-free gathers that fuse into one kernel."""

from collections.abc import Callable

from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.graph import Node, build
from lazyt.ir.graph.build import apply, literal
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.indices import checked
from lazyt.ops.machinery.ordering import sorted_values
from lazyt.ops.machinery.promotion import Operand, compute_dtype, operand, result_type
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.machinery.reducing import require_choice, require_kind, take_along

# Up to here, `isin` compares with every test element instead of sorting them.
MOST_DIRECT_COMPARISONS = 64

_IS_BEFORE: dict[str, Callable[[Node, Node], Node]] = {
    "left": lambda pivot, value: apply("not", apply("le", value, pivot)),
    "right": lambda pivot, value: apply("not", apply("lt", value, pivot)),
    "left of NaN": lambda pivot, value: apply("lt", pivot, value),
}


@op(method=False, out=True)
def searchsorted(
    sorted_sequence: Tensor,
    input: Operand,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """Where each value would be inserted into the last dimension to keep it sorted."""
    require_choice("searchsorted", "side", side, (None, "left", "right"))
    if right and side == "left":
        raise RuntimeError("searchsorted(): side='left' and right=True contradict each other")
    sequence, values = _comparable("searchsorted", sorted_sequence, input)
    rank = len(sequence.shape)
    if rank != 1 and (rank != len(values.shape) or sequence.shape[:-1] != values.shape[:-1]):
        raise RuntimeError(
            "searchsorted(): the sequence must be 1-d or match the input in all but the last "
            f"dimension, but they are {list(sequence.shape)} and {list(values.shape)}"
        )
    if rank == 0:
        raise RuntimeError("searchsorted(): the sequence must have at least one dimension")
    if sorter is not None:
        sequence = take_along(sequence, _checked_sorter(sorter, sequence), rank - 1)
    found = _bisect(wrap(sequence), wrap(values), "right" if right else side or "left")
    return wrap(build.cast(found, dtypes.int32 if out_int32 else dtypes.int64))


def _checked_sorter(sorter: Tensor, sequence: Node) -> Node:
    if sorter.dtype is not dtypes.int64 or sorter.shape != sequence.shape:
        raise RuntimeError(
            f"searchsorted(): sorter must be int64 of size {list(sequence.shape)}, "
            f"not {sorter.dtype} of size {list(sorter.shape)}"
        )
    order = sorter._read()
    if not order.size:
        return order
    # A search visits few of the indices, so each is made to depend on the check of them all.
    valid = checked("searchsorted", order, sorter.ndim - 1, sequence.shape[-1])
    return apply("min", order, build.reduce("max", valid, tuple(range(sorter.ndim))))


@op(method=False, out=True)
def bucketize(
    input: Operand, boundaries: Tensor, *, out_int32: bool = False, right: bool = False
) -> Tensor:
    """The index of the bucket that holds each value, given the sorted `boundaries`."""
    if boundaries.ndim != 1:
        raise RuntimeError(f"bucketize(): boundaries must be 1-d, not {list(boundaries.shape)}")
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)


@op(method=False, out=True, lowering="fuses; many test elements are sorted first")
def isin(
    elements: Operand, test_elements: Operand, *, assume_unique: bool = False, invert: bool = False
) -> Tensor:
    """Whether each element equals one of `test_elements`."""
    values, tests = _comparable("isin", elements, test_elements)
    tests = build.reshape(tests, (tests.size,))
    if min(tests.size, values.size) <= MOST_DIRECT_COMPARISONS:
        matches = apply("eq", build.reshape(values, (*values.shape, 1)), tests)
        found = build.reduce("max", matches, (len(values.shape),))
    else:
        tests = sorted_values(tests, 0)
        place = _bisect(wrap(tests), wrap(values), "left of NaN")
        place = apply("min", place, build.const(tests.size - 1, dtypes.int64))
        found = apply("eq", build.gather(tests, values.shape, [place]), values)
    return wrap(apply("not", found) if invert else found)


def _comparable(name: str, *operands: Operand) -> list[Node]:
    dtype = result_type(*operands)
    require_kind(name, dtype, "buif")
    return [build.cast(operand(each, dtype), compute_dtype(dtype)) for each in operands]


@recipe(tensors=2)
def _bisect(rows: Tensor, sought: Tensor, side: str) -> Node:
    """For each value, how many leading elements of its row are before it."""
    sequence, values = rows._read(), sought._read()
    length = sequence.shape[-1]
    dtype = dtypes.int32 if length < 1 << 30 else dtypes.int64  # twice the lanes
    one, high = literal(1, dtype), build.const(length, dtype)
    low = build.expand(literal(0, dtype), values.shape)
    while length:
        length //= 2
        middle = apply("shr", apply("add", low, high), one)
        places = [*range(len(sequence.shape) - 1), build.cast(middle, dtypes.int64)]
        pivot = build.gather(sequence, values.shape, places)
        # A search that has ended may have read past the row; it ignores what it read.
        goes_right = apply("and", apply("lt", low, high), _IS_BEFORE[side](pivot, values))
        low = apply("where", goes_right, apply("add", middle, one), low)
        high = apply("where", goes_right, high, middle)
    return build.cast(low, dtypes.int64)
