"""Views, splits, joins and rearranged copies, against NumPy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import lazyt
from support.numeric import normal

VIEWS = [
    (lambda x: x.reshape(4, -1), lambda a: a.reshape(4, -1)),
    (lambda x: x.permute(2, 0, 1).flatten(1), lambda a: a.transpose(2, 0, 1).reshape(4, 6)),
    (lambda x: x.movedim(0, -1), lambda a: np.moveaxis(a, 0, -1)),
    (lambda x: x.unflatten(2, (2, -1)).mT, lambda a: a.reshape(2, 3, 2, 2).swapaxes(2, 3)),
    (lambda x: x.narrow(1, -2, 1).squeeze().unsqueeze(0), lambda a: a[None, :, 1]),
    (lambda x: x[:, :1].expand(2, -1, 5, -1), lambda a: np.broadcast_to(a[:, :1], (2, 2, 5, 4))),
    (lambda x: x.unfold(2, 2, 2), lambda a: sliding_window_view(a, 2, 2)[:, :, ::2]),
    (lambda x: x.diagonal(1, 1, 2), lambda a: a.diagonal(1, 1, 2)),
    (lambda x: x.as_strided((2,), (5,), 1), lambda a: a.ravel()[1:7:5]),
    (lambda x: x.view(lazyt.int16), lambda a: a.view(np.int16)),
    (lambda x: x.chunk(2, 1)[1], lambda a: a[:, 2:]),
    (lambda x: x.split([1, 3], -1)[1], lambda a: a[..., 1:]),
    (lambda x: x.tensor_split(3, 2)[1], lambda a: np.array_split(a, 3, 2)[1]),
    (lambda x: x.unbind(1)[2], lambda a: a[:, 2]),
]
COPIES = [
    (lambda x: x.mT.reshape(-1), lambda a: a.swapaxes(1, 2).reshape(-1)),
    (lambda x: x.flip(0, 2), lambda a: np.flip(a, (0, 2))),
    (lambda x: x.roll((1, -1), (1, 2)), lambda a: np.roll(a, (1, -1), (1, 2))),
    (lambda x: x.roll(29), lambda a: np.roll(a, 29)),
    (lambda x: x.rot90(3, (1, 2)), lambda a: np.rot90(a, 3, (1, 2))),
    (lambda x: x.tile(2, 3), lambda a: np.tile(a, (2, 3))),
    (lambda x: x.repeat_interleave(2, 1), lambda a: a.repeat(2, 1)),
    (lambda x: x.repeat_interleave(lazyt.tensor([2, 0, 1]), 1), lambda a: a.repeat([2, 0, 1], 1)),
    (lambda x: x.tril(-1), lambda a: np.tril(a, -1)),
    (lambda x: x.triu(1), lambda a: np.triu(a, 1)),
    (lambda x: x[0, 0].diag(-1), lambda a: np.diag(a[0, 0], -1)),
    (lambda x: lazyt.cat([x, x[:, :0], -x[:, :1]], 1), lambda a: np.hstack([a, -a[:, :1]])),
    (lambda x: lazyt.cat([x]), lambda a: a),
    (lambda x: lazyt.stack([x, -x], -1), lambda a: np.stack([a, -a], -1)),
    (lambda x: lazyt.vstack([x[0], x[1, 0]]), lambda a: np.vstack([a[0], a[1, 0]])),
]


@pytest.mark.parametrize(("view", "expected"), VIEWS)
def test_a_view_follows_its_base(view, expected):
    array, x = normal(2, 3, 4)
    result = view(x)
    x.neg_()
    np.testing.assert_array_equal(result.clone().numpy(), expected(-array))
    np.testing.assert_array_equal(result.numpy(), expected(-array))


@pytest.mark.parametrize(("copy", "expected"), COPIES)
def test_a_copy_keeps_its_value(copy, expected):
    array, x = normal(2, 3, 4)
    result = copy(x)
    x.zero_()
    np.testing.assert_array_equal(result.numpy(), expected(array))


def test_channels_last_is_kept():
    x = normal(2, 3, 4, 5)[1].contiguous(memory_format=lazyt.channels_last)
    for result in (x.clone(), lazyt.cat([x, x]), lazyt.nn.functional.pad(x, (1, 1))):
        assert result.is_contiguous(memory_format=lazyt.channels_last)
        assert not result.is_contiguous()


def test_a_memoised_rule_still_refuses_floats():
    x = normal(2, 3)[1]
    for call in (x.unsqueeze, lambda n: x.view(n, -1), lambda n: x[n:]):
        call(1)
        with pytest.raises(TypeError):
            call(1.0)
    assert (x[1].shape, x[True].shape) == ((3,), (1, 2, 3))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: x.reshape(4, -1), RuntimeError, r"reshape.*\[4, -1\].*size 6"),
        (lambda x: x.t().view(6), RuntimeError, "Use .reshape"),
        (lambda x: x.transpose(0, 2), IndexError, r"transpose.*\[-2, 1\], but got 2"),
        (lambda x: x.permute(0, 0), RuntimeError, "multiple times"),
        (lambda x: x.expand(3, 3), RuntimeError, "dimension 0 has size 2"),
        (lambda x: x.narrow(1, 2, 2), RuntimeError, "exceeds"),
        (lambda x: x.as_strided((7,), (1,)), RuntimeError, "out of bounds"),
        (lambda x: x.split([1, 1], 1), RuntimeError, "sum to 3"),
        (lambda x: lazyt.cat([x, x.t()]), RuntimeError, r"tensor 1 has size \[3, 2\]"),
        (lambda x: lazyt.stack([x, 1]), TypeError, "element 1"),
        (lambda x: lazyt.flip([1], 0), TypeError, "must be Tensor"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(normal(2, 3)[1])
