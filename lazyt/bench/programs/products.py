"""Matrix products: four common ones, then other shapes, dtypes and layouts."""

import numpy as np

from lazyt.bench.programs.shared import HW, gelu, softmax
from lazyt.bench.workload import Array, Module, normal, workload


@workload("matmul", normal(1024, 1024), normal(1024, 1024), flops=2 * 1024**3)
def matmul(T: Module, a: Array, b: Array) -> Array:
    return a @ b


@workload(
    "matmul",
    normal(128, 768),
    normal(768, 3072, scale=0.03),
    normal(3072),
    normal(3072, 768, scale=0.03),
    flops=4 * 128 * 768 * 3072,
)
def mlp(T: Module, x: Array, w1: Array, b1: Array, w2: Array) -> Array:
    return x + gelu(T, x @ w1 + b1) @ w2


@workload("matmul", *[normal(1, 12, 512, 64)] * 3, flops=4 * 12 * 512 * 512 * 64)
def attention(T: Module, q: Array, k: Array, v: Array) -> Array:
    return T.softmax(q @ k.transpose(-1, -2) / 8, -1) @ v


attention.twin(lambda xp, q, k, v: softmax(xp, q @ k.swapaxes(-1, -2) / 8) @ v)
attention.native = lambda F, q, k, v: F.scaled_dot_product_attention(q, k, v)


@workload(
    "matmul",
    normal(2, 64, 56, 56),
    normal(64, 64, 3, 3, scale=0.05),
    flops=2 * 2 * 56 * 56 * 64 * 576,
)
def conv_reflect(T: Module, x: Array, w: Array) -> Array:
    return T.nn.functional.conv2d(T.nn.functional.pad(x, (1, 1, 1, 1), mode="reflect"), w).clamp(
        min=0
    )


@conv_reflect.twin
def _(xp: Module, x: Array, w: Array) -> Array:
    p = xp.pad(x, HW, mode="reflect")
    if xp is np:
        windows = np.lib.stride_tricks.sliding_window_view(p, (3, 3), (2, 3))
        return np.maximum(np.einsum("nchwij,ocij->nohw", windows, w, optimize=True), 0)
    import jax

    return xp.maximum(jax.lax.conv(p, w, (1, 1), "VALID"), 0)


# Other shapes, dtypes and layouts


@workload("products", normal(1001, 777), normal(777, 1203), flops=2 * 1001 * 777 * 1203)
def matmul_odd(T: Module, a: Array, b: Array) -> Array:
    return a @ b


@workload("products", *[normal(768, 768, dtype="float64")] * 2, flops=2 * 768**3)
def matmul_f64(T: Module, a: Array, b: Array) -> Array:
    return a @ b


@workload("products", normal(3001, 2049), normal(2049), flops=2 * 3001 * 2049)
def matrix_vector(T: Module, a: Array, v: Array) -> Array:
    return a @ v


@workload("products", normal(2049), normal(2049, 3001), flops=2 * 3001 * 2049)
def vector_matrix(T: Module, v: Array, a: Array) -> Array:
    return v @ a


@workload("products", normal(7, 2048), normal(2051, 2048), flops=2 * 7 * 2048 * 2051)
def few_rows(T: Module, x: Array, w: Array) -> Array:
    return x @ w.T


@workload("products", normal(50001, 33), normal(33, 17), flops=2 * 50001 * 33 * 17)
def few_columns(T: Module, a: Array, b: Array) -> Array:
    return a @ b


@workload("products", normal(20011, 95), flops=2 * 20011 * 95 * 95)
def gram(T: Module, a: Array) -> Array:
    return a.T @ a


@workload("products", normal(769, 640), normal(900, 769), flops=2 * 640 * 769 * 900)
def both_transposed(T: Module, a: Array, b: Array) -> Array:
    return a.T @ b.T


@workload("products", normal(37, 129, 65), normal(37, 65, 131), flops=2 * 37 * 129 * 65 * 131)
def batched(T: Module, a: Array, b: Array) -> Array:
    return a @ b


@workload("products", *[normal(50021, 4, 4)] * 2, flops=2 * 50021 * 4**3)
def batched_tiny(T: Module, a: Array, b: Array) -> Array:
    return a @ b


@workload("products", normal(255, 256), normal(256, 257), flops=2 * 255 * 256 * 257)
def multiply_then_sum(T: Module, a: Array, b: Array) -> Array:
    return (a[:, :, None] * b).sum(1)


multiply_then_sum.native = lambda F, a, b: a @ b
