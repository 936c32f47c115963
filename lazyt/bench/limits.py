"""What this machine can do at best, measured with bare loops on all of lazyt's threads."""

import ctypes
import importlib.metadata
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lazyt import target
from lazyt.bench.worker import child_environment
from lazyt.codegen import jit
from lazyt.runtime.execution import memory
from lazyt.runtime.execution.threads import get_num_threads

_CHAINS = 12  # independent sums: enough to hide the latency, and few enough for 16 registers
_BLOCK = 256  # bytes that a streaming loop moves in one step
_LOOP = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, *[ctypes.c_int64] * 3)
_SIGNATURE = "define void @loop(ptr %from, ptr %to, i64 %read, i64 %written, i64 %count)"


@dataclass
class Machine:
    cpu: str
    target: str
    threads: int
    versions: dict[str, str]
    fma_peak: float  # FLOP/s in float32
    cache_bandwidth: float  # bytes read and written per second, in a copy that fits the cache
    memory_bandwidth: float
    import_seconds: dict[str, float]


def measure_machine(seconds: float) -> Machine:
    """`seconds` is about how long each single measurement takes."""
    cpu, threads = target.current(), get_num_threads()
    cached, uncached = cpu.l2_bytes * threads // 4, min(8 * cpu.l3_bytes, 256 << 20)
    return Machine(
        _cpu_name(),
        cpu.name,
        threads,
        _versions(),
        fma_peak(seconds),
        bandwidth(cached, cached, seconds),
        bandwidth(uncached, uncached, seconds),
        import_seconds(repeats=max(1, round(50 * seconds))),
    )


def fma_peak(seconds: float) -> float:
    """Floating-point operations per second in float32; float64 has half."""
    lanes, threads = target.current().vector_bytes // 4, get_num_threads()
    buffers = [_filled(_BLOCK * _CHAINS) for _ in range(threads)]
    loop = _LOOP(_compiled(_fma_loop(lanes)).address)

    def run(thread: int, count: int) -> None:
        loop(buffers[thread].address, buffers[thread].address, 0, 0, count)

    return 2 * lanes * _CHAINS * threads * _best_rate(run, seconds)


def bandwidth(read: int, written: int, seconds: float) -> float:
    """Bytes per second of a loop that only reads and writes this many, over and over.

    Buffers of a program's own size sit in the same level of cache as the program's do.
    """
    threads = get_num_threads()
    loads, stores = (max(nbytes // threads // _BLOCK, 1) for nbytes in (read, written))
    buffers = [(_filled(loads * _BLOCK), _filled(stores * _BLOCK)) for _ in range(threads)]

    def rate(bypass_cache: bool) -> float:
        loop = _LOOP(_compiled(_stream_loop(target.current().vector_bytes, bypass_cache)).address)

        def run(thread: int, count: int) -> None:
            source, destination = buffers[thread]
            loop(source.address, destination.address, loads, stores, count)

        return _best_rate(run, seconds / 2)

    return (loads + stores) * _BLOCK * threads * max(rate(False), rate(True))


def import_seconds(repeats: int) -> dict[str, float]:
    """The median time of `import numpy` and of `import lazyt`, each in a new process."""
    times: dict[str, list[float]] = {"numpy": [], "lazyt": []}
    environment = child_environment()
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory(prefix="lazyt-bytecode-") as folder:
        environment["PYTHONPYCACHEPREFIX"] = folder
        for name in list(times) * (1 + repeats):  # the first round caches the bytecode
            code = f"from time import perf_counter as c; t = c(); import {name}; print(c() - t)"
            command = [sys.executable, "-P", "-c", code]
            times[name].append(float(subprocess.check_output(command, env=environment)))
    return {name: statistics.median(samples[1:]) for name, samples in times.items()}


def _best_rate(run: Callable[[int, int], None], seconds: float) -> float:
    """Repetitions per second, when all threads call `run(thread, repetitions)` at once."""
    threads = get_num_threads()
    with ThreadPoolExecutor(threads) as pool:

        def timed(count: int) -> float:
            start = time.perf_counter()
            list(pool.map(run, range(threads), [count] * threads))
            return time.perf_counter() - start

        count = 1
        # Below some milliseconds, waking the threads would be what is measured.
        while min(timed(count), timed(count)) < max(seconds / 8, 0.004):
            count *= 2
        return count / min(timed(count) for _ in range(4))


def _filled(nbytes: int) -> memory.Memory:
    with memory.guard_pages(None):  # a guarded buffer need not be aligned
        buffer = memory.allocate(nbytes)
    buffer.array((nbytes // 4,), "float32")[:] = 0.5
    return buffer


@cache
def _compiled(ir: str) -> jit.Function:
    return jit.load([jit.compile_object(ir, target.current())], ["loop"])[0]


def _fma_loop(lanes: int) -> str:
    vector, fma = f"<{lanes} x float>", f"@llvm.fmuladd.v{lanes}f32"

    def each(line: str) -> str:
        return "\n".join(line.replace("#", str(chain)) for chain in range(_CHAINS))

    return f"""
        declare {vector} {fma}({vector}, {vector}, {vector})
        {_SIGNATURE} {{
        entry:
          %half = load {vector}, ptr %from
          {each(f"%start# = load volatile {vector}, ptr %from")}
          br label %step
        step:
          %left = phi i64 [%count, %entry], [%fewer, %step]
          {each(f"%sum# = phi {vector} [%start#, %entry], [%next#, %step]")}
          {each(f"%next# = call {vector} {fma}({vector} %sum#, {vector} %half, {vector} %half)")}
          %fewer = sub i64 %left, 1
          %more = icmp sgt i64 %fewer, 0
          br i1 %more, label %step, label %done
        done:
          %out = getelementptr {vector}, ptr %to, i64 1
          {each(f"store volatile {vector} %next#, ptr %out")}
          ret void
        }}"""


def _stream_loop(vector_bytes: int, bypass_cache: bool) -> str:
    """Reads and writes blocks in turn, at the pace that finishes both buffers together."""
    vector = f"<{vector_bytes // 4} x float>"
    hint = ", !nontemporal !{i32 1}" if bypass_cache else ""

    def each(base: str, block: str, access: str) -> str:
        at = f"{base}# = getelementptr [{_BLOCK} x i8], ptr {base}, i64 {block}, i64 #\n{access}"
        return "\n".join(at.replace("#", str(k)) for k in range(0, _BLOCK, vector_bytes))

    return f"""
        {_SIGNATURE} {{
        entry:
          br label %repeat
        repeat:
          %left = phi i64 [%count, %entry], [%fewer, %repeated]
          br label %choose
        choose:
          %r = phi i64 [0, %repeat], [%r.next, %load], [%r, %store]
          %w = phi i64 [0, %repeat], [%w, %load], [%w.next, %store]
          %r.share = mul i64 %r, %written
          %w.share = mul i64 %w, %read
          %reads.lag = icmp sle i64 %r.share, %w.share
          br i1 %reads.lag, label %test, label %store
        test:
          %finished = icmp eq i64 %r, %read
          br i1 %finished, label %repeated, label %load
        load:
          {each("%from", "%r", f"load volatile {vector}, ptr %from#")}
          %r.next = add i64 %r, 1
          br label %choose
        store:
          {each("%to", "%w", f"store volatile {vector} splat (float 1.0), ptr %to#{hint}")}
          %w.next = add i64 %w, 1
          br label %choose
        repeated:
          %fewer = sub i64 %left, 1
          %more = icmp sgt i64 %fewer, 0
          br i1 %more, label %repeat, label %done
        done:
          ret void
        }}"""


def _cpu_name() -> str:
    with suppress(OSError):
        if match := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return f"{match[1]} ({target.named('native').cpu})"
    return platform.processor() or platform.machine()


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in ("lazyt", "llvmlite", "numpy", "torch", "jax"):
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    return versions
