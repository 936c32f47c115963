"""Thirty further single calls, written after the schedules had been tuned on the others."""

from functools import partial

from lazyt.bench.programs.shared import layer
from lazyt.bench.workload import Array, Module, flags, integers, normal, single_call, uniform, waves

call = partial(single_call, "more_variants")
double = partial(normal, dtype="float64")
half = partial(normal, dtype="float16")


def grouped_channels_last(T: Module, images: Array, weight: Array) -> Array:
    return T.nn.functional.conv2d(images.movedim(-1, 1), weight, padding=1, groups=8)


def attention_with_padding(T: Module, query: Array, key: Array, value: Array, mask: Array) -> Array:
    return T.nn.functional.scaled_dot_product_attention(query, key, value, mask)


def bordered_volumes(T: Module, volumes: Array) -> Array:
    return T.nn.functional.pad(volumes.movedim(-1, 1), [1, 2, 2, 1, 1, 1], value=-1)


# Windows
call(
    "depthwise_11",
    layer("conv2d", padding=5, groups=160),
    normal(3, 160, 19, 23),
    normal(160, 1, 11, 11),
)
call(
    "depthwise_dilated",
    layer("conv2d", padding=4, dilation=2, groups=200),
    normal(5, 200, 12, 12),
    normal(200, 1, 5, 5),
)
call("grouped_channels_last", grouped_channels_last, normal(3, 25, 25, 192), normal(192, 24, 3, 3))
call("conv_stride_3", layer("conv2d", stride=3), normal(3, 20, 71, 71), normal(56, 20, 4, 4))
call("patches_double", layer("conv2d", stride=8), double(3, 4, 96, 128), double(120, 4, 8, 8))

# Products
call("linear_90_rows", layer("linear"), normal(90, 640), normal(1900, 640))
call("linear_double", layer("linear"), double(24, 900), double(700, 900), double(700))
call("products_of_9", lambda T, a, b: a @ b.mT, *[double(7000, 9, 9)] * 2)
call("complex_tall", lambda T, a, b: a @ b, waves(2500, 70), waves(70, 45))
call(
    "attention_with_padding",
    attention_with_padding,
    *[normal(3, 4, 420, 40)] * 3,
    flags(0.9, 3, 1, 1, 420),
)
call(
    "causal_double",
    layer("scaled_dot_product_attention", is_causal=True),
    *[double(2, 3, 380, 56)] * 3,
)

# Order
call("top_700_integers", lambda T, n: n.topk(700).values, integers(10**7, 5, 60_000, dtype="int32"))
call("kth_of_columns", lambda T, x: x.kthvalue(200, 0).values, double(900, 500))
call("median_of_11", lambda T, x: x.median(-1).values, half(70_000, 11))
call("sort_6_columns", lambda T, n: n.sort(0).values, integers(3000, 6, 80_000, dtype="int16"))
call("unique_bytes", lambda T, n: n.unique(), integers(200, 700, 900, dtype="uint8"))

# Compaction and indexing
call("nonzero_floats", lambda T, x: x.relu().nonzero(as_tuple=True), double(600, 900))
call("masked_columns", lambda T, x, mask: x[:, mask], normal(800, 1700), flags(0.4, 1700))
call(
    "repeat_integers",
    lambda T, x, n: x.repeat_interleave(n),
    integers(99, 90_000, dtype="int32"),
    integers(14, 90_000),
)
call(
    "weighted_rows",
    lambda T, x, i, w: (x[i] * w).sum(1),
    normal(40_000, 72),
    integers(40_000, 2500, 18),
    normal(2500, 18, 1),
)
call(
    "add_to_columns",
    lambda T, i, x: x.new_zeros(300, 450).index_add(1, i, x),
    integers(450, 2200),
    double(300, 2200),
)
call(
    "weighted_counts",
    lambda T, n, w: n.bincount(w),
    integers(30_000, 700_000),
    uniform(0, 1, 700_000, dtype="float64"),
)

# Small matrices
call("inverse_2x2", lambda T, a: T.linalg.inv(a + 9 * T.eye(2)), double(200, 300, 2, 2))
call(
    "solve_4x4",
    lambda T, a, b: T.linalg.solve(a.mT + 12 * T.eye(4), b),
    normal(15_000, 4, 4),
    normal(15_000, 4),
)

# Movement and reductions
call("pad_volumes", bordered_volumes, normal(2, 22, 30, 34, 20))
call("pad_shorts", layer("pad", [5, 0, 0, 7]), integers(999, 40, 190, 230, dtype="int16"))
call("reverse_axes", lambda T, x: x.permute(2, 1, 0).contiguous(), normal(110, 90, 130))
call("fill_complex", lambda T, z: T.full_like(z, 2j), waves(900, 1000))
call("sum_outer_axes", lambda T, x: x.sum((0, 2)), double(70, 45, 330))
call("sum_strided", lambda T, x: x[:, ::3].sum(1), normal(900, 2700))
