import numpy as np
import pytest

import lazyt as lt
from lazyt.ir.loops.stages import in_order
from support.plans import data, innermost, kernels, lowered, only_schedule

F = lt.nn.functional


def has_border_logic(block):
    values = in_order(block.sinks)
    return any(v.kind == "test" or any(any(i.bends()) for i in v.indices) for v in values)


@pytest.mark.parametrize("mode", ["constant", "reflect", "symmetric", "edge", "wrap"])
def test_a_padded_loop_has_one_clean_interior_and_a_border(mode):
    _, x = data(5000)
    p = lt.pad(x, (2, 3), mode)
    loop = only_schedule(p[1:] - p[:-1]).nest
    ((var, body),) = loop.spans
    assert (var.low, var.high) == (2, 5000)
    assert loop.is_vector
    assert not has_border_logic(body)
    assert has_border_logic(loop.rest)


@pytest.mark.parametrize("mode", ["constant", "reflect", "symmetric", "edge", "wrap"])
@pytest.mark.parametrize(("width", "before", "after"), [(56, 1, 1), (45, 0, 1), (90, 1, 0)])
def test_the_edges_of_short_rows_are_spelled_out(width, before, after, mode):
    a, x = data(30_000, width)
    padded = lt.pad(x, ((0, 0), (before, after)), mode) * 2
    loop = innermost(only_schedule(padded).nest)
    assert (loop.rest, len(loop.edges.sinks)) == (None, before + after)
    assert not has_border_logic(loop.edges)
    np.testing.assert_array_equal(padded.numpy(), np.pad(a, ((0, 0), (before, after)), mode) * 2)


@pytest.mark.parametrize("mode", ["constant", "reflect", "symmetric", "edge", "wrap"])
@pytest.mark.parametrize(("width", "before", "after"), [(32, 2, 3), (64, 5, 1), (224, 7, 7)])
def test_a_narrow_border_leaves_the_interior_its_wide_vectors(width, before, after, mode):
    a, x = data(2_000_000 // width, width)
    padded = lt.pad(x, ((0, 0), (before, after)), mode) * 2
    loop = innermost(only_schedule(padded).nest)
    steps = [loop.step_in(var) for var, _ in loop.spans]
    assert steps[1] >= 8 > steps[0] > 1
    assert loop.rest is None
    np.testing.assert_array_equal(padded.numpy(), np.pad(a, ((0, 0), (before, after)), mode) * 2)


def test_each_part_of_a_concat_gets_a_loop_without_tests():
    _, x = data(500, 64)
    loop = innermost(only_schedule(lt.cat([-x[:, 32:], x[:, :32]], 1)).nest)
    assert [(var.low, var.extent) for var, _ in loop.spans] == [(0, 32), (32, 32)]
    assert not any(has_border_logic(body) for _, body in loop.spans)
    assert loop.rest is None


def test_dense_axes_merge_into_one_loop():
    _, x = data(50, 7, 3)
    assert [var.extent for var in only_schedule(x * 2).stage.loops] == [1050]


def test_a_divided_loop_is_split_and_its_tiny_half_unrolled():
    _, x = data(2, 20000)
    stage = only_schedule(x.t().reshape(-1) + 1).stage
    assert [var.extent for var in stage.loops] == [20000]
    assert len(stage.stores) == 2


def test_vectors_run_along_memory():
    _, x = data(60, 64)
    for reduce in (x.sum, x.amax):
        rows, columns = (innermost(only_schedule(reduce(axis)).nest) for axis in (1, 0))
        assert (rows.is_vector, rows.spans[0].body.reductions[0].lanes > 1) == (False, True)
        assert (columns.is_vector, columns.spans[0].body.reductions[0].lanes) == (True, 1)


@pytest.mark.parametrize("name", ["norm", "nansum", "var"])
def test_a_sum_of_computed_terms_runs_along_its_inputs_memory(name):
    _, x = data(60, 64)
    for axis in (0, 1):
        turned, plain = getattr(x.t(), name)(dim=axis), getattr(x, name)(dim=1 - axis)
        assert [*only_schedule(turned).lanes.values()] == [*only_schedule(plain).lanes.values()]
        assert turned.tolist() == plain.tolist()


def test_a_products_rows_are_chosen_from_within_its_tile():
    (_, x), (_, w) = data(128, 6, 14, 14), data(16, 6, 5, 5)
    (product,) = [
        schedule
        for kernel in kernels(F.conv2d(x, w))
        for schedule in kernel.schedules
        if schedule.stage.of_kind("fold")
    ]
    assert max(product.jams.values()) > 2


@pytest.mark.parametrize("name", ["sum", "amax", "count_nonzero"])
def test_a_reduction_in_any_order_runs_along_memory(name):
    a = np.arange(4 * 9 * 10 * 64).reshape(4, 9, 10, 64) % 1001
    found = getattr(lt.tensor(a).movedim(-1, 1), name)((1, 2, 3))
    (fold,) = only_schedule(found).stage.of_kind("fold")
    assert len(fold.detail.loops) == 1
    assert found.tolist() == getattr(np, name)(a, (1, 2, 3)).tolist()


def test_each_part_of_a_stack_is_read_once():
    (a, x), (b, y) = data(100, 200), data(100, 200, seed=1)
    stacked = lt.stack([x, y, x * 2])
    nest = only_schedule(stacked).nest
    assert [var.extent for var, _ in nest.spans] == [1, 1, 1]
    np.testing.assert_array_equal(stacked.numpy(), np.stack([a, b, a * 2]))


def test_pixels_that_are_padded_or_joined_whole_make_one_row():
    a = (np.arange(90 * 80 * 3) % 251).astype(np.uint8).reshape(90, 80, 3)
    x, widths = lt.tensor(a), ((1, 0), (4, 5), (0, 0))
    pairs = [(lt.pad(x, widths), np.pad(a, widths)), (lt.cat([x, x], 1), np.hstack([a, a]))]
    for found, expected in pairs:
        assert only_schedule(found).stage.loops[-1].extent == expected[0].size
        np.testing.assert_array_equal(found.numpy(), expected)


def test_a_depthwise_convolution_of_small_planes_has_vectors_along_their_rows():
    (_, x), (_, w) = data(2, 96, 7, 7), data(96, 1, 5, 5)
    product = kernels(F.conv2d(x, w, padding=2, groups=96))[-1].schedules[-1]
    assert product.lanes == {product.stage.loops[-1]: 4}
    assert product.stage.loops[-1].extent == 7


def test_a_short_reduction_unrolls():
    _, x = data(20000, 3)
    assert not only_schedule(x.sum(1)).stage.of_kind("fold")


def test_a_transpose_works_on_several_rows_at_once():
    array, x = data(300, 301)
    result = x.t().contiguous()
    assert only_schedule(result).jams
    np.testing.assert_array_equal(result.numpy(), array.T)


def test_stencil_steps_share_tiles_and_scratch():
    array, u = data(700, 900)
    for _ in range(3):
        p, q = lt.pad(u, 1, "edge"), np.pad(array, 1, "edge")
        u, array = (z[2:, 1:-1] + z[:-2, 1:-1] - z[1:-1, 2:] * z[1:-1, :-2] for z in (p, q))
    (kernel,) = kernels(u)
    assert len(kernel.schedules) == 3
    assert kernel.tiles > 1
    assert kernel.scratch_bytes < array.nbytes
    np.testing.assert_array_equal(u.numpy(), array)


def test_a_stage_that_every_tile_needs_whole_stays_apart():
    _, x = data(2000, 500)
    assert len(kernels(x - x.mean())) > 1


def test_dead_temporaries_pass_their_memory_on():
    _, x = data(2000, 2000)
    y = x
    for _ in range(6):
        y = (y + y.flip(0, 1)).cumsum(0).cumsum(1)
    assert lowered(y).placement.temporary_bytes <= 2.01 * x.nbytes


@pytest.mark.parametrize(("shape", "axes"), [((3, 17, 127, 129, 5), (1, 2, 3)), ((1259, 1003), 0)])
def test_blocks_of_a_reduction_cover_every_term_once(shape, axes):
    array, x = data(*shape)
    np.testing.assert_array_equal(x.sum(axes).numpy(), array.sum(axes))


@pytest.mark.parametrize("shape", [(300_000,), (300_000, 2), (5000, 100)])
def test_a_blocked_argmax_finds_the_first_of_equals_and_the_first_nan(shape):
    array, x = data(*shape)
    np.testing.assert_array_equal(x.argmax(0).numpy(), array.argmax(0))
    array[[4000, 4900]] = np.nan
    np.testing.assert_array_equal(lt.tensor(array).argmin(0).numpy(), array.argmin(0))


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_float_sums_are_accurate_and_the_same_on_any_number_of_threads(axis):
    array = np.full((3001, 1003), 0.21, np.float32)
    x, threads, sums = lt.tensor(array), lt.get_num_threads(), []
    try:
        for count in (1, 2, 3):
            lt.set_num_threads(count)
            sums.append(x.sum(axis).numpy())
    finally:
        lt.set_num_threads(threads)
    assert sums[0].tobytes() == sums[1].tobytes() == sums[2].tobytes()
    np.testing.assert_allclose(sums[0], array.sum(axis, np.float64), rtol=3e-7)


def test_a_stage_of_only_tiny_loops_keeps_one():
    array, x = data(4, 4, 4, 600)
    result = x.permute(2, 0, 1, 3).abs().sum(3) + x[..., 0].permute(1, 2, 0)
    expected = np.abs(array.transpose(2, 0, 1, 3)).sum(3) + array[..., 0].transpose(1, 2, 0)
    np.testing.assert_array_equal(result.numpy(), expected)


def test_a_row_in_the_border_of_a_pad_is_one_fill():
    padded = F.pad(data(1500, 14, 14)[1], (3, 3, 3, 3))
    rows = only_schedule(padded).nest.spans[0].body
    assert [len(columns.spans) for _, columns in rows.spans] == [1, 3, 1]


def test_the_places_of_a_channels_last_depthwise_convolution_share_its_weights():
    x, w = data(4, 14, 14, 384)[1].permute(0, 3, 1, 2), data(384, 1, 7, 7)[1]
    product = kernels(F.conv2d(x, w, padding=3, groups=384))[-1].schedules[-1]
    assert max(product.jams.values()) >= 7


@pytest.mark.parametrize("mode", ["constant", "reflect", "replicate"])
def test_the_pixels_of_a_channels_last_pad_have_a_clean_interior(mode):
    a, x = data(16, 100, 100, 8)
    padded = F.pad(x.permute(0, 3, 1, 2), (1, 1, 0, 0), mode) * 2 + 1
    pixels = only_schedule(padded).nest.spans[0].body
    ((var, channels),) = pixels.spans
    assert (var.low, var.high) == (1, 100)
    assert not has_border_logic(channels.spans[0].body)
    expected = np.pad(a, [(0, 0), (0, 0), (1, 1), (0, 0)], {"replicate": "edge"}.get(mode, mode))
    np.testing.assert_array_equal(padded.permute(0, 2, 3, 1).numpy(), expected * 2 + 1)
