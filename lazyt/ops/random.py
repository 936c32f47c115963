"""Random numbers. A draw is a function of its key and of each element's position.

So it is fixed when it is recorded, fuses like any formula, and can be computed again.
"""

import itertools
import math
import os
from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

from lazyt.core import observer
from lazyt.core.arguments import as_int, site
from lazyt.core.device import CPU, check_placement
from lazyt.core.tensor import Tensor, from_array, wrap
from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, Shape, build
from lazyt.ir.graph import formula as f
from lazyt.ir.graph.formula import Term
from lazyt.ops.machinery.define import factory, op
from lazyt.ops.machinery.options import Form, Options, Sizes, like, sized
from lazyt.ops.machinery.pointwise import broadcast, require_kind
from lazyt.ops.machinery.promotion import (
    PRECISION,
    as_number,
    compute_dtype,
    operand,
    require_fit,
    value_range,
)
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.searching import searchsorted

_WORD = (1 << 64) - 1
_spread_over = f.scalar_op("high_product")  # a range, without dividing


class Generator:
    """A seeded stream of draws. It is repeatable, but is not torch's stream."""

    def __init__(self, device: Any = "cpu") -> None:
        check_placement("Generator", device)
        self.device = CPU
        self.manual_seed(0)

    def manual_seed(self, seed: int) -> "Generator":
        """Start the stream that `seed` names."""
        observer.give_up("it seeds a generator")
        seed = int(seed)
        if not -(1 << 63) <= seed <= _WORD:
            raise ValueError(f"manual_seed: the seed {seed} does not fit in 64 bits")
        self._seed, self._draws = seed & _WORD, itertools.count()
        return self

    def seed(self) -> int:
        """Start an unpredictable stream, and return its seed."""
        return self.manual_seed(int.from_bytes(os.urandom(8))).initial_seed()

    def initial_seed(self) -> int:
        """The seed of the current stream."""
        return self._seed

    def get_state(self) -> Tensor:
        """The seed and the number of draws so far, as 16 bytes."""
        observer.give_up("it reads a generator's state")
        words = np.array([self._seed, self.__getstate__()["_draws"]], "<u8")
        return from_array(words.view(np.uint8))

    def set_state(self, new_state: Tensor) -> "Generator":
        """Go on from where `get_state` was called."""
        if new_state.dtype is not dtypes.uint8 or new_state.shape != (16,):
            raise RuntimeError("set_state(): expected the 16 bytes that lazyt's get_state() gives")
        seed, draws = np.array(new_state._array()).view("<u8").tolist()
        self.manual_seed(seed)._draws = itertools.count(draws)
        return self

    def __getstate__(self) -> dict[str, Any]:
        # A count is safe among threads, but from Python 3.14 only its text tells where it stands.
        return vars(self) | {"_draws": int(repr(self._draws)[len("count(") : -1])}

    def __setstate__(self, state: dict[str, Any]) -> None:
        draws = state["_draws"]  # release 0.1 pickled the count itself
        vars(self).update(state, _draws=itertools.count(draws) if type(draws) is int else draws)

    def _next_key(self) -> int:
        key = _scramble(_scramble(self._seed) + next(self._draws))
        return key - (1 << 63)


def _scramble(word: int) -> int:
    """SplitMix64: near inputs give unrelated outputs."""
    word = (word + 1) * 0x9E3779B97F4A7C15 & _WORD
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 & _WORD
    word = (word ^ word >> 27) * 0x94D049BB133111EB & _WORD
    return word ^ word >> 31


default_generator = Generator()
default_generator.seed()


def manual_seed(seed: int) -> Generator:
    """Seed the generator that draws use by default, and return it."""
    return default_generator.manual_seed(seed)


def draw_key(generator: Generator) -> Node:
    """The Const that tells a draw from all others. Every key is made here."""
    key = build.const(generator._next_key(), dtypes.int64)
    if watcher := observer.active:
        watcher.note_draw(key, generator._next_key)
    return key


def _bits(shape: Shape, generator: Generator | None) -> Term:
    if not isinstance(generator, Generator | None):
        raise TypeError(f"generator must be a lazyt.Generator, not {type(generator).__name__}")
    key = draw_key(generator or default_generator)
    return Term(build.apply("random_bits", build.iota(*shape), key))


def _whole_number(bits: Term, count: int, dtype: DType) -> Term:
    """The low `count` bits, as a float."""
    narrow = bits.to(dtypes.int32) if count < 32 else bits  # more targets convert int32 directly
    return (narrow & (1 << count) - 1).to(compute_dtype(dtype))


def _unit(bits: Term, dtype: DType) -> Term:
    """Uniform in [0, 1), and exact in `dtype`."""
    return _whole_number(bits, PRECISION[dtype], dtype) * 2.0 ** -PRECISION[dtype]


def _exponential(bits: Term, dtype: DType) -> Term:
    """Of mean 1, finite and positive."""
    dtype = compute_dtype(dtype)
    count = 31 if dtype is dtypes.float32 else 63
    open_unit = (_whole_number(bits, count, dtype) + 0.5) * 2.0**-count
    return -f.log(f.minimum(open_unit, 1 - 2.0 ** -PRECISION[dtype]))


def _normal(shape: Shape, dtype: DType, generator: Generator | None) -> Term:
    bits, real = _bits(shape, generator), compute_dtype(dtype.to_real())
    more_bits = None if real is dtypes.float32 else wrap(_bits(shape, generator).node)
    return Term(_box_muller(wrap(bits.node), more_bits, real, dtype.kind == "c"))


@recipe(tensors=2)
def _box_muller(bits: Tensor, more_bits: Tensor | None, real: DType, is_complex: bool) -> Node:
    first = Term(bits._read())
    second = first >> 32 if more_bits is None else Term(more_bits._read())
    energy, angle = _exponential(first, real), _unit(second, real) * math.tau
    if is_complex:
        return f.from_parts(f.sqrt(energy) * f.cos(angle), f.sqrt(energy) * f.sin(angle)).node
    return (f.sqrt(energy + energy) * f.cos(angle)).node


def _per_part(dtype: DType, draw: Callable[[DType], Term]) -> Term:
    if dtype.kind == "c":
        return f.from_parts(draw(dtype.to_real()), draw(dtype.to_real()))
    return draw(dtype)


def _uniform(shape: Shape, dtype: DType, generator: Generator | None) -> Term:
    return _per_part(dtype, lambda part: Term(_units(wrap(_bits(shape, generator).node), part)))


@recipe(tensors=1)
def _units(bits: Tensor, dtype: DType) -> Node:
    return _unit(Term(bits._read()), dtype).node


def _sample(
    name: str, draw: Callable[..., Term], generator: Generator | None, form: Form
) -> Tensor:
    shape, dtype, order = form
    require_kind(name, dtype, "fc")
    return wrap(draw(shape, dtype, generator).to(dtype).node, order)


@factory
def rand(
    *sizes: Sizes,
    size: Sizes | None = None,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """Uniform numbers in [0, 1)."""
    return _sample("rand", _uniform, generator, sized("rand", sizes, size, options))


@factory
def randn(
    *sizes: Sizes,
    size: Sizes | None = None,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """Normal numbers of mean 0 and variance 1."""
    return _sample("randn", _normal, generator, sized("randn", sizes, size, options))


@op(method=False)
def rand_like(
    input: Tensor, *, generator: Generator | None = None, **options: Unpack[Options]
) -> Tensor:
    """`rand`, with the shape, dtype and memory order of `input`."""
    return _sample("rand_like", _uniform, generator, like("rand_like", input, options))


@op(method=False)
def randn_like(
    input: Tensor, *, generator: Generator | None = None, **options: Unpack[Options]
) -> Tensor:
    """`randn`, with the shape, dtype and memory order of `input`."""
    return _sample("randn_like", _normal, generator, like("randn_like", input, options))


@factory
def randint(
    low: Any = None,
    high: Any = None,
    size: Sizes | None = None,
    *,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """Uniform integers in [low, high). `randint(high, size)` starts at 0."""
    if size is None:
        low, high, size = None, low, high
    return _integers(low, high, generator, sized("randint", (), size, options, dtypes.int64))


@op(method=False)
def randint_like(
    input: Tensor,
    low: Any = None,
    high: Any = None,
    *,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """`randint`, with the shape, dtype and memory order of `input`."""
    return _integers(low, high, generator, like("randint_like", input, options))


def _integers(low: Any, high: Any, generator: Generator | None, form: Form) -> Tensor:
    if high is None:
        low, high = None, low
    low, high = as_int("randint", 0 if low is None else low, "low"), as_int("randint", high, "high")
    shape, dtype, order = form
    require_kind("randint", dtype, "buif")
    if low >= high:
        raise RuntimeError(f"randint expects 'low' to be less than 'high', but got {low} >= {high}")
    least, greatest = value_range(dtype)
    if low < max(least, -(1 << 63)) or high - 1 > min(greatest, (1 << 63) - 1):
        raise RuntimeError(f"randint: the range [{low}, {high}) is out of bounds for {dtype}")
    bits, span = _bits(shape, generator), high - low
    above_low = _spread_over(bits, bits.const(span)) if span <= _WORD else bits
    return wrap((above_low + bits.const(low)).to(dtype).node, order)


@op(method=False, out="sets dtype", lowering="kernel")
def randperm(n: int, *, generator: Generator | None = None, **options: Unpack[Options]) -> Tensor:
    """The numbers from 0 to `n - 1`, in random order."""
    from lazyt.runtime.routines.selection import SHUFFLE

    shape, dtype, _ = sized("randperm", (), as_int("randperm", n, "n"), options, dtypes.int64)
    if dtype.kind == "f" and shape[0] - 1 > 1 << PRECISION[dtype]:
        raise RuntimeError(f"randperm: {dtype} cannot hold every integer below {n}")
    require_fit("randperm", max(shape[0] - 1, 0), dtype)
    choices = Term(build.iota(*shape)) + 1
    picks = _spread_over(_bits(shape, generator), choices)
    narrow = dtypes.int32 if shape[0] <= 1 << 31 else dtypes.int64  # more of it stays in the cache
    (order,) = build.call("randperm", SHUFFLE, [picks.to(narrow).node], [(shape, narrow)])
    return wrap(build.cast(order, dtype))


def _overwrite(target: Tensor, values: Term) -> Tensor:
    target._write(values.to(target.dtype).node)
    return target


@op(function=False)
def uniform_(
    input: Tensor,
    from_: float = 0,
    to: float = 1,
    *,
    generator: Generator | None = None,
    **reserved_word: float,
) -> Tensor:
    """Fill with uniform numbers in [from, to)."""
    low, high = as_number("uniform_", reserved_word.pop("from", from_)), as_number("uniform_", to)
    if reserved_word:
        raise TypeError(f"uniform_() got an unexpected keyword argument {min(reserved_word)!r}")
    require_kind("uniform_", input.dtype, "fc")
    if not low <= high:
        raise RuntimeError(
            f"uniform_ expects to return a [from, to) range, but found from={low} > to={high}"
        )
    if not max(high - low, high, -low) <= value_range(input.dtype)[1]:
        raise RuntimeError(f"uniform_: the range [{low}, {high}) is too wide for {input.dtype}")

    def draw(dtype: DType) -> Term:
        unit = _unit(_bits(input._layout.shape, generator), compute_dtype(dtype))
        start, end = (Term(operand(bound, dtype)).to(unit.dtype) for bound in (low, high))
        values = (start + unit * (end - start)).to(dtype).to(unit.dtype)
        return f.where(values < end, values, start)  # rounding can reach the open end

    return _overwrite(input, _per_part(input.dtype, draw))


@op(function=False)
def normal_(
    input: Tensor, mean: float = 0, std: float = 1, *, generator: Generator | None = None
) -> Tensor:
    """Fill with normal numbers."""
    mean, std = as_number("normal_", mean), as_number("normal_", std)
    require_kind("normal_", input.dtype, "fc")
    if not std >= 0:
        raise RuntimeError(f"normal expects std >= 0.0, but found std {std}")
    values = _normal(input._layout.shape, input.dtype, generator)
    centre = complex(mean, mean) if input.dtype.kind == "c" else mean
    return _overwrite(input, values * values.const(std) + values.const(centre))


@op(function=False)
def exponential_(input: Tensor, lambd: float = 1, *, generator: Generator | None = None) -> Tensor:
    """Fill with exponentially distributed numbers, of mean `1 / lambd`."""
    lambd = as_number("exponential_", lambd)
    if not lambd > 0:
        raise RuntimeError(f"exponential_ expects lambda > 0.0, but found lambda={lambd}")
    require_kind("exponential_", input.dtype, "f")
    values = _exponential(_bits(input._layout.shape, generator), input.dtype)
    return _overwrite(input, values / values.const(lambd))


def _coin_flips(name: str, shape: Shape, p: Tensor | float, generator: Generator | None) -> Term:
    if isinstance(p, Tensor):
        require_kind(name, p.dtype, "f")
        chance = Term(operand(p, compute_dtype(p.dtype)))
        error = site(RuntimeError, f"{name} expects every probability to be in [0, 1]")
        chance = Term(build.check(chance.node, ((chance >= 0) & (chance <= 1)).node, error))
    elif 0 <= as_number(name, p) <= 1:
        chance = Term(operand(p, dtypes.float64))
    else:
        raise RuntimeError(f"{name} expects p to be in [0, 1], but got p={p}")
    return _unit(_bits(shape, generator), chance.dtype) < chance


@op(out="converts")
def bernoulli(
    input: Tensor, p: float | None = None, *, generator: Generator | None = None
) -> Tensor:
    """1 with the probability in each element of `input` (or with probability `p`), else 0."""
    flips = _coin_flips("bernoulli", input._layout.shape, input if p is None else p, generator)
    return wrap(flips.to(input.dtype).node)


@op(function=False)
def bernoulli_(
    input: Tensor, p: Tensor | float = 0.5, *, generator: Generator | None = None
) -> Tensor:
    """Fill with 1 with probability `p`, else 0."""
    shape, _ = broadcast("bernoulli_", input, p)
    if shape != input.shape:
        raise RuntimeError(f"bernoulli_: p broadcasts to {list(shape)}, not {list(input.shape)}")
    return _overwrite(input, _coin_flips("bernoulli_", shape, p, generator))


@op(out=True, lowering="kernel")
def multinomial(
    input: Tensor,
    num_samples: int,
    replacement: bool = False,
    *,
    generator: Generator | None = None,
) -> Tensor:
    """Indices drawn in proportion to the weights in each row of `input`."""
    count = as_int("multinomial", num_samples, "num_samples")
    weights = _weights(input, count, replacement)
    rows, last = weights.node.shape[:-1], input.ndim - 1
    if replacement and count > 1:
        totals = build.scan("add", weights.node, last)
        total = Term(build.slice_axis(totals, last, input.shape[-1] - 1, 1))
        targets = _unit(_bits((*rows, count), generator), dtypes.float64) * total
        return searchsorted(wrap(totals), wrap(targets.node), right=True)
    # Each category's exponential clock rings at its weight's rate; the first to ring are drawn.
    speeds = wrap(
        (weights / _exponential(_bits(weights.node.shape, generator), weights.dtype)).node
    )
    return speeds.argmax(-1, keepdim=True) if count == 1 else speeds.topk(count).indices


def _weights(input: Tensor, count: int, replacement: bool) -> Term:
    """Each row, checked, and scaled to a maximum of 1."""
    if input.ndim not in (1, 2):
        raise RuntimeError(f"multinomial: prob_dist must be 1 or 2 dim, not {list(input.shape)}")
    if input.dtype.kind != "f":
        raise RuntimeError(f"multinomial only supports floating-point dtypes, not {input.dtype}")
    categories = input.shape[-1]
    if count <= 0 or categories == 0 or (count > categories and not replacement):
        how = "with" if replacement else "without"
        raise RuntimeError(
            f"multinomial: cannot draw {count} samples of {categories} categories {how} replacement"
        )
    weights = Term(operand(input, dtypes.float64))
    # A bad weight turns its row's maximum into NaN, so that one check covers the row.
    marked = f.where((weights >= 0) & f.isfinite(weights), weights, math.nan)
    greatest = build.reduce("max", marked.node, [input.ndim - 1])
    message = "multinomial: weights must be finite, not negative, and not all zero"
    greatest = build.check(greatest, (Term(greatest) > 0).node, site(RuntimeError, message))
    return weights / Term(build.reshape(greatest, (*input.shape[:-1], 1)))
