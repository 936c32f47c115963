"""Choose each stage's vector loop and its width, and the outer loop whose steps share a body.

    for i:  out[i] = sum(x[i, r] for r in 0..1000)     vectors run along r
    for j:  out[j] = sum(x[r, j] for r in 0..1000)     vectors run along j
    for m, n:  c[m, n] = dot(a[m, r], b[r, n])         along n, for six m at a time
    for y, x:  out[y, x] = a[x, y]                     along x, for several y, which load as a block

A vector is often several registers wide, which gives the CPU independent chains to overlap.
"""

from collections.abc import Sequence
from math import prod

from lazyt.codegen.target import Target
from lazyt.ir import stages
from lazyt.ir.index import Var
from lazyt.ir.loops import Kernel, Schedule, Step
from lazyt.ir.stages import Value
from lazyt.passes import costs, register_tiles
from lazyt.passes.partition import clean_parts
from lazyt.passes.shape_loops import assumed_extent

SHUFFLED_STRIDE = 4
HORIZONTAL = 24  # instructions to join a vector's lanes
MOST_LANES = 128
LIGHT_BODY = 16
HEAVY_BODY = 160
LONGEST_BODY = 400
LONG_CHAIN = 20
LARGE_WORK = 1 << 21
STENCIL_ROWS = 3
TRANSPOSED_BYTES = 64  # a whole cache line of each row

Choices = dict[Var, list[Value]]  # each vector loop, and the values that it computes


def vectorise(steps: list[Step], target: Target) -> list[Step]:
    for kernel in steps:
        if isinstance(kernel, Kernel):
            for schedule in kernel.schedules:
                _Vectoriser(schedule, target).choose()
    return steps


def _power_of_two(at_most: float) -> int:
    return 1 << max(int(at_most).bit_length() - 1, 0)


class _Vectoriser:
    def __init__(self, schedule: Schedule, target: Target) -> None:
        self.schedule, self.stage, self.target = schedule, schedule.stage, target

    def choose(self) -> None:
        stage, stores = self.stage, self.stage.stores
        scans = stage.of_kind("scan")
        folds = stage.of_kind("fold")
        barred = stage.ordered.union(*[fold.indices[0].variables for fold in folds])
        candidates = stage.loops[-1:] if scans else [v for v in stage.loops if v not in barred]
        if any(fold.detail.name in ("largest", "smallest") for fold in folds):
            candidates = []
        if any(array.is_panel for array in stage.inputs):
            candidates = candidates[-1:]
        options = [self.along(stores, var, stage.loops[-1:]) for var in reversed(candidates)]
        _, choices = min([*options, self.without_vectors(stores)], key=lambda option: option[0])
        for var, sinks in choices.items():
            if (lanes := self.lanes(sinks, var)) > 1:
                self.schedule.lanes[var] = lanes
        if self.schedule.is_tuned and not stage.ordered and not stage.reads_its_output:
            self.jam()

    def width(self, var: Var) -> int:
        """How many steps the loop takes, at least."""
        if var.restless or var not in self.schedule.boxes:
            return assumed_extent(var)
        low, high = self.schedule.boxes[var]
        return int((high - low).min()) + 1

    def native_lanes(self, sinks: Sequence[Value], var: Var) -> int:
        values = [v for v in stages.in_order(sinks) if var in v.variables and v.kind != "index"]
        sizes = [value.dtype.itemsize for value in values if value.kind not in ("fold", "store")]
        return self.target.vector_bytes // max(sizes, default=4)

    def along(
        self, sinks: Sequence[Value], var: Var, inner: Sequence[Var]
    ) -> tuple[float, Choices]:
        """The cost of one element if vectors run along `var`."""
        width = self.width(var)
        lanes = min(self.native_lanes(sinks, var), _power_of_two(width))
        steps = -(-width // lanes) + (0.5 if var in inner else 1)
        return self.cost(sinks, var, lanes, inner) * steps / width, {var: list(sinks)}

    def without_vectors(
        self, sinks: Sequence[Value], inner: Sequence[Var] = ()
    ) -> tuple[float, Choices]:
        """The cost of one element if only the folds inside have vectors."""
        total, choices = self.straight_cost(sinks, None, 1, inner), Choices()
        for folds in stages.sibling_folds(sinks):
            terms, loops = stages.terms_of(folds), folds[0].detail.loops
            count = self.terms(folds[0])
            options = [self.along(terms, var, loops[-1:]) for var in reversed(loops)]
            options = [(cost + HORIZONTAL / count, choice) for cost, choice in options]
            cost, choice = min([*options, self.without_vectors(terms, loops)], key=lambda o: o[0])
            total, choices = total + (cost + 1 / 8) * count, choices | choice
        return total, choices

    def terms(self, fold: Value) -> int:
        is_blocked = fold.indices[0].terms
        return (
            costs.fold_trips(fold) if is_blocked else prod(map(assumed_extent, fold.detail.loops))
        )

    def cost(self, sinks: Sequence[Value], var: Var, lanes: int, inner: Sequence[Var]) -> float:
        total = self.straight_cost(sinks, var, lanes, inner)
        for folds in stages.sibling_folds(sinks):
            each = self.cost(stages.terms_of(folds), var, lanes, folds[0].detail.loops)
            total += (each + 1) * self.terms(folds[0])
        return total

    def straight_cost(
        self, sinks: Sequence[Value], var: Var | None, lanes: int, inner: Sequence[Var]
    ) -> float:
        total = 0.0
        for value in stages.in_order(sinks, into_folds=False):
            cost = costs.cost_of(value)
            if var and value.kind in ("load", "store"):
                stride = costs.inner_stride(value.indices[0], var)
                is_shuffled = stride is not None and abs(stride) <= SHUFFLED_STRIDE
                cost = max(1, abs(stride or 0)) if is_shuffled else 1.5 * lanes
                cost *= 1 if value.kind == "load" or stride == 1 else 1.5
            is_hoisted = inner and value.variables.isdisjoint(inner)
            total += cost / prod(map(assumed_extent, inner)) if is_hoisted else cost
        return total

    def lanes(self, sinks: Sequence[Value], var: Var) -> int:
        values = [value for value in stages.in_order(sinks) if var in value.variables]
        lanes = native = self.native_lanes(sinks, var)
        accesses = [value for value in values if value.kind in ("load", "store")]
        strides = [costs.inner_stride(access.indices[0], var) for access in accesses]
        is_regular = all(s is not None and abs(s) <= SHUFFLED_STRIDE for s in strides)
        folds = any(value.kind == "fold" for value in values)
        if any(value.kind == "scan" for value in values):
            lanes = min(2 * native, 16)
        elif self.schedule.is_tuned and not var.restless and (is_regular or folds):
            lanes *= self.registers_wide(values)
            # Shuffles of narrow elements are cheapest on whole registers of them.
            shuffled = [v for v, s in zip(accesses, strides, strict=True) if s not in (0, 1)]
            if shuffled and is_regular and sum(map(costs.cost_of, values)) <= HEAVY_BODY / 2:
                itemsize = min(value.dtype.itemsize for value in shuffled)
                lanes = max(lanes, min(self.target.vector_bytes // itemsize, 4 * native))
        elif not is_regular:
            lanes = min(max(lanes, self.target.vector_bytes // 4), 16)
        if var.restless:
            return lanes
        width = min([self.width(var), *[part.extent for part in clean_parts(sinks, var)]])
        lanes = min(lanes, MOST_LANES, _power_of_two(width))
        while lanes > native and -width % lanes > width / 8:
            lanes //= 2
        return lanes

    def registers_wide(self, values: Sequence[Value]) -> int:
        body = sum(map(costs.cost_of, values))
        folds = sum(value.kind == "fold" for value in values)
        # A long chain, as in a math function, takes others beside it to keep the CPU busy.
        chains: dict[Value, float] = {}
        for value in values:
            before = max([chains.get(source, 0) for source in value.sources], default=0)
            chains[value] = before + costs.cost_of(value) * (value.dtype.kind == "f")
        is_chain = max(chains.values(), default=0) >= LONG_CHAIN and body <= LONGEST_BODY
        if is_chain and folds < 4 and costs.work(self.stage) >= LARGE_WORK:
            return 4
        if body <= LIGHT_BODY and folds < 2:
            return 8 if folds and body <= LIGHT_BODY / 2 else 4
        return 2 if body <= HEAVY_BODY and folds < 4 else 1

    def jam(self) -> None:
        stage, lanes = self.stage, self.schedule.lanes
        vector = next((var for var in stage.loops if var in lanes), None)
        if product := register_tiles.product_of(stage.stores):
            self.jam_product(product, vector)
        elif vector and not stage.of_kind("fold"):
            self.jam_transpose(vector)
            if not self.schedule.jams and len(stage.loops) > 1 and vector == stage.loops[-1]:
                self.jam_stencil(stage.loops[-2], vector)

    def jam_stencil(self, rows: Var, vector: Var) -> None:
        """Neighbouring rows of a stencil share most of their loads."""
        stores, height = self.stage.stores, STENCIL_ROWS
        if rows.restless or self.width(rows) < 2 * height or costs.work(self.stage) < LARGE_WORK:
            return
        first, rewriter = rows.within(0, rows.extent - height + 1).index, stages.Rewriter()
        jammed = [s for k in range(height) for s in rewriter.copy(stores, {rows: first + k})]
        one, all_ = (
            sum(v.kind == "load" and vector in v.variables for v in stages.in_order(sinks))
            for sinks in (stores, jammed)
        )
        if all_ <= 0.8 * height * one and costs.instructions(jammed) <= 2 * HEAVY_BODY:
            self.schedule.jams[rows] = height
            native = self.native_lanes(stores, vector)
            self.schedule.lanes[vector] = min(self.schedule.lanes[vector], 2 * native)

    def jam_product(self, product: Value, vector: Var | None) -> None:
        loops, itemsize = self.stage.loops, product.dtype.itemsize
        if not vector:
            self.jam_dot_products(product)
            return
        rows = register_tiles.row_loop(product, loops, vector)
        if vector.restless or (rows and rows.restless):
            return
        columns = min([self.width(vector), *[p.extent for p in clean_parts([product], vector)]])
        _, height, self.schedule.lanes[vector] = register_tiles.register_tile(
            self.typical_width(rows) if rows else 1, columns, itemsize, self.target
        )
        if rows and (height := min(height, self.width(rows))) > 1:
            self.schedule.jams[rows] = height

    def jam_dot_products(self, product: Value) -> None:
        """Sums along vectors: several at once hide each other's latency, and share factors."""
        stage, jams = self.stage, self.schedule.jams
        free = [v for v in stage.loops if not v.restless and v not in product.indices[0].variables]
        own = [
            [var for var in free if var in factor.variables and var not in other.variables][-1:]
            for factor, other in (product.args, product.args[::-1])
        ]
        pair = sorted([*own[0], *own[1]] or free[-1:], key=self.width)
        budget = (self.target.registers - 4) // len(stage.stores)
        if len(pair) == 2:  # the larger operand passes once, while the smaller stays in cache
            stage.loops = [var for var in stage.loops if var != pair[0]] + pair[:1]
            steps = -(-self.width(pair[0]) // 4)
            jams[pair[0]] = max(1, min(budget, -(-self.width(pair[0]) // steps)))
            budget //= jams[pair[0]]
        for var in pair[-1:]:
            jams[var] = max(1, min(self.width(var), budget, 4))
            budget //= jams[var]
        self.schedule.jams = {var: steps for var, steps in jams.items() if steps > 1}
        native = self.target.vector_bytes // product.dtype.itemsize
        for var in self.schedule.lanes.keys() & product.detail.loops:
            self.schedule.lanes[var] = min(self.schedule.lanes[var], native * _power_of_two(budget))

    def typical_width(self, var: Var) -> int:
        low, high = self.schedule.boxes[var]
        return int(high[0] - low[0]) + 1

    def jam_transpose(self, vector: Var) -> None:
        values = stages.in_order(self.stage.stores)
        for load in [value for value in values if value.kind == "load"]:
            address = load.indices[0]
            if abs(address.stride(vector) or 0) <= SHUFFLED_STRIDE:
                continue
            rows = next((var for var in self.stage.loops if address.stride(var) == 1), None)
            if not rows or rows.restless:
                continue
            height = min(
                TRANSPOSED_BYTES // load.dtype.itemsize, 16, _power_of_two(self.width(rows))
            )
            while height * sum(map(costs.cost_of, values)) > 2 * HEAVY_BODY:
                height //= 2
            if height * load.dtype.itemsize >= 16:
                self.schedule.jams[rows] = height
                if height <= min(self.width(vector), 16) and not vector.restless:
                    self.schedule.lanes[vector] = max(height, self.schedule.lanes[vector])
                return
