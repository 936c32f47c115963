"""Every number by which the compiler chooses, with its unit and its reason.

Most were fitted on AMD Zen 4 and Zen 5. None affects which values are computed. Those of the first
group fix the order of float sums, and so their last bits.
"""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Tuning:
    # The order of sums
    short_fold: int = 32  # terms; so few are added in sequence, since joining lanes costs more
    sum_bytes: int = 128  # of a sum's lanes: enough chains to keep up with the second-level cache
    product_registers: int = 2  # of a dot product's lanes, which leaves room for several rows
    lane_span: int = 16  # terms that a lane adds before the wider total takes them, for accuracy
    serial_span: int = 32  # the same without lanes; at least `short_fold`
    joining_span: int = 4  # the same for the totals of blocks, which are few
    product_span: int = 512  # the same for a product, which has no registers for a wider total
    least_reuse: int = 4  # rows that must share an element to repay its packed copy
    least_columns: int = 8  # neighbouring results that are worth a vector
    tall_rows: int = 64  # rows from which a product of few columns runs vectors along its sum
    few_results: int = 32  # too few to share among threads
    long_fold: int = 1 << 16  # terms that threads share if there are few results
    block_terms: int = 1 << 13  # that a thread takes at a time
    most_blocks: int = 512  # so that joining them stays cheap
    column_block: int = 1 << 14  # elements in a block of a column sum, which stays in cache
    fewest_rows: int = 16  # in a block of a column sum; each is a stream for the prefetcher
    cached_bytes: int = 1 << 19  # a column sum over less stays in cache as it is
    product_depth: int = 1024  # terms of a packed panel that stays in cache
    scan_lanes: int = 16  # elements that a running sum takes in one step
    long_scan: int = 1 << 19  # elements that repay reading them twice, for the sake of threads
    scan_block: int = 1 << 13  # elements that a thread takes at a time
    few_rows: int = 8  # of a scan or a scatter; more are work enough for the threads as they are
    scatter_block: int = 1 << 15  # the fewest elements that get a copy of their target
    hits_per_copy: int = 8  # on each element of a copy, which repay clearing and adding it
    most_copies: int = 64  # of a scatter's target

    # Graph passes
    longest_index: int = 24  # atoms; reshapes between permutes can nest divisions without end
    least_product: int = 1 << 14  # multiplies that repay any packing
    many_columns: int = 48  # enough to repay a copy of the unpacked factor too
    longest_step: int = 512  # bytes between a factor's terms; further ones evict each other
    compact_bytes: int = 1 << 17  # a factor within this span stays in cache as it is
    stencil_taps: int = 9  # of a window that is cheaper to read through its pad than from a copy
    stencil_width: int = 24  # elements in a row whose interior is worth a loop of its own
    panel_registers: int = 4  # across a panel of a weight, which is packed once and kept
    narrow_row_bytes: int = 256  # a dense operand with such rows streams as well as a packed one
    scores_ratio: int = 8  # a value so much larger than its neighbours is kept out of memory
    fewest_score_rows: int = 16  # that must fit the cache, or storing the value is quicker
    most_score_bytes: int = 256 << 20  # beyond this, memory counts for more than that
    most_rows_for_kept_panels: int = 256  # with more, packing a tile at a time costs little

    # Fusion
    store_cost: int = 6  # instructions to write an element and read it back
    scalar_cost: int = 16  # of a scatter's operand, above which it is made beforehand, in vectors
    least_summary: int = 8  # times smaller than its input, from which a reduction is cheap to store
    huge_store_cost: int = 100  # the same, for a value far larger than its sources
    huge_bytes: int = 1 << 24  # from which a value may count as that
    huge_growth: int = 16  # times its largest input
    vast_bytes: int = 1 << 30  # of a value that is not stored for a few of its elements' sake
    most_reads: int = 64  # places in which one node may be inlined
    most_values: int = 400  # in a stage; LLVM's time grows faster than a function's size
    most_concats: int = 4  # nested, each of which multiplies the tests
    most_loops: int = 8  # around a reduction, which bounds the emitter's recursion
    most_separate_bytes: int = 1 << 30  # of a sum's terms that are stored to avoid their borders

    # Tiles. Times are in cycles.
    most_stages: int = 24  # in a kernel, which bounds the search
    most_tiles: int = 1 << 17  # which bounds a kernel's table
    l1_share: float = 0.6  # of the cache that scratch may fill; the rest is for inputs and results
    l2_share: float = 0.65
    most_scratch_bytes: int = 680 << 10  # more was slower in a 2 MiB cache that a sibling shares
    aliasing_bytes: int = 1024  # rows of such a length would crowd into a few of a cache's sets
    kernel_cycles: int = 2000  # to start a kernel and wait for its threads
    late_tiles: float = 0.5  # by which the slowest thread ends after the others
    call_cycles: int = 120  # to start a stage on a tile
    row_cycles: int = 12  # to start an innermost loop
    cut_row_cycles: int = 80  # the same, if it starts a new stream from memory
    gathered_cycles: float = 2  # to load a line for a transposed read, which a tile's rows share
    stored_byte_cycles: float = 0.2  # to write a byte out of the core's caches and read it back
    streamed_byte_cycles: float = 0.04  # to read a byte while the CPU is busy multiplying
    panel_bytes: int = 3  # that a product reads per cycle, which hurts once they leave the cache
    best_efficiency: float = 0.9  # share of the multipliers that a full register tile keeps busy

    # Threads
    parallel_cycles: int = 20_000  # below this, a second thread is not worth waking
    tile_cycles: int = 8_000  # the least that repays claiming a tile
    tiles_per_core: int = 16  # so that a slow thread delays the end little
    bytes_per_cycle: int = 10  # that a core moves from or to the outer caches
    shortest_row: int = 512  # elements; shorter pieces of rows defeat the prefetcher
    owned_row_bytes: int = 64  # of a scattered row, for each thread that must look at its index

    # Loops. Work and bodies are in instructions.
    tuned_work: int = 1 << 14  # that repays unrolling and wider vectors
    large_work: int = 1 << 21  # that repays longer code with a longer compile
    tiny_loop: int = 4  # steps that are always unrolled
    small_loop: int = 7  # steps that are unrolled if the body does enough to repay the shuffles
    widest_window: int = 15  # taps in a row that are unrolled, for a product's rows to share loads
    most_unrolled: int = 400  # in a fold that is unrolled
    most_parts: int = 8  # into which a loop is split at borders
    short_row: int = 1024  # elements; in a longer one, a loop over the borders is not felt
    most_edges: int = 8  # steps at a row's borders that are spelled out
    most_copied: int = 600  # in all those parts
    horizontal_cost: int = 24  # of joining a vector's lanes
    turning_cost: int = 4  # of a vector that is loaded as part of a block, which is then transposed
    most_lanes: int = 128  # which the masks' integers hold
    light_body: int = 16  # so few that the loop's counting shows, unless vectors are wide
    scatter_batch: int = 4  # steps whose indices are loaded together
    heavy_body: int = 160  # so many that wider vectors would spill
    long_body: int = 400  # the same, for a chain that needs others beside it
    long_chain: int = 20  # that depend on each other, and leave the CPU idle
    long_search: int = 5  # loads that each wait for the last, from which a loop gets these lanes:
    search_lanes: int = 16  # twice as many would gain a quarter, and take twice as long to compile
    longest_jam: int = 320  # in a body that does several steps
    stencil_rows: int = 3  # done together, which share most of a 3 x 3 window's loads
    paired_rows: int = 4  # of dot products done together, which hide each other's latency
    busy_chains: int = 8  # of multiply-adds that keep the multipliers full
    transposed_rows: int = 16  # turned in registers at a time
    most_rows: int = 12  # of a register tile
    address_registers: int = 8  # each row needs one, or an extra load
    short_row_bytes: range = range(512, 16 << 10)  # such rows come faster as one stream
    aligned_steps: int = 12  # of a loop that gains more from alignment than the extra step costs
    light_terms: int = 12  # beside which a mask's few would be felt
    longest_exact_row: int = 4096  # terms; a longer loop keeps its mask, to serve any length
    product_unroll: int = 4  # steps, so that counting takes few of the CPU's slots
    streamed_row_bytes: int = 1 << 14  # a line that both kinds of store touch is very slow
    prefetched_share: float = 0.25  # of the second-level cache that a tile's input may take
    uncached_multiple: int = 4  # of that cache, from which fetching an array ahead repays
    lookahead_bytes: int = 4096  # of short rows that are on their way at once
    most_lookahead_bytes: int = 32 << 10  # the same, to have a whole step of an outer loop
    walked_row_bytes: int = 2048  # down longer rows, a fold reads a few long streams
    short_stream_bytes: int = 4096  # which end before the CPU's prefetcher has got ahead
    fewest_passes: int = 6  # over a panel; with fewer, a product has no loads to spare for the next
    most_passes: int = 8  # that share the next panel; each then fetches a line in four steps
    heavy_work: int = 3  # instructions for each element of a stream; with fewer, prefetches harm
    stream_lookahead_bytes: int = 8192  # by which a heavy stage fetches ahead
    few_streams: int = 4  # of short pieces that take turns, which that prefetcher still follows

    # General plans
    typical_size: int = 256  # elements that an axis of varying length is tuned for
    general_registers: int = 2  # in a vector along such an axis; shorter rows are left to scalars
    many_rows: int = 2048  # unless there are so many, whose vectors then narrow to fit
    general_rows: int = 6  # of a register tile; fewer rows are done one by one
    general_tiles_per_core: int = 4  # fewer than usual, as large work soon earns a tuned plan
    stage_planning_cycles: int = 60_000_000  # which a stage's work must repay to be tuned


X86 = Tuning()

# Chosen with llvm-mca's models of the Neoverse N1 and V2, and never timed.
NEON = Tuning(
    # NEON can't multiply from memory. With several steps in a body, LLVM loads all their factors
    # first, and moves the sums to the stack to make room.
    product_unroll=1,
    busy_chains=16,  # the wide cores have four multipliers, each of which takes four cycles
)
