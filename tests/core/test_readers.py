"""Small results that a loop keeps are computed before they cost copies, or much memory."""

import numpy as np
import pytest

import lazyt as lt
from lazyt.runtime.counters import COUNTERS
from lazyt.runtime.execution.memory import POOL, reset_peak
from support.plans import counted, data


def write_row(cache, step, row):
    cache[step % len(cache)] = row


def add_row(cache, step, row):
    cache.index_add_(0, lt.tensor([step % len(cache)]), row[None])


@pytest.mark.parametrize("write", [write_row, add_row])
def test_a_cache_that_is_read_between_writes_is_not_copied_for_each(write):
    array, rows = data(100, 256)
    cache, sums = lt.zeros(100, 256).realize(), []
    reset_peak()
    before = POOL.live
    for step, row in enumerate(rows):
        write(cache, step, row)
        sums.append((cache.sum(0) * 2).amax())
    assert POOL.peak - before < 16 * cache.nbytes
    assert lt.stack(sums).tolist() == list(2 * array.cumsum(0).max(1))


def test_a_reader_that_fails_raises_for_its_owner_and_spares_the_writes():
    array, rows = data(40, 256)
    cache, picks = lt.zeros(40, 256).realize(), []
    for step, row in enumerate(rows):
        cache[step] = row
        picks.append(cache[lt.tensor([40 if step == 30 else step])].sum())
    np.testing.assert_array_equal(cache.numpy(), array)
    with pytest.raises(IndexError, match="out of bounds"):
        picks.pop(30).item()
    assert lt.stack(picks).tolist() == list(np.delete(array.sum(1), 30))


def test_a_sum_that_the_next_write_needs_stays_in_its_plan():
    _, x = data(4000)
    for step in range(1, 29):
        if step == 23:
            start = COUNTERS.realisations
        x[step] = x[:step].mean()
        if step in (20, 22):
            kept = x[:2].clone() if step == 20 else None  # which costs a write a copy
    assert kept is None and x._storage._looks
    assert COUNTERS.realisations - start == 6


def test_the_sums_of_a_loop_do_not_keep_every_step_in_memory():
    u, sums = lt.ones(256, 1024).realize(), []
    reset_peak()
    before = POOL.live
    for _ in range(150):
        u = (u + 1).realize()
        sums.append(u.amax())
    assert POOL.peak - before < 64 << 20
    assert lt.stack(sums).tolist() == list(range(2, 152))


def test_a_few_pending_parts_do_not_cost_a_stack_a_launch_for_every_part():
    array, x = data(300, 8)
    parts = [x[step] * 2 if step % 100 == 0 else (x[step] * 2).realize() for step in range(300)]
    with counted() as counts:
        np.testing.assert_array_equal(lt.stack(parts).numpy(), array * 2)
    assert counts.launches == 4
