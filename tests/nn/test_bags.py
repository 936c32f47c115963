from itertools import pairwise

import numpy as np
import pytest

import lazyt as lt
import lazyt.nn.functional as F
from support.plans import data


def pooled(table, indices, bounds, mode, skipped=None):
    bags = [[table[k] for k in indices[a:b] if k != skipped] for a, b in pairwise(bounds)]
    return np.array([getattr(np, mode)(bag, 0) if bag else 0 * table[0] for bag in bags])


def ragged(count, rows):
    rng = np.random.default_rng(count)
    bounds = np.cumsum([0, *rng.integers(0, 20, count)])
    return rng.integers(0, rows, bounds[-1]), bounds


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
@pytest.mark.parametrize(("count", "width"), [(1, 1), (7, 5), (300, 100), (40, 300)])
def test_bags_of_any_lengths(mode, count, width):
    (array, table), (indices, bounds) = data(50, width), ragged(count, 50)
    result = F.embedding_bag(lt.tensor(indices), table, lt.tensor(bounds[:-1]), mode=mode)
    np.testing.assert_array_equal(result.numpy(), pooled(array, indices, bounds, mode))


@pytest.mark.parametrize("dtype", [lt.float16, lt.bfloat16, lt.float64])
def test_padding_and_a_last_offset(dtype):
    (array, table), (indices, bounds) = data(6, 20), ragged(30, 6)
    longer, offsets = lt.tensor([*indices, 1, 2]).int(), lt.tensor(bounds).int()
    result = F.embedding_bag(
        longer, table.to(dtype), offsets, mode="max", include_last_offset=True, padding_idx=-2
    )
    assert result.dtype == dtype
    np.testing.assert_array_equal(result.float().numpy(), pooled(array, indices, bounds, "max", 4))


def test_weighted_rows_of_a_transposed_table():
    array, table = data(9, 4)
    indices, weights = lt.tensor([[0, 3], [1, 1]]), lt.tensor([[2.0, 5.0], [0.5, 1.0]])
    result = F.embedding_bag(
        indices, table.T, mode="sum", per_sample_weights=weights, padding_idx=3
    )
    np.testing.assert_array_equal(result.numpy(), [2 * array[:, 0], 1.5 * array[:, 1]])


@pytest.mark.parametrize(
    ("indices", "offsets", "cause"),
    [
        *[(indices, [0, 1], "out of bounds for 5") for indices in ([0, 5], [-1, 0], [0, 1 << 60])],
        *[([0, 1], offsets, "offsets must rise") for offsets in ([1], [0, 3], [0, 2, 1])],
        ([0, 1], [0, -(1 << 60), 1], "offsets must rise from 0 to at most 2"),
    ],
)
def test_indices_and_offsets_out_of_place_are_refused(indices, offsets, cause):
    result = F.embedding_bag(lt.tensor(indices), lt.ones(5, 3), lt.tensor(offsets))
    with pytest.raises(RuntimeError, match=cause):
        result.realize()


def test_the_padding_may_be_any_integer():
    def total(padding):
        offsets = lt.zeros(1, dtype=lt.uint8)
        return F.embedding_bag(lt.arange(4), lt.eye(4), offsets, mode="sum", padding_idx=padding)

    with pytest.raises(TypeError, match="padding_idx"):
        total(2.0)
    for padding in (2, np.uint64(2), lt.tensor(-2)):
        assert total(padding).tolist() == [[1, 1, 0, 1]]
