"""The bytes behind computed tensors, from a bounded pool, since fresh pages cost more than kernels.

A `Memory` can be released at any point of any thread. So the pool takes no lock: it changes by
single list operations and additions, each of which the GIL makes atomic.
"""

import ctypes
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple, NoReturn

import numpy as np

from lazyt import settings
from lazyt.runtime.execution import pages

_GRAIN = 256  # every block's size is a multiple of this
_SMALL = 64 << 10
_TINY, _BATCH = 1 << 10, 16
SPARE_BYTES, _SPARES = 24 << 10, 16
GROWTH = 192 << 20
STEP = 16 << 20  # of growth, after which deep graphs get a look
_MOST_SLACK, _MOST_SLACK_BYTES = 3, 16 << 20  # of an idle block that serves for a smaller one
NO_KEEPSAKES: dict[Any, Any] = {}  # stays empty: it marks bytes that others can write


class OutOfMemoryError(RuntimeError, MemoryError):
    """The system refused to allocate a buffer."""


class _Block:
    __slots__ = ("address", "owner", "shelf", "size")

    def __init__(
        self, address: int, owner: object, size: int, shelf: "list[_Block] | None"
    ) -> None:
        self.address, self.owner, self.size = address, owner, size
        self.shelf = shelf  # where it waits between uses, if it is ever reused


class _Pool:
    __slots__ = (
        "alarm",
        "borrowed",
        "guard",
        "limit",
        "live",
        "low",
        "margin",
        "peak",
        "pooled",
        "shelves",
    )

    def __init__(self) -> None:
        self.shelves: dict[int, list[_Block]] = {}  # by size; the last block is the warmest
        self.limit = 512 << 20
        self.live = self.peak = self.pooled = 0
        self.borrowed = 0  # others' bytes that a Memory keeps alive
        self.low = 0  # the least that `live` and `borrowed` have come to since the last census
        self.margin = STEP
        self.alarm: Callable[[], None] = lambda: None  # called when they are `margin` above `low`
        self.guard = settings.guard_pages()

    def shrink(self, nbytes: int, last: list[_Block] | None = None) -> None:
        """Give idle blocks back to the system, coldest first, until only `nbytes` remain."""
        others = [shelf for shelf in self.shelves.copy().values() if shelf and shelf is not last]
        for shelf in (*others, last):
            while shelf and self.pooled > nbytes:
                try:
                    size = shelf.pop(0).size
                except IndexError:  # another thread took it
                    break
                self.pooled -= size
        # Ctrl-C or a race between threads can leave the tally a little off, either way.
        if not 0 < self.pooled <= nbytes:
            for shelf in others:
                shelf.clear()
            self.pooled = 0


POOL = _Pool()


class Memory:
    """`nbytes` bytes at `address`. lazyt may overwrite them only if they are `owned`."""

    __slots__ = (
        "__weakref__",
        "_block",
        "_keep_alive",
        "address",
        "keepsakes",
        "nbytes",
        "owned",
        "verify",
    )
    address: int
    nbytes: int
    owned: bool
    verify: Callable[[], None] | None  # raises if borrowed bytes have changed
    keepsakes: "dict[Any, Memory | None] | None"  # whoever writes the bytes drops these
    _block: _Block | None  # None if borrowed
    _keep_alive: object

    def array(self, shape: Sequence[int], dtype: Any, start: int = 0) -> np.ndarray:
        """A row-major view from byte `start`, which keeps the bytes alive. `dtype` is NumPy's."""
        array = np.ndarray(shape, dtype, self.window(), start)
        if (stop := start + array.nbytes) > self.nbytes:
            raise TypeError(f"a buffer of {self.nbytes} bytes is too small for {stop}")
        return array

    def window(self) -> Any:
        """A buffer that keeps the present bytes alive. It has no end, so NumPy checks no bounds."""
        window = _Window.from_address(self.address or pages.CACHE_LINE)  # NumPy refuses null
        window.keep_alive = self, self._block or self._keep_alive
        return window

    def detach(self) -> None:
        """Move to a private copy of the bytes. Earlier `array` views stay with the old ones."""
        copy = allocate(self.nbytes)
        ctypes.memmove(copy.address, self.address, self.nbytes)
        old = self._block
        if old is not None:
            old.shelf = None  # views may still show it, so it is left to them and never reused
        self.address, self._block, copy._block = copy.address, copy._block, old
        self.owned, self._keep_alive = True, None

    def __del__(self, pool: _Pool = POOL) -> None:  # globals may be gone when Python exits
        try:
            block = self._block
        except AttributeError:  # interrupted while it was being made
            return
        if block is None:
            pool.borrowed -= self.nbytes
        else:
            pool.live -= self.nbytes
            shelf = block.shelf
            if shelf is not None:
                pool.pooled = pooled = pool.pooled + block.size
                shelf.append(block)
                if pooled > pool.limit:
                    pool.shrink(pool.limit, last=shelf)
        if pool.live + pool.borrowed < pool.low:
            pool.low = pool.live + pool.borrowed

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Memory cannot be copied or pickled: both would release the same bytes")


class _Window(ctypes.Array[ctypes.c_char]):
    """One type for all sizes, as making a type takes longer than a small kernel."""

    _type_, _length_ = ctypes.c_char, sys.maxsize
    keep_alive: object


def _size_class(nbytes: int) -> int:
    """There are eight sizes between one power of two and the next."""
    step = 1 << nbytes.bit_length() >> 4 if nbytes >= 8 * _GRAIN else _GRAIN
    return nbytes + -nbytes % step or _GRAIN


def _shelf(nbytes: int) -> list[_Block]:
    size = _size_class(nbytes)
    return POOL.shelves[size] if size in POOL.shelves else POOL.shelves.setdefault(size, [])


_SMALL_SHELVES = [_shelf(nbytes) for nbytes in range(0, _SMALL + 1, _GRAIN)]


def allocate(nbytes: int) -> Memory:
    """Uninitialised memory, which starts on a cache line unless guard pages are on."""
    pool = POOL
    shelf = _SMALL_SHELVES[(nbytes + _GRAIN - 1) // _GRAIN] if nbytes <= _SMALL else _shelf(nbytes)
    if shelf and pool.guard is None:
        try:
            block = shelf.pop()
            pool.pooled -= block.size
        except IndexError:  # another thread took it
            block = _fresh_block(nbytes)
    else:
        block = (nbytes > _SMALL and _larger_block(nbytes)) or _fresh_block(nbytes)
    memory = Memory()
    memory.address = block.address
    memory.nbytes = nbytes
    memory.owned = True
    memory.verify = memory.keepsakes = None
    memory._block = block
    pool.live = live = pool.live + nbytes
    if live > pool.peak:
        pool.peak = live
    if live + pool.borrowed > pool.low + pool.margin:
        pool.alarm()
    return memory


class Spare(NamedTuple):
    address: int
    owner: object


@cache
def spares() -> list[Spare]:
    """For temporaries that last one native call, which is made under the engine's lock."""
    return [Spare(*pages.ordinary(SPARE_BYTES)) for _ in range(_SPARES)]


def copy_of(array: np.ndarray) -> Memory:
    """The elements in row-major order and native byte order."""
    memory = allocate(array.nbytes)
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
    memory.array(array.shape, dtype)[...] = array
    return memory


def borrow(address: int, nbytes: int, keep_alive: object, is_constant: bool = False) -> Memory:
    """Somebody else's bytes, which are valid as long as `keep_alive` lives.

    If they are sure never to change, their packed forms are kept.
    """
    memory = Memory()
    memory.address, memory.nbytes, memory.owned = address, nbytes, False
    memory.verify, memory.keepsakes = None, None if is_constant else NO_KEEPSAKES
    memory._block, memory._keep_alive = None, keep_alive
    POOL.borrowed += nbytes
    if POOL.live + POOL.borrowed > POOL.low + POOL.margin:
        POOL.alarm()
    return memory


def reset_peak() -> None:
    """Measure the peak of live bytes from now on."""
    POOL.peak = POOL.live


def empty_pool() -> None:
    """Give all idle memory back to the system."""
    POOL.shrink(0)


@contextmanager
def guard_pages(side: str | None) -> Iterator[None]:
    """Put an inaccessible page right "before" or "after" each buffer allocated inside."""
    if side not in (None, "before", "after"):
        raise ValueError(f"guard pages go 'before' or 'after' a buffer, not {side!r}")
    previous, POOL.guard = POOL.guard, side
    try:
        yield
    finally:
        POOL.guard = previous


def _larger_block(nbytes: int) -> _Block | None:
    """Sizes that keep changing would otherwise touch fresh pages for every class."""
    size = _size_class(nbytes)
    most = min(_MOST_SLACK * size, size + _MOST_SLACK_BYTES) if POOL.guard is None else 0
    while POOL.pooled > size and (size := _size_class(size + 1)) <= most:
        if shelf := POOL.shelves.get(size):
            with suppress(IndexError):  # another thread took it
                block = shelf.pop()
                POOL.pooled -= size
                return block
    return None


def _tiny_block(size: int) -> _Block:
    """Several are made at once, since a list of small results asks for thousands."""
    address, owner = pages.ordinary(size * _BATCH)
    shelf = _shelf(size)
    first, *others = [_Block(address + k * size, owner, size, shelf) for k in range(_BATCH)]
    if POOL.pooled + size * len(others) <= POOL.limit:
        POOL.pooled += size * len(others)
        shelf += others
    return first


def _fresh_block(nbytes: int) -> _Block:
    for _attempt in range(2):
        try:
            if POOL.guard is not None:
                return _Block(*pages.guarded(nbytes, POOL.guard), nbytes, None)
            size = _size_class(nbytes)
            if size > POOL.limit:
                return _Block(*pages.ordinary(nbytes), nbytes, None)
            if size <= _TINY:
                return _tiny_block(size)
            return _Block(*pages.ordinary(size), size, _shelf(nbytes))
        except (MemoryError, OSError, OverflowError):
            empty_pool()
    raise OutOfMemoryError(
        f"can't allocate memory: a buffer of {nbytes:,} bytes was refused, "
        f"with {POOL.live:,} bytes in use by other tensors"
    )
