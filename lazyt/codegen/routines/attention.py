"""Attention by an online softmax. An item is a run of QUERIES rows of a head, and any left over.

Each lane has a query of its own. So keys and values are read as they lie, a number at a time, and
no maximum or sum runs across a vector. When a block of keys raises a query's largest score, what
the earlier blocks gave is scaled down to match.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from math import inf
from typing import NamedTuple

from lazyt.codegen.builder import BITS
from lazyt.codegen.math.exponential import decay
from lazyt.codegen.routines import KEYS, QUERIES, TILE
from lazyt.codegen.routines.writing import Array, Cell, Code, copy_turned, picked, spread
from lazyt.codegen.value import Value, at_least, at_most, fma, where
from lazyt.target import LINE


def attend(
    code: Code, element: str, is_causal: bool, mask: str | None, mask_has_rows: bool
) -> None:
    """(rows, keys, width, the values' width, scale, result, starts, query, key, value, mask)

    `scale` is an array of one number. For each head, `starts` has the places of its operands. There
    must be at least QUERIES rows and keys, and both widths must be at least TILE.
    """
    rows, keys, width, columns = (code.argument() for _ in range(4))
    scale, result, starts = code.array(element)[0], code.array(element), code.array("i64")
    operands = [code.array(each) for each in (element, element, element, mask) if each]
    runs = rows / QUERIES
    with code.each(code.start, code.stop) as item:
        head = item / runs
        query, key, value, *masks = [
            x + starts[head * len(operands) + k] for k, x in enumerate(operands)
        ]
        top = (item - head * runs) * QUERIES
        stop = where(top + 2 * QUERIES > rows, rows, top + QUERIES)
        run = _Run(code, element, top, stop, width, columns)
        with run.groups() as group:
            run.begin(group, query)
        with code.each(0, keys, step=KEYS) as first, run.groups() as group:
            seen = at_most(keys, group.top + run.lanes) if is_causal else keys
            count = at_most(seen - first, KEYS)
            with code.only_if(count > 0):
                run.score(group, key + first * width, count, scale)
                if masks and mask_has_rows:
                    block = run.turned(masks[0] + group.top * keys + first, keys, count)
                    run.mask(block, run.lanes, count)
                elif masks:
                    run.mask(masks[0] + first, 1, count)
                if is_causal:
                    run.hide_later(group.top - first, count)
                later = [key + (first + count) * width, value + (first + count) * columns]
                fading = run.soften(group, count, later)
                run.add_values(group, value + first * columns, count, fading)
        with run.groups() as group:
            run.finish(group, result + head * rows * columns)


class _Group(NamedTuple):
    """As many queries as there are lanes. Each row of these arrays is a vector."""

    top: Value
    largest: Array
    total: Array  # of the powers
    queries: Array  # a row for each of their columns
    sums: Array  # the same, of the weighted values


class _Run:
    def __init__(
        self, code: Code, element: str, top: Value, stop: Value, width: Value, columns: Value
    ) -> None:
        self.code, self.top, self.stop, self.width, self.columns = code, top, stop, width, columns
        # A tile fills three quarters of the registers.
        self.lanes = code.target.registers // 8 * code.target.vector_bytes * 8 // BITS[element]
        self.scores, self.zeros = code.scratch(element), code.number(0, element, self.lanes)

    @contextmanager
    def groups(self) -> Iterator[_Group]:
        """They lie after a block of scores and one of the mask. The last backs up to `stop`."""
        lanes, height = self.lanes, self.width + self.columns + (2 + TILE)
        with self.code.each(0, self.stop - self.top, step=lanes) as first:
            own = self.scores + 2 * KEYS * lanes + first * height
            top, queries = at_most(self.top + first, self.stop - lanes), own + 2 * lanes
            yield _Group(top, own, own + lanes, queries, queries + self.width * lanes)

    def row(self, array: Array, number: Value | int = 0) -> Value:
        return (array + number * self.lanes).vector(self.lanes)

    def begin(self, group: _Group, query: Array) -> None:
        code, lanes = self.code, self.lanes
        group.largest[0], group.total[0] = self.zeros.like(-inf), self.zeros
        with code.each(0, self.columns + TILE) as j:
            group.sums[j * lanes] = self.zeros
        top = query + group.top * self.width
        copy_turned(top, self.width, code.number(lanes), self.width, group.queries)

    def finish(self, group: _Group, result: Array) -> None:
        """A row whose keys are all masked has a total of 0, and gives zeros."""
        code, lanes, total = self.code, self.code.number(self.lanes), self.row(group.total)
        norm = where(total.equals(0), 0, 1 / total)
        with code.each(0, self.columns, step=TILE) as slot, code.each(0, TILE) as k:
            group.sums[(self.left(slot) + k) * lanes] = self.row(group.sums, slot + k) * norm
        copy_turned(group.sums, lanes, self.columns, lanes, result + group.top * self.columns)

    def left(self, slot: Value) -> Value:
        """The first column of the values that go to these sums. The last tile backs up."""
        return at_most(slot, self.columns - TILE)

    def tile(
        self, vectors: Array, count: Value, factors: Callable[[Value], list[Array]]
    ) -> list[Value]:
        """Sums over the rows of `vectors`, each of which has a factor for each sum."""
        sums = [Cell(self.zeros) for _ in range(TILE)]
        with self.code.each(0, count, *sums) as k:
            vector = self.row(vectors, k)
            for each, factor in zip(sums, factors(k), strict=True):
                each.now = fma(spread(factor[0], self.lanes), vector, each.now)
        return [each.now for each in sums]

    def score(self, group: _Group, key: Array, count: Value, scale: Value) -> None:
        with self.code.each(0, count, step=TILE) as first:
            keys = [key + at_most(first + k, count - 1) * self.width for k in range(TILE)]
            scores = self.tile(group.queries, self.width, lambda j: [each + j for each in keys])
            for k, score in enumerate(scores):
                (self.scores + first * self.lanes)[k * self.lanes] = score * spread(
                    scale, self.lanes
                )

    def turned(self, mask: Array, pitch: Value, count: Value) -> Array:
        """A block of the mask, in the layout of the scores."""
        block = Array(self.code, (self.scores + KEYS * self.lanes).pointer, mask.element)
        extra = at_least(4 - count, 0)  # columns before a block that is too narrow to turn
        copy_turned(mask + -extra, pitch, self.code.number(self.lanes), count + extra, block)
        return block + extra * self.lanes

    def mask(self, mask: Array, lanes: int, count: Value) -> None:
        with self.code.each(0, count) as k:
            term = spread((mask + k * lanes).vector(lanes), self.lanes)
            score = self.row(self.scores, k)
            masked = score + term if term.is_float else where(term.differs(0), score, -inf)
            self.scores[k * self.lanes] = masked

    def hide_later(self, own: Value, count: Value) -> None:
        """`own` is the place in the block of the key that goes with the first lane's query."""
        code, integer = self.code, f"i{self.zeros.width}"
        with code.each(at_least(own + 1, 0), count) as k:
            gap = spread((k - own).convert("trunc", integer), self.lanes)
            is_later = code.ascending(integer, self.lanes) < gap
            self.scores[k * self.lanes] = where(is_later, -inf, self.row(self.scores, k))

    def soften(self, group: _Group, count: Value, later: list[Array]) -> Value:
        """Turn the scores into powers, and give the factor by which the earlier powers shrink.

        That needs few loads, so it also fetches an element of each `later` array for each score.
        """
        code, lanes, before = self.code, self.lanes, self.row(group.largest)
        largest, total = Cell(before), Cell(_twice(self.zeros))
        with code.each(0, count, largest) as k:
            largest.now = at_least(largest.now, self.row(self.scores, k))
        shift = where(largest.now.equals(-inf), 0, largest.now)
        with code.only_if(count < KEYS):  # the last pair of rows may be only half full
            self.scores[count * lanes] = self.zeros.like(-inf)
        with code.each(0, count, total, step=2) as k:  # two chains hide each other's latency
            for array, line in product(later, range(0, 2 * lanes, 8 * LINE // total.now.width)):
                code.prefetch((array + (group.top - self.top) * KEYS + k * lanes + line).pointer)
            powers = decay((self.scores + k * lanes).vector(2 * lanes) - _twice(shift))
            self.scores[k * lanes], total.now = powers, total.now + powers
        first, second = (picked(total.now, range(k, k + lanes)) for k in (0, lanes))
        fading = decay(before - shift)
        group.largest[0] = largest.now
        group.total[0] = fma(self.row(group.total), fading, first + second)
        return fading

    def add_values(self, group: _Group, value: Array, count: Value, fading: Value) -> None:
        with self.code.each(0, self.columns, step=TILE) as slot:
            top, sums = value + self.left(slot), group.sums + slot * self.lanes
            parts = self.tile(
                self.scores, count, lambda k: [top + k * self.columns + j for j in range(TILE)]
            )
            for j, part in enumerate(parts):
                sums[j * self.lanes] = fma(self.row(sums, j), fading, part)


def _twice(vector: Value) -> Value:
    return picked(vector, [*range(vector.lanes)] * 2)
