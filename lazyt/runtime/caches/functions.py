"""From IR text to a callable function: found in memory, else on disk, else compiled by LLVM."""

from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress

from lazyt import target
from lazyt.codegen import jit
from lazyt.codegen.jit import Library
from lazyt.runtime.activity import Activity, during
from lazyt.runtime.caches import disk_cache
from lazyt.runtime.counters import COUNTERS

# Each takes some 50 KB, and two of the 65,530 mappings that Linux allows a process by default.
MAX_LOADED = 1024

_loaded: OrderedDict[str, Library] = OrderedDict()


def functions(irs: Sequence[str], threads: int = 1) -> list[Library]:
    """The `@kernel` of each module, compiled for the current target. The caller holds `LOCK`."""
    with during(Activity.COMPILING):
        keys, found = {ir: key_of(ir) for ir in irs}, dict[str, Library]()
        for ir, key in keys.items():
            with suppress(Missing):
                found[ir] = by_key(key)
        if new := [ir for ir in keys if ir not in found]:
            codes = jit.compile_objects(new, target.current(), threads)
            COUNTERS.compiles += len(new)
            for ir, code in zip(new, codes, strict=True):
                disk_cache.write(keys[ir], code)
                found[ir] = _load(keys[ir], code)
        return [found[ir] for ir in irs]


class Missing(Exception):
    """A function is neither in memory nor on disk."""


def by_key(key: str) -> Library:
    """A function that has been compiled before."""
    if key in _loaded:
        _loaded.move_to_end(key)
        return _loaded[key]
    with during(Activity.COMPILING):
        code = disk_cache.read(key)
        if code is None:
            raise Missing
        COUNTERS.disk_hits += 1
        return _load(key, code)


def forget() -> None:
    """Drop the functions kept in memory. Those that a program still uses stay loaded."""
    _loaded.clear()


def uncounted(ir: str, *symbols: str) -> Library:
    """Load a part of the runtime itself, which is no kernel and is kept by its user."""
    with during(Activity.COMPILING):
        key = key_of(ir)
        code = disk_cache.read(key)
        if code is None:
            code = jit.compile_object(ir, target.current(), quick=True)
            disk_cache.write(key, code)
        return jit.load(code, *symbols)


def _load(key: str, code: bytes) -> Library:
    library = _loaded[key] = jit.load(code, "kernel")
    while len(_loaded) > MAX_LOADED:
        _loaded.popitem(last=False)
    return library


def key_of(ir: str) -> str:
    machine = target.current()
    return disk_cache.key_of(
        jit.compiler_version(), machine.triple, machine.cpu, machine.features, ir
    )
