"""Give a result the shape that suits what makes it, since its bytes are the same.

    y = reshape(contract(a, b) * s)      =>      y = contract(a, b) * s
    y = pad(x[h, w, 3], 5 along w)       =>      y = pad(x[h, 3 * w], 15 along its rows)

The product can then store it from its own loops, and short rows join up into vectors. This needs
folded views, and leaves them so.
"""

from math import prod

from lazyt.ir import graph
from lazyt.ir.graph import Node, build
from lazyt.ir.graph.lowered import IndexMap
from lazyt.ir.index import dot
from lazyt.ir.symbolic import is_open
from lazyt.passes.graph.fold_views import fold_views
from lazyt.target import LINE, Target


def unshape_results(roots: list[Node], target: Target) -> list[Node]:
    def unshaped(root: Node) -> Node:
        if not isinstance(root.op, IndexMap) or len(root.op.indices) < 2:
            return root
        (source,), own = root.inputs, IndexMap.identity(root.shape, root.dtype).indices
        address = dot(root.op.indices, build.dense_strides(source.shape)).recombined()
        is_reshape = source.size == root.size and address == dot(
            own, build.dense_strides(root.shape)
        )
        return source if is_reshape and _ends_a_product(source, target.tuning.tiny_loop) else root

    return [_with_rows_joined(unshaped(root), target) for root in roots]


def _with_rows_joined(root: Node, target: Target) -> Node:
    op = root.op
    if isinstance(op, graph.Concat):
        axis, parts = op.axis, root.inputs
    elif isinstance(op, graph.Pad) and op.mode == "constant":
        padded = [axis for axis, widths in enumerate(op.widths) if widths != (0, 0)]
        axis, parts = max(padded, default=0), root.inputs[:1]
    else:
        return root
    row = prod(op.shape[axis + 1 :])
    is_short = not is_open(*op.numbers) and 1 < row < 2 * LINE // op.dtype.itemsize
    if not is_short or not all(isinstance(part.op, graph.Buffer) for part in parts):
        return root
    flat = [build.reshape(part, (*part.shape[:axis], part.shape[axis] * row)) for part in parts]
    if isinstance(op, graph.Pad):
        widths = [*op.widths[:axis], (op.widths[axis][0] * row, op.widths[axis][1] * row)]
        joined = build.pad(flat[0], widths, op.mode, root.inputs[1])
    else:
        joined = build.concat(flat, axis)
    return graph.derive(fold_views([joined], target)[0], root)


def _ends_a_product(node: Node, within: int) -> bool:
    if not isinstance(node.op, graph.Map) or not within:
        return isinstance(node.op, graph.Contract)
    return any(_ends_a_product(x, within - 1) for x in node.inputs if x.shape == node.shape)
