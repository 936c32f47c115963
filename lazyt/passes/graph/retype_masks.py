"""Reduce a mask in the dtype that suits vectors.

    max(mask)                  =>      bool(max(uint8(mask)))
    add(int64(mask))           =>      int64(add(int32(mask)))

Without mask registers, a loop that carries a vector of bits packs and unpacks it at each step.
A count has twice the lanes in 32 bits. It needs nothing, and changes no value.
"""

from math import prod

from lazyt.ir import dtypes, graph
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, build
from lazyt.target import Target


def retype_masks(roots: list[Node], target: Target) -> list[Node]:
    return graph.rewrite(roots, _retyped)


def _retyped(node: Node) -> Node:
    op = node.op
    if not isinstance(op, graph.Reduce):
        return node
    (term,) = node.inputs
    if op.dtype is dtypes.bool_ and op.name in ("max", "min"):
        return _reduced_as(dtypes.uint8, term, op)
    is_cast = isinstance(term.op, graph.Map) and term.op.name == "cast"
    is_count = is_cast and op.name == "add" and term.inputs[0].dtype is dtypes.bool_
    if is_count and op.dtype is dtypes.int64 and prod(term.shape[k] for k in op.axes) < 1 << 31:
        return _reduced_as(dtypes.int32, term.inputs[0], op)
    return node


def _reduced_as(dtype: DType, mask: Node, op: graph.Reduce) -> Node:
    return build.cast(build.reduce(op.name, build.cast(mask, dtype), op.axes), op.dtype)
