"""Keeping calls of LLVM safe from other threads, from Ctrl-C and from the process's exit."""

import _signal  # type: ignore[import-not-found]  # `signal` spends microseconds on enums
import atexit
import threading
from collections.abc import Iterator
from contextlib import contextmanager

LLVM_LOCK = threading.RLock()

# The signals whose handlers commonly raise.
_INTERRUPTS = [vars(_signal)[s] for s in ("SIGINT", "SIGTERM", "SIGALRM") if s in vars(_signal)]

_exiting_thread: int | None = None


@contextmanager
def using_llvm() -> Iterator[None]:
    """Inside, this thread has LLVM to itself and is not interrupted."""
    # An exception between two lines of llvmlite can make it free an object twice.
    with uninterrupted(), LLVM_LOCK:
        if _exiting_thread not in (None, threading.get_ident()):
            raise SystemExit  # which quietly ends this daemon thread
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Inside, the handlers of Ctrl-C and its kin do not run. They run on the way out."""
    if threading.current_thread() is not threading.main_thread():  # no other runs handlers
        yield
        return
    handlers = {s: handler for s in _INTERRUPTS if callable(handler := _signal.getsignal(s))}
    caught, is_inside = [], True

    def defer(number: int, frame: object) -> None:
        if is_inside:
            caught.append((number, frame))
        else:  # another signal cut the restoring short
            handlers[number](number, frame)

    try:
        for number in handlers:
            _signal.signal(number, defer)
        yield
    finally:
        try:
            for number, handler in handlers.items():
                _signal.signal(number, handler)
        finally:
            is_inside = False
        for number, frame in caught:
            handlers[number](number, frame)


@atexit.register
def _close_to_other_threads() -> None:
    # LLVM's globals are destroyed at exit, which would crash a daemon thread that is compiling.
    global _exiting_thread
    _exiting_thread = threading.get_ident()
    with LLVM_LOCK:
        pass
