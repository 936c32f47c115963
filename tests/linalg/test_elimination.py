"""Generated elimination: in lanes up to 16x16, and in strips beyond."""

import itertools

import numpy as np
import pytest

import lazyt as lt
from lazyt.runtime.execution.memory import guard_pages


def normal(rng, shape, dtype):
    real = rng.standard_normal(shape)
    return (real + 1j * rng.standard_normal(shape) if "complex" in dtype else real).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("size", [1, 2, 3, 4, 7, 16])
def test_they_agree_with_lapack_and_call_no_library(size, dtype):
    rng, before = np.random.default_rng(size), lt.stats().library_calls
    tolerance = {"rtol": 1e-6 if dtype in ("float32", "complex64") else 1e-9, "strict": True}
    for batch in [(), (0,), (3,), (2, 1001 // size)]:
        a, b = (normal(rng, shape, dtype) for shape in [(*batch, size, size), (size, 2)])
        with guard_pages("after"):
            x, y = lt.tensor(a), lt.tensor(b)
            pairs = [
                (lt.linalg.det(x), np.linalg.det(a)),
                (lt.linalg.inv(x), np.linalg.inv(a)),
                (lt.linalg.solve(x, y), np.linalg.solve(a, b)),
                (lt.linalg.solve(x, y.T, left=False), np.linalg.solve(a.mT, b).mT),
            ]
            for ours, theirs in pairs:
                np.testing.assert_allclose(ours.numpy(), theirs, **tolerance)
    assert lt.stats().library_calls == before


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(3, 3), (17, 17), (2, 3, 32, 32), (300, 33, 33), (203, 203)])
def test_residuals_are_at_rounding_level_on_any_threads(shape, dtype):
    rng, size, before = np.random.default_rng(0), shape[-1], lt.stats().library_calls
    a, b = rng.standard_normal(shape).astype(dtype), rng.standard_normal((size, 70)).astype(dtype)
    gram = a @ a.mT + np.eye(size, dtype=dtype)
    junk = np.triu(np.full_like(a, np.nan), 1)

    def answers():
        x, lower = lt.tensor(a), lt.tensor(gram + junk)
        results = [lt.linalg.inv(x), lt.linalg.solve(x, lt.tensor(b)), *lt.linalg.slogdet(x)]
        results += [lt.linalg.cholesky(lower), lt.linalg.cholesky(lower.mT, upper=True).mT]
        return [each.numpy().astype(np.float64) for each in results]

    with guard_pages("after"):
        inverse, solution, sign, logarithm, lower, from_upper = found = answers()
    bound = (1 + size**0.5) * np.finfo(dtype).eps  # errors add up like a random walk
    for left, right, product in [
        (a, inverse, np.eye(size)),
        (a, solution, b),
        (lower, lower.mT, gram),
    ]:
        scale = (abs(left) @ abs(right)).max((-1, -2), keepdims=True)
        assert (abs(left @ right - product) <= bound * scale).all()
    assert np.array_equal(lower, np.tril(from_upper))
    expected = np.linalg.slogdet(a.astype(np.float64))
    np.testing.assert_allclose((sign, logarithm), expected, rtol=1000 * bound)
    assert lt.stats().library_calls == before
    threads = lt.get_num_threads()
    try:
        lt.set_num_threads(1)
        assert all(map(np.array_equal, answers(), found))
    finally:
        lt.set_num_threads(threads)


@pytest.mark.parametrize("size", [3, 17, 70])
def test_a_matrix_without_an_answer_is_reported(size):
    a = lt.tensor(np.random.default_rng(0).standard_normal((5, size, size)))
    a[3, -1] = a[3, 1]
    with pytest.raises(lt.linalg.LinAlgError, match="singular"):
        lt.linalg.inv(a).realize()
    assert lt.linalg.det(a)[3].item() == 0
    assert [each[3].item() for each in lt.linalg.slogdet(a)] == [0, -np.inf]
    for bad in (0, -1, np.nan):
        a = lt.eye(size).repeat(5, 1, 1)
        a[3, -1, -1] = bad
        with pytest.raises(lt.linalg.LinAlgError, match="positive-definite"):
            lt.linalg.cholesky(a).realize()


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_small_complex_matrices_of_any_scale(scale):
    a = normal(np.random.default_rng(0), (9, 3, 3), "complex128") * scale
    np.testing.assert_allclose(lt.linalg.inv(lt.tensor(a)).numpy(), np.linalg.inv(a), rtol=1e-12)
    found = [each.numpy() for each in lt.linalg.slogdet(lt.tensor(a))]
    np.testing.assert_allclose(found, np.linalg.slogdet(a), rtol=1e-12)
    a[7, 2] = a[7, 0]
    assert lt.linalg.slogdet(lt.tensor(a)).logabsdet[7].item() == -np.inf
    with pytest.raises(lt.linalg.LinAlgError, match="singular"):
        lt.linalg.inv(lt.tensor(a)).realize()


def test_complex_pivots_at_the_ends_of_the_range():
    huge, infinite = (lt.tensor(np.diag([x, 1 + 0j])) for x in (1e308 + 1e308j, np.inf))
    assert lt.linalg.slogdet(huge).logabsdet.item() == pytest.approx(np.log(2**0.5 * 1e308))
    assert lt.linalg.inv(infinite).tolist() == [[0, 0], [0, 1]]


def test_pivoting_inverts_every_permutation():
    matrices = np.eye(4)[list(itertools.permutations(range(4)))]
    np.testing.assert_array_equal(lt.linalg.inv(lt.tensor(matrices)).numpy(), matrices.mT)
    assert lt.linalg.det(lt.tensor(matrices)).tolist() == np.linalg.det(matrices).tolist()


@pytest.mark.parametrize("place", [0, 2047, 5000])
@pytest.mark.parametrize(
    "bad", [[[0, 1, 2], [0, 3, 4], [0, 5, 7]], [[7, 3, 1], [2, 9, 4], [7, 3, 1]]]
)
def test_one_singular_matrix_is_reported(bad, place):
    a = lt.eye(3).repeat(5001, 1, 1)
    a[place] = lt.tensor(bad)
    for result in (lt.linalg.inv(a), lt.linalg.solve(a, lt.ones(3))):
        with pytest.raises(lt.linalg.LinAlgError, match="singular"):
            result.realize()
    assert lt.linalg.det(a)[place].item() == 0


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(("upper", "left", "unit"), [*itertools.product([0, 1], repeat=3)])
@pytest.mark.parametrize(("size", "sides"), [(45, 45), (45, 3), (17, 1), (5, 2)])
def test_substitution_reads_one_triangle(size, sides, upper, left, unit, dtype):
    rng = np.random.default_rng(0)
    a = normal(rng, (2, size, size), dtype) / 9 + np.eye(size)
    b = normal(rng, (2, size, sides) if left else (2, sides, size), dtype) / 9
    is_read = np.tri(size, k=-unit, dtype=bool)
    is_read = is_read.T if upper else is_read
    form = {"upper": upper, "left": left, "unitriangular": unit}
    with guard_pages("after"):
        by_rows = lt.tensor(np.where(is_read, a, np.nan))
        layouts = by_rows, by_rows.mT.contiguous().mT
        found = [lt.linalg.solve_triangular(x, lt.tensor(b), **form).numpy() for x in layouts]
    a = np.where(is_read, a, np.eye(size))
    for x in found:
        np.testing.assert_allclose(a @ x if left else x @ a, b, atol=1e-13)


@pytest.mark.parametrize("upper", [False, True])
def test_one_right_side_needs_no_copy_of_its_triangle(upper):
    a, b = lt.eye(200).realize(), lt.ones(200, 1).realize()
    for matrix in (a, a.T):
        assert lt.explain(lt.linalg.solve_triangular(matrix, b, upper=upper)).temp_bytes < 4096
