"""Transposes, reshapes and joins."""

from lazyt.bench.workload import Array, Module, normal, workload


@workload("views", normal(2048, 2048), normal(2048, 2048))
def transpose_add(T: Module, a: Array, b: Array) -> Array:
    return a + b.T


@workload("views", normal(4, 64, 128, 128))
def pixel_shuffle(T: Module, x: Array) -> Array:
    return (
        x.reshape(4, 16, 2, 2, 128, 128).permute(0, 1, 4, 2, 5, 3).reshape(4, 16, 256, 256) * 2 + 1
    ).contiguous()


pixel_shuffle.twin(
    lambda xp, x: (
        x.reshape(4, 16, 2, 2, 128, 128).transpose(0, 1, 4, 2, 5, 3).reshape(4, 16, 256, 256) * 2
        + 1
    )
)


@workload("views", normal(4, 512, 1024), normal(512, 64), normal(512, 64))
def rotary(T: Module, x: Array, cos: Array, sin: Array) -> Array:
    x = x.view(4, 512, 16, 64).transpose(1, 2)
    low, high = x.chunk(2, -1)
    return (x * cos + T.cat([-high, low], -1) * sin).contiguous()


@rotary.twin
def _(xp: Module, x: Array, cos: Array, sin: Array) -> Array:
    x = x.reshape(4, 512, 16, 64).transpose(0, 2, 1, 3)
    return x * cos + xp.concatenate([-x[..., 32:], x[..., :32]], -1) * sin


pixel_shuffle.native = lambda F, x: F.pixel_shuffle(x, 2).mul_(2).add_(1)
