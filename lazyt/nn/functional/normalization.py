"""Normalising layers."""

from collections.abc import Sequence
from math import prod

import numpy as np

from lazyt.core.arguments import as_int, as_ints
from lazyt.core.layout import suggested_order
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, Shape, build
from lazyt.ir.graph.build import apply, const, literal
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.promotion import compute_dtype
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.machinery.reducing import (
    Dims,
    Reduction,
    reduction,
    reduction_of,
    require_kind,
    widened,
)
from lazyt.ops.padding import pad
from lazyt.ops.statistics import moments

_SMALL_GROUP = 64  # channels


@op(method=False, out="casts")
def normalize(input: Tensor, p: float = 2.0, dim: Dims = 1, eps: float = 1e-12) -> Tensor:
    """The input over its p-norm along `dim`, or over `eps` if that is larger."""
    return input / input.norm(p, dim, True).clamp_min(eps)


@op(method=False)
def local_response_norm(
    input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Tensor:
    """input / (k + alpha * m) ** beta, where m is the mean square of `size` adjacent channels."""
    if input.ndim < 3:
        raise ValueError(f"local_response_norm(): expected [N, C, ...], not {list(input.shape)}")
    if not input.numel():
        return input
    widths = [(0, 0), (size // 2, (size - 1) // 2), *[(0, 0)] * (input.ndim - 2)]
    sums = pad(input.square(), widths).unfold(1, size, 1).sum(-1)
    means = sums / size if input.is_floating_point() else sums // size  # as torch pools integers
    return input / (means * alpha + k) ** beta


@op(method=False)
def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Standardise over the last dimensions, then scale by `weight` and add `bias`."""
    tail = as_ints("layer_norm", normalized_shape, "normalized_shape")
    return wrap(_layer_norm(input, weight, bias, tail, eps))


@recipe(tensors=3)
def _layer_norm(
    input: Tensor, weight: Tensor | None, bias: Tensor | None, tail: Shape, eps: float
) -> Node:
    over = _over_tail("layer_norm", input, tail)
    _check_parameters("layer_norm", input, tail, weight=weight, bias=bias)
    return _affine(input, _standardised(widened(input), over, eps), weight, bias, tail)


def _over_tail(name: str, input: Tensor, tail: Shape) -> Reduction:
    shape = input._layout.shape
    if not tail or shape[-len(tail) :] != tail:
        is_short = name == "rms_norm" and len(shape) < len(tail)
        raise (ValueError if is_short else RuntimeError)(
            f"{name}(): normalized_shape {list(tail)} must end the input's size {list(shape)}"
        )
    return reduction(name, shape, range(-len(tail), 0))


def _standardised(x: Node, over: Reduction, eps: float, kept_as: DType | None = None) -> Node:
    mean = over.mean(x)
    centred = apply("sub", x, over.spread(mean))
    scale = _inverse_deviation(over.mean(apply("mul", centred, centred)), eps)
    if kept_as in dtypes.HALVES:
        centred, scale = (
            apply("sub", x, over.spread(_rounded(mean, kept_as))),
            _rounded(scale, kept_as),
        )
    return apply("mul", centred, over.spread(scale))


def _kept_dtype(input: Tensor, *parameters: Tensor | None) -> DType:
    """That to which torch rounds a batch's or an instance's mean and inverse deviation."""
    return next((each.dtype for each in parameters if each is not None), input.dtype)


def _rounded(x: Node, dtype: DType | None) -> Node:
    return build.cast(build.cast(x, dtype or x.dtype), x.dtype)


def _affine(
    input: Tensor, x: Node, weight: Tensor | None, bias: Tensor | None, shape: Shape
) -> Node:
    """x * weight + bias, with those two in `shape`, in the input's shape and dtype."""
    for name, parameter in (("mul", weight), ("add", bias)):
        if parameter is not None:
            x = apply(name, x, build.reshape(build.cast(parameter._read(), x.dtype), shape))
    return build.reshape(build.cast(x, input.dtype), input._layout.shape)


@op(method=False)
def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Tensor:
    """Divide by the root mean square of the last dimensions, then scale by `weight`."""
    tail = as_ints("rms_norm", normalized_shape, "normalized_shape")
    return wrap(_rms_norm(input, weight, tail, eps), suggested_order(input._layout))


@recipe(tensors=2)
def _rms_norm(input: Tensor, weight: Tensor | None, tail: Shape, eps: float | None) -> Node:
    if weight is not None and weight.shape != tail:
        raise RuntimeError(f"rms_norm(): weight is {list(weight.shape)}, not {list(tail)}")
    over, x = _over_tail("rms_norm", input, tail), widened(input)
    require_kind("rms_norm", input.dtype, "fc", NotImplementedError)
    eps = float(np.finfo(x.dtype.numpy).eps) if eps is None else eps
    scale = _inverse_deviation(over.mean(apply("mul", x, x)), eps)
    return _affine(input, apply("mul", x, over.spread(scale)), weight, None, tail)


@op(method=False)
def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Standardise each sample's groups of channels, then scale and shift each channel."""
    groups = as_int("group_norm", num_groups, "num_groups")
    if input.ndim < 2 or groups < 1 or input.shape[1] % groups:
        raise RuntimeError(
            f"group_norm(): the channels of size {list(input.shape)} don't make {groups} groups"
        )
    if input.numel() == groups:
        raise ValueError(f"group_norm(): needs more than 1 value per group: {list(input.shape)}")
    result = _group_norm(input, weight, bias, "group_norm", groups, eps, None)
    return wrap(result, suggested_order(input._layout))


@recipe(tensors=3)
def _group_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    name: str,
    groups: int,
    eps: float,
    kept_as: DType | None,
) -> Node:
    batch, channels, *extent = input._layout.shape
    _check_parameters(name, input, (channels,), weight=weight, bias=bias)
    split, per_channel = (groups, channels // (groups or 1)), (channels, *(1,) * len(extent))
    if suggested_order(input._layout) and kept_as not in dtypes.HALVES:
        return _affine(input, _by_channels(input, groups, eps), weight, bias, per_channel)
    x = build.reshape(widened(input), (batch, *split, *extent))
    x = _standardised(x, reduction(name, x.shape, range(2, len(x.shape))), eps, kept_as)
    return _affine(input, x, weight, bias, split + (1,) * len(extent))


def _by_channels(input: Tensor, groups: int, eps: float) -> Node:
    """Groups are standardised from each channel's sums, which suits channels that lie last."""
    x, (batch, channels) = widened(input), input._layout.shape[:2]
    places, members = reduction_of("group_norm", input, range(2, input.ndim)), channels // groups
    # Each member of a small group works out its mean, so that loops need not split at groups.
    copies = members if members <= _SMALL_GROUP else 1
    within = reduction("group_norm", (batch, groups, copies, members), 3)

    def mean(terms: Node) -> Node:
        means = build.reshape(places.mean(terms), (batch, groups, 1, members))
        means = within.mean(build.expand(means, (batch, groups, copies, members)))
        return places.spread(build.expand(means, (batch, groups, members)))

    centred = apply("sub", x, mean(x))
    return apply("mul", centred, _inverse_deviation(mean(apply("mul", centred, centred)), eps))


@op(method=False)
def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Standardise each channel of each sample, and move the running statistics towards those."""
    if not use_input_stats:
        return batch_norm(input, running_mean, running_var, weight, bias, False, momentum, eps)
    shape = input._layout.shape
    if prod(shape[2:]) == 1:
        raise ValueError(f"instance_norm(): needs more than 1 value per channel: {list(shape)}")
    if running_mean is not None or running_var is not None:
        statistics = {"running_mean": running_mean, "running_var": running_var}
        _check_parameters("instance_norm", input, shape[1:2], **statistics)
        over = reduction_of("instance_norm", input, range(2, len(shape)))
        mean, squares = moments(widened(input), over)
        unbiased = apply("div", squares, const(over.length - 1, dtypes.float64))
        samples = reduction("instance_norm", shape[:2], 0)
        if input.numel():
            _track(running_mean, samples.mean(mean), momentum)
            _track(running_var, samples.mean(unbiased), momentum)
    kept_as = _kept_dtype(input, weight, bias, running_mean, running_var)
    return wrap(_group_norm(input, weight, bias, "instance_norm", shape[1], eps, kept_as))


@op(method=False)
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Standardise each channel by the running statistics; in training, by the batch's own.

    Training also moves the running statistics towards the batch's, in place.
    """
    shape = input._layout.shape
    if shape == (0,):
        return input.clone()
    if len(shape) < 2:
        raise RuntimeError(f"batch_norm(): expected size [N, C, ...], but got {list(shape)}")
    if eps < 0 or (training and eps == 0):
        raise ValueError(f"batch_norm(): eps must be positive, but got {eps}")
    kept_as = _kept_dtype(input, weight, bias, running_mean, running_var) if training else None
    if training:
        mean, variance = _batch_statistics(input, running_mean, running_var, momentum)
    elif running_mean is None or running_var is None:
        raise RuntimeError("batch_norm(): running_mean and running_var are needed unless training")
    else:
        mean, variance = running_mean, running_var
    result = _scale_and_shift(input, mean, variance, weight, bias, eps, kept_as)
    return wrap(result, suggested_order(input._layout))


def _within_channels(input: Tensor) -> Reduction:
    return reduction_of("batch_norm", input, (0, *range(2, input.ndim)))


@recipe(tensors=5)
def _scale_and_shift(
    input: Tensor,
    mean: Tensor,
    variance: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float,
    kept_as: DType | None,
) -> Node:
    statistics = {"running_mean": mean, "running_var": variance}
    _check_parameters("batch_norm", input, input.shape[1:2], weight=weight, bias=bias, **statistics)
    x, over = widened(input), _within_channels(input)
    scale = _rounded(_inverse_deviation(widened(variance), eps), kept_as)
    if weight is not None:
        scale = apply("mul", scale, widened(weight))
    offset = literal(0, x.dtype) if bias is None else widened(bias)
    shift = apply("sub", offset, apply("mul", _rounded(widened(mean), kept_as), scale))
    result = apply("add", apply("mul", x, over.spread(scale)), over.spread(shift))
    return build.cast(result, input.dtype)


def _batch_statistics(
    input: Tensor, running_mean: Tensor | None, running_var: Tensor | None, momentum: float
) -> tuple[Tensor, Tensor]:
    statistics = {"running_mean": running_mean, "running_var": running_var}
    _check_parameters("batch_norm", input, input.shape[1:2], **statistics)
    x, over = widened(input), _within_channels(input)
    if over.length == 1:
        raise ValueError(
            f"batch_norm(): training needs more than 1 value per channel, but got {list(x.shape)}"
        )
    mean, squares = moments(x, over)
    unbiased = apply("div", squares, const(over.length - 1, dtypes.float64))
    if over.length:
        _track(running_mean, mean, momentum)
        _track(running_var, unbiased, momentum)
    variance = apply("div", squares, const(over.length, dtypes.float64))
    return wrap(build.cast(mean, x.dtype)), wrap(build.cast(variance, x.dtype))


def _track(running: Tensor | None, seen: Node, momentum: float) -> None:
    if running is not None:
        kept = apply("mul", widened(running, seen.dtype), const(1 - momentum, seen.dtype))
        moved = apply("add", kept, apply("mul", seen, const(momentum, seen.dtype)))
        running._write(build.cast(moved, running.dtype))


def _inverse_deviation(variance: Node, eps: float) -> Node:
    deviation = apply("sqrt", apply("add", variance, const(eps, variance.dtype)))
    return apply("div", literal(1, variance.dtype), deviation)


def _check_parameters(name: str, input: Tensor, shape: Shape, **parameters: Tensor | None) -> None:
    """Parameters have `shape` and the input's dtype, or float32 if that is a half."""
    require_kind(name, input.dtype, "f", NotImplementedError)
    allowed = (input.dtype, compute_dtype(input.dtype))
    for key, tensor in parameters.items():
        if tensor is not None and (tensor.shape != shape or tensor.dtype not in allowed):
            raise RuntimeError(
                f"{name}(): {key} must be {input.dtype} of size {list(shape)}, "
                f"not {tensor.dtype} of size {list(tensor.shape)}"
            )
