import numpy as np
import pytest

import lazyt as lt
from lazyt.ir import graph
from support.numeric import assert_close, normal


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((5,), (5,)),
        ((3, 5), (5,)),
        ((5,), (2, 5, 4)),
        ((3, 5), (5, 4)),
        ((2, 1, 3, 5), (6, 5, 4)),
        ((3, 0), (0, 4)),
    ],
)
def test_matmul(left, right):
    (a, x), (b, y) = normal(*left), normal(*right, seed=1)
    assert_close(x @ y, a @ b)


@pytest.mark.parametrize("dtype", ["int16", "float16", "float64", "complex64"])
def test_matmul_in_other_dtypes(dtype):
    (a, x), (b, y) = normal(3, 5, dtype=dtype), normal(5, 4, dtype=dtype)
    assert (x @ y).dtype is x.dtype
    assert_close(x @ y, a @ b, 2e-3 if dtype == "float16" else 1e-5)


def test_vector_products():
    (a, x), (b, y) = normal(3, dtype="complex64"), normal(3, dtype="complex64", seed=1)
    assert_close(x.vdot(y), np.vdot(a, b))
    assert_close(x.outer(y).trace(), a @ b)
    assert_close(x.cross(y), np.cross(a, b))


def test_addmm_ignores_its_input_when_beta_is_zero():
    a, x = normal(3, 3)
    assert_close(lt.addmm(x[0], x, x, beta=2, alpha=3), 2 * a[0] + 3 * a @ a)
    assert_close(lt.addmm(x * np.nan, x, x, beta=0), a @ a)


@pytest.mark.parametrize("dims", [0, 1, ([0, 2], [2, 0])])
def test_tensordot(dims):
    (a, x), (b, y) = normal(2, 3, 4), normal(4, 5, 2)
    assert_close(lt.tensordot(x, y, dims), np.tensordot(a, b, dims))


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ii", [(4, 4)]),
        ("iji->ji", [(3, 2, 3)]),
        ("bA,Ac", [(2, 3), (3, 4)]),
        ("...ij,...jk->...ki", [(5, 1, 2, 3), (4, 3, 2)]),
        ("ij,jk->k", [(2, 1), (3, 4)]),
        ("i,j->ji", [(2,), (3,)]),
        ("bi,ijk,bk,->bj", [(2, 3), (3, 4, 5), (2, 5), ()]),
    ],
)
def test_einsum(equation, shapes):
    arrays, tensors = zip(*[normal(*shape) for shape in shapes], strict=True)
    assert_close(lt.einsum(equation, *tensors), np.einsum(equation, *arrays))


def test_einsum_with_sublists_and_as_a_view():
    a, x = normal(2, 3)
    assert_close(lt.einsum(x, [..., 0], x, [..., 0], [...]), (a * a).sum(1))
    lt.einsum("ij->ji", x)[2, 0] = 9
    assert x[0, 2].item() == 9


def test_einsum_joins_the_cheapest_pair_first():
    matrix, vector = lt.ones(50, 50), lt.ones(50)
    nodes = graph.topological([lt.einsum("ij,jk,k->i", matrix, matrix, vector)._read()])
    assert [node.shape for node in nodes if type(node.op) is graph.Contract] == [(50,), (50,)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x @ x, r"\[2, 3\] and \[2, 3\] cannot be multiplied"),
        (lambda x: x @ x.T.double(), "float32 and lazyt.float64"),
        (lambda x: x.expand(2, 2, 3) @ x.T.expand(3, 3, 2), "do not broadcast"),
        (lambda x: x.mm(x[0]), "a 2-d and a 2-d"),
        (lambda x: lt.einsum("ij,jk", x, x), "subscript j has size 2 in operand 1, but had size 3"),
        (lambda x: lt.einsum("ii", x), "subscript i"),
        (lambda x: lt.einsum("i1", x), "invalid subscript '1'"),
        (lambda x: lt.einsum("ij->k", x), "subscript k appears in no operand"),
        (lambda x: lt.einsum("ij->ii", x), "more than once"),
        (lambda x: lt.einsum("ijk...", x), r"don't fit size \[2, 3\]"),
        (lambda x: lt.einsum("ij,jk", x), "2 operands, but got 1"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(RuntimeError, match=message):
        call(lt.ones(2, 3))


@pytest.mark.parametrize(("length", "dtype"), [(1, lt.int32), (2, lt.int64)])
def test_einsum_widens_integers_only_if_it_sums_one_operand(length, dtype):
    result = lt.einsum("a,b->b", lt.ones(length, dtype=lt.int32), lt.ones(2, dtype=lt.int32))
    assert (result.dtype, result.tolist()) == (dtype, [length] * 2)
