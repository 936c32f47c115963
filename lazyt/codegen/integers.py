"""The integer operations that take more than an instruction. None of them traps."""

from lazyt.codegen.builder import Register, Variable, constant
from lazyt.codegen.casts import cast, to_int32
from lazyt.codegen.rounding import trunc
from lazyt.codegen.slow_path import patch
from lazyt.codegen.value import Value, where
from lazyt.ir.dtypes import DType, float32, float64, int64, uint32, uint64
from lazyt.ir.random_bits import threefry

_EXACT = 2**51  # int64s below this pass through a double by adding and subtracting _SHIFTER
_SHIFTER = 1.5 * 2**52


def truncdiv(a: Value, b: Value, dtype: DType) -> Value:
    """Vector units divide only floats, which is exact while the integers fit their mantissa."""
    if a.lanes == 1 and dtype.is_signed:
        return _scalar_quotient(a, b)[0]
    if _suits_reciprocal(a, b, dtype):
        sign = (a ^ b) >> 63
        return where(b.equals(0), 0, (_by_reciprocal(abs(a), abs(b))[0] ^ sign) - sign)
    if dtype is uint64:
        return where(b.equals(0), 0, a.binary("udiv", b.intrinsic("umax", 1)))
    if a.width == 64:
        return (_quotient_in_two_steps if a.target.has_int64_casts else _wide_quotient)(a, b)
    real = float64 if a.width == 32 else float32
    exact = cast(a, dtype, real) / cast(b, dtype, real)
    quotient = cast(exact, real, dtype) if dtype is uint32 else to_int32(exact)
    return where(b.equals(0), 0, quotient.convert("trunc", a.element))


def _wide_quotient(a: Value, b: Value) -> Value:
    shifter = a.as_float().like(_SHIFTER).bits()
    x, y = ((value + shifter).as_float() - _SHIFTER for value in (a, b))
    quotient = where(b.equals(0), 0, (trunc(x / y) + _SHIFTER).bits() - shifter)
    large = ((a + _EXACT // 2) | (b + _EXACT // 2)).compare("uge", _EXACT)
    return patch([quotient], large, _scalar_quotient, a, b)[0]


def _quotient_in_two_steps(a: Value, b: Value) -> Value:
    """For any `a`, as in a hash. A guess that falls just short leaves a rest that fits a double."""
    y = where(b.equals(0), 1, b).convert("sitofp", "double")
    guess = (a.convert("sitofp", "double") * ((1 - 2**-50) / y)).convert("fptosi", "i64")
    more = ((a - guess * b).convert("sitofp", "double") / y).convert("fptosi", "i64")
    large = (b + _EXACT // 2).compare("uge", _EXACT)
    return patch([where(b.equals(0), 0, guess + more)], large, _scalar_quotient, a, b)[0]


def _suits_reciprocal(a: Value, b: Value, dtype: DType) -> bool:
    """Whether `b` is the same at each step of a loop, and doubles would be slow."""
    is_hoisted = b.register.depth < a.register.depth
    return dtype is int64 and a.lanes > 1 and is_hoisted and not a.target.has_int64_casts


def _by_reciprocal(a: Value, b: Value) -> tuple[Value, Value]:
    """The quotient and the rest of unsigned numbers up to 2**63. The guess is at most 1 short."""
    guess = high_product(a, b.like(-1).binary("udiv", b.intrinsic("umax", 1)))
    excess = a - guess * b - b
    is_right = excess >> 63
    return guess + 1 + is_right, excess + (b & is_right)


def high_product(a: Value, b: Value) -> Value:
    """The upper half of an unsigned product, from the products of halves that vector units have."""
    low = (1 << 32) - 1
    (a0, a1), (b0, b1) = ((x & low, x.shift_in_zeros(32) & low) for x in (a, b))
    middle = a1 * b0 + (a0 * b0).shift_in_zeros(32)
    return a1 * b1 + middle.shift_in_zeros(32) + (a0 * b1 + (middle & low)).shift_in_zeros(32)


def _floored(a: Value, b: Value) -> tuple[Value, Value]:
    """`divmod`. Below zero, it is that of the complement, complemented."""
    flip = b >> 63
    turned, is_used = (a ^ flip) - flip, b.differs(0).convert("sext", "i64")
    sign = (turned & (a ^ flip)) >> 63  # the least integer, negated, counts as positive
    quotient, rest = _by_reciprocal(turned ^ sign, abs(b))
    rest = (rest ^ sign) + (abs(b) & sign)
    return (quotient ^ sign) & is_used, ((rest ^ flip) - flip) & is_used


def _scalar_quotient(a: Value, b: Value) -> list[Value]:
    traps = (b + 1).compare("ule", 1)  # by 0 or by -1, where a * b is the answer
    return [where(traps, a * b, a / where(traps, 1, b))]


def fmod(a: Value, b: Value, dtype: DType) -> Value:
    return where(b.equals(0), 0, a - truncdiv(a, b, dtype) * b)


def floordiv(a: Value, b: Value, dtype: DType) -> Value:
    if _suits_reciprocal(a, b, dtype):
        return _floored(a, b)[0]
    quotient = truncdiv(a, b, dtype)
    if not dtype.is_signed:
        return quotient
    return quotient + _opposes(fmod(a, b, dtype), b).convert("sext", a.element)


def mod(a: Value, b: Value, dtype: DType) -> Value:
    if _suits_reciprocal(a, b, dtype):
        return _floored(a, b)[1]
    rest = fmod(a, b, dtype)
    return rest + where(_opposes(rest, b), b, 0) if dtype.is_signed else rest


def _opposes(rest: Value, divisor: Value) -> Value:
    return rest.differs(0) & ((rest ^ divisor) < 0)


def shift_left(a: Value, count: Value, dtype: DType) -> Value:
    return where(count.compare("ult", a.width), a << count, 0)


def shift_right(a: Value, count: Value, dtype: DType) -> Value:
    if dtype.is_signed:
        return a >> count.intrinsic("umin", a.width - 1)
    return where(count.compare("ult", a.width), a.shift_in_zeros(count), 0)


def power(base: Value, exponent: Value, dtype: DType) -> Value:
    if not dtype.is_signed:
        return _by_squaring(base, exponent)
    inverse = exponent < 0
    result = _by_squaring(base, where(inverse, exponent & 1, exponent))
    return where(inverse & abs(base).differs(1), 0, result)


def _by_squaring(base: Value, exponent: Value) -> Value:
    """A step for each bit of the largest exponent."""
    b = base.builder

    def emit() -> list[Register]:
        union = exponent.register
        if exponent.lanes > 1:
            scalar = union.type._replace(lanes=1)
            union = b.call(scalar, f"llvm.vector.reduce.or.{union.type.suffix}", union)
        unused = b.intrinsic("ctlz", union, constant(0, union.type.of("i1")))
        state = [Variable(value.register) for value in (base.like(1), base, exponent)]
        with b.loop(unused, constant(base.width, union.type), carrying=state):
            product, square, rest = (Value(b, variable.value) for variable in state)
            product = where((rest & 1).equals(0), product, product * square)
            following = product, square * square, rest.shift_in_zeros(1)
            for variable, value in zip(state, following, strict=True):
                variable.value = value.register
        return [state[0].value]

    return Value(b, b.once("power", [base.register, exponent.register], emit)[0])


def random_bits(counter: Value, key: Value, dtype: DType) -> Value:
    def words(x: Value) -> tuple[Value, Value]:
        return x.convert("trunc", "i32"), x.shift_in_zeros(32).convert("trunc", "i32")

    low, high = threefry(words(counter), words(key), lambda x, n: x.intrinsic("fshl", x, n))
    return high.convert("zext", "i64") << 32 | low.convert("zext", "i64")
