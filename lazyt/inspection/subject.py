"""What is inspected: a graph without its data, and what the engine would keep and overwrite."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lazyt.core.tensor import Shell, Tensor
from lazyt.inspection import calls
from lazyt.ir import graph
from lazyt.ir.graph import Node
from lazyt.runtime.execution.plan import Plan
from lazyt.runtime.lock import LOCK
from lazyt.runtime.planning import fitting, ownership, prepared
from lazyt.runtime.planning.recording import (
    WRITES,
    Choice,
    Numbers,
    Structure,
    flatten,
    is_fallible,
    twins,
)

_CUT = "it ends one of the pieces of a long graph"
_CHECKED = "it is checked before anything is overwritten"
_HELD = "later code needs it again"


class Piece(NamedTuple):
    """The part of a graph that one plan computes."""

    structure: Structure
    choice: Choice
    numbers: Numbers
    places: Sequence[int]  # the position in the whole graph of each of its nodes

    @property
    def kept(self) -> list[int]:
        return [self.places[position] for position in self.choice.kept]


class Subject(NamedTuple):
    """It refers to none of the user's nodes, so holding one changes no plan and keeps no buffer."""

    nodes: Sequence[Node]  # each one's data is its position
    pieces: Sequence[Piece]
    scalars: Mapping[int, Any]  # the value of each Const
    by_products: Mapping[int, str]  # why a node that nobody asked for is kept
    tags: Sequence[Any] = ()  # of the call that made each node
    variables: Mapping[int, str] = {}  # the user's names for inputs and kept nodes

    @property
    def kept(self) -> list[Node]:
        return [self.nodes[p] for p in sorted(p for piece in self.pieces for p in piece.kept)]

    @property
    def roots(self) -> list[Node]:
        return [node for node in self.kept if node.data not in self.by_products]

    @property
    def by_product_bytes(self) -> int:
        """At their peak. A piece's result is let go once the next piece has run."""
        lent = {node.inputs[0].data for node in self.nodes if isinstance(node.op, WRITES)}
        nbytes = {p: 0 if p in lent else self.nodes[p].nbytes for p in self.by_products}
        passed_on = sorted(
            sum(nbytes[p] for p in piece.kept if self.by_products.get(p) is _CUT)
            for piece in self.pieces
        )
        return sum(nbytes.values()) - sum(passed_on[:-2])

    def tagged(self, tags: Sequence[calls.Tag | None], nodes: Sequence[Node]) -> "Subject":
        """With the user's words, from their own nodes and the `origin` of each."""
        named = [*self.names(), *self.by_products]
        theirs = [nodes[position] for position in named]
        found = zip(named, calls.variables([tags[p] for p in named], theirs), strict=True)
        variables = {position: name for position, name in found if name}
        return self._replace(tags=calls.completed(self.kept, tags), variables=variables)

    def names(self) -> dict[int, str]:
        """Of the inputs and results, by position, so that every stage calls them the same."""
        inputs = [node for node in graph.topological(self.roots) if type(node.op) is graph.Buffer]
        return {
            node.data: f"{role}{number}"
            for role, nodes in (("input", inputs), ("result", self.roots))
            for number, node in enumerate(nodes, 1)
        }


def of_tensors(caller: str, tensors: Sequence[Tensor]) -> Subject:
    tensors = [each._tensor if isinstance(each, Shell) else each for each in tensors]
    for tensor in tensors:
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{caller}(): expected tensors, not {type(tensor).__name__}")
    with LOCK:
        roots = list(dict.fromkeys(t._root() for t in tensors if not t.is_realized))
        if not roots:
            return Subject([], [], {}, {})
        nodes = flatten(roots)[0]
        pieces = [
            Piece(each.family.structure, *each[1:])
            for each in prepared.rehearse(nodes, len(roots), _held(nodes))
        ]
        by_products = {
            piece.places[position]: why_kept(piece.structure, position)
            for piece in pieces
            for position in piece.choice.kept
            if piece.places[position] >= len(roots)
        }
        subject = Subject(twins(nodes, [x.op for x in nodes]), pieces, _scalars(nodes), by_products)
        return subject.tagged([node.origin for node in nodes], nodes)


def of_run(plan: Plan, numbers: Numbers, nodes: Sequence[Node]) -> Subject:
    """One run of a plan, on these nodes. It has no tags yet."""
    structure, choice = plan.structure, plan.choice
    copies = structure.with_numbers(fitting.exact(numbers))
    calls_kept = [p for p in structure.calls if structure.readers[p] and p in choice.kept]
    made = dict.fromkeys(calls_kept, "a library made it")
    piece = Piece(structure, choice, numbers, range(len(copies)))
    return Subject(copies, [piece], _scalars(nodes), made)


def why_kept(structure: Structure, position: int) -> str:
    """Of a value that a plan leaves in memory, and that the user did not ask for."""
    if position not in structure.roots:
        return _HELD
    return _CHECKED if is_fallible(structure.nodes[position]) else _CUT


def _held(nodes: list[Node]) -> list[int]:
    """The positions of those that something outside the graph refers to."""
    readers = Counter([id(source) for node in nodes for source in node.inputs])
    thresholds = ownership.thresholds([readers[id(node)] for node in nodes])
    return [p for p, is_held in enumerate(ownership.held(nodes, thresholds)) if is_held]


def _scalars(nodes: Sequence[Node]) -> dict[int, Any]:
    return {p: node.data for p, node in enumerate(nodes) if type(node.op) is graph.Const}
