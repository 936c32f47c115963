import math
import random

import pytest

import lazyt as lt
from lazyt.ir.graph import build
from lazyt.ir.traced import Trace
from lazyt.ops.machinery import any_size, fast_paths
from lazyt.ops.machinery.recipes import recipe

F, ones = lt.nn.functional, lt.ones
attention = F.scaled_dot_product_attention


def heads(n):
    return ones(2, n, 3, 8).transpose(1, 2)


def last(*shape):
    return ones(shape).to(memory_format=lt.channels_last)


CALLS = {
    "linear": lambda n, m: F.linear(ones(1, n, 6), ones(m, 6), ones(m)),
    "linear that may not fit": lambda n, m: F.linear(ones(n, n % 3 + 2), ones(5, m % 3 + 2)),
    "addmm": lambda n, m: lt.addmm(ones(m), ones(n, 5), ones(5, m), alpha=2),
    "einsum": lambda n, m: lt.einsum("bij,bkj->bki", ones(3, n, m), ones(3, 5, m)),
    "softmax": lambda n, m: ones(n, m).t().softmax(0),
    "var": lambda n, m: ones(n, 7).var(1),
    "layer_norm": lambda n, m: F.layer_norm(ones(n, m, 6), (6,), ones(6), ones(6)),
    "rms_norm": lambda n, m: F.rms_norm(ones(n, m, 6).half(), (6,)),
    "batch_norm": lambda n, m: F.batch_norm(ones(2, 3, n, m), ones(3), ones(3)),
    "gelu": lambda n, m: F.gelu(ones(n, m + 1)[:, 1:]),
    "glu": lambda n, m: F.glu(ones(n, m)),
    "prelu": lambda n, m: F.prelu(ones(n, m), ones(m)),
    "masked attention": lambda n, m: attention(heads(n), heads(m), heads(m), ones(m) > 0),
    "causal attention": lambda n, m: attention(heads(n), heads(m), heads(m), is_causal=True),
    "conv2d": lambda n, m: F.conv2d(ones(1, 3, n, m), ones(16, 3, 3, 3), None, 2, 1),
    "conv2d, channels last": lambda n, m: F.conv2d(last(2, 4, n, m), ones(6, 2, 3, 3), groups=2),
    "conv_transpose1d": lambda n, m: F.conv_transpose1d(ones(n, 3, m), ones(3, 5, 4), stride=2),
    "max_pool2d": lambda n, m: F.max_pool2d(ones(3, n, m), 3, 2, ceil_mode=True),
    "max_pool1d": lambda n, m: F.max_pool1d(ones(m, n), 3, 2),
    "avg_pool2d": lambda n, m: F.avg_pool2d(ones(3, n, m), 3, 2, 1, count_include_pad=False),
    "adaptive_avg_pool2d": lambda n, m: F.adaptive_avg_pool2d(ones(5, n, m), (3, 2)),
    "mixed dtypes": lambda n, m: ones(n, m) * (ones(n) > 0)[:, None],
    "clamp": lambda n, m: ones(n, m).t().clamp(ones(n), ones(m, 1)),
    "square": lambda n, m: ones(n, m).t() ** 2,
    "group_norm": lambda n, m: F.group_norm(ones(2, 6, n, m), 3),
    "std over what varies": lambda n, m: ones(n + 2, m).std(0),
    "std of all": lambda n, m: ones(n + 2, m + 1).double().std(correction=0.5),
    "log_softmax": lambda n, m: ones(n, m).log_softmax(0),
    "logsumexp": lambda n, m: ones(n, m, 3).permute(2, 0, 1).logsumexp((0, 1), keepdim=True),
    "norm": lambda n, m: ones(n, m).norm(3, 0),
    "cross_entropy": lambda n, m: F.cross_entropy(
        ones(n, m), ones(n).long(), ones(m), label_smoothing=0.1
    ),
    "searchsorted": lambda n, m: lt.searchsorted(ones(m), ones(n)),
}
PINNED = {
    "grid_sample": lambda n, m: F.grid_sample(
        ones(1, 3, n, 5), ones(1, m, 4, 2), "nearest", align_corners=True
    ),
}


def described(recipe):
    steps = [(op.steps if hasattr(op, "patterns") else op, x) for op, x in recipe.steps]
    keys = [(op.form.kind, op.form.settings, op.numbers) for op, _ in recipe.steps]
    return repr(steps), keys, [constant.data for constant in recipe.constants]


@pytest.fixture
def work(monkeypatch):
    """Checks each recipe against one that is worked out afresh, and lists those that had to be."""
    find, missed = any_size.AnySize.find, []

    def checked(self, given, work_out):
        found, notes = find(self, given, lambda given: missed.append(given) or work_out(given))
        wanted, wanted_notes = work_out(given)
        assert described(found) == described(wanted) and notes == wanted_notes
        return found, notes

    monkeypatch.setattr(any_size.AnySize, "find", checked)
    return missed


@pytest.mark.parametrize("name", [*CALLS, *PINNED])
def test_a_traced_recipe_is_the_one_that_would_be_worked_out(name, work):
    call, generator = (CALLS | PINNED)[name], random.Random(name)
    edges = [0, 1, 2, 3, 4, 5, 6, 8, 16, 31, 32, 33, 63, 64, 65, 127, 128, 129, 256, 257]
    for _ in range(150):
        choices = generator.choice([edges, range(9, 40), range(9, 300)])
        try:
            call(generator.choice(choices), generator.choice(choices))
        except (RuntimeError, ValueError, IndexError) as error:
            assert "Traced" not in str(error)
    assert work


@pytest.mark.parametrize("name", CALLS)
def test_most_new_sizes_are_not_worked_out(name, work):
    for step in range(40):
        if step == 20:
            work.clear()
        CALLS[name](303 + 192 * step, 12)
    assert len(work) <= 4


def test_work_that_needs_true_ints_is_done_for_each_size():
    @recipe(tensors=1)
    def highest_bit(x):
        return build.slice_axis(x._read(), 0, 0, x.shape[0].bit_length())

    assert [highest_bit(ones(n)).shape for n in (5, 6, 7, 8, 20)] == [(3,), (3,), (3,), (4,), (5,)]


def test_a_trace_holds_while_its_comparisons_do():
    trace = Trace([0, 1, 7, 20])
    n, m = trace.inputs[2:]
    assert n < 10 and m % n and n != m
    place = trace.place_of((2 * n + 1) // 3 - (5 - m))
    assert trace.run([0, 1, 9, 11])[place] == 12
    assert trace.run([0, 1, 10, 11]) is None
    assert trace.run([0, 1, 9, 18]) is None


@pytest.mark.parametrize(
    "use", [float, range, math.sqrt, lambda n: int(n / 2), lambda n: (1,) * n, lambda n: n * 1j]
)
def test_any_other_use_pins_a_number(use):
    trace = Trace([0, 1, 7, 20])
    assert use(trace.inputs[2]) == use(7)
    assert trace.run([0, 1, 7, 21]) and not trace.run([0, 1, 6, 20])


@pytest.mark.parametrize("dtype", [lt.float32, lt.bfloat16, lt.int32])
@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.sigmoid(),
        lambda x: x.relu(),
        lambda x: x.isreal(),
        lambda x: x**0,
        lambda x: x // 2.5,
        lambda x: x * x.double(),
        lambda x: x.clamp(lt.tensor(1), x),
        lambda x: lt.fmax(lt.tensor(1.0), x),
    ],
)
def test_a_resized_elementwise_recipe_is_the_one_that_would_be_worked_out(call, dtype, monkeypatch):
    for_new, seen = fast_paths.Recipes._for_new, []

    def checked(self, operands, key):
        found, wanted = for_new(self, operands, key), self._work_out(operands, key)
        assert described(found[0]) == described(wanted[0]) and found[1][:2] == wanted[1][:2]
        seen.append(key)
        return found

    monkeypatch.setattr(fast_paths.Recipes, "_for_new", checked)
    for shape in [(3, 701), (1, 703), (709, 1), (1, 1), (0, 5), (719,), (1,), (), (727, 727)]:
        call(ones(shape, dtype=dtype))
    assert len(seen) >= 4


def test_a_recipe_follows_the_default_dtype():
    x = lt.arange(4)
    assert x.logsumexp(0).dtype is lt.float32
    lt.set_default_dtype(lt.float64)
    try:
        assert x.logsumexp(0).dtype is lt.float64
    finally:
        lt.set_default_dtype(lt.float32)
