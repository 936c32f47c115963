"""The errors for names that torch has and lazyt lacks."""

from collections.abc import Callable
from typing import NoReturn


def missing_attribute(owner: str, name: str) -> AttributeError:
    message = f"{owner} has no attribute '{name}'"
    if not name.startswith("_"):
        theirs = owner.replace("lazyt", "torch", 1)
        message += f": if {theirs}.{name} exists, lazyt does not implement it"
    return AttributeError(message)


def module_getattr(module: str) -> Callable[[str], NoReturn]:
    """A namespace's `__getattr__`: `__getattr__ = module_getattr(__name__)`."""

    def report(name: str) -> NoReturn:
        raise missing_attribute(module, name)

    return report
