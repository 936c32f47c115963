"""Elementwise ops on zeros, infinities, NaN and each dtype's extremes, which op_db seldom draws."""

import math

import pytest
import torch

import lazyt

UNARY = (
    "abs neg sign sgn floor ceil trunc round frac relu angle reciprocal square sqrt rsqrt sigmoid "
    "logit sinc nan_to_num signbit isfinite isnan isposinf logical_not bitwise_not deg2rad"
)
BINARY = (
    "add sub mul div floor_divide remainder fmod pow maximum fmin copysign hypot atan2 logaddexp "
    "xlogy heaviside isclose lt eq logical_xor bitwise_left_shift bitwise_right_shift clamp_min"
)
WITH_SCALARS = "add mul div floor_divide remainder pow __rsub__ __rtruediv__ __rpow__ le"
SCALARS = [0, 1, 2, 3, -2, 0.5, -0.5, -1.5, 0.1]
DTYPES = ["uint8", "int32", "float16", "bfloat16", "float32"]

pytestmark = pytest.mark.parametrize("dtype", DTYPES)


def values(library, dtype, divisor=False):
    kind = getattr(library, dtype)
    if kind.is_floating_point:
        limits = library.finfo(kind)
        sizes = [0.0, limits.tiny, 0.5, 1.0, 2.5, 7.0, limits.max / 4, math.inf]
        numbers = [math.nan, *sizes, *[-size for size in sizes]]
    else:
        limits = library.iinfo(kind)
        numbers = [n for n in (0, 1, 2, 7, 33, -2, -7, limits.max) if n >= limits.min]
        numbers = [n for n in numbers if n or not divisor]
    tensor = library.tensor(numbers, dtype=kind)
    # A stride selects torch's scalar loops. Its vector fmod gives NaN where the quotient overflows.
    return tensor.repeat_interleave(2)[::2] if library is torch else tensor


def assert_agrees(call):
    try:
        expected = call(torch)
    except RuntimeError:
        with pytest.raises(RuntimeError):
            call(lazyt).realize()
        return
    result = call(lazyt)
    assert repr(result.dtype).replace("lazyt", "torch") == repr(expected.dtype)
    actual = torch.tensor(result.tolist(), dtype=expected.dtype)
    torch.testing.assert_close(actual, expected, equal_nan=True)


@pytest.mark.parametrize("name", UNARY.split())
def test_unary(name, dtype):
    assert_agrees(lambda library: getattr(library, name)(values(library, dtype)))


@pytest.mark.parametrize("name", BINARY.split())
def test_binary(name, dtype):
    def call(library):
        rows, columns = values(library, dtype), values(library, dtype, divisor=True)
        return getattr(library, name)(rows[:, None], columns)

    assert_agrees(call)


@pytest.mark.parametrize("name", WITH_SCALARS.split())
def test_with_a_scalar(name, dtype):
    for scalar in SCALARS:
        assert_agrees(lambda library, s=scalar: getattr(values(library, dtype), name)(s))
