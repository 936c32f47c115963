"""Running the compiler on a structure, and writing down the result as a Blueprint."""

import gc
import marshal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import groupby, islice
from math import prod
from typing import Any, NamedTuple

import numpy as np

from lazyt import settings, target
from lazyt.codegen import stage
from lazyt.codegen.arguments import Bound, Number, Pointer, Scalar, Word
from lazyt.codegen.jit import Function
from lazyt.ir import graph
from lazyt.ir.graph import Node
from lazyt.ir.loops import Kernel, Schedule, Step
from lazyt.ir.loops.stages import Array, LibraryCall
from lazyt.ir.symbolic import Parameters, is_open, split
from lazyt.passes import pipeline
from lazyt.passes.pipeline import Lowered
from lazyt.runtime.caches import functions
from lazyt.runtime.execution import launch, threads
from lazyt.runtime.execution.plan import Blueprint, Derivation, RoutineCall
from lazyt.runtime.planning import fitting
from lazyt.runtime.planning.fitting import Fit, Relation
from lazyt.runtime.planning.recording import Choice, Numbers, Structure

WATCHERS: list[pipeline.Watch] = []  # each is shown the program after every pass


class Opened(NamedTuple):
    """A structure's numbers, with formulas for those that a Fit leaves open."""

    values: list[int]
    parameters: Parameters


def opened(structure: Structure, fit: Fit, numbers: Numbers) -> Opened:
    fields, present, parameters = structure.fields, fitting.exact(numbers), Parameters()
    typical_size = target.current().tuning.typical_size

    @cache
    def formula(place: int) -> int:
        rule, field, now = fit[place], fields[place], present[place]
        if isinstance(rule, Relation):
            scaled = rule.scale * prod(map(formula, rule.factors))
            value = scaled + sum(map(formula, rule.addends)) + rule.constant
        elif rule is None:
            value = parameters.new(now, max(now, typical_size) if field == "shape" else now)
        else:
            return rule
        margin = abs(value) - 2 if field in fitting.SPECIAL_BELOW_TWO else value
        parameters.note_not_negative(margin if margin >= 0 else -1 - margin, is_guard=True)
        return value

    return Opened(list(map(formula, range(len(fit)))), parameters)


def lower(structure: Structure, choice: Choice, values: Sequence[int]) -> Lowered:
    nodes = structure.with_numbers(values)
    roots = [nodes[position] for position in choice.kept]
    return pipeline.lower(roots, choice.donated, target.current(), _watch)


def _watch(name: str, program: list[Any]) -> None:
    if settings.debug():
        from lazyt.passes import checking

        print(f"== after {name}\n{checking.describe(program)}", file=sys.stderr)
        checking.verify(name, program)
    for watch in WATCHERS:
        watch(name, program)


@contextmanager
def _without_collections() -> Iterator[None]:
    """The passes make many objects that soon die, and would set off searches of the whole heap."""
    was_enabled = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collections()
def draft(
    structure: Structure, choice: Choice, fit: Fit, numbers: Numbers
) -> tuple[Blueprint, list[Function]]:
    """Its functions stay loaded as long as the list lives."""
    values, parameters = opened(structure, fit, numbers)
    lowered, machine = lower(structure, choice, values), target.current()
    linker = _Linker(lowered, structure.nodes)
    derivations = [linker.derivation(number, kernel) for number, kernel in linker.deriving.items()]
    parts: list[Any] = []
    steps = [step for number, step in enumerate(lowered.steps) if number not in linker.deriving]
    for is_kernel, group in groupby(steps, lambda step: isinstance(step, Kernel)):
        linked = list(map(linker.step, group))
        parts += [linked] if is_kernel else linked
    cycles = lowered.general_cycles(machine)
    source = _binder(structure, fit, Opened(values, parameters), linker, sum(cycles))
    blueprint = Blueprint(
        fit=fit,
        numbers=numbers,
        binder=marshal.dumps(compile(source, "<plan>", "exec")),
        blocks=len(linker.sizes),
        words=len(linker.words),
        results=list(zip(choice.kept, map(linker.memory, lowered.results), strict=True)),
        derivations=derivations,
        parts=parts,
        price_of_tuning=len(cycles) * machine.tuning.stage_planning_cycles,
    )
    return blueprint, functions.functions(linker.modules, threads.get_num_threads())


def _binder(structure: Structure, fit: Fit, numbers: Opened, linker: "_Linker", cycles: int) -> str:
    """The source of `bind(numbers)`, which gives a Binding, or None if the plan does not suit."""
    values, parameters = numbers
    places = [(p, k) for p, node in enumerate(structure.nodes) for k in range(len(node.op.numbers))]
    free = [place for place, rule in enumerate(fit) if rule is None]
    lines = [f"{values[place]} = numbers[{places[place][0]}][{places[place][1]}]" for place in free]
    if free:
        remaining = iter(values)
        rows = [tuple(islice(remaining, len(node.op.numbers))) for node in structure.nodes]
        names = {row: f"row{k}" for k, row in enumerate(dict.fromkeys(rows)) if is_open(*row)}
        lines += [f"{name} = {row}" for row, name in names.items()]
        expected = ", ".join([names.get(row) or repr(row) for row in rows])
        lines.append(f"if numbers != ({expected},): return None")
    lines += [f"{name} = {definition}" for name, definition in parameters.definitions()]
    lines += [f"if not {guard}: return None" for guard in parameters.guards()]
    fields = structure.fields
    sizes = tuple([values[place] for place in free if fields[place] not in fitting.OFFSETS])
    lines.append(f"return {tuple(linker.sizes)}, {tuple(linker.words)}, {cycles}, {sizes}")
    body = "".join([f"  {line}\n" for line in lines])
    return f"def bind(numbers):\n try:\n{body} except ZeroDivisionError:\n  return None\n"


class _Linker:
    """Finds the slot and the offsets of each word that a function takes."""

    def __init__(self, lowered: Lowered, nodes: Sequence[Node]) -> None:
        self.steps, self.modules = lowered.steps, list[str]()
        self.deriving = {k: step for k, step in enumerate(lowered.steps) if _derives(step)}
        inputs = [node.data for node in nodes if type(node.op) is graph.Buffer]
        scalars = [node.data for node in nodes if type(node.op) is graph.Const]
        self.inputs = {position: number for number, position in enumerate(inputs)}
        blocks, sizes = lowered.placement.blocks, lowered.placement.sizes
        derived = [blocks[step.outputs[0]] for step in self.deriving.values()]
        fresh = [block for block in range(len(sizes)) if block not in derived]
        numbers = {block: number for number, block in enumerate(fresh + derived, len(inputs))}
        self.blocks = {array: numbers[block] for array, block in blocks.items()}
        self.sizes = [sizes[block] for block in fresh]
        first_scalar = launch.FIRST_FREE_SLOT + len(inputs) + len(sizes)
        self.scalars = {position: slot for slot, position in enumerate(scalars, first_scalar)}
        self.first_word = first_scalar + len(scalars)
        self.words: dict[int, int] = {}

    def memory(self, array: Array) -> int:
        home, _ = array.home()
        return self.blocks[home] if home.position is None else self.inputs[home.position]

    def number(self, formula: int) -> int:
        """Its place among a Binding's words."""
        return self.words.setdefault(formula, len(self.words))

    def derivation(self, number: int, kernel: Step) -> Derivation:
        (array,) = kernel.outputs
        assert array.keepsake
        position, recipe, offset = array.keepsake
        source, launched = self.inputs[position], self.step(kernel)
        return Derivation(source, recipe, self.number(offset), array.nbytes, launched)

    def step(self, step: Step) -> Any:
        number = self.steps.index(step)
        if isinstance(step, LibraryCall):
            inputs = [(self.memory(array), self.number(array.home()[1])) for array in step.inputs]
            return RoutineCall(step.node.data, inputs, self.memory(step.outputs[0]), number)
        in_use = step.tiles_in_use
        slot = 0 if in_use is None else self.first_word + self.number(in_use)
        calls = [self.invocation(step, schedule) for schedule in step.schedules]
        return launch.Launch(calls, step.scratch_bytes, step.is_parallel, slot, number)

    def invocation(self, kernel: Kernel, schedule: Schedule) -> launch.Invocation:
        function = stage.emit(schedule, target.current())
        slots, offsets = [], np.zeros((kernel.tiles, len(function.words)), np.int64)
        for number, word in enumerate(function.words):
            slot, offsets[:, number] = self.word(kernel, schedule, word)
            slots.append(slot)
        self.modules.append(function.ir)
        key = functions.key_of(function.ir)
        return launch.Invocation(key, function.constants, slots, offsets, schedule.period)

    def word(self, kernel: Kernel, schedule: Schedule, word: Word) -> tuple[int, Any]:
        match word:
            case Bound(var, is_stop):
                return launch.ZERO, schedule.boxes[var][is_stop] + is_stop
            case Scalar(position):
                return self.scalars[position], 0
            case Number(formula):
                moving, constant = split(formula)
                return self.first_word + self.number(moving), constant
            case Pointer(array, element):
                offset = (element - array.origin) * array.dtype.itemsize
                if array in kernel.scratch:
                    return launch.SCRATCH, kernel.scratch[array] + offset
                _, start = split(array.home()[1])
                return launch.FIRST_FREE_SLOT + self.memory(array), start + offset
        return launch.ZERO, np.arange(kernel.tiles)


def _derives(step: Step) -> bool:
    """Whether it makes a keepsake, and straight from its input."""
    keepsake = step.outputs[0].keepsake if len(step.outputs) == 1 else None
    return bool(keepsake and [array.position for array in step.inputs] == [keepsake.position])
