"""lgamma. Its terms cancel around each of its zeros, so it works in twice the precision."""

import math

from lazyt.codegen.math import coefficients
from lazyt.codegen.math.floats import polynomial
from lazyt.codegen.math.logarithm import wide_log
from lazyt.codegen.math.wide import Wide, widen
from lazyt.codegen.rounding import round_even
from lazyt.codegen.slow_path import detour
from lazyt.codegen.value import Value, where

_LAST_STEP = 6  # arguments that round to more than this use Stirling's series


def lgamma(x: Value) -> Value:
    size = widen(abs(x))
    positive = _of_positive(size, x.width)

    def reflect(x: Value) -> list[Value]:
        """gamma(-y) gamma(y) = -pi / (y sin(pi y))"""
        t = size.like(abs(size.high - round_even(size.high)))
        sinc = (t * t).polynomial(coefficients.WIDE_SINC[x.width], coefficients.WIDE_SINC_RESTS[64])
        result = -(wide_log((sinc * (t * t) + 1) * t * size) + positive)
        return [where(t.high > 0, result.narrow(), math.inf)]

    # Nearer to zero, both sides are -log|x|.
    return detour([positive.narrow()], x < -(2.0**-70), reflect, x)[0]


def _of_positive(x: Wide, width: int) -> Wide:
    """Step to the interval around 2 by gamma(x + 1) = x gamma(x), or use Stirling's series."""
    y = x.high
    n = round_even(y)
    t = x.like(y - n)
    near_two = t.polynomial(coefficients.WIDE_LGAMMA[width], coefficients.WIDE_LGAMMA_RESTS[64]) * t
    steps = x.like(where(n > 2, y - 1, 1))
    for step in range(2, _LAST_STEP - 1):
        steps = steps * where(n > step + 1, y - step, 1)
    large = n > _LAST_STEP
    logarithm = wide_log(steps.replaced(large | n.equals(1), x).replaced(n < 1, (x + 1) * y))
    stepped = near_two + logarithm.replaced(n < 2, -logarithm)
    rest = polynomial(1 / y * (1 / y), coefficients.WIDE_STIRLING[width]) * (1 / y)
    stirling = (logarithm + -1) * (x + -0.5) + x.like(*coefficients.STIRLING_CONSTANT[64]) + rest
    return stepped.replaced(large, stirling)
