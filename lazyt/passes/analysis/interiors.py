"""Solve for the parts of a loop in which no pad or concat test can fire.

x[clamp(i - 1, 99)] + x[clamp(i + 1, 99)]  for i in 0..100     =>     1..99
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from lazyt.ir.index import Bending, Index, Var
from lazyt.ir.loops import stages
from lazyt.ir.loops.stages import Kind, Stage, Value
from lazyt.ir.symbolic import typical
from lazyt.passes.analysis import costs
from lazyt.target import Target


def clean_parts(sinks: Sequence[Value], var: Var, target: Target, shortest: int = 0) -> list[Var]:
    """The sizeable parts of the loop in which no pad or concat test depends on it.

    There are none if the whole loop is like that, or too little of it.
    """
    values, tuning = stages.in_order(sinks), target.tuning
    edges = [
        (index, v.kind == Kind.TEST) for v in values for index in v.indices if var in v.variables
    ]
    edges = [(index, is_test) for index, is_test in edges if is_test or any(index.bends())]
    shortest = shortest or max(2, typical(var.extent) // 16)
    parts, pending = list[Var](), [var]
    while pending and len(parts) + len(pending) < 8 * tuning.most_parts:
        part = pending.pop()
        narrowed = {(index.substitute({var: part.index}), is_test) for index, is_test in edges}
        turns = [turn for edge in narrowed for turn in _turns(*edge, part)]
        cuts = sorted({cut for turn in turns for cut in turn if part.low < cut <= part.high})
        if not turns:
            parts.append(part)
        elif cuts:
            pieces = pairwise([part.low, *cuts, part.high + 1])
            pending += [var.within(a, b) for a, b in pieces if typical(b - a) >= shortest]
    size = sum(map(costs.cost_of, values))
    parts.sort(key=lambda part: (-typical(part.extent), typical(part.low)))
    parts = parts[: max(1, min(tuning.most_parts, int(tuning.most_copied / (size + 1))))]
    if parts == [var] or 2 * sum(typical(part.extent) for part in parts) < typical(var.extent):
        return []
    return sorted(parts, key=lambda part: part.low)


def turned_part(stage: Stage, var: Var, target: Target) -> Var:
    """The loop, or its interior if only there a load's neighbours lie side by side."""
    bent = [x.indices[0] for x in stage.of_kind(Kind.LOAD) if x.indices[0].stride(var) is None]
    is_bent = any(costs.inner_stride(address, var) in (1, -1) for address in bent)
    if not is_bent or var.is_open or stage.of_kind(Kind.FOLD):
        return var
    parts = [part for part in clean_parts(stage.stores, var, target) if not part.is_open]
    return max(parts, key=lambda part: part.extent, default=var)


def _turns(index: Index, is_test: bool, var: Var) -> Iterator[list[int]]:
    """For each undecided test or bend that is linear in `var`, the values where it may change."""
    if is_test and index.low < 0 <= index.high and index.stride(var):
        yield _crossings(index, var, [0])
    for bend in index.bends():
        inner, n = bend.inner, bend.argument
        if not inner.stride(var):
            continue
        if bend.kind is Bending.CLAMP:
            yield _crossings(inner, var, [0, n + 1])
        elif bend.kind is Bending.MIRROR:
            yield _crossings(inner, var, [0])
        elif bend.kind is Bending.MOD and typical(inner.high) < 4 * typical(n):
            yield _crossings(inner, var, [k * n for k in (1, 2, 3) if k * n <= inner.high])


def _crossings(index: Index, var: Var, levels: Sequence[int]) -> list[int]:
    """The first values of `var` past each level, for either extreme of the other variables."""
    slope = index.factor_of(var)
    others = index + var.index * -slope
    gaps = [level - other for level in levels for other in (others.low, others.high)]
    return [-(-gap // slope) if slope > 0 else gap // slope + 1 for gap in gaps]
