"""What is inspected: a graph without its data, and what the engine would keep and overwrite."""

import pickle
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from lazyt.core.tensor import Tensor
from lazyt.ir import graph
from lazyt.ir.graph import Node
from lazyt.passes import generalise
from lazyt.passes.pipeline import Lowered
from lazyt.runtime import engine, planner
from lazyt.runtime.recording import Choice, Structure

if TYPE_CHECKING:
    from lazyt.runtime.plan import Plan

_ENDS_A_PIECE = "a long chain of products is planned in pieces, and it ends one"


class Subject(NamedTuple):
    """It refers to none of the user's nodes, so holding one changes no plan and keeps no buffer."""

    nodes: Sequence[Node]  # each one's data is its position
    choice: Choice
    scalars: Mapping[int, Any]  # the value of each Const
    by_products: Mapping[int, str]  # why a node that nobody asked for is kept

    @property
    def roots(self) -> list[Node]:
        return [self.nodes[p] for p in self.choice.kept if p not in self.by_products]

    @property
    def by_product_bytes(self) -> int:
        """At their peak. A piece's result is let go once the next piece has run."""
        sizes = {p: self.nodes[p].nbytes for p in self.by_products}
        pieces = sorted(sizes[p] for p, why in self.by_products.items() if why == _ENDS_A_PIECE)
        return sum(sizes.values()) - sum(pieces[:-2])

    def names(self) -> dict[int, str]:
        """Of the inputs and results, by position, so that every stage calls them the same."""
        inputs = [node for node in graph.topological(self.roots) if type(node.op) is graph.Buffer]
        return {
            node.data: f"{role}{number}"
            for role, nodes in (("input", inputs), ("result", self.roots))
            for number, node in enumerate(nodes, 1)
        }


def of_tensors(caller: str, tensors: Sequence[Tensor]) -> Subject:
    for tensor in tensors:
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{caller}(): expected tensors, not {type(tensor).__name__}")
    with engine.LOCK:
        roots = list(dict.fromkeys(t._root() for t in tensors if not t.is_realized))
        if not roots:
            return Subject([], Choice((), ()), {}, {})
        nodes, plans, choice = engine.prepare(roots)
        scalars = {p: node.data for p, node in enumerate(nodes) if type(node.op) is graph.Const}
    reasons = dict.fromkeys(choice.kept, "later code needs it again")
    # The engine computes these in plans of their own, which comes to the same kernels.
    reasons |= dict.fromkeys(plans.structure.cuts, _ENDS_A_PIECE)
    if choice.donated:
        checked = "it is checked before anything is overwritten"
        reasons |= dict.fromkeys(plans.structure.fallible, checked)
    by_products = {p: reason for p, reason in reasons.items() if p >= len(roots)}
    choice = choice._replace(kept=tuple(sorted(reasons)))
    return Subject(plans.structure.nodes, choice, scalars, by_products)


def of_plan(plan: "Plan", scalars: Sequence[Any]) -> Subject:
    nodes, choice = plan.origin
    calls = {p: "a library made it" for p in choice.kept if type(nodes[p].op) is graph.Call}
    return Subject(nodes, choice, dict(zip(plan.scalars, scalars, strict=True)), calls)


def lower(subject: Subject) -> Lowered:
    """Run the passes on a copy of their history, so that later plans don't see these sizes."""
    with engine.LOCK:
        history = generalise._histories
        generalise._histories = pickle.loads(pickle.dumps(history))
        try:
            structure = Structure(list(subject.nodes), len(subject.nodes))
            return planner.lower(structure, subject.choice)
        finally:
            generalise._histories = history
