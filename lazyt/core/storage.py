"""The memory that a tensor and its views share."""

from lazyt.core import limits
from lazyt.core.layout import Layout
from lazyt.ir import build
from lazyt.ir.graph import Node, Op


class Storage:
    """Points at the node that holds its current elements, in their order in memory."""

    __slots__ = ("__weakref__", "node")

    def __init__(self, node: Node) -> None:
        self.node = node

    def read(self, layout: Layout, views: tuple[Op, ...]) -> Node:
        node = self.node
        for op in views:
            node = Node(op, (node,), node.depth + 1)
        return node

    def write(self, layout: Layout, value: Node) -> None:
        self.node = build.update(self.node, value, layout.strides, layout.offset)
        if self.node.depth > limits.depth_limit:
            limits.settle(self.node)
