import ctypes
import dataclasses
import threading

import numpy as np
import pytest

from lazyt import target
from lazyt.codegen import driver, jit
from support.native import module, python, returning

MULTIPLY_ADD = module(
    "%x = load <16 x float>, ptr %p0\n%y = load <16 x float>, ptr %p1\n"
    "%product = fmul <16 x float> %x, %y\n%sum = fadd <16 x float> %product, %x\n"
    "store <16 x float> %sum, ptr %p0\nret i64 0",
    2,
)


def loaded(ir):
    return jit.load([jit.compile_object(ir, target.current())], ["kernel"])[0]


def call(library, *words):
    function = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_char_p, ctypes.c_char_p)(library.address)
    return function(np.array(words, np.int64).tobytes(), None)


def test_libraries_with_one_symbol_coexist_and_outlive_their_neighbours():
    libraries = [loaded(returning(number)) for number in range(40)][::7]
    loaded(returning(-1))
    assert [call(library) for library in libraries] == list(range(0, 40, 7))


def test_constant_tables_and_the_c_library_resolve():
    library = loaded(
        "@table = private constant [4 x i8] [i8 1, i8 2, i8 3, i8 4]\n"
        + module(
            "call void @llvm.memset.p0.i64(ptr %p0, i8 9, i64 %w1, i1 false)\n"
            "call void @llvm.memcpy.p0.p0.i64(ptr %p0, ptr @table, i64 %w2, i1 false)\n"
            "%next = getelementptr i8, ptr %p0, i64 1\n"
            "call void @llvm.memmove.p0.p0.i64(ptr %next, ptr %p0, i64 %w2, i1 false)\nret i64 0",
            3,
        )
    )
    out = np.zeros(7, np.uint8)
    call(library, out.ctypes.data, 6, 3)
    assert out.tolist() == [1, 1, 2, 3, 9, 9, 0]


def test_a_missing_symbol_raises(capfd):
    with pytest.raises(RuntimeError):
        loaded("declare i64 @nowhere()\n" + module("%x = call i64 @nowhere()\nret i64 %x"))
    with pytest.raises(RuntimeError, match="other"):
        jit.load([jit.compile_object(returning(1), target.current())], ["other"])
    assert call(loaded(returning(2))) == 2
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("body", ["nonsense", "%a = add i64 %b, 1\n%b = add i64 1, 1\nret i64 %a"])
def test_invalid_ir_raises(body):
    with pytest.raises(RuntimeError):
        jit.compile_object(module(body), target.current())
    with pytest.raises(RuntimeError):
        jit.compile_objects([returning(1), module(body), returning(2)], target.current(), 3)


@pytest.mark.parametrize("can_start_threads", [True, False])
def test_threads_compile_to_the_same_code_and_end(can_start_threads, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    if not can_start_threads:
        monkeypatch.setattr(threading.Thread, "start", refuse)
    irs, before = [returning(number) for number in range(40)], threading.active_count()
    together = jit.compile_objects(irs, target.current(), 4)
    assert together == [jit.compile_object(ir, target.current()) for ir in irs]
    assert threading.active_count() == before


@pytest.mark.parametrize("cpu", ["x86-64-v3", "x86-64-v4", "aarch64"])
def test_a_multiply_and_an_add_stay_apart(cpu):
    text = jit.assembly(MULTIPLY_ADD, target.named(cpu))
    assert "mul" in text
    assert "fmadd" not in text and "fmla" not in text


@pytest.mark.parametrize("cpu", ["x86-64-v4", "skylake-avx512", "sapphirerapids", "znver5"])
def test_512_bit_vectors_are_not_split(cpu):
    text = jit.assembly(MULTIPLY_ADD, dataclasses.replace(target.named("x86-64-v4"), cpu=cpu))
    assert "zmm" in text and "ymm" not in text


@pytest.mark.parametrize(
    ("cpu", "triple", "magic"),
    [
        ("x86-64", "x86_64-unknown-linux-gnu", b"\x7fELF"),
        ("aarch64", "aarch64-unknown-linux-gnu", b"\x7fELF"),
        ("aarch64", "arm64-apple-darwin", b"\xcf\xfa\xed\xfe"),
        ("x86-64", "x86_64-apple-darwin", b"\xcf\xfa\xed\xfe"),
        ("x86-64", "x86_64-pc-windows-msvc-elf", b"\x7fELF"),
    ],
)
@pytest.mark.posix  # on Windows, llvmlite writes only ELF
def test_the_driver_compiles_for_other_systems(cpu, triple, magic):
    other = dataclasses.replace(target.named(cpu), triple=triple)
    assert jit.compile_object(driver.module(other), other, quick=True).startswith(magic)


@pytest.mark.linux
def test_dropped_libraries_leave_nothing_behind():
    growth = python("""
        from support.native import resident_bytes, returning
        from lazyt.codegen import jit
        from lazyt import target

        code = jit.compile_object(returning(1), target.current())
        for number in range(2100):
            jit.load([code], ["kernel"])
            if number == 100:
                before = resident_bytes()
        print(resident_bytes() - before)
    """)
    assert int(growth) < 2 << 20


def test_functions_that_are_linked_together_each_keep_the_others_loaded():
    names = [f"kernel_{number}" for number in range(5)]
    irs = [returning(number).replace("@kernel(", f"@{name}(") for number, name in enumerate(names)]
    kept = jit.load(jit.compile_objects(irs, target.current()), names)[1::2]
    loaded(returning(-1))  # unloads whatever has been dropped
    assert [call(function) for function in kept] == [1, 3]
