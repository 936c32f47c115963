"""Elementwise functions of two or three operands."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from lazyt.core.arguments import site
from lazyt.core.tensor import Tensor
from lazyt.ir import dtypes
from lazyt.ir.graph import build
from lazyt.ir.graph import formula as f
from lazyt.ir.graph.formula import Term
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.fast_paths import Recipes, fast_binary
from lazyt.ops.machinery.pointwise import Rule, Scalars, common_dtype, record
from lazyt.ops.machinery.promotion import (
    Operand,
    Scalar,
    checked_operand,
    require_fit,
    scalar_dtype,
)

Binary = Callable[[Operand, Operand], Tensor]


def define_binary(
    rule: Rule, doc: str, aliases: Sequence[str] = (), inplace: bool = True
) -> Binary:
    """Register an op whose only arguments are its two operands."""
    body = fast_binary(rule)
    body.__doc__ = doc
    return op(name=rule.name, inplace=inplace, out="casts", aliases=aliases)(body)


def _dtype_of(x: Operand) -> dtypes.DType:
    return x.dtype if isinstance(x, Tensor) else scalar_dtype(x)


def _refuse_bool(*operands: Operand) -> None:
    if dtypes.bool_ in map(_dtype_of, operands):
        raise RuntimeError(
            "Subtraction, the `-` operator, with a bool tensor is not supported. "
            "To invert a mask, use `~` or `logical_not()`; to compare two, `^` or `logical_xor()`."
        )


ADD = Rule("add", "add", scalars=Scalars.BOTH)
SUB = Rule("sub", "sub", scalars=Scalars.BOTH, check=_refuse_bool)
MUL = Rule("mul", "mul", keeps_scalar=True, scalars=Scalars.BOTH)
DIV = Rule("div", "div", to_float=True, keeps_scalar=True, scalars=Scalars.BOTH)
AND = Rule("bitwise_and", "and", "bui", scalars=Scalars.EITHER)
OR = Rule("bitwise_or", "or", "bui", scalars=Scalars.EITHER)
XOR = Rule("bitwise_xor", "xor", "bui", scalars=Scalars.EITHER)
SHIFT_LEFT = Rule("bitwise_left_shift", "shl", "ui", scalars=Scalars.EITHER)
SHIFT_RIGHT = Rule("bitwise_right_shift", "shr", "ui", scalars=Scalars.EITHER)

_add, _sub, _div = fast_binary(ADD), fast_binary(SUB), fast_binary(DIV)


@op(inplace=True, out="casts")
def add(input: Operand, other: Operand, *, alpha: Scalar = 1) -> Tensor:
    """`input + alpha * other`."""
    return (
        _add(input, other)
        if type(alpha) is int and alpha == 1
        else _scaled(ADD, input, other, alpha)
    )


@op(inplace=True, out="casts", aliases=["subtract"])
def sub(input: Operand, other: Operand, *, alpha: Scalar = 1) -> Tensor:
    """`input - alpha * other`."""
    return (
        _sub(input, other)
        if type(alpha) is int and alpha == 1
        else _scaled(SUB, input, other, alpha)
    )


def _scaled(rule: Rule, input: Operand, other: Operand, alpha: Operand) -> Tensor:
    dtype, kind = common_dtype(rule.name, input, other), _dtype_of(alpha).kind
    if dtype.kind not in {"b": "b", "f": "fc", "c": "c"}.get(kind, "buifc"):
        raise RuntimeError(f"{rule.name}: alpha={alpha} is not allowed for a result of {dtype}")
    if _is_plain_factor(alpha, dtype):
        return _SCALED[rule.name](input, other, alpha)
    combine = f.scalar_op(rule.name)

    def formula(a: Term, b: Term) -> Term:
        return combine(a, _factor(rule.name, alpha, dtype).to(b.dtype) * b)

    return record(rule._replace(formula=formula), input, other)


_SCALED = {
    "add": Recipes(ADD._replace(formula=lambda a, b, alpha: a + alpha * b)),
    "sub": Recipes(SUB._replace(formula=lambda a, b, alpha: a - alpha * b)),
    "addcmul": Recipes(Rule("addcmul", lambda x, a, b, value: x + value * a * b)),
    "addcdiv": Recipes(Rule("addcdiv", lambda x, a, b, value: x + value * a / b)),
}


def _is_plain_factor(value: Any, dtype: dtypes.DType) -> bool:
    """As an optimiser's are. It can be one more operand, since it changes no dtype and fits."""
    is_modest = type(value) in (int, float) and abs(value) < 1 << 24
    return is_modest and dtype in (dtypes.float32, dtypes.float64)


def _factor(name: str, value: Operand, dtype: dtypes.DType) -> Term:
    """An argument such as `alpha`, which takes no part in promotion or broadcasting."""
    if isinstance(value, Tensor) and value.ndim:
        raise TypeError(f"{name}(): expected a number, not a tensor of size {list(value.shape)}")
    return Term(checked_operand(name, value, dtype))


@op(inplace=True, out="casts", aliases=["divide"])
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    """`input / other`, rounded towards zero by "trunc" or downwards by "floor"."""
    if rounding_mode is None:
        return _div(input, other)
    if rounding_mode == "floor":
        return _divide("div", "floordiv", _floor_quotient, input, other)
    if rounding_mode != "trunc":
        raise RuntimeError(
            "div expected rounding_mode to be one of None, 'trunc', or 'floor' "
            f"but found {rounding_mode!r}"
        )
    dtype = common_dtype("div", input, other)
    by_scalar = not isinstance(other, Tensor) or other.numel() == 1

    def formula(a: Term, b: Term) -> Term:
        # torch rounds a quotient of halves before truncating it, unless the divisor is a scalar.
        return f.trunc(a / b if by_scalar else (a / b).to(dtype).to(a.dtype))

    return _divide("div", "truncdiv", formula, input, other)


@op(inplace=True, out="casts")
def floor_divide(input: Operand, other: Operand) -> Tensor:
    """`input // other`, as in Python."""
    return _divide("floor_divide", "floordiv", _floor_quotient, input, other)


@op(inplace=True, out="casts")
def remainder(input: Operand, other: Operand) -> Tensor:
    """`input % other`, with the divisor's sign, as in Python."""
    return _divide("remainder", "mod", _floor_remainder, input, other)


@op(inplace=True, out="casts")
def fmod(input: Operand, other: Operand) -> Tensor:
    """The remainder with the dividend's sign, as in C."""
    return _divide("fmod", "fmod", f.fmod, input, other)


def _divide(
    name: str, integer_op: str, float_formula: Callable[..., Term], input: Operand, other: Operand
) -> Tensor:
    def formula(a: Term, b: Term) -> Term:
        if a.dtype.kind == "f":
            return float_formula(a, b)
        message = f"ZeroDivisionError: integer {name} by zero"
        if isinstance(other, Tensor):
            b = Term(build.check(b.node, (b != 0).node, site(RuntimeError, message)))
            return f.scalar_op(integer_op)(a, b)
        bits, divisor = 8 * a.dtype.itemsize, b.node.data
        if divisor % (1 << bits) == 0 and a.node.size:
            raise RuntimeError(message)
        return f.scalar_op(integer_op)(a, b)

    dtype = common_dtype(name, input, other)
    if dtype.kind == "f" and integer_op != "truncdiv":  # whose formula differs from call to call
        return _division_recipes(name, integer_op, float_formula)(input, other)
    if dtype.kind in "ui" and type(other) is int and 0 < other < 1 << (8 * dtype.itemsize - 1):
        if other.bit_count() == 1 and integer_op == "floordiv":
            return _division_recipes(name, integer_op, "shr")(input, other.bit_length() - 1)
        if other.bit_count() == 1 and integer_op == "mod":
            return _division_recipes(name, integer_op, "and")(input, other - 1)
        return _division_recipes(name, integer_op, integer_op)(input, other)
    return record(_division(name, integer_op, formula), input, other)


def _division(name: str, integer_op: str, formula: str | Callable[..., Term]) -> Rule:
    scalars = {"fmod": Scalars.SECOND, "mod": Scalars.EITHER}.get(integer_op, Scalars.BOTH)
    return Rule(name, formula, "uif", keeps_scalar=integer_op.endswith("div"), scalars=scalars)


@cache
def _division_recipes(name: str, integer_op: str, formula: str | Callable[..., Term]) -> Binary:
    return fast_binary(_division(name, integer_op, formula))


def _on_wrong_side(rest: Term, divisor: Term) -> Term:
    return (rest != 0) & ((rest < 0) ^ (divisor < 0))


def _floor_remainder(a: Term, b: Term) -> Term:
    rest = f.fmod(a, b)
    return f.where(_on_wrong_side(rest, b), rest + b, rest)


def _floor_quotient(a: Term, b: Term) -> Term:
    # floor(a / b) would be one too large where the quotient rounds up to an integer.
    rest, plain = f.fmod(a, b), a / b
    near = (a - rest) / b
    near = f.where(_on_wrong_side(rest, b), near - 1, near)
    whole = f.floor(near)
    whole = f.where(near - whole > 0.5, whole + 1, whole)
    return f.where(b == 0, plain, f.copysign(whole, plain))


def _logaddexp(a: Term, b: Term) -> Term:
    if a.dtype.kind == "f":
        return f.scalar_op("logaddexp")(a, b)
    swap = f.real(a) < f.real(b)
    large, small = f.where(swap, b, a), f.where(swap, a, b)
    both_infinite = f.isinf(f.real(a)) & (f.real(a) == f.real(b))
    at_infinity = f.where(f.real(a) < 0, small, f.log(f.exp(a) + f.exp(b)))
    return f.where(both_infinite, at_infinity, large + f.log1p(f.exp(small - large)))


def _ignoring_nan(choose: Callable[..., Term]) -> Callable[[Term, Term], Term]:
    return lambda a, b: choose(f.where(f.isnan(a), b, a), f.where(f.isnan(b), a, b))


def _xlogy(x: Term, y: Term) -> Term:
    return f.where((x == 0) & (y == y), 0, x * f.log(y))


_of_tensors = partial(Rule, scalars=Scalars.NEITHER)

subtract, divide = sub, div
mul = multiply = define_binary(MUL, "`input * other`.", ["multiply"])
true_divide = define_binary(DIV._replace(name="true_divide"), "`input / other`.")
bitwise_and = define_binary(AND, "`input & other`.")
bitwise_or = define_binary(OR, "`input | other`.")
bitwise_xor = define_binary(XOR, "`input ^ other`.")
bitwise_left_shift = define_binary(SHIFT_LEFT, "`input << other`.")
bitwise_right_shift = define_binary(SHIFT_RIGHT, "`input >> other`, which keeps the sign.")
hypot = define_binary(
    _of_tensors("hypot", "hypot", "f"), "The length of the vector (input, other)."
)
atan2 = arctan2 = define_binary(
    _of_tensors("atan2", "atan2", "f", to_float=True),
    "The angle of the point (other, input).",
    ["arctan2"],
)
copysign = define_binary(
    Rule("copysign", "copysign", "f", to_float=True), "`input`'s magnitude with `other`'s sign."
)
xlogy = define_binary(
    Rule("xlogy", _xlogy, "f", to_float=True, scalars=Scalars.EITHER),
    "`input * log(other)`, and 0 where `input` is 0.",
)
logaddexp = define_binary(
    _of_tensors("logaddexp", _logaddexp, "fc"), "`log(exp(input) + exp(other))`.", inplace=False
)
maximum = define_binary(
    _of_tensors("maximum", "max", "buif"), "The greater; NaN wins.", inplace=False
)
minimum = define_binary(
    _of_tensors("minimum", "min", "buif"), "The lesser; NaN wins.", inplace=False
)
fmax = define_binary(
    _of_tensors("fmax", _ignoring_nan(f.maximum), "buif"), "The greater; NaN loses.", inplace=False
)
fmin = define_binary(
    _of_tensors("fmin", _ignoring_nan(f.minimum), "buif"), "The lesser; NaN loses.", inplace=False
)


_at_least = fast_binary(Rule("clamp", "max", "buif"))
_at_most = fast_binary(Rule("clamp", "min", "buif"))
_between = Recipes(Rule("clamp", lambda x, low, high: f.minimum(f.maximum(x, low), high), "buif"))


@op(inplace=True, out="casts", aliases=["clip"])
def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """Limit each element to `[min, max]`. Where `min > max`, the result is `max`."""
    bounds = [bound for bound in (min, max) if bound is not None]
    if not bounds:
        raise RuntimeError("clamp: At least one of 'min' or 'max' must not be None")
    dtype = common_dtype("clamp", input, *bounds)
    for bound in bounds:
        require_fit("clamp", bound, dtype)
    if len(bounds) == 2:
        return _between(input, *bounds)
    return (_at_most if min is None else _at_least)(input, bounds[0])


clip = clamp


@op(inplace=True, out="casts")
def clamp_min(input: Tensor, min: Operand) -> Tensor:
    """Raise each element to at least `min`."""
    return clamp(input, min, None)


@op(inplace=True, out="casts")
def clamp_max(input: Tensor, max: Operand) -> Tensor:
    """Lower each element to at most `max`."""
    return clamp(input, None, max)


def require_same_dtype(name: str, input: Tensor, **others: Tensor) -> None:
    for key, other in others.items():
        if other._layout.dtype is not input._layout.dtype:
            raise RuntimeError(
                f"{name}: expected dtype {input.dtype} for `{key}` but got dtype {other.dtype}"
            )


@op(inplace=True, out="casts")
def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    """`input + weight * (end - input)`, exact at weights of 0 and 1."""
    require_same_dtype("lerp", input, end=end)
    if isinstance(weight, Tensor) and weight.ndim:
        require_same_dtype("lerp", input, weight=weight)
    if input.dtype.kind not in "fc":
        raise NotImplementedError(f"lerp is not implemented for {input.dtype}")
    return (_lerp if isinstance(weight, Tensor) else _lerp_by_number)(input, end, weight)


def _interpolated(a: Term, b: Term, w: Term) -> Term:
    near_start = abs(w) < 0.5
    return f.where(near_start, a, b) + f.where(near_start, w, w - 1) * (b - a)


_lerp = Recipes(Rule("lerp", _interpolated))
_lerp_by_number = Recipes(Rule("lerp", _interpolated, keeps_scalar=True))


@op(inplace=True, out=True)
def heaviside(input: Tensor, values: Tensor) -> Tensor:
    """0 where `input` is negative, 1 where it is positive, and `values` where it is zero."""
    require_same_dtype("heaviside", input, values=values)
    rule = Rule(
        "heaviside", lambda x, at_zero: f.where(x == 0, at_zero, (x > 0).to(x.dtype)), "buif"
    )
    return record(rule, input, values)


@op(inplace=True, out="casts")
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1) -> Tensor:
    """`input + value * tensor1 * tensor2`."""
    return _add_combination("addcmul", "mul", value, input, tensor1, tensor2)


@op(inplace=True, out="casts")
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1) -> Tensor:
    """`input + value * tensor1 / tensor2`."""
    if common_dtype("addcdiv", tensor1, tensor2).kind not in "fc":
        raise RuntimeError("addcdiv: integer division is not supported; convert a tensor to float")
    return _add_combination("addcdiv", "div", value, input, tensor1, tensor2)


def _add_combination(name: str, combine: str, value: Operand, *operands: Tensor) -> Tensor:
    if _is_plain_factor(value, common_dtype(name, *operands)):
        return _SCALED[name](*operands, value)

    def formula(x: Term, a: Term, b: Term) -> Term:
        if type(value) is not int or value != 1:
            a = _factor(name, value, a.dtype) * a
        return x + f.scalar_op(combine)(a, b)

    return record(Rule(name, formula, "uifc"), *operands)


def _require_parts(name: str, first: Tensor, second: Tensor) -> None:
    if first.dtype not in (dtypes.float32, dtypes.float64) or second.dtype is not first.dtype:
        raise RuntimeError(
            f"{name}: both inputs must be float32, or both float64, "
            f"but they are {first.dtype} and {second.dtype}"
        )


@op(method=False, out=True)
def complex(real: Tensor, imag: Tensor) -> Tensor:
    """`real + imag * 1j`."""
    _require_parts("complex", real, imag)
    return record(Rule("complex", "complex"), real, imag)


@op(method=False, out=True)
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    """The complex numbers with these magnitudes and phases."""
    _require_parts("polar", abs, angle)
    return record(Rule("polar", lambda r, t: f.from_parts(r * f.cos(t), r * f.sin(t))), abs, angle)
