"""Recording a call of many primitives as one node, worked out once for each set of layouts.

@recipe(tensors=2)
def _product(a: Tensor, b: Tensor | None, scale: float) -> Node: ...

The body runs on stand-ins for the tensors. So it may only read them, and may neither wrap a result,
nor record a `check` or a library call, nor draw at random.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, wraps
from math import copysign
from typing import Any, ParamSpec

from lazyt.core.arguments import are_plain_ints
from lazyt.core.layout import Layout
from lazyt.core.tensor import Tensor
from lazyt.ir import graph
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import MEMO_SIZE, Node, Op, Shape, build

Arguments = ParamSpec("Arguments")

MOST_INLINED = 2  # so few steps are recorded as they are
_IMMUTABLE = frozenset({int, float, bool, str, type(None), DType})


class Recipe:
    """How `result` is made from the operands."""

    def __init__(self, operands: Sequence[Node], result: Node) -> None:
        others = [node for node in graph.topological([result]) if node not in operands]
        is_long = len([node for node in others if node.inputs]) > MOST_INLINED
        shared = (graph.Const,) if is_long else (graph.Const, graph.Literal)
        self.constants = [node for node in others if type(node.op) in shared]
        made = [node for node in others if type(node.op) not in shared]
        assert not [node for node in made if node.data is not None or type(node.op) is graph.Call]
        given = [*operands, *self.constants]
        place_of = {node: place for place, node in enumerate(given + made)}.__getitem__
        sources = [tuple(map(place_of, node.inputs)) for node in made]
        ops = tuple([node.op for node in made])
        self.steps = list(zip(ops, sources, strict=True))
        self.result = place_of(result)
        self.whole = graph.Composite.of(ops, tuple(sources)) if is_long else None

    def follow(self, nodes: list[Node]) -> Node:
        nodes += self.constants
        if self.whole:
            return build.node(self.whole, *nodes)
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

    @property
    def is_elementwise(self) -> bool:
        return all([type(op) is graph.Map or not op.shape for op, _ in self.steps])

    def resized(self, shape: Shape) -> "Recipe":
        """An elementwise recipe whose operands have one shape or none, at another such shape."""
        other = object.__new__(Recipe)
        other.constants, other.result = self.constants, self.result
        other.steps = [(_resized(op, shape), sources) for op, sources in self.steps]
        ops = tuple([op for op, _ in other.steps])
        other.whole = self.whole and graph.Composite.of(ops, self.whole.sources)
        return other


def _resized(op: Any, shape: Shape) -> Op:
    return op.resized(shape) if op.shape else op


def recipe(tensors: int) -> Callable[[Callable[Arguments, Node]], Callable[Arguments, Node]]:
    """Memoise a function whose positional arguments are so many optional tensors, then settings."""

    def decorate(body: Callable[..., Node]) -> Callable[..., Node]:
        @lru_cache(maxsize=MEMO_SIZE, typed=True)
        def recipe_for(*signature: Any) -> Recipe:
            stand_ins = [layout and _stand_in(layout) for layout in signature[:tensors]]
            result = body(*stand_ins, *signature[tensors:])
            return Recipe([x._read() for x in stand_ins if x is not None], result)

        @wraps(body)
        def record(*arguments: Any) -> Node:
            signature, nodes = list(arguments), []
            for setting in arguments[tensors:]:
                if type(setting) not in _IMMUTABLE and not are_plain_ints(setting):
                    return body(*arguments)
                if type(setting) is float and not setting and copysign(1, setting) < 0:
                    return body(*arguments)  # the memo would take it for 0.0
            for place in range(tensors):
                if (x := arguments[place]) is not None:
                    signature[place] = x._layout.moved_from or x._layout
                    nodes.append(x._node or x._read())
            return recipe_for(*signature).follow(nodes)

        return record

    return decorate


def _stand_in(layout: Layout) -> Tensor:
    tensor = object.__new__(Tensor)
    tensor._layout, tensor._node = layout, Node(graph.Buffer(layout.shape, layout.dtype))
    return tensor
