"""Fresh memory from the system. Each function returns an address and the object that owns it."""

import ctypes
import mmap
from functools import partial
from itertools import count

import numpy as np

from lazyt.target.system import SYSTEM

CACHE_LINE = 64
HUGE_PAGE = 2 << 20
GUARD_BYTES = 1 << 20  # a stray access may be many rows or tiles away

# Blocks of these sizes share huge pages. Small ones cost ten times as much to touch first, and
# their lines fall unevenly in the cache's sets.
SMALLEST_PART, LARGEST_PART = 32 << 10, 8 << 20
_SLAB_BYTES = 32 << 20  # of addresses: a page takes memory only once it is touched

_blocks = count()
_remainders: list[tuple[mmap.mmap, int, int]] = []  # of slabs. A thread pops one to have it alone


class _Part:
    """Pages of a slab, which go back to the system when this dies."""

    __slots__ = ("_give_back",)

    def __init__(self, slab: mmap.mmap, start: int, nbytes: int) -> None:
        self._give_back = partial(slab.madvise, mmap.MADV_DONTNEED, start, nbytes)

    def __del__(self) -> None:
        try:  # noqa: SIM105  # globals may be gone when Python exits
            self._give_back()
        except (AttributeError, OSError):  # it was interrupted, or the pages are locked in memory
            pass


def ordinary(nbytes: int) -> tuple[int, object]:
    """Memory that starts on a cache line."""
    if SMALLEST_PART <= nbytes <= LARGEST_PART and SYSTEM.has_huge_pages:
        return _in_a_slab(nbytes)
    if nbytes >= HUGE_PAGE:
        stagger = _stagger() * 69 * CACHE_LINE
        owner, start, _ = _huge_pages(stagger + nbytes)
        return _address(owner) + start + stagger, owner
    array = np.empty(nbytes + CACHE_LINE, np.uint8)
    return round_up(_address(array), CACHE_LINE), array


def guarded(nbytes: int, side: str) -> tuple[int, object]:
    """Memory between two inaccessible stretches, which touches the one on `side`."""
    inner = round_up(nbytes, mmap.PAGESIZE)
    owner = SYSTEM.map_pages(inner + 2 * GUARD_BYTES)
    start = _address(owner) + GUARD_BYTES
    for guard in (start - GUARD_BYTES, start + inner):
        SYSTEM.forbid(guard, GUARD_BYTES)
    ctypes.memset(start, 0xFF, inner)  # whatever is read before it is written shows as NaN
    return (start if side == "before" else start + inner - nbytes), owner


def round_up(number: int, multiple: int) -> int:
    """The least multiple that is not below `number`."""
    return number + -number % multiple


def _stagger() -> int:
    """Streams that began at the same offset in their pages would compete for the same sets."""
    return next(_blocks) % 16


def _in_a_slab(nbytes: int) -> tuple[int, object]:
    stagger = (1 + _stagger()) * 5 * CACHE_LINE
    size = round_up(stagger + nbytes, mmap.PAGESIZE)
    try:
        slab, start, stop = _remainders.pop()
    except IndexError:
        start = stop = 0
    if start + size > stop:
        slab, start, stop = _huge_pages(_SLAB_BYTES)
    _remainders.append((slab, start + size, stop))
    return _address(slab) + start + stagger, _Part(slab, start, size)


def _huge_pages(nbytes: int) -> tuple[mmap.mmap, int, int]:
    """A mapping, and where in it they start and stop."""
    mapping = SYSTEM.map_pages(HUGE_PAGE + nbytes)
    start = -_address(mapping) % HUGE_PAGE
    SYSTEM.prefer_huge_pages(mapping, start, nbytes)
    return mapping, start, start + nbytes


def _address(owner: np.ndarray | mmap.mmap) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(owner))  # type: ignore[arg-type]
