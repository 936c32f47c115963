"""Steps that compute: maps, stencils, reductions, scans and products."""

from math import exp, log, prod, sqrt

import numpy as np

from support.programs.model import (
    COMPLEX,
    DIGITS,
    DTYPES,
    FLOATS,
    HALVES,
    INTEGERS,
    NUMBERS,
    REALS,
    WIDE_FLOATS,
    Facts,
    epsilon,
    require,
    sum_error,
    with_extent,
)
from support.programs.moves import TORCH_MODES, padded

# Each has a slope of at most 1. With it goes a bound on the result, or None for the input's + 1.
SMOOTH = {
    "{}.sin()": 1,
    "{}.cos()": 1,
    "{}.tanh()": 1,
    "{}.atan()": 2,
    "{}.sigmoid()": 1,
    "({} * 0.5).erf()": 1,
    "(-{}.abs()).exp()": 1,
    "({}.abs() + 1).rsqrt()": 1,
    "({}.abs() + 1).sqrt()": None,
    "({}.abs() + 1).log()": None,
    "({}.abs() + 1) ** 0.3": None,
    "{}.abs().log1p()": None,
    "T.nn.functional.gelu({} * 0.5)": None,
}


def combined(operator, x, y, dtype):
    """The facts of `x operator y`, given theirs."""
    if operator in "+-":
        return x.join(y).but(bound=x.bound + y.bound, error=x.error + y.error)
    bound = x.bound * y.bound * (2 if dtype in COMPLEX else 1)
    return x.join(y).but(bound=bound, error=x.bound * y.error + y.bound * x.error)


def broadcast(*values):
    return np.broadcast_shapes(*(value.shape for value in values))


def apply(b, x, y):
    """Some continuous function of two values of one dtype."""
    if x.dtype in REALS and b.chance(0.2):
        source = f"T.{b.rng.choice(['maximum', 'minimum'])}({x}, {y})"
        return b.compute(source, broadcast(x, y), x.dtype, x.facts.join(y.facts))
    operator = b.rng.choice("+*" if x.dtype == "bool" else "++--*")
    facts = combined(operator, x.facts, y.facts, x.dtype)
    return b.compute(f"{x} {operator} {y}", broadcast(x, y), x.dtype, facts)


def binary(b):
    x = b.pick()
    apply(b, *b.rng.sample([x, b.partner(x.shape, x.dtype)], 2))


def outer(b):
    x = b.pick()
    y = b.new_input((b.extent(min(70, b.largest_size // max(x.size, 1))),), x.dtype)
    apply(b, b.alias(f"{x}[..., None]", (*x.shape, 1), x), y)


def promoting(b):
    x = b.pick(("bool", "uint8", "int8", "int16"), rank=1)
    y = b.partner(x.shape, b.rng.choice(["int32", "int64", *WIDE_FLOATS]))
    operator = b.rng.choice("+*")
    require(y.rank)
    b.compute(
        f"{x} {operator} {y}", x.shape, y.dtype, combined(operator, x.facts, y.facts, y.dtype)
    )


def with_scalar(b):
    x = b.pick(NUMBERS + COMPLEX)
    operator = b.rng.choice("+-*")
    number, facts = b.scalar(x.dtype)
    source = f"{x} {operator} {number}" if b.chance(0.7) else f"{number} {operator} {x}"
    b.compute(source, x.shape, x.dtype, combined(operator, x.facts, facts, x.dtype))


def unary(b):
    x = b.pick()
    facts = x.facts.but(bound=max(x.facts.bound, 3))
    forms = [] if x.dtype == "bool" else ["-{}"]
    if x.dtype in NUMBERS:
        forms += ["{}.abs()", "{}.relu()", "{}.clamp(1, 3)"]
    if x.dtype in COMPLEX:
        forms += ["{}.conj().clone()", "{} * 1j"]
    elif x.dtype not in FLOATS:
        forms, facts = [*forms, "~{}"], facts.but(bound=facts.bound + 1)
    b.compute(b.rng.choice(forms).format(x), x.shape, x.dtype, facts)


def rounding(b):
    x = b.pick(FLOATS, exact=True)
    name = b.rng.choice(["floor", "ceil", "round", "trunc", "sign"])
    b.compute(f"{x}.{name}()", x.shape, x.dtype, x.facts.but(whole=True, bound=x.facts.bound + 1))


def smooth(b):
    x = b.pick(FLOATS)
    form = b.rng.choice(list(SMOOTH))
    bound = SMOOTH[form] or x.facts.bound + 1
    facts = x.facts.but(bound=bound, error=x.facts.error + 6 * epsilon(x.dtype) * bound)
    b.compute(form.format(x), x.shape, x.dtype, facts)


def divide(b):
    x = b.pick(NUMBERS)
    divisor, largest = b.details.choice([2, 3, 7]), 7
    if b.chance(0.5):
        y = b.partner(x.shape, x.dtype)
        require(not y.facts.error and not y.facts.special)
        divisor = f"{y}.clamp(1, {largest})"
        require(y.facts.whole)
    if x.dtype in FLOATS and b.chance(0.5):
        b.compute(f"{x} / {divisor}", x.shape, x.dtype, x.facts.but(whole=False))
        return
    require(x.facts.whole and not x.facts.special)
    form = b.rng.choice(["{} // {}", "{} % {}", "{}.fmod({})"])
    b.compute(form.format(x, divisor), x.shape, x.dtype, Facts(x.facts.bound if "/" in form else 7))


def bitwise(b):
    x = b.pick(("bool", *INTEGERS))
    if x.dtype != "bool" and b.chance(0.3):
        source = f"{x} {b.rng.choice(['<<', '>>'])} {b.details.randint(0, 3)}"
        b.compute(source, x.shape, x.dtype, Facts(x.facts.bound * 8))
        return
    y = b.partner(x.shape, x.dtype)
    facts = Facts(2 * x.facts.join(y.facts).bound)
    b.compute(f"{x} {b.rng.choice('&|^')} {y}", x.shape, x.dtype, facts)


def mask(b, shape):
    """A boolean value that broadcasts to `shape`."""
    dtypes = [v.dtype for v in b.live if v.dtype in REALS]
    x = b.partner(shape, b.rng.choice(dtypes or ["float32"]))
    y = b.partner(shape, x.dtype) if b.chance(0.5) else None
    require(not x.facts.error and not (y and y.facts.error))
    source = f"{x} {b.rng.choice(['<', '<=', '>', '>=', '==', '!='])} {y or b.scalar(x.dtype)[0]}"
    return b.compute(source, broadcast(x, y or x), "bool", Facts(1))


def comparison(b):
    mask(b, b.pick().shape)


def where(b):
    x = b.pick()
    condition, y = mask(b, x.shape), b.partner(x.shape, x.dtype)
    b.compute(f"T.where({condition}, {x}, {y})", x.shape, x.dtype, x.facts.join(y.facts))


def cast(b):
    x = b.pick(REALS)
    dtype = b.rng.choice(DTYPES + WIDE_FLOATS * 3)
    require(dtype != x.dtype and not (dtype in COMPLEX and x.facts.special))
    if x.dtype in FLOATS and dtype in INTEGERS:  # out of range, the result is undefined
        require(dtype != "uint8" and x.facts.bound < np.iinfo(dtype).max / 2)
    if dtype in HALVES:  # rounding twice, through float32, must not matter
        require(x.facts.bound < 2**24 and (x.facts.whole or x.dtype != "float64"))
    b.compute(f"{x}.to(T.{dtype})", x.shape, dtype, x.facts)


def iota(b):
    x = b.pick(("int32", "int64", *WIDE_FLOATS), rank=1)
    axis = b.axis(x)
    shape = (x.shape[axis],) + (1,) * (x.rank - axis - 1)
    source = f"T.arange({shape[0]}, dtype=T.{x.dtype}).reshape({shape})"
    apply(b, x, b.compute(source, shape, x.dtype, Facts(shape[0])))


def stencil_stage(b, x, axes, mode):
    radii = [b.rng.choice([0, 1, 1, 1, 1, 2]) for _ in range(axes)]
    p = padded(b, x, [(radius, radius) for radius in radii], mode)
    source, count = "", b.rng.randint(2, 6)
    for tap in range(count):
        starts = [b.rng.randint(0, 2 * radius) for radius in radii]
        window = ", ".join(f"{s}:{s + n}" for s, n in zip(starts, x.shape[-axes:], strict=True))
        source += f"{b.rng.choice([' + ', ' + ', ' - ']) if tap else ''}{p}[..., {window}]"
    facts = p.facts.but(bound=p.facts.bound * count, error=p.facts.error * count)
    if facts.error:
        facts.error += count * epsilon(x.dtype) * facts.bound
    return b.compute(source, x.shape, x.dtype, facts)


def stencil(b):
    """Stages that each read a neighbourhood of the last, or of two earlier ones."""
    stages = [b.pick(NUMBERS, rank=1, filled=True)]
    axes = min(stages[0].rank, b.rng.choice([1, 2, 2, 2, 3]))
    for _ in range(b.rng.choice([1, 2, 2, 3, 5])):
        mode = b.rng.choice(("constant", *TORCH_MODES))
        x = stencil_stage(b, b.rng.choice(stages[-2:]), axes, mode)
        stages.append(apply(b, x, b.rng.choice(stages)) if b.chance(0.4) else x)


def reduced(b, x, axes, keep):
    """One reduction of `x`."""
    count = prod(x.shape[axis] for axis in axes)
    shape = [1 if a in axes else n for a, n in enumerate(x.shape) if keep or a not in axes]
    over = f"({axes[0] if len(axes) == 1 else tuple(axes)}{', keepdim=True' * keep})"
    wide = x.dtype if x.dtype in DIGITS else "int64"
    name = b.rng.choice(["sum"] * 4 + ["extreme"] * 3 + ["arg", "arg", "inexact", "any", "prod"])
    if name == "sum":
        return b.compute(f"{x}.sum{over}", shape, wide, x.facts.summed(count, wide))
    require(count and x.dtype in REALS)
    if name == "extreme":
        return b.move(f"{x}.{b.rng.choice(['amax', 'amin'])}{over}", shape, x)
    if name == "inexact":
        name, facts = statistic(b, x, count)
        return b.compute(f"{x}.{name}{over}", shape, x.dtype, facts)
    require(not x.facts.error)
    if name == "any":
        source = f"({x} > {b.details.randint(0, 3)}).{b.rng.choice(['any', 'all'])}{over}"
        return b.compute(source, shape, "bool", Facts(1))
    require(len(axes) == 1 and x.dtype != "bool")
    if name == "prod":
        source = f"({x} | 1)" if wide == "int64" else f"(1 - 2 * ({x} < 0).to(T.{wide}))"
        return b.compute(f"{source}.prod{over}", shape, wide, Facts(2**63 if "|" in source else 1))
    form = b.rng.choice(["argmax{}", "argmin{}", "max{}.indices", "min{}.indices"])
    return b.compute(f"{x}.{form.format(over)}", shape, "int64", Facts(count))


def statistic(b, x, count):
    """The name and the facts of an inexact reduction."""
    require(x.dtype in WIDE_FLOATS)
    bound, relative = x.facts.bound, sum_error(count, x.dtype)
    error = x.facts.error + relative * bound
    name = b.rng.choice(["mean", "mean", "logsumexp", "var"])
    if name == "var":
        require(count > 1)
        bound, error = 2 * bound * bound, 8 * bound * error
    elif name == "logsumexp":
        bound, error = bound + log(count), error + relative
    return name, x.facts.but(bound=bound, error=error)


def reduction(b):
    """A reduction, or siblings over the same axes, which may flow back into their input."""
    x = b.pick(rank=1)
    several = b.rng.sample(range(x.rank), b.rng.randint(1, x.rank))
    axes = sorted(several) if b.chance(0.35) else [b.axis(x)]
    keep = b.chance(0.5)
    for _ in range(b.rng.choice([1, 1, 1, 2, 3])):
        result = reduced(b, x, axes, keep)
        if keep and result.dtype == x.dtype and b.chance(0.7):
            x = apply(b, x, result)


def normalization(b):
    x = b.pick(WIDE_FLOATS, rank=1, filled=True)
    name = b.rng.choice(["softmax", "softmax", "log_softmax", "layer_norm"])
    axis = x.rank - 1 if name == "layer_norm" else b.axis(x)
    count, bound = x.shape[axis], x.facts.bound
    # torch adds up a row in one running vector, so its error grows with the length.
    relative = sum_error(count, x.dtype) + count * epsilon(x.dtype) / 32
    source, error = f"{x}.{name}({axis})", 2 * x.facts.error + 4 * epsilon(x.dtype) * bound
    if name == "layer_norm":
        source = f"T.nn.functional.layer_norm({x}, ({count},), eps=1.0)"
        error, bound = error + relative * bound, min(2 * bound, sqrt(count))
        error = error * (1 + bound) + relative
    elif name == "softmax":
        bound = exp(min(2 * bound - log(count), 0))
        error = (error + relative) * bound
    else:
        bound, error = 2 * bound + log(count), error + relative
    b.compute(source, x.shape, x.dtype, x.facts.but(bound=bound, error=error))


def scan(b):
    x = b.pick(NUMBERS, rank=1)
    axis = b.axis(x)
    call = f"{x}.{b.rng.choice(['cummax', 'cummin'])}({axis})"
    if b.chance(0.7):
        wide = x.dtype if x.dtype in FLOATS else "int64"
        b.compute(f"{x}.cumsum({axis})", x.shape, wide, x.facts.summed(x.shape[axis], wide))
    elif x.facts.error or b.chance(0.6):
        b.move(f"{call}.values", x.shape, x)
    else:
        b.compute(f"{call}.indices", x.shape, "int64", Facts(x.shape[axis]))


def selection(b):
    x = b.pick(NUMBERS, rank=1, filled=True)
    axis = b.axis(x)
    k = b.extent(min(x.shape[axis], 40))
    call, shape = f"{x}.topk({k}, {axis}, {b.chance(0.7)})", with_extent(x.shape, axis, k)
    # Which of equal elements topk takes is open, so its positions are judged by what they point at.
    source = b.rng.choice([f"{call}.values", f"{x}.gather({axis}, {call}.indices)", None])
    if source:
        b.move(source, shape, x)
    else:
        b.move(f"{x}.sort({axis}).values", x.shape, x)


def contracted(b, source, shape, x, y, count):
    facts = combined("*", x.facts, y.facts, x.dtype)
    require(not facts.special and prod(shape) * count <= 150 * b.largest_size)
    return b.compute(source, shape, x.dtype, facts.summed(count, x.dtype))


def matmul(b):
    x = b.pick(WIDE_FLOATS if b.chance(0.7) else NUMBERS + COMPLEX, rank=1)
    *rows, depth = x.shape
    columns = b.extent(min(300, b.largest_size // max(prod(rows), depth, 1)))
    match b.rng.randrange(6):
        case 0:
            y = b.partner((depth,), x.dtype, broadcast=False)
            contracted(b, f"{x} @ {y}", rows, x, y, depth)
        case 1:
            y = b.partner((columns, depth), x.dtype, broadcast=False)
            contracted(b, f"{x} @ {y}.T", (*rows, columns), x, y, depth)
        case 2:
            require(rows)
            y = b.partner((columns, rows[-1]), x.dtype, broadcast=False)
            contracted(b, f"{y} @ {x}", (*rows[:-1], columns, depth), x, y, rows[-1])
        case 3:
            require(rows)
            contracted(b, f"{x} @ {x}.mT", (*rows, rows[-1]), x, x, depth)
        case _:
            batch = rows[:-1] if b.chance(0.5) else ()
            y = b.partner((*batch, depth, columns), x.dtype, broadcast=False)
            contracted(b, f"{x} @ {y}", (*rows, columns), x, y, depth)


def convolution(b):
    x = b.pick(WIDE_FLOATS, rank=2, filled=True)
    require(x.rank <= 4)
    axes = 1 if x.rank == 2 else 2 if x.rank == 4 else b.rng.randint(1, 2)
    channels = x.shape[-axes - 1]
    groups = b.rng.choice([g for g in (1, 1, 1, 2, channels) if channels % g == 0])
    size, stride, dilation = (b.rng.choice(n) for n in ([1, 2, 3, 3, 5], [1, 1, 2], [1, 1, 1, 2]))
    padding, outputs = b.rng.randint(0, 2), groups * b.extent(70 // groups)
    extents = [(n + 2 * padding - dilation * (size - 1) - 1) // stride + 1 for n in x.shape[-axes:]]
    require(min(extents) > 0)
    w = b.new_input((outputs, channels // groups) + (size,) * axes, x.dtype)
    options = f"None, {stride}, {padding}, {dilation}, {groups}"
    source = f"T.nn.functional.conv{axes}d({x}, {w}, {options})"
    contracted(b, source, (*x.shape[: -axes - 1], outputs, *extents), x, w, w.size // outputs)


def pooling(b):
    x = b.pick(WIDE_FLOATS, rank=3, filled=True)
    size, stride = b.rng.randint(2, 3), b.rng.randint(1, 3)
    padding = b.rng.randint(0, 1)
    extents = [(n + 2 * padding - size) // stride + 1 for n in x.shape[-2:]]
    require(x.rank <= 4 and min(extents) > 0)
    source = f"T.nn.functional.max_pool2d({x}, {size}, {stride}, {padding})"
    b.move(source, (*x.shape[:-2], *extents), x)


STEPS = {
    binary: 14,
    outer: 2,
    promoting: 2,
    with_scalar: 6,
    unary: 5,
    rounding: 1,
    smooth: 4,
    divide: 3,
    bitwise: 3,
    comparison: 1.5,
    where: 3,
    cast: 5,
    iota: 1.5,
    stencil: 7,
    reduction: 18,
    normalization: 4,
    scan: 4,
    selection: 2,
    matmul: 7,
    convolution: 4,
    pooling: 2,
}
