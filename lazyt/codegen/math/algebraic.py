"""hypot and fmod."""

import math

from lazyt.codegen.builder import I64, Variable, constant
from lazyt.codegen.math.floats import format_of, split
from lazyt.codegen.rounding import trunc
from lazyt.codegen.slow_path import patch
from lazyt.codegen.value import Value, at_least, at_most, copysign, fma, is_infinite, sqrt, where


def hypot(x: Value, y: Value) -> Value:
    """In units of a power of two near the larger side, so that no square overflows."""
    fraction, bias = form = format_of(x)
    larger = at_most(at_least(at_least(abs(x), abs(y)), form.smallest_normal), 2.0 ** (bias - 1))
    unit = larger.bits() & -1 << fraction
    inverse = ((2 * bias << fraction) - unit).as_float()
    a, b = x * inverse, y * inverse
    return where(is_infinite(x) | is_infinite(y), math.inf, sqrt(a * a + b * b) * unit.as_float())


def fmod(x: Value, y: Value) -> Value:
    """Exact. A short quotient is at most one too large, and its product can be had exactly."""
    a, b = abs(x), abs(y)
    quotient = trunc(a / b)
    digits = format_of(x).fraction
    if x.target.has_fma:
        rest = fma(-quotient, b, a)
    else:
        high, low = split(b)
        rest, digits = a - quotient * high - quotient * low, digits // 2
    rest = where(a < b, a, where(rest < 0, rest + b, rest))
    return copysign(patch([rest], quotient >= 2.0**digits, _long_fmod, a, b)[0], x)


def _long_fmod(a: Value, b: Value) -> list[Value]:
    """Long division of the mantissas, as many bits at a time as an int64 has to spare."""
    fraction = format_of(a).fraction
    stride = 63 - fraction

    def unpack(x: Value) -> tuple[Value, Value]:
        bits = x.bits().convert("zext", "i64")
        exponent = at_least(bits >> fraction, 1)
        return bits - ((exponent - 1) << fraction), exponent

    (dividend, high), (divisor, low) = unpack(a), unpack(b)
    builder, gap = a.builder, high - low
    rest = Variable(dividend.register)
    with builder.loop(constant(0, I64), (gap + 1).register, stride, [rest]) as done:
        shifted = Value(builder, rest.value) << at_most(gap - Value(builder, done), stride)
        rest.value = shifted.binary("urem", at_least(divisor, 1)).register
    mantissa = Value(builder, rest.value).convert("sitofp", a.element) * 2.0**-fraction
    result = mantissa * (low << fraction).convert("trunc", f"i{a.width}").as_float()
    return [where(is_infinite(a) | b.equals(0), math.nan, result)]
