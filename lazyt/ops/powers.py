"""Powers. A scalar that changes the operation, as in `x ** 2`, becomes that operation here."""

import math
from collections.abc import Callable
from typing import Any, TypeGuard

from lazyt.core.tensor import Tensor
from lazyt.ir import dtypes
from lazyt.ir.graph import formula as f
from lazyt.ir.graph.formula import Term
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.fast_paths import Recipes, fast_binary, fast_unary
from lazyt.ops.machinery.pointwise import Rule, Scalars, common_dtype
from lazyt.ops.machinery.promotion import Operand, require_fit


def _power(formula: Callable[[Term, Term], Term]) -> Recipes:
    return Recipes(Rule("pow", formula, scalars=Scalars.EITHER))


def _squared(x: Term) -> Term:
    return x * x


_WHOLE_EXPONENTS: dict[Any, Recipes] = {
    0: _power(lambda x, _: x.literal(1)),
    1: _power(lambda x, _: x),
    2: _power(lambda x, _: x * x),
    3: _power(lambda x, _: x * x * x),
    4: _power(lambda x, _: _squared(x * x)),
    -1: _power(lambda x, _: 1 / x),
    -2: _power(lambda x, _: 1 / (x * x)),
}
_ROOTS: dict[Any, Recipes] = {
    0.5: _power(lambda x, _: f.sqrt(x)),
    -0.5: _power(lambda x, _: 1 / f.sqrt(x)),
}
_REAL_EXPONENTS: dict[Any, Recipes] = {
    1.5: _power(lambda x, _: f.where(x == -math.inf, math.inf, x * f.sqrt(x))),
    -1.5: _power(lambda x, _: f.where(x == -math.inf, 0, 1 / x / f.sqrt(x))),
}
_square = fast_unary(Rule("pow", _squared))
_power_of_one = _power(lambda base, _: base.literal(1))
_power_of_two = _power(lambda _, x: f.exp2(x))
_any_power = fast_binary(Rule("pow", "pow", "uifc", scalars=Scalars.EITHER))


@op(inplace=True, out="casts")
def pow(input: Operand, exponent: Operand) -> Tensor:
    """`input ** exponent`."""
    if type(exponent) is int and exponent == 2 and _is_real(input):  # by far the commonest
        return _square(input)
    dtype = common_dtype("pow", input, exponent)
    if isinstance(exponent, Tensor):
        base = None if isinstance(input, Tensor) else input
        if base == 1 and dtype.kind != "b":
            return _power_of_one(input, exponent)
        if base == 2 and dtype.kind == "f":
            return _power_of_two(input, exponent)
        return _any_power(input, exponent)
    if dtype.kind in "ui" and exponent.real < 0:
        raise RuntimeError("pow: Integers to negative integer powers are not allowed.")
    special = _WHOLE_EXPONENTS.get(exponent)
    if special is None and dtype is not dtypes.float16:  # there, torch's -inf ** 0.5 is not NaN
        special = _ROOTS.get(exponent)
    if special is None and dtype.kind == "f":
        special = _REAL_EXPONENTS.get(exponent)
    if special is None and dtype is not dtypes.float32:
        require_fit("pow", exponent, dtype)
    return (special or _any_power)(input, exponent)


@op(inplace=True, out="casts")
def square(input: Tensor) -> Tensor:
    """`input ** 2`."""
    return _square(input) if _is_real(input) else _WHOLE_EXPONENTS[2](input, 2)


def _is_real(input: Operand) -> TypeGuard[Tensor]:
    return type(input) is Tensor and input._layout.dtype.is_floating_point
