"""Elementary and special functions, as inline vector code."""

from collections.abc import Callable

from lazyt.codegen.value import Value

FUNCTIONS: dict[str, Callable[..., Value]] = {}
