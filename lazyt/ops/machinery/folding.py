"""Arithmetic on single numbers that are at hand. Python gives a kernel's very bits, and sooner.

A float32 result is rounded twice, which changes nothing for these ops: a double has more than
twice its bits.
"""

import operator
from collections.abc import Callable
from typing import Any

from lazyt.core.elements import CELLS, node_of, number_in
from lazyt.core.tensor import Tensor
from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node
from lazyt.ir.scalar_ops import COMPARISONS

Folder = Callable[[Any, Any], Node | None]

_FUNCTIONS = {
    name: getattr(operator, name) for name in ("add", "sub", "mul", "lt", "le", "eq", "ne")
}
_FUNCTIONS["div"] = operator.truediv
_FOLDED = (dtypes.float32, dtypes.float64, dtypes.int64)


def number_of(tensor: Tensor) -> Any:
    """The only element, or None if that takes a plan. A loop's last write is run for it."""
    node = tensor._node or tensor._storage.node
    if node.inputs and not tensor._node:
        tensor._storage.catch_up()
    return number_in(node, tensor._layout)


def folder_for(name: Any, dtype: DType, swapped: bool) -> Folder | None:
    """For the scalar op on operands that are converted to `dtype`.

    It gives the result's node, or None if the op must be recorded after all.
    """
    function = _FUNCTIONS.get(name)
    if function is None or dtype not in _FOLDED:
        return None
    cell, is_integer = CELLS[dtype], dtype is dtypes.int64
    exact = float if dtype is dtypes.float64 else None  # the scalars that need no converting
    result_dtype = dtypes.bool_ if name in COMPARISONS else dtype

    def fold(input: Tensor, other: Any) -> Node | None:
        is_tensor = type(other) is Tensor
        b = number_of(other) if is_tensor else other
        if b is None or (a := number_of(input)) is None:
            return None
        is_ready = other._layout.dtype is dtype if is_tensor else type(b) is exact
        if not is_ready or input._layout.dtype is not dtype:
            if not is_integer and int in (type(a), type(b)) and abs(a) + abs(b) > 1 << 53:
                return None  # such an integer would be rounded twice
            a, b = cell(a).value, cell(b).value
        try:
            result = function(b, a) if swapped else function(a, b)
        except ZeroDivisionError:
            return None
        if result != result or (is_integer and not -(1 << 63) <= result < 1 << 63):
            return None  # the CPU decides the bits of a NaN, and how an integer wraps
        return node_of(result, result_dtype)

    return fold
