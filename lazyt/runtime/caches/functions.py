"""From IR text to a callable function: found in memory, else on disk, else compiled by LLVM."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

from lazyt import target
from lazyt.codegen import jit
from lazyt.codegen.jit import Function
from lazyt.runtime.activity import Activity, during
from lazyt.runtime.caches import disk_cache
from lazyt.runtime.counters import COUNTERS

# Each takes some 50 KB, and two of the 65,530 mappings that Linux allows a process by default.
MAX_LOADED = 1024

_loaded: OrderedDict[str, Function] = OrderedDict()


def functions(irs: Sequence[str], threads: int = 1) -> list[Function]:
    """The `@kernel` of each module, compiled for the current target. The caller holds `LOCK`."""
    keys = list(map(key_of, irs))
    with during(Activity.COMPILING):
        codes = _stored(keys)
        by_key = dict(zip(keys, irs, strict=True))
        if new := [key for key, code in codes.items() if code is None]:
            named = [by_key[key].replace("@kernel(", f"@{_symbol(key)}(") for key in new]
            compiled = jit.compile_objects(named, target.current(), threads)
            COUNTERS.compiles += len(new)
            for key, code in zip(new, compiled, strict=True):
                disk_cache.write(key, code)
                codes[key] = code
        return _load(keys, codes)


class Missing(Exception):
    """A function is neither in memory nor on disk."""


def by_keys(keys: Sequence[str]) -> list[Function]:
    """Functions that have been compiled before."""
    with during(Activity.COMPILING):
        codes = _stored(keys)
        if None in codes.values():
            raise Missing
        return _load(keys, codes)


def forget() -> None:
    """Drop the functions kept in memory. Those that a program still uses stay loaded."""
    _loaded.clear()


def uncounted(ir: str, *symbols: str) -> list[Function]:
    """Load a part of the runtime itself, which is no kernel and is kept by its user."""
    with during(Activity.COMPILING):
        key = key_of(ir)
        code = disk_cache.read(key)
        if code is None:
            code = jit.compile_object(ir, target.current(), quick=True)
            disk_cache.write(key, code)
        return jit.load([code], symbols)


def _stored(keys: Sequence[str]) -> dict[str, Any]:
    """For those that are not loaded: the code on disk, or None."""
    codes = {key: disk_cache.read(key) for key in dict.fromkeys(keys) if key not in _loaded}
    COUNTERS.disk_hits += sum(map(bool, codes.values()))
    return codes


def _load(keys: Sequence[str], codes: dict[str, bytes]) -> list[Function]:
    if codes:
        linked = jit.load(list(codes.values()), list(map(_symbol, codes)))
        _loaded.update(zip(codes, linked, strict=True))
    found = [_loaded[key] for key in keys]
    for key in keys:
        _loaded.move_to_end(key)
    while len(_loaded) > MAX_LOADED:
        _loaded.popitem(last=False)
    return found


def _symbol(key: str) -> str:
    """A name of its own lets it be linked together with others."""
    return f"kernel_{key}"


def key_of(ir: str) -> str:
    machine = target.current()
    return disk_cache.key_of(
        _symbol(""), jit.compiler_version(), machine.triple, machine.cpu, machine.features, ir
    )
