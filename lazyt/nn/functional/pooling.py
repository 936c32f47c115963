"""Pooling: a Reduce over windows of the padded input."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from math import inf, prod
from typing import Any

from lazyt.core.arguments import as_int
from lazyt.core.layout import channels_last_order, suggested_order
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.graph import Axes, Node, Shape, build
from lazyt.ir.graph.build import apply, const, literal
from lazyt.nn.functional.windows import Sizes, Sweep, require_images, sweeps_of, windows
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.indices import along
from lazyt.ops.machinery.promotion import value_range
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.machinery.reducing import (
    is_nan,
    positions,
    reduction,
    replace_where,
    require_kind,
    widened,
)

OutputSize = int | Sequence[int | None]  # None keeps an axis's length
Cutter = Callable[[Node, float], Node]  # a value's windows, with a number where they overhang

LEAST_GAIN_FROM_SEPARATING = 2  # in terms saved: it has to repay storing the partial results


@op(method=False)
def max_pool1d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The largest element of each window; and on request, its index in the flattened channel."""
    geometry = kernel_size, stride, padding, dilation, ceil_mode
    order = _kept_order(input, 1) if return_indices else None  # torch has a routine for each
    return _max_pool(input, order, return_indices, 1, *geometry)


@op(method=False)
def max_pool2d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The largest element of each window; and on request, its index in the flattened channel."""
    geometry = kernel_size, stride, padding, dilation, ceil_mode
    return _max_pool(input, _kept_order(input, 2), return_indices, 2, *geometry)


@op(method=False)
def max_pool3d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The largest element of each window; and on request, its index in the flattened channel."""
    geometry = kernel_size, stride, padding, dilation, ceil_mode
    return _max_pool(input, _kept_order(input, 3), return_indices, 3, *geometry)


@op(method=False)
def avg_pool1d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """The mean of each window."""
    settings = kernel_size, stride, padding, ceil_mode, count_include_pad, None
    return wrap(_means(input, 1, *settings), _kept_order(input, 1))


@op(method=False, out=True)
def avg_pool2d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """The mean of each window."""
    settings = kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override
    return wrap(_means(input, 2, *settings), _kept_order(input, 2))


@op(method=False, out=True)
def avg_pool3d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """The mean of each window."""
    settings = kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override
    return wrap(_means(input, 3, *settings))


@op(method=False)
def adaptive_avg_pool1d(input: Tensor, output_size: OutputSize) -> Tensor:
    """The means of `output_size` windows, which cover the input evenly."""
    return wrap(_adaptive_means(input, 1, output_size), _kept_order(input, 1))


@op(method=False)
def adaptive_max_pool1d(
    input: Tensor, output_size: OutputSize, return_indices: bool = False
) -> Any:
    """The largest elements of `output_size` windows, which cover the input evenly."""
    return _max_pool(input, _kept_order(input, 1), return_indices, 1, output_size)


@op(method=False)
def adaptive_avg_pool2d(input: Tensor, output_size: OutputSize) -> Tensor:
    """The means of `output_size` windows, which cover the input evenly."""
    _require_channels("adaptive_avg_pool2d", input, output_size)
    return wrap(_adaptive_means(input, 2, output_size), _kept_order(input, 2))


@op(method=False)
def adaptive_max_pool2d(
    input: Tensor, output_size: OutputSize, return_indices: bool = False
) -> Any:
    """The largest elements of `output_size` windows, which cover the input evenly."""
    _require_channels("adaptive_max_pool2d", input, output_size)
    return _max_pool(input, _kept_order(input, 2), return_indices, 2, output_size)


@op(method=False)
def adaptive_avg_pool3d(input: Tensor, output_size: OutputSize) -> Tensor:
    """The means of `output_size` windows, which cover the input evenly."""
    _require_channels("adaptive_avg_pool3d", input, output_size)
    return wrap(_adaptive_means(input, 3, output_size))


@op(method=False)
def adaptive_max_pool3d(
    input: Tensor, output_size: OutputSize, return_indices: bool = False
) -> Any:
    """The largest elements of `output_size` windows, which cover the input evenly."""
    _require_channels("adaptive_max_pool3d", input, output_size)
    return _max_pool(input, None, return_indices, 3, output_size)


def _require_channels(name: str, input: Tensor, size: OutputSize) -> None:
    if isinstance(size, Sequence) and input.ndim <= len(size):
        raise ValueError(f"{name}(): size {list(input.shape)} has no channels to pool to {size}")


def _kept_order(input: Tensor, rank: int) -> Axes | None:
    """Channels last, if the input has them so. Of torch's 3-d pools, only `max_pool3d` keeps it."""
    if input.ndim != rank + 2:
        return None
    if rank == 1:
        return input._layout.order if input._layout.order == channels_last_order(3) else None
    return suggested_order(input._layout)


def _pool(combiner: str, patches: Node, rank: int) -> Node:
    return build.reduce(combiner, patches, range(len(patches.shape) - rank, len(patches.shape)))


def _pool_windows(name: str, combiner: str, x: Node, sweeps: list[Sweep], fill: float) -> Node:
    """Where wide windows overlap, pooling one axis after another shares most of the work."""
    patches, rank = windows(name, x, sweeps, fill), len(sweeps)
    terms = 0  # for each result
    for sweep in sweeps:
        terms = terms * sweep.stride + sweep.size
    if LEAST_GAIN_FROM_SEPARATING * terms > prod([sweep.size for sweep in sweeps]):
        return _pool(combiner, patches, rank)
    for number, sweep in enumerate(sweeps):
        still = [Sweep(1, 1, 1, 0, 0)] * (rank - number - 1)
        x = _pool(combiner, windows(name, x, [sweep, *still], fill), rank - number)
    return x


def _sweeps(
    name: str,
    input: Tensor,
    rank: int,
    size: Sizes,
    stride: Sizes | None,
    padding: Sizes,
    dilation: Sizes,
) -> list[Sweep]:
    if stride is None or (isinstance(stride, tuple | list) and not stride):
        stride = size
    sweeps = sweeps_of(name, rank, size, stride, dilation, padding)
    if any(sweep.before > sweep.size // 2 for sweep in sweeps):
        raise RuntimeError(f"{name}(): padding {padding} must be at most half of the kernel {size}")
    require_images(name, input._layout.shape, rank)
    require_kind(name, input.dtype, "uif", NotImplementedError)
    return sweeps


def _with_partial_windows(sweeps: list[Sweep], shape: Shape) -> list[Sweep]:
    """Pads further for `ceil_mode`'s last window, unless that would start beyond the input."""
    extended = []
    for sweep, length in zip(sweeps, shape[-len(sweeps) :], strict=True):
        longer = sweep._replace(after=sweep.after + sweep.stride - 1)
        last_start = (longer.steps(length) - 1) * sweep.stride
        overhang = max(last_start + sweep.span - sweep.before - length, 0)
        fits = 0 <= last_start < sweep.before + length
        extended.append(sweep._replace(after=overhang) if fits else sweep)
    return extended


def _max_pool(
    input: Tensor, order: Axes | None, return_indices: bool, rank: int, *geometry: Any
) -> Any:
    """`geometry` is an adaptive pool's output size, or a kernel and all that goes with it."""
    values = wrap(_maxima(input, rank, *geometry), order)
    if not return_indices:
        return values
    return values, wrap(_places_of_maxima(input, rank, *geometry), order)


def _cutter(input: Tensor, rank: int, *geometry: Any) -> Cutter:
    if len(geometry) == 1:
        name = f"adaptive_max_pool{rank}d"
        require_images(name, (*[n or 1 for n in input.shape[:-rank]], *input.shape[-rank:]), rank)
        return partial(_adaptive_windows, _output_lengths(name, input, rank, *geometry))
    sweeps = _max_sweeps(input, rank, *geometry)
    return lambda x, fill: windows(f"max_pool{rank}d", x, sweeps, fill)


def _max_sweeps(input: Tensor, rank: int, *geometry: Any) -> list[Sweep]:
    *kernel, ceil_mode = geometry
    sweeps = _sweeps(f"max_pool{rank}d", input, rank, *kernel)
    return _with_partial_windows(sweeps, input._layout.shape) if ceil_mode else sweeps


def _lowest(x: Node) -> float:
    return -inf if x.dtype.kind == "f" else value_range(x.dtype)[0]


@recipe(tensors=1)
def _maxima(input: Tensor, rank: int, *geometry: Any) -> Node:
    x = widened(input)
    if len(geometry) == 1:
        maxima = _pool("max", _cutter(input, rank, *geometry)(x, _lowest(x)), rank)
    else:
        sweeps = _max_sweeps(input, rank, *geometry)
        maxima = _pool_windows(f"max_pool{rank}d", "max", x, sweeps, _lowest(x))
    return build.cast(maxima, input.dtype)


@recipe(tensors=1)
def _places_of_maxima(input: Tensor, rank: int, *geometry: Any) -> Node:
    """As in torch: the first largest element that is not padding, or else the last NaN."""
    cut, x = _cutter(input, rank, *geometry), widened(input)
    patches, beyond = cut(x, _lowest(x)), prod(x.shape[-rank:])
    best, places = _pool("max", patches, rank), cut(build.iota(*x.shape[-rank:]), beyond)
    is_best = apply("eq", patches, build.reshape(best, best.shape + (1,) * rank))
    indices = _pool("min", apply("where", is_best, places, const(beyond, dtypes.int64)), rank)
    if x.dtype.kind != "f":
        return indices
    last_nan = _pool("max", replace_where(apply("eq", patches, patches), 0, places), rank)
    return apply("where", is_nan(best), last_nan, indices)


@recipe(tensors=1)
def _means(
    input: Tensor,
    rank: int,
    size: Sizes,
    stride: Sizes | None,
    padding: Sizes,
    ceil_mode: bool,
    include_pad: bool,
    divisor_override: int | None,
) -> Node:
    name = f"avg_pool{rank}d"
    sweeps = _sweeps(name, input, rank, size, stride, padding, 1)
    if divisor_override == 0:
        raise RuntimeError(f"{name}(): divisor_override must not be zero")
    x = widened(input, None if input.dtype.kind == "f" else dtypes.int64)
    swept = _with_partial_windows(sweeps, x.shape) if ceil_mode else sweeps
    totals = _pool_windows(name, "add", x, swept, 0)
    if divisor_override is not None:
        divisor = const(divisor_override, x.dtype)
    else:
        counts = [
            _counted(sweep, x.shape[i - rank], positions(totals.shape[-rank:], i), include_pad)
            for i, sweep in enumerate(sweeps)
        ]
        divisor = build.cast(reduce(partial(apply, "mul"), counts), x.dtype)
    means = apply("div" if x.dtype.kind == "f" else "truncdiv", totals, divisor)
    return build.cast(means, input.dtype)


def _counted(sweep: Sweep, length: int, steps: Node, include_pad: bool) -> Node:
    """How many elements of each window along an axis count towards its mean."""
    low = 0 if include_pad else sweep.before
    high = sweep.before + length + (sweep.after if include_pad else 0)
    if low == 0 and (steps.size - 1) * sweep.stride + sweep.size <= high:
        return literal(sweep.size, dtypes.int64)
    start = apply("mul", steps, literal(sweep.stride, dtypes.int64))
    end = apply("add", start, literal(sweep.size, dtypes.int64))
    end = apply("min", end, const(high, dtypes.int64))
    return apply("sub", end, apply("max", start, literal(low, dtypes.int64)))


def _output_lengths(name: str, input: Tensor, rank: int, size: OutputSize) -> list[int]:
    require_kind(name, input.dtype, "f", NotImplementedError)
    sizes = size if isinstance(size, Sequence) else [size] * rank
    if len(sizes) != rank or input.ndim < rank or 0 in input.shape[-rank:]:
        raise RuntimeError(f"{name}(): cannot pool size {list(input.shape)} to {size}")
    lengths = [
        own if wanted is None else as_int(name, wanted, "output_size")
        for own, wanted in zip(input.shape[-rank:], sizes, strict=True)
    ]
    if min(lengths) < 0:
        raise RuntimeError(f"{name}(): output_size must not be negative, but got {size}")
    return lengths


def _adaptive_bounds(steps: Node, length: int, count: int) -> tuple[Node, Node]:
    """Window i of `count` reaches from floor(i * length / count) to the ceiling of the next."""
    scaled = apply("mul", steps, build.extent(length))
    further = apply("add", scaled, build.extent(length + count - 1))
    divisor = build.extent(count)
    return apply("truncdiv", scaled, divisor), apply("truncdiv", further, divisor)


def _adaptive_windows(counts: Sequence[int], x: Node, fill: float) -> Node:
    """Like `windows`, for windows whose sizes and steps may be uneven."""
    for axis, count in enumerate(counts, len(x.shape) - len(counts)):
        length = x.shape[axis]
        if count and length % count == 0:
            x = build.window(x, axis, length // count, length // count)
            continue
        size = max(
            [-(-(i + 1) * length // count) - i * length // count for i in range(count)] or [1]
        )
        shape = (*build.replace(x.shape, axis, count), size)
        start, end = _adaptive_bounds(positions(shape, axis), length, count)
        places = apply("add", start, build.iota(size))
        inside = apply("min", places, build.extent(length - 1))
        patches = build.gather(x, shape, along(axis, len(x.shape), inside))
        x = replace_where(apply("le", end, places), fill, patches)
    return x


@recipe(tensors=1)
def _adaptive_means(input: Tensor, rank: int, size: OutputSize) -> Node:
    name, x = f"adaptive_avg_pool{rank}d", widened(input)
    counts = _output_lengths(name, input, rank, size)
    if input.ndim - rank not in (1, 2) and (rank == 1 or set(counts) != {1}):
        require_images(name, x.shape, rank)
    divisor = literal(1, dtypes.int64)
    for axis, (length, count) in enumerate(zip(x.shape[-rank:], counts, strict=True)):
        if count and length % count == 0:
            divisor = apply("mul", divisor, build.extent(length // count))
        else:
            start, end = _adaptive_bounds(positions(tuple(counts), axis), length, count)
            divisor = apply("mul", divisor, apply("sub", end, start))
    patches = _adaptive_windows(counts, x, 0)
    over = reduction(name, patches.shape, range(-rank, 0))
    if input.ndim == rank + 2 and suggested_order(input._layout):
        over = over._replace(order=channels_last_order(len(patches.shape)))
    totals = over.combine("add", patches)
    return build.cast(apply("div", totals, build.cast(divisor, x.dtype)), input.dtype)
