"""Straight-line Python for a piece that a loop runs again and again.

It asks of the roots what flattening and choosing would find, and then runs that one plan:

    n1, n2 = n0.inputs
    if n2.op.form is not form2: return False
    ...

That takes a third of the time. If anything differs, the engine goes the usual way.
"""

import marshal
import sys
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Any

from lazyt.ir import graph
from lazyt.ir.graph import Form, Node
from lazyt.runtime.caches import disk_cache
from lazyt.runtime.counters import COUNTERS
from lazyt.runtime.execution.memory import POOL, SPARE_BYTES, allocate, spares
from lazyt.runtime.execution.plan import Fault, Plan
from lazyt.runtime.planning import ownership
from lazyt.runtime.planning.recording import WRITES, Outlook

RUNS_TO_EARN = 12
_MOST_FOR_A_FORM = 8
_FREELY_KEPT_BYTES = 1 << 24  # beyond this, what a general plan keeps is weighed on the usual way

Shortcut = Callable[[Sequence[Node]], bool]

_by_root: dict[Form, list[Shortcut]] = {}
_last_written = -1  # in which realisation
_latest: Shortcut | None = None
_after: dict[Shortcut | None, Shortcut] = {}  # which was taken next, the last time


def take(roots: Sequence[Node]) -> bool:
    """Compute the roots, if there is a shortcut for them."""
    global _latest
    expected = _after.get(_latest)
    if expected and expected(roots):
        _latest = expected
        return True
    for shortcut in _by_root.get(roots[0].op.form, ()):
        if shortcut is not expected and shortcut(roots):
            _after[_latest] = _latest = shortcut
            return True
    return False


def note_run(plan: Plan, outlook: Outlook, family: Any) -> None:
    global _last_written
    plan.runs += 1
    if plan.runs % RUNS_TO_EARN or not outlook.held:
        return
    if outlook not in plan.shortcuts and len(plan.shortcuts) < _MOST_FOR_A_FORM:
        now = COUNTERS.realisations
        if _last_written == now != plan.postponed:
            # The pieces that a model runs once a call all fall due together, and would stall it.
            plan.runs, plan.postponed = plan.runs - 1, now
            return
        plan.shortcuts[outlook], _last_written = _written(plan, outlook, family), now
    known = _by_root.setdefault(plan.structure.nodes[0].op.form, [])
    if outlook in plan.shortcuts and plan.shortcuts[outlook] not in known:
        known[:] = [plan.shortcuts[outlook], *known][:_MOST_FOR_A_FORM]


def forget() -> None:
    global _latest
    _by_root.clear()
    _after.clear()
    _latest = None


def _written(plan: Plan, outlook: Outlook, family: Any) -> Shortcut:
    structure = plan.structure
    lines = [
        f"if len(roots) != {len(structure.roots)}: return False",
        f"{_listed('n{}', structure.roots)} = roots",
        *_matching(structure.nodes, structure.roots),
        f"if {' or '.join(_refusals(plan, outlook)) or False}: return False",
        *_binding(plan, outlook),
        *_running(plan),
        *[f"n{p}.fused_by = family" for p in outlook.passed_over],
        "return True",
    ]
    scope: dict[str, Any] = {f"form{node.data}": node.op.form for node in structure.nodes}
    scope |= {"plan": plan, "family": family, "Buffer": graph.Buffer, "Fault": Fault}
    scope |= {"getrefcount": sys.getrefcount, "ownership": ownership, "POOL": POOL}
    scope |= {"allocate": allocate, "spare": spares()}
    exec(_compiled("\n ".join(["def shortcut(roots):", *lines])), scope.copy(), scope)
    return scope["shortcut"]


def _compiled(source: str) -> CodeType:
    """Python takes milliseconds over a long one, so the disk cache keeps its bytecode."""
    key = disk_cache.key_of(sys.version, source)
    if stored := disk_cache.read(key):
        return marshal.loads(stored)
    code = compile(source, "<shortcut>", "exec")
    disk_cache.write(key, marshal.dumps(code))
    return code


def _listed(template: str, positions: Sequence[int]) -> str:
    return "".join([template.format(position) + ", " for position in positions])


def _refusals(plan: Plan, outlook: Outlook) -> list[str]:
    """Conditions under which the engine would choose otherwise, or must check an input."""
    structure, donated = plan.structure, plan.choice.donated
    found = [f"n{p}.data.verify" for p in plan.inputs] + [f"not n{p}.data.owned" for p in donated]
    unheld: dict[str, int] = {}
    for node in structure.nodes[len(structure.roots) :]:
        if node.inputs or node.data in donated + outlook.spared:
            readers = {f"n{node.data}": structure.readers[node.data]}
            if outlook.held[node.data]:
                found.append(f"not {ownership.test_of_holding(readers)}")
            else:
                unheld |= readers
    found += [ownership.test_of_holding(unheld)] if unheld else []
    if donated:  # two readers that are in fact one would hide a holder from those counts
        alike: dict[Form, list[int]] = {}
        for node in [node for node in structure.nodes if node.inputs]:
            alike.setdefault(node.op.form, []).append(node.data)
        found += [f"len({{{_listed('n{}', ps)}}}) < {len(ps)}" for ps in alike.values() if ps[1:]]
    if outlook.passed_over:
        found += [
            "family.regrets > 1",
            *[f"n{x.data}.fused_by" for x in structure.nodes if x.inputs],
        ]
    return found + [f"ownership.release_small_reads(n{p})" for p in outlook.spared]


def _binding(plan: Plan, outlook: Outlook) -> list[str]:
    nodes = plan.structure.nodes
    numbers = "".join(
        [f"n{node.data}.op.numbers, " if node.op.numbers else "(), " for node in nodes]
    )
    if plan.is_exact:
        return [f"if ({numbers}) != plan.blueprint.numbers: return False", "bound = plan.binding"]
    is_large = f"sum(bound[0]) > {_FREELY_KEPT_BYTES} or " if outlook.optional else ""
    return [
        f"bound = plan.bind(({numbers}))",
        f"if not bound or {is_large}(bound[2] and plan.has_earned_tuning(bound)): return False",
    ]


def _running(plan: Plan) -> list[str]:
    """The handing over has no call in it, so Ctrl-C cannot leave a write done yet pending."""
    nodes, lines, handing = plan.structure.nodes, [], []
    for p, number in plan.results:
        old = nodes[p].inputs[0] if isinstance(nodes[p].op, WRITES) else nodes[p]
        is_known = type(old.op) is graph.Buffer
        made = f"Buffer(n{p}.op.shape, n{p}.op.dtype)"
        lines.append(f"r{p} = n{old.data}.op" if is_known else f"r{p} = {made}")
        memory = f"m{number}" if plan.program else f"memories[{number}]"
        handing.append(f"n{p}.data = {memory}; n{p}.op = r{p}; n{p}.inputs = (); n{p}.depth = 0")
    lines += ["codes = []", *(_launching(plan) if plan.program else _calling(plan))]
    # After a fault nothing is overwritten yet, and the usual way reports it.
    refusal = ["if codes[0]: return False"] if plan.program else []
    if not plan.choice.donated:
        return [*lines, "except Fault: return False", *refusal, *handing]
    at_last = f"  if codes == {plan.success}: {'; '.join(handing)}"
    return [*lines, "except Fault: return False", "finally:", at_last, *refusal]


def _calling(plan: Plan) -> list[str]:
    given = _listed("n{}", range(len(plan.structure.nodes))) if plan.structure.calls else ""
    return [
        f"memories = [{_listed('n{}.data', plan.inputs)}]",
        f"try: plan.run(memories, ({_listed('n{}.data', plan.scalars)}), bound, ({given}), codes)",
    ]


def _launching(plan: Plan) -> list[str]:
    """`Plan.run`, written out for a plan that is one program."""
    inputs, blocks = len(plan.inputs), range(plan.blueprint.blocks)
    addresses = _listed("m{}.address", range(inputs + len(blocks)))
    results = {number - inputs for _, number in plan.results}
    temporaries = [block for block in blocks if block not in results]
    made = {block: f"allocate(bound[0][{block}])" for block in blocks}
    for number, block in enumerate(temporaries[: len(spares())]):
        is_unsuited = f"bound[0][{block}] > {SPARE_BYTES} or POOL.guard"
        made[block] += f" if {is_unsuited} else spare[{number}]"
    return [
        *[f"m{number} = n{p}.data" for number, p in enumerate(plan.inputs)],
        *[f"m{inputs + block} = {made[block]}" for block in blocks],
        *[f"if n{p}.data.keepsakes: n{p}.data.keepsakes = None" for p in plan.choice.donated],
        f"slots = plan.pack({addresses}{_listed('n{}.data', plan.scalars)}*bound[1])",
        "try: plan.program.run(slots, codes)",
    ]


def _matching(nodes: list[Node], roots: range) -> list[str]:
    """Lines that name each node, or return if the graph has another structure."""
    lines, named = [], set(roots)
    for node in nodes:
        p, sources = node.data, [source.data for source in node.inputs]
        lines.append(f"if n{p}.op.form is not form{p}: return False")
        if isinstance(node.op, graph.Concat | graph.Call):  # other forms fix the number of inputs
            lines.append(f"if len(n{p}.inputs) != {len(node.inputs)}: return False")
        if sources and named.isdisjoint(sources) and len(set(sources)) == len(sources):
            lines.append(f"{_listed('n{}', sources)} = n{p}.inputs")
            named.update(sources)
            continue
        for place, source in enumerate(sources):
            found, name = f"n{p}.inputs[{place}]", f"n{source}"
            is_named = source in named
            lines.append(
                f"if {found} is not {name}: return False" if is_named else f"{name} = {found}"
            )
            named.add(source)
    return lines
