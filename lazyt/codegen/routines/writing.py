"""What routines are written with: arguments, arrays, and control flow over Values.

A routine is a kernel that works on a range of items. Its words are the tile's number, the thread's
scratch memory, the items in a tile, the items in all, and then its own arguments.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import count

from lazyt.codegen.builder import (
    I1,
    I64,
    PTR,
    Builder,
    Register,
    Type,
    Variable,
    constant,
    constants,
)
from lazyt.codegen.routines import BLOCK
from lazyt.codegen.value import Value, at_most, where
from lazyt.target import Target


class Cell(Variable):
    """A Value that changes. Each loop or branch that assigns to it must be told."""

    def __init__(self, first: Value) -> None:
        super().__init__(first.register)
        self._builder = first.builder

    @property
    def now(self) -> Value:
        return Value(self._builder, self.value)

    @now.setter
    def now(self, value: Value) -> None:
        self.value = value.register


class Array:
    """Elements in memory. Adding a number moves the start."""

    def __init__(self, code: "Code", pointer: Register, element: str) -> None:
        self.code, self.pointer, self.element = code, pointer, element

    def __add__(self, index: Value | int) -> "Array":
        moved = self.code.offset(self.pointer, self.element, self.code.number(index).register)
        return Array(self.code, moved, self.element)

    def __getitem__(self, index: Value | int) -> Value:
        return (self + index).vector(1)

    def __setitem__(self, index: Value | int, value: Value) -> None:
        """A vector fills as many elements as it has lanes."""
        self.code.store(value.register, (self + index).pointer)

    def vector(self, lanes: int) -> Value:
        loaded = self.code.load(Type(self.element, lanes), self.pointer, changes=True)
        return Value(self.code, loaded)

    def unless(self, condition: Value, other: "Array") -> "Array":
        chosen = self.code.select(condition.register, other.pointer, self.pointer)
        return Array(self.code, chosen, self.element)


class Code(Builder):
    """The body of a routine, which handles the items from `start` up to `stop`."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._words = count()
        self.tile = self.argument()
        self._scratch = self._word(PTR)
        per_tile, items = self.argument(), self.argument()
        self.start = at_most(self.tile * per_tile, items)
        self.stop = at_most(self.start + per_tile, items)
        self._status = self.local("i64", 1)
        self._status[0] = self.number(0)

    def finished(self) -> str:
        header = "i64 @kernel(ptr %words, ptr %constants) nounwind"
        return self.module(header, self._status[0].register)

    def fail_if(self, condition: Value) -> None:
        """If it holds in any lane, the routine runs on, and reports a failure at its end."""
        with self.when(self.any(condition.register), rarely=True):
            self._status[0] = self.number(1)

    def argument(self) -> Value:
        """The next argument, as an integer."""
        return Value(self, self._word(I64))

    def array(self, element: str) -> Array:
        """The next argument, as an address."""
        return Array(self, self._word(PTR), element)

    def _word(self, type: Type) -> Register:
        return self.load(type, self.offset(Register("%words", PTR), "i64", next(self._words)))

    def scratch(self, element: str) -> Array:
        return Array(self, self._scratch, element)

    def local(self, element: str, length: int) -> Array:
        return Array(self, self.stack(length * Type(element).bits // 8), element)

    def number(self, value: Value | float, element: str = "i64", lanes: int = 1) -> Value:
        if isinstance(value, Value):
            return value
        return Value(self, constant(value, Type(element, lanes)))

    def ascending(self, element: str, lanes: int) -> Value:
        """0, 1, 2, ..."""
        return Value(self, constants(range(lanes), element))

    @contextmanager
    def each(
        self, start: Value | int, stop: Value | int, *cells: Cell, step: int = 1
    ) -> Iterator[Value]:
        bounds = self.number(start).register, self.number(stop).register
        with self.loop(*bounds, step, cells) as counter:
            yield Value(self, counter)

    def only_if(self, condition: Value, *cells: Cell) -> AbstractContextManager[None]:
        return self.when(condition.register, cells)

    @contextmanager
    def until(self, done: Cell, *cells: Cell) -> Iterator[None]:
        """Repeat until the body has set `done`."""
        with self.loop(constant(0, I64), constant(1 << 62, I64), 1, (done, *cells), until=done):
            yield

    @contextmanager
    def blocks(
        self, array: Array, length: Value, *cells: Cell
    ) -> Iterator[tuple[Value, Array, Value]]:
        """Each block's start, its elements, and a bit for each that is within `length`.

        A last, partial block is a copy, so that a whole vector can be loaded from it.
        """
        whole, last = length & -BLOCK, self.local(array.element, BLOCK)
        with self.each(whole, length) as i:
            last[i - whole] = array[i]
        within_last = (self.number(1) << (length & BLOCK - 1)) - 1
        with self.each(0, length, *cells, step=BLOCK) as start:
            is_last = start.equals(whole)
            yield start, (array + start).unless(is_last, last), where(is_last, within_last, -1)

    @contextmanager
    def set_bits(self, word: Value, at: Cell) -> Iterator[tuple[Value, Value]]:
        """The place of each set bit, lowest first, with a number that counts on from `at`."""
        left, first = Cell(word), at.now
        at.now = first + population(word)
        with self.each(first, at.now, left) as number:
            yield lowest_bit(left.now), number
            left.now &= left.now - 1


def as_word(flags: Value) -> Value:
    """A bit for each of a block's comparisons."""
    return Value(flags.builder, flags.builder.bits_of(flags.register))


def population(word: Value) -> Value:
    return word.intrinsic("ctpop")


def lowest_bit(word: Value) -> Value:
    """The place of the lowest set bit, of which there must be one."""
    return word.intrinsic("cttz", Value(word.builder, constant(1, I1)))


def spread(value: Value, lanes: int) -> Value:
    return Value(value.builder, value.builder.splat(value.register, lanes))


def picked(vector: Value, lanes: Sequence[int], other: Value | None = None) -> Value:
    """These lanes. Those of `other` are numbered after the vector's own."""
    second = vector if other is None else other
    return Value(vector.builder, vector.builder.shuffle(vector.register, second.register, lanes))


def copy_turned(source: Array, pitch: Value, rows: Value, columns: Value, target: Array) -> None:
    """Transpose a matrix of at least 4 x 4, in such blocks. The last ones back up."""
    code, halves = source.code, [(0, 4, 1, 5), (2, 6, 3, 7)]
    with code.each(0, rows, step=4) as i, code.each(0, columns, step=4) as j:
        top, left = at_most(i, rows - 4), at_most(j, columns - 4)
        block = [(source + (top + k) * pitch + left).vector(4) for k in range(4)]
        for _ in range(2):
            block = [picked(block[k], half, block[k + 2]) for k in range(2) for half in halves]
        for k, column in enumerate(block):
            (target + top + k * rows)[left * rows] = column


def across(operation: str, vector: Value) -> Value:
    """The lanes, combined by add, or, smax or smin."""
    type = vector.register.type
    name = f"llvm.vector.reduce.{operation}.{type.suffix}"
    return Value(vector.builder, vector.builder.call(Type(type.element), name, vector.register))
