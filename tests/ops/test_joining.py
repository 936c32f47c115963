"""Joins of many parts, which are copied at once if they are in memory."""

import numpy as np
import pytest

import lazyt as lt
from lazyt.runtime.execution.memory import guard_pages
from support.plans import counted, data


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex128"])
@pytest.mark.parametrize(
    ("before", "after"), [((), ()), ((), (700,)), ((37,), ()), ((1001,), ()), ((3, 5), (9,))]
)
def test_ragged_parts_take_one_launch_and_no_plan(before, after, dtype):
    lengths = np.random.default_rng(0).integers(0, 40, 50)
    with guard_pages("after"):
        pairs = [data(*before, n, *after, dtype=dtype, seed=n) for n in lengths]
        arrays, parts = zip(*pairs, strict=True)
        with counted() as counts:
            result = lt.cat(parts, len(before)).numpy()
    np.testing.assert_array_equal(result, np.concatenate(arrays, len(before)), strict=True)
    assert (counts.plans, counts.launches) == (0, 1)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("dim", [0, 1])
@pytest.mark.parametrize(("ours", "numpys"), [(lt.stack, np.stack), (lt.cat, np.concatenate)])
def test_patches_of_one_tensor_take_one_launch(ours, numpys, dim, dtype):
    corners = [*np.random.default_rng(0).integers(0, 45, (200, 2)).tolist(), [45, 44]]
    with guard_pages("after"):
        array, x = data(50, 50, dtype=dtype)
        expected = numpys([array[i : i + 5, j : j + 6 : 2] for i, j in corners], dim)
        with counted() as counts:
            result = ours([x[i : i + 5, j : j + 6 : 2] for i, j in corners], dim)
            x.zero_()
            np.testing.assert_array_equal(result.numpy(), expected, strict=True)
    assert counts.launches == 1


@pytest.mark.parametrize("dim", [0, 1, 2])
@pytest.mark.parametrize("taken", [0, 1])
def test_the_pieces_of_a_view_go_together_again(taken, dim):
    array, x = data(2, 20, 30, 7)
    array, x = array[1, 2:], x[1, 2:]
    expected = np.moveaxis(array, taken, dim)
    np.testing.assert_array_equal(lt.stack(x.unbind(taken), dim).numpy(), expected)
    np.testing.assert_array_equal(lt.stack(list(x), dim).numpy(), np.moveaxis(array, 0, dim))
    np.testing.assert_array_equal(lt.cat(x.tensor_split(11, taken), taken).numpy(), array)


def test_a_join_sees_earlier_writes_and_no_later_ones():
    array = np.zeros((12, 3), np.float32)
    rows = lt.from_numpy(array).unbind()
    rows[1].add_(1)
    array[2] = 2
    expected, joined = array.copy(), lt.stack(rows)
    array += 5
    np.testing.assert_array_equal(joined.numpy(), expected)


@pytest.mark.parametrize("odd", [lambda x: x * 1, lambda x: x.double().realize(), lambda x: x.mT])
def test_one_part_that_is_not_plain(odd):
    parts = [*data(12, 4, 4)[1].unbind(), odd(data(4, 4, seed=1)[1])]
    joined = lt.cat(parts)
    np.testing.assert_array_equal(joined.numpy(), np.concatenate([x.numpy() for x in parts]))


def test_a_misfit_is_named_by_its_position():
    parts = [lt.ones(2, 3)] * 40 + [lt.ones(2, 4)]
    with pytest.raises(RuntimeError, match=r"tensor 40 has size \[2, 4\]"):
        lt.cat(parts)
    with pytest.raises(RuntimeError, match=r"\[2, 4\] at entry 40"):
        lt.stack(parts)


def test_jit_joins_each_calls_own_parts():
    doubled = lt.jit(lambda x: lt.stack(x.unbind()) * 2)
    for seed in range(4):
        array, x = data(20, 3, seed=seed)
        np.testing.assert_array_equal(doubled(x).numpy(), array * 2)


@pytest.mark.parametrize("dim", [0, 1, -1])
@pytest.mark.parametrize("count", [1, 3, 50])
def test_a_stack_of_pending_parts(count, dim):
    a, x = data(4, 6)
    expected = np.stack([a * np.float32(k) for k in range(count)], dim)
    np.testing.assert_array_equal(lt.stack([x * k for k in range(count)], dim).numpy(), expected)
