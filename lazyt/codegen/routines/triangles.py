"""Substitution for a few right sides, which reads each triangle where it lies.

An item is one right side of one matrix, which has at least STEP rows.
"""

from lazyt.codegen.routines import STEP
from lazyt.codegen.routines.writing import Cell, Code, picked, spread
from lazyt.codegen.value import Value, at_most, fma, where


def substitute(code: Code, element: str, is_upper: bool, is_unit: bool, is_turned: bool) -> None:
    """(size, matrices, sides for each, result, sides). A matrix that `is_turned` is transposed.

    A row of the matrix meets the unknowns that are found. A column corrects those that are not.
    """
    size, matrices, count = code.argument(), code.array(element), code.argument()
    result, sides = code.array(element), code.array(element)
    with code.each(code.start, code.stop) as item:
        matrix, x = matrices + item / count * size * size, result + item * size
        with code.each(0, size) as k:
            x[k] = (sides + item * size)[k]
        with code.each(0, size) as step:
            k = size - 1 - step if is_upper else step
            line, total = matrix + k * size, Cell(code.number(0, element, STEP))
            start, stop = (k + 1, size) if is_upper != is_turned else (code.number(0), k)
            if is_turned:
                x[k] = found = x[k] if is_unit else x[k] / line[k]
            with code.each(start, stop, total, step=STEP) as first:
                place = at_most(first, size - STEP)
                factors, unknowns = ((each + place).vector(STEP) for each in (line, x))
                counts = _lanes_between(code, first - place, stop - place)
                if is_turned:
                    x[place] = where(counts, fma(factors, spread(-found, STEP), unknowns), unknowns)
                else:
                    total.now += where(counts, factors * unknowns, 0)
            if not is_turned:
                rest = x[k] - _sum(total.now)
                x[k] = rest if is_unit else rest / line[k]


def _lanes_between(code: Code, start: Value, stop: Value) -> Value:
    lanes = code.ascending("i32", STEP)
    low, high = (spread(end.convert("trunc", "i32"), STEP) for end in (start, stop))
    return (lanes >= low) & (lanes < high)


def _sum(vector: Value) -> Value:
    while half := vector.lanes // 2:
        vector = picked(vector, range(half)) + picked(vector, range(half, 2 * half))
    return vector
