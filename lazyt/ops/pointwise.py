"""What all elementwise ops share: broadcasting, promotion, memory order, and the fast paths."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from lazyt.core import limits
from lazyt.core.layout import Layout, memory_order, plain_layout
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import build, dtypes, graph
from lazyt.ir.dtypes import DType
from lazyt.ir.formula import Term, scalar_op
from lazyt.ir.graph import Axes, Node, Op, Shape
from lazyt.ops.promotion import (
    Operand,
    compute_dtype,
    float_dtype,
    is_scalar,
    operand,
    result_type,
)

MEMO_SIZE = 1024

_new = object.__new__


class Rule(NamedTuple):
    """How an op turns its operands into its result."""

    name: str
    formula: str | Callable[..., Term]  # a scalar op, or a decomposition
    kinds: str = "buifc"  # the kinds of dtype that it accepts
    to_float: bool = False  # whether integers become the default float first
    swapped: bool = False  # whether the scalar op takes the operands in reverse
    keeps_scalar: bool = False  # whether a scalar beside halves skips being rounded to a half
    check: Callable[..., None] | None = None  # a further test of the operands' dtypes


def record(rule: Rule, *operands: Operand) -> Tensor:
    """Apply a rule to tensors and scalars. Halves compute in float32, and round once."""
    dtype = common_dtype(rule.name, *operands)
    if rule.check is not None:
        rule.check(*operands)
    if rule.to_float:
        dtype = float_dtype(dtype)
    require_kind(rule.name, dtype, rule.kinds)
    shape, order = broadcast(rule.name, *operands)
    wide = compute_dtype(dtype)
    terms = [Term(build.cast(operand(x, dtype), wide)) for x in operands]
    if wide is not dtype and rule.keeps_scalar and not getattr(operands[-1], "shape", ()):
        terms[-1] = Term(operand(operands[-1], wide))
    formula = rule.formula
    node = (scalar_op(formula, rule.swapped) if isinstance(formula, str) else formula)(*terms).node
    if node.dtype is wide:
        node = build.cast(node, dtype)
    for term in terms:
        if node is term.node:
            node = build.apply("copy", node)
    return wrap(build.expand(node, shape), order)


def common_dtype(name: str, *operands: Operand) -> DType:
    try:
        return result_type(*operands)
    except TypeError as error:
        raise TypeError(f"{name}(): {error}") from None


def require_kind(name: str, dtype: DType, kinds: str) -> None:
    if dtype.kind not in kinds:
        raise NotImplementedError(f"{name} is not implemented for {dtype}")


def broadcast(name: str, *operands: Operand | None) -> tuple[Shape, Axes | None]:
    """The shape and the memory order of an elementwise result."""
    return _broadcast(name, *[x._layout for x in operands if isinstance(x, Tensor)])


@lru_cache(maxsize=4096)
def _broadcast(name: str, *layouts: Layout) -> tuple[Shape, Axes | None]:
    shape = build.broadcast_shapes((), *[layout.shape for layout in layouts])
    operand_strides = []
    for layout in layouts:
        strides = [0] * len(shape)
        for axis, n in enumerate(layout.shape, len(shape) - len(layout.shape)):
            if n == shape[axis]:
                strides[axis] = layout.strides[axis - len(shape)]
            elif n != 1:
                shapes = " and ".join(str(list(each.shape)) for each in layouts)
                raise RuntimeError(
                    f"{name}: The size of tensor a ({shape[axis]}) must match the size of tensor b "
                    f"({n}) at non-singleton dimension {axis}; the shapes are {shapes}"
                )
        operand_strides.append(tuple(strides))
    if all(layout.is_contiguous for layout in layouts):
        return shape, None
    return shape, memory_order(shape, operand_strides)


def is_operand(value: Any) -> bool:
    return isinstance(value, Tensor) or is_scalar(value)


# A call that records one Map and nothing else is the common case, and its cost decides how small
# graphs compare with eager torch. The two functions below look it up by the operands' layouts, and
# build the node and the tensor in line. Any other call goes to `record`.

Shortcut = tuple[Op, Layout, Op]  # the Map, its result's layout, and the Const for a scalar


def fast_unary(rule: Rule) -> Callable[[Tensor], Tensor]:
    """`record` for a rule of one operand."""
    memo: dict[Any, Shortcut | None] = {}

    def unary(input: Tensor) -> Tensor:
        shortcut = memo.get(input._layout)
        if shortcut is None:
            return _record_and_learn(rule, memo, input._layout, input)
        source = input._node or input._read()
        result = _new(Tensor)
        result._layout = shortcut[1]
        result._node = node = Node(shortcut[0], (source,), source.depth + 1)
        if node.depth > limits.depth_limit:
            limits.settle(node)
        return result

    return unary


def fast_binary(rule: Rule, operator: bool = False) -> Callable[[Any, Any], Tensor]:
    """`record` for a rule of two operands. An operator leaves foreign types to their own class."""
    memo: dict[Any, Shortcut | None] = {}
    swapped = rule.swapped

    def binary(input: Any, other: Any) -> Tensor:
        kind = type(other)
        try:
            key = (input._layout, other._layout if kind is Tensor else kind)
        except AttributeError:
            return record(rule, input, other)
        shortcut = memo.get(key)
        if shortcut is None or (kind is int and not -(1 << 53) <= other <= 1 << 53):
            if operator and not is_operand(other):
                return NotImplemented
            return _record_and_learn(rule, memo, key, input, other)
        left = input._node or input._read()
        depth = left.depth
        if kind is Tensor:
            right = other._node or other._read()
            if right.depth > depth:
                depth = right.depth
        else:
            const = shortcut[2]
            right = Node(const, (), 0, float(other) if const.dtype.is_floating_point else other)
        result = _new(Tensor)
        result._layout = shortcut[1]
        result._node = node = Node(
            shortcut[0], (right, left) if swapped else (left, right), depth + 1
        )
        if depth >= limits.depth_limit:
            limits.settle(node)
        return result

    return binary


def _record_and_learn(
    rule: Rule, memo: dict[Any, Shortcut | None], key: Any, first: Tensor, *rest: Operand
) -> Tensor:
    result = record(rule, first, *rest)
    if key not in memo:
        if len(memo) >= MEMO_SIZE:
            memo.clear()
        memo[key] = _shortcut(rule, result, first, *rest)
    return result


def _shortcut(rule: Rule, result: Tensor, first: Tensor, *rest: Operand) -> Shortcut | None:
    """What to reuse, if the call needed no decomposition, cast or permutation."""
    dtype = first.dtype
    if not isinstance(rule.formula, str) or dtype in dtypes.HALVES:
        return None
    if (rule.to_float and dtype.kind not in "fc") or broadcast(rule.name, first, *rest)[1]:
        return None
    scalar_types = {"f": (int, float), "i": (int,), "u": (int,)}.get(dtype.kind, ())
    for other in rest:
        if not (other.dtype is dtype if type(other) is Tensor else type(other) in scalar_types):
            return None
    op = graph.Map(result._layout.shape, result.dtype, rule.formula)
    return op, plain_layout(op), graph.Const((), dtype)
