"""Turn each chain of views into one index map.

    y = x.reshape(4, 6).T[1:]       =>      y[a0, a1] = x[a0 + 6*a1 + 1]

It leaves no View but IndexMaps, and two in a row only where one would be tangled.
"""

from collections.abc import Sequence
from functools import lru_cache

from lazyt.ir import graph
from lazyt.ir.graph import Node, Shape, build
from lazyt.ir.graph.lowered import IndexMap
from lazyt.ir.index import ZERO, Index, axes_of, dot
from lazyt.ir.symbolic import is_open
from lazyt.target import Target

_ALWAYS_WHOLE = (graph.Buffer, graph.Update, graph.Scatter, graph.Reinterpret, graph.Blank)


def fold_views(roots: list[Node], target: Target) -> list[Node]:
    known: dict[tuple[graph.Op, Node], Node] = {}

    def folded(node: Node) -> Node:
        if not isinstance(node.op, graph.View):
            return node
        source = node.inputs[0]
        op = _as_index_map(node.op, _shape_to_index(node.op, source))
        if isinstance(source.op, IndexMap) and not is_tangled(source.op.indices, target):
            op, source = _composed(op, source.op), source.inputs[0]
        if op.shape == source.shape and op.indices == IndexMap.identity(op.shape, op.dtype).indices:
            return source
        if (op, source) not in known:
            known[op, source] = build.node(op, source)
        return known[op, source]

    return graph.rewrite(roots, folded)


def _shape_to_index(view: graph.View, source: Node) -> Shape:
    """An address in memory need not be divided into an index for each axis."""
    is_flat = isinstance(view, graph.Strided) and isinstance(source.op, _ALWAYS_WHOLE)
    return () if is_flat else source.shape


def is_tangled(indices: Sequence[Index], target: Target) -> bool:
    """Whether a copy would be cheaper than this arithmetic."""
    return any(index.size > target.tuning.longest_index for index in indices)


@lru_cache(maxsize=4096)
def _as_index_map(op: graph.View, source: Shape) -> IndexMap:
    return IndexMap(op.shape, op.dtype, source_indices(op, source, axes_of(op.shape, "a")[1]))


@lru_cache(maxsize=4096)
def _composed(outer: IndexMap, inner: IndexMap) -> IndexMap:
    return IndexMap(outer.shape, outer.dtype, source_indices(inner, (), outer.indices))


def source_indices(op: graph.View, source: Shape, at: Sequence[Index]) -> tuple[Index, ...]:
    """Where the view's element `at` lies in its input."""
    match op:
        case IndexMap():
            mapping = {var: at[axis] for var, axis in op.variables().items()}
            return tuple([index.substitute(mapping).recombined() for index in op.indices])
        case graph.Reshape():
            return unflattened(dot(at, build.dense_strides(op.shape)), source)
        case graph.Expand():
            return broadcast(at, source)
        case graph.Permute():
            return tuple([at[op.order.index(axis)] for axis in range(len(at))])
        case graph.Slice():
            steps = zip(at, op.steps, op.starts, strict=True)
            return tuple([index * step + start for index, step, start in steps])
        case graph.Window():
            slid = dot((at[op.axis], at[-1]), (op.step, op.dilation))
            return (*at[: op.axis], slid, *at[op.axis + 1 : -1])
        case graph.Strided():
            flat = dot(at, op.strides, op.offset)
            return unflattened(flat, source) if source else (flat,)
    raise NotImplementedError(op)


def address_in(source: Shape, indices: Sequence[Index]) -> Index:
    """Where an IndexMap's indices would lie, if its input were in memory."""
    return dot(indices, (1,) if len(indices) == 1 else build.dense_strides(source)).recombined()


def broadcast(at: Sequence[Index], source: Shape) -> tuple[Index, ...]:
    aligned = at[len(at) - len(source) :]
    return tuple([ZERO if size == 1 else i for i, size in zip(aligned, source, strict=True)])


def unflattened(flat: Index, shape: Shape) -> tuple[Index, ...]:
    steps = zip(build.dense_strides(shape), shape, strict=True)
    places = [(flat // stride, size) for stride, size in steps]
    # The first is in range, as the view is, though open sizes may not show it.
    return tuple(
        [i if is_open(i.high, n) and not axis else i % n for axis, (i, n) in enumerate(places)]
    )
