"""Fetch what the CPU's own prefetcher would miss. That one follows a stream only while it is read.

    for each tile of rows:
        m[i] = max(x[i, r])                 would wait for x
        e[i, j] = exp(x[i, j] - m[i])       fetches x for the next tile, and y for this one
        y[i, j] = e[i, j] / sum(e[i, r])    would wait for y's cache lines

    y[i] = exp(x[i])                            is heavy, and fetches x and y a few pages on
    s[b, j] = sum(x[r, j] for r in block b)     goes down short rows, and fetches block b + 1
    y[i, j] = x[i, j] for j in 0..128           of wider rows, fetches the start of row i + 8
    y[i, j] = table[ids[i], j]                  fetches the row ids[i + 8]
    y[i, p, j] = dot(x[i, r], panels[p, r, j])  fetches a part of panel p + 1 for each few i

This needs lanes and boxes, and leaves `Schedule.prefetches` and `Schedule.lookahead`.
"""

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from lazyt.ir.loops import Kernel, NextPanel, Prefetch, Schedule, Step, each_kernel
from lazyt.ir.loops.stages import Array, Kind, Value
from lazyt.passes.analysis import costs, streams
from lazyt.passes.analysis.register_tiles import product_of
from lazyt.target import Target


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
    if not (loads := streams.uncached(stage.of_kind(Kind.LOAD), schedule, target)):
        return schedule
    stores = streams.uncached(stage.stores, schedule, target)
    heavy = streams.is_heavy(stage, loads + stores, target)
    linear = list(filter(streams.is_linear, loads))
    if heavy and linear and not schedule.streams:
        linear += filter(streams.is_linear, stores)
    distances = {x.detail: streams.distance_ahead(x, heavy, schedule, target) for x in linear}
    distances |= streams.to_next_blocks(schedule, linear, target)
    prefetches = {array: [Prefetch(array, far)] for array, far in distances.items() if far}
    lookahead = streams.next_rows(schedule, loads, target)
    return replace(schedule, prefetches=prefetches, lookahead=lookahead)


def _next_panel(schedule: Schedule, product: Value, target: Target) -> NextPanel | None:
    """A weight would come from memory in the first pass over each panel, and none in the rest."""
    loops, tuning = schedule.stage.loops, target.tuning
    load = next((x for x in product.args if x.kind == Kind.LOAD and x.detail.keepsake), None)
    own = [var for var in loops if load and var in load.variables]
    terms = {var for fold in schedule.stage.of_kind(Kind.FOLD) for var in fold.detail.loops}
    if not load or len(own) < 2 or len(terms) > 1 or not streams.is_linear(load):
        return None
    *_, panel, column = own
    distance, *strides = map(load.indices[0].stride, (panel, column, *terms))
    if not distance or strides != [1, column.extent] or column not in schedule.lanes:
        return None
    inner, sizes = loops[loops.index(panel) + 1 :], schedule.step_sizes
    passes = prod(-(-schedule.usual_steps(var) // sizes[var]) for var in inner)
    if passes < tuning.fewest_passes:
        return None
    passes = tuning.fewest_passes if schedule.stage.is_general else passes
    sharing = costs.power_of_two(min(passes, tuning.most_passes, column.extent))
    return NextPanel(load.detail, distance, column.extent, sharing)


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
            if streams.is_linear(store) and np.array_equal(_starts(kernel, last, store), starts)
        ]
    new = replace(chosen, prefetches=chosen.prefetches | {array: wanted})
    return replace(kernel, schedules=[new if old is chosen else old for old in kernel.schedules])


def _stream(schedule: Schedule, array: Array) -> Value | None:
    """The stage's one load of whole vectors from the array."""
    vectors = streams.vector_loops(schedule)
    loads = [
        load
        for load in schedule.stage.of_kind(Kind.LOAD)
        if load.detail is array and not load.variables.isdisjoint(vectors)
    ]
    if len(loads) != 1 or not streams.is_linear(loads[0]):
        return None
    return loads[0] if 1 in map(loads[0].indices[0].stride, vectors) else None


def _starts(kernel: Kernel, schedule: Schedule, access: Value) -> Any:
    """The lowest address that each tile touches."""
    low, _ = access.indices[0].bounds(schedule.boxes)
    return np.broadcast_to(low, kernel.tiles)
