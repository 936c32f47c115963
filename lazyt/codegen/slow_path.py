"""Rare cases, behind a branch that a vector takes only if one of its lanes needs it."""

from collections.abc import Callable, Sequence
from functools import wraps

from lazyt.codegen.builder import I64, PTR, Builder, Register, Type, Variable, constant
from lazyt.codegen.value import Value, where

Function = Callable[..., Sequence[Value]]


def detour(
    results: Sequence[Value], rare: Value, function: Function, *operands: Value
) -> list[Value]:
    """`results`, but in the lanes that are `rare`, what `function(*operands)` gives.

    `function` is given every lane, so it must be safe on any input.
    """
    b = rare.builder

    def emit() -> list[Register]:
        variables = [Variable(result.register) for result in results]
        with b.when(_any(rare, results[0].width), variables, rarely=True):
            for variable, usual, exact in zip(variables, results, function(*operands), strict=True):
                variable.value = where(rare, exact, usual).register
        return [variable.value for variable in variables]

    inputs = [value.register for value in (rare, *results, *operands)]
    return [Value(b, register) for register in b.once(function.__name__, inputs, emit)]


def patch(
    results: Sequence[Value], rare: Value, function: Function, *operands: Value
) -> list[Value]:
    """A `detour` through a scalar function, which a kernel compiles once however wide it is.

    The results and operands have one type.
    """
    b, type = rare.builder, operands[0].register.type
    name = f"{function.__name__.lstrip('_')}.{type.element}"
    if name not in b.globals:
        b.globals[name] = _over_lanes(b, name, function, type.element, len(operands))

    @wraps(function)
    def call(*operands: Value) -> list[Value]:
        rows = max(len(operands), len(results))
        memory = b.stack(rows * type.lanes * type.bits // 8)
        places = [b.offset(memory, type.element, row * type.lanes) for row in range(rows)]
        for operand, place in zip(operands, places, strict=False):
            b.store(operand.register, place)
        b.effect(f"call void @{name}({memory}, i64 {type.lanes})")
        return [Value(b, b.load(type, place, changes=True)) for place in places[: len(results)]]

    return detour(results, rare, call, *operands)


def _any(mask: Value, width: int) -> Register:
    """Folds the mask down to one register first, where LLVM would pack its parts together."""
    b, lanes = mask.builder, mask.lanes
    if lanes * width <= 8 * b.target.vector_bytes or b.target.name == "avx512":
        return b.any(mask.register)
    folded = mask.convert("sext", f"i{width}").register
    while lanes * width > 8 * b.target.vector_bytes:
        lanes //= 2
        halves = (b.shuffle(folded, folded, range(start, start + lanes)) for start in (0, lanes))
        folded = b.binary("or", *halves)
    return b.any(b.compare("slt", folded, 0))


def _over_lanes(caller: Builder, name: str, function: Function, element: str, arity: int) -> str:
    """A function that replaces rows of operands in memory by rows of results."""
    b = Builder(caller.target, caller.globals)
    memory, lanes = Register("%memory", PTR), Register("%lanes", I64)
    with b.loop(constant(0, I64), lanes) as lane:

        def place(row: int) -> Register:
            return b.offset(memory, element, b.binary("add", b.binary("mul", lanes, row), lane))

        loaded = [b.load(Type(element), place(row), changes=True) for row in range(arity)]
        for row, result in enumerate(function(*(Value(b, operand) for operand in loaded))):
            b.store(result.register, place(row))
    # Optimising it would take longer than compiling the rest of a small kernel.
    return b.function(
        f"internal void @{name}(ptr %memory, i64 %lanes) cold noinline nounwind optnone"
    )
