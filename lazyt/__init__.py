"""A lazy tensor compiler for the CPU, with torch's API."""

# The names are grouped by family, as in torch's manual, rather than sorted one to a line.
# ruff: noqa: I001, RUF022
# fmt: off
import typing as _typing
from math import inf, nan, pi, e

from lazyt.ir.dtypes import (
    DType as dtype, bool_ as bool, uint8, int8, int16, int32, int64, float16, bfloat16, float32,
    float64, complex64, complex128, int16 as short, int32 as int, int64 as long, float16 as half,
    float32 as float, float64 as double, complex64 as cfloat, complex128 as cdouble,
)
from lazyt.ops import missing as _missing

__all__ = [
    # Constants and dtypes
    "inf", "nan", "pi", "e", "dtype", "bool", "uint8", "int8", "int16", "int32", "int64", "float16",
    "bfloat16", "float32", "float64", "complex64", "complex128", "short", "int", "long", "half",
    "float", "double", "cfloat", "cdouble",
]
# fmt: on

if not _typing.TYPE_CHECKING:  # a type checker would accept any name
    __getattr__ = _missing.module_getattr(__name__)
