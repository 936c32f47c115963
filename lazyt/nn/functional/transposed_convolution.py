"""Transposed convolutions: each element spreads a window over the result, and overlaps add up."""

from math import prod

from lazyt.core.arguments import as_int
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir.graph import Node, build
from lazyt.nn.functional.convolution import correlate, filter_sweeps, layer_of, result_order
from lazyt.nn.functional.windows import Sizes, Sweep, framed, overlap_add, per_axis
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.machinery.reducing import move_axis, widened
from lazyt.ops.products import align, common_dtype, contract_by_label

_FEW_ELEMENTS, _MANY_CHANNELS = 256, 256  # in a channel of the whole batch; of the input


@op(method=False)
def conv_transpose1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> Tensor:
    """The adjoint of `conv1d`, with filters [C, O / groups, k]."""
    result = _spread(input, weight, bias, 1, stride, padding, output_padding, groups, dilation)
    return wrap(result, result_order(input, weight))


@op(method=False)
def conv_transpose2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> Tensor:
    """The adjoint of `conv2d`, with filters [C, O / groups, kh, kw]."""
    result = _spread(input, weight, bias, 2, stride, padding, output_padding, groups, dilation)
    return wrap(result, result_order(input, weight))


@op(method=False)
def conv_transpose3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> Tensor:
    """The adjoint of `conv3d`, with filters [C, O / groups, kd, kh, kw]."""
    result = _spread(input, weight, bias, 3, stride, padding, output_padding, groups, dilation)
    return wrap(result, result_order(input, weight))


@recipe(tensors=3)
def _spread(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    rank: int,
    stride: Sizes,
    padding: Sizes,
    output_padding: Sizes,
    groups: int,
    dilation: Sizes,
) -> Node:
    name = f"conv_transpose{rank}d"
    padding = per_axis(name, "padding", padding, rank, least=0)
    sweeps = filter_sweeps(name, rank, input, weight, stride, padding, dilation)
    dtype, groups = common_dtype(name, input, weight, bias), as_int(name, groups, "groups")
    x, w = widened(input), widened(weight)
    batch, channels, extent = x.shape[: -rank - 1], x.shape[-rank - 1], x.shape[-rank:]
    filters = w.shape[1] * groups
    if groups < 1 or channels % groups or channels != w.shape[0] or 0 in (channels, *extent):
        raise RuntimeError(
            f"{name}(): input {list(x.shape)} and weight {list(w.shape)} "
            f"don't agree with groups={groups}"
        )
    if bias is not None and bias.shape != (filters,):
        raise RuntimeError(f"{name}(): bias is {list(bias.shape)} for {filters} output channels")
    lengths = _lengths(name, sweeps, extent, output_padding)

    layer, w = layer_of(w), build.reshape(w, (groups, channels // groups, *w.shape[1:]))
    # With a stride of 1 it is a convolution, unless that would mostly read the zeros around x.
    if all(sweep.stride == 1 for sweep in sweeps) and prod(lengths) <= 2 * prod(extent):
        x = build.reshape(x, (prod(batch), channels, *extent))
        for axis, (sweep, length) in enumerate(zip(sweeps, lengths, strict=True), 2):
            w = build.slice_axis(w, axis + 1, sweep.size - 1, sweep.size, -1)
            x = framed(x, axis, sweep.span - 1 - sweep.before, length + sweep.span - 1)
        w = build.reshape(move_axis(w, 2, 1), (filters, channels // groups, *w.shape[3:]))
        sweeps = [sweep._replace(before=0, after=0) for sweep in sweeps]
        result = correlate(name, x, w, bias, sweeps, groups, result_order(input, weight), dtype)
        return build.reshape(result, (*batch, filters, *lengths))

    # The axes are n(batch), g(roup), c(hannel in), o(ut), yxz (place) and ijk (in the window).
    n, places, taps = "n"[: len(batch)], "yxz"[:rank], "ijk"[:rank]
    x = build.reshape(x, (*batch, groups, channels // groups, *extent))
    labels, kept = f"{n}gc{places}", f"{n}go{taps}{places}"
    if groups == 1 and prod(batch) * prod(extent) <= _FEW_ELEMENTS and channels >= _MANY_CHANNELS:
        # The filters far outweigh the image, so they are the factor whose packed form is kept.
        flat = build.reshape(w, (groups, channels, prod(w.shape[2:])))
        spread = contract_by_label(flat, "gco", x, labels, f"{n}g{places}o", "c", layer)
        spread = build.reshape(spread, (*spread.shape[:-1], *w.shape[2:]))
        spread = align(spread, f"{n}g{places}o{taps}", kept)
        spread = build.reinterpret(spread, spread.shape, spread.dtype)  # turned once, in memory
    else:
        spread = contract_by_label(w, f"gco{taps}", x, labels, kept, "c", layer)
    result = overlap_add(spread, sweeps, lengths)
    result = build.reshape(result, (*batch, filters, *lengths))
    if bias is not None:
        result = build.apply("add", result, build.reshape(widened(bias), (filters, *(1,) * rank)))
    return build.cast(result, dtype)


def _lengths(
    name: str, sweeps: list[Sweep], extent: tuple[int, ...], output_padding: Sizes
) -> list[int]:
    lengths = []
    extras = per_axis(name, "output_padding", output_padding, len(sweeps), least=0)
    for sweep, count, extra in zip(sweeps, extent, extras, strict=True):
        if extra >= max(sweep.stride, sweep.dilation):
            raise RuntimeError(
                f"{name}(): output_padding {extra} must be smaller than the stride or the dilation"
            )
        lengths.append((count - 1) * sweep.stride + sweep.span - 2 * sweep.before + extra)
    if min(lengths) < 1:
        raise RuntimeError(f"{name}(): an input of {list(extent)} gives an output of {lengths}")
    return lengths
