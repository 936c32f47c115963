"""Elementwise formulas in ordinary notation: `1 / (1 + exp(-x))` records four Map nodes.

A plain number in a formula is a Literal with the dtype of the term beside it. Halves are rounded
after each step, so a formula that is to round once widens them first.
"""

import math
from collections.abc import Callable

from lazyt.ir.dtypes import HALVES, DType, float32
from lazyt.ir.graph import Node, build


def scalar_op(name: str, swapped: bool = False) -> Callable[..., "Term"]:
    """The function that records the scalar op `name`."""

    def record(*operands: "Term | float") -> "Term":
        nodes = _nodes(operands[::-1] if swapped else operands)
        dtype = nodes[0].op.dtype
        if dtype not in HALVES:
            return Term(build.apply(name, *nodes))
        wide = Term(build.apply(name, *[build.cast(node, float32) for node in nodes]))
        return wide.to(dtype) if wide.dtype is float32 else wide

    return record


class Term:
    """A node, with operators."""

    __slots__ = ("node",)

    def __init__(self, node: Node) -> None:
        self.node = node

    @property
    def dtype(self) -> DType:
        return self.node.op.dtype

    def to(self, dtype: DType) -> "Term":
        return Term(build.cast(self.node, dtype))

    def literal(self, value: float) -> "Term":
        """A fixed number of this term's dtype."""
        return Term(build.literal(value, self.dtype))

    def const(self, value: complex) -> "Term":
        """A number of this term's dtype that may differ from call to call."""
        return Term(build.const(value, self.dtype))

    def __bool__(self) -> bool:
        raise TypeError("a term has no value yet: use where()")

    __add__, __radd__ = scalar_op("add"), scalar_op("add", swapped=True)
    __sub__, __rsub__ = scalar_op("sub"), scalar_op("sub", swapped=True)
    __mul__, __rmul__ = scalar_op("mul"), scalar_op("mul", swapped=True)
    __truediv__, __rtruediv__ = scalar_op("div"), scalar_op("div", swapped=True)
    __lt__, __gt__ = scalar_op("lt"), scalar_op("lt", swapped=True)
    __le__, __ge__ = scalar_op("le"), scalar_op("le", swapped=True)
    __eq__, __ne__ = scalar_op("eq"), scalar_op("ne")  # type: ignore[assignment]
    __and__, __or__, __xor__ = scalar_op("and"), scalar_op("or"), scalar_op("xor")
    __lshift__, __rshift__ = scalar_op("shl"), scalar_op("shr")
    __neg__, __abs__, __invert__ = scalar_op("neg"), scalar_op("abs"), scalar_op("not")


def _nodes(operands: tuple[Term | float, ...]) -> list[Node]:
    dtype = next(each.dtype for each in operands if isinstance(each, Term))
    return [x.node if isinstance(x, Term) else build.literal(x, dtype) for x in operands]


def where(condition: Term, if_true: Term | float, if_false: Term | float) -> Term:
    return Term(build.apply("where", condition.node, *_nodes((if_true, if_false))))


def isnan(x: Term) -> Term:
    return x != x


def isinf(x: Term) -> Term:
    return abs(x) == math.inf


def isfinite(x: Term) -> Term:
    return abs(x) < math.inf


maximum, minimum, copysign = scalar_op("max"), scalar_op("min"), scalar_op("copysign")
floor, trunc, rint = scalar_op("floor"), scalar_op("trunc"), scalar_op("round")
fmod, sqrt, hypot = scalar_op("fmod"), scalar_op("sqrt"), scalar_op("hypot")
exp, exp2, expm1 = scalar_op("exp"), scalar_op("exp2"), scalar_op("expm1")
log, log1p, lgamma = scalar_op("log"), scalar_op("log1p"), scalar_op("lgamma")
sin, cos, atan2 = scalar_op("sin"), scalar_op("cos"), scalar_op("atan2")
sinh, cosh, tanh = scalar_op("sinh"), scalar_op("cosh"), scalar_op("tanh")
asinh, power = scalar_op("asinh"), scalar_op("pow")
real, imag, from_parts = scalar_op("real"), scalar_op("imag"), scalar_op("complex")
