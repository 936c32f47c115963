"""Choose each stage's vector loop and its width.

    for i:  out[i] = max(x[i, r] for r in 0..1000)     vectors run along r
    for j:  out[j] = max(x[r, j] for r in 0..1000)     vectors run along j

A vector is often several registers wide, which gives the CPU independent chains to overlap. Where
an Order has lanes there is no choice. It needs flat addresses, and leaves `Schedule.lanes`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from lazyt.ir.index import Var
from lazyt.ir.loops import Schedule, Step, each_schedule, stages
from lazyt.ir.loops.stages import Kind, Stage, Value
from lazyt.ir.symbolic import typical
from lazyt.passes.analysis import costs
from lazyt.passes.analysis.costs import power_of_two
from lazyt.passes.analysis.interiors import clean_parts
from lazyt.target import SHUFFLE_BYTES, SHUFFLED_STRIDE, Target

Choices = dict[Var, list[Value]]  # each vector loop, and the values that it computes


def vectorise(steps: list[Step], target: Target) -> list[Step]:
    return each_schedule(steps, lambda old: replace(old, lanes=_Vectoriser(old, target).choose()))


def lanes_that_fit(stage: Stage, var: Var, lanes: int, target: Target) -> int:
    """For an open loop. Rows that are sure to be many earn a guard on their length."""
    nests = [stage.loops, *[fold.detail.loops for fold in stage.of_kind(Kind.FOLD)]]
    outer, *inner = [costs.trips([x for x in loops if not x.is_open]) for loops in nests]
    if var in stage.loops and outer * max(inner, default=1) >= target.tuning.many_rows:
        parts = clean_parts(stage.stores, var, target)
        row = max(parts, key=lambda part: typical(part.extent), default=var)
        while lanes > target.tuning.tiny_loop and row.extent < lanes:
            lanes //= 2
    return lanes


def _longest_chain(values: Sequence[Value], weight: Callable[[Value], float]) -> float:
    """The most weight on any path through values that each need the last."""
    chains: dict[Value, float] = {}
    for value in values:
        before = max([chains.get(source, 0) for source in value.sources], default=0)
        chains[value] = before + weight(value)
    return max(chains.values(), default=0)


class _Vectoriser:
    def __init__(self, schedule: Schedule, target: Target) -> None:
        self.schedule, self.stage = schedule, schedule.stage
        self.target, self.tuning = target, target.tuning

    def choose(self) -> dict[Var, int]:
        stage, stores = self.stage, self.stage.stores
        if stage.of_kind(Kind.SCAN):  # always as wide, since that fixes the order of its additions
            along, lanes = stage.loops[-1], self.tuning.scan_lanes
            return {along: lanes} if along.is_open or along.extent >= lanes else {}
        folds = stage.of_kind(Kind.FOLD)
        barred = stage.ordered.union(*[fold.indices[0].variables for fold in folds])
        candidates = [var for var in stage.loops if var not in barred]
        if any(fold.detail.is_top_k or fold.detail.lanes > 1 for fold in folds):
            candidates = []
        if (
            stage.overwrites
            and stage.ordered
            and costs.instructions(stores) <= 2 * self.tuning.light_body
        ):
            # Rows outside a scatter's own loop lie apart, and would be taken one by one anyway.
            first = min(map(stage.loops.index, stage.ordered))
            candidates = [var for var in candidates if var in stage.loops[first:]]
        if any(array.is_panel or array.keepsake for array in stage.inputs):
            candidates = candidates[-1:]
        options = [self.along(stores, var, stage.loops[-1:]) for var in reversed(candidates)]
        _, choices = min([*options, self.without_vectors(stores)], key=lambda option: option[0])
        widths = {var: self.lanes(sinks, var) for var, sinks in choices.items()}
        return {var: lanes for var, lanes in widths.items() if lanes > 1}

    def along(
        self, sinks: Sequence[Value], var: Var, inner: Sequence[Var]
    ) -> tuple[float, Choices]:
        """The cost of one element if vectors run along `var`."""
        width = self.schedule.fewest_steps(var)
        lanes = min(costs.native_lanes(sinks, var, self.target), power_of_two(width))
        steps = -(-width // lanes) + (0.5 if var in inner else 1)
        return self.cost(sinks, var, lanes, inner) * steps / width, {var: list(sinks)}

    def without_vectors(
        self, sinks: Sequence[Value], inner: Sequence[Var] = ()
    ) -> tuple[float, Choices]:
        """The cost of one element if only the folds inside have vectors."""
        total, choices = self.straight_cost(sinks, None, 1, inner), Choices()
        for folds in stages.sibling_folds(sinks):
            terms, fold, count = stages.terms_of(folds), folds[0].detail, costs.fold_trips(folds[0])
            if fold.lanes > 1:
                continue
            free = () if fold.order else fold.loops
            options = [self.along(terms, var, fold.loops[-1:]) for var in reversed(free)]
            options = [(cost + self.tuning.horizontal_cost / count, x) for cost, x in options]
            options.append(self.without_vectors(terms, fold.loops))
            cost, choice = min(options, key=lambda option: option[0])
            total, choices = total + (cost + (1 if fold.order else 1 / 8)) * count, choices | choice
        return total, choices

    def cost(self, sinks: Sequence[Value], var: Var, lanes: int, inner: Sequence[Var]) -> float:
        total = self.straight_cost(sinks, var, lanes, inner)
        for folds in stages.sibling_folds(sinks):
            each = self.cost(stages.terms_of(folds), var, lanes, folds[0].detail.loops)
            total += (each + 1) * costs.fold_trips(folds[0])
        return total

    def straight_cost(
        self, sinks: Sequence[Value], var: Var | None, lanes: int, inner: Sequence[Var]
    ) -> float:
        total = 0.0
        for value in stages.in_order(sinks, into_folds=False):
            cost = costs.cost_of(value)
            if var and value.kind in costs.ACCESSES:
                stride = costs.inner_stride(value.indices[0], var)
                is_shuffled = stride is not None and abs(stride) <= SHUFFLED_STRIDE
                cost = max(1, abs(stride or 0)) if is_shuffled else 1.5 * lanes
                cost *= 1 if value.kind == Kind.LOAD or stride == 1 else 1.5
                cost = min(cost, self.tuning.turning_cost) if self.can_turn(value, var) else cost
            is_hoisted = inner and value.variables.isdisjoint(inner)
            total += cost / costs.trips(inner) if is_hoisted else cost
        return total

    def can_turn(self, access: Value, var: Var) -> bool:
        """Whether `jam` will load it in blocks, and transpose those."""
        stage = self.stage
        rows = access.kind == Kind.LOAD and costs.turned_loop(access.indices[0], stage.loops, var)
        if not rows or not self.schedule.may_jam or stage.of_kind(Kind.FOLD):
            return False
        return self.schedule.fewest_steps(rows) * access.dtype.itemsize >= SHUFFLE_BYTES

    def lanes(self, sinks: Sequence[Value], var: Var) -> int:
        values = [value for value in stages.in_order(sinks) if var in value.variables]
        lanes = native = costs.native_lanes(sinks, var, self.target)
        accesses = [value for value in values if value.kind in costs.ACCESSES]
        strides = [costs.inner_stride(access.indices[0], var) for access in accesses]
        is_regular = all(s is not None and abs(s) <= SHUFFLED_STRIDE for s in strides)
        folds = any(value.kind == Kind.FOLD for value in values)
        if self.schedule.is_tuned and (is_regular or folds):
            lanes *= self.registers_wide(values)
            # Shuffles of narrow elements are cheapest on whole registers of them.
            shuffled = [v for v, s in zip(accesses, strides, strict=True) if s not in (0, 1)]
            is_light = sum(map(costs.cost_of, values)) <= self.tuning.heavy_body / 2
            if shuffled and is_regular and is_light:
                itemsize = min(value.dtype.itemsize for value in shuffled)
                lanes = max(lanes, min(self.target.vector_bytes // itemsize, 4 * native))
        elif not is_regular:
            lanes = min(max(lanes, self.target.vector_bytes // 4), 16)
            if self.schedule.is_tuned and self.waits_for_loads(values):
                lanes = self.tuning.search_lanes
        if var.is_open:
            lanes = min(lanes, native * self.tuning.general_registers, self.tuning.most_lanes)
            return lanes_that_fit(self.stage, var, lanes, self.target)
        parts = [typical(part.extent) for part in clean_parts(sinks, var, self.target)]
        width = self.schedule.fewest_steps(var)
        # A fold's parts share their totals' lanes. A stage's short parts take shorter steps.
        width = min(width, (max if var in self.stage.loops else min)(parts, default=width))
        lanes = min(lanes, self.tuning.most_lanes, power_of_two(width))
        while lanes > native and -width % lanes > width / 8:
            lanes //= 2
        return lanes

    def waits_for_loads(self, values: Sequence[Value]) -> bool:
        """Whether each of many loads finds its address from the last, as in a binary search."""
        loads = _longest_chain(values, lambda value: value.kind == Kind.LOAD)
        return loads >= self.tuning.long_search and costs.work(self.stage) >= self.tuning.large_work

    def registers_wide(self, values: Sequence[Value]) -> int:
        tuning, body = self.tuning, sum(map(costs.cost_of, values))
        folds = sum(value.kind == Kind.FOLD for value in values)
        # A long chain, as in a math function, takes others beside it to keep the CPU busy.
        chain = _longest_chain(
            values, lambda value: costs.cost_of(value) * (value.dtype.kind == "f")
        )
        if chain >= tuning.long_chain and folds < 4 and costs.work(self.stage) >= tuning.large_work:
            return 4 if body <= tuning.long_body else 2 if body <= 3 * tuning.long_body else 1
        if body <= tuning.light_body and folds < 2:
            return 8 if folds and body <= tuning.light_body / 2 else 4
        return 2 if body <= tuning.heavy_body and folds < 4 else 1
