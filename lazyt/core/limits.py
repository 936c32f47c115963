"""Bounded laziness: a pending graph that grows too deep runs by itself."""

from lazyt.ir.graph import Node
from lazyt.runtime import engine

# Whoever makes a tensor does `if node.depth > limits.depth_limit: limits.settle(node)`.
depth_limit = 512


def settle(node: Node) -> None:
    """Realise a new tensor's node if it is time to."""
    engine.realize([node])
