"""Padding in Paddle's convention."""

from collections.abc import Sequence

from lazyt.core.arguments import as_ints
from lazyt.core.tensor import Tensor
from lazyt.ops import padding
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.promotion import Operand
from lazyt.ops.padding import Widths

__all__ = ["pad"]

_FORMATS = {3: ("NCL", "NLC"), 4: ("NCHW", "NHWC"), 5: ("NCDHW", "NDHWC")}  # channels first, last


@op(method=False)
def pad(
    x: Tensor,
    pad: Sequence[int] | Tensor,
    mode: str = "constant",
    value: Operand = 0.0,
    data_format: str | None = None,
    pad_from_left_axis: bool = True,
    name: str | None = None,
) -> Tensor:
    """Pad as `paddle.nn.functional.pad` does. For a tensor of N dimensions, `pad` has:

    - 2(N-2) entries, for W, H and D in that order, wherever `data_format` puts them. A tensor
      `pad`, and every mode but constant, must have this form.
    - 2N entries, from the first dimension on, or from the last if not `pad_from_left_axis`.
    - fewer, from the last dimension on.
    """
    padding.require_mode(mode, padding.TORCH_MODES, ValueError)
    layout = x._layout
    flat = as_ints("pad", pad.tolist() if isinstance(pad, Tensor) else pad, "pad")
    rank = len(layout.shape)
    if len(flat) % 2 or len(flat) > 2 * rank:
        raise ValueError(
            f"pad(): pad {list(flat)} must have an even length of at most {2 * rank}, "
            f"for size {list(layout.shape)}"
        )
    pairs = padding.pairs_of(flat)
    if mode != "constant" or isinstance(pad, Tensor) or len(pairs) == rank - 2:
        widths = _spatial_widths(x, pairs, data_format)
    elif len(pairs) == rank and pad_from_left_axis:
        widths = pairs
    else:
        widths = ((0, 0),) * (rank - len(pairs)) + pairs[::-1]
    if mode == "reflect":
        padding.require_short_reflection(layout.shape, widths, ValueError)
    return padding.known_plan(layout, widths, mode, ValueError).apply(x, value)


def _spatial_widths(x: Tensor, pairs: Widths, data_format: str | None) -> Widths:
    if x.ndim not in _FORMATS or len(pairs) != x.ndim - 2:
        raise ValueError(
            "pad(): the spatial form needs 3, 4 or 5 dimensions and a pair in pad for all but two, "
            f"but the size is {list(x.shape)} and pad has {2 * len(pairs)} entries"
        )
    channels_first, channels_last = _FORMATS[x.ndim]
    chosen = channels_first if data_format is None else str(data_format).upper()
    if chosen == channels_first:
        return ((0, 0), (0, 0), *pairs[::-1])
    if chosen == channels_last:
        return ((0, 0), *pairs[::-1], (0, 0))
    raise ValueError(
        f"pad(): data_format must be {channels_first} or {channels_last} for size {list(x.shape)}, "
        f"not {data_format!r}"
    )
