"""Attention that is long enough for the online softmax."""

import numpy as np
import pytest

import lazyt as lt
from lazyt import target
from lazyt.codegen import jit
from lazyt.nn.functional import scaled_dot_product_attention as attend
from lazyt.runtime.routines import launching


def normal(*shapes):
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape) for shape in shapes]


def attended(q, k, v, bias=0.0, is_causal=False, scale=None):
    weights = np.exp(q @ k.mT * (scale or q.shape[-1] ** -0.5) + bias)
    weights = np.tril(weights) if is_causal else weights
    return weights @ v / np.maximum(weights.sum(-1, keepdims=True), 1e-300)


def found(*arrays, dtype=lt.float64, **options):
    tensors = [lt.tensor(x, dtype=None if x.dtype == bool else dtype) for x in arrays]
    result = attend(*tensors, **options)
    assert result.dtype == dtype
    return result.double().numpy()


@pytest.mark.parametrize("is_causal", [False, True])
@pytest.mark.parametrize(("dtype", "tolerance"), [(lt.float32, 2e-6), (lt.float64, 1e-14)])
@pytest.mark.parametrize(
    ("rows", "keys", "width", "columns"),
    [(192, 192, 16, 16), (700, 97, 7, 6), (65, 1101, 33, 80), (257, 289, 64, 13)],
)
def test_any_sizes(rows, keys, width, columns, dtype, tolerance, is_causal):
    q, k, v = normal((2, rows, width), (2, keys, width), (2, keys, columns))
    result = found(q, k, v, dtype=dtype, is_causal=is_causal)
    np.testing.assert_allclose(result, attended(q, k, v, is_causal=is_causal), atol=tolerance)


@pytest.mark.parametrize("shape", [(), (230,), (200, 1), (200, 230), (2, 1, 1, 230), (3, 200, 230)])
def test_masks_broadcast(shape):
    q, k, v, bias = normal((2, 3, 200, 8), (2, 3, 230, 8), (2, 3, 230, 8), shape)
    np.testing.assert_allclose(found(q, k, v, bias), attended(q, k, v, bias), atol=1e-13)
    expected = attended(q, k, v, np.where(bias > 0, 0, -np.inf), is_causal=True)
    np.testing.assert_allclose(found(q, k, v, bias > 0, is_causal=True), expected, atol=1e-13)


def test_batches_broadcast_and_heads_are_shared():
    q, k, v = normal((6, 200, 8), (2, 1, 3, 200, 8), (4, 2, 200, 8))
    expected = attended(q, k.repeat(2, -3), v.repeat(3, -3), scale=0.1)
    np.testing.assert_allclose(found(q, k, v, enable_gqa=True, scale=0.1), expected, atol=1e-13)


def test_halves_are_rounded_once():
    q, k, v = (x.astype(np.float16).astype(float) for x in normal(*[(200, 8)] * 3))
    result = found(q, k, v, dtype=lt.float16)
    np.testing.assert_allclose(result, attended(q, k, v), rtol=2**-11, atol=1e-6)


def test_scores_that_would_overflow_pick_their_largest():
    q, v = np.ones((200, 8)), normal((300, 8))[0]
    k = np.ones((300, 8)) * np.where(np.arange(300) < 250, np.arange(300), -1e30)[:, None] * 1e3
    np.testing.assert_allclose(found(q, k, v, dtype=lt.float32), v[[249] * 200], rtol=1e-6)


def test_a_nan_spoils_only_the_rows_that_see_it():
    q, k, v = normal(*[(512, 8)] * 3)
    expected = attended(q, k, v, is_causal=True)
    q[5, 0] = k[450, 0] = v[448:, 1] = np.nan
    expected[5] = expected[450:] = expected[448:, 1] = np.nan
    np.testing.assert_allclose(found(q, k, v, is_causal=True), expected, atol=1e-13)


def test_no_length_stores_scores_or_compiles_again():
    def causal(length):
        x = lt.tensor(*normal((2, length, 16)))
        return attend(x, x, x, is_causal=True)

    causal(300).realize()
    before = lt.stats().compiles
    for length in (301, 640, 2000):
        result = causal(length)
        assert lt.explain(result).temp_bytes == 0
        result.realize()
    assert lt.stats().compiles == before


@pytest.mark.parametrize("keys", [193, 195, 197])
def test_a_mask_is_read_to_its_last_key(keys):
    q, k, bias = normal((200, 8), (keys, 8), (200, keys))
    np.testing.assert_allclose(found(q, k, k, bias), attended(q, k, k, bias), atol=1e-13)


@pytest.mark.parametrize("length", [100, 200])
def test_extremes_do_not_depend_on_the_length(length):
    x = lt.ones(length, 8)
    np.testing.assert_allclose(attend(x * 1e37, x * 1e-38, x, scale=100.0).numpy(), 1, rtol=1e-6)
    assert attend(x, x, x * np.nan, lt.tensor(False)).isnan().all()


def test_a_stored_mask_is_not_copied_and_an_expanded_one_only_once():
    x, mask = lt.randn(8, 200, 8).realize(), lt.randn(200, 200).realize()
    assert lt.explain(attend(x, x, x, mask)).temp_bytes == 0
    assert lt.explain(attend(x, x, x, mask.expand(8, 200, 200))).temp_bytes <= mask.nbytes


def test_a_scale_may_vary_under_jit():
    (x,) = normal((200, 8))
    scaled = lt.jit(lambda x, scale: attend(x, x, x, scale=scale))
    for scale in (0.1, 0.2, 0.3, 0.4):
        expected = attended(x, x, x, scale=scale)
        np.testing.assert_allclose(scaled(lt.tensor(x), scale).numpy(), expected, atol=1e-13)


@pytest.mark.parametrize("cpu", ["x86-64-v2", "x86-64-v4", "aarch64"])
def test_it_compiles_for_other_vectors(cpu, monkeypatch):
    machine = target.named(cpu)
    monkeypatch.setattr(target, "current", lambda: machine)
    ir = launching._written("attention.attend", "float", True, "i8", True)
    assert "kernel" in jit.assembly(ir, machine)
