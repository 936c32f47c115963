"""Target descriptions, and that every op compiles for each without calling a library."""

import re

import pytest

from lazyt import target
from lazyt.codegen import jit
from lazyt.ir import dtypes
from lazyt.ir.scalar_ops import COMPARISONS, SCALAR_OPS
from lazyt.runtime.lock import LOCK
from support.scalar_kernels import loop_ir

REAL = [dtype for dtype in dtypes.BY_NAME.values() if not dtype.is_complex]


@pytest.mark.parametrize(
    ("cpu", "name", "vector_bytes", "has_fma", "has_rounding"),
    [
        ("x86-64", "sse2", 16, False, False),
        ("x86-64-v2", "sse2", 16, False, True),
        ("x86-64-v3", "avx2", 32, True, True),
        ("haswell", "avx2", 32, True, True),
        ("x86-64-v4", "avx512", 64, True, True),
        ("aarch64", "neon", 16, True, True),
    ],
)
def test_descriptions(cpu, name, vector_bytes, has_fma, has_rounding):
    it = target.named(cpu)
    assert (it.name, it.vector_bytes) == (name, vector_bytes)
    assert (it.has_fma, it.has_rounding) == (has_fma, has_rounding)
    assert 0 < it.l1_bytes <= it.l2_bytes


def current_with(monkeypatch, cpu):
    monkeypatch.setenv("LAZYT_CPU", cpu)
    return target.current.__wrapped__()


def test_the_default_is_native(monkeypatch):
    assert current_with(monkeypatch, "") is target.named("native")


def test_an_unknown_cpu_is_refused(monkeypatch):
    with pytest.raises(ValueError, match="LAZYT_CPU: unknown CPU 'pentium9'"):
        current_with(monkeypatch, "pentium9")


def test_a_cpu_that_cannot_run_here_is_refused(monkeypatch):
    other = "aarch64" if target.named("native").is_x86 else "x86-64"
    with pytest.raises(ValueError, match=f"LAZYT_CPU={other} needs .* lacks"):
        current_with(monkeypatch, other)


OF_INT64 = ("random_bits", "high_product")


def every_op():
    for dtype in REAL:
        yield from (("cast", result, [dtype]) for result in REAL)
        yield "where", dtype, [dtypes.bool_, dtype, dtype]
        for name, op in SCALAR_OPS.items():
            plain = name not in ("cast", "bitcast", "where", "check", "complex", *OF_INT64)
            if plain and dtype.kind in op.kinds and dtype not in dtypes.HALVES:
                yield name, dtypes.bool_ if name in COMPARISONS else dtype, [dtype] * op.arity
    yield from ((name, dtypes.int64, [dtypes.int64] * 2) for name in OF_INT64)


def library_calls(cpu, lanes):
    shared = {}
    kernels = [loop_ir(*op, cpu, lanes, f"op{n}", shared) for n, op in enumerate(every_op())]
    with LOCK:
        text = jit.assembly("\n".join([*shared.values(), *kernels]), target.named(cpu))
    called = set(re.findall(r"^\s+(?:callq?|bl)\s+(\S+)", text, re.MULTILINE))
    assert called, "the slow paths are calls"
    return {name for name in called if f"\n{name}:" not in text}


@pytest.mark.posix  # on Windows, all calls are through registers
@pytest.mark.parametrize(("cpu", "lanes"), [("x86-64-v4", 16), ("aarch64", 4)])
def test_every_op_compiles_without_a_library(cpu, lanes):
    assert not library_calls(cpu, lanes)


@pytest.mark.slow
@pytest.mark.parametrize("lanes", [1, 16])
@pytest.mark.parametrize("cpu", ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4", "aarch64"])
def test_every_width_compiles_without_a_library(cpu, lanes):
    assert not library_calls(cpu, lanes)
