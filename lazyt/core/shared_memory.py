"""Bytes that NumPy can see too, and may change at any time.

A recorded read must keep the value that it saw. A small read takes a snapshot. A large one borrows
the bytes: it is moved to a copy before lazyt writes to them, and keeps a sample by which it can
notice a write from NumPy's side.
"""

import weakref
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from lazyt.core.arguments import site
from lazyt.core.layout import Layout, layout_of, mirror_op, plain_layout, strided_views
from lazyt.ir import graph
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, Op
from lazyt.runtime import engine
from lazyt.runtime.execution import memory
from lazyt.runtime.execution.memory import Memory

SNAPSHOT_BYTES = 64 << 10
_SAMPLE_SIZE = 64

# Every pending read that borrows. Two storages can cover the same bytes, so there is one set.
_borrowers: weakref.WeakSet[Memory] = weakref.WeakSet()
BORROWING: set[Any] = _borrowers.data  # type: ignore[attr-defined]  # true if any; quick to ask


class SharedMemory:
    """The bytes of a Buffer node. Exported arrays and borrowing reads keep this object alive."""

    __slots__ = (
        "__weakref__",
        "_address",
        "_bytes",
        "_snapshot",
        "copy_on_write",
        "has_gaps",
        "readers",
        "whole",
        "writeable",
    )

    def __init__(self, buffer: Node) -> None:
        self.whole = plain_layout(buffer.op)
        self.writeable = True
        self.copy_on_write = False  # what a write does if it is not writeable: copy, or raise
        self.has_gaps = False  # whether some of the bytes belong to other arrays
        self.readers: weakref.WeakValueDictionary[tuple[Layout, int], Node] | None = None
        self._address: int = buffer.data.address
        self._bytes: np.ndarray = buffer.data.array((buffer.data.nbytes,), np.uint8)
        self._snapshot: tuple[Layout, bytes, Node] | None = None

    @property
    def __array_interface__(self) -> dict[str, Any]:
        data = (self._address, not self.writeable)
        return {"data": data, "shape": self._bytes.shape, "typestr": "|u1", "version": 3}

    def export(self, layout: Layout) -> np.ndarray:
        """An array for the user."""
        return elements(np.asarray(self), layout)

    def copy(self) -> Node:
        return buffer_of(elements(self._bytes, self.whole), self.whole.dtype)

    def read(self, layout: Layout, views: tuple[Op, ...]) -> tuple[Node, tuple[Op, ...]]:
        """A buffer with a tensor's present value, and the views that take the value from it."""
        if self._bytes.size <= SNAPSHOT_BYTES:
            return self._snapshot_of(self.whole), views
        if layout.is_reversed:
            forwards, flip = layout.forwards()
            whole = graph.Buffer(self.whole.shape, self.whole.dtype)
            buffer, views = self.read(forwards, strided_views(forwards, whole))
            return buffer, (*views, flip)
        itemsize, span = layout.dtype.itemsize, layout.span
        if layout.numel * itemsize <= SNAPSHOT_BYTES:
            return self._snapshot_of(layout), mirror_op(layout)
        if span * itemsize <= SNAPSHOT_BYTES:
            buffer = self._snapshot_of(layout_of((span,), (1,), layout.offset, layout.dtype, False))
        elif 2 * min(layout.numel, span) * itemsize > self._bytes.size and not self.has_gaps:
            return self._borrow(self.whole), views
        else:
            buffer = self._borrow(layout)
            if layout.is_contiguous:
                return buffer, mirror_op(layout)
        strided = graph.Strided(layout.shape, layout.dtype, layout.strides, 0)
        return buffer, (strided, *mirror_op(layout))

    def _snapshot_of(self, layout: Layout) -> Node:
        array = elements(self._bytes, layout)
        content, last = array.tobytes(), self._snapshot
        if last is None or last[0] is not layout.base or last[1] != content:
            last = self._snapshot = (layout.base, content, buffer_of(array, layout.dtype))
        return last[2]

    def _borrow(self, layout: Layout) -> Node:
        if self.readers is None:
            self.readers = weakref.WeakValueDictionary()
        node = self.readers.get((layout.base, layout.offset))
        if node is None or node.data.owned or not node.data.verify.unchanged():
            borrowed = memory.borrow(*self._extent(layout), self)
            borrowed.verify = _Sample(elements(self._bytes, layout))
            shape = layout.shape if layout.is_contiguous else (layout.span,)
            node = Node(graph.Buffer(shape, layout.dtype), data=borrowed)
            self.readers[layout.base, layout.offset] = node
            with engine.LOCK:
                _borrowers.add(borrowed)
        return node

    def _extent(self, layout: Layout) -> tuple[int, int]:
        """The address and the number of the bytes that a layout spans."""
        itemsize = layout.dtype.itemsize
        lowest = layout.forwards()[0].offset if layout.is_reversed else layout.offset
        return self._address + lowest * itemsize, layout.span * itemsize

    def prepare_write(self, layout: Layout, operands: Sequence[Node]) -> Node:
        """Settle what reads the layout's bytes, and give a Buffer node to write them through.

        The caller holds the engine's lock.
        """
        if not self.writeable:
            raise RuntimeError(
                "this tensor shares the memory of a read-only NumPy array, so it cannot be "
                "written in place: clone() it, or make it with tensor()"
            )
        if self._overlapping_reads(layout):
            # The write's own operands are often the only readers, and then nothing is copied.
            bases = dict.fromkeys([_without_rearrangement(node) for node in operands])
            # All pairs stay pending, or the order of their sums would change.
            engine.realize([x for x in bases if x.inputs and not graph.is_pairwise(x)])
            for borrowed in self._overlapping_reads(layout):
                _settle(borrowed)
        dtype, nbytes = layout.dtype, self._bytes.size
        keeps_shape = dtype is self.whole.dtype and self.whole.shape
        shape = self.whole.shape if keeps_shape else (nbytes // dtype.itemsize,)
        return Node(graph.Buffer(shape, dtype), data=memory.borrow(self._address, nbytes, self))

    def _overlapping_reads(self, layout: Layout) -> list[Memory]:
        start, nbytes = self._extent(layout)
        return [each for each in _borrowers if start - each.nbytes < each.address < start + nbytes]


class _Sample:
    """A few elements of a borrowed array, as they were when a read was recorded."""

    __slots__ = ("array", "expected", "site")

    def __init__(self, array: np.ndarray) -> None:
        self.array = array
        self.expected = self._take()
        self.site = site(
            RuntimeError,
            "a NumPy array was changed after a tensor that shares its memory was read, but before "
            "the result was computed: call realize() on the result before changing the array, or "
            "copy the array with tensor()",
        )

    def _take(self) -> bytes:
        return self.array.flat[_sample_places(self.array.size)].tobytes()

    def unchanged(self) -> bool:
        return self._take() == self.expected

    def __call__(self) -> None:
        if not self.unchanged():
            raise self.site.exception()


@lru_cache(maxsize=256)
def _sample_places(size: int) -> np.ndarray:
    """Both ends, and steps of the golden ratio, which favour no row or column."""
    fractions = np.arange(_SAMPLE_SIZE - 1) * ((5**0.5 - 1) / 2) % 1
    return np.append((fractions * (size - 1)).astype(np.intp), size - 1)


def borrowed_bytes() -> int:
    with engine.LOCK:
        return sum([borrowed.nbytes for borrowed in _borrowers])


def settle_borrowers() -> None:
    """Move every pending read that borrows to a copy, so that no write by NumPy can reach it."""
    with engine.LOCK:
        for borrowed in list(_borrowers):
            _settle(borrowed)


def _settle(borrowed: Memory) -> None:
    """Make a pending read independent of the bytes that it borrows."""
    _borrowers.discard(borrowed)
    sample = borrowed.verify
    assert isinstance(sample, _Sample)
    if sample.unchanged():
        borrowed.detach()
        borrowed.verify = None
    else:
        sample.expected = b""  # its value is already lost, whatever is written next


def _without_rearrangement(node: Node) -> Node:
    while isinstance(node.op, graph.Expand | graph.Permute | graph.Reshape):
        node = node.inputs[0]
    return node


def elements(data: Any, layout: Layout) -> np.ndarray:
    """The elements of a layout, as a view of its storage's contiguous data, which is a buffer."""
    dtype = layout.dtype.numpy
    if not layout.numel:
        return np.empty(layout.shape, dtype)
    strides = [stride * dtype.itemsize for stride in layout.strides]
    return np.ndarray(layout.shape, dtype, data, layout.offset * dtype.itemsize, strides)


def buffer_of(array: np.ndarray, dtype: DType) -> Node:
    """A Buffer node with a copy of the array."""
    return Node(graph.Buffer(array.shape, dtype), data=memory.copy_of(array))
