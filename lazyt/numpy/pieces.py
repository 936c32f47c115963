"""Sums and products of small pieces of arrays, which are the steps of inner loops.

    total = np.sum(low[i, :j] * low[j, :j])

NumPy adds in another order than a kernel, so it cannot just take over once the loop has come of
age. Instead these are always NumPy's: at once if the operands are at hand, and else as a lazy node.
What is a piece depends only on the calls that made it, and on sizes.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from lazyt.core import observer
from lazyt.core.tensor import wrap
from lazyt.ir.graph import build
from lazyt.numpy.arrays import element, held, ndarray, result_of
from lazyt.numpy.direct import MISS, OF_AGE, SETTINGS, age_after, at_hand, come_of_age, is_in_a_loop

LARGEST = 4096  # elements
LONGEST = 16384  # vector in a dot product
TINY = {1: 4, 2: 16}  # by the number of operands: so few elements are as good as a piece
SHARE = 8  # indexing gives a piece if the array is so many times as large

# With the number of their leading arguments that are arrays.
FUNCTIONS: dict[Any, int] = {
    **dict.fromkeys([np.sum, np.prod, np.mean, np.var, np.std, np.linalg.norm], 1),
    **dict.fromkeys([np.dot, np.vdot, np.inner, np.matmul], 2),
}


def inherit(result: Any, operands: Any) -> Any:
    """An elementwise result is a piece if an operand of its size is one."""
    if type(result) is ndarray:
        for each in operands:
            if each is result:  # as `out`
                return result
        for each in operands:
            if type(each) is ndarray and each._is_piece and each.size == result.size:
                result._is_piece = True
    return result


def applies(function: Any, args: Any, kwargs: dict[str, Any]) -> bool:
    """To a call of one of FUNCTIONS. In a product of two vectors, any view counts as a piece."""
    count = FUNCTIONS[function]
    first, last = (args[0], args[count - 1]) if len(args) >= count else (None, None)
    if type(first) is not ndarray or type(last) is not ndarray:
        return False
    has_view = count == 2 and (first.base is not None or last.base is not None)
    is_vector_dot = has_view and first.ndim == last.ndim == 1
    is_piece = first._is_piece or last._is_piece or is_vector_dot
    if not (is_piece or (first.ndim and first.size <= TINY[count] >= last.size)):
        return False
    if count == 2 and max(first.size, last.size) > (LONGEST if is_vector_dot else LARGEST):
        return False
    return (len(args) == count and not kwargs) or all(
        type(each) in SETTINGS or (type(each) is tuple and {*map(type, each)} == {int})
        for each in (*args[count:], *kwargs.values())
    )


def at_once(function: Any, original: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    """The result of `original`, which is the function or its method, or MISS."""
    count = FUNCTIONS[function]
    if observer.active or not (is_in_a_loop(args[0]) or is_in_a_loop(args[count - 1])):
        return MISS
    operands = list(args)
    for place in range(count):
        real = args[place]._short
        if real is None and (real := at_hand(args[place])) is None:
            return MISS
        operands[place] = np.asarray(
            real, order="C"
        )  # as the node has it: strides change the order
    result = original(*operands, **kwargs)
    if type(result) is np.ndarray:
        result = held(result)
        result._is_piece = result.size <= LARGEST
    return result


def dot(a: Any, b: Any) -> Any:
    """The commonest case of `applies` and `at_once`, or MISS."""
    if type(a) is not ndarray or type(b) is not ndarray or observer.active is not None:
        return MISS
    x, y = a._short, b._short
    if x is None or y is None or a.base is b.base is None or not x.ndim == y.ndim == 1:
        return MISS
    return x.ravel().dot(y.ravel()) if len(x) == len(y) <= LONGEST else MISS


def as_node(function: Any, fused: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """What takes the place of `fused`, which is the call as a kernel would compute it."""
    count = FUNCTIONS[function]
    nodes, layout = [each._tensor._read() for each in args[:count]], fused._tensor._layout
    options = function, tuple(args[count:]), tuple(kwargs.items())
    [node] = build.call(function.__name__, _run, nodes, [(layout.shape, layout.dtype)], options)
    result = result_of(wrap(node), element)
    if layout.shape:
        result._is_piece = layout.numel <= LARGEST
        result._age = age_after(*args[:count])
        if result._age > OF_AGE:
            come_of_age(result)
    return result


def _run(*arguments: Any) -> list[Any]:
    *arrays, function, settings, named = arguments
    return [function(*arrays, *settings, **dict(named))]
