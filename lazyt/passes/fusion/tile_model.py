"""How long a kernel of several stages takes with a given tile, and the search for the best tile."""

from collections.abc import Sequence
from math import log2, prod
from typing import NamedTuple

from lazyt.ir.index import Var
from lazyt.ir.loops.stages import Kind, Role, Stage
from lazyt.ir.symbolic import typical
from lazyt.passes.analysis import costs
from lazyt.passes.analysis.regions import Region
from lazyt.passes.analysis.register_tiles import product_of, register_tile, row_loops
from lazyt.target import Target

Tile = dict[Var, int]


class Product(NamedTuple):
    rows: frozenset[Var]  # the loops of the factor that is not packed
    columns: frozenset[Var]  # the loops that only the other has
    shared: frozenset[Var]  # the loops that both have
    row_bytes: int
    joined: list[Var]  # the loops that a register tile's rows may run through


class Member(NamedTuple):
    """A stage in a kernel's list, which starts with the stage that runs last."""

    stage: Stage
    region: Region
    cycles: float  # per point
    product: Product | None
    cut_row: float  # cycles for a row, if the tile is narrower than the rows are
    streaming: float  # cycles in all, for the plan's inputs and results
    turned: list[Var]  # for each transposed load, the loop along which it is contiguous
    scratch: int = 0  # bytes per point
    rereads: float = 0  # bytes per point that it reads from memory, as another stage does
    last_reader: int = 0
    stays_whole: bool = False  # in memory, for the user or for later kernels


def member(stage: Stage, region: Region, target: Target) -> Member:
    # A fold across rows starts a stream for each of its terms.
    loads = [
        load for load in stage.of_kind(Kind.LOAD) if load.detail.typical_bytes > target.l2_bytes
    ]
    strides = [costs.address_of(load).stride(var) for load in loads for var in stage.loops[-1:]]
    streams = max(map(costs.fold_trips, stage.of_kind(Kind.FOLD)), default=1) if 1 in strides else 1
    cycles = costs.cycles_per_point(stage, target)
    touched = typical(costs.touched_bytes(stage, (Role.INPUT, Role.OUTPUT)))
    streaming = touched / target.tuning.bytes_per_cycle
    cut_row = target.tuning.cut_row_cycles * streams
    return Member(stage, region, cycles, _product_in(stage), cut_row, streaming, _turned(stage))


def _turned(stage: Stage) -> list[Var]:
    loads = stage.of_kind(Kind.LOAD) if stage.loops and not stage.of_kind(Kind.FOLD) else []
    loops = [costs.turned_loop(costs.address_of(x), stage.loops, stage.loops[-1]) for x in loads]
    return [var for var in loops if var]


def _product_in(stage: Stage) -> Product | None:
    product = product_of(stage.stores)
    if not product or not stage.loops:
        return None
    unpacked, packed = sorted(product.args, key=lambda factor: stage.loops[-1] in factor.variables)
    if (unpacked.variables - packed.variables).isdisjoint(stage.loops):
        return None
    row_bytes = costs.fold_trips(product) * product.dtype.itemsize
    shared = unpacked.variables & packed.variables | product.indices[0].variables
    rows = unpacked.variables | product.indices[0].variables
    return Product(rows, packed.variables - rows, shared, row_bytes, row_loops(stage)[-2:])


class Model:
    def __init__(self, target: Target) -> None:
        self.target, self.cores, self.tuning = target, target.cores, target.tuning

    def time_alone(self, member: Member) -> float:
        loops = member.stage.loops
        cycles = (
            costs.trips(loops) * member.cycles + costs.trips(loops[:-1]) * self.tuning.row_cycles
        )
        cycles += member.streaming + self.time_to_turn(member, [var.extent for var in loops])
        threads = min(self.cores, costs.trips(loops)) if cycles > self.tuning.parallel_cycles else 1
        return self.tuning.kernel_cycles + cycles / threads

    def time_to_turn(self, member: Member, lengths: Sequence[float]) -> float:
        rows = [lengths[member.stage.loops.index(var)] for var in member.turned]
        share = sum(1 / min(count, self.tuning.transposed_rows) for count in rows)
        return prod(lengths) * share * self.tuning.gathered_cycles

    def time_to_store(self, nbytes: float) -> float:
        return (
            nbytes * max(self.tuning.stored_byte_cycles, self.cycles_per_byte(nbytes)) / self.cores
        )

    def best_tile(self, members: Sequence[Member], granules: Tile) -> tuple[Tile, float]:
        """Halve whichever loop gains most, for as long as that may still help."""
        tile = {var: var.extent for var in granules}
        best, best_tile = self.time(members, tile), tile
        while best > self.tuning.parallel_cycles / 2 and _count(tile) < self.tuning.most_tiles:
            halves = [
                tile | {var: half}
                for var, granule in granules.items()
                if (half := -(-tile[var] // (2 * granule)) * granule) < tile[var]
            ]
            if not halves:
                break
            times = [self.time(members, half) for half in halves]
            # Of near equals take the outermost loop, which keeps a tile's memory in one piece.
            choice = next(k for k, time in enumerate(times) if time <= 1.001 * min(times))
            time, tile = times[choice], halves[choice]
            if time < best:
                best, best_tile = time, tile
            elif time > 1.5 * best:
                break
        return best_tile, best

    def time(self, members: Sequence[Member], tile: Tile) -> float:
        cycles = traffic = rereads = in_products = 0.0
        live, tiles = [0.0] * len(members), _count(tile)
        for number, member in enumerate(members):
            loops = member.stage.loops
            lengths = [min(var.extent, member.region[var].length(tile)) for var in loops]
            points, run = prod(lengths), 1.0
            for var, length in zip(reversed(loops), reversed(lengths), strict=True):
                run *= length
                if length < var.extent:
                    break
            touches_memory = number in (0, len(members) - 1) and not member.product
            is_cut = touches_memory and run < points and run < loops[-1].extent
            own = (
                self.tuning.call_cycles
                + points * member.cycles
                + points / run * (member.cut_row if is_cut else self.tuning.row_cycles)
            )
            own += self.time_to_turn(member, lengths)
            own += member.streaming * points / costs.trips(loops)
            runs = 1 if member.stays_whole else _repeats(member.region, tile)
            cycles += own * min(1, 1 / runs + (2 * self.cores - 1) / tiles)
            if member.product:
                in_products += points * member.cycles
                cycles += self.product_overhead(member, dict(zip(loops, lengths, strict=True)))
            traffic += points * (member.scratch + member.rereads)
            rereads = max(rereads, points * member.rereads)
            lifetime = range(member.last_reader, number + 1) if runs == 1 else range(len(live))
            for moment in lifetime:
                live[moment] += points * member.scratch
        per_byte = self.cycles_per_byte(max(live) + rereads)
        cycles += (
            traffic * per_byte
            + in_products
            * max(0, per_byte - self.tuning.stored_byte_cycles / 2)
            * self.tuning.panel_bytes
        )
        if tiles == 1 or cycles * tiles < self.tuning.parallel_cycles:
            return self.tuning.kernel_cycles + cycles * tiles
        # Edge tiles are smaller, but a thread that starts late or runs slow delays the end.
        fill = prod(var.extent / size for var, size in tile.items()) / tiles
        return self.tuning.kernel_cycles + cycles * (
            (fill + 1) / 2 * -(-tiles // self.cores) + self.tuning.late_tiles
        )

    def product_overhead(self, member: Member, lengths: dict[Var, float]) -> float:
        """Of reading the unpacked factor, and of register tiles that are not full."""
        assert member.product
        unpacked, column_loops, _, row_bytes, joined = member.product
        rows = prod(length for var, length in lengths.items() if var in unpacked)
        columns = 1.0
        for var in reversed(member.stage.loops):
            columns *= lengths[var] if var in column_loops else 1
            if var not in column_loops or lengths[var] < var.extent:
                break
        height = max(length for var, length in lengths.items() if var in unpacked)
        if all(lengths[var] == var.extent for var in joined[1:]):
            height = max(height, prod(lengths[var] for var in joined))
        itemsize = member.stage.stores[0].dtype.itemsize
        efficiency, *_ = register_tile(int(height), int(columns), itemsize, self.target)
        busy = prod(lengths.values()) * member.cycles
        return (
            busy * (self.tuning.best_efficiency / efficiency - 1)
            + rows * row_bytes * self.tuning.streamed_byte_cycles
        )

    def cycles_per_byte(self, working_set: float) -> float:
        """Of scratch. It rises a little all the way, which leads the search to smaller tiles."""
        near, far = (
            self.target.l1_bytes * self.tuning.l1_share,
            min(self.target.l2_bytes * self.tuning.l2_share, self.tuning.most_scratch_bytes),
        )
        if working_set <= near:
            return 0
        if working_set <= far:
            return 0.015 + 0.002 * log2(working_set / near)
        return self.tuning.stored_byte_cycles * (1 + 0.2 * log2(working_set / far))


def _repeats(region: Region, tile: Tile) -> int:
    """How many tiles in a row need the same part of the region."""
    count = 1
    for var, size in reversed(tile.items()):
        if size < var.extent and any(var in reach.slopes for reach in region.values()):
            break
        count *= -(-var.extent // size)
    return count


def _count(tile: Tile) -> int:
    return prod(-(-var.extent // size) for var, size in tile.items())
