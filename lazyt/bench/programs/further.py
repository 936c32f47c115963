"""Everyday programs with odd sizes, other ranks, float64 and other layouts."""

import numpy as np

from lazyt.bench.programs.shared import softmax
from lazyt.bench.workload import Array, Function, Module, integers, normal, uniform, workload


def binomial_blur(p: Array) -> Array:
    """A separable 5x5 blur of the last two axes of `p`, which is padded by two."""
    height, width = p.shape[-2] - 4, p.shape[-1] - 4
    a, b, c, d, e = (p[..., k : k + width] for k in range(5))
    rows = (a + e + 4 * (b + d) + 6 * c) / 16
    a, b, c, d, e = (rows[..., k : k + height, :] for k in range(5))
    return (a + e + 4 * (b + d) + 6 * c) / 16


@workload("further", uniform(0, 1, 1, 719, 1279, 3))
def unsharp_channels_last(T: Module, x: Array) -> Array:
    x = x.permute(0, 3, 1, 2)
    blurred = binomial_blur(T.nn.functional.pad(x, (2, 2, 2, 2), mode="reflect"))
    return (x + 1.5 * (x - blurred)).clamp(0, 1).permute(0, 2, 3, 1).contiguous()


@unsharp_channels_last.twin
def _(xp: Module, x: Array) -> Array:
    x = x.transpose(0, 3, 1, 2)
    blurred = binomial_blur(xp.pad(x, ((0, 0), (0, 0), (2, 2), (2, 2)), mode="reflect"))
    return xp.clip(x + 1.5 * (x - blurred), 0, 1).transpose(0, 2, 3, 1)


def wave_steps(pad: Function, before: Array, now: Array) -> tuple[Array, Array]:
    for _ in range(2):
        p, mid = pad(now), slice(1, -1)
        around = p[:-2, mid, mid] + p[2:, mid, mid] + p[mid, :-2, mid] + p[mid, 2:, mid]
        around = around + p[mid, mid, :-2] + p[mid, mid, 2:]
        before, now = now, 2 * now - before + 0.1 * (around - 6 * now)
    return before, now


@workload("further", *[normal(97, 101, 103, dtype="float64")] * 2)
def wave_3d_f64(T: Module, before: Array, now: Array) -> tuple[Array, Array]:
    return wave_steps(lambda u: T.nn.functional.pad(u, (1,) * 6), before, now)


wave_3d_f64.twin(lambda xp, before, now: wave_steps(lambda u: xp.pad(u, 1), before, now))


def luma(rgb: Array) -> Array:
    return (77 * rgb[..., 0] + 150 * rgb[..., 1] + 29 * rgb[..., 2] + 128) >> 8


@workload("further", integers(256, 2, 1081, 1919, 3, dtype="uint8"))
def rgb_to_gray(T: Module, x: Array) -> Array:
    return luma(x.to(T.int32)).to(T.uint8)


rgb_to_gray.twin(lambda xp, x: luma(x.astype(xp.int32)).astype(xp.uint8))


@workload("further", *[uniform(0, high, 300_007, dtype="float64") for high in (6.28, 0.6)])
def kepler_f64(T: Module, mean_anomaly: Array, eccentricity: Array) -> Array:
    e = mean_anomaly
    for _ in range(4):
        e = e - (e - eccentricity * T.sin(e) - mean_anomaly) / (1 - eccentricity * T.cos(e))
    return e


@workload("further", normal(3, 337, 2 * 1531), normal(1531))
def swiglu_rms_norm(T: Module, x: Array, weight: Array) -> Array:
    gate, up = x.chunk(2, -1)
    h = T.nn.functional.silu(gate) * up
    return h * T.rsqrt((h * h).mean(-1, keepdim=True) + 1e-6) * weight


@swiglu_rms_norm.twin
def _(xp: Module, x: Array, weight: Array) -> Array:
    gate, up = xp.split(x, 2, -1)
    h = gate / (1 + xp.exp(-gate)) * up
    return h / xp.sqrt((h * h).mean(-1, keepdims=True) + 1e-6) * weight


@workload("further", normal(5, 96, 57, 61), normal(96), normal(96))
def group_norm(T: Module, x: Array, weight: Array, bias: Array) -> Array:
    groups = x.reshape(5, 12, 8, 57, 61)
    variance, mean = T.var_mean(groups, (2, 3, 4), correction=0, keepdim=True)
    normed = ((groups - mean) * T.rsqrt(variance + 1e-5)).reshape(x.shape)
    return normed * weight[:, None, None] + bias[:, None, None]


@group_norm.twin
def _(xp: Module, x: Array, weight: Array, bias: Array) -> Array:
    groups = x.reshape(5, 12, -1)
    spread = xp.sqrt(groups.var(2, keepdims=True) + 1e-5)
    normed = ((groups - groups.mean(2, keepdims=True)) / spread).reshape(x.shape)
    return normed * weight[:, None, None] + bias[:, None, None]


group_norm.native = lambda F, x, weight, bias: F.group_norm(x, 12, weight, bias)


@workload("further", normal(2, 21, 187, 251, dtype="float64"))
def class_softmax_f64(T: Module, logits: Array) -> Array:
    return T.softmax(logits, 1)


class_softmax_f64.twin(lambda xp, logits: softmax(xp, logits, 1))


@workload("further", normal(5003, 2), normal(1201, 2))
def kernel_density(T: Module, queries: Array, samples: Array) -> Array:
    return T.exp(-2 * ((queries[:, None] - samples) ** 2).sum(-1)).mean(1)


@workload("further", normal(251, 4099))
def rolling_z_score(T: Module, x: Array) -> Array:
    windows = x.unfold(1, 15, 1)
    return (x[:, 14:] - windows.mean(-1)) / windows.std(-1)


@rolling_z_score.twin
def _(xp: Module, x: Array) -> Array:
    taps = [x[:, k : k + x.shape[1] - 14] for k in range(15)]
    mean = sum(taps) / 15
    return (taps[-1] - mean) / xp.sqrt(sum((tap - mean) ** 2 for tap in taps) / 14)


def bilinear(image: Array, y: Array, x: Array, row: Array, column: Array) -> Array:
    """`image` between its pixels: (y, x) are fractions past (row, column)."""
    top = image[row, column] * (1 - x) + image[row, column + 1] * x
    bottom = image[row + 1, column] * (1 - x) + image[row + 1, column + 1] * x
    return top * (1 - y) + bottom * y


@workload("further", uniform(0, 1, 771, 1031), uniform(0, 7, 2, 761, 1021))
def warp_bilinear(T: Module, image: Array, flow: Array) -> Array:
    whole = flow.floor()
    row, column = whole[0].long() + T.arange(761)[:, None], whole[1].long() + T.arange(1021)
    return bilinear(image, flow[0] - whole[0], flow[1] - whole[1], row, column)


@warp_bilinear.twin
def _(xp: Module, image: Array, flow: Array) -> Array:
    whole = xp.floor(flow)
    row = whole[0].astype(xp.int64) + xp.arange(761)[:, None]
    column = whole[1].astype(xp.int64) + xp.arange(1021)
    return bilinear(image, flow[0] - whole[0], flow[1] - whole[1], row, column)


@workload("further", normal(1259, 1003, scale=0.01, dtype="float64"))
def max_drawdown_f64(T: Module, returns: Array) -> Array:
    price = returns.cumsum(0).exp()
    return (1 - price / price.cummax(0).values).amax(0)


@max_drawdown_f64.twin
def _(xp: Module, returns: Array) -> Array:
    price = xp.exp(returns.cumsum(0))
    if xp is np:
        return (1 - price / np.maximum.accumulate(price)).max(0)
    import jax

    return (1 - price / jax.lax.cummax(price)).max(0)


@workload("further", normal(200_003, 19), integers(1001, 200_003))
def segment_sum_of_squares(T: Module, x: Array, segment: Array) -> Array:
    return T.zeros(1001, 19).index_add(0, segment, x * x)


@segment_sum_of_squares.twin
def _(xp: Module, x: Array, segment: Array) -> Array:
    if xp is np:
        return np.stack([np.bincount(segment, c, 1001) for c in (x * x).T], 1).astype(x.dtype)
    return xp.zeros((1001, 19), x.dtype).at[segment].add(x * x)


def overlaps(m: Module, a: Array, b: Array) -> Array:
    """The intersection over union of all pairs of boxes, each (x, y, width, height)."""
    a, b = a[:, None], b[None]
    far = m.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    sides = m.clip(far - m.maximum(a[..., :2], b[..., :2]), 0, None)
    shared = sides[..., 0] * sides[..., 1]
    return shared / (a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - shared)


@workload("further", uniform(1, 100, 1501, 4), uniform(1, 100, 1013, 4))
def box_iou(T: Module, a: Array, b: Array) -> Array:
    return overlaps(T, a, b)


@workload("further", normal(3, 37, 45, 61), normal(3, 90, 122, 27))
def upsample_and_join(T: Module, deep: Array, skip: Array) -> Array:
    grown = deep.repeat_interleave(2, 2).repeat_interleave(2, 3)
    return T.cat([grown, skip.permute(0, 3, 1, 2)], 1).clamp(min=0).contiguous()


@upsample_and_join.twin
def _(xp: Module, deep: Array, skip: Array) -> Array:
    grown = deep.repeat(2, 2).repeat(2, 3)
    return xp.maximum(xp.concatenate([grown, skip.transpose(0, 3, 1, 2)], 1), 0)


@workload("further", normal(3, 17, 127, 129, 5))
def channel_statistics(T: Module, x: Array) -> tuple[Array, Array, Array]:
    return x.amin((1, 2, 3)), x.amax((1, 2, 3)), x.abs().mean((1, 2, 3))


@channel_statistics.twin
def _(xp: Module, x: Array) -> tuple[Array, Array, Array]:
    # NumPy adds along outer axes one by one; in a single mean, that loses too many digits.
    return x.min((1, 2, 3)), x.max((1, 2, 3)), xp.abs(x).mean(1).mean(1).mean(1)
