"""Picking from rows by rank, in time proportional to their length.

Elements are compared as integer keys: both zeros alike, NaN last, and all of it reversed if `flip`
is -1. Among equals the earlier comes first, so every answer is that of a stable sort.
"""

from lazyt.codegen.routines import BLOCK
from lazyt.codegen.routines.writing import (
    Array,
    Cell,
    Code,
    across,
    as_word,
    lowest_bit,
    population,
    spread,
)
from lazyt.codegen.value import Value, at_least, at_most, where

_SAMPLE = 32  # elements that a pivot is chosen from
_MARGIN = 3  # how far a pivot stays from where the sample expects the answer


def position_of_rank(code: Code, element: str) -> None:
    """(rows, length, flip, ranks, ranks in a row, result). An item is one rank of one row."""
    rows = _Rows(code, element)
    ranks, per_row, result = code.array("i64"), code.argument(), code.array("i64")
    with code.each(code.start, code.stop) as item:
        row = rows.row(item / per_row)
        key, tie = rows.key_of_rank(row, ranks[item])
        seen = Cell(code.number(0))
        with code.blocks(row, rows.length, seen) as (start, block, within):
            equal = as_word(rows.keys(block).equals(spread(key, BLOCK))) & within
            before, seen.now = seen.now, seen.now + population(equal)
            is_here = (before <= tie) & (tie < seen.now)
            with code.only_if(is_here):
                result[item] = start + lowest_bit(_without_lowest(code, equal, tie - before))


def best_positions(code: Code, element: str) -> None:
    """(rows, length, flip, k, result). The k of lowest rank, in the order in which they lie."""
    rows = _Rows(code, element)
    k, result = code.argument(), code.array("i64")
    with code.each(code.start, code.stop) as item:
        row = rows.row(item)
        key, tie = rows.key_of_rank(row, k - 1)
        at, ties_left = Cell(item * k), Cell(tie + 1)
        with code.blocks(row, rows.length, at, ties_left) as (start, block, within):
            keys, last = rows.keys(block), spread(key, BLOCK)
            equal = as_word(keys.equals(last)) & within
            taken = at_most(population(equal), ties_left.now)
            ties_left.now -= taken
            chosen = as_word(keys < last) & within | equal ^ _without_lowest(code, equal, taken)
            with code.set_bits(chosen, at) as (place, number):
                result[number] = start + place


def order_of_short_rows(code: Code, element: str, lanes: int) -> None:
    """(rows, length, flip, result). Rows fit in `lanes`, and each element counts those before."""
    rows, result = _Rows(code, element), code.array("i64")
    length, spare = rows.length, code.local(element, lanes)
    keys, ranks = code.local(rows.integer, lanes), code.local(rows.integer, lanes)
    places = code.ascending(rows.integer, lanes)
    with code.each(code.start, code.stop) as item:
        row = rows.row(item)
        is_near_end = (code.stop - item) * length < lanes
        with code.only_if(is_near_end), code.each(0, length) as i:
            spare[i] = row[i]
        keys[0] = own = rows.keys(row.unless(is_near_end, spare), lanes)
        before = Cell(own.like(0))
        with code.each(0, length, before) as i:
            other, place = spread(keys[i], lanes), spread(i.convert("trunc", rows.integer), lanes)
            precedes = (other < own) | other.equals(own) & (place < places)
            before.now = where(precedes, before.now + 1, before.now)
        ranks[0] = before.now
        with code.each(0, length) as i:
            (result + item * length)[ranks[i].convert("zext", "i64")] = i


class _Rows:
    """The first three arguments: rows of float, double, i32 or i64, their length, and `flip`."""

    def __init__(self, code: Code, element: str) -> None:
        self.code, self.first, self.length = code, code.array(element), code.argument()
        self.integer = {"float": "i32", "double": "i64"}.get(element, element)
        self.flip = code.argument().convert("trunc", self.integer)

    def row(self, number: Value) -> Array:
        return self.first + number * self.length

    def keys(self, elements: Array, lanes: int = BLOCK) -> Value:
        x = elements.vector(lanes)
        if x.is_float:
            infinity = 0x7F8 << 20 if x.width == 32 else 0x7FF << 52
            magnitude = abs(x).bits().intrinsic("smin", infinity + 1)
            x = where(x < 0, -magnitude, magnitude)
        return x ^ spread(self.flip, lanes)

    def key_of_rank(self, row: Array, wanted: Value) -> tuple[Value, Value]:
        """The key that has this rank, and the rank of that element among its equals.

        Each round counts the candidates on either side of a pivot, and keeps the side that has the
        rank, in scratch memory. The pivot leans so that this is likely to be the smaller side.
        """
        code, kept = self.code, self.code.scratch(row.element)
        length, rank, found = Cell(self.length), Cell(wanted), Cell(code.number(0, self.integer))
        has_begun, done = Cell(code.number(0, "i1")), Cell(code.number(0, "i1"))
        with code.until(done, length, rank, found, has_begun):
            candidates = row.unless(has_begun.now, kept)
            found.now = self._pivot(candidates, length.now, rank.now)
            pivot, below, above = (
                spread(found.now, BLOCK),
                Cell(wanted.like(0)),
                Cell(wanted.like(0)),
            )
            with code.blocks(candidates, length.now, below, above) as (_, block, within):
                keys = self.keys(block)
                below.now += population(as_word(keys < pivot) & within)
                above.now += population(as_word(keys > pivot) & within)
            up_to = length.now - above.now
            is_below, is_above = rank.now < below.now, rank.now >= up_to
            rank.now -= where(is_below, 0, where(is_above, up_to, below.now))
            done.now, has_begun.now = ~(is_below | is_above), is_below.like(1)
            at, side = Cell(wanted.like(0)), spread(is_above.convert("sext", self.integer), BLOCK)
            to_keep = where(done.now, 0, length.now)
            with code.blocks(candidates, to_keep, at) as (_, block, within):
                stays = as_word(self.keys(block) ^ side < pivot ^ side) & within
                with code.set_bits(stays, at) as (place, number):
                    kept[number] = block[place]
            length.now = at.now
        return found.now, rank.now

    def _pivot(self, candidates: Array, length: Value, rank: Value) -> Value:
        """The key of one candidate. If a sample holds them all, it is the one of this rank."""
        code = self.code
        sample, keys = code.local(candidates.element, _SAMPLE), code.local(self.integer, _SAMPLE)
        is_whole, count = length <= _SAMPLE, at_most(length, _SAMPLE)
        gap = at_least(length / _SAMPLE, 1)
        with code.each(0, count) as i:
            # Somewhere in its stretch, so that no period in the data can hide from the sample.
            fraction = ((i + length) * 0x9E3779B97F4A7C15).shift_in_zeros(48)
            sample[i] = candidates[
                where(is_whole, i, i * length / _SAMPLE + (fraction * gap >> 16))
            ]
        expected = rank * _SAMPLE / length
        leaning = where(expected < _SAMPLE // 2, expected + _MARGIN, expected - _MARGIN)
        aim = where(is_whole, rank, leaning).convert("trunc", self.integer)
        keys[0] = own = self.keys(sample, _SAMPLE)
        lower = Cell(own.like(0))
        with code.each(0, count, lower) as i:
            lower.now = where(spread(keys[i], _SAMPLE) < own, lower.now + 1, lower.now)
        end = spread(count.convert("trunc", self.integer), _SAMPLE)
        fits = (code.ascending(self.integer, _SAMPLE) < end) & (lower.now <= spread(aim, _SAMPLE))
        return across("smax", where(fits, own, -(1 << own.width - 1)))


def _without_lowest(code: Code, word: Value, count: Value) -> Value:
    """The word, with its `count` lowest set bits cleared."""
    left = Cell(word)
    with code.each(0, count, left):
        left.now &= left.now - 1
    return left.now
