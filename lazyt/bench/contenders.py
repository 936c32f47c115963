"""The ways to run a workload."""

import importlib
import importlib.util
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from lazyt.bench.workload import Array, Function, Workload

Call = Callable[[], tuple[Array, ...]]  # computes all of a program's outputs

# Peers get a heap that keeps its pages, and huge ones: otherwise page faults are what is timed.
_WARM_HEAP = ":".join(
    f"glibc.malloc.{setting}"
    for setting in ("mmap_max=0", f"trim_threshold={1 << 34}", "arena_max=1", "hugetlb=1")
)


class Contender(NamedTuple):
    name: str
    library: str

    @property
    def is_peer(self) -> bool:
        return self.library != "lazyt"

    @property
    def is_installed(self) -> bool:
        return importlib.util.find_spec(self.library.partition(".")[0]) is not None

    def can_run(self, work: Workload) -> bool:
        if self.name == "torch.fused":
            return work.native is not None
        return self.library in ("torch", "lazyt") or work.numpy_style is not None

    def environment(self, empty_folder: str) -> dict[str, str]:
        """Its settings. Every compiler starts with an empty disk cache."""
        settings = {"LAZYT_CACHE_DIR": empty_folder, "TORCHINDUCTOR_CACHE_DIR": empty_folder}
        if self.is_peer:
            settings |= {"GLIBC_TUNABLES": _WARM_HEAP, "JAX_PLATFORMS": "cpu"}
        if self.name == "lazyt.serial":
            settings["LAZYT_NUM_THREADS"] = "1"
        return settings


CONTENDERS = {
    name: Contender(name, library)
    for library, names in {
        "numpy": ["numpy"],
        "torch": ["torch", "torch.fused", "torch.compile"],
        "jax.numpy": ["jax.jit"],
        "lazyt": ["lazyt.eager", "lazyt.serial", "lazyt.jit", "lazyt"],
    }.items()
    for name in names
}

# Answers are compared with those of the first of these that has one.
REFERENCES = ("torch", "numpy", "lazyt.eager")


def prepare(contender: Contender, work: Workload, arrays: list[np.ndarray]) -> Call:
    """Load the inputs. What is left for the call includes recording the graph."""
    module = importlib.import_module(contender.library)
    if contender.library == "lazyt":
        return _on_lazyt(contender.name, _applied(work.torch_style, module), arrays)
    if contender.library == "torch":
        program = _applied(work.torch_style, module)
        if contender.name == "torch.fused":
            program = _applied(work.native, module.nn.functional)
        elif contender.name == "torch.compile":
            module.compiler.reset()
            program = module.compile(program, dynamic=False)
        tensors = [module.tensor(array) for array in arrays]
        return lambda: program(*tensors)
    program = _applied(work.numpy_style, module)
    if contender.library == "numpy":
        return lambda: program(*arrays)
    import jax

    jax.config.update("jax_enable_x64", True)
    jitted, placed = jax.jit(program), jax.block_until_ready(jax.device_put(arrays))
    return lambda: jax.block_until_ready(jitted(*placed))


def count_kernels(contender: Contender, work: Workload, arrays: list[np.ndarray]) -> int | None:
    """The kernels and library calls of one run, for lazyt's contenders."""
    import lazyt

    if contender.is_peer:
        return None
    inputs, before = [lazyt.tensor(array).realize() for array in arrays], lazyt.stats()
    with lazyt.eager() if contender.name == "lazyt.eager" else nullcontext():
        outputs = _applied(work.torch_style, lazyt)(*inputs)
    after = lazyt.stats()
    already_run = after.launches + after.library_calls - before.launches - before.library_calls
    return already_run + len(lazyt.explain(*outputs).kernels)


def _applied(function: Function | None, module: Any) -> Function:
    """A program that takes only its inputs, and always gives a tuple."""
    assert function is not None

    def program(*inputs: Array) -> tuple[Array, ...]:
        result = function(module, *inputs)
        return tuple(result) if isinstance(result, tuple | list) else (result,)

    return program


def _on_lazyt(name: str, program: Function, arrays: list[np.ndarray]) -> Call:
    import lazyt

    tensors = [lazyt.tensor(array) for array in arrays]
    lazyt.realize(*tensors)
    if name == "lazyt.jit":
        program = lazyt.jit(program)

    def call() -> tuple[Array, ...]:
        outputs = program(*tensors)
        lazyt.realize(*outputs)
        return outputs

    def call_eagerly() -> tuple[Array, ...]:
        with lazyt.eager():
            return call()

    return call_eagerly if name == "lazyt.eager" else call
