"""What each kind of node means for one element: a scalar expression over its inputs' elements."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Protocol

from lazyt.ir import dtypes, graph
from lazyt.ir.graph import Node, build, lowered
from lazyt.ir.index import ZERO, Index, Lookup, Var, axes_of, dot, fixed, whole
from lazyt.ir.loops import stages
from lazyt.ir.loops.stages import Array, Fold, Kind, Stage, Value
from lazyt.ir.symbolic import pinned, typical, typical_size
from lazyt.passes.graph.fold_views import broadcast, source_indices, unflattened
from lazyt.target import Target


class Reader(Protocol):
    """Gives an input's element. `within` are loops around the read; `share` how often it counts."""

    def __call__(
        self, node: Node, at: Sequence[Index], within: Sequence[Var] = (), share: float = 1
    ) -> Value: ...


def element(node: Node, at: Sequence[Index], read: Reader, depth: int) -> Value:
    """The node's element `at`, inside `depth` loops."""
    op = node.op
    match op:
        case graph.Const():
            return Value(Kind.SCALAR, op.dtype, detail=node.data)
        case graph.Literal():
            return Value(Kind.LITERAL, op.dtype, detail=op.spelling)
        case graph.Extent():
            return Value(Kind.INDEX, op.dtype, (), [fixed(op.value)])
        case graph.Blank():
            return stages.literal(0, op.dtype)
        case graph.Iota():
            return Value(Kind.INDEX, op.dtype, (), [dot(at, build.dense_strides(op.shape))])
        case graph.Map():
            args = [read(source, broadcast(at, source.shape)) for source in node.inputs]
            return Value(op.name, op.dtype, args, (), node.data if op.name == "check" else None)
        case graph.View():
            return read(node.inputs[0], source_indices(op, node.inputs[0].shape, at))
        case lowered.Pack():
            return read(node.inputs[0], at)
        case graph.Pad():
            return _padded(node, op, at, read)
        case graph.Concat():
            return _joined(node, op, at, read)
        case graph.Gather():
            places = _places(op.axes, node.inputs[0], node.inputs[1:], at, read)
            checked = [atom.value for place in places for atom in place.lookups()]
            return Value(Kind.AFTER, op.dtype, [read(node.inputs[0], places), *checked])
        case graph.Reduce():
            return _folded(node, op.name, op, at, read, depth)
        case graph.Contract():
            return _folded(node, "dot", op, at, read, depth)
    raise NotImplementedError(op)


def _padded(node: Node, op: graph.Pad, at: Sequence[Index], read: Reader) -> Value:
    source = node.inputs[0]
    shifted = [index - before for index, (before, _) in zip(at, op.widths, strict=True)]
    inside = [_bounced(i, size, op.mode) for i, size in zip(shifted, source.shape, strict=True)]
    if op.mode != "constant":
        return read(source, inside)
    # The read is clamped, not skipped: it sees a real element, so it is safe and needs no mask.
    share = typical_size(source.shape) / typical_size(op.shape)
    value, fill = read(source, inside, share=share), read(node.inputs[1], ())
    for index, size in zip(shifted, source.shape, strict=True):
        for margin in (index, size - 1 - index):
            if margin.low < 0:
                value = stages.where(stages.at_least_zero(margin), value, fill)
    return value


def _bounced(index: Index, size: int, mode: str) -> Index:
    last = size - 1
    if mode in ("constant", "replicate") or last == 0:
        return index.clamp(last)
    if mode == "circular":
        return index % size
    gap = int(mode == "symmetric")
    if index.low < -last - gap or index.high > 2 * last + gap:
        index %= 2 * (last + gap)
    return last - (last - index.mirror(gap)).mirror(gap)


def _joined(node: Node, op: graph.Concat, at: Sequence[Index], read: Reader) -> Value:
    value, start = None, 0
    for part in node.inputs:
        index, length = at[op.axis] - start, part.shape[op.axis]
        start += length
        if index.high >= 0 and index.low < length:
            inside = (*at[: op.axis], index.clamp(length - 1), *at[op.axis + 1 :])
            piece = read(part, inside, share=typical(length) / typical(op.shape[op.axis]))
            value = stages.where(stages.at_least_zero(index), piece, value) if value else piece
    assert value
    return value


def _places(
    axes: Sequence[int | None], x: Node, lists: Sequence[Node], at: Sequence[Index], read: Reader
) -> list[Index]:
    indices = iter(lists)
    places = []
    for axis, size in zip(axes, x.shape, strict=True):
        if axis is None:
            source = next(indices)
            # A Lookup survives even an axis of one, or the check on its index would be dropped.
            places.append(Index(((Lookup(read(source, broadcast(at, source.shape)), size), 1),), 0))
        else:
            places.append(ZERO if size == 1 else at[axis])
    return places


def _folded(
    node: Node,
    name: str,
    op: graph.Reduce | graph.Contract,
    at: Sequence[Index],
    read: Reader,
    depth: int,
) -> Value:
    shape = build.broadcast_shapes(*[source.shape for source in node.inputs])
    groups = op.order.loops if op.order else [(axis,) for axis in op.axes if shape[axis] != 1]
    loops, steps = list[Var](), dict.fromkeys(op.axes, ZERO)
    for group in groups:
        lengths = tuple([shape[axis] for axis in group])
        loops.append(Var(f"r{depth + len(loops)}", prod(lengths)))
        steps |= zip(group, unflattened(loops[-1].index, lengths), strict=True)
    outer = iter(at)
    full = [steps[axis] if axis in steps else next(outer) for axis in range(len(shape))]
    args = [read(source, broadcast(full, source.shape), loops) for source in node.inputs]
    fold = Fold(name, tuple(loops), order=op.order and op.order.over([v.extent for v in loops]))
    if fold.finds_position:
        args.append(Value(Kind.INDEX, dtypes.int64, (), [loops[0].index]))
    return Value(Kind.FOLD, node.dtype, args, whole(loops[0]), fold)


# These nodes cannot give one element on demand. Each is a stage, which its function fills in.


def _update(node: Node, out: Array, stage: Stage, read: Reader, target: Target) -> None:
    assert isinstance(node.op, graph.Update)
    value = node.inputs[1]
    stage.loops, at = axes_of(value.shape)
    address = dot(at, node.op.strides, node.op.offset)
    stage.stores = [stages.store(out, [address], read(value, at))]


def _scatter(node: Node, out: Array, stage: Stage, read: Reader, target: Target) -> None:
    op, (old, value, *lists) = node.op, node.inputs
    assert isinstance(op, graph.Scatter)
    stage.loops, at = axes_of(value.shape)
    places = _places(op.axes, old, lists, at, read)
    new = read(value, at)
    if op.combine:
        new = _widened(op.combine, [stages.load(out, places), new])
    stage.stores = [stages.store(out, places, new)]
    passed = [var for axis in op.axes if axis is not None for var in at[axis].variables]
    stage.ordered = frozenset(stage.loops) - set(passed)


def _widened(name: str, args: list[Value]) -> Value:
    dtype = args[0].dtype
    wide = dtypes.float32 if dtype in dtypes.HALVES else dtype
    return _cast(Value(name, wide, [_cast(arg, wide) for arg in args]), dtype)


def _cast(value: Value, dtype: dtypes.DType) -> Value:
    return value if value.dtype is dtype else Value("cast", dtype, [value])


def _scan(node: Node, out: Array, stage: Stage, read: Reader, target: Target) -> None:
    op = node.op
    assert isinstance(op, graph.Scan)
    stage.loops, at = axes_of(op.shape)
    total = _running(op, stage, read(node.inputs[0], at), at, op.axis, target)
    stage.stores.append(stages.store(out, at, _cast(total, op.dtype)))


def _scan_part(node: Node, out: Array, stage: Stage, read: Reader, target: Target) -> None:
    op, (_, terms, totals) = node.op, node.inputs
    assert isinstance(op, lowered.ScanPart)
    stage.loops, at = axes_of(terms.shape)
    outer, (block, step), inner = at[: op.axis], at[op.axis : op.axis + 2], at[op.axis + 2 :]
    total = _running(op, stage, read(terms, at), at, op.axis + 1, target)
    total = Value(op.name, total.dtype, [read(totals, [*outer, block, *inner]), total])
    place = [*outer, block * terms.shape[op.axis + 1] + step + op.start, *inner]
    stage.stores.append(stages.store(out, place, _cast(total, op.dtype)))


def _running(
    op: graph.Scan, stage: Stage, term: Value, at: Sequence[Index], axis: int, target: Target
) -> Value:
    """The total of the terms so far along `at[axis]`. The stage gets what that needs."""
    term = _cast(term, op.total_dtype)
    if not at[axis].variables:
        return term
    (along,) = at[axis].variables
    stage.ordered = frozenset([along])
    if build.dense_strides(op.shape)[op.axis] < target.tuning.least_columns:
        stage.loops = [var for var in stage.loops if var != along] + [along]
        return Value(Kind.SCAN, term.dtype, [term], [along.index], op.name)
    others = [var for var in stage.loops if var != along]
    carry, across = (
        Array(tuple([var.extent for var in others]), term.dtype),
        [var.index for var in others],
    )
    joined = Value(op.name, term.dtype, [stages.load(carry, across), term])
    total = stages.where(stages.at_least_zero(along.index - 1), joined, term)
    stage.stores.append(stages.store(carry, across, total))
    return total


def _top_k(node: Node, out: Array, stage: Stage, read: Reader, target: Target) -> None:
    op, source = node.op, node.inputs[0]
    assert isinstance(op, graph.TopK)
    stage.loops, at = axes_of(op.shape[:-1])
    along = Var(f"r{len(stage.loops)}", source.shape[-1])
    term = read(source, [*at, along.index], [along])
    if term.dtype.itemsize < 4:  # LLVM shuffles short vectors of those through memory
        term = _cast(term, dtypes.float32)
    position = Value(Kind.INDEX, dtypes.int64, (), [along.index])
    fold = Fold("largest" if op.largest else "smallest", (along,), pinned(op.shape[-1]))
    best = Value(Kind.FOLD, op.dtype, [term, position], whole(along), fold)
    stage.stores = [stages.store(out, [*at, ZERO], best)]
    out.pinned = True


OWN_STAGES: dict[type, tuple[Callable[[Node, Array, Stage, Reader, Target], None], str]] = {
    graph.Update: (_update, "it writes into part of a tensor"),
    graph.Scatter: (_scatter, "it scatters into a tensor"),
    graph.Scan: (_scan, "a scan runs in order"),
    lowered.ScanPart: (_scan_part, "threads scan it in fixed blocks"),
    graph.TopK: (_top_k, "a top-k needs its whole row"),
}
