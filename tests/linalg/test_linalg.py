import numpy as np
import pytest

import lazyt as lt
from lazyt import linalg
from support.numeric import assert_close, normal


def test_inverses():
    (a, x), (b, y) = normal(2, 4, 4, dtype="float64"), normal(4, 4, dtype="float64")
    assert_close(linalg.inv(x), np.linalg.inv(a))
    assert_close(linalg.det(x), np.linalg.det(a))
    assert_close(linalg.solve(x, y[0]), np.linalg.solve(a, b[0]))
    assert_close(linalg.solve(x, y, left=False), b @ np.linalg.inv(a))


def test_decompositions_rebuild_the_matrix():
    a, x = normal(5, 3)
    q, r = linalg.qr(x)
    assert_close(q @ r, a)
    u, s, vh = linalg.svd(x, full_matrices=False)
    assert_close(u * s @ vh, a)
    gram = x.T @ x
    upper = linalg.cholesky(gram, upper=True)
    assert_close(upper.T @ upper, a.T @ a)
    values, vectors = linalg.eigh(gram)
    assert_close(vectors * values @ vectors.T, a.T @ a)


def test_eigenvalues_are_complex():
    values = linalg.eig(lt.tensor([[0.0, -1], [1, 0]])).eigenvalues
    assert values.dtype is lt.complex64
    assert_close(values, [1j, -1j])


def test_rank_deficient_matrix():
    a = np.outer([1.0, 2, 3], [4, 5])
    assert linalg.matrix_rank(lt.tensor(a)).item() == 1
    assert linalg.matrix_rank(lt.tensor(a), atol=100).item() == 0
    assert_close(linalg.pinv(lt.tensor(a)), np.linalg.pinv(a))


@pytest.mark.parametrize("order", [None, "fro", "nuc", 1, -2, np.inf])
def test_matrix_norms(order):
    a, x = normal(3, 2, 4)
    assert_close(linalg.norm(x, order, (2, 0), True), np.linalg.norm(a, order, (2, 0), True))


@pytest.mark.parametrize(
    ("function", "fill", "message"),
    [
        (linalg.inv, 1, "singular"),
        (linalg.cholesky, -1, "positive-definite"),
        (linalg.pinv, np.inf, "finite"),
    ],
)
def test_failures_are_raised_at_realisation_and_name_the_line(function, fill, message):
    result = function(lt.full((2, 2), float(fill)))
    with pytest.raises(linalg.LinAlgError, match=f"{message}.*test_linalg.py"):
        result.numpy()


def test_bad_arguments():
    with pytest.raises(RuntimeError, match=r"square matrices, but got size \[2, 3\]"):
        linalg.inv(lt.ones(2, 3))
    with pytest.raises(RuntimeError, match="int64"):
        linalg.det(lt.ones(2, 2).long())
    with pytest.raises(RuntimeError, match="incompatible sizes"):
        linalg.solve(lt.eye(2), lt.ones(3))
