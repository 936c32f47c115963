"""Special functions that are formulas of the simpler ones."""

from math import inf, nan, pi, sqrt

from lazyt.codegen.math.coefficients import ERFINV
from lazyt.ir import dtypes
from lazyt.ir.graph import formula as f
from lazyt.ir.graph.formula import Term
from lazyt.ops.machinery.pointwise import Rule
from lazyt.ops.unary import define_unary

_erf, _erfc, _tan, _fma = map(f.scalar_op, ("erf", "erfc", "tan", "fma"))

_SHIFT = 10  # from here on, digamma's asymptotic series is as exact as float64
_BERNOULLI = [1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6]  # B2, B4, ...


def _erfinv(signed: Term) -> Term:
    y = abs(signed)
    t, ratio = 12 / (8 - f.log((1 - y) * (1 + y))) - 1, y.literal(0)
    for coefficient in reversed(ERFINV[8 * y.dtype.itemsize]):
        ratio = _fma(ratio, t, coefficient)
    x = y * ratio
    if y.dtype is dtypes.float64:  # one of Halley's steps cubes the error
        excess = f.where(y < 0.5, _erf(x) - y, (1 - y) - _erfc(x))
        x = x - excess / (f.exp(-(x * x)) * (2 / sqrt(pi)) + x * excess)
    return f.copysign(f.where(y == 1, inf, x), signed)


def _digamma(signed: Term) -> Term:
    x = f.where(signed < 0, 1 - signed, signed)
    far = x + _SHIFT
    square, series = 1 / (far * far), far.literal(0)
    for order, number in reversed(list(enumerate(_BERNOULLI, 1))):
        series = (series + number / (2 * order)) * square
    value = f.log(far) - 0.5 / far - series
    for step in reversed(range(1, _SHIFT)):
        value = value - 1 / (x + step)
    value, part = value - 1 / x, signed - f.rint(signed)
    reflected = f.where(part == 0, nan, value - pi / _tan(part * pi))
    return f.where(signed < 0, reflected, value)


erfinv = define_unary(
    Rule("erfinv", _erfinv, "f", to_float=True), "The inverse of `erf`.", out="casts"
)
digamma = define_unary(
    Rule("digamma", _digamma, "f", to_float=True), "The derivative of `lgamma`.", out="casts"
)
