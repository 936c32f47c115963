"""einops gives on tensors what it gives on arrays, lazily."""

import einops
import numpy as np
import pytest

import lazyt
import lazyt.einops
from support.numeric import assert_close, normal

CASES = {
    "rearrange": lambda x: einops.rearrange(x, "b (h p) w -> b h (w p)", p=2),
    "list": lambda x: einops.rearrange([x, -x], "n b h w -> (b n) h w"),
    "repeat": lambda x: einops.repeat(x, "b h w -> r b h (w s)", r=2, s=3),
    "max": lambda x: einops.reduce(x, "b (h 2) (w 2) -> b h w", "max"),
    "mean": lambda x: einops.reduce(x, "b h w -> h", "mean"),
    "prod": lambda x: einops.reduce(x, "b h w -> w", "prod"),
    "any": lambda x: einops.reduce(x > 1, "b h w -> w", "any"),
    "einsum": lambda x: einops.einsum(x, x, "b i w, b j w -> i j"),
    "pack": lambda x: einops.pack([x, x[:, 0]], "b * w")[0],
    "unpack": lambda x: einops.unpack(x, [[], [3]], "b * w")[1],
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_equals_numpy(case):
    array, tensor = normal(2, 4, 6)
    launches = lazyt.stats().launches
    result = case(tensor)
    assert lazyt.stats().launches == launches
    assert_close(result, case(array))


def test_helpers_and_errors():
    array, tensor = normal(2, 4, 6)
    assert einops.parse_shape(tensor, "b _ w") == {"b": 2, "w": 6}
    np.testing.assert_array_equal(einops.asnumpy(tensor), array)
    with pytest.raises(einops.EinopsError):
        einops.rearrange(tensor, "b h -> h b")
