"""Freeing the buffers that only pending values still hold, by computing those values.

    means.append(x.mean());  x = next(batches)      each mean retains a whole batch

As with a garbage collector, nothing is counted on the way. Once memory has grown by
`memory.GROWTH`, a census looks at every tensor there is.
"""

import gc
from typing import Any

from lazyt.ir import graph
from lazyt.ir.graph import Node
from lazyt.runtime import engine
from lazyt.runtime.execution import memory
from lazyt.runtime.execution.memory import POOL
from lazyt.runtime.planning import cuts

TOLERATED_BYTES = 32 << 20
_FEW = 4  # so few are an expression's inputs, however large, rather than a loop's leavings

HOLDERS: dict[type, str] = {}  # the classes that own a node, each with its attribute


def is_due() -> bool:
    return POOL.live + POOL.borrowed > POOL.low + memory.GROWTH


def take() -> None:
    with engine.LOCK:
        POOL.low, POOL.margin = POOL.live + POOL.borrowed, min(memory.STEP, memory.GROWTH)
        for node in _worth_computing():
            engine.realize_unasked(node.pop())


def _worth_computing() -> list[list[Node]]:
    """In the order of the program. Each is in a list, so that it can be let go of."""
    holders: list[Any] = [thing for thing in gc.get_objects() if type(thing) in HOLDERS]
    owned = set(filter(None, [getattr(each, HOLDERS[type(each)], None) for each in holders]))
    pairs = set(filter(graph.is_pairwise, owned))  # storing one would change the order of its sums
    wanted = {node for node in owned - pairs if node.inputs}.union(cuts.to_store(list(pairs)))
    pending = sorted(wanted, key=lambda node: node.serial)
    retained: dict[Node, int] = {}  # bytes, some of them counted twice
    leavings = []
    for node in graph.topological(pending):
        if type(node.op) is graph.Buffer and node not in owned:
            leavings.append(node.nbytes)
            retained[node] = node.nbytes
        else:
            retained[node] = min(sum([retained[source] for source in node.inputs]), 1 << 62)
    if len(leavings) <= _FEW or sum(leavings) <= TOLERATED_BYTES:
        return []
    return [[node] for node in pending if node.nbytes <= min(retained[node], sum(leavings))]
