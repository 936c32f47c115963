"""Sharing calls that release the GIL among Python threads, which end with the work.

`concurrent.futures` would fail where the system refuses a thread, and while Python exits.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def on_threads(
    function: Callable[[Item, int], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """`function(item, the number of its thread)` for each, taken in order. The caller is 0.

    A call that fails is made again by the caller, so that it raises there.
    """
    waiting, results = list(enumerate(items))[::-1], dict[int, Result]()

    def work(thread: int) -> None:
        with suppress(Exception):  # the list is empty; or a call fails, which shows below
            while True:
                place, item = waiting.pop()
                results[place] = function(item, thread)

    helpers = []
    try:
        with suppress(RuntimeError):  # the system refuses a thread
            for thread in range(1, min(threads, len(items))):
                helper = threading.Thread(target=work, args=[thread], name="lazyt-helper")
                helper.start()
                helpers.append(helper)
        if helpers:
            work(0)
    finally:
        for helper in helpers:
            helper.join()
    return [results[k] if k in results else function(item, 0) for k, item in enumerate(items)]
