"""Recipes for sizes that are new, without working them out again.

Once a kind of call has met a few sizes, it is worked out on `Traced` integers. The trace then turns
other sizes and strides into the numbers of the same steps.
"""

from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from lazyt.core.layout import Layout
from lazyt.ir.graph import MEMO_SIZE, build
from lazyt.ir.graph.recipe import Recipe
from lazyt.ir.traced import Trace, Traced

MISSES_TO_EARN = 3  # twice as many for each further trace, since those may all be pinned
_MOST_TRACES = 8

Notes = TypeVar("Notes")  # what else was found, which holds for any size with the same trace
WorkOut = Callable[[Sequence[Any]], tuple[Recipe, Notes]]


class _General(NamedTuple):
    trace: Trace
    places: list[int]  # of the recipe's numbers, among the trace's values
    constants: list[tuple[int, int]]  # which of its constants follow from sizes, and their places
    recipe: Recipe
    notes: Any

    def at(self, values: list[int]) -> Recipe:
        recipe = self.recipe.with_numbers(map(values.__getitem__, self.places))
        for which, place in self.constants:
            recipe.constants[which] = build.const(values[place], recipe.constants[which].dtype)
        return recipe


class _Kind:
    """Calls that differ only in sizes and strides, with the same of those equal, or 0, or 1."""

    def __init__(self) -> None:
        self.generals: list[_General] = []
        self.misses, self.price = 0, MISSES_TO_EARN


class AnySize(Generic[Notes]):
    def __init__(self) -> None:
        self._kinds: dict[tuple[Any, ...], _Kind] = {}

    def find(self, given: Sequence[Any], work_out: WorkOut[Notes]) -> tuple[Recipe, Notes]:
        """`work_out(given)`, which must depend on nothing but those Layouts and settings."""
        key, numbers = list[Any](), [0, 1]
        for each in given:
            if type(each) is Layout:
                key += each.dtype, each.conj, len(each.shape)
                numbers += each.shape + each.strides
            else:
                key += type(each), each
        inputs = [*dict.fromkeys(numbers)]
        pattern = (*key, *map(inputs.index, numbers))
        if not (kind := self._kinds.get(pattern)):
            if len(self._kinds) >= MEMO_SIZE:
                self._kinds.clear()
            kind = self._kinds[pattern] = _Kind()
        for known in kind.generals:
            if values := known.trace.run(inputs):
                return known.at(values), known.notes
        found = work_out(given)
        kind.misses += 1
        if kind.misses >= kind.price:
            kind.misses, kind.price = 0, 2 * kind.price
            if general := _traced(given, inputs, work_out, *found):
                kind.generals = [general, *kind.generals][:_MOST_TRACES]
        return found


def _traced(
    given: Sequence[Any], inputs: list[int], work_out: WorkOut[Any], recipe: Recipe, notes: Any
) -> _General | None:
    """None if the work needs true ints, which costs only speed."""
    trace = Trace(inputs)
    traced = dict(zip(inputs, trace.inputs, strict=True)).__getitem__

    def opened(x: Layout) -> Layout:
        return Layout(tuple(map(traced, x.shape)), tuple(map(traced, x.strides)), x.dtype, x.conj)

    try:
        twin, _ = work_out([opened(each) if type(each) is Layout else each for each in given])
    except (TypeError, AttributeError):
        return None
    if [(op.form, x) for op, x in twin.steps] != [(op.form, x) for op, x in recipe.steps]:
        return None
    places = [trace.place_of(number) for op, _ in twin.steps for number in op.numbers]
    scalars = enumerate([node.data for node in twin.constants])
    constants = [(which, x.place) for which, x in scalars if type(x) is Traced]
    return _General(trace, places, constants, recipe, notes)
