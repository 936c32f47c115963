"""Rare cases, kept out of a kernel's vector code in a scalar function that compiles once."""

from collections.abc import Callable, Sequence

from lazyt.codegen.builder import I64, PTR, Builder, Register, Type, Variable, constant
from lazyt.codegen.value import Value, where

ScalarFunction = Callable[..., Sequence[Value]]


def patch(
    results: Sequence[Value], rare: Value, function: ScalarFunction, *operands: Value
) -> list[Value]:
    """`results`, but in the lanes that are `rare`, what `function(*operands)` gives.

    All values have one type. `function` is given every lane, so it must be safe on any input.
    """
    b = rare.builder
    type = operands[0].register.type
    slots = max(len(operands), len(results))
    name = f"{function.__name__.lstrip('_')}.{type.element}"
    if name not in b.globals:
        b.globals[name] = _over_lanes(b, name, function, type.element, len(operands))

    def emit() -> list[Register]:
        variables = [Variable(result.register) for result in results]
        with b.when(b.any(rare.register), variables):
            memory = b.stack(slots * type.lanes * type.bits // 8)
            places = [b.offset(memory, type.element, slot * type.lanes) for slot in range(slots)]
            for operand, place in zip(operands, places, strict=False):
                b.store(operand.register, place)
            b.effect(f"call void @{name}({memory}, i64 {type.lanes})")
            for variable, result, place in zip(variables, results, places, strict=False):
                exact = Value(b, b.load(type, place, changes=True))
                variable.value = where(rare, exact, result).register
        return [variable.value for variable in variables]

    inputs = [value.register for value in (rare, *results, *operands)]
    return [Value(b, register) for register in b.once(name, inputs, emit)]


def _over_lanes(
    caller: Builder, name: str, function: ScalarFunction, element: str, arity: int
) -> str:
    """A function that replaces rows of operands in memory by rows of results."""
    b = Builder(caller.target, caller.globals)
    memory, lanes = Register("%memory", PTR), Register("%lanes", I64)
    with b.loop(constant(0, I64), lanes) as lane:

        def place(row: int) -> Register:
            return b.offset(memory, element, b.binary("add", b.binary("mul", lanes, row), lane))

        loaded = [b.load(Type(element), place(row), changes=True) for row in range(arity)]
        for row, result in enumerate(function(*(Value(b, operand) for operand in loaded))):
            b.store(result.register, place(row))
    return b.function(f"internal void @{name}(ptr %memory, i64 %lanes) cold noinline nounwind")
