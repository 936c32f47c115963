"""Group stages into kernels that work a tile at a time, so that intermediates stay in cache.

    t[y, x] = f(a[y, x])                        for each tile of 32 rows:
    b[y, x] = t[y-1, x] + t[y+1, x]     =>          t[34 rows, in scratch] = f(a[...])
                                                    b[32 rows] = t[...] + t[...]

A stage joins the kernel of its readers if that saves more memory traffic than the overlap between
tiles adds work. The same rule keeps a softmax in its row, runs several stencil steps on one tile,
packs a product's operand a panel at a time, and keeps attention's scores between its two products.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from math import log2, prod
from typing import NamedTuple

from lazyt.codegen.target import Target
from lazyt.ir import build
from lazyt.ir.index import Var
from lazyt.ir.loops import Boxes, Kernel, Schedule, Step
from lazyt.ir.lowered import Pack
from lazyt.ir.stages import Array, LibraryCall, Stage
from lazyt.passes import costs, regions
from lazyt.passes.regions import Region
from lazyt.passes.register_tiles import product_granules, product_of

MOST_STAGES = 24
MOST_TILES = 1 << 17
LINE = 64  # bytes
# All in cycles.
CALL = 60
ROW = 12
CUT_ROW = 120  # a row that starts a new stream from memory
KERNEL = 2000
STORED_BYTE = 0.2  # written out and read back
STREAMED_BYTE = 0.04  # read while the CPU is busy multiplying
PANEL_BYTES = 3  # that a product reads per cycle, which hurts once they have left the cache
PACKED_GAIN = 1.5  # of a product whose operand comes a panel at a time

Tile = dict[Var, int]


class _Member(NamedTuple):
    stage: Stage
    region: Region
    cycles: float  # per point
    scratch: int  # bytes per point
    rereads: float  # bytes per point that it reads from memory, as another stage does
    last_reader: int  # in the group's list, which starts at the last stage
    rows: tuple[frozenset[Var], int] | None  # a product's unpacked factor: its loops, bytes per row


@dataclass
class _Group:
    members: list[_Member]
    granules: dict[Var, int]
    tile: Tile
    cycles: float
    boundary: str = ""


def tile(steps: list[Stage | LibraryCall], target: Target, cores: int) -> list[Step]:
    model = _Model(target, cores)
    readers: dict[Array, list[Stage | LibraryCall]] = defaultdict(list)
    group_of: dict[Stage | LibraryCall, _Group] = {}
    result: list[_Group | LibraryCall] = []
    for step in reversed(steps):
        if isinstance(step, LibraryCall):
            result.append(step)
        else:
            consumers = list(dict.fromkeys(r for array in step.outputs for r in readers[array]))
            boundary = _obstacle(step, consumers, group_of) or model.join(
                group_of[consumers[0]], step, consumers
            )
            if boundary:
                group_of[step] = model.alone(step, boundary)
                result.append(group_of[step])
            else:
                group_of[step] = group_of[consumers[0]]
        for array in step.inputs:
            readers[array].append(step)
    return [_kernel(step) if isinstance(step, _Group) else step for step in reversed(result)]


def _obstacle(
    stage: Stage,
    consumers: list[Stage | LibraryCall],
    group_of: Mapping[Stage | LibraryCall, _Group],
) -> str:
    if any(array.role == "output" for array in stage.outputs):
        return "it is a result"
    if stage.ordered or not consumers or any(array.pinned for array in stage.outputs):
        return stage.reason
    group = group_of[consumers[0]]
    if any(group_of[consumer] is not group for consumer in consumers):
        return f"{stage.reason}, and several kernels read it"
    if group.members[0].stage.overwrites:
        return f"{stage.reason}, and its reader writes in place"
    if len(group.members) >= MOST_STAGES:
        return f"{stage.reason}, and its reader's kernel is full"
    return ""


class _Model:
    def __init__(self, target: Target, cores: int) -> None:
        self.target, self.cores = target, cores

    def alone(self, stage: Stage, boundary: str) -> _Group:
        cycles = costs.cycles_per_point(stage, self.target)
        member = _Member(stage, regions.own_region(stage), cycles, 0, 0, 0, _rows(stage))
        granules = {var: 1 if var.extent > 4 else var.extent for var in stage.loops}
        if stage.loops:
            granules[stage.loops[-1]] = LINE
        granules |= product_granules(stage, self.target)
        granules |= {var: var.extent for var in stage.ordered}
        return _Group([member], granules, {}, self.time_alone(stage, cycles), boundary)

    def time_alone(self, stage: Stage, cycles_per_point: float) -> float:
        points = costs.trips(stage.loops)
        cycles = points * cycles_per_point + costs.trips(stage.loops[:-1]) * ROW
        threads = min(self.cores, points) if cycles > costs.PARALLEL_CYCLES else 1
        return KERNEL + cycles / threads

    def join(self, group: _Group, stage: Stage, consumers: list[Stage | LibraryCall]) -> str:
        """Add the stage to the group, or say why not."""
        readers = [k for k, member in enumerate(group.members) if member.stage in consumers]
        region = regions.needed_region(stage, [group.members[k][:2] for k in readers])
        cycles = costs.cycles_per_point(stage, self.target)
        scratch = sum(array.dtype.itemsize for array in stage.outputs)
        points = costs.trips(stage.loops)
        others = {array for member in group.members for array in member.stage.inputs}
        shared = sum(array.nbytes for array in stage.inputs if array in others)
        rereads = min(shared / points, cycles * self.target.vector_bytes)
        new = _Member(stage, region, cycles, scratch, rereads, readers[0], _rows(stage))
        members = [*group.members, new]
        best_tile, best = self.best_tile(members, group.granules)
        saved = (points * scratch + shared) * STORED_BYTE / self.cores
        apart = group.cycles + self.time_alone(stage, cycles) + saved
        is_packed = any(isinstance(node.op, Pack) for node in stage.nodes[-1:])
        if best > apart * (PACKED_GAIN if is_packed else 1.02):
            return f"{stage.reason}, and each tile of its reader would need too much of it"
        group.members, group.tile, group.cycles = members, best_tile, best
        return ""

    def best_tile(self, members: list[_Member], granules: Tile) -> tuple[Tile, float]:
        """Halve whichever loop gains most, for as long as that may still help."""
        tile = {var: var.extent for var in granules}
        best, best_tile = self.time(members, tile), tile
        while best > costs.PARALLEL_CYCLES / 2 and _count(tile) < MOST_TILES:
            halves = [
                tile | {var: half}
                for var, granule in granules.items()
                if (half := -(-tile[var] // (2 * granule)) * granule) < tile[var]
            ]
            if not halves:
                break
            times = [self.time(members, half) for half in halves]
            # Of near equals take the outermost loop, which keeps a tile's memory in one piece.
            time, tile = next(
                p for p in zip(times, halves, strict=True) if p[0] <= 1.001 * min(times)
            )
            if time < best:
                best, best_tile = time, tile
            elif time > 1.5 * best:
                break
        return best_tile, best

    def time(self, members: list[_Member], tile: Tile) -> float:
        cycles = traffic = rereads = in_products = 0.0
        live = [0.0] * len(members)
        for number, member in enumerate(members):
            points, run, rows, is_whole = 1.0, 1.0, 1.0, True
            for var in reversed(member.stage.loops):
                length = min(var.extent, member.region[var].length(tile))
                points *= length
                rows *= length if member.rows and var in member.rows[0] else 1
                if is_whole:
                    run, is_whole = points, length == var.extent
            touches_memory = number in (0, len(members) - 1)
            is_cut = touches_memory and run < points and run < member.stage.loops[-1].extent
            cycles += CALL + points * member.cycles + points / run * (CUT_ROW if is_cut else ROW)
            if member.rows:
                in_products += points * member.cycles
                cycles += rows * member.rows[1] * STREAMED_BYTE
            traffic += points * (member.scratch + member.rereads)
            rereads = max(rereads, points * member.rereads)
            for moment in range(member.last_reader, number + 1):
                live[moment] += points * member.scratch
        per_byte = self.cycles_per_byte(max(live) + rereads)
        cycles += traffic * per_byte
        cycles += in_products * max(0, per_byte - STORED_BYTE / 2) * PANEL_BYTES
        tiles = _count(tile)
        if tiles == 1 or cycles * tiles < costs.PARALLEL_CYCLES:
            return KERNEL + cycles * tiles
        # A thread that starts late or runs slow delays the end by part of a tile.
        return KERNEL + cycles * (-(-tiles // self.cores) + 0.15)

    def cycles_per_byte(self, working_set: float) -> float:
        """Of scratch. It rises a little all the way, which leads the search to smaller tiles."""
        if working_set <= self.target.l1_bytes * 0.6:
            return 0
        if working_set <= self.target.l2_bytes * 0.6:
            return 0.015 + 0.002 * log2(working_set / self.target.l1_bytes / 0.6)
        return STORED_BYTE * (1 + 0.2 * log2(working_set / self.target.l2_bytes / 0.6))


def _rows(stage: Stage) -> tuple[frozenset[Var], int] | None:
    product = product_of(stage.stores)
    factors = (
        [f for f in product.args if stage.loops[-1] not in f.variables]
        if product and stage.loops
        else []
    )
    if not product or not factors:
        return None
    return factors[0].variables, costs.fold_trips(product) * product.dtype.itemsize


def _count(tile: Tile) -> int:
    return prod(-(-var.extent // size) for var, size in tile.items())


def _kernel(group: _Group) -> Kernel:
    last, *producers = [member.stage for member in group.members]
    boxes, tiles = regions.grid(group.tile or {v: v.extent for v in last.loops}, group.granules)
    schedules = [Schedule(last, boxes)]
    for stage in producers:
        needed = regions.needed_boxes(stage, [(s.stage, s.boxes) for s in schedules], tiles)
        schedules.append(Schedule(stage, needed))
        for array in stage.outputs:
            _make_scratch(array, stage, needed)
    return Kernel(schedules[::-1], tiles, tiles > 1, boundary=group.boundary)


def _make_scratch(array: Array, stage: Stage, boxes: Boxes) -> None:
    """Shrink the array to its largest box."""
    loops = regions.axis_loops(stage, array)
    shape = [int((boxes[var][1] - boxes[var][0]).max()) + 1 if var else 1 for var in loops]
    per_line = LINE // array.dtype.itemsize
    if shape and per_line < shape[-1] < array.shape[-1]:
        shape[-1] = -(-shape[-1] // per_line) * per_line
    array.role, array.shape = "scratch", tuple(shape)
    array.strides = build.dense_strides(array.shape)
    array.origin = sum(
        boxes[v][0] * step for v, step in zip(loops, array.strides, strict=True) if v
    )
