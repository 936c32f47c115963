"""Recording calls of LAPACK, which NumPy provides."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

from lazyt.core.arguments import site
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, Shape, build
from lazyt.ops.machinery.reducing import broadcast, move_axis
from lazyt.runtime.routines import numpy_lapack

LAPACK_DTYPES = (dtypes.float32, dtypes.float64, dtypes.complex64, dtypes.complex128)
BY_DTYPE = "kernel; library if complex and large"
SINGULAR = "the input matrix is singular"
NOT_CONVERGED = "the algorithm failed to converge: the matrix is ill-conditioned or not finite"


class LinAlgError(RuntimeError):
    """A matrix is singular or not positive-definite, or an iteration did not converge."""

    __module__ = "lazyt.linalg"


def matrices(name: str, input: Tensor, square: bool = False) -> Node:
    """The value of a batch of matrices that LAPACK can take."""
    if input.ndim < 2 or (square and input.shape[-1] != input.shape[-2]):
        wanted = "square matrices" if square else "matrices"
        raise RuntimeError(f"{name}(): expected {wanted}, but got size {list(input.shape)}")
    if input.dtype not in LAPACK_DTYPES:
        raise RuntimeError(f"{name}(): expected float32, float64 or complex, not {input.dtype}")
    return input._read()


def lapack(
    name: str,
    routine: Callable[..., Any],
    inputs: Sequence[Node],
    results: Sequence[tuple[Shape, DType]],
    options: tuple[Any, ...] = (),
    failure: str = NOT_CONVERGED,
) -> list[Node]:
    """A node per result of `routine(*inputs, *options)`. If it fails, `failure` says why."""
    error = site(LinAlgError, f"{name}(): {failure}")
    return build.call(name, routine, inputs, results, options, error)


def by_dtype(routine: Any, *operands: Node) -> Any:
    """One of `routines.matrices`; or for what it cannot take, the same by LAPACK."""
    from lazyt.runtime.routines.matrices import LARGEST_SMALL

    sides = [n for x in operands for n in x.shape[-2:]]
    fits = 0 not in sides and (operands[0].dtype.kind == "f" or max(sides) <= LARGEST_SMALL)
    return routine if fits else routine.meaning


def solved(name: str, routine: Any, a: Node, sides: Node, *options: Any) -> Node:
    """The solutions for right sides that are given as rows. The batches broadcast."""
    batch = broadcast(name, a.shape[:-2], sides.shape[:-2])
    shape = batch + sides.shape[-2:]
    if prod(a.shape[:-2]) == 1:  # one elimination serves the whole batch
        a = build.reshape(a, a.shape[-2:])
        sides = build.reshape(sides, (prod(shape[:-1]), shape[-1]))
    else:
        a, sides = (build.expand(each, batch + each.shape[-2:]) for each in (a, sides))
    results = [(sides.shape, a.dtype)]
    [x] = lapack(name, by_dtype(routine, a, sides), [a, sides], results, options, SINGULAR)
    return build.reshape(x, shape)


def transposed(x: Node) -> Node:
    return move_axis(x, len(x.shape) - 1, len(x.shape) - 2)


def column_major(x: Node) -> Tensor:
    """A batch of matrices, laid out as torch's LAPACK results are."""
    rank = len(x.shape)
    return wrap(x, (*range(rank - 2), rank - 1, rank - 2))


def require_finite(a: np.ndarray) -> np.ndarray:
    """LAPACK's iterations may never end on an infinity."""
    if not np.isfinite(a).all():
        raise np.linalg.LinAlgError
    return a


def singular_values(name: str, input: Tensor) -> Tensor:
    """Each matrix's singular values, largest first."""
    a = matrices(name, input)
    result = ((*a.shape[:-2], min(a.shape[-2:])), a.dtype.to_real())
    return wrap(lapack(name, _singular_values, [a], [result])[0])


def _singular_values(a: np.ndarray) -> np.ndarray:
    return numpy_lapack.call("svd", require_finite(a))
