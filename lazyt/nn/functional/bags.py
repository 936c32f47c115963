"""Looking rows up and pooling them, for bags of any lengths."""

from lazyt.core.arguments import as_int, site
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.graph import build
from lazyt.nn.functional.dense import embedding, require_table
from lazyt.ops.factories import arange
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.indices import OutOfRangeError
from lazyt.ops.machinery.promotion import compute_dtype
from lazyt.ops.machinery.reducing import require_choice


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
    if not weight.is_floating_point():
        raise RuntimeError(f"{name}(): the weight must be of floats, not {weight.dtype}")
    padding_idx = None if padding_idx is None else as_int(name, padding_idx, "padding_idx")
    require_table(name, input, weight, padding_idx)
    wide = compute_dtype(weight.dtype)
    if per_sample_weights is not None:
        if mode != "sum":
            raise NotImplementedError(f"{name}(): per_sample_weights needs mode='sum'")
        if per_sample_weights.shape != input.shape:
            raise ValueError(f"{name}(): per_sample_weights must have the input's size")
        per_sample_weights = per_sample_weights.to(wide)
    if max_norm is not None:
        embedding(input, weight, max_norm=max_norm, norm_type=norm_type)  # shrinks the rows
    if offsets is None and padding_idx is None and input.shape[1]:  # which fuses with the gather
        rows = embedding(input, weight).to(wide)
        rows = rows if per_sample_weights is None else rows * per_sample_weights.unsqueeze(2)
        pool = {"sum": Tensor.sum, "mean": Tensor.mean, "max": Tensor.amax}[mode]
        return pool(rows, 1).to(weight.dtype)
    from lazyt.runtime.routines.bags import POOL

    if offsets is None:
        offsets, include_last_offset = arange(len(input)) * input.shape[1], False
    if offsets.dtype.kind in "fc" and len(offsets):
        raise RuntimeError(f"{name}(): offsets must be integers, not {offsets.dtype}")
    if include_last_offset and not len(offsets):
        raise RuntimeError(f"{name}(): include_last_offset needs at least one offset")
    inputs = [weight._read(), *[build.cast(x._read(), dtypes.int64) for x in (input, offsets)]]
    inputs += [] if per_sample_weights is None else [per_sample_weights._read()]
    (count, width), has_end = weight.shape, bool(include_last_offset)
    skipped = -1 if padding_idx is None else padding_idx + count * (padding_idx < 0)
    options = weight.dtype.name, mode, skipped, has_end
    error = site(OutOfRangeError, f"{name}(): an index is out of bounds for {count} rows")
    result = (len(offsets) - has_end, width), wide
    [pooled] = build.call(name, POOL, inputs, [result], options, error)
    return wrap(build.cast(pooled, weight.dtype))
