"""Find the matrix products, and give each an operand laid out for its inner loop.

    (a[:, None] * w[None]).sum(-1)     =>     packed[k, n] = w[n, k]
                                              contract(a[m, k], packed[k, n])

Whatever produces the operand (a pad, a window, a cast) runs as the packed copy is made, and tiling
later shrinks that copy to the panel in use. So a convolution needs no im2col buffer.
"""

from math import prod
from typing import NamedTuple

from lazyt.ir import build, graph
from lazyt.ir.graph import Node
from lazyt.ir.index import dot
from lazyt.ir.lowered import IndexMap, Pack
from lazyt.passes.fold_views import fold_views

LEAST_REUSE = 4  # rows that must share a packed element to repay its copy
LEAST_COLUMNS = 8  # with fewer, vectors run along the sum instead
LEAST_WORK = 1 << 14
COMPACT_BYTES = 1 << 17  # an operand within this span stays in cache as it is


class _Axes(NamedTuple):
    batch: list[int]
    rows: list[int]
    columns: list[int]
    summed: list[int]


def pack_products(roots: list[Node]) -> list[Node]:
    packed = graph.rewrite(roots, lambda node: _packed(_as_product(node)))
    return roots if packed == roots else fold_views(packed)


def _as_product(node: Node) -> Node:
    """A sum over a multiply that broadcasts both of its factors is a product."""
    op = node.op
    if not (isinstance(op, graph.Reduce) and op.name == "add" and op.dtype.kind == "f"):
        return node
    term = node.inputs[0]
    if not (isinstance(term.op, graph.Map) and term.op.name == "mul"):
        return node
    rank = len(term.shape)
    a, b = (build.reshape(x, (1,) * (rank - len(x.shape)) + x.shape) for x in term.inputs)
    if any(a.shape[axis] != b.shape[axis] for axis in op.axes) or term.size in (a.size, b.size):
        return node
    return build.contract(a, b, op.axes)


def _packed(node: Node) -> Node:
    if not isinstance(node.op, graph.Contract):
        return node
    a, b = node.inputs
    shape = build.broadcast_shapes(a.shape, b.shape)
    kept = [axis for axis, size in enumerate(shape) if size > 1 and axis not in node.op.axes]
    if not kept or prod(shape) < LEAST_WORK:
        return node
    if b.shape[kept[-1]] == 1:
        a, b = b, a
    axes = _Axes(
        [axis for axis in kept if a.shape[axis] == b.shape[axis]],
        [axis for axis in kept if b.shape[axis] == 1],
        [axis for axis in kept if a.shape[axis] == 1],
        [axis for axis in node.op.axes if shape[axis] > 1],
    )
    rows, columns = (prod(shape[axis] for axis in group) for group in (axes.rows, axes.columns))
    if rows < LEAST_REUSE or kept[-1] not in axes.columns:
        return node
    wide = columns >= LEAST_COLUMNS or b.size // columns < LEAST_COLUMNS
    order = axes.batch + (axes.summed + axes.columns if wide else axes.columns + axes.summed)
    if not _is_compact(b, order[len(axes.batch) :]):
        b = _pack(b, order)
    return build.contract(a, b, node.op.axes)


def _is_compact(x: Node, order: list[int]) -> bool:
    """Whether x is in memory already, with the last of these axes contiguous and all in reach."""
    if not (isinstance(x.op, IndexMap) and isinstance(x.inputs[0].op, graph.Buffer)):
        return False
    address = dot(x.op.indices, build.dense_strides(x.inputs[0].shape)).recombined()
    strides = {axis: address.stride(var) for var, axis in x.op.variables().items()}
    if None in strides.values() or strides.get(order[-1]) != 1:
        return False
    span = sum(abs(strides.get(axis) or 0) * (x.shape[axis] - 1) for axis in order)
    is_window = x.size > x.inputs[0].size
    return span * x.dtype.itemsize <= COMPACT_BYTES and not is_window


def _pack(x: Node, order: list[int]) -> Node:
    order = [axis for axis in range(len(x.shape)) if axis not in order] + order
    arranged = build.permute(x, order)
    copy = build.node(Pack(arranged.shape, x.dtype), arranged)
    return build.permute(copy, [order.index(axis) for axis in range(len(order))])
