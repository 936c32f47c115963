"""What the math functions share: the layout of floats, polynomials, and powers of two."""

from collections.abc import Sequence
from typing import NamedTuple

from lazyt.codegen.builder import Register, Type, constant
from lazyt.codegen.value import Value, fma


class Format(NamedTuple):
    fraction: int  # bits after the point
    bias: int  # of the exponent

    @property
    def smallest_normal(self) -> float:
        return 2.0 ** (1 - self.bias)

    @property
    def shifter(self) -> float:
        """Adding it rounds to a whole number, which is then in the sum's low bits."""
        return 1.5 * 2**self.fraction


def format_of(x: Value) -> Format:
    return Format(23, 127) if x.width == 32 else Format(52, 1023)


def polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """By Horner's rule. A long one's small terms form two chains, which halves their latency."""
    if len(coefficients) > 9:
        head, rest = coefficients[:2], coefficients[2:]
        result = fma(_horner(x * x, rest[1::2]), x, _horner(x * x, rest[::2]))
        return fma(fma(result, x, head[1]), x, head[0])
    return _horner(x, coefficients)


def _horner(x: Value, coefficients: Sequence[float]) -> Value:
    result = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        result = fma(result, x, coefficient)
    return result


def odd_series(x: Value, square: Value, coefficients: Sequence[float]) -> Value:
    """x + x**3 P(x**2). If P is negative, adding 0.0 to the cube lets -0.0 keep its sign."""
    return fma(fma(x, square, 0.0), polynomial(square, coefficients), x)


class Whole(NamedTuple):
    """A whole number n, both as a float and, with an offset, in the low bits of `shifted`."""

    value: Value
    shifted: Value

    def power_of_two(self) -> Value:
        """The float whose exponent field is n + offset."""
        return (self.shifted.bits() << format_of(self.value).fraction).as_float()


def nearest(x: Value, factor: float, offset: int = 0) -> Whole:
    """The whole number nearest to x * factor."""
    shifter = format_of(x).shifter + offset
    shifted = x + shifter if factor == 1 else fma(x, factor, shifter)
    return Whole(shifted - shifter, shifted)


def exponent_near(x: Value, factor: float) -> Whole:
    """`nearest`, with the offset that `scale` needs."""
    return nearest(x, factor, 2 * format_of(x).bias)


def scale(x: Value, exponent: Whole) -> Value:
    """x * 2**exponent, for x near 1. Two factors reach subnormals and infinity, rounding once."""
    if x.target.name == "avx512" and x.lanes * x.width >= 512:
        return _scale_avx512(x, exponent.value)
    first = (exponent.shifted.bits().shift_in_zeros(1)) << format_of(x).fraction
    second = exponent.power_of_two().bits() - first
    return x * first.as_float() * second.as_float()


def _scale_avx512(x: Value, exponent: Value) -> Value:
    b, lanes = x.builder, 512 // x.width
    name = f"llvm.x86.avx512.mask.scalef.{'ps' if x.width == 32 else 'pd'}.512"
    every_lane, current_rounding = constant(-1, Type(f"i{lanes}")), constant(4, Type("i32"))
    parts: list[Register] = []
    for start in range(0, x.lanes, lanes):
        picks = range(start, start + lanes)
        part, power = (b.shuffle(v.register, v.register, picks) for v in (x, exponent))
        parts.append(b.call(part.type, name, part, power, part, every_lane, current_rounding))
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [b.shuffle(low, high, range(2 * low.type.lanes)) for low, high in pairs]
    return Value(b, parts[0])


def split(x: Value) -> tuple[Value, Value]:
    """`x` as the sum of the upper and lower halves of its mantissa."""
    high = (x.bits() & -1 << (format_of(x).fraction + 2) // 2).as_float()
    return high, x - high


def product_and_error(a: Value, b: Value) -> tuple[Value, Value]:
    """a * b, and what rounding took from it."""
    product = a * b
    if a.target.has_fma:
        return product, fma(a, b, -product)
    (a_high, a_low), (b_high, b_low) = split(a), split(b)
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
