"""Check that each node's shape, dtype and attributes agree with its inputs.

An Op that is not listed here may supply its own test, as a method `verify(*inputs)`.
"""

from collections.abc import Callable, Sequence
from inspect import signature
from math import prod

from lazyt.ir import dtypes, graph
from lazyt.ir.graph import Axes, Node, Op, Shape, build
from lazyt.ir.graph.printer import describe, describe_type
from lazyt.ir.scalar_ops import COMPARISONS, SCALAR_OPS

_MOVES = ("copy", "cast", "bitcast", "where", "check")
_COMBINERS = ("add", "mul", "max", "min")
_PAD_MODES = ("constant", "reflect", "symmetric", "replicate", "circular")


class InvalidGraph(AssertionError):
    """A node is inconsistent. This is a fault in lazyt, and never in the user's program."""


def verify(roots: Sequence[Node], *, with_data: bool = True) -> None:
    """Raise InvalidGraph at the first bad node. Nodes are numbered as `format_graph` does."""
    for number, node in enumerate(graph.topological(roots)):
        try:
            _verify_node(node)
            if with_data:
                _verify_data(node)
        except InvalidGraph as error:
            inputs = ", ".join([describe_type(source.op) for source in node.inputs])
            where = f"%{number} = {describe(node.op)}({inputs}) : {describe_type(node.op)}"
            raise InvalidGraph(f"{where}: {error}") from None


def _need(condition: object, message: str) -> None:
    if not condition:
        raise InvalidGraph(message)


def _verify_node(node: Node) -> None:
    op, inputs = node.op, [source.op for source in node.inputs]
    sizes_ok = type(op.shape) is tuple and all(type(n) is int and n >= 0 for n in op.shape)
    _need(sizes_ok, "the shape must be a tuple of ints that are not negative")
    if hasattr(op, "verify"):
        op.verify(*inputs)
    elif type(op) in _RULES:
        rule = _RULES[type(op)]
        try:
            _SIGNATURES[type(op)].bind(op, *inputs)
        except TypeError:
            raise InvalidGraph("wrong number of inputs") from None
        rule(op, *inputs)
    if isinstance(op, _KEEP_DTYPE):
        _need(inputs and inputs[0].dtype is op.dtype, "the dtype must be its input's")


def _verify_data(node: Node) -> None:
    op, data = node.op, node.data
    if isinstance(op, graph.Buffer):
        _need(getattr(data, "nbytes", -1) >= node.nbytes, "its memory is missing or too small")
    elif isinstance(op, graph.Const):
        _need(type(data) is (float if op.dtype.kind == "f" else int), f"{data!r} is no such scalar")
    elif isinstance(op, graph.Checked) or (isinstance(op, graph.Map) and op.name == "check"):
        _need(isinstance(data, graph.Site), "a check needs a Site")


def _need_shape(op: Op, shape: Sequence[int]) -> None:
    _need(op.shape == tuple(shape), f"the shape must be {list(shape)}")


def _need_axes(axes: Axes, rank: int) -> None:
    _need(list(axes) == sorted(set(axes) & set(range(rank))), f"bad axes for rank {rank}")


def _need_broadcast(source: Shape, shape: Shape) -> None:
    fits = all(n in (1, m) for n, m in zip(reversed(source), reversed(shape), strict=False))
    _need(fits and len(source) <= len(shape), f"{list(source)} must broadcast to {list(shape)}")


def _need_region(shape: Shape, strides: Sequence[int], offset: int, size: int) -> None:
    _need(len(strides) == len(shape), "each axis needs a stride")
    reaches = [(n - 1) * stride for n, stride in zip(shape, strides, strict=True)]
    low, high = (offset + sum(side(0, reach) for reach in reaches) for side in (min, max))
    _need(0 in shape or (low >= 0 and high < size), f"it reaches {low}..{high} of {size} elements")


def _need_arithmetic(op: Op, name: str) -> None:
    _need(op.dtype.kind in SCALAR_OPS[name].kinds, f"{name} does not take {op.dtype.name}")
    _need(name in _MOVES or op.dtype not in dtypes.HALVES, "halves must be widened first")


def _scalar(op: Op) -> None:
    _need(op.shape == () and not op.dtype.is_complex, "it must be one real number")


def _map(op: graph.Map, *inputs: Op) -> None:
    _need(op.name in SCALAR_OPS, "no such scalar op")
    _need(len(inputs) == SCALAR_OPS[op.name].arity, "wrong number of inputs")
    for source in inputs:
        _need_broadcast(source.shape, op.shape)
    _need_shape(op, build.broadcast_shapes(*[source.shape for source in inputs]))
    values = list(inputs)
    if op.name in ("where", "check"):
        _need(values.pop(op.name == "check").dtype is dtypes.bool_, "the condition must be bool")
    dtype = values[0].dtype
    _need(all(value.dtype is dtype for value in values), "the operands must share a dtype")
    _need_arithmetic(values[0], op.name)
    if op.name == "bitcast":
        _need(op.dtype.itemsize == dtype.itemsize, "the dtypes must have one size")
    elif op.name != "cast":
        changes = dict.fromkeys(("real", "imag", "abs"), dtype.to_real())
        changes |= dict.fromkeys(COMPARISONS, dtypes.bool_) | {"complex": dtype.to_complex()}
        _need(op.dtype is changes.get(op.name, dtype), "wrong result dtype")


def _permute(op: graph.Permute, x: Op) -> None:
    _need(sorted(op.order) == list(range(len(x.shape))), "the order must have each axis once")
    _need_shape(op, [x.shape[axis] for axis in op.order])


def _slice(op: graph.Slice, x: Op) -> None:
    _need(len(op.shape) == len(x.shape) == len(op.starts) == len(op.steps), "the ranks differ")
    for n, start, step, size in zip(op.shape, op.starts, op.steps, x.shape, strict=True):
        _need_region((n,), (step,), start, size)


def _window(op: graph.Window, x: Op) -> None:
    _need_axes((op.axis,), len(x.shape))
    _need(len(op.shape) == len(x.shape) + 1, "it must add one axis")
    count, size = op.shape[op.axis], op.shape[-1]
    _need_shape(op, (*build.replace(x.shape, op.axis, count), size))
    _need_region((count, size), (op.step, op.dilation), 0, x.shape[op.axis])


def _reinterpret(op: graph.Reinterpret, x: Op) -> None:
    nbytes = prod(op.shape) * op.dtype.itemsize
    _need_region((nbytes,), (1,), op.byte_offset, prod(x.shape) * x.dtype.itemsize)


def _pad(op: graph.Pad, x: Op, fill: Op | None = None) -> None:
    _need(op.mode in _PAD_MODES, "no such mode")
    _need((fill is not None) == (op.mode == "constant"), "a fill goes with constant mode")
    _need(fill is None or (fill.shape, fill.dtype) == ((), op.dtype), "bad fill")
    _need(len(op.widths) == len(x.shape), "each axis needs widths")
    for n, widths in zip(x.shape, op.widths, strict=True):
        _need(min(widths) >= 0, "a width is negative")
        _need(n or fill or 0 in op.shape or not any(widths), "an empty axis has nothing to repeat")
    _need_shape(op, [n + sum(widths) for n, widths in zip(x.shape, op.widths, strict=True)])


def _concat(op: graph.Concat, first: Op, *rest: Op) -> None:
    _need_axes((op.axis,), len(op.shape))
    for part in (first, *rest):
        _need(part.dtype is op.dtype and len(part.shape) == len(op.shape), "the parts must agree")
        _need_shape(op, build.replace(part.shape, op.axis, op.shape[op.axis]))
    total = sum(part.shape[op.axis] for part in (first, *rest))
    _need_shape(op, build.replace(op.shape, op.axis, total))


def _need_places(
    axes: Sequence[int | None], indexed: Shape, shape: Shape, indices: Sequence[Op]
) -> None:
    _need(len(axes) == len(indexed), "each axis needs a place")
    _need(list(axes).count(None) == len(indices), "wrong number of indices")
    for index in indices:
        _need(index.dtype is dtypes.int64, "indices must be int64")
        _need_broadcast(index.shape, shape)
    for axis, size in zip(axes, indexed, strict=True):
        if axis is not None:
            _need_axes((axis,), len(shape))
            _need(shape[axis] <= size or 0 in shape, f"axis {axis} is longer than what it follows")


def _scatter(op: graph.Scatter, old: Op, value: Op, *indices: Op) -> None:
    _need_shape(op, old.shape)
    _need(value.dtype is op.dtype, "the value must have the target's dtype")
    _need(op.combine in (None, *_COMBINERS), "no such way to combine")
    _need_places(op.axes, old.shape, value.shape, indices)


def _reduce(op: graph.Reduce, x: Op) -> None:
    _need_axes(op.axes, len(x.shape))
    _need_shape(op, build.without(x.shape, op.axes))
    if op.name in ("argmax", "argmin"):
        _need(len(op.axes) == 1 and op.dtype is dtypes.int64, "it gives int64, over one axis")
    else:
        _need(op.name in _COMBINERS and op.dtype is x.dtype, "bad name or dtype")
    _need_arithmetic(x, op.name.removeprefix("arg"))


def _scan(op: graph.Scan, x: Op) -> None:
    _need_axes((op.axis,), len(x.shape))
    _need_shape(op, x.shape)
    _need(op.name in (*_COMBINERS, "logaddexp"), "no such scan")
    _need_arithmetic(x, op.name)


def _contract(op: graph.Contract, a: Op, b: Op) -> None:
    _need(len(a.shape) == len(b.shape) and a.dtype is b.dtype, "the ranks or dtypes differ")
    space = build.broadcast_shapes(a.shape, b.shape)
    _need_broadcast(b.shape, space)
    _need_axes(op.axes, len(space))
    _need_shape(op, build.without(space, op.axes))
    _need_arithmetic(op, "mul")


def _top_k(op: graph.TopK, x: Op) -> None:
    _need(op.shape and x.shape and op.shape[-1] <= x.shape[-1], "k is beyond the last axis")
    _need_shape(op, (*x.shape[:-1], op.shape[-1]))
    _need(op.dtype is dtypes.int64, "positions are int64")


def _update(op: graph.Update, old: Op, value: Op) -> None:
    _need_shape(op, old.shape)
    _need(value.dtype is op.dtype, "the value must have the target's dtype")
    _need_region(value.shape, op.strides, op.offset, prod(old.shape))
    repeats = any(n > 1 and not step for n, step in zip(value.shape, op.strides, strict=True))
    _need(0 in value.shape or not repeats, "the region's elements must be distinct")


def _call(op: graph.Call, *inputs: Op) -> None:
    _need(len(op.shape) == 1 and op.dtype is dtypes.uint8, "it must be a row of bytes")
    for shape, dtype, start in op.results:
        _need_region((prod(shape) * dtype.itemsize,), (1,), start, op.shape[0])


_KEEP_DTYPE = (
    graph.View,
    graph.Pad,
    graph.Gather,
    graph.Scan,
    graph.Contract,
    graph.Update,
    graph.Scatter,
)

_RULES: dict[type, Callable[..., None]] = {
    graph.Buffer: lambda op: None,
    graph.Const: _scalar,
    graph.Literal: _scalar,
    graph.Extent: _scalar,
    graph.Iota: lambda op: _need(op.dtype is dtypes.int64, "it must be int64"),
    graph.Map: _map,
    graph.Reshape: lambda op, x: _need(prod(op.shape) == prod(x.shape), "the sizes differ"),
    graph.Expand: lambda op, x: _need_broadcast(x.shape, op.shape),
    graph.Permute: _permute,
    graph.Slice: _slice,
    graph.Window: _window,
    graph.Strided: lambda op, x: _need_region(op.shape, op.strides, op.offset, prod(x.shape)),
    graph.Reinterpret: _reinterpret,
    graph.Pad: _pad,
    graph.Concat: _concat,
    graph.Gather: lambda op, x, *indices: _need_places(op.axes, x.shape, op.shape, indices),
    graph.Reduce: _reduce,
    graph.Scan: _scan,
    graph.Contract: _contract,
    graph.TopK: _top_k,
    graph.Update: _update,
    graph.Overwrite: lambda op, old, x: _need(prod(op.shape) == prod(x.shape), "the sizes differ"),
    graph.Scatter: _scatter,
    graph.Call: _call,
}
_SIGNATURES = {kind: signature(rule) for kind, rule in _RULES.items()}
