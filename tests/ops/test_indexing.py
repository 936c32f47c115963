"""Reading and writing by index and by mask."""

import numpy as np
import pytest

import lazyt
from lazyt import tensor
from support.numeric import normal

INDICES = [
    np.s_[1, ..., None, ::2],
    np.s_[None, ..., 1:3, 0],
    np.s_[0, 1, ..., 2],
    np.s_[-9:9, 2:1],
    np.s_[[2, 0, -2]],
    np.s_[:, np.array([[3], [0]]), [1, 2]],
    np.s_[[0, 1], :, [4, 2]],
    np.s_[1:, None, [3, 1], ::2],
    np.s_[np.eye(3, 4, dtype=bool)],
    np.s_[..., [True, False, True, False, False]],
    np.s_[[True, False, True], [0, 3]],
    np.s_[[]],
]


@pytest.mark.parametrize("index", INDICES, ids=str)
def test_reading(index):
    array, x = normal(3, 4, 5)
    np.testing.assert_array_equal(x[index].clone().numpy(), array[index])


@pytest.mark.parametrize("index", INDICES, ids=str)
@pytest.mark.parametrize("is_scalar", [True, False])
def test_writing(index, is_scalar):
    array, x = normal(3, 4, 5)
    value = 7 if is_scalar else -array[index]
    x[index] = array[index] = value
    np.testing.assert_array_equal(x.numpy(), array)


@pytest.mark.parametrize(
    "view", [lambda x: x.T, lambda x: x.reshape(-1), lambda x: x[1:, ::2], lambda x: x[2]]
)
def test_scattering_through_a_view(view):
    array, x = normal(4, 5)
    view(x)[[2, 0]] = view(array)[[2, 0]] = 7
    np.testing.assert_array_equal(x.numpy(), array)


def test_an_int_does_not_separate_index_tensors_as_it_does_in_numpy():
    assert normal(3, 4, 5)[1][0, :, [1, 2]].shape == (4, 2)


def test_writing_one_value_by_a_mask_stays_lazy():
    x = tensor([1, -2]) * 2
    mask = x < 0
    x[mask] = 0
    assert not mask.is_realized
    assert x.tolist() == [2, 0]


def test_a_write_to_part_of_a_tensor_is_made_in_place():
    x = tensor(np.zeros((1024, 256), np.float32))
    address = x._array().ctypes.data
    x[3] = 1
    x.T[:, tensor([5])] = 2
    assert x._array().ctypes.data == address
    assert x._array().sum() == 3 * 256


MATRIX = [[1, 2, 3], [4, 5, 6]]
ROW = [[0, 0, 2]]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda x: x.index_select(1, tensor([2, 0])), [[3, 1], [6, 4]]),
        (lambda x: x.gather(1, tensor([[2], [0]])), [[3], [4]]),
        (lambda x: x.take_along_dim(tensor([[2]]), 1), [[3], [6]]),
        (lambda x: x.t().take(tensor([1, -1])), [4, 6]),
        (lambda x: x.masked_select(tensor([True, False, True])), [1, 3, 4, 6]),
        (lambda x: x.masked_fill(x > 4, 0), [[1, 2, 3], [4, 0, 0]]),
        (lambda x: x.masked_scatter(x % 2 == 0, -x), [[1, -1, 3], [-2, 5, -3]]),
        (lambda x: (x % 3 == 0).nonzero(), [[0, 2], [1, 2]]),
        (lambda x: x.scatter(1, tensor([[2], [0]]), 9), [[1, 2, 9], [9, 5, 6]]),
        (lambda x: x.scatter_add(1, tensor(ROW), x), [[4, 2, 6], [4, 5, 6]]),
        (lambda x: x.scatter_reduce(1, tensor(ROW), x * 4, "mean")[0], [4, 2, 7]),
        (
            lambda x: x.scatter_reduce(1, tensor(ROW), -x, "amax", include_self=False)[0],
            [-1, 2, -3],
        ),
        (lambda x: x.index_add(0, tensor([1, 1]), x, alpha=2), [[1, 2, 3], [14, 19, 24]]),
        (lambda x: x.index_copy(0, tensor([1, 0]), x), [[4, 5, 6], [1, 2, 3]]),
        (lambda x: x.index_fill(1, tensor([-1]), 0), [[1, 2, 0], [4, 5, 0]]),
        (lambda x: x.index_reduce(0, tensor([0, 0]), x, "prod")[0], [4, 20, 54]),
        (lambda x: x.index_put((tensor([0, 0]),), tensor(1), accumulate=True)[0], [3, 4, 5]),
        (lambda x: x.put(tensor([-1, 1]), tensor([0, 9])), [[1, 9, 3], [4, 5, 0]]),
    ],
)
def test_index_ops_leave_their_input_alone(call, expected):
    x = tensor(MATRIX)
    assert call(x).tolist() == expected
    assert x.tolist() == MATRIX


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda x: x[tensor([-3])], "__getitem__"),
        (lambda x: x.index_select(0, tensor([-1])), "index_select"),
        (lambda x: x.gather(1, tensor([[3]])), "gather"),
        (lambda x: x.take(tensor([1 << 40])), "take"),
    ],
)
def test_a_bad_index_raises_at_realisation_and_names_its_line(call, name):
    result = call(tensor(MATRIX))
    line = call.__code__.co_firstlineno
    with pytest.raises(IndexError, match=rf"{name}.*test_indexing\.py:{line}\b"):
        result.realize()


@pytest.mark.parametrize(
    "write",
    [
        lambda x: x.__setitem__(tensor([0, 2]), 0),
        lambda x: x[:1].__setitem__(tensor([0, 1]), 0),
        lambda x: x.index_add_(0, tensor([0, -1]), x),
        lambda x: x.scatter_reduce_(1, tensor([[0, 3]]), x, "mean", include_self=False),
        lambda x: x.masked_scatter_(x > 0, tensor([0])),
    ],
)
def test_a_failed_write_raises_once_and_keeps_the_old_value(write):
    x = tensor(MATRIX)
    write(x)
    with pytest.raises(RuntimeError, match="recorded at"):
        x.realize()
    assert x.tolist() == MATRIX


@pytest.mark.parametrize(
    ("index", "error", "message"),
    [
        (2, IndexError, "index 2 is out of bounds for dimension 0 with size 2"),
        (np.s_[0, 0, 0], IndexError, "too many indices"),
        (np.s_[::-1], ValueError, "flip"),
        (0.5, IndexError, "float"),
        ([0.5], IndexError, "float32"),
        ([True], IndexError, r"mask \[1\]"),
        (([0, 1], [0, 1, 2]), IndexError, "shape mismatch"),
    ],
)
def test_a_bad_index_expression_raises_at_the_call(index, error, message):
    with pytest.raises(error, match=message):
        tensor(MATRIX)[index]


def test_an_assigned_number_must_fit_unless_it_can_become_infinite():
    x = tensor([0, 0], dtype=lazyt.float16)
    x[0] = -1e9
    assert x.tolist() == [-np.inf, 0]
    with pytest.raises(RuntimeError, match="overflow"):
        tensor([0], dtype=lazyt.uint8)[0] = 300
