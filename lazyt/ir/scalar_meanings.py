"""What each scalar op means, in NumPy."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.random_bits import random_bits

Array = np.ndarray


def widened(x: Array) -> Array:
    """Floats and complex numbers in double precision; anything else as it is."""
    if x.dtype.kind in "bui":
        return x
    return x.astype(np.complex128 if x.dtype.kind == "c" else np.float64, copy=False)


def cast(x: Array, dtype: DType) -> Array:
    """Convert as torch does: halves go through float32, and narrow integers through a wide one."""
    if x.dtype.kind == "c" and dtype.kind not in "bc":
        x = x.real
    if dtype in dtypes.HALVES or x.dtype.name in ("float16", "bfloat16"):
        x = x.astype(np.float32)
    if (
        x.dtype.kind == "f"
        and dtype.kind in "ui"
        and dtype.itemsize < (8 if dtype.kind == "u" else 4)
    ):
        x = x.astype(np.int64 if dtype.kind == "u" else np.int32)
    return x.astype(dtype.numpy)


def _precisely(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: function(*map(widened, operands))


def _from_math(function: Callable[[float], float]) -> Callable[..., Any]:
    return _precisely(np.vectorize(function, otypes=[np.float64]))


def _lgamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (ValueError, OverflowError):  # a pole, or too large
        return math.inf


def _pow(base: Array, exponent: Array) -> Any:
    if base.dtype.kind in "fc":
        return np.power(widened(base), widened(exponent))
    power = np.power(base, np.where(exponent < 0, exponent & 1, exponent))
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, power)


def _high_product(a: Array, b: Array) -> Any:
    exact = np.multiply(a.astype(np.uint64).astype(object), b.astype(np.uint64).astype(object))
    return np.asarray(exact >> 64, np.uint64).astype(np.int64)


def _complex(real: Array, imag: Array) -> Array:
    result = np.empty(np.broadcast_shapes(real.shape, imag.shape), np.result_type(real, 1j))
    result.real, result.imag = real, imag
    return result


_EXACT: dict[str, Callable[..., Any]] = {
    "copy": lambda x: x,
    "where": np.where,
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "neg": np.negative,
    "abs": np.abs,
    "max": np.maximum,
    "min": np.minimum,
    "floordiv": np.floor_divide,
    "truncdiv": lambda a, b: np.floor_divide(a - np.fmod(a, b), b),
    "mod": np.mod,
    "fmod": np.fmod,
    "pow": _pow,
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "in_range": lambda index, size: np.less(index, size) ^ (index < 0) ^ (size < 0),
    "from_end": lambda index, size: np.where(index < 0, index + size, index),
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": np.invert,
    "shl": np.left_shift,
    "shr": np.right_shift,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "round": np.rint,
    "copysign": np.copysign,
    "high_product": _high_product,
    "random_bits": random_bits,
    "complex": _complex,
    "real": np.real,
    "imag": np.imag,
    "conj": np.conj,
}

_NUMPY_FUNCTIONS = (
    "sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh "
    "asin acos atan asinh acosh atanh atan2 hypot logaddexp"
)

MEANINGS: dict[str, Callable[..., Any]] = {
    **_EXACT,
    **{name: _precisely(getattr(np, name)) for name in _NUMPY_FUNCTIONS.split()},
    "decay": _precisely(np.exp),
    "fma": _precisely(lambda a, b, c: a * b + c),
    "erf": _from_math(math.erf),
    "erfc": _from_math(math.erfc),
    "lgamma": _from_math(_lgamma),
}
