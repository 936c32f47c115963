"""Quantiles."""

from lazyt.core.arguments import site
from lazyt.core.tensor import Tensor, wrap
from lazyt.ir import dtypes
from lazyt.ir.dtypes import DType
from lazyt.ir.graph import Node, build
from lazyt.ir.graph.build import apply, literal
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.ordering import indices_of_ranks
from lazyt.ops.machinery.reducing import along, move_axis, reduction, require_choice, take_along
from lazyt.ops.sorting import count_numbers

ROUNDINGS = {"lower": "floor", "higher": "ceil", "nearest": "round"}


@op(out=True, lowering="kernel")
def quantile(
    input: Tensor,
    q: float | Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
) -> Tensor:
    """The `q`th quantiles along `dim`, or of all elements. A 1-d `q` adds a first dimension."""
    return _quantile("quantile", input, q, dim, keepdim, interpolation)


@op(out=True, lowering="kernel")
def nanquantile(
    input: Tensor,
    q: float | Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
) -> Tensor:
    """Like `quantile`, of the elements that are not NaN."""
    return _quantile("nanquantile", input, q, dim, keepdim, interpolation)


def _quantile(
    name: str, input: Tensor, q: float | Tensor, dim: int | None, keepdim: bool, interpolation: str
) -> Tensor:
    require_choice(name, "the dtype", input.dtype, (dtypes.float32, dtypes.float64))
    require_choice(name, "interpolation", interpolation, ("linear", "midpoint", *ROUNDINGS))
    if input.numel() == 0:
        raise RuntimeError(f"{name}(): the input must not be empty, but is {list(input.shape)}")
    over = reduction(name, input._layout.shape, dim, keepdim)
    x, axis = along(name, input.reshape(-1), 0) if dim is None else along(name, input, dim)
    last = len(x.shape) - 1
    x = move_axis(x, axis, last)
    fractions = _fractions(name, q, x.dtype)
    ranks = _ranks(name == "nanquantile", x, fractions)
    count = ranks.shape[last]

    def at(*roundings: str) -> list[Node]:
        rounded = [build.cast(apply(each, ranks), dtypes.int64) for each in roundings]
        found = take_along(x, indices_of_ranks(x, last, build.concat(rounded, last)), last)
        return [build.slice_axis(found, last, i * count, count) for i in range(len(rounded))]

    if interpolation in ROUNDINGS:
        [values] = at(ROUNDINGS[interpolation])
    else:
        weight = wrap(build.cast(apply("sub", ranks, apply("floor", ranks)), x.dtype))
        low, high = map(wrap, at("floor", "ceil"))
        values = low.lerp(high, weight if interpolation == "linear" else 0.5)._read()
    return wrap(build.reshape(move_axis(values, last, 0), fractions.shape + over.shape))


def _fractions(name: str, q: float | Tensor, dtype: DType) -> Node:
    if not isinstance(q, Tensor):
        if not 0 <= q <= 1:
            raise RuntimeError(f"{name}(): q must be in the range [0, 1], but got {q}")
        return build.const(q, dtype)
    if q.ndim > 1 or q.dtype is not dtype:
        raise RuntimeError(
            f"{name}(): q must be a scalar or a 1-d tensor of {dtype}, "
            f"not {q.dtype} of size {list(q.shape)}"
        )
    error = site(RuntimeError, f"{name}(): q values must be in the range [0, 1]")
    return build.check(q._read(), ((q >= 0) & (q <= 1))._read(), error)


def _ranks(skip_nan: bool, x: Node, fractions: Node) -> Node:
    """Where each quantile lies in each sorted row. A row that must give NaN points at one."""
    numbers, one = count_numbers(x, len(x.shape) - 1), literal(1, dtypes.int64)
    last_number = apply("sub", apply("max", numbers, one), one)
    dtype = x.dtype if x.shape[-1] <= 1 << 24 else dtypes.float64  # float32 counts no further
    ranks = apply("mul", build.cast(fractions, dtype), build.cast(last_number, dtype))
    if skip_nan:
        return ranks
    has_nan = apply("lt", numbers, build.const(x.shape[-1], dtypes.int64))
    return apply("where", has_nan, build.const(x.shape[-1] - 1, ranks.dtype), ranks)
