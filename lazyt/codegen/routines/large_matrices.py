"""Blocked elimination: LU with partial pivoting, and its symmetric form for Cholesky.

A matrix and its right sides are copied into strips of WIDTH columns, and an item is one strip. Each
launch of `advance` takes one finished strip, the panel, out of all those to its right. Whoever has
the next strip goes on to finish it, while the other threads are still subtracting.

Every routine starts with the arguments of `_Strips`.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from lazyt.codegen.builder import BITS
from lazyt.codegen.routines import ROWS, SPARE, WIDTH
from lazyt.codegen.routines.writing import Array, Cell, Code, spread
from lazyt.codegen.value import Value, at_least, at_most, fma, sqrt, where


def load_matrices(code: Code, element: str, is_symmetric: bool) -> None:
    """(matrices). If they are symmetric, only the lower triangle is read."""
    strips = _Strips(code, element)
    matrices, size = code.array(element), strips.size
    with strips.items() as number:
        strip, matrix = strips.at(number), matrices + strips.matrix * size * size
        left = number * WIDTH
        # Rows from `plain` on are copied whole.
        top, plain = (left, left + WIDTH) if is_symmetric else (0, 0)
        plain = where(left + WIDTH > size, size, plain)
        strips.clear(number, top, plain)
        strips.clear(number, size, strips.height)
        with code.each(top, plain) as i, strips.columns(number, size) as (j, column):
            place = at_least(i, j) * size + at_most(i, j) if is_symmetric else i * size + j
            column[i * WIDTH] = matrix[place]
        with code.each(plain, size) as i:
            strip[i * WIDTH] = (matrix + left + i * size).vector(WIDTH)


def load_sides(code: Code, element: str, inverts: bool) -> None:
    """(columns, transposed right sides). If it `inverts`, they are the identity, and not given."""
    strips = _Strips(code, element)
    columns, size = code.argument(), strips.size
    sides = None if inverts else code.array(element)
    with strips.items() as number:
        strips.clear(number, 0, strips.height)
        with strips.columns(number, columns, strips.first) as (j, column):
            if sides is None:
                column[j * WIDTH] = code.number(1, element)
            else:
                with code.each(0, size) as i:
                    column[i * WIDTH] = (sides + (strips.matrix * columns + j) * size)[i]


def advance(code: Code, element: str, is_symmetric: bool) -> None:
    """(swaps). The panel is the strip before the launch's first, if there is one."""
    strips = _Strips(code, element)
    all_swaps, size, first = code.array("i64"), strips.size, strips.first
    with strips.items() as number:
        swaps = None if is_symmetric else all_swaps + strips.matrix * size
        with code.only_if(first > 0):
            _subtract_panel(strips, first - 1, number, swaps)
        with code.only_if(number.equals(first)):
            _finish(strips, number, swaps)


def substitute(code: Code, element: str, refuses_zeros: bool) -> None:
    """(columns, transposed result). It reads only the upper triangle."""
    strips = _Strips(code, element)
    columns, result, size = code.argument(), code.array(element), strips.size
    with strips.items() as number:
        if refuses_zeros:
            with code.each(0, size) as k:
                code.fail_if(strips.pivot(k).equals(0))
        with code.each(0, strips.height, step=strips.rows) as done:
            top = strips.height - strips.rows - done
            with strips.blocks(number, top, columns - (number - strips.first) * WIDTH) as block:
                with code.each(top / WIDTH, strips.first, *block.rows) as other:
                    start = at_least(other * WIDTH, top + strips.rows)
                    block.subtract(other, start, at_most((other + 1) * WIDTH, size))
                for row in reversed(range(strips.rows)):
                    pivot = where(top + row < size, block.factor(row, row), 1)
                    block.rows[row].now /= spread(pivot, strips.lanes)
                    block.subtract_own(row, range(row))
        with strips.columns(number, columns, strips.first) as (j, column), code.each(0, size) as i:
            (result + (strips.matrix * columns + j) * size)[i] = column[i * WIDTH]


def store_roots(code: Code, element: str) -> None:
    """(transposed Cholesky factors). A pivot that is not positive makes the routine fail."""
    strips = _Strips(code, element)
    result, size = code.array(element), strips.size
    with strips.items() as number, strips.columns(number, size) as (j, column):
        row, root = result + (strips.matrix * size + j) * size, sqrt(column[j * WIDTH])
        code.fail_if(~(root > 0))
        with code.each(0, j) as i:
            row[i] = root.like(0)
        row[j] = root
        with code.each(j + 1, size) as i:
            row[i] = column[i * WIDTH] * root


def _subtract_panel(strips: "_Strips", panel: Value, number: Value, swaps: Array | None) -> None:
    code, strip, start = strips.code, strips.at(number), panel * WIDTH
    stop = at_most(start + WIDTH, strips.size)
    with code.each(start, stop) as k:
        if swaps:
            _swap(strip + k * WIDTH, strip + swaps[k] * WIDTH)
        else:  # the panel's columns are these rows, so nothing above the diagonal is computed
            strips.clear(number, k, k + 1)
            mirror, pivot = strips.at(panel) + (k - start), strips.pivot(k)
            with strips.columns(number, strips.size) as (j, column):
                column[k * WIDTH] = mirror[j * WIDTH] * pivot
    with (
        code.each(start if swaps else number * WIDTH, strips.height, step=strips.rows) as top,
        strips.blocks(number, top) as block,
    ):
        block.subtract(panel, start, at_most(top, stop))
        if swaps:
            with code.only_if(top < stop, *block.rows):
                for row in range(strips.rows):
                    block.subtract_own(row, range(row + 1, strips.rows))


def _finish(strips: "_Strips", number: Value, swaps: Array | None) -> None:
    """Eliminate within one strip. The factors take the place of the zeros.

    It works on a copy in scratch memory, where vectors can run down the columns.
    """
    code, left, lanes = strips.code, number * WIDTH, strips.lanes
    rows, strip = strips.size - left, strips.at(number) + left * WIDTH
    count, pitch = at_most(rows, WIDTH), rows + SPARE
    copy = code.scratch(strip.element)
    with code.each(0, count) as j:
        (copy + j * pitch)[rows] = code.number(0, strip.element, lanes)
    with code.each(0, rows) as i, code.each(0, count) as j:
        (copy + i)[j * pitch] = (strip + i * WIDTH)[j]
    with code.each(0, count) as k:
        column = copy + k * pitch
        if swaps:
            best = _largest(column, k, rows)
            swaps[left + k] = left + best
            with code.each(0, count) as j:
                other = copy + j * pitch
                other[k], other[best] = other[best], other[k]
        pivot = where(column[k].equals(0), 1, column[k])  # then the whole column is zero
        with code.each(k + 1, rows, step=lanes) as i:
            column[i] = (column + i).vector(lanes) / spread(pivot, lanes)
        with code.each(k + 1, count) as j:
            other = copy + j * pitch
            own = spread(-other[k], lanes)
            with code.each(k + 1, rows, step=lanes) as i:
                other[i] = fma((column + i).vector(lanes), own, (other + i).vector(lanes))
    with code.each(0, rows) as i, code.each(0, count) as j:
        (strip + i * WIDTH)[j] = (copy + i)[j * pitch]


def _largest(column: Array, start: Value, stop: Value) -> Value:
    """The place of the first element of the greatest magnitude."""
    best, largest = Cell(start), Cell(abs(column[start]))
    with column.code.each(start + 1, stop, best, largest) as i:
        magnitude = abs(column[i])
        best.now = where(magnitude > largest.now, i, best.now)
        largest.now = at_least(largest.now, magnitude)
    return best.now


def _swap(row: Array, other: Array) -> None:
    row[0], other[0] = other.vector(WIDTH), row.vector(WIDTH)


class _Strips:
    """(size, the strips, how many a matrix has, the first to work on, how many to work on)"""

    def __init__(self, code: Code, element: str) -> None:
        self.code, self.size, self._elements = code, code.argument(), code.array(element)
        self._per_matrix, self.first, self._active = (code.argument() for _ in range(3))
        self.height = self.size + (ROWS - 1) & -ROWS
        # A block is two vectors wide, and fills half of the registers.
        self.rows = code.target.registers // 4
        self.lanes = 2 * code.target.vector_bytes * 8 // BITS[element]

    @contextmanager
    def items(self) -> Iterator[Value]:
        """The number of each of the tile's strips, within its `matrix`."""
        with self.code.each(self.code.start, self.code.stop) as item:
            self.matrix = item / self._active
            yield self.first + item - self.matrix * self._active

    def at(self, number: Value) -> Array:
        return self._elements + (self.matrix * self._per_matrix + number) * self.height * WIDTH

    def pivot(self, k: Value) -> Value:
        return self.at(k / WIDTH)[k * WIDTH + (k & WIDTH - 1)]

    def clear(self, number: Value, start: Value | int, stop: Value) -> None:
        with self.code.each(start, stop) as i:
            self.at(number)[i * WIDTH] = self.code.number(0, self._elements.element, WIDTH)

    @contextmanager
    def columns(
        self, number: Value, count: Value, since: Value | int = 0
    ) -> Iterator[tuple[Value, Array]]:
        """A strip's share of `count` columns that begin in the strip `since`: place, and top."""
        left = (number - since) * WIDTH
        with self.code.each(0, at_most(count - left, WIDTH)) as j:
            yield left + j, self.at(number) + j

    @contextmanager
    def blocks(self, number: Value, top: Value, width: Value | int = WIDTH) -> Iterator["_Block"]:
        """Some rows of a strip from `top` on, in registers, which are stored afterwards."""
        with self.code.each(0, at_most(self.code.number(width), WIDTH), step=self.lanes) as left:
            block = _Block(self, self.at(number) + left, top)
            yield block
            for row, cell in enumerate(block.rows):
                (block.columns + top * WIDTH)[row * WIDTH] = cell.now


class _Block:
    def __init__(self, strips: _Strips, columns: Array, top: Value) -> None:
        self.strips, self.columns, self.top = strips, columns, top
        starts = [columns + top * WIDTH + row * WIDTH for row in range(strips.rows)]
        self.rows = [Cell(start.vector(strips.lanes)) for start in starts]

    def subtract(self, number: Value, start: Value, stop: Value) -> None:
        """Take away the rows from `start` to `stop`, times their factors in the strip `number`."""
        factors = self.strips.at(number) + (self.top - number) * WIDTH
        with self.strips.code.each(start, stop, *self.rows) as k:
            other = (self.columns + k * WIDTH).vector(self.strips.lanes)
            for row in range(len(self.rows)):
                self._subtract(row, (factors + k)[row * WIDTH], other)

    def subtract_own(self, k: int, rows: range) -> None:
        for row in rows:
            self._subtract(row, self.factor(row, k), self.rows[k].now)

    def factor(self, row: int, column: int) -> Value:
        """From where the block's rows cross the diagonal."""
        corner = self.strips.at(self.top / WIDTH) + (self.top * WIDTH + (self.top & WIDTH - 1))
        return corner[row * WIDTH + column]

    def _subtract(self, row: int, factor: Value, other: Value) -> None:
        self.rows[row].now = fma(-spread(factor, other.lanes), other, self.rows[row].now)
