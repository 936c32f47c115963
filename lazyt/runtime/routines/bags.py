"""Pooling rows of a table in bags of any lengths."""

from typing import Any

import numpy as np

from lazyt import target
from lazyt.runtime.execution.plan import Native
from lazyt.runtime.routines.launching import Refusal, run, tiling


def _pool(table: np.ndarray, indices: np.ndarray, starts: np.ndarray, *others: Any) -> None:
    *weights, result, dtype_name, mode, skipped, _ = others
    if not result.size:
        return
    machine, (bags, width) = target.current(), result.shape
    widest = machine.registers // 2 * machine.vector_bytes // result.itemsize
    lanes = min(widest, 1 << width.bit_length() - 1)
    routine = "bags.pool", dtype_name, lanes, mode, bool(weights)
    places = indices, indices.size, starts, starts.size, skipped
    over = tiling(bags, (bags + indices.size) * width)
    try:
        run(routine, over, table, *table.shape, *places, result, *weights)
    except Refusal:
        _require_rising(starts, indices.size)
        raise


def _require_rising(starts: np.ndarray, length: int) -> None:
    if starts[:1].any() or (starts[:-1] > starts[1:]).any() or (starts > length).any():
        raise Refusal(f"embedding_bag(): offsets must rise from 0 to at most {length}")


def _pooled(table: np.ndarray, indices: np.ndarray, starts: np.ndarray, *others: Any) -> np.ndarray:
    *weights, _, mode, skipped, has_end = others
    _require_rising(starts, indices.size)
    if (indices.astype(np.uint64) >= len(table)).any():
        raise Refusal
    bags = len(starts) - has_end
    rows = table[indices.reshape(-1)].astype(np.result_type(table, np.float32))
    rows *= weights[0].reshape(-1, 1) if weights else 1
    result = np.zeros((bags, table.shape[1]), rows.dtype)
    for bag, places in enumerate(np.split(np.arange(indices.size), starts[1:])[:bags]):
        if len(kept := rows[places[indices.flat[places] != skipped]]):
            result[bag] = getattr(kept, mode)(0)
    return result


POOL = Native(_pool, _pooled)
