from dataclasses import replace
from math import inf, nan

import numpy as np
import pytest

import lazyt as lt
from lazyt import target
from lazyt.runtime.routines import selection
from support.numeric import assert_close, normal


@pytest.mark.parametrize("dtype", [lt.float16, lt.float32, lt.float64])
def test_sort_is_stable_with_nan_largest_and_zeros_equal(dtype):
    x = lt.tensor([0.0, -nan, -1, -0.0, inf, nan, -inf, 0.0], dtype=dtype)
    assert x.argsort().tolist() == [6, 2, 0, 3, 7, 4, 1, 5]
    values, indices = x.sort(descending=True)
    assert indices.tolist() == [1, 5, 4, 0, 3, 7, 2, 6]
    assert values[3:6].signbit().tolist() == [False, True, False]


@pytest.mark.parametrize("dtype", [lt.uint8, lt.int32, lt.int64])
def test_sort_of_extreme_integers(dtype):
    low, high = lt.iinfo(dtype).min, lt.iinfo(dtype).max
    x = lt.tensor([1, high, low], dtype=dtype)
    assert x.sort(descending=True).values.tolist() == [high, 1, low]


@pytest.mark.parametrize("spread", [1, 2**54, 2**55, 2**60])
def test_int64_sort_is_stable_however_far_apart_the_values_lie(spread):
    a = np.random.default_rng(0).integers(-2, 3, (40, 3)) * spread
    assert_close(lt.tensor(a).argsort(0), np.argsort(a, 0, kind="stable"), 0)


KEYS = {
    "any bits": lambda rng, n: rng.integers(-(2**63), 2**63, n),
    "33 bits": lambda rng, n: rng.integers(0, 2**33, n) & -rng.integers(1, 2**31),
    "one outlier": lambda rng, n: np.append(rng.integers(-99, 99, n - 1), -(2**63)),
    "short runs": lambda rng, n: rng.integers(0, n // 9, n) << 45 | rng.integers(0, 4, n),
    "long runs": lambda rng, n: rng.integers(-1, 2, n) << 62 | rng.integers(0, 2**31, n),
    "all equal": lambda rng, n: np.full(n, -5),
    "uint64": lambda rng, n: rng.integers(0, 2**64, n, np.uint64),
    "int8": lambda rng, n: rng.integers(-128, 128, n, np.int8),
    "bool": lambda rng, n: rng.random(n) < 0.3,
    "float32": lambda rng, n: rng.choice([*rng.normal(size=n), *[nan, inf, 0, -0.0] * 9], n).astype(
        "f"
    ),
    "float64": lambda rng, n: 1 + rng.integers(-9, 9, n) * rng.choice([1e-15, 1, 1e300], n),
}


@pytest.mark.parametrize("shape", [(70, 33), (3, 301), (2, 2051), (1, 70_001)], ids=str)
@pytest.mark.parametrize("kind", KEYS)
def test_long_rows_sort_stably_in_generated_code(kind, shape):
    rng, before = np.random.default_rng(0), lt.stats().library_calls
    a = np.stack([KEYS[kind](rng, shape[1]) for _ in range(shape[0])])
    backwards = shape[1] - 1 - np.argsort(a[:, ::-1], kind="stable")[:, ::-1]
    assert_close(lt.tensor(a).argsort(), np.argsort(a, kind="stable"), 0)
    assert_close(lt.tensor(a.T).argsort(0, descending=True), backwards.T, 0)
    assert lt.stats().library_calls == before


@pytest.mark.parametrize(("rows", "cores", "tiles"), [(1, 64, 8), (3, 16, 15), (3, 4, 2)])
@pytest.mark.parametrize("kind", KEYS)
def test_cores_share_a_few_long_rows_by_their_keys(kind, rows, cores, tiles, monkeypatch):
    machine, seen, run = replace(target.current(), cores=cores), [], selection.run
    monkeypatch.setattr(target, "current", lambda: machine)
    monkeypatch.setattr(selection, "run", lambda *args: seen.append(args[1].tiles) or run(*args))
    rng = np.random.default_rng(0)
    a = np.stack([KEYS[kind](rng, 70_001) for _ in range(rows)])
    assert_close(lt.tensor(a).argsort(), np.argsort(a, kind="stable"), 0)
    assert seen == [tiles]


@pytest.mark.parametrize("k", [0, 3, 200])
@pytest.mark.parametrize("largest", [True, False])
def test_topk(k, largest):
    a, x = normal(300, 2)
    expected = np.argsort(-a if largest else a, 0)[:k]
    values, indices = x.topk(k, 0, largest)
    assert_close(indices, expected, 0)
    assert_close(values, np.take_along_axis(a, expected, 0), 0)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "uint16"])
@pytest.mark.parametrize(("length", "k"), [(200, 2), (5, 4)])
def test_topk_of_narrow_integers_and_short_rows(dtype, length, k):
    limits = np.iinfo(dtype)
    a = np.random.default_rng(0).integers(limits.min, limits.max, (30, length), dtype, True)
    order = np.argsort(-a.astype(int), kind="stable")[:, :k]
    assert lt.tensor(a).topk(k).indices.tolist() == order.tolist()


def test_selection_by_rank():
    x = lt.tensor([[4, 1, 3, 2], [5, nan, 7, 6]])
    assert_close(x.median(1).values, [2, nan])
    assert x.median(1).indices.tolist() == [3, 1]
    assert x.nanmedian(1).values.tolist() == [2, 6]
    assert x.kthvalue(3).indices.tolist() == [2, 2]
    assert [each.item() for each in lt.tensor([2, 1, 1, 2, 1, 2]).mode()] == [1, 4]
    assert_close(lt.empty(0).median(), nan)


@pytest.mark.parametrize("method", ["linear", "lower", "higher", "midpoint", "nearest"])
def test_quantiles(method):
    a, q = normal(7, 3)[0], np.array([0, 0.3, 0.9], "float32")
    a[2, 1] = nan
    for name in ("quantile", "nanquantile"):
        actual = getattr(lt, name)(lt.tensor(a), lt.tensor(q), 0, interpolation=method)
        assert_close(actual, getattr(np, name)(a, q, 0, method=method))


def test_unique():
    x = lt.tensor([[3, 3, 1], [1, 3, 3]])
    found = x.unique(return_inverse=True, return_counts=True)
    assert [each.tolist() for each in found] == [[1, 3], [[1, 1, 0], [0, 1, 1]], [2, 4]]
    assert x.unique(dim=1).tolist() == [[1, 3, 3], [3, 1, 3]]
    runs = x.unique_consecutive(return_counts=True)
    assert [each.tolist() for each in runs] == [[3, 1, 3], [2, 2, 2]]


def test_bincount():
    x = lt.tensor([1, 3, 1])
    assert x.bincount(minlength=5).tolist() == [0, 2, 0, 1, 0]
    assert x.bincount(lt.tensor([0.5, 1, 2])).tolist() == [0, 2.5, 0, 1]


@pytest.mark.parametrize("length", [0, 1, 8, 21])
@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted(length, side):
    sequence, values = np.arange(length) // 2, np.arange(-1, 13)
    found = lt.searchsorted(lt.tensor(sequence), lt.tensor(values), side=side)
    assert_close(found, np.searchsorted(sequence, values, side), 0)


@pytest.mark.parametrize("count", [3, 100])
def test_isin(count):
    values, tests = np.arange(400.0), np.append(np.arange(count) * 3.0, [nan] * count)
    values[5] = nan
    assert_close(lt.isin(lt.tensor(values), lt.tensor(tests)), np.isin(values, tests), 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x.topk(4), "k = 4 is out of range"),
        (lambda x: x.kthvalue(0), "k = 0 is out of range"),
        (lambda x: x.quantile(1.5), r"range \[0, 1\]"),
        (lambda x: x.quantile(x[0] * 2).tolist(), r"range \[0, 1\].*test_sorting.py"),
        (lambda x: lt.bucketize(x, x), "must be 1-d"),
        (
            lambda x: lt.searchsorted(x, x, sorter=x.long() * 3).tolist(),
            "searchsorted.*out of bounds",
        ),
        (lambda x: (-x[0]).long().bincount(), "non-negative"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(RuntimeError, match=message):
        call(lt.ones(2, 3))
