"""A pending graph as a flat list.

A node's place in that list is its position. Plans speak of positions, not of nodes, so one plan
serves every graph of the same structure.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from lazyt.ir import graph
from lazyt.ir.graph import Node

Key = tuple[Any, ...]  # the number of roots, then each node's form and its inputs' positions
Numbers = tuple[tuple[int, ...], ...]  # of each node

WRITES = (graph.Update, graph.Scatter)  # of a part, so they gain from overwriting their input
MOVES = (graph.View, graph.Pad, graph.Reinterpret)  # these compute nothing


def flatten(roots: Sequence[Node]) -> tuple[list[Node], Key, Numbers, list[Any]]:
    """The nodes, roots first; their key and numbers; and the families that fused any before."""
    nodes = list(roots)
    positions = {nodes[0]: 0} if len(nodes) == 1 else {x: p for p, x in enumerate(nodes)}
    key: list[Any] = [len(nodes)]
    numbers, earlier = [], []
    for node in nodes:  # which grows
        op = node.op
        key.append(op.form)
        numbers.append(op.numbers)
        if node.inputs:
            if node.fused_by:
                earlier.append(node.fused_by)
            for source in node.inputs:
                if source in positions:
                    key.append(positions[source])
                else:  # the next position, so the key need not say which
                    positions[source] = len(nodes)
                    nodes.append(source)
                    key.append(None)
    return nodes, tuple(key), tuple(numbers), earlier


def twins(nodes: Sequence[Node], ops: Iterable[graph.Op]) -> list[Node]:
    """A copy of the graph with these ops. Each node's data and origin are its position."""
    positions = {node: position for position, node in enumerate(nodes)}
    copies = [Node(op, data=position) for position, op in enumerate(ops)]
    for node, twin in zip(nodes, copies, strict=True):
        twin.inputs = tuple([copies[positions[source]] for source in node.inputs])
        twin.origin, twin.depth, twin.serial = twin.data, node.depth, node.serial
    return copies


class Choice(NamedTuple):
    kept: tuple[int, ...]  # the nodes to leave in memory
    donated: tuple[int, ...]  # the buffers that may be overwritten


class Outlook(NamedTuple):
    """A Choice, and what it means for the values that something outside the graph may need."""

    choice: Choice
    optional: tuple[int, ...]  # kept to save computing them again; the latest first
    passed_over: tuple[int, ...]  # not kept
    spared: tuple[int, ...]  # buffers that a write must copy
    held: bytes  # for which it was made; empty if more than that decided it


class Structure:
    """A graph without its data. Its numbers are those of the first graph that had it."""

    def __init__(self, nodes: Sequence[Node], key: Key) -> None:
        self.key, self.roots = key, range(key[0])
        self.nodes = twins(nodes, [node.op for node in nodes])
        self.order = graph.topological(self.nodes[: key[0]])
        self.readers = [0] * len(nodes)
        for node in self.nodes:
            for source in node.inputs:
                self.readers[source.data] += 1
        self.writes = [node.data for node in self.order if isinstance(node.op, WRITES)]
        self.calls = [node.data for node in self.order if isinstance(node.op, graph.Call)]
        self.fallible = [node.data for node in self.order if self.writes and is_fallible(node)]
        self.first = self._first() if self.fallible else []

    @cached_property
    def fields(self) -> list[str]:
        """The name of the field that each of its numbers is in."""
        ops = {node.op.form: node.op for node in self.nodes}
        fields = {form: op.fields_of_numbers() for form, op in ops.items()}
        return [field for node in self.nodes for field in fields[node.op.form]]

    def _first(self) -> list[int]:
        """What must run apart, so that nothing fails once memory has been overwritten.

        If each write needs all that can fail, it is enough that `choose` stores that.
        """
        fallible = [self.nodes[position] for position in self.fallible]
        for node in graph.topological(fallible):
            if isinstance(node.op, WRITES):
                return [node.data]
        below = [set(graph.topological([self.nodes[position]])) for position in self.writes]
        return [] if all(nodes.issuperset(fallible) for nodes in below) else self.fallible

    def with_numbers(self, numbers: Iterable[int]) -> list[Node]:
        """The graph that the passes get."""
        remaining = iter(numbers)
        return twins(self.nodes, [node.op.with_numbers(remaining) for node in self.nodes])

    def choose(self, held: bytes, keeps: bool, barred: Collection[int]) -> Outlook:
        """`held` tells which nodes something outside the graph refers to.

        If it `keeps`, their values are stored, or else what they are made from, unless `barred`.
        """
        kept, optional, passed_over = {*self.roots, *self.calls}, [], []
        needed_later = {position for position, is_held in enumerate(held) if is_held}
        for node in reversed(self.order):
            position = node.data
            if position not in needed_later or position in kept:
                continue
            if isinstance(node.op, WRITES):  # or its input would have to outlive it
                kept.add(position)
            elif not computes(node) or position in barred:
                needed_later.update(source.data for source in node.inputs)
            elif keeps:
                optional.append(position)
            else:
                passed_over.append(position)
                needed_later.update(source.data for source in node.inputs)
        kept -= self._spent_calls(needed_later)
        below = [oldest(self.nodes[position]) for position in self.writes]
        buffers = sorted({node.data for node in below if type(node.op) is graph.Buffer})
        donated = tuple([position for position in buffers if position not in needed_later])
        spared = tuple([position for position in buffers if position in needed_later])
        choice = Choice(tuple(sorted(kept.union(optional, donated and self.fallible))), donated)
        return Outlook(choice, tuple(optional), tuple(passed_over), spared, held)

    def _spent_calls(self, needed_later: Collection[int]) -> set[int]:
        """Those whose one result is a root, which can then have their memory."""
        sources = [source for root in self.roots for source in self.nodes[root].inputs]
        calls = [x.data for x in sources if isinstance(x.op, graph.Call) and not x.op.results[1:]]
        return {p for p in calls if self.readers[p] == 1 and p not in (*needed_later, *self.roots)}


def is_fallible(node: Node) -> bool:
    op = node.op
    is_check = isinstance(op, graph.Map) and op.name == "check"
    return is_check or isinstance(op, graph.Call | graph.Checked)


def computes(node: Node) -> bool:
    """Whether there is work in it, and not just a view, a pad, a fill or a copy of a leaf."""
    if isinstance(node.op, MOVES) or not node.inputs:
        return False
    if not (isinstance(node.op, graph.Map) and node.op.name == "copy"):
        return True
    source = node.inputs[0]
    while isinstance(source.op, graph.Expand | graph.Reshape):
        source = source.inputs[0]
    return bool(source.inputs)


def oldest(node: Node) -> Node:
    """What lies under the write, which is the Buffer at the bottom of a chain of them."""
    while isinstance(node.op, (*WRITES, graph.Reinterpret, graph.Reshape)):
        node = node.inputs[0]
    return node
