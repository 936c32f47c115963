"""Calls in float16 and bfloat16 whose steps torch rounds one by one, on many numbers."""

from itertools import product

import pytest
import torch

import lazyt
from against_torch.conformance.convert import copy_arguments, to_torch


def sampling(rank, *settings):
    def call(lib, x, y):
        images = x.view(6, 1, 10, 40) if rank == 2 else x.view(2, 2, 3, 10, 20)
        points = (y * 3 - 1.5).view(len(images), *[5] * (rank - 1), -1, rank)
        return lib.nn.functional.grid_sample(images, points, *settings)

    return call


CALLS = {
    "gradient": lambda lib, x, y: lib.gradient(x, spacing=0.5, dim=2, edge_order=2)[0],
    "uneven gradient": lambda lib, x, y: lib.gradient(
        x, spacing=[(y[0, :, 0] + 0.5).cumsum(0)], dim=1, edge_order=2
    )[0],
    "kl_div": lambda lib, x, y: lib.nn.functional.kl_div(x, y, reduction="none"),
    "logits": lambda lib, x, y: lib.nn.functional.binary_cross_entropy_with_logits(
        x, y, reduction="none"
    ),
    **{
        f"grid_sample {rank}d {mode} {padding} {align_corners}": sampling(
            rank, mode, padding, align_corners
        )
        for rank, mode in [*product((2, 3), ("nearest", "bilinear")), (2, "bicubic")]
        for padding in ("zeros", "border", "reflection")
        for align_corners in (False, True)
    },
}


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize("name", CALLS)
def test_a_call_rounds_where_torch_does(name, dtype):
    torch.manual_seed(0)
    operands = [torch.randn(6, 10, 40).to(dtype), torch.rand(6, 10, 40).to(dtype)]
    actual = CALLS[name](lazyt, *copy_arguments(operands, lazyt))
    torch.testing.assert_close(to_torch(actual), CALLS[name](torch, *operands))
