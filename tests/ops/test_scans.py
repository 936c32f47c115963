from math import nan

import numpy as np
import pytest

import lazyt as lt
from support.numeric import assert_close, normal


@pytest.mark.parametrize("dim", [0, 1])
def test_scans_match_numpy(dim):
    a, x = normal(5, 37)
    assert_close(x.cumsum(dim), a.cumsum(dim))
    assert_close(x.cumprod(dim), a.cumprod(dim))
    assert_close((x * 100).logcumsumexp(dim), np.logaddexp.accumulate(a * 100, dim))


def test_complex_scans():
    a, x = normal(5, dtype="complex128")
    assert_close(x.cumprod(0), a.cumprod())
    assert_close(x.logcumsumexp(0).exp(), np.exp(a).cumsum())


def test_integers_widen_except_in_place():
    x = lt.tensor([100, 100], dtype=lt.int8)
    assert x.cumsum(0).tolist() == [100, 200]
    assert x.cumsum_(0).tolist() == [100, -56]


def test_running_extremes_name_the_last_record():
    values, indices = lt.tensor([1, 1, 0, 2, nan, 5]).cummax(0)
    assert_close(values, [1, 1, 1, 2, nan, nan])
    assert indices.tolist() == [0, 1, 1, 3, 4, 4]
    assert lt.tensor([3, 4, 1]).cummin(0).indices.tolist() == [0, 0, 2]


def test_diff():
    a, x = normal(3, 6)
    assert_close(x.diff(2, prepend=x[:, :1]), np.diff(a, 2, prepend=a[:, :1]))
    assert lt.tensor([True, True, False]).diff().tolist() == [False, True]
    assert x.diff(9).shape == (3, 0)
    with pytest.raises(RuntimeError, match="non-negative"):
        x.diff(-1)


@pytest.mark.parametrize(
    ("dtype", "terms"),
    [
        ("float64", [0, 1e200, 1e200]),
        ("float64", [1e-200, 1e200, 1e200, 1e-200]),
        ("float32", [0, *[1e38] * 40]),
    ],
)
def test_a_running_product_overflows_only_where_its_value_does(dtype, terms):
    a = np.array(terms * 50, dtype)
    np.testing.assert_array_equal(lt.tensor(a).cumprod(0).numpy(), a.cumprod())
