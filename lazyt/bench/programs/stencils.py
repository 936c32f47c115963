"""Pads and stencils."""

import numpy as np

from lazyt.bench.programs.shared import HW
from lazyt.bench.workload import Array, Function, Module, integers, normal, uniform, workload


def shifted(p: Array, i: int, j: int) -> Array:
    """The (i, j) tap of a 3x3 window over `p`, which is padded by one."""
    return p[..., i : p.shape[-2] - 2 + i, j : p.shape[-1] - 2 + j]


def box(p: Array) -> Array:
    taps = [shifted(p, i, j) for i in range(3) for j in range(3)]
    return sum(taps[1:], taps[0])


def gradients(p: Array) -> tuple[Array, Array]:
    gx = shifted(p, 0, 2) - shifted(p, 0, 0) + 2 * (shifted(p, 1, 2) - shifted(p, 1, 0))
    gy = shifted(p, 2, 0) - shifted(p, 0, 0) + 2 * (shifted(p, 2, 1) - shifted(p, 0, 1))
    return gx + shifted(p, 2, 2) - shifted(p, 2, 0), gy + shifted(p, 2, 2) - shifted(p, 0, 2)


def laplacian(p: Array) -> Array:
    sides = shifted(p, 0, 1) + shifted(p, 2, 1) + shifted(p, 1, 0) + shifted(p, 1, 2)
    return sides - 4 * shifted(p, 1, 1)


@workload("pad", normal(4, 3, 512, 512))
def blur_reflect(T: Module, x: Array) -> Array:
    return box(T.nn.functional.pad(x, (1, 1, 1, 1), mode="reflect")) / 9


blur_reflect.twin(lambda xp, x: box(xp.pad(x, HW, mode="reflect")) / 9)


@workload("pad", normal(1, 1, 1080, 1920))
def sobel_replicate(T: Module, x: Array) -> Array:
    gx, gy = gradients(T.nn.functional.pad(x, (1, 1, 1, 1), mode="replicate"))
    return T.sqrt(gx * gx + gy * gy)


@sobel_replicate.twin
def _(xp: Module, x: Array) -> Array:
    gx, gy = gradients(xp.pad(x, HW, mode="edge"))
    return xp.sqrt(gx * gx + gy * gy)


@workload("pad", integers(2, 1, 1, 2048, 2048, dtype="uint8"))
def life_circular(T: Module, x: Array) -> Array:
    n = box(T.nn.functional.pad(x, (1, 1, 1, 1), mode="circular"))
    return ((n == 3) | ((n == 4) & (x == 1))).to(T.uint8)


@life_circular.twin
def _(xp: Module, x: Array) -> Array:
    n = box(xp.pad(x, HW, mode="wrap"))
    return ((n == 3) | ((n == 4) & (x == 1))).astype(xp.uint8)


@workload(
    "pad", integers(256, 4, 480, 640, 3, dtype="uint8"), uniform(0.4, 0.5, 3), uniform(0.2, 0.3, 3)
)
def letterbox(T: Module, x: Array, mean: Array, std: Array) -> Array:
    x = ((x.to(T.float32) / 255 - mean) / std).permute(0, 3, 1, 2)
    return T.nn.functional.pad(x, (0, 0, 80, 80), value=0.5).contiguous()


@letterbox.twin
def _(xp: Module, x: Array, mean: Array, std: Array) -> Array:
    x = ((x.astype(xp.float32) / 255 - mean) / std).transpose(0, 3, 1, 2)
    return xp.pad(x, ((0, 0), (0, 0), (80, 80), (0, 0)), constant_values=0.5)


@workload("pad", normal(1, 1, 1024, 1024))
def heat_10_steps(T: Module, u: Array) -> Array:
    for _ in range(10):
        u = u + 0.2 * laplacian(T.nn.functional.pad(u, (1, 1, 1, 1), mode="replicate"))
    return u


@heat_10_steps.twin
def _(xp: Module, u: Array) -> Array:
    for _ in range(10):
        u = u + 0.2 * laplacian(xp.pad(u, HW, mode="edge"))
    return u


def corners(pad: Function, x: Array) -> Array:
    gx, gy = gradients(pad(x))
    xx, yy, xy = box(pad(gx * gx)), box(pad(gy * gy)), box(pad(gx * gy))
    return xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy)


@workload("pad", uniform(0, 1, 1, 1, 1536, 2048))
def harris(T: Module, x: Array) -> Array:
    return corners(lambda v: T.nn.functional.pad(v, (1, 1, 1, 1), mode="replicate"), x)


harris.twin(lambda xp, x: corners(lambda v: xp.pad(v, HW, mode="edge"), x))


@workload("pad", normal(4, 64, 112, 112))
def max_pool(T: Module, x: Array) -> Array:
    p = T.nn.functional.pad(x, (1, 1, 1, 1), value=float("-inf"))
    return p.unfold(2, 3, 2).unfold(3, 3, 2).amax((-1, -2))


@max_pool.twin
def _(xp: Module, x: Array) -> Array:
    p = xp.pad(x, HW, constant_values=-np.inf)
    out = p[..., 0:112:2, 0:112:2]
    for i, j in [(i, j) for i in range(3) for j in range(3)][1:]:
        out = xp.maximum(out, p[..., i : i + 112 : 2, j : j + 112 : 2])
    return out


max_pool.native = lambda F, x: F.max_pool2d(x, 3, 2, 1)
