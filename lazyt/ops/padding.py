"""Padding. Every front checks its own convention, and then records the same Pad node."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from lazyt.core.arguments import normalize_dim
from lazyt.core.layout import Layout, check_limits, suggested_order
from lazyt.core.tensor import Tensor, wrap
from lazyt.core.writes import replay
from lazyt.ir import graph
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import MEMO_SIZE, Axes, Node, Op, Shape, build
from lazyt.ops.copying import fill_value
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.promotion import Operand

Widths = tuple[tuple[int, int], ...]  # before and after, on each axis

TORCH_MODES = ("constant", "reflect", "replicate", "circular")
_NUMPY_NAMES = {"edge": "replicate", "wrap": "circular"}


@dataclass(slots=True)
class Padding:
    """A checked call, as the ops to record."""

    before: tuple[Op, ...]
    pad: graph.Pad | None
    after: tuple[Op, ...]
    order: Axes | None

    def apply(self, input: Tensor, value: Operand | None) -> Tensor:
        x, op = input._node or input._read(), self.pad
        if self.before:
            x = replay(x, self.before)
        if op is not None and op.mode != "constant":
            x = Node(op, (x,), x.depth + 1)
        elif op is not None:
            is_plain = value is None and not op.dtype.is_complex
            fill = (
                _zero(op.dtype)
                if is_plain
                else fill_value("pad", 0 if value is None else value, input)
            )
            x = build.expand(fill, op.shape) if 0 in x.op.shape else build.node(op, x, fill)
        return wrap(replay(x, self.after) if self.after else x, self.order)


def require_mode(mode: str, modes: Sequence[str], error: type[Exception]) -> None:
    if mode not in modes:
        raise error(f"pad(): mode must be one of {', '.join(modes)}, not {mode!r}")


def pairs_of(flat: Sequence[int]) -> Widths:
    return tuple(zip(flat[::2], flat[1::2]))  # noqa: B905  # the keyword would double the time


def require_short_reflection(shape: Shape, widths: Widths, error: type[Exception]) -> None:
    for axis, (length, pair) in enumerate(zip(shape, widths, strict=True)):
        if max(pair) >= length and pair != (0, 0):
            raise error(
                f"pad(): reflect padding {pair} must be less than the length of dimension {axis} "
                f"of size {list(shape)}"
            )


def plan(layout: Layout, widths: Widths, mode: str, error: type[Exception]) -> Padding:
    """Negative widths crop: before a constant or circular pad, and after the others."""
    shape, dtype = layout.shape, layout.dtype
    flat = sum(widths, ())
    if layout.numel and any(flat) and min(flat) >= 0:
        order = None if mode == "circular" else suggested_order(layout)
        op = _pad_of_rank(len(shape), dtype, mode).resized(_resized(shape, widths), widths)
        return Padding((), op, (), order)
    crops_first = mode in ("constant", "circular")
    growth = tuple([(max(before, 0), max(after, 0)) for before, after in widths])
    cuts = tuple([(min(before, 0), min(after, 0)) for before, after in widths])
    source = _resized(shape, cuts) if crops_first else shape
    result = _resized(shape, widths)
    for axis, pair in enumerate(widths):
        nothing_to_copy = mode != "constant" and source[axis] == 0 and max(pair) > 0
        if min(source[axis], result[axis]) < 0 or nothing_to_copy:
            raise error(
                f"pad(): {mode} padding {pair} does not fit dimension {axis} of size {list(shape)}"
            )
    check_limits(result)
    padded = _resized(source, growth)
    pad = graph.Pad(padded, dtype, mode, growth) if padded != source else None
    crop = _crop(source if crops_first else result, dtype, cuts)
    if pad is None and mode == "constant":
        order = layout.order
    else:
        order = None if mode == "circular" else suggested_order(layout)
    return Padding(crop, pad, (), order) if crops_first else Padding((), pad, crop, order)


known_plan = lru_cache(maxsize=MEMO_SIZE)(plan)


@cache
def _zero(dtype: DType) -> Node:
    """One leaf serves every pad of real numbers, as a recipe's constants do."""
    return build.const(0, dtype)


@cache
def _pad_of_rank(rank: int, dtype: DType, mode: str) -> graph.Pad:
    return graph.Pad((1,) * rank, dtype, mode, ((0, 0),) * rank)


def _resized(shape: Shape, widths: Widths) -> Shape:
    return tuple(map(sum, widths, shape))


def _crop(shape: Shape, dtype: DType, cuts: Widths) -> tuple[Op, ...]:
    if all(pair == (0, 0) for pair in cuts):
        return ()
    return (graph.Slice(shape, dtype, tuple([-before for before, _ in cuts]), (1,) * len(shape)),)


@op(method=False)
def pad(x: Tensor, widths: Any, mode: str = "constant", value: Operand = 0) -> Tensor:
    """Pad as `numpy.pad` does.

    `widths` is one int, one (before, after) pair, a pair per axis from the first, or a dict from
    axes to either. The modes are constant, reflect, symmetric, replicate (or edge) and circular
    (or wrap).
    """
    require_mode(mode, (*TORCH_MODES, "symmetric", *_NUMPY_NAMES), ValueError)
    layout = x._layout.base
    pairs = _numpy_widths(widths, len(layout.shape))
    return known_plan(layout, pairs, _NUMPY_NAMES.get(mode, mode), ValueError).apply(x, value)


def _is_pair(pair: Any) -> bool:
    is_two = type(pair) is tuple and len(pair) == 2
    return is_two and type(pair[0]) is type(pair[1]) is int and min(pair) >= 0


def _numpy_widths(widths: Any, rank: int) -> Widths:
    if type(widths) is int and widths >= 0:
        return ((widths, widths),) * rank
    if type(widths) in (tuple, list) and len(widths) == rank and all(map(_is_pair, widths)):
        return tuple(widths)
    if isinstance(widths, dict):
        by_axis = {normalize_dim("pad", axis, rank): pair for axis, pair in widths.items()}
        return tuple([_numpy_widths(by_axis.get(axis, 0), 1)[0] for axis in range(rank)])
    try:
        given = np.asarray(widths.tolist() if isinstance(widths, Tensor) else widths)
        pairs = np.broadcast_to(given, (rank, 2)) if rank else np.empty((0, 2), int)
    except ValueError:
        raise ValueError(
            f"pad(): widths must be an int, a pair or {rank} pairs, not {widths!r}"
        ) from None
    if pairs.dtype.kind not in "ui":
        raise TypeError(f"pad(): widths must be integers, not {widths!r}")
    if pairs.min(initial=0) < 0:
        raise ValueError(f"pad(): widths cannot be negative, but are {widths!r}")
    return pairs_of(pairs.ravel().tolist())
