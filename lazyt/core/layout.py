"""Where a tensor's elements lie in its storage, with torch's rules for strides."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import prod
from typing import Any, SupportsIndex

from lazyt.ir import graph
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import MEMO_SIZE, Axes, Op, Shape

MAX_RANK = 64
MAX_ELEMENTS = 1 << 48

Strides = tuple[int, ...]

_new = object.__new__


class Size(tuple[int, ...]):
    """A tensor's shape: a tuple of ints."""

    __slots__ = ()

    def numel(self) -> int:
        """The number of elements in a tensor of this shape."""
        return prod(self)

    def __getitem__(self, index: Any) -> Any:
        found = tuple.__getitem__(self, index)
        return Size(found) if type(index) is slice else found

    def __add__(self, other: tuple[int, ...]) -> "Size":  # type: ignore[override]
        return Size(tuple.__add__(self, other))

    def __radd__(self, other: tuple[int, ...]) -> "Size":
        return Size((*other, *self)) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, count: SupportsIndex) -> "Size":
        return Size(tuple.__mul__(self, count))

    def __repr__(self) -> str:
        return f"lazyt.Size({list(self)})"


class Layout:
    """A shape, strides and offset in elements of `dtype`, and whether values are conjugated.

    Only `lazyt.numpy` makes negative strides; the graph never sees them (see `forwards`).
    On a real dtype `conj` negates, as the imaginary part of a conjugate needs.
    Memoised rules are keyed by a layout's `base`, which is the same at offset 0. Equal bases are
    nearly always one object, but only a cache may rely on that.
    """

    __slots__ = (
        "_any_region",
        "_region",
        "_row",
        "_size",
        "conj",
        "dtype",
        "is_broadcast",
        "is_contiguous",
        "is_descending",
        "is_reversed",
        "moved_from",
        "numel",
        "offset",
        "order",
        "shape",
        "strides",
    )

    def __init__(self, shape: Shape, strides: Strides, dtype: DType, conj: bool) -> None:
        numel, is_contiguous, is_descending = 1, True, True
        axis, inner_stride, inner_length = len(shape), 0, 2
        while axis:
            axis -= 1
            stride, n = strides[axis], shape[axis]
            if stride != numel and n != 1:
                is_contiguous = False
            if stride <= inner_stride and (stride != inner_stride or inner_length != 1):
                is_descending = False
            numel, inner_stride, inner_length = numel * n, stride, n
        if not 0 < numel <= MAX_ELEMENTS or len(shape) > MAX_RANK:
            check_limits(shape)
            is_contiguous, is_descending = True, False
        self.moved_from: Layout | None = None  # not itself: a cycle would wait for the collector
        self.shape = tuple(shape)  # a Size equals its tuple, so both get this instance
        self.strides = strides
        self.offset = 0
        self.dtype = dtype
        self.conj = conj
        self.numel = numel
        self.is_contiguous = is_contiguous
        self.is_descending = is_descending  # if so, it asks a result for row-major order
        self.order: Axes | None = None
        if is_descending:
            self.is_broadcast = self.is_reversed = False
        else:
            self.is_broadcast = 0 in strides and _repeats(shape, strides)
            self.is_reversed = min(strides, default=0) < 0
            self.order = None if is_contiguous else memory_order(shape, [strides])
        self._region: graph.Strided | None = None
        self._any_region: graph.Strided | None = None  # at some offset
        self._row: Layout | None = None
        self._size: Size | None = None

    @property
    def base(self) -> "Layout":
        return self.moved_from or self

    def size(self) -> Size:
        """The shape as users get it. Most layouts are never asked."""
        base = self.moved_from or self
        if base._size is None:
            base._size = Size(self.shape)
        return base._size

    def row(self, index: int) -> "Layout":
        """Without the first axis. The caller has checked the index."""
        base = self.moved_from or self
        row = base._row
        if row is None:
            row = base._row = base_layout(self.shape[1:], self.strides[1:], self.dtype, self.conj)
        return row.at(self.offset + index * self.strides[0])

    @lru_cache(maxsize=128)  # noqa: B019  # a loop's step names the same few places many times
    def at(self, offset: int) -> "Layout":
        """The same at another offset."""
        base = self.moved_from or self
        if not offset:
            return base
        moved = _new(Layout)
        moved.moved_from = base
        moved.shape = self.shape
        moved.strides = self.strides
        moved.offset = offset
        moved.dtype = self.dtype
        moved.conj = self.conj
        moved.numel = self.numel
        moved.is_contiguous = self.is_contiguous
        moved.is_descending = self.is_descending
        moved.is_broadcast = self.is_broadcast
        moved.is_reversed = self.is_reversed
        moved.order = self.order
        moved._region = None
        return moved

    def region(self) -> graph.Strided:
        """The view that takes these places from a storage of this dtype."""
        op = self._region
        if op is None:
            base = self.moved_from or self
            if base._any_region is None:
                op = graph.Strided.of(self.shape, self.dtype, self.strides, self.offset)
                base._any_region = op
            else:
                op = base._any_region.at(self.offset)
            self._region = op
        return op

    def is_dense_in(self, order: Iterable[int]) -> bool:
        """Whether the elements lie side by side, with these axes from outermost to innermost."""
        expected = 1
        for axis in reversed(list(order)):
            if self.shape[axis] != 1 and self.strides[axis] != expected:
                return self.numel == 0
            expected *= self.shape[axis]
        return True

    @property
    def may_overlap(self) -> bool:
        """False only if no two elements share a place."""
        if self.is_contiguous or (self.is_descending and len(self.shape) == 1):
            return False
        reach = 0
        for stride, n in sorted(zip(map(abs, self.strides), self.shape, strict=True)):
            if n > 1 and stride <= reach:
                return True
            reach += (n - 1) * stride
        return False

    @property
    def span(self) -> int:
        """How many places lie from the lowest element to the highest."""
        steps = zip(self.shape, self.strides, strict=True)
        return 1 + sum((n - 1) * abs(stride) for n, stride in steps) if self.numel else 0

    def moved(self, shape: Iterable[int], strides: Iterable[int], shift: int = 0) -> "Layout":
        """Other elements of the same storage, starting `shift` places further on."""
        return layout_of(tuple(shape), tuple(strides), self.offset + shift, self.dtype, self.conj)

    def forwards(self) -> tuple["Layout", Op]:
        """The same elements with no negative stride, and the flip between the two values."""
        steps = tuple([-1 if stride < 0 else 1 for stride in self.strides])
        ends = zip(self.shape, steps, strict=True)
        starts = tuple([max(n - 1, 0) if step < 0 else 0 for n, step in ends])
        shift = sum(start * stride for start, stride in zip(starts, self.strides, strict=True))
        flip = graph.Slice(self.shape, self.dtype, starts, steps)
        return self.moved(self.shape, map(abs, self.strides), shift), flip

    def __repr__(self) -> str:
        return f"Layout({self.shape}, {self.strides}, {self.offset}, {self.dtype}, {self.conj})"


def _repeats(shape: Shape, strides: Strides) -> bool:
    return any(n > 1 and stride == 0 for n, stride in zip(shape, strides, strict=True))


base_layout = lru_cache(maxsize=MEMO_SIZE)(Layout)


def layout_of(shape: Shape, strides: Strides, offset: int, dtype: DType, conj: bool, /) -> Layout:
    return base_layout(shape, strides, dtype, conj).at(offset)


def check_limits(shape: Shape) -> None:
    if len(shape) > MAX_RANK:
        raise RuntimeError(f"a tensor can have at most {MAX_RANK} dimensions, not {len(shape)}")
    if prod([n or 1 for n in shape]) > MAX_ELEMENTS:
        raise RuntimeError(f"a tensor can have at most 2**48 elements, but its size is {shape}")


def dense_strides(shape: Shape, order: Sequence[int] | None = None) -> Strides:
    """The strides of a new tensor, whose axes lie in `order` from outermost to innermost."""
    if len(shape) < 3 and not order:
        return (shape[1] or 1, 1) if len(shape) == 2 else (1,) * len(shape)
    strides, stride = [0] * len(shape), 1
    for axis in reversed(order or range(len(shape))):
        strides[axis] = stride
        stride *= shape[axis] or 1
    return tuple(strides)


@lru_cache(maxsize=MEMO_SIZE)
def plain_layout(op: Op) -> Layout:
    """The row-major layout of a node's value."""
    return base_layout(op.shape, dense_strides(op.shape), op.dtype, False)


@lru_cache(maxsize=MEMO_SIZE)
def ordered_layout(shape: Shape, dtype: DType, order: Axes | None) -> Layout:
    return base_layout(shape, dense_strides(shape, order), dtype, False)


@lru_cache(maxsize=MEMO_SIZE)
def inverse(order: Axes) -> Axes:
    return tuple(sorted(range(len(order)), key=order.__getitem__))


def memory_order(shape: Shape, operands: Sequence[Strides]) -> Axes | None:
    """The order that torch gives an elementwise result, or None for row-major.

    `operands` has each operand's strides, broadcast to `shape`. Earlier operands decide first, and
    a stride of zero has no say.
    """
    first = operands[0] if operands else (0,)
    if len(first) == 2 and 0 < first[0] < first[1]:  # a transposed matrix, and the first decides
        return 1, 0

    def compare(inner: int, outer: int) -> int:
        for strides in operands:
            if strides[inner] and strides[outer]:
                if difference := abs(strides[inner]) - abs(strides[outer]):
                    return difference
                if shape[inner] > shape[outer]:
                    return 1
        return 0

    # The comparison is not a total order, so the result depends on sorting by insertion.
    axes = list(reversed(range(len(shape))))
    for start in range(1, len(axes)):
        moving = start
        for other in reversed(range(start)):
            verdict = compare(axes[other], axes[moving])
            if verdict < 0:
                break
            if verdict > 0:
                axes[other], axes[moving], moving = axes[moving], axes[other], other
    order = tuple(reversed(axes))
    return None if list(order) == sorted(order) else order


def channels_last_order(rank: int) -> Axes:
    return (0, *range(2, rank), 1)


def suggested_order(layout: Layout) -> Axes | None:
    """Channels last if a 4-d or 5-d layout resembles it, else None: what pad, cat and conv keep."""
    if len(layout.shape) not in (4, 5) or layout.numel == 0 or layout.strides[1] == 0:
        return None
    order, least = channels_last_order(len(layout.shape)), layout.strides[1]
    for axis in reversed(order):
        if layout.strides[axis] < least or (axis == 0 and least == layout.strides[1]):
            return None
        least = layout.strides[axis] * layout.shape[axis]
    return order


def mirror(dtype: DType) -> str:
    """The scalar op that a layout's `conj` flag stands for."""
    return "conj" if dtype.is_complex else "neg"


def mirror_op(layout: Layout) -> tuple[Op, ...]:
    """The op, if any, that turns a layout's stored elements into its values."""
    return (graph.Map(layout.shape, layout.dtype, mirror(layout.dtype)),) if layout.conj else ()


def strided_views(layout: Layout, whole: Op) -> tuple[Op, ...]:
    """The ops that take a layout's value from its storage's node, found from strides alone."""
    if layout.is_reversed:
        forwards, flip = layout.forwards()
        return (*strided_views(forwards, whole), flip)
    shape, dtype, order = layout.shape, layout.dtype, layout.order
    views: list[Op] = []
    if dtype is not whole.dtype:
        count = prod(whole.shape) * whole.dtype.itemsize // dtype.itemsize
        whole = graph.Reinterpret((count,), dtype, 0)
        views.append(whole)
    if order and layout.is_dense_in(order) and whole.shape == tuple(shape[i] for i in order):
        views.append(graph.Permute(shape, dtype, inverse(order)))
    elif not layout.is_contiguous or layout.numel != prod(whole.shape):
        views.append(layout.region())
    elif shape != whole.shape:
        views.append(graph.Reshape(shape, dtype))
    return (*views, *mirror_op(layout))
