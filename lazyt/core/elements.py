"""Single numbers in memory, which Python reads and writes sooner than a plan could start."""

import ctypes
from typing import Any

from lazyt.core.layout import Layout
from lazyt.ir import dtypes, graph
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Buffer, Const, Node

CELLS: dict[DType, Any] = {
    dtypes.float32: ctypes.c_float,
    dtypes.float64: ctypes.c_double,
    dtypes.int64: ctypes.c_int64,
    dtypes.int32: ctypes.c_int32,
    dtypes.uint8: ctypes.c_uint8,
    dtypes.bool_: ctypes.c_bool,
}

_CELL_AT = {dtype: cell.from_address for dtype, cell in CELLS.items()}
_CONSTS = {dtype: Const((), dtype) for dtype in CELLS}
_COPIES = {dtype: graph.Map((), dtype, "copy") for dtype in CELLS}
_TRUTHS = [(Node(_CONSTS[dtypes.bool_], data=truth),) for truth in (0, 1)]


def number_in(root: Node, layout: Layout) -> Any:
    """The first element of the tensor with this storage's node, or None if that takes a plan."""
    dtype = layout.dtype
    if dtype not in CELLS or layout.conj:
        return None
    if type(root.op) is Buffer:
        address = root.data.address + layout.offset * dtype.itemsize
        return _CELL_AT[dtype](address).value
    if root.op is _COPIES[dtype] and type((source := root.inputs[0]).op) is Const:
        return CELLS[dtype](source.data).value
    return None


def node_of(number: Any, dtype: DType) -> Node:
    """A value that `number_in` knows at once."""
    if dtype is dtypes.bool_:
        return Node(_COPIES[dtype], _TRUTHS[number], 1)
    return Node(_COPIES[dtype], (Node(_CONSTS[dtype], (), 0, number),), 1)


def store(buffer: Node, layout: Layout, number: Any) -> None:
    """The caller knows that nothing else reads the buffer."""
    memory = buffer.data
    if memory.keepsakes:
        memory.keepsakes = None
    address = memory.address + layout.offset * layout.dtype.itemsize
    _CELL_AT[layout.dtype](address).value = number
