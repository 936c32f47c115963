"""Single calls at other sizes, dtypes and layouts than those of `calls`."""

from functools import partial

from lazyt.bench.programs.shared import layer
from lazyt.bench.workload import (
    Array,
    Module,
    flags,
    integers,
    normal,
    single_call,
    uniform,
    waves,
)

call = partial(single_call, "variants")
double = partial(normal, dtype="float64")


def depthwise_channels_last(T: Module, images: Array, weight: Array) -> Array:
    return T.nn.functional.conv2d(images.movedim(-1, 1), weight, padding=2, groups=len(weight))


def attention_by_token(T: Module, *operands: Array) -> Array:
    """The heads lie side by side in each token, as they come out of a linear layer."""
    by_head = [each.transpose(1, 2) for each in operands]
    return T.nn.functional.scaled_dot_product_attention(*by_head, is_causal=True)


# Order
call("top_300_double", lambda T, x: x.topk(300, largest=False).values, double(12, 70_001))
call("top_20_of_columns", lambda T, x: x.topk(20, 0).values, normal(5000, 130))
call("kth_integer", lambda T, n: n.kthvalue(77).values, integers(10**6, 900, 777, dtype="int32"))
call("median_of_frames", lambda T, n: n.median(0).values, integers(256, 7, 480, 640, dtype="uint8"))
call("sort_5_doubles", lambda T, x: x.sort(descending=True).values, double(100_003, 5))
call("sort_wide_integers", lambda T, n: n.sort().values, integers(1 << 62, 300_000))
call("unique_counts", lambda T, x: x.round().unique(return_counts=True), normal(400_000, scale=900))

# Compaction and indexing
call(
    "nonzero_transposed", lambda T, mask: mask.permute(2, 0, 1).nonzero(), flags(0.01, 90, 130, 150)
)
call("masked_rows", lambda T, x, mask: x[mask], double(120_000, 7), flags(0.8, 120_000))
call("repeat_rows", lambda T, x, n: x.repeat_interleave(n, 0), normal(9000, 48), integers(9, 9000))
call("bag_of_rows", lambda T, x, i: x[i].amax(1), double(20_000, 40), integers(20_000, 3000, 11))
call(
    "scatter_max",
    lambda T, i, x: x.new_zeros(700, 24).scatter_reduce(0, i.expand_as(x), x, "amax"),
    integers(700, 40_000, 1),
    double(40_000, 24),
)

# Matrices and products
call("det_4x4", lambda T, a: T.linalg.det(a.mT), double(30_001, 4, 4))
call(
    "solve_8x8",
    lambda T, a, b: T.linalg.solve(a + 20 * T.eye(8), b),
    normal(4000, 8, 8),
    normal(4000, 8, 2),
)
call("inverse_600", lambda T, a: T.linalg.inv(a + 80 * T.eye(600)), normal(600, 600))
call("complex_adjoint", lambda T, a, b: a.mH @ b, *[waves(6, 150, 90, dtype="complex128")] * 2)
call("matmul_transposed", lambda T, a, b: a.T @ b, normal(3000, 200), normal(3000, 330))
call("linear_40_rows", layer("linear"), normal(5, 8, 1000), normal(2500, 1000), normal(2500))
call("attention_by_token", attention_by_token, *[normal(2, 600, 5, 48)] * 3)

# Windows
call("conv_5x5_depthwise", depthwise_channels_last, normal(3, 38, 38, 96), normal(96, 1, 5, 5))
call(
    "conv_dilated",
    layer("conv2d", dilation=2, groups=4),
    normal(2, 96, 45, 45),
    normal(96, 24, 3, 3),
)
call("conv_patches", layer("conv2d", stride=14), normal(2, 3, 224, 224), normal(192, 3, 14, 14))
call("max_pool_13", layer("max_pool2d", 13, 1, 6), double(2, 40, 38, 38))

# Movement and reductions
call(
    "pad_circular_half",
    layer("pad", [3, 5, 1, 2], "circular"),
    normal(6, 30, 97, 101, dtype="float16"),
)
call("pad_channels", layer("pad", [0, 1], value=1), uniform(0, 1, 700, 900, 3))
call("swap_heads", lambda T, x: x.transpose(1, 2).contiguous(), double(6, 333, 12, 40))
call("cumsum_transposed", lambda T, x: x.T.cumsum(1), uniform(0, 1, 2100, 370, dtype="float64"))
call("softmax_channels", layer("log_softmax", 1), normal(4, 21, 130, 130))
call("std_of_planes", lambda T, x: x.std((0, 2, 3)), normal(24, 48, 33, 33))
call("all_in_rows", lambda T, mask: mask.all(1), flags(0.999, 9000, 700))
