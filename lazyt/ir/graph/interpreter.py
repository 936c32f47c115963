"""What each node means, in NumPy. It is the oracle that passes and kernels are tested against.

An Op that is not listed here supplies its own meaning, as a method `interpret(*arrays)`.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lazyt.ir import dtypes, graph
from lazyt.ir.graph import Node, Shape, build
from lazyt.ir.scalar_meanings import MEANINGS, cast, widened

Array = np.ndarray

_COMBINERS: dict[str, np.ufunc] = {
    "add": np.add,
    "mul": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
    "logaddexp": np.logaddexp,
}
_NUMPY_PAD_MODES: dict[str, Any] = {"replicate": "edge", "circular": "wrap"}


def evaluate(roots: Sequence[Node]) -> list[Array]:
    """The value of each root, as a new row-major array."""
    order = graph.topological(roots)
    uses = Counter([*roots, *(source for node in order for source in node.inputs)])
    values: dict[Node, Array] = {}
    with np.errstate(all="ignore"):
        for node in order:
            value = np.asarray(_evaluate_node(node, [values[source] for source in node.inputs]))
            if value.shape != node.shape:
                raise AssertionError(f"{node} evaluated to shape {value.shape}")
            values[node] = value.astype(node.dtype.numpy, copy=False)
            for source in node.inputs:
                uses[source] -= 1
                if not uses[source]:
                    del values[source]
    return [np.array(values[root], order="C") for root in roots]


def _evaluate_node(node: Node, inputs: list[Array]) -> Any:
    interpret = getattr(node.op, "interpret", None)
    if interpret is not None:
        return interpret(*inputs)
    if type(node.op) in _RULES_WITH_DATA:
        return _RULES_WITH_DATA[type(node.op)](node.op, node.data, *inputs)
    return _RULES[type(node.op)](node.op, *inputs)


def _buffer(op: graph.Buffer, memory: Any) -> Array:
    if isinstance(memory, np.ndarray):
        return memory.reshape(op.shape)
    return memory.array(op.shape, op.dtype.numpy)


def _map(op: graph.Map, site: graph.Site, *operands: Array) -> Any:
    if op.name == "cast":
        return cast(operands[0], op.dtype)
    if op.name == "bitcast":
        return operands[0].view(op.dtype.numpy)
    if op.name == "check":
        value, ok = np.broadcast_arrays(*operands)
        if not ok.all():
            raise site.exception()
        return value
    return MEANINGS[op.name](*operands)


def _call(op: graph.Call, site: graph.Site | None, *inputs: Array) -> Array:
    try:
        results = op.function(*[np.array(x, order="C") for x in inputs], *op.options)
    except np.linalg.LinAlgError as error:
        if site is None:
            raise
        raise site.exception(error) from error
    if not isinstance(results, tuple | list):
        results = [results]
    packed = np.zeros(op.shape, np.uint8)
    for result, (shape, dtype, start) in zip(results, op.results, strict=True):
        data = _bytes(np.asarray(result).astype(dtype.numpy).reshape(shape))
        packed[start : start + data.size] = data
    return packed


def _expanded(op: graph.Op, site: graph.Site | None, *inputs: Array) -> Array:
    leaves = [Node(graph.Buffer(x.shape, dtypes.named(x.dtype.name)), data=x) for x in inputs]
    return evaluate([build.expanded(Node(op, tuple(leaves), data=site))])[0]


def _bytes(x: Array) -> Array:
    return np.array(x, order="C").reshape(-1).view(np.uint8)


def _reinterpret(op: graph.Reinterpret, x: Array) -> Array:
    end = op.byte_offset + prod(op.shape) * op.dtype.itemsize
    return _bytes(x)[op.byte_offset : end].copy().view(op.dtype.numpy).reshape(op.shape)


def _coordinates(shape: Shape) -> tuple[Array, ...]:
    return tuple(np.indices(shape, sparse=True))


def _slice(op: graph.Slice, x: Array) -> Array:
    places = zip(op.starts, op.steps, _coordinates(op.shape), strict=True)
    return x[tuple([start + step * i for start, step, i in places])]


def _window(op: graph.Window, x: Array) -> Array:
    if 0 in op.shape:
        return np.empty(op.shape, x.dtype)
    span = (op.shape[-1] - 1) * op.dilation + 1
    windows = sliding_window_view(x, span, op.axis)[..., :: op.dilation]
    return windows[(slice(None),) * op.axis + (slice(None, None, op.step),)]


def _flat_positions(shape: Shape, strides: Sequence[int], offset: int) -> Array:
    steps = [i * stride for i, stride in zip(_coordinates(shape), strides, strict=True)]
    return sum(steps, np.full(shape, offset))


def _strided(op: graph.Strided, x: Array) -> Array:
    return x.reshape(-1)[_flat_positions(op.shape, op.strides, op.offset)]


def _update(op: graph.Update, old: Array, value: Array) -> Array:
    new = old.flatten()
    new[_flat_positions(value.shape, op.strides, op.offset)] = value
    return new.reshape(op.shape)


def _pad(op: graph.Pad, x: Array, fill: Array | None = None) -> Array:
    if fill is not None:
        padded = np.full(op.shape, fill, x.dtype)
        inside = zip(op.widths, x.shape, strict=True)
        padded[tuple([slice(before, before + n) for (before, _), n in inside])] = x
        return padded
    for axis, widths in enumerate(op.widths):
        places = np.pad(np.arange(x.shape[axis]), widths, _NUMPY_PAD_MODES.get(op.mode, op.mode))
        x = x.take(places, axis)
    return x


def _indexed_positions(
    source: Shape, shape: Shape, axes: Sequence[int | None], indices: Sequence[Array]
) -> Array:
    """The flat position in `source` of each element of a Gather's result or a Scatter's value."""
    coordinates, remaining = _coordinates(shape), iter(indices)
    positions = np.zeros(shape, np.int64)
    for size, axis in zip(source, axes, strict=True):
        place = np.clip(next(remaining), 0, size - 1) if axis is None else coordinates[axis]
        positions = positions * size + place
    return positions


def _gather(op: graph.Gather, x: Array, *indices: Array) -> Array:
    if not x.size:
        return np.zeros(op.shape, x.dtype)
    return x.reshape(-1)[_indexed_positions(x.shape, op.shape, op.axes, indices)]


def _scatter(op: graph.Scatter, old: Array, value: Array, *indices: Array) -> Array:
    if not old.size:
        return old
    positions = _indexed_positions(old.shape, value.shape, op.axes, indices).reshape(-1)
    new = old.flatten()
    if op.combine is None:
        new[positions] = value.reshape(-1)
    else:
        _COMBINERS[op.combine].at(new, positions, value.reshape(-1))
    return new.reshape(op.shape)


def _reduce(op: graph.Reduce, x: Array) -> Any:
    if op.name in ("argmax", "argmin"):
        return getattr(widened(x), op.name)(op.axes[0])
    if op.name in ("add", "mul"):
        terms = _terms(op.name, x)
        return _COMBINERS[op.name].reduce(terms, op.axes, terms.dtype)
    if op.dtype.kind in "ui":
        low, high = np.iinfo(x.dtype).min, np.iinfo(x.dtype).max
    else:
        low, high = (False, True) if op.dtype is dtypes.bool_ else (-np.inf, np.inf)  # type: ignore[assignment]
    return _COMBINERS[op.name].reduce(x, op.axes, initial=low if op.name == "max" else high)


def _scan(op: graph.Scan, x: Array) -> Array:
    terms = _terms(op.name, x)
    return _COMBINERS[op.name].accumulate(terms, op.axis, terms.dtype)


def _terms(name: str, x: Array) -> Array:
    """NumPy often adds in sequence, which in double precision drifts further than kernels do."""
    if name == "add" and x.dtype in (np.float64, np.complex128):
        return x.astype(np.promote_types(x.dtype, np.longdouble))
    return widened(x)


def _contract(op: graph.Contract, a: Array, b: Array) -> Any:
    axes = list(range(a.ndim))
    kept = [axis for axis in axes if axis not in op.axes]
    return np.einsum(widened(a), axes, widened(b), axes, kept)


def _top_k(op: graph.TopK, x: Array) -> Array:
    if op.largest:
        # A stable sort of the reversed row, read backwards, puts the first of equals first.
        order = x.shape[-1] - 1 - np.argsort(widened(x)[..., ::-1], kind="stable")[..., ::-1]
    else:
        order = np.argsort(widened(x), kind="stable")
    return order[..., : op.shape[-1]]


_RULES_WITH_DATA: dict[type, Callable[..., Any]] = {
    graph.Buffer: _buffer,
    graph.Const: lambda op, value: cast(np.array(value), op.dtype),
    graph.Map: _map,
    graph.Call: _call,
    **dict.fromkeys(graph.EXPANDED, _expanded),
}

_RULES: dict[type, Callable[..., Any]] = {
    graph.Literal: lambda op: cast(np.array(op.value), op.dtype),
    graph.Extent: lambda op: np.array(op.value, np.int64),
    graph.Blank: lambda op: np.zeros(op.shape, op.dtype.numpy),
    graph.Iota: lambda op: np.arange(prod(op.shape)).reshape(op.shape),
    graph.Reshape: lambda op, x: x.reshape(op.shape),
    graph.Expand: lambda op, x: np.broadcast_to(x, op.shape),
    graph.Permute: lambda op, x: x.transpose(op.order),
    graph.Slice: _slice,
    graph.Window: _window,
    graph.Strided: _strided,
    graph.Reinterpret: _reinterpret,
    graph.Pad: _pad,
    graph.Concat: lambda op, *parts: np.concatenate(parts, op.axis),
    graph.Gather: _gather,
    graph.Reduce: _reduce,
    graph.Scan: _scan,
    graph.Contract: _contract,
    graph.TopK: _top_k,
    graph.Update: _update,
    graph.Overwrite: lambda op, old, value: value.reshape(op.shape),
    graph.Scatter: _scatter,
}
