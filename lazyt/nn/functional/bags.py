"""Looking rows up and pooling them, for bags of any lengths."""

from lazyt.core.arguments import site
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir.graph import build
from lazyt.nn.functional.dense import embedding
from lazyt.ops.factories import arange, ones_like
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.reducing import require_choice, widened


@op(method=False, lowering="kernel")
def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """The sum, mean or max of `embedding` over each row of `input`, or from each of `offsets`."""
    name = "embedding_bag"
    require_choice(name, "mode", mode, ("sum", "mean", "max"), ValueError)
    if (input.ndim, None if offsets is None else offsets.ndim) not in ((1, 1), (2, None)):
        raise ValueError(f"{name}(): expected a matrix of indices, or a vector with offsets")
    indices = input.flatten()
    rows = wrap(widened(embedding(indices, weight, padding_idx, max_norm, norm_type)))
    if per_sample_weights is not None:
        if mode != "sum":
            raise NotImplementedError(f"{name}(): per_sample_weights needs mode='sum'")
        if per_sample_weights.shape != input.shape:
            raise ValueError(f"{name}(): per_sample_weights must have the input's size")
        rows = rows * per_sample_weights.reshape(-1, 1)
    if offsets is None and padding_idx is None and input.shape[1]:  # which fuses with the gather
        pool = {"sum": Tensor.sum, "mean": Tensor.mean, "max": Tensor.amax}[mode]
        return pool(rows.view(*input.shape, weight.shape[1]), 1).to(weight.dtype)
    if offsets is None:
        count, bags = len(input), arange(len(indices)) // max(input.shape[1], 1)
    else:
        count, bags = len(offsets) - bool(include_last_offset), _bags(offsets, len(indices))
    if padding_idx is not None:
        bags = bags.where(indices != padding_idx % len(weight), count)
    pooled = rows.new_zeros(count + 1, weight.shape[1])  # the last bag takes what is left out
    if mode == "sum":
        pooled.index_add_(0, bags, rows)
    else:
        pooled.index_reduce_(0, bags, rows, "amax" if mode == "max" else mode, include_self=False)
    return pooled[:count].to(weight.dtype)


def _bags(offsets: Tensor, length: int) -> Tensor:
    """The number of each index's bag."""
    is_sound = (offsets[:1] == 0).all() & (offsets.diff() >= 0).all() & (offsets <= length).all()
    error = site(RuntimeError, f"embedding_bag(): offsets must rise from 0 to at most {length}")
    starts = wrap(build.check(offsets.long()._read(), is_sound._read(), error))
    marks = starts.new_zeros(length + 1).index_add_(0, starts.clamp(0, length), ones_like(starts))
    return (marks[:length].cumsum(0) - 1).clamp_min(0)
