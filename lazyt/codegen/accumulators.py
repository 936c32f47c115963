"""The running state of a fold or a scan."""

from collections.abc import Sequence

from lazyt.codegen import arithmetic
from lazyt.codegen.builder import I1, I32, Builder, Register, Type, Variable, constant, constants
from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.loops.stages import Kind, Value
from lazyt.ir.scalar_ops import COMPARISONS, identity


class Accumulator:
    """Has a state for each of `lanes`. If it is `joining`, the lanes end as one value."""

    variables: list[Variable]

    def __init__(self, b: Builder, name: str, dtype: DType, lanes: int, joining: bool) -> None:
        self.b, self.name, self.dtype, self.lanes, self.joining = b, name, dtype, lanes, joining
        self.type = Type(arithmetic.element_type(dtype), lanes)

    def take(self, terms: Sequence[Register], counts: Register | None) -> None:
        """`counts` marks the lanes that have not been taken before, if some may have."""
        raise NotImplementedError

    def flush(self) -> None:
        """End a block of terms."""

    def result(self) -> Register:
        raise NotImplementedError

    def apply(self, name: str, *operands: Register, dtype: DType | None = None) -> Register:
        dtype = dtype or self.dtype
        return arithmetic.emit(self.b, name, dtype, dtype, operands)

    def halved(
        self, name: str, x: Register, lanes: int = 1, dtype: DType | None = None
    ) -> Register:
        while x.type.lanes > lanes:
            half = x.type.lanes // 2
            low, high = (self.b.shuffle(x, x, range(k, k + half)) for k in (0, half))
            x = self.apply(name, low, high, dtype=dtype)
        return x


def accumulator(b: Builder, value: Value, lanes: int, joining: bool) -> Accumulator:
    fold, dtype = value.detail, value.args[0].dtype
    if fold.is_top_k:
        return _TopK(b, fold.name, dtype, lanes, fold.keeps)
    if fold.finds_position:
        position = value.args[1]
        is_short = position.kind == Kind.INDEX and position.indices[0].high < 2**31
        positions = dtypes.int32 if is_short else dtypes.int64
        return _Best(b, fold.name, dtype, lanes, joining, positions)
    if fold.order and fold.order.flush_every:
        return _BlockedSum(b, fold.name, dtype, lanes, joining, fold.order.widens)
    if joining and fold.name == "add" and _widens_a_mask(value.args[0]):
        return _Count(b, dtype, lanes)
    return _Total(b, fold.name, dtype, lanes, joining)


def _widens_a_mask(term: Value) -> bool:
    """A comparison's mask is as wide as its operands already."""
    if term.kind != "cast" or term.dtype not in (dtypes.int32, dtypes.int64):
        return False
    return term.args[0].dtype is dtypes.bool_ and term.args[0].kind not in COMPARISONS


class _Total(Accumulator):
    def __init__(self, b: Builder, name: str, dtype: DType, lanes: int, joining: bool) -> None:
        super().__init__(b, name, dtype, lanes, joining)
        self.identity = constant(identity(name, dtype), self.type)
        self.total = Variable(self.identity)
        self.variables = [self.total]

    def take(self, terms: Sequence[Register], counts: Register | None) -> None:
        total = self.total.value
        if counts and self.name not in ("max", "min"):
            terms = [self.b.select(counts, term, self.identity) for term in terms]
        if len(terms) == 1:
            self.total.value = self.apply(self.name, total, terms[0])
        elif self.dtype.kind == "f":
            self.total.value = self.apply("fma", *terms, total)
        else:
            self.total.value = self.apply("add", self.apply("mul", *terms), total)

    def result(self) -> Register:
        name = "add" if self.name == "dot" else self.name
        return self.halved(name, self.total.value) if self.joining else self.total.value


class _Count(Accumulator):
    """Of a mask's true lanes, which are taken as the bits of an integer and so never widened."""

    def __init__(self, b: Builder, dtype: DType, lanes: int) -> None:
        super().__init__(b, "add", dtype, lanes, joining=True)
        self.total = Variable(constant(0, Type(self.type.element)))
        self.variables = [self.total]

    def take(self, terms: Sequence[Register], counts: Register | None) -> None:
        b, mask = self.b, self.b.convert("trunc", terms[0], "i1")
        mask = b.binary("and", mask, counts) if counts else mask
        count = b.convert("trunc", b.intrinsic("ctpop", b.bits_of(mask)), self.type.element)
        self.total.value = b.binary("add", self.total.value, count)

    def result(self) -> Register:
        return self.total.value


class _BlockedSum(_Total):
    """Adds short blocks, and the blocks' totals in float64, so its error does not grow with length.

    A product keeps its own precision, since it has no registers to spare.
    """

    def __init__(
        self, b: Builder, name: str, dtype: DType, lanes: int, joining: bool, widens: bool
    ) -> None:
        super().__init__(b, name, dtype, lanes, joining)
        self.wide_dtype = dtypes.float64 if widens else dtype
        wide_lanes = min(lanes, b.target.vector_bytes // dtype.itemsize) if joining else lanes
        self.wide = Variable(
            constant(-0.0, Type(arithmetic.element_type(self.wide_dtype), wide_lanes))
        )
        self.variables.append(self.wide)

    def flush(self) -> None:
        wide = self.wide.value
        block = self.halved("add", self.total.value, wide.type.lanes)
        self.wide.value = self.b.binary(
            "fadd", wide, self.b.convert("fpext", block, wide.type.element)
        )
        self.total.value = self.identity

    def result(self) -> Register:
        wide = self.wide.value
        total = self.halved("add", wide, dtype=self.wide_dtype) if self.joining else wide
        return self.b.convert("fptrunc", total, self.type.element)


class _Best(Accumulator):
    """argmax and argmin. Each lane sees its terms in order, so it keeps the first of equals."""

    def __init__(
        self, b: Builder, name: str, dtype: DType, lanes: int, joining: bool, positions: DType
    ) -> None:
        super().__init__(b, name, dtype, lanes, joining)
        self.positions = positions
        self.best = Variable(constant(identity(name, dtype), self.type))
        self.position = Variable(constant(0, self.type.of(arithmetic.element_type(positions))))
        self.variables = [self.best, self.position]

    def take(self, terms: Sequence[Register], counts: Register | None) -> None:
        b, (value, position), best = self.b, terms, self.best.value
        lesser, greater = (best, value) if self.name == "argmax" else (value, best)
        if self.type.is_float:
            wins = b.binary("and", b.compare("ult", lesser, greater), b.compare("ord", best, best))
        else:
            wins = self.apply("lt", lesser, greater)
        position = b.convert("trunc", position, self.position.value.type.element)
        self.best.value = b.select(wins, value, best)
        self.position.value = b.select(wins, position, self.position.value)

    def result(self) -> Register:
        b, best, position = self.b, self.best.value, self.position.value
        if self.joining:
            ties = self.apply("eq", best, b.splat(self.halved(self.name[3:], best), self.lanes))
            if self.type.is_float:
                ties = b.binary("or", ties, b.compare("uno", best, best))
            never = constant(identity("min", self.positions), position.type)
            position = self.halved("min", b.select(ties, position, never), dtype=self.positions)
        return b.convert("sext", position, "i64")


class _TopK(Accumulator):
    """Keeps the best so far in order, in registers. A test against the worst skips most terms."""

    def __init__(self, b: Builder, name: str, dtype: DType, lanes: int, count: int) -> None:
        super().__init__(b, name, dtype, lanes, joining=True)
        self.count, self.width = count, max(2, 1 << (count - 1).bit_length())
        self.values = Variable(constant(0, Type(self.type.element, self.width)))
        self.positions = Variable(constant(0, Type("i64", self.width)))
        self.filled = Variable(constant(0, I32))
        self.variables = [self.values, self.positions, self.filled]

    def take(self, terms: Sequence[Register], counts: Register | None) -> None:
        b, (values, positions) = self.b, terms
        worst = b.splat(b.lane(self.values.value, self.count - 1), self.lanes)
        lesser, greater = (worst, values) if self.name == "largest" else (values, worst)
        is_float = self.type.is_float
        may_win = (
            b.compare("ult", lesser, greater) if is_float else self.apply("lt", lesser, greater)
        )
        has_room = b.compare("slt", self.filled.value, self.count)
        with b.when(b.binary("or", b.any(may_win), has_room), self.variables, rarely=True):
            may_win = b.binary("or", may_win, b.splat(has_room, self.lanes))
            may_win = b.binary("and", may_win, counts) if counts else may_win
            remaining = Variable(b.bits_of(may_win))
            candidates = b.intrinsic("ctpop", remaining.value)
            carried = [remaining, *self.variables]
            with b.loop(constant(0, I32), b.convert("trunc", candidates, "i32"), 1, carried):
                bits = remaining.value
                lane = b.convert("trunc", b.intrinsic("cttz", bits, constant(0, I1)), "i64")
                remaining.value = b.binary("and", bits, b.binary("sub", bits, 1))
                self.insert(self.pick(values, lane), b.binary("add", b.lane(positions, 0), lane))

    def pick(self, vector: Register, lane: Register) -> Register:
        if self.lanes == 1:
            return vector
        return self.b.here(Type(vector.type.element), f"extractelement {vector}, {lane}")

    def insert(self, new_value: Register, new_position: Register) -> None:
        """The first entry that it beats makes room for it, and the later ones move down."""
        b, width, before = self.b, self.width, [0, *range(self.width - 1)]
        ranks, filled = constants(range(width), "i32"), b.splat(self.filled.value, width)
        new = b.splat(new_value, width), b.splat(new_position, width)
        changes = b.binary(
            "or", b.compare("sge", ranks, filled), self.beats(new[0], self.values.value)
        )
        moves = b.binary("and", b.shuffle(changes, changes, before), b.compare("ne", ranks, 0))
        for table, entry in zip((self.values, self.positions), new, strict=True):
            moved = b.select(moves, b.shuffle(table.value, table.value, before), entry)
            table.value = b.select(changes, moved, table.value)
        self.filled.value = b.intrinsic(
            "smin", b.binary("add", self.filled.value, 1), constant(width, I32)
        )

    def beats(self, a: Register, other: Register) -> Register:
        lesser, greater = (other, a) if self.name == "largest" else (a, other)
        if not self.type.is_float:
            return self.apply("lt", lesser, greater)
        b = self.b
        return b.binary("and", b.compare("ult", lesser, greater), b.compare("ord", lesser, lesser))

    def result(self) -> Register:
        table = self.b.stack(8 * self.width)
        self.b.store(self.positions.value, table)
        return table


class Running(Accumulator):
    """A scan. A vector of terms becomes its running totals in log2(lanes) steps."""

    def __init__(self, b: Builder, scan: Value) -> None:
        super().__init__(b, scan.detail, scan.dtype, 1, joining=False)
        self.carry = Variable(constant(identity(self.name, self.dtype), self.type))
        self.variables = [self.carry]

    def advance(self, terms: Register) -> Register:
        b, lanes = self.b, terms.type.lanes
        if self.name == "mul" and self.type.is_float:
            return self._advance_in_order(terms)
        blank = constant(identity(self.name, self.dtype), terms.type)
        for shift in (1 << k for k in range(lanes.bit_length() - 1)):
            earlier = b.shuffle(blank, terms, range(lanes - shift, 2 * lanes - shift))
            terms = self.apply(self.name, earlier, terms)
        carry = self.carry.value
        # Apart from the totals, so that the chain from step to step is one instruction long.
        self.carry.value = self.apply(self.name, carry, b.lane(terms, lanes - 1))
        return self.apply(self.name, b.splat(carry, lanes), terms)

    def _advance_in_order(self, terms: Register) -> Register:
        """A product of later terms can overflow where the running one does not: 0, 1e200, 1e200."""
        totals = []
        for lane in range(terms.type.lanes):
            self.carry.value = self.apply(self.name, self.carry.value, self.b.lane(terms, lane))
            totals.append(self.carry.value)
        return self.b.vector(totals)
