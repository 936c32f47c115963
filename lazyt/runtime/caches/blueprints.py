"""Plans on disk, so that a second process runs no pass.

They are entries of the kernel cache, and have its protections. A key covers the graph's structure,
the target and the source of all of lazyt that has a say in a plan.
"""

import hashlib
import os
import pickle
import sys
import time
from functools import cache, lru_cache
from typing import Any

from lazyt import settings, target
from lazyt.codegen import jit
from lazyt.ir.graph import Form
from lazyt.runtime.caches import disk_cache

ENABLED = True  # tests that replace a pass turn it off
_MOST_GENERAL = 16
_GENERAL = "general"
_PACKAGE = os.path.dirname(os.path.dirname(target.__file__))
_FOLDERS = ("ir", "passes", "codegen", "runtime", "target")
_IMPORTED_AT = time.time()


class Shelf:
    """The stored Blueprints of one structure and Choice; or the key of one routine's function."""

    def __init__(self, key: tuple[Any, ...], choice: Any) -> None:
        self._name = disk_cache.key_of(_text(key), repr(choice))

    def get(self, fit: tuple[Any, ...]) -> Any:
        return self.read(repr(fit))

    def general(self) -> list[Any]:
        """The oldest first, so that a second run of a script takes the plans that the first did."""
        return self.read(_GENERAL) or []

    def put(self, blueprint: Any, is_general: bool) -> None:
        entry = [*self.general(), blueprint][-_MOST_GENERAL:] if is_general else blueprint
        self.write(_GENERAL if is_general else repr(blueprint.fit), entry)

    def write(self, which: str, entry: Any) -> None:
        if ENABLED and _fingerprint() and _is_as_imported(len(sys.modules)):
            disk_cache.write(self._key(which), pickle.dumps(entry, pickle.HIGHEST_PROTOCOL))

    def read(self, which: str) -> Any:
        # As safe as the machine code beside it: only this user can have written it.
        content = ENABLED and not settings.debug() and disk_cache.read(self._key(which))
        return pickle.loads(content) if content else None

    def _key(self, which: str) -> str:
        return disk_cache.key_of(_fingerprint(), _described(target.current()), self._name, which)


def _text(value: Any) -> str:
    """A Call's function is left out, since each run takes that from its own graph."""
    if value is None or type(value) is int:
        return str(value)
    if type(value) is Form:
        return _form_text(value)
    if type(value) is tuple:
        return f"({','.join(map(_text, value))})"
    return "" if callable(value) else repr(value)


@lru_cache(maxsize=1 << 12)
def _form_text(form: Form) -> str:
    return form.kind.__name__ + _text(form.settings)


@lru_cache(maxsize=4)
def _described(machine: target.Target) -> str:
    fields = {k: sorted(x) if type(x) is frozenset else x for k, x in vars(machine).items()}
    return disk_cache.key_of(repr(fields), jit.compiler_version(), sys.version)


@cache
def _sources() -> list[str]:
    walks = [os.walk(os.path.join(_PACKAGE, folder)) for folder in _FOLDERS]
    folders = [(folder, names) for walk in walks for folder, _, names in walk]
    return sorted(os.path.join(at, x) for at, names in folders for x in names if x.endswith(".py"))


@cache
def _fingerprint() -> str:
    """Empty if the source is not there to read, or is no longer what this process runs."""
    digest = hashlib.sha256()
    try:
        for path in _sources():
            with open(path, "rb", buffering=0) as file:
                digest.update(file.readall())
    except OSError:
        return ""
    return digest.hexdigest() if _sources() and _is_as_imported(len(sys.modules)) else ""


@lru_cache(maxsize=1)
def _is_as_imported(modules: int) -> bool:
    """An edit matters only to what is imported after it, so this looks once for each count."""
    try:
        return all(not _IMPORTED_AT < os.stat(path).st_ctime <= time.time() for path in _sources())
    except OSError:
        return False
