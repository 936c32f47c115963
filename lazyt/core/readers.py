"""Computing small results early, because of the large values that they keep alive.

    cache[t] = x;  out.append(cache.mean(0))      the next write would have to copy the cache
    u = step(u);   out.append(u.sum())            each u would stay in memory

Nodes don't know their readers. So once a write has had to copy, or memory has grown, the results
of calls other than elementwise ones are noted for a while.
"""

import weakref
from collections import Counter
from collections.abc import Sequence

from lazyt.ir.graph import Buffer, Node
from lazyt.runtime import engine
from lazyt.runtime.planning import cuts
from lazyt.runtime.planning.ownership import SMALL_SHARE

LOOKS = 8  # that may find nothing, before a storage stops looking
SMALLEST_BYTES = 4 << 10  # of a storage; a smaller one is sooner copied
_NOTES_FOR_A_WRITE, _NOTES_FOR_GROWTH = 64, 1024
_MOST_NODES = 24  # of a graph that is all but computed
_MANY = 8  # results of one kind, which are then a loop's

_latest: list[weakref.ref[Node]] = []
room = 0  # for notes; whoever makes a tensor asks this first


def note(node: Node) -> None:
    global room
    room = max(room - 1, 0)
    _latest.append(weakref.ref(node))


def release(buffer: Node, operands: Sequence[Node]) -> bool:
    """Compute its small readers, unless a write's operands need them. Says if there were any."""
    global room
    room, found, most_bytes = _NOTES_FOR_A_WRITE, False, buffer.nbytes // 2
    del _latest[:-_NOTES_FOR_A_WRITE]
    for reference in _latest[::-1]:  # so that one run serves a chain of them
        if not (node := reference()):
            continue
        if node.serial < buffer.serial:
            break
        is_worth_it = node.nbytes <= most_bytes and cuts.may_be_stored(node)
        if is_worth_it and _reaches([node], buffer) and not _reaches(operands, node):
            engine.realize_unasked(node)
            found = True
    return found


def release_leavings() -> None:
    """Compute a loop's results that are a few steps from far larger buffers."""
    global room
    room, noted, _latest[:] = _NOTES_FOR_GROWTH, _latest.copy(), []
    small = [node for reference in noted if (node := reference()) and _retains_much(node)]
    kinds = Counter([node.op.form for node in small])
    for node in [node for node in small if kinds[node.op.form] >= _MANY]:
        engine.realize_unasked(node)


def _retains_much(root: Node) -> bool:
    nodes = [root]
    for node in nodes:  # which grows
        nodes += node.inputs
        if len(nodes) > _MOST_NODES:
            return False
    least = SMALL_SHARE * root.nbytes
    is_large = any([type(node.op) is Buffer and node.nbytes > least for node in nodes])
    return is_large and cuts.may_be_stored(root)


def _reaches(roots: Sequence[Node], goal: Node) -> bool:
    """What is older than the goal cannot, so the walk stays within a step of the loop."""
    waiting, seen = list(roots), set(roots)
    for node in waiting:  # which grows
        if node is goal:
            return True
        for source in node.inputs:
            if source.serial >= goal.serial and source not in seen:
                seen.add(source)
                waiting.append(source)
    return False
