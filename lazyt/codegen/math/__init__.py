"""Elementary and special functions, as inline vector code for float32 and float64.

Each is within 4 units in the last place (exp and log: 2), with or without FMA. Where terms
cancel, the error is absolute: in logaddexp below 1, and in lgamma next to its negative zeros.
decay takes only x <= 0, and its error is absolute below 2**-10.
"""

from collections.abc import Callable

from lazyt.codegen.math import (
    algebraic,
    angles,
    error_function,
    exponential,
    gamma,
    logarithm,
    power,
    trigonometric,
)
from lazyt.codegen.value import Value

FUNCTIONS: dict[str, Callable[..., Value]] = {
    "exp": exponential.exp,
    "decay": exponential.decay,
    "exp2": exponential.exp2,
    "expm1": exponential.expm1,
    "sinh": exponential.sinh,
    "cosh": exponential.cosh,
    "tanh": exponential.tanh,
    "log": logarithm.log,
    "log2": logarithm.log2,
    "log10": logarithm.log10,
    "log1p": logarithm.log1p,
    "asinh": logarithm.asinh,
    "acosh": logarithm.acosh,
    "atanh": logarithm.atanh,
    "logaddexp": logarithm.logaddexp,
    "pow": power.power,
    "sin": trigonometric.sin,
    "cos": trigonometric.cos,
    "tan": trigonometric.tan,
    "asin": angles.asin,
    "acos": angles.acos,
    "atan": angles.atan,
    "atan2": angles.atan2,
    "erf": error_function.erf,
    "erfc": error_function.erfc,
    "lgamma": gamma.lgamma,
    "hypot": algebraic.hypot,
    "fmod": algebraic.fmod,
}
