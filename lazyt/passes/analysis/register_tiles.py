"""The block of a product's result that is kept in registers: some rows by some vectors."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from lazyt.ir.index import Var
from lazyt.ir.loops.stages import Stage, Value, sibling_folds
from lazyt.ir.symbolic import typical
from lazyt.target import Target


def product_of(sinks: Sequence[Value]) -> Value | None:
    folds = [fold for group in sibling_folds(sinks) for fold in group]
    return next((fold for fold in folds if fold.detail.is_product), None)


def row_loop(
    product: Value,
    loops: Sequence[Var],
    columns: Var,
    target: Target,
    steps: Callable[[Var], int] = lambda var: typical(var.extent),
) -> Var | None:
    """The loop along which the factor that has the columns stays the same, for the most steps."""
    rows = _rows_of(product, loops, columns)
    enough = 4 * target.tuning.most_rows
    return max(reversed(rows), key=lambda var: min(steps(var), enough), default=None)


def row_loops(stage: Stage) -> list[Var]:
    """All such loops, if the stage is a product whose columns are its last loop."""
    product = product_of(stage.stores)
    if not product or product.detail.lanes > 1 or not stage.loops:
        return []
    return _rows_of(product, stage.loops, stage.loops[-1])


def _rows_of(product: Value, loops: Sequence[Var], columns: Var) -> list[Var]:
    factors = [factor for factor in product.args if columns in factor.variables]
    if len(factors) != 1:
        return []
    barred = factors[0].variables | product.indices[0].variables
    return [var for var in loops if var in product.variables and var not in barred]


class RegisterTile(NamedTuple):
    efficiency: float  # the share of the CPU's multiplies that it puts to use
    rows: int
    lanes: int


@lru_cache(maxsize=4096)
def register_tile(rows: int, columns: int, itemsize: int, target: Target) -> RegisterTile:
    """The one that wastes least, to overlap at the edges and to waiting for loads."""
    native = target.vector_bytes // itemsize
    most_rows = min(rows, target.tuning.most_rows)
    spare = 1 if target.has_fma else 2
    waiting = 1.2 * target.tuning.busy_chains  # just so many chains never make up for a delay
    options = []
    for lanes in (2**k for k in range(min(8, columns.bit_length()))):
        vectors = -(-lanes // native)
        for height in range(1, min(most_rows, (target.registers - spare) // vectors - 1) + 1):
            # A step has these many multiplies and loads, and waits for the last step's multiplies.
            slots = max(height * vectors, 1.3 * (height + vectors), waiting) + 1.5
            slots += max(0, height - target.tuning.address_registers)
            steps = -(-rows // height) * -(-columns // lanes)
            options.append(RegisterTile(rows * columns / native / (steps * slots), height, lanes))
    return max(options)


def product_granules(stage: Stage, target: Target) -> dict[Var, int]:
    """What the sides of the stage's tiles should be multiples of, if it is a product."""
    product = product_of(stage.stores)
    columns = stage.loops[-1] if stage.loops else None
    if not product or not columns or product.detail.lanes > 1:
        return {}
    if not (rows := row_loop(product, stage.loops, columns, target)):
        return {}
    _, height, lanes = register_tile(rows.extent, columns.extent, product.dtype.itemsize, target)
    return {rows: height, columns: max(lanes, 16)}
