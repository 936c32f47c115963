"""What lazyt asks of an operating system."""

import mmap
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext


class System(ABC):
    """Threads and semaphores are not here: Python's own are portable, and need no GIL."""

    has_huge_pages = False  # that can be asked for, and given back in part

    @abstractmethod
    def memory_bytes(self) -> int:
        """The size of the machine's physical memory."""

    def available_cores(self) -> int:
        """How many cores this process may use."""
        return os.cpu_count() or 1

    def cache_bytes(self, level: int) -> int | None:
        """The size of a core's data cache, if it is known. Level 3 is shared."""
        return None

    @abstractmethod
    def map_pages(self, nbytes: int) -> mmap.mmap:
        """Fresh memory that is this process's alone."""

    @abstractmethod
    def forbid(self, address: int, nbytes: int) -> None:
        """Make any access to these pages crash."""

    def prefer_huge_pages(self, pages: mmap.mmap, start: int, nbytes: int) -> None:
        """A hint, for a part of what `map_pages` gave."""
        return None

    def at_fork(self, **hooks: Callable[[], object]) -> None:
        """`os.register_at_fork`."""
        return None

    def signals_blocked(self) -> AbstractContextManager[None]:
        """Threads that start inside leave all signals but a crash's to the other threads."""
        return nullcontext()

    @abstractmethod
    def keep_handler(self, number: int) -> Callable[[], object]:
        """A function that puts back a signal's present handler, which C code may have set."""

    @abstractmethod
    def open_private(self, path: str, flags: int) -> int:
        """An opener that never waits, and whose new files only this user can read."""

    @abstractmethod
    def is_private(self, status: os.stat_result) -> bool:
        """Whether only this user can have written a file."""
