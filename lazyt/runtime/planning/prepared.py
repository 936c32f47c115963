"""A graph that is cut once and then run on many inputs, as `jit` and the torch backend do."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from lazyt.ir import graph
from lazyt.ir.graph import Node
from lazyt.runtime.activity import LISTENERS, Activity, during
from lazyt.runtime.counters import COUNTERS
from lazyt.runtime.execution.memory import Memory
from lazyt.runtime.execution.plan import Fault, Plan
from lazyt.runtime.planning.families import Family
from lazyt.runtime.planning.pieces import pieces
from lazyt.runtime.planning.recording import Choice, Numbers, flatten, twins


class Rehearsed(NamedTuple):
    family: Family
    choice: Choice
    numbers: Numbers
    places: list[int]  # the position in the whole graph of each of its nodes


def rehearse(nodes: Sequence[Node], roots: int, held: Collection[int]) -> Iterator[Rehearsed]:
    """The pieces in which the engine would compute a flattened graph. This changes nothing."""
    copies = twins(nodes, [node.op for node in nodes])
    for position, node in enumerate(nodes):
        copies[position].data, copies[position].fused_by = None, node.fused_by
    goals, _holders = copies[:roots], [copies[position] for position in held]
    del copies
    for family, outlook, piece, numbers, _ in pieces(goals):
        yield Rehearsed(family, outlook.choice, numbers, [twin.origin for twin in piece])
        for position in outlook.choice.kept:
            op = graph.Buffer(piece[position].shape, piece[position].dtype)
            piece[position].op, piece[position].inputs, piece[position].depth = op, (), 0


class _Part:
    def __init__(self, piece: Rehearsed, nodes: Sequence[Node]) -> None:
        self.family, self.choice, self.numbers, self.places = piece
        self.nodes = [nodes[place] for place in self.places]
        ops = [type(node.op) for node in self.family.structure.nodes]
        self.inputs = [p for p, op in zip(self.places, ops, strict=True) if op is graph.Buffer]
        self.scalars = [p for p, op in zip(self.places, ops, strict=True) if op is graph.Const]
        self.last_to_read: list[int] = []
        self.exact: Plan | None = None


class Prepared:
    """`inputs` are the Buffers and Consts that each run gives; the others keep their own data.

    The roots are distinct and pending. The memory of the `donated` inputs may be overwritten.
    If it `is_lasting`, it will run often enough to repay an exact plan for each piece.
    """

    def __init__(
        self,
        roots: Sequence[Node],
        inputs: Sequence[Node],
        donated: Collection[Node] = (),
        is_lasting: bool = False,
    ) -> None:
        self._is_lasting = is_lasting
        nodes = flatten(roots)[0] if roots else []
        positions = {node: position for position, node in enumerate(nodes)}
        held = [p for p, node in enumerate(nodes) if not node.inputs and node not in donated]
        self._parts = [_Part(piece, nodes) for piece in rehearse(nodes, len(roots), held)]
        self._roots = len(roots)
        self._places = [positions.get(node, len(nodes)) for node in inputs]
        self._data: list[Any] = [None if node.inputs else node.data for node in nodes] + [None]
        last_readers = {place: part for part in self._parts for place in part.inputs}
        for place, part in last_readers.items():
            if place >= len(roots) and part is not self._parts[-1]:
                part.last_to_read.append(place)

    def run(self, inputs: Sequence[Any]) -> list[Memory]:
        """The memory of each root. A failed check raises its error. The caller holds `LOCK`."""
        COUNTERS.realisations += 1
        data = self._data.copy()
        for place, given in zip(self._places, inputs, strict=False):
            data[place] = given
        for part in self._parts:
            if plan := part.exact:
                binding = plan.binding
            else:
                plan, binding = part.family.plan(part.choice, part.numbers, self._is_lasting)
                part.exact = plan if plan.is_exact else None
            memories, scalars = [data[p] for p in part.inputs], [data[p] for p in part.scalars]
            try:
                if LISTENERS:
                    with during(Activity.RUNNING, (plan, part.nodes)):
                        plan.run(memories, scalars, binding, part.nodes, [])
                else:
                    plan.run(memories, scalars, binding, part.nodes, [])
            except Fault as fault:
                site, cause = part.nodes[fault.position].data, fault.__cause__
                raise site.exception(cause) if site else cause from None  # type: ignore[misc]
            for position, number in plan.results:
                data[part.places[position]] = memories[number]
            for place in part.last_to_read:
                data[place] = None
        return data[: self._roots]
