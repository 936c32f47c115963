"""The kinds of fault that lazy and fusing tensor compilers are known for."""

import math

import numpy as np
import pytest

import lazyt as lt
from lazyt.nn.functional import pad

NAN, INF = math.nan, math.inf
LANES = 83  # several whole vectors and a tail, at every width

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def counting(*shape, dtype=np.float32):
    array = np.arange(1, math.prod(shape) + 1).reshape(shape).astype(dtype)
    return array, lt.tensor(array)


def lanes(values, dtype=np.float32):
    array = np.resize(np.array(values, dtype), LANES)
    return array, lt.tensor(array)


def same(tensor, expected):
    np.testing.assert_array_equal(tensor.numpy(), expected, strict=isinstance(expected, np.ndarray))


def close(tensor, expected):
    assert tensor.shape == np.shape(expected)
    np.testing.assert_allclose(tensor.numpy(), expected, rtol=5e-6)


class TestPadding:
    @pytest.mark.parametrize("name", ["cos", "log2", "reciprocal", "logical_not"])
    def test_a_pad_does_not_move_across_an_op_that_changes_zero(self, name):
        (a, x), ours, theirs = counting(3, 4), getattr(lt, name), getattr(np, name)
        close(pad(ours(x), (1, 2, 0, 1)), np.pad(theirs(a), ((0, 1), (1, 2))))
        close(ours(pad(x, (1, 2, 0, 1))), theirs(np.pad(a, ((0, 1), (1, 2)))))

    @pytest.mark.parametrize("index", [0, (..., -1), (1, 3), np.s_[:2, 1:]], ids=str)
    def test_a_slice_wholly_in_the_border_reads_the_fill(self, index):
        a, x = counting(2, 3)
        expected = np.pad(a, ((2, 0), (0, 2)), constant_values=4.5)
        same(pad(x, (0, 2, 2, 0), value=4.5)[index] + 1, expected[index] + 1)

    def test_the_border_takes_part_in_reductions_and_scans(self):
        a, x = counting(2, 1500, dtype=np.int64)
        padded, expected = pad(x, (3, 4), value=-9), np.pad(a, ((0, 0), (3, 4)), constant_values=-9)
        same(padded.sum(1), expected.sum(1))
        same(padded.amin(1), expected.min(1))
        same(padded.cumsum(1), expected.cumsum(1))
        same(padded[:, 1:6].prod(1), expected[:, 1:6].prod(1))

    @pytest.mark.parametrize(
        ("mode", "expected"),
        [
            ("constant", [4, 5, 0, 0]),
            ("reflect", [4, 5, 4, 3]),
            ("replicate", [4, 5, 5, 5]),
            ("circular", [4, 5, 4, 5]),
        ],
    )
    def test_cropping_one_side_while_growing_the_other(self, mode, expected):
        same(pad(counting(1, 5)[1], (-3, 2), mode=mode), [expected])

    @pytest.mark.parametrize("widths", [(0, 1), (4, 0), (4, 4)])
    def test_circular_pads_that_are_one_sided_or_wrap_fully(self, widths):
        a, x = counting(2, 4)
        same(pad(x, widths, mode="circular"), np.pad(a, ((0, 0), widths), "wrap"))

    def test_a_pad_that_adds_nothing_is_still_a_copy(self):
        a, x = counting(4)
        whole, cropped = pad(x, (0, 0)), pad(x, (0, -2))
        x += 10
        whole[3] = 0
        same(x, a + 10)
        same(whole, [1, 2, 3, 0])
        same(cropped, a[:2])

    def test_a_float_fill_takes_the_tensors_dtype(self):
        x = counting(2, dtype=np.int8)[1]
        same(pad(x, (1, 0), value=-4.9) * 3, np.array([-12, 3, 6], np.int8))
        same(pad(x > 1, (0, 1), value=2.0), np.array([False, True, True]))

    def test_widths_start_from_the_last_axis(self):
        a, x = counting(2, 3, 2)
        same(pad(x, (0, 1, 2, 0, 0, 3)), np.pad(a, ((0, 3), (2, 0), (0, 1))))
        same(pad(x, (0, 1, 2, 0)), np.pad(a, ((0, 0), (2, 0), (0, 1))))

    def test_a_reflection_cannot_be_as_wide_as_its_axis(self):
        with pytest.raises(RuntimeError, match="pad"):
            pad(lt.ones(1, 3), (3, 0), mode="reflect")


class TestIndices:
    def test_negative_dims_through_a_chain_of_views(self):
        a, x = counting(3, 8)
        windows = np.lib.stride_tricks.sliding_window_view(a, 3, -1)[:, ::2, :, None]
        chain = x.unfold(-1, 3, 2).unsqueeze(-1).permute(-2, -1, 0, -3).flatten(-2)
        same(chain * 2, windows.transpose(2, 3, 0, 1).reshape(3, 1, 9) * 2)

    def test_products_respect_strides(self):
        a, x = counting(4, 4)
        same(x.T[1:] @ x[:, ::3], a.T[1:] @ a[:, ::3])
        same(x[2].expand(3, 4) @ x[:, 0], np.broadcast_to(a[2], (3, 4)) @ a[:, 0])

    def test_values_made_from_indices_have_64_bits(self):
        same(lt.arange(LANES) * (2**30 + 1) // 7, np.arange(LANES) * (2**30 + 1) // 7)
        same(lt.arange(2**33).reshape(2**16, -1)[-1, -2:] + 1, [2**33 - 1, 2**33])

    @pytest.mark.parametrize("bad", [4, -1])
    def test_an_index_out_of_range_raises(self, bad):
        with pytest.raises((IndexError, RuntimeError), match="index_select"):
            counting(2, 4)[1].index_select(1, lt.tensor([0, bad]) * 1).mean().item()


class TestWrites:
    def test_views_see_a_write_and_earlier_results_do_not(self):
        a, x = counting(3, 3)
        shifted, largest, column = x - 1, x.max(), x[:, 2]
        x[1:] = 100
        same(column, [3, 100, 100])
        same(shifted, a - 1)
        same(largest, 9)

    def test_a_write_that_reads_its_target_elsewhere(self):
        (a, x), (b, y) = counting(19, 19), counting(LANES)
        x.copy_(x.T * 2)
        y[2:] = y[:-2] + 1
        same(x, a.T * 2)
        same(y, np.concatenate([b[:2], b[:-2] + 1]))

    def test_equal_constants_have_their_own_storage(self):
        zeros, ranges = [lt.zeros(2), lt.zeros(2)], [lt.arange(2) * 2, lt.arange(2) * 2]
        lt.realize(*zeros, *ranges)
        zeros[0][0] = 5
        ranges[1] -= 1
        assert [each.tolist() for each in zeros + ranges] == [[5, 0], [0, 0], [0, 2], [-1, 1]]

    @pytest.mark.parametrize("make", [lt.tensor, lt.from_numpy])
    def test_a_pending_result_ignores_later_writes_by_numpy(self, make):
        array, pending = np.empty(200), []
        for value in range(3):
            array.fill(value)
            pending.append(make(array).mean())
        same(lt.stack(pending), [0, 1, 2])

    def test_repeated_indices(self):
        index, values = lt.tensor([1, 1, 0] * 7), counting(21)[1]
        once = lt.ones(3)
        once[index] += 1
        same(once, [2, 2, 1])
        same(lt.zeros(3).index_add_(0, index, values), [84, 147, 0])
        same(lt.zeros(3).put_(index, values, accumulate=True), [84, 147, 0])
        close(lt.zeros(3).scatter_reduce_(0, index, values, "mean"), [84 / 8, 147 / 15, 0])


class TestSpecialValues:
    @pytest.mark.parametrize("place", [0, 21, LANES - 1])
    def test_nan_wins_in_the_body_and_in_the_tail(self, place):
        a = counting(LANES)[0]
        a[place] = NAN
        x = lt.tensor(a)
        assert x.argmax().item() == x.argmin().item() == x.min(0).indices.item() == place
        assert math.isnan(x.max().item())
        same(x.clamp(5, 50), a.clip(5, 50))
        same(lt.minimum(lt.ones(LANES), x), np.minimum(1, a))

    def test_nan_of_either_sign_sorts_last(self):
        x = lt.tensor([-NAN, 1.0, INF, NAN, -INF])
        same(x.sort().values, [-INF, 1, INF, NAN, NAN])
        same(x.sort(descending=True).values, [NAN, NAN, INF, 1, -INF])
        same(x.topk(3).values, [NAN, NAN, INF])
        same(x.kthvalue(3).values, INF)

    @pytest.mark.parametrize(
        "formula",
        [
            lambda v: 0 * v,
            lambda v: v * (v < -INF),
            lambda v: v - v,
            lambda v: v / v,
            lambda v: v != v,
        ],
    )
    def test_identities_of_real_numbers_are_not_assumed(self, formula):
        a, x = lanes([0.0, -INF, 3.0, NAN, INF])
        same(formula(x), formula(a))

    @pytest.mark.parametrize("zero", [0.0, -0.0])
    def test_zeros_keep_their_sign(self, zero):
        a, x = lanes([0.0, -0.0])
        for formula in (lambda v: v + zero, lambda v: zero - v, lambda v: v * zero, lambda v: -v):
            same(formula(x).signbit(), np.signbit(formula(a)))
        same(1 / pad(x, (0, 1), value=zero), 1 / np.append(a, np.float32(zero)))


class TestAccuracy:
    def test_long_float32_sums_do_not_drift(self):
        a = np.full((150_001, 3), 0.1, np.float32)
        x, exact = lt.tensor(a), a.astype(np.float64)
        close(x.sum(), exact.sum())
        close(x.sum(0), exact.sum(0))
        close(x[:, 1].cumsum(0), exact[:, 1].cumsum())

    @pytest.mark.parametrize(("scale", "mean"), [(0.5, 1e6), (1e28, 0), (1e-28, 0)])
    def test_deviations_neither_cancel_nor_leave_the_range(self, scale, mean):
        a, x = lanes(np.arange(5) * scale + mean)
        exact = a.astype(np.float64)
        close(x.expand(2, LANES).std(1), [exact.std(ddof=1)] * 2)
        close(lt.tensor(exact).std(), exact.std(ddof=1))
        # Like torch, a lone float32 result measures from the mean as rounded to float32.
        deviations = exact - np.float32(exact.mean())
        close(x.std(), np.sqrt((deviations**2).sum() / (LANES - 1)))

    def test_two_ops_are_never_one_fma(self):
        (a, x), (b, y) = lanes([1 / 3, 4097.0, 1e10]), lanes([0.7, 4099.0, 1.1])
        same(x * y - lt.tensor(a * b), np.zeros(LANES, np.float32))

    def test_a_round_trip_through_float16_rounds(self):
        a, x = lanes([4097.0, 1 / 3, 1e-8, 1e5])
        same(x.half().float(), a.astype(np.float16).astype(np.float32))
        same((x.half() + 1).float(), (a.astype(np.float16) + 1).astype(np.float32))

    def test_remainders_are_exact(self):
        (a, x), (b, y) = lanes([1e30, -1.5, 1.5, 1.0, -8.5]), lanes([3.0, INF, INF, 0.1, 2.0])
        same(x % y, a % b)
        same(x.fmod(y), np.fmod(a, b))

    @pytest.mark.parametrize("dtype", [np.float32, np.float64])
    def test_huge_angles(self, dtype):
        a, x = lanes([1e5, -4e9, 1e22, 3e38, -INF], dtype)
        close(x.sin(), np.sin(a.astype(np.float64)))
        close(x.cos(), np.cos(a.astype(np.float64)))

    def test_results_near_overflow(self):
        a, x = lanes([89.3, -88.8, 1e3, -1e3, 15.0])
        for name in ("sinh", "cosh", "tanh"):
            close(getattr(x, name)(), getattr(np, name)(a.astype(np.float64)).astype(np.float32))
        close(x.sigmoid()[2:4], [1, 0])
        close(lt.hypot(x * 1e33, x * 1e33), np.hypot(a * 1e33, a * 1e33))

    def test_powers_and_logarithms_are_not_rewritten(self):
        (a, x), (b, y) = lanes([0.0, -3.0, -3.0, 1.0, 1e25]), lanes([0.0, 2.0, 1.5, NAN, 2.0])
        close(x**y, a**b)
        close((x**y).log(), np.log(a**b))
        close((x**2).sqrt(), np.sqrt(a * a))


class TestIntegers:
    @pytest.mark.parametrize("dtype", [np.int8, np.int64])
    def test_quotients_round_down(self, dtype):
        (a, x), (b, y) = lanes([7, -7, 7, -7, -128], dtype), lanes([2, 2, -2, -2, 3], dtype)
        same(x // y, a // b)
        same(x % y, a % b)
        same(x.fmod(y), np.fmod(a, b))
        same(x.div(y, rounding_mode="trunc"), np.trunc(a / b).astype(dtype))
        same(x // 3 + x % 8, a // 3 + a % 8)

    def test_division_never_traps(self):
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            (1 // (counting(LANES, dtype=np.int32)[1] - LANES)).realize()
        a, x = lanes([-(2**31)], np.int32)
        same(x // -1, a)

    def test_narrow_values_wrap_inside_a_chain(self):
        (a, x), (b, y) = lanes([200, 1, 0], np.uint8), lanes([32767, -32768], np.int16)
        same(x * 2 // 3, a * 2 // 3)
        same(-x + 0.5, (-a).astype(np.float32) + 0.5)
        same((-x).sum(), (-a).sum())
        same(y - 1 < y, b - 1 < b)
        same(y.abs(), np.abs(b))

    def test_any_and_all_keep_uint8(self):
        x = lt.tensor([[0, 7], [0, 0]], dtype=lt.uint8)
        same(x.any(1) - 1, np.array([0, 255], np.uint8))
        assert (x.all().dtype, x.char().all().dtype) == (lt.uint8, lt.bool)

    def test_equal_scalars_of_different_kinds_stay_different(self):
        mask, whole = lt.tensor([True]), lt.tensor([3], dtype=lt.int16)
        assert [(mask * one).dtype for one in (True, 1, 1.0)] == [lt.bool, lt.int64, lt.float32]
        assert [(whole**two).dtype for two in (2, 2.0)] == [lt.int16, lt.float32]

    def test_integer_powers_are_exact(self):
        (a, x), (b, y) = lanes([3, -7, 13, 0], np.int64), lanes([38, 21, 50, 0], np.int64)
        same(x**y, a**b)

    def test_what_torch_refuses(self):
        x = lt.arange(3)
        with pytest.raises(RuntimeError, match="bool"):
            (x > 0) - (x > 1)
        with pytest.raises(RuntimeError, match="can't be cast"):
            x.mul_(0.5)


class TestDegenerateGraphs:
    @pytest.mark.parametrize("dim", [0, -1])
    def test_a_0d_tensor_accepts_a_dim(self, dim):
        x = lt.tensor([2.0, 3.0]).prod()
        for result in (x.sum(dim), x.mean(dim), x.cumprod(dim), x.sort(dim).values):
            assert (result.shape, result.item()) == ((), 6)
        assert x.argmin(dim).item() == 0

    def test_long_chains_and_diamonds(self):
        a, x = b, y = counting(4, dtype=np.int64)
        for step in range(1200):
            a, x = (a * 5 + step) % 103, (x * 5 + step) % 103
        for _ in range(70):
            b, y = (b * 2 + b[::-1]) % 89, (y * 2 + y.flip(0)) % 89
        same(x, a)
        same(y, b)

    def test_a_draw_is_one_value_however_it_is_used(self):
        first, second = lt.randn(LANES), lt.randn(LANES)
        tiled, padded = first.expand(2, LANES) * 1, pad(first, (1, 0))
        later, rows, inside = second.numpy(), tiled.numpy(), padded.numpy()[1:]
        for values in (*rows, inside):
            same(first, values)
        assert not np.array_equal(inside, later)
