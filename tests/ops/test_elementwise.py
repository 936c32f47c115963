import math
import operator

import numpy as np
import pytest

import lazyt as lt
from lazyt.ir import graph
from support.numeric import assert_close, normal

INF, NAN = math.inf, math.nan
SPECIAL = np.array([-INF, -2.5, -1, -0.0, 0, 0.5, 1.5, 7, INF, NAN], np.float32)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SAME_IN_NUMPY = (
    "exp exp2 expm1 log log2 log10 log1p sqrt reciprocal sin cos tan sinh cosh tanh asin acos atan "
    "asinh acosh atanh deg2rad rad2deg abs negative floor ceil trunc round square nan_to_num "
    "isnan isinf isfinite isposinf isneginf isreal signbit logical_not"
)
UNARY = {
    **{name: getattr(np, name) for name in SAME_IN_NUMPY.split()},
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sigmoid": lambda x: np.exp(-np.logaddexp(0, -x)),
    "logit": lambda x: np.log(x) - np.log1p(-x),
    "frac": lambda x: np.where(np.isinf(x), NAN, np.modf(x)[0]),
    "sign": lambda x: np.nan_to_num(np.sign(x)),
    "relu": lambda x: np.maximum(x, 0),
    "angle": lambda x: np.angle(x + 0),
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
}
BINARY = (
    "add subtract multiply divide floor_divide remainder fmod pow maximum minimum fmax fmin hypot "
    "atan2 copysign logaddexp not_equal less less_equal greater greater_equal logical_and "
    "logical_or logical_xor"
)
ARITHMETIC = "add sub mul truediv floordiv mod pow and or xor lshift rshift"


def recorded(tensor):
    nodes = graph.topological([tensor._read()])
    return [node.op.name for node in nodes if type(node.op) is graph.Map]


@pytest.mark.parametrize("name", UNARY)
def test_unary(name):
    assert_close(getattr(lt, name)(lt.tensor(SPECIAL)), UNARY[name](SPECIAL))


@pytest.mark.parametrize("name", BINARY.split())
def test_binary(name):
    result = getattr(lt, name)(lt.tensor(SPECIAL[:, None]), lt.tensor(SPECIAL))
    assert_close(result, getattr(np, name)(SPECIAL[:, None], SPECIAL))


@pytest.mark.parametrize("name", [*ARITHMETIC.split(), "eq", "ne", "lt", "le", "gt", "ge"])
def test_operators_give_the_same_answer_when_seen_before(name):
    apply, a, b = getattr(operator, f"__{name}__"), np.array([1, 2, 5]), np.array([3, 2, 1])
    x, y = lt.tensor(a), lt.tensor(b)
    for _ in range(2):
        assert_close(apply(x, y), apply(a, b))
        assert_close(apply(x, 3), apply(a, 3))
        assert_close(apply(3, x), apply(3, a))


@pytest.mark.parametrize("name", ARITHMETIC.split())
def test_augmented_assignment_is_in_place(name):
    apply, a = (
        getattr(operator, f"__i{name}__"),
        np.array([1.0, 6] if name == "truediv" else [1, 6]),
    )
    x = lt.tensor(a)
    assert apply(x, np.array([3, 2])) is x
    assert_close(x, apply(a, np.array([3, 2])))


def test_operators_defer_to_foreign_types():
    x = lt.ones(2)
    assert operator.eq(x, None) is False
    assert {x: 1}[x] == 1
    with pytest.raises(TypeError, match="unsupported operand"):
        x + None


@pytest.mark.parametrize("exponent", [0, 1, 2, 3, 4, -1, -2, 1.5, -1.5, 2.0, 2.3])
def test_special_exponents_agree_with_the_general_power(exponent):
    assert_close(lt.tensor(SPECIAL) ** exponent, np.power(SPECIAL, np.float32(exponent)))


def test_decompositions_are_minimal():
    x, whole = lt.tensor([1.0]), lt.tensor([-7, 7])
    assert recorded(x**2) == ["mul"]
    assert recorded(x**0.5) == ["sqrt"]
    assert recorded(x**-1) == ["div"]
    assert recorded(x.clamp(min=0)) == ["max"]
    assert recorded(whole // 3) == ["floordiv"]
    assert (recorded(whole // 4), (whole // 4).tolist()) == (["shr"], [-2, 1])
    assert (recorded(whole % 4), (whole % 4).tolist()) == (["and"], [1, 3])


@pytest.mark.parametrize("dtype", [lt.float16, lt.bfloat16])
def test_halves_round_once_per_call(dtype):
    small, ones = lt.tensor([2.0**-12], dtype=dtype), lt.ones(1, dtype=dtype)
    assert (small * 2.0**20).item() == 256
    assert ((ones + small) - ones).item() == 0
    assert lt.addcmul(-ones, ones + 2**-7, ones - 2**-7).item() == -(2.0**-14)


def test_ops_of_three_operands():
    (a, x), (b, y), (c, z) = normal(3, 4), normal(4), normal(3, 1)
    assert_close(lt.lerp(x, y, z), a + c * (b - a))
    assert_close(lt.addcmul(x, y, z, value=2), a + 2 * b * c)
    assert_close(lt.addcdiv(x, y, z, value=-1), a - b / c)
    assert_close(lt.clamp(x, y, z), np.clip(a, b, c))
    assert_close(lt.sub(x, y, alpha=3), a - 3 * b)
    assert_close(lt.where(x > 0, y, 2), np.where(a > 0, b, 2))
    assert_close(y.where(x > 0, z), np.where(a > 0, b, c))
    assert_close(lt.heaviside(x.round(), y), np.heaviside(a.round(), b))


def test_options():
    x = lt.tensor([1234.567, -0.125])
    assert_close(x.round(decimals=2), [1234.57, -0.12])
    assert_close(x.round(decimals=-2), [1200, 0])
    assert_close(lt.div(x, 0.1, rounding_mode="trunc"), [12345, -1])
    assert_close(x.logit(0.25), [math.log(3), -math.log(3)])
    assert_close(lt.tensor([NAN, INF, -INF]).nan_to_num(1, 2, 3), [1, 2, 3])
    assert_close(lt.special.multigammaln(lt.tensor(1.5), 2), math.log(math.pi / 2))


def test_complex_numbers():
    a, z = normal(5, dtype="complex64")
    assert_close(lt.polar(z.abs(), z.angle()), a)
    assert_close(lt.complex(z.real, z.imag) * z.sgn() / (1 + 2j), a * a / abs(a) / (1 + 2j))
    assert_close(lt.logaddexp(z, -z).exp(), 2 * np.cosh(a))


def test_closeness():
    a, b = lt.tensor([1.0, 1.0, INF, INF, NAN]), lt.tensor([1.000001, 1.1, INF, 1e38, NAN])
    assert lt.isclose(a, b).tolist() == [True, False, True, False, False]
    assert lt.allclose(a, a, equal_nan=True) and not lt.allclose(a, a)
    assert lt.equal(a[:1], b[:1].round()) and not lt.equal(a[:1], a[:2])


def test_results_follow_their_operands_memory_order():
    columns, rows = lt.ones(3, 2).t(), lt.ones(2, 3)
    for _ in range(2):
        assert (
            (columns + rows).stride() == (1 - columns).stride() == columns.exp().stride() == (1, 2)
        )
        assert (rows + columns).stride() == (rows > columns).stride() == (3, 1)


def test_an_op_that_changes_nothing_still_copies():
    x = lt.tensor([1, 2])
    results = [x.floor(), x**1, x.nan_to_num()]
    x.numpy()[:] = 0
    assert [each.tolist() for each in results] == [[1, 2]] * 3


def test_division_by_zero_names_the_line():
    x = lt.tensor([1, 0])
    quotient = 5 // x
    with pytest.raises(RuntimeError, match=r"ZeroDivisionError.*floor_divide.*test_elementwise"):
        quotient.realize()
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        x.byte() % 256


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: lt.ones(2, 3) + lt.ones(4), RuntimeError, r"add: .*\[2, 3\] and \[4\]"),
        (lambda: lt.ones(1) & lt.ones(1), NotImplementedError, "bitwise_and.*float32"),
        (lambda: ~lt.ones(1), TypeError, "integer and bool"),
        (lambda: 1 - lt.ones(1).bool(), RuntimeError, "bool tensor"),
        (lambda: lt.arange(2) ** -1, RuntimeError, "negative integer powers"),
        (lambda: lt.arange(2).add(1, alpha=0.5), RuntimeError, "alpha"),
        (lambda: lt.ones(1).div(2, rounding_mode="up"), RuntimeError, "rounding_mode"),
        (lambda: lt.ones(1).clamp(), RuntimeError, "'min' or 'max'"),
        (lambda: lt.ones(1).cfloat() < 1, NotImplementedError, "complex64"),
        (lambda: lt.where(lt.ones(1), 1, 2), RuntimeError, "condition"),
        (lambda: lt.lerp(lt.ones(1), lt.ones(1).double(), 0.5), RuntimeError, "`end`"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_an_exponent_may_exceed_float32():
    assert (lt.tensor([0.5, 1.0, 2.0]) ** 1e40).tolist() == [0, 1, float("inf")]


def test_wide_integers_divide_exactly_beside_multiples():
    rng = np.random.default_rng(0)
    b = rng.integers(-(1 << 62), 1 << 62, 20_000) >> rng.integers(0, 63, 20_000)
    b = np.where(b == 0, 1, b)[np.argsort(abs(b))]  # so that whole vectors have small divisors
    a = rng.integers(-(1 << 63), (1 << 63) - 1, 20_000) // b * b + rng.integers(-1, 2, 20_000)
    a[::97], a[1::97] = -(1 << 63), (1 << 63) - 1
    x, y = lt.tensor(a), lt.tensor(b)
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal((x // y).numpy(), a // b)
    np.testing.assert_array_equal((x % y).numpy(), a % b)


def test_a_constant_answer_for_one_number():
    assert lt.tensor(1.0).isreal().item() is True and lt.tensor(1).isfinite().item() is True


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("number", [1, 1.0, 3])
def test_a_number_over_a_tensor_is_the_reciprocal_times_the_number(number, dtype):
    a = np.concatenate([SPECIAL, np.linspace(0.1, 9, 50)]).astype(dtype)
    found = (number / lt.tensor(a)).numpy()
    assert found.dtype == dtype
    np.testing.assert_array_equal(found, np.reciprocal(a) * dtype(number))
