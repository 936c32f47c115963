"""Whole programs plan as one kernel, with no large intermediate."""

import re
from dataclasses import replace

import numpy as np
import pytest

import lazyt as lt
from lazyt import target
from lazyt.bench.programs import built_in
from support.plans import kernels, plan_for_cache

F = lt.nn.functional
MIB = 1 << 20


@pytest.fixture(autouse=True)
def small_machine(monkeypatch):
    """Each thread has tiles that fill its cache, so temporary memory grows with both."""
    plan_for_cache(monkeypatch, MIB // 2)
    before = lt.get_num_threads()
    lt.set_num_threads(2)
    yield
    lt.set_num_threads(before)


def data(*shape, dtype=np.float32):
    return lt.from_numpy(np.zeros(shape, dtype))


def assert_one_small_kernel(*tensors):
    plan = lt.explain(*tensors)
    assert [kernel.is_library_call for kernel in plan.kernels] == [False], plan
    assert plan.temp_bytes < MIB, plan
    return plan.kernels[0]


def recorded(name):
    work = built_in()[name]
    results = work.torch_style(lt, *map(lt.from_numpy, work.inputs(0)))
    return results if isinstance(results, tuple | list) else [results]


@pytest.mark.parametrize(
    "name",
    [
        *["chain", "black_scholes", "adam_step"],
        *["blur_reflect", "sobel_replicate", "life_circular", "letterbox"],
        *["max_pool", "pixel_shuffle", "rotary", "row_softmax", "add_layer_norm", "embedding_bag"],
    ],
)
def test_a_benchmark_program_whatever_the_cache(name, monkeypatch):
    results = recorded(name)
    for l2_bytes in (MIB // 4, MIB // 2, MIB, 2 * MIB):
        plan_for_cache(monkeypatch, l2_bytes)
        assert_one_small_kernel(*results)


@pytest.mark.parametrize("name", ["harris", "conv_reflect", "attention"])
def test_a_benchmark_program_whose_tiles_fill_the_cache(name):
    assert_one_small_kernel(*recorded(name))


@pytest.mark.parametrize(
    "shape",
    [
        *[(1, 1, 2, 2), (2, 3, 17, 33), (4, 3, 512, 512), (64, 3, 224, 224)],
        *[(1, 1, 4096, 4096), (1, 3, 1081, 1921), (2000, 3, 8, 8)],
    ],
    ids=str,
)
def test_a_pad_under_a_mean_is_never_copied(shape):
    x = data(*shape)
    p = F.pad(x, (1, 1, 1, 1), mode="reflect")
    kernel = assert_one_small_kernel((p[..., 2:, 1:-1] - p[..., :-2, 1:-1]).abs().mean((2, 3)))
    assert kernel.bytes_written == shape[0] * shape[1] * 4


@pytest.mark.parametrize(("bags", "length", "width"), [(7, 3, 5), (4096, 32, 128), (512, 200, 65)])
def test_a_gather_fuses_into_its_mean(bags, length, width):
    table, ids = data(10_000, width), data(bags, length, dtype=np.int64)
    kernel = assert_one_small_kernel(table[ids].mean(1))
    assert kernel.bytes_written == bags * width * 4


@pytest.mark.parametrize(("shape", "filters"), [((8, 16, 96, 96), 32), ((1, 3, 511, 769), 10)])
def test_a_padded_convolution_takes_its_bias_and_activation(shape, filters):
    padded = F.pad(data(*shape), (1, 1, 1, 1), mode="reflect")
    y = F.conv2d(padded, data(filters, shape[1], 3, 3), data(filters)).relu()
    assert {"pad (reflect)", "matmul", "add"} <= set(assert_one_small_kernel(y).ops)


@pytest.mark.parametrize(("length", "is_causal"), [(160, False), (96, True)])
def test_short_attention_keeps_its_scores_in_cache(length, is_causal):
    q, k, v = (data(16, 8, length, 64) for _ in range(3))
    y = F.scaled_dot_product_attention(q, k, v, is_causal=is_causal)
    assert assert_one_small_kernel(y).ops["matmul"] == 2


@pytest.mark.parametrize(("m", "k", "n"), [(512, 512, 512), (301, 127, 203)])
def test_a_broadcast_multiply_then_sum_plans_like_the_matmul(m, k, n):
    a, b = data(m, k), data(k, n)
    spelled = assert_one_small_kernel((a[:, :, None] * b[None]).sum(1))
    product = assert_one_small_kernel(a @ b)
    assert (spelled.ops, spelled.tiles) == (product.ops, product.tiles)
    assert spelled.cached == product.cached
    assert spelled.loops().count("\n") == product.loops().count("\n")


def test_a_convolution_of_channels_last_copies_no_windows_to_memory():
    x, w = data(2, 28, 28, 128), data(128, 128, 3, 3)
    plan = lt.explain(F.conv2d(x.permute(0, 3, 1, 2), w, padding=1))
    assert plan.temp_bytes < 1.2 * x.nbytes  # the image with its borders


@pytest.mark.parametrize("channels", [16, 20, 64])
def test_a_padded_image_is_turned_in_blocks(channels):
    array = np.arange(2 * channels * 30 * 37, dtype=np.float32).reshape(2, channels, 30, 37)
    for mode, name in [("constant", "constant"), ("reflect", "reflect"), ("circular", "wrap")]:
        turned = F.pad(lt.tensor(array), (2, 1, 1, 1), mode).permute(0, 2, 3, 1).contiguous()
        assert re.search(r"for i\d in 2\.\.\d+ by \d+:", lt.explain(turned).loops())
        padded = np.pad(array, [(0, 0), (0, 0), (1, 1), (2, 1)], name)
        np.testing.assert_array_equal(turned.numpy(), padded.transpose(0, 2, 3, 1))


def test_a_sum_across_a_transposed_operand_loads_whole_vectors():
    a, b = np.random.default_rng(0).integers(-9, 9, (2, 300, 300)).astype(np.float32)
    total = (lt.tensor(a) * lt.tensor(b).T).sum(1)
    assert re.search(r"for i\d in 0\.\.\d+ by \d+:", lt.explain(total).loops())
    np.testing.assert_array_equal(total.numpy(), (a * b.T).sum(1))


@pytest.mark.parametrize(
    ("shape", "axes"),
    [((128, 64, 4, 4), (0, 2, 3)), ((5, 40, 30, 30), (1, 3)), ((900, 8, 3), (0, 2))],
)
def test_a_sum_over_short_rows_and_a_far_axis_takes_the_far_one_first(shape, axes):
    array = np.random.default_rng(0).integers(-9, 9, shape).astype(np.float32)
    total = lt.tensor(array).sum(axes)
    assert not re.search(r"for r\d.* as vectors", lt.explain(total).loops())
    np.testing.assert_array_equal(total.numpy(), array.sum(axes))


def test_a_reduction_inside_another_runs_along_its_own_rows():
    array = np.random.default_rng(0).integers(-99, 99, (1000, 2, 256)).astype(np.float32)
    total = lt.tensor(array).amax(2).sum(0)
    assert re.search(r"for r\d in 0\.\.256 as vectors", lt.explain(total).loops())
    np.testing.assert_array_equal(total.numpy(), array.max(2).sum(0))


def test_a_few_rows_of_a_reduction_are_computed_alone():
    plan = lt.explain(data(100_000, 64).amax(1)[data(50, dtype=np.int64)])
    assert plan.temp_bytes < 1000


def test_the_rows_of_a_small_image_share_register_tiles(monkeypatch):
    """With 32 registers, a row of seven is a good tile as it is."""
    monkeypatch.setattr(target, "current", lambda: target.named("x86-64-v3"))
    loops = lt.explain(F.conv2d(data(1, 64, 7, 7), data(64, 64, 3, 3), padding=1)).loops()
    assert re.search(r"div\(i\d, 7\)", loops)


@pytest.mark.parametrize(("rows", "keys", "width"), [(1100, 1088, 80), (1100, 1344, 128)])
def test_long_attention_by_hand_packs_its_keys_once_and_stores_no_scores(
    rows, keys, width, monkeypatch
):
    plan_for_cache(monkeypatch, 256 << 10)
    rng = np.random.default_rng(0)
    q, k, v = (rng.standard_normal((3, n, width), np.float32) for n in (rows, keys, keys))
    weights = np.exp(q.astype(float) @ k.mT / width**0.5)
    y = (lt.tensor(q) @ lt.tensor(k).mT / width**0.5).softmax(-1) @ lt.tensor(v)
    assert max(kernel.bytes_written for kernel in lt.explain(y).kernels) < 2 * k.nbytes
    np.testing.assert_allclose(y.numpy(), weights / weights.sum(-1, keepdims=True) @ v, atol=1e-5)


def test_rows_of_a_huge_table_are_stored_through_the_cache(monkeypatch):
    machine = replace(target.current(), l3_bytes=8 * MIB)
    monkeypatch.setattr(target, "current", lambda: machine)
    table, ids = data(16_384, 256), data(512, dtype=np.int64)
    streams = [kernels(y)[-1].schedules[-1].streams for y in (table[ids], -table)]
    assert streams == [False, True]


def test_causal_attention_reads_no_key_beyond_its_last_row():
    rng = np.random.default_rng(0)
    q, k = (lt.tensor(rng.standard_normal((2, rows, 16), np.float32)) for rows in (30, 900))
    found = F.scaled_dot_product_attention(q, k, k, is_causal=True)
    loops = [var for kernel in kernels(found) for stage in kernel.stages for var in stage.loops]
    assert max(var.extent for var in loops) < 900
    mask = lt.ones(30, 900, dtype=lt.bool).tril()
    expected = F.scaled_dot_product_attention(q, k, k, mask)
    np.testing.assert_allclose(found.numpy(), expected.numpy(), atol=1e-5)
