import numpy as np
import pytest

import lazyt as lt
from lazyt import target
from lazyt.ir import graph
from lazyt.ir.graph import interpreter
from lazyt.ir.graph.lowered import IndexMap, Pack
from lazyt.passes import pipeline
from lazyt.passes.graph.pack_products import pack_products
from support.plans import data, kernels, only_schedule


def folded(tensor):
    (root,) = pipeline.fold([tensor._read()], target.current())
    return root


def ops_of(root, kind):
    return [node.op for node in graph.topological([root]) if isinstance(node.op, kind)]


def test_equal_subexpressions_are_computed_once():
    _, x = data(5)
    assert [op.name for op in ops_of(folded(x * x + x * x), graph.Map)] == ["mul", "add"]


def test_an_overwritten_value_is_not_computed():
    _, x = data(5)
    y = x.exp()
    y.copy_(-x)
    assert [op.name for op in ops_of(folded(y), graph.Map)] == ["neg"]


def test_a_chain_of_views_becomes_one_map():
    array, x = data(2, 3, 4)
    root = folded(x.permute(2, 0, 1)[1:].reshape(3, 6).t()[::2])
    assert [type(op) for op in ops_of(root, graph.View)] == [IndexMap]
    expected = array.transpose(2, 0, 1)[1:].reshape(3, 6).T[::2]
    np.testing.assert_array_equal(interpreter.evaluate([root])[0], expected)


def test_views_that_cancel_leave_nothing():
    _, x = data(6, 35)
    assert not ops_of(folded(x.view(2, 21, 5).view(210).view(6, 35).t().t()), graph.View)


def test_reshapes_between_permutes_do_not_grow_without_end():
    array, x = data(6, 35)
    for _ in range(12):
        array, x = array.T.reshape(6, 35), x.t().reshape(6, 35)
    np.testing.assert_array_equal(x.numpy(), array)


def test_a_broadcast_multiply_and_sum_is_a_packed_product():
    (a, x), (b, w) = data(64, 300), data(200, 300, seed=1)
    product = (x[:, None] * w[None]).sum(-1)
    (root,) = pack_products([folded(product)], target.current())
    assert len(ops_of(root, graph.Contract)) == len(ops_of(root, Pack)) == 1
    np.testing.assert_array_equal(interpreter.evaluate([root])[0], a @ b.T)
    np.testing.assert_array_equal(product.numpy(), a @ b.T)


def test_a_matrix_times_a_vector_packs_nothing():
    (_, matrix), (_, vector) = data(300, 200), data(200)
    assert not ops_of(pack_products([folded(matrix @ vector)], target.current())[0], Pack)


def test_sibling_reductions_share_a_pass():
    _, x = data(64, 1000)
    (reduction,) = only_schedule(x.sum(1), x.amax(1), (x * x).sum(1)).nest.spans[0].body.reductions
    assert len(reduction.folds) == 3


def test_a_costly_value_with_many_readers_is_stored_and_a_cheap_one_is_not():
    _, x = data(64, 1000)
    costly, cheap = x.sin(), -x
    assert len(kernels(costly[:, 1:] + costly[:, :-1])[0].schedules) == 2
    assert len(kernels(cheap[:, 1:] + cheap[:, :-1])[0].schedules) == 1


def test_a_reduction_that_reads_its_sibling_gets_the_finished_value():
    array, x = data(40, 64)
    centred = x - x.sum(1, keepdim=True)
    expected = array - array.sum(1, keepdims=True)
    result = centred * centred.amax(1, keepdim=True)
    np.testing.assert_array_equal(result.numpy(), expected * expected.max(1, keepdims=True))


@pytest.mark.parametrize(
    "grow",
    [
        lambda m, row: lt.cat([m, row]),
        lambda m, row: lt.pad(row, ((len(m), 0), (0, 0))) + lt.pad(m, ((0, 1), (0, 0))),
    ],
)
def test_a_matrix_that_grows_by_its_own_sums_nests_no_folds(grow):
    array, m = data(60, 64)
    for _ in range(4):
        m = grow(m, m.sum(0, keepdim=True))
        array = np.vstack([array, array.sum(0)])
    assert lt.explain(m).loops().count("add of:") == 4
    np.testing.assert_array_equal(m.numpy(), array)


def test_a_concat_of_many_parts_writes_each_in_place():
    arrays, parts = zip(*[data(3, 5, seed=seed) for seed in range(20)], strict=True)
    joined = lt.cat([part * 2 for part in parts], 1)
    assert lt.explain(joined).temp_bytes == 0
    np.testing.assert_array_equal(joined.numpy(), np.concatenate(arrays, 1) * 2)


@pytest.mark.parametrize("terms", [1, 2, 9, 100])
def test_a_sum_of_negative_zeros_is_positive(terms):
    zeros = lt.tensor(np.full((200, terms), -0.0, np.float32))
    assert not np.signbit(zeros.sum(1).numpy()).any()
    assert not np.signbit((zeros @ lt.ones(terms, 3)).numpy()).any()
