"""Give each product an operand that is laid out for its inner loop.

    contract(a[m, k], w[n, k])     =>     packed[k, n] = w[n, k]
                                          contract(a[m, k], packed[k, n])

Whatever produces the operand (a pad, a window, a cast) runs as the packed copy is made, and tiling
later shrinks that copy to the panel in use. So a convolution needs no im2col buffer. A weight that
few rows share is instead packed whole, panel after panel, and the runtime keeps that copy. The keys
and values of written-out attention may be packed whole too, so that its scores need never be.

It needs folded views and fixed orders, changes no order, and leaves views to be folded again.
"""

from collections.abc import Sequence
from math import gcd, prod
from typing import Any, NamedTuple

from lazyt.ir import graph
from lazyt.ir.graph import Node, build
from lazyt.ir.graph.lowered import IndexMap, Keepsake, Pack
from lazyt.ir.index import Index
from lazyt.ir.symbolic import is_open, typical, typical_size
from lazyt.passes.graph.fold_views import address_in, unflattened
from lazyt.target import LINE, SHUFFLED_STRIDE, Target


class _Axes(NamedTuple):
    batch: list[int]
    rows: list[int]
    columns: list[int]
    summed: list[int]


def pack_products(roots: list[Node], target: Target) -> list[Node]:
    return graph.rewrite(roots, lambda node: _packed_pairs(_packed(node, target), target))


def _packed(node: Node, target: Target) -> Node:
    op, tuning = node.op, target.tuning
    if not isinstance(op, graph.Contract):
        return node
    a, b = node.inputs
    shape = build.broadcast_shapes(a.shape, b.shape)
    kept = [axis for axis, size in enumerate(shape) if size != 1 and axis not in op.axes]
    if not kept or typical_size(shape) < tuning.least_product:
        return node
    if b.shape[kept[-1]] == 1:
        a, b = b, a
    axes = _Axes(
        [axis for axis in kept if a.shape[axis] != 1 and b.shape[axis] != 1],
        [axis for axis in kept if b.shape[axis] == 1],
        [axis for axis in kept if a.shape[axis] == 1],
        [axis for axis in op.axes if shape[axis] != 1],
    )
    rows, columns = (typical_size(shape[axis] for axis in group) for group in axes[1:3])
    if not axes.summed:
        return node
    if kept[-1] in axes.batch:
        return _with_lanes_adjacent(node, axes.summed, kept[-1], target)
    is_shared = rows >= tuning.least_reuse
    if op.order and op.order.over([shape[axis] for axis in axes.summed]).lanes > 1:
        if is_shared and _strides(b).get(axes.summed[-1]) != 1:
            b = _pack(b, axes.batch + axes.columns + axes.summed, is_panel=False)
        return build.node(op, a, b)
    if not is_shared:
        # A few taps along rows that have room for vectors are unrolled, borders and all.
        is_stencil = typical_size(shape[axis] for axis in axes.summed) <= tuning.stencil_taps
        is_stencil = is_stencil and typical(shape[kept[-1]]) >= tuning.stencil_width
        is_stencil = is_stencil and abs(_strides(b).get(kept[-1]) or 1) <= SHUFFLED_STRIDE
        return build.node(
            op, a, _without_borders(b, kept[-1:]) if _repeats(b) and not is_stencil else b
        )
    step = abs(_strides(a).get(axes.summed[-1]) or 0) * a.dtype.itemsize
    span = step * min(typical(shape[axes.summed[-1]]), 2 * tuning.product_depth)
    is_far = step > tuning.longest_step or (step > LINE and span > tuning.compact_bytes)
    stored = _without_borders(a, list(range(len(shape))))
    if not is_far or (stored is not a and _repeats(a, times=1)):
        a = stored
    elif columns >= tuning.many_columns:
        a = _pack(a, axes.batch + axes.rows + axes.summed, is_panel=False)
    if _is_compact(b, axes, target):
        return build.node(op, a, b)
    is_general = is_open(*shape)
    has_few_rows = is_general or rows <= tuning.most_rows_for_kept_panels
    # Tiles of a few filters each would all have to turn the same part of the image.
    has_many_filters = axes.summed[1:] and 2 * _size(b) * b.dtype.itemsize > target.l2_bytes
    if (has_few_rows or has_many_filters) and _is_weight(b, axes, target):
        source, address = _addressed(b)
        panel = _weight_panel_bytes(columns * b.dtype.itemsize, target)
        recipe = f"{(address - address.constant).key} {b.dtype.name} {axes.columns} {panel}"
        keepsake = Keepsake(source.data, recipe, address.constant)
        return _by_whole_panels(a, b, node, axes, panel, keepsake)
    if not is_general and len(axes.columns) == 1 and _borders_on_scores(a, b, node, axes, target):
        even_panel = gcd(columns * b.dtype.itemsize, _panel_bytes(target))
        if even_panel >= LINE:  # a filled-up product would be stored
            return _by_whole_panels(a, b, node, axes, even_panel)
    if _repeats(b):
        b = _without_borders(b, kept[-1:])
    # A general plan has no tiles, so there the copy of all the windows would be made whole.
    if not (is_general and _repeats(b) and _strides(b).get(kept[-1]) == 1):
        b = _pack(b, axes.batch + axes.summed + axes.columns, is_panel=True)
    return build.node(op, a, b)


def _with_lanes_adjacent(product: Node, summed: list[int], across: int, target: Target) -> Node:
    """No factor is shared along the vectors, as in a depthwise convolution with channels last."""
    small, large = sorted(product.inputs, key=_size)
    is_reused = 4 * target.tuning.least_reuse * _size(small) <= _size(large)
    stored = _without_borders(large, [across]) if _repeats(large) else large
    if not is_reused or (stored is large and _strides(large).get(across) != 1):
        return product
    taps = typical_size(small.shape[axis] for axis in summed)
    changed = {large: stored if taps > target.tuning.stencil_taps else large, small: small}
    if _strides(small).get(across) != 1:
        changed[small] = _pack(small, [*summed, across], is_panel=False)
    return build.node(product.op, *[changed[factor] for factor in product.inputs])


def _is_weight(b: Node, axes: _Axes, target: Target) -> bool:
    """Whether it is a matrix of fixed size, straight from memory, and at least a panel wide.

    A last panel that must be filled up costs a copy of the result, which few terms do not repay.
    """
    source, address = _addressed(b)
    terms = typical_size(b.shape[axis] for axis in axes.summed)
    is_even = not typical(b.shape[axes.columns[0]]) * b.dtype.itemsize % _panel_bytes(target)
    return (
        isinstance(source.op, graph.Buffer)
        and not source.op.is_volatile
        and (is_even or terms > 2 * target.tuning.short_fold)
        and (len(axes.batch), len(axes.columns)) == (0, 1)
        and not (address - address.constant).is_open
        and b.shape[axes.columns[0]] * b.dtype.itemsize >= _panel_bytes(target)
    )


def _panel_bytes(target: Target) -> int:
    return target.tuning.panel_registers * target.vector_bytes


def _weight_panel_bytes(row_bytes: int, target: Target) -> int:
    """Half as wide as usual, if filling up the last would be felt."""
    usual = _panel_bytes(target)
    saved = -row_bytes % usual - -row_bytes % (usual // 2)
    return usual // 2 if 16 * saved > row_bytes else usual


def _borders_on_scores(a: Node, b: Node, product: Node, axes: _Axes, target: Target) -> bool:
    """Whether it makes or takes a value that should never be whole, such as attention's scores.

    Tiles of that value are whole rows, so each would have to pack all of `b`, beyond the cache.
    """
    is_computed = not isinstance(_addressed(a)[0].op, graph.Buffer) and not _repeats(a)
    scores, other = (a, product) if is_computed and a.size > product.size else (product, a)
    terms, columns = (prod(b.shape[axis] for axis in each) for each in (axes.summed, axes.columns))
    tuning, elements = target.tuning, target.l2_bytes // b.dtype.itemsize
    has_room = max(terms, columns) * tuning.fewest_score_rows <= elements
    rows = max(min(terms, columns), 2 * tuning.fewest_score_rows)  # of `b`, or of a fair tile
    return (
        scores.size >= tuning.scores_ratio * max(other.size, b.size)
        and max(terms, columns) * rows >= elements // 2
        and (has_room or scores.nbytes > tuning.most_score_bytes)
    )


def _by_whole_panels(
    a: Node, b: Node, node: Node, axes: _Axes, panel_bytes: int, keepsake: Keepsake | None = None
) -> Node:
    """The last panel is filled up with zeros, and their results are then left out."""
    (axis,), width = axes.columns, panel_bytes // b.dtype.itemsize
    op: Any = node.op
    columns, count = b.shape[axis], -(-b.shape[axis] // width)
    if columns % width:
        widths = [(0, -columns % width * (each == axis)) for each in range(len(b.shape))]
        b = build.pad(b, widths, "constant", build.literal(0, b.dtype))
    panels = build.reshape(b, (*b.shape[:axis], count, width, *b.shape[axis + 1 :]))
    order = [axis, *[each + (each > axis) for each in axes.summed], axis + 1]
    panels = _pack(panels, order, False, keepsake)
    product = build.contract(a, build.reshape(panels, b.shape), op.axes, op.order)
    return build.slice_axis(product, axis - sum(each < axis for each in op.axes), 0, columns)


def _packed_pairs(node: Node, target: Target) -> Node:
    """A reduction over all pairs of rows, such as their distances, wants a product's layout too."""
    op, tuning = node.op, target.tuning
    if not isinstance(op, graph.Reduce) or (op.order and op.order.lanes > 1):
        return node
    term, summed = node.inputs[0], list(op.axes)
    size, terms = typical_size(term.shape), typical_size(term.shape[axis] for axis in summed)
    kept = [axis for axis, length in enumerate(term.shape) if length != 1 and axis not in summed]
    if not kept or size < tuning.least_product or terms <= tuning.short_fold // 2:
        return node
    if typical(term.shape[kept[-1]]) < 2 * tuning.least_columns:
        return node
    inside, operands = [term], []
    for each in inside:  # which grows
        is_map = isinstance(each.op, graph.Map) and len(inside) < tuning.short_fold
        if is_map and each.shape == term.shape:
            inside += [source for source in each.inputs if source not in inside]
        else:
            operands.append(each)
    if any(typical_size(x.shape) == size for x in operands):
        return node
    replaced = {}
    for x in [x for x in operands if typical_size(x.shape) * 4 * tuning.least_reuse <= size]:
        aligned = build.reshape(x, (1,) * (len(term.shape) - len(x.shape)) + x.shape)
        has_all = all(aligned.shape[axis] != 1 for axis in (*summed, kept[-1]))
        is_small = (
            terms * typical(term.shape[kept[-1]]) * x.dtype.itemsize <= 2 * tuning.compact_bytes
        )
        if has_all and summed[-1] > kept[-1] and is_small:
            replaced[x] = _pack(aligned, [*summed, kept[-1]], is_panel=False)
    if not replaced:
        return node
    for each in graph.topological([term]):
        if each in inside and each not in operands:
            sources = [replaced.get(source, source) for source in each.inputs]
            replaced[each] = graph.derive(build.node(each.op, *sources, data=each.data), each)
    return build.node(op, replaced[term])


def _repeats(x: Node, times: int = 2) -> bool:
    """Whether it is a view that shows each element more than so many times, as windows do."""
    return isinstance(x.op, IndexMap) and _size(x) > times * _size(x.inputs[0])


def _size(x: Node) -> int:
    return typical_size(x.shape)


def _without_borders(x: Node, inner: Sequence[int] = ()) -> Node:
    """With the pad or concat under it stored, so that reading it over and over takes no tests.

    What the `inner` axes of `x` run along lies innermost in that copy, and in their order. Windows
    get such a copy even if they have no borders.
    """
    source = x.inputs[0] if isinstance(x.op, IndexMap) and _size(x) >= _size(x.inputs[0]) else x
    below = (source.inputs[0] if isinstance(source.op, IndexMap) else source).op
    # A tile at the edge of a circular pad would need the far side too, and so all of it.
    has_borders = (
        isinstance(below, graph.Pad | graph.Concat) and getattr(below, "mode", "") != "circular"
    )
    if not isinstance(x.op, IndexMap) or source is x:
        return _pack(x, [], is_panel=True) if has_borders else x
    indices = x.op.indices
    if len(indices) < len(source.shape):  # an address in memory
        indices = unflattened(indices[0], source.shape)
    axes = {var: axis if axis in inner else -1 for var, axis in x.op.variables().items()}
    innermost = [max((axes[var] for var in i.variables), default=-1) for i in indices]
    order = sorted(range(len(innermost)), key=innermost.__getitem__)
    is_across = _repeats(x, times=1) and any(_strides(x).get(axis, 1) != 1 for axis in inner[-1:])
    turns = is_across and order != sorted(order) and not any(any(i.bends()) for i in indices)
    if not (turns or has_borders):
        return x
    return build.node(IndexMap(x.shape, x.dtype, indices), _pack(source, order, is_panel=not turns))


def _addressed(x: Node) -> tuple[Node, Index]:
    """What x is a view of, and where its elements would lie if that were in memory."""
    view = x.op if isinstance(x.op, IndexMap) else IndexMap.identity(x.shape, x.dtype)
    source = x.inputs[0] if view is x.op else x
    return source, address_in(source.shape, view.indices)


def _strides(x: Node) -> dict[int, int | None]:
    """Of each long axis, where it has one. An open one is given at its typical value."""
    _, address = _addressed(x)
    variables = IndexMap.identity(x.shape, x.dtype).variables()
    steps = {axis: address.step(var) for var, axis in variables.items()}
    return {axis: step and typical(step) for axis, step in steps.items()}


def _is_compact(x: Node, axes: _Axes, target: Target) -> bool:
    """Whether x is in memory already, with its columns contiguous and all in reach."""
    source, strides, order = _addressed(x)[0], _strides(x), axes.summed + axes.columns
    if None in strides.values() or strides[order[-1]] != 1:
        return False
    span = sum(abs(strides.get(axis) or 0) * (typical(x.shape[axis]) - 1) for axis in order)
    is_near = span * x.dtype.itemsize <= target.tuning.compact_bytes
    length = typical_size(x.shape[axis] for axis in order)
    row_bytes = typical_size(x.shape[axis] for axis in axes.columns) * x.dtype.itemsize
    is_one_panel = span < length and row_bytes <= target.tuning.narrow_row_bytes
    is_whole = isinstance(source.op, graph.Buffer) and _size(x) <= _size(source)
    return is_whole and (is_near or is_one_panel)


def _pack(x: Node, order: list[int], is_panel: bool, keepsake: Keepsake | None = None) -> Node:
    order = [axis for axis in range(len(x.shape)) if axis not in order] + order
    arranged = build.permute(x, order)
    copy = build.node(Pack(arranged.shape, x.dtype, is_panel, keepsake), arranged)
    return build.permute(copy, [order.index(axis) for axis in range(len(order))])
