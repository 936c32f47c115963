"""Layers of neural networks, as functions."""

import typing as _typing

from lazyt.nn.functional.padding import pad
from lazyt.ops import missing as _missing

__all__ = ["pad"]

if not _typing.TYPE_CHECKING:  # a type checker would accept any name
    __getattr__ = _missing.module_getattr(__name__)
