"""The pieces in which a graph is computed, and what each of them keeps and overwrites."""

from collections.abc import Iterator, Sequence

from lazyt.ir import graph
from lazyt.ir.graph import Node
from lazyt.runtime.planning import cuts, families, ownership
from lazyt.runtime.planning.cuts import Cut
from lazyt.runtime.planning.families import Family
from lazyt.runtime.planning.recording import Choice, Numbers, Outlook, flatten
from lazyt.runtime.planning.shortcuts import Shortcut

# Values that were not asked for are kept within these bounds.
_BLOW_UP, _LARGE_BYTES, _NEARBY = 4, 1 << 24, 8
_FEW_VALUES, _MOST_BYTES = 8, 128 << 20

# Its last part has the families that have fused any of its nodes before.
Piece = tuple[Family, Outlook, list[Node], Numbers, list[Family]]


def pieces(
    roots: Sequence[Node], leaves_last: bool = False, at_once: Shortcut | None = None
) -> Iterator[Piece]:
    """Before the next piece, the caller turns the kept nodes into Buffers, and lets go of all.

    A value that something else holds is stored if the graph was cut, or if fusing such values away
    has led to computing them twice, or if a write can then be done in place. That keeps loops
    linear. `at_once` may compute a piece of a cut graph by itself, and says if it did.
    """
    waiting: list[tuple[Sequence[Node], bool]] = [(roots, False)]
    is_cut = False
    while waiting:
        goals, is_final = waiting.pop()
        if len(goals) != 1 or type(goals[0].op) is graph.Buffer:
            goals = [goal for goal in dict.fromkeys(goals) if type(goal.op) is not graph.Buffer]
            if not goals:
                continue
        if (is_cut or is_final) and at_once and at_once(goals):
            continue
        nodes, key, numbers, earlier = flatten(goals)
        family = families.known(key)
        if leaves_last or (
            not is_final and (family.is_long if family else cuts.is_long(nodes, key))
        ):
            first = cuts.cut(nodes, key, 0 if leaves_last else nodes[0].size)
            waiting += [] if leaves_last else [Cut(goals, not first or first[0].is_final)]
            waiting += reversed(first)
            is_cut, leaves_last, first = True, False, []
            nodes.clear()
            continue
        family = family or families.add(key, nodes)
        held = ownership.held(nodes, family.thresholds)
        outlook = family.outlook(held, is_cut or family.regrets > 1 or bool(earlier))
        if outlook.spared and outlook.passed_over:
            keeping = family.outlook(held, True)
            outlook = keeping if keeping.spared != outlook.spared else outlook
        if outlook.optional:
            outlook = _within_bounds(family, outlook, nodes, held)
        if outlook.spared and any(
            [ownership.release_small_reads(nodes[p]) for p in outlook.spared]
        ):
            waiting.append((goals, is_final))
        elif not (donated := outlook.choice.donated):
            yield family, outlook, nodes, numbers, earlier
        elif family.structure.first:
            waiting += [Cut(goals, True), Cut([nodes[p] for p in family.structure.first], True)]
        else:
            for position in donated:
                if not getattr(nodes[position].data, "owned", True):
                    outlook = outlook._replace(
                        choice=Choice(outlook.choice.kept, ()), spared=donated, held=b""
                    )
            yield family, outlook, nodes, numbers, earlier
        nodes.clear()  # or they would all seem to be held


def _within_bounds(family: Family, outlook: Outlook, nodes: list[Node], held: bytes) -> Outlook:
    barred: tuple[int, ...] = ()
    while True:
        total, refused = 0, []
        for count, position in enumerate(outlook.optional):
            node = nodes[position]
            total += node.nbytes
            is_too_much = count >= _FEW_VALUES and total > _MOST_BYTES
            if is_too_much or graph.is_pairwise(node) or _blows_up(node):
                refused.append(position)
        if not refused:
            return outlook
        barred += tuple(refused)
        outlook = family.outlook(held, True, barred)


def _blows_up(node: Node) -> bool:
    """Whether it is far larger than the sources close beneath it."""
    if node.nbytes <= _LARGE_BYTES:
        return False
    ancestors = graph.topological([node])
    if node.size > cuts.HUGE_SIZE:
        sources = [each for each in ancestors if type(each.op) is graph.Buffer]
    elif node.depth > _NEARBY or any(getattr(x.op, "name", "") == "random_bits" for x in ancestors):
        return False
    else:
        sources = [each for each in ancestors if not each.inputs]
    return node.size > _BLOW_UP * max([each.size for each in sources], default=0)
