"""Cutting a long graph into pieces that recur, so that a loop or a model needs few plans.

    x1 = x0 + block(x0);  x2 = x1 + block(x1);  ...      =>      compute x1, then x2, ...

A graph of many writes gets a piece for each. Any other is cut in the order of the program, where
few values are alive, and from then on wherever an earlier piece comes round again.
"""

from collections import Counter, deque
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count, islice
from math import inf, prod
from operator import attrgetter
from typing import NamedTuple

from lazyt.ir import graph
from lazyt.ir.graph import Form, Node
from lazyt.runtime.planning.recording import WRITES, Key, computes

MANY_WRITES = 4
LIGHTEST, HEAVIEST = 96, 288  # piece. A weight is roughly the time to plan, in scalar ops
_WEIGHTS: dict[type, float] = {
    graph.Contract: 32,
    **dict.fromkeys([graph.Reduce, graph.Scan, graph.TopK, graph.Call], 8),
    **dict.fromkeys([graph.Gather, graph.Scatter, graph.Update, graph.Pad], 8),
    **dict.fromkeys([graph.Concat, graph.Slice, graph.Window], 2),
    **dict.fromkeys([graph.Reshape, graph.Expand, graph.Permute, graph.Strided], 0.25),
    **dict.fromkeys([graph.Buffer, graph.Const, graph.Literal, graph.Extent, graph.Iota], 0),
}
_UNWELCOME = 8  # values that would sooner be stored than one that is far larger than any input
_LARGE_SIZE, _BLOW_UP = 1 << 18, 4
HUGE_SIZE = 1 << 28  # such a value may exist only to be sliced or summed, and so is not stored
_LOOK_AHEAD = 8  # nodes by which the start of a loop's body is known

_form, _inputs, _serial = attrgetter("op.form"), attrgetter("inputs"), attrgetter("serial")

_MOST_KNOWN, _LONGEST_KNOWN = 64, 1 << 14
_known: dict[Key, list[list[int]]] = {}  # the positions of each cut's goals
_pieces: deque["_Piece"] = deque(maxlen=_LOOK_AHEAD)  # the latest first


class Cut(NamedTuple):
    goals: Sequence[Node]
    is_final: bool = False  # whether it is planned whole, however long


@lru_cache(maxsize=1 << 13)
def weight(form: Form) -> float:
    if form.kind is graph.Composite:
        return sum(map(weight, form.settings[2]))
    return _WEIGHTS.get(form.kind, 1)


def is_long(nodes: Sequence[Node], key: Key) -> bool:
    if len(nodes) > 4 * HEAVIEST or key in _known:
        return True
    forms = list(map(_form, nodes))
    if sum(map(weight, forms)) > HEAVIEST:
        return True
    return sum([form.kind in WRITES for form in forms]) >= MANY_WRITES


def cut(nodes: Sequence[Node], key: Key, wanted_size: int) -> list[Cut]:
    """What to compute first, in turn. Once that is in memory, the rest is a piece too.

    `wanted_size` is that of the result, or 0 if nobody has asked for it.
    """
    if known := _known.get(key):
        cuts = [Cut([nodes[p] for p in positions], is_final=True) for positions in known]
        if not any(
            [x.size > HUGE_SIZE or graph.is_pairwise(x) for each in cuts for x in each.goals]
        ):
            return cuts
    writes = [node for node in nodes if type(node.op) in WRITES]
    if len(writes) >= MANY_WRITES:
        return [Cut([write]) for write in sorted(writes, key=_serial)]
    steps = sorted(filter(_inputs, nodes), key=_serial)
    program, cuts, start = _Program(steps, nodes, wanted_size), [], 0
    while start + len((piece := program.piece_from(start)).forms) < len(steps):
        wanted = [steps[start + place] for place in piece.alive]
        cuts.append(Cut(to_store(wanted, program.most_size), is_final=True))
        start += len(piece.forms)
    if len(_known) >= _MOST_KNOWN:
        _known.clear()
    if cuts and len(nodes) <= _LONGEST_KNOWN:
        positions = dict(zip(nodes, count(), strict=False))
        _known[key] = [[positions[goal] for goal in each.goals] for each in cuts]
    return cuts


def forget() -> None:
    _known.clear()
    _pieces.clear()


class _Piece(NamedTuple):
    forms: list[Form]
    alive: list[int]  # the places of the values that later steps read


class _Program:
    def __init__(self, steps: list[Node], nodes: Sequence[Node], wanted_size: int) -> None:
        self.steps, self.forms = steps, list(map(_form, steps))
        self.uses = Counter(chain.from_iterable(map(_inputs, steps)))
        shapes = {node.op.shape for node in nodes if type(node.op) is graph.Buffer}
        largest_input = max(map(prod, shapes), default=0)
        self.too_large = max(_LARGE_SIZE, _BLOW_UP * largest_input)
        self.most_size = max(HUGE_SIZE, self.too_large, _BLOW_UP * wanted_size)

    def piece_from(self, start: int) -> _Piece:
        """One like an earlier one, if there is any. If more is alive after it, that is held."""
        for piece in _pieces:
            if self.forms[start : start + len(piece.forms)] == piece.forms:
                return piece
        stop = self.best_stop(start)
        steps, uses = self.steps[start:stop], self.uses
        inside = Counter(chain.from_iterable(map(_inputs, steps)))
        alive = [place for place, node in enumerate(steps) if uses.get(node) != inside.get(node, 0)]
        piece = _Piece(self.forms[start:stop], alive)
        if stop < len(self.steps):
            _pieces.appendleft(piece)
        return piece

    def best_stop(self, start: int) -> int:
        """The first of those that store least, and best of all one where this piece starts anew."""
        if sum(map(weight, islice(self.forms, start, start + 4 * HEAVIEST + 1))) <= HEAVIEST:
            return len(self.steps)
        opening = self.forms[start : start + _LOOK_AHEAD]
        owners: dict[Node, Node] = {}  # the value that each node is, or is a view of
        unread: dict[Node, int] = {}
        prices: dict[Node, int] = {}
        options: list[tuple[int, bool, int]] = []
        total, stored = 0.0, 0
        for stop in range(start + 1, len(self.steps) + 1):
            node = self.steps[stop - 1]
            total += weight(node.op.form)
            if total > HEAVIEST and options:
                break
            owner = owners.get(node.inputs[0]) if isinstance(node.op, graph.View) else node
            if owner is node:
                unread[node], prices[node] = 0, self.price(node)
                stored += prices[node] if node in self.uses else 0
            if owner:
                owners[node] = owner
                unread[owner] += self.uses[node]
            for value in [owners[source] for source in node.inputs if source in owners]:
                unread[value] -= 1
                stored -= 0 if unread[value] else prices[value]
            if total >= LIGHTEST:
                options.append((stored, self.forms[stop : stop + _LOOK_AHEAD] != opening, stop))
        else:
            return len(self.steps)
        return min(options)[-1]

    def price(self, node: Node) -> int:
        is_unwelcome = prod(node.op.shape) > self.too_large or type(node.op) is graph.Pad
        return _UNWELCOME if is_unwelcome or graph.is_pairwise(node) else 1


def to_store(nodes: Sequence[Node], most_size: float = inf) -> list[Node]:
    """Each, or else the nearest values beneath it that may be stored, in the program's order."""
    wanted, seen, found = list(nodes), set(), []
    for node in wanted:  # which grows
        if node not in seen:
            seen.add(node)
            if (may_be_stored(node) or type(node.op) is graph.Pad) and node.size <= most_size:
                found.append(node)
            else:
                wanted += node.inputs
    return sorted(found, key=_serial)


def may_be_stored(node: Node) -> bool:
    """The order of a sum can depend on whether it reads a view, or all pairs of two values."""
    return computes(node) and not graph.is_pairwise(node)
