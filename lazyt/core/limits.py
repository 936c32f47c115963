"""Bounded laziness: a pending graph runs by itself when it is too deep or retains too much.

Recording pays one comparison for this. Whoever gives a tensor a new node does

    if node.depth > limits.depth_limit:
        limits.settle(node)

Eager mode and growing memory lower the limit, which sends the next node down that slow path.
"""

from operator import attrgetter

from lazyt import settings
from lazyt.core import census, observer, readers
from lazyt.core.scopes import Mode, Scope
from lazyt.ir.graph import Node
from lazyt.runtime import engine
from lazyt.runtime.counters import COUNTERS
from lazyt.runtime.execution import memory
from lazyt.runtime.execution.memory import POOL
from lazyt.runtime.planning import cuts, ownership

MAX_DEPTH = 320
WATCHED_DEPTH = 32  # the limit while memory grows, for a graph that is the cause
_MANY_LEAVINGS, _MOST_FALSE_ALARMS = 8, 64

_serial = attrgetter("serial")
_was_truly_deep = False  # if so, the next deep graph is likely to be too, and is not measured
_patience = 0  # while there is some, the limit is WATCHED_DEPTH
_always_eager = settings.eager()
_eager = Mode(lambda: _update_limit())
_unbounded = Mode()
UNBOUNDED_SCOPES = _unbounded.scopes  # true if any thread has one; quick to ask
depth_limit = -1 if _always_eager else MAX_DEPTH


def eager() -> Scope:
    """Run each op of this thread at once, as its own kernel."""
    return _eager.scope()


def unbounded() -> Scope:
    """Let nothing that this thread records run by itself: its inputs may have no memory yet."""
    return _unbounded.scope()


def is_eager() -> bool:
    return _always_eager or _eager.is_on()


def must_wait() -> bool:
    """Whether this thread is recording a graph that is to be run later, and many times."""
    if observer.active and (watcher := observer.current()) and watcher.defers():
        return True
    return bool(_unbounded.scopes) and _unbounded.is_on()


def settle(node: Node) -> None:
    """Realise a tensor's new node, or some of what lies beneath it, if it is time to."""
    if must_wait():
        return
    if depth_limit < 0:
        _update_limit()  # a scope ends without a word
        if is_eager():
            engine.realize([node])
        elif not (observer.active or _unbounded.scopes):
            _note_growth()
    if node.depth > MAX_DEPTH:
        with engine.LOCK:
            _shorten(node)
    elif node.depth > depth_limit == WATCHED_DEPTH and cuts.may_be_stored(node):
        with engine.LOCK:
            if _true_depth(node) <= WATCHED_DEPTH:
                _set_patience(_patience - 1)
            elif _run_if_hoarding(node):
                _watch()
            else:
                _set_patience(0)


def _note_growth() -> None:
    if POOL.live + POOL.borrowed > POOL.low + POOL.margin:
        with engine.LOCK:
            readers.release_leavings()
        if census.is_due():
            census.take()
        _watch()


def _watch() -> None:
    POOL.margin = min(POOL.live + POOL.borrowed - POOL.low + memory.STEP, memory.GROWTH)
    _set_patience(_MOST_FALSE_ALARMS)


def _set_patience(looks: int) -> None:
    global _patience
    _patience = looks
    _update_limit()


def _run_if_hoarding(node: Node) -> bool:
    """As a solver's `x = x + step * p` does, which keeps every `p` until `x` is asked for.

    While it goes on doing so, it is run at the same depth each time, and so by the same plan.
    """
    leavings = ownership.leavings(node)
    if len(leavings) < _MANY_LEAVINGS or sum(leavings) < max(memory.STEP // 4, node.nbytes):
        return False
    engine.realize_unasked(node)
    return not node.inputs


def _shorten(node: Node) -> None:
    global _was_truly_deep
    if not _was_truly_deep and _true_depth(node) <= MAX_DEPTH * 3 // 4:
        return
    launches = COUNTERS.launches
    engine.realize([node], leaves_last=True)
    _was_truly_deep = COUNTERS.launches > launches + 1
    # What is left may be deep, yet too light to be cut.
    is_deep = _true_depth(node) > MAX_DEPTH * (1 if cuts.may_be_stored(node) else 2)
    if is_deep and node.size <= cuts.HUGE_SIZE:
        engine.realize([node])


def _true_depth(root: Node) -> int:
    """A depth is too high once an ancestor has been realised. This corrects all of them."""
    pending, seen = [root], {root}
    for node in pending:  # which grows
        for source in node.inputs:
            if source.inputs and source not in seen:
                seen.add(source)
                pending.append(source)
    for node in sorted(pending, key=_serial):
        depth = -1
        for source in node.inputs:
            if source.depth > depth:
                depth = source.depth
        node.depth = depth + 1
    return root.depth


def _update_limit() -> None:
    global depth_limit
    deepest = WATCHED_DEPTH if _patience > 0 else MAX_DEPTH
    depth_limit = -1 if _always_eager or _eager.scopes else deepest
    if _eager.scopes:  # another thread may have opened one since that test
        depth_limit = -1


def _lower_limit() -> None:
    global depth_limit
    depth_limit = -1


POOL.alarm = _lower_limit
