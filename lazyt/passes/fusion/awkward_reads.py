"""Reads for whose sake `fuse` stores a node although that saves no work: inlined, it would lose its
vectors, or make its reader load lane by lane.

    (a * b.T).sum(1)            b.T is copied first, since a copy can transpose in registers
    x.amax(2).sum(0)            the maxima are taken along their own rows
    y[f(x)] += 1                f(x) is computed in vectors, which a scatter has none of
"""

from collections.abc import Sequence
from typing import NamedTuple

from lazyt.ir import graph
from lazyt.ir.graph import Node, build
from lazyt.ir.graph.lowered import IndexMap
from lazyt.ir.index import Index, Var, dot
from lazyt.ir.loops.stages import Stage
from lazyt.ir.symbolic import typical_size
from lazyt.passes.analysis import costs
from lazyt.passes.graph.fold_views import address_in, source_indices
from lazyt.target import SHUFFLED_STRIDE
from lazyt.target.tuning import Tuning


class Read(NamedTuple):
    stage: Stage
    has_lanes: bool  # whether one of the stage's folds keeps the vectors to itself
    at: Sequence[Index]
    loops: Sequence[Var]  # around it

    @property
    def is_in_fold(self) -> bool:
        return len(self.loops) > len(self.stage.loops)


def reason(node: Node, read: Read, cost: float, largest_input: int, tuning: Tuning) -> str | None:
    """`cost` is that of one element, and `largest_input` the size of what it is made from."""
    size = typical_size(node.shape)
    if 2 * costs.trips(read.loops) < size:  # most of it would be stored in vain
        return None
    is_large = size >= tuning.tuned_work
    if isinstance(node.op, IndexMap):
        return "it is read across its rows" if is_large and _is_gathered(node, read) else None
    if isinstance(node.op, graph.Reduce) and _is_indirect(read):
        terms = typical_size(node.inputs[0].shape)
        if min(terms, largest_input) >= max(tuning.least_summary * size, tuning.tuned_work):
            return "its reader's vectors would not follow its rows"
    if is_large and cost > tuning.scalar_cost and _is_scattered(read):
        return "a scatter would compute it without vectors"
    return None


def _is_gathered(view: Node, read: Read) -> bool:
    """A sum or a scan cannot transpose what it reads, nor can any stage through divisions."""
    source, (stage, has_lanes, at, loops) = view.inputs[0], read
    assert isinstance(view.op, IndexMap)
    address = address_in(source.shape, source_indices(view.op, (), at))
    if address.variables.isdisjoint(loops[-1:]):
        return False
    if costs.distance(address, loops[-1]) <= SHUFFLED_STRIDE:
        return False
    is_whole = typical_size(view.shape) == typical_size(source.shape)
    if read.is_in_fold:
        return is_whole and has_lanes
    if stage.ordered:
        return is_whole and loops[-1] not in stage.ordered
    can_turn_a_copy = costs.turned_loop(dot(at, build.dense_strides(view.shape)), loops, loops[-1])
    has_rows = any(costs.inner_stride(address, var) in (1, -1) for var in loops)
    return bool(can_turn_a_copy) and not has_rows


def _is_indirect(read: Read) -> bool:
    """Whether it is within a fold or a scan, or at places that come from data."""
    return read.is_in_fold or bool(read.stage.ordered) or any(i.has_lookups for i in read.at)


def _is_scattered(read: Read) -> bool:
    """Whether the ordered steps of a scatter take its elements one at a time."""
    stage, used = read.stage, frozenset().union(*[index.variables for index in read.at])
    innermost = [var for var in stage.loops if var in used][-1:]
    return not stage.ordered.isdisjoint(innermost) and isinstance(stage.nodes[0].op, graph.Scatter)
