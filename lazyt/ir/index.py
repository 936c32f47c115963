"""Integer index expressions with known ranges.

An Index is a constant plus multiples of atoms. Every constructor simplifies by range, so that with
0 <= j < 4, `(4*i + j) // 4` is `i`, and inside an image a pad's clamp is no clamp at all.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from math import gcd
from typing import Any

import numpy as np

Bounds = tuple[Any, Any]  # least and greatest: integers, or arrays with an entry per tile
RESTLESS_EXTENT = 1024
NO_VARIABLES: frozenset["Var"] = frozenset()


class _Expression:
    """Equal by `key`, which spells the whole expression and also gives terms a stable order."""

    __slots__ = ("high", "key", "low", "variables")
    key: str
    low: int
    high: int
    variables: frozenset["Var"]

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.key == self.key  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash(self.key)


class Var(_Expression):
    """A loop counter. A restless one has had other extents, so code must not rely on this one."""

    __slots__ = ("name", "restless")

    def __init__(self, name: str, stop: int, start: int = 0, restless: bool = False) -> None:
        self.name, self.low, self.high, self.restless = name, start, stop - 1, restless
        self.key = f"{name}[{start}:{stop}{'?' * restless}]"
        self.variables = frozenset([self])

    @property
    def extent(self) -> int:
        return self.high + 1 - self.low

    @property
    def assumed_extent(self) -> int:
        return RESTLESS_EXTENT if self.restless else self.extent

    @property
    def index(self) -> "Index":
        return Index(((self, 1),), 0)

    def within(self, start: int, stop: int) -> "Var":
        return Var(self.name, stop, start, self.restless)

    def __repr__(self) -> str:
        return self.name


class Lookup(_Expression):
    """An index that comes from data, forced into 0..size-1."""

    __slots__ = ("value",)

    def __init__(self, value: Any, size: int) -> None:
        self.value, self.low, self.high = value, 0, size - 1
        self.key = f"lookup({value.number},{size})"
        self.variables = value.variables

    def __repr__(self) -> str:
        return f"%{self.value.number}"


class Bend(_Expression):
    """A function of an Index that is not linear: one of `BENDS`, with a constant argument."""

    __slots__ = ("argument", "inner", "kind")

    def __init__(self, kind: str, inner: "Index", argument: int) -> None:
        self.kind, self.inner, self.argument = kind, inner, argument
        self.low, self.high = map(int, self.bounds_for(inner.low, inner.high))
        self.key = f"{kind}({inner.key},{argument})"
        self.variables = inner.variables

    def bounds_for(self, low: Any, high: Any) -> Bounds:
        n = self.argument
        if self.kind == "div":
            return low // n, high // n
        if self.kind == "clamp":
            return np.minimum(np.maximum(low, 0), n), np.minimum(np.maximum(high, 0), n)
        if self.kind == "mod":
            wraps = low // n != high // n
            return np.where(wraps, 0, low % n), np.where(wraps, n - 1, high % n)
        return np.maximum(np.maximum(low, -high - n), 0), np.maximum(high, -low - n)

    def __repr__(self) -> str:
        return f"{self.kind}({self.inner}, {self.argument})"


Atom = Var | Lookup | Bend


class Index(_Expression):
    __slots__ = ("constant", "terms")

    def __init__(self, terms: tuple[tuple[Atom, int], ...], constant: int) -> None:
        self.terms, self.constant = terms, constant
        low = high = constant
        key, variables = "", NO_VARIABLES
        for atom, factor in terms:
            low += factor * (atom.low if factor > 0 else atom.high)
            high += factor * (atom.high if factor > 0 else atom.low)
            key += f"{factor}*{atom.key}+"
            variables |= atom.variables
        self.low, self.high, self.key, self.variables = low, high, f"{key}{constant}", variables

    def __add__(self, other: "Index | int") -> "Index":
        if isinstance(other, Index):
            return dot((self, other), (1, 1))
        return Index(self.terms, self.constant + other) if other else self

    def __mul__(self, factor: int) -> "Index":
        return self if factor == 1 else dot((self,), (factor,))

    def __rsub__(self, other: int) -> "Index":
        return dot((self,), (-1,), other)

    def __sub__(self, other: int) -> "Index":
        return self + -other

    def __floordiv__(self, n: int) -> "Index":
        quotient, rest = self._divided(n)
        if rest.high < n:
            return quotient
        if split := rest._with_small_part(n):
            unit, multiples, _ = split
            return quotient + multiples // (n // unit)
        if len(rest.terms) == 1 and rest.terms[0][1] == 1:
            atom = rest.terms[0][0]
            if isinstance(atom, Bend) and atom.kind == "div":
                return quotient + (atom.inner + rest.constant * atom.argument) // (
                    atom.argument * n
                )
        return quotient + of_atom(Bend("div", rest, n))

    def __mod__(self, n: int) -> "Index":
        unwrapped = [
            atom.inner if _is_mod(atom) and atom.argument * factor % n == 0 else of_atom(atom)  # type: ignore[union-attr]
            for atom, factor in self.terms
        ]
        _, rest = self._divided(n)
        if rest.high >= n:
            _, rest = dot(unwrapped, [factor for _, factor in self.terms], self.constant)._divided(
                n
            )
        if rest.high < n:
            return rest
        if split := rest._with_small_part(n):
            unit, multiples, small = split
            return multiples % (n // unit) * unit + small
        return of_atom(Bend("mod", rest, n))

    def clamp(self, high: int) -> "Index":
        """The nearest of 0..high."""
        if self.high <= 0 or self.low >= high or high == 0:
            return fixed(0 if self.high <= 0 else high)
        return self if self.low >= 0 and self.high <= high else of_atom(Bend("clamp", self, high))

    def mirror(self, gap: int) -> "Index":
        """Itself from 0 up, and `-self - gap` below: 1 repeats the edge, 0 does not."""
        if self.low >= 0:
            return self
        return -gap - self if self.high <= -gap else of_atom(Bend("mirror", self, gap))

    def _divided(self, n: int) -> tuple["Index", "Index"]:
        """(q, rest) with self == q * n + rest, and the least value of rest in 0..n-1."""
        rest = Index(tuple([term for term in self.terms if term[1] % n]), self.constant)
        quotient = tuple([(atom, factor // n) for atom, factor in self.terms if factor % n == 0])
        carry = rest.low // n
        return Index(quotient, carry), rest - carry * n

    def _with_small_part(self, n: int) -> tuple[int, "Index", "Index"] | None:
        """(unit, a, b) with self == a * unit + b, where 0 <= b < unit and unit divides n."""
        for unit in sorted({gcd(factor, n) for _, factor in self.terms} - {1}, reverse=True):
            multiples, small = self._divided(unit)
            if small.high < unit:
                return unit, multiples, small
        return None

    def recombined(self) -> "Index":
        """With each `n * (x // n) + x % n` turned back into `x`."""
        for atom, factor in self.terms:
            if isinstance(atom, Bend) and atom.kind == "mod":
                n, x = atom.argument, atom.inner
                joined = dot((self, of_atom(atom), x, x // n), (1, -factor, factor, -factor * n))
                if sum(1 for _ in joined.bends()) < sum(1 for _ in self.bends()) - 1:
                    return joined.recombined()
        return self

    def replace(self, leaf: Callable[[Var | Lookup], "Index | None"]) -> "Index":
        """With each Var or Lookup for which `leaf` returns an Index replaced by it."""
        parts, changed = [], False
        for atom, _ in self.terms:
            if isinstance(atom, Bend):
                inner = atom.inner.replace(leaf)
                new = None if inner is atom.inner else BENDS[atom.kind](inner, atom.argument)
            else:
                new = leaf(atom)
            changed = changed or new is not None
            parts.append(new or atom)
        return dot(parts, [f for _, f in self.terms], self.constant) if changed else self

    def substitute(self, mapping: Mapping[Var, "Index"]) -> "Index":
        if self.variables.isdisjoint(mapping):
            return self
        return self.replace(mapping.get)  # type: ignore[arg-type]

    def straightened(self, kinds: Container[str]) -> "Index":
        """What it is away from the borders of pads: these kinds of bend are taken as straight."""
        parts: list[Index | Atom] = []
        for atom, _ in self.terms:
            if not isinstance(atom, Bend) or atom.kind not in kinds:
                parts.append(atom)
            elif atom.kind == "mirror" and atom.inner.high < -atom.inner.low:
                parts.append(-atom.argument - atom.inner.straightened(kinds))
            else:
                parts.append(atom.inner.straightened(kinds))
        return dot(parts, [factor for _, factor in self.terms], self.constant)

    def bounds(self, ranges: Mapping[Var, Bounds]) -> Bounds:
        """The least and greatest value when some variables keep to narrower ranges."""
        low = high = self.constant
        for atom, factor in self.terms:
            if isinstance(atom, Bend):
                ends = atom.bounds_for(*atom.inner.bounds(ranges))
            else:
                ends = ranges.get(atom, (atom.low, atom.high))  # type: ignore[arg-type]
            low, high = low + factor * ends[factor < 0], high + factor * ends[factor > 0]
        return low, high

    def atoms(self) -> Iterator[Atom]:
        """All of them, also those inside others."""
        pending = [self]
        while pending:
            for atom, _ in pending.pop().terms:
                yield atom
                if isinstance(atom, Bend):
                    pending.append(atom.inner)

    def bends(self) -> Iterator[Bend]:
        return (atom for atom in self.atoms() if isinstance(atom, Bend))

    def lookups(self) -> list[Lookup]:
        if "lookup" not in self.key:
            return []
        return [atom for atom in self.atoms() if isinstance(atom, Lookup)]

    def factor_of(self, var: Var) -> int:
        return next((factor for atom, factor in self.terms if atom == var), 0)

    def stride(self, var: Var) -> int | None:
        """The step from one value of `var` to the next, if it is always the same."""
        if any(var in atom.variables and not isinstance(atom, Var) for atom, _ in self.terms):
            return None
        return self.factor_of(var)

    def __repr__(self) -> str:
        parts = [repr(atom) if factor == 1 else f"{factor}*{atom}" for atom, factor in self.terms]
        if self.constant or not parts:
            parts.append(str(self.constant))
        return " + ".join(parts).replace("+ -", "- ")


BENDS: dict[str, Callable[[Index, int], Index]] = {
    "div": Index.__floordiv__,
    "mod": Index.__mod__,
    "clamp": Index.clamp,
    "mirror": Index.mirror,
}


def _is_mod(atom: Atom) -> bool:
    return isinstance(atom, Bend) and atom.kind == "mod"


def fixed(value: int) -> Index:
    return Index((), value)


ZERO = fixed(0)


def whole(var: Var) -> tuple[Index, Index]:
    """The start and stop of a loop that covers its range."""
    return ZERO, fixed(var.extent)


def of_atom(atom: Atom) -> Index:
    return fixed(atom.low) if atom.low == atom.high else Index(((atom, 1),), 0)


def dot(parts: Iterable[Index | Atom], factors: Iterable[int], constant: int = 0) -> Index:
    """The constant plus the sum of each part times its factor."""
    total: dict[str, tuple[Atom, int]] = {}
    for part, scale in zip(parts, factors, strict=True):
        if isinstance(part, Index):
            constant += part.constant * scale
        for atom, factor in part.terms if isinstance(part, Index) else ((part, 1),):
            earlier = total[atom.key][1] if atom.key in total else 0
            total[atom.key] = (atom, earlier + factor * scale)
    return Index(tuple([total[key] for key in sorted(total) if total[key][1]]), constant)


def axes_of(
    shape: Iterable[int], prefix: str = "i", first: int = 0
) -> tuple[list[Var], list[Index]]:
    """A loop for each axis longer than one, and the Index of every axis."""
    loops: list[Var] = []
    indices = []
    for size in shape:
        if size != 1:
            loops.append(Var(f"{prefix}{first + len(loops)}", size))
        indices.append(ZERO if size == 1 else loops[-1].index)
    return loops, indices
