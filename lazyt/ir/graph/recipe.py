"""A few nodes' worth of steps, kept so that they can be recorded again on other operands."""

from collections.abc import Iterator, Sequence

from lazyt.ir import graph
from lazyt.ir.graph import Node, Op

MOST_INLINED = 2  # so few steps are recorded as they are, and more as one Composite


class Recipe:
    """How `result` is made from the operands."""

    __slots__ = ("constants", "result", "steps")

    def __init__(self, operands: Sequence[Node], result: Node) -> None:
        others = [node for node in graph.topological([result]) if node not in operands]
        is_long = len([node for node in others if node.inputs]) > MOST_INLINED
        shared = (graph.Const,) if is_long else (graph.Const, graph.Literal)
        self.constants = [node for node in others if type(node.op) in shared]
        made = [node for node in others if type(node.op) not in shared]
        assert not [node for node in made if node.data is not None or type(node.op) is graph.Call]
        given = [*operands, *self.constants]
        place_of = {node: place for place, node in enumerate(given + made)}.__getitem__
        sources = tuple([tuple(map(place_of, node.inputs)) for node in made])
        ops = tuple([node.op for node in made])
        self.steps: list[tuple[Op, tuple[int, ...]]]  # each with the places of its inputs
        if is_long:
            self.steps = [(graph.Composite.of(ops, sources), tuple(range(len(given))))]
            self.result = len(given)
        else:
            self.steps, self.result = list(zip(ops, sources, strict=True)), place_of(result)

    def follow(self, nodes: list[Node]) -> Node:
        nodes += self.constants
        for op, sources in self.steps:
            inputs: tuple[Node, ...] = ()
            depth = 0
            for place in sources:
                source = nodes[place]
                inputs += (source,)
                if source.depth > depth:
                    depth = source.depth
            nodes.append(Node(op, inputs, depth + 1))
        return nodes[self.result]

    def with_numbers(self, numbers: Iterator[int]) -> "Recipe":
        other = object.__new__(Recipe)
        other.constants, other.result = self.constants.copy(), self.result
        other.steps = steps = []
        for op, sources in self.steps:
            steps.append((op.with_numbers(numbers), sources))
        return other
