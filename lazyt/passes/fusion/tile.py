"""Group stages into kernels that work a tile at a time, so that intermediates stay in cache.

    t[y, x] = f(a[y, x])                        for each tile of 32 rows:
    b[y, x] = t[y-1, x] + t[y+1, x]     =>          t[34 rows, in scratch] = f(a[...])
                                                    b[32 rows] = t[...] + t[...]

A stage joins the kernel of its readers if that saves more memory traffic than the overlap between
tiles adds work. The same rule keeps a softmax in its row, runs several stencil steps on one tile,
packs a product's operand a panel at a time, and keeps attention's scores between its two products.

It leaves kernels with a box for each loop in each tile, except that a general stage has none.
"""

from collections import defaultdict
from dataclasses import dataclass
from math import lcm

from lazyt.ir.graph import build
from lazyt.ir.loops import Boxes, Kernel, Schedule, Step
from lazyt.ir.loops.stages import Array, Kind, LibraryCall, Role, Stage
from lazyt.passes.analysis import costs, regions
from lazyt.passes.analysis.register_tiles import product_granules
from lazyt.passes.fusion import tile_model
from lazyt.passes.fusion.tile_model import Member, Model, Tile
from lazyt.passes.schedule.shape_loops import divisor_of
from lazyt.target import LINE, Target


@dataclass(eq=False)
class _Group:
    number: int  # groups run from the highest number down
    members: list[Member]
    granules: Tile  # what the sides of its tiles are multiples of
    tile: Tile
    cycles: float
    boundary: str


def tile(steps: list[Stage | LibraryCall], target: Target) -> list[Step]:
    tiler = _Tiler(steps, Model(target))
    for step in reversed(steps):
        if isinstance(step, LibraryCall):
            tiler.result.append(step)
        elif step.stands_alone:
            tiler.result.append(regions.one_tile(step))
        elif step not in tiler.group_of:
            tiler.place(step)
    return [_kernel(x, target) if isinstance(x, _Group) else x for x in reversed(tiler.result)]


class _Tiler:
    def __init__(self, steps: list[Stage | LibraryCall], model: Model) -> None:
        self.model = model
        self.result: list[_Group | Step] = []
        self.group_of: dict[Stage | LibraryCall, _Group] = {}
        self.writer = {array: step for step in steps for array in step.outputs}
        self.readers: dict[Stage | LibraryCall, list[Stage | LibraryCall]] = defaultdict(list)
        for step in steps:
            for source in dict.fromkeys(self.writer.get(array) for array in step.inputs):
                if source and source is not step:
                    self.readers[source].append(step)

    def place(self, stage: Stage) -> None:
        """A product and its packed operand go together, since neither is fast without the other."""
        family = [stage]
        for reader in [] if stage.overwrites else family:  # which grows
            sources = [self.writer[array] for array in reader.inputs if array.is_panel]
            own = [s for s in sources if isinstance(s, Stage) and self.readers[s] == [reader]]
            family += [s for s in own if not s.stands_alone and self.has_known_reads(s)]
        group, packs = self.new_group(stage), family[1:]
        for pack in packs:
            group.members.append(self.member(group.members, pack, stays_whole=False))
        if packs:
            group.tile, group.cycles = self.model.best_tile(group.members, group.granules)
        group.boundary = self.join(stage, packs, group.cycles)
        if group.boundary:
            self.result.append(group)
            self.group_of |= dict.fromkeys([stage, *packs], group)

    def has_known_reads(self, stage: Stage) -> bool:
        return all(
            isinstance(reader, Stage)
            and not reader.stands_alone
            and regions.is_read_at_known_places(stage, reader)
            for reader in self.readers[stage]
        )

    def new_group(self, stage: Stage) -> _Group:
        member = tile_model.member(stage, regions.own_region(stage), self.model.target)
        granules = {var: 1 if var.extent > 4 else var.extent for var in stage.loops}
        granules |= dict.fromkeys(stage.loops[-1:], LINE)
        granules |= {var: 1 for var in stage.loops[:1] if len(stage.loops) > 1}
        if len(stage.loops) == 1 and stage.of_kind(Kind.FOLD) and member.cycles > LINE:
            granules[stage.loops[0]] = 1
        granules |= {var: min(var.extent, LINE) for var in member.turned}
        for var in stage.loops:
            granules[var] = lcm(granules[var], divisor_of(stage.stores, var) or 1)
        granules |= product_granules(stage, self.model.target)
        granules |= {var: var.extent for var in stage.ordered}
        if member.product:  # tiles that share a panel follow each other
            rows = member.product.rows - member.product.shared
            granules = dict(sorted(granules.items(), key=lambda item: item[0] in rows))
        return _Group(len(self.result), [member], granules, {}, self.model.time_alone(member), "")

    def join(self, stage: Stage, packs: list[Stage], cycles_alone: float) -> str:
        """Add the stage to the first kernel that reads it, or say why not."""
        is_result = any(array.role is Role.OUTPUT for array in stage.outputs)
        reason = "it is a result" if is_result else stage.reason
        if stage.overwrites or not self.readers[stage] or any(a.pinned for a in stage.outputs):
            return reason
        if not self.has_known_reads(stage):
            return reason
        groups = {self.group_of[reader] for reader in self.readers[stage]}
        group = max(groups, key=lambda group: group.number)
        last = group.members[0].stage
        if last.overwrites:
            return f"{reason}, and its reader writes in place"
        if len(group.members) >= self.model.tuning.most_stages:
            return f"{reason}, and its reader's kernel is full"
        stays_whole = is_result or len(groups) > 1
        members = [*group.members, self.member(group.members, stage, stays_whole)]
        if stays_whole and (stage.ordered or not regions.follows_tiles(members[-1].region)):
            return reason if is_result else f"{reason}, and several kernels read it"
        for pack in packs:
            members.append(self.member(members, pack, stays_whole=False))
        tile, cycles = self.model.best_tile(members, group.granules)
        new = members[len(group.members)]
        nbytes = costs.trips(stage.loops) * (new.scratch / (1 + stays_whole) + new.rereads)
        if cycles > 1.02 * (group.cycles + cycles_alone + self.model.time_to_store(nbytes)):
            return f"{reason}, and each tile of its reader would need too much of it"
        group.members, group.tile, group.cycles = members, tile, cycles
        self.group_of |= dict.fromkeys([stage, *packs], group)
        return ""

    def member(self, members: list[Member], stage: Stage, stays_whole: bool) -> Member:
        readers = [k for k, member in enumerate(members) if member.stage in self.readers[stage]]
        region = regions.needed_region(stage, [members[k][:2] for k in readers])
        new = tile_model.member(stage, region, self.model.target)
        others = {array for member in members for array in member.stage.inputs}
        shared = sum(array.typical_bytes for array in stage.inputs if array in others)
        return new._replace(
            scratch=sum(array.dtype.itemsize for array in stage.outputs),
            rereads=min(
                shared / costs.trips(stage.loops), new.cycles * self.model.target.vector_bytes
            ),
            last_reader=readers[0],
            stays_whole=stays_whole,
        )


def _kernel(group: _Group, target: Target) -> Kernel:
    last, *producers = group.members
    sizes = group.tile or {var: var.extent for var in last.stage.loops}
    boxes, tiles = regions.grid(sizes, group.granules)
    schedules = [Schedule(last.stage, boxes)]
    for member in producers:
        stage = member.stage
        needed = regions.needed_boxes(stage, [(s.stage, s.boxes) for s in schedules], tiles)
        if member.stays_whole:
            # Where boxes overlap, two threads may store the same value in the same place.
            needed = regions.covering(needed, member.region, boxes)
        else:
            for array in stage.outputs:
                _make_scratch(array, stage, needed, target)
        period = 1 if member.stays_whole else regions.period(needed, tiles)
        schedules.append(Schedule(stage, needed, period=period))
    return Kernel(schedules[::-1], tiles, tiles > 1, boundary=group.boundary)


def _make_scratch(array: Array, stage: Stage, boxes: Boxes, target: Target) -> None:
    """Shrink the array to its largest box."""
    loops = regions.axis_loops(stage, array)
    shape = [int((boxes[var][1] - boxes[var][0]).max()) + 1 if var else 1 for var in loops]
    per_line = LINE // array.dtype.itemsize
    if shape and per_line < shape[-1] < array.shape[-1]:
        shape[-1] = -(-shape[-1] // per_line) * per_line
    if len(shape) > 1 and shape[-1] * array.dtype.itemsize % target.tuning.aliasing_bytes == 0:
        shape[-1] += per_line
    array.role, array.shape = Role.SCRATCH, tuple(shape)
    array.strides = build.dense_strides(array.shape)
    array.origin = sum(
        boxes[v][0] * step for v, step in zip(loops, array.strides, strict=True) if v
    )
