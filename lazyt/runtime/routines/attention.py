"""Attention over many keys, whose scores are never whole.

The operands' batches broadcast to the result's. Where one has fewer heads, neighbours share them.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from lazyt.codegen.routines import KEYS, QUERIES, TILE
from lazyt.ir.graph import Shape
from lazyt.runtime.execution.plan import Native
from lazyt.runtime.routines.launching import number_of, run, tiling


def _attend(query: np.ndarray, key: np.ndarray, value: np.ndarray, *others: Any) -> None:
    *mask, result, scale, is_causal = others
    operands, (*batch, rows, columns) = [query, key, value, *mask], result.shape
    keys, width = key.shape[-2:]
    starts = _starts(result.shape[:-2], *[x.shape for x in operands])
    masking = (number_of(mask[0]), mask[0].shape[-2] > 1) if mask else (None, False)
    routine = "attention.attend", number_of(query), is_causal, *masking
    items = prod(batch) * (rows // QUERIES)
    over = tiling(items, items * keys * (width + columns) * 4)
    scratch = (KEYS + width + columns + TILE + 2) * 2 * QUERIES * result.itemsize
    sizes, factor = (rows, keys, width, columns), np.array(scale, result.dtype)
    run(routine, over, *sizes, factor, result, starts, *operands, scratch=scratch)


@lru_cache(maxsize=8)  # a model's layers have the same shapes
def _starts(batch: Shape, *shapes: Shape) -> np.ndarray:
    return np.stack([_matrices(shape, batch) * prod(shape[-2:]) for shape in shapes], -1)


def _matrices(shape: Shape, batch: Sequence[int]) -> np.ndarray:
    """Which of an operand's matrices each head takes."""
    numbers = np.arange(prod(shape[:-2])).reshape(shape[:-2])
    for axis, length in enumerate(batch):
        numbers = numbers.repeat(length // shape[axis], axis)
    return numbers


def _attended(*arguments: Any) -> np.ndarray:
    *operands, scale, is_causal = arguments
    batch = [max(lengths) for lengths in zip(*[x.shape[:-2] for x in operands], strict=True)]
    q, k, v, *masks = [x.reshape(-1, *x.shape[-2:])[_matrices(x.shape, batch)] for x in operands]
    scores = q @ k.mT * q.dtype.type(scale)
    for mask in masks + [np.tri(*scores.shape[-2:], dtype=np.bool_)] * is_causal:
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask
    largest = scores.max(-1, keepdims=True)
    powers = np.exp(scores - np.where(largest == -np.inf, 0, largest))
    total = powers.sum(-1, keepdims=True)
    return powers @ v * np.where(total == 0, 0, 1 / total)


ATTEND = Native(_attend, _attended)
