"""Activation functions."""

from collections.abc import Callable
from math import pi, sqrt

from lazyt.core.arguments import normalize_dim
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, build
from lazyt.ir.graph import formula as f
from lazyt.ir.graph.build import apply, literal
from lazyt.ir.graph.formula import Term
from lazyt.ops import softmax as rows
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.promotion import require_fit
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.machinery.reducing import require_choice, require_kind, widened
from lazyt.ops.machinery.storing import store_inplace
from lazyt.ops.products import common_dtype

# gelu's tanh form is x * (1 + tanh(u)) / 2 with u = sqrt(2 / pi) * (x + 0.044715 * x**3).
# That is x / (1 + exp(-2u)), and these are the coefficients of -2u.
GELU_LINEAR = -2 * sqrt(2 / pi)
GELU_CUBIC = 0.044715 * GELU_LINEAR

SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805


def _like(input: Tensor, result: Node) -> Tensor:
    return wrap(build.cast(result, input.dtype), input._order)


def _over_one_plus_exp(x: Node, exponent: Node) -> Node:
    return apply("div", x, apply("add", apply("exp", exponent), literal(1, x.dtype)))


@op(method=False)
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """max(input, 0)."""
    return input.relu_() if inplace else input.relu()


def relu_(input: Tensor) -> Tensor:
    """`relu`, in place."""
    return input.relu_()


@op(method=False, out=True)
def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """input * P(N(0, 1) < input), exactly or by the "tanh" approximation."""
    return _like(input, _gelu(input, approximate))


@recipe(tensors=1)
def _gelu(input: Tensor, approximate: str) -> Node:
    require_choice("gelu", "approximate", approximate, ("none", "tanh"))
    require_kind("gelu", input.dtype, "f", NotImplementedError)
    x = widened(input)
    dtype = x.dtype
    if approximate == "tanh":
        cubic = apply("mul", apply("mul", x, x), literal(GELU_CUBIC, dtype))
        exponent = apply("mul", x, apply("add", cubic, literal(GELU_LINEAR, dtype)))
        return _over_one_plus_exp(x, exponent)
    erf = apply("erf", apply("mul", x, literal(sqrt(0.5), dtype)))
    return apply("mul", apply("mul", x, literal(0.5, dtype)), apply("add", erf, literal(1, dtype)))


def _ramp(x: Term) -> Term:
    return f.minimum(f.maximum(x + 3, 0), 6)


def _softplus(x: Term, beta: Term, threshold: Term) -> Term:
    return f.where(threshold < x * beta, x, f.log1p(f.exp(x * beta)) / beta)


# The kinds of dtype that each takes, and its value for an element and the op's settings.
_FORMULAS: dict[str, tuple[str, Callable[..., Term]]] = {
    "celu": ("f", lambda x, alpha: f.where(x > 0, x, f.expm1(x / alpha) * alpha)),
    "elu": ("f", lambda x, alpha: f.where(x > 0, x, f.expm1(x) * alpha)),
    "hardsigmoid": ("f", lambda x: _ramp(x) / 6),
    "hardswish": ("f", lambda x: x * _ramp(x) / 6),
    "hardtanh": ("uif", lambda x, low, high: f.minimum(f.maximum(x, low), high)),
    "leaky_relu": ("f", lambda x, slope: f.where(x > 0, x, x * slope)),
    "logsigmoid": ("f", lambda x: f.minimum(x, 0) - f.log1p(f.exp(-abs(x)))),
    "mish": ("f", lambda x: x * f.tanh(f.log1p(f.exp(x)))),
    "selu": ("f", lambda x: f.where(x > 0, x, f.expm1(x) * SELU_ALPHA) * SELU_SCALE),
    "silu": ("fc", lambda x: x / (f.exp(-x) + 1)),
    "softplus": ("f", _softplus),
}


@recipe(tensors=1)
def _activation(input: Tensor, name: str, *settings: float) -> Node:
    kinds, formula = _FORMULAS[name]
    require_kind(name, input.dtype, kinds, NotImplementedError)
    x = Term(widened(input))
    return formula(x, *map(x.const, settings)).to(input.dtype).node


def _activate(name: str, input: Tensor, inplace: bool, *settings: float) -> Tensor:
    result = wrap(_activation(input, name, *settings), input._order)
    return store_inplace(name, input, result) if inplace else result


@op(method=False)
def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """input * sigmoid(input)."""
    return _activate("silu", input, inplace)


@op(method=False, out=True)
def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """log(1 + exp(beta * input)) / beta; or input itself, where beta * input > threshold."""
    return _activate("softplus", input, False, beta, threshold)


@op(method=False)
def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """input where it is positive, and alpha * (exp(input) - 1) elsewhere."""
    return _activate("elu", input, inplace, alpha)


@op(method=False)
def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """input where it is positive, and alpha * (exp(input / alpha) - 1) elsewhere."""
    if not alpha:
        raise RuntimeError("celu(): alpha must not be 0")
    return _activate("celu", input, inplace, alpha)


@op(method=False)
def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """`elu`, scaled so that it keeps a mean of 0 and a variance of 1."""
    return _activate("selu", input, inplace)


@op(method=False)
def softsign(input: Tensor) -> Tensor:
    """input / (1 + abs(input))."""
    return input / (input.abs() + 1)


@op(method=False)
def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """input where it is positive, and negative_slope * input elsewhere."""
    return _activate("leaky_relu", input, inplace, negative_slope)


@op(method=False)
def hardtanh(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    """input, clamped to a range."""
    if min_val > max_val:
        raise ValueError(f"hardtanh(): min_val {min_val} is greater than max_val {max_val}")
    if input.dtype.kind in "ui":
        min_val, max_val = int(min_val), int(max_val)
        if input.dtype.kind == "u" and min_val < 0:
            raise RuntimeError(f"hardtanh(): {input.dtype} cannot have the limit {min_val}")
        for limit in (min_val, max_val):
            require_fit("hardtanh()", limit, input.dtype)
    return _activate("hardtanh", input, inplace, min_val, max_val)


@op(method=False)
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """input, clamped to [0, 6]."""
    return _activate("hardtanh", input, inplace, 0, 6)


@op(method=False)
def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """relu6(input + 3) / 6."""
    return _activate("hardsigmoid", input, inplace)


@op(method=False)
def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """input * hardsigmoid(input)."""
    return _activate("hardswish", input, inplace)


@op(method=False)
def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """input * tanh(softplus(input))."""
    return _activate("mish", input, inplace)


@op(method=False, out=True)
def logsigmoid(input: Tensor) -> Tensor:
    """The logarithm of `sigmoid`, computed without underflow."""
    return _activate("logsigmoid", input, False).contiguous()  # as torch's is


@op(method=False)
def sigmoid(input: Tensor) -> Tensor:
    """1 / (1 + exp(-input))."""
    return input.sigmoid()


@op(method=False)
def tanh(input: Tensor) -> Tensor:
    """The hyperbolic tangent."""
    return input.tanh()


@op(method=False)
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`leaky_relu`, with one slope or a slope for each channel."""
    return wrap(_prelu(input, weight), input._order)


@recipe(tensors=2)
def _prelu(input: Tensor, weight: Tensor) -> Node:
    require_kind("prelu", common_dtype("prelu", input, weight), "f", NotImplementedError)
    channels = input.shape[1] if input.ndim > 1 else 1
    if weight.ndim > 1 or weight.numel() not in (1, channels):
        raise RuntimeError(f"prelu(): weight is {list(weight.shape)} for {channels} channels")
    column = (weight.numel(), *(1,) * (input.ndim - 2)) if weight.numel() != 1 else ()
    x, slopes = Term(widened(input)), Term(build.reshape(widened(weight), column))
    return f.where(x > 0, x, x * slopes).to(input.dtype).node


@op(method=False)
def glu(input: Tensor, dim: int = -1) -> Tensor:
    """The first half along `dim`, times the sigmoid of the second."""
    return wrap(_glu(input, dim), input._order)


@recipe(tensors=1)
def _glu(input: Tensor, dim: int) -> Node:
    require_kind("glu", input.dtype, "f", NotImplementedError)
    axis = normalize_dim("glu", dim, input.ndim)
    if not input.ndim or input.shape[axis] % 2:
        raise RuntimeError(f"glu(): dimension {dim} of {list(input.shape)} cannot be halved")
    x, half = widened(input), input.shape[axis] // 2
    value, gate = (Term(build.slice_axis(x, axis, start, half)) for start in (0, half))
    return (value * (1 / (1 + f.exp(-gate)))).to(input.dtype).node


@op(method=False)
def softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DType | None = None
) -> Tensor:
    """exp(input), scaled to sum to 1 along `dim`."""
    return rows.softmax(input, _class_dim(input, dim), dtype)


@op(method=False)
def log_softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DType | None = None
) -> Tensor:
    """The logarithm of `softmax`, computed without underflow."""
    return rows.log_softmax(input, _class_dim(input, dim), dtype)


@op(method=False)
def gumbel_softmax(
    logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1
) -> Tensor:
    """A draw from the softmax: one-hot if `hard`, and otherwise blurred by `tau`."""
    soft = ((logits - logits.new_empty(logits.shape).exponential_().log()) / tau).softmax(dim)
    return soft.new_zeros(soft.shape).scatter(dim, soft.argmax(dim, True), 1) if hard else soft


def _class_dim(input: Tensor, dim: int | None) -> int:
    """`dim`, or torch's guess at the dimension that holds the classes."""
    return int(input.ndim not in (0, 1, 3)) if dim is None else dim
