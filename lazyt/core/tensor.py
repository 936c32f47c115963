"""The Tensor class, and the ways to make one from a node."""

from typing import Any

import numpy as np

from lazyt.core import limits
from lazyt.core.arguments import as_dtype, normalize_dim
from lazyt.core.layout import Layout, Size, dense_strides, inverse, layout_of, plain_layout
from lazyt.core.methods import TensorMethods
from lazyt.core.storage import Storage
from lazyt.ir import build, graph
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Axes, Node, Op, Shape
from lazyt.runtime import engine, memory

_new = object.__new__


class Tensor(TensorMethods):
    """An array whose value is computed when it is needed."""

    # Either `_node` is a row-major value that this tensor alone owns, and the last two slots are
    # unset; or it is None, and the value is `_views` applied to the node of `_storage`.
    __slots__ = ("__weakref__", "_layout", "_node", "_storage", "_views")
    _layout: Layout
    _node: Node | None
    _storage: Storage
    _views: tuple[Op, ...]

    def _read(self) -> Node:
        """The current value."""
        return self._node or self._storage.read(self._layout, self._views)

    def _write(self, value: Node) -> None:
        """Replace the elements by a node of this shape and dtype. Aliases see it."""
        self._shared_storage().write(self._layout, value)

    def _shared_storage(self) -> Storage:
        if self._node is not None:
            self._storage, self._views, self._node = Storage(self._node), (), None
        return self._storage

    def _resize(self, shape: Shape) -> None:
        """Take this shape, with undefined values if it is new."""
        if shape != self._layout.shape:
            self._node = build.expand(build.apply("copy", build.literal(0, self.dtype)), shape)
            self._layout = plain_layout(self._node.op)

    def _array(self) -> np.ndarray:
        """Realise, and peek at the value. The array is read-only, and good until the next write."""
        node = self._read()
        engine.realize([node])
        return node.data.array(node.shape, node.dtype)

    @property
    def _order(self) -> Axes | None:
        """The axes from outermost to innermost in memory, or None for row-major."""
        return self._layout.order

    @property
    def shape(self) -> Size:
        return self._layout.size

    @property
    def dtype(self) -> DType:
        return self._layout.dtype

    @property
    def ndim(self) -> int:
        return len(self._layout.shape)

    def dim(self) -> int:
        return len(self._layout.shape)

    def numel(self) -> int:
        return self._layout.numel

    def size(self, dim: int | None = None) -> Any:
        size = self._layout.size
        return size if dim is None else size[normalize_dim("size", dim, len(size))]

    def item(self) -> Any:
        return self._array().item()

    def tolist(self) -> Any:
        return self._array().tolist()

    def numpy(self) -> np.ndarray:
        return self._array()


def wrap(node: Node, order: Axes | None = None) -> Tensor:
    """A new tensor with this value. `order` lists its axes from outermost to innermost."""
    if not node.inputs:
        node = build.apply("copy", node)
    tensor = _new(Tensor)
    if order is None:
        tensor._layout, tensor._node = plain_layout(node.op), node
    else:
        shape, dtype = node.shape, node.dtype
        tensor._layout = layout_of(shape, dense_strides(shape, order), 0, dtype, False)
        node = build.permute(node, order)
        tensor._node, tensor._storage = None, Storage(node)
        tensor._views = (graph.Permute(shape, dtype, inverse(order)),)
    if node.depth > limits.depth_limit:
        limits.settle(node)
    return tensor


def from_array(array: np.ndarray) -> Tensor:
    """A new row-major tensor with a copy of the array's elements."""
    op = graph.Buffer(array.shape, as_dtype("tensor", array.dtype))
    tensor = _new(Tensor)
    tensor._layout, tensor._node = plain_layout(op), Node(op, data=memory.copy_of(array))
    return tensor
