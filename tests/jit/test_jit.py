"""A jitted function does what the function does, and runs its Python only once."""

import dataclasses
import gc
import pickle
import threading
import weakref
from collections import namedtuple

import numpy as np
import pytest

import lazyt as lt
from lazyt.core import observer
from lazyt.ir.graph import MEMO_SIZE
from lazyt.jit import function
from support.calls import counted, vector

Pair = namedtuple("Pair", "left right")


def test_replays_with_new_values_and_no_new_plan():
    f, calls = counted(lambda x, y: (x * y + 0.5).abs() - y)
    assert f(vector(1, -2), vector(3, 4)).tolist() == [0.5, 3.5]
    before = lt.stats()
    result = f(vector(0, 1), vector(1, 1))
    assert result.is_realized and result.tolist() == [-0.5, 0.5]
    assert len(calls) == 1
    assert (lt.stats().plans, lt.stats().launches) == (before.plans, before.launches + 1)


def test_each_layout_and_dtype_has_its_own_recording():
    f, calls = counted(lambda x: x.reshape(-1) + 1)
    base = lt.arange(8.0).reshape(2, 4)
    for _ in range(2):
        for x in (base, base.T, base[:, 1:], base[1], base[0], base.long()):
            assert f(x).tolist() == (x.reshape(-1) + 1).tolist()
    assert len(calls) == 6


def test_a_recording_outlasts_any_number_of_other_shapes():
    f, calls = counted(lambda x, y: x + y)
    for _ in range(2):
        assert f(lt.ones(2, 3), lt.ones(3, 3)[1:]).tolist() == [[2] * 3] * 2
        for n in range(3 * MEMO_SIZE):
            lt.zeros(n, 2).T + 1
    assert len(calls) == 1


def test_nested_arguments_and_results():
    def body(pair, *, extra, mode="add"):
        total = pair.left + extra["b"][0] if mode == "add" else pair.left - extra["b"][0]
        return {"sum": [total, (pair.right * 2, None)], "pair": Pair(total.shape, 3), "mode": mode}

    f, calls = counted(body)
    for n in (1, 2):
        found = f(Pair(vector(n), vector(5)), extra={"b": [vector(10)]})
        assert found["sum"][0].item() == 10 + n and found["sum"][1][0].item() == 10
        assert found["pair"] == Pair((1,), 3) and type(found["pair"]) is Pair
        assert found["sum"][1][1] is None and found["mode"] == "add"
    assert f(Pair(vector(1), vector(5)), extra={"b": [vector(10)]}, mode="")["sum"][0].item() == -9
    assert len(calls) == 2


def test_results_alias_as_they_do_without_jit():
    def body(x):
        y = x + 1
        return x, x[1:], y, y, y[:1], y.clone(), x.clone()

    f, calls = counted(body)
    for _ in range(2):
        x = vector(1, 2)
        same, tail, y, again, head, y_copy, x_copy = f(x)
        assert same is x and again is y
        tail.fill_(7)
        head.fill_(9)
        assert (x.tolist(), y.tolist()) == ([1, 7], [9, 3])
        assert (x_copy.tolist(), y_copy.tolist()) == ([1, 2], [2, 3])
    assert len(calls) == 1


def test_results_keep_their_strides():
    f = lt.jit(lambda x: (x.T + 1, x.sum().expand(3)))
    for _ in range(2):
        turned, repeated = f(lt.ones(2, 3))
        assert (turned.stride(), repeated.stride()) == ((1, 3), (0,))
        assert repeated.tolist() == [6, 6, 6]


def test_aliasing_among_arguments_is_part_of_the_signature():
    f = lt.jit(lambda a, b: a.add_(1) * 0 + b)
    for _ in range(2):
        x = vector(1, 2)
        assert f(x, vector(1, 2)).tolist() == [1, 2]
        assert f(x, x).tolist() == [3, 4]
        assert f(x, x.view(2)).tolist() == [4, 5]
        assert f(x, x.clone()).tolist() == [4, 5]


def test_clones_that_share_a_node_are_two_inputs():
    f = lt.jit(lambda a, b: a - 2 * b)
    y = vector(1) + 1
    assert f(y, y.clone()).item() == -2
    assert f(vector(5), vector(1)).item() == 3


def test_writes_happen_on_each_call_and_spare_earlier_readers():
    total = lt.zeros(2)

    def body(x):
        x[0] += 1
        total.add_(x)

    f, calls = counted(body)
    x = vector(0, 10)
    view, earlier = x[:1], x * 1
    for _ in range(3):
        assert f(x) is None
    assert (view.item(), total.tolist(), earlier.tolist()) == (3, [6, 30], [0, 10])
    assert len(calls) == 1


def test_a_large_partial_write_is_in_place_unless_the_old_value_is_needed():
    cache = lt.zeros(300, 300).realize()

    def body(row, value):
        cache[row] = value

    f, calls = counted(body)
    f(lt.tensor([0]), lt.ones(300))
    memory, plans = cache._root().data, lt.stats().plans
    f(lt.tensor([1]), lt.ones(300))
    assert cache._root().data is memory and lt.stats().plans == plans
    with pytest.raises(IndexError):
        f(lt.tensor([300]), lt.ones(300))
    earlier = cache.sum()
    f(lt.tensor([2]), lt.ones(300))
    assert (earlier.item(), cache.sum().item(), len(calls)) == (600, 900, 1)


def test_closed_over_tensors_are_read_at_their_present_value():
    weight = vector(1, 2) * 1
    f, calls = counted(lambda x: (x * weight, weight))
    assert f(vector(1, 1))[0].tolist() == [1, 2]
    weight[1:] += 5
    product, same = f(vector(1, 1))
    assert product.tolist() == [1, 7] and same is weight and len(calls) == 1
    weight.unsqueeze_(0)
    assert f(vector(1, 1))[0].tolist() == [[1, 7]]


def test_an_argument_that_is_also_closed_over():
    state = [vector(1)]
    f = lt.jit(lambda given: given[0] - 2 * state[0])
    assert [f(state).item(), f([vector(5)]).item(), f(state).item()] == [-1, 3, -1]


@pytest.mark.parametrize("size", [4, 50_000])
def test_memory_shared_with_numpy(size):
    a, b = np.ones(size, np.float32), np.ones(size, np.float32)
    closed = lt.from_numpy(b)
    f, calls = counted(lambda x: x[1:] + closed[:-1])
    first = f(lt.from_numpy(a))
    a[:], b[:] = 2, 5
    assert (f(lt.from_numpy(a))[0].item(), first[0].item(), len(calls)) == (7, 2, 1)
    bump = lt.jit(lambda x: x.add_(1))
    for x in (lt.ones(size), lt.from_numpy(a), lt.from_numpy(a)):
        bump(x)
    assert a[-1] == 4


def test_random_numbers_follow_the_generator():
    own = lt.Generator()

    def body(x):
        lt.rand(1)
        return x + lt.randn(2) + lt.rand(2, generator=own)

    def draws(f):
        lt.manual_seed(1)
        own.manual_seed(2)
        return [f(vector(0, 0)).tolist() for _ in range(3)] + [lt.rand(2).tolist()]

    f, calls = counted(body)
    found = draws(f)
    assert found == draws(body) and found[0] != found[1] and len(calls) == 1


def test_seeding_inside_happens_on_each_call():
    f = lt.jit(lambda: lt.rand(2, generator=lt.manual_seed(3)))
    assert f().tolist() == f().tolist() == f().tolist()


READS = {
    "item": lambda x: x * x.sum().item(),
    "item of an argument": lambda x: x * x[0].item(),
    "bool": lambda x: x + 1 if x[0] > 0 else x - 1,
    "mask": lambda x: x[x > 0],
    "numpy": lambda x: lt.tensor(x.numpy() * 2),
    "realize": lambda x: (x + 1).realize() * 2,
    "list of tensors": lambda x: lt.tensor([x[1], x[0]]),
    "a tensor as a size": lambda x: lt.ones(x[1].long()),
    "pickle": lambda x: pickle.loads(pickle.dumps(x)) + 1,
    "dlpack": lambda x: lt.from_dlpack(x) + 1,
}


@pytest.mark.parametrize("body", READS.values(), ids=READS)
def test_values_that_are_read_inside_are_never_baked_in(body):
    f = lt.jit(body)
    for values in [(1, 2), (-3, 4), (5, 1), (-1, 3), (2, 2)]:
        assert f(vector(*values)).tolist() == body(vector(*values)).tolist()


def test_arrays_are_read_on_each_call():
    array = np.ones(2, np.float32)
    for body in (lambda x: x * array, lambda x: x * lt.from_numpy(array)):
        f = lt.jit(body)
        for n in (2, 3):
            array[:] = n
            assert f(vector(1, 2)).tolist() == [n, 2 * n]
    f = lt.jit(lambda x, a: x * float(a.sum()))
    assert [f(vector(1), np.full(2, n)).item() for n in (1, 2)] == [2, 4]


def test_constants_made_inside_are_fresh_on_each_call():
    f, calls = counted(lambda x: (x[[1, 0]] * lt.tensor([1.0, 2.0]), lt.tensor([7])))
    for _ in range(2):
        product, seven = f(vector(3, 4))
        assert (product.tolist(), seven.item()) == ([4, 6], 7)
        seven.numpy()[0] = 0
    assert len(calls) == 1


@pytest.mark.parametrize("steps", [700, 5000])
def test_a_graph_of_any_depth_is_replayed(steps):
    def body(x):
        for _ in range(steps):
            x = x + 1
        return x

    f, calls = counted(body)
    assert [f(vector(n)).item() for n in (0, 5)] == [steps, steps + 5]
    assert len(calls) == 1


def test_eager_mode():
    def body(x):
        with lt.eager():
            return (x + 1) * 2

    f, calls = counted(body)
    assert [f(vector(n)).item() for n in (0, 5)] == [2, 12] and len(calls) == 1
    with lt.eager():
        assert f(vector(1)).item() == 4 and len(calls) == 2


def test_nested_calls_are_inlined():
    inner = lt.jit(lambda x: x + 1)
    inner(vector(0))
    outer = lt.jit(lambda x: inner(inner(x) * 2))
    outer(vector(0))
    x, launches = vector(3), lt.stats().launches
    assert outer(x).item() == 9 and lt.stats().launches == launches + 1


@pytest.mark.parametrize("good_calls", [0, 1])
def test_a_call_that_fails_changes_no_tensor(good_calls):
    count, table = lt.zeros(()), vector(1, 2)

    def body(index):
        count.add_(1)
        return table[index]

    f = lt.jit(body)
    for _ in range(good_calls):
        f(lt.tensor([0]))
    with pytest.raises(IndexError, match=r"test_jit\.py"):
        f(lt.tensor([2]))
    assert f(lt.tensor([1])).item() == 2 and count.item() == good_calls + 1


def test_library_calls_and_their_errors():
    f, calls = counted(lambda x: lt.linalg.inv(x) * 2)
    assert f(lt.eye(2) * 4).tolist() == [[0.5, 0], [0, 0.5]]
    with pytest.raises(lt.linalg.LinAlgError):
        f(lt.zeros(2, 2))
    assert f(lt.eye(2)).tolist() == [[2, 0], [0, 2]] and len(calls) == 1


def test_an_exception_inside_leaves_lazyt_as_it_was():
    with pytest.raises(RuntimeError, match="must match"):
        lt.jit(lambda x: x + lt.ones(3))(x := vector(1, 2))
    assert x.is_realized and observer.active is None
    with pytest.raises(TypeError, match="expected a function"):
        lt.jit(3)


class Layer:
    def __init__(self, scale):
        self.weight, self.scale, self.calls = vector(1, 2), scale, 0

    @lt.jit
    def forward(self, x):
        return x * self.weight * self.scale

    @lt.jit
    def accumulate(self, x):
        self.weight = self.weight + x
        return self.weight

    @lt.jit
    def count(self, x):
        self.calls += 1
        return x * self.calls


def test_methods_see_their_objects_state():
    a, b, x = Layer(2), Layer(3), vector(1, 1)
    assert (a.forward(x).tolist(), b.forward(x).tolist()) == ([2, 4], [3, 6])
    a.scale, b.weight = 5, vector(0, 1)
    assert (a.forward(x).tolist(), b.forward(x).tolist()) == ([5, 10], [0, 3])
    assert [a.accumulate(x)[0].item() for _ in range(5)] == [2, 3, 4, 5, 6]
    assert [a.count(x)[0].item() for _ in range(5)] == [1, 2, 3, 4, 5]


def test_the_cache_lets_go_of_an_object_and_its_tensors():
    layer = Layer(2)
    layer.forward(vector(1, 1))
    weight = weakref.ref(layer.weight)
    del layer
    gc.collect()
    assert weight() is None


def test_equal_records_share_a_recording():
    @dataclasses.dataclass
    class Config:
        scale: float

    f, calls = counted(lambda x, config: x * config.scale)
    assert [f(vector(1), Config(s)).item() for s in (2.0, 2.0, 3.0)] == [2, 2, 3]
    assert len(calls) == 2


def test_side_effects_on_tensors_and_containers_happen_on_each_call():
    log, hidden = [], vector(0)

    def rebind(x):
        nonlocal hidden
        hidden = hidden + x
        return hidden

    def update(state):
        state["x"] = state["x"] + 1
        state["n"] += 1

    state = {"x": vector(0), "n": 0}
    jitted = [lt.jit(f) for f in (lambda x: log.append(x * 2), rebind, update, lt.Tensor.t_)]
    for n in range(5):
        jitted[0](vector(n))
        jitted[1](vector(n))
        jitted[2](state)
        assert jitted[3](x := lt.ones(2, 3)) is x and x.shape == (3, 2)
    assert [each.item() for each in log] == [0, 2, 4, 6, 8] and hidden.item() == 10
    assert (state["x"].item(), state["n"], type(state["n"])) == (5, 5, int)


def test_work_on_another_thread_is_not_baked_in():
    def body(x):
        found = []
        worker = threading.Thread(target=lambda: found.append(x * 2))
        worker.start()
        worker.join()
        return found[0] + 1

    f = lt.jit(body)
    assert [f(vector(n)).item() for n in range(3)] == [1, 3, 5]


def test_many_threads():
    weight, wrong = vector(2), []
    f = lt.jit(lambda x, total: total.add_(x * weight))

    def work(n):
        total = lt.zeros(1 + n % 2)
        for _ in range(200):
            f(vector(n), total)
        wrong.extend([n] * (total[0].item() != 400 * n))

    threads = [threading.Thread(target=work, args=(n,)) for n in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not wrong


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(function, "MOST_SIGNATURES", 4)
    f = lt.jit(lambda x, name: x)
    for n in range(10):
        f(vector(1), str(n))
    assert len(f._cache) == 4


def test_the_default_dtype_is_part_of_the_signature():
    f, x = lt.jit(lambda x: x / 2), lt.tensor([1])
    assert f(x).dtype is lt.float32
    lt.set_default_dtype(lt.float64)
    try:
        assert f(x).dtype is lt.float64
    finally:
        lt.set_default_dtype(lt.float32)


def test_pickles_without_its_cache():
    f = lt.jit(abs)
    f(vector(-1))
    assert pickle.loads(pickle.dumps(f))(vector(-2)).item() == 2


def test_a_small_view_of_a_huge_pending_tensor_is_not_computed_whole():
    f = lt.jit(lambda x: x + 1)
    assert [f(lt.arange(1 << 40)[5:7]).tolist() for _ in range(2)] == [[6, 7]] * 2


def test_debug_mode_says_why_a_call_is_not_replayed(monkeypatch, capsys):
    monkeypatch.setenv("LAZYT_DEBUG", "1")
    lt.jit(lambda x: x.unsqueeze_(0))(vector(1))
    assert "it changes the layout of a tensor in place" in capsys.readouterr().err
