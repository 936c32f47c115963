"""The transforms. `s` or `n` cuts or pads the signal, and `norm` says which way is scaled."""

from collections.abc import Sequence

from lazyt.core.arguments import as_int, as_ints, normalize_dims
from lazyt.core.layout import check_limits
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.graph import Axes, Shape, build
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.promotion import float_dtype
from lazyt.ops.machinery.reducing import require_choice, require_kind
from lazyt.runtime.routines.fourier import TRANSFORM

Ints = Sequence[int] | None

_transform = op(method=False, out="casts", lowering="library")


@_transform
def fft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The discrete Fourier transform, along one dimension."""
    return _along("fft", input, n, dim, norm)


@_transform
def fft2(input: Tensor, s: Ints = None, dim: Ints = (-2, -1), norm: str | None = None) -> Tensor:
    """`fftn`, by default over the last two dimensions."""
    return _over("fft2", input, s, dim, norm)


@_transform
def fftn(input: Tensor, s: Ints = None, dim: Ints = None, norm: str | None = None) -> Tensor:
    """`fft` over several dimensions, by default all."""
    return _over("fftn", input, s, dim, norm)


@_transform
def ifft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The inverse of `fft`, along one dimension."""
    return _along("ifft", input, n, dim, norm)


@_transform
def ifft2(input: Tensor, s: Ints = None, dim: Ints = (-2, -1), norm: str | None = None) -> Tensor:
    """`ifftn`, by default over the last two dimensions."""
    return _over("ifft2", input, s, dim, norm)


@_transform
def ifftn(input: Tensor, s: Ints = None, dim: Ints = None, norm: str | None = None) -> Tensor:
    """`ifft` over several dimensions, by default all."""
    return _over("ifftn", input, s, dim, norm)


@_transform
def rfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The non-negative frequencies of a real signal, along one dimension."""
    return _along("rfft", input, n, dim, norm)


@_transform
def rfft2(input: Tensor, s: Ints = None, dim: Ints = (-2, -1), norm: str | None = None) -> Tensor:
    """`rfftn`, by default over the last two dimensions."""
    return _over("rfft2", input, s, dim, norm)


@_transform
def rfftn(input: Tensor, s: Ints = None, dim: Ints = None, norm: str | None = None) -> Tensor:
    """`rfft` over several dimensions, by default all."""
    return _over("rfftn", input, s, dim, norm)


@_transform
def irfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The inverse of `rfft`, along one dimension."""
    return _along("irfft", input, n, dim, norm)


@_transform
def irfft2(input: Tensor, s: Ints = None, dim: Ints = (-2, -1), norm: str | None = None) -> Tensor:
    """`irfftn`, by default over the last two dimensions."""
    return _over("irfft2", input, s, dim, norm)


@_transform
def irfftn(input: Tensor, s: Ints = None, dim: Ints = None, norm: str | None = None) -> Tensor:
    """`irfft` over several dimensions, by default all."""
    return _over("irfftn", input, s, dim, norm)


def _along(name: str, input: Tensor, n: int | None, dim: int, norm: str | None) -> Tensor:
    if n is not None and as_int(name, n, "n") < 1:
        raise RuntimeError(f"{name}(): Invalid number of data points ({n}) specified")
    return _over(name, input, None if n is None else [n], [dim], norm)


def _over(name: str, input: Tensor, s: Ints, dim: Ints, norm: str | None) -> Tensor:
    kind, dtype = name.rstrip("2n"), float_dtype(input.dtype)
    require_choice(name, "norm", norm, (None, "backward", "forward", "ortho"))
    require_kind(name, dtype, "f" if kind == "rfft" else "fc")
    if dtype in dtypes.HALVES:
        raise RuntimeError(f"{name}(): Unsupported dtype {dtype}: convert it to float32")
    axes, lengths = _signal(name, input._layout.shape, s, dim)
    x, shape = build.cast(input._read(), dtype), list(input.shape)
    for axis, length in zip(axes, lengths, strict=True):
        shape[axis] = length
    if kind == "rfft":
        shape[axes[-1]] = lengths[-1] // 2 + 1
    check_limits(tuple(shape))
    result = dtype.to_real() if kind == "irfft" else dtype.to_complex()
    if not axes:
        return wrap(build.cast(build.apply("copy", x), result))
    if 0 in x.shape:
        return wrap(build.expand(build.literal(0, result), shape))
    x = x if kind == "rfft" else build.cast(x, dtype.to_complex())
    options = kind, lengths, axes, norm or "backward"
    return wrap(build.call(f"fft.{name}", TRANSFORM, [x], [(tuple(shape), result)], options)[0])


def _signal(name: str, shape: Shape, s: Ints, dim: Ints) -> tuple[Axes, Shape]:
    """The axes to transform, and the signal's length along each."""
    wanted = None if s is None else as_ints(name, s, "s")
    if dim is not None:
        axes = normalize_dims(name, dim, len(shape))
        if axes and not shape:
            raise IndexError(f"{name}(): dimension specified as {dim} but tensor has no dimensions")
    else:
        axes = tuple(range(len(shape) - len(shape if wanted is None else wanted), len(shape)))
    wanted = (-1,) * len(axes) if wanted is None else wanted
    if not len(wanted) == len(axes) <= len(shape) or ("r" in name and not axes):
        raise RuntimeError(f"{name}(): s={s} and dim={dim} don't suit size {list(shape)}")
    usual = [shape[axis] for axis in axes]
    if name.startswith("ir"):
        usual[-1] = 2 * (usual[-1] - 1)
    lengths = tuple([own if n == -1 else n for own, n in zip(usual, wanted, strict=True)])
    if min(lengths, default=1) < 1:
        raise RuntimeError(f"{name}(): Invalid number of data points ({min(lengths)}) specified")
    return axes, lengths
