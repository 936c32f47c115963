"""Gaussian elimination with partial pivoting, on a matrix in each lane.

It computes in float64, in scratch memory, where each row goes on with its right sides. Sizes are
arguments, so one compile serves them all. An item is one matrix of a batch.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from lazyt.codegen.routines import LANES
from lazyt.codegen.routines.writing import Array, Cell, Code
from lazyt.codegen.value import Value, at_most, sqrt, where


def pivots(code: Code, element: str) -> None:
    """(size, matrices, result, how many matrices). Row k of the result has their pivots k.

    The first pivot bears the sign of the swaps, so that the product is the determinant.
    """
    size, matrices = code.argument(), code.array(element)
    result, count, rows = code.array("double"), code.argument(), _Rows(code, size, size)
    with rows.batches(matrices) as items:
        sign, first = rows.eliminate(), code.number(0)
        rows[first, first] *= sign
        with code.each(0, size) as k:
            _store(result + k * count, items, rows[k, k])


def cholesky(code: Code, element: str) -> None:
    """(size, matrices, transposed result). It reads the lower triangles."""
    size, matrices, result = code.argument(), code.array(element), code.array(element)
    rows = _Rows(code, size, size)
    with rows.batches(matrices) as items, code.each(0, size) as k:
        root, starts = sqrt(rows[k, k]), [item * (size * size) for item in items]
        code.fail_if(~(root > 0))
        with code.each(k + 1, size) as i:
            rows[i, k] = rows[k, i] = rows[i, k] / root
            with code.each(k + 1, i + 1) as j:
                rows[i, j] -= rows[i, k] * rows[k, j]
        rows[k, k] = root
        with code.each(0, size) as i:
            _store(result + (k * size + i), starts, where(i < k, 0, rows[k, i]))


def solution(code: Code, element: str, inverts: bool, is_upper: bool) -> None:
    """(size, matrices, columns, result, right sides). The last two are transposed.

    If it `inverts`, the right sides are the identity, and no argument.
    """
    size, matrices, columns = code.argument(), code.array(element), code.argument()
    result, sides = code.array(element), None if inverts else code.array(element)
    rows = _Rows(code, size, size + columns)
    with rows.batches(matrices) as items:
        starts = [item * (size * columns) for item in items]
        with code.each(0, columns) as j, code.each(0, size) as i:
            if sides is None:
                rows[i, size + j] = where(i.equals(j), rows.number(1), rows.number(0))
            else:
                rows[i, size + j] = _load(sides + (j * size + i), starts)
        if not is_upper:
            rows.eliminate()
        rows.substitute(refuses_zeros=not is_upper)
        with code.each(0, columns) as j, code.each(0, size) as i:
            _store(result + (j * size + i), starts, rows[i, size + j])


class _Rows:
    """`size` rows of `width` vectors."""

    def __init__(self, code: Code, size: Value, width: Value) -> None:
        self.code, self.size, self.width = code, size, width

    def _at(self, row: Value, column: Value) -> Array:
        return self.code.scratch("double") + row * self.width * LANES + column * LANES

    def __getitem__(self, place: tuple[Value, Value]) -> Value:
        return self._at(*place).vector(LANES)

    def __setitem__(self, place: tuple[Value, Value], value: Value) -> None:
        self._at(*place)[0] = value

    def number(self, value: float) -> Value:
        return self.code.number(value, "double", LANES)

    @contextmanager
    def batches(self, matrices: Array) -> Iterator[list[Value]]:
        """Load a matrix into each lane, and give their items. Spare lanes do the last one again."""
        code, size = self.code, self.size
        with code.each(code.start, code.stop, step=LANES) as first:
            items = [at_most(first + lane, code.stop - 1) for lane in range(LANES)]
            starts = [item * (size * size) for item in items]
            with code.each(0, size) as i, code.each(0, size) as j:
                self[i, j] = _load(matrices + (i * size + j), starts)
            yield items

    def eliminate(self) -> Value:
        """Leave an upper triangle, and give the sign of the swaps. What is below it is stale."""
        code, sign = self.code, Cell(self.number(1))
        with code.each(0, self.size, sign) as k:
            with code.each(k + 1, self.size, sign) as i:
                swaps = abs(self[i, k]) > abs(self[k, k])
                sign.now = where(swaps, -sign.now, sign.now)
                with code.each(k, self.width) as j:
                    top, other = self[k, j], self[i, j]
                    self[k, j], self[i, j] = where(swaps, other, top), where(swaps, top, other)
            pivot = where(self[k, k].equals(0), 1, self[k, k])  # then the whole column is zero
            with code.each(k + 1, self.size) as i:
                self._subtract(i, self[i, k] / pivot, k, start=k + 1)
        return sign.now

    def substitute(self, refuses_zeros: bool) -> None:
        """Turn the right sides into the solutions."""
        code = self.code
        with code.each(0, self.size) as done:
            k = self.size - 1 - done
            pivot = self[k, k]
            if refuses_zeros:
                code.fail_if(pivot.equals(0))
            with code.each(self.size, self.width) as j:
                self[k, j] /= pivot
            with code.each(0, k) as i:
                self._subtract(i, self[i, k], k, start=self.size)

    def _subtract(self, row: Value, factor: Value, other: Value, start: Value) -> None:
        with self.code.each(start, self.width) as j:
            self[row, j] -= factor * self[other, j]


def _load(array: Array, places: list[Value]) -> Value:
    code = array.code
    lanes = code.vector([array[place].register for place in places])
    return Value(code, lanes).convert("fpext", "double")


def _store(array: Array, places: list[Value], value: Value) -> None:
    code, narrow = array.code, value.convert("fptrunc", array.element)
    for lane, place in enumerate(places):
        array[place] = Value(code, code.lane(narrow.register, lane))
