"""Put its primitives in the place of each call that was recorded as one node.

    y = softmax(x)      =>      m = max(x);  e = exp(x - m);  y = e / sum(e)

It needs the graph as recorded, and leaves no Composite and no Checked.
"""

from lazyt.ir import graph
from lazyt.ir.graph import Node, build
from lazyt.target import Target


def expand_calls(roots: list[Node], target: Target) -> list[Node]:
    def expanded(node: Node) -> Node:
        return build.expanded(node) if isinstance(node.op, graph.EXPANDED) else node

    return graph.rewrite(roots, expanded)
