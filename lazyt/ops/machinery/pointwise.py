"""What all elementwise ops share: broadcasting, promotion and memory order."""

from collections.abc import Callable
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple

from lazyt.core.layout import Layout, memory_order, ordered_layout
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import MEMO_SIZE, Axes, Node, Shape, build
from lazyt.ir.graph.formula import Term, scalar_op
from lazyt.ops.machinery.promotion import (
    Operand,
    compute_dtype,
    float_dtype,
    is_scalar,
    operand,
    result_type,
)


class Scalars(Enum):
    """Which of an op's first two operands may be scalars, as (first, second)."""

    NEITHER = ()
    SECOND = ((False, True),)
    EITHER = ((False, True), (True, False))
    BOTH = ((False, True), (True, False), (True, True))


class Rule(NamedTuple):
    """How an op turns its operands into its result."""

    name: str
    formula: str | Callable[..., Term]  # a scalar op, or a decomposition
    kinds: str = "buifc"  # the kinds of dtype that it accepts
    to_float: bool = False  # whether integers become the default float first
    swapped: bool = False  # whether the scalar op takes the operands in reverse
    keeps_scalar: bool = False  # whether a scalar beside halves skips being rounded to a half
    scalars: Scalars = Scalars.SECOND
    check: Callable[..., None] | None = None  # a further test of the operands' dtypes


class Signature(NamedTuple):
    """What a rule makes of its operands' layouts and types, whatever their values."""

    entering: list[DType]  # a tensor's own dtype, or the one that a scalar is given
    rounded: list[DType]  # what each is converted to, before it is widened
    dtype: DType
    shape: Shape
    order: Axes | None


def record(rule: Rule, *operands: Operand) -> Tensor:
    """Apply a rule to tensors and scalars. Halves compute in float32, and round once."""
    signature = signature_of(rule, *operands)
    leaves = list(map(operand, operands, signature.entering))
    return wrap(apply_formula(rule, signature, leaves), signature.order)


def signature_of(rule: Rule, *operands: Operand) -> Signature:
    dtype = common_dtype(rule.name, *operands)
    _require_tensors(rule, *operands[:2])
    if rule.check is not None:
        rule.check(*operands)
    if rule.to_float:
        dtype = float_dtype(dtype)
    require_kind(rule.name, dtype, rule.kinds)
    rounded = [dtype] * len(operands)
    if rule.keeps_scalar and not getattr(operands[-1], "shape", ()):
        rounded[-1] = compute_dtype(dtype)
    entering = [
        x.dtype if isinstance(x, Tensor) else to for x, to in zip(operands, rounded, strict=True)
    ]
    # torch converts an operand into a dense copy first, and that copy's strides then have a say.
    layouts = [
        x._layout.base if x.dtype is dtype else ordered_layout(x._layout.shape, dtype, x._order)
        for x in operands
        if isinstance(x, Tensor)
    ]
    return Signature(entering, rounded, dtype, *_broadcast(rule.name, *layouts))


def apply_formula(rule: Rule, signature: Signature, leaves: list[Node]) -> Node:
    wide, formula = compute_dtype(signature.dtype), rule.formula
    if isinstance(formula, str):
        formula = scalar_op(formula, rule.swapped)
    node = formula(*[Term(x).to(wide) for x in map(build.cast, leaves, signature.rounded)]).node
    if node.dtype is wide:
        node = build.cast(node, signature.dtype)
    if node in leaves:
        node = build.apply("copy", node)
    return build.expand(node, signature.shape)


def _require_tensors(rule: Rule, first: Operand, second: Operand | None = None) -> None:
    found = (not isinstance(first, Tensor), not isinstance(second, Tensor | None))
    if any(found) and found not in rule.scalars.value:
        position, scalar = (1, first) if found[0] else (2, second)
        raise TypeError(
            f"{rule.name}(): argument {position} must be Tensor, not {type(scalar).__name__}"
        )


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
    return _broadcast(name, *[x._layout.base for x in operands if isinstance(x, Tensor)])


@lru_cache(maxsize=MEMO_SIZE)
def _broadcast(name: str, *layouts: Layout) -> tuple[Shape, Axes | None]:
    shape = layouts[0].shape if layouts else ()
    for layout in layouts:
        if not layout.is_descending or (layout.shape and layout.shape != shape):
            break
    else:
        return shape, None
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
    if all(layout.is_contiguous and layout.shape == shape for layout in layouts):
        return shape, None
    return shape, memory_order(shape, operand_strides)


def is_operand(value: Any) -> bool:
    return isinstance(value, Tensor) or is_scalar(value)
