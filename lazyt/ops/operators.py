"""Python's operators on tensors, with their reflected and in-place forms."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lazyt.core import tags
from lazyt.core.tags import tag, tagging
from lazyt.core.tensor import Tensor, from_array, unwrapped
from lazyt.ops import arithmetic, comparison, powers, subscripts, unary  # noqa: F401
from lazyt.ops.machinery.fast_paths import fast_binary
from lazyt.ops.machinery.pointwise import Rule, is_operand
from lazyt.ops.machinery.storing import store_inplace

Operator = Callable[[Tensor, Any], Tensor]


def _install(name: str, method: Callable[..., Tensor]) -> None:
    setattr(Tensor, f"__{name}__", method)


def _operator(definition: Rule | Operator, name: str = "") -> Operator:
    if isinstance(definition, Rule):
        return fast_binary(definition, operator=True)

    def method(self: Tensor, other: Any) -> Tensor:
        if not is_operand(other):
            return NotImplemented
        return tag(definition(self, other), name, tags.frame(1))

    return method


def _augmented(name: str, symbol: str, forward: Operator) -> Operator:
    def method(self: Tensor, other: Any) -> Tensor:
        # Leaving an array to NumPy would rebind the name, and the tensor's aliases would miss it.
        if type(other) is not Tensor:
            other = from_array(other) if isinstance(other, np.ndarray) else unwrapped(other)
        result = forward(self, other)
        if result is NotImplemented:
            return result
        return tag(store_inplace(symbol, self, result), name, tags.frame(1), self)

    return method


def _binary(
    name: str, symbol: str, forward: Rule | Operator, reflected: Operator | None = None
) -> None:
    called = forward.name if isinstance(forward, Rule) else forward.__name__
    _install(name, _operator(forward, called))
    _install(f"i{name}", _augmented(f"{called}_", f"{symbol}=", _operator(forward, called)))
    if isinstance(forward, Rule):
        _install(f"r{name}", _operator(reflected or forward._replace(swapped=True), called))
    else:
        _install(f"r{name}", _operator(lambda self, other: forward(other, self), called))


_swapped_div = fast_binary(arithmetic.DIV._replace(swapped=True))


def _divided_into(self: Tensor, other: Any) -> Tensor:
    """torch rounds `2 / x` twice, and this gives the same bits."""
    is_one = type(other) in (int, float) and other == 1 and self._layout.dtype.is_floating_point
    return _swapped_div(self, other) if is_one else unary.reciprocal(self) * other


def _invert(self: Tensor) -> Tensor:
    if self.dtype.kind in "fc":
        raise TypeError(f"~ is only implemented on integer and bool tensors, not {self.dtype}")
    return unary.bitwise_not(self)


_binary("add", "+", arithmetic.ADD)
_binary("sub", "-", arithmetic.SUB)
_binary("mul", "*", arithmetic.MUL)
_binary("truediv", "/", arithmetic.DIV, _divided_into)
_binary("floordiv", "//", arithmetic.floor_divide)
_binary("mod", "%", arithmetic.remainder)
_binary("pow", "**", powers.pow)
_binary("and", "&", arithmetic.AND)
_binary("or", "|", arithmetic.OR)
_binary("xor", "^", arithmetic.XOR)
_binary("lshift", "<<", arithmetic.SHIFT_LEFT)
_binary("rshift", ">>", arithmetic.SHIFT_RIGHT)

_install("eq", _operator(comparison.EQ))
_install("ne", _operator(comparison.NE))
_install("lt", _operator(comparison.LT))
_install("le", _operator(comparison.LE))
_install("gt", _operator(comparison.GT))
_install("ge", _operator(comparison.GE))

_install("bool", Tensor.__bool__.__wrapped__)  # type: ignore[attr-defined]  # it has nothing to tag
_install("neg", unary.neg)
_install("pos", unary.positive)
_install("abs", unary.abs)
_install("invert", tagging("bitwise_not", _invert))

for _name in ("T", "mT", "H", "mH"):
    setattr(Tensor, _name, property(tagging(_name, getattr(Tensor, _name).fget)))
