"""Decide which nodes get memory, and inline all the others into the stages that read them.

    m = max(x, 1);  e = exp(x - m)            t0[i] = max(x[i, r] for r)
    y = e / sum(e, 1)                  =>     t1[i, j] = exp(x[i, j] - t0[i])
                                              t2[i] = sum(t1[i, r] for r)
                                              y[i, j] = t1[i, j] / t2[i]

One sweep goes from the results back to the inputs. When it reaches a node, it knows every element
that anyone asks of it, and so how often inlining would compute each. The node is stored only if
that costs more than memory. Tiling then puts stages like these four into one kernel.

It needs a folded graph. It leaves stages in which a fold that has lanes or blocks is outermost.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lazyt.ir import graph
from lazyt.ir.graph import Node, lowered
from lazyt.ir.index import Index, Var, axes_of
from lazyt.ir.loops import stages
from lazyt.ir.loops.stages import Array, Kind, LibraryCall, Rewriter, Role, Stage, Value
from lazyt.ir.scalar_ops import SCALAR_OPS
from lazyt.ir.symbolic import is_open, typical, typical_size
from lazyt.passes.analysis import costs
from lazyt.passes.fusion import awkward_reads
from lazyt.passes.fusion.awkward_reads import Read
from lazyt.passes.fusion.elements import OWN_STAGES, Reader, element
from lazyt.passes.graph.fold_views import is_tangled
from lazyt.target import Target
from lazyt.target.tuning import Tuning

ALWAYS_INLINED = (graph.Const, graph.Literal, graph.Extent, graph.Iota, graph.Blank)


@dataclass(eq=False)
class _Open:
    """A stage that may still take more nodes."""

    stage: Stage
    number: int  # stages run from the highest number down
    is_output: bool = False
    values: int = 0
    has_product: bool = False
    has_lanes: bool = False  # a fold that keeps the vectors to itself
    has_long_serial_fold: bool = False  # one that needs them across its results
    sources: set[Node] = field(default_factory=set)
    folds: set[Any] = field(default_factory=set)


class _Request(NamedTuple):
    value: Value  # to be defined once the node's fate is known
    loops: tuple[Var, ...]  # around it
    share: float
    concats: int = 0  # through which it is read


class _Profile(NamedTuple):
    """A guess at the part of the graph that would be inlined along with a node."""

    cost: float
    sources: frozenset[Node]  # the shared nodes and buffers at its edge
    folds: frozenset[Any]  # the shapes of its reductions
    largest_input: int


def fuse(roots: list[Node], target: Target) -> tuple[list[Stage | LibraryCall], dict[Node, Array]]:
    """The steps in an order that they can run in, and the array of each node in memory."""
    fusion = _Fusion(roots, target)
    for node in reversed(fusion.order):
        fusion.place(node)
    for step in fusion.steps:
        if isinstance(step, Stage):
            step.stores = Rewriter().copy(step.stores)
            step.nodes.reverse()
    return fusion.steps[::-1], fusion.arrays


class _Fusion:
    def __init__(self, roots: list[Node], target: Target) -> None:
        self.target, self.tuning = target, target.tuning
        self.order = graph.topological(roots)
        self.profiles = _profiles(self.order, target.tuning)
        self.steps: list[Stage | LibraryCall] = []
        self.by_loops: dict[tuple[Var, ...], list[_Open]] = defaultdict(list)
        self.requests: dict[Node, dict[tuple[_Open, tuple[Index, ...]], _Request]]
        self.requests = defaultdict(dict)
        self.arrays = {root: Array(root.shape, root.dtype, Role.OUTPUT) for root in roots}

    def place(self, node: Node) -> None:
        op, requests = node.op, self.requests.pop(node, {})
        if not requests and node not in self.arrays:
            return  # only a pad's border was asked for, or another part of a concat
        if isinstance(op, graph.Buffer):
            self.array(node).role, self.array(node).position = Role.INPUT, node.data
        elif isinstance(op, graph.Reinterpret):
            alias = self.array(node)
            alias.parent, alias.byte_offset = self.whole(node.inputs[0]), op.byte_offset
        elif isinstance(op, graph.Call):
            inputs = [self.whole(source) for source in node.inputs]
            self.steps.append(LibraryCall(node, inputs, [self.whole(node)]))
        elif type(op) in OWN_STAGES:
            fill, why = OWN_STAGES[type(op)]
            host = self.open(Stage([], reason=why, nodes=[node]))
            fill(node, self.array(node), host.stage, self.reader(host, None, 1, 0), self.target)
            if isinstance(op, graph.Update | graph.Scatter | lowered.ScanPart):
                host.stage.overwrites = self.whole(node.inputs[0])
                self.whole(node)
        elif reason := self.reason_to_store(node, requests):
            self.store(node, requests, reason)
        else:
            for (host, at), request in requests.items():
                self.inline(node, host, at, request)
            return
        for (_, at), request in requests.items():
            request.value.define(Kind.LOAD, (), at, self.array(node))

    def reason_to_store(self, node: Node, requests: dict[Any, _Request]) -> str | None:
        op, profile, tuning = node.op, self.profiles[node], self.tuning
        if node in self.arrays:
            return (
                "it is a result" if self.arrays[node].role is Role.OUTPUT else "it is needed whole"
            )
        if isinstance(op, ALWAYS_INLINED):
            return None
        if isinstance(op, lowered.Pack):
            return "a product reads it many times, in this layout"
        if _size(node) * op.dtype.itemsize > tuning.vast_bytes:
            wanted = sum(costs.trips(request.loops) for request in requests.values())
            is_plain = isinstance(op, graph.Map | graph.View | graph.Pad | graph.Concat)
            if is_plain and wanted * tuning.huge_growth < _size(node) and len(requests) < 1 << 12:
                return None
        if any(is_tangled(at, self.target) for _, at in requests):
            return "its index arithmetic would cost more than a copy"
        if isinstance(op, graph.View):
            return self.awkwardness(node, requests)
        fullest = max(host.values for host, _ in requests)
        if fullest > tuning.most_values and _size(node) > 1:
            return "its reader has reached the size limit of a loop"
        if len(requests) > tuning.most_reads or fullest > 2 * tuning.most_values:
            return f"it is read in {len(requests)} places"
        concats = max(request.concats for request in requests.values())
        if isinstance(op, graph.Concat) and concats >= tuning.most_concats:
            return "concats are nested too deeply"
        if isinstance(op, graph.Pad | graph.Concat):
            return None
        if op.dtype.kind == "b" and all(isinstance(x.op, ALWAYS_INLINED) for x in node.inputs):
            return None  # as a causal mask: comparing positions costs less than a load
        if profile.folds and any(len(r.loops) > tuning.most_loops for r in requests.values()):
            return "its reader has reached the depth limit of a loop nest"
        if isinstance(op, graph.Contract) and not _fits_as_epilogue(node, requests):
            return "a product needs loops of its own shape"
        if reason := self.awkwardness(node, requests):
            return reason
        is_fold = isinstance(op, graph.Reduce | graph.Contract)
        hoists = not is_fold and not profile.folds
        # Not every loop is split where a concat's part ends, and nested folds multiply that loss.
        counts = [
            _evaluations(host, at, request, hoists, tuning) * (1 if is_fold else request.share)
            for (host, at), request in requests.items()
        ]
        times, nbytes = sum(counts) / _size(node), _size(node) * node.dtype.itemsize
        is_huge = nbytes > tuning.huge_bytes
        is_huge &= _size(node) > tuning.huge_growth * profile.largest_input
        if (times - 1) * profile.cost > (tuning.huge_store_cost if is_huge else tuning.store_cost):
            return f"each element would be computed {times:.3g} times"
        if is_fold and not all(self.suits(node, h, r.loops) for (h, _), r in requests.items()):
            return "the order of its terms needs loops of its own"
        return None

    def awkwardness(self, node: Node, requests: dict[Any, _Request]) -> str | None:
        cost, _, _, largest_input = self.profiles[node]
        if max(largest_input, _size(node)) < self.tuning.tuned_work:
            return None
        reads = [Read(h.stage, h.has_lanes, at, r.loops) for (h, at), r in requests.items()]
        reasons = (awkward_reads.reason(node, x, cost, largest_input, self.tuning) for x in reads)
        return next(filter(None, reasons), None)

    def suits(self, node: Node, host: _Open, around: Sequence[Var] = ()) -> bool:
        """Whether the node, if it is a fold, can keep to its order there and still have vectors."""
        stage, order = host.stage, getattr(node.op, "order", None)
        is_nested = len(around) > len(stage.loops)
        if self.is_long_serial_fold(node) and host.has_lanes and not is_nested:
            return False
        if not (_has_lanes(node) or (order and order.block)):
            return True
        is_mixed = _has_lanes(node) and host.has_long_serial_fold
        return not is_nested and not stage.ordered and not is_mixed

    def is_long_serial_fold(self, node: Node) -> bool:
        order = getattr(node.op, "order", None)
        return order is not None and order.lanes == 1 and _terms(node) > self.tuning.short_fold

    def inline(self, node: Node, host: _Open, at: tuple[Index, ...], request: _Request) -> None:
        is_concat = isinstance(node.op, graph.Concat)
        read = self.reader(host, request.loops, request.share, request.concats + is_concat)
        request.value.define(Kind.SAME, [element(node, at, read, len(request.loops))], (), None)
        host.values += not isinstance(node.op, graph.View)
        host.has_product |= isinstance(node.op, graph.Contract)
        host.has_lanes |= _has_lanes(node)
        host.has_long_serial_fold |= self.is_long_serial_fold(node)
        if node not in host.stage.nodes[-1:]:
            host.stage.nodes.append(node)

    def store(self, node: Node, requests: dict[Any, _Request], reason: str) -> None:
        array = self.array(node)
        if node.size == 0 or isinstance(node.op, graph.Blank):
            array.is_blank = True
            return
        if isinstance(node.op, lowered.Pack):
            array.is_panel, array.keepsake = node.op.is_panel, node.op.keepsake
            array.pinned |= array.keepsake is not None
        loops, indices = axes_of(node.shape)
        at = tuple(indices)
        host = self.sibling(node, tuple(loops), at, requests)
        if not host:
            host = self.open(Stage(loops, reason=reason))
            host.is_output = array.role is Role.OUTPUT
            self.by_loops[tuple(loops)] += [] if array.is_panel or array.keepsake else [host]
        host.sources |= self.profiles[node].sources
        host.folds |= self.profiles[node].folds
        own = _Request(Value(Kind.SAME, node.dtype), tuple(loops), 1)
        self.inline(node, host, at, own)
        host.stage.stores.append(stages.store(array, at, own.value))
        if request := requests.pop((host, at), None):
            request.value.define(Kind.SAME, [own.value], (), None)

    def sibling(
        self, node: Node, loops: tuple[Var, ...], at: tuple[Index, ...], requests: dict[Any, Any]
    ) -> _Open | None:
        """A stage with the same loops that reads the same data, and runs early enough."""
        profile, array = self.profiles[node], self.arrays[node]
        if array.pinned or isinstance(node.op, lowered.Pack) or graph.Contract in profile.folds:
            return None
        earliest = max((host.number for host, _ in requests), default=0)
        for host in self.by_loops[loops][:-5:-1]:
            reads = [(i, r.loops) for (reader, i), r in requests.items() if reader is host]
            if (
                host.number >= earliest
                and host.is_output == (array.role is Role.OUTPUT)
                and host.values < self.tuning.most_values
                and not host.has_product
                and self.suits(node, host)
                and all(read == (at, loops) for read in reads)
                and (reads or not profile.sources.isdisjoint(host.sources))
                and (reads or profile.folds & host.folds or not (profile.folds or host.folds))
            ):
                return host
        return None

    def reader(
        self, host: _Open, loops: tuple[Var, ...] | None, outer_share: float, concats: int
    ) -> Reader:
        def read(
            node: Node, at: Sequence[Index], within: Sequence[Var] = (), share: float = 1
        ) -> Value:
            around = (*(host.stage.loops if loops is None else loops), *within)
            requests, key = self.requests[node], (host, tuple(at))
            earlier = requests.get(key)
            if not earlier or len(around) > len(earlier.loops):
                value = earlier.value if earlier else Value(Kind.SAME, node.dtype)
                value.variables = frozenset().union(*[index.variables for index in at])
                requests[key] = _Request(value, around, outer_share * share, concats)
            return requests[key].value

        return read

    def open(self, stage: Stage) -> _Open:
        self.steps.append(stage)
        return _Open(stage, len(self.steps))

    def array(self, node: Node) -> Array:
        if node not in self.arrays:
            self.arrays[node] = Array(node.shape, node.dtype)
        return self.arrays[node]

    def whole(self, node: Node) -> Array:
        self.array(node).pinned = True
        return self.array(node)


def _size(node: Node) -> int:
    return typical_size(node.shape)


def _terms(fold: Node) -> int:
    axes = fold.op.axes  # type: ignore[attr-defined]
    return typical_size(max(typical(x.shape[axis]) for x in fold.inputs) for axis in axes)


def _has_lanes(node: Node) -> bool:
    order = getattr(node.op, "order", None)
    if order is None or order.lanes == 1:
        return False
    return is_open(*node.inputs[0].shape, *node.inputs[-1].shape) or _terms(node) >= order.shortest


def _evaluations(
    host: _Open, at: Sequence[Index], request: _Request, hoists: bool, tuning: Tuning
) -> float:
    """How many times the request's value is computed."""
    used = frozenset().union(*[index.variables for index in at])
    # The steps of a tiny last loop will be unrolled, and then share what they have in common.
    unrolled = [v for v in host.stage.loops[1:][-1:] if typical(v.extent) <= tuning.tiny_loop]
    loops = [var for var in request.loops if var in used or var not in unrolled]
    while hoists and loops and loops[-1] not in used:
        loops.pop()
    return costs.trips(loops)


def _fits_as_epilogue(node: Node, requests: dict[Any, _Request]) -> bool:
    """Whether a product's only reader has the product's own loops."""
    if len(requests) != 1:
        return False
    (((host, at), request),) = requests.items()
    loops, own = axes_of(node.shape)
    same_loops = list(request.loops) == host.stage.loops == loops and list(at) == own
    return (
        same_loops and not host.has_product and not host.stage.ordered and not host.stage.overwrites
    )


def _has_other_loops(view: Node) -> bool:
    return [n for n in view.shape if n != 1] != [n for n in view.inputs[0].shape if n != 1]


def _profiles(order: list[Node], tuning: Tuning) -> dict[Node, _Profile]:
    readers = Counter(source for node in order for source in set(node.inputs))
    profiles: dict[Node, _Profile] = {}
    for node in order:
        op = node.op
        cost = SCALAR_OPS[op.name].cost if isinstance(op, graph.Map) else 0.0
        sources: set[Node] = set()
        folds: set[Any] = set()
        largest = _size(node) if isinstance(op, graph.Buffer) else 0
        for source in set(node.inputs):
            inner = profiles[source]
            largest = max(largest, inner.largest_input)
            is_view = isinstance(source.op, graph.View | graph.Pad)
            is_broadcast = isinstance(op, graph.Map) and _size(source) < _size(node)
            if source.inputs and (readers[source] == 1 or is_view) and not is_broadcast:
                cost += inner.cost
                sources |= inner.sources
                folds |= inner.folds
            elif _size(source) == _size(node) and inner.folds and graph.Contract not in inner.folds:
                cost += 1
                sources |= inner.sources
                folds |= inner.folds
            elif _size(source) > 1:
                cost += 1
                sources |= {source, *(inner.sources if inner.cost < tuning.store_cost else ())}
        if isinstance(op, graph.Reduce | graph.Contract):
            cost = (cost + 1) * _terms(node)
            is_product = isinstance(op, graph.Contract)
            folds.add(graph.Contract if is_product else (node.inputs[0].shape, op.axes))
        elif type(op) in OWN_STAGES or isinstance(op, lowered.Pack | graph.Reinterpret):
            cost, sources, folds = 1, {node}, set()
        elif isinstance(op, graph.View) and graph.Contract in folds and _has_other_loops(node):
            cost, sources, folds = 1, set(node.inputs), set()  # so the product will be stored
        few_sources = frozenset(sources if len(sources) <= tuning.most_reads else [node])
        profiles[node] = _Profile(min(cost, 1e6), few_sources, frozenset(folds), largest)
    return profiles
