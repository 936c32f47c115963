"""Einstein summation, as a chain of pairwise contractions.

A label is a small integer: 0 to 51 for the letters A-Z and a-z, and -1, -2, ... for the
dimensions under an ellipsis, counted from the right, as they broadcast.
"""

from collections import Counter
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase
from typing import Any, NamedTuple

import numpy as np

from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.graph import MEMO_SIZE, Node, Shape, build
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.promotion import result_type
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.machinery.reducing import widened
from lazyt.ops.products import contract_by_label

LETTERS = ascii_uppercase + ascii_lowercase
MOST_OPERANDS_FOR_OPTIMAL_ORDER = 5

Labels = tuple[int, ...]


class Term(NamedTuple):
    value: Node
    labels: Labels


@op(method=False)
def einsum(equation: Any, *operands: Any) -> Tensor:
    """Sums of products, written as "ij,jk->ik" or as tensors each followed by a list of ints."""
    if isinstance(equation, Tensor):
        equation, operands = _from_sublists((equation, *operands))
    elif len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = tuple(operands[0])
    if not isinstance(equation, str) or not all(isinstance(x, Tensor) for x in operands):
        raise TypeError("einsum(): expected an equation and then tensors")
    if not operands:
        raise ValueError("einsum(): must be given at least one operand")
    inputs, output = _parse(equation, tuple([x._layout.shape for x in operands]))
    distinct = [_take_diagonals(x, labels) for x, labels in zip(operands, inputs, strict=True)]
    if len(distinct) == 1:
        return _rearrange(*distinct[0], output)
    if len(distinct) == 2:
        (a, a_labels), (b, b_labels) = distinct
        return wrap(_product_of_two(a, b, a_labels, b_labels, output))
    return wrap(_product(distinct, output))


@recipe(tensors=2)
def _product_of_two(a: Tensor, b: Tensor, first: Labels, second: Labels, output: Labels) -> Node:
    return _product([(a, first), (b, second)], output)


def _product(distinct: list[tuple[Tensor, Labels]], output: Labels) -> Node:
    dtype = result_type(*[x for x, _ in distinct])
    uses = Counter([*output, *(label for _, labels in distinct for label in labels)])
    axes = [axis for x, labels in distinct for axis in zip(labels, x.shape, strict=True)]
    has_plain_sum = any(uses[label] == 1 and size != 1 for label, size in axes)
    if dtype.kind in "bui" and has_plain_sum:  # which widens integers
        dtype = dtypes.int64
    terms = [_without_unit_axes(widened(x, dtype), labels, output) for x, labels in distinct]
    for step in _order(tuple([(term.labels, term.value.shape) for term in terms]), output):
        joined, *waiting = [terms.pop(i) for i in sorted(step, reverse=True)][::-1]
        while waiting:
            other = waiting.pop(0)
            joined = _join(joined, other, [term.labels for term in terms + waiting], output)
        terms.append(joined)
    return build.cast(terms[0].value, dtype)


def _from_sublists(arguments: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
    def spell(sublist: Any) -> str:
        for item in sublist:
            if item is not Ellipsis and item not in range(len(LETTERS)):
                raise ValueError(f"einsum(): subscript {item!r} is not in the range [0, 52)")
        return "".join("..." if item is Ellipsis else LETTERS[item] for item in sublist)

    inputs = ",".join(map(spell, arguments[1::2]))
    if len(arguments) % 2:
        return f"{inputs}->{spell(arguments[-1])}", arguments[:-1:2]
    return inputs, arguments[::2]


@lru_cache(maxsize=MEMO_SIZE)
def _parse(equation: str, shapes: tuple[Shape, ...]) -> tuple[list[Labels], Labels]:
    """The labels of each operand's dimensions, and of the result's."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    subscripts = left.split(",")
    if len(subscripts) != len(shapes):
        raise RuntimeError(
            f"einsum(): {equation!r} names {len(subscripts)} operands, but got {len(shapes)}"
        )
    inputs = []
    for subscript, shape in zip(subscripts, shapes, strict=True):
        inputs.append(_labels(subscript, len(shape) - len(subscript.replace("...", ""))))
        if len(inputs[-1]) != len(shape):
            raise RuntimeError(f"einsum(): subscripts {subscript!r} don't fit size {list(shape)}")
    _check_sizes(inputs, shapes)
    uses = Counter(label for labels in inputs for label in labels)
    if not arrow:
        return inputs, tuple(sorted(label for label in uses if label < 0 or uses[label] == 1))
    output = _labels(right, sum(label < 0 for label in uses))
    for label in output:
        if label not in uses or output.count(label) > 1:
            problem = "more than once in the output" if label in uses else "in no operand"
            raise RuntimeError(f"einsum(): output subscript {LETTERS[label]} appears {problem}")
    return inputs, output


def _labels(subscript: str, ellipsis_rank: int) -> Labels:
    before, ellipsis, after = subscript.partition("...")
    for letter in before + after:
        if letter not in LETTERS:
            raise RuntimeError(
                f"einsum(): invalid subscript {letter!r} in {subscript!r}, "
                "which may hold only letters and one ellipsis"
            )
    hidden = range(-ellipsis_rank, 0) if ellipsis else ()
    return (*map(LETTERS.index, before), *hidden, *map(LETTERS.index, after))


def _check_sizes(inputs: list[Labels], shapes: tuple[Shape, ...]) -> None:
    """A label's sizes must be equal within an operand, and broadcast between operands."""
    sizes: dict[int, int] = {}
    for number, (labels, shape) in enumerate(zip(inputs, shapes, strict=True)):
        for label, size in zip(labels, shape, strict=True):
            own = shape[labels.index(label)]
            known = own if own != size or size == 1 else sizes.setdefault(label, size)
            if known != size:
                raise RuntimeError(
                    f"einsum(): subscript {LETTERS[label] if label >= 0 else '...'} has size "
                    f"{size} in operand {number}, but had size {known} before"
                )


def _take_diagonals(x: Tensor, labels: Labels) -> tuple[Tensor, Labels]:
    """A view of `x` in which no label repeats."""
    for label in labels:
        while labels.count(label) > 1:
            first = labels.index(label)
            pair = (first, labels.index(label, first + 1))
            x, labels = x.diagonal(0, *pair), (*build.without(labels, pair), label)
    return x, labels


def _rearrange(x: Tensor, labels: Labels, output: Labels) -> Tensor:
    """The einsum of one operand, which is a view of it if nothing is summed."""
    summed = [label for label in labels if label not in output]
    x = x.permute([labels.index(label) for label in (*output, *summed)])
    return x.sum(list(range(len(output), x.ndim))) if summed else x


def _without_unit_axes(x: Node, labels: Labels, output: Labels) -> Term:
    """Drops summed axes of size 1, so that the other operands' can be summed on their own."""
    units = tuple([i for i, label in enumerate(labels) if x.shape[i] == 1 and label not in output])
    return Term(build.reshape(x, build.without(x.shape, units)), build.without(labels, units))


@lru_cache(maxsize=MEMO_SIZE)
def _order(terms: tuple[tuple[Labels, Shape], ...], output: Labels) -> list[tuple[int, ...]]:
    """Which terms to join at each step. The result of a step goes to the end of the list."""
    used = sorted({label for labels, _ in terms for label in labels})
    if len(terms) == 2 or len(used) > len(LETTERS):
        return [tuple(range(len(terms)))]
    arguments: list[Any] = []
    for labels, shape in terms:
        arguments += [np.broadcast_to(0, shape), [used.index(label) for label in labels]]
    search = "optimal" if len(terms) <= MOST_OPERANDS_FOR_OPTIMAL_ORDER else "greedy"
    result = [used.index(label) for label in output]
    return np.einsum_path(*arguments, result, optimize=(search, 1 << 62))[0][1:]


def _join(a: Term, b: Term, remaining: list[Labels], output: Labels) -> Term:
    """The product of two terms, summed over each label that nothing later needs."""
    needed = set(output).union(*remaining)
    a, b = _sum_others(a, needed.union(b.labels)), _sum_others(b, needed.union(a.labels))
    shared = [label for label in a.labels if label in b.labels]
    present = dict.fromkeys([*shared, *a.labels, *b.labels])
    kept = tuple([label for label in present if label in needed]) if remaining else output
    summed = [label for label in shared if label not in needed]
    return Term(contract_by_label(*a, *b, kept, summed), kept)


def _sum_others(term: Term, needed: set[int]) -> Term:
    axes = tuple([axis for axis, label in enumerate(term.labels) if label not in needed])
    if not axes:
        return term
    return Term(build.reduce("add", term.value, axes), build.without(term.labels, axes))
