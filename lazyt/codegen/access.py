"""Vector loads and stores, by how far apart their lanes lie.

    stride       load                                   store
    0            one element
    1            a vector                               a vector
    -4 to 4      whole vectors, then a shuffle          interleaved with its neighbours
    any other    transposed with its neighbours, or     one by one
                 one by one

None touches memory beyond its first and last lane. Only a stride of 1 can mask spare lanes.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from lazyt.codegen.arithmetic import element_type
from lazyt.codegen.builder import Builder, Register, Type
from lazyt.codegen.indices import Indexer
from lazyt.ir.index import Index
from lazyt.ir.loops import Prefetch, Schedule
from lazyt.ir.loops.stages import Array, Kind, Value
from lazyt.ir.scalar_ops import SCALAR_OPS
from lazyt.target import LINE, SHUFFLE_BYTES, SHUFFLED_STRIDE

_CLOSE_STRIDES = range(1, SHUFFLED_STRIDE + 1)


def memory_element(array: Array) -> str:
    return "i8" if array.dtype.kind == "b" else element_type(array.dtype)


class Accesses:
    """The loads and stores of one block. Neighbours differ only in their constant."""

    def __init__(
        self, at: Indexer, values: Sequence[Value], written: Collection[Array], schedule: Schedule
    ) -> None:
        self.at, self.b, self.written, self.schedule = at, at.b, written, schedule
        self.neighbours: dict[Any, set[int]] = defaultdict(set)
        self.waiting: dict[Any, dict[int, Register]] = defaultdict(dict)
        self.columns: dict[tuple[Array, Index], list[Register]] = {}
        self.stay_narrow: set[Value] = set()  # what something other than a widening cast reads
        for value in values:
            if value.kind != "cast" or value.dtype.itemsize < 4:
                self.stay_narrow.update(value.args)
            if value.kind in (Kind.LOAD, Kind.STORE):
                self.neighbours[_family(value)].add(value.indices[0].constant)
        self.steps = self._steps_of_lanes(values)

    def _steps_of_lanes(self, values: Sequence[Value]) -> Sequence[int]:
        """Lanes that only map pairs to pairs may come in the order that is cheapest to shuffle."""
        lanes, sizes = self.at.lanes, set()
        for value in [value for value in values if self.at.vector in value.variables]:
            if value.kind in (Kind.LOAD, Kind.STORE):
                if self.at.stride(value.indices[0]) != 2 or self._place_in_run(value, 2) is None:
                    return range(lanes)
                sizes.add(value.dtype.itemsize)
            elif value.kind not in SCALAR_OPS:
                return range(lanes)
        if sizes not in ({4}, {8}) or lanes * min(sizes) % self.b.target.vector_bytes:
            return range(lanes)
        run, register = SHUFFLE_BYTES // 2 // min(sizes), self.b.target.vector_bytes // min(sizes)
        return [
            first + half + start + step
            for first in range(0, lanes, register)
            for start in range(0, register // 2, run)
            for half in (0, register // 2)
            for step in range(run)
        ]

    def load(self, load: Value) -> Register:
        self._fetch_ahead(load)
        bits = self._load_bits(load)
        return self.b.compare("ne", bits, 0) if load.dtype.kind == "b" else bits

    def _fetch_ahead(self, access: Value) -> None:
        for wanted in self.schedule.prefetches.get(access.detail, ()):
            self.prefetch(wanted, access)

    def prefetch(self, wanted: Prefetch, access: Value) -> None:
        """Only whole vectors fetch ahead, and of neighbours in a row, only the first."""
        b, element, (index,) = self.b, memory_element(wanted.array), access.indices
        stride = self.at.stride(index) or 0
        if stride not in _CLOSE_STRIDES or index.constant - 1 in self.neighbours[_family(access)]:
            return
        distance = self.at.arguments.integer(wanted.distance)
        pointer = b.offset(self.at.pointer(wanted.array, element, index), element, distance)
        for place in range(0, self.at.lanes * stride, LINE // wanted.array.dtype.itemsize):
            b.prefetch(b.offset(pointer, element, place))

    def _load_bits(self, load: Value) -> Register:
        array, (index,), lanes = load.detail, load.indices, self.at.lanes
        stride = self.at.stride(index)
        if stride in (0, 1):
            return self._read(array, index, lanes if stride else 1)
        assert not self.at.spare
        if stride and abs(stride) <= SHUFFLED_STRIDE:
            return self._shuffled(load, stride)
        for side in self._sides_of_blocks(array.dtype.itemsize) if stride else ():
            if lanes >= side and (place := self._place_in_run(load, side)) is not None:
                first = index - place
                if (array, first) not in self.columns:
                    self.columns[array, first] = self._transposed(array, first, side)
                return self.columns[array, first][place]
        pointers = self.at.pointers(array, memory_element(array), index)
        return self.b.vector([self._read_at(array, pointer, 1) for pointer in pointers])

    def _sides_of_blocks(self, itemsize: int) -> list[int]:
        """A line that is read in one load is not evicted, half read, by the other rows' lines."""
        shuffles_lines = self.b.target.vector_bytes == LINE and itemsize >= 4
        return [LINE // itemsize] * shuffles_lines + [SHUFFLE_BYTES // itemsize]

    def _read(self, array: Array, index: Index, count: int) -> Register:
        return self._read_at(array, self.at.pointer(array, memory_element(array), index), count)

    def _read_at(self, array: Array, pointer: Register, count: int) -> Register:
        type = Type(memory_element(array), count)
        changes, spare = array.home()[0] in self.written, self.at.spare * (count > 1)
        return self.b.load(type, pointer, changes=changes, spare=spare)

    def _place_in_run(self, access: Value, length: int) -> int | None:
        """Its place among `length` neighbours with consecutive addresses, if it has them."""
        constants, own = self.neighbours[_family(access)], access.indices[0].constant
        first = own
        while first - 1 in constants:
            first -= 1
        place = (own - first) % length
        return place if all(own - place + k in constants for k in range(length)) else None

    def _shuffled(self, load: Value, stride: int) -> Register:
        array, (index,), lanes = load.detail, load.indices, self.at.lanes
        if stride > 0 and (place := self._place_in_run(load, stride)) is not None:
            if load.dtype.itemsize == 1 and lanes >= 8 and load not in self.stay_narrow:
                words = self._pixels(array, index - place, stride)
                return self.b.convert("trunc", self.b.binary("lshr", words, 8 * place), "i8")
            whole = self._read(array, index - place, lanes * stride)
            # All at once: LLVM takes a vector of odd length apart if it lives across a branch.
            columns = [[step * stride + first for step in self.steps] for first in range(stride)]
            return [self.b.shuffle(whole, whole, picks) for picks in columns][place]
        lowest, span = min(0, (lanes - 1) * stride), (lanes - 1) * abs(stride) + 1
        starts = [min(start, span - lanes) for start in range(0, span, lanes)]
        whole = _joined(self.b, [self._read(array, index + lowest + s, lanes) for s in starts])
        spots = [lane * stride - lowest for lane in range(lanes)]
        picks = [spot // lanes * lanes + spot - starts[spot // lanes] for spot in spots]
        return self.b.shuffle(whole, whole, picks)

    def _pixels(self, array: Array, index: Index, stride: int) -> Register:
        """Each lane's `stride` bytes as a 32-bit word, which a shift and a mask then widen."""
        lanes, pieces, picks = self.at.lanes, list[Register](), list[int]()
        for first in range(0, lanes * stride, 4 * stride):
            start = min(first, lanes * stride - SHUFFLE_BYTES)
            base = len(pieces) * SHUFFLE_BYTES + first - start
            picks += [
                base + lane * stride + byte % stride for lane in range(4) for byte in range(4)
            ]
            pieces.append(self._read(array, index + start, SHUFFLE_BYTES))
        whole = _joined(self.b, pieces)
        spread, words = self.b.shuffle(whole, whole, picks), Type("i32", lanes)
        return self.b.pure(words, f"bitcast {spread} to {words}", spread)

    def _transposed(self, array: Array, index: Index, side: int) -> list[Register]:
        """`side` consecutive elements for each lane, as a vector for each of the `side`."""
        b, lanes = self.b, self.at.lanes
        pointers = self.at.pointers(array, memory_element(array), index)
        pieces = [self._read_at(array, pointer, side) for pointer in pointers]
        rows = [_joined(b, pieces[row::side]) for row in range(side)]
        half = side // 2
        low = [
            block + spot // 2 + spot % 2 * lanes
            for block in range(0, lanes, side)
            for spot in range(side)
        ]
        for _ in range(side.bit_length() - 1):
            rows = [
                b.shuffle(rows[row], rows[row + half], [pick + shift for pick in low])
                for row in range(half)
                for shift in (0, half)
            ]
        return rows

    def store(self, store: Value, value: Register) -> None:
        self._fetch_ahead(store)
        b, array, (index,) = self.b, store.detail, store.indices
        element, stride = memory_element(array), self.at.stride(index)
        assert stride in (0, 1) or not self.at.spare
        lanes = 1 if stride == 0 else self.at.lanes
        value = b.splat(b.convert("zext", value, element), lanes)
        if stride in (0, 1):
            self._write(value, self.at.pointer(array, element, index))
        elif (
            stride
            and 0 < stride <= SHUFFLED_STRIDE
            and self._place_in_run(store, stride) is not None
        ):
            self._interleave(store, value, stride)
        else:
            for lane, pointer in enumerate(self.at.pointers(array, element, index)):
                b.store(b.lane(value, lane), pointer)

    def _interleave(self, store: Value, value: Register, stride: int) -> None:
        place, lanes = self._place_in_run(store, stride) or 0, self.at.lanes
        first = store.indices[0] - place
        parts = self.waiting[store.detail, first]
        parts[place] = value
        if len(parts) == stride:
            whole = _joined(self.b, [parts[place] for place in range(stride)])
            in_order = sorted(range(lanes), key=self.steps.__getitem__)
            picks = [place * lanes + lane for lane in in_order for place in range(stride)]
            pointer = self.at.pointer(store.detail, memory_element(store.detail), first)
            self._write(self.b.shuffle(whole, whole, picks), pointer)

    def _write(self, value: Register, pointer: Register) -> None:
        b = self.b
        spare = self.at.spare * (value.type.lanes > 1)
        if spare or not self.schedule.streams or value.type.lanes * value.type.bits % (8 * LINE):
            b.store(value, pointer, spare=spare)
            return
        into_line = b.binary("and", b.convert("ptrtoint", pointer, "i64"), LINE - 1)
        with b.when(b.compare("eq", into_line, 0)):
            b.store(value, pointer, streams=True)
        with b.when(b.compare("ne", into_line, 0), rarely=True):
            b.store(value, pointer)


def _family(access: Value) -> tuple[Any, ...]:
    return access.kind, access.detail, access.indices[0].terms


def _joined(b: Builder, parts: list[Register]) -> Register:
    """One long vector, with spare lanes at its end if the count is no power of two."""
    while len(parts) > 1:
        width = 2 * parts[0].type.lanes
        pairs = [(parts[k], parts[min(k + 1, len(parts) - 1)]) for k in range(0, len(parts), 2)]
        parts = [b.shuffle(left, right, range(width)) for left, right in pairs]
    return parts[0]
