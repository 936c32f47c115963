"""Index expressions as instructions."""

from lazyt.codegen.arguments import Arguments
from lazyt.codegen.builder import Builder, Register, Type, constant, constants
from lazyt.ir.index import Atom, Bending, Index, Lookup, Var
from lazyt.ir.loops.stages import Array, Value


class Indexer:
    """Knows where the loops stand. `vector` is the loop whose counter has `lanes` values."""

    def __init__(self, b: Builder, arguments: Arguments) -> None:
        self.b, self.arguments = b, arguments
        self.counters: dict[Var, Register] = {}  # of a vector loop: its first lane
        self.values: dict[Value, Register] = {}
        self.vector: Var | None = None
        self.lanes = 1
        self.spare = 0  # the last so many lanes lie beyond the loop's end

    def stride(self, index: Index) -> int | None:
        """From lane to lane."""
        return index.stride(self.vector) if self.vector else 0

    def scalar(self, index: Index) -> Register:
        """An index that is the same in every lane."""
        return self._evaluate(index, "i64")

    def each_lane(self, index: Index) -> Register:
        """Vectors are computed in 32 bits if they fit. LLVM sees through the widening."""
        element = "i32" if self.vector in index.variables and _fits_32_bits(index) else "i64"
        return self.b.convert("sext", self._evaluate(index, element), "i64")

    def lane_numbers(self, element: str, lanes: int = 0) -> Register:
        return constants(range(lanes or self.lanes), element)

    def pointer(self, array: Array, element: str, index: Index) -> Register:
        """To the first lane's element. Outer loops' terms come first, so that they are hoisted."""
        pointer, far, near = self.arguments.pointer(array, index)
        terms = []
        for atom, factor in index.terms:
            first = self.counters[atom] if isinstance(atom, Var) else self._atom(atom, "i64")
            terms.append(self._term(first, factor))
        terms.sort(key=lambda term: term.depth)
        for term in [*far, *terms[:-1]]:
            pointer = self.b.offset(pointer, element, term)
        if terms:  # only the innermost term is worth LLVM's analysis
            row = self.b.opaque(pointer) if pointer.depth else pointer
            pointer = self.b.offset(row, element, terms[-1])
        return self.b.offset(pointer, element, near)

    def pointers(self, array: Array, element: str, index: Index) -> list[Register]:
        """To each lane's element."""
        b = self.b
        if self.vector and (stride := index.step(self.vector)) is not None:
            step = self.arguments.integer(stride)
            pointers = [self.pointer(array, element, index)]
            for _ in range(self.lanes - 1):
                pointers.append(b.offset(pointers[-1], element, step))
            return pointers
        varying = tuple([term for term in index.terms if self.vector in term[0].variables])
        fixed = Index(tuple([term for term in index.terms if term not in varying]), index.constant)
        base, offsets = self.pointer(array, element, fixed), self.each_lane(Index(varying, 0))
        return [b.offset(base, element, b.lane(offsets, lane)) for lane in range(self.lanes)]

    def _evaluate(self, index: Index, element: str) -> Register:
        b = self.b
        terms = [self._term(self._atom(atom, element), f) for atom, f in index.terms]
        total = self._integer(index.constant, Type(element))
        for term in sorted(terms, key=lambda term: (term.type.lanes, term.depth)):
            is_first = index.constant == 0 and total.name == "0"
            total = term if is_first else b.binary("add", b.splat(total, term.type.lanes), term)
        return total

    def _integer(self, value: int, type: Type) -> Register:
        number = self.arguments.integer(value)
        if not number.name.startswith("%"):
            return constant(value, type)
        return self.b.splat(self.b.convert("trunc", number, type.element), type.lanes)

    def _term(self, value: Register, factor: int) -> Register:
        if factor == 1:
            return value
        return self.b.binary("mul", value, self._integer(factor, value.type))

    def _atom(self, atom: Atom, element: str) -> Register:
        b = self.b
        if isinstance(atom, Var):
            counter = b.convert("trunc", self.counters[atom], element)
            if atom != self.vector:
                return counter
            return b.binary("add", b.splat(counter, self.lanes), self.lane_numbers(element))
        if isinstance(atom, Lookup):
            value = b.convert("trunc", self.values[atom.value], element)
            return b.intrinsic("umin", value, self._integer(atom.high, value.type))
        inner = self._evaluate(atom.inner, element)
        n, zero = self._integer(atom.argument, inner.type), constant(0, inner.type)
        if atom.kind is Bending.CLAMP:
            return b.intrinsic("smin", b.intrinsic("smax", inner, zero), n)
        if atom.kind is Bending.MIRROR:
            return b.intrinsic("smax", inner, b.binary("sub", b.binary("sub", zero, n), inner))
        return b.binary("udiv" if atom.kind is Bending.DIV else "urem", inner, n)


def _fits_32_bits(index: Index) -> bool:
    """Sums and products may wrap on the way. All that is compared or divided must be exact."""
    exact = [index.low, index.high, *[lookup.high for lookup in index.lookups()]]
    for bend in index.bends():
        exact += [bend.inner.low, bend.inner.high, bend.argument]
    return all(-(2**30) < number < 2**30 for number in exact)
