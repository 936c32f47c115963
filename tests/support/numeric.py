"""Seeded inputs, and comparison with NumPy's answers."""

import numpy as np

import lazyt


def normal(*shape, dtype="float32", seed=0):
    """Random numbers, as an array and as a tensor."""
    rng = np.random.default_rng([seed, *shape])
    array = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        array = array + 1j * rng.standard_normal(shape)
    array = array.astype(dtype)
    return array, lazyt.tensor(array)


def assert_close(tensor, expected, tolerance=1e-5):
    actual, expected = tensor.numpy(), np.asarray(expected)
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
