"""Masks with long runs, whose full blocks are copied whole."""

import numpy as np
import pytest

import lazyt as lt
from lazyt.runtime.execution.memory import guard_pages
from support.plans import data


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex128"])
@pytest.mark.parametrize("length", [63, 64, 65, 128, 1000, 300_001])
@pytest.mark.parametrize("share", [0, 0.004, 0.5])
def test_runs_of_true_elements_keep_their_order(dtype, length, share):
    flags = np.random.default_rng(length).random(length) >= share
    with guard_pages("after"):
        (array, x), mask = data(length, dtype=dtype), lt.tensor(flags)
        np.testing.assert_array_equal(x[mask].numpy(), array[flags])
        np.testing.assert_array_equal(mask.nonzero().numpy(), np.argwhere(flags))
