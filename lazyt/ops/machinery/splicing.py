"""Joining many tensors that are in memory, at once: a node for each costs more than the copy."""

from collections.abc import Sequence
from math import prod
from operator import attrgetter

import numpy as np

from lazyt.core import limits, observer
from lazyt.core.tensor import Tensor, adopt, from_array, on_storage, wrap
from lazyt.core.writes import Place
from lazyt.ir.graph import Buffer, Node, Shape, build
from lazyt.runtime import engine
from lazyt.runtime.execution.memory import allocate
from lazyt.runtime.lock import LOCK
from lazyt.runtime.planning.cuts import may_be_stored
from lazyt.runtime.routines.launching import run, tiling
from lazyt.target import LINE

_LARGEST_GATHERED = 1 << 14  # elements of a part; a larger one pays for a launch of its own
_FEW = 3  # one part in so many may be pending
_MANY_ROWS, _NARROW_BYTES = 16, 256  # of a part: such rows are copied part by part

_base, _offset, _numel = attrgetter("base"), attrgetter("offset"), attrgetter("numel")
_address = attrgetter("data.address")


def spliced(parts: Sequence[Tensor], shape: Shape, axis: int) -> Tensor | None:
    """The parts side by side along `axis` of `shape`; or None, unless all are plain and alike."""
    if observer.active or limits.must_wait() or 0 in shape:
        return None
    layouts = [part._layout for part in parts]
    dtype, count, rows = layouts[0].dtype, len(parts), prod(shape[:axis])
    bases = set(map(_base, layouts))
    for base in bases:
        if base.dtype is not dtype or base.conj or not base.is_contiguous:
            return _gathered(parts, shape, axis) if len(bases) == 1 else None
    with LOCK:  # so that no write takes a part's memory meanwhile
        roots = [part._node or part._storage.node for part in parts]
        pending = [root for root in roots if type(root.op) is not Buffer]
        if pending and not _are_stragglers(pending, count, prod(shape)):
            return None
        for root in pending:  # one by one, as the loop that made them has plans for that
            engine.realize([root])
        addresses = np.fromiter(map(_offset, layouts), np.int64, count) * dtype.itemsize
        addresses += np.fromiter(map(_address, roots), np.int64, count)
        starts = np.array([0, *map(_numel, layouts)], np.int64).cumsum() // rows * dtype.itemsize
        memory = allocate(prod(shape) * dtype.itemsize)
        if rows >= _MANY_ROWS and memory.nbytes <= rows * count * _NARROW_BYTES:
            routine, over = "joining.join_narrow", tiling(rows, memory.nbytes // 4)
        else:
            routine, over = "joining.join", tiling(memory.nbytes, memory.nbytes // 4, LINE)
        run((routine,), over, count, addresses, starts, memory.address)
    return adopt(Node(Buffer(shape, dtype), data=memory))


def _are_stragglers(pending: list[Node], parts: int, size: int) -> bool:
    """Whether they are so few and small that the others should not wait for them."""
    is_little = _FEW * len(pending) <= parts and _FEW * sum([x.size for x in pending]) <= size
    return is_little and all(map(may_be_stored, pending))


def _gathered(parts: Sequence[Tensor], shape: Shape, axis: int) -> Tensor | None:
    """Views of one tensor that differ only in their offsets, such as its columns or patches."""
    storage, base = parts[0]._get_storage(), parts[0]._layout.base
    is_plain = base.dtype is storage.node.dtype and not (base.conj or base.is_reversed)
    if storage.shared or not is_plain or base.numel > _LARGEST_GATHERED:
        return None
    if any([part._get_storage() is not storage for part in parts]):
        return None
    offsets = np.array([part._layout.offset for part in parts], np.int64)
    at_each_offset = base.moved((int(offsets.max()) + 1, *base.shape), (1, *base.strides))
    before, after = base.shape[:axis], base.shape[axis:]
    index = from_array(offsets.reshape(-1, *[1] * len(after)))._read()
    places: list[Place] = [index, *[k + (k >= axis) for k in range(len(base.shape))]]
    source = on_storage(storage, at_each_offset)._read()
    return wrap(build.reshape(build.gather(source, (*before, len(parts), *after), places), shape))
