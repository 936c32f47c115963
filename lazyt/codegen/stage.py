"""A stage's loop nest as an LLVM function."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

from lazyt.codegen import arithmetic
from lazyt.codegen.access import Accesses, memory_element
from lazyt.codegen.accumulators import Accumulator, Running, accumulator
from lazyt.codegen.arguments import Arguments, Bound, Scalar, TileNumber, Word
from lazyt.codegen.builder import I64, PTR, Builder, Register, Type, Variable, constant
from lazyt.codegen.fetching import fetcher
from lazyt.codegen.indices import Indexer
from lazyt.ir import dtypes
from lazyt.ir.index import Var, of_atom
from lazyt.ir.loops import Block, Loop, Reduction, Schedule, Span
from lazyt.ir.loops.stages import Kind, Value, in_order, scattered_row
from lazyt.target import LINE, Target


class Function(NamedTuple):
    """It returns 0, or 1 plus the position of a check that failed."""

    ir: str
    words: list[Word]
    constants: list[int]


def emit(schedule: Schedule, target: Target) -> Function:
    assert schedule.nest
    emitter = _Emitter(schedule, target)
    emitter.nest(schedule.nest, [])
    b, arguments = emitter.b, emitter.arguments
    fault = b.load(I64, emitter.fault, changes=True)
    ir = b.module("i64 @kernel(ptr noalias %words, ptr noalias %constants) nounwind", fault)
    return Function(ir, list(arguments.words), arguments.constants)


class _Emitter:
    def __init__(self, schedule: Schedule, target: Target) -> None:
        self.b = Builder(target)
        self.arguments = Arguments(self.b)
        self.at = Indexer(self.b, self.arguments)
        self.schedule = schedule
        self.written = {array.home()[0] for array in schedule.stage.outputs}
        self.defers_stores = schedule.stage.reads_its_output
        self.fault = self.b.stack(8)
        self.b.store(constant(0, I64), self.fault)
        self.repeated: Register | None = None  # how many of a fold's lanes were taken before
        self.running: Running | None = None
        self.fetcher = fetcher(schedule.lookahead, self.at, self.value)

    def nest(self, nest: Loop | Block, totals: Sequence[Accumulator]) -> None:
        """`totals` belong to the reduction that the nest is a part of."""
        if isinstance(nest, Block):
            self.block(nest, totals)
            return
        if nest.scan:
            self.running = Running(self.b, nest.scan)
            totals = [self.running]
        start, stop = self.bounds(nest)
        if nest.bounds:
            self.fetcher.begin_fold(start, stop)
        covered = [self.span(nest, span, start, stop, totals) for span in nest.spans]
        if nest.rest:
            self.rest(nest, start, stop, covered, totals)
        if nest.edges:
            self.block(nest.edges, totals)

    def bounds(self, loop: Loop) -> list[Register]:
        b, arguments, cut = self.b, self.arguments, self.schedule.cut
        if loop.bounds:
            return [self.at.scalar(bound) for bound in loop.bounds]
        if self.schedule.boxes:
            return [arguments.word(Bound(loop.var, is_stop)) for is_stop in (False, True)]
        extent = arguments.integer(loop.var.extent)
        if not cut or cut.var != loop.var:
            return [constant(0, I64), extent]
        length = arguments.integer(cut.length)
        start = b.binary("mul", arguments.word(TileNumber()), length)
        return [start, b.intrinsic("smin", b.binary("add", start, length), extent)]

    def span(
        self, loop: Loop, span: Span, start: Register, stop: Register, totals: Sequence[Accumulator]
    ) -> tuple[Register, Register]:
        """Run what lies in the span of start..stop. Returns where that starts, and its length."""
        b, var, step = self.b, span.var, loop.step_in(span.var)
        if loop.is_one_step(var):
            place = self.arguments.integer(var.low)
            self.step(loop, span, place, b.binary("add", place, step), None, totals)
            return place, constant(step, I64)
        if var.low != 0:
            start = b.intrinsic("smax", start, self.arguments.integer(var.low))
        # The counter of a jam is that of its first step.
        end = var.high + (1 if loop.is_vector else step)
        if end != loop.var.high + 1:
            stop = b.intrinsic("smin", stop, self.arguments.integer(end))
        length = b.binary("sub", stop, start)
        if loop.rest:
            usable = length if loop.overlaps else b.binary("and", length, -step)
            has_room = b.compare("sge", length, max(step, loop.shortest))
            length = b.select(has_room, usable, constant(0, I64))
            stop = b.binary("add", start, length)
        if loop.peels:
            self.peeled(loop, span, start, length, totals)
            return start, length
        aligns = loop.aligns and step == loop.step
        first = self.aligned_start(span, start, length) if aligns else start
        is_whole = span.var == loop.var and not loop.rest and loop.batch == 1
        if loop.batch > 1:
            first = b.binary("add", start, b.binary("and", length, -loop.batch))
            first = b.intrinsic("smax", first, start)
            self.batches(span, start, first, loop.batch)
        with self.steps(loop, first, stop, step, totals, may_be_empty=not is_whole) as counter:
            backs_up = loop.overlaps and step > 1
            place = b.intrinsic("smax", counter, start) if aligns else counter
            place = b.intrinsic("smin", place, b.binary("sub", stop, step)) if backs_up else place
            repeats = backs_up and loop.is_vector and loop.bounds
            repeated = b.binary("sub", counter, place) if repeats else None
            self.step(loop, span, place, stop, repeated, totals)
        return start, length

    def step(
        self,
        loop: Loop,
        span: Span,
        place: Register,
        stop: Register,
        repeated: Register | None,
        totals: Sequence[Accumulator],
    ) -> None:
        var, step = span.var, loop.step_in(span.var)
        self.at.counters[var] = place
        self.fetcher.begin_step(var, place, stop, step)
        with self.vectors(var, step, repeated) if loop.is_vector else nullcontext():
            self.nest(span.body, totals)
        self.fetcher.end_step(var)

    def batches(self, span: Span, start: Register, stop: Register, steps: int) -> None:
        """The loads of several steps come first. The builder then shares them with the steps."""
        assert isinstance(span.body, Block)
        b, values = self.b, in_order(span.body.sinks)
        loads = [x for x in values if x.kind == Kind.LOAD and not x.indices[0].has_lookups]
        accesses = Accesses(self.at, loads, self.written, self.schedule)
        with b.loop(start, stop, steps) as first:
            places = [b.binary("add", first, k) for k in range(steps)]
            for place in places:
                self.at.counters[span.var] = place
                for load in loads:
                    accesses.load(load)
            for place in places:
                self.at.counters[span.var] = place
                self.block(span.body, [])

    def peeled(
        self,
        loop: Loop,
        span: Span,
        start: Register,
        length: Register,
        totals: Sequence[Accumulator],
    ) -> None:
        """A fold's whole vectors, then one that backs up over them and masks what it repeats."""
        b, step = self.b, loop.step
        stop = b.binary("add", start, length)
        with self.flushed_blocks(loop, start, stop, totals) as (first, last):
            end = b.binary("add", first, b.binary("and", b.binary("sub", last, first), -step))
            with b.loop(first, end, step, _carried(totals)) as counter:
                self.step(loop, span, counter, stop, None, totals)
            with b.when(b.compare("slt", end, last), _carried(totals)):
                place = b.binary("sub", last, step)
                self.step(loop, span, place, stop, b.binary("sub", end, place), totals)

    def aligned_start(self, span: Span, start: Register, length: Register) -> Register:
        """The last place at or before `start` where the span's first store begins a cache line."""
        assert isinstance(span.body, Block)
        b, store = self.b, span.body.sinks[0]
        self.at.counters[span.var] = start
        pointer = self.at.pointer(store.detail, memory_element(store.detail), store.indices[0])
        into_line = b.binary("and", b.convert("ptrtoint", pointer, "i64"), LINE - 1)
        before = b.binary("sub", start, b.binary("udiv", into_line, store.dtype.itemsize))
        return b.select(b.compare("sgt", length, 0), before, start)

    def rest(
        self,
        loop: Loop,
        start: Register,
        stop: Register,
        covered: list[tuple[Register, Register]],
        totals: Sequence[Accumulator],
    ) -> None:
        """One loop for all that the spans left, which jumps over each of them."""
        assert loop.rest
        b = self.b
        for _, length in covered:
            stop = b.binary("sub", stop, length)
        with b.loop(start, stop, 1, _carried(totals)) as place:
            for first, length in covered:
                place = b.select(
                    b.compare("sge", place, first), b.binary("add", place, length), place
                )
            self.at.counters[loop.var] = place
            self.nest(loop.rest, totals)
        if loop.flush_every:
            with b.when(b.compare("slt", start, stop), _carried(totals), rarely=True):
                for total in totals:
                    total.flush()

    @contextmanager
    def steps(
        self,
        loop: Loop,
        start: Register,
        stop: Register,
        step: int,
        totals: Sequence[Accumulator],
        may_be_empty: bool = True,
    ) -> Iterator[Register]:
        b, carried = self.b, _carried(totals)
        if not loop.flush_every:
            with b.loop(start, stop, step, carried, may_be_empty=may_be_empty) as counter:
                yield counter
            return
        with (
            self.flushed_blocks(loop, start, stop, totals, may_be_empty) as (first, last),
            b.loop(first, last, step, carried, may_be_empty=False) as counter,
        ):
            yield counter

    @contextmanager
    def flushed_blocks(
        self,
        loop: Loop,
        start: Register,
        stop: Register,
        totals: Sequence[Accumulator],
        may_be_empty: bool = True,
    ) -> Iterator[tuple[Register, Register]]:
        """The start and stop of each block of steps, after which the totals are flushed."""
        b = self.b
        if not loop.flush_every:
            with b.when(b.compare("slt", start, stop), _carried(totals)):
                yield start, stop
            return
        length = self.arguments.integer(loop.step * loop.flush_every)
        with b.loop(start, stop, length, _carried(totals), may_be_empty=may_be_empty) as first:
            yield first, b.intrinsic("smin", b.binary("add", first, length), stop)
            for total in totals:
                total.flush()

    @contextmanager
    def vectors(self, var: Var, step: int, repeated: Register | None) -> Iterator[None]:
        at, lanes = self.at, 1 << (step - 1).bit_length()
        at.vector, at.lanes, at.spare, self.repeated = var, lanes, lanes - step, repeated
        yield
        at.vector, at.lanes, at.spare, self.repeated = None, 1, 0, None

    def block(self, block: Block, totals: Sequence[Accumulator]) -> None:
        results: dict[Value, Register] = {}
        for reduction in block.reductions:
            results |= self.reduction(reduction)
        values = _short_lived_order(block.sinks, self.at.vector)
        if self.defers_stores:
            values.sort(key=lambda value: value.kind == Kind.STORE)
        accesses = Accesses(self.at, values, self.written, self.schedule)
        self.fetcher.fetch([value for value in values if value.kind == Kind.LOAD], accesses)
        self.at.values = results
        with self.if_owned(block.sinks[0], accesses):
            for value in values:
                if value.kind == Kind.STORE:
                    self.store(value, accesses)
                elif value.kind == Kind.TERM:
                    self.term(value, totals[value.detail])
                elif value not in results:
                    results[value] = self.value(value, accesses)

    def if_owned(self, store: Value, accesses: Accesses) -> AbstractContextManager[None]:
        """Skips a scattered row that belongs to another tile."""
        if self.schedule.owned_rows is None or not (row := scattered_row(store)):
            return nullcontext()
        for value in in_order([row.value]):
            self.at.values[value] = self.value(value, accesses)
        b, count = self.b, self.arguments.integer(self.schedule.owned_rows)
        first = b.binary("mul", self.arguments.word(TileNumber()), count)
        place = b.binary("sub", self.at.scalar(of_atom(row)), first)
        return b.when(b.compare("ult", place, count))

    def reduction(self, reduction: Reduction) -> dict[Value, Register]:
        joining, totals = reduction.lanes > 1, []
        for fold in reduction.folds:
            lanes = self.at.lanes if self.at.vector in fold.variables else reduction.lanes
            totals.append(accumulator(self.b, fold, lanes, joining))
        self.nest(reduction.loop, totals)
        return {fold: total.result() for fold, total in zip(reduction.folds, totals, strict=True)}

    def term(self, term: Value, total: Accumulator) -> None:
        b, counts = self.b, None
        if total.joining and total.lanes > 1 and (self.repeated or not self.at.vector):
            type = Type(f"i{max(8, total.type.bits)}", total.lanes)
            numbers = self.at.lane_numbers(type.element, total.lanes)
            if self.repeated:
                repeated = b.splat(b.convert("trunc", self.repeated, type.element), total.lanes)
                counts = b.compare("sge", numbers, repeated)
            else:
                counts = b.compare("eq", numbers, 0)
        total.take([b.splat(self.at.values[arg], total.lanes) for arg in term.args], counts)

    def store(self, store: Value, accesses: Accesses) -> None:
        b, (source,) = self.b, store.args
        value = self.at.values[source]
        if value.type != PTR:
            accesses.store(store, value)
            return
        row = self.at.pointer(store.detail, "i64", store.indices[0])  # of a top-k's positions
        with b.loop(constant(0, I64), constant(source.detail.keeps, I64)) as place:
            position = b.load(I64, b.offset(value, "i64", place), changes=True)
            b.store(position, b.offset(row, "i64", place))

    def value(self, value: Value, accesses: Accesses) -> Register:
        b, args = self.b, [self.at.values[arg] for arg in value.args]
        match value.kind:
            case Kind.LOAD:
                return accesses.load(value)
            case Kind.SCALAR | Kind.LITERAL:
                return self.scalar(value)
            case Kind.INDEX if not value.indices[0].terms:
                return self.arguments.argument(value.indices[0].constant, value)
            case Kind.INDEX:
                return self.at.each_lane(value.indices[0])
            case Kind.TEST:
                return b.compare("sge", self.at.each_lane(value.indices[0]), 0)
            case Kind.AFTER:
                return args[0]
            case Kind.CHECK:
                with b.when(b.any(b.binary("xor", args[1], 1)), rarely=True):
                    b.store(self.arguments.argument(value.detail + 1, Kind.CHECK), self.fault)
                return args[0]
            case Kind.SCAN:
                assert self.running
                return self.running.advance(b.splat(args[0], self.at.lanes))
            case "div" if (
                _is_small_whole_number(value.args[0]) and args[0].type.lanes > args[1].type.lanes
            ):
                if b.target.has_fma:
                    return arithmetic.divide_whole_numbers(b, *args)
        lanes = max(arg.type.lanes for arg in args)
        operands = [b.splat(arg, lanes, 8 * value.dtype.itemsize) for arg in args]
        return arithmetic.emit(b, value.kind, value.dtype, value.args[-1].dtype, operands)

    def scalar(self, value: Value) -> Register:
        """It arrives as a float64 or an int64."""
        wide = dtypes.float64 if value.dtype.kind == "f" else dtypes.int64
        if value.kind == Kind.SCALAR:
            number = self.arguments.word(Scalar(value.detail), Type(arithmetic.element_type(wide)))
        elif value.dtype in dtypes.HALVES or abs(float(value.detail)) > 3.4e38:
            number = constant(float(value.detail), Type("double"))
        else:
            exact = float(value.detail) if wide is dtypes.float64 else int(value.detail)
            return constant(exact, Type(arithmetic.element_type(value.dtype)))
        if value.dtype is wide:
            return number
        return arithmetic.emit(self.b, "cast", value.dtype, wide, [number])


def _carried(totals: Sequence[Accumulator]) -> list[Variable]:
    return [variable for total in totals for variable in total.variables]


def _is_small_whole_number(value: Value) -> bool:
    """Whether a float is sure to be whole and within 2**16, which makes dividing it cheaper."""
    while value.kind in ("neg", "abs", "cast"):
        (value,) = value.args
        if value.dtype.kind != "f":
            return value.dtype.itemsize <= 2
    return False


def _short_lived_order(sinks: Sequence[Value], vector: Var | None) -> list[Value]:
    """Each value as soon as its operands exist, so that few are in registers at once.

    LLVM keeps to the order that it is given, and would otherwise spill what two sums share.
    """
    values = in_order(sinks, into_folds=False)
    sources = {value: () if value.kind == Kind.FOLD else set(value.sources) for value in values}
    users: dict[Value, list[Value]] = {value: [] for value in values}
    for value in values:
        for source in sources[value] if value.kind != Kind.TERM else ():  # terms keep their order
            users[source].append(value)
    order = dict.fromkeys(v for v in values if vector not in v.variables and v.kind != Kind.TERM)
    for first in values:
        ready = [first]
        while ready:
            value = ready.pop()
            if value not in order and all(source in order for source in sources[value]):
                order[value] = None
                ready += reversed(users[value])
    return list(order)
