"""Let a write happen in the memory of the value that it replaces, if nothing needs that again.

    new = update(old, row 3, v)     =>     old[3] = v                if old is free
                                           new = old;  new[3] = v    otherwise

A write that reads what it overwrites, such as `x[1:] = x[:-1]`, first computes its value aside.
It needs each write alone in its kernel, and leaves no store that another step of its loops reads.
"""

from collections.abc import Collection
from dataclasses import replace
from math import gcd, prod

from lazyt.ir.index import Index, Var, axes_of
from lazyt.ir.loops import Kernel, Step, stages
from lazyt.ir.loops.stages import Array, Kind, Rewriter, Role, Stage, Value
from lazyt.ir.symbolic import equal, is_open
from lazyt.passes.analysis import costs, regions


def place_writes(steps: list[Step], results: list[Array], donated: Collection[int]) -> list[Step]:
    """`donated` are the positions of inputs that nothing will need afterwards."""
    last_use = {array.home()[0]: k for k, step in enumerate(steps) for array in _reads(step)}
    last_use |= dict.fromkeys([array.home()[0] for array in results], len(steps))
    last_check = max(
        [k for k, step in enumerate(steps) if donated and _has_check(step)], default=-1
    )
    placed: list[Step] = []
    for moment, step in enumerate(steps):
        if not (isinstance(step, Kernel) and (old := step.stages[-1].overwrites)):
            placed.append(step)
            continue
        (stage,), (*_, new), (home, _) = step.stages, step.outputs, old.home()
        may_fail = moment <= last_check  # and then the inputs must be as they were
        is_ours = home.role is not Role.INPUT or (home.position in donated and not may_fail)
        if is_ours and last_use[home] == moment and equal(home.nbytes, old.nbytes):
            parts = [stage] if home.is_blank else _with_reads_set_aside(stage, home)
            placed += map(regions.one_tile, parts)
            new.parent, last_use[home] = old, last_use.get(new, moment)
        else:
            placed += [regions.one_tile(_copy(old, new)), step]
    return placed


def _has_check(step: Step) -> bool:
    return isinstance(step, Kernel) and any(stage.of_kind(Kind.CHECK) for stage in step.stages)


def _reads(step: Step) -> list[Array]:
    old = step.stages[-1].overwrites if isinstance(step, Kernel) else None
    return [*step.inputs, old] if old else step.inputs


def _copy(old: Array, new: Array) -> Stage:
    loops, at = axes_of([prod(old.shape)])
    reason = "the value from before a write is still needed"
    return Stage(loops, [stages.store(new, at, stages.load(old, at))], reason)


def _with_reads_set_aside(stage: Stage, home: Array) -> list[Stage]:
    """Whatever reads elements that the stage overwrites moves to a stage before it.

    A value that leaves out some loops, such as the pivot's row, is saved by itself: that is less.
    """
    (store,), everything = stage.stores, frozenset(stage.loops)
    values = stages.in_order([store])
    unsafe: set[Value] = set()
    stays: set[Value] = {store}  # the store, and what combines with the element that it replaces
    saved: list[Value] = []
    for value in values if stage.loops else ():  # one element is read before it is written
        is_replaced = value.kind == Kind.LOAD and value.detail is store.detail
        if is_replaced or not stays.isdisjoint(value.sources):
            stays.add(value)
        elif not unsafe.isdisjoint(value.sources) or _collides(value, store, home):
            saved.append(value) if value.variables < everything else unsafe.add(value)
    edge = [source for value in values if value in stays for source in value.sources]
    if not unsafe.isdisjoint(edge):
        tainted = set(saved) | unsafe
        tainted.update(value for value in values if not tainted.isdisjoint(value.sources))
        saved = [value for value in dict.fromkeys(edge) if value in tainted - stays]
    asides: dict[tuple[Var, ...], Stage] = {}
    instead = {}
    for value in saved:
        loops = tuple([var for var in stage.loops if var in value.variables])
        array, at = Array(tuple(v.extent for v in loops), value.dtype), [v.index for v in loops]
        fresh = Stage(list(loops), [], "a write reads what it overwrites", stage.nodes[:-1])
        asides.setdefault(loops, fresh).stores.append(stages.store(array, at, value))
        instead[value] = stages.load(array, at)
    if not asides:
        return [stage]
    nodes = stage.nodes[-1:] if unsafe else stage.nodes
    stores = Rewriter().copy(stage.stores, instead=instead)
    return [*asides.values(), replace(stage, stores=stores, nodes=nodes)]


def _collides(value: Value, store: Value, home: Array) -> bool:
    if value.kind != Kind.LOAD or value.detail.home()[0] is not home:
        return False
    if value.dtype.itemsize != store.dtype.itemsize or value.detail.home()[1]:
        return True
    read, written = costs.address_of(value), costs.address_of(store)
    if read == written and not written.has_lookups:  # its own element
        return False
    return not (_interleave(read, written) or read.high < written.low or written.high < read.low)


def _interleave(a: Index, b: Index) -> bool:
    """Whether they differ by what no steps add up to, as two columns of a matrix do."""
    factors = [factor for index in (a, b) for _, factor in index.terms]
    unit = factors[0] if factors and len(set(factors)) == 1 else 0
    if not is_open(*factors):
        unit = gcd(*factors)
    return unit not in (0, 1) and (a.constant - b.constant) % abs(unit) > 0
