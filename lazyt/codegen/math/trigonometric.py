"""sin, cos and tan. Each subtracts a multiple of pi, and takes a polynomial in what is left.

sin and cos go to the nearest zero, so that each needs one polynomial rather than a choice of two.
"""

import math

from lazyt.codegen.builder import PTR, Register, Type
from lazyt.codegen.math import coefficients
from lazyt.codegen.math.coefficients import COT, PI, SHORT_PI, SIN
from lazyt.codegen.math.floats import format_of, nearest, polynomial
from lazyt.codegen.slow_path import patch
from lazyt.codegen.value import Value, at_least, at_most, flip_sign, fma, where

# Up to here, a few parts of pi are enough. By whether there is FMA, and the width.
_LIMITS = {(True, 32): 2.0**17, (True, 64): 2.0**40, (False, 32): 6400.0, (False, 64): 1.6e6}


def sin(x: Value) -> Value:
    n = nearest(x, 1 / math.pi)
    return _sine(*_reduce(x, n.value, n.shifted, step=1, phase=0))


def cos(x: Value) -> Value:
    size = abs(x)
    n = nearest(fma(size, 1 / math.pi, 0.5), 1)
    return _sine(*_reduce(size, n.value - 0.5, n.shifted, step=1, phase=0.5))


def tan(x: Value) -> Value:
    n = nearest(x, 2 / math.pi)
    r, shifted = _reduce(x, n.value, n.shifted, step=0.5, phase=0)
    r_cot_r = polynomial(r * r, (1, *COT[x.width]))
    odd = (shifted.bits() << x.width - 1) < 0
    return where(odd, -r_cot_r, r) / where(odd, r, r_cot_r)


def _sine(r: Value, shifted: Value) -> Value:
    result = r * polynomial(r * r, (1, *SIN[r.width]))
    return flip_sign(at_most(at_least(result, -1), 1), shifted.bits() << r.width - 1)


def _reduce(x: Value, multiple: Value, shifted: Value, step: float, phase: float) -> list[Value]:
    """r with x + phase * pi = n * step * pi + r, and a float whose last bit is that of n."""
    r = x
    for part in (PI if x.target.has_fma else SHORT_PI)[x.width]:
        r = fma(multiple, -part * step, r)
    huge = abs(x) > _LIMITS[x.target.has_fma, x.width]
    return patch([r, shifted], huge, _reduce_huge, x, x.like(step), x.like(phase))


def _reduce_huge(x: Value, step: Value, phase: Value) -> list[Value]:
    """Payne and Hanek's method: multiply by only those bits of 1 / pi that matter modulo 2."""
    bits = abs(x).convert("fpext", "double").bits()
    mantissa = bits & (1 << 52) - 1 | 1 << 52
    exponent = at_least(bits >> 52, 1023) - 1075 + (step < 1).convert("zext", "i64")
    # Fixed point, with 191 bits after the point. The table is read at a whole byte.
    position = coefficients.INVERSE_PI_BITS - 191 - exponent
    window = _inverse_pi_from((position + 7) >> 3)
    steps = window * (mantissa << (-position & 7)).convert("zext", "i192")
    steps = steps + ((phase > 0).convert("zext", "i192") << 190)
    odd = ((steps + (1 << 190)) < 0).convert("zext", f"i{x.width}")
    angle = ((steps << 1) >> 64) * coefficients.PI_TIMES_2_TO_61
    r = _digits(angle >> 140, -49)
    for shift in (88, 36):
        r = r + _digits((angle >> shift) & (1 << 52) - 1, shift - 189)
    r = flip_sign(r.convert("fptrunc", x.element) * step, x) + (x - x)
    return [r, (odd | x.like(format_of(x).shifter).bits()).as_float()]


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
