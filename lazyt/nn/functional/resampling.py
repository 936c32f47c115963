"""Resizing images, one axis at a time: each result is a weighted sum of a few gathered elements."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial, reduce
from math import ceil, isfinite
from typing import Any, NamedTuple

import numpy as np

from lazyt.core import observer
from lazyt.core.arguments import array_dtype, as_int
from lazyt.core.layout import check_limits, suggested_order
from lazyt.core.shared_memory import buffer_of
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, build
from lazyt.ir.graph import formula as f
from lazyt.ir.graph.formula import Term
from lazyt.nn.functional import pooling
from lazyt.nn.functional.windows import UNROLLED_TERMS
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.indices import along
from lazyt.ops.machinery.promotion import compute_dtype
from lazyt.ops.machinery.reducing import move_axis, require_kind, widened

_SMOOTH_MODES = {"linear": 1, "bilinear": 2, "bicubic": 2, "lanczos": 2, "trilinear": 3}
_AREA = (pooling.adaptive_avg_pool1d, pooling.adaptive_avg_pool2d, pooling.adaptive_avg_pool3d)


class _Axis(NamedTuple):
    """All that decides how one axis is resampled."""

    length: int
    new_length: int
    factor: float | None  # the user's, which need not be the ratio of the lengths
    mode: str
    align_corners: bool
    antialias: bool

    def step(self, real: Any) -> Any:
        """How far apart the results lie in the input, rounded to `real` as torch rounds it."""
        if self.align_corners:
            return real(self.length - 1) / real(max(self.new_length - 1, 1)) * (self.new_length > 1)
        return real(1 / self.factor) if self.factor else real(self.length) / real(self.new_length)


@op(method=False)
def interpolate(
    input: Tensor,
    size: int | Sequence[int] | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Resize [N, C, ...] to `size`, or by `scale_factor`.

    The modes are nearest, nearest-exact, area, linear, bilinear, trilinear, bicubic and lanczos.
    """
    shape, rank = input._layout.shape, input.ndim - 2
    lengths, factors = _targets(shape[2:], size, scale_factor, bool(recompute_scale_factor))
    _check_mode(mode, rank, align_corners, antialias)
    if mode == "area":
        return _AREA[rank - 1](input, lengths)
    if min(*shape[1:], *lengths) < 1:
        raise RuntimeError(f"interpolate(): cannot resize size {list(shape)} to {list(lengths)}")
    check_limits(shape[:2] + lengths)
    is_smooth = mode in _SMOOTH_MODES
    if input.dtype is not dtypes.uint8 or (is_smooth and rank != 2):
        require_kind("interpolate", input.dtype, "f", NotImplementedError)
    x, order = widened(input) if is_smooth else input._read(), suggested_order(input._layout)
    # What lies between two axes' passes is stored, and should lie as the input does.
    x, first = (move_axis(x, 1, rank + 1), 1) if order else (x, 2)
    for i in reversed(range(rank)):
        plan = _Axis(shape[i + 2], lengths[i], factors[i], mode, bool(align_corners), antialias)
        x = _blend(x, first + i, plan, input.dtype) if is_smooth else _pick(x, first + i, plan)
    return wrap(build.cast(move_axis(x, rank + 1, 1) if order else x, input.dtype), order)


upsample = interpolate  # its older name


def _targets(
    extent: tuple[int, ...], size: Any, factor: Any, recompute: bool
) -> tuple[tuple[int, ...], Sequence[float | None]]:
    """The new length of each axis, and its scale factor if that is to be used."""
    if (size is None) == (factor is None) or (recompute and size is not None):
        raise ValueError(
            "interpolate(): give either size, or scale_factor and whether to recompute"
        )
    given = factor if size is None else size
    values = given if isinstance(given, list | tuple) else [given] * len(extent)
    if len(values) != len(extent):
        raise ValueError(f"interpolate(): {given} doesn't match the spatial size {list(extent)}")
    if size is not None:
        return tuple([as_int("interpolate", n, "size") for n in values]), [None] * len(extent)
    factors = list(map(float, values))
    if not all(map(isfinite, factors)):
        raise RuntimeError(f"interpolate(): scale_factor must be finite, but got {factor}")
    lengths = tuple([int(n * each) for n, each in zip(extent, factors, strict=True)])
    return lengths, [None] * len(extent) if recompute else factors


def _check_mode(mode: str, rank: int, align_corners: bool | None, antialias: bool) -> None:
    is_blocky = mode in ("nearest", "nearest-exact", "area")
    if is_blocky and align_corners is not None:
        raise ValueError(f"interpolate(): mode {mode!r} takes no align_corners")
    if antialias and (rank, _SMOOTH_MODES.get(mode)) != (2, 2):
        raise ValueError("interpolate(): antialias needs a 4-d input: bilinear, bicubic or lanczos")
    if not (1 <= rank <= 3 if is_blocky else _SMOOTH_MODES.get(mode) == rank):
        raise NotImplementedError(f"interpolate(): no mode {mode!r} for a {rank + 2}-d input")
    if mode == "lanczos" and (align_corners or not antialias):
        raise ValueError("interpolate(): lanczos needs antialias, and cannot align corners")


def _constant(array: np.ndarray) -> Node:
    return buffer_of(array, array_dtype("interpolate", array))


def _laid_along(table: Node, x: Node, axis: int) -> Node:
    """A table [results, ...], shaped to broadcast as if `results` were that axis of x."""
    if observer.active and (watcher := observer.current()):
        watcher.note_constant(table)
    units = (1,) * (len(x.shape) - axis - 1)
    return build.reshape(table, (table.shape[0], *units, *table.shape[1:]))


def _gathered(x: Node, axis: int, table: Node) -> Node:
    shape = build.replace(x.shape, axis, table.shape[0]) + table.shape[1:]
    return build.gather(x, shape, along(axis, len(x.shape), _laid_along(table, x, axis)))


def _pick(x: Node, axis: int, plan: _Axis) -> Node:
    table = _nearest(plan)
    if table is not None:
        return _gathered(x, axis, table)
    outer, inner = x.shape[: axis + 1], x.shape[axis + 1 :]
    repeated = (*outer, plan.new_length // plan.length, *inner)
    x = build.expand(build.reshape(x, (*outer, 1, *inner)), repeated)
    return build.reshape(x, (*outer[:-1], plan.new_length, *inner))


@lru_cache(maxsize=256)
def _nearest(plan: _Axis) -> Node | None:
    """The source of each result; or None if each element is just repeated, which is a view."""
    places = np.arange(plan.new_length)
    times, rest = divmod(plan.new_length, plan.length)
    if plan.mode == "nearest" and not rest and times <= 2:
        return None
    centres = places.astype(np.float32) + np.float32(0.5 * (plan.mode == "nearest-exact"))
    sources = np.minimum((centres * plan.step(np.float32)).astype(np.int64), plan.length - 1)
    return None if not rest and np.array_equal(sources, places // times) else _constant(sources)


def _blend(x: Node, axis: int, plan: _Axis, dtype: DType) -> Node:
    is_bytes = x.dtype is dtypes.uint8
    if plan.length == plan.new_length and (is_bytes or plan.antialias or plan.mode != "bicubic"):
        return x
    tables, bits = _taps(plan, dtype)
    terms = []
    for sources, weights in tables:
        scale = Term(_laid_along(weights, x, axis))
        terms.append(Term(_gathered(x, axis, sources)).to(scale.dtype) * scale)
    total = reduce(Term.__add__, terms)
    if len(total.node.shape) > len(x.shape):  # whose windows end in weights of 0 if they are short
        total = Term(build.reduce("add", f.where(scale == 0, 0, total).node, [len(x.shape)]))
    if is_bytes:
        rounded = (total + total.const(1 << bits - 1)) >> total.const(bits)
        total = f.minimum(f.maximum(rounded, 0), 255)
    return total.to(x.dtype).node


@lru_cache(maxsize=256)
def _taps(plan: _Axis, dtype: DType) -> tuple[list[tuple[Node, Node]], int]:
    """Sources and weights: a pair of vectors for each tap, or one pair of matrices for many.

    As in torch, bytes have weights of 16 bits, of which the returned number follow the point.
    """
    real = np.float64 if dtype is dtypes.uint8 else compute_dtype(dtype).numpy.type
    sources, weights = (_wide_taps if plan.antialias else _narrow_taps)(plan, real)
    sources, bits = sources.clip(0, plan.length - 1), 0
    if dtype is dtypes.uint8:
        weights = _merged(sources, weights)
        bits = next((n for n in range(22) if 0.5 + weights.max() * (2 << n) >= 1 << 15), 22)
        weights = np.trunc(weights * (1 << bits) + np.copysign(0.5, weights)).astype(np.int32)
    elif dtype in dtypes.HALVES and plan.mode != "bilinear":  # torch rounds the weights too
        weights = weights.astype(dtype.numpy).astype(real)
        if plan.mode.endswith("linear"):
            weights[:, 0] = (1 - weights[:, 1]).astype(dtype.numpy)
    is_unrolled = not plan.antialias and sources.shape[1] <= UNROLLED_TERMS
    pairs = zip(sources.T, weights.T, strict=True) if is_unrolled else [(sources, weights)]
    return [(_constant(where), _constant(weight)) for where, weight in pairs], bits


def _merged(sources: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Taps that read one element at a border, as a single tap, which is then rounded once."""
    weights = weights.copy()
    for tap in reversed(range(1, sources.shape[1])):
        same = sources[:, tap] == sources[:, tap - 1]
        weights[same, tap - 1] += weights[same, tap]
        weights[same, tap] = 0
    return weights


def cubic_weights(t: Any, a: float = -0.75) -> list[Any]:
    """Keys' weights for the four elements around a point that is `t` past the second."""
    return [_cubic_far(t + 1, a), _cubic_near(t, a), _cubic_near(1 - t, a), _cubic_far(2 - t, a)]


def _cubic_near(x: Any, a: float) -> Any:
    return ((a + 2) * x - (a + 3)) * x * x + 1


def _cubic_far(x: Any, a: float) -> Any:
    return ((a * x - 5 * a) * x + 8 * a) * x - 4 * a


def _narrow_taps(plan: _Axis, real: Any) -> tuple[np.ndarray, np.ndarray]:
    """The two or four elements around each result."""
    half = 0 if plan.align_corners else 0.5
    centres = (float(plan.step(real)) * (np.arange(plan.new_length) + half) - half).astype(real)
    is_cubic = plan.mode == "bicubic"
    centres = centres if is_cubic else centres.clip(0)
    below = np.minimum(np.floor(centres), plan.length - 1)
    t = (centres - below).clip(0, 1)
    weights = np.stack(cubic_weights(t) if is_cubic else [1 - t, t], 1)
    return below.astype(np.int64)[:, None] + np.arange(weights.shape[1]) - is_cubic, weights


def _cubic_filter(x: np.ndarray, a: float) -> np.ndarray:
    return np.where(x < 1, _cubic_near(x, a), _cubic_far(x, a))


# Each one's radius, and its weight at a distance below that.
_FILTERS: dict[str, tuple[int, Callable[[np.ndarray], np.ndarray]]] = {
    "bilinear": (1, lambda x: 1 - x),
    "bicubic": (2, partial(_cubic_filter, a=-0.5)),
    "lanczos": (3, lambda x: np.sinc(x) * np.sinc(x / 3)),
}


def _wide_taps(plan: _Axis, real: Any) -> tuple[np.ndarray, np.ndarray]:
    """A filter that widens as the image shrinks, so that every element counts."""
    (radius, weigh), step = _FILTERS[plan.mode], plan.step(real)
    stretch = max(step, real(1))
    reach = radius * stretch
    centres = step * (np.arange(plan.new_length, dtype=real)[:, None] + 0.5)
    first = np.maximum((centres - reach + 0.5).astype(np.int64), 0)
    end = np.minimum((centres + reach + 0.5).astype(np.int64), plan.length)
    sources = first + np.arange(np.clip((end - first).max(), 1, 2 * ceil(reach) + 1))
    distances = np.abs((sources.astype(real) - centres + 0.5) * (1 / stretch))
    weights = np.where((sources < end) & (distances < radius), weigh(distances), 0)
    totals = weights.sum(1, keepdims=True)
    return sources, weights / np.where(totals == 0, 1, totals)


@op(method=False)
def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """[..., C * r * r, H, W] as [..., C, H * r, W * r]."""
    r = _block_size("pixel_shuffle", input, upscale_factor)
    *batch, channels, height, width = input.shape
    if channels % (r * r):
        raise RuntimeError(f"pixel_shuffle(): {channels} channels don't divide by {r} squared")
    channels //= r * r
    x = build.reshape(input._read(), (*batch, channels, r, r, height, width))
    return _shuffled(input, x, (2, 0, 3, 1), (*batch, channels, height * r, width * r))


@op(method=False)
def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    """[..., C, H * r, W * r] as [..., C * r * r, H, W]."""
    r = _block_size("pixel_unshuffle", input, downscale_factor)
    *batch, channels, height, width = input.shape
    if height % r or width % r:
        raise RuntimeError(f"pixel_unshuffle(): {height} by {width} doesn't divide by {r}")
    height, width = height // r, width // r
    x = build.reshape(input._read(), (*batch, channels, height, r, width, r))
    return _shuffled(input, x, (1, 3, 0, 2), (*batch, channels * r * r, height, width))


def _block_size(name: str, input: Tensor, factor: int) -> int:
    factor = as_int(name, factor, "the factor")
    if input.ndim < 3 or factor < 1:
        raise RuntimeError(
            f"{name}(): needs 3 dimensions and a positive factor, not {list(input.shape)}, {factor}"
        )
    return factor


def _shuffled(input: Tensor, x: Node, last_four: Sequence[int], shape: Sequence[int]) -> Tensor:
    kept = len(x.shape) - 4
    x = build.permute(x, (*range(kept), *[kept + axis for axis in last_four]))
    return wrap(build.reshape(x, shape), suggested_order(input._layout))
