"""Integers that note what is done with them, so that it can be done again to other values.

    trace = Trace([0, 1, 7])
    n = trace.inputs[2]             acts as 7
    2 * n + 1,  1 / n               act as 15 and 0.14, and are steps of the trace
    n < 32                          True, and the trace holds only where that is so
    range(n)                        anything else pins it: the trace holds only for 7

Unlike a `Symbolic`, it suits code that was written for ints, with one exception. It hashes by
identity, which a memo can bear, but a set of sizes cannot.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

Binary = Callable[[Any, Any], Any]

_FIXED = 2  # the first inputs are always 0 and 1


class Trace:
    """Its inputs are 0, 1 and then others, and no two of them are equal, in any run."""

    def __init__(self, inputs: Sequence[int]) -> None:
        self._values: list[Any] = list(inputs)
        self._steps: list[tuple[int, Binary, int, int]] = []
        self._constants = {"0": 0, "1": 1}  # by their spelling, since 1.0 is not 1
        self._done: dict[tuple[Binary, int, int], Any] = {}
        self.inputs: list[Any] = [0, 1, *[Traced(self, p) for p in range(_FIXED, len(inputs))]]

    def place_of(self, x: "float | Traced") -> int:
        """Where each run has it."""
        if isinstance(x, Traced):
            return x.place
        place = self._constants.setdefault(repr(x), len(self._values))
        if place == len(self._values):
            self._values.append(x)
        return place

    def apply(self, function: Binary, a: int, b: int) -> Any:
        """To the values at two places. A truth value is returned as it is."""
        if (function, a, b) not in self._done:
            outcome, place = function(self._values[a], self._values[b]), len(self._values)
            if function is not operator.eq or (a != b and max(a, b) >= len(self.inputs)):
                self._values.append(outcome)
                self._steps.append((place, function, a, b))
            self._done[function, a, b] = outcome if type(outcome) is bool else Traced(self, place)
        return self._done[function, a, b]

    def pinned(self, place: int) -> Any:
        value = self._values[place]
        self.apply(operator.eq, place, self.place_of(value))
        return value

    def run(self, inputs: list[int]) -> list[Any] | None:
        """All the values for other inputs, unless a comparison comes out otherwise."""
        values = inputs + self._values[len(inputs) :]
        for place, function, a, b in self._steps:
            outcome = function(values[a], values[b])
            if outcome is not values[place]:
                if type(outcome) is bool:
                    return None
                values[place] = outcome
        return values


def _noted(function: Binary, is_swapped: bool = False) -> Binary:
    def method(self: "Traced", other: Any) -> Any:
        if type(other) not in (int, float, Traced):
            own = self.trace.pinned(self.place)
            return function(other, own) if is_swapped else function(own, other)
        a, b = self.place, self.trace.place_of(other)
        return self.trace.apply(function, *((b, a) if is_swapped else (a, b)))

    return method


class Traced:
    __slots__ = ("place", "trace")

    def __init__(self, trace: Trace, place: int) -> None:
        self.trace, self.place = trace, place

    __add__ = __radd__ = _noted(operator.add)
    __mul__ = __rmul__ = _noted(operator.mul)
    __sub__, __rsub__ = _noted(operator.sub), _noted(operator.sub, True)
    __floordiv__, __rfloordiv__ = _noted(operator.floordiv), _noted(operator.floordiv, True)
    __truediv__, __rtruediv__ = _noted(operator.truediv), _noted(operator.truediv, True)
    __mod__, __rmod__ = _noted(operator.mod), _noted(operator.mod, True)
    __lt__, __gt__ = _noted(operator.lt), _noted(operator.lt, True)
    __le__, __ge__ = _noted(operator.le), _noted(operator.le, True)
    __eq__ = _noted(operator.eq)  # type: ignore[assignment]
    __hash__ = object.__hash__

    def __neg__(self) -> Any:
        return self * -1

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def __bool__(self) -> bool:
        return self != 0

    def __index__(self) -> int:
        return self.trace.pinned(self.place)

    def __float__(self) -> float:
        return float(self.trace.pinned(self.place))

    def __int__(self) -> int:
        return int(self.trace.pinned(self.place))
