"""The instructions for each real scalar op.

A lane's result depends neither on its neighbours nor on how many there are, and nothing traps.
"""

import operator
from collections.abc import Callable, Sequence

from lazyt.codegen import integers, rounding
from lazyt.codegen.builder import Builder, Register, Variable, constant
from lazyt.codegen.casts import cast, element_type
from lazyt.codegen.math import FUNCTIONS
from lazyt.codegen.value import Value, at_least, at_most, copysign, fma, is_nan, sqrt, where
from lazyt.ir.dtypes import DType

__all__ = ["element_type", "emit"]

Rules = dict[str, Callable[..., Value]]


def _maximum(a: Value, b: Value) -> Value:
    return _nan_if(is_nan(b), at_least(a, b)) if a.target.is_x86 else a.intrinsic("maximum", b)


def _minimum(a: Value, b: Value) -> Value:
    return _nan_if(is_nan(b), at_most(a, b)) if a.target.is_x86 else a.intrinsic("minimum", b)


def _nan_if(condition: Value, x: Value) -> Value:
    """A comparison's mask of ones is itself a NaN, and `or` is cheaper than a blend."""
    return (x.bits() | condition.convert("sext", f"i{x.width}")).as_float()


_COMMON: Rules = {
    "copy": lambda x: x,
    "where": where,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "neg": operator.neg,
    "abs": abs,
    "eq": Value.equals,
    "ne": Value.differs,
    "lt": operator.lt,
    "le": operator.le,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
}
_SIGNED: Rules = {
    **_COMMON,
    "max": lambda a, b: a.intrinsic("smax", b),
    "min": lambda a, b: a.intrinsic("smin", b),
    "in_range": lambda index, size: index.compare("ult", size),
    "high_product": integers.high_product,
    "from_end": lambda index, size: where(index < 0, index + size, index),
}
_UNSIGNED: Rules = {
    **_COMMON,
    "abs": lambda x: x,
    "max": lambda a, b: a.intrinsic("umax", b),
    "min": lambda a, b: a.intrinsic("umin", b),
    "lt": lambda a, b: a.compare("ult", b),
    "le": lambda a, b: a.compare("ule", b),
}
_BOOL: Rules = {
    **_UNSIGNED,
    **dict.fromkeys(("add", "max"), operator.or_),
    **dict.fromkeys(("mul", "min"), operator.and_),
}
_FLOAT: Rules = {
    **_COMMON,
    **FUNCTIONS,
    "div": operator.truediv,
    "fma": fma,
    "max": _maximum,
    "min": _minimum,
    "floor": rounding.floor,
    "ceil": rounding.ceil,
    "trunc": rounding.trunc,
    "round": rounding.round_even,
    "copysign": copysign,
    "sqrt": sqrt,
}
_BY_KIND = {"b": _BOOL, "u": _UNSIGNED, "i": _SIGNED, "f": _FLOAT}

# These also take the dtype.
_INTEGER: Rules = {
    "floordiv": integers.floordiv,
    "truncdiv": integers.truncdiv,
    "mod": integers.mod,
    "fmod": integers.fmod,
    "pow": integers.power,
    "shl": integers.shift_left,
    "shr": integers.shift_right,
    "random_bits": integers.random_bits,
}


def emit(
    b: Builder, name: str, dtype: DType, operand_dtype: DType, operands: Sequence[Register]
) -> Register:
    """The scalar op `name`, of result type `dtype`, on operands with equally many lanes."""
    values = [Value(b, operand) for operand in operands]
    if name == "cast":
        return cast(values[0], operand_dtype, dtype).register
    if name == "bitcast":
        return b.convert("bitcast", operands[0], element_type(dtype))
    if operand_dtype.kind in "ui" and name in _INTEGER:
        return _INTEGER[name](*values, operand_dtype).register
    return _BY_KIND[operand_dtype.kind][name](*values).register


def divide_whole_numbers(b: Builder, numbers: Register, divisor: Register) -> Register:
    """A vector of small whole numbers by one divisor, rounded just as a division rounds.

    A product with the reciprocal, corrected by its exact remainder, is the correctly rounded
    quotient if nothing overflows or underflows. It is quicker, and leaves the divider free.
    """
    lanes = numbers.type.lanes
    reciprocal = b.binary("fdiv", constant(1, divisor.type), divisor)
    x, d, r = (Value(b, b.splat(part, lanes)) for part in (numbers, divisor, reciprocal))
    estimate = x * r
    quotient = Variable(fma(-fma(estimate, d, -x), r, estimate).register)
    is_extreme = b.binary(
        "or", b.compare("ult", divisor, 2.0**-40), b.compare("ugt", divisor, 2.0**40)
    )
    with b.when(is_extreme, [quotient], rarely=True):
        quotient.value = (x / d).register
    return quotient.value
