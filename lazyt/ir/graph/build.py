"""A constructor for each kind of node. They work out shapes; the API has checked the arguments."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import accumulate, count
from math import prod
from typing import Any

from lazyt.ir import dtypes, graph
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import MEMO_SIZE, Axes, Node, Op, Shape, Site
from lazyt.ir.order import Order
from lazyt.ir.scalar_ops import COMPARISONS
from lazyt.ir.traced import Traced

RESULT_ALIGNMENT = 64
MOST_FUSED_PARTS = 8  # of a concat: each costs a test, and a loop of its own


def node(op: Op, *inputs: Node, data: Any = None) -> Node:
    depth = 0
    for source in inputs:
        if source.depth > depth:
            depth = source.depth
    return Node(op, inputs, depth + 1, data)


@lru_cache(maxsize=MEMO_SIZE)
def broadcast_shapes(*shapes: Shape) -> Shape:
    """It checks nothing: where sizes clash, the first stands."""
    result = [1] * max(map(len, shapes))
    for shape in shapes:
        axis = -len(shape)
        for n in shape:
            if result[axis] == 1:
                result[axis] = n
            axis += 1
    return tuple(result)


@lru_cache(maxsize=MEMO_SIZE)
def dense_strides(shape: Shape) -> tuple[int, ...]:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


def const(value: Any, dtype: DType) -> Node:
    """A scalar that may change without a new plan. An integer must fit 64 bits, and then wraps."""
    if dtype.kind == "c":
        value, part = complex(value), dtype.to_real()
        return apply("complex", const(value.real, part), const(value.imag, part))
    if type(value) is Traced:  # each run of its trace comes here with a number
        return Node(const_op(dtype), (), 0, value)
    number = float(value) if dtype.kind == "f" else int(bool(value) if dtype.kind == "b" else value)
    if dtype.kind != "f" and number >= 1 << 63:  # kernels take it as an int64
        number -= 1 << 64
    return Node(const_op(dtype), (), 0, number)


@cache
def const_op(dtype: DType) -> Op:
    return graph.Const((), dtype)


def literal(value: float, dtype: DType) -> Node:
    """A real scalar that belongs to an op's definition, such as the 1 in `1 / (1 + e)`."""
    if dtype.kind == "c":
        return cast(literal(value, dtype.to_real()), dtype)
    return Node(graph.Literal((), dtype, repr(float(value) if dtype.kind == "f" else int(value))))


def extent(value: int, dtype: DType = dtypes.int64) -> Node:
    return cast(Node(graph.Extent((), dtypes.int64, value)), dtype)


def iota(*shape: int) -> Node:
    return Node(graph.Iota(shape, dtypes.int64))


@lru_cache(maxsize=MEMO_SIZE)
def _map_op(name: str, dtype: DType, *shapes: Shape) -> Op:
    shape = shapes[0]
    if shapes.count(shape) + (shapes.count(()) if shape else 0) < len(shapes):
        shape = broadcast_shapes(*shapes)
    return _map_of_rank(name, dtype, len(shape)).resized(shape)


@lru_cache(maxsize=MEMO_SIZE)
def _map_of_rank(name: str, dtype: DType, rank: int) -> graph.Map:
    if name in COMPARISONS:
        dtype = dtypes.bool_
    elif name == "complex":
        dtype = dtype.to_complex()
    elif name in ("real", "imag", "abs"):
        dtype = dtype.to_real()
    return graph.Map((1,) * rank, dtype, name)


def apply(name: str, *operands: Node) -> Node:
    """The scalar op `name` on each element."""
    if len(operands) == 2:  # the commonest case, without a loop
        a, b = operands
        op = _map_op(name, a.op.dtype, a.op.shape, b.op.shape)
        return Node(op, operands, (a.depth if a.depth > b.depth else b.depth) + 1)
    if len(operands) == 1:
        (a,) = operands
        return Node(_map_op(name, a.op.dtype, a.op.shape), operands, a.depth + 1)
    dtype = operands[name == "where"].op.dtype
    return node(_map_op(name, dtype, *[operand.op.shape for operand in operands]), *operands)


def cast(x: Node, dtype: DType) -> Node:
    if x.op.dtype is dtype:
        return x
    return Node(_map_op("cast", dtype, x.op.shape), (x,), x.depth + 1)


def bitcast(x: Node, dtype: DType) -> Node:
    return x if x.dtype is dtype else node(graph.Map(x.shape, dtype, "bitcast"), x)


def check(x: Node, ok: Node, site: Site) -> Node:
    """`x`, but computing an element where `ok` is false raises the site's error."""
    return node(_map_op("check", x.op.dtype, x.op.shape, ok.op.shape), x, ok, data=site)


def reshape(x: Node, shape: Sequence[int]) -> Node:
    shape = tuple(shape)
    return x if shape == x.op.shape else Node(graph.Reshape(shape, x.op.dtype), (x,), x.depth + 1)


def expand(x: Node, shape: Sequence[int]) -> Node:
    shape = tuple(shape)
    return x if shape == x.op.shape else Node(graph.Expand(shape, x.op.dtype), (x,), x.depth + 1)


def permute(x: Node, order: Sequence[int]) -> Node:
    if list(order) == sorted(order):
        return x
    return node(graph.Permute(tuple([x.shape[axis] for axis in order]), x.dtype, tuple(order)), x)


def slice_axis(x: Node, axis: int, start: int, length: int, step: int = 1) -> Node:
    shape, rank = x.op.shape, len(x.op.shape)
    if (start, length, step) == (0, shape[axis], 1):
        return x
    starts, steps = replace((0,) * rank, axis, start), replace((1,) * rank, axis, step)
    return node(graph.Slice(replace(shape, axis, length), x.op.dtype, starts, steps), x)


def split_axis(x: Node, axis: int, count: int, length: int, start: int = 0) -> Node:
    """`count` runs of `length` from `start` on, as two axes."""
    shape = (*x.shape[:axis], count, length, *x.shape[axis + 1 :])
    return reshape(slice_axis(x, axis, start, count * length), shape)


def window(x: Node, axis: int, size: int, step: int = 1, dilation: int = 1) -> Node:
    count = (x.shape[axis] - (size - 1) * dilation - 1) // step + 1
    shape = (*replace(x.shape, axis, count), size)
    return node(graph.Window(shape, x.dtype, axis, step, dilation), x)


def strided(x: Node, shape: Sequence[int], strides: Sequence[int], offset: int) -> Node:
    return node(graph.Strided(tuple(shape), x.dtype, tuple(strides), offset), x)


def reinterpret(x: Node, shape: Sequence[int], dtype: DType, byte_offset: int = 0) -> Node:
    return node(graph.Reinterpret(tuple(shape), dtype, byte_offset), x)


def pad(x: Node, widths: Sequence[tuple[int, int]], mode: str, fill: Node | None = None) -> Node:
    shape = tuple([n + before + after for n, (before, after) in zip(x.shape, widths, strict=True)])
    op = graph.Pad(shape, x.dtype, mode, tuple(widths))
    return node(op, x) if fill is None else node(op, x, fill)


def concat(parts: Sequence[Node], axis: int) -> Node:
    """Many parts are written one by one, so that they share a plan and cost what copies cost."""
    lengths, first = [part.op.shape[axis] for part in parts], parts[0].op
    shape = replace(first.shape, axis, sum(lengths))
    if len(parts) <= MOST_FUSED_PARTS:
        return node(graph.Concat(shape, first.dtype, axis), *parts)
    strides = dense_strides(shape)
    return _written(parts, shape, strides, accumulate([0, *[n * strides[axis] for n in lengths]]))


def stack(parts: Sequence[Node], axis: int) -> Node:
    """`concat` along a new axis."""
    first = parts[0].op
    before, after = first.shape[:axis], first.shape[axis:]
    shape = (*before, len(parts), *after)
    if len(parts) <= MOST_FUSED_PARTS:
        slab = graph.Reshape((*before, 1, *after), first.dtype)
        slabs = [Node(slab, (part,), part.depth + 1) for part in parts]
        return node(graph.Concat(shape, first.dtype, axis), *slabs) if slabs[1:] else slabs[0]
    strides = dense_strides(shape)
    return _written(parts, shape, without(strides, (axis,)), count(0, strides[axis]))


def _written(parts: Sequence[Node], shape: Shape, strides: Axes, offsets: Iterable[int]) -> Node:
    dtype = parts[0].op.dtype
    write, whole = graph.Update(shape, dtype, strides, 0), Node(graph.Blank(shape, dtype))
    for part, offset in zip(parts, offsets, strict=False):
        depth = whole.depth if whole.depth > part.depth else part.depth
        whole = Node(write.at(offset), (whole, part), depth + 1)
    return whole


def gather(x: Node, shape: Sequence[int], places: Sequence[int | Node]) -> Node:
    """`places` has, per axis of x, the result's axis that it follows or a node of indices."""
    axes, indices = _split_places(places)
    return node(graph.Gather(tuple(shape), x.op.dtype, axes), x, *indices)


def scatter(
    old: Node, value: Node, places: Sequence[int | Node], combine: str | None = None
) -> Node:
    """`places` has, per axis of old, the value's axis that it follows or a node of indices."""
    axes, indices = _split_places(places)
    return node(graph.Scatter(old.shape, old.dtype, axes, combine), old, value, *indices)


def _split_places(places: Sequence[int | Node]) -> tuple[tuple[int | None, ...], list[Node]]:
    axes: list[Any] = list(places)
    indices = []
    for axis, place in enumerate(places):
        if isinstance(place, Node):
            axes[axis] = None
            indices.append(place)
    return tuple(axes), indices


def reduce(name: str, x: Node, axes: Sequence[int]) -> Node:
    return Node(_reduce_op(name, x.op.shape, x.op.dtype, tuple(axes)), (x,), x.depth + 1)


@lru_cache(maxsize=MEMO_SIZE)
def _reduce_op(name: str, shape: Shape, dtype: DType, axes: Axes) -> Op:
    dtype = dtypes.int64 if name.startswith("arg") else dtype
    return graph.Reduce(without(shape, axes), dtype, name, tuple(sorted(axes)))


def scan(name: str, x: Node, axis: int) -> Node:
    return node(graph.Scan(x.shape, x.dtype, name, axis), x)


def contract(
    a: Node, b: Node, axes: Sequence[int], order: Order | None = None, layer: Shape = ()
) -> Node:
    axes = tuple(sorted(axes))
    shape = without(broadcast_shapes(a.shape, b.shape), axes)
    return node(graph.Contract(shape, a.dtype, axes, order, layer), a, b)


def with_order(reduction: Node, order: Order | None) -> Node:
    """A Reduce or a Contract that adds its terms in this order."""
    op: Any = reduction.op
    values = {field.name: getattr(op, field.name) for field in dataclasses.fields(op)}
    return node(type(op)(*(values | {"order": order}).values()), *reduction.inputs)


def top_k(x: Node, k: int, largest: bool) -> Node:
    return node(graph.TopK((*x.shape[:-1], k), dtypes.int64, largest), x)


def update(old: Node, value: Node, strides: Sequence[int], offset: int) -> Node:
    return node(graph.Update(old.shape, old.dtype, tuple(strides), offset), old, value)


def in_place(write: Node) -> Node:
    """Mark a new write as a change to a tensor, rather than a value like any other."""
    write.data = graph.IN_PLACE
    return write


def expanded(whole: Node) -> Node:
    """The primitives that such a node stands for, then a copy, as it may as well be stored."""
    op, nodes = whole.op, list(whole.inputs)
    if isinstance(op, graph.Checked):
        index, end = cast(nodes[0], dtypes.int64), extent(op.size)
        index = apply("from_end", index, end) if op.wraps else index
        nodes.append(reshape(check(index, apply("in_range", index, end), whole.data), op.shape))
    else:
        assert isinstance(op, graph.Composite)
        for step, sources in zip(op.steps, op.sources, strict=True):
            nodes.append(node(step, *[nodes[place] for place in sources]))
            nodes[-1].origin = whole.origin
    return graph.derive(apply("copy", nodes[-1]), whole)


def call(
    name: str,
    function: Callable[..., Any],
    inputs: Sequence[Node],
    results: Sequence[tuple[Shape, DType]],
    options: tuple[Any, ...] = (),
    site: Site | None = None,
) -> list[Node]:
    """A node per result of a library routine. Its `LinAlgError` becomes the site's error."""
    placed, end = [], 0
    for shape, dtype in results:
        start = -(-end // RESULT_ALIGNMENT) * RESULT_ALIGNMENT
        placed.append((tuple(shape), dtype, start))
        end = start + prod(shape) * dtype.itemsize
    op = graph.Call((end,), dtypes.uint8, name, function, options, tuple(placed))
    routine = node(op, *map(_uncopied, inputs), data=site)
    return [reinterpret(routine, *result) for result in placed]


def _uncopied(x: Node) -> Node:
    """A library gets a view as a copy, which a reshaped buffer need not be."""
    is_reshaped = type(x.op) is graph.Reshape and type(x.inputs[0].op) is graph.Buffer
    return reinterpret(x.inputs[0], x.shape, x.dtype) if is_reshaped else x


def replace(items: tuple[int, ...], axis: int, item: int) -> tuple[int, ...]:
    return items[:axis] + (item,) + items[axis + 1 :]  # noqa: RUF005  # twice as quick


def without(shape: Shape, axes: Axes) -> Shape:
    return tuple([n for axis, n in enumerate(shape) if axis not in axes])
