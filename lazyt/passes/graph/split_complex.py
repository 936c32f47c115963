"""Turn complex numbers into pairs of reals, so that no later stage has to know about them.

    z = buffer complex64[n]            p = reinterpret(z) float32[n, 2]
    w = z * z                    =>    a, b = p[:, 0], p[:, 1]
                                       w = concat([a*a - b*b, a*b + b*a], axis=1) float32[n, 2]

A value has two forms. Formulas use its parts, each of the value's shape. Memory and writes use its
packed form, which has a last axis of 2 and the same bytes as the complex array; a complex root
becomes that. Only Buffers, and the Reinterprets through which a Call reads, stay complex.
"""

from collections.abc import Callable
from dataclasses import fields
from math import prod
from typing import Any, NamedTuple

import numpy as np

from lazyt.ir import dtypes, graph
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, Shape, build
from lazyt.ir.graph.formula import Term
from lazyt.ir.symbolic import pinned
from lazyt.passes.graph.complex_math import FORMULAS, Pair, multiply
from lazyt.target import Target


class _Split(NamedTuple):
    """A complex value in both forms. Whichever nothing uses drops out of the graph."""

    parts: Pair
    packed: Node


Value = Node | _Split


def split_complex(roots: list[Node], target: Target) -> list[Node]:
    order = graph.topological(roots)
    if not any(node.op.dtype.is_complex for node in order):
        return roots
    values: dict[Node, Value] = {}
    for node in order:
        inputs = [values[source] for source in node.inputs]
        if node.dtype.is_complex or any(isinstance(each, _Split) for each in inputs):
            rule = _RULES.get(type(node.op), _each_part) if inputs else _leaf
            values[node] = rule(node, *inputs)
        elif tuple(inputs) == node.inputs:
            values[node] = node
        else:
            values[node] = build.node(node.op, *map(_bytes, inputs), data=node.data)
        value = values[node]
        for form in [part.node for part in value.parts] if isinstance(value, _Split) else []:
            graph.derive(form, node)
        graph.derive(_bytes(value), node)
    return [_bytes(values[root]) for root in roots]


def _bytes(value: Value) -> Node:
    return value.packed if isinstance(value, _Split) else value


def _from_parts(parts: Pair, shape: Shape) -> _Split:
    parts = _both(parts, lambda part: build.expand(part, shape))
    columns = [build.reshape(part.node, (*shape, 1)) for part in parts]
    return _Split(parts, build.concat(columns, len(shape)))


def _from_packed(packed: Node) -> _Split:
    shape = packed.shape[:-1]
    columns = [build.slice_axis(packed, len(shape), start, 1) for start in (0, 1)]
    return _Split(Pair(*[Term(build.reshape(column, shape)) for column in columns]), packed)


def _both(z: Pair, function: Callable[[Node], Node]) -> Pair:
    return Pair(Term(function(z.re.node)), Term(function(z.im.node)))


def _read_as(source: Node, shape: Shape, dtype: DType, byte_offset: int = 0) -> Node:
    while isinstance(source.op, graph.Reinterpret):
        byte_offset += source.op.byte_offset
        source = source.inputs[0]
    whole = source.dtype is dtype and source.size == prod(shape)
    # A Reinterpret needs its input in memory, but a Reshape lets packed parts go on fusing.
    if whole and (source.shape == shape or isinstance(source.op, graph.Concat)):
        return build.reshape(source, shape)
    return build.reinterpret(source, shape, dtype, byte_offset)


def _leaf(node: Node) -> _Split:
    if isinstance(node.op, graph.Blank):
        return _from_packed(Node(graph.Blank((*node.shape, 2), node.dtype.to_real())))
    return _from_packed(build.reinterpret(node, (*node.shape, 2), node.dtype.to_real()))


def _reinterpret(node: Node, source: Value) -> Value:
    assert isinstance(node.op, graph.Reinterpret)
    if not node.dtype.is_complex:
        return _read_as(_bytes(source), node.shape, node.dtype, node.op.byte_offset)
    shape, part = (*node.shape, 2), node.dtype.to_real()
    return _from_packed(_read_as(_bytes(source), shape, part, node.op.byte_offset))


def _for_library(value: Value) -> Node:
    if isinstance(value, Node):
        return value
    return _read_as(value.packed, value.packed.shape[:-1], value.packed.dtype.to_complex())


def _call(node: Node, *inputs: Value) -> Node:
    return build.node(node.op, *map(_for_library, inputs), data=node.data)


def _on_reals(node: Node, *inputs: Node) -> Term:
    """What the node does, to real inputs."""
    settings = [getattr(node.op, field.name) for field in fields(node.op)[2:]]  # type: ignore[arg-type]
    op = type(node.op)(node.shape, node.dtype.to_real(), *settings)
    return Term(build.node(op, *inputs, data=node.data))


def _each_part(node: Node, *inputs: Value) -> _Split:
    """For a node that only moves or adds elements."""
    parts = [
        _on_reals(node, *[x.parts[side].node if isinstance(x, _Split) else x for x in inputs])
        for side in (0, 1)
    ]
    return _from_parts(Pair(*parts), node.shape)


def _map(node: Node, *inputs: Value) -> Value:
    assert isinstance(node.op, graph.Map)
    if node.op.name == "check":
        return _each_part(node, *inputs)
    operands = [x.parts if isinstance(x, _Split) else Term(x) for x in inputs]
    if node.op.name == "cast":
        result = _cast(operands[0], node.dtype)
    else:
        result = FORMULAS[node.op.name](*operands)
    return _from_parts(result, node.shape) if isinstance(result, Pair) else result.node


def _cast(z: Pair | Term, dtype: DType) -> Pair | Term:
    if isinstance(z, Term):
        re = z.to(dtype.to_real())
        return Pair(re, re.literal(0))
    if dtype is dtypes.bool_:
        return (z.re != 0) | (z.im != 0)
    return z.to(dtype.to_real()) if dtype.is_complex else z.re.to(dtype)


def _section(z: Pair, axis: int, start: int, length: int) -> Pair:
    return _both(z, lambda part: build.slice_axis(part, axis, start, length))


def _reduce(node: Node, x: _Split) -> _Split:
    assert isinstance(node.op, graph.Reduce)
    if node.op.name == "add":
        return _each_part(node, x)
    axes, shape = node.op.axes, node.inputs[0].shape
    count = pinned(prod([shape[axis] for axis in axes]))
    if count == 0:
        return _from_parts(Pair(x.parts.re.literal(1), x.parts.re.literal(0)), node.shape)
    order = [*axes, *[axis for axis in range(len(shape)) if axis not in axes]]
    z = _both(x.parts, lambda part: build.reshape(build.permute(part, order), (count, *node.shape)))
    odd_ones_out = []
    while count > 1:
        if count % 2:
            odd_ones_out.append(_section(z, 0, count - 1, 1))
        count //= 2
        z = multiply(_section(z, 0, 0, count), _section(z, 0, count, count))
    for factor in odd_ones_out:
        z = multiply(z, factor)
    return _from_parts(_both(z, lambda part: build.reshape(part, node.shape)), node.shape)


def _scan(node: Node, x: _Split) -> _Split:
    assert isinstance(node.op, graph.Scan)
    if node.op.name == "add":
        return _each_part(node, x)
    z, axis, reach = x.parts, node.op.axis, 1
    while (rest := pinned(node.shape[axis]) - reach) > 0:
        later = multiply(_section(z, axis, 0, rest), _section(z, axis, reach, rest))
        halves = zip(_section(z, axis, 0, reach), later, strict=True)
        z = Pair(*[Term(build.concat([a.node, b.node], axis)) for a, b in halves])
        reach *= 2
    return _from_parts(z, node.shape)


def _contract(node: Node, a: _Split, b: _Split) -> _Split:
    op: Any = node.op
    *others, columns = b.packed.shape[:-1]
    is_matrix = len(others) not in op.axes and a.packed.shape[-2] == 1 != columns
    if is_matrix and op.order and op.order.lanes == 1:  # both parts of `b` can be its columns
        wide = build.reshape(b.packed, (*others, 2 * columns))
        products = [build.contract(x.node, wide, op.axes, op.order) for x in a.parts]
        (rr, ri), (ir, ii) = [
            _from_packed(build.reshape(x, (*node.shape, 2))).parts for x in products
        ]
    else:
        rr, ri, ir, ii = [_on_reals(node, x.node, y.node) for x in a.parts for y in b.parts]
    return _from_parts(Pair(rr - ii, ri + ir), node.shape)


def _update(node: Node, old: _Split, value: _Split) -> _Split:
    assert isinstance(node.op, graph.Update)
    strides = [*[2 * stride for stride in node.op.strides], 1]
    written = build.update(old.packed, value.packed, strides, 2 * node.op.offset)
    written.data = node.data
    return _from_packed(written)


def _overwrite(node: Node, old: _Split, value: _Split) -> _Split:
    return _from_parts(_both(value.parts, lambda part: build.reshape(part, node.shape)), node.shape)


def _scatter(node: Node, old: _Split, value: _Split, *indices: Node) -> _Split:
    assert isinstance(node.op, graph.Scatter)
    shape = node.inputs[1].shape
    if node.op.combine == "mul":
        # Repeated indices mix the parts in sequence, which no real Scatter can do.
        everywhere = build.iota(*node.shape)
        targets = build.node(graph.Gather(shape, dtypes.int64, node.op.axes), everywhere, *indices)
        inputs = [_for_library(old), targets, _for_library(value)]
        (result,) = build.call("multiply.at", _multiply_at, inputs, [(node.shape, node.dtype)])
        return _from_packed(_read_as(result, old.packed.shape, old.packed.dtype))
    columns = [build.reshape(index, (*index.shape, 1)) for index in indices]
    axes = (*node.op.axes, len(shape))
    op = graph.Scatter(old.packed.shape, old.packed.dtype, axes, node.op.combine)
    return _from_packed(build.node(op, old.packed, value.packed, *columns, data=node.data))


def _multiply_at(old: np.ndarray, targets: np.ndarray, factors: np.ndarray) -> np.ndarray:
    new = old.flatten()
    with np.errstate(all="ignore"):
        np.multiply.at(new, targets.ravel(), factors.ravel())
    return new.reshape(old.shape)


_RULES: dict[type, Callable[..., Any]] = {
    graph.Map: _map,
    graph.Reinterpret: _reinterpret,
    graph.Reduce: _reduce,
    graph.Scan: _scan,
    graph.Contract: _contract,
    graph.Update: _update,
    graph.Overwrite: _overwrite,
    graph.Scatter: _scatter,
    graph.Call: _call,
}
