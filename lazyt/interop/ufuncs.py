"""NumPy's elementwise functions. NumPy picks the dtypes, and lazyt's ops compute in them."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

import lazyt as lt
from lazyt.core.tensor import Tensor
from lazyt.interop.operands import as_tensor, lifted, require

_SAME_NAMES = """
    add subtract multiply divide negative positive absolute square sqrt exp exp2 expm1 log log2
    log10 log1p sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh arctan2
    hypot deg2rad rad2deg floor ceil trunc copysign signbit logaddexp maximum minimum fmax fmin
    isnan isinf isfinite less less_equal greater greater_equal not_equal logical_and logical_or
    logical_xor logical_not bitwise_and bitwise_or bitwise_xor bitwise_not matmul
"""

_COMPARISONS = {
    np.less: operator.lt,
    np.less_equal: operator.le,
    np.greater: operator.gt,
    np.greater_equal: operator.ge,
    np.equal: operator.eq,
    np.not_equal: operator.ne,
}
_OPERATORS: dict[Any, Callable[[Any, Any], Any]] = _COMPARISONS | {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.floor_divide: operator.floordiv,
    np.remainder: operator.mod,
    np.power: operator.pow,
    np.bitwise_and: operator.and_,
    np.bitwise_or: operator.or_,
    np.bitwise_xor: operator.xor,
    np.left_shift: operator.lshift,
    np.right_shift: operator.rshift,
}


def _total(divide: Callable[[Tensor, Tensor], Tensor]) -> Callable[[Tensor, Tensor], Tensor]:
    """In NumPy, an integer divided by zero gives zero."""

    def division(a: Tensor, b: Tensor) -> Tensor:
        if a.dtype.kind == "f":
            return divide(a, b)
        return lt.where(b == 0, 0, divide(a, lt.where(b == 0, 1, b)))

    return division


def _reciprocal(x: Tensor) -> Tensor:
    require(x.dtype.kind in "fc")
    return lt.reciprocal(x)


def _power(base: Tensor, exponent: Tensor) -> Tensor:
    require(base.dtype.kind in "ufc")  # a negative integer exponent is an error
    return lt.pow(base, exponent)


def _keeping_nan(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda x, *others: lt.where(lt.isnan(x), x, function(x, *others))


UFUNCS: dict[Any, Callable[..., Tensor]] = {
    **{getattr(np, name): getattr(lt, name) for name in _SAME_NAMES.split()},
    np.equal: lt.eq,
    np.fabs: lt.abs,
    np.rint: lt.round,
    np.radians: lt.deg2rad,
    np.degrees: lt.rad2deg,
    np.conjugate: lambda x: lt.conj_physical(x).clone(),
    np.left_shift: lt.bitwise_left_shift,
    np.right_shift: lt.bitwise_right_shift,
    np.floor_divide: _total(lt.floor_divide),
    np.remainder: _total(lt.remainder),
    np.fmod: _total(lt.fmod),
    np.reciprocal: _reciprocal,
    np.power: _power,
    np.float_power: _power,
    np.sign: _keeping_nan(lt.sgn),
    np.heaviside: _keeping_nan(lt.heaviside),
}


def apply(ufunc: Any, *inputs: Any, dtype: Any = None) -> Tensor:
    """`ufunc(*inputs, dtype=dtype)`."""
    require(ufunc in UFUNCS)
    operands = [lifted(each) for each in inputs]
    given = [x.dtype.numpy if isinstance(x, Tensor) else type(x) for x in operands]
    wanted = {} if dtype is None else {"signature": (*[None] * ufunc.nin, np.dtype(dtype))}
    *loop, result = ufunc.resolve_dtypes((*given, None), **wanted)
    tensors = [as_tensor(x, each) for x, each in zip(operands, loop, strict=True)]
    if ufunc is np.power and type(inputs[1]) in (int, float):  # `x ** 2` has an op of its own
        return as_tensor(lt.pow(tensors[0], np.asarray(inputs[1], result).item()), result)
    return as_tensor(UFUNCS[ufunc](*tensors), result)


def scalar_on_the_left(ufunc: Any, first: Any, *others: Any) -> Tensor | None:
    """`np.sqrt(2) * t`, which NumPy turns into a ufunc. As in torch, t's dtype wins."""
    # For a comparison, NumPy has made the scalar an array.
    is_boxed = ufunc in _COMPARISONS and type(first) is np.ndarray and not first.ndim
    if ufunc in _OPERATORS and (is_boxed or isinstance(first, np.number | np.bool_)):
        return _OPERATORS[ufunc](first.item(), *others)
    return None
