"""The exact scalar ops and the casts, against the interpreter's meaning of each."""

import numpy as np
import pytest

from lazyt.codegen.math import FUNCTIONS
from lazyt.ir import dtypes
from lazyt.ir.scalar_meanings import MEANINGS, cast
from lazyt.ir.scalar_ops import SCALAR_OPS
from support.scalar_kernels import (
    CPUS,
    apply,
    assert_identical,
    pairs,
    random_patterns,
    special_floats,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
each_cpu = pytest.mark.parametrize("cpu", CPUS)

REAL = [dtype for dtype in dtypes.BY_NAME.values() if not dtype.is_complex]
TESTED_APART = {
    "cast",
    "bitcast",
    "where",
    "check",
    "fma",
    "complex",
    "random_bits",
    "high_product",
}


def corners(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        return special_floats(dtype.numpy)
    edges = [2**k + step for k in (3, 4, 5, 6, 7, 15, 24, 31, 50, 53, 63) for step in (-1, 0, 1)]
    values = [sign * value % 2**64 for value in [0, 1, 2, 3, *edges] for sign in (1, -1)]
    return np.unique(np.array(values, np.uint64).astype(dtype.numpy))


def samples(dtype):
    """Every value of a small type. Of the others: corners, any bits, and moderate sizes."""
    if dtype.kind == "b":
        return corners(dtype)
    if dtype.itemsize <= 2:
        return np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype.numpy)
    random = np.random.default_rng(0)
    moderate = random.standard_normal(5000) * 2.0 ** random.integers(-26, 60, 5000)
    return np.concatenate(
        [corners(dtype), random_patterns(dtype.numpy, 5000), moderate.astype(dtype.numpy)]
    )


def exact_ops(dtype):
    return [
        name
        for name, op in SCALAR_OPS.items()
        if dtype.kind in op.kinds
        and name not in TESTED_APART
        and not (dtype.kind == "f" and name in FUNCTIONS)
    ]


def check_exact_ops(dtype, cpu, lanes):
    values = samples(dtype)
    mixed = values, np.random.default_rng(1).permutation(values)
    both = [np.concatenate(parts) for parts in zip(pairs(corners(dtype)), mixed, strict=True)]
    for name in exact_ops(dtype):
        inputs = both[: SCALAR_OPS[name].arity]
        actual = apply(name, *inputs, cpu=cpu, lanes=lanes)
        expected = np.sqrt(*inputs) if name == "sqrt" else MEANINGS[name](*inputs)
        if name in ("max", "min"):  # either zero will do
            actual, expected = actual + dtype.numpy.type(0), expected + dtype.numpy.type(0)
        assert_identical(actual, expected, np.full(len(actual), name), *inputs)


def check_casts(source, cpu, lanes):
    x = samples(source)
    for result in REAL:
        expected = x if source is result else cast(x, result)
        if source.kind == "f" and result.kind in "ui":  # x86's answers, on any machine
            wide = np.dtype("int64" if result is dtypes.int64 or result.kind == "u" else "int32")
            lowest, real = np.iinfo(wide).min, x.astype(np.float64)
            expected = np.where(abs(real) < -lowest, real, lowest).astype(wide).astype(result.numpy)
            if result is dtypes.uint64:
                high = np.where(real < 2.0**64, real, 0).astype(np.uint64)
                expected = np.where(real >= 2.0**63, high, expected)
        assert_identical(apply("cast", x, result=result, cpu=cpu, lanes=lanes), expected, x)


@each_cpu
@pytest.mark.parametrize("lanes", [1, 16])
@pytest.mark.parametrize("dtype", REAL, ids=str)
def test_exact_ops_and_casts(dtype, lanes, cpu):
    check_casts(dtype, cpu, lanes)
    if dtype not in dtypes.HALVES:
        check_exact_ops(dtype, cpu, lanes)


@pytest.mark.slow
@each_cpu
@pytest.mark.parametrize("lanes", [2, 64])
@pytest.mark.parametrize("dtype", REAL, ids=str)
def test_the_other_widths(dtype, lanes, cpu):
    test_exact_ops_and_casts(dtype, lanes, cpu)


@each_cpu
@pytest.mark.parametrize("half", dtypes.HALVES, ids=str)
def test_halves_round_ties_to_even(half, cpu):
    values = np.arange(2**15, dtype=np.uint16).view(half.numpy).astype(np.float64)
    ties = ((values[:-1] + values[1:]) / 2).astype(np.float32)
    x = np.concatenate(
        [-ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), np.float32([65519.996, 65520])]
    )
    assert_identical(apply("cast", x, result=half, cpu=cpu), x.astype(half.numpy), x)


@each_cpu
def test_where_bitcast_and_fma(cpu):
    a, b = np.float32([1, 2, -0.0]), np.float32([4, 5, 6])
    assert apply("where", np.array([True, False, False]), a, b, cpu=cpu).tolist() == [1, 5, 6]
    assert_identical(apply("bitcast", a, result=dtypes.int32, cpu=cpu), a.view(np.int32))
    assert apply("fma", a, b, b, cpu=cpu).tolist() == [8, 15, 6]


@each_cpu
@pytest.mark.parametrize("lanes", [1, 16])
def test_high_product(cpu, lanes):
    a, b = (random_patterns(np.dtype("int64"), 500, seed).copy() for seed in (0, 1))
    a[:3], b[:3] = [-1, -1, 1 << 32], [-1, 10, 1 << 32]
    products = apply("high_product", a, b, cpu=cpu, lanes=lanes)
    assert products[:3].tolist() == [-2, 9, 1]
    assert_identical(products, MEANINGS["high_product"](a, b))


@each_cpu
@pytest.mark.parametrize("lanes", [1, 16])
def test_random_bits_are_threefry(cpu, lanes):
    counter, key = (random_patterns(np.dtype("int64"), 500, seed) for seed in (0, 1))
    expected = MEANINGS["random_bits"](counter, key)
    assert_identical(apply("random_bits", counter, key, cpu=cpu, lanes=lanes), expected)
    known = np.int64([0, -1])  # the published answers for all zeros and all ones
    answers = apply("random_bits", known, known, cpu=cpu, lanes=lanes).view(np.uint64)
    assert answers.tolist() == [0x99BA4EFE_6B200159, 0xBB002BE7_1CB996FC]
