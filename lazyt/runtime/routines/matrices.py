"""Elimination on batches of matrices, which have rows and columns. Only small ones may be complex.

NumPy's LAPACK takes two to six times as long, whether on many small matrices or on one large one.
"""

from collections.abc import Iterator
from functools import partial
from math import prod

import numpy as np

from lazyt.codegen.routines import LANES, ROWS, SPARE, STEP, WIDTH
from lazyt.runtime.execution.memory import allocate
from lazyt.runtime.execution.plan import Native
from lazyt.runtime.routines import numpy_lapack
from lazyt.runtime.routines.launching import Routine, number_of, run, tiling

LARGEST_SMALL = 16  # rows or columns: up to here, each lane has a matrix of its own
_STRIP_BYTES = 1 << 22  # of the matrices that are eliminated together


def _numbers(a: np.ndarray) -> tuple[str, bool]:
    """The type of their parts, and whether they are complex."""
    return number_of(a.real), a.dtype.kind == "c"


def _in_lanes(routine: Routine, a: np.ndarray, columns: int, *others: np.ndarray | int) -> None:
    size = a.shape[-1]
    count, elements = prod(a.shape[:-2]), size * (size + columns)
    over = tiling(count, count * elements * (size + 4), LANES)
    run(routine, over, size, a, *others, scratch=8 * LANES * elements)


class _Strips:
    """A batch of matrices, with room for `columns` right sides."""

    def __init__(self, a: np.ndarray, columns: int = 0) -> None:
        self.a, self.size = a, a.shape[-1]
        self.own = range(-(-self.size // WIDTH))
        self.sides = range(len(self.own), len(self.own) - (-columns // WIDTH))
        shape = len(a), self.sides.stop, -(-self.size // ROWS) * ROWS, WIDTH
        self.elements = allocate(prod(shape) * a.itemsize).array(shape, a.dtype)
        self.swaps = np.empty((len(a), self.size), np.int64)

    def run(self, routine: Routine, strips: range, *arguments: np.ndarray | int) -> None:
        write, *options = routine
        items = len(self.a) * len(strips)
        over = tiling(items, 4 * items * self.size * WIDTH)
        first = self.size, self.elements, self.sides.stop, strips.start, len(strips)
        scratch = WIDTH * (self.size + SPARE) * self.a.itemsize
        run((write, number_of(self.a), *options), over, *first, *arguments, scratch=scratch)

    def load(self, is_symmetric: bool = False) -> None:
        self.run(("large_matrices.load_matrices", is_symmetric), self.own, self.a)

    def eliminate(self, is_symmetric: bool = False) -> None:
        self.load(is_symmetric)
        for first in range(len(self.own) + bool(self.sides)):
            strips = range(first, self.sides.stop if first else 1)
            self.run(("large_matrices.advance", is_symmetric), strips, self.swaps)


def _in_strips(columns: int, *batches: np.ndarray) -> Iterator[tuple[_Strips, list[np.ndarray]]]:
    """A few matrices of the first batch at a time, and what belongs to them in the others."""
    a, *others = [each.reshape(-1, *each.shape[-2:]) for each in batches]
    size = a.shape[-1]
    step = max(_STRIP_BYTES // ((size + ROWS) * (size + columns + WIDTH) * a.itemsize), 1)
    for start in range(0, len(a), step):
        part = slice(start, start + step)
        yield _Strips(a[part], columns), [each[part] for each in others]


def _pivots(a: np.ndarray) -> np.ndarray:
    """Along a new first axis, wide numbers whose product is the determinant."""
    size = a.shape[-1]
    pivots = np.empty((size, *a.shape[:-2]), np.result_type(a, float))
    if size <= LARGEST_SMALL:
        _in_lanes(("small_matrices.pivots", *_numbers(a)), a, 0, pivots, pivots.size // size)
        return pivots
    k = np.arange(size)
    for strips, [part] in _in_strips(0, a, pivots.reshape(size, 1, -1).T):
        strips.eliminate()
        diagonal = strips.elements[:, k // WIDTH, k, k % WIDTH]
        part[:, 0] = np.where(strips.swaps == k, diagonal, -diagonal)
    return pivots


def _determinants(a: np.ndarray, result: np.ndarray) -> None:
    with np.errstate(all="ignore"):
        result[...] = _pivots(a).prod(0) + 0.0  # never a negative zero


def _log_determinants(a: np.ndarray, signs: np.ndarray, logarithms: np.ndarray) -> None:
    pivots = _pivots(a)
    with np.errstate(all="ignore"):
        signs[...], logarithms[...] = np.sign(pivots).prod(0) + 0.0, np.log(abs(pivots)).sum(0)


def _solve(a: np.ndarray, *sides_and_result: np.ndarray, is_upper: bool = False) -> None:
    """With no right sides, it inverts. An upper triangle may be singular, as in torch."""
    *sides, result = sides_and_result
    columns = result.shape[-2]
    if max(result.shape[-2:]) <= LARGEST_SMALL:
        routine = "small_matrices.solution", *_numbers(a), not sides, is_upper
        return _in_lanes(routine, a, columns, columns, result, *sides)
    for strips, [part, *given] in _in_strips(columns, a, result, *sides):
        strips.run(("large_matrices.load_sides", not sides), strips.sides, columns, *given)
        if is_upper:
            strips.load()
        else:
            strips.eliminate()
        strips.run(("large_matrices.substitute", not is_upper), strips.sides, columns, part)


def _substitute(a: np.ndarray, sides: np.ndarray, result: np.ndarray, *form: bool) -> None:
    size, items = a.shape[-1], prod(sides.shape[:-1])
    assert size >= STEP
    routine = "triangles.substitute", number_of(a), *form
    over = tiling(items, items * size * size // 4)
    run(routine, over, size, a, sides.shape[-2], result, sides)


def _substituted(
    a: np.ndarray, sides: np.ndarray, is_upper: bool, is_unit: bool, is_turned: bool
) -> np.ndarray:
    a, order = a.mT if is_turned else a, slice(None, None, 1 if is_upper else -1)
    a = np.where(np.eye(a.shape[-1]) * is_unit, 1, a)
    return numpy_lapack.transposed_substitutions(a[..., order, order], sides[..., order])[
        ..., order
    ]


def _cholesky(a: np.ndarray, result: np.ndarray) -> None:
    if a.shape[-1] <= LARGEST_SMALL:
        return _in_lanes(("small_matrices.cholesky", number_of(a)), a, 0, result)
    for strips, [part] in _in_strips(0, a, result):
        strips.eliminate(is_symmetric=True)
        strips.run(("large_matrices.store_roots",), strips.own, part)


DETERMINANTS = Native(_determinants, numpy_lapack.determinants)
LOG_DETERMINANTS = Native(_log_determinants, numpy_lapack.log_determinants)
TRANSPOSED_INVERSES = Native(_solve, numpy_lapack.transposed_inverses)
TRANSPOSED_SOLUTIONS = Native(_solve, numpy_lapack.transposed_solutions)  # equal batches
TRANSPOSED_SUBSTITUTIONS = Native(
    partial(_solve, is_upper=True), numpy_lapack.transposed_substitutions
)
FEW_SUBSTITUTIONS = Native(_substitute, _substituted)  # in large triangles of any form
TRANSPOSED_CHOLESKY = Native(_cholesky, numpy_lapack.transposed_cholesky)
