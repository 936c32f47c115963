"""sin, cos and tan. Each subtracts a multiple of pi, and takes a polynomial in what is left.

sin and cos go to the nearest zero, so that each needs one polynomial rather than a choice of two.
"""

import math

from lazyt.codegen.builder import PTR, Register, Type
from lazyt.codegen.math import coefficients
from lazyt.codegen.math.coefficients import COT, PI, SHORT_PI, SIN
from lazyt.codegen.math.floats import Whole, nearest, odd_series, polynomial
from lazyt.codegen.slow_path import patch
from lazyt.codegen.value import Value, at_least, at_most, flip_sign, fma, where

# Up to here, a few parts of pi are enough. By whether there is FMA, and the width.
_LIMITS = {(True, 32): 2.0**17, (True, 64): 2.0**40, (False, 32): 6400.0, (False, 64): 1.6e6}


def sin(x: Value) -> Value:
    return _sine(x, nearest(x, 1 / math.pi), phase=0)


def cos(x: Value) -> Value:
    size = abs(x)
    return _sine(size, nearest(fma(size, 1 / math.pi, 0.5), 1), phase=0.5)


def _sine(x: Value, n: Whole, phase: float) -> Value:
    """sin(x + phase * pi), given the nearest multiple of pi."""
    r = _reduce(x, n.value - phase if phase else n.value, 1)
    r = flip_sign(r, _last_bit_on_top(n.shifted))
    (r,) = patch([r], _is_huge(x), _reduce_for_sine, x, x.like(phase))
    return at_most(at_least(odd_series(r, r * r, SIN[x.width]), -1), 1)


def tan(x: Value) -> Value:
    n = nearest(x, 2 / math.pi)
    usual = _reduce(x, n.value, 0.5), _last_bit_on_top(n.shifted)
    r, parity = patch(usual, _is_huge(x), _reduce_for_tan, x)
    r_cot_r = polynomial(r * r, (1, *COT[x.width]))
    odd = parity.bits() < 0
    return where(odd, -r_cot_r, r) / where(odd, r, r_cot_r)


def _reduce(x: Value, multiple: Value, step: float) -> Value:
    """x - multiple * step * pi"""
    for part in (PI if x.target.has_fma else SHORT_PI)[x.width]:
        x = fma(multiple, -part * step, x)
    return x


def _is_huge(x: Value) -> Value:
    return abs(x) > _LIMITS[x.target.has_fma, x.width]


def _last_bit_on_top(x: Value) -> Value:
    return (x.bits() << x.width - 1).as_float()


def _reduce_for_sine(x: Value, phase: Value) -> list[Value]:
    shift = (phase > 0).convert("zext", "i192") << 190
    return [flip_sign(*_angle_and_parity(_over_pi(x, 0) + shift, x))]


def _reduce_for_tan(x: Value) -> list[Value]:
    doubled, parity = _angle_and_parity(_over_pi(x, 1), x)
    return [doubled * 0.5, parity]


def _over_pi(x: Value, doublings: int) -> Value:
    """|x| * 2**doublings / pi modulo 2, in fixed point with 191 bits after the point.

    This is Payne and Hanek's method: multiply by only those bits of 1 / pi that matter.
    """
    bits = abs(x).convert("fpext", "double").bits()
    mantissa = bits & (1 << 52) - 1 | 1 << 52
    position = (coefficients.INVERSE_PI_BITS - 191 + 1075 - doublings) - at_least(bits >> 52, 1023)
    window = _inverse_pi_from((position + 7) >> 3)  # a whole byte, for which the shift makes up
    return window * (mantissa << (-position & 7)).convert("zext", "i192")


def _angle_and_parity(ratio: Value, x: Value) -> tuple[Value, Value]:
    """The angle from the nearest multiple of pi, and a float that is negative if that is odd."""
    angle = ((ratio << 1) >> 64) * coefficients.PI_TIMES_2_TO_61
    r = _digits(angle >> 140, -49)
    for shift in (88, 36):
        r = r + _digits((angle >> shift) & (1 << 52) - 1, shift - 189)
    parity = ((ratio + (1 << 190)) >> 192 - x.width).convert("trunc", f"i{x.width}").as_float()
    return flip_sign(r.convert("fptrunc", x.element), x) + (x - x), parity  # infinity gives NaN


def _digits(integer: Value, exponent: int) -> Value:
    return integer.convert("trunc", "i64").convert("sitofp", "double") * 2.0**exponent


def _inverse_pi_from(byte: Value) -> Value:
    """192 bits of 1 / pi, counting bytes from its least significant end."""
    b = byte.builder
    table = bytes.fromhex(coefficients.INVERSE_PI)[::-1] + bytes(16)
    spelled = "".join(f"\\{value:02X}" for value in table)
    b.globals["inverse_pi"] = f'@inverse_pi = private constant [{len(table)} x i8] c"{spelled}"'
    place = b.offset(Register("@inverse_pi", PTR), "i8", byte.register)
    return Value(b, b.load(Type("i192"), place))
