"""Guessing from a few samples which of a structure's numbers vary, and how they hang together.

    (7, 9, 256, 63), (12, 14, 256, 168)      =>      n, n + 2, 256, n * (n + 2)

A wrong guess does no harm: the plan checks it before each run, and one more sample corrects it.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, combinations_with_replacement, permutations
from math import prod
from typing import Any, NamedTuple

from lazyt.ir import graph
from lazyt.runtime.planning.recording import Numbers, Structure

OFFSETS = ("offset", "starts", "byte_offset")  # they stay open in a tuned plan
# Passes treat 0 and 1 specially here, so such a value is never left open.
SPECIAL_BELOW_TWO = ("shape", "strides", "steps", "step", "dilation")
_MOST_FACTORS, _MOST_RELATED = 3, 16
_SMALL_SHARE = 8
_IN_MEMORY = (graph.Buffer, graph.Update, graph.Scatter, graph.Blank)


class Relation(NamedTuple):
    """`scale * prod(factors) + sum(addends) + constant`, of the numbers at those places."""

    scale: int
    factors: tuple[int, ...]
    addends: tuple[int, ...] = ()
    constant: int = 0


# For each of a structure's numbers: its fixed value, its Relation to others, or None if it is free.
Fit = tuple[int | Relation | None, ...]
Column = tuple[int, ...]  # one number in each sample


def exact(numbers: Numbers) -> tuple[int, ...]:
    return tuple(chain.from_iterable(numbers))


def with_sizes_fixed(structure: Structure, fit: Fit, numbers: Numbers) -> Fit:
    rules = zip(structure.fields, fit, exact(numbers), strict=True)
    return tuple([rule if field in OFFSETS else value for field, rule, value in rules])


def fitted_to_one(structure: Structure, numbers: Numbers) -> Fit:
    return fitted(structure, [numbers]) if _small_parts(structure, numbers) else exact(numbers)


def fitted(structure: Structure, samples: Sequence[Numbers]) -> Fit:
    """It holds for the last sample, and for all those with a 0 or a 1 in the same places."""
    fields, rows = structure.fields, list(dict.fromkeys(map(exact, samples[::-1])))
    special = [place for place, field in enumerate(fields) if field in SPECIAL_BELOW_TWO]
    patterns = [[max(-2, min(row[place], 2)) for place in special] for row in rows]
    alike = [row for row, pattern in zip(rows, patterns, strict=True) if pattern == patterns[0]]
    columns = list(zip(*alike, strict=True))
    fit: list[Any] = list(rows[0])
    bases, parts = _bases(structure), _small_parts(structure, samples[-1])
    varying = [p for p, column in enumerate(columns) if len(set(column)) > 1 or p in parts]
    sizes: dict[Column, int] = {}
    offsets: dict[Any, int] = {}
    for place in sorted(varying, key=lambda place: sum(map(abs, columns[place]))):
        column = columns[place]
        if fields[place] in OFFSETS:  # neighbours in one tensor move together
            moves = bases[place], tuple([value - column[0] for value in column])
            first = offsets.setdefault(moves, place)
            shift = column[0] - columns[first][0]
            fit[place] = None if first == place else Relation(1, (first,), (), shift)
        elif column in sizes:
            fit[place] = Relation(1, (sizes[column],))
        else:
            fit[place] = _relation(column, list(sizes.values())[-_MOST_RELATED:], columns)
            sizes[column] = place
    return tuple(fit)


def _bases(structure: Structure) -> list[int]:
    """For each number, the position of the tensor that its node takes elements of."""
    bases = []
    for node in structure.nodes:
        base = node.inputs[0] if node.inputs else node
        while isinstance(base.op, graph.Update):
            base = base.inputs[0]
        bases += [base.data] * len(node.op.numbers)
    return bases


def _small_parts(structure: Structure, numbers: Numbers) -> set[int]:
    """The places of the offsets of rows and the like. Those nearly always move sooner or later."""
    found = set()
    for node, stop in zip(structure.nodes, accumulate(map(len, numbers)), strict=True):
        if isinstance(node.op, graph.Strided | graph.Update):
            part = node.inputs[1] if isinstance(node.op, graph.Update) else node
            own, whole = (prod(numbers[x.data][: len(x.shape)]) for x in (part, node.inputs[0]))
            if type(node.inputs[0].op) in _IN_MEMORY and 0 < _SMALL_SHARE * own <= whole:
                found.add(stop - 1)
    return found


def _relation(column: Column, known: list[int], columns: list[Column]) -> Relation | None:
    for guess, may_scale, may_shift in _guesses(known, len(column)):
        rest = [y - sum(columns[p][k] for p in guess.addends) for k, y in enumerate(column)]
        terms = [prod(columns[p][k] for p in guess.factors) for k in range(len(column))]
        other = next((k for k, term in enumerate(terms) if term != terms[0]), None)
        if other is None:
            continue
        slope = (rest[other] - rest[0]) // (terms[other] - terms[0])
        scale = slope if may_scale else guess.scale
        constant = rest[0] - scale * terms[0] if may_shift else 0
        if all(scale * x + constant == y for x, y in zip(terms, rest, strict=True)):
            return guess._replace(scale=scale, constant=constant)
    return None


def _guesses(known: list[int], samples: int) -> Iterator[tuple[Relation, bool, bool]]:
    """The likeliest first, each with whether its scale and its constant may be chosen."""
    for place in known:
        yield Relation(1, (place,)), False, True
        yield Relation(1, (place,)), True, False
        yield Relation(-1, (place,)), False, True
    for count in range(2, _MOST_FACTORS + 1):
        for factors in combinations_with_replacement(known, count):
            yield Relation(1, factors), True, False
    for first, second in permutations(known, 2):
        for sign in (1, -1):
            yield Relation(sign, (first,), (second,)), False, samples > 2
    if samples > 2:  # a line goes through any two
        for place in known:
            yield Relation(1, (place,)), True, True
