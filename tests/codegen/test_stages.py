import re
from dataclasses import replace

import numpy as np
import pytest

import lazyt as lt
from lazyt import target
from lazyt.codegen import jit, stage
from support.plans import data, kernels, plan_for_cache


@pytest.mark.parametrize("dtype", [lt.float32, lt.float64])
def test_small_integers_divide_exactly_by_any_scalar(dtype):
    numbers = np.arange(-32768, 32768).astype(np.int16)
    kind, rng = dtype.numpy.type, np.random.default_rng(0)
    all_ones = np.nextafter(kind(2), kind(0))
    extremes = [0.0, -0.0, -3.0, 1e-38, 1e-44, 3e38, np.inf, np.nan, all_ones]
    x = lt.tensor(numbers)
    for divisor in [255.0, *extremes, *np.exp(rng.uniform(-35, 35, 200))]:
        with np.errstate(all="ignore"):
            expected = numbers.astype(kind) / kind(divisor)
        quotient = (x.to(dtype) / float(divisor)).numpy()
        np.testing.assert_array_equal(quotient, expected)
        is_number = ~np.isnan(expected)
        assert (np.signbit(quotient) == np.signbit(expected))[is_number].all()


def test_int64_divides_exactly_by_any_scalar():
    rng, ends = np.random.default_rng(0), [-(2**63), 1 - 2**63, 2**63 - 1, 2**32, -(2**32), 1, -1]
    of_any_width = (rng.integers(-(2**63), 2**63, 300) >> rng.integers(0, 63, 300)).tolist()
    for divisor in filter(None, [*ends, 2, 3, -7, *of_any_width[:60]]):
        near = [n // divisor * divisor + k for n in ends + of_any_width for k in (-1, 0, 1)]
        numbers = [n for n in [0, *ends, *of_any_width, *near] if -(2**63) <= n < 2**63][:1100]
        x, d = lt.tensor(numbers), lt.tensor(divisor)
        towards_zero = [abs(n) // abs(divisor) * (-1 if n * divisor < 0 else 1) for n in numbers]
        for got, wanted in [
            (x // d, [n // divisor for n in numbers]),
            (x % d, [n % divisor for n in numbers]),
            (x.div(d, rounding_mode="trunc"), towards_zero),
            (x.fmod(d), [n - q * divisor for n, q in zip(numbers, towards_zero, strict=True)]),
        ]:
            assert got.tolist() == [(n + 2**63) % 2**64 - 2**63 for n in wanted]


@pytest.mark.parametrize("length", [300_000, 300_003])
def test_a_long_scatter_sees_what_the_steps_just_before_it_wrote(length):
    places = np.random.default_rng(0).integers(0, 3, length)
    index, values = lt.tensor(places), lt.arange(length)
    totals = lt.zeros(3, dtype=lt.int64).scatter_add(0, index, values)
    assert totals.tolist() == np.bincount(places, np.arange(length)).tolist()
    last = lt.zeros(3, dtype=lt.int64).scatter(0, index, values)
    assert last.tolist() == [np.flatnonzero(places == k)[-1] for k in range(3)]
    index[length // 2] = 3
    with pytest.raises(RuntimeError, match="out of"):
        lt.zeros(3).scatter_add(0, index, lt.ones(length)).realize()


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
@pytest.mark.parametrize("channels", [2, 3, 4, 5, 16, 33])
def test_interleaved_and_transposed_accesses(dtype, channels):
    array, x = data(4099, channels, dtype=dtype)
    planes = x.t().contiguous().realize()
    np.testing.assert_array_equal(planes.numpy(), array.T)
    np.testing.assert_array_equal(planes.t().contiguous().numpy(), array)
    np.testing.assert_array_equal(x.t().double().contiguous().numpy(), array.T.astype(np.float64))
    np.testing.assert_array_equal(x[:, 1].flip(0).numpy(), array[::-1, 1])


def test_stores_that_bypass_the_cache_cover_an_odd_length():
    array, x = data(target.current().l3_bytes // 8 + 1001)
    result = x[1:] + 1
    assert kernels(result)[0].schedules[0].streams
    np.testing.assert_array_equal(result.numpy(), array[1:] + 1)


def prefetches(result):
    (kernel,) = kernels(result)
    wanted = [each for s in kernel.schedules for group in s.prefetches.values() for each in group]
    return [(each.array.role, each.distance) for each in wanted], kernel.tiles


def test_a_softmax_fetches_its_next_rows_and_its_result_ahead(monkeypatch):
    plan_for_cache(monkeypatch, 1 << 19)
    array, x = data(512, 1001)
    result = x.softmax(1)
    wanted, tiles = prefetches(result)
    assert wanted == [("input", array.size // tiles), ("output", 0)]
    assert "@llvm.prefetch" in lt.explain(result).llvm_ir()
    powers = np.exp(array.astype(np.float64))
    np.testing.assert_allclose(result.numpy(), powers / powers.sum(1, keepdims=True), rtol=1e-6)


def test_nothing_is_fetched_ahead_from_an_array_that_fits_the_cache(monkeypatch):
    plan_for_cache(monkeypatch, 1 << 21)
    _, x = data(512, 1001)
    assert prefetches(x.softmax(1))[0] == []


@pytest.mark.parametrize(("columns", "fetches"), [(100, True), (2048, False)])
def test_a_sum_down_short_rows_fetches_its_next_block(columns, fetches, monkeypatch):
    plan_for_cache(monkeypatch, 1 << 19)
    array, x = data((1 << 20) // columns, columns)
    result = x.sum(0)
    assert bool(kernels(result)[0].schedules[0].prefetches) == fetches
    np.testing.assert_array_equal(result.numpy(), array.sum(0))


@pytest.mark.parametrize(
    ("program", "fetches"),
    [
        (lambda x: x[..., :50] * x[..., 50:], True),
        (lambda x: x[::2, :, ::2] + x[::2, :, 1::2], False),  # long streams
        (lambda x: x[:, ::2, ::2] + x[:, 1::2, 1::2], True),
        (lambda x: x[..., 1:] + 1, False),  # whose gaps are within a line
        (lambda x: x + 1, False),
        (lambda x: abs(x * x - x) * x + x, True),  # which is heavy
    ],
)
def test_short_pieces_and_heavy_streams_of_a_large_array_are_fetched_ahead(
    program, fetches, monkeypatch
):
    plan_for_cache(monkeypatch, 1 << 17)
    array, x = data(20, 200, 100)
    result = program(x)
    assert ("@llvm.prefetch" in lt.explain(result).llvm_ir()) == fetches
    np.testing.assert_array_equal(result.numpy(), program(array))


@pytest.mark.parametrize(("rows", "fetches"), [(1, False), (4, False), (100, True)])
@pytest.mark.parametrize("depth", [100, 2100])
def test_a_product_of_several_passes_fetches_its_next_panel(rows, depth, fetches, monkeypatch):
    machine = replace(target.current(), cores=1)  # more would cut the rows into tiles too
    monkeypatch.setattr(target, "current", lambda: machine)
    (a, x), (b, weight) = data(rows, depth), data(1024, depth, seed=1)
    result = lt.nn.functional.linear(x, weight)
    assert any(s.lookahead for kernel in kernels(result) for s in kernel.schedules) == fetches
    np.testing.assert_array_equal(result.numpy(), a @ b.T)


GATHERS = {
    "rows": lambda table, ids: table[ids],
    "bags": lambda table, ids: table[ids].sum(1),
    "one bag": lambda table, ids: table[ids.reshape(-1)].sum(0),
    "pairs": lambda table, ids: (table[ids] * table[ids // 2]).sum(2),
    "with elements": lambda table, ids: table[ids] + table[ids, ids % 50][..., None],
}


@pytest.mark.parametrize("gather", GATHERS.values(), ids=GATHERS)
def test_rows_of_a_large_table_are_fetched_ahead(gather, monkeypatch):
    plan_for_cache(monkeypatch, 1 << 17)
    array, table = data(4000, 50)
    ids = np.random.default_rng(0).integers(-4000, 4000, (301, 7))
    result = gather(table, lt.tensor(ids))
    assert "@llvm.prefetch" in lt.explain(result).llvm_ir()
    np.testing.assert_array_equal(result.numpy(), gather(array, ids))


def test_fetching_ahead_reads_no_index_beyond_its_loop(monkeypatch):
    plan_for_cache(monkeypatch, 1 << 17)
    array, table = data(4000, 50)
    ids = lt.tensor([*range(2000), *[9999] * 99])
    np.testing.assert_array_equal(table[ids[:2000]].numpy(), array[:2000])
    with pytest.raises(IndexError):
        table[ids[:2001]].realize()


@pytest.mark.parametrize(("columns", "rows_at_once"), [(768, []), (8192, [4])])
def test_a_large_matrix_of_short_rows_meets_a_vector_as_one_stream(columns, rows_at_once):
    (a, matrix), (b, vector) = data(target.current().l2_bytes // columns, columns), data(columns)
    product = matrix @ vector
    assert list(kernels(product)[0].schedules[-1].jams.values()) == rows_at_once
    np.testing.assert_array_equal(product.numpy(), a @ b)


def test_tiles_that_share_a_panel_pack_it_once():
    (a, x), (b, w) = data(1500, 700), data(700, 600, seed=1)
    product = x @ w
    (kernel,) = kernels(product)
    assert kernel.schedules[0].period > 1
    np.testing.assert_array_equal(product.numpy(), a @ b)


@pytest.mark.parametrize("cpu", ["x86-64-v4", "aarch64"])
def test_schedules_compile_for_other_vector_widths(cpu, monkeypatch):
    machine = target.named(cpu)
    monkeypatch.setattr(target, "current", lambda: machine)
    (_, x), (_, pixels) = data(700, 900), data(300, 400, 3, dtype="uint8")
    padded = lt.pad(x, 1, "reflect")
    results = [
        (x @ x.t()).softmax(1),
        (padded[2:, 1:-1] - padded[:-2, 2:]).cumsum(1).topk(3).values,
        (pixels.permute(2, 0, 1) / 255).contiguous(),
        x.argmax(0),
    ]
    for schedule in [s for result in results for k in kernels(result) for s in k.schedules]:
        assert jit.compile_object(stage.emit(schedule, machine).ir, machine)


@pytest.mark.parametrize(("columns", "dtype"), [(608, "float32"), (608, "float64"), (8, "float32")])
def test_a_product_on_neon_keeps_its_sums_in_registers(monkeypatch, columns, dtype):
    neon = target.named("aarch64")
    monkeypatch.setattr(target, "current", lambda: neon)
    (_, x), (_, w) = data(48, 512, dtype=dtype), data(512, columns, dtype=dtype)
    text = jit.assembly(stage.emit(kernels(x @ w)[-1].schedules[-1], neon).ir, neon)
    loops = [found[0] for found in re.finditer(r"(?m)^(\.?LBB\w+):\n(\t.*\n)+?\tb\.\w+\t\1$", text)]
    hottest = max(loops, key=lambda loop: loop.count("fmla"))
    assert hottest.count("fmla") >= 16 and "[sp" not in hottest


@pytest.mark.parametrize("cpu", ["x86-64-v2", "x86-64-v3"])
@pytest.mark.parametrize("dtype", [lt.uint8, lt.float16, lt.float32])
def test_a_test_of_the_row_is_not_spread_lane_by_lane(cpu, dtype, monkeypatch):
    machine = target.named(cpu)
    x, kept = lt.empty(300, 3000, dtype=dtype).realize(), lt.empty(300, 1, dtype=lt.bool).realize()
    monkeypatch.setattr(target, "current", lambda: machine)
    for result in (lt.nn.functional.pad(x, (0, 0, 1, 1)), x.masked_fill(kept, 0), kept & (x == x)):
        text = jit.assembly(stage.emit(kernels(result)[-1].schedules[-1], machine).ir, machine)
        assert "pinsrb" not in text


@pytest.mark.parametrize("length", [1, 7, 31, 33, 100, 129, 1000, 70_001])
def test_a_mask_is_counted_by_its_bits(length):
    flags = np.random.default_rng(length).integers(0, 3, (2, 3, length), np.uint8) * 100
    first, second = lt.tensor(flags).view(lt.bool)
    assert first.sum().item() == np.count_nonzero(flags[0])
    assert (first & second).sum(1).tolist() == flags.all(0).sum(1).tolist()


@pytest.mark.parametrize("dtype", ["float32", "float64", "int8", "int64"])
@pytest.mark.parametrize("k", [1, 2, 3, 5, 6, 9])
@pytest.mark.parametrize("largest", [True, False])
def test_the_best_few_are_those_of_a_stable_sort(dtype, k, largest):
    generator = np.random.default_rng(k)
    rows = generator.integers(-20, 20, (9, 6000 if k > 6 else 77)).astype(dtype)
    rows[0].sort()
    if dtype.startswith("float"):
        rows[1, ::30], rows[2] = np.nan, np.nan
    order = np.argsort(np.nan_to_num(rows, nan=99) * (-1 if largest else 1), kind="stable")
    assert lt.tensor(rows).topk(k, largest=largest).indices.tolist() == order[:, :k].tolist()


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
@pytest.mark.parametrize("length", [4, 8, 19, 64, 1001])
def test_pairs_keep_their_places_whatever_the_order_of_lanes(dtype, length):
    pairs = np.arange(2 * length, dtype=dtype).reshape(length, 2)
    a, b = lt.tensor(pairs).unbind(1)
    for extra, wanted in [(0, 0), (lt.arange(length), np.arange(length))]:
        found = lt.stack([b + extra, a - 2 * b], 1).numpy()
        assert found.T.tolist() == [list(pairs[:, 1] + wanted), list(pairs @ [1, -2])]
    z = pairs[:, 0] + 1j * pairs[:, 1]
    for kind in ("complex64", "complex128"):
        np.testing.assert_array_equal((lt.tensor(z.astype(kind)) * (1 + 2j)).numpy(), z * (1 + 2j))


def test_vectors_are_spilled_to_aligned_places():
    machine, (_, x) = target.named("x86-64-v3"), data(1 << 18)
    result = sum(function(x) for function in (lt.erf, lt.tanh, lt.exp, lt.log, lt.sigmoid))
    text = jit.assembly(stage.emit(kernels(result)[-1].schedules[-1], machine).ir, machine)
    spills = re.findall(r"(\w+)\s+%ymm\d+, -?\d*\(%rsp\)$", text, re.MULTILINE)
    assert spills and set(spills) <= {"vmovaps", "vmovapd", "vmovdqa"}


@pytest.mark.parametrize(("dtype", "line"), [("float32", "16 x float"), ("float64", "8 x double")])
def test_a_transpose_reads_whole_lines_where_a_register_holds_one(dtype, line, monkeypatch):
    array, x = data(300, 301, dtype=dtype)
    np.testing.assert_array_equal(x.t().contiguous().numpy(), array.T)
    monkeypatch.setattr(target, "current", lambda: target.named("x86-64-v4"))
    ir = stage.emit(kernels(x.t().contiguous())[0].schedules[0], target.current()).ir
    assert set(re.findall(r"load <(.*?)>", ir)) == {line}
