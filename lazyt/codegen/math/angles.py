"""The inverse trigonometric functions."""

import math

from lazyt.codegen.math.coefficients import ASIN, ATAN
from lazyt.codegen.math.floats import format_of, odd_series
from lazyt.codegen.value import Value, at_least, at_most, flip_sign, fma, sqrt, where


def asin(x: Value) -> Value:
    steep, angle = _small_arcsine(x)
    return flip_sign(where(steep, fma(angle, -2, math.pi / 2), angle), x)


def acos(x: Value) -> Value:
    steep, angle = _small_arcsine(x)
    near_end = where(x < 0, fma(angle, -2, math.pi), angle + angle)
    return where(steep, near_end, math.pi / 2 - flip_sign(angle, x))


def _small_arcsine(x: Value) -> tuple[Value, Value]:
    """Whether |x| > 1/2, and then acos(|x|) / 2, or otherwise asin(|x|)."""
    size = abs(x)
    steep = size > 0.5
    square = where(steep, fma(size, -0.5, 0.5), x * x)
    return steep, odd_series(where(steep, sqrt(square), size), square, ASIN[x.width])


def atan(x: Value) -> Value:
    size = abs(x)
    return flip_sign(_first_quadrant(at_most(size, 1) / at_least(size, 1), size > 1), x)


def atan2(y: Value, x: Value) -> Value:
    fraction, bias = format_of(x)
    rise, run = abs(y), abs(x)
    smaller = at_most(rise, run)  # a NaN in y lands here, and one in x below
    larger = at_least(at_least(run, rise), 2.0 ** (1 - bias - fraction))  # 0 / 0 is 0
    slope = where(smaller.equals(larger), 1, smaller / larger)  # inf / inf is 1
    angle = _first_quadrant(slope, rise > run)
    return flip_sign(where(x.bits() < 0, math.pi - angle, angle), y)


def _first_quadrant(slope: Value, inverted: Value) -> Value:
    angle = odd_series(slope, slope * slope, ATAN[slope.width])
    return where(inverted, math.pi / 2 - angle, angle)
