"""NumPy's functions that move elements, with its signatures."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

import lazyt as lt
from lazyt.core.arguments import as_ints, as_shape
from lazyt.core.tensor import Tensor
from lazyt.interop.operands import as_tensor, promoted_arrays, require, stored


def _reshape(a: Tensor, /, shape: Any, order: str = "C") -> Tensor:
    require(order == "C")
    return a.reshape(as_ints("reshape", shape))


def _transpose(a: Tensor, axes: Any = None) -> Tensor:
    return a.T if axes is None else a.permute(as_ints("transpose", axes))


def _squeeze(a: Tensor, axis: Any = None) -> Tensor:
    if axis is None:
        return a.squeeze()
    axes = normalize_axis_tuple(axis, a.ndim)
    require(all(a.shape[each] == 1 for each in axes))
    return a.squeeze(axes)


def _expand_dims(a: Tensor, axis: Any) -> Tensor:
    axes = as_ints("expand_dims", axis)
    for each in sorted(normalize_axis_tuple(axes, a.ndim + len(axes))):
        a = a.unsqueeze(each)
    return a


def _flip(m: Tensor, axis: Any = None) -> Tensor:
    return m.flip(tuple(range(m.ndim)) if axis is None else normalize_axis_tuple(axis, m.ndim))


def _roll(a: Tensor, shift: Any, axis: Any = None) -> Tensor:
    if axis is None:
        return a.roll(sum(as_ints("roll", shift)))
    shifts = [0] * a.ndim
    for each, along in np.broadcast(as_ints("roll", shift), as_ints("roll", axis)):
        shifts[normalize_axis_index(along, a.ndim)] += int(each)
    return a.roll(shifts, list(range(a.ndim)))


def _along(a: Any, axis: Any) -> tuple[Tensor, int]:
    """To NumPy, no axis means the flattened array."""
    x = as_tensor(a)
    return (x.reshape(-1), 0) if axis is None else (x, normalize_axis_index(axis, x.ndim))


def _repeat(a: Any, repeats: Any, axis: Any = None) -> Tensor:
    x, axis = _along(a, axis)
    return x.repeat_interleave(repeats if type(repeats) is int else as_tensor(repeats), axis)


def _pad(array: Tensor, pad_width: Any, mode: str = "constant", **options: Any) -> Tensor:
    if mode != "constant":
        require(mode in ("edge", "wrap", "reflect", "symmetric"))
        require(not options or (options == {"reflect_type": "even"} and mode[0] in "rs"))
        return lt.pad(array, pad_width, mode)
    fills = np.asarray(options.pop("constant_values", 0))
    require(not options)
    if not fills.ndim:
        return lt.pad(array, pad_width, value=fills.item())
    widths, fills = (np.broadcast_to(each, (array.ndim, 2)).tolist() for each in (pad_width, fills))
    for axis, ((before, after), (first, last)) in enumerate(zip(widths, fills, strict=True)):
        array = lt.pad(array, {axis: (before, 0)}, value=first)
        array = lt.pad(array, {axis: (0, after)}, value=last)
    return array


def _concatenate(arrays: Any, /, axis: Any = 0, out: Any = None) -> Tensor:
    parts = [part.reshape(-1) if axis is None else part for part in promoted_arrays(arrays)]
    require(len({part.ndim for part in parts}) == 1)
    return stored(lt.cat(parts, axis or 0), out)


def _stack(arrays: Any, axis: int = 0, out: Any = None) -> Tensor:
    return stored(lt.stack(promoted_arrays(arrays), axis), out)


def _joining(join: Callable[[list[Tensor]], Tensor]) -> Callable[[Any], Tensor]:
    return lambda tup: join(promoted_arrays(tup))


def _array_split(ary: Tensor, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    return list(ary.tensor_split(np.asarray(indices_or_sections).tolist(), axis))


def _split(ary: Tensor, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    pieces = _array_split(ary, indices_or_sections, axis)
    require(np.ndim(indices_or_sections) or ary.shape[axis] % len(pieces) == 0)
    return pieces


def _indices(indices: Any) -> Tensor:
    found = as_tensor(indices)
    require(found.dtype.kind in "ui")
    return found.long()


def _take(a: Any, indices: Any, axis: Any = None) -> Tensor:
    (x, axis), places = _along(a, axis), _indices(indices)
    picked = x[(*[slice(None)] * axis, places.reshape(-1))]
    return picked.reshape((*x.shape[:axis], *places.shape, *x.shape[axis + 1 :]))


def _take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Tensor:
    (x, axis), places = _along(arr, axis), _indices(indices)
    require(places.ndim == x.ndim)
    grid = [lt.arange(n).reshape(n, *[1] * (x.ndim - 1 - at)) for at, n in enumerate(x.shape)]
    return x[(*grid[:axis], places, *grid[axis + 1 :])]


def _sliding_window_view(x: Tensor, window_shape: Any, axis: Any = None) -> Tensor:
    sizes = as_shape("sliding_window_view", window_shape)
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim, "axis", True)
    for along, size in zip(axes, sizes, strict=True):
        x = x.unfold(along, size, 1)
    return x


SHAPES: dict[Any, Callable[..., Any]] = {
    np.shape: lambda a: tuple(a.shape),
    np.ndim: lambda a: a.ndim,
    np.size: lambda a, axis=None: a.numel() if axis is None else a.size(axis),
    np.copy: lambda a: a.clone(),
    np.reshape: _reshape,
    np.ravel: lambda a, order="C": _reshape(a, -1, order),
    np.transpose: _transpose,
    np.matrix_transpose: lambda x: x.transpose(-2, -1),
    np.swapaxes: lambda a, axis1, axis2: a.transpose(axis1, axis2),
    np.moveaxis: lambda a, source, destination: a.movedim(source, destination),
    np.squeeze: _squeeze,
    np.expand_dims: _expand_dims,
    np.broadcast_to: lambda array, shape: array.expand(as_shape("broadcast_to", shape)),
    np.diagonal: lambda a, offset=0, axis1=0, axis2=1: a.diagonal(offset, axis1, axis2),
    np.diag: lambda v, k=0: v.diag(k),
    np.tril: lambda m, k=0: m.tril(k),
    np.triu: lambda m, k=0: m.triu(k),
    np.flip: _flip,
    np.flipud: lambda m: _flip(m, 0),
    np.fliplr: lambda m: _flip(m, 1),
    np.rot90: lambda m, k=1, axes=(0, 1): m.rot90(k, axes),
    np.roll: _roll,
    np.tile: lambda A, reps: as_tensor(A).tile(as_shape("tile", reps)),
    np.repeat: _repeat,
    np.pad: _pad,
    np.concatenate: _concatenate,
    np.stack: _stack,
    np.hstack: _joining(lt.hstack),
    np.vstack: _joining(lt.vstack),
    np.dstack: _joining(lt.dstack),
    np.column_stack: _joining(lt.column_stack),
    np.split: _split,
    np.array_split: _array_split,
    np.take: _take,
    np.take_along_axis: _take_along_axis,
    np.lib.stride_tricks.sliding_window_view: _sliding_window_view,
}
