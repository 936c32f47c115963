"""A benchmark program, written in torch's dialect and, for NumPy and JAX, in NumPy's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Module = Any  # `T` is torch or lazyt; `xp` is numpy or jax.numpy
Array = Any  # a tensor or an array of that module
Function = Callable[..., Any]
Maker = Callable[[np.random.Generator], np.ndarray]


@dataclass
class _Program:
    name: str
    group: str
    makers: tuple[Maker, ...]

    def inputs(self, seed: int) -> list[np.ndarray]:
        rng = np.random.default_rng(seed)
        return [np.asarray(make(rng)) for make in self.makers]


@dataclass
class Workload(_Program):
    """A program that is called many times."""

    torch_style: Function  # (T, *tensors)
    numpy_style: Function | None  # (xp, *arrays)
    native: Function | None = None  # (F, *tensors): torch's hand-fused routine, where it has one
    flops: float = 0  # of its matrix products

    def twin(self, function: Function) -> None:
        """Give the NumPy spelling, where it differs from torch's."""
        self.numpy_style = function


@dataclass
class Script(_Program):
    """A program that is run once in a process, and may change its inputs."""

    function: Function  # (the library, *inputs)
    peer: str  # torch or numpy: what it is written for

    @property
    def library(self) -> str:
        """What stands in for the peer."""
        return {"torch": "lazyt", "numpy": "lazyt.numpy"}[self.peer]


WORKLOADS: dict[str, Workload] = {}
SCRIPTS: dict[str, Script] = {}


def workload(group: str, *makers: Maker, flops: float = 0) -> Callable[[Function], Workload]:
    """Register a built-in program, with a maker for each of its inputs."""

    def register(function: Function) -> Workload:
        name = function.__name__
        WORKLOADS[name] = Workload(name, group, makers, function, function, flops=flops)
        return WORKLOADS[name]

    return register


def single_call(group: str, name: str, function: Function, *makers: Maker) -> None:
    """Register one call in torch's dialect, as `group.name`."""
    WORKLOADS[f"{group}.{name}"] = Workload(f"{group}.{name}", group, makers, function, None)


def script(group: str, *makers: Maker, peer: str = "torch") -> Callable[[Function], Script]:
    """Register a built-in script, with a maker for each of its inputs."""

    def register(function: Function) -> Script:
        name = function.__name__
        if name in SCRIPTS:
            raise ValueError(f"there is a script called {name} already")
        SCRIPTS[name] = Script(name, group, makers, function, peer)
        return SCRIPTS[name]

    return register


def normal(*shape: int, scale: float = 1, dtype: str = "float32") -> Maker:
    return lambda rng: (rng.standard_normal(shape) * scale).astype(dtype)


def uniform(low: float, high: float, *shape: int, dtype: str = "float32") -> Maker:
    return lambda rng: rng.uniform(low, high, shape).astype(dtype)


def integers(high: int, *shape: int, dtype: str = "int64") -> Maker:
    return lambda rng: rng.integers(0, high, shape).astype(dtype)


def flags(share_true: float, *shape: int) -> Maker:
    return lambda rng: rng.random(shape) < share_true


def ascending(length: int, dtype: str = "float32") -> Maker:
    return lambda rng: np.sort(normal(length, dtype=dtype)(rng))


def waves(*shape: int, dtype: str = "complex64") -> Maker:
    """Complex numbers with normal parts."""
    return lambda rng: rng.standard_normal((*shape, 2)).view(complex)[..., 0].astype(dtype)
