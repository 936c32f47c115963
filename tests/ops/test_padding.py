"""The three conventions of padding.

data/paddle_pad.jsonl holds calls to `paddle.nn.functional.pad` with the results of Paddle 3.3.1.
The input of each is 1, 2, 3, ... in its shape.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import lazyt
from lazyt.nn.functional import pad
from support.numeric import normal

PADDLE_CASES = (Path(__file__).parents[1] / "data" / "paddle_pad.jsonl").read_text().splitlines()


@pytest.mark.parametrize("line", PADDLE_CASES, ids=range(len(PADDLE_CASES)))
def test_paddle(line):
    case = json.loads(line)
    x = lazyt.tensor(np.arange(1, np.prod(case["shape"]) + 1, dtype="f4").reshape(case["shape"]))
    widths = lazyt.tensor(case["pad"]) if case["pad_is_tensor"] else case["pad"]
    result = lazyt.paddle.pad(x, widths, **case["kwargs"])
    np.testing.assert_array_equal(result.numpy(), np.reshape(case["out"], case["out_shape"]))


@pytest.mark.parametrize("mode", ["constant", "reflect", "symmetric", "edge", "wrap"])
@pytest.mark.parametrize("shape", [(3, 4), (1, 2)])
@pytest.mark.parametrize("widths", [1, (0, 2), [(7, 0), (1, 9)]])
def test_numpy(mode, shape, widths):
    array, x = normal(*shape)
    np.testing.assert_array_equal(lazyt.pad(x, widths, mode).numpy(), np.pad(array, widths, mode))


def test_widths_by_axis():
    assert lazyt.pad(normal(2, 3, 4)[1], {0: 1, -1: (0, 2)}).shape == (4, 3, 6)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "float16", "bfloat16", "complex64"])
def test_the_dtype_is_kept(dtype):
    x = lazyt.tensor([0], dtype=dtype)
    result = pad(x, (1, 0), value=1)
    assert (result.dtype, result.tolist()) == (x.dtype, [1, 0])


@pytest.mark.parametrize(
    ("mode", "widths", "expected"),
    [
        ("constant", (-2, 1), [2, 3, 4, 0]),
        ("constant", (-5, 2), [0, 0]),
        ("circular", (-2, 2), [2, 3, 4, 2, 3]),
        ("reflect", (-3, 3), [3, 4, 3, 2, 1]),
        ("replicate", (2, -3), [0, 0, 0, 1]),
    ],
)
def test_negative_widths_crop(mode, widths, expected):
    assert pad(lazyt.tensor(range(5)), widths, mode).tolist() == expected


def test_a_pad_is_never_an_alias():
    x = lazyt.tensor([1, 2])
    same, cropped = pad(x, (0, 0)), pad(x, (-1, 0))
    x.zero_()
    assert (same.tolist(), cropped.tolist()) == ([1, 2], [2])


@pytest.mark.parametrize("dimensions", [1, 2, 3])
@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        ("Zero", "constant"),
        ("Reflection", "reflect"),
        ("Replication", "edge"),
        ("Circular", "wrap"),
    ],
)
def test_layers(kind, mode, dimensions):
    array, x = normal(2, 3, 2, 3)
    widths = [(0, 0)] * (4 - dimensions) + [(1, 1)] * dimensions
    layer = getattr(lazyt.nn, f"{kind}Pad{dimensions}d")(1)
    np.testing.assert_array_equal(layer(x).numpy(), np.pad(array, widths, mode))


def test_a_constant_layer():
    layer = lazyt.nn.ConstantPad2d((1, 0, 0, 1), 7)
    assert layer(lazyt.tensor([[1]])).tolist() == [[7, 1], [7, 7]]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: pad(x, (1,)), RuntimeError, "even length"),
        (lambda x: pad(x, (0, 4), "reflect"), RuntimeError, r"\(0, 4\).*dimension 2.*\[1, 2, 4\]"),
        (lambda x: pad(x, (5, 0), "circular"), RuntimeError, "more than once"),
        (lambda x: pad(x, (-5, 9)), RuntimeError, "does not fit"),
        (lambda x: pad(x, (1, 1), "reflect", 2), RuntimeError, "no value"),
        (lambda x: pad(x, (1, 1), value=300), RuntimeError, "overflow"),
        (lambda x: pad(x, (1, 1), "symmetric"), NotImplementedError, "mode"),
        (lambda x: pad(x, (1.0, 1)), TypeError, "must be an int"),
        (lambda x: lazyt.pad(x, -1), ValueError, "negative"),
        (lambda x: lazyt.pad(x, [(1, 1)] * 2), ValueError, "3 pairs"),
        (lambda x: lazyt.pad(x[:0], 1, "edge"), ValueError, "dimension 0"),
        (lambda x: lazyt.paddle.pad(x, [1, 1, 1]), ValueError, "even length"),
        (lambda x: lazyt.paddle.pad(x, [1] * 4, "reflect"), ValueError, "spatial form"),
        (lambda x: lazyt.paddle.pad(x, [1, 1], data_format="NCHW"), ValueError, "NCL or NLC"),
    ],
)
def test_bad_calls(call, error, message):
    with pytest.raises(error, match=message):
        call(lazyt.tensor(np.ones((1, 2, 4), np.uint8)))


def test_a_fill_that_is_no_number_names_the_op():
    with pytest.raises(TypeError, match=r"pad\(\): the value must be a number, not tuple"):
        lazyt.pad(lazyt.ones(2), 1, value=(3, 4))
