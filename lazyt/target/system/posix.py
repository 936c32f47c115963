"""What Linux and macOS have in common."""

import _signal  # type: ignore[import-not-found]  # `signal` spends a millisecond on enums
import ctypes
import mmap
import os
import signal
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from lazyt.target.system.interface import System

LIBC = ctypes.PyDLL(None, use_errno=True)  # these calls are too short to release the GIL for

_PROT_NONE = 0
_Action = ctypes.c_uint64 * 32  # room for a `struct sigaction`: 152 bytes on Linux, 16 on macOS


class Posix(System):
    def memory_bytes(self) -> int:
        return os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE

    def map_pages(self, nbytes: int) -> mmap.mmap:
        return mmap.mmap(-1, nbytes, flags=mmap.MAP_PRIVATE)  # the default is shared with forks

    def forbid(self, address: int, nbytes: int) -> None:
        if LIBC.mprotect(ctypes.c_void_p(address), ctypes.c_size_t(nbytes), _PROT_NONE):
            raise OSError(ctypes.get_errno(), "cannot protect a guard page")

    def at_fork(self, **hooks: Callable[[], object]) -> None:
        os.register_at_fork(**hooks)

    @contextmanager
    def signals_blocked(self) -> Iterator[None]:
        crashes = {signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT}
        mask = _signal.pthread_sigmask(signal.SIG_BLOCK, ())
        try:
            _signal.pthread_sigmask(signal.SIG_BLOCK, _signal.valid_signals() - crashes)
            yield  # a thread inherits its creator's mask
        finally:
            _signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def keep_handler(self, number: int) -> Callable[[], object]:
        action = _Action()
        LIBC.sigaction(number, None, action)
        return partial(LIBC.sigaction, number, action, None)

    def open_private(self, path: str, flags: int) -> int:
        return os.open(path, flags | os.O_NONBLOCK, 0o600)  # it may be a pipe

    def is_private(self, status: os.stat_result) -> bool:
        return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
