"""Which dtype a result has, and how tensors and scalars become operands of that dtype."""

import math
from functools import cache
from typing import Any

import numpy as np

from lazyt.core.arguments import as_dtype
from lazyt.core.observer import WatchedNumber
from lazyt.core.tensor import Tensor
from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, build

Scalar = bool | int | float | complex
Operand = Tensor | Scalar

# The bits in each float's significand.
PRECISION = {dtypes.bfloat16: 8, dtypes.float16: 11, dtypes.float32: 24, dtypes.float64: 53}

_SCALARS = (int, float, complex, np.number, np.bool_)
_PLAIN_REALS = frozenset({bool, int, float})
_WIDE_FLOATS = (dtypes.float32, dtypes.float64)
_CATEGORY = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}
_ABSORBED = {kind: (bool, int, float, complex)[: 1 + rank] for kind, rank in _CATEGORY.items()}
_default_dtype = dtypes.float32


def get_default_dtype() -> DType:
    """The dtype of Python floats."""
    return _default_dtype


def set_default_dtype(d: DType) -> None:
    """Make `d` the dtype of Python floats."""
    global _default_dtype
    dtype = as_dtype("set_default_dtype", d)
    if dtype.kind != "f":
        raise TypeError(f"set_default_dtype: only floating-point types are supported, not {dtype}")
    _default_dtype = dtype


def compute_dtype(dtype: DType) -> DType:
    """The dtype that arithmetic on `dtype` runs in."""
    return dtypes.float32 if dtype in dtypes.HALVES else dtype


def float_dtype(dtype: DType) -> DType:
    """The result of a function such as `sin`, which turns integers into floats."""
    return dtype if dtype.kind in "fc" else _default_dtype


def can_cast(from_: DType, to: DType) -> bool:
    """Whether a result of one dtype may be stored in a tensor of the other."""
    return _CATEGORY[from_.kind] <= _CATEGORY[to.kind]


def promote_types(type1: DType, type2: DType) -> DType:
    """The smallest dtype that is neither of a lower kind nor narrower than either."""
    return _promote(as_dtype("promote_types", type1), as_dtype("promote_types", type2))


@cache
def _promote(a: DType, b: DType) -> DType:
    if a is b:
        return a
    low, high = sorted((a, b), key=lambda dtype: (_CATEGORY[dtype.kind], dtype.itemsize))
    if high.kind in "ui" and (low in dtypes.WIDE_UNSIGNED or high in dtypes.WIDE_UNSIGNED):
        raise RuntimeError(f"promotion of {a} with {b} is not supported: convert one with to()")
    if high.kind == "c" and low is dtypes.float64:
        return dtypes.complex128
    if _CATEGORY[low.kind] == _CATEGORY[high.kind] and low.itemsize == high.itemsize:
        return dtypes.float32 if high.kind == "f" else dtypes.int16
    return high


def is_scalar(value: Any) -> bool:
    return isinstance(value, _SCALARS)


def as_number(name: str, value: Any) -> Any:
    """A Python number from a scalar, or from a 0-d tensor, which is computed now."""
    if isinstance(value, np.number | np.bool_) or (isinstance(value, Tensor) and not value.ndim):
        return value.item()
    if not is_scalar(value):
        raise TypeError(f"{name}(): expected a number, not {type(value).__name__}")
    return value


def scalar_dtype(value: Any) -> DType:
    """The dtype that a Python or NumPy scalar has when no tensor decides."""
    if isinstance(value, (bool, np.bool_)):
        return dtypes.bool_
    if isinstance(value, (int, np.integer)):
        return dtypes.int64
    if isinstance(value, (float, np.floating)):
        return _default_dtype
    if isinstance(value, (complex, np.complexfloating)):
        return _default_dtype.to_complex()
    raise TypeError(f"expected a Tensor or a number, not {type(value).__name__}")


def result_type(*operands: Operand) -> DType:
    """The dtype that an arithmetic op gives these operands.

    Tensors with dimensions decide. 0-d tensors, and then scalars, count only if of a higher kind.
    """
    if operands and type(first := operands[0]) is Tensor:  # most often, it alone decides
        dtype = first._layout.dtype
        absorbed = _ABSORBED[dtype.kind]
        for each in operands:
            if not (
                each._layout.dtype is dtype if type(each) is Tensor else type(each) in absorbed
            ):
                break
        else:
            return dtype
    tiers: list[DType | None] = [None, None, None]
    for each in operands:
        if isinstance(each, Tensor):
            tier, dtype = (2 if each.shape else 1), each.dtype
        else:
            tier, dtype = 0, scalar_dtype(each)
        known = tiers[tier]
        tiers[tier] = dtype if known is None else _promote(known, dtype)
    result, *stronger = [dtype for dtype in tiers if dtype is not None]
    for dtype in stronger:
        if _CATEGORY[dtype.kind] >= _CATEGORY[result.kind]:
            result = dtype
        elif dtype.kind == "f":
            result = dtype.to_complex()
    return result


def operand(x: Operand, dtype: DType) -> Node:
    """A tensor's value, or a fresh constant, as `dtype`. Integers that don't fit it wrap."""
    if isinstance(x, Tensor):
        node = x._node or x._read()
        return node if node.op.dtype is dtype else build.cast(node, dtype)
    if type(x) is float and dtype.is_floating_point:
        return Node(build.const_op(dtype), (), 0, x)
    if type(x) is bool or (type(x) is int and -(1 << 63) <= x < 1 << 63):
        return build.const(x, dtype)
    value: Any = x
    if dtype.kind == "f" and isinstance(value, WatchedNumber):
        return value.const(dtype)
    if scalar_dtype(x) is dtypes.int64:
        value = int(value)
        if not -(1 << 63) <= value < 1 << 64:
            raise OverflowError(f"the integer {value} does not fit in 64 bits")
    elif dtype.kind in "uif":
        value = value.real
    return build.const(value, dtype)


@cache
def value_range(dtype: DType) -> tuple[Any, Any]:
    """The least and the greatest finite value; for a complex dtype, of each part."""
    if dtype.kind == "b":
        return False, True
    if dtype.kind in "ui":
        return int(np.iinfo(dtype.numpy).min), int(np.iinfo(dtype.numpy).max)
    largest = (2 - 2**-7) * 2.0**127 if dtype is dtypes.bfloat16 else np.finfo(dtype.numpy).max
    return -float(largest), float(largest)


def checked_operand(name: str, x: Operand, dtype: DType) -> Node:
    """Like `operand`, but a scalar that `dtype` can't hold is an error, as for a fill value."""
    require_fit(name, x, dtype)
    return operand(x, dtype)


def require_fit(name: str, x: Operand, dtype: DType) -> None:
    if isinstance(x, Tensor):
        return
    if type(x) in _PLAIN_REALS:
        if 0 <= x <= 127:  # type: ignore[operator]  # which all dtypes hold
            return
        if dtype in _WIDE_FLOATS and not 3e38 < abs(x) < math.inf:
            return
    if not is_scalar(x):
        raise TypeError(f"{name}: the value must be a number, not {type(x).__name__}")
    if not _fits(x, dtype):
        raise RuntimeError(f"{name}: value {x} cannot be converted to {dtype} without overflow")


def _fits(x: Any, dtype: DType) -> bool:
    if isinstance(x, WatchedNumber):
        return x.satisfies(_fits, dtype)
    kind = scalar_dtype(x).kind
    if dtype.kind == "b":
        return True
    if x.imag and dtype.kind != "c":
        return False
    low, high = value_range(dtype)
    if dtype.kind in "fc":
        return all(abs(float(part)) <= high or not math.isfinite(part) for part in (x.real, x.imag))
    if dtype.kind == "u" and kind == "i":
        low = -high  # torch lets negative integers wrap
    return bool(low <= x.real <= high)
