from math import inf, nan

import numpy as np
import pytest

import lazyt as lt
from support.numeric import assert_close, normal


@pytest.mark.parametrize("name", ["sum", "mean", "amax", "amin", "prod"])
@pytest.mark.parametrize(("dim", "keepdim"), [(None, False), (-1, True), ((0, 2), False)])
def test_reductions_match_numpy(name, dim, keepdim):
    a, x = normal(3, 4, 5)
    assert_close(getattr(x, name)(dim, keepdim), getattr(np, name)(a, dim, keepdims=keepdim))


def test_numpy_spellings_and_out():
    a, x = normal(3, 4)
    out = lt.empty(0)
    assert lt.sum(x, axis=0, keepdims=True, out=out) is out
    assert_close(out, a.sum(0, keepdims=True))


def test_out_decides_the_dtype_of_a_sum():
    halves = lt.full((2,), 60000.0, dtype=lt.float16)
    assert lt.sum(halves, 0, out=lt.empty(())).item() == 120000
    assert lt.cumsum(lt.tensor([1.5, 1.5]), 0, out=lt.empty(2, dtype=lt.int32)).tolist() == [1, 2]


def test_integers_sum_as_int64_and_halves_as_float32():
    assert lt.full((300,), 127, dtype=lt.int8).sum().item() == 38100
    assert lt.tensor([True, True]).sum().item() == 2
    total = lt.ones(4096, dtype=lt.float16).sum()
    assert (total.dtype, total.item()) == (lt.float16, 4096)
    assert lt.full((4,), 60000.0, dtype=lt.float16).mean().item() == 60000


def test_empty_and_zero_dimensional_inputs():
    empty, scalar = lt.empty(0, 2), lt.tensor(3.0)
    assert (empty.sum(0).tolist(), empty.prod(0).tolist()) == ([0, 0], [1, 1])
    assert (empty.any().item(), empty.all().item()) == (False, True)
    assert_close(empty.mean(), nan)
    assert empty.logsumexp(0).tolist() == [-inf, -inf]
    assert [each.item() for each in (scalar.sum(-1), *scalar.max(0))] == [3, 3, 0]


def test_max_gives_the_first_of_equals_and_nan_wins():
    x = lt.tensor([[1, 7, 7], [2, nan, nan]])
    best = x.max(1)
    assert_close(best.values, [7, nan])
    assert best.indices.tolist() == [1, 1]
    assert x[0].argmin(keepdim=True).tolist() == [0]
    assert lt.max(x[0], lt.tensor(3.0)).tolist() == [3, 7, 7]


def test_nan_skipping_and_counting():
    x = lt.tensor([1, nan, 0, 5])
    assert (x.nansum().item(), x.nanmean().item(), x.count_nonzero().item()) == (6, 2, 3)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_variance(dtype):
    a, x = normal(6, 7, dtype=dtype)
    variance, mean = lt.var_mean(x, 0)
    assert_close(variance, a.var(0, ddof=1))
    assert_close(mean, a.mean(0))
    assert_close(x.std(correction=0), a.std())


def test_variance_survives_a_large_mean_and_large_squares():
    a = (1e6 + normal(1000, 2)[0]).astype("float32")
    assert_close(lt.tensor(a).var(0), a.astype("float64").var(0, ddof=1))
    assert_close(lt.tensor([-1e30, 1e30]).std(False), 1e30)
    with pytest.warns(UserWarning, match="degrees of freedom"):
        assert_close(lt.ones(1).var(), nan)


def test_a_single_variance_is_taken_about_the_float32_mean_as_in_torch():
    x = lt.tensor([2.0**23, 2.0**23 + 1])
    assert x.var(False).item() == 0.5
    assert lt.var_mean(x, False)[0].item() == 0.25


def test_softmax_does_not_overflow():
    x = lt.tensor([[1000, 1000, -inf], [0, np.log(3), -inf]], dtype=lt.float32)
    assert_close(x.softmax(1), [[0.5, 0.5, 0], [0.25, 0.75, 0]])
    assert_close(x.log_softmax(1).exp(), [[0.5, 0.5, 0], [0.25, 0.75, 0]])
    assert_close(x.logsumexp(0), [1000, 1000, -inf])
    rows = lt.tensor([[inf, 1], [inf, 1e30], [inf, -inf], [inf, np.nan], [-200, -400]])
    np.testing.assert_array_equal(rows.logsumexp(1).numpy(), [inf, inf, inf, np.nan, -200])


@pytest.mark.parametrize("p", [0, 1, 2, 3.5, -1, inf, -inf])
def test_norms(p):
    a, x = normal(3, 5)
    assert_close(x.norm(p, 1), np.linalg.norm(a, p, 1))


@pytest.mark.parametrize(("p", "width"), [(1, 3), (2, 3), (2, 40)])
def test_distances(p, width):
    (a, x), (b, y) = normal(30, width), normal(4, width)
    assert_close(lt.cdist(x, y, p), np.linalg.norm(a[:, None] - b, p, -1))
    assert_close(x[:4].dist(y, p), np.linalg.norm((a[:4] - b).ravel(), p))


def test_renorm_shrinks_only_long_slices():
    assert_close(lt.tensor([[3.0, 4], [0.3, 0.4]]).renorm(2, 0, 1), [[0.6, 0.8], [0.3, 0.4]])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: x.sum(2), IndexError, r"sum.*\[-2, 1\], but got 2"),
        (lambda x: x.sum((0, -2)), RuntimeError, "multiple times"),
        (lambda x: x.long().mean(), RuntimeError, "mean.*int64"),
        (lambda x: x[:0].max(), RuntimeError, "non-zero size"),
        (lambda x: x[:0].argmax(0), IndexError, "non-zero size"),
        (lambda x: x[:0].norm(inf), RuntimeError, "no identity"),
        (lambda x: x.long().softmax(0), NotImplementedError, "softmax"),
        (lambda x: lt.sum([1, 2]), TypeError, "must be Tensor"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(lt.ones(2, 3))
