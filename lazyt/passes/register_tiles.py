"""The block of a product's result that is kept in registers: some rows by some vectors."""

from collections.abc import Sequence

from lazyt.codegen.target import Target
from lazyt.ir.index import Var
from lazyt.ir.stages import Stage, Value, sibling_folds

MOST_ROWS = 12  # each needs an address register


def product_of(sinks: Sequence[Value]) -> Value | None:
    folds = [fold for group in sibling_folds(sinks) for fold in group]
    return next((fold for fold in folds if fold.detail.name == "dot"), None)


def row_loop(product: Value, loops: Sequence[Var], columns: Var) -> Var | None:
    """The loop along which the factor that has the columns stays the same."""
    factors = [factor for factor in product.args if columns in factor.variables]
    if len(factors) != 1:
        return None
    barred = factors[0].variables | product.indices[0].variables
    rows = [var for var in loops if var in product.variables and var not in barred]
    return max(reversed(rows), key=lambda var: min(var.extent, 4 * MOST_ROWS), default=None)


def register_tile(rows: int, columns: int, itemsize: int, target: Target) -> tuple[int, int]:
    """The rows and lanes that waste least, to overlap at the edges and to waiting for loads."""
    native = target.vector_bytes // itemsize
    spare = 1 if target.has_fma else 2

    def speed(shape: tuple[int, int]) -> float:
        height, lanes = shape
        vectors = -(-lanes // native)
        # Per step there are these many multiplies and loads; a multiply takes 8 slots to finish.
        slots = max(height * vectors, 1.15 * (height + vectors), 8) + 1
        return rows * columns / (-(-rows // height) * -(-columns // lanes) * slots)

    shapes = [
        (height, lanes)
        for lanes in (2**k for k in range(8))
        for height in range(1, min(rows, MOST_ROWS) + 1)
        if lanes <= columns and (height + 1) * -(-lanes // native) + spare <= target.registers
    ]
    return max(shapes, key=speed)


def product_granules(stage: Stage, target: Target) -> dict[Var, int]:
    """What the sides of the stage's tiles should be multiples of, if it is a product."""
    product = product_of(stage.stores)
    columns = stage.loops[-1] if stage.loops else None
    if not product or not columns or not (rows := row_loop(product, stage.loops, columns)):
        return {}
    height, lanes = register_tile(rows.extent, columns.extent, product.dtype.itemsize, target)
    return {rows: height, columns: max(lanes, 16)}
