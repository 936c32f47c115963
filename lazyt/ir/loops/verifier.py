"""What every pass must leave true of stages and kernels. An open size counts as it is now."""

from collections.abc import Sequence
from math import prod

import numpy as np

from lazyt.ir.graph.verifier import InvalidGraph
from lazyt.ir.index import Var
from lazyt.ir.loops import Block, Kernel, Loop, Schedule
from lazyt.ir.loops.stages import Array, Kind, LibraryCall, Role, Stage, Value, in_order, terms_of
from lazyt.ir.symbolic import present


def verify(steps: Sequence[Stage | Kernel | LibraryCall]) -> None:
    written: set[Array] = set()
    for step in steps:
        for part in step.stages if isinstance(step, Kernel) else [step]:
            written.update(part.outputs)
            for array in part.inputs:
                _require(_is_defined(array, written), "an array is read before it is written")
            if isinstance(part, Stage):
                _verify_stage(part)
        if isinstance(step, Kernel):
            _verify_kernel(step)


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise InvalidGraph(fault)


def _is_defined(array: Array, written: set[Array]) -> bool:
    if array.parent and array not in written:
        return _is_defined(array.parent, written)
    return array in written or array.role is Role.INPUT or array.is_blank


def _verify_stage(stage: Stage) -> None:
    _require(len(set(stage.loops)) == len(stage.loops), "a stage has one loop twice")
    for store in stage.stores:
        _require(store.kind == Kind.STORE, f"a stage ends in a {store.kind}")
        _require(store.variables.issubset(stage.loops), "a value uses a loop that is not around it")
        is_spread = all(var in store.variables for var in set(stage.loops) - stage.ordered)
        _require(is_spread, "several steps of a free loop store to one place")
    for access in stage.of_kind(Kind.LOAD) + stage.stores:
        array = access.detail
        if array.role is not Role.SCRATCH:
            sizes = [prod(array.shape)] if len(access.indices) == 1 else array.shape
            for index, size in zip(access.indices, sizes, strict=True):
                # Ranges only bound an index, so one with bends may seem to reach further.
                is_inside = present(index.low) >= 0 and present(index.high) < present(size)
                _require(is_inside or any(index.bends()), f"[{index}] is not within 0..{size}")


def _verify_kernel(kernel: Kernel) -> None:
    for schedule in kernel.schedules:
        _require(not (schedule.cut and schedule.cut.var in schedule.stage.ordered), _ORDER_IS_CUT)
        if schedule.boxes:
            _verify_boxes(kernel, schedule)
        if schedule.nest:
            _verify_nest(schedule.nest, frozenset())


_ORDER_IS_CUT = "tiles cut a loop whose steps depend on each other"


def _verify_boxes(kernel: Kernel, schedule: Schedule) -> None:
    stage, boxes = schedule.stage, schedule.boxes
    for var in stage.loops:
        low, high = boxes[var]
        _require((low >= 0).all() and (high <= var.high).all(), f"a tile runs outside {var.key}")
        _require(var not in stage.ordered or (high - low == var.high).all(), _ORDER_IS_CUT)
    if schedule is kernel.schedules[-1] and stage.loops:
        # Tiles form a grid, so they are disjoint if their corners differ and their sizes add up.
        corners = np.unique(np.array([boxes[var][0] for var in stage.loops]), axis=1)
        volumes = [(boxes[var][1] - boxes[var][0] + 1).astype(object) for var in stage.loops]
        covered = np.sum(prod(volumes))
        is_exact = covered == prod(v.extent for v in stage.loops) and len(corners.T) == kernel.tiles
        _require(is_exact, "the tiles of a kernel's last stage overlap, or leave a gap")
    for store in [store for store in stage.stores if store.detail.role is Role.SCRATCH]:
        array = store.detail
        low, high = array.address(store.indices).bounds(boxes)
        is_inside = np.all(low >= array.origin) and np.all(high - array.origin < prod(array.shape))
        _require(is_inside, "a tile stores outside its scratch array")


def _verify_nest(nest: Loop | Block, around: frozenset[Var]) -> None:
    if isinstance(nest, Loop):
        for var, body in [*nest.spans, *([(nest.var, nest.rest)] if nest.rest else [])]:
            _verify_nest(body, around | {var})
        if nest.edges:
            _verify_nest(nest.edges, around)
        return
    computed: set[Value] = {fold for reduction in nest.reductions for fold in reduction.folds}
    for value in in_order(nest.sinks, into_folds=False):
        _require(value.variables <= around, "a value is used outside its loop")
        _require(value.kind != Kind.FOLD or value in computed, "a fold is used but never run")
    for reduction in nest.reductions:
        inner = [x for x in in_order(terms_of(reduction.folds)) if x.kind == Kind.FOLD]
        _require(all(fold.detail.lanes < 2 for fold in inner), "a fold with lanes is in another")
        _verify_nest(reduction.loop, around)
