"""The operations that a Map applies to each element.

Operands share one dtype, except for the conditions of `where` and `check`. float16 and bfloat16
only move (`cast`, `bitcast`, `copy`, `where`, `check`): the API widens them around arithmetic.
Integers wrap. No operation traps: only `check` reports an error.
"""

from typing import NamedTuple

from lazyt.ir.dtypes import DType


class ScalarOp(NamedTuple):
    arity: int
    kinds: str  # the dtype kinds of its operands
    cost: float  # about how many vector instructions it takes


def _each(names: str, arity: int, kinds: str, cost: float) -> dict[str, ScalarOp]:
    return dict.fromkeys(names.split(), ScalarOp(arity, kinds, cost))


SCALAR_OPS: dict[str, ScalarOp] = {
    **_each("copy", 1, "buifc", 0),
    **_each("bitcast", 1, "uif", 0),  # to another dtype of the same size
    **_each("cast", 1, "buifc", 1),
    **_each("where", 3, "buifc", 1),  # (condition, if true, if false)
    **_each("check", 2, "buif", 2),  # (value, ok): the value, or its node's Site is raised
    **_each("add mul", 2, "buifc", 1),  # on bool: or, and
    **_each("sub", 2, "uifc", 1),
    **_each("div", 2, "fc", 6),
    **_each("fma", 3, "f", 1),  # a * b + c, rounded once or twice; inside products only
    **_each("neg abs", 1, "uifc", 1),  # abs of a complex number is real
    **_each("max min", 2, "buif", 3),  # NaN wins
    **_each("floordiv truncdiv mod", 2, "ui", 20),  # `mod` has the divisor's sign; by zero: 0
    **_each("fmod", 2, "uif", 20),  # exact, with the dividend's sign
    **_each("pow", 2, "uifc", 60),  # integers, as torch: a negative power is 0 unless |base| is 1
    **_each("eq ne", 2, "buifc", 1),
    **_each("lt le", 2, "buif", 1),
    **_each("in_range", 2, "i", 2),  # (index, size): the first is less, if both are unsigned
    **_each("from_end", 2, "i", 2),  # (index, size): a negative index has the size added
    **_each("and or xor", 2, "bui", 1),
    **_each("not", 1, "bui", 1),
    **_each("shl shr", 2, "ui", 2),  # a count outside the width shifts everything out
    **_each("floor ceil trunc round", 1, "f", 1),  # `round` takes ties to even
    **_each("copysign", 2, "f", 2),
    **_each("sqrt", 1, "fc", 8),
    **_each("exp exp2 expm1 log log2 log10 log1p tanh", 1, "fc", 20),
    **_each("decay", 1, "f", 20),  # a cheaper exp of x <= 0, for a sum in which one term is 1
    **_each("sin cos tan sinh cosh asin acos atan asinh acosh atanh", 1, "fc", 30),
    **_each("erf erfc", 1, "f", 30),
    **_each("lgamma", 1, "f", 100),
    **_each("atan2 hypot logaddexp", 2, "f", 40),
    **_each("high_product", 2, "i", 12),  # in int64: the upper half of the unsigned product
    **_each("random_bits", 2, "i", 100),  # (counter, key) in int64: 64 random bits
    **_each("complex", 2, "f", 0),
    **_each("real imag conj", 1, "c", 0),
}

COMPARISONS = frozenset({"eq", "ne", "lt", "le", "in_range"})


def identity(name: str, dtype: DType) -> float:
    """The value that changes nothing when combined by `name`."""
    if name in ("add", "dot", "mul"):
        return int(name == "mul")
    least = name in ("max", "argmax", "logaddexp")
    if dtype.kind == "f":
        return float("-inf" if least else "inf")
    if dtype.kind == "i":
        return -(1 << 8 * dtype.itemsize - 1) if least else (1 << 8 * dtype.itemsize - 1) - 1
    return 0 if least else 1 if dtype.kind == "b" else (1 << 8 * dtype.itemsize) - 1
