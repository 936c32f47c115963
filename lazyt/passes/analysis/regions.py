"""Which part of a producer a tile of its consumers needs: a quick estimate, and the exact boxes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from lazyt.ir.index import Bend, Bending, Bounds, Index, Var
from lazyt.ir.loops import Boxes, Kernel, Schedule
from lazyt.ir.loops.stages import Array, Kind, Stage, is_blocked


class Reach(NamedTuple):
    """About `sum(slope * loop) + low..high`, over the loops of the kernel's last stage."""

    slopes: dict[Var, float]
    low: float
    high: float

    def length(self, tile: Mapping[Var, int]) -> float:
        length = self.high - self.low + 1
        for var, slope in self.slopes.items():
            length += abs(slope) * (tile[var] - 1)
        return length


Region = dict[Var, Reach]  # for each loop of a stage


def own_region(stage: Stage) -> Region:
    return {var: Reach({var: 1}, 0, 0) for var in stage.loops}


def needed_region(producer: Stage, consumers: Iterable[tuple[Stage, Region]]) -> Region:
    found: dict[Var, list[Reach]] = {var: [] for var in producer.loops}
    for consumer, region in consumers:
        ranges = dict(region)
        for var, start, stop in _blocked_loops(consumer):
            first, last = _reach(start, region), _reach(stop - 1, region)
            ranges[var] = _hull([first, last], var)
        for var, index in _reads(consumer, producer):
            found[var].append(_reach(index, ranges))
    return {var: _hull([] if var in producer.ordered else found[var], var) for var in found}


def is_read_at_known_places(producer: Stage, consumer: Stage) -> bool:
    """Whether the boxes that the consumer needs can be worked out when the plan is made."""
    return not any(index.is_open for _, index in _reads(consumer, producer))


def follows_tiles(region: Region) -> bool:
    """Whether each loop is needed whole, or in step with a loop of the kernel's last stage."""
    leaders = [leader for reach in region.values() for leader in reach.slopes]
    return len(set(leaders)) == len(leaders) and all(
        [(leader.extent, slope) for leader, slope in reach.slopes.items()] == [(var.extent, 1)]
        or (not reach.slopes and reach.length({}) >= var.extent)
        for var, reach in region.items()
    )


def covering(needed: Boxes, region: Region, leaders: Boxes) -> Boxes:
    """The boxes of a region that `follows_tiles`, grown so that together they cover every point."""
    grown = {}
    for var, (low, high) in needed.items():
        first, last = next((leaders[leader] for leader in region[var].slopes), (0, var.high))
        grown[var] = np.minimum(low, first), np.maximum(high, last)
    return grown


def needed_boxes(producer: Stage, consumers: Iterable[tuple[Stage, Boxes]], tiles: int) -> Boxes:
    lows = {var: np.full(tiles, var.high) for var in producer.loops}
    highs = {var: np.zeros(tiles, np.int64) for var in producer.loops}
    for consumer, boxes in consumers:
        ranges: dict[Var, Bounds] = dict(boxes)
        for var, start, stop in _blocked_loops(consumer):
            ranges[var] = start.bounds(boxes)[0], stop.bounds(boxes)[1] - 1
        for var, index in _reads(consumer, producer):
            low, high = index.bounds(ranges)
            lows[var], highs[var] = np.minimum(lows[var], low), np.maximum(highs[var], high)
    for var in producer.ordered:
        lows[var][:], highs[var][:] = 0, var.high
    return {var: (lows[var].clip(0, var.high), highs[var].clip(0, var.high)) for var in lows}


def period(boxes: Boxes, tiles: int) -> int:
    """The longest runs into which the tiles divide, with one box for all of a run."""
    changes = np.zeros(tiles - 1, bool)
    for ends in boxes.values():
        changes |= np.diff(ends).any(0)
    return int(np.gcd.reduce(np.flatnonzero(changes) + 1, initial=tiles))


def axis_loops(stage: Stage, array: Array) -> list[Var | None]:
    """The loop that runs along each axis of an array that the stage stores."""
    store = next(store for store in stage.stores if store.detail is array)
    return [next(iter(index.variables), None) for index in store.indices]


def _reads(consumer: Stage, producer: Stage) -> set[tuple[Var, Index]]:
    loops = {array: axis_loops(producer, array) for array in producer.outputs}
    return {
        (var, index)
        for load in consumer.of_kind(Kind.LOAD)
        if load.detail in loops
        for var, index in zip(loops[load.detail], load.indices, strict=True)
        if var
    }


def _blocked_loops(stage: Stage) -> list[tuple[Any, ...]]:
    blocked = filter(is_blocked, stage.of_kind(Kind.FOLD))
    return [(fold.detail.loops[0], *fold.indices) for fold in blocked]


def _reach(index: Index, ranges: Mapping[Var, Reach]) -> Reach:
    index = index.straightened((Bending.CLAMP, Bending.MIRROR))
    slopes: dict[Var, float] = {}
    low = high = float(index.constant)
    for atom, factor in index.terms:
        scale: float = factor
        if isinstance(atom, Bend) and atom.kind is Bending.DIV:
            part, scale = _reach(atom.inner, ranges), factor / atom.argument
        else:
            part = ranges.get(atom) or Reach({}, atom.low, atom.high)  # type: ignore[arg-type]
        for var, slope in part.slopes.items():
            slopes[var] = slopes.get(var, 0) + slope * scale
        low += min(part.low * scale, part.high * scale)
        high += max(part.low * scale, part.high * scale)
    return Reach(slopes, low, high)


def _hull(reaches: Sequence[Reach], var: Var) -> Reach:
    if not reaches or any(reach.slopes != reaches[0].slopes for reach in reaches):
        return Reach({}, 0, var.high)
    low, high = min(reach.low for reach in reaches), max(reach.high for reach in reaches)
    return Reach(reaches[0].slopes, low, high)


def one_tile(stage: Stage) -> Kernel:
    """A kernel of this stage alone, which is not cut yet."""
    boxes = {} if stage.is_general else grid({var: var.extent for var in stage.loops}, {})[0]
    return Kernel([Schedule(stage, boxes)], boundary=stage.reason)


def grid(sizes: Mapping[Var, int], least: Mapping[Var, int]) -> tuple[Boxes, int]:
    """Boxes of these sizes that cover the loops, and their number.

    A last box narrower than `least` joins the one before it.
    """
    starts = {
        var: np.arange(0, max(1, var.extent - least.get(var, 1) + 1), size)
        for var, size in sizes.items()
    }
    counts = [len(firsts) for firsts in starts.values()]
    tiles = int(np.prod(counts, dtype=np.int64))
    boxes: Boxes = {}
    inner = tiles
    for (var, firsts), count in zip(starts.items(), counts, strict=True):
        inner //= count
        place = np.arange(tiles) // inner % count
        boxes[var] = firsts[place], np.append(firsts[1:] - 1, var.high)[place]
    return boxes, tiles
