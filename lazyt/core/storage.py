"""The memory that a tensor and its views have in common."""

import weakref
from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

from lazyt.core import census, elements, limits, observer, readers, shared_memory, writes
from lazyt.core.layout import Layout, strided_views
from lazyt.core.shared_memory import BORROWING, SharedMemory, buffer_of
from lazyt.core.writes import Place
from lazyt.ir import graph
from lazyt.ir.graph import Node, Op, build
from lazyt.runtime import engine
from lazyt.runtime.execution.memory import NO_KEEPSAKES
from lazyt.runtime.planning import ownership
from lazyt.runtime.planning.ownership import SMALL_READS, SMALL_SHARE

# After so many writes to its parts, a storage is taken to be in a loop, and runs each write when
# the next one comes. By then the statement's temporaries are gone, so it can be done in place.
BUSY = 8


class Storage:
    """Points at the node that holds its present elements, in their order in memory.

    A read captures that node and a write replaces it, so aliases see the write and earlier
    expressions don't. While NumPy can see the elements, the node is a Buffer that no graph refers
    to, and reads and writes go through a SharedMemory.
    """

    __slots__ = ("__weakref__", "_address", "_grown", "_looks", "_shared", "node", "partial_writes")

    def __init__(self, node: Node) -> None:
        self.node = node
        self.partial_writes = 0
        self._address = self._looks = 0  # while it is busy: at its last write; for readers
        self._grown = False
        self._shared: Callable[[], SharedMemory | None] | None = None  # a weak or strong reference

    @property
    def shared(self) -> SharedMemory | None:
        """None if the storage is private, as it is again once every exported array has died."""
        return self._shared and self._shared()  # type: ignore[return-value]

    def read(self, layout: Layout, views: tuple[Op, ...] | None) -> Node:
        """The present value of the tensor with this layout, which `views` take from the node."""
        node = self.node
        if not layout.shape and self._shared is None and self.catch_up():
            # As a number, it does not keep the next write from using the same memory.
            number = elements.number_in(node, layout)
            if number is not None and number == number:  # Python may change a NaN's bits
                return elements.node_of(number, layout.dtype)
        if views is None or self._grown:
            whole = node.op
            is_plain = layout.dtype is whole.dtype and not (layout.conj or layout.is_reversed)
            if is_plain and layout.numel < (size := prod(whole.shape)) and self._shared is None:
                view = Node(layout._region or layout.region(), (node,), node.depth + 1)
                if self.partial_writes and 0 < layout.numel * SMALL_SHARE <= size:
                    SMALL_READS.append(weakref.ref(view))
                return view
            views = strided_views(layout, whole)
        if self._shared is not None and (shared := self._shared()) is not None:
            buffer, from_buffer = shared.read(layout, views)
            buffer.origin = node.origin  # so that pictures know its name
            value = writes.replay(buffer, from_buffer)
            watcher = observer.active and observer.current()
            return watcher.note_shared_read(self, views, value) if watcher else value
        for op in views:
            node = Node(op, (node,), node.depth + 1)
        return node

    def write(self, layout: Layout, value: Node) -> None:
        """Store `value` in the layout's places."""
        with engine.LOCK:  # threads may write to different parts of one storage
            if self._shared is not None and (shared := self._still_shared()):
                old = shared.prepare_write(layout, [value])
                return engine.realize_in_place(writes.updated(old, layout, value))
            if layout.numel < prod(self.node.op.shape):
                if self.catch_up() and (self._looks or self.node.data.address != self._address):
                    self._release_readers([value])
                self.partial_writes += 1
            self.point_at(writes.updated(self.node, layout, value))

    def scatter(
        self, layout: Layout, value: Node, places: Sequence[Place], combine: str | None
    ) -> None:
        """Scatter `value` into the tensor with this layout."""
        with engine.LOCK:
            operands = [value, *[place for place in places if isinstance(place, Node)]]
            if shared := self._still_shared():
                old = shared.prepare_write(layout, operands)
                return engine.realize_in_place(
                    writes.scattered(old, layout, value, places, combine)
                )
            if self.catch_up() and (self._looks or self.node.data.address != self._address):
                self._release_readers(operands)
            self.partial_writes += 1
            self.point_at(writes.scattered(self.node, layout, value, places, combine))

    def _release_readers(self, operands: Sequence[Node]) -> None:
        """Before a write, if an earlier one has had to copy."""
        memory = self.node.data
        has_moved, self._address = self._address not in (0, memory.address), memory.address
        is_due = (has_moved or self._looks) and memory.nbytes >= readers.SMALLEST_BYTES
        if is_due and not limits.must_wait():
            is_useful = readers.release(self.node, operands) or has_moved
            self._looks = readers.LOOKS if is_useful else self._looks - 1

    def write_number(self, layout: Layout, number: Any) -> bool:
        """Store the one element at once, if this is a loop and nothing else needs the old value."""
        with engine.LOCK:
            if shared := self._shared and self._shared():
                is_free = shared.writeable and not (BORROWING or observer.active)
            else:
                is_free = self.catch_up() and ownership.has_it_alone(self) and self.node.data.owned
            if is_free:
                elements.store(self.node, layout, number)
            return is_free

    def lend(self, layout: Layout) -> np.ndarray | None:
        """The elements, if this is a loop and they may be written while the lock is held."""
        if self.shared or not (self.catch_up() and ownership.has_it_alone(self)):
            return None
        memory = self.node.data
        if memory.keepsakes:
            memory.keepsakes = None
        return shared_memory.elements(memory.window(), layout) if memory.owned else None

    def catch_up(self) -> bool:
        """If this storage is busy, run its pending write. Says whether it is."""
        if self.partial_writes < BUSY or observer.active:
            return False
        if self.node.inputs:
            if limits.UNBOUNDED_SCOPES and limits.must_wait():
                return False
            try:
                engine.realize([self.node], undoes=())
            except Exception:  # it raises when it is asked for: here it would cost a sound write
                self.partial_writes = 0
                return False
        return True

    def _still_shared(self) -> SharedMemory | None:
        """Before a write, which ends the sharing of an array that is copied on write."""
        shared = self.shared
        if shared is not None:
            observer.give_up("it writes to memory that NumPy can see")
            if shared.copy_on_write:
                self.node, self._shared, shared = shared.copy(), None, None
        return shared

    def point_at(self, node: Node) -> None:
        if watcher := observer.active:
            watcher.note_change(self)
        self.node = node
        if node.depth > limits.depth_limit:
            limits.settle(node)

    def grow(self, nbytes: int) -> None:
        """Make room for at least `nbytes`. Elements keep their places, and new ones are zero."""
        dtype, size = self.node.dtype, self.node.size
        extra = -(-nbytes // dtype.itemsize) - size
        if extra > 0:
            if self.shared is not None:
                raise RuntimeError("cannot resize a storage whose memory is shared with NumPy")
            self._grown = True  # its tensors' views expect the old shape
            flat = build.reshape(self.node, (size,))
            self.point_at(build.pad(flat, [(0, extra)], "constant", build.literal(0, dtype)))

    def share(self) -> SharedMemory:
        """Realise, and let NumPy see the elements for as long as the result lives."""
        if watcher := observer.active:
            watcher.note_look(self.node, "it shares a tensor with NumPy")
        with engine.LOCK:
            shared = self.shared
            if shared is None:
                if type(self.node.op) is not graph.Buffer:
                    engine.realize([self.node])
                if not ownership.has_it_alone(self):  # earlier readers keep the values they saw
                    self.node = buffer_of(self.array(), self.node.dtype)
                self.node.data.keepsakes = NO_KEEPSAKES
                shared = SharedMemory(self.node)
                self._shared = weakref.ref(shared)
            return shared

    def pin(self, shared: SharedMemory) -> None:
        """Stay shared for good."""
        self._shared = lambda: shared

    def array(self) -> np.ndarray:
        """The elements of a realised storage."""
        node = self.node
        return node.data.array(node.op.shape, node.op.dtype.numpy)


census.HOLDERS[Storage] = "node"
