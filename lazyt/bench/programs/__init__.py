"""The built-in programs. Importing a module here registers its workloads or scripts."""

import importlib

from lazyt.bench.workload import SCRIPTS, WORKLOADS, Script, Workload

CORE_GROUPS = ("elementwise", "pad", "views", "reduce", "index", "matmul", "small")
OVERHEAD_GROUP = "small"  # it measures the cost of a call, and stays out of overall means

_FUSED_GROUPS = (*CORE_GROUPS, "products", "further")  # what `all` stands for
_MODULES = ("elementwise", "stencils", "views", "reductions", "indexing", "products", "further")
_CALL_MODULES = ("calls", "variants", "more_variants")  # each is also a group
_SCRIPT_MODULES = ("scripts", "more_scripts", "numpy_scripts")


def built_in() -> dict[str, Workload]:
    """All programs by name: the core groups, more products, further programs and single calls."""
    for module in (*_MODULES, *_CALL_MODULES):
        importlib.import_module(f"{__name__}.{module}")
    groups = (*_FUSED_GROUPS, *_CALL_MODULES)
    return dict(sorted(WORKLOADS.items(), key=lambda item: groups.index(item[1].group)))


def scripts_by_name() -> dict[str, Script]:
    for module in _SCRIPT_MODULES:
        importlib.import_module(f"{__name__}.{module}")
    return SCRIPTS


def everything() -> list[Workload | Script]:
    return [*built_in().values(), *scripts_by_name().values()]


def select(words: list[str]) -> list[Workload | Script]:
    """The programs and scripts that these names, groups, `core` or `all` stand for."""
    labelled = [(each, _labels(each)) for each in everything()]
    if unknown := set(words).difference(*[labels for _, labels in labelled]):
        raise ValueError(f"no program or group is called {min(unknown)!r}; --list shows them")
    return [each for each, labels in labelled if labels.intersection(words)]


def _labels(program: Workload | Script) -> set[str]:
    suites = {"core": CORE_GROUPS, "all": _FUSED_GROUPS}
    return {program.name, program.group, *[s for s in suites if program.group in suites[s]]}
