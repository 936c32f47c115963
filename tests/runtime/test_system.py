"""The operating system's answers, and code for the systems that the tests may not be running on."""

import dataclasses
import re

import pytest

import lazyt as lt
from lazyt import target
from lazyt.codegen import driver
from lazyt.target.system import SYSTEM
from support.native import python


def test_the_machine_is_described():
    assert 1 << 28 < SYSTEM.memory_bytes() < 1 << 48
    assert 1 <= SYSTEM.available_cores() <= 4096
    assert all(not (n := SYSTEM.cache_bytes(level)) or 1 << 12 < n < 1 << 32 for level in (1, 2, 3))


@pytest.mark.posix
@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (
            {"perflevel0.l1dcachesize": 128, "perflevel0.l2cachesize": 12288, "l1dcachesize": 64}
            | {"perflevel0.cpusperl2": 4},
            [128, 3072, None],
        ),
        ({"l1dcachesize": 32, "l2cachesize": 256, "l3cachesize": 8192}, [32, 256, 8192]),
    ],
    ids=["Apple silicon", "before macOS 12"],
)
def test_macos_caches(monkeypatch, answers, expected):
    from lazyt.target.system import macos

    def sysctlbyname(name, value, size, new, new_size):
        value[0] = answers.get(name.decode().removeprefix("hw."), 0)
        return 0 if value[0] else -1

    monkeypatch.setitem(vars(macos.LIBC), "sysctlbyname", sysctlbyname)
    assert [macos.MacOS().cache_bytes(level) for level in (1, 2, 3)] == expected


@pytest.mark.posix  # on Windows, llvmlite writes only ELF
@pytest.mark.parametrize(
    ("cpu", "triple"),
    [("aarch64", "arm64-apple-darwin23.0.0"), ("x86-64-v3", "x86_64-apple-darwin23.0.0")],
)
def test_code_for_macos_needs_nothing_of_linux(monkeypatch, cpu, triple):
    mac = dataclasses.replace(target.named(cpu), triple=triple)
    assert set(re.findall(r"declare \w+ @(\w+)", driver.module(mac))) == {
        "PyThread_acquire_lock",
        "PyThread_release_lock",
        "clock_gettime",
    }
    x = lt.ones(200, 300).realize()
    monkeypatch.setattr(target, "current", lambda: mac)
    plan = lt.explain((x.sin() @ x.T).softmax(1), x.sum(0))
    assert plan.assembly().count("_kernel:") >= len(plan.kernels) > 1


@pytest.mark.posix
def test_kernels_in_the_object_format_of_macos_link_and_run(tmp_path):
    # LLVM's linker reads Mach-O on any system, and Apple passes a kernel's arguments as Linux does.
    source = """
        import dataclasses, platform, sys
        import numpy as np
        import lazyt as lt
        from lazyt import target
        from lazyt.codegen import jit
        from lazyt.runtime.execution import workers

        workers.entry_point()  # which calls this system, and so stays as it is
        triple = f"{platform.machine()}-apple-darwin23.0.0"
        mac = dataclasses.replace(target.current(), triple=triple)
        compile_objects, load, formats = jit.compile_objects, jit.load, set()
        prefix = "" if sys.platform == "darwin" else "_"  # which the linker adds there

        def load_mach_o(codes, symbols):
            formats.update(code[:4].hex() for code in codes)
            return load(codes, [prefix + symbol for symbol in symbols])

        jit.compile_objects = lambda irs, _, *a, **k: compile_objects(irs, mac, *a, **k)
        jit.load = load_mach_o
        x = np.linspace(0, 1, 60_000).reshape(200, 300)
        found = (lt.tensor(x * 1e15).sin() @ lt.tensor(x).T).tanh()  # with tables and a slow path
        np.testing.assert_allclose(found.numpy(), np.tanh(np.sin(x * 1e15) @ x.T), atol=1e-12)
        print(*formats)
    """
    assert python(source, LAZYT_CACHE_DIR=tmp_path) == "cffaedfe"
