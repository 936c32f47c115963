"""Long and wide programs run in bounded depth and memory, with no call to realize."""

import threading

import numpy as np
import pytest

import lazyt
from lazyt.core import census, limits
from lazyt.ir import graph
from lazyt.runtime.execution import memory
from lazyt.runtime.planning import cuts

MB = 1 << 20


def long(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def pending_nodes(x):
    return len(graph.topological([x._read()]))


@pytest.fixture
def shallow(monkeypatch):
    """A low limit, so that a short loop is cut many times, into small kernels."""
    monkeypatch.setattr(limits, "MAX_DEPTH", 40)
    monkeypatch.setattr(limits, "depth_limit", 40)
    monkeypatch.setattr(cuts, "LIGHTEST", 12)
    monkeypatch.setattr(cuts, "HEAVIEST", 36)


@pytest.mark.parametrize("steps", [2000, long(100_000)])
def test_a_chain_stays_shallow(steps):
    x, deepest = lazyt.tensor([1, 2, 3]), 0
    for step in range(steps):
        x = x + step
        deepest = max(deepest, x._read().depth)
    assert deepest < 2 * limits.MAX_DEPTH
    assert x[0].item() == 1 + sum(range(steps))


@pytest.mark.usefixtures("shallow")
def test_a_loop_with_two_variables_reuses_its_plans():
    def swing(x, v, steps):
        for _ in range(steps):
            v = v - x * 0.125
            x = x + v * 0.125 + 0.0
        return x, v

    start = np.array([1.0, 2.0], np.float32)
    x, v = swing(lazyt.tensor(start), lazyt.tensor(start), 100)
    plans = lazyt.stats().plans
    x, v = swing(x, v, 500)
    assert lazyt.stats().plans - plans <= 1
    assert pending_nodes(v) < 200
    np.testing.assert_array_equal(x.numpy(), swing(start, start, 600)[0])


@pytest.mark.usefixtures("shallow")
def test_a_chain_of_writes_stays_shallow():
    x = lazyt.tensor([0, 0])
    for _ in range(300):
        x[0] += 1
    assert pending_nodes(x) < 400
    assert x.tolist() == [300, 0]


@pytest.mark.usefixtures("shallow")
def test_a_cut_avoids_a_broadcast_intermediate():
    x = lazyt.tensor(np.ones(1024, np.float32))
    for _ in range(40):
        products = x[:, None] * x
        assert not products.is_realized
        x = products.amax(0)
    assert x[0].item() == 1


@pytest.mark.usefixtures("shallow")
def test_a_deep_chain_on_a_huge_range_stores_none_of_it():
    x = lazyt.arange(1 << 44)
    for _ in range(60):
        x = x + 1
    assert x[1 << 43 :][:2].tolist() == [(1 << 43) + 60, (1 << 43) + 61]


def test_stale_depths_cause_no_cut():
    x = lazyt.tensor([0])
    for _ in range(2 * limits.MAX_DEPTH):
        previous, x = x, x + 1
        assert not x.is_realized
        previous.realize()


@pytest.mark.parametrize("steps", [long(500)])
def test_padded_stencil_steps(steps):
    def diffuse(pad, u):
        for _ in range(steps):
            p = pad(u, 1, "edge")
            u = (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]) * 0.25
        return u

    start = np.random.default_rng(0).random((64, 64), np.float32)
    result = diffuse(lazyt.pad, lazyt.tensor(start))
    np.testing.assert_array_equal(result.numpy(), diffuse(np.pad, start))


def test_sixty_levels_of_shared_subexpressions():
    x = lazyt.tensor([1.0])
    for _ in range(60):
        x = x + x
    assert x.item() == 2.0**60


@pytest.mark.parametrize("count", [320, long(5000)])
def test_a_wide_stack_reuses_one_plan(count):
    x = lazyt.tensor([1, 2])
    plans = lazyt.stats().plans
    stacked = lazyt.stack([x + i for i in range(count)])
    assert stacked[:, 1].tolist() == list(range(2, count + 2))
    assert lazyt.stats().plans - plans <= 6


@pytest.mark.parametrize("steps", [100, long(3000)])
def test_reading_a_statistic_at_each_step_is_linear(steps):
    x = lazyt.tensor([0.0, 1.0])
    for step in range(1, steps + 1):
        x = x + 1
        assert x.sum().item() == 2 * step + 1
    assert pending_nodes(x) < 20


@pytest.mark.parametrize("make", [lazyt.tensor, lazyt.from_numpy])
@pytest.mark.parametrize("style", ["running total", "list"])
@pytest.mark.parametrize(
    ("batches", "nbytes", "budget"), [(60, MB // 4, 2), long(1500, 4 * MB, 256)]
)
def test_summing_batches_retains_little(make, style, batches, nbytes, budget, monkeypatch):
    monkeypatch.setattr(memory, "GROWTH", budget * MB)
    monkeypatch.setattr(census, "TOLERATED_BYTES", budget * MB // 4)
    census.take()
    sums = [lazyt.tensor(0)]
    for batch in range(batches):
        part = make(np.full(nbytes // 8, batch)).sum()
        sums = [*sums, part] if style == "list" else [sums[0] + part]
        if batch % 10 == 0:
            nodes = graph.topological([each._read() for each in sums])
            assert sum(node.nbytes for node in nodes if not node.inputs) < 2 * budget * MB
    assert lazyt.stack(sums).sum().item() == sum(range(batches)) * (nbytes // 8)
    del sums, part, nodes
    assert not (lazyt.tensor([1]) + 1).is_realized
    idle = lazyt.tensor([1])
    for _ in range(limits.WATCHED_DEPTH + 1):  # a deep graph that hoards nothing ends the watch
        idle = idle + 1
    assert not idle.is_realized
    assert limits.depth_limit == limits.MAX_DEPTH


def test_eager_runs_each_op_at_once_on_its_own_thread_only():
    x, elsewhere = lazyt.tensor([1, 2]), []
    with lazyt.eager():
        y = x + 1
        assert y.is_realized
        y[0] = 5
        assert y.is_realized
        thread = threading.Thread(target=lambda: elsewhere.append(x + 1))
        thread.start()
        thread.join()
    assert not elsewhere[0].is_realized
    assert not (x + 1).is_realized
    assert y.tolist() == [5, 3]
