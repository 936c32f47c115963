"""Elementwise chains, large and small."""

from lazyt.bench.programs.shared import gelu, special
from lazyt.bench.workload import Array, Function, Module, normal, uniform, workload


@workload("elementwise", normal(4 << 20), normal(4 << 20), normal(4 << 20))
def chain(T: Module, a: Array, b: Array, c: Array) -> Array:
    return T.clamp(a * b + c, min=0) * 0.5 - a


chain.twin(lambda xp, a, b, c: xp.maximum(a * b + c, 0) * 0.5 - a)


@workload("elementwise", normal(1024, 3072), normal(3072))
def bias_gelu(T: Module, x: Array, b: Array) -> Array:
    return gelu(T, x + b)


def option_prices(
    m: Module, erf: Function, spot: Array, strike: Array, years: Array
) -> tuple[Array, Array]:
    spread = 0.3 * m.sqrt(years)
    d1 = (m.log(spot / strike) + 0.065 * years) / spread
    discounted = strike * m.exp(-0.02 * years)
    n1, n2 = (0.5 + 0.5 * erf(d * 0.70710678) for d in (d1, d1 - spread))
    call = spot * n1 - discounted * n2
    return call, call - spot + discounted


@workload(
    "elementwise", uniform(5, 30, 2 << 20), uniform(1, 100, 2 << 20), uniform(0.25, 10, 2 << 20)
)
def black_scholes(T: Module, *args: Array) -> tuple[Array, Array]:
    return option_prices(T, T.special.erf, *args)


black_scholes.twin(lambda xp, *args: option_prices(xp, special(xp).erf, *args))


@workload("elementwise", *[uniform(-1.5, 1.5, 1 << 20, dtype="float64")] * 4)
def haversine_f64(T: Module, lat1: Array, lon1: Array, lat2: Array, lon2: Array) -> Array:
    h = T.sin((lat2 - lat1) / 2) ** 2 + T.cos(lat1) * T.cos(lat2) * T.sin((lon2 - lon1) / 2) ** 2
    return 2 * T.atan2(T.sqrt(h), T.sqrt(1 - h))


@workload(
    "elementwise", normal(2 << 20), normal(2 << 20), normal(2 << 20), uniform(0.1, 1, 2 << 20)
)
def adam_step(T: Module, w: Array, g: Array, m: Array, v: Array) -> tuple[Array, Array, Array]:
    m = 0.9 * m + 0.1 * g
    v = 0.999 * v + 0.001 * g * g
    return w - 0.001 * m / (T.sqrt(v) + 1e-8), m, v


@workload("small", normal(1000), normal(1000))
def twenty_small_ops(T: Module, x: Array, y: Array) -> Array:
    for _ in range(5):
        x = T.abs(x * y + 0.5) - y
    return x


bias_gelu.native = lambda F, x, b: F.gelu(x + b, approximate="tanh")
