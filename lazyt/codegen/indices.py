"""Index expressions as instructions."""

from lazyt.codegen.arguments import Arguments
from lazyt.codegen.builder import I64, Builder, Register, constant, constants
from lazyt.ir.index import Atom, Index, Lookup, Var
from lazyt.ir.stages import Array, Value


class Indexer:
    """Knows where the loops stand. `vector` is the loop whose counter has `lanes` values."""

    def __init__(self, b: Builder, arguments: Arguments) -> None:
        self.b, self.arguments = b, arguments
        self.counters: dict[Var, Register] = {}  # of a vector loop: its first lane
        self.values: dict[Value, Register] = {}
        self.vector: Var | None = None
        self.lanes = 1

    def stride(self, index: Index) -> int | None:
        """From lane to lane."""
        return index.stride(self.vector) if self.vector else 0

    def scalar(self, index: Index) -> Register:
        """The first lane of an index that has a stride."""
        return self._sum([self._term(atom, factor, None) for atom, factor in index.terms], index)

    def each_lane(self, index: Index) -> Register:
        b, stride = self.b, self.stride(index)
        if stride == 0:
            return self.scalar(index)
        if stride == 1 and index.low >= -(2**31) and index.high < 2**31:
            # Narrow lanes convert to floats in one instruction; LLVM sees through the widening.
            first = b.splat(b.convert("trunc", self.scalar(index), "i32"), self.lanes)
            return b.convert("sext", b.binary("add", first, self.lane_numbers("i32")), "i64")
        return self._sum([self._term(atom, f, None, spread=True) for atom, f in index.terms], index)

    def lane_numbers(self, element: str, lanes: int = 0) -> Register:
        return constants(range(lanes or self.lanes), element)

    def pointer(self, array: Array, element: str, index: Index) -> Register:
        """To the first lane's element. Outer loops' terms come first, so that they are hoisted."""
        pointer, far, near = self.arguments.pointer(array, index.constant)
        terms = [self._term(atom, factor, array) for atom, factor in index.terms]
        for term in [far, *sorted(terms, key=lambda term: term.depth)]:
            pointer = self.b.offset(pointer, element, term)
        return self.b.offset(pointer, element, near)

    def pointers(self, array: Array, element: str, index: Index) -> list[Register]:
        """To each lane's element."""
        b = self.b
        if (stride := self.stride(index)) is not None:
            step = self.arguments.integer(stride, (array, "lanes"))
            pointers = [self.pointer(array, element, index)]
            for _ in range(self.lanes - 1):
                pointers.append(b.offset(pointers[-1], element, step))
            return pointers
        varying = tuple([term for term in index.terms if self.vector in term[0].variables])
        fixed = Index(tuple([term for term in index.terms if term not in varying]), index.constant)
        base, offsets = self.pointer(array, element, fixed), self.each_lane(Index(varying, 0))
        return [b.offset(base, element, b.lane(offsets, lane)) for lane in range(self.lanes)]

    def _sum(self, terms: list[Register], index: Index) -> Register:
        total = self.arguments.integer(index.constant, index)
        for term in sorted(terms, key=lambda term: (term.type.lanes, term.depth)):
            first = self.b.splat(total, term.type.lanes)
            total = term if total.name == "0" else self.b.binary("add", first, term)
        return total

    def _term(self, atom: Atom, factor: int, role: object, spread: bool = False) -> Register:
        value = self._atom(atom, spread)
        if factor == 1:
            return value
        scale = self.arguments.integer(factor, (role, atom))
        return self.b.binary("mul", value, self.b.splat(scale, value.type.lanes))

    def _atom(self, atom: Atom, spread: bool) -> Register:
        b = self.b
        if isinstance(atom, Var):
            if atom != self.vector or not spread:
                return self.counters[atom]
            return b.binary(
                "add", b.splat(self.counters[atom], self.lanes), self.lane_numbers("i64")
            )
        if isinstance(atom, Lookup):
            value = self.values[atom.value]
            last = self.arguments.integer(atom.high, atom)
            return b.intrinsic("umin", value, b.splat(last, value.type.lanes))
        inner = self.each_lane(atom.inner)
        n = b.splat(self.arguments.integer(atom.argument, atom), inner.type.lanes)
        zero = b.splat(constant(0, I64), inner.type.lanes)
        if atom.kind == "clamp":
            return b.intrinsic("smin", b.intrinsic("smax", inner, zero), n)
        if atom.kind == "mirror":
            return b.intrinsic("smax", inner, b.binary("sub", b.binary("sub", zero, n), inner))
        return b.binary("udiv" if atom.kind == "div" else "urem", inner, n)
