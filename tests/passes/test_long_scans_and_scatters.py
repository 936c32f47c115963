"""Scans and scatters that threads share: their values, their tiles, and their bits."""

from dataclasses import replace

import numpy as np
import pytest

import lazyt as lt
from lazyt import target
from lazyt.runtime.execution.memory import guard_pages
from lazyt.runtime.planning import families
from support.plans import data, kernels

LONG = 1 << 19


@pytest.fixture
def plan_for_cores(monkeypatch):
    def choose(cores):
        machine = replace(target.current(), cores=cores)
        monkeypatch.setattr(target, "current", lambda: machine)
        families.forget()

    yield choose
    families.forget()


def most_tiles(tensor):
    return max(kernel.tiles for kernel in kernels(tensor) if kernel.stages[0].ordered)


def indices(limit, *shape):
    array = np.random.default_rng(1).integers(0, limit, shape)
    return array, lt.tensor(array)


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((LONG,), 0), ((3, LONG // 2 + 1), 1), ((180_001, 3), 0), ((2, 9001, 40), 1)],
)
def test_long_scans(shape, axis, dtype, plan_for_cores):
    plan_for_cores(4)
    array, x = data(*shape, dtype=dtype)
    walk = array.cumsum(axis)
    with guard_pages("after"):
        np.testing.assert_array_equal(x.cumsum(axis).numpy(), walk)
        records = lt.tensor(walk).cummin(axis)
        np.testing.assert_array_equal(records.values.numpy(), np.minimum.accumulate(walk, axis))
    assert np.array_equal(np.take_along_axis(walk, records.indices.numpy(), axis), records.values)


@pytest.mark.parametrize("special", [-np.inf, np.inf, np.nan, 900])
def test_special_values_cross_the_blocks(special, plan_for_cores):
    plan_for_cores(4)
    array = np.random.default_rng(0).standard_normal(LONG + 5)
    array[:20_000], array[300_000] = -np.inf, special
    with np.errstate(invalid="ignore"):
        expected = np.logaddexp.accumulate(array)
    np.testing.assert_allclose(lt.tensor(array).logcumsumexp(0).numpy(), expected, rtol=1e-11)
    highest = lt.tensor(array).cummax(0).values
    np.testing.assert_array_equal(highest.numpy(), np.maximum.accumulate(array))


# The value's shape and the target's rows: copies, copies with a rest, owners, and neither.
SCATTERS = [((1 << 17,), 10), ((70_003, 3), 100), ((5000, 70), 3001), ((5000, 3), 3001)]


@pytest.mark.parametrize(("shape", "rows"), SCATTERS)
@pytest.mark.parametrize(("name", "ufunc"), [("sum", np.add), ("amax", np.maximum)])
def test_scatters_that_combine(shape, rows, name, ufunc):
    (values, x), (places, index) = data(*shape), indices(rows - 1, shape[0])
    expected, old = data(rows, *shape[1:], seed=2)
    old[-1] = expected[-1] = -0.0
    ufunc.at(expected, places, values)
    with guard_pages("after"):
        spread = index.reshape(-1, *[1] * (len(shape) - 1)).expand(shape)
        result = old.scatter_reduce_(0, spread, x, name).numpy()
    np.testing.assert_array_equal(result, expected)
    assert np.signbit(result[-1]).all()


def test_the_last_row_to_land_wins():
    (values, x), (places, index) = data(5000, 70), indices(700, 5000)
    expected, result = data(700, 70, seed=2)
    expected[places], result[index] = values, x
    np.testing.assert_array_equal(result.numpy(), expected)


@pytest.mark.parametrize(("shape", "rows"), SCATTERS)
@pytest.mark.parametrize("place", [0, -1])
def test_a_bad_index_leaves_the_target_as_it_was(shape, rows, place):
    (_, x), (_, index) = data(*shape), indices(rows, shape[0])
    before, old = data(rows, *shape[1:], seed=2)
    index[place] = rows
    with pytest.raises(IndexError, match="out of bounds"):
        old.index_add_(0, index, x).realize()
    np.testing.assert_array_equal(old.numpy(), before)


def large_work(length):
    lt.manual_seed(0)
    x, index = lt.randn(length, dtype=lt.float64).realize(), lt.randint(500, (length,)).realize()
    rows = x[: length // 128 * 128].reshape(-1, 128)
    return [
        x.cumsum(0),
        x.new_zeros(500).index_add(0, index, x),
        x.new_zeros(5000, 128).index_add(0, index[: len(rows)] * 10, rows),
    ]


def test_large_work_can_occupy_many_cores_and_small_work_wakes_none(plan_for_cores):
    plan_for_cores(64)
    scan, histogram, rows = map(most_tiles, large_work(4_000_000))
    assert scan >= 64 and histogram == 64 and rows == 16
    assert list(map(most_tiles, large_work(2000))) == [1, 1, 1]


def test_neither_cores_nor_earlier_sizes_change_a_bit(plan_for_cores):
    def bits(length):
        return [each.numpy().tobytes() for each in large_work(length)]

    plan_for_cores(1)
    expected = bits(LONG + 77)
    plan_for_cores(5)
    for length in (LONG + 9001, LONG + 30_000):
        bits(length)
    assert bits(LONG + 77) == expected


@pytest.mark.parametrize("width", [6, 4])
def test_a_mean_by_an_expanded_index(width):
    (values, x), (places, index) = data(50, width, dtype="float64"), indices(7, 50)
    expected, old = data(9, 6, dtype="float64", seed=2)
    for row in np.unique(places):
        expected[row, :width] = values[places == row].mean(0)
    result = old.scatter_reduce(0, index[:, None].expand_as(x), x, "mean", include_self=False)
    np.testing.assert_array_equal(result.numpy(), expected)


def test_a_scatter_leaves_heavy_operands_to_a_kernel_with_vectors():
    array = np.random.default_rng(0).standard_normal(100_000).astype(np.float32)
    x = lt.tensor(array)
    bins = (x.sigmoid() * 99).long()
    counts = lt.zeros(100).scatter_add(0, (x.sigmoid() * 99).long(), lt.ones(100_000))
    assert any("without vectors" in kernel.reason for kernel in lt.explain(counts).kernels)
    np.testing.assert_array_equal(counts.numpy(), np.bincount(bins.numpy(), minlength=100))
