"""A stable radix sort of rows of int64 keys.

What moves is a word: the leading 32 bits of a key's distance from the row's least key, and below
them its position. If distances have more bits, each run of ties is then sorted by the rest.
"""

from collections.abc import Callable, Iterator

from lazyt.codegen.builder import I1, constant
from lazyt.codegen.routines.writing import Array, Cell, Code, across
from lazyt.codegen.value import Value, at_least, at_most, where

_POSITION = (1 << 32) - 1
_LONGEST_COUNTED_RUN = 24
_BATCH = 8


def order_of_long_rows(code: Code, digit_bits: int, is_shared: bool) -> None:
    """(rows, length, result, as much spare room). Rows have from 8 to 2**32 - 1 keys.

    If rows are shared, an item is a part of one, and (parts in a row, each part's low key) follow.
    """
    rows, length = code.array("i64"), code.argument()
    result, room = code.array("i64"), code.array("i64")
    radix = _Radix(code, digit_bits)
    shares = _Shares(code) if is_shared else None
    with code.each(code.start, code.stop) as item:
        first = (item / shares.parts if shares else item) * length
        keys, order = rows + first, result + first
        least, bits = _range_of(code, keys, length)
        shift = at_least(bits - 32, 0)

        def word_of(key: Value, position: Value) -> Value:
            return (key - least).shift_in_zeros(shift) << 32 | position

        if shares:
            before, count = shares.pick(item, keys, length, order, word_of)
            order, spare = order + before, room + first + before
        else:
            count, spare = length, room + code.start * length
            with code.each(0, length) as i:
                order[i] = word_of(keys[i], i)
        with code.only_if(count > 0):
            words, other = radix.sort(order, spare, count, bits)
            with code.only_if(shift > 0):
                _sort_ties(radix, words, other, count, keys, least)
            with code.each(0, count) as i:
                order[i] = words[i] & _POSITION


class _Shares:
    """A part takes the keys from its low key up to the next part's, so none needs merging."""

    def __init__(self, code: Code) -> None:
        self.code, self.parts, self.lows = code, code.argument(), code.array("i64")
        self.discarded = code.local("i64", 1)  # takes the other parts' words, which spares a branch

    def pick(
        self,
        item: Value,
        keys: Array,
        length: Value,
        order: Array,
        word_of: Callable[[Value, Value], Value],
    ) -> tuple[Value, Value]:
        """Put the part's words where it will lie in `order`. Returns that place, and how many."""
        code, is_last = self.code, (item + 1).binary("urem", self.parts).equals(0)
        low, high = self.lows[item], self.lows[where(is_last, item, item + 1)]
        before, position = Cell(code.number(0)), Cell(code.number(0))
        for batch in _batches(keys, length, before):
            for key in batch:
                before.now += (key < low).convert("zext", "i64")
        end = Cell(before.now)
        for batch in _batches(keys, length, end, position):
            for key in batch:
                is_own = (key >= low) & ((key < high) | is_last)
                self.discarded.unless(is_own, order + end.now)[0] = word_of(key, position.now)
                end.now += is_own.convert("zext", "i64")
                position.now += 1
        return before.now, end.now - before.now


def _sort_ties(
    radix: "_Radix", words: Array, spare: Array, length: Value, keys: Array, least: Value
) -> None:
    code, start = radix.code, Cell(radix.code.number(0))
    with code.each(1, length + 1, start) as i:
        following = words[where(i < length, i, 0)]
        with code.only_if(i.equals(length) | _differ(words[i - 1], following), start):
            run, count, start.now = words + start.now, i - start.now, i
            with code.only_if(count > 1):
                with code.each(0, count) as j:
                    run[j] = keys[run[j] & _POSITION] - least << 32 | run[j] & _POSITION
                _sort_in_place(code, radix, run, spare, count)


def _batches(words: Array, length: Value, *cells: Cell) -> Iterator[list[Value]]:
    """A few words at a time, for the reason that `Loop.batch` gives."""
    code, whole = words.code, length & -_BATCH
    with code.each(0, whole, *cells, step=_BATCH) as i:
        yield [(words + i)[k] for k in range(_BATCH)]
    with code.each(whole, length, *cells) as i:
        yield [words[i]]


def _range_of(code: Code, keys: Array, length: Value) -> tuple[Value, Value]:
    """The least key, and how many bits the distances from it take."""
    least, most = Cell(keys.vector(_BATCH)), Cell(keys.vector(_BATCH))
    with code.each(_BATCH, length, least, most, step=_BATCH) as i:
        key = (keys + at_most(i, length - _BATCH)).vector(_BATCH)
        least.now, most.now = least.now.intrinsic("smin", key), most.now.intrinsic("smax", key)
    low, high = across("smin", least.now), across("smax", most.now)
    return low, 64 - (high - low).intrinsic("ctlz", Value(code, constant(0, I1)))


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

    def sort(self, a: Array, b: Array, length: Value, bits: Value) -> tuple[Array, Array]:
        """Sort `a` by upper halves of so many bits. Returns the result's array, then the other."""
        code, counts, none = self.code, self.counts, self.code.number(0, "i32", 4)
        with code.each(0, 4 << self.bits, step=16) as value:
            counts[value] = code.number(0, "i32", 16)
        first, changed = a[0], Cell(code.number(0))
        # Counting a digit that is always zero would make each word wait for the last.
        for digits, applies in ((1, bits <= self.bits), (self.digits, bits > self.bits)):
            for words in _batches(a, where(applies, length, 0), changed):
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
                for words in _batches(source, length):
                    places = [self.next_place(word, digit) for word in words]
                    for place, word in zip(places, words, strict=True):
                        target[place] = word
                is_in_b.now = ~is_in_b.now
        return a.unless(is_in_b.now, b), b.unless(is_in_b.now, a)
