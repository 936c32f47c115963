"""Lowered steps as kernels that a user would count, and the buffers that pass between them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from math import prod
from typing import NamedTuple

from lazyt import target
from lazyt.inspection import words
from lazyt.inspection.calls import Call, listing
from lazyt.inspection.rehearsal import Evaluate
from lazyt.inspection.subject import Subject
from lazyt.ir import graph, loops
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, Op, Shape
from lazyt.ir.loops import Schedule, Step
from lazyt.ir.loops.printer import Printer
from lazyt.ir.loops.stages import Array, Kind, LibraryCall, Role, Stage
from lazyt.ir.symbolic import present
from lazyt.passes.pipeline import Lowered
from lazyt.runtime.execution.plan import Native
from lazyt.runtime.execution.threads import get_num_threads

_MOST_LISTED = 6
_NOT_WORK = (graph.Const, graph.Literal, graph.Extent)


class Buffer(NamedTuple):
    """A value in memory."""

    name: str
    role: str  # input, temporary or result
    shape: Shape
    dtype: DType

    @property
    def nbytes(self) -> int:
        return prod(self.shape) * self.dtype.itemsize

    def __str__(self) -> str:
        return f"{self.name}: {words.type_name(self.shape, self.dtype)}"


class Cached(NamedTuple):
    """An intermediate of which each thread holds only the tile that it is working on."""

    op: str
    shape: Shape  # of a tile
    dtype: DType
    reason: str


@dataclass(eq=False, repr=False)
class Kernel:
    """One generated kernel or library call.

    Its bytes count each element that it touches once, and leave out what stays in cache.
    """

    name: str
    is_library_call: bool
    reads: list[Buffer]
    writes: list[Buffer]
    bytes_read: int
    bytes_written: int
    reason: str  # why the kernel ends where it does
    why: str  # the same as a clause, or nothing if its results were asked for
    in_place: bool
    cached: list[Cached]
    tiles: int
    threads: int
    vector_width: int  # in elements
    _ops: list[Op]
    _steps: list[Step]
    _origins: list[int]  # the positions of the recorded nodes that it computes
    _positions: dict[str, int]  # of each buffer that outlasts the plan, by its name
    _names: dict[Array, str] = field(default_factory=dict)
    _cached_origins: list[int] = field(default_factory=list)
    # naming.py fills in the rest.
    calls: list[Call] = field(default_factory=list)  # the user's, of which it does all or part
    variables: dict[str, str] = field(default_factory=dict)  # the user's names for buffers
    _last: Call | None = None  # whose work it ends with
    _cached_by: list[Call | None] = field(default_factory=list)

    @property
    def runs_as(self) -> str:
        """Its tiles, threads and vectors in words, if it has loops."""
        if isinstance(self._steps[0], LibraryCall):
            return ""
        tiles = f"{words.counted(self.tiles, 'tile')} on {words.counted(self.threads, 'thread')}"
        width = self.vector_width
        return f"{tiles}, {f'vectors of {width}' if width > 1 else 'no vectors'}"

    @property
    def ops(self) -> dict[str, int]:
        """How many of each op it computes, in order of first use, but with the views last."""
        names = sorted(map(words.op_name, self._ops), key=lambda name: name == "view")
        return dict(Counter(names)) or {"copy": 1}

    def reading(self) -> str:
        buffers = self._listed(self.reads or self.writes)
        return f"{words.size(self.bytes_read)} from {buffers}" if self.bytes_read else ""

    def writing(self) -> str:
        place = ", in place" if self.in_place else ""
        return f"{words.size(self.bytes_written)} to {self._listed(self.writes)}{place}"

    def caching(self) -> Iterator[str]:
        """What it keeps in cache, in words."""
        cached = Counter(
            part._replace(op=f"{call.op} ({call._place})" if call else part.op)
            for part, call in zip(self.cached, self._cached_by, strict=True)
        )
        for part, copies in cached.most_common(_MOST_LISTED):
            tile = words.unbroken(words.type_name(part.shape, part.dtype))
            yield f"{words.op_list({part.op: copies})}: {tile} per tile, as {part.reason}"
        if len(cached) > _MOST_LISTED:
            yield f"and {len(cached) - _MOST_LISTED} more"

    def _listed(self, buffers: list[Buffer]) -> str:
        def described(buffer: Buffer) -> str:
            variable = self.variables.get(buffer.name)
            return str(buffer._replace(name=f"{buffer.name} ({variable})") if variable else buffer)

        listed = ", ".join(words.unbroken(described(each)) for each in buffers[:_MOST_LISTED])
        others = len(buffers) - _MOST_LISTED
        return f"{listed} and {others} more" if others > 0 else listed

    def loops(self) -> str:
        """Its loops, as they run on each tile."""
        printer = Printer(dict(self._names))
        return "\n".join(printer.nest(s.nest) for s in _schedules(self._steps) if s.nest)

    def llvm_ir(self) -> str:
        """Its LLVM IR: a module for each nest of loops."""
        return "\n".join(self._modules())

    def assembly(self) -> str:
        """Its machine code, as text. This runs LLVM, but loads and caches nothing."""
        from lazyt.codegen import jit

        return "\n".join(jit.assembly(ir, target.current()) for ir in self._modules())

    def _modules(self) -> list[str]:
        from lazyt.codegen.stage import emit

        return [emit(schedule, target.current()).ir for schedule in _schedules(self._steps)]

    def __repr__(self) -> str:
        return f"<{self.name}: {listing(self.calls) or words.op_list(self.ops)}>"


def describe(subject: Subject, lowered: Lowered, now: Evaluate = present) -> list[Kernel]:
    describer = _Describer(subject, lowered, now)
    return [describer.kernel(number, steps) for number, steps in enumerate(phases(lowered), 1)]


def phases(lowered: Lowered) -> list[list[Step]]:
    """The steps that make up each kernel."""
    groups: list[list[Step]] = []
    for step in lowered.steps:
        if groups and _is_last_phase(step, groups[-1][-1]):
            groups[-1].append(step)
        else:
            groups.append([step])
    return groups


def _is_last_phase(step: Step, before: Step) -> bool:
    """Whether a step only joins the partial results that threads made in the step before."""
    if isinstance(step, LibraryCall) or isinstance(before, LibraryCall):
        return False
    partials = set(before.outputs)
    if not any(stage.finishes and partials <= set(stage.inputs) for stage in step.stages):
        return False
    few = sum(present(array.nbytes) for array in partials)
    traffic = _traffic(step.stages, Kind.LOAD, present) | _traffic(step.stages, Kind.STORE, present)
    return all(nbytes <= few for nbytes in traffic.values())


class _Describer:
    """Takes the steps in order, and names buffers as it meets them."""

    def __init__(self, subject: Subject, lowered: Lowered, now: Evaluate) -> None:
        self.given_names, self.now = subject.names(), now
        kept = dict(zip([node.data for node in subject.kept], lowered.results, strict=True))
        self.by_products = {kept[p]: reason for p, reason in subject.by_products.items()}
        self.results = {kept[root.data]: self.given_names[root.data] for root in subject.roots}
        self.shapes = {kept[x.data]: x.shape for x in subject.roots if not x.dtype.is_complex}
        self.kept = {array: position for position, array in kept.items()}
        self.positions = {name: position for position, name in self.given_names.items()}
        self.finishers = {array: step for step in lowered.steps for array in step.outputs}
        self.temporaries = count(1)
        self.parts: dict[Array, dict[int, Buffer]] = {}  # by their byte offsets
        self.names: dict[Array, str] = {}

    def kernel(self, number: int, steps: list[Step]) -> Kernel:
        first, last = steps[0], steps[-1]
        if isinstance(first, LibraryCall) or isinstance(last, LibraryCall):
            assert isinstance(first, LibraryCall)
            return self.library_call(number, first)
        schedules = list(_schedules(steps))
        stages = [schedule.stage for schedule in schedules]
        partials = {array for step in steps[:-1] for array in step.outputs}
        loaded = {
            a: n for a, n in _traffic(stages, Kind.LOAD, self.now).items() if a not in partials
        }
        old = stages[-1].overwrites
        sources = [array for array in loaded if array not in last.outputs] + ([old] if old else [])
        reads = self.read(sources)
        writes = [self.written(array) for array in last.outputs]
        nodes = dict.fromkeys(node for stage in stages for node in stage.nodes)
        why = self.why(last, writes)
        return Kernel(
            name=f"kernel {number}",
            is_library_call=False,
            reads=reads,
            writes=writes,
            bytes_read=sum(loaded.values()),
            bytes_written=sum(_traffic(stages[-1:], Kind.STORE, self.now).values()),
            reason=because(writes, why),
            why=why,
            in_place=bool(old and last.outputs[0].parent),
            cached=[part for stage in stages for part in _cached(stage, self.now)],
            tiles=_tiles(first, self.now),
            threads=threads_of(first, self.now),
            vector_width=max(_vector_width(schedule.nest) for schedule in schedules),
            _ops=[node.op for node in nodes if not isinstance(node.op, _NOT_WORK)],
            _steps=steps,
            _origins=_origins(list(nodes)),
            _positions=self.positions,
            _names=self.names,
            _cached_origins=[
                stage.nodes[-1].origin if stage.nodes else -1
                for stage in stages
                for _ in _cached(stage, self.now)
            ],
        )

    def library_call(self, number: int, call: LibraryCall) -> Kernel:
        op = call.node.op
        assert isinstance(op, graph.Call)
        reads = self.read(call.inputs)
        names = [name for array, name in self.results.items() if array.parent is call.outputs[0]]
        made = partial(self.buffer, names[0], "result") if names else self.temporary
        parts = {self.now(offset): made(shape, dtype) for shape, dtype, offset in op.results}
        self.parts[call.outputs[0]] = parts
        if call.outputs[0] in self.kept:
            self.positions[parts[0].name] = self.kept[call.outputs[0]]
        is_ours = isinstance(op.function, Native) and not op.function.is_library
        maker = "A routine of its own" if is_ours else "NumPy"
        return Kernel(
            name=f"{'kernel' if is_ours else 'library call'} {number}",
            is_library_call=not is_ours,
            reads=reads,
            writes=list(parts.values()),
            bytes_read=sum(self.now(array.nbytes) for array in call.inputs),
            bytes_written=sum(buffer.nbytes for buffer in parts.values()),
            reason=f"{maker} computes {op.name}, so its inputs and results are whole in memory.",
            why=f"{maker if maker == 'NumPy' else maker.lower()} computes {op.name}",
            in_place=False,
            cached=[],
            tiles=1,
            threads=1,
            vector_width=1,
            _ops=[op],
            _steps=[call],
            _origins=[call.node.origin],
            _positions=self.positions,
        )

    def why(self, kernel: loops.Kernel, writes: list[Buffer]) -> str:
        results = sum(buffer.role == "result" for buffer in writes)
        if results > 1 or (results and self.finishers[kernel.outputs[-1]] is kernel):
            return ""
        if kernel.outputs[-1].keepsake:
            return "a product reads it in this layout, and later ones will while the input lasts"
        kept = [self.by_products[array] for array in kernel.outputs if array in self.by_products]
        return words.plainly(kept[0] if kept else kernel.boundary)

    def read(self, arrays: Iterable[Array]) -> list[Buffer]:
        found = [self.source(array) for array in arrays]
        buffers = {buffer for buffer in found if buffer}
        return sorted(buffers, key=lambda buffer: (buffer.role, len(buffer.name), buffer.name))

    def source(self, array: Array) -> Buffer | None:
        """The buffer that an array is, or is another reading of; None if nothing has filled it."""
        owner, offset = array, 0
        while owner not in self.parts and owner.parent:
            owner, offset = owner.parent, offset + self.now(owner.byte_offset)
        if owner not in self.parts:
            if owner.position is None:
                return None
            name = self.given_names[owner.position]
            self.parts[owner] = {0: self.buffer(name, "input", owner.shape, owner.dtype)}
        buffer = self.parts[owner][max(start for start in self.parts[owner] if start <= offset)]
        self.names[array] = buffer.name
        return buffer

    def written(self, array: Array) -> Buffer:
        if array not in self.parts:
            name = self.results.get(array)
            shape, dtype = self.shapes.get(array, array.shape), array.dtype
            buffer = (
                self.buffer(name, "result", shape, dtype) if name else self.temporary(shape, dtype)
            )
            self.parts[array], self.names[array] = {0: buffer}, buffer.name
            if array in self.kept:
                self.positions[buffer.name] = self.kept[array]
        return self.parts[array][0]

    def temporary(self, shape: Shape, dtype: DType) -> Buffer:
        return self.buffer(f"temp{next(self.temporaries)}", "temporary", shape, dtype)

    def buffer(self, name: str, role: str, shape: Shape, dtype: DType) -> Buffer:
        return Buffer(name, role, tuple(map(self.now, shape)), dtype)


def because(writes: list[Buffer], why: str) -> str:
    if why:
        return f"{writes[-1].name} goes to memory because {why}."
    *others, last = [buffer.name for buffer in writes if buffer.role == "result"]
    return f"{', '.join(others)} and {last} were asked for." if others else f"{last} was asked for."


def threads_of(kernel: loops.Kernel, now: Evaluate = present) -> int:
    return min(get_num_threads(), _tiles(kernel, now) or 1) if kernel.is_parallel else 1


def _tiles(kernel: loops.Kernel, now: Evaluate) -> int:
    return kernel.tiles if kernel.tiles_in_use is None else now(kernel.tiles_in_use)


def _schedules(steps: Sequence[Step]) -> Iterator[Schedule]:
    for step in steps:
        if isinstance(step, loops.Kernel):
            yield from step.schedules


def _vector_width(nest: loops.Loop | loops.Block | None) -> int:
    if isinstance(nest, loops.Loop):
        own = [nest.step_in(span.var) for span in nest.spans if nest.is_vector]
        return max([*own, *[_vector_width(span.body) for span in nest.spans]])
    return max([_vector_width(each.loop) for each in nest.reductions] if nest else [], default=1)


def _origins(nodes: list[Node]) -> list[int]:
    """Equal constants are merged, so they say nothing of the call that a kernel serves."""

    def is_constant(node: Node) -> bool:
        return not node.inputs and type(node.op) is not graph.Buffer

    own = [node for node in nodes if not all(map(is_constant, node.inputs))]
    return [node.origin for node in own or nodes[-1:]]


def _cached(stage: Stage, now: Evaluate) -> list[Cached]:
    op = words.op_name(stage.nodes[-1].op) if stage.nodes else "copy"
    op = "partial results" if stage.is_partial else op
    scratch = [array for array in stage.outputs if array.role is Role.SCRATCH]
    return [
        Cached(op, tuple(map(now, array.shape)), array.dtype, words.plainly(stage.reason))
        for array in scratch
    ]


def _traffic(stages: Sequence[Stage], kind: Kind, now: Evaluate) -> dict[Array, int]:
    """About how many bytes of each array the stages load, or store."""
    touched: Counter[Array] = Counter()
    for stage in stages:
        for access in stage.of_kind(kind):
            if access.detail.role is not Role.SCRATCH:
                variables = frozenset().union(*[index.variables for index in access.indices])
                points = prod(now(var.extent) for var in variables)
                box = prod(now(index.high - index.low + 1) for index in access.indices)
                touched[access.detail] += min(points, box) * access.dtype.itemsize
    return {array: min(nbytes, now(array.nbytes)) for array, nbytes in touched.items()}
