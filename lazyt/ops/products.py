"""Matrix and vector products. Each is one Contract, on operands aligned by views."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

from lazyt.core.arguments import as_int, normalize_dim, normalize_dims
from lazyt.core.tensor import Tensor, wrap
from lazyt.core.view_rules import unsqueezed
from lazyt.ir import graph
from lazyt.ir.dtypes import HALVES, DType
from lazyt.ir.graph import MEMO_SIZE, Node, Op, Shape, build
from lazyt.ir.graph.build import apply
from lazyt.ops.machinery.define import op
from lazyt.ops.machinery.promotion import Scalar, checked_operand
from lazyt.ops.machinery.recipes import recipe
from lazyt.ops.machinery.reducing import broadcast, require_kind, widened

Labels = Sequence[Hashable]


def common_dtype(name: str, first: Tensor, *others: Tensor | None) -> DType:
    """The dtype of a product's operands, which are never promoted."""
    dtype = first.dtype
    for other in others:
        if other is not None and other.dtype is not dtype:
            raise RuntimeError(f"{name}(): the dtypes {dtype} and {other.dtype} should be the same")
    require_kind(name, dtype, "uifc", NotImplementedError)
    return dtype


def align(x: Node, labels: Labels, target: Labels) -> Node:
    """`x`, whose axes have `labels`, with an axis for each of `target`: its own, or a unit one."""
    sizes = dict(zip(labels, x.shape, strict=True))
    x = build.permute(x, [labels.index(label) for label in target if label in sizes])
    return build.reshape(x, [sizes.get(label, 1) for label in target])


def contract_by_label(
    a: Node,
    a_labels: Labels,
    b: Node,
    b_labels: Labels,
    kept: Labels,
    summed: Labels,
    layer: Shape = (),
) -> Node:
    """The sum of a * b over the axes labelled `summed`. The result's axes are `kept`."""
    target = [*kept, *summed]
    a, b = align(a, a_labels, target), align(b, b_labels, target)
    axes = range(len(kept), len(target))
    return build.contract(a, b, axes, layer=layer) if summed else apply("mul", a, b)


def matrix_product(name: str, a: Node, b: Node) -> Node:
    a_view, b_view, product = _aligned(name, a.op.shape, b.op.shape, a.op.dtype)
    if a_view:
        a = Node(a_view, (a,), a.depth + 1)
    if b_view:
        b = Node(b_view, (b,), b.depth + 1)
    return Node(product, (a, b), (a.depth if a.depth > b.depth else b.depth) + 1)


@lru_cache(maxsize=MEMO_SIZE)
def _aligned(name: str, a: Shape, b: Shape, dtype: DType) -> tuple[Op | None, Op | None, Op]:
    """Views as [..., M, K, 1] and [..., 1, K, N], less the M or N that a vector lacks."""
    if not a or not b or a[-1] != b[-2:][0]:
        raise RuntimeError(f"{name}(): shapes {list(a)} and {list(b)} cannot be multiplied")
    if len(b) == 1:
        product = graph.Contract(a[:-1], dtype, (len(a) - 1,))
        return None, graph.Reshape((1,) * (len(a) - 1) + b, dtype) if a[1:] else None, product
    batch = broadcast(name, a[:-2], b[:-2]) if a[:-2] != b[:-2] else a[:-2]
    rows, columns = a[-2:-1], b[-1:]
    axis = len(batch) + len(rows)
    product = graph.Contract(batch + rows + columns, dtype, (axis,))

    def view(old: Shape, new: Shape) -> Op | None:
        new = (1,) * (axis + 2 - len(new)) + new
        return None if new == old else graph.Reshape(new, dtype)

    spread = (*b[:-2], 1, *b[-2:]) if rows else b
    return view(a, (*a, 1)), view(b, spread), product


def _multiply(name: str, a: Tensor, b: Tensor) -> Tensor:
    dtype = a._layout.dtype
    if dtype is not b._layout.dtype or dtype.kind == "b":
        common_dtype(name, a, b)
    if dtype in HALVES:
        return wrap(build.cast(matrix_product(name, widened(a), widened(b)), dtype))
    return wrap(matrix_product(name, a._node or a._read(), b._node or b._read()))


def _require_ranks(name: str, a: Tensor, b: Tensor, *ranks: int) -> None:
    if (a.ndim, b.ndim) != ranks:
        raise RuntimeError(
            f"{name}(): expected a {ranks[0]}-d and a {ranks[1]}-d tensor, "
            f"but got sizes {list(a.shape)} and {list(b.shape)}"
        )


@op(out=True)
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """The matrix product. Either operand may be a vector, and batch dimensions broadcast."""
    return _multiply("matmul", input, other)


@op(function=False)
def __matmul__(input: Tensor, other: Tensor) -> Tensor:
    """`input @ other`."""
    return _multiply("matmul", input, other) if isinstance(other, Tensor) else NotImplemented


@op(out=True)
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    _require_ranks("mm", input, mat2, 2, 2)
    return _multiply("mm", input, mat2)


@op(out=True)
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two equally long batches of matrices."""
    _require_ranks("bmm", input, mat2, 3, 3)
    if input.shape[0] != mat2.shape[0]:
        raise RuntimeError(f"bmm(): the batch sizes {input.shape[0]} and {mat2.shape[0]} differ")
    return _multiply("bmm", input, mat2)


@op(out=True)
def mv(input: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    _require_ranks("mv", input, vec, 2, 1)
    return _multiply("mv", input, vec)


@op(out=True)
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    """The sum of the products of two vectors' elements."""
    _require_ranks("dot", input, tensor, 1, 1)
    return _multiply("dot", input, tensor)


@op(out=True)
def vdot(input: Tensor, other: Tensor) -> Tensor:
    """Like `dot`, with the first vector conjugated."""
    _require_ranks("vdot", input, other, 1, 1)
    return _multiply("vdot", input.conj(), other)


@op(inplace=True, out=True)
def addmm(
    input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1
) -> Tensor:
    """beta * input + alpha * (mat1 @ mat2). A factor of zero drops its term, NaN and all."""
    return wrap(_add_product(input, mat1, mat2, "addmm", beta, alpha))


@op(inplace=True, out=True)
def baddbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1
) -> Tensor:
    """`addmm`, for two equally long batches of matrices."""
    return wrap(_add_product(input, batch1, batch2, "baddbmm", beta, alpha))


@recipe(tensors=3)
def _add_product(
    input: Tensor, a: Tensor, b: Tensor, name: str, beta: Scalar, alpha: Scalar
) -> Node:
    _require_ranks(name, a, b, *(2, 2) if name == "addmm" else (3, 3))
    if a.shape[:-2] != b.shape[:-2]:
        raise RuntimeError(f"{name}(): the batch sizes {len(a)} and {len(b)} differ")
    dtype = common_dtype(name, input, a, b)
    product = matrix_product(name, widened(a), widened(b))
    if broadcast(name, input._layout.shape, product.shape) != product.shape:
        raise RuntimeError(f"{name}(): {list(input.shape)} doesn't fit {list(product.shape)}")
    total = apply("add", _scaled(product, alpha), _scaled(widened(input), beta))
    return build.cast(total, dtype)


def _scaled(x: Node, factor: Scalar) -> Node:
    if factor == 0:
        return build.expand(build.literal(0, x.dtype), x.shape)
    return x if factor == 1 else apply("mul", x, checked_operand("addmm", factor, x.dtype))


@op(out="casts", aliases=["ger"])
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The matrix of the products of each element of one vector with each of another."""
    _require_ranks("outer", input, vec2, 1, 1)
    return input._alias(unsqueezed(input._layout, 1)) * vec2


ger = outer


@op(method=False, out=True)
def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    """The sum of products over a's last and b's first `dims` dimensions, or over two lists."""
    dtype = common_dtype("tensordot", a, b)
    a_axes, b_axes = _paired_axes(a, b, dims)
    a_labels, b_labels = list(range(a.ndim)), list(range(a.ndim, a.ndim + b.ndim))
    for i, j in zip(a_axes, b_axes, strict=True):
        if a.shape[i] != b.shape[j] and 1 not in (a.shape[i], b.shape[j]):
            raise RuntimeError(
                f"tensordot(): dim {i} of {list(a.shape)} and dim {j} of {list(b.shape)} differ"
            )
        b_labels[j] = i
    kept = [label for label in a_labels + b_labels if label not in a_axes]
    product = contract_by_label(widened(a), a_labels, widened(b), b_labels, kept, a_axes)
    return wrap(build.cast(product, dtype))


def _paired_axes(a: Tensor, b: Tensor, dims: Any) -> tuple[Sequence[int], Sequence[int]]:
    if isinstance(dims, Tensor):
        dims = dims.tolist() if dims.numel() > 1 else dims.item()
    if isinstance(dims, tuple | list):
        a_dims, b_dims = dims
    else:
        count = as_int("tensordot", dims, "dims")
        if not 0 <= count <= min(a.ndim, b.ndim):
            raise RuntimeError(f"tensordot(): dims is {count} for ranks {a.ndim} and {b.ndim}")
        a_dims, b_dims = list(range(-count, 0)), list(range(count))
    a_axes = normalize_dims("tensordot", a_dims, a.ndim)
    b_axes = normalize_dims("tensordot", b_dims, b.ndim)
    if len(a_axes) != len(b_axes) or len(a_axes) > min(a.ndim, b.ndim):
        raise RuntimeError(f"tensordot(): cannot pair dims {dims} of ranks {a.ndim} and {b.ndim}")
    return a_axes, b_axes


@op()
def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""
    if input.ndim != 2:
        raise RuntimeError(f"trace(): expected a matrix, but got size {list(input.shape)}")
    return input.diagonal().sum()


@op(out=True)
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """The cross products of the 3-vectors along `dim`: by default, the first of size 3."""
    if dim is None and 3 not in input.shape:
        raise RuntimeError(f"cross(): no dimension of size 3 in {list(input.shape)}")
    dtype = common_dtype("cross", input, other)
    axis = input.shape.index(3) if dim is None else normalize_dim("cross", dim, input.ndim)
    sizes = {each.shape[axis : axis + 1] for each in (input, other)}
    if input.ndim != other.ndim or sizes != {(3,)}:
        raise RuntimeError(
            f"cross(): the inputs must have the same number of dimensions and length 3 in "
            f"dim {axis}, but are {list(input.shape)} and {list(other.shape)}"
        )
    broadcast("cross", input.shape, other.shape)
    a, b = (
        [build.slice_axis(x, axis, i, 1) for i in range(3)] for x in map(widened, (input, other))
    )
    parts = [
        apply("sub", apply("mul", a[i], b[j]), apply("mul", a[j], b[i]))
        for i, j in ((1, 2), (2, 0), (0, 1))
    ]
    return wrap(build.cast(build.concat(parts, axis), dtype))
