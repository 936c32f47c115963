"""Count, then fill. What was counted must not change before the filling ends."""

from collections.abc import Sequence

import numpy as np

from lazyt.codegen.routines import BLOCK
from lazyt.runtime.execution.plan import Native
from lazyt.runtime.routines.launching import Refusal, element_of, run, tiling


class Mask:
    """A row-major mask, whose true elements number `total`."""

    def __init__(self, flags: np.ndarray) -> None:
        self._flags, self._over = flags, tiling(flags.size, flags.size // 2, BLOCK)
        self._counts = np.empty(self._over.tiles, np.int64)
        run(("compaction.count_true",), self._over, flags, self._counts)
        self.total: int = sum(self._counts.tolist())

    def select(self, source: np.ndarray, result: np.ndarray) -> None:
        self._fill(("compaction.select", element_of(source)), source, result)

    def locate(self, results: Sequence[np.ndarray]) -> None:
        """Write the coordinates of the true elements, to a vector for each axis."""
        self._fill(("compaction.locate", len(results)), *self._flags.shape[1:], *results)

    def _fill(self, routine: tuple[object, ...], *arguments: np.ndarray | int) -> None:
        run(routine, self._over, self._flags, self._counts, *arguments)


class Repeats:
    """A vector of int64 counts, which add up to `total` unless one `is_negative`."""

    def __init__(self, repeats: np.ndarray) -> None:
        self._repeats, self._over = repeats, tiling(repeats.size, 2 * repeats.size)
        self._counts, flags = np.empty((2, self._over.tiles), np.int64)
        run(("compaction.add_up",), self._over, repeats, self._counts, flags)
        seen = flags.tolist()
        self.is_negative = min(seen) < 0
        may_have_wrapped = max(seen) * repeats.size >= 1 << 63
        self.total: int = sum((repeats if may_have_wrapped else self._counts).tolist())

    def repeat(self, source: np.ndarray, result: np.ndarray) -> None:
        routine = "compaction.repeat", element_of(source)
        run(routine, self._over, self._repeats, self._counts, source, result)

    def repeat_positions(self, result: np.ndarray) -> None:
        run(("compaction.repeat", None), self._over, self._repeats, self._counts, result)


def _fill_in_order(
    flags: np.ndarray, old: np.ndarray, source: np.ndarray, result: np.ndarray
) -> None:
    mask = Mask(flags)
    if mask.total > source.size:
        raise Refusal
    mask._fill(("compaction.fill_in_order", element_of(old)), old, source, result)


def _filled_in_order(flags: np.ndarray, old: np.ndarray, source: np.ndarray) -> np.ndarray:
    total, result = np.count_nonzero(flags), old.copy()
    if total > source.size:
        raise Refusal
    result[flags] = source.reshape(-1)[:total]
    return result


FILL_IN_ORDER = Native(_fill_in_order, _filled_in_order)
