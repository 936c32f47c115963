"""Tensors from Python numbers, nested sequences and arrays."""

from collections.abc import Mapping
from functools import reduce
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from lazyt.core import observer, sharing
from lazyt.core.arguments import array_dtype, as_dtype, as_shape
from lazyt.core.device import check_placement
from lazyt.core.layout import MAX_RANK, Size, check_limits, inverse, memory_order
from lazyt.core.observer import pinned
from lazyt.core.shared_memory import buffer_of
from lazyt.core.tensor import Shell, Tensor, adopt, from_array, realize, unwrapped, wrap
from lazyt.core.view_rules import permuted
from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Shape, build
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.promotion import (
    get_default_dtype,
    promote_types,
    require_fit,
    scalar_dtype,
    value_range,
)

_NUMBERS = (int, float, complex, np.number, np.bool_)
_WIDEST = {"b": np.bool_, "u": np.int64, "i": np.int64, "f": np.float64, "c": np.complex128}
_PYTHON_NUMBERS = frozenset({bool, int, float, complex})
_PYTHON_SEQUENCES = frozenset({list, tuple, range})


class NotNumbersError(TypeError, RuntimeError):
    """torch raises either type, depending on the object and on whether a dtype is given."""


@op(method=False, lowering="copies")
def tensor(
    data: Any,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A new tensor with a copy of `data`: a number, nested sequences, an array or a tensor."""
    check_placement("tensor", device)
    return _copy_of("tensor", data, None if dtype is None else as_dtype("tensor", dtype))


@op(method=False, lowering="shares or copies")
def as_tensor(data: Any, dtype: DType | None = None, device: Any = None) -> Tensor:
    """Like `tensor`, but a tensor is kept and an array's memory is shared, where that can be."""
    check_placement("as_tensor", device)
    wanted = None if dtype is None else as_dtype("as_tensor", dtype)
    data = unwrapped(data)
    if isinstance(data, Tensor) and wanted in (None, data.dtype):
        return data
    is_wanted = isinstance(data, np.ndarray) and (wanted is None or wanted.numpy == data.dtype)
    if is_wanted and array_dtype("as_tensor", data) and not sharing.obstacle(data):
        return sharing.share(data, "as_tensor", copy_on_write=True)
    return _copy_of("as_tensor", data, wanted)


@op(method=False, lowering="shares")
def from_numpy(ndarray: np.ndarray, /) -> Tensor:
    """A tensor that shares the array's memory."""
    if isinstance(ndarray, Shell):
        return ndarray._unwrapped()
    if not isinstance(ndarray, np.ndarray):
        raise TypeError(f"from_numpy(): expected np.ndarray (got {type(ndarray).__name__})")
    return sharing.share(ndarray)


@op(function=False, lowering="copies")
def new_tensor(
    input: Tensor,
    data: Any,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """`tensor(data)`, by default with this tensor's dtype."""
    return tensor(data, dtype=dtype or input.dtype, device=device)


@op(function=False, name="__init__", lowering="copies")
def _construct(input: Tensor, *data: Any) -> None:
    """`Tensor(sequence)` or `Tensor(*size)`, in the default dtype."""
    input._become(from_data_or_size("Tensor", data, get_default_dtype()))


def from_data_or_size(name: str, arguments: tuple[Any, ...], dtype: DType) -> Tensor:
    """What torch's older constructors make of their arguments."""
    if len(arguments) == 1 and not isinstance(arguments[0], (*_NUMBERS, Size)):
        return as_tensor(arguments[0], dtype)
    return wrap(build.expand(build.literal(0, dtype), as_shape(name, arguments or 0)))


@op(method=False, lowering="shares")
def frombuffer(
    buffer: Any, *, dtype: DType, count: int = -1, offset: int = 0, requires_grad: bool = False
) -> Tensor:
    """A vector over an object's bytes, from byte `offset`. Unaligned bytes are copied."""
    array = np.frombuffer(buffer, as_dtype("frombuffer", dtype).numpy, count, offset)
    if not array.size:
        raise ValueError(f"frombuffer(): count={count} and offset={offset} leave no element")
    if sharing.obstacle(array):
        return from_array(array)
    return sharing.share(array, "frombuffer", copy_on_write=True)


def _copy_of(name: str, data: Any, dtype: DType | None) -> Tensor:
    data = unwrapped(data)
    if isinstance(data, Tensor):
        return wrap(build.cast(data._read(), dtype or data.dtype), data._order)
    data = pinned(data)
    if hasattr(data, "__array__") or isinstance(data, memoryview):
        return _copy_of_array(name, np.asarray(data), dtype)
    shape, numbers, found = _flatten(name, data)
    dtype = dtype or (reduce(promote_types, found) if found else get_default_dtype())
    made = adopt(buffer_of(_convert(name, numbers, found, dtype).reshape(shape), dtype))
    if observer.active and (watcher := observer.current()):
        watcher.note_constant(made._root())
    return made


def _copy_of_array(name: str, array: np.ndarray, dtype: DType | None) -> Tensor:
    if dtype is None or array.dtype.kind not in "buifc":
        own = array_dtype(name, array)
        dtype = dtype or own
    check_limits(array.shape)
    if array.dtype != dtype.numpy:
        array = _cast(array, dtype)
    if array.flags.c_contiguous:
        return from_array(array)
    order = memory_order(array.shape, [tuple([abs(stride) for stride in array.strides])])
    if order is None:
        return from_array(array)
    stored = from_array(array.transpose(order))
    return stored._alias(permuted(stored._layout, inverse(order)))


def _cast(array: np.ndarray, dtype: DType) -> np.ndarray:
    if array.dtype.kind == "c" and dtype.kind in "uif":
        array = array.real
    with np.errstate(all="ignore"):
        if dtype in dtypes.HALVES:  # torch rounds to float32 first
            array = array.astype(np.float32)
        return array.astype(dtype.numpy)


def _flatten(name: str, data: Any) -> tuple[Shape, list[Any], set[DType]]:
    """The shape of nested sequences, their numbers in order, and the dtypes among those."""
    shape: list[int] = []
    found: set[DType] = set()
    level = [data]
    while not (kinds := set(map(type, level))) <= _PYTHON_NUMBERS:
        if not kinds <= _PYTHON_SEQUENCES:
            level = _unpack_level(name, level, found)
            if isinstance(level[0], _NUMBERS):
                break
        shape.append(_common_length(name, level, len(shape)))
        level = list(chain.from_iterable(level))
    if not found:
        found = {scalar_dtype(kind()) for kind in kinds}
    return tuple(shape), level, found


def _unpack_level(name: str, level: list[Any], found: set[DType]) -> list[Any]:
    """Items of unusual types as all numbers or all sequences."""
    realize(*[item for item in level if isinstance(item, Tensor)])
    level = [_unpack(name, unwrapped(pinned(item)), found) for item in level]
    if len({isinstance(item, _NUMBERS) for item in level}) > 1:
        raise TypeError(f"{name}(): the data is ragged: numbers stand beside sequences")
    return level


def _unpack(name: str, item: Any, found: set[DType]) -> Any:
    """Python values for a tensor or an array. As in torch, a tensor of one element is a number."""
    if isinstance(item, Tensor):
        found.add(item.dtype)
        return item.item() if item.numel() == 1 else item.tolist()
    if isinstance(item, np.ndarray):
        found.add(array_dtype(name, item))
        return item.tolist()
    if isinstance(item, np.generic):
        found.add(array_dtype(name, np.asarray(item)))
        return item.item()
    if isinstance(item, Real) and not isinstance(item, int):
        item = float(item)
    if isinstance(item, _NUMBERS):
        found.add(scalar_dtype(item))
    elif _is_sequence(item):
        item = [item[place] for place in range(len(item))]
        found.update(_flatten(name, item)[2])
    else:
        raise NotNumbersError(
            f"{name}(): the data must be numbers, but has a {type(item).__name__}"
        )
    return item


def _is_sequence(item: Any) -> bool:
    """As for Python's C API, which asks for no registration."""
    has_items = hasattr(type(item), "__len__") and hasattr(type(item), "__getitem__")
    return has_items and not isinstance(item, str | bytes | Mapping)


def _common_length(name: str, level: list[Any], depth: int) -> int:
    if depth == MAX_RANK:
        raise ValueError(f"{name}(): the data is nested more than {MAX_RANK} levels deep")
    length, *others = dict.fromkeys(map(len, level))
    if others:
        raise ValueError(
            f"{name}(): the data is ragged: expected sequence of length {length} at dim {depth} "
            f"(got {others[0]})"
        )
    return length


def _convert(name: str, numbers: list[Any], found: set[DType], dtype: DType) -> np.ndarray:
    kinds = {each.kind for each in found}
    if "c" in kinds and dtype.kind in "uif":
        raise TypeError(f"{name}(): complex numbers cannot be converted to {dtype}")
    if dtype.kind in "ui" and numbers:
        least, greatest = value_range(dtype)
        if "f" in kinds or min(numbers) < least or max(numbers) > greatest:
            for number in numbers:
                if isinstance(number, int) and not -(1 << 63) <= number < 1 << 63:
                    raise ValueError(f"{name}(): the integer {number} overflows 64 bits")
                require_fit(f"{name}()", number, dtype)
    array: np.ndarray = np.array(numbers, _WIDEST[dtype.kind])
    return array if array.dtype == dtype.numpy else _cast(array, dtype)
