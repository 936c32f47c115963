"""Fetch what the CPU's own prefetcher would miss. That one follows a stream only while it is read.

    for each tile of rows:
        m[i] = max(x[i, r])                 would wait for x
        e[i, j] = exp(x[i, j] - m[i])       fetches x for the next tile, and y for this one
        y[i, j] = e[i, j] / sum(e[i, r])    would wait for y's cache lines

    y[i] = exp(x[i])                            is busy, and fetches x and y a few pages on
    s[b, j] = sum(x[r, j] for r in block b)     goes down short rows, and fetches block b + 1
    y[i, j] = x[i, j] for j in 0..128           of wider rows, fetches the start of row i + 8
    y[i, j] = table[ids[i], j]                  fetches the row ids[i + 8]
    y[i, p, j] = dot(x[i, r], panels[p, r, j])  fetches a part of panel p + 1 for each few i

This needs lanes and boxes, and leaves `Schedule.prefetches` and `Schedule.lookahead`.
"""

from collections import Counter
from collections.abc import Container
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from lazyt.ir.index import NO_VARIABLES, Var
from lazyt.ir.loops import (
    Kernel,
    NextPanel,
    NextRows,
    Prefetch,
    Schedule,
    Step,
    each_kernel,
)
from lazyt.ir.loops.stages import Array, Kind, Role, Stage, Value, in_order
from lazyt.ir.symbolic import typical, typical_size
from lazyt.passes.analysis import costs
from lazyt.passes.analysis.register_tiles import product_of
from lazyt.target import LINE, SHUFFLED_STRIDE, Target


def prefetch(steps: list[Step], target: Target) -> list[Step]:
    def fetching(kernel: Kernel) -> Kernel:
        most = kernel.tiles * target.l2_bytes * target.tuning.prefetched_share
        for array in kernel.inputs if len(kernel.schedules) > 1 else ():
            if target.l2_bytes < array.typical_bytes <= most:
                kernel = _fetching_ahead(kernel, array)
        if any(schedule.prefetches for schedule in kernel.schedules):
            return kernel
        return replace(kernel, schedules=[_for_itself(each, target) for each in kernel.schedules])

    return each_kernel(steps, fetching)


def _for_itself(schedule: Schedule, target: Target) -> Schedule:
    stage = schedule.stage
    if product := product_of(stage.stores):
        return replace(schedule, lookahead=_next_panel(schedule, product, target))
    if not (loads := _uncached(stage.of_kind(Kind.LOAD), schedule, target)):
        return schedule
    stores = _uncached(stage.stores, schedule, target)
    is_busy = _is_busy(stage, loads + stores, target)
    streams = list(filter(_is_linear, loads))
    if is_busy and streams and not schedule.streams:
        streams += filter(_is_linear, stores)
    distances = {x.detail: _in_stream(x, is_busy, schedule, target) for x in streams}
    distances |= _to_next_blocks(schedule, streams, target)
    prefetches = {array: [Prefetch(array, far)] for array, far in distances.items() if far}
    lookahead = _next_gathered(schedule, loads, target)
    return replace(schedule, prefetches=prefetches, lookahead=lookahead)


def _next_panel(schedule: Schedule, product: Value, target: Target) -> NextPanel | None:
    """A weight would come from memory in the first pass over each panel, and none in the rest."""
    loops, tuning = schedule.stage.loops, target.tuning
    load = next((x for x in product.args if x.kind == Kind.LOAD and x.detail.keepsake), None)
    own = [var for var in loops if load and var in load.variables]
    terms = {var for fold in schedule.stage.of_kind(Kind.FOLD) for var in fold.detail.loops}
    if not load or len(own) < 2 or len(terms) > 1 or not _is_linear(load):
        return None
    *_, panel, column = own
    distance, *strides = map(load.indices[0].stride, (panel, column, *terms))
    if not distance or strides != [1, column.extent] or column not in schedule.lanes:
        return None
    inner = loops[loops.index(panel) + 1 :]
    steps = {var: schedule.lanes.get(var) or schedule.jams.get(var, 1) for var in inner}
    passes = prod(-(-schedule.usual_steps(var) // step) for var, step in steps.items())
    if passes < tuning.fewest_passes:
        return None
    passes = tuning.fewest_passes if schedule.stage.is_general else passes
    sharing = costs.power_of_two(min(passes, tuning.most_passes, column.extent))
    return NextPanel(load.detail, distance, column.extent, sharing)


def _uncached(accesses: list[Value], schedule: Schedule, target: Target) -> list[Value]:
    """Those that take much of a large array, in whole vectors."""
    least, vectors = target.tuning.uncached_share * target.l2_bytes, _vectors(schedule)
    return [
        access
        for access in accesses
        if access.detail.typical_bytes > least
        and access.detail.role is not Role.SCRATCH
        and costs.trips(access.variables) * access.dtype.itemsize > target.l2_bytes
        and any(0 < (access.indices[0].stride(var) or 0) <= SHUFFLED_STRIDE for var in vectors)
    ]


def _is_busy(stage: Stage, accesses: list[Value], target: Target) -> bool:
    """Whether it has so much to do for each line that the CPU never asks for several at once."""
    counts = Counter[Array]()
    for access in accesses:
        counts[access.detail] += costs.trips(access.variables)
    elements = sum(min(count, typical_size(array.shape)) for array, count in counts.items())
    searches = any(fold.detail.finds_position for fold in stage.of_kind(Kind.FOLD))
    return searches or costs.work(stage) > target.tuning.busy_work * elements


def _in_stream(access: Value, is_busy: bool, schedule: Schedule, target: Target) -> int:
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
        return is_busy * tuning.stream_lookahead_bytes // itemsize
    resuming = [k for k, var in enumerate(loops) if abs(strides[var] - run) * itemsize < LINE]
    are_few = resuming and costs.trips(loops[resuming[-1] + 1 :]) <= tuning.few_streams
    if not is_busy and (are_few or run * itemsize > tuning.short_stream_bytes):
        return 0
    var, steps = _lead(loops, run * itemsize, schedule, target)
    return steps * strides[var]


def _to_next_blocks(schedule: Schedule, loads: list[Value], target: Target) -> dict[Array, int]:
    """A fold down the columns of short rows passes over its block once for each vector."""
    tuning, found, lanes = target.tuning, {}, max(schedule.lanes.values(), default=0)
    for fold in schedule.stage.of_kind(Kind.FOLD):
        down, *others = fold.detail.loops
        for load in set(loads).intersection(in_order(fold.args)):
            row, itemsize = load.indices[0].stride(down) or 0, load.dtype.itemsize
            block = row * costs.fold_trips(fold)
            is_short = 0 < lanes < row <= tuning.walked_row_bytes // itemsize and not others
            if is_short and block * itemsize <= target.l2_bytes * tuning.prefetched_share:
                found[load.detail] = block
    return found


def _next_gathered(schedule: Schedule, loads: list[Value], target: Target) -> NextRows | None:
    stage, tuning = schedule.stage, target.tuning
    tables = frozenset(load.detail for load in loads if load.sources)
    gathers = [load for load in stage.of_kind(Kind.LOAD) if load.detail in tables and load.sources]
    places = in_order(source for load in gathers for source in load.sources)
    used = NO_VARIABLES.union(*[place.variables for place in places])
    if not used or used & _vectors(schedule) or schedule.owned_rows:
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


def _vectors(schedule: Schedule) -> set[Var]:
    folds = [fold.detail for fold in schedule.stage.of_kind(Kind.FOLD)]
    return {*schedule.lanes, *[fold.loops[-1] for fold in folds if fold.lanes > 1]}


def _fetching_ahead(kernel: Kernel, array: Array) -> Kernel:
    first, *later = [schedule for schedule in kernel.schedules if array in schedule.stage.inputs]
    later = [schedule for schedule in later if schedule.is_tuned and _stream(schedule, array)]
    if not later or not (load := _stream(first, array)):
        return kernel
    starts, last = _starts(kernel, first, load), kernel.schedules[-1]
    if not (distance := int(starts[1] - starts[0])):
        return kernel
    chosen = max(later, key=lambda schedule: (schedule is not last, costs.work(schedule.stage)))
    wanted = [Prefetch(array, distance)]
    if chosen is not last and not chosen.prefetches and not last.streams:
        wanted += [
            Prefetch(store.detail, 0)
            for store in last.stage.stores
            if _is_linear(store) and np.array_equal(_starts(kernel, last, store), starts)
        ]
    new = replace(chosen, prefetches=chosen.prefetches | {array: wanted})
    return replace(kernel, schedules=[new if old is chosen else old for old in kernel.schedules])


def _stream(schedule: Schedule, array: Array) -> Value | None:
    """The stage's one load of whole vectors from the array."""
    vectors = _vectors(schedule)
    loads = [
        load
        for load in schedule.stage.of_kind(Kind.LOAD)
        if load.detail is array and not load.variables.isdisjoint(vectors)
    ]
    if len(loads) != 1 or not _is_linear(loads[0]):
        return None
    return loads[0] if 1 in map(loads[0].indices[0].stride, vectors) else None


def _is_linear(access: Value) -> bool:
    (address,) = access.indices
    return not (any(address.bends()) or address.has_lookups or address.is_open)


def _starts(kernel: Kernel, schedule: Schedule, access: Value) -> Any:
    """The lowest address that each tile touches."""
    low, _ = access.indices[0].bounds(schedule.boxes)
    return np.broadcast_to(low, kernel.tiles)
