"""NumPy's operands as tensors, under NumPy's rules of conversion and promotion."""

import operator
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from lazyt.core import observer
from lazyt.core.layout import Layout, check_limits
from lazyt.core.observer import pinned
from lazyt.core.tensor import Tensor, from_array, wrap
from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Axes, Node, Shape, build
from lazyt.ir.graph.formula import Term
from lazyt.numpy.arrays import LAZY, SCALARS, array_of, ndarray, result_of
from lazyt.numpy.read_only import ReadOnlyTensor

RELEASE = np.lib.NumpyVersion(np.__version__)
WEAK = frozenset({int, float, complex})  # these take the precision of the arrays beside them
NUMPY_SCALARS = frozenset(np.dtype(code).type for code in "?bhilqBHILQefdFD")
NUMBERS = WEAK | NUMPY_SCALARS | {bool}
SEQUENCES = frozenset({list, tuple})
MOST_STACKED_SCALARS = 8  # a longer list of lazy scalars is computed


def require(condition: Any) -> None:
    """Leave the call to NumPy unless this holds."""
    if not condition:
        raise NotImplementedError


@lru_cache(maxsize=256)
def supported(dtype: np.dtype[Any]) -> DType | None:
    return dtypes.BY_NAME.get(dtype.name) if dtype.isnative else None


def dtype_for(dtype: Any) -> DType:
    """lazyt's dtype for anything that NumPy takes as one."""
    dtype = np.dtype(dtype)
    found = supported(dtype)
    if found is None or dtype.metadata:
        raise NotImplementedError
    return found


def plain(value: Any) -> Any:
    """A lazy scalar's number, which is computed now. Anything else as it is."""
    return value._value() if type(value) in SCALARS else pinned(value)


def constant(value: Any, dtype: DType) -> Tensor:
    """A number as a tensor. One that the dtype cannot hold raises NumPy's error."""
    is_small = type(value) is int and 0 <= value <= 127 and dtype.kind != "c"
    if not is_small and (type(value) is not float or dtype is not dtypes.float64):
        with np.errstate(over="ignore"):
            value = np.array(pinned(value), dtype.numpy).item()
    return wrap(build.const(value, dtype))


def tensor_of(operand: Any, dtype: DType | None = None) -> Tensor:
    """The operand's value, to be read. NumPy's arrays are copied, since they may change at once."""
    kind = type(operand)
    if kind in LAZY:
        tensor = operand._tensor
    elif isinstance(operand, Tensor):
        tensor = operand
    elif operand.__class__ in WEAK:
        return constant(operand, dtype or dtype_for(np.result_type(pinned(operand))))
    elif kind in NUMBERS:
        tensor = constant(operand, dtype_for(kind))
    elif kind in SEQUENCES and holds_lazy(operand):
        tensor = _stacked(operand, dtype)
    else:
        require(kind in (np.ndarray, list, tuple, range))
        wanted = None if dtype is None or kind is np.ndarray else dtype.numpy
        tensor = copy_of(np.asarray(operand, wanted))
        if kind is not np.ndarray:
            note_constant(tensor, operand)
    return tensor if dtype is None or tensor._layout.dtype is dtype else cast(tensor, dtype)


def lazy(operand: Any) -> Any:
    """An array or a lazy scalar with the operand's value. It aliases a tensor."""
    if type(operand) in LAZY:
        return operand
    if isinstance(operand, Tensor):
        array = array_of(operand.data)
        array._writeable = type(operand) is not ReadOnlyTensor
        return array
    return (result_of if type(operand) in NUMBERS else array_of)(tensor_of(operand))


def truth(operand: Any) -> Tensor:
    return cast(tensor_of(operand), dtypes.bool_)


def along(operand: Any, axis: Any) -> tuple[Tensor, int]:
    """The tensor and its axis. To NumPy, no axis means the flattened array."""
    x = tensor_of(operand)
    return (x.reshape(x.numel()), 0) if axis is None else (x, normalize_axis_index(axis, x.ndim))


def integers(values: Any) -> tuple[int, ...]:
    """Given as one, or as a sequence."""
    if type(values) is int:
        return (values,)
    values = values.tolist() if type(values) in LAZY else values
    items = values if np.iterable(values) else [values]
    require(bool not in map(type, items))
    return tuple(map(operator.index, items))


def shape_of(sizes: Any) -> Shape:
    shape = integers(sizes)
    require(min(shape, default=0) >= 0)
    check_limits(shape)
    return shape


def note_constant(tensor: Tensor, source: Any) -> None:
    """Tell `jit` that a tensor was made of Python's numbers, if so it was."""
    if observer.active and (watcher := observer.current()) and _is_literal(source):
        watcher.note_constant(tensor._root())


def _is_literal(source: Any) -> bool:
    kind = source.__class__
    return kind in NUMBERS or (kind in (list, tuple, range) and all(map(_is_literal, source)))


def copy_of(array: np.ndarray) -> Tensor:
    dtype_for(array.dtype)
    return from_array(array.T).T if array.flags.fnc else from_array(array)


def holds_lazy(items: Any) -> bool:
    kinds = set(map(type, items))
    if not kinds.isdisjoint(LAZY) or Tensor in kinds:
        return True
    return not kinds.isdisjoint(SEQUENCES) and any(
        holds_lazy(item) for item in items if type(item) in SEQUENCES
    )


def _stacked(items: Any, dtype: DType | None) -> Tensor:
    if len(items) > MOST_STACKED_SCALARS and type(items[0]) in SCALARS | NUMBERS:
        return copy_of(np.array(list(map(plain, items)), dtype and dtype.numpy))
    parts = [tensor_of(item, dtype) for item in items]
    dtype = dtype or common_dtype(parts)
    shape = parts[0]._layout.shape
    require(all(part._layout.shape == shape for part in parts))
    rows = [build.reshape(cast(part, dtype)._read(), (1, *shape)) for part in parts]
    return wrap(build.concat(rows, 0))


def cast(tensor: Tensor, dtype: DType) -> Tensor:
    """The tensor itself, if it has the dtype."""
    source = tensor._layout.dtype
    if source is dtype:
        return tensor
    require(source.kind != "c" or dtype.kind in "bc")  # NumPy warns
    node = tensor._read()
    if source is dtypes.float64 and dtype is dtypes.float16:
        node = _rounded_to_odd(node)
    return wrap(build.cast(node, dtype), tensor._order)


def _rounded_to_odd(node: Node) -> Node:
    """float64 as float32, such that rounding it again to float16 is as good as rounding once."""
    exact = Term(node)
    single = exact.to(dtypes.float32)
    back, bits = single.to(dtypes.float64), Term(build.bitcast(single.node, dtypes.int32))
    bits = bits - (abs(back) > abs(exact)).to(dtypes.int32) | (back != exact).to(dtypes.int32)
    return build.bitcast(bits.node, dtypes.float32)


def common_dtype(operands: Iterable[Any]) -> DType:
    """Of tensors, and of Python's numbers, which are weak."""
    kinds = [x._layout.dtype.numpy if isinstance(x, Tensor) else pinned(x) for x in operands]
    return dtype_for(np.result_type(*kinds))


def promoted(*operands: Any) -> list[Tensor]:
    """The operands, in their common dtype."""
    lifted = [x if x.__class__ in WEAK else tensor_of(x) for x in operands]
    dtype = common_dtype(lifted)
    return [tensor_of(x, dtype) for x in lifted]


def promoted_arrays(operands: Iterable[Any]) -> list[Tensor]:
    """Like `promoted`, for the functions that first turn Python's numbers into arrays."""
    return promoted(*map(tensor_of, operands))


def axis_order(order: Any, layout: Layout) -> Axes | None:
    """The axes of a copy, outermost first, for one of NumPy's orders. None is row-major."""
    backwards = tuple(reversed(range(len(layout.shape))))
    if order == "K":
        return layout.order
    require(order in ("C", "F", "A"))
    if order == "A":
        order = "F" if layout.is_dense_in(backwards) and not layout.is_contiguous else "C"
    return backwards if order == "F" and len(backwards) > 1 else None


def copied(tensor: Tensor, order: Any = "K") -> Tensor:
    return wrap(tensor._read(), axis_order(order, tensor._layout))


def target_of(out: Any) -> Tensor:
    """The tensor of an array that is about to be written."""
    require(type(out) is ndarray and out._writeable and not out._tensor._layout.is_broadcast)
    return out._tensor


def stored(result: Tensor, out: Any) -> Any:
    """The result, or `out` with the result written to it."""
    if out is None:
        return result
    target = target_of(out)
    require(target.shape == result.shape and target.dtype is result.dtype)
    target._write(result._read())
    return out
