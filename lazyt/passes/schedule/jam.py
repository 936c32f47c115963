"""Do several steps of an outer loop in one body, where they then share loads.

    for m, n:  c[m, n] = dot(a[m, r], b[r, n])      six m at a time share each vector of b
    for y, x:  out[y, x] = a[y-1, x] + a[y+1, x]    three y at a time share rows of a
    for y, x:  out[y, x] = a[x, y]                  sixteen y at a time load a block and turn it

It needs vector loops, and leaves `Schedule.jams`. The bodies are copied when the nest is built.
"""

from dataclasses import replace

from lazyt.ir.index import Var
from lazyt.ir.loops import Schedule, Step, each_schedule, stages
from lazyt.ir.loops.stages import Kind, Role, Value
from lazyt.ir.symbolic import typical
from lazyt.passes.analysis import costs, register_tiles
from lazyt.passes.analysis.costs import power_of_two
from lazyt.passes.analysis.interiors import clean_parts, turned_part
from lazyt.passes.schedule.vectorise import lanes_that_fit
from lazyt.target import LINE, SHUFFLE_BYTES, Target


def jam(steps: list[Step], target: Target) -> list[Step]:
    return each_schedule(steps, lambda schedule: _jammed(schedule, target))


def _jammed(schedule: Schedule, target: Target) -> Schedule:
    stage = schedule.stage
    if not schedule.may_jam:
        return schedule
    vector = next((var for var in stage.loops if var in schedule.lanes), None)
    product = register_tiles.product_of(stage.stores)
    is_large = costs.work(stage) >= target.tuning.large_work and not stage.is_general
    if product and vector:
        return _product(schedule, product, vector, target)
    if product:
        return _dot_products(schedule, product, target)
    if stage.of_kind(Kind.FOLD):
        return _pairs(schedule, target) if is_large else schedule
    if vector and (turned := _transpose(schedule, vector, target)):
        return turned
    if is_large and vector in stage.loops[1:][-1:]:
        return _stencil(schedule, stage.loops[-2], stage.loops[-1], target)
    return schedule


def _with(schedule: Schedule, jams: dict[Var, int], lanes: dict[Var, int]) -> Schedule:
    jams = {var: steps for var, steps in jams.items() if steps > 1}
    widths = {var: width for var, width in (schedule.lanes | lanes).items() if width > 1}
    return replace(schedule, jams=jams, lanes=widths)


def _product(schedule: Schedule, product: Value, vector: Var, target: Target) -> Schedule:
    stage, tuning, itemsize = schedule.stage, target.tuning, product.dtype.itemsize
    rows = register_tiles.row_loop(product, stage.loops, vector, target, schedule.usual_steps)
    parts = [typical(part.extent) for part in clean_parts([product], vector, target)]
    columns = min(schedule.fewest_steps(vector), max(parts, default=typical(vector.extent)))
    if vector.is_open:
        widest = tuning.general_registers * target.vector_bytes // itemsize
        columns = lanes_that_fit(stage, vector, widest, target)
    if not rows:
        return _independent_sums(schedule, product, vector, columns, target)
    usual = tuning.general_rows if rows.is_open else schedule.usual_steps(rows)
    _, height, lanes = register_tiles.register_tile(usual, columns, itemsize, target)
    if any(array.keepsake for array in stage.inputs):  # all the rows pass while a panel is cached
        (packed,) = [factor for factor in product.args if vector in factor.variables]
        outside = (packed.variables | product.indices[0].variables) - {vector}
        loops = sorted(stage.loops, key=lambda var: var not in outside)
        schedule = replace(schedule, stage=replace(stage, loops=loops))
    return _with(schedule, {rows: min(height, schedule.fewest_steps(rows))}, {vector: lanes})


def _independent_sums(
    schedule: Schedule, product: Value, vector: Var, columns: int, target: Target
) -> Schedule:
    """No rows share a vector, as in a depthwise convolution, but they hide each other's latency."""
    loops, itemsize = schedule.stage.loops, product.dtype.itemsize
    before = loops[: loops.index(vector)][-1:]
    free = [var for var in before if var not in product.indices[0].variables]
    weights = [factor for factor in product.args if vector in factor.variables]
    if any(var not in weight.variables for var in free for weight in weights):
        columns = min(columns, target.vector_bytes // itemsize)  # and so more rows share each
    _, _, lanes = register_tiles.register_tile(1, columns, itemsize, target)
    wanted = target.tuning.busy_chains // -(-lanes * itemsize // target.vector_bytes)
    if any(var.is_open for var in free):
        rows = min(wanted, target.tuning.paired_rows) if product.detail.loops[1:] else 1
        return _with(schedule, dict.fromkeys(free, rows), {vector: lanes})
    rounds = {var: -(-schedule.fewest_steps(var) // max(wanted, 1)) for var in free}
    jams = {var: -(-schedule.fewest_steps(var) // rounds[var]) for var in free}
    return _with(schedule, jams, {vector: lanes})


def _dot_products(schedule: Schedule, product: Value, target: Target) -> Schedule:
    """Sums along vectors: several at once hide each other's latency, and share factors."""
    stage, tuning, width, jams = schedule.stage, target.tuning, schedule.fewest_steps, {}
    free = [var for var in stage.loops if var not in product.indices[0].variables]
    free = [var for var in free if not var.is_open] or free
    own = [
        [var for var in free if var in factor.variables and var not in other.variables][-1:]
        for factor, other in (product.args, product.args[::-1])
    ]
    pair = sorted([*own[0], *own[1]] or free[-1:], key=width)
    chains = max(1, (target.registers - 4) // len(stage.stores) // tuning.product_registers)
    if len(pair) == 2:  # the larger operand passes once, while the smaller stays in cache
        stage = replace(stage, loops=[var for var in stage.loops if var != pair[0]] + pair[:1])
        steps = -(-width(pair[0]) // tuning.paired_rows)
        jams[pair[0]] = min(chains, -(-width(pair[0]) // steps))
        chains //= jams[pair[0]]
    elif _streams_short_rows(product, target):
        pair = []
    jams |= {var: min(width(var), chains, tuning.paired_rows) for var in pair[-1:]}
    most = tuning.product_registers * target.vector_bytes // product.dtype.itemsize
    lanes = {var: min(lanes, most) for var, lanes in schedule.lanes.items()}
    return _with(replace(schedule, stage=stage), jams, lanes)


def _streams_short_rows(product: Value, target: Target) -> bool:
    """Memory delivers such rows faster as one long stream than as several that keep restarting."""
    loads = [value for value in stages.in_order(product.args) if value.kind == Kind.LOAD]
    is_uncached = any(load.detail.typical_bytes > 2 * target.l2_bytes for load in loads)
    row_bytes = costs.fold_trips(product) * product.dtype.itemsize
    return is_uncached and row_bytes in target.tuning.short_row_bytes


def _pairs(schedule: Schedule, target: Target) -> Schedule:
    """A fold over all pairs of rows, as for distances, shares vectors just as a product does."""
    stage, tuning = schedule.stage, target.tuning
    if len(schedule.lanes) != 1:
        return schedule
    (vector,) = schedule.lanes
    folds = [fold for fold in stage.of_kind(Kind.FOLD) if vector in fold.variables]
    if len(folds) != 1 or costs.instructions(folds[0].args) > tuning.longest_jam / 32:
        return schedule
    (fold,) = folds
    loads = [v for v in stages.in_order(fold.args) if v.kind == Kind.LOAD and vector in v.variables]
    barred = {vector}.union(fold.indices[0].variables, *[load.variables for load in loads])
    rows = [var for var in stage.loops if var in fold.variables - barred]
    if not rows or schedule.fewest_steps(rows[-1]) < tuning.paired_rows:
        return schedule
    lanes = _narrowed(schedule, vector, target.registers // 8, target)
    return _with(schedule, {rows[-1]: tuning.paired_rows}, lanes)


def _stencil(schedule: Schedule, rows: Var, vector: Var, target: Target) -> Schedule:
    stores, height = schedule.stage.stores, target.tuning.stencil_rows
    if schedule.fewest_steps(rows) < 2 * height:
        return schedule
    _, jammed = stages.jammed(stores, rows, height)
    alone, together = (
        sum(v.kind == Kind.LOAD and vector in v.variables for v in stages.in_order(sinks))
        for sinks in (stores, jammed)
    )
    body, saved = costs.instructions(jammed), height * alone - together
    # A long chain that shares only a bias is better off with wider vectors.
    if saved < max(height * alone / 5, body / 32) or body > target.tuning.longest_jam:
        return schedule
    return _with(schedule, {rows: height}, _narrowed(schedule, vector, 2, target))


def _narrowed(schedule: Schedule, vector: Var, registers: int, target: Target) -> dict[Var, int]:
    native = costs.native_lanes(schedule.stage.stores, vector, target)
    return {vector: min(schedule.lanes[vector], registers * native)}


def _transpose(schedule: Schedule, vector: Var, target: Target) -> Schedule | None:
    """Take a whole cache line of each row, as the rows may well evict each other."""
    stage, tuning = schedule.stage, target.tuning
    for load in stage.of_kind(Kind.LOAD):
        if not (rows := costs.turned_loop(load.indices[0], stage.loops, vector)):
            continue
        body, itemsize = costs.instructions(stage.stores), load.dtype.itemsize
        part = turned_part(stage, rows, target)
        # Whole lines take four times the code of halves, which only a plain read of memory repays.
        is_plain = part == rows and 2 * body <= tuning.light_body
        most = tuning.transposed_rows // (
            1 if is_plain and load.detail.role is not Role.SCRATCH else 2
        )
        steps = min(schedule.fewest_steps(rows), typical(part.extent))
        height = power_of_two(min(LINE // itemsize, most, steps, tuning.longest_jam / body))
        if height * itemsize >= SHUFFLE_BYTES:
            is_wide = height <= schedule.fewest_steps(vector) and not vector.is_open
            lanes = {vector: max(height, schedule.lanes[vector])} if is_wide else {}
            return _with(_along_source(schedule, rows, vector), {rows: height}, lanes)
    return None


def _along_source(schedule: Schedule, rows: Var, vector: Var) -> Schedule:
    """A narrow copy, such as a panel, takes a few of its source's rows at a time, each in full."""
    stage = schedule.stage
    is_narrow = schedule.usual_steps(vector) < schedule.usual_steps(rows)
    if not is_narrow or not all(x.is_panel or x.role is Role.SCRATCH for x in stage.outputs):
        return schedule
    loops = sorted(stage.loops, key=lambda var: var == rows)
    return replace(schedule, stage=replace(stage, loops=loops))
