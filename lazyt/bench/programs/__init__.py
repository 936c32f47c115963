"""The built-in programs. Importing a module here registers its workloads."""

import importlib

from lazyt.bench.workload import WORKLOADS, Workload

CORE_GROUPS = ("elementwise", "pad", "views", "reduce", "index", "matmul", "small")
OVERHEAD_GROUP = "small"  # it measures the cost of a call, and stays out of overall means

_MODULES = ("elementwise", "stencils", "views", "reductions", "indexing", "products", "further")


def built_in() -> dict[str, Workload]:
    """All programs by name: the core groups, then more products, then further programs."""
    for module in _MODULES:
        importlib.import_module(f"{__name__}.{module}")
    groups = (*CORE_GROUPS, "products", "further")
    return dict(sorted(WORKLOADS.items(), key=lambda item: groups.index(item[1].group)))


def select(words: list[str]) -> list[Workload]:
    """The programs that these names, groups, `core` or `all` stand for."""
    labels = {
        name: {name, work.group, "all"} | ({"core"} if work.group in CORE_GROUPS else set())
        for name, work in built_in().items()
    }
    if unknown := set(words).difference(*labels.values()):
        raise ValueError(f"no program or group is called {min(unknown)!r}; --list shows them")
    return [WORKLOADS[name] for name in labels if labels[name].intersection(words)]
