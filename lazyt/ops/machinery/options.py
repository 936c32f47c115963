"""The keyword arguments that every op which makes a new tensor accepts."""

from typing import Any, NamedTuple, TypedDict

import numpy as np

from lazyt.core.arguments import as_dtype, as_shape
from lazyt.core.device import Device, check_placement
from lazyt.core.layout import ordered_layout
from lazyt.core.memory_format import Arrangement, MemoryFormat, order_for, strided
from lazyt.core.tensor import Tensor
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Axes, Shape
from lazyt.ops.machinery.promotion import get_default_dtype

Sizes = Any  # an int, a sequence of them, or an integer tensor


class Options(TypedDict, total=False):
    dtype: DType | np.dtype[Any] | type | str | None
    device: Device | str | None
    requires_grad: bool
    pin_memory: bool
    memory_format: MemoryFormat | None
    layout: Arrangement | None


_KEYS = Options.__optional_keys__


class Form(NamedTuple):
    """All about a new tensor but its values."""

    shape: Shape
    dtype: DType
    order: Axes | None


def resolve(name: str, options: Options, default: DType | None = None) -> DType:
    """Check the options, and return the dtype that they ask for."""
    if options:
        if not _KEYS.issuperset(options):
            unknown = options.keys() - _KEYS
            raise TypeError(f"{name}() got an unexpected keyword argument {min(unknown)!r}")
        if options.get("layout") not in (None, strided):
            raise RuntimeError(f"{name}(): lazyt has dense tensors only, so layout must be strided")
        check_placement(name, options.get("device"))
        if options.get("dtype") is not None:
            return as_dtype(name, options["dtype"])
    return default or get_default_dtype()


def sized(
    name: str,
    positional: tuple[Sizes, ...],
    size: Sizes | None,
    options: Options,
    default: DType | None = None,
) -> Form:
    """The form of a tensor whose size is given either by position or as `size`."""
    if bool(positional) == (size is not None):
        raise TypeError(f"{name}() takes its size once, by position or as 'size'")
    shape, dtype = as_shape(name, positional or size), resolve(name, options, default)
    layout = ordered_layout(shape, dtype, None)
    return Form(shape, dtype, order_for(name, layout, options.get("memory_format")))


def like(name: str, input: Tensor, options: Options) -> Form:
    """The form of a tensor that follows `input` in whatever the options leave open."""
    layout = input._layout
    order = order_for(name, layout, options.get("memory_format"))
    return Form(layout.shape, resolve(name, options, layout.dtype), order)
