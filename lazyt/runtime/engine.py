"""Computing pending nodes."""

import threading
from collections.abc import Sequence

from lazyt.ir import graph, interpreter
from lazyt.ir.graph import Node
from lazyt.runtime import memory

LOCK = threading.RLock()


def realize(nodes: Sequence[Node]) -> None:
    """Turn each node into a Buffer with a Memory of its own."""
    with LOCK:
        pending = [node for node in nodes if type(node.op) is not graph.Buffer]
        for node, value in zip(pending, interpreter.evaluate(pending), strict=True):
            node.data = memory.copy_of(value)
            node.op, node.inputs, node.depth = graph.Buffer(node.shape, node.dtype), (), 0


def realize_in_place(node: Node) -> None:
    """Run a chain of writes directly in the Memory at its bottom."""
    with LOCK:
        bottom = node
        while bottom.inputs:
            bottom = bottom.inputs[0]
        [value] = interpreter.evaluate([node])
        bottom.data.array(bottom.shape, bottom.dtype.numpy)[...] = value
