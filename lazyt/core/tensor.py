"""The Tensor class, and the ways to make one from a node. Its ops are attached by `lazyt.ops`."""

# From Python 3.14, annotations are evaluated late, when `int` and `float` name Tensor's methods.
from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

import numpy as np

from lazyt.core import census, limits, observer, readers, view_rules
from lazyt.core.arguments import array_dtype, normalize_dim
from lazyt.core.device import CPU, Device
from lazyt.core.elements import number_in
from lazyt.core.layout import Layout, Size, inverse, ordered_layout, plain_layout
from lazyt.core.memory_format import MemoryFormat, contiguous_format, has_format
from lazyt.core.methods import TensorMethods
from lazyt.core.shared_memory import buffer_of, elements
from lazyt.core.storage import Storage
from lazyt.core.view_rules import View
from lazyt.core.writes import Place
from lazyt.ir import graph
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Axes, Buffer, Node, Op, Overwrite, Shape, build
from lazyt.runtime import engine

_MAX_VIEWS = 6  # a longer chain is replaced by one op, found from the strides
HUGE_BYTES = 1 << 30  # such a storage is not computed just to look at a few of its elements

_new = object.__new__


class Tensor(TensorMethods):
    """An array whose value is computed when it is needed."""

    # Either `_node` is a row-major value that this tensor alone owns, and `_storage` and `_views`
    # are unset; or it is None, and the value is `_views` applied to the node of `_storage`.
    __slots__ = (
        "__dict__",  # for the marks that models put on their parameters
        "__weakref__",
        "_is_parameter",
        "_layout",
        "_node",
        "_requires_grad",
        "_storage",
        "_tags",
        "_views",
    )
    _layout: Layout
    _node: Node | None
    _storage: Storage
    _views: tuple[Op, ...] | None  # None if they are to be found from the strides
    _tags: tuple[Any, ...]  # of the calls that made this view; set whenever `_storage` is
    # These two are unset on all but a few tensors, and ops neither read nor pass them on.
    _is_parameter: bool
    _requires_grad: bool

    def _read(self) -> Node:
        """The present value."""
        node = self._node
        if node is None:
            storage = self._storage
            node = storage.read(self._layout, self._views)
            if node is not storage.node and self._tags:
                node.origin = self._tags
        return node

    def _root(self) -> Node:
        """The node that realising this tensor computes: its whole storage."""
        return self._node or self._storage.node

    def _write(self, value: Node) -> None:
        """Replace the elements by a node of this shape and dtype. Aliases see it."""
        layout = self._layout
        if not layout.numel:
            return
        old = None if observer.active else self._node  # a storage reports its writes
        node = old and build.in_place(build.node(Overwrite(layout.shape, layout.dtype), old, value))
        if node and self._node is node.inputs[0]:  # unless another thread came between
            self._node = node
            if node.depth > limits.depth_limit:
                limits.settle(node)
        else:
            if layout.is_broadcast:
                self._require_distinct_elements()
            self._get_storage().write(layout, value)

    def _load(self, source: Tensor) -> None:
        """Write a tensor of this shape, now. If it can, this takes the same Buffer, uncopied."""
        value = build.cast(source._read(), self.dtype)
        storage = self._get_storage()
        is_whole = self._layout is plain_layout(storage.node.op) and not storage.shared
        is_fixed = type(value.op) is Buffer and not getattr(value.data, "verify", None)
        if is_whole and is_fixed:
            storage.point_at(value)
        else:
            self._write(value)
            self.realize()

    def _scatter(self, value: Node, places: Sequence[Place], combine: str | None = None) -> None:
        """Store `value` as `build.scatter` does, in place."""
        if 0 not in value.op.shape:
            self._get_storage().scatter(self._layout, value, places, combine)

    def _require_distinct_elements(self) -> None:
        layout = self._layout
        if layout.is_broadcast:
            raise RuntimeError(
                f"cannot write to a tensor of size {list(layout.shape)} and strides "
                f"{list(layout.strides)}: more than one element refers to a single memory "
                "location; clone() it first"
            )

    def _get_storage(self) -> Storage:
        node = self._node
        if node is not None:
            storage = Storage(node)
            if self._node is node:  # or another thread has just done this
                self._tags = ()
                self._storage, self._views, self._node = storage, (), None
        return self._storage

    def _alias(self, view: View) -> Tensor:
        """Another tensor on the same storage."""
        alias = _new(Tensor)
        alias._layout, views = view
        alias._node = None
        alias._storage = self._storage if self._node is None else self._get_storage()
        alias._tags = self._tags
        earlier = self._views
        is_lost = earlier is None or len(earlier) + len(views) > _MAX_VIEWS
        alias._views = None if is_lost else earlier + views  # type: ignore[operator]
        return alias

    def _views_at(self, layouts: Sequence[Layout]) -> tuple[Tensor, ...]:
        """Many aliases, quickly. Their reads are found from strides, which suits memory."""
        storage, aliases = self._get_storage(), []
        for layout in layouts:
            alias = _new(Tensor)
            alias._layout, alias._storage, alias._tags = layout, storage, self._tags
            alias._node = alias._views = None
            aliases.append(alias)
        return tuple(aliases)

    def _become(self, other: Tensor) -> Tensor:
        """Turn into an alias of `other`."""
        if watcher := observer.active:
            watcher.note_change(self)
        self._storage, self._tags = other._get_storage(), other._tags
        self._layout, self._views, self._node = other._layout, other._views, None
        return self

    def _resize(self, shape: Shape, order: Axes | None = None) -> None:
        """Take this shape, densely, from the same offset. The storage grows if it must."""
        old = self._layout
        if shape == old.shape and order is None:
            return
        dense = ordered_layout(shape, old.dtype, order)
        if self._node is not None and not old.numel:
            self._become(wrap(build.expand(build.literal(0, old.dtype), shape), order))
            return
        storage = self._get_storage()
        if dense.numel:
            storage.grow((old.offset + dense.numel) * old.dtype.itemsize)
        self._become(on_storage(storage, old.moved(shape, dense.strides)))

    def _is_speck(self, of_bytes: int) -> bool:
        """Whether this is a small view of a pending storage that is larger than `of_bytes`."""
        if self._node is not None or type(self._storage.node.op) is Buffer:
            return False
        return self._storage.node.nbytes > max(of_bytes, 64 * self.nbytes)

    def _array(self) -> np.ndarray:
        """Realise, and peek at the value. The array is read-only, and good until the next write."""
        if watcher := observer.active:
            watcher.note_look(self._root(), "it reads the value of a tensor")
        if self._layout.conj or self._is_speck(HUGE_BYTES):
            return wrap(self._read())._array()
        node = self._realized_root()
        if self._node is None:
            array = elements(node.data.window(), self._layout)
        else:
            array = node.data.array(node.op.shape, node.op.dtype.numpy)
        array.flags.writeable = False
        return array

    @property
    def _order(self) -> Axes | None:
        """The axes from outermost to innermost in memory, or None for row-major."""
        return self._layout.order

    def realize(self) -> Tensor:
        """Compute the value now, and return this tensor. A view computes all of its base."""
        self._realized_root()
        return self

    def _realized_root(self) -> Node:
        """A Buffer, even if another thread's write has made the storage pending again."""
        node = self._node or self._storage.node
        if type(node.op) is not Buffer:
            engine.realize([node])
        return node

    @property
    def is_realized(self) -> bool:
        """Whether the value is in memory."""
        return type(self._root().op) is Buffer

    @property
    def shape(self) -> Size:
        """The length of each dimension."""
        return self._layout.size()

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._layout.dtype

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return len(self._layout.shape)

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return self._layout.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes of all the elements."""
        return self._layout.numel * self._layout.dtype.itemsize

    @property
    def device(self) -> Device:
        """Always the CPU."""
        return CPU

    @property
    def is_cuda(self) -> bool:
        """Always False."""
        return False

    @property
    def requires_grad(self) -> bool:
        """A flag that is kept for torch's scripts. There is no autograd, so results lack it."""
        return getattr(self, "_requires_grad", False)

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        if wanted and self.dtype.kind not in "fc":
            raise RuntimeError(
                f"only floating-point and complex tensors can require gradients, not {self.dtype}"
            )
        self._requires_grad = bool(wanted)

    @property
    def data(self) -> Tensor:
        """An alias. Assigning to it makes this tensor an alias of another."""
        return self._alias((self._layout, ()))

    @data.setter
    def data(self, other: Tensor) -> None:
        if not isinstance(other, Tensor):
            raise TypeError(f"data must be a Tensor, not {type(other).__name__}")
        self._become(other)

    @property
    def T(self) -> Tensor:
        """A view with the dimensions in reverse order."""
        return self._alias(view_rules.reversed_axes(self._layout))

    @property
    def mT(self) -> Tensor:
        """A view with the last two dimensions swapped."""
        if self.ndim == 1:
            raise RuntimeError(f"mT needs a matrix or a batch of them, not size {list(self.shape)}")
        return self._alias(view_rules.transposed(self._layout, -2 if self.ndim else 0, -1))

    @property
    def mH(self) -> Tensor:
        """The conjugate of `mT`."""
        swapped = self.mT
        is_complex = self.dtype.is_complex
        return swapped._alias(view_rules.conjugated(swapped._layout)) if is_complex else swapped

    @property
    def H(self) -> Tensor:
        """The conjugate transpose of a matrix."""
        if self.ndim not in (0, 2):
            raise RuntimeError(f"H needs a matrix, not size {list(self.shape)}; see mH")
        return self.mH

    @property
    def real(self) -> Tensor:
        """A view of the real parts. A real tensor is returned as it is."""
        is_complex = self.dtype.is_complex
        return self._alias(view_rules.complex_part(self._layout, "real")) if is_complex else self

    @real.setter
    def real(self, value: Any) -> None:
        cast(Any, self.real)[...] = value

    @property
    def imag(self) -> Tensor:
        """A view of the imaginary parts of a complex tensor."""
        if not self.dtype.is_complex:
            raise RuntimeError(f"imag is not implemented for tensors of {self.dtype}")
        return self._alias(view_rules.complex_part(self._layout, "imag"))

    @imag.setter
    def imag(self, value: Any) -> None:
        cast(Any, self.imag)[...] = value

    def dim(self) -> int:
        """The number of dimensions."""
        return len(self._layout.shape)

    def size(self, dim: int | None = None) -> Any:
        """The shape, or the length of one dimension."""
        layout = self._layout
        return layout.size() if dim is None else layout.shape[self._axis("size", dim)]

    def stride(self, dim: int | None = None) -> Any:
        """How many elements apart neighbours lie in memory, along each dimension or along one."""
        strides = self._layout.strides
        return strides if dim is None else strides[self._axis("stride", dim)]

    def _axis(self, op: str, dim: int) -> int:
        if not self._layout.shape:
            raise IndexError(f"{op}(): dimension specified as {dim} but tensor has no dimensions")
        return normalize_dim(op, dim, len(self._layout.shape))

    def storage_offset(self) -> int:
        """How many elements into its storage this tensor starts."""
        return self._layout.offset

    def is_contiguous(self, memory_format: MemoryFormat = contiguous_format) -> bool:
        """Whether the elements lie side by side, in row-major order or in the given format."""
        return has_format(self._layout, memory_format)

    def __len__(self) -> int:
        if not self._layout.shape:
            raise TypeError("len() of a 0-d tensor")
        return self._layout.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        layout = self._layout
        if not layout.shape:
            raise TypeError("iteration over a 0-d tensor")
        base = self.data
        if layout.numel and self.is_realized:
            return (base._views_at([layout.row(i)])[0] for i in range(layout.shape[0]))
        return (base._alias(view_rules.selected(layout, 0, i)) for i in range(layout.shape[0]))

    def numel(self) -> int:
        """The number of elements."""
        return self._layout.numel

    def item(self) -> Any:
        """The only element, as a Python number."""
        if self._layout.numel != 1:
            raise RuntimeError(
                f"item(): a Tensor with {self._layout.numel} elements cannot be converted to Scalar"
            )
        layout = self._layout
        number = None if observer.active else number_in(self._node or self._storage.node, layout)
        if number is None and not (observer.active or layout.conj or self._is_speck(HUGE_BYTES)):
            number = number_in(self._realized_root(), layout)
        return self._array().item() if number is None else number

    def tolist(self) -> Any:
        """The elements, as nested lists of Python numbers."""
        return self._array().tolist()


class Shell:
    """Another front end's array, whose value and memory are those of a tensor."""

    _tensor: Tensor

    def _unwrapped(self) -> Tensor:
        """A tensor for the user, which shares the memory."""
        raise NotImplementedError

    def _maker(self) -> Callable[[Tensor], Shell]:
        """What puts such a shell around another tensor. It is equal for shells that act alike."""
        raise NotImplementedError


def unwrapped(thing: Any) -> Any:
    """A shell's tensor. Anything else as it is."""
    return thing._unwrapped() if isinstance(thing, Shell) else thing


def wrap(node: Node, order: Axes | None = None) -> Tensor:
    """A new tensor with this value. `order` lists its axes from outermost to innermost."""
    tensor = _new(Tensor)
    if order is None:
        if not node.inputs or isinstance(node.op, graph.View):
            node = _as_if_stored(node)
        tensor._layout, tensor._node = plain_layout(node.op), node
    else:
        shape, dtype, order = node.op.shape, node.op.dtype, tuple(order)
        tensor._layout = ordered_layout(shape, dtype, order)
        node = _as_if_stored(build.permute(node, order))
        tensor._node, tensor._storage, tensor._tags = None, Storage(node), ()
        tensor._views = (graph.Permute(shape, dtype, inverse(order)),)
    if readers.room and not (observer.active or limits.UNBOUNDED_SCOPES):  # which keep their graphs
        readers.note(node)
    if node.depth > limits.depth_limit:
        limits.settle(node)
    return tensor


def _as_if_stored(node: Node) -> Node:
    """A buffer may be another storage's. A view's strides would show through to a sum's order."""
    below = node
    while type(below.op) is graph.Reshape:
        below = below.inputs[0]
    return (
        build.apply("copy", node) if not node.inputs or isinstance(below.op, graph.View) else node
    )


def adopt(buffer: Node) -> Tensor:
    """A new row-major tensor that takes over a Buffer node, which no other tensor has."""
    tensor = _new(Tensor)
    tensor._layout, tensor._node = plain_layout(buffer.op), buffer
    return tensor


def from_array(array: np.ndarray) -> Tensor:
    """A new row-major tensor with a copy of the array's elements."""
    return adopt(buffer_of(array, array_dtype("tensor", array)))


def on_storage(storage: Storage, layout: Layout) -> Tensor:
    """The tensor that has this layout in this storage."""
    tensor = _new(Tensor)
    tensor._layout, tensor._node, tensor._storage = layout, None, storage
    tensor._views, tensor._tags = None, ()
    return tensor


def realize(*tensors: Tensor | Shell) -> None:
    """Compute these tensors now, together, so that they share their common work."""
    pending = []
    for tensor in tensors:
        if not isinstance(tensor, Tensor):
            if not isinstance(tensor, Shell | np.generic):  # an array's element may be NumPy's
                raise TypeError(f"realize(): expected tensors, not {type(tensor).__name__}")
            if not isinstance(tensor, Shell):
                continue
            tensor = tensor._tensor
        if type((tensor._node or tensor._storage.node).op) is not Buffer:
            pending.append(tensor._node or tensor._storage.node)
    if pending:
        engine.realize(pending)


census.HOLDERS[Tensor] = "_node"
