"""History changes speed, never bits. New sizes and offsets cost few plans."""

from itertools import product

import numpy as np
import pytest

import lazyt as lt
from lazyt import target
from lazyt.ir import graph
from lazyt.passes.graph.expand_calls import expand_calls
from lazyt.runtime.planning import families
from support import reductions
from support.native import python
from support.plans import counted, data, tuned_with

F = lt.nn.functional

pytestmark = pytest.mark.usefixtures("cold")


@pytest.mark.parametrize("name", reductions.PROGRAMS)
def test_the_same_bits_from_exact_general_and_tuned_plans(name, monkeypatch):
    shapes = [(2000, 37), (300, 5), (77, 1100), (40, 33)]
    exact = []
    for shape in shapes:
        families.forget()
        exact.append(reductions.bits(name, shape))
    families.forget()
    reductions.bits(name, (50, 60))
    assert [reductions.bits(name, shape) for shape in shapes] == exact
    tuned_with(monkeypatch, stage_planning_cycles=1)
    families.forget()
    reductions.bits(name, (50, 60))
    assert reductions.bits(name, shapes[0]) == exact[0]


@pytest.mark.parametrize("name", ["row sums", "variances", "product"])
def test_the_same_bits_on_the_two_thousandth_call(name):
    reductions.bits(name, (90, 50))
    x = reductions.operand((200, 37))
    found = {reductions.PROGRAMS[name](x).numpy().tobytes() for _ in range(2000)}
    assert len(found) == 1


@pytest.mark.parametrize("name", reductions.PROGRAMS)
def test_the_same_bits_whether_the_operand_is_fused_or_stored(name):
    x, program = reductions.operand((2000, 37)), reductions.PROGRAMS[name]
    for y in (x * 3 + 1, F.pad(x, (1, 2), "reflect"), x.T.contiguous(), F.gelu(x).T):
        fused = program(y).numpy().tobytes()
        assert program(y).numpy().tobytes() == fused
        assert program(y.realize()).numpy().tobytes() == fused


def test_a_second_process_has_the_same_bits_and_runs_no_pass(tmp_path):
    script = """
        import sys, lazyt
        from support import reductions
        shapes = [(300, 37), (400, 41), (500, 45)]
        print([reductions.bits(name, s) for name in ("variances", "product") for s in shapes])
        print(lazyt.stats().plans, lazyt.stats().compiles, "lazyt.passes.pipeline" in sys.modules)
    """
    first, second = (python(script, LAZYT_CACHE_DIR=tmp_path).splitlines() for _ in range(2))
    assert first[0] == second[0]
    assert reductions.bits("product", (500, 45)) in first[0]
    assert second[1] == "0 0 False"


def transformer_layer(x, w):
    n, d = x.shape
    q, k, v = F.linear(F.layer_norm(x, (d,)), w[:3].reshape(3 * d, d)).view(n, 3, 4, -1).unbind(1)
    attended = F.scaled_dot_product_attention(*[each.transpose(0, 1) for each in (q, k, v)])
    x = x + F.linear(attended.transpose(0, 1).reshape(n, d), w[3])
    hidden = F.gelu(F.linear(F.layer_norm(x, (d,)), w[4:8].reshape(4 * d, d)))
    return x + F.linear(hidden, w[8:].reshape(d, 4 * d))


def test_two_hundred_lengths_take_few_more_plans_than_one():
    words, w = reductions.operand((512, 64)), reductions.operand((12, 64, 64))
    with counted() as one:
        transformer_layer(words[:100].clone().realize(), w).realize()
    families.forget()
    with counted() as many:
        for n in [2, 512, *np.random.default_rng(0).permutation(range(3, 512))[:198].tolist()]:
            transformer_layer(words[:n].clone().realize(), w).realize()
    assert many.plans <= 8 * one.plans


def test_a_size_earns_a_tuned_plan_by_its_work():
    (_, first), (_, other) = data(300, 300), data(500, 500)
    (first @ first).realize()
    with counted() as once:
        (other @ other).realize()
    with counted() as often:
        for _ in range(60):
            (other @ other).realize()
    assert (once.plans, often.plans) == (1, 1)


def plans_for(program, *sizes):
    found = []
    for size in sizes:
        families.forget()
        with counted() as counts:
            program(size)
        found.append(counts.plans)
    return found


def test_a_longer_loop_takes_no_more_plans():
    def recurrence(steps):
        h, (_, w), (_, x) = lt.zeros(4, 16), data(16, 16), data(steps, 4, 16)
        for step in x:
            h = lt.tanh(h @ w + step)
        h.realize()

    short, long = plans_for(recurrence, 60, 600)
    assert long <= short + 1


def test_a_wider_loop_takes_no_more_plans():
    def optimiser(count):
        weights = [data(8, 8, seed=seed)[1] for seed in range(count)]
        for _ in range(20):
            norm = sum((w * w).sum() for w in weights).sqrt()
            for w in weights:
                w.sub_(w / norm * 0.01)
        lt.realize(*weights)

    narrow, wide = plans_for(optimiser, 24, 96)
    assert wide <= 2 * narrow


def test_a_shrinking_block_is_eliminated_in_place():
    array = np.random.default_rng(0).random((120, 120)) + 120 * np.eye(120)
    a = lt.tensor(array)
    with counted() as counts:
        for x in (array, a):
            for k in range(119):
                x[k + 1 :, k] /= x[k, k]
                x[k + 1 :, k + 1 :] -= x[k + 1 :, k, None] * x[k, k + 1 :]
        np.testing.assert_array_equal(a.numpy(), array)
    assert counts.plans <= 10


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
def test_a_loop_over_elements_runs_no_kernel(dtype):
    array = (np.random.default_rng(0).standard_normal(400) * 1000).astype(dtype)
    x, factor = lt.tensor(array), 3 if dtype == "int64" else 0.3
    with counted() as counts, np.errstate(over="ignore"):
        for each in (array, x):
            for i in range(1, 400):
                if each[i] > each[i - 1]:
                    each[i] = each[i] - factor * each[i % 7]
                each[i] += 1
        np.testing.assert_array_equal(x.numpy(), array)
    assert counts.launches < 20  # those before the tensor counts as busy


def test_numbers_at_hand_give_a_kernels_bits():
    values = [0.0, -0.0, 1.1, -3.7, 1e-42, 3e38, np.inf, np.nan]
    for dtype in (lt.float32, lt.float64):
        a, b = (lt.tensor(each.ravel(), dtype=dtype) for each in np.meshgrid(values, values))
        for name in ("add", "sub", "mul", "truediv", "rsub", "lt", "ge", "eq", "ne"):
            op = getattr(lt.Tensor, f"__{name}__")
            for others in (b, [0.1] * len(a)):
                whole = op(a, b if others is b else 0.1).numpy()
                singly = [op(a[i], other).item() for i, other in enumerate(others)]
                assert np.array(singly, whole.dtype).tobytes() == whole.tobytes()


def test_numbers_of_two_dtypes_give_a_kernels_bits():
    values = {
        lt.bool: [True, False],
        lt.int32: [7, -(2**31)],
        lt.int64: [2**24 + 1, 2**60 + 2**36 + 1],
        lt.float32: [0.1, -3e38],
        lt.float64: [0.1, 1e300],
    }
    tensors = [lt.tensor(pair, dtype=dtype) for dtype, pair in values.items()]
    for a, b, op in product(tensors, [*tensors, 0.3], (lt.add, lt.mul, lt.div, lt.le)):
        singly = [op(a[i], b if type(b) is float else b[i]).item() for i in (0, 1)]
        np.testing.assert_array_equal(singly, op(a, b).tolist())


@pytest.mark.parametrize("gathers", [False, True])
def test_a_loop_that_fails_late_raises_and_loses_nothing(gathers):
    x, out = lt.eye(3), lt.zeros(40, 3)
    for i in range(40):
        row = lt.linalg.inv(x * float(i != 30))[0]
        out[i] = row[lt.tensor([0, 1, 2])] if gathers else row
        if i == 30:
            with pytest.raises(RuntimeError, match="singular"):
                out.realize()
    assert out[:, 0].tolist() == [float(i != 30) for i in range(40)]


def test_a_store_of_one_element_spares_those_who_read_before():
    x, seen = lt.zeros(50_000).realize(), []
    for i in range(30):
        x[i] = float(i + 1)
        seen += [x[: i + 1].sum(), x.sum()]
    assert [each.item() for each in seen] == np.repeat(np.cumsum(range(1, 31)), 2).tolist()


def test_a_shortcut_notices_each_difference():
    (a, x), (b, y), (c, z) = data(40, 64), data(40, 64, seed=1), data(40, 64, dtype="float64")
    for i in range(40):
        before, held = x[i].clone() if i == 30 else None, y[i] * 2
        x[i] = held + y[i] if i == 20 else y[i] * 2 + (x if i == 25 else y)[i]
        a[i], old = b[i] * 2 + (a if i == 25 else b)[i], a[i].copy()
        z[i], c[i] = z[i] * 2 + z[0], c[i] * 2 + c[0]
        lt.realize(x)
        assert held.tolist() == (b[i] * 2).tolist()
        assert before is None or before.tolist() == old.tolist()
    np.testing.assert_array_equal(x.numpy(), a)
    np.testing.assert_array_equal(z.numpy(), c)


WRITES = {
    "in place": lambda w: w[3:5].mul_(2),
    "whole": lambda w: w.add_(1),
    "element by element": lambda w: [w.__setitem__((i, i), 9.0) for i in range(20)],
    "through NumPy": lambda w: np.negative(w.numpy(), out=w.numpy()),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_weight_is_packed_once_until_it_is_written(write):
    (a, x), (_, w) = data(24, 200), data(320, 200, seed=1)
    for _ in range(2):
        for _ in range(4):
            with counted() as counts:
                np.testing.assert_array_equal(F.linear(x, w).numpy(), a @ np.array(w.tolist()).T)
        assert counts.launches == 1 or write is WRITES["through NumPy"]
        write(w)


def test_a_setting_of_minus_zero_is_not_taken_for_an_earlier_zero():
    signs = [F.leaky_relu(lt.tensor([-1.0]), slope).signbit().item() for slope in (0.0, -0.0)]
    assert signs == [True, False]


ALL_PAIRS = {
    "einsum": lambda a, b: lt.einsum("ik,jk->jik", a.T.contiguous().T, b),
    "lerp": lambda a, b: lt.lerp(a[:, None], b, 0.3),
    "addcmul": lambda a, b: lt.addcmul(a[:, None], b, b, value=0.3),
    "floor division": lambda a, b: a[:, None] // b,
    "softplus": lambda a, b: lt.nn.functional.softplus(a[:, None] - b),
}


@pytest.mark.parametrize("name", ALL_PAIRS)
def test_a_call_that_is_one_node_is_all_pairs_just_if_its_steps_are(name):
    node = ALL_PAIRS[name](lt.ones(40, 70).realize(), lt.ones(50, 70).realize())._read()
    (steps,) = expand_calls([node], target.current())
    assert graph.is_pairwise(node) == graph.is_pairwise(steps)
