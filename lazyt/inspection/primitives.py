"""A recorded graph in plain primitives, without the short cuts that make recording quick."""

from lazyt.ir import graph
from lazyt.ir.graph import Node, build


def spelled_out(roots: list[Node]) -> list[Node]:
    def plain(node: Node) -> Node:
        if isinstance(node.op, graph.EXPANDED):
            return build.expanded(node).inputs[0]  # without the copy that ends it
        return (isinstance(node.op, graph.Strided) and _as_slice(node.op, node.inputs[0])) or node

    return graph.rewrite(roots, plain)


def _as_slice(op: graph.Strided, source: Node) -> Node | None:
    """A slice, a permutation and a reshape that take the same elements, if there are such."""
    if not source.size or 0 in op.shape:
        return None
    units = build.dense_strides(source.shape)
    starts = [op.offset // unit % size for unit, size in zip(units, source.shape, strict=True)]
    walks: dict[int, tuple[int, int]] = {}  # the length and the step along an axis of the source
    for length, stride in zip(op.shape, op.strides, strict=True):
        if length == 1:
            continue
        for axis, unit in enumerate(units):
            step, remainder = divmod(stride, unit)
            last = starts[axis] + step * (length - 1)
            if step and not remainder and axis not in walks and 0 <= last < source.shape[axis]:
                walks[axis] = length, step
                break
        else:
            return None
    axes = range(len(units))
    lengths, steps = ([walks.get(axis, (1, 1))[part] for axis in axes] for part in (0, 1))
    result = source
    if tuple(lengths) != source.shape or set(steps) - {1}:
        sliced = graph.Slice(tuple(lengths), op.dtype, tuple(starts), tuple(steps))
        result = build.node(sliced, source)
    if list(walks) != sorted(walks):
        result = build.permute(result, [*walks, *[axis for axis in axes if axis not in walks]])
    result = build.reshape(result, op.shape)
    return None if result is source else result
