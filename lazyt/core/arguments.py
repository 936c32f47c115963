"""Checking the arguments that many ops share. `op` names the caller in messages."""

import operator
import os
import sys
from collections.abc import Iterable
from functools import lru_cache
from types import FrameType
from typing import Any

import numpy as np

from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import MEMO_SIZE, Site

PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_PYTHON_TYPES = {
    bool: dtypes.bool_,
    int: dtypes.int64,
    float: dtypes.float64,
    complex: dtypes.complex128,
}
_NOT_NUMBERS = {"O": "Python objects", "U": "strings", "T": "strings", "S": "byte strings"}
_INT = frozenset({int})
_SHORT_NAMES = {"half": "float16", "float": "float32", "double": "float64", "long": "int64"}


def as_int(op: str, value: Any, name: str = "argument") -> int:
    """A Python int from an int, a NumPy integer or an integer tensor of one element."""
    if type(value) is int:
        return value
    try:
        return int(operator.index(value))
    except TypeError:
        raise TypeError(f"{op}(): {name} must be an int, not {type(value).__name__}") from None


def are_plain_ints(values: Any) -> bool:
    """Whether it is a tuple of ints, and so a safe key: to a memo, 1, 1.0 and True are alike."""
    return isinstance(values, tuple) and _INT.issuperset(map(type, values))


def as_ints(op: str, values: Any, name: str = "argument") -> tuple[int, ...]:
    """Ints given as one int, a sequence, or a `*args` tuple that holds either."""
    if type(values) is tuple and len(values) == 1:
        values = values[0]
    if not isinstance(values, (tuple, list)):
        if not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0:
            return (as_int(op, values, name),)
        values = list(values)
    for value in values:
        if type(value) is not int:
            return tuple([as_int(op, value, f"each entry of {name}") for value in values])
    return tuple(values)


def as_shape(op: str, sizes: Any) -> tuple[int, ...]:
    """Like `as_ints`, for sizes, which cannot be negative."""
    shape = as_ints(op, sizes, "size")
    if shape and min(shape) < 0:
        raise RuntimeError(f"{op}(): negative dimension {min(shape)} in size {list(shape)}")
    return shape


def as_dtype(op: str, value: Any) -> DType:
    """A dtype from a lazyt dtype, a NumPy dtype, a Python type or a name such as "float32"."""
    if type(value) is DType:
        return value
    if isinstance(value, str):
        found = dtypes.BY_NAME.get(_SHORT_NAMES.get(value, value))
    elif isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        found = _from_numpy(np.dtype(value))
    else:
        found = _PYTHON_TYPES.get(value) if isinstance(value, type) else None
    if found is None:
        raise TypeError(f"{op}(): dtype must be one of {', '.join(dtypes.BY_NAME)}, not {value!r}")
    return found


def array_dtype(op: str, array: np.ndarray) -> DType:
    """The dtype of an array's elements, if a tensor can hold them."""
    dtype = _from_numpy(array.dtype)
    if dtype is None:
        content = _NOT_NUMBERS.get(array.dtype.kind, "elements")
        raise TypeError(
            f"{op}(): cannot convert an array of {content} (dtype {array.dtype}); "
            f"the supported dtypes are {', '.join(dtypes.BY_NAME)}"
        )
    return dtype


@lru_cache(maxsize=64)
def _from_numpy(dtype: np.dtype[Any]) -> DType | None:
    return dtypes.BY_NAME.get(dtype.name)  # which NumPy takes microseconds to spell


def normalize_dim(op: str, dim: Any, rank: int) -> int:
    """`dim` counted from the front. As in torch, a 0-d tensor accepts 0 and -1."""
    if type(dim) is not int:
        dim = as_int(op, _not_a_flag(op, dim), "dim")
    rank = rank or 1
    if not -rank <= dim < rank:
        raise IndexError(
            f"{op}(): Dimension out of range (expected to be in range of "
            f"[{-rank}, {rank - 1}], but got {dim})"
        )
    return dim % rank


def normalize_dims(op: str, dims: Any, rank: int) -> tuple[int, ...]:
    """One dim or several, in the order given. None may appear twice."""
    return _distinct_axes(op, as_ints(op, _not_a_flag(op, dims), "dim"), rank)


@lru_cache(maxsize=MEMO_SIZE)
def _distinct_axes(op: str, dims: tuple[int, ...], rank: int) -> tuple[int, ...]:
    axes = tuple([normalize_dim(op, dim, rank) for dim in dims])
    if len(set(axes)) < len(axes):
        repeated = next(axis for axis in axes if axes.count(axis) > 1)
        raise RuntimeError(f"{op}(): dim {repeated} appears multiple times in the list of dims")
    return axes


def _not_a_flag(op: str, dim: Any) -> Any:
    """A bool here is the next argument, such as `keepdim`, in the wrong place."""
    if type(dim) is bool:
        raise TypeError(f"{op}(): dim must be an int, not bool")
    return dim


def user_frame(own_frames: int = 1) -> FrameType:
    """The nearest caller outside lazyt, beyond so many that are known to be inside."""
    frame = sys._getframe(own_frames + 1)
    while frame.f_code.co_filename.startswith(PACKAGE) and frame.f_back is not None:
        frame = frame.f_back
    return frame


def site(error: type[Exception], message: str, own_frames: int = 1) -> Site:
    """An error to raise at realisation, blamed on the user's line."""
    frame = user_frame(own_frames + 1)
    return Site(error, message, frame.f_code.co_filename, frame.f_lineno)
