"""Pending values keep little alive, with no help from the user."""

import numpy as np
import pytest

import lazyt as lt
from lazyt.core import census
from lazyt.ir import graph
from lazyt.runtime.execution import memory
from support.plans import counted

MB = 1 << 20


@pytest.fixture
def growth(monkeypatch):
    """How far live bytes have risen at most, with a census after each 8 MiB."""
    monkeypatch.setattr(memory, "GROWTH", 8 * MB)
    monkeypatch.setattr(census, "TOLERATED_BYTES", 2 * MB)
    census.take()
    memory.reset_peak()
    before = lt.stats().live_bytes
    return lambda: lt.stats().peak_bytes - before


def test_reads_between_row_writes_copy_only_their_rows(growth):
    x, sums = lt.zeros(500, 500).realize(), []
    for i in range(100):
        x[i] = float(i)
        sums.append(x[i].sum())
    assert lt.stack(sums).sum().item() == 4950 * 500
    assert growth() < 3 * x.nbytes


def test_a_view_that_moves_to_a_copy_sums_to_the_same_bits():
    array = np.random.default_rng(0).standard_normal((400, 300), np.float32)
    for part in (np.s_[:100, :20], np.s_[:9], np.s_[:, 5], np.s_[:300:2, :40]):
        x = lt.tensor(array)
        x[399, 299] = 0.0
        pending = x.realize()[part].sum()
        x[399, 299] = 1.0
        x.realize()
        assert pending.item() == lt.tensor(array)[part].sum().item()


def test_pending_statistics_of_a_printed_loop(growth):
    x, means = lt.zeros(250, 250).realize(), []
    for _ in range(300):
        x = x + 1
        x.max().item()
        means.append(x.mean())
    assert [each.item() for each in means] == list(range(1, 301))
    assert growth() < 20 * MB


def test_a_solvers_solution_does_not_keep_every_direction():
    census.take()
    memory.reset_peak()
    before = lt.stats()
    x = p = lt.ones(MB // 8).realize()
    for _ in range(300):
        p = (p + 1).realize()
        x = x + 2 * p
    assert x[0].item() == 1 + 2 * sum(range(2, 302))
    assert lt.stats().peak_bytes - before.live_bytes < 24 * MB
    assert lt.stats().plans - before.plans <= 5


def test_small_batches(growth):
    batch = np.ones((64, 64), np.float32)
    sums = [lt.tensor(batch).sum() for _ in range(3000)]
    assert growth() < 20 * MB
    assert sums[0].item() == sums[-1].item() == 4096


def test_a_census_leaves_a_failure_to_its_owner(growth):
    failing = lt.ones(100_000).realize()[lt.tensor([100_000])]
    sums = [lt.tensor(np.ones(100_000)).sum() for _ in range(40)]
    assert sums[0].is_realized
    with pytest.raises(IndexError):
        failing.item()


@pytest.mark.usefixtures("cold")
def test_losses_that_are_read_newest_first_plan_little():
    x, losses = lt.zeros(50, 50).realize(), []
    for _ in range(40):
        x = x + 1
        losses.append(x.mean())
    with counted() as counts:
        assert [loss.item() for loss in reversed(losses)] == list(range(40, 0, -1))
    assert counts.plans <= 4


@pytest.mark.usefixtures("cold")
def test_nested_pads_are_planned_a_few_at_a_time():
    x = lt.ones(1, 20, 20).realize()
    for _ in range(150):
        x = lt.nn.functional.pad(x, (1, 1, 1, 1))
    with counted() as counts:
        assert x.sum().item() == 400
    assert counts.plans <= 4


def test_a_second_look_at_a_huge_tensor_computes_little_too():
    x = lt.arange(2**41)
    assert [x[i].item() for i in range(5, 9)] == [5, 6, 7, 8]


def test_an_empty_view_beyond_the_end_outlives_a_write():
    x = lt.zeros(200, 200)
    x[0, 0] = 1
    empty = x.realize()[:, 3][200:] + 1
    x[1, 1] = 2
    assert (x.sum().item(), empty.tolist()) == (3, [])


def test_a_census_frees_what_all_pairs_retain_and_changes_no_bit():
    rows = lt.tensor(np.random.default_rng(0).standard_normal((64, 300), np.float32))

    def pairs():
        scaled = rows * lt.ones(2 << 20).realize().amax()
        return scaled[:, None] * scaled

    expected = pairs().sum(-1).numpy().tobytes()
    pending = [pairs() for _ in range(6)]
    before = memory.POOL.live
    census.take()
    assert memory.POOL.live < before - (40 << 20)
    assert pending[0].sum(-1).numpy().tobytes() == expected


def test_windows_that_move_to_a_copy_sum_to_the_same_bits():
    x = lt.tensor(np.random.default_rng(0).standard_normal(20_000, np.float32))
    x[0] = 1
    windows = x.realize()[100:190].unfold(0, 10, 1)
    before, after = windows.sum(0).realize(), windows.sum(0)
    x[100] = 2
    x.realize()
    assert after.tolist() == before.tolist()


def test_a_long_graph_is_not_cut_at_a_huge_value():
    x = lt.arange(2**41)
    for _ in range(300):
        x = -x
    assert x[5:7].tolist() == [5, 6]


def test_an_element_that_a_pending_value_reads_costs_the_next_write_no_copy():
    h, v, ones = lt.zeros(300, 300).realize(), lt.zeros(50).realize(), lt.ones(50).realize()
    for j in range(100):
        h[j, 3] = (v + ones).sum() * 0 + j
        v = v + h[j, 3] * ones
        if j > 20:
            assert all(node.nbytes <= v.nbytes for node in graph.topological([v._read()]))
    assert v.tolist() == [4950] * 50
