"""Compiling a routine once, and sharing its items among the threads."""

import ctypes
import struct
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from lazyt import target
from lazyt.codegen.jit import Function
from lazyt.runtime.activity import Activity, during
from lazyt.runtime.caches import blueprints, functions
from lazyt.runtime.execution import launch
from lazyt.runtime.lock import LOCK

MOST_TILES = 256
_WORK_PER_TILE = 1 << 15  # in elements read: enough to be worth waking a thread for
_FUNCTION = "function"
# Where NumPy's `PyArray_DATA` reads an array's address. `ctypes.data` takes ten times as long.
_word_at, _DATA = ctypes.c_size_t.from_address, object.__basicsize__

Routine = tuple[Any, ...]  # the name of a writer in `codegen.routines`, then its options


class Refusal(np.linalg.LinAlgError):
    """A routine met data that it has no answer for. A Call raises its site's error instead."""

    def __init__(self, reason: str = "") -> None:
        self.reason = reason  # which takes the place of the site's message


class Tiling(NamedTuple):
    """How items are dealt into tiles. The threads play no part, so they change no result."""

    tiles: int
    per_tile: int
    items: int


def tiling(items: int, work: int | None = None, grain: int = 1) -> Tiling:
    """Tiles for items that take `work` in all. Each starts at a multiple of `grain`."""
    wanted = min((items if work is None else work) // _WORK_PER_TILE, items, MOST_TILES)
    tiles = 1 << max(wanted.bit_length() - 1, 0)
    return Tiling(tiles, -(-items // (tiles * grain)) * grain, items)


def element_of(array: np.ndarray) -> str:
    """The integer type that moves one of its elements."""
    return f"i{8 * array.itemsize}"


def number_of(array: np.ndarray) -> str:
    """The type that computes with one of its elements."""
    is_float = array.dtype.kind == "f"
    return {4: "float", 8: "double"}[array.itemsize] if is_float else element_of(array)


def run(routine: Routine, over: Tiling, *arguments: np.ndarray | int, scratch: int = 0) -> None:
    """Run a routine on each tile. Every thread has `scratch` bytes of its own."""
    words = [_word_at(id(x) + _DATA).value if isinstance(x, np.ndarray) else x for x in arguments]
    rounded = scratch and 1 << (scratch - 1).bit_length()
    codes: list[int] = []
    with LOCK:
        program, pack = _program(routine, len(words), over.tiles, rounded)
        with during(Activity.ROUTINE):
            program.run(pack(over.per_tile, over.items, *words), codes)
    if any(codes):
        raise Refusal


@lru_cache(maxsize=512)
def _program(
    routine: Routine, arguments: int, tiles: int, scratch: int
) -> tuple[launch.Program, Callable[..., bytes]]:
    slots = [launch.ZERO, launch.SCRATCH, *range(2, 4 + arguments)]
    offsets = np.zeros((tiles, len(slots)), np.int64)
    offsets[:, 0] = np.arange(tiles)
    kernel = launch.Launch(
        [launch.Invocation(_compiled(routine), (), slots, offsets)], scratch, True
    )
    return launch.Program([kernel]), struct.Struct(f"16x{2 + arguments}q").pack


@lru_cache(maxsize=256)
def _compiled(routine: Routine) -> Function:
    """A later process finds it by name, and neither imports its writer nor runs it."""
    shelf = blueprints.Shelf(routine, None)
    with suppress(functions.Missing):
        if key := shelf.read(_FUNCTION):
            return functions.by_keys([key])[0]
    ir = _written(*routine)
    shelf.write(_FUNCTION, functions.key_of(ir))
    return functions.functions([ir])[0]


def _written(name: str, *options: Any) -> str:
    from lazyt.codegen.routines.writing import Code

    module, function = name.split(".")
    code = Code(target.current())
    getattr(import_module(f"lazyt.codegen.routines.{module}"), function)(code, *options)
    return code.finished()
