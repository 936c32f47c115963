"""Computing pending nodes: cut the graph, find each piece's plan, run it, and hand over results."""

from collections.abc import Sequence
from contextlib import suppress

from lazyt.codegen.llvm_lock import uninterrupted
from lazyt.ir import graph
from lazyt.ir.graph import Buffer, Node
from lazyt.runtime.activity import LISTENERS, Activity, during
from lazyt.runtime.counters import COUNTERS
from lazyt.runtime.execution.memory import Memory
from lazyt.runtime.execution.plan import Binding, Fault, Plan
from lazyt.runtime.lock import LOCK
from lazyt.runtime.planning import families, shortcuts
from lazyt.runtime.planning.pieces import pieces
from lazyt.runtime.planning.recording import Choice, flatten, is_fallible

__all__ = ["LOCK", "realize", "realize_in_place", "realize_unasked", "uninterrupted"]


def realize(
    roots: Sequence[Node], leaves_last: bool = False, undoes: Sequence[Node] | None = None
) -> None:
    """Turn each node into a Buffer with a Memory of its own, or else all but the last piece.

    A failure undoes the writes that depend on it, on the way to `undoes` or else to the roots.
    """
    with LOCK:
        COUNTERS.realisations += 1
        at_once = None if LISTENERS else shortcuts.take
        if at_once and roots and not leaves_last and at_once(roots):
            return
        with during(Activity.REALISING, roots):
            for family, outlook, nodes, numbers, earlier in pieces(roots, leaves_last, at_once):
                plan, binding = family.plan(outlook.choice, numbers)
                _run(plan, binding, nodes, roots if undoes is None else undoes)
                shortcuts.note_run(plan, outlook, family)
                for position in outlook.passed_over:
                    nodes[position].fused_by = family
                for each in earlier and set(earlier):
                    each.regrets += 1


def realize_unasked(node: Node) -> None:
    """If it fails, it stays pending, and raises when its owner asks for it."""
    with suppress(Exception):
        realize([node], undoes=())


def realize_in_place(write: Node) -> None:
    """Run a chain of writes in the very memory of the Buffer at its bottom."""
    with LOCK, during(Activity.REALISING, [write]):
        bottom, operands = write, list[Node]()
        while bottom.inputs:
            operands += bottom.inputs[1:]
            bottom = bottom.inputs[0]
        realize(operands, leaves_last=True, undoes=[write])  # no cut may fall within the chain
        nodes, key, numbers, _ = flatten([write])
        if fallible := list(filter(is_fallible, nodes)):
            realize(fallible, undoes=[write])
            nodes, key, numbers, _ = flatten([write])
        family = families.known(key) or families.add(key, nodes)
        plan, binding = family.plan(Choice((0,), (nodes.index(bottom),)), numbers)
        with uninterrupted():
            _run(plan, binding, nodes, [write])
            if write.data is not bottom.data:  # all was replaced, so the plan had no use for it
                size = (write.nbytes,)
                bottom.data.array(size, "u1")[...] = write.data.array(size, "u1")


def _run(plan: Plan, binding: Binding, nodes: list[Node], goals: Sequence[Node]) -> None:
    memories = [nodes[position].data for position in plan.inputs]
    for memory in memories:
        if memory.verify:
            try:
                memory.verify()
            except RuntimeError:
                _undo_writes(goals, nodes[plan.inputs[memories.index(memory)]])
                raise
    scalars = [nodes[position].data for position in plan.scalars]
    codes: list[int] = []
    try:
        if LISTENERS:
            with during(Activity.RUNNING, (plan, nodes)), uninterrupted():
                plan.run(memories, scalars, binding, nodes, codes)
        else:
            plan.run(memories, scalars, binding, nodes, codes)
        _hand_over(plan, nodes, memories)
    except Fault as fault:
        culprit = nodes[fault.position]
        _undo_writes(goals, culprit)
        if culprit.data is None:
            raise fault.__cause__ from None  # type: ignore[misc]
        raise culprit.data.exception(fault.__cause__) from None
    except BaseException:
        if plan.choice.donated and codes == plan.success:  # or a write would be done yet pending
            _hand_over(plan, nodes, memories)
        raise


def _hand_over(plan: Plan, nodes: list[Node], memories: list[Memory]) -> None:
    for position, number in plan.results:
        node = nodes[position]
        op = Buffer(node.op.shape, node.op.dtype)
        node.data, node.op, node.inputs, node.depth = memories[number], op, (), 0


def _undo_writes(roots: Sequence[Node], culprit: Node) -> None:
    """Each in-place write that depends on the culprit leaves its target as it was."""
    spoilt = {culprit}
    for node in graph.topological(roots):
        if spoilt.isdisjoint(node.inputs):
            continue
        if node.data is graph.IN_PLACE and node.inputs[0] not in spoilt:
            unchanged = graph.Map(node.shape, node.dtype, "copy")
            node.op, node.inputs, node.data = unchanged, node.inputs[:1], None
        else:
            spoilt.add(node)
