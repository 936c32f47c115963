"""One scalar op compiled as a loop over arrays, for the tests of code generation."""

import ctypes
from functools import cache

import numpy as np

from lazyt import target
from lazyt.codegen import jit
from lazyt.codegen.arithmetic import element_type, emit
from lazyt.codegen.builder import I64, PTR, Builder, Register, Type, constant
from lazyt.ir import dtypes
from lazyt.ir.scalar_ops import COMPARISONS
from lazyt.runtime.lock import LOCK

_CPUS = [cpu for cpu in ("native", "x86-64-v3", "x86-64") if not target.missing_features(cpu)]
CPUS = list({target.named(cpu).name: cpu for cpu in reversed(_CPUS)}.values())  # one of each kind


def loop_ir(name, result, operands, cpu, lanes, symbol="kernel", globals=None):
    """The definition of `symbol(count, out, *inputs)`, and what it needs in `globals`."""
    b = Builder(target.named(cpu), globals)
    with b.loop(constant(0, I64), Register("%count", I64), lanes) as index:
        values = []
        for number, dtype in enumerate(operands):
            stored = "i8" if dtype is dtypes.bool_ else element_type(dtype)
            place = b.offset(Register(f"%in{number}", PTR), stored, index)
            values.append(
                b.convert("trunc", b.load(Type(stored, lanes), place), element_type(dtype))
            )
        value = emit(b, name, result, operands[-1], values)
        value = b.convert("zext", value, "i8") if result is dtypes.bool_ else value
        b.store(value, b.offset(Register("%out", PTR), value.type.element, index))
    inputs = "".join(f", ptr %in{number}" for number in range(len(operands)))
    header = f"void @{symbol}(i64 %count, ptr %out{inputs}) nounwind"
    return b.module(header) if globals is None else b.function(header)


@cache
def _compiled(name, result, operands, cpu, lanes):
    ir = loop_ir(name, result, operands, cpu, lanes)
    with LOCK:
        (library,) = jit.load([jit.compile_object(ir, target.named(cpu))], ["kernel"])
    signature = ctypes.CFUNCTYPE(None, ctypes.c_int64, *[ctypes.c_void_p] * (len(operands) + 1))
    return signature(library.address), library


def apply(name, *arrays, cpu="native", lanes=4, result=None):
    """The op on one-dimensional arrays of one length."""
    operands = tuple(dtypes.named(array.dtype.name) for array in arrays)
    result = result or (dtypes.bool_ if name in COMPARISONS else operands[-1])
    count = len(arrays[0])
    padded = [np.resize(array, count + -count % lanes) for array in arrays]
    out = np.empty(len(padded[0]), result.numpy)
    function, _ = _compiled(name, result, operands, cpu, lanes)
    function(len(out), out.ctypes.data, *(array.ctypes.data for array in padded))
    return out[:count]


def pairs(values):
    """Every ordered pair, as two arrays."""
    return [grid.ravel() for grid in np.meshgrid(values, values, indexing="ij")]


def random_patterns(dtype, count, seed=0):
    """Uniformly random bits: for floats, every exponent is equally likely."""
    return np.frombuffer(np.random.default_rng(seed).bytes(count * dtype.itemsize), dtype)


def special_floats(dtype):
    info = np.finfo(dtype)
    limits = [info.smallest_subnormal, info.tiny, info.eps, 1 - info.epsneg, 1 + info.eps, info.max]
    whole = [0.5 / info.eps + 0.5, 1 / info.eps + 1, 2 / info.eps, 2.0**31, 2.0**62]
    sizes = np.array([0, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 10, 1000, *limits, *whole, np.inf], dtype)
    return np.concatenate([sizes, -sizes, np.array([np.nan], dtype)])


def assert_identical(actual, expected, *inputs):
    """The same bits, except that one NaN is as good as another."""
    assert actual.dtype == expected.dtype
    bits = f"u{actual.itemsize}"
    same = (actual.view(bits) == expected.view(bits)) | (
        (actual != actual) & (expected != expected)
    )
    assert same.all(), [array[~same][:5] for array in (*inputs, actual, expected)]
