import copy
import ctypes
import gc
import signal
import sys
import threading
import weakref

import numpy as np
import pytest

import lazyt
from lazyt.runtime.execution import memory, pages
from support.native import finish, python, start_python

MIB = 1 << 20


@pytest.fixture(autouse=True)
def quiet_pool():
    gc.collect()
    memory.empty_pool()
    with memory.guard_pages(None):
        yield


@pytest.mark.parametrize("nbytes", [0, 1, 256, 257, 4097, 65536, 65537, 2 * MIB - 1, 5 * MIB + 3])
def test_buffers_are_aligned_and_apart(nbytes):
    buffers = [memory.allocate(nbytes) for _ in range(4)]
    for number, buffer in enumerate(buffers):
        assert (buffer.address % 64, buffer.nbytes, buffer.owned) == (0, nbytes, True)
        buffer.array((nbytes,), np.uint8)[:] = number
    for number, buffer in enumerate(buffers):
        assert (buffer.array((nbytes,), np.uint8) == number).all()


def test_a_pooled_block_is_large_enough_and_wastes_little():
    for nbytes in [*range(0, 70_000, 127), *(2**k + d for k in range(8, 25) for d in (-1, 0, 1))]:
        assert nbytes <= memory.allocate(nbytes)._block.size <= nbytes * 1.125 + 512


def test_the_last_buffer_released_is_the_first_reused():
    first, second = memory.allocate(100_000), memory.allocate(100_000)
    address = second.address
    del first, second
    assert memory.allocate(100_001).address == address


def test_an_idle_block_serves_for_a_smaller_buffer_but_not_for_a_far_smaller_one():
    address = memory.allocate(3 * MIB).address
    assert memory.allocate(MIB // 2).address != address
    assert memory.allocate(2 * MIB).address == address
    assert memory.allocate(3 * MIB).address == address


def test_large_buffers_start_in_different_cache_sets():
    buffers = [memory.allocate(16 * MIB) for _ in range(8)]
    assert len({buffer.address % 4096 for buffer in buffers}) == 8
    assert all(buffer.address % pages.HUGE_PAGE < MIB // 8 for buffer in buffers)


@pytest.mark.linux
def test_blocks_that_share_huge_pages_are_apart_and_give_their_pages_back():
    sizes = [pages.SMALLEST_PART + 8, MIB, pages.LARGEST_PART, 300_001] * 5
    addresses, owners = map(list, zip(*map(pages._in_a_slab, sizes), strict=True))
    assert len({address % 4096 for address in addresses[:8]}) == 8
    for number, (address, size) in enumerate(zip(addresses, sizes, strict=True), 1):
        ctypes.memset(address, number, size)
    del owners[1::4]  # a neighbour keeps each one's addresses valid
    for number, (address, size) in enumerate(zip(addresses, sizes, strict=True), 1):
        assert set(ctypes.string_at(address, size)) == {0 if size == MIB else number}


def test_the_pool_is_bounded_and_prefers_the_sizes_in_use(monkeypatch):
    monkeypatch.setattr(memory.POOL, "limit", 4 * MIB)
    stale = [memory.allocate(MIB) for _ in range(10)]
    del stale
    assert lazyt.stats().pooled_bytes == 4 * MIB
    for _ in range(2):
        memory.allocate(3 * MIB)
        memory.allocate(5 * MIB)
    assert lazyt.stats().pooled_bytes == 4 * MIB
    kept = memory.allocate(3 * MIB)
    assert lazyt.stats().pooled_bytes == 4 * MIB - kept.nbytes


def test_live_and_peak_bytes():
    memory.reset_peak()
    base = lazyt.stats().live_bytes
    kept = memory.allocate(1000)
    memory.allocate(234)
    memory.borrow(kept.address, 1000, kept)
    assert (lazyt.stats().live_bytes, lazyt.stats().peak_bytes) == (base + 1000, base + 1234)
    memory.reset_peak()
    assert lazyt.stats().peak_bytes == base + 1000


@pytest.mark.parametrize("nbytes", [1 << 58, 1 << 63, 1 << 80])
@pytest.mark.parametrize("error", [RuntimeError, MemoryError])
def test_an_impossible_allocation_raises_after_emptying_the_pool(nbytes, error):
    memory.allocate(1000)
    before = lazyt.stats().live_bytes
    with pytest.raises(error, match=f"can't allocate memory.*{nbytes:,} bytes"):
        memory.allocate(nbytes)
    assert (lazyt.stats().live_bytes, lazyt.stats().pooled_bytes) == (before, 0)
    assert memory.allocate(1000).nbytes == 1000


@pytest.mark.linux
def test_idle_memory_makes_way_under_an_address_space_limit():
    pooled = python("""
        import resource
        from lazyt.runtime.execution import memory

        memory.allocate(400 << 20)
        mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + (50 << 20),) * 2)
        kept = memory.allocate(300 << 20)
        print(memory.POOL.pooled)
    """)
    assert pooled == "0"


@pytest.mark.parametrize(
    "source",
    [
        np.arange(24, dtype=">i4").reshape(2, 3, 4).T[::-1],
        np.broadcast_to(np.float16(3), (2, 5)),
        np.frombuffer(bytes(range(17)), np.int64, offset=1),
        np.array(2 + 3j),
        np.zeros((0, 3)),
    ],
)
def test_a_copy_is_row_major_and_native(source):
    copied = memory.copy_of(source).array(source.shape, source.dtype.newbyteorder("="))
    np.testing.assert_array_equal(copied, source)
    assert not np.shares_memory(copied, source)


def test_a_view_keeps_its_memory_alive_and_stays_inside_it():
    buffer = memory.allocate(80)
    with pytest.raises(TypeError, match="too small"):
        buffer.array((11,), np.int64)
    view, alive = buffer.array((10,), np.int64)[2:], weakref.ref(buffer)
    del buffer
    assert alive() is not None
    del view
    assert alive() is None


def test_detaching_makes_borrowed_memory_private():
    source = np.arange(5)
    buffer, alive = memory.borrow(source.ctypes.data, 40, source), weakref.ref(source)
    earlier = buffer.array((5,), np.int64)
    assert not buffer.owned
    buffer.detach()
    source[:] = -1
    del source
    assert buffer.owned and buffer.array((5,), np.int64).tolist() == [0, 1, 2, 3, 4]
    assert earlier.tolist() == [-1] * 5 and alive() is not None
    del earlier
    assert alive() is None


def test_detaching_never_recycles_bytes_that_a_view_shows():
    before = lazyt.stats().live_bytes
    buffer = memory.copy_of(np.arange(5))
    earlier = buffer.array((5,), np.int64)
    buffer.detach()
    others = [memory.copy_of(np.zeros(5)) for _ in range(3)]
    assert earlier.tolist() == [0, 1, 2, 3, 4]
    del buffer, earlier, others
    assert lazyt.stats().live_bytes == before


def test_a_memory_cannot_be_duplicated():
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(memory.allocate(8))


def test_threads_and_the_collector_share_the_pool(monkeypatch):
    monkeypatch.setattr(memory.POOL, "limit", 8192)
    before, wrong = lazyt.stats().live_bytes, []

    def churn(number):
        for turn in range(1500):
            cycle = [memory.copy_of(np.full(turn % 100, number))]
            if turn % 2:
                cycle.append(cycle)
            if (cycle[0].array((turn % 100,), np.int64) != number).any():
                wrong.append(number)

    workers = [threading.Thread(target=churn, args=(number,)) for number in range(4)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    finally:
        sys.setswitchinterval(interval)
    gc.collect()
    memory.empty_pool()
    assert (wrong, lazyt.stats().live_bytes, lazyt.stats().pooled_bytes) == ([], before, 0)


@pytest.mark.posix
def test_a_forked_child_writes_to_its_own_copy():
    value = python("""
        import os
        from lazyt.runtime.execution import memory

        view = memory.allocate(8 << 20).array((8 << 20,), "u1")
        view[:] = 1
        if os.fork() == 0:
            view[:] = 2
            os._exit(0)
        os.wait()
        print(view.max())
    """)
    assert value == "1"


@pytest.mark.posix
@pytest.mark.parametrize(
    ("side", "area", "offset"),
    [("after", "buffer", 120), ("before", "buffer", -8), ("after", "scratch", 121)],
)
def test_a_kernel_that_strays_hits_a_guard_page(side, area, offset):
    source = f"""
        import resource
        from support.native import STORE, Launch, run, step
        from lazyt.runtime.execution import memory

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        buffer, slot = memory.allocate(127), {2 if area == "buffer" else 1}
        for offsets in ([0, 119], [{offset}] * 2):
            stores = step(STORE, 2, (slot, offsets), (0, 0))
            roomy = Launch([step(STORE, 1, (1, 0), (0, 0))], 9000, False)
            run([roomy, Launch([stores], 128, False)], buffer.address)
            print("inside", flush=True)
    """
    fault = signal.SIGBUS if sys.platform == "darwin" else signal.SIGSEGV
    assert finish(start_python(source, LAZYT_GUARD_PAGES=side), -fault) == "inside"
