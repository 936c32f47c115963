"""The passes, in order. What they make depends on their arguments alone."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from lazyt.ir import graph
from lazyt.ir.graph import Node, build
from lazyt.ir.loops import Kernel, Step
from lazyt.ir.loops.stages import Array
from lazyt.passes.analysis import costs
from lazyt.passes.fusion.fuse import fuse
from lazyt.passes.fusion.place_writes import place_writes
from lazyt.passes.fusion.separate_terms import separate_terms
from lazyt.passes.fusion.split_reductions import split_reductions
from lazyt.passes.fusion.tile import tile
from lazyt.passes.graph.expand_calls import expand_calls
from lazyt.passes.graph.fix_order import fix_order
from lazyt.passes.graph.fold_views import fold_views
from lazyt.passes.graph.pack_products import pack_products
from lazyt.passes.graph.retype_masks import retype_masks
from lazyt.passes.graph.simplify import simplify
from lazyt.passes.graph.split_complex import split_complex
from lazyt.passes.graph.split_scans import split_scans
from lazyt.passes.graph.split_scatters import split_scatters
from lazyt.passes.graph.unshape_results import unshape_results
from lazyt.passes.schedule.hint_caches import hint_caches
from lazyt.passes.schedule.jam import jam
from lazyt.passes.schedule.parallelise import parallelise
from lazyt.passes.schedule.partition import partition
from lazyt.passes.schedule.plan_memory import Placement, plan_memory
from lazyt.passes.schedule.prefetch import prefetch
from lazyt.passes.schedule.shape_loops import shape_loops
from lazyt.passes.schedule.vectorise import vectorise
from lazyt.target import Target

Watch = Callable[[str, list[Any]], None]  # is shown each pass's name, and the program after it

FOLDING = [
    expand_calls,
    split_scans,
    split_scatters,
    retype_masks,
    fix_order,
    split_complex,
    simplify,
    fold_views,
    simplify,
]
PACKING = [pack_products, fold_views, unshape_results]
GROUPING = [separate_terms, split_reductions, tile]
SCHEDULING = [shape_loops, vectorise, jam, parallelise, hint_caches, prefetch, partition]


class Lowered(NamedTuple):
    steps: list[Step]
    results: list[Array]  # of each root
    arrays: dict[Node, Array]  # of each node of the folded graph that is in memory
    roots: list[Node]  # of the folded graph
    placement: Placement

    def general_cycles(self, target: Target) -> list[int]:
        """Of each stage that a plan for exact sizes would run better."""
        kernels = [step for step in self.steps if isinstance(step, Kernel)]
        general = [s for kernel in kernels for s in kernel.schedules if s.stage.is_general]
        return [costs.general_cycles(schedule, target) for schedule in general]


def _unwatched(name: str, program: list[Any]) -> None:
    pass


def fold(roots: list[Node], target: Target, watch: Watch = _unwatched) -> list[Node]:
    """Graph to graph."""
    return _run(FOLDING, roots, target, watch)


def lower(
    roots: list[Node], donated: Collection[int], target: Target, watch: Watch = _unwatched
) -> Lowered:
    """Graph to loops. The data of each Buffer, Const and check is its position in the recording."""
    roots = _with_own_memory(_run(FOLDING + PACKING, roots, target, watch))
    stages, arrays = fuse(roots, target)
    watch(fuse.__name__, stages)
    results = [arrays[root] for root in roots]
    steps = place_writes(_run(GROUPING, stages, target, watch), results, donated)
    watch(place_writes.__name__, steps)
    steps, placement = plan_memory(_run(SCHEDULING, steps, target, watch), results)
    watch(plan_memory.__name__, steps)
    return Lowered(steps, results, arrays, roots, placement)


def _run(passes: list[Any], program: list[Any], target: Target, watch: Watch) -> list[Any]:
    for each in passes:
        program = each(program, target)
        watch(each.__name__, program)
    return program


def _with_own_memory(roots: list[Node]) -> list[Node]:
    """Copy each root that has turned out to be an input, a part of a value, or another root."""
    owners: dict[Node, Node] = {}
    for root in roots:
        home = root.inputs[0] if _is_whole_call(root) else root
        if home in owners or isinstance(home.op, graph.Buffer | graph.Reinterpret):
            copy = graph.derive(build.apply("copy", root), root)
            owners[copy] = copy
        else:
            owners[home] = root
    return list(owners.values())


def _is_whole_call(node: Node) -> bool:
    is_result = isinstance(node.op, graph.Reinterpret) and isinstance(node.inputs[0].op, graph.Call)
    return is_result and node.nbytes == node.inputs[0].nbytes
