"""The blocks in which torch stops recording gradients. lazyt has none, so they do nothing."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


class no_grad:
    """A context manager and decorator that lets torch's inference scripts run unchanged."""

    def __new__(cls, function: Any = None, /, **_: Any) -> Any:
        return function if callable(function) else super().__new__(cls)

    def __call__(self, function: Function) -> Function:
        return function

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass


class inference_mode(no_grad):
    """The same as `no_grad`."""

    def __init__(self, mode: bool = True) -> None:
        self.mode = mode
