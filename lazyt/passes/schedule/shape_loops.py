"""Give each stage the loops that suit its addresses: split, merged or unrolled.

    for y in 0..4, x in 0..6:  out[6*y + x] = a[6*y + x]    =>   for x in 0..24:  out[x] = a[x]

    for x in 0..8:  out[x] = a[x % 2, x // 2]               =>   for x in 0..4:
                                                                     out[2*x] = a[0, x]
                                                                     out[2*x + 1] = a[1, x]

It needs tiled stages. It leaves one flat address on each load and store, and keeps every Order.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise, product

from lazyt.ir.index import ZERO, Bend, Bending, Index, Var, fixed, whole
from lazyt.ir.loops import Boxes, Schedule, Step, each_schedule, stages
from lazyt.ir.loops.stages import Kind, Rewriter, Stage, Value
from lazyt.ir.symbolic import divides, is_open, typical
from lazyt.passes.analysis import costs
from lazyt.passes.analysis.register_tiles import product_of, register_tile, row_loops
from lazyt.target import SHUFFLED_STRIDE, Target
from lazyt.target.tuning import Tuning


def shape_loops(steps: list[Step], target: Target) -> list[Step]:
    return each_schedule(steps, lambda schedule: _shaped(schedule, target))


def _shaped(schedule: Schedule, target: Target) -> Schedule:
    stage, tuning, rewriter = schedule.stage, target.tuning, Rewriter()
    is_tuned = stage.is_general or costs.work(stage) >= tuning.tuned_work
    unrolls = is_tuned and costs.trips(stage.loops) >= 2 * tuning.short_fold

    def rule(value: Value) -> Value:
        if value.kind in costs.ACCESSES:
            address = (costs.address_of(value),)
            return rewriter.make(value.kind, value.dtype, value.args, address, value.detail)
        if value.kind == Kind.FOLD:
            return (unrolls and _unrolled(value, rewriter, tuning)) or _reshaped(value, rewriter)
        return value

    stage = replace(stage, stores=rewriter.copy(stage.stores, rule=rule))
    schedule = replace(schedule, stage=stage, is_tuned=is_tuned)
    while new := _split(schedule) or _merge(schedule) or (unrolls and _unroll(schedule, tuning)):
        schedule = new
    while is_tuned and (new := _join_rows(schedule, target)):
        schedule = new
    return schedule


def _indices(sinks: Sequence[Value]) -> Iterator[Index]:
    for value in stages.in_order(sinks):
        for index in value.indices:
            yield index
            yield from (bend.inner for bend in index.bends())


def divisor_of(sinks: Sequence[Value], var: Var) -> int | None:
    """A number by which the indices divide `var`, and that divides its extent."""
    divisors = [
        atom.argument
        for index in _indices(sinks)
        for atom, _ in index.terms
        if isinstance(atom, Bend) and atom.kind in (Bending.DIV, Bending.MOD)
        if atom.inner.factor_of(var) == 1
        if atom.inner.constant == 0 or typical(atom.argument) <= SHUFFLED_STRIDE  # to be unrolled
        if divides(atom.argument, var.extent) and var.extent != atom.argument
    ]
    return min(divisors, key=typical, default=None)


def _halves(var: Var, divisor: int) -> tuple[Var, Var, Index]:
    outer, inner = Var(f"{var.name}o", var.extent // divisor), Var(f"{var.name}i", divisor)
    return outer, inner, outer.index * divisor + inner.index


def _can_merge(sinks: Sequence[Value], outer: Var, inner: Var) -> bool:
    return all(i.factor_of(outer) == i.factor_of(inner) * inner.extent for i in _indices(sinks))


def _merged(outer: Var, inner: Var) -> tuple[Var, dict[Var, Index]]:
    both = Var(inner.name, outer.extent * inner.extent)
    return both, {outer: ZERO, inner: both.index}


def _with_loops(
    schedule: Schedule, old: list[Var], new: list[Var], mapping: dict[Var, Index], boxes: Boxes
) -> Schedule:
    stage = schedule.stage
    first = stage.loops.index(old[0])
    stage = replace(
        stage,
        loops=[*stage.loops[:first], *new, *stage.loops[first + len(old) :]],
        stores=Rewriter().copy(stage.stores, mapping),
        ordered=stage.ordered.difference(old).union(new if old[0] in stage.ordered else ()),
    )
    return replace(schedule, stage=stage, boxes=schedule.boxes | boxes)


def _split(schedule: Schedule) -> Schedule | None:
    stage = schedule.stage
    for var in stage.loops:
        if var in stage.ordered or not (n := divisor_of(stage.stores, var)):
            continue
        (outer, inner, index), boxes = _halves(var, n), {}
        if schedule.boxes:
            low, high = schedule.boxes[var]
            if (low % n).any() or ((high + 1) % n).any():
                continue
            boxes = {outer: (low // n, high // n), inner: (low * 0, high % n)}
        return _with_loops(schedule, [var], [outer, inner], {var: index}, boxes)
    return None


def _merge(schedule: Schedule) -> Schedule | None:
    stage = schedule.stage
    for outer, inner in pairwise(stage.loops):
        if (
            (outer in stage.ordered) == (inner in stage.ordered)
            and schedule.is_uncut(inner)
            and _can_merge(stage.stores, outer, inner)
        ):
            return _as_one_loop(schedule, outer, inner, *_merged(outer, inner))
    return None


def _as_one_loop(
    schedule: Schedule, outer: Var, inner: Var, both: Var, mapping: dict[Var, Index]
) -> Schedule:
    boxes = {}
    if schedule.boxes:
        low, high = schedule.boxes[outer]
        boxes = {both: (low * inner.extent, (high + 1) * inner.extent - 1)}
    return _with_loops(schedule, [outer, inner], [both], mapping, boxes)


def _join_rows(schedule: Schedule, target: Target) -> Schedule | None:
    """Lets a register tile run on from one row of an image to the next, at two divisions a row."""
    stage = schedule.stage
    if stage.is_general:
        return None
    for outer, inner in reversed(list(pairwise(row_loops(stage)))):
        if (outer, inner) in pairwise(stage.loops) and schedule.is_uncut(inner):
            rows = inner.extent, schedule.fewest_steps(outer) * inner.extent
            shape = schedule.fewest_steps(stage.loops[-1]), stage.stores[0].dtype.itemsize
            apart, joined = (register_tile(n, *shape, target).efficiency for n in rows)
            if joined < 1.03 * apart:
                return None
            both = Var(inner.name, outer.extent * inner.extent)
            mapping = {outer: both.index // inner.extent, inner: both.index % inner.extent}
            return _as_one_loop(schedule, outer, inner, both, mapping)
    return None


def _unroll(schedule: Schedule, tuning: Tuning) -> Schedule | None:
    """Unroll a tiny loop that runs along memory, so that the loop around it can be a vector."""
    stage = schedule.stage
    values = stages.in_order(stage.stores)
    addresses = [value.indices[0] for value in values if value.kind in costs.ACCESSES]
    is_busy = costs.instructions(stage.stores) > 2 * tuning.small_loop
    longest = tuning.small_loop if is_busy else tuning.tiny_loop
    if _has_short_vectors(stage, tuning):
        return None
    for var in reversed(stage.loops):
        others = [other for other in stage.loops if other != var]
        if not others or var.is_open or var.extent > longest:
            continue
        strides = [(address.stride(var), address.stride(others[-1])) for address in addresses]
        if (
            (var == stage.loops[-1] or (1, var.extent) in strides)
            and not stage.ordered
            and schedule.is_uncut(var)
            and var.extent * sum(map(costs.cost_of, values)) <= 2 * tuning.most_unrolled
            and not any(var in fold.indices[0].variables for fold in stage.of_kind(Kind.FOLD))
        ):
            rewriter = Rewriter()
            copies = [rewriter.copy(stage.stores, {var: fixed(k)}) for k in range(var.extent)]
            stores = [store for copy in copies for store in copy]
            return replace(schedule, stage=replace(stage, loops=others, stores=stores))
    return None


def _has_short_vectors(stage: Stage, tuning: Tuning) -> bool:
    """Whether a convolution's rows fill a short vector, where the loop around would gather."""
    product = product_of(stage.stores)
    if not (product and product.detail.loops[1:] and stage.loops[1:]):
        return False
    *_, outer, last = stage.loops
    if typical(last.extent) < tuning.tiny_loop:
        return False
    loads = [value for value in stages.in_order(product.args) if value.kind == Kind.LOAD]
    strides = [(load.indices[0].stride(last), load.indices[0].stride(outer)) for load in loads]
    return any(own in (1, 2) and around for own, around in strides)


def _unrolled(value: Value, rewriter: Rewriter, tuning: Tuning) -> Value | None:
    fold, terms = value.detail, costs.trips(value.detail.loops)
    if (
        fold.finds_position
        or (fold.order and (fold.lanes > 1 or fold.order.flush_every))
        or any(var.is_open for var in fold.loops)
        or stages.is_blocked(value)
        or terms > tuning.short_fold
        or terms * costs.instructions(value.args) > tuning.most_unrolled
    ):
        return None
    gathers = any(each.kind == Kind.AFTER for each in stages.in_order(value.args))
    is_plain_product = fold.is_product and all(arg.kind == Kind.LOAD for arg in value.args)
    if terms > tuning.tiny_loop and (gathers or is_plain_product):
        return None
    points = product(*[map(fixed, range(var.extent)) for var in fold.loops])
    args = [rewriter.copy(value.args, dict(zip(fold.loops, at, strict=True))) for at in points]

    def joined(total: Value, term: Sequence[Value]) -> Value:
        if not fold.is_product:
            return rewriter.make(fold.name, value.dtype, (total, *term))
        if value.dtype.kind == "f":
            return rewriter.make("fma", value.dtype, (*term, total))
        multiplied = rewriter.make("mul", value.dtype, (*term,))
        return rewriter.make("add", value.dtype, (total, multiplied))

    if fold.is_product or fold.name == "add":  # from +0, as the loop does: a sum of -0.0 is 0.0
        return reduce(joined, args, stages.literal(0, value.dtype))
    return reduce(joined, args[1:], args[0][0])


def _reshaped(value: Value, rewriter: Rewriter) -> Value:
    """Only the loops inside the one that flushes may change, or that one by taking them in."""
    fold, args, bounds = value.detail, list(value.args), value.indices
    loops, order, is_blocked = list(fold.loops), fold.order, stages.is_blocked(value)
    if fold.lanes > 1:
        return value
    flush_at = order.flush_at if order and order.flush_every else -1
    for position in reversed(range(max(flush_at + 1, is_blocked), len(loops))):
        if not fold.finds_position and (n := divisor_of(args, loops[position])):
            outer, inner, index = _halves(loops[position], n)
            args = rewriter.copy(args, {loops[position]: index})
            loops[position : position + 1] = [outer, inner]
    for position in reversed(range(max(flush_at, 0), len(loops) - 1)):
        outer, inner = loops[position : position + 2]
        if _can_merge(args, outer, inner) and not is_open(inner.extent):
            both, mapping = _merged(outer, inner)
            args, loops[position : position + 2] = rewriter.copy(args, mapping), [both]
            if position == 0:
                bounds = tuple([bound * inner.extent for bound in bounds])
            if position == flush_at:
                order = order._replace(flush_every=order.flush_every * inner.extent)
    bounds = bounds if is_blocked else whole(loops[0])
    fold = fold._replace(loops=tuple(loops), order=order)
    return rewriter.make(Kind.FOLD, value.dtype, tuple(args), bounds, fold)
