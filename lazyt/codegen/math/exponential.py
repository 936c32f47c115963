"""exp and its relatives. Each writes x as n log(2) + r, and takes a polynomial in the small r."""

import math

from lazyt.codegen.math.coefficients import COTH, EXP, EXP2, LN2
from lazyt.codegen.math.floats import exponent_near, format_of, nearest, polynomial, scale
from lazyt.codegen.value import Value, at_least, at_most, copysign, flip_sign, fma, where

LOG2_E = 1 / math.log(2)


def exp(x: Value) -> Value:
    x = clamp_exponent(x, math.log(2))
    n = exponent_near(x, LOG2_E)
    return scale(polynomial(_reduce(x, n.value), (1, 1, *EXP[x.width])), n)


def decay(x: Value) -> Value:
    """exp(x) for x <= 0, in fewer steps. Its error is small beside 1, and it has no subnormals."""
    bias = format_of(x).bias
    x = at_least(x, -bias * math.log(2))  # where the power of two is 0
    n = nearest(x, LOG2_E, bias)
    r = fma(n.value, -math.log(2), x) if x.target.has_fma else _reduce(x, n.value)
    return polynomial(r, (1, 1, *EXP[x.width])) * n.power_of_two()


def exp2(x: Value) -> Value:
    x = clamp_exponent(x, 1)
    n = exponent_near(x, 1)
    return scale(polynomial(x - n.value, (1, *EXP2[x.width])), n)


def expm1(x: Value) -> Value:
    """2**n expm1(r) + (2**n - 1), at half size so that 2**n cannot overflow."""
    bias = format_of(x).bias
    clamped = at_most(at_least(x, -40), (bias + 1.25) * math.log(2))
    n = nearest(clamped, LOG2_E, bias - 1)
    r = _reduce(clamped, n.value)
    half = n.power_of_two()
    result = fma(half, fma(r * r, polynomial(r, EXP[x.width]), r), half - 0.5)
    return where(_is_tiny(x), x, result + result)


def sinh(x: Value) -> Value:
    difference, total, cosh_rest, sinh_r = _hyperbolic_parts(x)
    size = 4 * (difference + fma(total, sinh_r, difference * cosh_rest))
    return where(_is_tiny(x), x, copysign(size, x))


def cosh(x: Value) -> Value:
    difference, total, cosh_rest, sinh_r = _hyperbolic_parts(x)
    return 4 * (total + fma(difference, sinh_r, total * cosh_rest))


def _hyperbolic_parts(x: Value) -> tuple[Value, Value, Value, Value]:
    """A quarter of sinh and of cosh at n log(2), then cosh(r) - 1 and sinh(r)."""
    fraction, bias = format_of(x)
    size = at_most(abs(x), (bias + 2.25) * math.log(2))
    n = nearest(size, LOG2_E, bias - 3)
    r = _reduce(size, n.value)
    rising = n.power_of_two()
    falling = ((2 * (bias - 3) << fraction) - at_most(rising, 2.0**60).bits()).as_float()
    even, odd = (polynomial(r * r, EXP[x.width][start::2]) for start in (0, 1))
    return rising - falling, rising + falling, r * r * even, fma(r * r * r, odd, r)


def tanh(x: Value) -> Value:
    """With |x| = n log(2) / 2 + r and c = r coth(r), exp(2 |x|) is 2**n (c + r) / (c - r).

    The series of c is very short, and tanh's own division serves for this one too.
    """
    size = at_most(abs(x), 20)
    n = nearest(size, 2 * LOG2_E, format_of(x).bias - 1)
    # With FMA one part of log(2) is enough: tanh flattens faster than the error grows.
    r = fma(n.value, -math.log(2) / 2, size) if x.target.has_fma else _reduce(size, n.value * 0.5)
    c = polynomial(r * r, (1, *COTH[x.width]))
    growth = n.power_of_two() - 0.5
    return flip_sign(fma(growth, c + r, r) / fma(growth, c + r, c), x)


def clamp_exponent(x: Value, unit: float) -> Value:
    """Into a range at whose ends 2**(x / unit) is already zero and infinite."""
    limit = (format_of(x).bias + 80) * unit
    return at_most(at_least(x, -limit), limit)


def _reduce(x: Value, n: Value) -> Value:
    high, low = LN2[x.width]
    return fma(n, -low, fma(n, -high, x))


def _is_tiny(x: Value) -> Value:
    return abs(x) < 2.0**-60
