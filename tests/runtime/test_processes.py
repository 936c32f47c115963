"""Whole programs among threads, forks and interrupts, and over long runs."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import lazyt
from support.interrupts import at_every_point
from support.native import python


def in_threads(count, work):
    """The result of `work(number)` for each thread. They start together and switch often."""
    start, interval = threading.Barrier(count), sys.getswitchinterval()

    def run(number):
        start.wait()
        return work(number)

    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(run, range(count)))
    finally:
        sys.setswitchinterval(interval)


def test_threads_record_and_realise_their_own_tensors(set_threads):
    def work(number):
        length = 100_000 if number % 2 else 50
        x, expected = lazyt.arange(length), np.arange(length)
        for turn in range(25):
            x, expected = (x * 3 + number) % 1001, (expected * 3 + number) % 1001
            x[turn] = expected[turn] = turn
            assert x.sum().item() == expected.sum()
        return x.tolist() == expected.tolist()

    set_threads(2)
    assert in_threads(6, work) == [True] * 6


def test_threads_realise_the_same_pending_tensor():
    for turn in range(20):
        shared = lazyt.arange(1000) * 2 + turn

        def work(number, shared=shared):
            return (shared + number).sum().item() if number % 2 else sum(shared.tolist())

        total = 999_000 + 1000 * turn
        assert in_threads(4, work) == [total, total + 1000, total, total + 3000]


def test_a_tensor_that_threads_race_for_is_computed_once():
    shared = lazyt.arange(1000).realize() * 2
    before = lazyt.stats().launches
    in_threads(8, lambda _: shared.realize())
    assert lazyt.stats().launches == before + 1


def test_threads_write_different_rows_of_one_tensor():
    table = lazyt.zeros(4, 8)

    def work(row):
        for turn in range(100):
            table[row] += row
            if turn % 10 == 0:
                table.realize()

    in_threads(4, work)
    assert table.tolist() == [[100 * row] * 8 for row in range(4)]


def test_sums_are_the_same_for_any_number_of_threads(set_threads):
    x = lazyt.tensor(np.random.default_rng(0).standard_normal((701, 1003), np.float32))
    results = set()
    for count in (1, 2, 7):
        set_threads(count)
        results.add(tuple(t.numpy().tobytes() for t in (x.sum(), x.sum(0), x.sum(1))))
    assert len(results) == 1


def test_a_second_process_compiles_nothing(tmp_path):
    source = """
        import lazyt
        from lazyt.codegen import jit

        calls, compile_objects = [], jit.compile_objects
        jit.compile_objects = lambda *a, **k: calls.append(a) or compile_objects(*a, **k)
        x = lazyt.arange(300 * 400).reshape(300, 400) / 1000
        blurred = lazyt.nn.functional.pad(x[None], (1, 1), mode="reflect")[0, :, 2:] + x
        result = (blurred.softmax(1) @ x.T).tanh().sum() + (x - x.mean(0)).abs().max()
        print(result.item(), lazyt.stats().compiles, lazyt.stats().disk_hits, len(calls))
    """
    value, compiles, hits, _ = python(source, LAZYT_CACHE_DIR=tmp_path, PYTHONHASHSEED=1).split()
    assert int(compiles) > 0 and hits == "0"
    second = python(source, LAZYT_CACHE_DIR=tmp_path, PYTHONHASHSEED=2).split()
    assert second == [value, "0", compiles, "0"]


@pytest.mark.parametrize("method", [pytest.param("fork", marks=pytest.mark.linux), "spawn"])
def test_a_pool_of_processes_starts_while_another_thread_compiles(tmp_path, method):
    script = tmp_path / "script.py"
    script.write_text(f"""
import multiprocessing, threading
import lazyt

def work(number):
    return (lazyt.arange(1_000_000) % 2 * number).sum().item()

def keep_compiling():
    for length in range(10**9):
        x = lazyt.arange(100_000)
        for bit in f"{{length:b}}":
            x = x * 3 if bit == "1" else x ^ 5
        x.realize()
        compiling.set()

if __name__ == "__main__":
    work(1)
    compiling = threading.Event()
    threading.Thread(target=keep_compiling, daemon=True).start()
    compiling.wait()
    with multiprocessing.get_context({method!r}).Pool(2) as pool:
        print(pool.map_async(work, range(4)).get(timeout=300))
""")
    assert python(script, LAZYT_NUM_THREADS=2) == "[0, 500000, 1000000, 1500000]"


@pytest.mark.linux
def test_a_child_computes_and_overwrites_what_it_inherited():
    output = python("""
        import os, lazyt

        x = lazyt.ones(1 << 20).realize()
        pending = x * 2
        if os.fork() == 0:
            print(pending.sum().item() / 2**20, x.add_(5).realize().max().item(), flush=True)
            os._exit(0)
        os.wait()
        print(pending.sum().item() / 2**20, x.max().item())
    """)
    assert output.split() == ["2.0", "6.0", "2.0", "1.0"]


def test_after_ctrl_c_anywhere_in_a_realisation_tensors_are_right():
    def record():
        x = lazyt.tensor([1, 2, 3, 4])
        x[1:3] += 10  # applying this twice, or not at all, would show
        y = lazyt.tensor([5, 6, 7, 8])
        y *= 2
        return x, y, x.sum() + y

    lazyt.realize(*record())
    tensors, count = list(record()), 0
    for _ in at_every_point(lambda: lazyt.realize(*tensors)):
        values = [t.tolist() for t in tensors]
        assert values == [[1, 12, 13, 4], [10, 12, 14, 16], [40, 42, 44, 46]], count
        tensors[:], count = record(), count + 1
    assert count > 50


def test_the_process_goes_on_after_an_impossible_allocation():
    x = lazyt.arange(4)
    small, huge = x + 1, x.expand(1 << 22, 1 << 20, 4) * 2
    with pytest.raises(RuntimeError, match="can't allocate memory"):
        lazyt.realize(small, huge)
    assert small.tolist() == [1, 2, 3, 4]
    assert huge[5, 6].tolist() == [0, 2, 4, 6]


@pytest.mark.linux
@pytest.mark.parametrize("count", [5000, pytest.param(1_000_000, marks=pytest.mark.slow)])
def test_memory_is_bounded_over_many_realisations(count):
    growth = python(f"""
        import lazyt
        from support.native import resident_bytes

        x = lazyt.zeros(64, dtype=lazyt.int64)
        for turn in range({count}):
            x = (x + turn).realize()
            if turn == 1000:
                before, live = resident_bytes(), lazyt.stats().live_bytes
        assert lazyt.stats().live_bytes == live
        assert x.tolist() == [sum(range({count}))] * 64
        print(resident_bytes() - before)
    """)
    assert int(growth) < 1 << 20


@pytest.mark.linux
@pytest.mark.slow
def test_memory_is_bounded_over_5000_distinct_kernels(tmp_path):
    source = """
        import lazyt
        from support.native import resident_bytes

        start, resident = lazyt.tensor([3] * 64), []
        for number in range(1 << 13, (1 << 13) + 5000):
            x, expected = start, 3
            for bit in f"{number:b}":
                x, expected = [v * 7 if bit == "1" else v ^ 5 for v in (x, expected)]
            assert x.tolist() == [expected] * 64
            resident.append(resident_bytes())
        print(lazyt.stats().compiles, resident[-1] - resident[0], resident[-1] - resident[3000])
    """
    compiles, growth, late_growth = map(int, python(source, LAZYT_CACHE_DIR=tmp_path).split())
    assert compiles >= 5000
    assert growth < 150 << 20 and late_growth < 8 << 20
