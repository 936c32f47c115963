"""log and its relatives. Each writes x as 2**e * m, with m between sqrt(1/2) and sqrt(2)."""

import math

from lazyt.codegen.math.coefficients import ATANH, LN2, LOG, LOG10_2, WIDE_ATANH
from lazyt.codegen.math.exponential import LOG2_E, exp
from lazyt.codegen.math.floats import format_of, polynomial, product_and_error
from lazyt.codegen.math.wide import Wide
from lazyt.codegen.slow_path import detour
from lazyt.codegen.value import Value, copysign, fma, sqrt, where

_HUGE = 2.0**30  # from here on, x**2 + 1 is x**2


def log(x: Value) -> Value:
    e, m = decompose(x)
    if x.target.has_fma:
        return fma(e, math.log(2), _log_near_one(m))
    high, low = LN2[x.width]
    return e * high + (e * low + _log_near_one(m))


def log2(x: Value) -> Value:
    e, m = decompose(x)
    return fma(_log_near_one(m), LOG2_E, e)


def log10(x: Value) -> Value:
    e, m = decompose(x)
    high, low = LOG10_2[x.width]  # in two parts, so that powers of ten come out whole
    return fma(e, high, fma(_log_near_one(m), math.log10(math.e), e * low))


def log1p(x: Value) -> Value:
    """log(1 + x), corrected to first order for what that sum loses."""
    total = 1 + x
    lost = x - (total - 1)
    corrected = log(total) + where(lost.compare("one", 0), lost / total, 0)
    return where(x.equals(0), x, corrected)


def asinh(x: Value) -> Value:
    size = abs(x)
    return copysign(_log1p_or_doubled(size + x * x / (1 + sqrt(fma(x, x, 1))), size), x)


def acosh(x: Value) -> Value:
    excess = where(x < 1, math.nan, x - 1)
    return _log1p_or_doubled(excess + sqrt(fma(excess, excess, excess + excess)), x)


def _log1p_or_doubled(argument: Value, x: Value) -> Value:
    """log1p(argument), or log(2 x) where x is so large that the argument may have overflowed."""
    huge = x > _HUGE
    return log1p(where(huge, x - 1, argument)) + where(huge, x.like(math.log(2)), 0)


def atanh(x: Value) -> Value:
    size = abs(x)
    return copysign(0.5 * log1p((size + size) / (1 - size)), x)


def logaddexp(a: Value, b: Value) -> Value:
    gap = where(a.equals(b), 0, abs(a - b))  # equal infinities have no gap
    return where(a > b, a, b) + log1p(exp(-gap))


def decompose(x: Value) -> tuple[Value, Value]:
    """e and m. Where log(x) is not finite, e is log(x)."""
    smallest = x.like(format_of(x).smallest_normal).bits()
    unusual = (x.bits() - smallest).compare("uge", x.like(math.inf).bits() - smallest)
    e, m = detour(_decompose_normal(x), unusual, _decompose_unusual, x)
    return e, m


def _decompose_normal(x: Value) -> tuple[Value, Value]:
    fraction, bias = format_of(x)
    start = x.like(math.sqrt(0.5)).bits()
    m = (((x.bits() - start) & (1 << fraction) - 1) + start).as_float()
    if x.width == 32 or x.target.has_int64_casts:
        return ((x.bits() - start) >> fraction).convert("sitofp", x.element), m
    biased = (x.bits() + (x.like(1).bits() - start)).shift_in_zeros(fraction)
    return (biased | x.like(2.0**52).bits()).as_float() - (2.0**52 + bias), m


def _decompose_unusual(x: Value) -> tuple[Value, Value]:
    e, m = _decompose_normal(x * 2.0**60)
    limit = where(x.equals(0), -math.inf, where(x < 0, math.nan, x))
    return where((x > 0) & (x < 1), e - 60, limit), m


def _log_near_one(m: Value) -> Value:
    f = m - 1
    if m.width == 32:
        return fma(f * f, polynomial(f, LOG[32]), f)
    s = f / (m + 1)  # log(m) = 2 atanh(s), and 2 s = f - s f
    doubled = [2 * coefficient for coefficient in ATANH[64]]
    return fma(s, fma(s * s, polynomial(s * s, doubled), -f), f)


def wide_log(x: Wide) -> Wide:
    """Good to about 64 bits."""
    e, m = decompose(x.high)
    if x.low is None:
        return Wide(fma(e, math.log(2), _log_near_one(m)))
    f, divisor = m - 1, m + 1
    s = f / divisor
    product, error = product_and_error(s, divisor)
    residual = fma(-s, m - (divisor - 1), f - product - error)
    doubled = Wide(s + s, fma(-s, residual, residual))  # 2 / divisor is 1 - s
    square = doubled * doubled
    twelfth = x.like(1 / 12, 2.0**-54 / 12)
    factor = twelfth + polynomial(s * s, WIDE_ATANH[64]) * (s * s * 0.25)
    high, low = LN2[64]
    return Wide(e * high, fma(e, low, x.low / x.high)) + (doubled + doubled * square * factor)
