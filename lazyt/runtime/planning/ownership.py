"""Who else needs a value. This alone decides whether memory may be overwritten.

Python's reference counts know: a node is held by its readers, and by the tensors that have it.
"""

import sys
import weakref
from collections import Counter, deque
from collections.abc import Sequence
from operator import gt
from typing import Any

import numpy as np

from lazyt.ir import graph
from lazyt.ir.graph import Node
from lazyt.runtime.execution.memory import allocate

CHEAP_COPY_BYTES = 32 << 10  # so small a buffer is sooner copied than freed of its readers
SMALL_SHARE = 16  # a read is small if its base is this many times its size

# The latest small Strided views of tensors that are written part by part.
SMALL_READS: deque[weakref.ref[Node]] = deque(maxlen=256)


def thresholds(readers: Sequence[int]) -> list[int]:
    """For `held`, from the number of each node's readers within its graph."""
    return [_IN_A_LIST + count for count in readers]


def held(nodes: Sequence[Any], thresholds: Sequence[int]) -> bytes:
    """For each node, whether anything outside its graph refers to it."""
    return bytes(map(gt, map(sys.getrefcount, nodes), thresholds))


def test_of_holding(readers: dict[str, int]) -> str:
    """Whether any is `held`, as Python, for the nodes in local variables of these names."""
    counts = " + ".join([f"getrefcount({name})" for name in readers])
    return f"{counts} > {_IN_A_LOCAL * len(readers) + sum(readers.values())}"


def has_it_alone(holder: Any) -> bool:
    """Whether nothing but this storage refers to its node."""
    return sys.getrefcount(holder.node) <= _IN_A_LIST


def leavings(root: Node) -> list[int]:
    """The bytes of each buffer that nothing needs but this node's graph."""
    nodes = graph.topological([root])
    readers = Counter([id(source) for node in nodes for source in node.inputs])
    flags = held(nodes, thresholds([readers[id(node)] for node in nodes]))
    unheld = [node for node, is_held in zip(nodes, flags, strict=True) if not is_held]
    return [node.nbytes for node in unheld if type(node.op) is graph.Buffer]


def release_small_reads(buffer: Node) -> bool:
    """Give pending small views copies of their own, rather than a write a copy of the whole.

    Says whether there were any.
    """
    if buffer.data is None or buffer.data.nbytes <= CHEAP_COPY_BYTES:
        return False
    live = [view for reference in SMALL_READS.copy() if (view := reference())]
    views = [view for view in live if view.inputs == (buffer,)]
    for view in views:
        _move_to_a_copy(view, buffer)
    return bool(views)


def _move_to_a_copy(view: Node, buffer: Node) -> None:
    """Its axes keep their order, and a gap wherever they had one: a sum's order depends on that."""
    op: Any = view.op
    strides, size, dense = [0] * len(op.shape), 1, 0
    for axis in sorted(range(len(op.shape)), key=op.strides.__getitem__):
        if op.shape[axis] > 1 and op.strides[axis]:
            if op.strides[axis] < dense:  # windows may overlap, and only their own strides say so
                strides = list(op.strides)
                size = 1 + sum([(n - 1) * step for n, step in zip(op.shape, strides, strict=True)])
                break
            strides[axis] = size + (dense not in (0, op.strides[axis]))
            size, dense = strides[axis] * op.shape[axis], op.strides[axis] * op.shape[axis]
    itemsize, copy = op.dtype.itemsize, allocate(size * op.dtype.itemsize)

    def elements(memory: Any, strides: Sequence[int], offset: int) -> np.ndarray:
        whole, steps = memory.array((memory.nbytes,), np.uint8), [n * itemsize for n in strides]
        return np.ndarray(op.shape, op.dtype.numpy, whole, offset * itemsize, steps)

    elements(copy, strides, 0)[...] = elements(buffer.data, op.strides, op.offset)
    source = Node(graph.Buffer((size,), op.dtype), data=copy)
    view.op, view.inputs = graph.Strided(op.shape, op.dtype, tuple(strides), 0), (source,)


def _count_of_a_local() -> int:
    local = object()
    return sys.getrefcount(local)


# What counting itself adds, which differs between Pythons.
(_IN_A_LIST,), _IN_A_LOCAL = map(sys.getrefcount, [object()]), _count_of_a_local()
