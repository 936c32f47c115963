"""What must be the same about two calls for one to replay the other."""

import enum
import functools
import gc
import sys
import threading
import types
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from lazyt.core.layout import plain_layout
from lazyt.core.observer import WatchedNumber
from lazyt.core.tensor import Shell, Tensor
from lazyt.ir.dtypes import DType
from lazyt.jit import trees
from lazyt.ops.random import Generator

MISS: Any = object()  # what a replay gives for a call that differs from its own
MOST_PARTS = 10_000  # of one object's state

_BY_VALUE = (type(None), type(...), bool, int, float, str, bytes)
_BY_IDENTITY = (Tensor, Generator, np.dtype, np.ufunc)
_TOKENS = (DType, enum.Enum, type(threading.Lock()), type(threading.RLock()))
_TOKEN_MODULES = {"logging", "re", "typing", "_abc", "__future__"}  # their state sways no result
# pytest rewrites each `assert` into calls of its own, which lead to all the tests of the run.
_LIBRARIES = {*sys.stdlib_module_names, "lazyt", "numpy", "_pytest"}
_COLLECTIONS = (tuple, list, set, frozenset, deque)
_TRANSPARENT = {object, dict, OrderedDict, defaultdict, types.SimpleNamespace, *_COLLECTIONS}
_HEAP_TYPE = 1 << 9


class Unrepeatable(Exception):
    """A replay could not do what this call does."""


class Wrapper:
    """A jitted function, whose only state that matters is the function inside."""

    __wrapped__: Any


def exactly(value: Any) -> Any:
    """Something that is equal only for the same value: 0.0 is not -0.0, and NaN is NaN."""
    return value.hex() if type(value) is float else value


def is_library(module: Any) -> bool:
    """Whether the module with this name holds none of the user's state."""
    return type(module) is str and module.partition(".")[0] in _LIBRARIES


def is_token(kind: type) -> bool:
    """Whether an object of this type matters only by which one it is."""
    return issubclass(kind, _TOKENS) or kind.__module__ in _TOKEN_MODULES


def forms(tensors: Sequence[Tensor]) -> tuple[Any, ...]:
    """The tensors' layouts, those of their storages, and which of them are aliases."""
    found: list[Any] = []
    owners: set[Any] = set()
    for tensor in tensors:
        layout = tensor._layout
        # By value: once the memo has dropped a layout, an equal one is another object.
        form: Any = (layout.shape, layout.strides, layout.offset, layout.dtype, layout.conj)
        if tensor._node is None:
            storage = tensor._storage
            if tensor._views != () or storage._grown:
                whole = plain_layout(storage.node.op)
                if form != (whole.shape, whole.strides, 0, whole.dtype, False):
                    form = (form, whole.shape, whole.dtype)
            owners.add(storage)
        else:
            owners.add(id(tensor))
        found.append(form)
    if len(owners) < len(found):
        found.append(_first_places([id(x if x._node else x._storage) for x in tensors]))
        found.append(_first_places([id(x) for x in tensors]))
    return tuple(found)


def _first_places(items: list[int]) -> tuple[int, ...]:
    first: dict[int, int] = {}
    return tuple([first.setdefault(item, place) for place, item in enumerate(items)])


class Arguments:
    """A call's arguments, taken apart. Every leaf that is no tensor has an entry in `values`.

    `named` has the ids of the objects that the function can reach by itself.
    """

    def __init__(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], named: Collection[int]
    ) -> None:
        self.tree, self.named = (args, kwargs), named
        self._take_apart(named)
        # A list or dict that the call can reach in two ways is compared, and passed, as a whole.
        if len(self.containers) > 1:
            ids = list(map(id, self.containers))
            if len(set(ids)) < len(ids) or not self._places.keys().isdisjoint(ids):
                shared = [each for each, count in Counter(ids).items() if count > 1]
                self._take_apart({*named, *shared, *self._places})

    def _take_apart(self, whole: Collection[int]) -> None:
        self.leaves: list[Any] = []
        self.containers: list[Any] = []
        self.structure = trees.take_apart(self.tree, self.leaves, self.containers, whole)
        self.tensors: list[Tensor] = []
        self.values: list[Any] = []  # a number, or an object's state
        self.objects: list[Any] = []  # the leaves that `kinds` knows by their id
        self.parts: list[Any] = []  # whatever `values` knows by its id
        self._places: dict[int, int] = {}  # by id, the order in which objects were met
        self._met: list[Any] = []  # so that none of those ids is used again
        kinds: list[Any] = []
        for leaf in self.leaves:
            kind = type(leaf)
            kinds.append(kind)
            if kind is Tensor:
                self.tensors.append(leaf)
            elif kind is float or kind is int:
                self.values.append(leaf)
            else:
                self.values.append(self._state(leaf))
                if kind.__eq__ is object.__eq__ or id(leaf) in self.named:
                    kinds.append(id(leaf))
                    self.objects.append(leaf)
        self.kinds = tuple(kinds)

    def _state(self, root: Any) -> list[Any]:
        """All that can be reached from an object, as a list to compare with a later call's."""
        state: list[Any] = []
        reached, places = [root], self._places
        self._met.append(reached)
        for part in reached:  # which grows
            kind = type(part)
            if kind in _BY_VALUE:
                state += [kind, exactly(part)]
            elif id(part) in places:
                state.append(places[id(part)])
            elif issubclass(kind, WatchedNumber):
                raise Unrepeatable("an argument is a number from another call")
            elif issubclass(kind, (complex, np.generic)):
                state += [kind, np.asarray(part).dtype, np.asarray(part).tobytes()]
            else:
                places[id(part)] = len(places)
                contents, is_whole = _contents(part)
                reached += contents
                if len(reached) > MOST_PARTS:
                    raise Unrepeatable("an argument is too large to compare")
                state += [kind, len(contents), None if is_whole else id(part)]
                if not is_whole and (part is not root or kind.__eq__ is not object.__eq__):
                    self.parts.append(part)
        return state


def _contents(thing: Any) -> tuple[list[Any], bool]:
    """What an object holds, and whether that is all there is to it."""
    kind: Any = type(thing)
    if kind is dict:
        return [*thing, *thing.values()], True
    if kind is tuple or kind is list:
        return list(thing), True
    if issubclass(kind, _BY_IDENTITY) or is_token(kind):
        return [], False
    if issubclass(kind, Shell):
        return [thing._tensor], False
    if issubclass(kind, type):
        is_fixed = is_library(thing.__module__)
        return [] if is_fixed else [*_attributes(vars(thing)), *thing.__bases__], False
    if kind is types.ModuleType:
        return [] if is_library(thing.__name__) else _attributes(vars(thing)), False
    if kind is types.FunctionType:
        if is_library(thing.__globals__.get("__name__")):
            return [], False
        held = [held for cell in thing.__closure__ or () for held in gc.get_referents(cell)]
        return [*held, thing.__defaults__, thing.__kwdefaults__, vars(thing)], False
    if issubclass(kind, Wrapper):
        return [thing.__wrapped__], False
    if kind is types.BuiltinFunctionType:
        return [thing.__self__, thing.__name__], True
    if kind is functools.partial:
        return [thing.func, thing.args, thing.keywords, vars(thing)], True
    if kind is types.MethodType:
        return [thing.__func__, thing.__self__], True
    if kind is slice or kind is range:
        return [thing.start, thing.stop, thing.step], True
    if _hides_state(kind):
        raise Unrepeatable(f"an argument is or holds a {kind.__name__}")
    contents = [kind, object.__getstate__(thing)]
    if issubclass(kind, dict):
        contents += [*(OrderedDict if issubclass(kind, OrderedDict) else dict).items(thing)]
    elif issubclass(kind, _COLLECTIONS):
        contents += thing
    if issubclass(kind, defaultdict):
        contents.append(thing.default_factory)
    is_record = hasattr(kind, "__dataclass_fields__") and kind.__eq__ is not object.__eq__
    return contents, is_record


def _attributes(namespace: Mapping[str, Any]) -> list[Any]:
    """Those of a class or a module. Of its code, it only matters whether that has been replaced."""
    found: list[Any] = []
    for name, value in list(namespace.items()):
        if hasattr(type(value), "__get__") or type(value) is types.ModuleType:
            found.append(id(value))
        elif not name.startswith("__"):
            found += [name, value]
    return found


@functools.lru_cache(maxsize=1024)
def _hides_state(kind: type) -> bool:
    """Whether it is written in C, as arrays, iterators and NumPy's generators are."""
    return any(
        not base.__flags__ & _HEAP_TYPE
        or isinstance(vars(base).get("__new__"), types.BuiltinFunctionType)
        for base in kind.__mro__
        if base not in _TRANSPARENT
    )
