"""Linear layers, and look-ups by class index."""

from lazyt.core.arguments import as_int
from lazyt.core.tensor import Tensor, wrap
from lazyt.interop import old_names
from lazyt.ir import dtypes
from lazyt.ir.graph import Node, build
from lazyt.ir.graph.build import apply
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.indices import checked
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.machinery.reducing import (
    broadcast,
    reduction,
    require_choice,
    widened,
)
from lazyt.ops.products import common_dtype


@op(method=False, out=True)
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """input @ weight.T + bias."""
    return wrap(_linear(input, weight, bias))


@recipe(tensors=3)
def _linear(input: Tensor, weight: Tensor, bias: Tensor | None) -> Node:
    dtype = common_dtype("linear", input, weight, bias)
    x, w = widened(input), widened(weight)
    if not x.shape or len(w.shape) not in (1, 2) or x.shape[-1] != w.shape[-1]:
        raise RuntimeError(
            f"linear(): input {list(x.shape)} and weight {list(w.shape)} cannot be multiplied"
        )
    batch = x.shape[:-1]
    x = build.reshape(x, (*batch, *(1,) * (len(w.shape) - 1), x.shape[-1]))
    result = build.contract(x, build.reshape(w, (1,) * len(batch) + w.shape), (len(x.shape) - 1,))
    if bias is not None:
        result = apply("add", result, fitting("linear", "bias", bias, result))
    return build.cast(result, dtype)


def fitting(name: str, argument: str, tensor: Tensor, target: Node) -> Node:
    """The value of a tensor that must broadcast to `target`'s shape."""
    if broadcast(name, tensor._layout.shape, target.shape) != target.shape:
        raise RuntimeError(
            f"{name}(): {argument} of size {list(tensor.shape)} doesn't fit {list(target.shape)}"
        )
    return widened(tensor)


@op(method=False)
def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """The rows of `weight` at `input`. With `max_norm`, they are first shrunk to it, in place."""
    require_table("embedding", input, weight, padding_idx)
    count, width = weight.shape
    rows = checked("embedding", input._read(), 0, count, trailing=1)
    shape, places = (*input.shape, width), (rows, input.ndim)
    result = build.gather(weight._read(), shape, places)
    if max_norm is not None:
        over = reduction("embedding", shape, -1)
        from lazyt.ops.norms import limit_norms  # seldom needed, and slow to load

        shrunk = limit_norms(widened(wrap(result)), norm_type, max_norm, over)
        result = build.cast(shrunk, weight.dtype)
        weight._write(build.scatter(weight._read(), result, places))
    return wrap(result)


def require_table(name: str, input: Tensor, weight: Tensor, padding_idx: int | None) -> None:
    if weight.ndim != 2:
        raise RuntimeError(f"{name}(): 'weight' must be 2-D, not of size {list(weight.shape)}")
    require_choice(name, "the indices' dtype", input.dtype, (dtypes.int64, dtypes.int32))
    if padding_idx and not -len(weight) <= padding_idx < len(weight):
        raise AssertionError(f"{name}(): padding_idx {padding_idx} is not among {len(weight)} rows")


@op(method=False)
def one_hot(input: Tensor, num_classes: int = -1) -> Tensor:
    """A new last dimension with a 1 at each class index. By default it ends at the largest."""
    require_choice("one_hot", "the dtype", input.dtype, (dtypes.int64,))
    count = as_int("one_hot", num_classes, "num_classes")
    if count == -1 and input.numel():
        count = input.amax().item() + 1
    if count <= 0:
        raise RuntimeError(
            f"one_hot(): no class can be among {count}, for size {list(input.shape)}"
        )
    classes = checked("one_hot", input._read(), input.ndim, count, trailing=1)
    return wrap(build.cast(apply("eq", classes, build.iota(count)), dtypes.int64))


old_names.forward(__name__)
