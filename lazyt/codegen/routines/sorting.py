"""A stable radix sort of rows of int64 keys.

What moves is a word: the leading 32 bits of a key's distance from the row's least key, and below
them its position. If distances have more bits, each run of ties is then sorted by the rest.
"""

from collections.abc import Iterator

from lazyt.codegen.builder import I1, constant
from lazyt.codegen.routines.writing import Array, Cell, Code
from lazyt.codegen.value import Value, at_least, where

_POSITION = (1 << 32) - 1
_LONGEST_COUNTED_RUN = 24
_BATCH = 8


def order_of_long_rows(code: Code, digit_bits: int) -> None:
    """(rows, length, result, as much spare room). Rows are shorter than 2**32."""
    rows, length = code.array("i64"), code.argument()
    result, room = code.array("i64"), code.array("i64")
    radix, spare = _Radix(code, digit_bits), room + code.start * length
    with code.each(code.start, code.stop) as item:
        keys, order = rows + item * length, result + item * length
        least, bits = _range_of(code, keys, length)
        shift = at_least(bits - 32, 0)
        with code.each(0, length) as i:
            order[i] = (keys[i] - least).shift_in_zeros(shift) << 32 | i
        words, other = radix.sort(order, spare, length, bits)

        start = Cell(code.number(0))
        with code.each(1, where(shift > 0, length + 1, 0), start) as i:
            following = words[where(i < length, i, 0)]
            with code.only_if(i.equals(length) | _differ(words[i - 1], following), start):
                run, count, start.now = words + start.now, i - start.now, i
                with code.only_if(count > 1):
                    with code.each(0, count) as j:
                        run[j] = keys[run[j] & _POSITION] - least << 32 | run[j] & _POSITION
                    _sort_in_place(code, radix, run, other, count)
        with code.each(0, length) as i:
            order[i] = words[i] & _POSITION


def _range_of(code: Code, keys: Array, length: Value) -> tuple[Value, Value]:
    """The least key, and how many bits the distances from it take."""
    least, most = Cell(keys[0]), Cell(keys[0])
    with code.each(1, length, least, most) as i:
        key = keys[i]
        least.now, most.now = least.now.intrinsic("smin", key), most.now.intrinsic("smax", key)
    unused = (most.now - least.now).intrinsic("ctlz", Value(code, constant(0, I1)))
    return least.now, 64 - unused


def _differ(a: Value, b: Value) -> Value:
    return (a ^ b).compare("ugt", _POSITION)


def _sort_in_place(code: Code, radix: "_Radix", words: Array, spare: Array, count: Value) -> None:
    is_short = count <= _LONGEST_COUNTED_RUN
    with code.only_if(is_short):
        with code.each(0, count) as i:
            word, before = words[i], Cell(code.number(0))
            with code.each(0, count, before) as j:
                before.now += words[j].compare("ult", word).convert("zext", "i64")
            spare[before.now] = word
        _copy(code, spare, words, count)
    with code.only_if(~is_short):
        _copy(code, radix.sort(words, spare, count, code.number(32))[0], words, count)


def _copy(code: Code, source: Array, target: Array, count: Value) -> None:
    with code.each(0, count) as i:
        target[i] = source[i]


class _Radix:
    def __init__(self, code: Code, bits: int) -> None:
        self.code, self.bits, self.digits = code, bits, -(-32 // bits)
        self.counts = code.local("i32", 4 << bits)  # each value's, for up to four digits

    def count_of(self, word: Value, digit: Value | int) -> Array:
        value = word.shift_in_zeros(32 + digit * self.bits) & (1 << self.bits) - 1
        return self.counts + digit + 4 * value

    def next_place(self, word: Value, digit: Value) -> Value:
        count = self.count_of(word, digit)
        place = count[0]
        count[0] = place + 1
        return place.convert("zext", "i64")

    def batches(self, words: Array, length: Value, *cells: Cell) -> Iterator[list[Value]]:
        """A few words at a time, for the reason that `Loop.batch` gives."""
        whole = length & -_BATCH
        with self.code.each(0, whole, *cells, step=_BATCH) as i:
            yield [(words + i)[k] for k in range(_BATCH)]
        with self.code.each(whole, length, *cells) as i:
            yield [words[i]]

    def sort(self, a: Array, b: Array, length: Value, bits: Value) -> tuple[Array, Array]:
        """Sort `a` by upper halves of so many bits. Returns the result's array, then the other."""
        code, counts, none = self.code, self.counts, self.code.number(0, "i32", 4)
        with code.each(0, 4 << self.bits, step=16) as value:
            counts[value] = code.number(0, "i32", 16)
        first, changed = a[0], Cell(code.number(0))
        # Counting a digit that is always zero would make each word wait for the last.
        for digits, applies in ((1, bits <= self.bits), (self.digits, bits > self.bits)):
            for words in self.batches(a, where(applies, length, 0), changed):
                for word in words:
                    changed.now |= word ^ first
                    for each in range(digits):
                        self.count_of(word, each)[0] += 1
        before = Cell(none)
        with code.each(0, 4 << self.bits, before, step=4) as value:
            counts[value], before.now = before.now, before.now + (counts + value).vector(4)
        is_in_b = Cell(code.number(0, "i1"))
        with code.each(0, self.digits, is_in_b) as digit:
            varying = changed.now.shift_in_zeros(32 + digit * self.bits) & (1 << self.bits) - 1
            with code.only_if(varying.differs(0), is_in_b):
                source, target = a.unless(is_in_b.now, b), b.unless(is_in_b.now, a)
                for words in self.batches(source, length):
                    places = [self.next_place(word, digit) for word in words]
                    for place, word in zip(places, words, strict=True):
                        target[place] = word
                is_in_b.now = ~is_in_b.now
        return a.unless(is_in_b.now, b), b.unless(is_in_b.now, a)
