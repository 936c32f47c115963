import numpy as np
import pytest

import lazyt as lt


def vector(dtype):
    return lt.ones(2, dtype=dtype)


def zero_d(dtype):
    return lt.ones((), dtype=dtype)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (vector(lt.uint8), vector(lt.int8), lt.int16),
        (vector(lt.float16), vector(lt.bfloat16), lt.float32),
        (vector(lt.int64), vector(lt.float16), lt.float16),
        (vector(lt.float64), vector(lt.complex64), lt.complex128),
        (vector(lt.int8), zero_d(lt.int64), lt.int8),
        (vector(lt.int8), zero_d(lt.float64), lt.float64),
        (vector(lt.float32), zero_d(lt.complex128), lt.complex64),
        (zero_d(lt.int8), zero_d(lt.int64), lt.int64),
        (zero_d(lt.float16), 1.0, lt.float16),
        (vector(lt.bool), True, lt.bool),
        (vector(lt.bool), 1, lt.int64),
        (vector(lt.int8), np.int64(1), lt.int8),
        (vector(lt.int8), np.float64(1), lt.float32),
        (vector(lt.float64), 1j, lt.complex128),
    ],
)
def test_result_dtypes(a, b, expected):
    assert lt.result_type(a, b) is (a + b).dtype is (b * a).dtype is expected


def test_the_default_dtype_applies_even_to_calls_seen_before():
    def dtypes():
        whole = vector(lt.int32)
        return {each.dtype for each in (whole * 0.5, whole / whole, whole.sin(), lt.zeros(1))}

    assert dtypes() == dtypes() == {lt.float32}
    lt.set_default_dtype(lt.float64)
    try:
        assert dtypes() == {lt.float64}
    finally:
        lt.set_default_dtype(lt.float32)
    with pytest.raises(TypeError, match="floating-point"):
        lt.set_default_dtype(lt.int32)


def test_scalars_wrap_in_arithmetic_but_must_fit_as_values():
    x = vector(lt.uint8)
    assert (x + 300).tolist() == (x + 300).tolist() == [45, 45]
    for call in (lambda: x.clamp(max=300), lambda: lt.full_like(x, 300), lambda: x**300):
        with pytest.raises(RuntimeError, match="without overflow"):
            call()
    with pytest.raises(OverflowError):
        x + 2**64


def test_limits():
    for name in ("float16", "float32", "float64"):
        ours, theirs = lt.finfo(name), np.finfo(name)
        assert (ours.eps, ours.tiny, ours.max) == (theirs.eps, theirs.tiny, theirs.max)
    assert (lt.finfo(lt.bfloat16).eps, lt.finfo(lt.complex64).bits) == (2**-7, 32)
    assert repr(lt.iinfo(lt.int8)) == "iinfo(min=-128, max=127, dtype=int8)"
    with pytest.raises(TypeError, match="iinfo"):
        lt.finfo(lt.int8)
