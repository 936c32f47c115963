"""Copying many parts into one result."""

from collections.abc import Iterator
from itertools import pairwise

from lazyt.codegen.routines.writing import Array, Cell, Code
from lazyt.codegen.value import Value, at_most, where

_ROWS = 64  # of the result, which stay in the first cache until all the parts have come


def join(code: Code) -> None:
    """(parts, addresses, starts, result). Each row of the result has a row of every part.

    `starts` has the byte of a row at which each part begins, and then the length of a row. An item
    is a byte of the result, so tiles are even however ragged the parts.
    """
    parts, addresses, starts = code.argument(), code.array("i64"), code.array("i64")
    result, at, done = code.array("i8"), Cell(code.start), Cell(code.number(0, "i1"))
    row, part = Cell(code.start / starts[parts]), Cell(code.number(0))
    with code.each(1, parts, part) as later:
        part.now = where(row.now * starts[parts] + starts[later] <= code.start, later, part.now)
    with code.only_if(code.start < code.stop), code.until(done, at, row, part):
        first, width = starts[part.now], starts[part.now + 1] - starts[part.now]
        skipped = at.now - (row.now * starts[parts] + first)
        source = Array(code, addresses[part.now].convert("inttoptr", "ptr").register, "i8")
        count = at_most(width - skipped, code.stop - at.now)
        _copy(code, source + (row.now * width + skipped), result + at.now, count)
        is_last = (part.now + 1).equals(parts)
        row.now, part.now = where(is_last, row.now + 1, row.now), where(is_last, 0, part.now + 1)
        at.now += count
        done.now = at.now >= code.stop


def join_narrow(code: Code) -> None:
    """`join`, for parts of a few bytes in each row. An item is a row, and each part fills many."""
    parts, addresses, starts = code.argument(), code.array("i64"), code.array("i64")
    result, pitch = code.array("i8"), starts[parts]
    with code.each(code.start, code.stop, step=_ROWS) as first, code.each(0, parts) as part:
        source = Array(code, addresses[part].convert("inttoptr", "ptr").register, "i8")
        target, width = result + starts[part], starts[part + 1] - starts[part]
        stop = at_most(first + _ROWS, code.stop)
        for place, step in _steps(code, width):
            with code.each(first, stop) as row:
                target[row * pitch + place] = (source + (row * width + place)).vector(step)


def _copy(code: Code, source: Array, result: Array, count: Value) -> None:
    for place, step in _steps(code, count):
        result[place] = (source + place).vector(step)


def _steps(code: Code, count: Value) -> Iterator[tuple[Value, int]]:
    """The longest that fit so many bytes. The last one backs up, to end where they end."""
    for step, longer in pairwise((1, 4, 8, 16, 64, 1 << 62)):
        with code.only_if((count >= step) & (count < longer)), code.each(0, count, step=step) as i:
            yield at_most(i, count - step), step
