"""Gaussian elimination with partial pivoting, on a matrix in each lane.

It computes in float64, in scratch memory, where each row goes on with its right sides. Sizes are
arguments, so one compile serves them all. An item is one matrix of a batch. A complex matrix takes
two lanes, and `element` is then that of its parts.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from lazyt.codegen.builder import constants
from lazyt.codegen.routines import LANES
from lazyt.codegen.routines.writing import Array, Cell, Code, picked
from lazyt.codegen.value import Value, at_least, at_most, sqrt, where


def pivots(code: Code, element: str, is_complex: bool) -> None:
    """(size, matrices, result, how many matrices). Row k of the result has their pivots k.

    The first pivot bears the sign of the swaps, so that the product is the determinant.
    """
    size, matrices = code.argument(), code.array(element)
    result, count = code.array("double"), code.argument()
    rows = (_ComplexRows if is_complex else _Rows)(code, size, size)
    with rows.batches(matrices) as items:
        sign, first = rows.eliminate(), code.number(0)
        rows[first, first] *= sign
        with code.each(0, size) as k:
            rows.store(result, k * count, items, rows[k, k])


def cholesky(code: Code, element: str) -> None:
    """(size, matrices, transposed result). It reads the lower triangles, which are real."""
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
            rows.store(result, k * size + i, starts, where(i < k, 0, rows[k, i]))


def solution(code: Code, element: str, is_complex: bool, inverts: bool, is_upper: bool) -> None:
    """(size, matrices, columns, result, right sides). The last two are transposed.

    If it `inverts`, the right sides are the identity, and no argument.
    """
    size, matrices, columns = code.argument(), code.array(element), code.argument()
    result, sides = code.array(element), None if inverts else code.array(element)
    rows = (_ComplexRows if is_complex else _Rows)(code, size, size + columns)
    with rows.batches(matrices) as items:
        starts = [item * (size * columns) for item in items]
        with code.each(0, columns) as j, code.each(0, size) as i:
            if sides is None:
                rows[i, size + j] = where(i.equals(j), rows.one(), 0)
            else:
                rows[i, size + j] = rows.load(sides, j * size + i, starts)
        if not is_upper:
            rows.eliminate()
        rows.substitute(refuses_zeros=not is_upper)
        with code.each(0, columns) as j, code.each(0, size) as i:
            rows.store(result, j * size + i, starts, rows[i, size + j])


class _Rows:
    """`size` rows of `width` vectors."""

    parts = 1  # lanes for each number

    def __init__(self, code: Code, size: Value, width: Value) -> None:
        self.code, self.size, self.width = code, size, width

    def _at(self, row: Value, column: Value) -> Array:
        return self.code.scratch("double") + row * self.width * LANES + column * LANES

    def __getitem__(self, place: tuple[Value, Value]) -> Value:
        return self._at(*place).vector(LANES)

    def __setitem__(self, place: tuple[Value, Value], value: Value) -> None:
        self._at(*place)[0] = value

    def _places(self, array: Array, offset: Value, starts: list[Value]) -> list[Array]:
        moved = array + offset * self.parts
        return [moved + start * self.parts + k for start in starts for k in range(self.parts)]

    def load(self, array: Array, offset: Value, starts: list[Value]) -> Value:
        lanes = [place[0].register for place in self._places(array, offset, starts)]
        return Value(self.code, self.code.vector(lanes)).convert("fpext", "double")

    def store(self, array: Array, offset: Value, starts: list[Value], value: Value) -> None:
        narrow = value.convert("fptrunc", array.element)
        for lane, place in enumerate(self._places(array, offset, starts)):
            place[0] = picked(narrow, [lane])

    def one(self) -> Value:
        return Value(self.code, constants([1, 0][: self.parts] * (LANES // self.parts), "double"))

    def magnitude(self, x: Value) -> Value:
        return abs(x)

    def product(self, x: Value, y: Value) -> Value:
        return x * y

    def quotient(self, x: Value, y: Value) -> Value:
        return x / y

    @contextmanager
    def batches(self, matrices: Array) -> Iterator[list[Value]]:
        """Load a matrix into each lane, and give their items. Spare lanes do the last one again."""
        code, size, count = self.code, self.size, LANES // self.parts
        with code.each(code.start, code.stop, step=count) as first:
            items = [at_most(first + lane, code.stop - 1) for lane in range(count)]
            starts = [item * (size * size) for item in items]
            with code.each(0, size) as i, code.each(0, size) as j:
                self[i, j] = self.load(matrices, i * size + j, starts)
            yield items

    def eliminate(self) -> Value:
        """Leave an upper triangle, and give the sign of the swaps. What is below it is stale."""
        code, sign = self.code, Cell(self.code.number(1, "double", LANES))
        with code.each(0, self.size, sign) as k:
            with code.each(k + 1, self.size, sign) as i:
                swaps = self.magnitude(self[i, k]) > self.magnitude(self[k, k])
                sign.now = where(swaps, -sign.now, sign.now)
                with code.each(k, self.width) as j:
                    top, other = self[k, j], self[i, j]
                    self[k, j], self[i, j] = where(swaps, other, top), where(swaps, top, other)
            is_zero = self.magnitude(self[k, k]).equals(0)  # then so is the whole column
            pivot = where(is_zero, 1, self[k, k])
            with code.each(k + 1, self.size) as i:
                self._subtract(i, self.quotient(self[i, k], pivot), k, start=k + 1)
        return sign.now

    def substitute(self, refuses_zeros: bool) -> None:
        """Turn the right sides into the solutions."""
        code = self.code
        with code.each(0, self.size) as done:
            k = self.size - 1 - done
            pivot = self[k, k]
            if refuses_zeros:
                code.fail_if(self.magnitude(pivot).equals(0))
            with code.each(self.size, self.width) as j:
                self[k, j] = self.quotient(self[k, j], pivot)
            with code.each(0, k) as i:
                self._subtract(i, self[i, k], k, start=self.size)

    def _subtract(self, row: Value, factor: Value, other: Value, start: Value) -> None:
        with self.code.each(start, self.width) as j:
            self[row, j] -= self.product(factor, self[other, j])


class _ComplexRows(_Rows):
    """Real parts are in the even lanes."""

    parts = 2

    def magnitude(self, x: Value) -> Value:
        """The sum of the parts' sizes, by which LAPACK chooses pivots too."""
        return abs(x) + _partners(abs(x))

    def product(self, x: Value, y: Value) -> Value:
        real, imaginary = (picked(x, [lane & -2 | k for lane in range(LANES)]) for k in (0, 1))
        return real * y + imaginary * self._signs(-1, 1) * _partners(y)

    def quotient(self, x: Value, y: Value) -> Value:
        """Scaled by a power of two, so that no square overflows, and x / x is exactly 1."""
        power = (self.magnitude(y).bits() & -1 << 52).as_float()
        scaled = y / at_most(at_least(power, 2.0**-1022), 2.0**1023)
        small = at_most(at_least(scaled, -2), 2) * 0.25  # even an infinity
        squares = y * small
        return self.product(small * self._signs(1, -1), x) / (squares + _partners(squares))

    def _signs(self, real: int, imaginary: int) -> Value:
        return Value(self.code, constants([real, imaginary] * (LANES // 2), "double"))


def _partners(x: Value) -> Value:
    return picked(x, [lane ^ 1 for lane in range(LANES)])
