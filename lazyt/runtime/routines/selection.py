"""Calls that order or pick along the last axis, of float32, float64, int32 or int64."""

import numpy as np

from lazyt import target
from lazyt.runtime.execution.plan import Native
from lazyt.runtime.routines.launching import Tiling, element_of, number_of, run, tiling

_SHORTEST_FOR_WIDE_DIGITS = 2048  # they save a pass, but have more counts to add up
_SHORTEST_PART = 1 << 13  # of a row that threads share
_MOST_PARTS = 16  # since each reads the whole row
_SAMPLES_PER_PART = 256


def _stable_order(rows: np.ndarray, descending: bool) -> np.ndarray:
    if not descending:
        return np.argsort(rows, kind="stable")
    return rows.shape[-1] - 1 - np.argsort(rows[..., ::-1], kind="stable")[..., ::-1]


def _find_ranks(rows: np.ndarray, ranks: np.ndarray, result: np.ndarray) -> None:
    length, routine = rows.shape[-1], ("selection.position_of_rank", number_of(rows))
    over = tiling(ranks.size, 4 * ranks.size * length)
    run(
        routine,
        over,
        rows,
        length,
        0,
        ranks,
        ranks.shape[-1],
        result,
        scratch=length * rows.itemsize,
    )


def _found_ranks(rows: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    return np.take_along_axis(_stable_order(rows, False), ranks, -1)


def _find_best(rows: np.ndarray, result: np.ndarray, k: int, largest: bool) -> None:
    length, routine = rows.shape[-1], ("selection.best_positions", number_of(rows))
    over = tiling(rows.size // length, 4 * rows.size)
    run(routine, over, rows, length, -int(largest), k, result, scratch=length * rows.itemsize)


def _found_best(rows: np.ndarray, k: int, largest: bool) -> np.ndarray:
    return np.sort(_stable_order(rows, largest)[..., :k])


def _order_short_rows(rows: np.ndarray, result: np.ndarray, descending: bool) -> None:
    length = rows.shape[-1]
    lanes = max(4, 1 << (length - 1).bit_length())
    routine = "selection.order_of_short_rows", number_of(rows), lanes
    run(routine, tiling(rows.size // length, 8 * rows.size), rows, length, -int(descending), result)


def _order_long_rows(keys: np.ndarray, result: np.ndarray, room: np.ndarray) -> None:
    rows, length = keys.shape
    parts = min(target.current().cores // rows, length // _SHORTEST_PART, _MOST_PARTS)
    digit_bits = 11 if length >= _SHORTEST_FOR_WIDE_DIGITS else 8
    routine = "sorting.order_of_long_rows", digit_bits, parts > 1
    if parts <= 1:
        run(routine, tiling(rows, 8 * keys.size), keys, length, result, room)
        return
    sample = np.sort(keys[:, :: length // (parts * _SAMPLES_PER_PART) | 1])
    lows = sample.take(np.arange(parts) * sample.shape[1] // parts, axis=1)
    lows[:, 0] = np.iinfo(np.int64).min
    run(routine, Tiling(lows.size, 1, lows.size), keys, length, result, room, parts, lows)


def _ordered_long_rows(keys: np.ndarray) -> list[np.ndarray]:
    return [_stable_order(keys, False), keys]  # the second result is only room to work in


def _shuffle(picks: np.ndarray, result: np.ndarray) -> None:
    run(("shuffling.shuffle", element_of(picks)), tiling(1), picks, picks.size, result)


def _shuffled(picks: np.ndarray) -> np.ndarray:
    result = np.empty_like(picks)
    for number, place in enumerate(picks.tolist()):
        result[number] = result[place]
        result[place] = number
    return result


POSITIONS_OF_RANKS = Native(_find_ranks, _found_ranks)
BEST_POSITIONS = Native(_find_best, _found_best)
ORDER_OF_SHORT_ROWS = Native(_order_short_rows, _stable_order)
ORDER_OF_LONG_ROWS = Native(_order_long_rows, _ordered_long_rows)
SHUFFLE = Native(_shuffle, _shuffled)
