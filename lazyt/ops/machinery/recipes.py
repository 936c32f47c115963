"""Recording a call of many primitives as one node, worked out once for each set of layouts.

@recipe(tensors=2)
def _product(a: Tensor, b: Tensor | None, scale: float) -> Node: ...

The body runs on stand-ins for the tensors. So it may only read them, and may neither wrap a result,
nor record a `check` or a library call, nor draw at random, nor depend on any state but the default
dtype. Its sizes may be `Traced`, so it may not put them in a set or use them as keys.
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
from lazyt.ir.graph import MEMO_SIZE, Node
from lazyt.ir.graph.recipe import Recipe
from lazyt.ops.machinery.any_size import AnySize
from lazyt.ops.machinery.promotion import get_default_dtype

Arguments = ParamSpec("Arguments")

_IMMUTABLE = frozenset({int, float, bool, str, type(None), DType})


def recipe(tensors: int) -> Callable[[Callable[Arguments, Node]], Callable[Arguments, Node]]:
    """Memoise a function whose positional arguments are so many optional tensors, then settings."""

    def decorate(body: Callable[..., Node]) -> Callable[..., Node]:
        any_size = AnySize[None]()

        def work_out(signature: Sequence[Any]) -> tuple[Recipe, None]:
            stand_ins = [layout and stand_in(layout) for layout in signature[:tensors]]
            result = body(*stand_ins, *signature[tensors:-1])
            return Recipe([x._read() for x in stand_ins if x is not None], result), None

        @lru_cache(maxsize=MEMO_SIZE, typed=True)
        def recipe_for(*signature: Any) -> Recipe:
            return any_size.find(signature, work_out)[0]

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
            return recipe_for(*signature, get_default_dtype()).follow(nodes)

        return record

    return decorate


def stand_in(layout: Layout) -> Tensor:
    tensor = object.__new__(Tensor)
    tensor._layout, tensor._node = layout, Node(graph.Buffer(layout.shape, layout.dtype))
    return tensor
