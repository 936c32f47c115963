"""NumPy's FFTs, an axis at a time, in the precision of their operands and on several threads.

`numpy.fft` takes an unscaled transform in float64, which doubles the time. The ufuncs under it do
not, and they release the GIL.
"""

from math import prod
from typing import Any

import numpy as np
from numpy.fft import _pocketfft_umath as ufuncs  # type: ignore[attr-defined]

from lazyt.ir.graph import Axes, Shape, build
from lazyt.runtime.execution.memory import allocate
from lazyt.runtime.execution.plan import Native
from lazyt.runtime.execution.threads import get_num_threads
from lazyt.target.helpers import on_threads

_ELEMENTS_PER_PART = 1 << 17  # two of which take a millisecond, as a new thread may to find a core
_MOST_PARTS = 64


def _transform(
    x: np.ndarray, result: np.ndarray, kind: str, lengths: Shape, axes: Axes, norm: str
) -> None:
    """A real transform runs along the last of the axes: first, or in an inverse, last."""
    is_inverse, passes = kind[0] == "i", list(zip(axes, lengths, strict=True))
    power = 0.5 if norm == "ortho" else int(norm == ("backward" if is_inverse else "forward"))
    for number, (axis, length) in enumerate(passes if is_inverse else passes[::-1], 1):
        name = kind if axis == axes[-1] else kind.replace("r", "")
        name += ("_n_even", "_n_odd")[length % 2] if name == "rfft" else ""
        shape = build.replace(x.shape, axis, result.shape[axis])
        out = result if number == len(passes) else _complex_like(shape, x)
        _in_parts(getattr(ufuncs, name), x, x.real.dtype.type(length**-power), out, axis)
        x = out


def _complex_like(shape: Shape, x: np.ndarray) -> np.ndarray:
    dtype = np.promote_types(x.dtype, np.complex64)
    return allocate(prod(shape) * dtype.itemsize).array(shape, dtype)


def _in_parts(ufunc: Any, x: np.ndarray, scale: Any, out: np.ndarray, axis: int) -> None:
    """The sizes alone choose the parts, so the number of threads changes no bit."""
    x, out = (np.moveaxis(each, axis, -1) for each in (x, out))
    if out.flags.c_contiguous and x.flags.c_contiguous:  # it vectorises along one loop only
        x, out = (each.reshape(-1, each.shape[-1]) for each in (x, out))
    cut = int(np.argmax(out.shape[:-1]))
    count = max(min(out.size // _ELEMENTS_PER_PART, out.shape[cut], _MOST_PARTS), 1)

    def run(part: tuple[np.ndarray, np.ndarray], thread: int) -> None:
        with np.errstate(all="ignore"):
            ufunc(part[0], scale, out=part[1])

    parts = zip(np.array_split(x, count, cut), np.array_split(out, count, cut), strict=True)
    on_threads(run, list(parts), get_num_threads())


def _meaning(x: np.ndarray, kind: str, lengths: Shape, axes: Axes, norm: Any) -> np.ndarray:
    return getattr(np.fft, f"{kind}n")(x, lengths, axes, norm)


TRANSFORM = Native(_transform, _meaning, is_library=True)
