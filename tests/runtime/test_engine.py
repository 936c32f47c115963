import gc
import signal

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import lazyt as lt
import lazyt.numpy as xp
from lazyt.passes.analysis.register_tiles import product_of
from lazyt.runtime.execution import launch, memory
from lazyt.runtime.planning import drafting, families, shortcuts
from support.plans import counted, data, stored_on_the_way

F = lt.nn.functional


def address(tensor):
    return tensor.realize()._root().data.address


@pytest.mark.usefixtures("cold")
@pytest.mark.parametrize(
    "lengths",
    [range(1, 41), range(100, 140), range(1000, 41000, 1000), range(500_000, 540_000, 1000)],
)
@pytest.mark.parametrize("mode", ["constant", "edge"])
def test_new_lengths_reuse_kernels(lengths, mode):
    with counted() as counts:
        for length in lengths:
            array, x = data(length)
            assert lt.pad(x, (2, 1), mode).sum().item() == np.pad(array, (2, 1), mode).sum()
    assert counts.plans <= 4
    assert counts.functions <= 6


@pytest.mark.usefixtures("cold")
def test_images_of_every_size_padded_to_one_size_share_plans():
    array, x = data(24, 256, 256)
    with counted() as counts:
        for height, width in [(256, 200), (256, 131), (250, 255), (90, 256), (256, 254), (99, 256)]:
            image = x[:, :height, :width].clone().realize()
            found = F.pad(image * 2, (0, 256 - width, 0, 256 - height), value=0.5) / 4
            widths = [(0, 0), (0, 256 - height), (0, 256 - width)]
            wanted = np.pad(array[:, :height, :width] * 2, widths, constant_values=0.5) / 4
            np.testing.assert_array_equal(found.numpy(), wanted)
    assert counts.plans <= 10


@pytest.mark.usefixtures("cold")
@pytest.mark.parametrize(("filters", "groups"), [(12, 1), (88, 88)])
def test_a_convolution_of_changing_sizes_has_vectors_that_fit_its_rows(
    filters, groups, monkeypatch
):
    lanes, (weights, w) = [], data(filters, 88 // groups, 4, 6)

    def watch(name, steps):
        if name == "plan_memory":
            products = [x for step in steps for x in step.schedules if product_of(x.stage.stores)]
            lanes.extend(max(x.lanes.values(), default=1) for x in products)

    monkeypatch.setattr(drafting, "WATCHERS", [*drafting.WATCHERS, watch])
    dense = weights if groups == 1 else weights * np.eye(88)[..., None, None]
    for height, width in [(40, 70), (33, 61), (9, 12), (3, 9), (14, 5), (6, 4), (21, 11)]:
        array, x = data(1, 88, height, width)
        windows = sliding_window_view(np.pad(array[0], [(0, 0), (1, 2), (2, 3)]), (4, 6), (1, 2))
        lanes.clear()
        found = F.conv2d(x, w, padding="same", groups=groups)[0].numpy()
        np.testing.assert_array_equal(found, np.tensordot(dense, windows, ((1, 2, 3), (0, 3, 4))))
        assert all(4 <= each <= width for each in lanes)


@pytest.mark.usefixtures("cold")
def test_new_scalars_need_no_plan():
    array, x = data(100)
    with counted() as counts:
        for scalar in range(40):
            np.testing.assert_array_equal((x * float(scalar) + 1).numpy(), array * scalar + 1)
    assert (counts.plans, counts.functions) == (1, 1)


@pytest.mark.usefixtures("cold")
def test_row_writes_reuse_kernels_and_memory():
    x = lt.zeros(501, 64).realize()
    before = address(x)
    with counted() as counts:
        for row in range(1, 501):
            x[row] = x[row - 1] + 1
            x.realize()
    assert counts.functions <= 4
    assert counts.launches == 500
    assert address(x) == before
    np.testing.assert_array_equal(x.numpy()[:, 7], np.arange(501))


def test_a_write_spares_a_value_that_a_pending_reader_needs():
    array, x = data(8, 8)
    held = x * 2
    total = held.sum()
    x[3] = 9.0
    lt.realize(x, total)
    np.testing.assert_array_equal(held.numpy(), array * 2)
    assert x[3].tolist() == [9] * 8


def test_a_write_that_is_only_read_is_stored_once():
    array, x = data(8, 8)
    x[3] += 1
    assert x.sum().item() == x.sum().item() == array.sum() + 8
    assert x.is_realized


def test_a_write_reads_the_old_values_of_what_it_overwrites():
    array, x = data(5000)
    x[1:] = x[:-1] * 2
    array[1:] = array[:-1] * 2
    np.testing.assert_array_equal(x.numpy(), array)


def test_a_failed_write_raises_once_and_spares_the_writes_before_it():
    array, x = data(6)
    x[0] += 1
    x[lt.tensor([1, 6])] = 5.0
    with pytest.raises(IndexError, match=r"test_engine\.py"):
        x.realize()
    array[0] += 1
    np.testing.assert_array_equal(x.numpy(), array)


BAD_WRITES = {
    "scatter": lambda i, v: (0, i, v),
    "scatter_add": lambda i, v: (0, i, v),
    "scatter_reduce": lambda i, v: (0, i, v, "mean"),
    "index_add": lambda i, v: (0, i, v),
    "index_copy": lambda i, v: (0, i, v),
    "index_reduce": lambda i, v: (0, i, v, "amax"),
    "index_fill": lambda i, v: (0, i, 1),
    "index_put": lambda i, v: ((i,), v, True),
    "put": lambda i, v: (i, v),
}


@pytest.mark.parametrize("dtype", [lt.float32, lt.float16], ids=str)
@pytest.mark.parametrize("name", BAD_WRITES)
def test_only_a_write_in_place_is_undone(name, dtype):
    x = lt.arange(4, dtype=dtype)
    arguments = BAD_WRITES[name](lt.tensor([1, 4]), lt.ones(2, dtype=dtype))
    result = getattr(x, name)(*arguments)
    getattr(x, name + "_")(*arguments)
    for failing in (result, result, x):
        with pytest.raises(IndexError, match=name):
            failing.realize()
    assert x.tolist() == [0, 1, 2, 3]


def test_a_write_is_undone_if_an_early_piece_of_a_long_model_fails():
    (_, weights), target = data(8, 8), lt.zeros(2, 8)
    x = weights[lt.tensor([8])]
    for _ in range(8):
        x = x + F.gelu(F.layer_norm(x, (8,)) @ weights)
    target[:1] = x
    assert stored_on_the_way(target)
    with pytest.raises(IndexError):
        target.realize()
    assert target.tolist() == [[0] * 8] * 2


def test_a_failure_beside_a_write_does_not_apply_it_twice():
    array, x = data(6, dtype="int32")
    x[1:3] += 1
    quotient = x // lt.zeros(6, dtype=lt.int32)
    with pytest.raises(RuntimeError):
        lt.realize(x, quotient)
    array[1:3] += 1
    np.testing.assert_array_equal(x.numpy(), array)


@pytest.mark.parametrize("bad", [3, 30])
def test_a_loop_of_indexed_writes_checks_and_writes_in_one_run(bad):
    array, x = data(5000)
    before = address(x)
    for step in range(40):
        places = np.array([step, 2 * step + 50, 5000 if step == bad else -1])
        index = lt.tensor(places)
        x[index] = x[index - 1] + 1
        if step == bad:
            with pytest.raises(IndexError, match="out of bounds"):
                x.realize()
        else:
            array[places] = array[places - 1] + 1
        np.testing.assert_array_equal(x.tolist(), array)
        if step == 2:
            assert address(x) == before


def test_indices_that_a_loop_writes_are_written_in_place_and_checked():
    array, table = data(50, 8)
    tokens = lt.zeros(9000, dtype=lt.int64).realize()
    before = address(tokens)
    for step in range(40):
        tokens[step : step + 1] = 50 if step == 30 else step
        if step == 30:
            with pytest.raises(IndexError, match="out of bounds"):
                table[tokens[: step + 1]].sum().item()
            assert tokens[step].item() == 50
            tokens[step] = step
        assert table[tokens[: step + 1]].sum().item() == array[: step + 1].sum()
    assert address(tokens) == before


def test_a_position_that_fails_in_a_write_is_reported():
    _, x = data(8)
    for index in (lambda i: i, lambda i: slice(i, None)):
        positions = lt.zeros(3, dtype=lt.int64).realize()
        positions[lt.tensor([7])] = 1
        with pytest.raises(IndexError, match="out of bounds"):
            x[index(positions[0])]
        positions[:1] = lt.as_tensor(xp.power(xp.asarray([2]), xp.asarray([-1]) * 1))
        with pytest.raises(ValueError, match="negative integer powers"):
            x[index(positions.sum())]


def test_a_value_that_a_sweep_still_holds_does_not_cost_it_a_copy():
    _, x = data(64, 600)
    out = lt.zeros(64, 600).realize()
    before = address(out)
    for column in range(1, 60):
        pivot = 2 + out[:, column - 1]
        out[:, column] = x[:, column] / pivot
        out.realize()
        assert address(out) == before


def test_the_indices_of_small_extremes_are_found_as_a_loop_goes():
    _, moves = data(16, 16)
    score, kept = moves[0], []
    for _ in range(400):
        score, where = (score[:, None] - moves).max(0)
        kept.append(where)
    score.realize()
    assert all(where.is_realized for where in kept[:-50])  # the last piece keeps only its result


def test_a_bad_index_into_a_constant_is_reported():
    with pytest.raises(IndexError):
        lt.ones(5)[lt.tensor([7])].realize()


def test_ctrl_c_during_a_write_in_place_leaves_the_right_value(monkeypatch):
    array, x = data(6)
    run = launch.Program.run

    def interrupted(*arguments):
        run(*arguments)
        signal.raise_signal(signal.SIGINT)

    x[2:] += 1
    with monkeypatch.context() as patch:
        patch.setattr(launch.Program, "run", interrupted)
        with pytest.raises(KeyboardInterrupt):
            x.realize()
    array[2:] += 1
    np.testing.assert_array_equal(x.numpy(), array)


@pytest.mark.usefixtures("cold")
def test_a_value_that_is_needed_again_is_stored_the_second_time():
    _, x = data(100)
    y = x.exp()
    y.sum().realize()
    assert not y.is_realized
    y.amax().realize()
    assert y.is_realized


def test_a_huge_broadcast_is_not_stored_though_it_is_needed_again():
    _, x = data(3000)
    pairs = x[:, None] - x
    for axis in (0, 1, 0):
        pairs.amax(axis).realize()
    assert not pairs.is_realized


def test_equal_results_get_memory_of_their_own():
    _, x = data(10)
    a, b, c = -x, -x, x.clone()
    lt.realize(a, b, c)
    assert len({address(t) for t in (a, b, c, x)}) == 4


@pytest.mark.usefixtures("cold")
def test_debug_mode_prints_and_verifies_each_new_graph(monkeypatch, capsys):
    monkeypatch.setenv("LAZYT_DEBUG", "1")
    array, x = data(4, 4)
    x[lt.tensor([1])] = 2.0
    array[1] = 2
    result = (F.pad(x, (1, 1)).T @ x).cumsum(0).sort(1).values * 1j
    expected = np.sort((np.pad(array, ((0, 0), (1, 1))).T @ array).cumsum(0)) * 1j
    np.testing.assert_array_equal(result.numpy(), expected)
    printed = capsys.readouterr().err
    assert all(word in printed for word in ("buffer", "scatter", "pad", "return"))


@pytest.mark.usefixtures("cold")
def test_equal_layers_share_a_plan():
    rng = np.random.default_rng(0)
    weights = rng.standard_normal((12, 16, 16)) / 4
    array = rng.standard_normal((5, 16))
    x, layers = lt.tensor(array), [lt.tensor(weight) for weight in weights]
    for weight, layer in zip(weights, layers, strict=True):
        normed = (array - array.mean(1, keepdims=True)) / np.sqrt(
            array.var(1, keepdims=True) + 1e-5
        )
        array = array + np.tanh(normed @ weight)
        x = x + (F.layer_norm(x, (16,)) @ layer).tanh()
    with counted() as counts:
        np.testing.assert_allclose(x.numpy(), array, rtol=1e-9)
    assert counts.plans <= 2


@pytest.mark.usefixtures("cold")
@pytest.mark.parametrize("rows", [3, 700])
def test_batches_at_new_offsets_need_no_plan(rows):
    (array, x), (weights, w) = data(40 * rows, 200), data(50, 30, seed=1)
    expected, out = np.zeros((40, 30), np.float32), lt.zeros(40, 30).realize()
    with counted() as counts:
        for k in range(40):
            batch = np.s_[k * rows : (k + 1) * rows, k : k + 100 : 2]
            expected[39 - k] = (array[batch] @ weights).max(0)
            out[39 - k] = (x[batch] @ w).amax(0)
            out.realize()
    assert counts.plans == 1
    np.testing.assert_array_equal(out.numpy(), expected)


@pytest.mark.usefixtures("cold")
def test_moving_writes_that_overlap_their_sources_read_old_values():
    array, x = data(300)
    for k in range(6):
        for step in range(12):
            start, source = 7 * k + step, 5 * k + 2 * step
            array[start : start + 90] = array[source : source + 90] + 1
            x[start : start + 90] = x[source : source + 90] + 1
        x.realize()
    np.testing.assert_array_equal(x.numpy(), array)


@pytest.mark.usefixtures("cold")
def test_a_long_loop_with_two_variables_is_planned_a_few_steps_at_a_time():
    rng = np.random.default_rng(0)
    a, b, w = rng.standard_normal((3, 8, 8)) / 3
    x, y, weight = map(lt.tensor, (a, b, w))
    for _ in range(40):
        a, b = np.tanh(a @ w + b), np.tanh(b @ w - a)
        x, y = (x @ weight + y).tanh(), (y @ weight - x).tanh()
    assert len(stored_on_the_way(x)) >= 10
    with counted() as counts:
        np.testing.assert_allclose(x.numpy(), a, rtol=1e-7)
    assert counts.plans <= 8


def test_a_deep_model_is_not_cut_between_the_products_of_its_attention():
    (_, x), (_, w), (_, table) = data(256, 64), data(64, 64), data(5000, 64)
    x = x + table[:256]
    for _ in range(6):
        x = x + ((x @ w) @ x.t()).softmax(1) @ x
    assert {shape for piece in stored_on_the_way(x) for shape in piece} == {(256, 64)}


def test_a_shortcut_for_two_readers_spares_a_value_that_one_and_a_stranger_read():
    def step(is_one):
        x = lt.tensor([1.0] * 8)
        a = x * 2
        b, stranger = (a, x + 1) if is_one else (x * 2, None)
        x[:4] = (a + b)[:4]
        lt.realize(x, a, b)
        return stranger

    for _ in range(40):
        step(False)
    assert step(True).tolist() == [2] * 8


@pytest.mark.parametrize("bad", [3, 12])
def test_a_failed_write_in_a_loop_costs_no_other_write(bad):
    x = lt.zeros(40)
    for i in range(40):
        x[lt.tensor([99 if i == bad else i])] = 1.0
        x[i] += 1
    with pytest.raises(IndexError):
        x.realize()
    assert x.tolist() == [1 if i == bad else 2 for i in range(40)]


def test_a_long_recurrence_of_outer_sums_is_cut_in_linear_time():
    x = lt.ones(3, 3).realize()
    for _ in range(120):
        x = x[:, :1] - x[:1]
    assert x.tolist() == [[0] * 3] * 3


@pytest.mark.parametrize("guard", [None, "after"])
def test_a_loop_whose_temporaries_outgrow_the_spare_blocks(guard):
    a, x = data(300, 40)
    with memory.guard_pages(guard):
        results = [(x[:n].cumsum(0) @ x[:40]).cumsum(0).realize() for n in range(20, 300, 4)]
    for n, found in zip(range(20, 300, 4), results, strict=True):
        expected = (a[:n].astype(np.float64).cumsum(0) @ a[:40]).cumsum(0)
        np.testing.assert_allclose(found.numpy(), expected, atol=1e-5 * abs(expected).max())


def test_the_pieces_of_one_call_get_their_shortcuts_in_turn(monkeypatch):
    written, write = [], shortcuts._written
    monkeypatch.setattr(shortcuts, "_written", lambda *a: written.append(call) or write(*a))
    a, x = data(7, 5)
    for call in range(2 * shortcuts.RUNS_TO_EARN):
        ours, theirs = x, a
        for name in np.random.default_rng(0).choice(["sin", "cos", "tanh", "abs"], 40):
            ours = getattr(lt, name)(ours) - ours.mean(0) * call / 100
            theirs = getattr(np, name)(theirs) - theirs.mean(0) * call / 100
        np.testing.assert_allclose(ours.numpy(), theirs, atol=1e-4)
    assert len(written) == len(set(written)) >= 3


@pytest.mark.parametrize("collects", [True, False])
def test_planning_leaves_the_collector_as_it_was(collects, monkeypatch):
    monkeypatch.setattr(drafting, "lower", lambda *args: 1 / 0)
    families.forget()
    (gc.enable if collects else gc.disable)()
    try:
        with pytest.raises(ZeroDivisionError):
            (data(3, 1234)[1].sinh() * 2).amin(0).realize()
        assert gc.isenabled() == collects
    finally:
        gc.enable()
