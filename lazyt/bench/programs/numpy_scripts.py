"""Scientific scripts, as a NumPy user writes them. `np` is numpy or lazyt.numpy."""

from functools import partial

from lazyt.bench.workload import Array, Module, normal, script, uniform

numpy_script = partial(script, "numpy_scripts", peer="numpy")
noise = partial(normal, dtype="float64")
between = partial(uniform, dtype="float64")

# Stencils in time loops


@numpy_script(between(0, 1, 700, 700))
def jacobi_2d(np: Module, u: Array) -> Array:
    for _ in range(200):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return u


@numpy_script(between(0, 1, 90, 90, 90))
def heat_3d(np: Module, u: Array) -> Array:
    for _ in range(60):
        inner = u[1:-1, 1:-1, 1:-1]
        inner += 0.1 * (
            (u[2:, 1:-1, 1:-1] - 2 * inner + u[:-2, 1:-1, 1:-1])
            + (u[1:-1, 2:, 1:-1] - 2 * inner + u[1:-1, :-2, 1:-1])
            + (u[1:-1, 1:-1, 2:] - 2 * inner + u[1:-1, 1:-1, :-2])
        )
    return u


@numpy_script(noise(500, 600), noise(500, 600), noise(500, 600))
def fdtd_2d(np: Module, ex: Array, ey: Array, hz: Array) -> tuple[Array, ...]:
    for step in range(200):
        ey[0, :] = np.sin(0.1 * step)
        ey[1:, :] -= 0.5 * (hz[1:, :] - hz[:-1, :])
        ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
        hz[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])
    return ex, ey, hz


@numpy_script(between(0, 0.05, 256, 256))
def gray_scott(np: Module, v: Array) -> tuple[Array, ...]:
    def laplacian(z: Array) -> Array:
        return np.roll(z, 1, 0) + np.roll(z, -1, 0) + np.roll(z, 1, 1) + np.roll(z, -1, 1) - 4 * z

    u = np.ones_like(v)
    v[100:140, 100:140] += 0.25
    for _ in range(600):
        reaction = u * v * v
        u += 0.16 * laplacian(u) - reaction + 0.035 * (1 - u)
        v += 0.08 * laplacian(v) + reaction - 0.1 * v
    return u, v


@numpy_script()
def burgers_1d(np: Module) -> Array:
    x, dx = np.linspace(0, 2 * np.pi, 50_000, endpoint=False, retstep=True)
    u = 1.5 + np.sin(x)
    for _ in range(2000):
        dt = 0.4 * dx / np.abs(u).max()
        flux = 0.5 * u**2
        u = u - dt / dx * (flux - np.roll(flux, 1))
    return u


@numpy_script(noise(161, 161))
def pressure_poisson(np: Module, source: Array) -> Array:
    p = np.zeros_like(source)
    for _ in range(2500):
        old = p.copy()
        around = old[1:-1, 2:] + old[1:-1, :-2] + old[2:, 1:-1] + old[:-2, 1:-1]
        p[1:-1, 1:-1] = around / 4 - 1e-3 * source[1:-1, 1:-1]
        p[:, -1] = p[:, -2]
        p[0, :] = p[1, :]
        p[:, 0] = p[:, 1]
        p[-1, :] = 0
    return p


# Solvers


@numpy_script(noise(400, 400))
def poisson_by_gradients(np: Module, b: Array) -> Array:
    def operator(x: Array) -> Array:
        p = np.pad(x, 1)
        return 4.01 * x - p[:-2, 1:-1] - p[2:, 1:-1] - p[1:-1, :-2] - p[1:-1, 2:]

    x, r = np.zeros_like(b), b.copy()
    p, residual = r.copy(), np.sum(r * r)
    for _ in range(400):
        ap = operator(p)
        alpha = residual / np.sum(p * ap)
        x += alpha * p
        r -= alpha * ap
        previous, residual = residual, np.sum(r * r)
        if np.sqrt(residual) < 1e-30:
            break
        p = r + residual / previous * p
    return x


@numpy_script(between(0, 1, 1200, 1200))
def power_iteration(np: Module, a: Array) -> Array:
    a /= a.sum(axis=0)
    rank = np.full(len(a), 1 / len(a))
    for _ in range(600):
        rank = 0.85 * (a @ rank) + 0.15 / len(a)
        rank /= np.linalg.norm(rank, 1)
    return rank


@numpy_script(noise(200_000))
def tridiagonal_solve(np: Module, d: Array) -> Array:
    n = len(d)
    lower, diagonal, upper = np.full(n, -1.0), np.full(n, 2.5), np.full(n, -1.0)
    for i in range(1, n):
        factor = lower[i] / diagonal[i - 1]
        diagonal[i] -= factor * upper[i - 1]
        d[i] -= factor * d[i - 1]
    x = np.empty(n)
    x[-1] = d[-1] / diagonal[-1]
    for i in range(n - 2, -1, -1):
        x[i] = (d[i] - upper[i] * x[i + 1]) / diagonal[i]
    return x


@numpy_script(noise(40_000, 50), noise(50))
def logistic_regression(np: Module, x: Array, truth: Array) -> Array:
    y, w = (x @ truth > 0).astype(float), np.zeros(x.shape[1])
    for _ in range(200):
        p = 1 / (1 + np.exp(-(x @ w)))
        w -= 0.5 * (x.T @ (p - y) / len(y) + 1e-3 * w)
    return w


# Factorisations


@numpy_script(noise(700, 700))
def lu_with_pivoting(np: Module, a: Array) -> Array:
    for k in range(len(a) - 1):
        pivot = k + np.argmax(np.abs(a[k:, k]))
        a[[k, pivot]] = a[[pivot, k]]
        a[k + 1 :, k] /= a[k, k]
        a[k + 1 :, k + 1 :] -= np.outer(a[k + 1 :, k], a[k, k + 1 :])
    return a


@numpy_script(noise(450, 450))
def cholesky_by_rows(np: Module, x: Array) -> Array:
    n = len(x)
    a, low = x @ x.T + n * np.eye(n), np.zeros((n, n))
    for i in range(n):
        for j in range(i):
            low[i, j] = (a[i, j] - np.dot(low[i, :j], low[j, :j])) / low[j, j]
        low[i, i] = np.sqrt(a[i, i] - np.dot(low[i, :i], low[i, :i]))
    return low


@numpy_script(noise(900, 450))
def householder_qr(np: Module, r: Array) -> Array:
    for k in range(r.shape[1]):
        v = r[k:, k].copy()
        v[0] += np.copysign(np.linalg.norm(v), v[0])
        v /= np.linalg.norm(v)
        r[k:, k:] -= 2 * np.outer(v, v @ r[k:, k:])
    return np.triu(r)


# Particles


@numpy_script(noise(600, 3), noise(600, 3), between(0.5, 1, 600))
def leapfrog_n_body(np: Module, position: Array, velocity: Array, mass: Array) -> Array:
    def acceleration() -> Array:
        d = position[None, :, :] - position[:, None, :]
        strength = (np.sum(d**2, axis=2) + 0.1) ** -1.5 * mass
        return np.sum(d * strength[:, :, None], axis=1)

    a = acceleration()
    for _ in range(30):
        velocity += 0.5e-3 * a
        position += 1e-3 * velocity
        a = acceleration()
        velocity += 0.5e-3 * a
    return position


@numpy_script()
def monte_carlo_option(np: Module) -> Array:
    rng = np.random.default_rng(0)
    price, total = np.full(200_000, 100.0), np.zeros(200_000)
    for _ in range(100):
        price *= np.exp(0.0003 + 0.02 * rng.standard_normal(len(price)))
        total += price
    payoff = np.maximum(total / 100 - 100, 0)
    return np.array([payoff.mean(), payoff.std()])


@numpy_script(noise(20_000, 8))
def k_means(np: Module, x: Array) -> Array:
    centres = x[:12].copy()
    for _ in range(25):
        labels = np.linalg.norm(x[:, None] - centres, axis=2).argmin(axis=1)
        centres = np.array([x[labels == k].mean(axis=0) for k in range(len(centres))])
    return centres


# Histograms and correlation


@numpy_script(noise(1200, 1200))
def radial_profile(np: Module, image: Array) -> tuple[Array, ...]:
    y, x = np.indices(image.shape)
    profiles = []
    for centre in range(590, 610, 2):
        rings = np.sqrt((x - centre) ** 2 + (y - centre) ** 2).astype(int).ravel()
        profiles.append((np.bincount(rings, image.ravel()) / np.bincount(rings))[:500])
    return np.mean(profiles, axis=0), np.histogram(image, 64, (-4, 4))[0]


@numpy_script(between(0, 10, 1200, 3))
def pair_distribution(np: Module, points: Array) -> Array:
    counts = np.zeros(50)
    for _ in range(4):
        d = points[:, None] - points
        d -= 10 * np.round(d / 10)
        distance = np.sqrt((d**2).sum(axis=-1))
        counts += np.histogram(distance[np.triu_indices(len(points), 1)], 50, (0, 5))[0]
        points = (points * 1.1) % 10
    return counts


@numpy_script(noise(400_000))
def autocorrelation(np: Module, steps: Array) -> Array:
    x = np.cumsum(steps)
    x = (x - x.mean()) / x.std()
    return np.array([np.mean(x[: len(x) - lag] * x[lag:]) for lag in range(600)])


@numpy_script(noise(3000, 600))
def correlation_matrix(np: Module, data: Array) -> Array:
    data -= data.mean(axis=0)
    data /= np.sqrt(len(data)) * data.std(axis=0)
    correlation = np.eye(data.shape[1])
    for i in range(data.shape[1] - 1):
        correlation[i + 1 :, i] = correlation[i, i + 1 :] = data[:, i] @ data[:, i + 1 :]
    return correlation
