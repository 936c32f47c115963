"""The plans in memory. All history lives here: which sizes a structure has had, and how much work.

A family has the plans for one structure. Its first numbers get an exact plan. When others come, it
gets a general plan, which leaves open the numbers that have varied. Sizes at which that has done
enough work to pay for it then get a tuned plan. All of them give the same bits.
"""

import itertools
from collections.abc import Sequence
from typing import Any

from lazyt.ir.graph import Node
from lazyt.runtime.activity import Activity, during
from lazyt.runtime.caches import blueprints
from lazyt.runtime.counters import COUNTERS
from lazyt.runtime.execution.plan import Binding, Blueprint, Plan
from lazyt.runtime.planning import cuts, fitting, ownership, shortcuts
from lazyt.runtime.planning.fitting import Fit
from lazyt.runtime.planning.recording import Choice, Key, Numbers, Outlook, Structure

MOST_PLANS = 1024  # each keeps its functions loaded
MOST_BYTES = 128 << 20
_BYTES_PER_NODE = 400
_MOST_OPEN_PLANS = 24  # for one Choice; each is tried in turn
_MOST_SAMPLES = 16
_MOST_OUTLOOKS = 512


class Family:
    def __init__(self, structure: Structure) -> None:
        self.structure = structure
        self.is_long = cuts.is_long(structure.nodes, structure.key)
        self.thresholds = ownership.thresholds(structure.readers)
        self.regrets = 0  # how often a value that it fused away has been needed again
        self.last_used = next(_clock)
        self.samples: list[Numbers] = []  # that no plan served
        self.by_choice: dict[Choice, _Variants] = {}
        self._outlooks: dict[Any, Outlook] = {}

    def outlook(self, held: bytes, keeps: bool, barred: tuple[int, ...] = ()) -> Outlook:
        found = self._outlooks.get((held, keeps, barred))
        if found is None:
            if len(self._outlooks) > _MOST_OUTLOOKS:
                self._outlooks.clear()
            found = self._outlooks[held, keeps, barred] = self.structure.choose(held, keeps, barred)
        return found

    def plan(
        self, choice: Choice, numbers: Numbers, is_lasting: bool = False
    ) -> tuple[Plan, Binding]:
        """Numbers that are known to last get a plan for their own sizes at once."""
        variants = self.by_choice.get(choice)
        if variants is None:
            variants = self.by_choice[choice] = _Variants(self.structure, choice, self.samples)
        if plan := variants.exact.get(numbers):
            return plan, plan.binding
        for plan in variants.open:
            if (binding := plan.bind(numbers)) and not (
                is_lasting and plan.blueprint.price_of_tuning
            ):
                return variants.spend(plan, binding, numbers)
        with during(Activity.PLANNING):
            _trim()
            return variants.add(numbers, is_lasting)


class _Variants:
    """The plans for one Choice."""

    def __init__(self, structure: Structure, choice: Choice, samples: list[Numbers]) -> None:
        self.structure, self.choice, self.samples = structure, choice, samples
        self.exact: dict[Numbers, Plan] = {}
        self.open: list[Plan] = []  # tuned ones, whose offsets are open, and then general ones
        self.shelf = blueprints.Shelf(structure.key, choice)

    def spend(self, plan: Plan, binding: Binding, numbers: Numbers) -> tuple[Plan, Binding]:
        if not (binding[2] and plan.has_earned_tuning(binding)):
            return plan, binding
        with during(Activity.PLANNING):
            _trim()
            fit = fitting.with_sizes_fixed(self.structure, plan.blueprint.fit, numbers)
            tuned = self.load(self.shelf.get(fit), numbers) or self.make(fit, numbers, False)
            return self.keep(tuned, numbers)

    def add(self, numbers: Numbers, is_lasting: bool) -> tuple[Plan, Binding]:
        self.samples[:] = [*self.samples[-_MOST_SAMPLES:], numbers]
        exact = fitting.fitted_to_one(self.structure, numbers)
        if plan := self.load(self.shelf.get(exact), numbers):
            return self.keep(plan, numbers)
        if is_lasting:
            return self.keep(self.make(exact, numbers, False), numbers)
        plan = next(filter(None, (self.load(each, numbers) for each in self.shelf.general())), None)
        if plan is None:
            fit = fitting.fitted(self.structure, self.samples) if self.samples[1:] else exact
            plan = self.make(fit, numbers, is_general=fit != exact)
        plan, binding = self.keep(plan, numbers)
        return self.spend(plan, binding, numbers)

    def load(self, blueprint: Blueprint | None, numbers: Numbers) -> Plan | None:
        plan = blueprint and Plan(blueprint, self.structure, self.choice)
        return plan if plan and plan.bind(numbers) and plan.link() else None

    def make(self, fit: Fit, numbers: Numbers, is_general: bool) -> Plan:
        from lazyt.runtime.planning import drafting  # with the compiler, which is slow to import

        blueprint, _keep_loaded = drafting.draft(self.structure, self.choice, fit, numbers)
        COUNTERS.plans += 1
        self.shelf.put(blueprint, is_general)
        plan = self.load(blueprint, numbers)
        assert plan, "a plan's guards hold for the numbers that it was made for"
        return plan

    def keep(self, plan: Plan, numbers: Numbers) -> tuple[Plan, Binding]:
        if plan.is_exact:
            self.exact[numbers] = plan
        else:
            del self.open[: -_MOST_OPEN_PLANS + 1]
            self.open.insert(len(self.open) if plan.blueprint.price_of_tuning else 0, plan)
        binding = plan.bind(numbers)
        assert binding
        return plan, binding


_families: dict[Key, Family] = {}
_clock = itertools.count()
_additions = itertools.count(1)


def known(key: Key) -> Family | None:
    family = _families.get(key)
    if family is not None:
        family.last_used = next(_clock)
    return family


def add(key: Key, nodes: Sequence[Node]) -> Family:
    _trim()
    family = _families[key] = Family(Structure(nodes, key))
    return family


def forget() -> None:
    _families.clear()
    shortcuts.forget()
    cuts.forget()


def _trim() -> None:
    """Now and then, drop the least recently used half if there is too much."""
    if next(_additions) % 16:
        return
    variants = [each for family in _families.values() for each in family.by_choice.values()]
    plans = [plan for each in variants for plan in (*each.exact.values(), *each.open)]
    nodes = sum(len(family.thresholds) for family in _families.values())
    nbytes = sum(plan.nbytes for plan in plans) + _BYTES_PER_NODE * nodes
    if max(len(plans), len(_families)) > MOST_PLANS or nbytes > MOST_BYTES:
        by_age = sorted(_families, key=lambda key: _families[key].last_used)
        for key in by_age[: (len(by_age) + 1) // 2]:
            del _families[key]
        shortcuts.forget()
