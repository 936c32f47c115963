"""Elementwise functions of one tensor."""

import builtins
import math
from collections.abc import Callable, Sequence

from lazyt.core.arguments import as_int
from lazyt.core.tensor import Tensor
from lazyt.ir import dtypes
from lazyt.ir.graph import formula as f
from lazyt.ir.graph.formula import Term
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.fast_paths import fast_unary
from lazyt.ops.machinery.pointwise import Rule, record
from lazyt.ops.machinery.promotion import value_range
from lazyt.ops.machinery.storing import Out

Formula = str | Callable[[Term], Term]
Unary = Callable[[Tensor], Tensor]


def define_unary(
    rule: Rule, doc: str, aliases: Sequence[str] = (), inplace: bool = True, out: Out = True
) -> Unary:
    """Register an op whose only argument is a tensor."""
    body = fast_unary(rule)
    body.__doc__ = doc
    return op(name=rule.name, inplace=inplace, out=out, aliases=aliases)(body)


def _math(name: str, doc: str, *aliases: str, formula: Formula = "", kinds: str = "fc") -> Unary:
    """A function whose result is floating-point, even for integers."""
    return define_unary(
        Rule(name, formula or name, kinds, to_float=True), doc, aliases, out="casts"
    )


def _rounding(name: str) -> Rule:
    rounded = f.scalar_op(name)
    return Rule(name, lambda x: rounded(x) if x.dtype.kind == "f" else x, "uif")


def _sign(x: Term) -> Term:
    if x.dtype.kind == "c":
        length = builtins.abs(x)
        return f.where(length == 0, 0, f.from_parts(f.real(x) / length, f.imag(x) / length))
    return x if x.dtype.kind == "b" else (x > 0).to(x.dtype) - (x < 0).to(x.dtype)


def _angle(x: Term) -> Term:
    if x.dtype.kind == "c":
        return f.atan2(f.imag(x), f.real(x))
    return f.where(x < 0, math.pi, f.where(f.isnan(x), x, 0))


def _sinc(x: Term) -> Term:
    angle = x * math.pi
    return f.where(x == 0, 1, f.sin(angle) / angle)


exp = _math("exp", "e to the power of each element.")
exp2 = _math("exp2", "2 to the power of each element.")
expm1 = _math("expm1", "`exp(input) - 1`, accurate near zero.")
log = _math("log", "The natural logarithm.")
log2 = _math("log2", "The logarithm to base 2.")
log10 = _math("log10", "The logarithm to base 10.")
log1p = _math("log1p", "`log(1 + input)`, accurate near zero.")
sqrt = _math("sqrt", "The square root.")
rsqrt = _math("rsqrt", "`1 / sqrt(input)`.", formula=lambda x: 1 / f.sqrt(x))
reciprocal = _math("reciprocal", "`1 / input`.", formula=lambda x: 1 / x)
sigmoid = _math("sigmoid", "`1 / (1 + exp(-input))`.", formula=lambda x: 1 / (1 + f.exp(-x)))
sin = _math("sin", "The sine, of radians.")
cos = _math("cos", "The cosine, of radians.")
tan = _math("tan", "The tangent, of radians.")
sinh = _math("sinh", "The hyperbolic sine.")
cosh = _math("cosh", "The hyperbolic cosine.")
tanh = _math("tanh", "The hyperbolic tangent.")
asin = arcsin = _math("asin", "The inverse sine.", "arcsin")
acos = arccos = _math("acos", "The inverse cosine.", "arccos")
atan = arctan = _math("atan", "The inverse tangent.", "arctan")
asinh = arcsinh = _math("asinh", "The inverse hyperbolic sine.", "arcsinh")
acosh = arccosh = _math("acosh", "The inverse hyperbolic cosine.", "arccosh")
atanh = arctanh = _math("atanh", "The inverse hyperbolic tangent.", "arctanh")
sinc = _math("sinc", "`sin(pi * input) / (pi * input)`, and 1 at zero.", formula=_sinc)
erf = _math("erf", "The error function.", kinds="f")
erfc = _math("erfc", "`1 - erf(input)`, accurate for large arguments.", kinds="f")
lgamma = _math("lgamma", "The logarithm of the gamma function's magnitude.", kinds="f")
deg2rad = _math("deg2rad", "Degrees to radians.", formula=lambda x: x * (math.pi / 180), kinds="f")
rad2deg = _math("rad2deg", "Radians to degrees.", formula=lambda x: x * (180 / math.pi), kinds="f")

neg = negative = define_unary(Rule("neg", "neg", "uifc"), "`-input`.", ["negative"])
abs = absolute = define_unary(
    Rule("abs", "abs", "uifc"), "The magnitude.", ["absolute"], out="casts"
)
sign = define_unary(Rule("sign", _sign, "buif"), "-1, 0 or 1. NaN gives 0.")
sgn = define_unary(
    Rule("sgn", _sign), "`sign`, which for a complex number is `input / abs(input)`."
)
floor = define_unary(_rounding("floor"), "The nearest integer that is not greater.")
ceil = define_unary(_rounding("ceil"), "The nearest integer that is not less.")
trunc = fix = define_unary(_rounding("trunc"), "The nearest integer towards zero.", ["fix"])
frac = define_unary(Rule("frac", lambda x: x - f.trunc(x), "f"), "`input - trunc(input)`.")
bitwise_not = define_unary(Rule("bitwise_not", "not", "bui"), "Each bit inverted.")
relu = define_unary(
    Rule("relu", lambda x: f.maximum(x, 0), "uif"), "Negative elements become zero.", out=False
)
angle = define_unary(
    Rule("angle", _angle, to_float=True), "The phase, in radians.", inplace=False, out="casts"
)


@op()
def positive(input: Tensor) -> Tensor:
    """`input` itself."""
    if input.dtype is dtypes.bool_:
        raise RuntimeError("positive: the `+` operator is not supported on a bool tensor")
    return input


_round_to_whole = fast_unary(_rounding("round"))


@op(inplace=True, out=True)
def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    """The nearest multiple of `10 ** -decimals`. Ties go to even."""
    decimals = as_int("round", decimals, "decimals")
    if decimals == 0:
        return _round_to_whole(input)

    def formula(x: Term) -> Term:
        digits = max(decimals, -decimals)
        scale = x.const(10.0**digits if digits <= 308 else math.inf)
        return f.rint(x * scale) / scale if decimals > 0 else f.rint(x / scale) * scale

    return record(Rule("round", formula, "f"), input)


@op(inplace=True, out=True)
def nan_to_num(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """Replace NaN and the infinities, the latter by default with the dtype's finite extremes."""
    lowest, highest = value_range(input.dtype)

    def formula(x: Term) -> Term:
        if x.dtype.kind == "c":
            return f.from_parts(formula(f.real(x)), formula(f.imag(x)))
        if x.dtype.kind != "f":
            return x
        result = f.where(f.isnan(x), x.const(0.0 if nan is None else nan), x)
        result = f.where(x == math.inf, x.const(highest if posinf is None else posinf), result)
        return f.where(x == -math.inf, x.const(lowest if neginf is None else neginf), result)

    return record(Rule("nan_to_num", formula), input)


@op(inplace=True, out="casts")
def logit(input: Tensor, eps: float | None = None) -> Tensor:
    """`log(input / (1 - input))`, after clamping to `[eps, 1 - eps]` if `eps` is given."""

    def formula(x: Term) -> Term:
        if eps is not None and eps >= 0:
            low = x.const(eps)
            x = f.where(x < low, low, f.minimum(x, 1 - low))
        return f.log(x / (1 - x))

    return record(Rule("logit", formula, "f", to_float=True), input)


@op(inplace=True, out="casts")
def mvlgamma(input: Tensor, p: int) -> Tensor:
    """The logarithm of the multivariate gamma function of dimension `p`."""
    p = as_int("mvlgamma", p, "p")
    if p < 1:
        raise RuntimeError(f"mvlgamma: p has to be greater than or equal to 1, but is {p}")
    if input.dtype is dtypes.bool_:
        raise RuntimeError("mvlgamma: the input may not be a bool tensor")

    def formula(x: Term) -> Term:
        total = sum((f.lgamma(x - i / 2) for i in range(1, p)), f.lgamma(x))
        return total + p * (p - 1) / 4 * math.log(math.pi)

    return record(Rule("mvlgamma", formula, "f", to_float=True), input)
