"""Rough costs, which the passes compare. They need only be right about which choice is better.

An open size counts at its typical value, so no estimate adds a guard to the plan.
"""

from collections.abc import Container, Iterable, Sequence
from math import ceil, prod

from lazyt.ir.index import Bending, Index, Var
from lazyt.ir.loops import Schedule
from lazyt.ir.loops.stages import (
    Array,
    Kind,
    Role,
    Stage,
    Value,
    in_order,
    sibling_folds,
    terms_of,
)
from lazyt.ir.scalar_ops import SCALAR_OPS
from lazyt.ir.symbolic import UNBOUNDED, least, typical, typical_size
from lazyt.target import SHUFFLED_STRIDE, Target

FREE = frozenset({Kind.SCALAR, Kind.LITERAL, Kind.AFTER, Kind.FOLD})
ACCESSES = frozenset({Kind.LOAD, Kind.STORE})
PAD_BENDS = frozenset({Bending.CLAMP, Bending.MIRROR, Bending.MOD})


def trips(loops: Iterable[Var]) -> int:
    return typical_size(var.extent for var in loops)


def power_of_two(at_most: float) -> int:
    return 1 << max(int(at_most).bit_length() - 1, 0)


def native_lanes(sinks: Sequence[Value], var: Var, target: Target) -> int:
    """How many of the widest values that vary along the loop fit a register."""
    values = [value for value in in_order(sinks) if var in value.variables]
    sizes = [v.dtype.itemsize for v in values if v.kind not in (Kind.INDEX, Kind.FOLD, Kind.STORE)]
    return target.vector_bytes // max(sizes, default=4)


def _fold_extents(fold: Value) -> list[int]:
    """The first loop may cover only a block."""
    first, *others = fold.detail.loops
    steps = fold.indices[0].terms[0][1] if fold.indices[0].terms else first.extent
    return [steps, *[var.extent for var in others]]


def fold_trips(fold: Value) -> int:
    return typical_size(_fold_extents(fold))


def cost_of(value: Value) -> float:
    if value.kind in SCALAR_OPS:
        return SCALAR_OPS[value.kind].cost
    return 0 if value.kind in FREE else 4 if value.kind == Kind.SCAN else 1


def instructions(sinks: Sequence[Value]) -> int:
    """How many it takes to compute the sinks once, their folds included."""
    return typical(_instructions(sinks))


def _instructions(sinks: Sequence[Value]) -> int:
    total = ceil(sum(cost_of(value) for value in in_order(sinks, into_folds=False)))
    for folds in sibling_folds(sinks):
        # A product's loads are shared by a whole tile of registers.
        each = 1 if folds[0].detail.is_product else _instructions(terms_of(folds)) + len(folds)
        total += each * prod(_fold_extents(folds[0]))
    return total


def work(stage: Stage) -> float:
    return instructions(stage.stores) * trips(stage.loops)


def cycles_per_point(stage: Stage, target: Target) -> float:
    return instructions(stage.stores) / _instructions_per_cycle(stage, target)


def cycles(stage: Stage, target: Target) -> int:
    """Of the whole stage. In a general plan this is a formula, which each run works out."""
    total = _instructions(stage.stores) * prod(var.extent for var in stage.loops)
    speed, bytes_per_cycle = _instructions_per_cycle(stage, target), target.tuning.bytes_per_cycle
    return (total * bytes_per_cycle + touched_bytes(stage) * speed) // (speed * bytes_per_cycle)


def general_cycles(schedule: Schedule, target: Target) -> int:
    """Like `cycles`, but a loop that turns out too short for its vectors has none."""
    total, stage = cycles(schedule.stage, target), schedule.stage
    for var, lanes in schedule.lanes.items():
        if var.is_open:
            is_short = least(1, (lanes - 1) // var.extent)
            return total + total * is_short * (native_lanes(stage.stores, var, target) - 1)
    has_lanes = schedule.lanes or any(fold.detail.lanes > 1 for fold in stage.of_kind(Kind.FOLD))
    return total if has_lanes else total * _instructions_per_cycle(stage, target) // 2


def touched_bytes(stage: Stage, roles: Container[Role] = tuple(Role)) -> int:
    """That it reads and writes of such arrays, each element once."""
    found: dict[Array, int] = {}
    for access in stage.of_kind(Kind.LOAD) + stage.stores:
        array = access.detail
        nbytes = prod(var.extent for var in access.variables) * array.dtype.itemsize
        nbytes = min(nbytes, array.nbytes, key=typical)
        found[array] = max(found.get(array, 0), nbytes, key=typical)
    return sum(nbytes for array, nbytes in found.items() if array.role in roles)


def _instructions_per_cycle(stage: Stage, target: Target) -> int:
    itemsize = max(array.dtype.itemsize for array in stage.inputs or stage.outputs)
    return 2 * target.vector_bytes // itemsize


def inner_stride(address: Index, var: Var) -> int | None:
    """The address's stride along `var`, away from any border."""
    stride = address.stride(var)
    if stride is not None:
        return stride
    wraps = [b for b in address.bends() if b.kind is Bending.MOD and var in b.variables]
    if any(typical(bend.inner.high) > 4 * typical(bend.argument) for bend in wraps):
        return None
    return address.straightened(PAD_BENDS).stride(var)


def turned_loop(address: Index, loops: Sequence[Var], vector: Var) -> Var | None:
    """The loop along which a load is contiguous, if its lanes lie far apart."""
    if abs(inner_stride(address, vector) or 0) <= SHUFFLED_STRIDE:
        return None
    return next((var for var in loops if inner_stride(address, var) in (1, -1)), None)


def distance(address: Index, var: Var) -> int:
    """Roughly how far the address moves with each step of `var`. An irregular step is far."""
    step = inner_stride(address, var) or address.step(var)
    return UNBOUNDED if step is None else abs(typical(step))


def address_of(access: Value) -> Index:
    return access.detail.address(access.indices)
