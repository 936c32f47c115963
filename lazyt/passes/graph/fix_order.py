"""Fix the order in which each reduction combines its floats.

    x[2000, 37].sum(1)         =>   32 lanes take turns along each row
    x[2000, 37].sum(0)         =>   each column is added from top to bottom
    x[99, 64, 9].sum((0, 2))   =>   first the columns, then each nine of their totals

It needs the graph as recorded, and reads only sizes, layouts and the target. It leaves an Order on
each float sum and product, which later passes keep to. So whether an operand is stored or fused,
and whether the plan is general or exact, changes no bit.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from lazyt.ir import graph
from lazyt.ir.graph import Node, Shape, build
from lazyt.ir.order import Order
from lazyt.ir.symbolic import equal, most
from lazyt.passes.analysis.layouts import Strides, strides_of
from lazyt.target import Target


def fix_order(roots: list[Node], target: Target) -> list[Node]:
    def ordered(node: Node) -> Node:
        node = _as_product(node)
        op = node.op
        if any(0 in source.shape for source in node.inputs):
            return node
        is_inexact = op.dtype.kind in "fc"
        if isinstance(op, graph.Contract) and is_inexact:
            return build.with_order(node, _of_product(node, op, target))
        if not isinstance(op, graph.Reduce) or op.name.startswith("arg"):
            return node
        if is_inexact and op.name == "add" and (far := _far_axes(node.inputs[0], op, target)):
            first = ordered(build.reduce("add", node.inputs[0], far))
            near = [axis - sum(k < axis for k in far) for axis in op.axes if axis not in far]
            return ordered(build.reduce("add", first, near))
        if is_inexact and op.name in ("add", "mul"):
            return build.with_order(node, _of_sum(node.inputs[0], op, target))
        return _along_memory(node, op)

    return graph.rewrite(roots, ordered)


def _along_memory(node: Node, op: graph.Reduce) -> Node:
    """Any order gives this result, so it takes that of the array which its terms come from."""
    term = below = node.inputs[0]
    while isinstance(below.op, graph.Map) and op.axes[1:] and below.shape == term.shape:
        below = max(below.inputs, key=lambda source: source.shape == term.shape)
    if not op.axes[1:] or below.shape != term.shape:
        return node
    strides, (_, summed) = strides_of(below), _long_axes(term.shape, op.axes)
    moved = dict(zip(summed, _outermost_first(summed, strides), strict=True))
    return build.node(op, build.permute(term, [moved.get(k, k) for k in range(len(term.shape))]))


def _outermost_first(axes: list[int], strides: Strides) -> list[int]:
    return sorted(axes, key=lambda axis: -strides[axis] if strides[axis] > 0 else -(1 << 62))


def _as_product(node: Node) -> Node:
    """A sum over a multiply that broadcasts both of its factors is a product."""
    op = node.op
    if not (isinstance(op, graph.Reduce) and op.name == "add" and op.dtype.kind == "f"):
        return node
    term = node.inputs[0]
    if not (graph.is_pairwise(term, within=1) and term.op.name == "mul"):  # type: ignore[attr-defined]
        return node
    rank = len(term.shape)
    a, b = (build.reshape(x, (1,) * (rank - len(x.shape)) + x.shape) for x in term.inputs)
    is_aligned = all(a.shape[axis] == b.shape[axis] for axis in op.axes)
    return build.contract(a, b, op.axes) if is_aligned else node


class _Operand(NamedTuple):
    shape: Shape
    strides: Strides
    itemsize: int

    def size(self, axes: Sequence[int]) -> int:
        return prod([self.shape[axis] for axis in axes])

    def row_across(self, kept: Sequence[int], summed: Sequence[int], least: int) -> int:
        """How many results lie side by side in memory, if vectors should run across them."""
        moving = [axis for axis in (*kept, *summed) if self.strides[axis] > 0]
        first = min(
            reversed(moving), key=lambda axis: (self.strides[axis], axis in summed), default=-1
        )
        if first not in kept:
            return 0
        run = [first]
        for axis in reversed(kept[: kept.index(first)]):
            if equal(self.strides[axis], self.strides[first] * self.size(run)):
                run.append(axis)
        return self.size(run) if self.size(run) >= least else 0


def _operand(node: Node) -> _Operand:
    return _Operand(node.shape, strides_of(node), node.dtype.to_real().itemsize)


def _long_axes(shape: Shape, axes: Sequence[int]) -> tuple[list[int], list[int]]:
    """Those that are kept, and those that are summed."""
    long = [axis for axis, size in enumerate(shape) if size != 1]
    return [axis for axis in long if axis not in axes], [axis for axis in long if axis in axes]


def _of_sum(source: Node, op: graph.Reduce, target: Target) -> Order | None:
    tuning, x = target.tuning, _operand(source)
    kept, summed = _long_axes(x.shape, op.axes)
    if not summed:
        return None
    summed = _outermost_first(summed, x.strides)
    across = x.row_across(kept, summed, tuning.least_columns)
    is_pairs = graph.is_pairwise(source) and _runs_across_pairs(x, kept, summed, target)
    loops = None if across or is_pairs else _with_long_last_loop(x, summed, tuning.short_fold)
    lanes = min(tuning.sum_bytes, 4 * target.vector_bytes) // x.itemsize if loops else 1
    span = 0 if op.name == "mul" else tuning.lane_span if loops else tuning.serial_span
    block = _block(x, x.size(kept), x.size(summed), across, target)
    loops = loops or tuple([(axis,) for axis in summed])
    shortest = max(tuning.short_fold + 1, lanes)
    return Order(loops, lanes, shortest, span, x.itemsize < 8, block)


def _far_axes(source: Node, op: graph.Reduce, target: Target) -> list[int]:
    """Those to add up first, where the rows are too short for lanes, which would then lie apart."""
    x, short = _operand(source), target.tuning.short_fold
    kept, summed = _long_axes(x.shape, op.axes)
    summed = _outermost_first(summed, x.strides)
    if not kept or not summed[1:] or x.strides[summed[-1]] != 1:
        return []
    loops = _with_long_last_loop(x, summed, short)
    if not loops or summed[-1] in loops[-1]:
        return []
    return [axis for axis in summed if x.strides[axis] > x.strides[kept[-1]] > 0]


def _runs_across_pairs(x: _Operand, kept: list[int], summed: list[int], target: Target) -> bool:
    """Whether a sum over all pairs of two small values has vectors along its results."""
    tuning = target.tuning
    if len(kept) < 2:
        return False
    if x.shape[kept[-1]] <= tuning.tiny_loop:  # such as a force's components, which are unrolled
        return x.shape[kept[-2]] >= 2 * tuning.least_columns
    return x.shape[kept[-1]] >= 2 * tuning.least_columns and x.size(summed) <= tuning.product_depth


def _with_long_last_loop(
    x: _Operand, summed: list[int], short: int
) -> tuple[tuple[int, ...], ...] | None:
    """Short rows join their neighbours in memory, or else the longest axis goes last."""
    outer, last = summed[:-1], summed[-1:]
    while outer and x.size(last) <= short:
        if not equal(x.strides[outer[-1]], x.strides[last[-1]] * x.size(last)):
            break
        last.insert(0, outer.pop())
    if outer and x.size(last) <= short:
        last = [max(summed, key=x.shape.__getitem__)]
        outer = [axis for axis in summed if axis not in last]
        if x.size(last) <= short:
            return None
    return (*[(axis,) for axis in outer], tuple(last))


def _of_product(node: Node, op: graph.Contract, target: Target) -> Order | None:
    tuning, (a, b) = target.tuning, map(_operand, node.inputs)
    space = _Operand(build.broadcast_shapes(a.shape, b.shape), (), a.itemsize)
    kept, summed = _long_axes(space.shape, op.axes)
    if not summed:
        return None
    if kept and b.shape[kept[-1]] == 1:
        a, b = b, a
    rows = space.size([axis for axis in kept if b.shape[axis] == 1])
    columns = space.size([axis for axis in kept if a.shape[axis] == 1])
    terms, results = space.size(summed), space.size(kept)
    is_narrow = most(columns + 1 - tuning.least_columns, tuning.tall_rows - rows) <= 0
    is_matrix = rows >= tuning.least_reuse and columns > 1 and not is_narrow
    larger = a if not is_matrix and (is_narrow or columns == 1 < rows) else b
    across = 0 if is_matrix else larger.row_across(kept, summed, tuning.least_columns)
    is_long = len(summed) == 1 or space.shape[summed[-1]] > tuning.short_fold
    has_lanes = is_long and not is_matrix and not across
    lanes = tuning.product_registers * target.vector_bytes // a.itemsize if has_lanes else 1
    span = tuning.product_span * (1 if terms > 2 * tuning.product_span else 2)
    if is_matrix and terms > 2 * tuning.product_depth:
        blocks = -(-terms // tuning.product_depth)
        block = -(-terms // (16 * blocks)) * 16 if rows * blocks <= terms else 0
    else:
        block = _block(larger, results, terms, across, target)
    shortest = max(tuning.short_fold + 1, lanes)
    return Order(tuple([(axis,) for axis in summed]), lanes, shortest, span, False, block)


def _block(x: _Operand, results: int, terms: int, across: int, target: Target) -> int:
    """The terms that one thread takes, or 0 for all of them."""
    tuning = target.tuning
    if across and terms * across * x.itemsize > tuning.cached_bytes:
        # A few whole rows at a time keep the reads in the order of memory.
        rows = most(tuning.fewest_rows, tuning.column_block // across)
        return rows if terms > 2 * rows else 0
    if terms >= tuning.long_fold and results < tuning.few_results:
        return tuning.block_terms * -(-terms // (tuning.block_terms * tuning.most_blocks))
    return 0
