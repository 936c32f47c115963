"""How a scheduled stage walks through large arrays, and how far ahead of it to fetch."""

from collections import Counter
from collections.abc import Container

from lazyt.ir.index import NO_VARIABLES, Var
from lazyt.ir.loops import NextRows, Schedule
from lazyt.ir.loops.stages import Array, Kind, Role, Stage, Value, in_order
from lazyt.ir.symbolic import typical, typical_size
from lazyt.passes.analysis import costs
from lazyt.target import LINE, SHUFFLED_STRIDE, Target


def uncached(accesses: list[Value], schedule: Schedule, target: Target) -> list[Value]:
    """Those that take much of a large array, in whole vectors."""
    least, vectors = target.tuning.uncached_multiple * target.l2_bytes, vector_loops(schedule)
    return [
        access
        for access in accesses
        if access.detail.typical_bytes > least
        and access.detail.role is not Role.SCRATCH
        and costs.trips(access.variables) * access.dtype.itemsize > target.l2_bytes
        and any(0 < (access.indices[0].stride(var) or 0) <= SHUFFLED_STRIDE for var in vectors)
    ]


def is_heavy(stage: Stage, accesses: list[Value], target: Target) -> bool:
    """Whether it has so much to do for each line that the CPU never asks for several at once."""
    counts = Counter[Array]()
    for access in accesses:
        counts[access.detail] += costs.trips(access.variables)
    elements = sum(min(count, typical_size(array.shape)) for array, count in counts.items())
    searches = any(fold.detail.finds_position for fold in stage.of_kind(Kind.FOLD))
    return searches or costs.work(stage) > target.tuning.heavy_work * elements


def distance_ahead(access: Value, heavy: bool, schedule: Schedule, target: Target) -> int:
    """How far ahead to fetch, if at all. A crop or a permutation starts a stream for each row."""
    loops, tuning = _loops_among(access.variables, schedule), target.tuning
    strides = {var: access.indices[0].stride(var) or 0 for var in loops}
    run = step = min(strides[loops[-1]], SHUFFLED_STRIDE)
    while loops and strides[loops[-1]] == run:
        run *= schedule.usual_steps(loops.pop())
    itemsize = access.dtype.itemsize
    if not 0 < step < run:
        return 0
    if not loops or run * itemsize > tuning.most_lookahead_bytes:
        return heavy * tuning.stream_lookahead_bytes // itemsize
    resuming = [k for k, var in enumerate(loops) if abs(strides[var] - run) * itemsize < LINE]
    are_few = resuming and costs.trips(loops[resuming[-1] + 1 :]) <= tuning.few_streams
    if not heavy and (are_few or run * itemsize > tuning.short_stream_bytes):
        return 0
    var, steps = _lead(loops, run * itemsize, schedule, target)
    return steps * strides[var]


def to_next_blocks(schedule: Schedule, loads: list[Value], target: Target) -> dict[Array, int]:
    """A fold down the columns of short rows passes over its block once for each vector."""
    tuning, found, lanes = target.tuning, {}, max(schedule.lanes.values(), default=0)
    for fold in schedule.stage.of_kind(Kind.FOLD):
        down, *others = fold.detail.loops
        for load in filter(loads.__contains__, in_order(fold.args)):
            row, itemsize = load.indices[0].stride(down) or 0, load.dtype.itemsize
            block = row * costs.fold_trips(fold)
            is_short = 0 < lanes < row <= tuning.walked_row_bytes // itemsize and not others
            if is_short and block * itemsize <= target.l2_bytes * tuning.prefetched_share:
                found[load.detail] = block
    return found


def next_rows(schedule: Schedule, loads: list[Value], target: Target) -> NextRows | None:
    stage, tuning = schedule.stage, target.tuning
    tables = frozenset(load.detail for load in loads if load.sources)
    gathers = [load for load in stage.of_kind(Kind.LOAD) if load.detail in tables and load.sources]
    places = in_order(source for load in gathers for source in load.sources)
    used = NO_VARIABLES.union(*[place.variables for place in places])
    if not used or used & vector_loops(schedule) or schedule.owned_rows:
        return None
    if any(place.kind in (Kind.FOLD, Kind.SCAN) for place in places):  # too dear to do twice
        return None
    nbytes = max(costs.trips(load.variables - used) * load.dtype.itemsize for load in gathers)
    if nbytes > 2 * tuning.lookahead_bytes:  # such a row is a stream
        return None
    var, steps = _lead(_loops_among(used, schedule), nbytes, schedule, target)
    return NextRows(var.name, steps, tables)


def _lead(loops: list[Var], nbytes: int, schedule: Schedule, target: Target) -> tuple[Var, int]:
    """The loop to run ahead in, and by how many steps, if the last one reads `nbytes` in each.

    Nothing fetches a loop's first steps, so a short one leaves this to the loop around it.
    """
    (*outer, var), tuning = loops, target.tuning
    while outer and schedule.usual_steps(var) == typical(var.extent):
        whole = nbytes * typical(var.extent)
        if whole > tuning.most_lookahead_bytes:
            break
        nbytes, var = whole, outer.pop()
    return var, -(-tuning.lookahead_bytes // nbytes)


def _loops_among(variables: Container[Var], schedule: Schedule) -> list[Var]:
    """From the outermost in."""
    folds = reversed(schedule.stage.of_kind(Kind.FOLD))
    loops = [*schedule.stage.loops, *[var for fold in folds for var in fold.detail.loops]]
    return [var for var in dict.fromkeys(loops) if var in variables]


def vector_loops(schedule: Schedule) -> set[Var]:
    folds = [fold.detail for fold in schedule.stage.of_kind(Kind.FOLD)]
    return {*schedule.lanes, *[fold.loops[-1] for fold in folds if fold.lanes > 1]}


def is_linear(access: Value) -> bool:
    (address,) = access.indices
    return not (any(address.bends()) or address.has_lookups or address.is_open)
