"""Attention: a formula that fuses or, for many queries and keys, an online softmax."""

from math import inf, sqrt

from lazyt.codegen.routines import QUERIES, TILE
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.graph import Axes, Node, Shape, build
from lazyt.ir.graph.build import apply, const, literal
from lazyt.nn.functional.dense import fitting
from lazyt.ops.copying import without_repeats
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
# For each head, from which an online softmax repays turning the queries and the result.
_MANY_SCORES, _MANY_CAUSAL_SCORES = 192 * 192, 128 * 128


@op(method=False, lowering="fuses; kernel for long sequences")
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
        if _is_long(query, key, value, is_causal):  # the formula has checked the arguments
            options = float(_scale(query.shape[-1], scale)), bool(is_causal)
            result = _online(result.shape, [query, key, value], attn_mask, options)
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
    scores = _masked(_scores(q, k, scale), mask, is_causal, query.dtype)
    over = reduction(ATTENTION, scores.shape, -1)
    powers, norm = powers_and_scale(scores, over, mask is not None)
    total = matrix_product(ATTENTION, powers, v)
    return build.cast(apply("mul", total, norm) if over.length else total, query.dtype)


def _is_long(query: Tensor, key: Tensor, value: Tensor, is_causal: bool) -> bool:
    q, k, v = query._layout, key._layout, value._layout
    (rows, width), (keys, columns) = q.shape[-2:], v.shape[-2:]
    if min(rows, keys) < QUERIES or min(width, columns) < TILE or 0 in (q.numel, k.numel, v.numel):
        return False
    return rows * keys >= (_MANY_CAUSAL_SCORES if is_causal else _MANY_SCORES)


def _online(
    shape: Shape, operands: list[Tensor], mask: Tensor | None, options: tuple[float, bool]
) -> Node:
    from lazyt.runtime.routines.attention import ATTEND

    inputs = list(map(widened, operands))
    dtype, keys = inputs[0].dtype, inputs[1].shape[-2]
    if mask is not None:
        mask = without_repeats(mask)
        rows = mask.shape[-2] if mask.ndim > 1 else 1
        terms = mask.expand(*mask.shape[:-2], rows, keys)._read()
        inputs.append(terms if mask.dtype is dtypes.bool_ else build.cast(terms, dtype))
    inputs = [build.reshape(x, (1,) * (len(shape) - len(x.shape)) + x.shape) for x in inputs]
    [result] = build.call(ATTENTION, ATTEND, inputs, [(shape, dtype)], options)
    return build.cast(result, operands[0].dtype)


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
    return apply("mul", product, const(_scale(q.shape[-1], scale), q.dtype))


def _scale(width: int, given: float | None) -> float:
    return 1 / sqrt(width or 1) if given is None else given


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
