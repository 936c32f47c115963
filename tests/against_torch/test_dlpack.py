"""DLPack with torch and JAX."""

import jax.numpy as jnp
import numpy as np
import pytest
import torch

import lazyt as lt


@pytest.mark.parametrize("name", ["bool", "int32", "bfloat16", "float32", "complex64"])
def test_torch_both_ways(name):
    ours = lt.zeros(2, 3, dtype=name)
    theirs = torch.from_dlpack(ours.T)
    theirs[2, 0] = 1
    assert (theirs.dtype, theirs.stride(), ours[0, 2].item()) == (getattr(torch, name), (1, 3), 1)
    original = torch.zeros(2, 3, dtype=getattr(torch, name))
    lt.from_dlpack(original[:, 1]).fill_(1)
    assert original.tolist() == [[0, 1, 0], [0, 1, 0]]


def test_a_capsule_from_torch():
    original = torch.ones(2)
    ours = lt.from_dlpack(torch.utils.dlpack.to_dlpack(original))
    original += 1
    assert ours.tolist() == [2, 2]


@pytest.mark.parametrize("name", ["float32", "bfloat16"])
def test_jax_both_ways(name):
    ours = lt.arange(64).to(name)
    theirs = jnp.from_dlpack(ours)
    assert theirs.unsafe_buffer_pointer() == ours.data_ptr() and theirs.dtype.name == name
    doubled = theirs * 2
    back = lt.from_dlpack(doubled)
    assert back.data_ptr() == doubled.unsafe_buffer_pointer()
    assert (back + 0).tolist() == np.arange(0, 128, 2).tolist()


@pytest.mark.parametrize("scalar", [np.float64(0.1), np.int64(3), np.float32(2)])
def test_a_numpy_scalar_on_the_left(scalar):
    for values in ([0.1, 2.0], [1, 3]):
        for apply in (lambda x: scalar * x, lambda x: scalar - x, lambda x: scalar <= x):
            ours, theirs = apply(lt.tensor(values)).numpy(), apply(torch.tensor(values)).numpy()
            np.testing.assert_array_equal(ours, theirs, strict=True)
