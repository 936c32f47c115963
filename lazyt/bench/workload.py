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
class Workload:
    name: str
    group: str
    makers: tuple[Maker, ...]
    torch_style: Function  # (T, *tensors)
    numpy_style: Function | None  # (xp, *arrays)
    native: Function | None = None  # (F, *tensors): torch's hand-fused routine, where it has one
    flops: float = 0  # of its matrix products

    def inputs(self, seed: int) -> list[np.ndarray]:
        rng = np.random.default_rng(seed)
        return [np.asarray(make(rng)) for make in self.makers]

    def twin(self, function: Function) -> None:
        """Give the NumPy spelling, where it differs from torch's."""
        self.numpy_style = function


WORKLOADS: dict[str, Workload] = {}


def workload(group: str, *makers: Maker, flops: float = 0) -> Callable[[Function], Workload]:
    """Register a built-in program, with a maker for each of its inputs."""

    def register(function: Function) -> Workload:
        name = function.__name__
        WORKLOADS[name] = Workload(name, group, makers, function, function, flops=flops)
        return WORKLOADS[name]

    return register


def normal(*shape: int, scale: float = 1, dtype: str = "float32") -> Maker:
    return lambda rng: (rng.standard_normal(shape) * scale).astype(dtype)


def uniform(low: float, high: float, *shape: int, dtype: str = "float32") -> Maker:
    return lambda rng: rng.uniform(low, high, shape).astype(dtype)


def integers(high: int, *shape: int, dtype: str = "int64") -> Maker:
    return lambda rng: rng.integers(0, high, shape).astype(dtype)
