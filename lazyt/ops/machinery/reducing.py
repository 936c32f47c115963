"""What the ops that work along dimensions share: reading `dim`, and shaping the result."""

from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

from lazyt.core.arguments import are_plain_ints, as_dtype, normalize_dim, normalize_dims
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import MEMO_SIZE, Axes, Node, Shape, View, build
from lazyt.ir.graph.build import apply

Dims = int | tuple[int, ...] | list[int] | None


class Reduction(NamedTuple):
    """A `dim` and `keepdim`, checked against an input's shape."""

    axes: Axes
    length: int  # how many elements each result combines
    kept_shape: Shape  # the input's shape, with 1 on each reduced axis
    shape: Shape  # the result's
    order: Axes | None = None  # of the input's axes in memory, unless that is row-major

    def combine(self, name: str, x: Node) -> Node:
        """`x` reduced by add, mul, max or min, without the reduced axes."""
        if not self.axes:
            return apply("copy", x)
        if not self.order or isinstance(x.op, View):  # which shows its own order
            return build.reduce(name, x, self.axes)
        terms = apply("copy", build.permute(x, self.order))
        total = build.reduce(name, terms, sorted(map(self.order.index, self.axes)))
        kept = [axis for axis in self.order if axis not in self.axes]
        return build.permute(total, list(map(kept.index, sorted(kept))))

    def mean(self, x: Node) -> Node:
        return apply("div", self.combine("add", x), build.const(self.length, x.op.dtype))

    def spread(self, reduced: Node) -> Node:
        """A reduced value, shaped to broadcast against the input."""
        return build.reshape(reduced, self.kept_shape)

    def result(self, reduced: Node, dtype: DType) -> Tensor:
        is_ready = reduced.op.dtype is dtype and reduced.op.shape == self.shape
        return wrap(reduced if is_ready else self.finished(reduced, dtype))

    def finished(self, reduced: Node, dtype: DType) -> Node:
        return build.reshape(build.cast(reduced, dtype), self.shape)


def reduction(name: str, shape: Shape, dim: Any, keepdim: bool = False) -> Reduction:
    """The reduction over `dim`, which is all axes if it is None or empty."""
    if not (dim is None or type(dim) is int or are_plain_ints(dim)):
        dim = normalize_dims(name, dim, len(shape))
    return _reduction(name, shape, dim, bool(keepdim))


def reduction_of(name: str, input: Tensor, dim: Any, keepdim: bool = False) -> Reduction:
    """For terms that are computed from the input, and so are best taken in its order."""
    layout = input._layout
    over = reduction(name, layout.shape, dim, keepdim)
    return over._replace(order=layout.order) if layout.order else over


@lru_cache(maxsize=MEMO_SIZE)
def _reduction(name: str, shape: Shape, dim: int | Axes | None, keepdim: bool) -> Reduction:
    if dim is None:
        ones = (1,) * len(shape)
        return Reduction(tuple(range(len(shape))), prod(shape), ones, ones if keepdim else ())
    if type(dim) is int and shape:
        axis = normalize_dim(name, dim, len(shape))
        before, after = shape[:axis], shape[axis + 1 :]
        kept = (*before, 1, *after)
        return Reduction((axis,), shape[axis], kept, kept if keepdim else before + after)
    chosen = normalize_dims(name, dim, len(shape))
    axes = tuple([axis for axis in range(len(shape)) if axis in chosen or not chosen])
    kept = tuple([1 if axis in axes else n for axis, n in enumerate(shape)])
    length = prod([shape[axis] for axis in axes])
    return Reduction(axes, length, kept, kept if keepdim else build.without(shape, axes))


def along(name: str, input: Tensor, dim: Any) -> tuple[Node, int]:
    """The widened value, with at least one axis, and the axis that `dim` names."""
    x, rank = widened(input), len(input._layout.shape)
    return x if rank else build.reshape(x, (1,)), normalize_dim(name, dim, rank)


def selecting(name: str, input: Tensor, dim: Any, keepdim: bool) -> tuple[Node, int, Reduction]:
    """Like `along`, for ops that pick one element of each row, and so need a row to have one."""
    require_kind(name, input._layout.dtype, "buif")
    x, axis = along(name, input, dim)
    if x.op.shape[axis] == 0:
        raise IndexError(f"{name}(): Expected reduction dim {axis} to have non-zero size")
    return x, axis, reduction(name, input._layout.shape, axis, keepdim)


def widened(input: Tensor, dtype: DType | None = None) -> Node:
    """The value, converted to `dtype` if given, and then to float32 if it is a half."""
    x = input._node or input._read()
    if dtype is not None and dtype is not x.op.dtype:
        x = build.cast(x, dtype)
    return build.cast(x, dtypes.float32) if x.op.dtype in dtypes.HALVES else x


def chosen_dtype(name: str, dtype: Any, default: DType) -> DType:
    return default if dtype is None else as_dtype(name, dtype)


_KIND_NAMES = {"b": "bool", "i": "integer", "f": "floating-point", "c": "complex"}


def require_kind(
    name: str, dtype: DType, kinds: str, error: type[Exception] = RuntimeError
) -> None:
    if dtype.kind not in kinds:
        wanted = " or ".join(word for kind, word in _KIND_NAMES.items() if kind in kinds)
        raise error(f"{name}(): the dtype must be {wanted}, not {dtype}")


def require_choice(
    name: str, argument: str, value: Any, choices: Any, error: type[Exception] = RuntimeError
) -> None:
    if value not in choices:
        listed = ", ".join(map(repr, choices))
        raise error(f"{name}(): {argument} must be one of {listed}, not {value!r}")


def broadcast(name: str, *shapes: Shape) -> Shape:
    """The shape that these broadcast to."""
    result = build.broadcast_shapes(*shapes)
    for shape in shapes:
        if any(n not in (1, m) for n, m in zip(shape[::-1], result[::-1], strict=False)):
            listed = " and ".join(str(list(each)) for each in shapes)
            raise RuntimeError(f"{name}(): the sizes {listed} do not broadcast")
    return result


def positions(shape: Shape, axis: int) -> Node:
    """Each element's index along `axis`, shaped to broadcast against `shape`."""
    return build.iota(*build.replace((1,) * len(shape), axis, shape[axis]))


def take_along(x: Node, indices: Node, axis: int) -> Node:
    """The elements at `indices`, which are in range and have x's sizes on the other axes."""
    places: list[int | Node] = list(range(len(x.op.shape)))
    places[axis] = indices
    return build.gather(x, indices.op.shape, places)


def move_axis(x: Node, source: int, destination: int) -> Node:
    if source == destination:
        return x
    order = [axis for axis in range(len(x.shape)) if axis != source]
    order.insert(destination, source)
    return build.permute(x, order)


def is_nan(x: Node) -> Node:
    return apply("ne", x, x)


def replace_where(condition: Node, value: float, x: Node) -> Node:
    return apply("where", condition, build.literal(value, x.dtype), x)


def squared_magnitude(x: Node) -> Node:
    if x.dtype.kind != "c":
        return apply("mul", x, x)
    real, imag = apply("real", x), apply("imag", x)
    return apply("add", apply("mul", real, real), apply("mul", imag, imag))
