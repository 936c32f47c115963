"""The graph that tensor calls record.

A Node is an Op and its inputs. The Op says what to do, and the result's shape and dtype. It comes
apart into a `form`, by which plans are found, and `numbers`: the sizes, strides and offsets that a
general plan leaves open. A buffer, a Python scalar or the line to blame is the node's `data`.

Nodes have no strides: in memory, every node is dense and row-major.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cache, cached_property, lru_cache
from itertools import count, islice
from math import prod
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform

from lazyt.ir.dtypes import DType, float64, int64
from lazyt.ir.order import Order
from lazyt.ir.symbolic import Symbolic
from lazyt.ir.traced import Traced

Shape = tuple[int, ...]
Axes = tuple[int, ...]

# For memos that are keyed by sizes. A loop over new sizes fills them, and larger ones would then
# crowd the CPU's cache and set off full collections of Python's heap, each worth a thousand steps.
MEMO_SIZE = 256

_NUMBERS = (int, Symbolic, Traced)

_new = object.__new__


class Form:
    """All of an Op but its numbers. Equal forms are one object, so a tuple of them hashes fast."""

    __slots__ = ("kind", "settings")

    def __init__(self, kind: type, *settings: Any) -> None:
        self.kind, self.settings = kind, settings


# Whatever is evicted from these caches and made again only costs its graphs another look-up.
_form = lru_cache(maxsize=1 << 13, typed=True)(Form)


@dataclass_transform(eq_default=False)
class _Interned(type):
    """Makes each Op class a dataclass whose equal instances are one object."""

    def __init__(cls: Any, *definition: Any) -> None:
        super().__init__(*definition)
        cls._names = [field.name for field in fields(dataclass(eq=False)(cls))]
        cls._defaults = tuple([field.default for field in fields(cls)])
        cls._open_places = [place for place, name in enumerate(cls._names) if name in cls.OPEN]

    @lru_cache(maxsize=3 * MEMO_SIZE)  # noqa: B019
    def __call__(cls: Any, *values: Any) -> Any:
        if type(values[0]) is not tuple:  # a Size equals its tuple, so both get this instance
            values = (tuple(values[0]), *values[1:])
        op = super().__call__(*values)
        values += cls._defaults[len(values) :]  # a form is the same whether or not they are given
        if cls._open_places == [0]:  # the commonest case, and new shapes are many
            op.form, op.numbers = _form(cls, len(values[0]), *values[1:]), values[0]
            return op
        numbers: list[int] = []
        settings = list(values)
        for place in cls._open_places:
            settings[place] = _blanked(values[place], numbers)
        op.form, op.numbers = _form(cls, *settings), tuple(numbers)
        return op


def _blanked(value: Any, numbers: list[int]) -> Any:
    """What is left of a field once its numbers have moved to the list."""
    if type(value) is tuple:
        if not value or type(value[0]) in _NUMBERS:
            numbers += value
            return len(value)
        return tuple([_blanked(part, numbers) for part in value])
    if type(value) not in _NUMBERS:
        return value
    numbers.append(value)
    return None


def _filled(value: Any, numbers: Iterator[int]) -> Any:
    if type(value) is tuple:
        return tuple([_filled(part, numbers) for part in value])
    return next(numbers) if type(value) is int else value


class Op(metaclass=_Interned):
    shape: Shape
    dtype: DType

    OPEN: ClassVar[tuple[str, ...]] = ("shape",)  # the fields that hold its numbers
    _names: ClassVar[list[str]]  # of all the fields
    _open_places: ClassVar[list[int]]
    form: ClassVar[Form]  # these two are set on each instance
    numbers: ClassVar[tuple[int, ...]]

    def with_numbers(self, numbers: Iterator[int]) -> Self:
        """The Op of this form that has the next so many of these."""
        values = [getattr(self, name) for name in self._names]
        for place in self._open_places:
            values[place] = _filled(values[place], numbers)
        return type(self)(*values)

    def fields_of_numbers(self) -> list[str]:
        """The name of the field that each of its numbers is in."""
        names = []
        for name in map(self._names.__getitem__, self._open_places):
            numbers: list[int] = []
            _blanked(getattr(self, name), numbers)
            names += [name] * len(numbers)
        return names


@cache
def _region_form(kind: type, rank: int, dtype: DType, strides: int) -> Form:
    return _form(kind, rank, dtype, strides, None)


class _Region(Op):
    """Elements at `offset + i . strides` in the row-major order of the first input."""

    strides: tuple[int, ...]
    offset: int

    OPEN = ("shape", "strides", "offset")

    @classmethod
    def of(cls, shape: Shape, dtype: DType, strides: tuple[int, ...], offset: int) -> Self:
        """A loop makes one at each step, so it is not interned."""
        op: Any = _new(cls)
        op.shape = shape
        op.dtype = dtype
        op.strides = strides
        op.offset = offset
        op.form = _region_form(cls, len(shape), dtype, len(strides))
        op.numbers = shape + strides + (offset,)
        return op

    def at(self, offset: int) -> Self:
        """The same at another offset."""
        moved: Any = _new(type(self))
        moved.shape = self.shape
        moved.dtype = self.dtype
        moved.strides = self.strides
        moved.offset = offset
        moved.form = self.form
        moved.numbers = self.numbers[:-1] + (offset,)  # noqa: RUF005
        return moved


class Buffer(Op):
    """A value in memory. The node's data is its Memory."""

    is_volatile: bool = False  # others may write it between runs, so no packed form is kept


class Const(Op):
    """A real scalar that reaches kernels as an argument. The node's data is the Python number."""


class Literal(Op):
    """A real scalar that is compiled in. It is spelled out, so that 0.0 and -0.0 differ."""

    spelling: str

    @property
    def value(self) -> float:
        return float(self.spelling) if self.dtype.kind == "f" else int(self.spelling)


class Extent(Op):
    """An int64 scalar that follows from shapes. Equal ones merge, yet it is not compiled in."""

    value: int

    OPEN = ("value",)


class Iota(Op):
    """0, 1, 2, ... in row-major order, as int64."""


class Blank(Op):
    """Memory that Updates are about to fill."""


class Map(Op):
    """A scalar op on each element. Inputs broadcast as in NumPy."""

    name: str

    def resized(self, shape: Shape) -> "Map":
        """The same for another shape of this rank. Like `_Region.at`, it is not interned."""
        op: Any = _new(Map)
        op.shape = op.numbers = shape
        op.dtype = self.dtype
        op.name = self.name
        op.form = self.form
        return op

    def with_numbers(self, numbers: Iterator[int]) -> "Map":
        return self.resized(tuple(islice(numbers, len(self.shape))))


class View(Op):
    """Some elements of the input, rearranged."""


class Reshape(View):
    pass


class Expand(View):
    """Broadcasts as in NumPy."""


class Permute(View):
    order: Axes


class Slice(View):
    """out[i] = x[start + i * step] on each axis. Steps may be negative."""

    starts: tuple[int, ...]
    steps: tuple[int, ...]

    OPEN = ("shape", "starts", "steps")

    @staticmethod
    def of(shape: Shape, dtype: DType, starts: tuple[int, ...], steps: tuple[int, ...]) -> "Slice":
        """Like `_Region.of`."""
        op: Any = _new(Slice)
        op.shape, op.dtype, op.starts, op.steps = shape, dtype, starts, steps
        op.form = _form(Slice, len(shape), dtype, len(shape), len(shape))
        op.numbers = shape + starts + steps
        return op


class Window(View):
    """out[..., i, ..., j] = x[..., i * step + j * dilation, ...], with i at `axis` and j last."""

    axis: int
    step: int
    dilation: int

    OPEN = ("shape", "step", "dilation")


class Strided(_Region, View):
    """out[i] = x.flat[offset + i . strides]."""


class Reinterpret(Op):
    """The input's bytes, from `byte_offset` on, read as another shape and dtype."""

    byte_offset: int

    OPEN = ("shape", "byte_offset")


class Pad(Op):
    """Inputs: x and, in constant mode, a 0-d fill. Widths are never negative.

    The modes are constant, reflect, symmetric, replicate and circular.
    """

    mode: str
    widths: tuple[tuple[int, int], ...]

    OPEN = ("shape", "widths")

    def resized(self, shape: Shape, widths: tuple[tuple[int, int], ...]) -> "Pad":
        """Like `Map.resized`."""
        op: Any = _new(Pad)
        op.shape, op.dtype, op.mode, op.widths = shape, self.dtype, self.mode, widths
        op.form, op.numbers = self.form, sum(widths, shape)
        return op


class Concat(Op):
    axis: int


class Checked(Op):
    """The input as int64 indices, reshaped. The node's Site is raised unless all are below `size`.

    If it `wraps`, negative ones count from the end. Like a Composite, it is expanded when planned.
    """

    size: int
    wraps: bool

    OPEN = ("shape", "size")

    @staticmethod
    def of(shape: Shape, size: int, wraps: bool) -> "Checked":
        """Like `_Region.of`."""
        op: Any = _new(Checked)
        op.shape, op.dtype, op.size, op.wraps = shape, int64, size, wraps
        op.form, op.numbers = _form(Checked, len(shape), int64, None, wraps), (*shape, size)
        return op


class Gather(Op):
    """Inputs: x, then int64 indices that broadcast to the result's shape.

    `axes` has an entry per axis of x: the result's axis that it follows, or None to take the next
    index input. An index out of range reads some other element, so the API checks it first.
    """

    axes: tuple[int | None, ...]


class Reduce(Op):
    """Combines `axes` away with add, mul, max or min; or, over one axis, argmax or argmin.

    These two give the first of equals, and the first NaN if there is one.
    """

    name: str
    axes: Axes
    order: Order | None = None  # once `fix_order` has chosen it, if it matters


class Scan(Op):
    """The running add, mul, max, min or logaddexp along `axis`. float32 accumulates in float64."""

    name: str
    axis: int

    @property
    def total_dtype(self) -> DType:
        return float64 if self.dtype.kind == "f" and self.name not in ("max", "min") else self.dtype


class Contract(Op):
    """The sum over `axes` of the product of two inputs of one rank, which broadcast."""

    axes: Axes
    order: Order | None = None
    layer: Shape = ()  # no pass reads it; as part of the form, it gives each layer its own plans


class TopK(Op):
    """The int64 positions of the last axis's k best elements, best first. NaN is the largest."""

    largest: bool


class Update(_Region):
    """Inputs: old, value. Old, with `value[i]` at `old.flat[offset + i . strides]`.

    The region has the value's shape, and its elements are distinct.
    """


class Overwrite(Op):
    """Inputs: old, value. The value, reshaped. Old is there in case computing the value fails."""


class Scatter(Op):
    """Inputs: old, value, then int64 indices that broadcast to the value's shape.

    The inverse of a Gather with the same `axes`. Elements land in row-major order: each replaces
    what is there if `combine` is None, or joins it by add, mul, max or min.
    """

    axes: tuple[int | None, ...]
    combine: str | None


class Call(Op):
    """A library routine: `function(*arrays, *options)`, which returns an array per result.

    The node itself is the bytes of all the results; each is read through a Reinterpret.
    """

    name: str
    function: Callable[..., Any]
    options: tuple[Any, ...]
    results: tuple[tuple[Shape, DType, int], ...]  # with its byte offset

    OPEN = ("shape", "results")


class Composite(Op):
    """A whole call, such as a softmax, as one node. Planning puts its steps in its place."""

    patterns: tuple[Op, ...]  # its steps, perhaps with other numbers
    # Each step's inputs, as places in the list of the node's inputs and then the steps.
    sources: tuple[tuple[int, ...], ...]

    @staticmethod
    def of(steps: tuple[Op, ...], sources: tuple[tuple[int, ...], ...]) -> "Composite":
        """Like `_Region.of`. The last step gives the result."""
        op: Any = _new(Composite)
        op.shape, op.dtype = steps[-1].shape, steps[-1].dtype
        op.patterns, op.sources = steps, sources
        forms = tuple([step.form for step in steps])
        op.form = _form(Composite, len(op.shape), op.dtype, forms, sources)
        op.numbers = op.shape + tuple([number for step in steps for number in step.numbers])
        return op

    def with_numbers(self, numbers: Iterator[int]) -> "Composite":
        op: Any = _new(Composite)
        own = tuple(islice(numbers, len(self.numbers)))
        op.shape, op.dtype = own[: len(self.shape)], self.dtype
        op.patterns, op.sources = self.patterns, self.sources
        op.form, op.numbers = self.form, own
        return op

    @cached_property
    def steps(self) -> tuple[Op, ...]:
        """Only planning needs them, which most sizes never come to."""
        numbers = iter(self.numbers[len(self.shape) :])
        return tuple([pattern.with_numbers(numbers) for pattern in self.patterns])

    def fields_of_numbers(self) -> list[str]:
        inner = [name for step in self.patterns for name in step.fields_of_numbers()]
        return ["shape"] * len(self.shape) + inner


EXPANDED = (Composite, Checked)  # by the first pass


class Site(NamedTuple):
    """What to raise if a check or a Call fails, and the user's line that recorded it."""

    error: type[Exception]
    message: str
    filename: str
    line: int

    def exception(self, cause: BaseException | None = None) -> Exception:
        """A routine that can fail in several ways may give a `reason` of its own."""
        message = getattr(cause, "reason", "") or self.message
        return self.error(f"{message} (recorded at {self.filename}:{self.line})")


class _InPlace:
    """The data of a write that changes a tensor, and so is undone if it fails."""

    __slots__ = ()


IN_PLACE = _InPlace()

_next_serial = count().__next__


class Node:
    """A value. Once it is computed, it turns into a Buffer of that value and drops its inputs.

    Its `origin` is for people, and no plan depends on it: the tag of the call that returned it
    (core/tags.py) or, in the planner's graphs, the position of the recorded node that it came from.
    """

    __slots__ = ("__weakref__", "data", "depth", "fused_by", "inputs", "op", "origin", "serial")

    def __init__(
        self, op: Op, inputs: tuple["Node", ...] = (), depth: int = 0, data: Any = None
    ) -> None:
        self.op = op
        self.inputs = inputs
        self.depth = depth  # at least the longest path to a leaf
        self.data = data
        self.serial = _next_serial()  # so nodes sort into the order of the program
        self.origin: Any = None
        self.fused_by: Any = None  # the family of plans that computed it without keeping it

    @property
    def shape(self) -> Shape:
        return self.op.shape

    @property
    def dtype(self) -> DType:
        return self.op.dtype

    @property
    def size(self) -> int:
        return prod(self.op.shape)

    @property
    def nbytes(self) -> int:
        return prod(self.op.shape) * self.op.dtype.itemsize

    def __repr__(self) -> str:
        return f"<{self.op}>"


def is_pairwise(node: Node, within: int = 4) -> bool:
    """Whether it is made by a few Maps from smaller values alone, as `a[:, None] - b` is.

    The runtime never chooses to store such a node, so the order of a sum may depend on this.
    """
    op = node.op
    if type(op) is not Map or op.name == "copy" or not within:
        return False
    long_axes = len(op.shape) - op.shape.count(1)
    for x in node.inputs:
        if len(x.op.shape) - x.op.shape.count(1) == long_axes and not is_pairwise(x, within - 1):
            return False
    return True


def topological(roots: Iterable[Node]) -> list[Node]:
    """Every node that the roots depend on, once, and after its inputs."""
    order: list[Node] = []
    entered: set[Node] = set()
    stack: list[Any] = [*roots][::-1]
    while stack:
        node = stack.pop()
        if node is None:  # the mark above a node whose inputs are done
            order.append(stack.pop())
        elif node not in entered:
            entered.add(node)
            stack += node, None
            stack += node.inputs[::-1]
    return order


def rewrite(roots: list[Node], rule: Callable[[Node], Node]) -> list[Node]:
    """A new graph in which `rule` has replaced each node, inputs first."""
    replaced: dict[Node, Node] = {}
    for node in topological(roots):
        inputs = tuple([replaced[source] for source in node.inputs])
        same = inputs == node.inputs
        current = node if same else Node(node.op, inputs, node.depth, node.data)
        current.origin = node.origin
        replaced[node] = new = rule(current)
        if new.origin is None:
            derive(new, node)
    return [replaced[root] for root in roots]


def derive(new: Node, old: Node) -> Node:
    """Give the origin of `old` to the nodes that a pass has just built in its place."""
    fresh = [] if old.origin is None else [new]
    for node in fresh:  # which grows
        if node.origin is None:
            node.origin = old.origin
            fresh += node.inputs
    return new
