"""A program under construction, and what is known of its values without running it.

Each value has a bound on its size and on how far two right implementations may differ on it.
Inputs are small whole numbers, so most values must agree to the bit, whatever the order of a sum.
Inexact values never reach anything discontinuous, and a step that would blur too much is refused.
So a comparison is sharp, and never fails by chance.
"""

import random
import re
from dataclasses import dataclass, replace
from math import prod

import numpy as np

INTEGERS = ("uint8", "int8", "int16", "int32", "int64")
HALVES = ("float16", "bfloat16")
FLOATS = (*HALVES, "float32", "float64")
COMPLEX = ("complex64", "complex128")
NUMBERS = INTEGERS + FLOATS
REALS = ("bool", *NUMBERS)
DTYPES = REALS + COMPLEX
WIDE_FLOATS = ("float32", "float64")

DIGITS = dict(zip(FLOATS + COMPLEX, (11, 8, 24, 53, 24, 53), strict=True))
LARGEST_ERROR = 0.02
LARGEST_RANK = 6

NAME = re.compile(r"\b[vw]\d+\b")  # of a value


class Refused(Exception):
    """The step doesn't suit the values at hand; the generator tries another."""


def require(condition):
    if not condition:
        raise Refused


def epsilon(dtype):
    return 2.0 ** (1 - DIGITS[dtype])


@dataclass
class Facts:
    """What holds for all elements of a storage. Aliases share it, and writes widen it."""

    bound: float  # on the finite elements' magnitude
    error: float = 0.0
    whole: bool = True
    special: bool = False  # may hold NaN or an infinity

    def but(self, **changes):
        return replace(self, **changes)

    def join(self, other):
        return Facts(
            max(self.bound, other.bound),
            max(self.error, other.error),
            self.whole and other.whole,
            self.special or other.special,
        )

    def stored_as(self, dtype):
        """The facts after rounding or wrapping to `dtype`."""
        if dtype not in DIGITS:
            require(not self.error and not self.special)
            largest = 1 if dtype == "bool" else np.iinfo(dtype).max + (dtype != "uint8")
            return Facts(largest if dtype == "uint8" else min(max(self.bound, 1), largest))
        error = self.error and self.error + 2 * epsilon(dtype) * self.bound
        whole = self.whole and not error and self.bound <= 2 ** DIGITS[dtype]
        require(error <= LARGEST_ERROR and not (error and self.special))
        require(self.bound < (6e4 if dtype == "float16" else 1e30))
        require(whole or dtype not in COMPLEX)
        return Facts(max(self.bound, 1), error, whole, self.special)

    def summed(self, count, dtype):
        """The facts of a sum of `count` such elements, taken in any blocked order."""
        total = self.but(bound=self.bound * count, error=self.error * count)
        if dtype not in DIGITS or (self.whole and total.bound <= 2 ** DIGITS[dtype]):
            return total
        return total.but(error=total.error + sum_error(count, dtype) * total.bound)


def sum_error(count, dtype):
    """The relative error of a blocked sum."""
    return (4 + min(count, 256) / 2) * epsilon(dtype)


@dataclass
class Value:
    name: str
    shape: tuple[int, ...]
    dtype: str
    facts: Facts
    writable: bool = True  # false if elements may share memory

    @property
    def rank(self):
        return len(self.shape)

    @property
    def size(self):
        return prod(self.shape)

    def __str__(self):
        return self.name


@dataclass(frozen=True)
class Line:
    """A line of source. One that defines a value knows how to stand in for it and to observe it."""

    source: str
    stand_in: str | None = None
    observation: str | None = None


def input_source(seed, shape, dtype, bound=4, maker="tensor"):
    """An expression for a tensor of random whole numbers."""
    if dtype == "bfloat16":
        return f"{input_source(seed, shape, 'float32', bound)}.to(T.bfloat16)"
    high = 1 if dtype == "bool" else int(bound)
    low = 0 if dtype in ("bool", "uint8") else -high
    limits = "" if (low, high) == (-4, 4) else f", {low}, {high}"
    return f'T.{maker}(draw({seed}, {shape}, "{dtype}"{limits}))'


def observation(value):
    return f"yield {value}, {value.facts.error * 1.1:.2g}"


class Builder:
    """Collects lines.

    `rng` decides the structure and `details` the data and scalars, so that a program can be
    repeated with other details, which lazyt's caches must tell apart.
    """

    def __init__(self, prefix, details, largest_size):
        self.prefix = prefix
        self.details = details
        self.largest_size = largest_size
        self.rng = random.Random()
        self.sources = []
        self.definitions = {}  # by line number
        self.live = []

    def lines(self):
        return [self._line(number, source) for number, source in enumerate(self.sources)]

    def _line(self, number, source):
        if number not in self.definitions:
            return Line(source)
        value, bound = self.definitions[number]
        fresh = input_source(number, value.shape, value.dtype, min(bound, 4))
        return Line(source, f"{value} = {fresh}", observation(value))

    def attempt(self, step):
        """Add a step's lines, or none of them if it is refused."""
        count, live = len(self.sources), list(self.live)
        try:
            step(self)
        except Refused:
            del self.sources[count:]
            self.definitions = {n: d for n, d in self.definitions.items() if n < count}
            self.live = live
            return False
        return True

    def emit(self, source):
        self.sources.append(source)

    def _define(self, expression, shape, dtype, facts, writable):
        require(prod(shape) <= self.largest_size and len(shape) <= LARGEST_RANK)
        name = f"{self.prefix}{len(self.definitions)}"
        value = Value(name, tuple(shape), dtype, facts, writable)
        self.definitions[len(self.sources)] = value, facts.bound
        self.emit(f"{name} = {expression}")
        self.live.append(value)
        return value

    def compute(self, expression, shape, dtype, facts):
        """A value with a storage of its own."""
        return self._define(expression, shape, dtype, facts.stored_as(dtype), True)

    def move(self, expression, shape, source):
        """A copy of some of `source`'s elements."""
        return self._define(expression, shape, source.dtype, source.facts.but(), True)

    def alias(self, expression, shape, base, overlapping=False, dtype=None):
        """A value that may share `base`'s storage."""
        writable = base.writable and not overlapping
        return self._define(expression, shape, dtype or base.dtype, base.facts, writable)

    def write(self, source, target, facts):
        require(target.writable)
        vars(target.facts).update(vars(target.facts.join(facts.stored_as(target.dtype))))
        self.emit(source)
        self.live.remove(target)
        self.live.append(target)

    def seed(self):
        return self.details.randrange(1000)

    def chance(self, probability):
        return self.rng.random() < probability

    def new_input(self, shape, dtype):
        """Random data: sometimes transposed in memory, shared with NumPy, or with NaNs in it."""
        shape = tuple(shape)
        if len(shape) > 1 and self.chance(0.12):
            order = self.rng.sample(range(len(shape)), len(shape))
            stored = self.new_input([shape[order.index(a)] for a in range(len(shape))], dtype)
            return self.alias(f"{stored}.permute({order})", shape, stored)
        if dtype in WIDE_FLOATS and prod(shape) and self.chance(0.05):
            data = f'spoil({self.seed()}, draw({self.seed()}, {shape}, "{dtype}"))'
            return self.compute(f"T.tensor({data})", shape, dtype, Facts(4, special=True))
        bound = self.rng.choice([4, 4, 4, 4, 9, 100])
        maker = "from_numpy" if self.chance(0.06) else "tensor"
        source = input_source(self.seed(), shape, dtype, bound, maker)
        return self.compute(source, shape, dtype, Facts(bound))

    def pick(self, dtypes=DTYPES, rank=0, exact=False, filled=False):
        """A live value of at least this rank; usually the latest, so that chains grow long."""
        fitting = [
            v
            for v in self.live
            if v.dtype in dtypes
            and v.rank >= rank
            and not (exact and v.facts.error)
            and not (filled and not v.size)
        ]
        require(fitting)
        return fitting[-1] if self.chance(0.65) else self.rng.choice(fitting)

    def partner(self, shape, dtype, broadcast=True):
        """A value of this dtype that has this shape, or broadcasts to it."""
        shape = tuple(shape)
        fitting = [
            v
            for v in self.live
            if v.dtype == dtype
            and (v.shape == shape or (broadcast and broadcasts_to(v.shape, shape)))
        ]
        if fitting and self.chance(0.6):
            return self.rng.choice(fitting)
        if broadcast and self.chance(0.5):
            kept = shape[self.rng.randint(0, len(shape)) if self.chance(0.5) else 0 :]
            shape = tuple(1 if self.chance(0.35) else extent for extent in kept)
        return self.new_input(shape, dtype)

    def axis(self, value):
        return value.rank - 1 if self.chance(0.3) else self.rng.randrange(value.rank)

    def extent(self, largest):
        """A length of at most `largest`: tiny, next to a vector width, or arbitrary."""
        near_width = (1 << self.rng.randint(2, 8)) + self.rng.choice([-1, 0, 0, 1])
        options = [self.rng.randint(1, 5), near_width, self.rng.randint(1, max(1, int(largest)))]
        return self.rng.choice([n for n in options if n <= largest] or [1])

    def scalar(self, dtype):
        """A Python number that leaves `dtype` as it is, with its facts."""
        numbers = [True, False] if dtype == "bool" else [0, 1, 2, 3, 5]
        if dtype not in ("bool", "uint8"):
            numbers += [-1, -2]
        if dtype in FLOATS:
            numbers += [1.0, 2.0, 0.5] if dtype in HALVES else [1.0, 2.0, 0.5, 0.1, -0.0]
        number = self.details.choice(numbers)
        return number, Facts(abs(number), whole=number == int(number))


def broadcasts_to(shape, target):
    pairs = zip(shape[::-1], target[::-1], strict=False)
    return len(shape) <= len(target) and all(extent in (1, wanted) for extent, wanted in pairs)


def with_extent(shape, axis, *extents):
    """`shape` with one axis replaced by any number of others."""
    return (*shape[:axis], *extents, *shape[axis + 1 :])
