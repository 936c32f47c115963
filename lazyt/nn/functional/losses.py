"""Loss functions."""

import warnings

from lazyt.core.arguments import normalize_dim, site
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.graph import Node, build
from lazyt.ir.graph.formula import Term, where
from lazyt.nn.functional.activations import logsigmoid
from lazyt.ops.machinery import reducing
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.indices import checked
from lazyt.ops.machinery.promotion import compute_dtype, result_type
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.machinery.reducing import (
    broadcast,
    require_choice,
    require_kind,
    widened,
)
from lazyt.ops.norms import norm
from lazyt.ops.softmax import log_shares


def chosen_reduction(reduction: str, size_average: bool | None, reduce: bool | None) -> str:
    """`reduction`, unless one of the two older arguments that it replaced is given."""
    if size_average is None and reduce is None:
        return reduction
    return "none" if reduce is False else "sum" if size_average is False else "mean"


def _reduction_mode(
    name: str, reduction: str, size_average: bool | None, reduce: bool | None
) -> str:
    mode = chosen_reduction(reduction, size_average, reduce)
    require_choice(name, "reduction", mode, ("none", "mean", "sum"), ValueError)
    return mode


def _reduced(losses: Tensor, mode: str, weights: Tensor | None = None) -> Tensor:
    if mode != "mean":
        return losses.sum() if mode == "sum" else losses
    return losses.mean() if weights is None else losses.sum() / weights.sum()


@op(method=False)
def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """The squared differences; or their mean or sum."""
    mode = _reduction_mode("mse_loss", reduction, size_average, reduce)
    losses = _differences("mse_loss", input, target, "f").square()
    return _weighted("mse_loss", losses, mode, input, target, weight)


@op(method=False)
def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """The absolute differences; or their mean or sum."""
    mode = _reduction_mode("l1_loss", reduction, size_average, reduce)
    losses = _differences("l1_loss", input, target, "fc" if mode == "mean" else "uifc").abs()
    return _weighted("l1_loss", losses, mode, input, target, weight)


@op(method=False)
def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    """`l1_loss`, rounded off to a parabola where the difference is below `beta`."""
    mode = _reduction_mode("smooth_l1_loss", reduction, size_average, reduce)
    if beta < 0:
        raise RuntimeError(f"smooth_l1_loss(): beta must not be negative, but got {beta}")
    losses = _differences("smooth_l1_loss", input, target, "f").abs()
    if beta:
        losses = (0.5 * losses * losses / beta).where(losses < beta, losses - 0.5 * beta)
    return _weighted("smooth_l1_loss", losses, mode, input, target, None)


def _differences(name: str, input: Tensor, target: Tensor, kinds: str) -> Tensor:
    dtype = result_type(input, target)
    require_kind(name, dtype, kinds, NotImplementedError)
    if input.shape != target.shape:
        sizes = f"{list(target.shape)} and the input's {list(input.shape)}"
        warnings.warn(
            f"{name}(): the target's size {sizes} differ, so they broadcast", stacklevel=4
        )
    return input.to(compute_dtype(dtype)) - target.to(compute_dtype(dtype))


def _weighted(
    name: str, losses: Tensor, mode: str, input: Tensor, target: Tensor, weight: Tensor | None
) -> Tensor:
    if weight is None:
        total, dtype = _reduced(losses, mode), result_type(input, target)
    elif weight.shape != input.shape:
        raise ValueError(f"{name}(): weight is {list(weight.shape)}, not {list(input.shape)}")
    else:
        total, dtype = _reduced(losses * weight, mode, weight), result_type(input, target, weight)
    return total.to(dtype) if dtype in dtypes.HALVES else total


@op(method=False)
def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    """The Kullback-Leibler divergence of log-probabilities `input` from `target`."""
    per_sample = reduction == "batchmean"
    mode = _reduction_mode("kl_div", "sum" if per_sample else reduction, size_average, reduce)
    x, y = _floats("kl_div", input, target)
    total = _reduced(
        y.exp() * (y - x) if log_target else (y * y.log()).where(y != 0, 0) - y * x, mode
    )
    return total / len(input) if per_sample and input.ndim else total


@op(method=False)
def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The negative log-likelihood of probabilities. No logarithm counts as less than -100."""
    name = "binary_cross_entropy"
    mode = _reduction_mode(name, reduction, size_average, reduce)
    _require_same_size(name, input, target)
    require_choice(name, "the target's dtype", target.dtype, (input.dtype,))
    x, y = map(_probabilities, _floats(name, input, target))
    losses = (y - 1) * (-x).log1p().clamp_min(-100) - y * x.log().clamp_min(-100)
    return _reduced(_scaled(losses, weight), mode).to(input.dtype)


@op(method=False)
def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """`binary_cross_entropy` of `sigmoid(input)`, computed without underflow."""
    name = "binary_cross_entropy_with_logits"
    mode = _reduction_mode(name, reduction, size_average, reduce)
    _require_same_size(name, input, target)
    x, y = _floats(name, input, target)
    emphasis = None if pos_weight is None else (pos_weight.to(y.dtype) - 1) * y + 1
    losses = (1 - y) * x - _scaled(logsigmoid(x), emphasis)
    return _reduced(_scaled(losses, weight), mode).to(target.dtype)


def _floats(name: str, *tensors: Tensor) -> tuple[Tensor, ...]:
    """Halves are not widened, since torch rounds each step of these losses."""
    for tensor in tensors:
        require_kind(name, tensor.dtype, "f")
    return tensors


def _require_same_size(name: str, input: Tensor, target: Tensor) -> None:
    if input.shape != target.shape:
        raise ValueError(f"{name}(): the target is {list(target.shape)}, not {list(input.shape)}")


def _probabilities(x: Tensor) -> Tensor:
    error = site(RuntimeError, "binary_cross_entropy(): an element is not between 0 and 1")
    return wrap(build.check(x._read(), ((x >= 0) & (x <= 1))._read(), error))


def _scaled(losses: Tensor, weight: Tensor | None) -> Tensor:
    return losses if weight is None else losses * weight.expand(losses.shape)


@op(method=False)
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between vectors along `dim`. No length counts as less than `eps`."""
    dtype = result_type(x1, x2)
    require_kind("cosine_similarity", dtype, "f")
    if eps < 0:
        raise RuntimeError(f"cosine_similarity(): eps must not be negative, but got {eps}")
    shape = broadcast("cosine_similarity", x1.shape, x2.shape)
    axis = normalize_dim("cosine_similarity", dim, len(shape))

    def unit(x: Tensor) -> Tensor:
        """Only `dim` is broadcast, so that all pairs of rows are a product of two matrices."""
        x = x.to(dtype)[(None,) * (len(shape) - x.ndim)]
        x = x.expand([n if each == axis else -1 for each, n in enumerate(shape)])
        return x / norm(x, 2, axis, True).clamp_min(eps)

    return (unit(x1) * unit(x2)).sum(axis)


@op(method=False)
def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Tensor:
    """The p-norm of x1 - x2 + eps, along the last dimension."""
    return norm(x1 - x2 + eps, p, -1, keepdim)


@op(method=False)
def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The negated log-probabilities [N, C, ...] of the classes in `target`."""
    mode = _reduction_mode("nll_loss", reduction, size_average, reduce)
    require_kind("nll_loss", input.dtype, "f", NotImplementedError)
    if input.ndim == 0:
        raise ValueError("nll_loss(): the input needs a dimension of classes")
    _require_weights_like("nll_loss", input, weight)
    _require_weight_per_class("nll_loss", input, weight)
    counted, classes = _classes("nll_loss", input, target, ignore_index)
    return wrap(_of_classes(input, weight, counted, classes, False, mode, 0.0))


@op(method=False)
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """The negative log-likelihood of logits [N, C, ...], for class indices or probabilities."""
    mode = _reduction_mode("cross_entropy", reduction, size_average, reduce)
    require_kind("cross_entropy", input.dtype, "f", NotImplementedError)
    if input.ndim == 0 or not 0 <= label_smoothing <= 1:
        raise RuntimeError(
            "cross_entropy(): needs a dimension of classes and label_smoothing in [0, 1], "
            f"but got size {list(input.shape)} and {label_smoothing}"
        )
    _require_weight_per_class("cross_entropy", input, weight)
    if target.shape == input.shape:
        axis = _class_axis(input)
        surprise = wrap(_surprise(input, weight, True))
        require_kind("cross_entropy's probabilities", target.dtype, "f")
        if ignore_index >= 0:
            raise RuntimeError("cross_entropy(): ignore_index needs classes, not probabilities")
        shares = wrap(widened(target))
        if label_smoothing:
            shares = shares * (1 - label_smoothing) + label_smoothing / input.shape[axis]
        return _reduced((surprise * shares).sum(axis), mode).to(result_type(input, target))
    _require_weights_like("cross_entropy", input, weight)
    counted, classes = _classes("cross_entropy", input, target, ignore_index)
    return wrap(_of_classes(input, weight, counted, classes, True, mode, label_smoothing))


def _require_weights_like(name: str, input: Tensor, weight: Tensor | None) -> None:
    if weight is not None and weight.dtype is not input.dtype:
        raise RuntimeError(f"{name}(): the input is {input.dtype}, but weight is {weight.dtype}")


def _class_axis(input: Tensor) -> int:
    return min(input.ndim - 1, 1)


def _require_weight_per_class(name: str, input: Tensor, weight: Tensor | None) -> None:
    count = input._layout.shape[_class_axis(input)]
    if weight is not None and weight.shape != (count,):
        raise RuntimeError(f"{name}(): weight is {list(weight.shape)} for {count} classes")


def _surprise(input: Tensor, weight: Tensor | None, is_logits: bool) -> Node:
    """Each negated log-probability, times its class's weight."""
    x, axis = widened(input), _class_axis(input)
    surprise = -Term(log_shares(x, reducing.reduction("", x.shape, axis)) if is_logits else x)
    if weight is None:
        return surprise.node
    column = build.reshape(weight._read(), (x.shape[axis], *(1,) * (len(x.shape) - 1 - axis)))
    return (surprise * Term(column).to(x.dtype)).node


@recipe(tensors=4)
def _of_classes(
    input: Tensor,
    weight: Tensor | None,
    counted: Tensor,
    classes: Tensor,
    is_logits: bool,
    mode: str,
    smoothing: float,
) -> Node:
    surprise, index, counts = (
        _surprise(input, weight, is_logits),
        classes._read(),
        Term(counted._read()),
    )
    axis, shape = _class_axis(input), index.shape
    losses = Term(build.gather(surprise, shape, [*range(axis), index, *range(axis, len(shape))]))
    if smoothing:
        mean = Term(reducing.reduction("", surprise.shape, axis).mean(surprise))
        losses = losses * losses.const(1 - smoothing) + mean * mean.const(smoothing)
    losses, over = where(counts, losses, 0), reducing.reduction("", shape, None)
    if mode != "none":
        losses = Term(over.combine("add", losses.node))
    if mode == "mean":
        weights = counts.to(losses.dtype)
        if weight is not None:
            weights = where(counts, Term(build.gather(widened(weight), shape, [index])), 0)
        losses /= Term(over.combine("add", weights.node))
    return losses.to(input.dtype).node


def _classes(name: str, input: Tensor, target: Tensor, ignore_index: int) -> tuple[Tensor, Tensor]:
    """Which targets count, and their checked class indices."""
    axis, shape = _class_axis(input), input._layout.shape
    require_choice(name, "the target's dtype", target.dtype, (dtypes.int64, dtypes.uint8))
    expected = shape[:axis] + shape[axis + 1 :]
    if input.ndim == 1 and target.shape == (1,):
        target = target.reshape(())
    if target.shape != expected:
        mismatch = ValueError if target.shape[:1] != expected[:1] else RuntimeError
        raise mismatch(
            f"{name}(): an input of size {list(input.shape)} needs a target of size "
            f"{list(expected)}, not {list(target.shape)}"
        )
    target = target.long()
    counted = target != ignore_index
    return counted, wrap(checked(name, target.where(counted, 0)._read(), axis, shape[axis]))
