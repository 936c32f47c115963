"""What the rest of lazyt tells `jit` while it watches a call. One call is watched at a time."""

from collections.abc import Callable
from threading import get_ident
from typing import TYPE_CHECKING, Protocol

from lazyt.ir.graph import Node, Op

if TYPE_CHECKING:
    from lazyt.core.storage import Storage


class Observer(Protocol):
    thread: int

    def give_up(self, reason: str) -> None:
        """The call has done something that a replay would not repeat."""

    def defers(self, node: Node) -> bool:
        """Whether a node that is due to run must stay pending."""

    def note_constant(self, buffer: Node) -> None:
        """This buffer was made from Python numbers."""

    def note_draw(self, key: Node, next_key: Callable[[], int]) -> None:
        """This Const is the key of a random draw."""

    def note_shared_read(self, storage: "Storage", views: tuple[Op, ...], value: Node) -> Node:
        """`value` is these views of a storage that NumPy can see. Returns the node to use."""


active: Observer | None = None


def current() -> Observer | None:
    """Whoever watches this thread."""
    observer = active
    return observer if observer is not None and observer.thread == get_ident() else None


def give_up(reason: str) -> None:
    if active is not None and (observer := current()):
        observer.give_up(reason)
