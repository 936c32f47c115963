"""Build each stage's loop nest, split so that its interior needs no border test.

    for i in 0..n+2:                         for i in 1..n+1, as vectors:  out[i] = x[i-1]
        out[i] = x[i-1] if 1 <= i <= n  =>   for each other i:  out[i] = x[i-1] if 1 <= i <= n
                 else 0                                                  else 0

The few other steps of a short row are spelled out instead. Outer loops usually stay whole: their
tests run once a row, which only a row of a few vectors feels. So does the loop of a fold that has
an Order. This needs every other choice made, and leaves `Schedule.nest`.
"""

from dataclasses import replace

import numpy as np

from lazyt.ir.index import Var, fixed, whole
from lazyt.ir.loops import Block, Loop, Reduction, Schedule, Span, Step, each_schedule, stages
from lazyt.ir.loops.stages import Kind, Rewriter, Value
from lazyt.ir.symbolic import is_open, typical
from lazyt.passes.analysis import costs
from lazyt.passes.analysis.interiors import clean_parts, turned_part
from lazyt.passes.analysis.register_tiles import product_of
from lazyt.target import LINE, Target


def partition(steps: list[Step], target: Target) -> list[Step]:
    def nested(schedule: Schedule) -> Schedule:
        nest = _Nester(schedule, target).stage_loops(schedule.stage.stores, 0)
        return replace(schedule, nest=nest)

    return each_schedule(steps, nested)


def _narrowed(sinks: list[Value], var: Var, part: Var) -> list[Value]:
    return sinks if part == var else Rewriter().copy(sinks, {var: part.index})


def _loads(sinks: list[Value]) -> int:
    return sum(value.kind == Kind.LOAD for value in stages.in_order(sinks))


class _Nester:
    def __init__(self, schedule: Schedule, target: Target) -> None:
        self.schedule, self.stage = schedule, schedule.stage
        self.target, self.tuning = target, target.tuning
        self.overlaps = not self.stage.reads_its_output and not self.stage.ordered
        self.is_general = self.stage.is_general
        self.is_large = costs.work(self.stage) >= self.tuning.large_work and not self.is_general

    def stage_loops(self, sinks: list[Value], depth: int, in_vector: bool = False) -> Loop | Block:
        if depth == len(self.stage.loops):
            return self.block(sinks, in_vector)
        var = self.stage.loops[depth]
        loop = Loop(var, (), [], is_uncut=not var.is_open and self.schedule.is_uncut(var))
        if jam := self.schedule.jams.get(var):
            part = turned_part(self.stage, var, self.target)
            part = part if typical(part.extent) >= jam else var
            first, copies = stages.jammed(_narrowed(sinks, var, part), part, jam)
            body = self.stage_loops(copies, depth + 1, in_vector)
            has_rest = var.is_open or part != var
            rest = self.stage_loops(sinks, depth + 1, in_vector) if has_rest else None
            return replace(loop, spans=[Span(first, body)], rest=rest, step=jam, overlaps=True)
        lanes = self.schedule.lanes.get(var, 1)
        parts = [var] if var in self.stage.ordered else self.parts(sinks, var, lanes > 1)
        in_vector |= lanes > 1
        bodies = {part: _narrowed(sinks, var, part) for part in parts}
        spans = [Span(part, self.stage_loops(bodies[part], depth + 1, in_vector)) for part in parts]
        loop = replace(loop, spans=spans, step=lanes, is_vector=lanes > 1, overlaps=self.overlaps)
        masked = [part for part in parts if self.fits_one_vector(bodies[part], loop, part)]
        loop = replace(loop, narrows=len(parts) > 1, masked=frozenset(masked))
        if (loop.is_vector or self.has_short_body(var)) and not self.spans_suffice(loop):
            edges = self.edges(loop, sinks)
            rest = None if edges else self.stage_loops(sinks, depth + 1, in_vector)
            loop = replace(loop, rest=rest, edges=edges)
        if depth < len(self.stage.loops) - 1:
            return loop
        scan = next(iter(self.stage.of_kind(Kind.SCAN)), None)
        batch = self.tuning.scatter_batch if self.is_worth_batching(loop) else 1
        return replace(loop, scan=scan, aligns=self.is_worth_aligning(loop), batch=batch)

    def fits_one_vector(self, sinks: list[Value], loop: Loop, part: Var) -> bool:
        """Whether a mask would make one step of two. Its spare lanes compute on zeros."""
        if not (self.target.has_masks and loop.is_vector and loop.is_uncut):
            return False
        if is_open(part.low, part.high) or part.extent >= 2 * loop.step:
            return False
        values = [value for value in stages.in_order(sinks) if part in value.variables]
        accesses = [value for value in values if value.kind in costs.ACCESSES]
        # A light body gains less than it loses to whole registers, which cross more cache lines.
        is_light = costs.instructions(sinks) <= self.tuning.light_body and not product_of(sinks)
        native = costs.native_lanes(sinks, part, self.target)
        return (
            part.extent < (native // 2 if is_light and loop.overlaps else native)
            and part.extent.bit_count() > 1
            and all(access.indices[0].stride(part) == 1 for access in accesses)
            and not any(value.kind in (Kind.CHECK, Kind.SCAN) for value in values)
        )

    def is_worth_batching(self, loop: Loop) -> bool:
        """Whether it is a long scatter of single elements, whose body is cheap to copy."""
        stage = self.stage
        if not self.is_large or loop.is_vector or stage.of_kind(Kind.FOLD) or loop.var.extent < 32:
            return False
        places = [lookup for store in stage.stores for lookup in store.indices[0].lookups()]
        is_scatter = any(loop.var in place.variables for place in places)
        return is_scatter and costs.instructions(stage.stores) <= 2 * self.tuning.light_body

    def is_worth_aligning(self, loop: Loop) -> bool:
        """Whether to spend a step on getting the loop's stores onto whole cache lines."""
        if not (loop.is_vector and loop.overlaps and self.schedule.is_tuned) or self.is_general:
            return False
        for var, body in loop.spans:
            if not isinstance(body, Block):
                return False
            (address,), nbytes = body.sinks[0].indices, loop.step * body.sinks[0].dtype.itemsize
            if address.stride(var) != 1 or address.has_lookups or nbytes < LINE:
                return False
        is_long = self.schedule.usual_steps(loop.var) > self.tuning.aligned_steps * loop.step
        return is_long or self.schedule.streams

    def parts(self, sinks: list[Value], var: Var, is_vector: bool) -> list[Var]:
        if is_vector or self.has_short_body(var):
            shortest = max(2, var.extent // 128) if self.is_large else 0
            return clean_parts(sinks, var, self.target, shortest) or [var]
        if not self.schedule.is_tuned or var.is_open:
            return [var]
        # Worth it only if whole parts then skip work, as in a concat or a wide border.
        tests = [value for value in stages.in_order(sinks) if value.kind == Kind.TEST]
        may_be_stack = var.extent <= self.tuning.most_parts
        parts = clean_parts(tests, var, self.target, 1 if may_be_stack else 0)
        is_covered = sum(part.extent for part in parts) == var.extent
        is_small = len(parts) * len(stages.in_order(sinks)) < self.tuning.most_copied / 2
        return parts if is_covered and is_small else [var]

    def has_short_body(self, var: Var) -> bool:
        """Whether only a few vectors lie within a step, as in a pixel, which feels its tests."""
        loops, lanes = self.stage.loops, self.schedule.lanes
        if not self.is_large or loops[-2:-1] != [var] or self.stage.of_kind(Kind.FOLD):
            return False
        return loops[-1].extent <= self.tuning.tiny_loop * lanes.get(loops[-1], 0)

    def edges(self, loop: Loop, sinks: list[Value]) -> Block | None:
        """The steps outside the spans, each with its tests decided, if short rows feel them."""
        var, parts, tuning = loop.var, [span.var for span in loop.spans], self.tuning
        is_plain = loop.overlaps and not any(map(self.stage.of_kind, (Kind.FOLD, Kind.SCAN)))
        if not (self.is_large and is_plain) or var != self.stage.loops[-1]:
            return None
        if is_open(*[end for part in parts for end in (part.low, part.high)]):
            return None  # even a loop of fixed length may pad a value of any size
        if not loop.is_uncut or var.extent > tuning.short_row:
            return None
        left = [k for k in range(var.extent) if not any(p.low <= k <= p.high for p in parts)]
        if len(left) > tuning.most_edges or any(part.extent < loop.step_in(part) for part in parts):
            return None
        rewriter = Rewriter()
        copies = [sink for k in left for sink in rewriter.copy(sinks, {var: fixed(k)})]
        most = 2 * max(costs.instructions(sinks), 2 * tuning.light_body)
        return Block([], copies) if costs.instructions(copies) <= most else None

    def spans_suffice(self, loop: Loop) -> bool:
        """Whether, in every tile, the spans' vectors cover the whole loop."""
        var, extents = loop.var, [span.var.extent for span in loop.spans]
        if is_open(var.extent, *extents) or sum(extents) < var.extent:
            return False
        if loop.bounds and loop.bounds != whole(var):
            return False
        low, high = (0, var.high) if loop.bounds else self.ranges(var)
        for part, _ in loop.spans:
            widths = np.atleast_1d(np.minimum(high, part.high) + 1 - np.maximum(low, part.low))
            step = loop.step_in(part)
            left = widths[widths < step] if loop.overlaps else widths.clip(0) % step
            if (left > 0).any():
                return False
        return True

    def ranges(self, var: Var) -> tuple[np.ndarray | int, np.ndarray | int]:
        """The first and last step in each tile. A Cut may fall after any whole vector."""
        if self.schedule.cut and self.schedule.cut.var == var:
            low = np.arange(0, var.extent, self.schedule.lanes[var])
            return low, np.minimum(low + self.schedule.lanes[var] - 1, var.high)
        return self.schedule.boxes.get(var, (0, var.high))

    def block(self, sinks: list[Value], in_vector: bool) -> Block:
        reductions = []
        for folds in stages.sibling_folds(sinks):
            terms = [Value(Kind.TERM, f.dtype, f.args, (), k) for k, f in enumerate(folds)]
            fold = folds[0].detail
            if fold.order:
                vector, lanes = fold.loops[-1] if fold.lanes > 1 else None, fold.lanes
            else:
                chosen = [] if in_vector else [v for v in fold.loops if v in self.schedule.lanes]
                vector, lanes = (chosen[0], self.schedule.lanes[chosen[0]]) if chosen else (None, 1)
            loop = self.fold_loops(terms, folds, 0, vector, lanes, in_vector)
            assert isinstance(loop, Loop)
            reductions.append(Reduction(folds, loop, lanes))
        return Block(reductions, sinks)

    def fold_loops(
        self,
        terms: list[Value],
        folds: list[Value],
        depth: int,
        vector: Var | None,
        lanes: int,
        in_vector: bool,
    ) -> Loop | Block:
        loops, order = folds[0].detail.loops, folds[0].detail.order
        if depth == len(loops):
            return self.block(terms, in_vector or vector is not None)

        def inside(terms: list[Value]) -> Loop | Block:
            return self.fold_loops(terms, folds, depth + 1, vector, lanes, in_vector)

        var = loops[depth]
        bounds = folds[0].indices if depth == 0 else whole(var)
        flush_every = order.flush_every if order and order.flush_at == depth else 0
        loop = Loop(var, bounds, [], flush_every=flush_every)
        if var != vector:
            if vector is None and (steps := self.steps_to_unroll(loop, terms, folds)) > 1:
                return self.unrolled(loop, terms, steps, in_vector)
            return replace(loop, spans=[Span(var, inside(terms))])
        is_free = not order and not any(fold.detail.finds_position for fold in folds)
        parts = (is_free and clean_parts(terms, var, self.target)) or [var]
        # A row of whole vectors needs no mask. A long one keeps it, to serve any length, unless it
        # would be felt: in much work whose terms are too heavy to peel.
        is_row = not is_open(*[part.extent for part in (var, *parts)]) and bounds == whole(var)
        is_light = costs.instructions(terms) <= self.tuning.light_terms * len(folds)
        is_felt = self.is_large and not is_light
        is_row = is_row and (is_felt or var.extent <= self.tuning.longest_exact_row)
        overlaps = not is_row or any(part.extent % lanes for part in parts)
        has_mask = any(fold.detail.name in ("add", "mul", "dot") for fold in folds)
        loop = replace(
            loop,
            spans=[Span(part, inside(_narrowed(terms, var, part))) for part in parts],
            step=lanes,
            is_vector=True,
            overlaps=overlaps,
            peels=overlaps and is_light and has_mask and (self.is_large or self.is_general),
            shortest=order.shortest if order else 0,
        )
        return loop if self.spans_suffice(loop) else replace(loop, rest=inside(terms))

    def steps_to_unroll(self, loop: Loop, terms: list[Value], folds: list[Value]) -> int:
        """Of a product: to count less often, or so that the rows of a window share their loads."""
        var, steps = loop.var, self.tuning.product_unroll
        is_product = all(fold.detail.is_product for fold in folds) and len(folds) > 2
        if steps == 1 or not is_product or var != folds[0].detail.loops[-1] or var.is_open:
            return 1
        if var.extent <= self.tuning.widest_window and self.is_large and loop.bounds == whole(var):
            loads = [_loads(each) for each in (terms, stages.jammed(terms, var, var.extent)[1])]
            if 2 * loads[1] < var.extent * loads[0] and not loop.flush_every:
                return var.extent
        lengths = [var.extent, loop.flush_every, *[n for _, n in loop.bounds[0].terms]]
        is_even = not is_open(*lengths) and not any(length % steps for length in lengths)
        return steps if is_even and var.extent >= 8 * steps else 1

    def unrolled(self, loop: Loop, terms: list[Value], steps: int, in_vector: bool) -> Loop:
        first, copies = stages.jammed(terms, loop.var, steps)
        spans = [Span(first, self.block(copies, in_vector))]
        return replace(loop, spans=spans, step=steps, flush_every=loop.flush_every // steps)
