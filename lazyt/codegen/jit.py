"""LLVM: from IR text to object code, and from object code to callable addresses."""

import ctypes
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import count
from typing import Any

from lazyt.codegen.llvm_lock import using_llvm
from lazyt.target import Target
from lazyt.target.helpers import on_threads

# A linker keeps some 7 KB for each library it ever loaded, so it is replaced after this many.
_LOADS_PER_LINKER = 16
_MOST_THREADS = 8  # each keeps a target machine of its own

# JITLink keeps an object's code and constants close together, as the small code model needs.
# On Windows llvmlite supports only the older linker, which needs the large model.
_JITLINK = sys.platform != "win32"
_CODE_OPTIONS = {"reloc": "pic", "codemodel": "small"} if _JITLINK else {}

_load_numbers = count()  # a library's name cannot be used twice

# A finaliser can run in any thread, even during a fork, so it must not call LLVM. It only notes the
# library's number, and the next `load` does the unloading.
_linked: dict[int, tuple[Any, Any]] = {}  # each library's tracker and linker
_dropped: list[int] = []


class Library:
    """Loaded machine code, which stays callable as long as this object lives."""

    __slots__ = ("__weakref__", "_number")

    def __init__(self, number: int) -> None:
        self._number = number

    def __del__(self, dropped: list[int] = _dropped) -> None:  # globals may be gone at exit
        if hasattr(self, "_number"):  # unless it was interrupted while being made
            dropped.append(self._number)


class Function:
    """A symbol of a library, which it keeps loaded."""

    __slots__ = ("__weakref__", "_library", "address")

    def __init__(self, library: Library, address: int) -> None:
        self._library, self.address = library, address


def compile_object(ir: str, target: Target, *, quick: bool = False) -> bytes:
    """Generate machine code, with no pass over the IR. `quick` trades its speed for LLVM's."""
    return compile_objects([ir], target, quick=quick)[0]


@using_llvm()
def compile_objects(
    irs: Sequence[str], target: Target, threads: int = 1, *, quick: bool = False
) -> list[bytes]:
    """`compile_object` for each, on threads that have ended by the time that this returns."""
    setting = target.triple, target.cpu, target.features, 0 if quick else 2
    count = max(min(threads, len(irs), _MOST_THREADS), 1)
    machines = [_machine(*setting, thread) for thread in range(count)]
    longest_first = sorted(irs, key=len, reverse=True)
    codes = on_threads(lambda ir, thread: _object_code(ir, machines[thread]), longest_first, count)
    code_of = dict(zip(longest_first, codes, strict=True))
    return [code_of[ir] for ir in irs]


@using_llvm()
def assembly(ir: str, target: Target) -> str:
    """What `compile_object` generates, as text."""
    machine = _machine(target.triple, target.cpu, target.features, 2, 0)
    with _parsed(ir, machine) as module:
        return machine.emit_assembly(module)


@using_llvm()
def load(codes: Sequence[bytes], symbols: Sequence[str]) -> list[Function]:
    """Link object code into this process. A symbol that is missing raises RuntimeError.

    Most of the cost is per call, and not per object.
    """
    while _dropped:
        tracker, _linker_outlives_tracker = _linked.pop(_dropped.pop())
        tracker.close()
    number = next(_load_numbers)
    linker = _linker(number // _LOADS_PER_LINKER)
    builder = _llvm().JITLibraryBuilder().add_current_process()
    for code in codes:
        builder.add_object_img(code)
    for symbol in symbols:
        builder.export_symbol(symbol)
    tracker = builder.link(linker, f"lazyt{number}")
    _linked[number], library = (tracker, linker), Library(number)
    return [Function(library, tracker[symbol]) for symbol in symbols]


@cache
@using_llvm()
def compiler_version() -> str:
    """Changes whenever the same IR might give different object code."""
    import llvmlite

    llvm = ".".join(map(str, _llvm().llvm_version_info))
    return f"llvmlite {llvmlite.__version__}, LLVM {llvm}, {sorted(_CODE_OPTIONS.items())}"


def _object_code(ir: str, machine: Any) -> bytes:
    """`emit_object`, but outside llvmlite's one lock.

    Threads may generate code at once if each has its own context and target machine.
    """
    ffi = _llvm().ffi
    with _parsed(ir, machine) as module, ffi.OutputString() as error:
        buffer = ffi.lib.LLVMPY_TargetMachineEmitToMemory._cfn(machine, module, 1, error)
        if not buffer:
            raise RuntimeError(str(error))
    try:
        start, size = ffi.lib.LLVMPY_GetBufferStart(buffer), ffi.lib.LLVMPY_GetBufferSize(buffer)
        return ctypes.string_at(start, size)
    finally:
        ffi.lib.LLVMPY_DisposeMemoryBuffer(buffer)


@contextmanager
def _parsed(ir: str, machine: Any) -> Iterator[Any]:
    with machine.target_data as layout:
        header = f'target datalayout = "{layout}" target triple = "{machine.triple}" '
    llvm = _llvm()
    # A context never frees its constants and types, so each module gets its own.
    with llvm.create_context() as context, llvm.parse_assembly(header + ir, context) as module:
        module.verify()  # invalid IR would crash the code generator
        yield module


@cache
def _machine(triple: str, cpu: str, features: str, level: int, thread: int) -> Any:
    llvm = _llvm()
    if triple != llvm.get_process_triple():
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
    target = llvm.Target.from_triple(triple)
    return target.create_target_machine(cpu, features, opt=level, **_CODE_OPTIONS)


@lru_cache(maxsize=1)
def _linker(generation: int) -> Any:
    return _llvm().create_lljit_compiler(use_jit_link=_JITLINK, suppress_errors=True)


@cache
def _llvm() -> Any:
    from llvmlite import binding  # slow to import

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding
