"""Kernels and their loops: the last form before LLVM.

A kernel runs its stages in order on one tile, then on the next; threads take different tiles.
The tiles are a table, made when the kernel is planned, so a stage's code knows nothing of them.
Only a stage whose sizes are open has a `Cut` instead, and finds its range from the tile's number.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from lazyt.ir.index import Index, Var, whole
from lazyt.ir.loops.stages import Array, LibraryCall, Role, Stage, Value
from lazyt.ir.symbolic import is_open, typical

# The first and last value of each loop, as arrays with an entry per tile.
Boxes = dict[Var, tuple[Any, Any]]


class Block(NamedTuple):
    """Runs the reductions, then the sinks: stores, or terms for the reduction around it."""

    reductions: list["Reduction"]
    sinks: list[Value]


class Span(NamedTuple):
    """The body for part of a loop's range. `var` is the loop's counter, narrowed to that part."""

    var: Var
    body: "Loop | Block"


@dataclass(frozen=True)
class Loop:
    """Each span takes steps of `step`; `rest` takes what they leave, one by one.

    If the loop `overlaps`, a span's last step backs up to end where the span ends. It repeats a few
    elements, but needs no tail and no masked access.
    """

    var: Var
    bounds: tuple[Index, ...]  # a fold's start and stop; a stage's come from the tile
    spans: list[Span]
    rest: "Loop | Block | None" = None
    edges: "Block | None" = None  # in place of `rest`: its few steps, spelled out
    step: int = 1
    is_vector: bool = False
    overlaps: bool = False
    peels: bool = False  # whether that last step has a body of its own, so the others need no mask
    aligns: bool = False  # whether steps after the first start their first store on a cache line
    flush_every: int = 0  # steps after which float sums move to a wider total
    shortest: int = 0  # a shorter range is left to `rest`, even if it has room for a step
    scan: Value | None = None
    narrows: bool = False  # whether a span that is shorter than a step takes shorter steps
    is_uncut: bool = False  # whether it is a stage's, of fixed length, and whole in every tile
    masked: frozenset[Var] = frozenset()  # spans that are one step, in a vector with spare lanes
    # How many steps of a scatter load their indices together. Hosts that guard against speculation
    # make a load wait for the address of each store before it, and so each step for the last.
    batch: int = 1

    def step_in(self, part: Var) -> int:
        if part in self.masked:
            return part.extent
        if not self.narrows or is_open(part.extent):
            return self.step
        return min(self.step, 1 << part.extent.bit_length() - 1)

    def is_one_step(self, part: Var) -> bool:
        """Whether a span always runs exactly once, and so needs no loop."""
        if is_open(self.var.extent, part.low, part.high) or self.flush_every:
            return False
        is_whole = self.is_uncut or self.bounds == whole(self.var)
        width = self.step_in(part) if self.is_vector else 1
        return is_whole and part.extent == width >= self.shortest


class Reduction(NamedTuple):
    folds: list[Value]
    loop: Loop
    lanes: int  # of its own vector loop, if it has one


class Prefetch(NamedTuple):
    """Goes with a load or a store, and fetches from `array` at its index plus `distance`."""

    array: Array
    distance: int


class NextRows(NamedTuple):
    """Fetches the rows that will be gathered from `tables` so many steps of a loop later."""

    loop: str
    steps: int
    tables: frozenset[Array]


class NextPanel(NamedTuple):
    """Each of so many `passes` over a panel of `array` fetches its share of the next panel."""

    array: Array
    distance: int  # between panels
    width: int  # of a panel
    passes: int  # a power of two


class Cut(NamedTuple):
    """Tile t takes `length` steps of the loop from `t * length`, or as many as are left."""

    var: Var
    length: int


@dataclass(frozen=True, eq=False)
class Schedule:
    """How to run one stage."""

    stage: Stage
    boxes: Boxes  # empty if the stage is general
    cut: Cut | None = None
    owned_rows: int | None = None  # each tile scatters only into its run of so many rows
    lanes: dict[Var, int] = field(default_factory=dict)  # of the vector loops
    jams: dict[Var, int] = field(default_factory=dict)  # steps of an outer loop done together
    period: int = 1  # consecutive tiles that need the same box, which a thread computes once
    is_tuned: bool = False  # whether it does enough work to repay longer code
    streams: bool = False  # whether its stores should bypass the cache
    prefetches: dict[Array, list[Prefetch]] = field(default_factory=dict)  # by the array touched
    lookahead: NextRows | NextPanel | None = None
    nest: Loop | Block | None = None

    @property
    def may_jam(self) -> bool:
        return self.is_tuned and not self.stage.ordered and not self.stage.reads_its_output

    @property
    def step_sizes(self) -> dict[Var, int]:
        """How far each of the stage's loops moves in one body."""
        return {var: self.lanes.get(var) or self.jams.get(var, 1) for var in self.stage.loops}

    def is_uncut(self, var: Var) -> bool:
        """Whether every tile runs all of this loop."""
        if var not in self.boxes:
            return not (self.cut and self.cut.var == var)
        low, high = self.boxes[var]
        return not low.any() and bool((high == var.high).all())

    def fewest_steps(self, var: Var) -> int:
        """That one of the stage's loops takes in any tile, or that a fold's loop takes."""
        if var not in self.boxes:
            return typical(var.extent)
        low, high = self.boxes[var]
        return int((high - low).min()) + 1

    def usual_steps(self, var: Var) -> int:
        if var not in self.boxes:
            return typical(var.extent)
        low, high = self.boxes[var]
        return int(high[0] - low[0]) + 1


@dataclass(frozen=True, eq=False)
class Kernel:
    schedules: list[Schedule]
    tiles: int = 1
    is_parallel: bool = False
    tiles_in_use: int | None = None  # if that depends on the plan's parameters
    scratch: dict[Array, int] = field(default_factory=dict)  # each array's byte offset
    scratch_bytes: int = 0
    boundary: str = ""  # why the kernel that reads its result could not take it in

    @property
    def stages(self) -> list[Stage]:
        return [schedule.stage for schedule in self.schedules]

    @property
    def inputs(self) -> list[Array]:
        arrays = dict.fromkeys(array for stage in self.stages for array in stage.inputs)
        made_here = {array for stage in self.stages[:-1] for array in stage.outputs}
        return [
            array for array in arrays if array.role is not Role.SCRATCH and array not in made_here
        ]

    @property
    def outputs(self) -> list[Array]:
        return [
            array
            for stage in self.stages
            for array in stage.outputs
            if array.role is not Role.SCRATCH
        ]


Step = Kernel | LibraryCall


def each_kernel(steps: list[Step], rule: Callable[[Kernel], Kernel]) -> list[Step]:
    return [rule(step) if isinstance(step, Kernel) else step for step in steps]


def each_schedule(steps: list[Step], rule: Callable[[Schedule], Schedule]) -> list[Step]:
    return each_kernel(steps, lambda old: replace(old, schedules=list(map(rule, old.schedules))))
