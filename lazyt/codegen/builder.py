"""A small typed builder of LLVM IR text, which shares and hoists instructions as it goes.

A pure instruction lands in the outermost loop in which its operands exist, once. So the IR needs
none of LLVM's optimisation passes, which would double the time to compile.

Hoisting speculates: the instruction runs even if its loop takes no step. That is allowed only for
what cannot trap, and a load can. So a load stays inside every `when`, and under the test of every
loop that may be empty.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from lazyt.target import Target

BITS = {"i1": 1, "i8": 8, "i16": 16, "half": 16, "i32": 32, "float": 32, "i64": 64, "double": 64}
BITS["i128"] = 128  # a bit for each lane
BITS["i192"] = 192  # for reducing huge angles
_UNLIKELY = ', !prof !{!"branch_weights", i32 1, i32 1000}'


class Type(NamedTuple):
    element: str  # as LLVM spells it: i1, i32, float, ptr, ...
    lanes: int = 1  # one lane is a plain scalar

    def __str__(self) -> str:
        return self.element if self.lanes == 1 else f"<{self.lanes} x {self.element}>"

    @property
    def is_float(self) -> bool:
        return self.element in ("float", "double")

    @property
    def bits(self) -> int:
        return BITS[self.element]

    @property
    def suffix(self) -> str:
        """How the type appears in an intrinsic's name."""
        element = f"f{self.bits}" if self.is_float else self.element
        return element if self.lanes == 1 else f"v{self.lanes}{element}"

    def of(self, element: str) -> "Type":
        return Type(element, self.lanes)


I1, I32, I64, PTR = Type("i1"), Type("i32"), Type("i64"), Type("ptr")


class Register(NamedTuple):
    name: str  # or a constant's spelling
    type: Type
    depth: int = 0  # of the scope that defines it

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


class Variable:
    """A value that loops and branches may change, if they are told that they carry it."""

    def __init__(self, value: Register) -> None:
        self.value = value


class _Scope:
    def __init__(self, floor: int, load_floor: int) -> None:
        self.floor = floor  # nothing is hoisted to a depth below this
        self.load_floor = load_floor  # nor a load below this
        self.lines: list[str] = []
        self.known: dict[str, Register] = {}
        self.regions: dict[tuple[str, ...], list[Register]] = {}


def _spell(value: float, type: Type) -> str:
    if type.is_float:
        if type.element == "float":
            value = struct.unpack("f", struct.pack("f", value))[0]
        return f"0x{struct.unpack('Q', struct.pack('d', value))[0]:016X}"
    half = 1 << (type.bits - 1)
    return str(int(value) & 1 if type.bits == 1 else (int(value) + half) % (2 * half) - half)


def constant(value: float, type: Type) -> Register:
    """`value` in every lane."""
    spelled = _spell(value, type)
    return Register(spelled if type.lanes == 1 else f"splat ({type.element} {spelled})", type)


def constants(values: Sequence[float], element: str) -> Register:
    """A vector with a lane per value."""
    type = Type(element, len(values))
    if len(values) == 1:
        return constant(values[0], type)
    return Register(f"<{', '.join(f'{element} {_spell(v, type)}' for v in values)}>", type)


def _all_but(spare: int, type: Type) -> Register:
    return constants([lane < type.lanes - spare for lane in range(type.lanes)], "i1")


class Builder:
    """The body of one function. `globals` holds the declarations and helpers that it needs."""

    def __init__(self, target: Target, globals: dict[str, str] | None = None) -> None:
        self.target = target
        self.globals = {} if globals is None else globals
        self._scopes = [_Scope(0, 0)]
        self._names = 0

    def function(self, header: str, result: Register | None = None) -> str:
        """The finished definition. `header` is like `i64 @name(ptr %argument) nounwind`."""
        body = "\n  ".join(self._scopes[0].lines)
        return f"define {header} {{\n  {body}\n  ret {result or 'void'}\n}}\n"

    def module(self, header: str, result: Register | None = None) -> str:
        """With an aligned stack. A vector spilled across two pages can cost half as much again."""
        aligned = f"{header} alignstack({self.target.vector_bytes})"
        return "\n".join([*self.globals.values(), self.function(aligned, result)])

    def pure(self, type: Type, instruction: str, *operands: Register) -> Register:
        """An instruction that cannot trap, so can run early, and need not run twice."""
        return self._hoisted(self._scopes[-1].floor, type, instruction, operands)

    def _hoisted(
        self, depth: int, type: Type, instruction: str, operands: Sequence[Register]
    ) -> Register:
        for operand in operands:
            if operand.depth > depth:
                depth = operand.depth
        scope = self._scopes[depth]
        if instruction not in scope.known:
            result = scope.known[instruction] = Register(self._name("%v"), type, depth)
            scope.lines.append(f"{result.name} = {instruction}")
        return scope.known[instruction]

    def once(
        self, name: str, operands: Sequence[Register], emit: Callable[[], list[Register]]
    ) -> list[Register]:
        """Like `pure`, for code with branches or loops that depends only on `operands`."""
        depth = max(self._scopes[-1].floor, *(operand.depth for operand in operands))
        regions = self._scopes[depth].regions
        key = (name, *map(str, operands))
        if key not in regions:
            scopes, self._scopes = self._scopes, self._scopes[: depth + 1]
            regions[key] = emit()
            self._scopes = scopes
        return regions[key]

    @contextmanager
    def at_entry(self) -> Iterator[None]:
        """Emit outside all loops and branches."""
        scopes, self._scopes = self._scopes, self._scopes[:1]
        yield
        self._scopes = scopes

    def stack(self, nbytes: int) -> Register:
        """Memory that lasts until the function returns."""
        pointer = Register(self._name("%v"), PTR)
        self._scopes[0].lines.insert(0, f"{pointer.name} = alloca [{nbytes} x i8], align 16")
        return pointer

    def here(self, type: Type, instruction: str) -> Register:
        """An instruction that must run at this point."""
        result = self._fresh(type)
        self.effect(f"{result.name} = {instruction}")
        return result

    def effect(self, instruction: str) -> None:
        self._scopes[-1].lines.append(instruction)

    def opaque(self, a: Register) -> Register:
        """The same value. LLVM's analysis of loops stops here, which saves much of its time."""
        return self.pure(a.type, f"freeze {a}", a)

    def binary(self, opcode: str, a: Register, b: Register | float) -> Register:
        b = b if isinstance(b, Register) else constant(b, a.type)
        return self.pure(a.type, f"{opcode} {a}, {b.name}", a, b)

    def compare(self, predicate: str, a: Register, b: Register | float) -> Register:
        b = b if isinstance(b, Register) else constant(b, a.type)
        opcode = "fcmp" if a.type.is_float else "icmp"
        return self.pure(a.type.of("i1"), f"{opcode} {predicate} {a}, {b.name}", a, b)

    def select(self, condition: Register, a: Register, b: Register) -> Register:
        return self.pure(a.type, f"select {condition}, {a}, {b}", condition, a, b)

    def convert(self, opcode: str, a: Register, element: str) -> Register:
        type = a.type.of(element)
        return a if type == a.type else self.pure(type, f"{opcode} {a} to {type}", a)

    def call(self, type: Type, name: str, *operands: Register) -> Register:
        """A call of a pure function, which is declared unless `globals` defines it."""
        return self.pure(type, self._calling(type, name, operands), *operands)

    def _calling(self, type: Type | str, name: str, operands: Sequence[Register]) -> str:
        if name not in self.globals:
            self.globals[name] = (
                f"declare {type} @{name}({', '.join(str(o.type) for o in operands)})"
            )
        return f"call {type} @{name}({', '.join(map(str, operands))})"

    def intrinsic(self, name: str, *operands: Register) -> Register:
        """`llvm.<name>`, overloaded on the type of its first operand, which it returns."""
        type = operands[0].type
        return self.call(type, f"llvm.{name}.{type.suffix}", *operands)

    def splat(self, a: Register, lanes: int, mask_bits: int = 32) -> Register:
        """A truth is spread as integers of `mask_bits`, or LLVM would insert it lane by lane."""
        if a.type.lanes == lanes:
            return a
        type = Type(a.type.element, lanes)
        if not a.name.startswith("%"):
            return Register(f"splat ({a})", type)
        if a.type.element == "i1":
            words = self.splat(self.convert("sext", a, f"i{mask_bits}"), lanes)
            return self.compare("slt", words, 0)
        first = self.pure(type, f"insertelement {type} poison, {a}, i32 0", a)
        return self.shuffle(first, first, [0] * lanes)

    def shuffle(self, a: Register, b: Register, picks: Sequence[int]) -> Register:
        """Lanes of `a` and `b`, numbered as if joined. -1 picks any value."""
        if len(picks) == 1:
            return self.lane((a, b)[picks[0] // a.type.lanes], picks[0] % a.type.lanes)
        mask = ", ".join([f"i32 {pick}" if pick >= 0 else "i32 poison" for pick in picks])
        instruction = f"shufflevector {a}, {b}, <{len(picks)} x i32> <{mask}>"
        return self.pure(Type(a.type.element, len(picks)), instruction, a, b)

    def lane(self, a: Register, number: int) -> Register:
        if a.type.lanes == 1:
            return a
        return self.pure(Type(a.type.element), f"extractelement {a}, i32 {number}", a)

    def vector(self, scalars: Sequence[Register]) -> Register:
        if len(scalars) == 1:
            return scalars[0]
        result = Register("poison", Type(scalars[0].type.element, len(scalars)))
        for number, scalar in enumerate(scalars):
            instruction = f"insertelement {result}, {scalar}, i32 {number}"
            result = self.pure(result.type, instruction, result, scalar)
        return result

    def bits_of(self, mask: Register) -> Register:
        """An integer of 64 or 128 bits, with one for each lane."""
        word = Type(f"i{mask.type.lanes}")
        bits = self.pure(word, f"bitcast {mask} to {word}", mask)
        return self.convert("zext", bits, "i64" if mask.type.lanes <= 64 else "i128")

    def any(self, mask: Register) -> Register:
        if mask.type.lanes == 1:
            return mask
        return self.call(I1, f"llvm.vector.reduce.or.{mask.type.suffix}", mask)

    def offset(self, pointer: Register, element: str, count: Register | int) -> Register:
        count = count if isinstance(count, Register) else constant(count, I64)
        if count.name == "0":
            return pointer
        return self.pure(PTR, f"getelementptr {element}, {pointer}, {count}", pointer, count)

    def load(
        self, type: Type, pointer: Register, *, changes: bool = False, spare: int = 0
    ) -> Register:
        """`changes` says that this function also writes the memory. `spare` last lanes are 0."""
        instruction = f"load {type}, {pointer}, align 1"
        if spare:
            operands = pointer, constant(1, I32), _all_but(spare, type), constant(0, type)
            instruction = self._calling(type, f"llvm.masked.load.{type.suffix}.p0", operands)
        if changes:
            return self.here(type, instruction)
        return self._hoisted(self._scopes[-1].load_floor, type, instruction, [pointer])

    def store(
        self, value: Register, pointer: Register, *, streams: bool = False, spare: int = 0
    ) -> None:
        """A store that `streams` bypasses the cache, and must be aligned like a vector."""
        if spare:
            operands = value, pointer, constant(1, I32), _all_but(spare, value.type)
            self.effect(
                self._calling("void", f"llvm.masked.store.{value.type.suffix}.p0", operands)
            )
            return
        manner = f"{self.target.vector_bytes}, !nontemporal !{{i32 1}}" if streams else "1"
        self.effect(f"store {value}, {pointer}, align {manner}")

    def prefetch(self, pointer: Register) -> None:
        """Start moving a line into the second-level cache. Any address is safe."""
        self.globals["llvm.prefetch"] = "declare void @llvm.prefetch.p0(ptr, i32, i32, i32)"
        self.effect(f"call void @llvm.prefetch.p0({pointer}, i32 0, i32 2, i32 1)")

    @contextmanager
    def loop(
        self,
        start: Register,
        stop: Register,
        step: Register | int = 1,
        carrying: Sequence[Variable] = (),
        until: Variable | None = None,
        *,
        may_be_empty: bool = True,
    ) -> Iterator[Register]:
        """for counter in range(start, stop, step), which also ends once a step has set `until`"""
        label = self._name("loop")
        runs = self.compare("slt", start, stop)
        before = [variable.value for variable in carrying]
        outer = self._scopes[-1]
        floors = outer.floor, len(self._scopes) if may_be_empty else outer.load_floor
        self._scopes += [_Scope(*floors), _Scope(*floors)]  # once if it runs at all, then each step
        counter = self._fresh(start.type)
        heads = [self._fresh(value.type) for value in before]
        for variable, head in zip(carrying, heads, strict=True):
            variable.value = head
        yield counter
        following = self.binary("add nsw", counter, step)
        again = self.compare("slt", following, stop)
        if until is not None:
            again = self.binary("and", again, self.binary("xor", until.value, 1))
        after = [variable.value for variable in carrying]
        entry = zip([counter, *heads], [start, *before], [following, *after], strict=True)
        phis = [_phi(label, "first", *registers) for registers in entry]
        body = self._scopes.pop().lines
        self._scopes[-1].lines += [f"br label %{label}.first", f"{label}.first:"]
        self._scopes[-1].lines += [f"br label %{label}.step", f"{label}.step:", *phis, *body]
        self._close(label, runs, f"br {again}, label %{label}.step, label %{label}.end")
        self._merge(label, carrying, before)

    @contextmanager
    def when(
        self, condition: Register, carrying: Sequence[Variable] = (), *, rarely: bool = False
    ) -> Iterator[None]:
        """if condition. Nothing is hoisted out of it."""
        label = self._name("when")
        before = [variable.value for variable in carrying]
        self._scopes.append(_Scope(len(self._scopes), len(self._scopes)))
        yield
        self._close(label, condition, f"br label %{label}.end", _UNLIKELY if rarely else "")
        self._merge(label, carrying, before)

    def _close(self, label: str, enter: Register, leave: str, odds: str = "") -> None:
        body = self._scopes.pop().lines
        self._scopes[-1].lines += [
            f"br label %{label}.before",
            f"{label}.before:",
            f"br {enter}, label %{label}, label %{label}.end{odds}",
            f"{label}:",
            *body,
            f"br label %{label}.last",
            f"{label}.last:",
            leave,
            f"{label}.end:",
        ]

    def _merge(self, label: str, carrying: Sequence[Variable], before: list[Register]) -> None:
        for variable, first in zip(carrying, before, strict=True):
            merged = self._fresh(first.type)
            self.effect(_phi(label, "before", merged, first, variable.value))
            variable.value = merged

    def _fresh(self, type: Type) -> Register:
        return Register(self._name("%v"), type, len(self._scopes) - 1)

    def _name(self, prefix: str) -> str:
        self._names += 1
        return f"{prefix}{self._names}"


def _phi(label: str, entry: str, result: Register, first: Register, later: Register) -> str:
    sources = f"[{first.name}, %{label}.{entry}], [{later.name}, %{label}.last]"
    return f"{result.name} = phi {result.type} {sources}"
