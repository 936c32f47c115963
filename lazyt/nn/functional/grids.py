"""Sampling images at the points of a grid, whose coordinates run from -1 to 1."""

import itertools
from collections.abc import Sequence
from functools import reduce
from math import prod
from operator import add, and_, mul
from typing import NamedTuple

from lazyt.core.arguments import as_ints
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.graph import Node, build
from lazyt.ir.graph import formula as f
from lazyt.ir.graph.formula import Term
from lazyt.nn.functional.resampling import cubic_weights
from lazyt.ops.factories import linspace
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.promotion import compute_dtype
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.machinery.reducing import require_choice, require_kind, widened
from lazyt.ops.products import common_dtype

_LONGEST_AXIS = {dtypes.bfloat16: 256, dtypes.float16: 2048}  # whose places a half can all name
_LARGEST_IMAGE = 1 << 15  # of halves, beyond which torch's offsets overflow


@op(method=False)
def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """The grid for `grid_sample` that maps images of `size` by the matrices `theta`."""
    shape = as_ints("affine_grid", size, "size")
    require_kind("affine_grid", theta.dtype, "f", ValueError)
    rank = len(shape) - 2
    if rank not in (2, 3):
        raise NotImplementedError(f"affine_grid(): size must have 4 or 5 entries, not {size}")
    if theta.shape[1:] != (rank, rank + 1) or min(shape) < 1:
        raise ValueError(f"affine_grid(): theta is {list(theta.shape)} for size {list(shape)}")
    if len(theta) != shape[0]:
        raise RuntimeError(f"affine_grid(): {len(theta)} matrices for {shape[0]} images")
    dtype = compute_dtype(theta.dtype)
    *columns, grid = theta.to(dtype)[(slice(None), *(None,) * rank)].unbind(-1)
    for number, (column, length) in enumerate(zip(columns, shape[:1:-1], strict=True)):
        reach = (length > 1) * (1 if align_corners else (length - 1) / length)
        line = linspace(-reach, reach, length, dtype=dtype)
        grid = grid + column * line.reshape(length, *(1,) * (number + 1))
    return grid.to(theta.dtype)


@op(method=False)
def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    """The values of images [N, C, H, W] at points [N, Y, X, 2], or of volumes likewise."""
    return wrap(_sample(input, grid, mode, padding_mode, bool(align_corners)))


@recipe(tensors=2)
def _sample(input: Tensor, grid: Tensor, mode: str, padding: str, align_corners: bool) -> Node:
    name, rank = "grid_sample", input.ndim - 2
    require_choice(name, "mode", mode, ("bilinear", "nearest", "bicubic"), ValueError)
    require_choice(name, "padding_mode", padding, ("zeros", "border", "reflection"), ValueError)
    require_kind(name, common_dtype(name, input, grid), "f", NotImplementedError)
    fits = grid.ndim == input.ndim > 3 and (len(grid), grid.shape[-1]) == (len(input), rank)
    if not fits or rank > (2 if mode == "bicubic" else 3) or 0 in input.shape[2:]:
        raise RuntimeError(
            f"{name}(): cannot take {mode} samples of {list(input.shape)} at {list(grid.shape)}"
        )
    read = Tensor._read if _rounds_each_step(input) else widened
    x, points = read(input), read(grid)
    shape = (*x.shape[:2], *points.shape[1:-1])
    lines = []
    for number, length in enumerate(x.shape[2:]):
        coordinate = build.slice_axis(points, rank + 1, rank - 1 - number, 1)
        coordinate = build.reshape(coordinate, (shape[0], 1, *shape[2:]))
        lines.append(_Line(length, padding, align_corners).taps(Term(coordinate), mode))

    def element(*taps: _Tap) -> Term:
        return _if_inside(taps, Term(build.gather(x, shape, [0, 1, *[tap.source for tap in taps]])))

    def weighted(*taps: _Tap) -> Term:
        """For a point at infinity, torch gives NaN in an image and 0 in a volume."""
        term = element(*taps) * reduce(mul, [tap.weight for tap in reversed(taps)])
        return _if_inside(taps, term) if rank == 3 else term

    if mode == "nearest":
        terms = [element(*[tap for (tap,) in lines])]
    elif mode == "bicubic":
        rows, columns = lines
        terms = [
            row.weight * reduce(add, [column.weight * element(row, column) for column in columns])
            for row in rows
        ]
    else:
        terms = [weighted(*corner) for corner in itertools.product(*lines)]
    return reduce(add, terms).to(input.dtype).node


def _rounds_each_step(input: Tensor) -> bool:
    """As torch does with halves, unless it would then read the wrong elements."""
    extent = input._layout.shape[2:]
    is_named = max(extent) <= _LONGEST_AXIS.get(input.dtype, 0)
    return is_named and (len(extent) == 3 or prod(extent) <= _LARGEST_IMAGE)


class _Tap(NamedTuple):
    """An element that a point reads, along one axis."""

    source: Node
    weight: Term
    is_inside: Term


def _if_inside(taps: Sequence[_Tap], value: Term) -> Term:
    return f.where(reduce(and_, [tap.is_inside for tap in taps]), value, 0)


class _Line:
    """One axis of the input, and what lies beyond its ends."""

    def __init__(self, length: int, padding: str, align_corners: bool) -> None:
        self.length, self.padding, self.align_corners = length, padding, align_corners

    def taps(self, coordinate: Term, mode: str) -> list[_Tap]:
        place = (coordinate + 1) * coordinate.const((self.length - self.align_corners) / 2)
        place = place if self.align_corners else place - 0.5
        if mode == "bicubic":
            below = f.floor(place)
            weights = enumerate(cubic_weights(place - below), -1)
            return [self._tap(self._folded(below + shift), weight) for shift, weight in weights]
        place = self._folded(place)
        if mode == "nearest":
            return [self._tap(f.rint(place), place.literal(1))]
        below = f.floor(place)
        return [self._tap(below, 1 - (place - below)), self._tap(below + 1, place - below)]

    def _tap(self, place: Term, weight: Term) -> _Tap:
        inside = (place >= 0) & (place < place.const(self.length))
        return _Tap(f.where(inside, place, 0).to(dtypes.int64).node, weight, inside)

    def _folded(self, place: Term) -> Term:
        if self.padding == "zeros":
            return place
        if self.padding == "reflection" and self.length > 1:
            margin = 0 if self.align_corners else 0.5
            period = place.const(2 * (self.length - self.align_corners))
            distance = abs(place + margin)
            distance = distance - f.trunc(distance / period) * period
            place = f.minimum(distance, period - distance) - margin
        return f.where(place > 0, f.minimum(place, place.const(self.length - 1)), 0)
