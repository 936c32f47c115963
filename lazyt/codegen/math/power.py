"""pow, as exp(y log |x|). The exponential magnifies errors, so the product is taken wide."""

import math

from lazyt.codegen.math.coefficients import LN2, WIDE_ATANH, WIDE_EXP
from lazyt.codegen.math.exponential import LOG2_E, clamp_exponent
from lazyt.codegen.math.floats import exponent_near, nearest, polynomial, scale
from lazyt.codegen.math.logarithm import decompose, wide_log
from lazyt.codegen.math.wide import widen
from lazyt.codegen.rounding import round_even
from lazyt.codegen.value import Value, at_least, at_most, flip_sign, fma, where


def power(x: Value, y: Value) -> Value:
    size = (_power32 if x.width == 32 else _power64)(abs(x), y)
    size = where(y.equals(0) | abs(x).equals(1), 1, size)
    whole = round_even(y).equals(y)
    odd = whole & round_even(y * 0.5).differs(y * 0.5) & (abs(y) >= 1)
    undefined = (x < 0) & (x > -math.inf) & ~whole
    return where(undefined, math.nan, flip_sign(size, where(odd, x, 0)))


def _power32(x: Value, y: Value) -> Value:
    e, m = decompose(x)
    e, m, y = (value.convert("fpext", "double") for value in (e, m, y))
    s = (m - 1) / (m + 1)
    doubled = [2 * coefficient for coefficient in (1, 1 / 3, *WIDE_ATANH[32])]
    exponent = y * fma(s, polynomial(s * s, doubled), e * math.log(2))
    exponent = at_most(at_least(exponent, -200), 200)
    n = nearest(exponent, LOG2_E, 1023)
    r = fma(n.value, -math.log(2), exponent)
    return (polynomial(r, (1, 1, *WIDE_EXP[32])) * n.power_of_two()).convert("fptrunc", "float")


def _power64(x: Value, y: Value) -> Value:
    exponent = wide_log(widen(x)) * y
    assert exponent.low is not None
    high = clamp_exponent(exponent.high, math.log(2))
    low = where(high.equals(exponent.high), exponent.low, 0)
    n = exponent_near(high, LOG2_E)
    coarse, fine = fma(n.value, -LN2[64][0], high), fma(n.value, -LN2[64][1], low)
    r = coarse + fine
    rest = fma(r * r, polynomial(r, WIDE_EXP[64]), fine)
    return scale(1 + (coarse + rest), n)
