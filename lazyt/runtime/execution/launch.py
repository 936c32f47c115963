"""Programs: compiled kernels and their tiles, packed so that one native call runs them all."""

from array import array
from collections.abc import Sequence
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from lazyt.codegen.driver import MAX_TILES, SCRATCH, ZERO
from lazyt.runtime.activity import LISTENERS, Activity, during
from lazyt.runtime.counters import COUNTERS
from lazyt.runtime.execution import workers
from lazyt.runtime.execution.memory import POOL

__all__ = ["FIRST_FREE_SLOT", "SCRATCH", "ZERO", "Invocation", "Launch", "Program"]

FIRST_FREE_SLOT = 2
_WORD = 8
_CALLER_ALONE = array("q", [1, 0]).tobytes()


class Invocation(NamedTuple):
    """Of a function `i64 @kernel(ptr %words, ptr %constants)`, which returns 0 or a fault code.

    On tile t, `words[i]` is the value of slot `slots[i]` plus `offsets[t, i]`.
    """

    function: Any  # a Function; in a Blueprint, its key
    constants: Sequence[int]  # the same for every tile
    slots: Sequence[int]
    offsets: np.ndarray
    period: int = 1  # it does the same on each run of this many tiles, and may be run just once


class Launch(NamedTuple):
    """A kernel: functions that one thread runs in order on each tile."""

    invocations: Sequence[Invocation]
    scratch_bytes: int  # slot SCRATCH is the running thread's own area of at least this size
    parallel: bool  # if not, the caller runs the tiles in order
    tiles_slot: int = 0  # if only the first tiles are in use, the slot that says how many
    step: int | None = None  # its place among a plan's lowered steps

    @property
    def tiles(self) -> int:
        return len(self.invocations[0].offsets) if self.invocations else 0


class Program:
    """Launches that run in order, each after the last has finished. Callers hold `LOCK`."""

    def __init__(self, launches: Sequence[Launch]) -> None:
        self._count = len(launches)
        # This also keeps the functions loaded: the table has only their addresses.
        self._launches = launches = [launch for launch in launches if launch.tiles]
        self._table = b"".join([_pack(len(launches)), *map(_pack_launch, launches)])
        self._scratch_bytes = max([launch.scratch_bytes for launch in launches], default=0)
        self._parallel = any(launch.parallel and launch.tiles > 1 for launch in launches)
        slots = [slot for each in launches for call in each.invocations for slot in call.slots]
        self._slot_bytes = _WORD * (max([SCRATCH, *slots]) + 1)
        self._run = workers.entry_point()
        self.nbytes = len(self._table)

    def run(self, slots: bytes, codes: list[int]) -> None:
        """Run with these slots: packed int64s, of which the first two are zero.

        Appends 0, or the smallest code of the first kernel that faulted, which is the last to run.
        """
        if len(slots) < self._slot_bytes:
            raise ValueError(f"expected {self._slot_bytes} bytes of slots, but got {len(slots)}")
        COUNTERS.launches += self._count
        if LISTENERS or POOL.guard:
            return self._run_one_by_one(slots, codes)
        crew = _CALLER_ALONE
        if self._scratch_bytes or self._parallel:
            held = workers.crew(self._parallel, self._scratch_bytes)
            crew = held.table
        # No signal's handler can run between the call and the append, as both are made from C.
        codes += starmap(self._run, ((self._table, slots, crew),))

    def _run_one_by_one(self, slots: bytes, codes: list[int]) -> None:
        """So a listener can time each, and guard pages can touch scratch of just its size."""
        code = 0
        for launch in self._launches:
            crew = workers.crew(self._parallel, launch.scratch_bytes)
            table = _pack(1) + _pack_launch(launch)
            with during(Activity.LAUNCHING, launch.step):
                code = self._run(table, slots, crew.table)
            if code:
                break
        codes.append(code)


def _pack_launch(launch: Launch) -> bytes:
    tiles = launch.tiles
    if tiles > MAX_TILES:
        raise ValueError(f"a kernel can have {MAX_TILES} tiles, but this one has {tiles}")
    width = max(len(call.slots) for call in launch.invocations)
    calls = [_pack_invocation(call, tiles) for call in launch.invocations]
    return _record(_pack(-launch.tiles_slot or tiles, bool(launch.parallel), width), *calls)


def _pack_invocation(invocation: Invocation, tiles: int) -> bytes:
    function, constants, slots, offsets, period = invocation
    if offsets.shape != (tiles, len(slots)):
        raise ValueError(f"expected offsets of shape {tiles, len(slots)}, but got {offsets.shape}")
    head = _pack(function.address, len(slots), len(constants), period, *constants, *slots)
    return _record(head, offsets.astype(np.int64, copy=False).tobytes())


def _record(*parts: bytes) -> bytes:
    return b"".join([_pack(1 + sum(map(len, parts)) // _WORD), *parts])


def _pack(*numbers: int) -> bytes:
    return array("q", numbers).tobytes()
