import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import lazyt as lt
import lazyt.nn.functional as F
from support.numeric import assert_close, normal
from support.plans import data


def softmax(a):
    powers = np.exp(a - a.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def test_activations():
    a = np.array([-100, -3, -0.5, 0, 1, 30.0])
    x = lt.tensor(a).float()
    assert_close(F.gelu(x), [v * (1 + math.erf(v / 2**0.5)) / 2 for v in a])
    inner = (2 / np.pi) ** 0.5 * (a + 0.044715 * a**3)
    assert_close(F.gelu(x, approximate="tanh"), a * (1 + np.tanh(inner)) / 2)
    assert_close(F.silu(x), a / (1 + np.exp(-a)))
    assert_close(F.softplus(x, beta=4), np.logaddexp(0, 4 * a) / 4)
    assert F.relu(x, inplace=True) is x
    assert_close(x, a.clip(0))


def test_linear_then_layer_norm():
    (a, x), (w, weight), (b, bias) = normal(2, 3, 5), normal(4, 5), normal(4)
    h = a @ w.T + b
    expected = (h - h.mean(-1, keepdims=True)) / np.sqrt(h.var(-1, keepdims=True) + 1e-5) * b + b
    assert_close(F.layer_norm(F.linear(x, weight, bias), (4,), bias, bias), expected)


def test_batch_norm_updates_and_then_uses_its_running_statistics():
    a, x = normal(6, 3)
    mean, variance = lt.zeros(3), lt.ones(3)
    trained = F.batch_norm(x, mean, variance, training=True, momentum=0.5)
    assert_close(trained, (a - a.mean(0)) / np.sqrt(a.var(0) + 1e-5))
    expected = (a - a.mean(0) / 2) / np.sqrt((1 + a.var(0, ddof=1)) / 2 + 1e-5)
    assert_close(F.batch_norm(x, mean, variance), expected)


@pytest.mark.parametrize("groups", [1, 2, 4])
@pytest.mark.parametrize("channels_last", [False, True])
def test_conv2d(groups, channels_last):
    (a, x), (w, weight), (b, bias) = normal(2, 4, 7, 9), normal(8, 4 // groups, 3, 2), normal(8)
    if channels_last:
        x = x.permute(0, 2, 3, 1).contiguous().permute(0, 3, 1, 2)
    padded = np.pad(a, ((0, 0), (0, 0), (1, 1), (1, 1)))
    patches = sliding_window_view(padded, (3, 3), (2, 3))[:, :, ::2, :, :, ::2]
    pairs = zip(np.split(patches, groups, 1), np.split(w, groups), strict=True)
    expected = np.concatenate([np.einsum("ncyxij,ocij->noyx", *pair) for pair in pairs], 1)
    result = F.conv2d(x, weight, bias, (2, 1), 1, (1, 2), groups)
    assert (result.stride(1) == 1) == channels_last
    assert_close(result, expected + b[:, None, None])


@pytest.mark.parametrize("mode", ["constant", "reflect", "circular"])
@pytest.mark.parametrize(
    ("shape", "filters", "window", "stride", "margin"),
    [
        ((2, 16, 9, 11), 16, 3, 1, 0),
        ((16, 30, 5), 32, 3, 1, 1),
        ((1, 24, 7, 7), 96, 3, 1, 2),
        ((3, 20, 13, 35), 24, 3, 2, 1),
        ((1, 130, 14, 14), 80, 3, 1, 1),
        ((2, 260, 7, 7), 48, 3, 1, 1),
        ((2, 3, 32, 40), 32, 8, 8, 0),
        ((2, 200, 7, 7), 64, 1, 1, 0),
    ],
)
def test_conv2d_with_vectors_of_filters_is_still_row_major(
    shape, filters, window, stride, margin, mode
):
    rng = np.random.default_rng(0)  # whole numbers add up exactly, in any order
    a, w, b = (
        rng.integers(-9, 9, s).astype(np.float32)
        for s in (shape, (filters, shape[-3], window, window), filters)
    )
    x = F.pad(lt.tensor(a), (margin,) * 4, mode)
    patches = sliding_window_view(x.clone().numpy(), (window, window), (-2, -1))[
        ..., ::stride, ::stride, :, :
    ]
    expected = np.einsum("...cyxij,ocij->...oyx", patches, w, optimize=True) + b[:, None, None]
    x = F.pad(lt.tensor(a), (margin,) * 4, mode)
    result = F.conv2d(x, lt.tensor(w), lt.tensor(b), stride)
    assert result.is_contiguous()
    np.testing.assert_array_equal(result.numpy(), expected)


@pytest.mark.parametrize("part", [np.s_[..., 2:-1, 1:-2], np.s_[:, 8:], np.s_[..., ::2], np.s_[1]])
def test_conv2d_of_a_part_of_a_tensor(part):
    rng = np.random.default_rng(0)
    a = rng.integers(-9, 9, (3, 40, 12, 19)).astype(np.float32)
    w = rng.integers(-9, 9, (32, a[part].shape[-3], 3, 3)).astype(np.float32)
    expected = np.einsum("...cyxij,ocij->...oyx", sliding_window_view(a[part], (3, 3), (-2, -1)), w)
    np.testing.assert_array_equal(F.conv2d(lt.tensor(a)[part], lt.tensor(w)).numpy(), expected)


@pytest.mark.parametrize(
    ("shape", "filters", "size", "stride"),
    [((2, 32, 9, 11), 16, 3, 1), ((3, 20, 1, 1), 8, 4, 1), ((2, 260, 4, 5), 6, 4, 2)],
)
def test_conv_transpose2d_spreads_each_element_over_a_window(shape, filters, size, stride):
    rng = np.random.default_rng(0)
    a = rng.integers(-9, 9, shape).astype(np.float32)
    w = rng.integers(-9, 9, (shape[1], filters, size, size)).astype(np.float32)
    height, width = ((n - 1) * stride + 1 for n in shape[2:])
    expected = np.zeros((shape[0], filters, height + size - 1, width + size - 1), np.float32)
    for i, j in np.ndindex(size, size):
        tap = np.einsum("ncyx,co->noyx", a, w[..., i, j])
        expected[..., i : i + height : stride, j : j + width : stride] += tap
    found = F.conv_transpose2d(lt.tensor(a), lt.tensor(w), stride=stride, padding=1)
    np.testing.assert_array_equal(found.numpy(), expected[..., 1:-1, 1:-1])


def test_conv1d_with_same_padding_pads_the_end_more():
    result = F.conv1d(lt.tensor([[1.0, 2, 3]]), lt.tensor([[[1.0, 10]]]), padding="same")
    assert result.tolist() == [[21, 32, 3]]


def test_pools():
    x = -lt.arange(9.0).view(1, 3, 3)
    values, indices = F.max_pool2d(x, 2, padding=1, return_indices=True)
    assert (values.tolist(), indices.tolist()) == ([[[0, -1], [-3, -4]]], [[[0, 1], [3, 4]]])
    assert F.avg_pool2d(x, 2, ceil_mode=True).tolist() == [[[-2, -3.5], [-6.5, -8]]]
    assert F.avg_pool2d(x, 2, padding=1).tolist() == [[[0, -0.75], [-2.25, -6]]]
    assert F.avg_pool2d(x, 2, 2, 1, count_include_pad=False).tolist() == [[[0, -1.5], [-4.5, -6]]]
    assert F.unfold(x, (2, 3))[:, 1].tolist() == [-3, -4, -5, -6, -7, -8]


def test_attention():
    (q, query), (k, key), (v, value) = normal(4, 3, 16), normal(2, 5, 16), normal(2, 5, 6)
    scores = q @ k.repeat(2, 0).swapaxes(1, 2) / 4
    expected = softmax(np.where(np.tri(3, 5), scores, -np.inf)) @ v.repeat(2, 0)
    result = F.scaled_dot_product_attention(query, key, value, is_causal=True, enable_gqa=True)
    assert_close(result, expected)
    nothing = lt.zeros(5, 5, dtype=lt.bool)
    assert_close(F.scaled_dot_product_attention(key, key, value, nothing), np.zeros_like(v))


def test_look_ups():
    table, ids = lt.tensor([[3.0, 4], [6, 8]]), lt.tensor([1, 1])
    assert F.embedding(ids, table).tolist() == [[6, 8], [6, 8]]
    assert F.one_hot(ids).tolist() == [[0, 1], [0, 1]]
    F.embedding(ids, table, max_norm=1)
    assert_close(table, [[3, 4], [0.6, 0.8]])


def test_losses():
    a, x = normal(3, 4)
    surprise, weight = -np.log(softmax(a)), lt.tensor([1.0, 2, 3, 4])
    loss = F.cross_entropy(x, lt.tensor([2, -100, 0]), weight)
    assert_close(loss, (3 * surprise[0, 2] + surprise[2, 0]) / 4)
    assert_close(F.cross_entropy(x, lt.full((3, 4), 0.25), reduction="none"), surprise.mean(1))
    assert_close(F.mse_loss(x, x * 3, reduction="sum"), (4 * a * a).sum())


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: F.embedding(lt.tensor([-1]), x).tolist(), IndexError, "size 2.*test_layers.py"),
        (lambda x: F.one_hot(lt.tensor([3]), 3).tolist(), RuntimeError, "one_hot.*size 3"),
        (lambda x: F.cross_entropy(x, lt.tensor([0, 3])).item(), IndexError, "entropy.*size 3"),
        (lambda x: F.cross_entropy(x, lt.tensor([0])), ValueError, r"target of size \[2\]"),
        (lambda x: F.layer_norm(x, (2,)), RuntimeError, r"\[2\] must end .*\[2, 3\]"),
        (lambda x: F.linear(x, x.T), RuntimeError, r"weight \[3, 2\]"),
        (lambda x: F.conv1d(x, lt.ones(1, 3, 1)), RuntimeError, "channels"),
        (lambda x: F.conv1d(x, lt.ones(1, 2, 4)), RuntimeError, r"window of \[4\] doesn't fit"),
        (lambda x: F.max_pool2d(x[None], 2, padding=2), RuntimeError, "at most half"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(lt.ones(2, 3))


@pytest.mark.parametrize(("size", "stride"), [((9, 7), 1), ((15, 15), 2), ((5, 3, 7), 1)])
def test_wide_pools_go_axis_by_axis(size, stride):
    rank, (a, x) = len(size), normal(2, *[n + 6 for n in size])
    padding, inner = [n // 2 for n in size], tuple(range(-len(size), 0))
    for name, fill, combine in [("avg", 0, np.mean), ("max", -np.inf, np.max)]:
        padded = np.pad(a, [(0, 0), *[(n, n) for n in padding]], constant_values=fill)
        patches = sliding_window_view(padded, size, inner)[:, *[slice(None, None, stride)] * rank]
        pooled = getattr(F, f"{name}_pool{rank}d")(x, size, stride, padding)
        assert_close(pooled, combine(patches, inner))


@pytest.mark.parametrize(
    "layer",
    [
        lambda x: F.interpolate(x, scale_factor=1.5, mode="bicubic"),
        lambda x: F.interpolate(x, (3, 3), mode="bilinear", antialias=True),
        lambda x: F.conv_transpose2d(x, x, stride=2),
        lambda x: F.conv3d(x, x[None]),
        lambda x: F.group_norm(F.instance_norm(F.rms_norm(x, (6,))), 2),
        lambda x: F.grid_sample(x, x[..., :2]),
    ],
)
def test_layers_are_generated_kernels(layer):
    kernels = lt.explain(layer(normal(2, 2, 6, 6)[1])).kernels
    assert kernels and not any(kernel.is_library_call for kernel in kernels)


def test_a_pool_takes_a_numpy_integer_for_its_stride():
    pooled = lt.nn.functional.max_pool1d(lt.arange(6.0)[None], 2, np.int64(3))
    assert pooled.tolist() == [[1, 4]]


@pytest.mark.parametrize(("side", "padding"), [(3, 0), (3, 1), (5, 2), (7, 3)])
def test_a_depthwise_convolution_with_channels_last(side, padding):
    (a, x), (w, weight) = normal(2, 15, 14, 44), normal(44, 1, side, side)
    padded = np.pad(a, ((0, 0), (padding, padding), (padding, padding), (0, 0)))
    patches = sliding_window_view(padded, (side, side), (1, 2))
    result = F.conv2d(x.movedim(-1, 1), weight, padding=padding, groups=44)
    assert_close(result, np.einsum("nyxcij,cij->ncyx", patches, w[:, 0].astype(np.float64)))


@pytest.mark.parametrize(("channels", "groups"), [(6, 6), (30, 3), (140, 2), (5, 1)])
def test_group_norm_with_channels_last(channels, groups):
    (a, x), (w, weight) = normal(2, 9, 11, channels), normal(channels)
    split = (a + 5).astype(np.float64).reshape(2, 99, groups, -1)
    mean, variance = split.mean((1, 3), keepdims=True), split.var((1, 3), keepdims=True)
    expected = ((split - mean) / np.sqrt(variance + 1e-5)).reshape(a.shape) * w + w
    result = F.group_norm(x.movedim(-1, 1) + 5, groups, weight, weight).movedim(1, -1)
    assert result.is_contiguous()
    assert_close(result, expected)


@pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic"])
def test_resizing_gives_the_same_with_channels_last(mode):
    x = normal(2, 9, 11, 5)[1].movedim(-1, 1)
    last, first = (F.interpolate(each, (18, 7), mode=mode) for each in (x, x.contiguous()))
    assert last.is_contiguous(memory_format=lt.channels_last)
    assert last.tolist() == first.tolist()


@pytest.mark.parametrize("size", [1, 2, (3, 5)])
def test_adaptive_pooling_with_channels_last(size):
    x = normal(2, 19, 23, 20)[1].movedim(-1, 1)
    last, first = (F.adaptive_avg_pool2d(each, size) for each in (x, x.contiguous()))
    assert_close(last, first.numpy())


@pytest.mark.parametrize(("side", "length", "stride"), [(7, 14, 1), (5, 7, 1), (5, 37, 2)])
def test_a_large_depthwise_convolution(side, length, stride):
    (a, x), (w, weight) = normal(4, 300, length, length), normal(300, 1, side, side)
    padded = np.pad(a, ((0, 0), (0, 0), (side // 2,) * 2, (side // 2,) * 2))
    patches = sliding_window_view(padded, (side, side), (2, 3))[:, :, ::stride, ::stride]
    expected = np.einsum("ncyxij,cij->ncyx", patches, w[:, 0].astype(np.float64))
    result = F.conv2d(x, weight, None, stride, side // 2, groups=300)
    np.testing.assert_allclose(result.numpy(), expected, atol=2e-5)


@pytest.mark.parametrize(
    ("dtype", "extent"),
    [(lt.bfloat16, (129, 256)), (lt.bfloat16, (2, 257)), (lt.float16, (1, 1, 40_000))],
)
def test_a_large_image_of_halves_is_sampled_in_float32(dtype, extent):
    image = normal(1, 1, *extent)[1].to(dtype)
    points = normal(1, *[5] * len(extent), len(extent))[1].to(dtype)
    expected = F.grid_sample(image.float(), points.float(), padding_mode="reflection").to(dtype)
    assert lt.equal(F.grid_sample(image, points, padding_mode="reflection"), expected)


@pytest.mark.parametrize("dtype", [lt.float16, lt.float32])
@pytest.mark.parametrize("far", [2000, math.inf, math.nan])
def test_a_point_far_outside_a_volume_is_zero(far, dtype):
    point = lt.tensor([far, 0, 0], dtype=dtype).view(1, 1, 1, 1, 3)
    assert F.grid_sample(lt.ones(1, 1, 4, 4, 100, dtype=dtype), point).item() == 0


@pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic"])
def test_the_border_is_found_where_a_half_cannot_name_it(mode):
    row = (lt.arange(512) == 511).bfloat16().view(1, 1, 1, 512)
    beyond = lt.tensor([[[[1.5, 0]]]]).bfloat16()
    assert F.grid_sample(row, beyond, mode, "border", align_corners=True).item() == 1


@pytest.mark.parametrize(
    ("side", "size", "stride"), [(5, 3, 1), (7, 4, 1), (5, 13, 2), (9, 20, 1), (7, 14, 1)]
)
def test_a_depthwise_convolution_with_a_large_window(side, size, stride):
    (a, x), (b, w) = data(3, 200, size, size), data(200, 1, side, side)
    padded = np.pad(a, [(0, 0), (0, 0), *[(side // 2, side // 2)] * 2])
    patches = sliding_window_view(padded, (side, side), (2, 3))[:, :, ::stride, ::stride]
    result = F.conv2d(x, w, stride=stride, padding=side // 2, groups=200)
    assert result.is_contiguous()
    np.testing.assert_array_equal(result.numpy(), np.einsum("ncyxij,cij->ncyx", patches, b[:, 0]))
