"""Let the stores of a kernel that overflows the cache go straight to memory.

An ordinary store first reads its cache line from memory, only to overwrite it. This needs lanes and
boxes, and leaves `Schedule.streams`.
"""

from dataclasses import replace

from lazyt.ir.loops import Kernel, Schedule, Step, each_kernel
from lazyt.ir.loops.stages import Kind, Role
from lazyt.ir.symbolic import typical
from lazyt.passes.analysis.costs import touched_bytes
from lazyt.passes.analysis.interiors import clean_parts
from lazyt.target import LINE, Target


def hint_caches(steps: list[Step], target: Target) -> list[Step]:
    def hinted(kernel: Kernel) -> Kernel:
        *others, last = kernel.schedules
        whole = sum(array.typical_bytes for array in kernel.inputs + kernel.outputs)
        in_memory = (Role.INPUT, Role.OUTPUT, Role.TEMPORARY)
        parts = sum(typical(touched_bytes(stage, in_memory)) for stage in kernel.stages)
        touched = min(whole, parts)  # less than the whole, for a slice or rows of a table
        if touched <= target.l3_bytes or not _writes_whole_lines(last, target):
            return kernel
        return replace(kernel, schedules=[*others, replace(last, streams=True)])

    return each_kernel(steps, hinted)


def _writes_whole_lines(schedule: Schedule, target: Target) -> bool:
    stage = schedule.stage
    if not schedule.boxes or stage.reads_its_output or stage.overwrites or stage.of_kind(Kind.FOLD):
        return False
    var = stage.loops[-1]
    if var not in schedule.lanes or clean_parts(stage.stores, var, target):
        return False
    (_, high), step = schedule.boxes[var], schedule.lanes[var]
    long_row = target.tuning.streamed_row_bytes / schedule.fewest_steps(var)
    return all(
        store.indices[0].stride(var) == 1
        and step * store.dtype.itemsize >= LINE
        and (store.dtype.itemsize >= long_row or not ((high + 1) % step).any())
        for store in stage.stores
    )
