"""Stages: what is left of a graph after fusion.

A stage is a nest of loops and the scalar expressions that it stores at each point:

    for i0 in 0..8, i1 in 0..100:  t0[i0, i1] = exp(x[i0, i1] - t1[i0])
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from itertools import count
from math import prod
from typing import Any, NamedTuple

from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, Shape
from lazyt.ir.graph.build import dense_strides
from lazyt.ir.graph.lowered import Keepsake
from lazyt.ir.index import NO_VARIABLES, Index, Lookup, Var, dot, whole
from lazyt.ir.order import Order
from lazyt.ir.symbolic import is_open, typical, typical_size


class Role(StrEnum):
    INPUT = "input"
    TEMPORARY = "temporary"
    OUTPUT = "output"
    SCRATCH = "scratch"  # private to a thread, one tile at a time


@dataclass(eq=False)
class Array:
    """Memory that stages read and write.

    Stages refer to it by identity, so it is the one thing that passes fill in rather than replace:
    `tile` may shrink it to scratch, and `place_writes` may give it a parent.
    """

    shape: Shape
    dtype: DType
    role: Role = Role.TEMPORARY
    position: int | None = None  # of an input, among the recorded nodes
    parent: "Array | None" = None  # whose memory it lives in
    byte_offset: int = 0
    pinned: bool = False  # needed whole, so never scratch
    is_blank: bool = False  # nothing writes it, as it only lends its memory or is empty
    is_panel: bool = False  # a product's packed operand
    keepsake: Keepsake | None = None  # if it outlives the plan's run
    strides: tuple[int, ...] = ()
    origin: Any = 0  # of scratch: the address of its first element, in each tile

    def __post_init__(self) -> None:
        self.strides = dense_strides(self.shape)

    @property
    def nbytes(self) -> int:
        return prod(self.shape) * self.dtype.itemsize

    @property
    def typical_bytes(self) -> int:
        return typical_size(self.shape) * self.dtype.itemsize

    def home(self) -> tuple["Array", int]:
        """The array that owns its memory, and how many bytes into that it starts."""
        array, offset = self, 0
        while array.parent:
            array, offset = array.parent, offset + array.byte_offset
        return array, offset

    def address(self, indices: Sequence[Index]) -> Index:
        """A single index is an address already."""
        return (indices[0] if len(indices) == 1 else dot(indices, self.strides)).recombined()


class Fold(NamedTuple):
    """A reduction over some loops. The first may cover only a block of its range."""

    name: str  # a Reduce's; dot, a sum of products; or largest or smallest, for a TopK
    loops: tuple[Var, ...]
    keeps: int = 1  # how many a TopK keeps
    order: Order | None = None  # if the result depends on it

    @property
    def is_product(self) -> bool:
        return self.name == "dot"

    @property
    def is_top_k(self) -> bool:
        return self.name in ("largest", "smallest")

    @property
    def finds_position(self) -> bool:
        """If so, it must see its terms in order."""
        return self.is_top_k or self.name in ("argmax", "argmin")

    @property
    def lanes(self) -> int:
        """That its order asks for: 1 for none, and 0 if the schedule may choose."""
        return self.order.lanes if self.order else 0


class Kind(StrEnum):
    """The values that are not scalar ops. `Value` has a table of them."""

    LOAD = "load"
    STORE = "store"
    SCALAR = "scalar"
    LITERAL = "literal"
    INDEX = "index"
    TEST = "test"
    FOLD = "fold"
    SCAN = "scan"
    CHECK = "check"
    AFTER = "after"
    SAME = "same"
    TERM = "term"


class Value:
    """A scalar expression. `kind` is a scalar op's name, or a Kind:

    kind      detail            args                       indices
    load      Array                                        where
    store     Array             the value                  where
    scalar    a Const's position
    literal   its spelling
    index                                                  the value
    test                                                   true if it is >= 0
    fold      Fold              term (dot: two factors;    the first loop's start and stop
                                arg*: value, position)
    scan      its op's name     term                       the loop that it runs along
    check     a node's position value, ok
    after                       the value, then others that must be computed for their checks
    same                        another name for this
    term      a fold's number   as that fold's
    """

    __slots__ = ("args", "detail", "dtype", "indices", "kind", "number", "sources", "variables")
    _numbers = count(10**9)  # of one width, so that they sort as text

    def __init__(
        self,
        kind: str,
        dtype: DType,
        args: Sequence["Value"] = (),
        indices: Sequence[Index] = (),
        detail: Any = None,
    ) -> None:
        self.number = next(self._numbers)
        self.dtype = dtype
        self.define(kind, args, indices, detail)

    def define(
        self, kind: str, args: Sequence["Value"], indices: Sequence[Index], detail: Any
    ) -> None:
        """Only fusion calls this again, to settle a value that it asked for before it knew how."""
        self.kind, self.args, self.indices, self.detail = kind, tuple(args), tuple(indices), detail
        self.sources, self.variables = self.args, NO_VARIABLES
        for arg in args:
            self.variables |= arg.variables
        for index in indices:
            self.variables |= index.variables
            self.sources += tuple([atom.value for atom in index.lookups()])
        if kind == Kind.FOLD:
            self.variables -= set(detail.loops)


def literal(value: float, dtype: DType) -> Value:
    return Value(
        Kind.LITERAL, dtype, detail=repr(float(value) if dtype.kind == "f" else int(value))
    )


def load(array: Array, indices: Sequence[Index]) -> Value:
    return Value(Kind.LOAD, array.dtype, (), indices, array)


def store(array: Array, indices: Sequence[Index], value: Value) -> Value:
    return Value(Kind.STORE, array.dtype, (value,), indices, array)


def at_least_zero(index: Index) -> Value:
    return Value(Kind.TEST, dtypes.bool_, (), (index,))


def where(condition: Value, a: Value, b: Value) -> Value:
    return Value("where", a.dtype, (condition, a, b))


def in_order(sinks: Iterable[Value], into_folds: bool = True) -> list[Value]:
    """Every value that the sinks depend on, once, and after its sources."""
    order: list[Value] = []
    entered: set[Value] = set()
    path: list[Value] = []
    remaining = [iter(sinks)]
    while remaining:
        for value in remaining[-1]:
            if value in entered:
                continue
            entered.add(value)
            if value.sources and (into_folds or value.kind != Kind.FOLD):
                path.append(value)
                remaining.append(iter(value.sources))
                break
            order.append(value)
        else:
            remaining.pop()
            if path:
                order.append(path.pop())
    return order


def scattered_row(store: Value) -> Lookup | None:
    """The outermost index of its address that comes from data."""
    terms = [term for term in store.indices[0].terms if isinstance(term[0], Lookup)]
    return max(terms, key=lambda term: typical(term[1]))[0] if terms else None  # type: ignore[return-value]


def sibling_folds(sinks: Iterable[Value]) -> list[list[Value]]:
    """The outermost folds, grouped by the loops that they can share. Each follows its first."""
    groups: dict[Any, list[Value]] = {}
    for value in in_order(sinks, into_folds=False):
        if value.kind == Kind.FOLD:
            order = value.detail.order and value.detail.order._replace(widens=False)
            key = value.detail.loops, value.indices, order
            groups.setdefault(key, []).append(value)
    for (loops, bounds, order), folds in list(groups.items()):
        free = groups.get((loops, bounds, None), []) if order else []
        if free and not any(fold.detail.is_top_k for fold in free):  # any order suits these
            folds += groups.pop((loops, bounds, None))
    return list(groups.values())


def is_blocked(fold: Value) -> bool:
    """Whether its first loop covers only a block of its range."""
    return fold.indices != whole(fold.detail.loops[0])


def terms_of(folds: Iterable[Value]) -> list[Value]:
    return [arg for fold in folds for arg in fold.args]


Rule = Callable[[Value], Value]


class Rewriter:
    """Copies expressions, sharing equal values and dropping the tests that ranges decide."""

    def __init__(self) -> None:
        self._known: dict[tuple[Any, ...], Value] = {}

    def copy(
        self,
        sinks: Sequence[Value],
        mapping: Mapping[Var, Index] | None = None,
        rule: Rule | None = None,
        instead: Mapping[Value, Value] | None = None,
    ) -> list[Value]:
        """`mapping` replaces variables, and `instead` values. `rule` may replace each copy."""
        copies: dict[Value, Value] = {}

        def leaf(atom: Var | Lookup) -> Index | None:
            if isinstance(atom, Lookup):
                return Index(((Lookup(copies[atom.value], atom.high + 1), 1),), 0)
            return mapping.get(atom) if mapping else None

        @cache  # a stencil's loads have most of their indices in common
        def moved(index: Index) -> Index:
            return index.replace(leaf) if mapping or index.has_lookups else index

        for value in in_order(sinks):
            if instead and value in instead:
                (copies[value],) = self.copy([instead[value]], mapping)
                continue
            args = tuple([copies[arg] for arg in value.args])
            indices = value.indices and tuple(map(moved, value.indices))
            copy = self.make(value.kind, value.dtype, args, indices, value.detail)
            copies[value] = rule(copy) if rule else copy
        return [copies[sink] for sink in sinks]

    def make(
        self,
        kind: str,
        dtype: DType,
        args: tuple[Value, ...] = (),
        indices: tuple[Index, ...] = (),
        detail: Any = None,
    ) -> Value:
        if kind in (Kind.SAME, "copy"):
            return args[0]
        if kind == Kind.TEST and (indices[0].low >= 0 or indices[0].high < 0):
            return self.make(Kind.LITERAL, dtype, detail=str(int(indices[0].low >= 0)))
        if kind == "where" and args[0].kind == Kind.LITERAL:
            return args[2] if args[0].detail == "0" else args[1]
        if kind == "where" and args[1] is args[2] and args[0].kind == Kind.TEST:
            return args[1]  # in the border of a pad's outer axis, the inner border makes no odds
        key = (kind, dtype, args, indices, detail)
        if key not in self._known:
            self._known[key] = Value(kind, dtype, args, indices, detail)
        return self._known[key]


def jammed(sinks: Sequence[Value], var: Var, steps: int) -> tuple[Var, list[Value]]:
    """The sinks for several steps of the loop at once, and the counter of the first of them."""
    first, rewriter = var.within(var.low, var.high + 2 - steps), Rewriter()
    copies = [rewriter.copy(sinks, {var: first.index + step}) for step in range(steps)]
    return first, [sink for copy in copies for sink in copy]


@dataclass(eq=False)
class Stage:
    loops: list[Var]
    stores: list[Value] = field(default_factory=list)
    reason: str = ""  # why its result is in memory
    nodes: list[Node] = field(default_factory=list)  # what it computes
    ordered: frozenset[Var] = frozenset()  # loops whose steps depend on earlier ones
    overwrites: Array | None = None  # the old value, of which it replaces a part
    finishes: bool = False  # it only joins the partial results of the stage before
    is_partial: bool = False  # it makes those partial results
    _walked: tuple[list[Value], list[Value]] = ([], [])  # these stores, and their values in order

    @property
    def outputs(self) -> list[Array]:
        return list(dict.fromkeys(store.detail for store in self.stores))

    @property
    def inputs(self) -> list[Array]:
        return list(dict.fromkeys(value.detail for value in self.of_kind(Kind.LOAD)))

    def of_kind(self, kind: str) -> list[Value]:
        if self._walked[0] != self.stores:
            self._walked = list(self.stores), in_order(self.stores)
        return [value for value in self._walked[1] if value.kind == kind]

    @property
    def is_general(self) -> bool:
        """Whether the length of one of its loops is a parameter of the plan."""
        folds = self.of_kind(Kind.FOLD)
        loops = [*self.loops, *[var for fold in folds for var in fold.detail.loops]]
        lengths = [factor for fold in folds for _, factor in fold.indices[0].terms]
        return is_open(*[var.extent for var in loops], *lengths)

    @property
    def stands_alone(self) -> bool:
        """Whether it shares its kernel with no other: it has open loops, or tiles of its own."""
        return self.is_general or any(array.keepsake for array in self.inputs)

    @property
    def reads_its_output(self) -> bool:
        written = {array.home()[0] for array in self.outputs}
        return any(array.home()[0] in written for array in self.inputs)


@dataclass(eq=False)
class LibraryCall:
    node: Node
    inputs: list[Array]
    outputs: list[Array]
