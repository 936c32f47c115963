"""Results whose length depends on data. One launch counts in each tile, and the next fills.

A mask is read a block at a time, as the bits of a word. Visiting the set ones takes a cycle or two
each on any CPU, with one unpredictable branch in a block, and a run of equal ones costs little.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from lazyt.codegen.routines import BLOCK
from lazyt.codegen.routines.writing import Array, Cell, Code, as_word, population, spread
from lazyt.codegen.value import Value, where

_COPIES = 8  # how many repeats of an element one store writes


def count_true(code: Code) -> None:
    """(mask, counts)"""
    mask, counts, total = code.array("i8"), code.array("i64"), Cell(code.number(0))
    with _mask_words(code, mask, total) as (_, word):
        total.now += population(word)
    counts[code.tile] = total.now


def select(code: Code, element: str) -> None:
    """(mask, counts, source, result)"""
    mask, at = code.array("i8"), _first_result(code, code.array("i64"))
    source, result = code.array(element), code.array(element)
    with _mask_words(code, mask, at) as (start, word):
        with code.only_if(word.equals(-1)):
            result[at.now] = (source + start).vector(BLOCK)
        with code.set_bits(_unless_full(word, at), at) as (place, number):
            result[number] = (source + start)[place]


def _unless_full(word: Value, at: Cell) -> Value:
    """The bits that are left to visit, once a block of nothing but true ones has been written."""
    at.now += where(word.equals(-1), word.like(BLOCK), 0)
    return where(word.equals(-1), 0, word)


def locate(code: Code, rank: int) -> None:
    """(mask, counts, each size but the first, a result for each axis)"""
    mask, at = code.array("i8"), _first_result(code, code.array("i64"))
    sizes = [code.argument() for _ in range(1, rank)]
    results = [code.array("i64") for _ in range(rank)]
    with _mask_words(code, mask, at) as (start, word):
        if rank == 1:
            with code.only_if(word.equals(-1)):
                results[0][at.now] = spread(start, BLOCK) + code.ascending("i64", BLOCK)
        with code.set_bits(word if sizes else _unless_full(word, at), at) as (place, number):
            position = start + place
            for size, result in zip(sizes[::-1], results[::-1], strict=False):
                outer = _quotient(position, size)
                result[number], position = position - outer * size, outer
            results[0][number] = position


def _quotient(position: Value, size: Value) -> Value:
    """Exact below 2**51, as the half keeps the product further than its error from an integer."""
    reciprocal = 1 / size.convert("sitofp", "double")
    return ((position.convert("sitofp", "double") + 0.5) * reciprocal).convert("fptosi", "i64")


def fill_in_order(code: Code, element: str) -> None:
    """(mask, counts, old, source, result)"""
    mask, at = code.array("i8"), _first_result(code, code.array("i64"))
    old, source, result = code.array(element), code.array(element), code.array(element)
    with _mask_words(code, mask, at) as (start, word):
        is_whole = start + BLOCK <= code.stop
        with code.only_if(is_whole):
            result[start] = (old + start).vector(BLOCK)
        with code.only_if(~is_whole), code.each(start, code.stop) as i:
            result[i] = old[i]
        with code.set_bits(word, at) as (place, number):
            (result + start)[place] = source[number]


def add_up(code: Code) -> None:
    """(repeats, counts, flags). The flags are all the bits that any of a tile's repeats has."""
    repeats, counts, flags = code.array("i64"), code.array("i64"), code.array("i64")
    total, seen = Cell(code.number(0)), Cell(code.number(0))
    with code.each(code.start, code.stop, total, seen) as i:
        times = repeats[i]
        total.now, seen.now = total.now + times, seen.now | times
    counts[code.tile], flags[code.tile] = total.now, seen.now


def repeat(code: Code, element: str | None) -> None:
    """(repeats, counts, source, result). With no element there is no source: positions repeat."""
    repeats, counts = code.array("i64"), code.array("i64")
    source = code.array(element) if element else None
    result, at = code.array(element or "i64"), _first_result(code, counts)
    end = at.now + counts[code.tile]
    with code.each(code.start, code.stop, at) as i:
        value, first = i if source is None else source[i], at.now
        at.now = first + repeats[i]
        # Copies that are too many are overwritten later, so short runs need no branch of their own.
        has_room = at.now + _COPIES <= end
        with code.only_if(has_room):
            result[first] = copies = spread(value, _COPIES)
            with code.each(first + _COPIES, at.now, step=_COPIES) as number:
                result[number] = copies
        with code.only_if(~has_room), code.each(first, at.now) as number:
            result[number] = value


def _first_result(code: Code, counts: Array) -> Cell:
    before = Cell(code.number(0))
    with code.each(0, code.tile, before) as tile:
        before.now += counts[tile]
    return before


@contextmanager
def _mask_words(code: Code, mask: Array, *cells: Cell) -> Iterator[tuple[Value, Value]]:
    """The position of each of the tile's blocks, and a bit for each true element in it."""
    with code.blocks(mask + code.start, code.stop - code.start, *cells) as (start, block, within):
        yield code.start + start, as_word(block.vector(BLOCK).differs(0)) & within
