"""What the code generator knows about a CPU."""

import platform
from dataclasses import dataclass
from functools import cache

from lazyt import settings
from lazyt.target.system import SYSTEM
from lazyt.target.tuning import NEON, X86, Tuning

LINE = 64  # bytes in a cache line
SHUFFLE_BYTES = 16  # cheap shuffles stay within this many
SHUFFLED_STRIDE = 4  # lanes up to this far apart are loaded whole and shuffled

_V1 = frozenset({"sse2"})
_V2 = _V1 | {"cx16", "popcnt", "sahf", "sse3", "ssse3", "sse4.1", "sse4.2"}
_V3 = _V2 | {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"}
_V4 = _V3 | {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}
_LEVELS = {
    "x86-64": _V1,
    "x86-64-v2": _V2,
    "x86-64-v3": _V3,
    "x86-64-v4": _V4,
    "aarch64": frozenset({"neon"}),
}

# A model stands for the highest level that it implements: lazyt uses nothing beyond that.
_MODELS = {
    model: level
    for level, models in {
        "x86-64": "core2 k8 nocona penryn",
        "x86-64-v2": "nehalem westmere sandybridge ivybridge silvermont goldmont tremont",
        "x86-64-v3": "haswell broadwell skylake alderlake raptorlake meteorlake arrowlake "
        "lunarlake sierraforest znver1 znver2 znver3",
        "x86-64-v4": "skylake-avx512 cascadelake cooperlake icelake-client icelake-server "
        "tigerlake rocketlake sapphirerapids emeraldrapids graniterapids znver4 znver5",
        "aarch64": "neoverse-n1 neoverse-n2 neoverse-v1 neoverse-v2 apple-m1 apple-m2 apple-m3",
    }.items()
    for model in models.split()
}


@dataclass(frozen=True)
class Target:
    """A CPU to compile for. `triple`, `cpu` and `features` are spelled as LLVM wants them."""

    name: str  # avx512, avx2, sse2 or neon
    triple: str
    cpu: str
    features: str
    vector_bytes: int
    registers: int  # vector registers
    has_fma: bool
    has_f16c: bool  # converts between float16 and float32
    has_rounding: bool  # floor, ceil, trunc and round are instructions
    has_int64_casts: bool  # converts vectors between int64 and floats
    l1_bytes: int  # data cache, per core
    l2_bytes: int  # per core
    l3_bytes: int  # shared
    cores: int  # that tiles are cut for, so the number of threads in use changes no plan
    tuning: Tuning

    @property
    def is_x86(self) -> bool:
        return self.name != "neon"

    @property
    def has_masks(self) -> bool:
        """Whether a load or a store can leave out lanes of any width at no cost."""
        return self.name == "avx512"


@cache
def current() -> Target:
    """The target that LAZYT_CPU names, which this machine must be able to run."""
    cpu = settings.cpu()
    target = named(cpu)
    if missing := missing_features(cpu):
        raise ValueError(f"LAZYT_CPU={cpu} needs {', '.join(missing)}, which this CPU lacks")
    return target


@cache
def named(cpu: str) -> Target:
    """The target for `native`, `aarch64` or an LLVM CPU name, whether or not it can run here."""
    import llvmlite.binding as llvm

    triple = llvm.get_process_triple()
    if cpu == "native":
        features = ",".join(f"{'+' if on else '-'}{name}" for name, on in _host().items())
        return _describe(triple, llvm.get_host_cpu_name(), features, _host_features())
    level = _level(cpu)
    if level == "aarch64":
        triple = triple if _host_is_arm() else "aarch64-unknown-linux-gnu"
        return _describe(triple, "generic", "+neon", _LEVELS[level])
    triple = "x86_64-unknown-linux-gnu" if _host_is_arm() else triple
    return _describe(triple, level, "", _LEVELS[level])


def missing_features(cpu: str) -> list[str]:
    """What code for `cpu` may use and this machine lacks."""
    return [] if cpu == "native" else sorted(_LEVELS[_level(cpu)] - _host_features())


def _level(cpu: str) -> str:
    level = _MODELS.get(cpu, cpu)
    if level not in _LEVELS:
        raise ValueError(
            f"LAZYT_CPU: unknown CPU {cpu!r}; use native, {', '.join(_LEVELS)}, "
            "or a model such as haswell or znver4"
        )
    return level


def _describe(triple: str, cpu: str, features: str, has: frozenset[str]) -> Target:
    neon = "neon" in has
    if neon:
        name, vector_bytes, registers = "neon", 16, 32
    elif has >= {"avx512f", "avx512bw", "avx512dq", "avx512vl"}:
        name, vector_bytes, registers = "avx512", 64, 32
    elif has >= {"avx2", "fma"}:
        name, vector_bytes, registers = "avx2", 32, 16
    else:
        name, vector_bytes, registers = "sse2", 16, 16
    return Target(
        name,
        triple,
        cpu,
        features,
        vector_bytes,
        registers,
        has_fma=neon or "fma" in has,
        has_f16c=neon or "f16c" in has,
        has_rounding=neon or "sse4.1" in has,
        has_int64_casts=name in ("neon", "avx512"),
        l1_bytes=_cache_bytes(1, default=32 << 10),
        l2_bytes=_cache_bytes(2, default=512 << 10),
        l3_bytes=_cache_bytes(3, default=8 << 20),
        cores=max(2, SYSTEM.available_cores()),
        tuning=NEON if neon else X86,
    )


def _host_is_arm() -> bool:
    return platform.machine().lower() in ("aarch64", "arm64")


@cache
def _host() -> dict[str, bool]:
    import llvmlite.binding as llvm

    try:
        return dict(sorted(llvm.get_host_cpu_features().items()))
    except RuntimeError:  # LLVM cannot ask on every system
        return {}


def _host_features() -> frozenset[str]:
    baseline = _LEVELS["aarch64" if _host_is_arm() else "x86-64"]
    return baseline | {name for name, on in _host().items() if on}


@cache
def _cache_bytes(level: int, default: int) -> int:
    return SYSTEM.cache_bytes(level) or default
