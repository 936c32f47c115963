"""Rounding floats to whole numbers, with or without an instruction for it."""

from lazyt.codegen.value import Value, copysign, where


def round_even(x: Value) -> Value:
    if x.target.has_rounding:
        return x.intrinsic("roundeven")
    whole = 2.0 ** (23 if x.width == 32 else 52)  # from here on, floats have no fraction
    return where(abs(x) < whole, copysign((abs(x) + whole) - whole, x), x)


def floor(x: Value) -> Value:
    if x.target.has_rounding:
        return x.intrinsic("floor")
    nearest = round_even(x)
    return where(nearest > x, nearest - 1, nearest)


def ceil(x: Value) -> Value:
    return x.intrinsic("ceil") if x.target.has_rounding else -floor(-x)


def trunc(x: Value) -> Value:
    return x.intrinsic("trunc") if x.target.has_rounding else copysign(floor(abs(x)), x)
