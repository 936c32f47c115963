"""The accuracy of the vector math functions."""

import numpy as np
import pytest

from lazyt.codegen.math import FUNCTIONS
from support.accuracy import BINARY, arguments, exact, ulp_errors
from support.scalar_kernels import CPUS, apply, assert_identical

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
each_dtype = pytest.mark.parametrize("dtype", [np.dtype("float32"), np.dtype("float64")], ids=str)
each_cpu = pytest.mark.parametrize("cpu", CPUS)

BOUNDS = {"exp": 2, "log": 2, "fmod": 0}


@each_dtype
@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name != "decay"])
def test_error_is_within_the_bound(name, dtype):
    count = 100 if name in ("erf", "erfc", "lgamma") else 500 if name in BINARY else 3000
    inputs = arguments(name, dtype, count)
    expected = exact(name, *inputs)
    # logaddexp is a sum whose terms may cancel, so below 1 its error is absolute.
    least = 1.0 if name == "logaddexp" else 0.0
    for cpu in CPUS:
        errors = ulp_errors(apply(name, *inputs, cpu=cpu), expected, least)
        assert errors.max() <= BOUNDS.get(name, 4), (cpu, [x[errors.argmax()] for x in inputs])


@each_cpu
@each_dtype
def test_decay_is_exp_of_what_is_not_positive(dtype, cpu):
    x = -np.geomspace(1e-9, 1000, 5000, dtype=dtype)
    assert ulp_errors(apply("decay", x, cpu=cpu), exact("exp", x), 2.0**-10).max() <= 4
    ends = np.array([0, -1e30, -np.inf, np.nan], dtype)
    np.testing.assert_array_equal(apply("decay", ends, cpu=cpu), [1, 0, 0, np.nan])


def check_lanes(name, dtype, cpu, lane_counts):
    inputs = arguments(name, dtype, 50)
    expected = apply(name, *inputs, cpu=cpu)
    order = np.random.default_rng(0).permutation(len(expected))
    shuffled = [x[order] for x in inputs]
    for lanes in lane_counts:
        assert_identical(apply(name, *shuffled, cpu=cpu, lanes=lanes), expected[order], *shuffled)


@each_dtype
@pytest.mark.parametrize("name", FUNCTIONS)
def test_results_depend_on_neither_width_nor_neighbours(name, dtype):
    check_lanes(name, dtype, "native", [1, 16])


@pytest.mark.slow
@each_cpu
@each_dtype
@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_width_agrees(name, dtype, cpu):
    check_lanes(name, dtype, cpu, [1, 2, 32])


@each_cpu
@each_dtype
def test_familiar_values_are_exact(dtype, cpu):
    def check(name, expected, *inputs):
        actual = apply(name, *(np.array(x, dtype) for x in inputs), cpu=cpu)
        assert actual.tolist() == list(expected), name

    check("exp", [1, 0], [0, -np.inf])
    check("log", [0], [1])
    check("cos", [1, 1, -1, 1], [0, 1e-9, np.pi, 2 * np.pi])
    check("sin", [1, -1], [np.pi / 2, -np.pi / 2])
    check("cosh", [1], [0])
    check("tanh", [1, -1], [25, -np.inf])
    check("erf", [1, -1], [7, -np.inf])
    check("erfc", [1, 2], [0, -7])
    check("lgamma", [0, 0], [1, 2])
    powers = range(-149, 128)
    check("exp2", [2.0**n for n in powers], powers)
    check("log2", powers, [2.0**n for n in powers])
    check("log10", range(-30, 30), [float(f"1e{n}") for n in range(-30, 30)])
    cases = [(x, y) for x in range(-60, 60) for y in range(24) if abs(x**y) < 2**24]
    check("pow", [x**y for x, y in cases], *zip(*cases, strict=True))


@each_cpu
@each_dtype
@pytest.mark.parametrize("name", ["sin", "cos", "tanh", "erf"])
def test_bounded_functions_never_pass_one(name, dtype, cpu):
    x = np.linspace(-21, 21, 200_000, dtype=dtype)
    assert abs(apply(name, x, cpu=cpu)).max() <= 1


@each_dtype
def test_lgamma_has_a_tiny_absolute_error_at_its_negative_zeros(dtype):
    zeros = np.array([-2.4570247382208006, -2.7476826467274127, -3.14358088834998], dtype)
    x = (zeros[:, None] + np.spacing(zeros)[:, None] * np.arange(-20, 20)).ravel().astype(dtype)
    least = 1e-5 if dtype == np.float32 else 1e-2
    assert ulp_errors(apply("lgamma", x), exact("lgamma", x), least).max() <= 4
