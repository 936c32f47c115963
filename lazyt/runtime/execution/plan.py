"""A plan: the compiled kernels and library calls for one graph structure, ready to run."""

import marshal
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from lazyt.codegen.jit import Function
from lazyt.ir import graph
from lazyt.ir.graph import Node
from lazyt.runtime.activity import Activity, during
from lazyt.runtime.caches import functions
from lazyt.runtime.counters import COUNTERS
from lazyt.runtime.execution import keepsakes
from lazyt.runtime.execution.launch import Launch, Program
from lazyt.runtime.execution.memory import Memory, allocate

# What a plan makes of a graph's numbers: the bytes of each block, the words that its steps take,
# the cycles that a tuned plan might shorten, and the sizes that would be tuned for.
Binding = tuple[tuple[int, ...], tuple[int, ...], int, tuple[int, ...]]


_MOST_SIZES = 512  # that are on their way to a tuned plan
_TRIFLING_CYCLES = 2000  # the Python around such a run takes ten times as long
_FEW_SIZES, _HABIT = 8, 8
_address = attrgetter("address")


class Fault(Exception):
    """The node at `position` failed, at a check or in a library call."""

    def __init__(self, position: int) -> None:
        self.position = position


@dataclass(frozen=True)
class Native:
    """The function of a Call that writes its results in place, as generated code does.

    Plans use `run(*inputs, *results, *options)`, on row-major arrays. The interpreter calls this
    object, and so checks `run` against NumPy.
    """

    run: Callable[..., None]
    meaning: Callable[..., Any]
    is_library: bool = False

    def __call__(self, *arguments: Any) -> Any:
        return self.meaning(*arguments)


class RoutineCall(NamedTuple):
    position: int  # of the Call
    inputs: list[tuple[int, int]]  # each one's memory, and the word with its byte offset
    output: int
    step: int  # its place among the lowered steps


class Derivation(NamedTuple):
    """Makes a keepsake, unless its input still has it."""

    input: int
    recipe: str
    offset: int  # the word that has it
    nbytes: int
    launch: Launch


class Blueprint(NamedTuple):
    """A plan as plain data, which can be stored. Its functions are named by their keys.

    A run's memories are its inputs, its blocks and its keepsakes. At launch, the slots hold their
    addresses, then the scalars, then the words.
    """

    fit: tuple[Any, ...]
    numbers: tuple[Any, ...]  # that it was drafted for, so that a profile can draft it again
    binder: bytes  # compiled Python that defines `bind`
    blocks: int
    words: int
    results: list[tuple[int, int]]  # each kept node's position, and its memory
    derivations: list[Derivation]
    parts: list[list[Launch] | RoutineCall]
    price_of_tuning: int  # in cycles


class Plan:
    bind: Callable[[Any], Binding | None]
    binding: Binding  # if it is exact

    def __init__(self, blueprint: Blueprint, structure: Any, choice: Any) -> None:
        self.blueprint, self.structure, self.choice = blueprint, structure, choice
        self.results = blueprint.results
        scope: dict[str, Any] = {}
        exec(marshal.loads(blueprint.binder), scope)
        self.bind, self.is_exact = scope["bind"], None not in blueprint.fit
        if self.is_exact:
            self.binding = scope["bind"](())
        self.runs = 0
        self.postponed = -1  # the realisation in which its shortcut last had to wait
        self.shortcuts: dict[Any, Any] = {}
        # The `codes` of a run whose last program has ended.
        self.success = [0 for part in blueprint.parts if isinstance(part, list)]
        self._spent: dict[tuple[int, ...], tuple[int, int]] = {}  # cycles at each size, and when

    def has_earned_tuning(self, binding: Binding) -> bool:
        """Count a run of a general plan. Says whether the work at its sizes has paid for a plan."""
        _, _, cycles, sizes = binding
        if cycles < _TRIFLING_CYCLES:
            return False
        spent = self._spent
        if len(spent) > _MOST_SIZES:
            spent.clear()
        now = COUNTERS.realisations
        total, last = spent.get(sizes) or (0, now)
        # One of a few sizes that comes back, as a layer's does, is likely to come back for good.
        total += cycles * (_HABIT if last != now and len(spent) <= _FEW_SIZES else 1)
        spent[sizes] = total, now
        return total >= self.blueprint.price_of_tuning

    def link(self) -> bool:
        """Load its functions, and say whether the cache still had them all."""
        blueprint, nodes = self.blueprint, self.structure.nodes
        launches = [x for part in blueprint.parts if isinstance(part, list) for x in part]
        launches += [derivation.launch for derivation in blueprint.derivations]
        keys = [call.function for launch in launches for call in launch.invocations]
        try:
            loaded = dict(zip(keys, functions.by_keys(keys), strict=True))
        except functions.Missing:
            return False
        self._parts = [_linked(x, loaded) if isinstance(x, list) else x for x in blueprint.parts]
        self._derivations = [(x, _linked([x.launch], loaded)) for x in blueprint.derivations]
        self.inputs = [node.data for node in nodes if type(node.op) is graph.Buffer]
        self.scalars = [node.data for node in nodes if type(node.op) is graph.Const]
        self._donated = [self.inputs.index(position) for position in self.choice.donated]
        memories = len(self.inputs) + blueprint.blocks + len(blueprint.derivations)
        formats = "".join(["d" if nodes[p].dtype.kind == "f" else "q" for p in self.scalars])
        self.pack = struct.Struct(f"16x{memories}Q{formats}{blueprint.words}q").pack
        is_one_program = len(self._parts) == len(self.success) == 1 and not self._derivations
        self.program: Any = self._parts[0] if is_one_program else None
        self.nbytes = 2 * sum(part.nbytes for part in self._parts if isinstance(part, Program))
        return True

    def run(
        self,
        memories: list[Memory],
        scalars: Sequence[Any],
        binding: Binding,
        nodes: Sequence[Node],
        codes: list[int],
    ) -> None:
        """Add the other memories to the inputs; `results` says where each result then is.

        `codes` gets each program's outcome at the very moment that it ends, Ctrl-C or not.
        """
        sizes, words, _, _ = binding
        if sizes:
            memories += map(allocate, sizes)
        missing = self._find_keepsakes(memories, words) if self._derivations else ()
        slots = self.pack(*map(_address, memories), *scalars, *words)
        for program, source, name, keepsake in missing:
            program.run(slots, [])
            keepsakes.offer(source, name, keepsake)
        for number in self._donated:
            if memories[number].keepsakes:
                memories[number].keepsakes = None
        for part in self._parts:
            if type(part) is Program:
                part.run(slots, codes)
                if codes[-1]:
                    raise Fault(codes[-1] - 1)
            else:
                with during(Activity.LAUNCHING, part.step):
                    _call(part, nodes[part.position], memories, words)

    def _find_keepsakes(self, memories: list[Memory], words: Sequence[int]) -> list[Any]:
        missing = []
        for (number, recipe, offset, nbytes, _), program in self._derivations:
            source, name = memories[number], (recipe, words[offset])
            keepsake = source.keepsakes and source.keepsakes.get(name)
            if not keepsake:
                keepsake = allocate(nbytes)
                missing.append((program, source, name, keepsake))
            memories.append(keepsake)
        return missing


def _linked(launches: Sequence[Launch], loaded: dict[str, Function]) -> Any:
    def linked(launch: Launch) -> Launch:
        calls = [call._replace(function=loaded[call.function]) for call in launch.invocations]
        return launch._replace(invocations=calls)

    return Program(list(map(linked, launches)))


def _call(call: RoutineCall, node: Node, memories: list[Memory], words: Sequence[int]) -> None:
    op: Any = node.op
    places = zip(node.inputs, call.inputs, strict=True)
    inputs = [memories[k].array(x.op.shape, x.op.dtype.numpy, words[at]) for x, (k, at) in places]
    whole = memories[call.output]
    outputs = [whole.array(shape, dtype.numpy, start) for shape, dtype, start in op.results]
    try:
        if isinstance(op.function, Native):
            COUNTERS.library_calls += op.function.is_library
            return op.function.run(*inputs, *outputs, *op.options)
        for array in inputs:
            array.flags.writeable = False
        COUNTERS.library_calls += 1
        with np.errstate(all="ignore"):
            results = op.function(*inputs, *op.options)
    except np.linalg.LinAlgError as error:
        raise Fault(call.position) from error
    if not isinstance(results, tuple | list):
        results = [results]
    for output, result in zip(outputs, results, strict=True):
        output[...] = result
