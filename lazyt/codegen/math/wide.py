"""Arithmetic in about twice the precision: a double for float32, two doubles for float64."""

from collections.abc import Sequence
from typing import TypeAlias

from lazyt.codegen.math.floats import polynomial, product_and_error
from lazyt.codegen.value import Value, fma, is_infinite, where

_Operand: TypeAlias = "Wide | Value | float"


class Wide:
    """high + low. `high` is what plain doubles would give, so infinities survive in it.

    Without a `low` it is a plain double, and so are its sums and products.
    """

    def __init__(self, high: Value, low: Value | None = None) -> None:
        self.high = high
        self.low = low

    def like(self, high: Value | float, low: Value | float = 0.0) -> "Wide":
        """Another number in the same precision."""
        return Wide(self.high.like(high), None if self.low is None else self.high.like(low))

    def __add__(self, other: _Operand) -> "Wide":
        high, low = self._parts(other)
        total = self.high + high
        if self.low is None:
            return Wide(total)
        taken = total - self.high
        error = (self.high - (total - taken)) + (high - taken) + self.low
        return Wide(total, error if low is None else error + low)

    def __mul__(self, other: _Operand) -> "Wide":
        high, low = self._parts(other)
        if self.low is None:
            return Wide(self.high * high)
        product, error = product_and_error(self.high, high)
        error = fma(self.low, high, error)
        return Wide(product, error if low is None else fma(self.high, low, error))

    def __neg__(self) -> "Wide":
        return Wide(-self.high, None if self.low is None else -self.low)

    def replaced(self, condition: Value, other: "Wide") -> "Wide":
        """`other` where the condition holds."""
        high = where(condition, other.high, self.high)
        if self.low is None or other.low is None:
            return Wide(high)
        return Wide(high, where(condition, other.low, self.low))

    def polynomial(self, coefficients: Sequence[float], rests: Sequence[float]) -> "Wide":
        """`rests` are the low parts of the first coefficients, whose steps are taken wide."""
        if self.low is None:
            return Wide(polynomial(self.high, coefficients))
        result = self.like(polynomial(self.high, coefficients[len(rests) :]))
        for high, low in reversed(list(zip(coefficients, rests, strict=False))):
            result = result * self + self.like(high, low)
        return result

    def narrow(self) -> Value:
        """Rounded to the type that it was widened from."""
        if self.low is None:
            return self.high.convert("fptrunc", "float")
        return where(is_infinite(self.high), self.high, self.high + self.low)

    def _parts(self, other: _Operand) -> tuple[Value, Value | None]:
        return (other.high, other.low) if isinstance(other, Wide) else (self.high.like(other), None)


def widen(x: Value) -> Wide:
    return Wide(x.convert("fpext", "double")) if x.width == 32 else Wide(x, x.like(0))
