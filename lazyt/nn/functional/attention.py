"""Attention. Tiling keeps a few rows of scores in the cache, from one product to the next."""

from math import inf, sqrt

from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.graph import Axes, Band, Node, build
from lazyt.ir.graph.build import apply, const, literal
from lazyt.nn.functional.dense import fitting
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.machinery.reducing import (
    move_axis,
    positions,
    reduction,
    replace_where,
    require_choice,
    require_kind,
    widened,
)
from lazyt.ops.products import common_dtype, matrix_product
from lazyt.ops.softmax import powers_and_scale

ATTENTION = "scaled_dot_product_attention"
# Long causal attention takes its rows in blocks, each with only the keys that it can see.
_BLOCK, _FEWEST_FOR_BLOCKS = 64, 512
_FEWEST_FOR_PANELS = 1024  # keys, which are then packed once for all the rows


@op(method=False)
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """softmax(query @ key.mT * scale + mask) @ value. A fully masked row gives zeros."""
    if not 0 <= dropout_p <= 1:
        raise RuntimeError(f"{ATTENTION}(): dropout_p must be in [0, 1], but got {dropout_p}")
    if not dropout_p:
        result = _attention(query, key, value, attn_mask, is_causal, scale, enable_gqa)
        return wrap(result, _result_order(query, key, value, attn_mask, enable_gqa))
    from lazyt.ops.random import rand  # which inference need not load

    q, k, v = _operands(query, key, value, enable_gqa)
    scores = _masked(_scores(q, k, scale), attn_mask, is_causal, query.dtype)
    over = reduction(ATTENTION, scores.shape, -1)
    powers, norm = powers_and_scale(scores, over, attn_mask is not None)
    dropped = (rand(powers.shape, dtype=dtypes.float32) < dropout_p)._read()
    kept = apply("div", apply("mul", powers, norm), const(1 - dropout_p, powers.dtype))
    result = matrix_product(ATTENTION, replace_where(dropped, 0, kept), v)
    return wrap(build.cast(result, query.dtype))


def _result_order(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, enable_gqa: bool
) -> Axes | None:
    """The query's, where torch takes its fused kernel. Scripts count on it to `view` the heads."""
    q, k, v = query._layout, key._layout, value._layout
    if not q.order or len(q.shape) != 4 or k.shape != v.shape or len(k.shape) != 4 or not k.numel:
        return None
    is_paired = q.shape[0] == k.shape[0] and (enable_gqa or q.shape[1] == k.shape[1])
    has_dense_rows = q.strides[3] == k.strides[3] == v.strides[3] == 1
    return q.order if is_paired and has_dense_rows and (mask is None or mask.ndim != 3) else None


@recipe(tensors=4)
def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    is_causal: bool,
    scale: float | None,
    enable_gqa: bool,
) -> Node:
    q, k, v = _operands(query, key, value, enable_gqa)
    if is_causal and mask is None and 0 < q.shape[-2] < k.shape[-2]:  # no row sees the others
        k, v = (build.slice_axis(x, len(x.shape) - 2, 0, q.shape[-2]) for x in (k, v))
    keys = k.shape[-2]
    is_long = mask is None and min(q.shape[-2], keys) >= _FEWEST_FOR_BLOCKS
    if is_long and keys >= _FEWEST_FOR_PANELS:
        k, v = _in_whole_blocks(k), _in_whole_blocks(v)
    if is_long and is_causal:
        return build.cast(_by_blocks(q, k, v, scale, keys), query.dtype)
    scores = _masked(_only_first(keys, _scores(q, k, scale)), mask, is_causal, query.dtype)
    over = reduction(ATTENTION, scores.shape, -1)
    powers, norm = powers_and_scale(scores, over, mask is not None)
    total = matrix_product(ATTENTION, powers, v)
    return build.cast(apply("mul", total, norm) if over.length else total, query.dtype)


def _in_whole_blocks(x: Node) -> Node:
    """With rows of zeros added."""
    widths = [*[(0, 0)] * len(x.shape[:-2]), (0, -x.shape[-2] % _BLOCK), (0, 0)]
    return build.pad(x, widths, "constant", literal(0, x.dtype)) if x.shape[-2] % _BLOCK else x


def _only_first(keys: int, scores: Node) -> Node:
    if keys == scores.shape[-1]:
        return scores
    is_added = apply("le", build.extent(keys), build.iota(scores.shape[-1]))
    return replace_where(is_added, -inf, scores)


def _by_blocks(q: Node, k: Node, v: Node, scale: float | None, keys: int) -> Node:
    *batch, rows, width = q.shape
    blocks = -(-rows // _BLOCK)
    q = _in_whole_blocks(q)
    k, v = (build.reshape(x, (*x.shape[:-2], 1, *x.shape[-2:])) for x in (k, v))
    scores = _scores(build.reshape(q, (*batch, blocks, _BLOCK, width)), k, scale)
    scores = _only_first(keys, scores) if rows > keys else scores
    is_later = apply("lt", build.iota(blocks, _BLOCK, 1), build.iota(k.shape[-2]))
    over = reduction(ATTENTION, scores.shape, -1)
    band = Band(len(scores.shape) - 3, _BLOCK)
    powers, norm = powers_and_scale(replace_where(is_later, -inf, scores), over, band=band)
    # What follows the product goes with the final slice, and so would need all the powers stored.
    is_sliced = rows % _BLOCK
    product = matrix_product(ATTENTION, apply("mul", powers, norm) if is_sliced else powers, v)
    product = build.changed(product, band=Band(len(product.shape) - 3, _BLOCK))
    total = product if is_sliced else apply("mul", product, norm)
    total = build.reshape(total, (*total.shape[:-3], blocks * _BLOCK, total.shape[-1]))
    return build.slice_axis(total, len(total.shape) - 2, 0, rows)


def _operands(query: Tensor, key: Tensor, value: Tensor, enable_gqa: bool) -> list[Node]:
    require_kind(ATTENTION, common_dtype(ATTENTION, query, key, value), "f")
    q, k, v = map(widened, (query, key, value))
    if min(len(q.shape), len(k.shape), len(v.shape)) < 2 + enable_gqa:
        problem = "too few dimensions in query, key and value"
    elif k.shape[-2] != v.shape[-2]:
        problem = "key and value must have as many rows"
    else:
        return [q, *[_share_heads(x, q.shape[-3]) if enable_gqa else x for x in (k, v)]]
    raise RuntimeError(
        f"{ATTENTION}(): {problem}: {', '.join(str(list(x.shape)) for x in (q, k, v))}"
    )


def _share_heads(x: Node, heads: int) -> Node:
    """Repeat each head of the keys or values for its group of query heads."""
    *batch, own, length, width = x.shape
    if own == 0 or heads % own:
        raise RuntimeError(f"{ATTENTION}(): {own} key or value heads don't divide {heads}")
    x = build.reshape(x, (*batch, own, 1, length, width))
    x = build.expand(x, (*batch, own, heads // own, length, width))
    return build.reshape(x, (*batch, heads, length, width))


def _scores(q: Node, k: Node, scale: float | None) -> Node:
    product = matrix_product(ATTENTION, q, move_axis(k, len(k.shape) - 1, len(k.shape) - 2))
    return apply(
        "mul", product, const(1 / sqrt(q.shape[-1] or 1) if scale is None else scale, q.dtype)
    )


def _masked(scores: Node, mask: Tensor | None, is_causal: bool, dtype: dtypes.DType) -> Node:
    if is_causal:
        rows, columns = (positions(scores.shape[-2:], axis) for axis in (0, 1))
        scores = replace_where(apply("lt", rows, columns), -inf, scores)
    if mask is None:
        return scores
    require_choice(
        ATTENTION, "attn_mask's dtype", mask.dtype, (dtypes.bool_, dtypes.float32, dtype)
    )
    term = fitting(ATTENTION, "attn_mask", mask, scores)
    if mask.dtype is dtypes.bool_:
        return apply("where", term, scores, literal(-inf, scores.dtype))
    return apply("add", scores, build.cast(term, scores.dtype))
