"""Convolutions: one Contract of the weights with windows of the padded input."""

from math import prod

from lazyt.core.arguments import as_int
from lazyt.core.layout import suggested_order
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Axes, Node, Shape, build
from lazyt.nn.functional.windows import Sizes, Sweep, sweeps_of, windows
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.machinery.reducing import move_axis, require_choice, widened
from lazyt.ops.products import align, common_dtype, contract_by_label

_VECTOR, _TILE = 8, 16  # lanes, at the least, of a vector and across a register tile
_FEW_PLACES = 256  # in an image
_LONG_SUM = 128  # terms
_LARGE_WINDOW = 25  # taps


@op(method=False)
def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Tensor:
    """The cross-correlation of signals [N, C, L] with filters [O, C / groups, k]."""
    return wrap(_convolve(input, weight, bias, 1, stride, padding, dilation, groups))


@op(method=False)
def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Tensor:
    """The cross-correlation of images [N, C, H, W] with filters [O, C / groups, kh, kw]."""
    result = _convolve(input, weight, bias, 2, stride, padding, dilation, groups)
    return wrap(result, result_order(input, weight))


@op(method=False)
def conv3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Tensor:
    """The cross-correlation of volumes [N, C, D, H, W] with filters [O, C / groups, kd, kh, kw]."""
    result = _convolve(input, weight, bias, 3, stride, padding, dilation, groups)
    return wrap(result, result_order(input, weight))


def result_order(input: Tensor, weight: Tensor) -> Axes | None:
    """Channels last, if a batch of images or volumes or its filters are."""
    if input.ndim != weight.ndim:
        return None
    return suggested_order(input._layout) or suggested_order(weight._layout)


def filter_sweeps(
    name: str,
    rank: int,
    input: Tensor,
    weight: Tensor,
    stride: Sizes,
    padding: Sizes | str,
    dilation: Sizes,
) -> list[Sweep]:
    if weight.ndim != rank + 2 or input.ndim not in (rank + 1, rank + 2):
        raise RuntimeError(
            f"{name}(): expected a {rank + 1}-d or {rank + 2}-d input and a {rank + 2}-d weight, "
            f"but got sizes {list(input.shape)} and {list(weight.shape)}"
        )
    size = weight._layout.shape[2:]
    if not isinstance(padding, str):
        return sweeps_of(name, rank, size, stride, dilation, padding)
    require_choice(name, "padding", padding, ("valid", "same"))
    sweeps = sweeps_of(name, rank, size, stride, dilation, 0)
    if padding == "valid":
        return sweeps
    if any(sweep.stride != 1 for sweep in sweeps):
        raise RuntimeError(f"{name}(): padding='same' needs a stride of 1, but got {stride}")
    return [each._replace(before=(each.span - 1) // 2, after=each.span // 2) for each in sweeps]


def _check_channels(name: str, x: Shape, w: Shape, bias: Tensor | None, groups: int) -> None:
    if groups < 1 or w[0] < groups or w[0] % groups or x[1] != w[1] * groups:
        raise RuntimeError(
            f"{name}(): the channels of input {list(x)} and weight {list(w)} "
            f"don't agree with groups={groups}"
        )
    if bias is not None and bias.shape != w[:1]:
        raise RuntimeError(f"{name}(): bias is {list(bias.shape)} for {w[0]} output channels")


@recipe(tensors=3)
def _convolve(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    rank: int,
    stride: Sizes,
    padding: Sizes | str,
    dilation: Sizes,
    groups: int,
) -> Node:
    name = f"conv{rank}d"
    sweeps = filter_sweeps(name, rank, input, weight, stride, padding, dilation)
    dtype, groups = common_dtype(name, input, weight, bias), as_int(name, groups, "groups")
    x, w = widened(input), widened(weight)
    is_batched = input.ndim == weight.ndim
    x = x if is_batched else build.reshape(x, (1, *x.shape))
    _check_channels(name, x.shape, w.shape, bias, groups)
    result = correlate(name, x, w, bias, sweeps, groups, result_order(input, weight), dtype)
    return result if is_batched else build.reshape(result, result.shape[1:])


def correlate(
    name: str,
    x: Node,
    w: Node,
    bias: Tensor | None,
    sweeps: list[Sweep],
    groups: int,
    order: Axes | None,
    dtype: DType,
) -> Node:
    """Of a batch, with filters that have been checked. `order` is the result's in memory."""
    batch, filters, channels, rank = x.shape[0], w.shape[0], w.shape[1], len(sweeps)
    layer = layer_of(w)
    # The axes are n(batch), g(roup), c(hannel in), o(ut), yxz (place) and ijk (in the window).
    group, split = ("g", (groups,)) if groups > 1 else ("", ())
    places, taps = "yxz"[:rank], "ijk"[:rank]
    patches = windows(name, build.reshape(x, (batch, *split, channels, *x.shape[2:])), sweeps)
    w = build.reshape(w, (*split, filters // groups, *w.shape[1:]))
    extent = patches.shape[-2 * rank : -rank]
    is_depthwise = filters == groups
    wants_channels = order or (is_depthwise and _suits_vectors_of_channels(sweeps, extent))
    is_by_pixel = wants_channels and filters >= _VECTOR  # fewer fill no vector, in any layout
    is_across = is_by_pixel or _suits_vectors_of_filters(
        filters // groups, channels, sweeps, extent
    )
    kept = f"n{places}{group}o" if is_across else f"n{group}o{places}"
    summed = f"{taps}c" if is_by_pixel or (is_across and _overlap(sweeps)) else f"c{taps}"
    if is_depthwise and not is_by_pixel:  # neighbouring rows then share a column's loads
        summed = f"c{taps[-1]}{taps[:-1]}"
    labels = f"n{group}c{places}{taps}"
    result = contract_by_label(w, f"{group}oc{taps}", patches, labels, kept, summed, layer)
    if bias is not None:
        offsets = build.reshape(widened(bias), w.shape[: len(split) + 1])
        result = build.apply("add", result, align(offsets, f"{group}o", kept))

    result = build.cast(result, dtype)
    if is_across:
        result = move_axis(build.reshape(result, (batch, *extent, filters)), rank + 1, 1)
    return build.reshape(result, (batch, filters, *extent))


def layer_of(weight: Node) -> Shape:
    """Its channels. One plan for any number of them is slower to make and to run than a few."""
    return int(weight.shape[0]), int(weight.shape[1])


def _overlap(sweeps: list[Sweep]) -> bool:
    return any(sweep.size > sweep.stride for sweep in sweeps)


def _suits_vectors_of_channels(sweeps: list[Sweep], extent: Shape) -> bool:
    """Whether a window is large enough to repay turning an image whose rows make poor vectors."""
    is_large = prod([sweep.size for sweep in sweeps]) >= _LARGE_WINDOW
    return is_large and (sweeps[-1].stride > 1 or extent[-1] <= _VECTOR // 2)


def _suits_vectors_of_filters(
    filters: int, channels: int, sweeps: list[Sweep], extent: Shape
) -> bool:
    """Vectors of places need a copy of each window, and their rows seldom end on a whole vector.

    Vectors of filters need the input and the result turned, which a short sum does not repay.
    """
    spare, width = -filters % _TILE, extent[-1]
    if filters < _TILE or channels * prod([sweep.size for sweep in sweeps]) < _LONG_SUM:
        return False
    if not _overlap(sweeps) and sweeps[-1].size < _VECTOR:  # such windows are cheap to copy
        return not spare and prod(extent) <= _FEW_PLACES and prod(extent) % _TILE > 0
    # A spare place costs about three spare filters, as it is copied for each tap too.
    return spare * _TILE <= filters or spare * width <= 3 * (-width % _VECTOR) * filters
