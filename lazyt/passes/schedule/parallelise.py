"""Cut the loops of a kernel that has one stage into tiles, for threads to share.

    for i in 0..4000000: ...      =>      for each of 64 tiles:  for i in tile: ...

A kernel of several stages has its tiles already. It needs lanes and jams, which a tile must have
room for. It leaves boxes or, for a general stage, a Cut whose length each run works out.
"""

from dataclasses import replace

from lazyt.ir.index import Var
from lazyt.ir.loops import Cut, Kernel, Schedule, Step, each_kernel
from lazyt.ir.loops.stages import Kind, scattered_row
from lazyt.ir.symbolic import least, most, typical
from lazyt.passes.analysis import costs, regions
from lazyt.target import LINE, Target


def parallelise(steps: list[Step], target: Target) -> list[Step]:
    def cut(kernel: Kernel) -> Kernel:
        (schedule, *others), is_general = kernel.schedules, kernel.stages[0].is_general
        if others or schedule.stage.ordered.issuperset(schedule.stage.loops):
            return kernel
        by_loops = _with_cut if is_general else _with_boxes
        return _with_owners(kernel, schedule, target) or by_loops(kernel, schedule, target)

    return each_kernel(steps, cut)


def _granule(schedule: Schedule, var: Var, target: Target) -> int:
    """What the length of a piece of the loop is a multiple of."""
    stage, step = schedule.stage, schedule.step_sizes[var]
    if var != stage.loops[-1] or var not in schedule.lanes or stage.of_kind(Kind.FOLD):
        return step
    return max(step, LINE if stage.ordered else target.tuning.shortest_row)


def _with_owners(kernel: Kernel, schedule: Schedule, target: Target) -> Kernel | None:
    """A scatter of whole rows: every tile goes through them all, and takes those that it owns."""
    stage, tuning, (store, *_) = schedule.stage, target.tuning, schedule.stage.stores
    row = scattered_row(store)
    if not row or stage.loops[0] not in stage.ordered or stage.of_kind(Kind.FOLD):
        return None
    if schedule.jams or not row.variables.isdisjoint(schedule.lanes):
        return None
    width = costs.trips(var for var in stage.loops if var not in row.variables)
    tiles = min(target.cores, width * store.dtype.itemsize // tuning.owned_row_bytes)
    # Long rows are better cut into columns, and little work is better left to one thread.
    if tiles < 2 or width >= tiles * tuning.shortest_row:
        return None
    if costs.cycles(stage, target) < tuning.parallel_cycles:
        return None
    owned = replace(schedule, boxes={}, owned_rows=row.high // tiles + 1)
    return replace(kernel, schedules=[owned], tiles=tiles, is_parallel=True)


def _with_boxes(kernel: Kernel, schedule: Schedule, target: Target) -> Kernel:
    stage, tuning = schedule.stage, target.tuning
    cycles = typical(costs.cycles(stage, target))
    if cycles < tuning.parallel_cycles:
        return kernel
    affordable = costs.power_of_two(cycles / tuning.tile_cycles)
    wanted = min(tuning.tiles_per_core * target.cores, affordable)
    sizes, is_inside_ordered = {var: var.extent for var in stage.loops}, False
    for var in stage.loops:
        if var in stage.ordered:
            is_inside_ordered = True
            continue
        pieces = min(wanted, target.cores) if is_inside_ordered else wanted
        granule = _granule(schedule, var, target)
        sizes[var] = -(-var.extent // (pieces * granule)) * granule
        wanted = -(-wanted // -(-var.extent // sizes[var]))
    boxes, tiles = regions.grid(sizes, schedule.step_sizes)
    schedules = [replace(schedule, boxes=boxes)]
    return replace(kernel, schedules=schedules, tiles=tiles, is_parallel=tiles > 1)


def _with_cut(kernel: Kernel, schedule: Schedule, target: Target) -> Kernel:
    """The outermost loop that has steps enough for all the cores, or else the longest."""
    stage, tuning = schedule.stage, target.tuning

    def pieces(var: Var) -> int:
        return min(typical(var.extent) // _granule(schedule, var, target), 2 * target.cores)

    var = max([var for var in stage.loops if var not in stage.ordered], key=pieces)
    tiles = tuning.general_tiles_per_core * target.cores
    affordable = costs.cycles(stage, target) * 2 // tuning.parallel_cycles
    granule = _granule(schedule, var, target)
    length = ((var.extent - 1) // (most(1, least(tiles, affordable)) * granule) + 1) * granule
    return replace(
        kernel,
        schedules=[replace(schedule, cut=Cut(var, length))],
        tiles=tiles,
        is_parallel=True,
        tiles_in_use=(var.extent - 1) // most(length, 1) + 1,
    )
