"""The counter-based generator behind every random draw: Threefry-2x32, with 20 rounds.

It is from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011). It needs only 32-bit
additions, rotations and xors, which every vector unit has.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))
_KEY_PARITY = 0x1BD11BDA

Words = tuple[Any, Any]  # the low and high 32 bits, as arrays or as generated code


def threefry(counter: Words, key: Words, rotate_left: Callable[[Any, int], Any]) -> Words:
    """Encrypt `counter` with `key`."""
    keys = (*key, key[0] ^ key[1] ^ _KEY_PARITY)
    low, high = counter[0] + keys[0], counter[1] + keys[1]
    for group in range(1, 6):
        for count in _ROTATIONS[(group - 1) % 2]:
            low = low + high
            high = rotate_left(high, count) ^ low
        low, high = low + keys[group % 3], high + (keys[(group + 1) % 3] + group)
    return low, high


def random_bits(counter: ArrayLike, key: ArrayLike) -> NDArray[np.int64]:
    """64 random bits for each pair of int64s."""
    with np.errstate(over="ignore"):
        low, high = threefry(_words(counter), _words(key), lambda x, n: x << n | x >> (32 - n))
    return np.asarray(high.astype(np.int64) << 32 | low)


def _words(values: ArrayLike) -> Words:
    array = np.asarray(values, np.int64)
    return array.astype(np.uint32), (array >> 32).astype(np.uint32)
