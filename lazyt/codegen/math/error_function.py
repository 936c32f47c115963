"""erf and erfc."""

from lazyt.codegen.math.coefficients import ERF, ERF_ODDS, ERF_ROOT, ERFC, EXP, LN2
from lazyt.codegen.math.exponential import LOG2_E, expm1
from lazyt.codegen.math.floats import exponent_near, polynomial, product_and_error, scale
from lazyt.codegen.value import Value, at_most, flip_sign, fma, where

_ERF_IS_ONE = {32: 3.93, 64: 5.93}
_ERFC_IS_ZERO = {32: 10.3, 64: 27.5}


def erf(x: Value) -> Value:
    """By formulas whose rounding errors fade as erf nears 1."""
    size = at_most(abs(x), _ERF_IS_ONE[x.width])
    if x.width == 64 or not x.target.has_fma:
        return flip_sign(-expm1(-fma(size, polynomial(size, ERF[x.width]), size)), x)
    # A fraction for the odds erf / erfc is shorter, and only just accurate enough.
    inside = fma(size * size, polynomial(size, ERF_ODDS[32]), size)
    root = polynomial(size, ERF_ROOT[32])
    return flip_sign(inside / fma(root, root, inside), x)


def erfc(x: Value) -> Value:
    """v / 2 * exp(t + P(t) - x**2), with v = 2 / (2 + |x|) and t = v - 1/2."""
    size = at_most(abs(x), _ERFC_IS_ZERO[x.width])
    v = 2 / (2 + size)
    t = v - 0.5
    product, error = product_and_error(v, size * 0.5)
    v_error = (0.5 - product) - t - error  # relative
    square, square_error = product_and_error(size, size)
    rest = polynomial(t, ERFC[x.width]) + fma(v_error, fma(v, 1.25, 1), -square_error)
    n = exponent_near(t + rest - square, LOG2_E)
    high, low = LN2[x.width]
    r = (fma(n.value, -high, -square) + t) + fma(n.value, -low, rest)
    growth = fma(r * r, polynomial(r, EXP[x.width]), r)
    result = scale(fma(v * 0.5, growth, v * 0.5), n)
    return where(x < 0, 2 - result, where(x.equals(0), 1, result))
