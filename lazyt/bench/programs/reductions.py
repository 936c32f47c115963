"""Reductions, and the maps around them."""

from lazyt.bench.programs.shared import softmax
from lazyt.bench.workload import Array, Module, normal, uniform, workload


@workload("reduce", normal(2048, 1024))
def row_softmax(T: Module, x: Array) -> Array:
    return T.softmax(x, -1)


row_softmax.twin(softmax)


@workload("reduce", normal(2048, 768), normal(2048, 768), normal(768), normal(768))
def add_layer_norm(T: Module, x: Array, skip: Array, w: Array, b: Array) -> Array:
    x = x + skip
    d = x - x.mean(-1, keepdim=True)
    return d * T.rsqrt((d * d).mean(-1, keepdim=True) + 1e-5) * w + b


@add_layer_norm.twin
def _(xp: Module, x: Array, skip: Array, w: Array, b: Array) -> Array:
    x = x + skip
    d = x - x.mean(-1, keepdims=True)
    return d / xp.sqrt((d * d).mean(-1, keepdims=True) + 1e-5) * w + b


@workload("reduce", normal(32768, 100))
def standardize_columns(T: Module, x: Array) -> Array:
    return (x - x.mean(0)) / x.std(0)


standardize_columns.twin(lambda xp, x: (x - x.mean(0)) / x.std(0, ddof=1))


@workload("reduce", normal(4 << 20), normal(4 << 20))
def mean_squared_error(T: Module, a: Array, b: Array) -> Array:
    return ((a - b) ** 2).mean()


@workload("reduce", normal(20000, 16), normal(64, 16))
def nearest_centroid(T: Module, x: Array, c: Array) -> Array:
    return ((x[:, None] - c[None]) ** 2).sum(-1).argmin(1)


@workload("reduce", normal(2048, 3), uniform(0.5, 1, 2048))
def n_body(T: Module, pos: Array, mass: Array) -> Array:
    d = pos[None] - pos[:, None]
    r2 = (d * d).sum(-1) + 0.01
    return (d * (mass / (r2 * T.sqrt(r2)))[..., None]).sum(1)


add_layer_norm.native = lambda F, x, skip, w, b: F.layer_norm(x + skip, (768,), w, b)
mean_squared_error.native = lambda F, a, b: F.mse_loss(a, b)
