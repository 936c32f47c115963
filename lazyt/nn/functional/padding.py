"""Padding in torch's convention."""

from collections.abc import Sequence
from functools import lru_cache

from lazyt.core.arguments import as_ints
from lazyt.core.layout import Layout
from lazyt.core.tensor import Tensor
from lazyt.ir.graph import MEMO_SIZE
from lazyt.ops import padding
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.promotion import Operand


@op(method=False)
def pad(
    input: Tensor, pad: Sequence[int], mode: str = "constant", value: Operand | None = None
) -> Tensor:
    """Pad by (before, after) pairs that start at the last dimension. Negative widths crop.

    The modes are constant, reflect, replicate and circular.
    """
    if mode != "constant":
        padding.require_mode(mode, padding.TORCH_MODES, NotImplementedError)
        if value is not None and value:
            raise RuntimeError(f"pad(): {mode} padding takes no value, but got {value}")
    return _plan(input._layout.base, as_ints("pad", pad, "pad"), mode).apply(input, value)


@lru_cache(maxsize=MEMO_SIZE)
def _plan(layout: Layout, flat: tuple[int, ...], mode: str) -> padding.Padding:
    shape = layout.shape
    if len(flat) % 2 or len(flat) > 2 * len(shape):
        raise RuntimeError(
            f"pad(): pad {list(flat)} must have an even length of at most {2 * len(shape)}, "
            f"for size {list(shape)}"
        )
    widths = ((0, 0),) * (len(shape) - len(flat) // 2) + padding.pairs_of(flat)[::-1]
    if mode == "reflect":
        padding.require_short_reflection(shape, widths, RuntimeError)
    for axis, pair in enumerate(widths) if mode == "circular" else ():
        if max(pair) > shape[axis]:
            raise RuntimeError(
                f"pad(): circular padding {pair} would wrap more than once around "
                f"dimension {axis} of size {list(shape)}"
            )
    return padding.plan(layout, widths, mode, RuntimeError)
