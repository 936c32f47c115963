"""Keeping calls of LLVM safe from other threads, from Ctrl-C and from the process's exit."""

import atexit
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

LLVM_LOCK = threading.RLock()

# The signals whose handlers commonly raise.
_INTERRUPTS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGALRM")]

_exiting_thread: int | None = None


@contextmanager
def using_llvm() -> Iterator[None]:
    """Inside, this thread has LLVM to itself and is not interrupted."""
    with _signals_deferred(), LLVM_LOCK:
        if _exiting_thread not in (None, threading.get_ident()):
            raise SystemExit  # which quietly ends this daemon thread
        yield


@contextmanager
def _signals_deferred() -> Iterator[None]:
    # An exception between two lines of llvmlite can make it free an object twice.
    with ExitStack() as afterwards, ExitStack() as restore:

        def defer(handler: Callable[..., object], *arguments: object) -> None:
            afterwards.callback(handler, *arguments)

        if threading.current_thread() is threading.main_thread():  # no other runs handlers
            for number in _INTERRUPTS:
                handler = signal.getsignal(number)
                if callable(handler):
                    restore.callback(signal.signal, number, handler)
                    signal.signal(number, partial(defer, handler))
        yield


@atexit.register
def _close_to_other_threads() -> None:
    # LLVM's globals are destroyed at exit, which would crash a daemon thread that is compiling.
    global _exiting_thread
    _exiting_thread = threading.get_ident()
    with LLVM_LOCK:
        pass
