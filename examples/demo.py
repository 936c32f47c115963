"""lazyt in a minute: record a program, see its plan, run it, and compare it with NumPy."""

import time

import numpy as np

import lazyt as lt


def edge_strength(x):
    p = lt.nn.functional.pad(x, (1, 1, 1, 1), mode="reflect")
    return (p[..., 2:, 1:-1] - p[..., :-2, 1:-1]).abs().mean((2, 3))


def edge_strength_in_numpy(x):
    p = np.pad(x, ((0, 0), (0, 0), (1, 1), (1, 1)), mode="reflect")
    return np.abs(p[..., 2:, 1:-1] - p[..., :-2, 1:-1]).mean((2, 3))


def milliseconds(function):
    start = time.perf_counter()
    function()
    return 1e3 * (time.perf_counter() - start)


images = np.random.default_rng(0).random((4, 3, 512, 512), dtype=np.float32)
x = lt.from_numpy(images)

y = edge_strength(x)
print(f"Recorded a pad, two slices, a difference and a mean. Computed yet? {y.is_realized}\n")
print(lt.explain(y))

first = milliseconds(y.realize)
print(f"\n{y}\n")
np.testing.assert_allclose(y.numpy(), edge_strength_in_numpy(images), rtol=1e-5)
print("NumPy gives the same answer.")

ours = min(milliseconds(lambda: edge_strength(x).realize()) for _ in range(20))
numpy = min(milliseconds(lambda: edge_strength_in_numpy(images)) for _ in range(20))
print(f"The first run took {first:.0f} ms; later ones take {ours:.2f} ms, NumPy {numpy:.2f} ms.")
