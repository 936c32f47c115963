"""Loading the native driver, starting its workers, and giving each thread scratch memory."""

import ctypes
from array import array
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from lazyt import target
from lazyt.codegen import driver
from lazyt.codegen.llvm_lock import uninterrupted
from lazyt.runtime.caches import functions
from lazyt.runtime.execution import memory, pages, threads
from lazyt.target.system import SYSTEM

MAX_KEPT_SCRATCH = 8 << 20  # per thread; a larger area is allocated for each run


class Crew(NamedTuple):
    """Threads that are ready to run a program, each with a scratch area."""

    table: bytes  # as the driver reads it
    size: int
    scratch_bytes: int
    owners: Sequence[object]  # of the scratch areas


class _Pool:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Start afresh, as a forked child must: it has no workers."""
        self.enrolled = 0  # threads with a semaphore, the caller among them
        self.crew = Crew(b"", 0, 0, ())


_POOL = _Pool()
SYSTEM.at_fork(after_in_child=_POOL.reset)


def crew(parallel: bool, scratch_bytes: int) -> Crew:
    """A crew with at least this much scratch, to be held while it runs. The caller holds `LOCK`."""
    kept = _POOL.crew
    size = threads.get_num_threads() if parallel else kept.size or 1
    guarded = scratch_bytes and memory.POOL.guard
    if kept.size == size and kept.scratch_bytes >= scratch_bytes and not guarded:
        return kept
    if size > max(_POOL.enrolled, 1):
        size = _start_workers(size)
    if guarded or scratch_bytes > MAX_KEPT_SCRATCH:
        nbytes = pages.round_up(scratch_bytes, pages.CACHE_LINE)
        areas = [memory.allocate(nbytes) for _ in range(size if parallel else 1)]
        return _crew([(area.address, area) for area in areas], nbytes)
    nbytes = max(kept.scratch_bytes, 1 << max(scratch_bytes - 1, 0).bit_length())
    _POOL.crew = _crew([pages.ordinary(nbytes) for _ in range(size)], nbytes)
    return _POOL.crew


@cache
def entry_point() -> Callable[[bytes, bytes, bytes], int]:
    """The driver's `run(program, slots, crew)`, which releases the GIL."""
    run = ctypes.CFUNCTYPE(ctypes.c_int64)(_driver()["run"])
    run.argtypes = None  # type: ignore[assignment]  # bytes pass as pointers, and faster unchecked
    return run


def _crew(areas: Sequence[tuple[int, object]], scratch_bytes: int) -> Crew:
    addresses, owners = zip(*areas, strict=True)
    return Crew(array("q", [len(areas), *addresses]).tobytes(), len(areas), scratch_bytes, owners)


@cache
def _driver() -> dict[str, int]:
    """The address of each of its functions."""
    names = "run", "enrol", "worker"
    loaded = functions.uncounted(driver.module(target.current()), *names)
    # Workers are inside this code until the process ends, which is after Python has cleaned up.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(loaded))
    return {name: function.address for name, function in zip(names, loaded, strict=True)}


def _start_workers(size: int) -> int:
    """Returns how many threads there are to use, which is fewer if the system refuses more."""
    with uninterrupted(), SYSTEM.signals_blocked():
        while _POOL.enrolled < size:
            if not _start_thread(_POOL.enrolled):
                size = max(_POOL.enrolled, 1)
                threads.set_num_threads(size)
                break
    return size


def _start_thread(number: int) -> bool:
    word, python = ctypes.c_ssize_t, ctypes.pythonapi
    allocate_lock = ctypes.PYFUNCTYPE(word)(("PyThread_allocate_lock", python))
    acquire_lock = ctypes.PYFUNCTYPE(ctypes.c_int, word, ctypes.c_int)(
        ("PyThread_acquire_lock", python)
    )
    start = ctypes.PYFUNCTYPE(ctypes.c_long, word, word)(("PyThread_start_new_thread", python))
    enrol = ctypes.PYFUNCTYPE(None, word, word)(_driver()["enrol"])
    worker = _driver()["worker"]

    semaphore = allocate_lock()
    if not semaphore:
        return False
    acquire_lock(semaphore, 1)
    enrol(number, semaphore)
    # Counted first: after Ctrl-C a missing worker does no harm, but two with one number would.
    _POOL.enrolled = number + 1
    if number and start(worker, number) == -1:
        _POOL.enrolled = number
        return False
    return True
