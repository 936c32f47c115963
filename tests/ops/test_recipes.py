import pytest

import lazyt as lt
from lazyt.core.tensor import wrap
from lazyt.ir import graph
from lazyt.ir.graph import build
from lazyt.ops.machinery.fast_paths import Recipes
from lazyt.ops.machinery.pointwise import Rule
from lazyt.ops.machinery.recipes import recipe
from lazyt.runtime.planning.recording import flatten


def scaled_difference(calls):
    @recipe(tensors=2)
    def record(a, b, scale):
        calls.append(scale)
        x = a._read() if b is None else build.apply("sub", a._read(), b._read())
        return build.apply("mul", x, build.const(scale, a.dtype))

    return record


def test_the_body_runs_once_per_signature_and_each_call_reads_its_own_tensors():
    calls, x, y = [], lt.tensor([5.0]), lt.tensor([2.0])
    record = scaled_difference(calls)
    arguments = [(x, x, 2), (x, y, 2), (y, x, 2), (x, None, 2), (x, y, 3)]
    assert [wrap(record(*each)).item() for each in arguments] == [0, 6, -6, 10, 9]
    assert calls == [2, 2, 3]


def test_a_setting_that_can_change_is_not_remembered():
    record, x, scale = scaled_difference([]), lt.tensor([5.0]), lt.tensor(2.0)
    assert wrap(record(x, None, scale)).item() == 10
    assert wrap(record(x, None, scale.add_(1))).item() == 15


def test_calls_share_only_constants_and_count_their_depth():
    record, x = scaled_difference([]), lt.tensor([5.0]) + 1 + 1
    first, second = record(x, x, 2), record(x, x, 2)
    shared = set(graph.topological([first])) & set(graph.topological([second]))
    (constant,) = shared - set(graph.topological([x._read()]))
    assert constant.data == 2
    assert first.depth == x._read().depth + 2


def test_a_long_call_is_one_node():
    x = lt.tensor([[1.0, 2.0]])
    node = lt.nn.functional.layer_norm(x, (2,))._read()
    assert [type(each.op) for each in graph.topological([node]) if each.inputs] == [graph.Composite]


@pytest.mark.parametrize("dtype", [lt.float16, lt.float32, lt.int32], ids=str)
@pytest.mark.parametrize(
    "formula",
    [lambda x, y: x * y + 1, lambda x, y: (((x + y) * x - 2) * y + x) * 3 - y, lambda x, y: y],
    ids=["short", "composite", "ignores an operand"],
)
def test_an_elementwise_call_records_the_same_at_a_new_size_without_its_formula(formula, dtype):
    calls = []
    rule = Rule("f", lambda *terms: calls.append(terms) or formula(*terms))
    seasoned = Recipes(rule)
    for second in (lambda x: x + x, lambda x: 2, lambda x: x.sum(), lambda x: x[:1]):
        for shape in [(1, 1), (3, 4), (1, 5), (0, 2), (7,), (2, 9)]:
            x = lt.ones(shape, dtype=dtype)
            for first in (x, x.t()):
                operands = first, second(first)
                got, wanted = seasoned(*operands), Recipes(rule)(*operands)
                assert (got.shape, got.stride()) == (wanted.shape, wanted.stride())
                assert flatten([got._read()])[1:3] == flatten([wanted._read()])[1:3]
    for rows in (3, 4, 5, 11):
        calls.clear()
        seasoned(lt.ones(rows, 13, dtype=dtype), lt.ones(rows, 13, dtype=dtype))
    assert not calls
