"""The prefetches of a `Schedule.lookahead`, whose addresses follow from no load's alone."""

from collections.abc import Callable, Sequence

from lazyt.codegen.access import Accesses, memory_element
from lazyt.codegen.builder import I64, Register, constant
from lazyt.codegen.indices import Indexer
from lazyt.ir.index import Var
from lazyt.ir.loops import NextPanel, NextRows, Prefetch
from lazyt.ir.loops.stages import Kind, Value, in_order
from lazyt.target import LINE

Evaluate = Callable[[Value, Accesses], Register]


class Fetcher:
    """Is told where the loops stand, and adds its prefetches to each block. This one has none."""

    def begin_fold(self, start: Register, stop: Register) -> None:
        pass

    def begin_step(self, var: Var, place: Register, stop: Register, step: int) -> None:
        pass

    def end_step(self, var: Var) -> None:
        pass

    def fetch(self, loads: Sequence[Value], accesses: Accesses) -> None:
        pass


def fetcher(wanted: NextRows | NextPanel | None, at: Indexer, evaluate: Evaluate) -> Fetcher:
    if isinstance(wanted, NextRows):
        return _Rows(wanted, at, evaluate)
    return _Panels(wanted, at) if wanted else Fetcher()


class _Rows(Fetcher):
    def __init__(self, wanted: NextRows, at: Indexer, evaluate: Evaluate) -> None:
        self.wanted, self.at, self.evaluate = wanted, at, evaluate
        self.ahead: dict[Var, Register] = {}

    def begin_step(self, var: Var, place: Register, stop: Register, step: int) -> None:
        """It looks no further than the loop's last step, and so reads only what the loop will."""
        if var.name == self.wanted.loop:
            b = self.at.b
            later = b.binary("add", place, self.wanted.steps)
            self.ahead[var] = b.intrinsic("smin", later, b.binary("sub", stop, step))

    def end_step(self, var: Var) -> None:
        self.ahead.pop(var, None)

    def fetch(self, loads: Sequence[Value], accesses: Accesses) -> None:
        """Work out the gathers' addresses at that later step, but leave its checks to it."""
        at, counters = self.at, self.at.counters
        at.counters, at.values = counters | self.ahead, {}
        for load in loads if self.ahead else ():
            if load.sources and load.detail in self.wanted.tables and at.stride(load.indices[0]):
                for x in in_order(load.sources):
                    is_check = x.kind == Kind.CHECK
                    at.values[x] = at.values[x.args[0]] if is_check else self.evaluate(x, accesses)
                accesses.prefetch(Prefetch(load.detail, 0), load)
        at.counters = counters


class _Panels(Fetcher):
    """A pass goes through its share of the next panel, more slowly than through its own."""

    shift: Register  # in the present pass, from a load's slowed address to what it fetches
    term: Var  # the fold's loop, which is the innermost
    steps: int  # of that loop in one block

    def __init__(self, wanted: NextPanel, at: Indexer) -> None:
        self.wanted, self.at, self.pace = wanted, at, wanted.width // wanted.passes
        self.passes = at.b.stack(8)
        at.b.store(constant(0, I64), self.passes)

    def begin_fold(self, start: Register, stop: Register) -> None:
        b, wanted = self.at.b, self.wanted
        done = b.load(I64, self.passes, changes=True)
        b.store(b.binary("add", done, 1), self.passes)
        share = b.binary("mul", b.binary("sub", stop, start), self.pace)
        earlier = b.binary("mul", b.binary("and", done, wanted.passes - 1), share)
        skipped = b.binary("mul", start, wanted.width - self.pace)
        panel = b.binary("add", skipped, self.at.arguments.integer(wanted.distance))
        self.shift = b.binary("add", panel, earlier)

    def begin_step(self, var: Var, place: Register, stop: Register, step: int) -> None:
        self.term, self.steps = var, step

    def fetch(self, loads: Sequence[Value], accesses: Accesses) -> None:
        at, array = self.at, self.wanted.array
        indices = [load.indices[0] for load in loads if load.detail is array]
        if not (indices and at.vector):
            return
        first, element = min(indices, key=lambda index: index.constant), memory_element(array)
        slower = first + at.vector.index * -1 + self.term.index * (self.pace - self.wanted.width)
        pointer = at.b.offset(at.pointer(array, element, slower), element, self.shift)
        for line in range(0, self.steps * self.pace, LINE // array.dtype.itemsize):
            at.b.prefetch(at.b.offset(pointer, element, line))
