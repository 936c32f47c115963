"""Pooling rows of a table in bags of any lengths. An item is one bag."""

import math

from lazyt.codegen import arithmetic
from lazyt.codegen.routines.writing import Cell, Code, spread
from lazyt.codegen.value import Value, at_least, at_most, where
from lazyt.ir import dtypes
from lazyt.target import LINE


def pool(code: Code, dtype_name: str, lanes: int, mode: str, is_weighted: bool) -> None:
    """(table, rows, width, indices, how many, starts, how many, the row to skip, result, weights)

    It fails, and reads nothing there, if an index or a start is out of place.
    """
    dtype = dtypes.named(dtype_name)
    wide = dtypes.float32 if dtype in dtypes.HALVES else dtype
    element, stored = arithmetic.element_type(wide), arithmetic.element_type(dtype)
    table, rows, width = code.array(stored), code.argument(), code.argument()
    indices, length = code.array("i64"), code.argument()
    starts, last, skipped = code.array("i64"), code.argument() - 1, code.argument()
    result, weights = code.array(element), code.array(element) if is_weighted else None
    lead = code.target.tuning.lookahead_bytes // max(lanes * dtype.itemsize, LINE)
    zeros = code.number(0, element, lanes)

    def apply(name: str, source: dtypes.DType, *operands: Value) -> Value:
        registers = [operand.register for operand in operands]
        return Value(code, arithmetic.emit(code, name, wide, source, registers))

    with code.each(code.start, code.stop) as bag, code.each(0, width, step=lanes) as step:
        left, count = at_most(step, width - lanes), Cell(code.number(0))
        total = Cell(zeros.like(-math.inf) if mode == "max" else zeros)
        start, stop = starts[bag], where(bag < last, starts[at_most(bag + 1, last)], length)
        code.fail_if(starts[0].differs(0) | (start > stop) | (stop > length))
        with code.each(at_least(start, 0), at_most(stop, length), total, count) as k:
            index, later = indices[k], table + indices[at_most(k + lead, length - 1)] * width
            for place in range(0, lanes, LINE // dtype.itemsize):
                code.prefetch((later + left + place).pointer)
            code.fail_if(index.compare("uge", rows))
            with code.only_if(index.compare("ult", rows) & index.differs(skipped), total, count):
                row = (table + left + index * width).vector(lanes)
                row = row if dtype is wide else apply("cast", dtype, row)
                row = row * spread(weights[k], lanes) if weights else row
                total.now = apply("max" if mode == "max" else "add", wide, total.now, row)
                count.now += 1
        if mode == "mean":
            total.now /= spread(count.now.convert("sitofp", element), lanes)
        result[bag * width + left] = where(spread(count.now > 0, lanes), total.now, zeros)
