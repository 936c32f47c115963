"""What a stage's function takes at run time: `i64 @kernel(ptr %words, ptr %constants)`.

Words change from tile to tile or from run to run: bounds, pointers, the user's scalars and a
general plan's numbers. Constants are the plan's other large numbers, which are left out of the code
so that stages that differ only in those share one compile.
"""

from collections.abc import Hashable
from typing import NamedTuple

from lazyt.codegen.builder import I64, PTR, Builder, Register, Type, constant
from lazyt.ir.index import Index, Var
from lazyt.ir.loops.stages import Array
from lazyt.ir.symbolic import is_open, split

IMMEDIATE = 32  # numbers up to this are taps and channels, which instructions hold for nothing
_IMMEDIATES = {value: constant(value, I64) for value in range(-IMMEDIATE, IMMEDIATE + 1)}


class Bound(NamedTuple):
    var: Var
    is_stop: bool


class Pointer(NamedTuple):
    array: Array
    element: int  # at which it points


class Scalar(NamedTuple):
    position: int  # of its Const among the recorded nodes


class Number(NamedTuple):
    formula: int  # in the plan's parameters


class TileNumber(NamedTuple):
    pass


Word = Bound | Pointer | Scalar | Number | TileNumber


class Arguments:
    def __init__(self, b: Builder) -> None:
        self.words: dict[Word, Register] = {}
        self.constants: list[int] = []
        self._b = b
        self._integers: dict[Hashable, Register] = {}
        self._pointers: dict[Hashable, Pointer] = {}
        self._anchors = [0]

    def word(self, word: Word, type: Type = I64) -> Register:
        if word not in self.words:
            self.words[word] = self._read("%words", len(self.words), type)
        return self.words[word]

    def integer(self, value: int) -> Register:
        """A small value is compiled in, and equal large ones share an argument."""
        return _IMMEDIATES.get(value) or self.argument(value)

    def argument(self, value: int, role: Hashable = None) -> Register:
        """Never compiled in. Equal values share an argument only if their roles are equal too."""
        if is_open(value):
            return self.word(Number(value))
        if (value, role) not in self._integers:
            self._integers[value, role] = self._read("%constants", len(self.constants), I64)
            self.constants.append(value)
        return self._integers[value, role]

    def pointer(self, array: Array, index: Index) -> tuple[Register, list[Register], int]:
        """A pointer, and some large numbers and a small one to add to reach the index's constant.

        The pointer is aimed at the array's first access along these loops, so that offsets are not
        in the code. Neighbouring taps of a stencil share their large parts.
        """
        moving, element = split(index.constant)
        first = self._pointers.setdefault((array, index.variables), Pointer(array, element))
        distance = element - first.element
        for anchor in self._anchors:
            if abs(distance - anchor) <= IMMEDIATE // 2:
                break
        else:
            self._anchors.append(anchor := distance)
        bytes_in, _ = split(array.home()[1])
        pointer = self._b.offset(self.word(first, PTR), "i8", self.integer(bytes_in))
        return pointer, [self.integer(moving), self.integer(anchor)], distance - anchor

    def _read(self, table: str, number: int, type: Type) -> Register:
        with self._b.at_entry():
            return self._b.load(type, self._b.offset(Register(table, PTR), "i64", number))
