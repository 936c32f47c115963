import numpy as np
import pytest
import scipy.special

import lazyt as lt
from support.numeric import assert_close, normal


def test_a_filter_by_fft_is_lazy_and_equals_numpy():
    a, x = normal(3, 20)
    kept = lt.fft.irfft(lt.fft.rfft(x) * (lt.fft.rfftfreq(20, 0.5) < 0.55))
    assert not kept.is_realized and kept.dtype is lt.float32
    assert_close(kept, np.fft.irfft(np.fft.rfft(a) * (np.fft.rfftfreq(20, 0.5) < 0.55)))


@pytest.mark.parametrize("norm", ["backward", "forward", "ortho"])
@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
@pytest.mark.parametrize(("s", "dim"), [([7], [1]), ([4, 9], [2, 0]), ([5, 3, 8], [0, 1, 2])])
def test_a_transform_cuts_and_pads_each_axis(name, s, dim, norm):
    a, x = normal(4, 5, 6)
    assert_close(getattr(lt.fft, name)(x, s, dim, norm), getattr(np.fft, name)(a, s, dim, norm))


def test_a_large_transform_has_the_same_bits_on_any_number_of_threads():
    (a, x), threads, found = normal(5, 301, 600), lt.get_num_threads(), []
    try:
        for count in (1, 3):
            lt.set_num_threads(count)
            found.append(lt.fft.rfft2(x, norm="ortho").numpy())
    finally:
        lt.set_num_threads(threads)
    np.testing.assert_array_equal(*found)
    np.testing.assert_allclose(found[0], np.fft.rfft2(a, norm="ortho"), atol=1e-5)


@pytest.mark.parametrize("rank", [1, 64])
def test_a_transform_of_any_rank(rank):
    assert lt.fft.fft(lt.ones([1] * (rank - 1) + [4])).flatten().tolist() == [4, 0, 0, 0]


def test_a_library_calls_only_result_is_not_copied():
    a, x = normal(3, 20)
    spectrum = lt.fft.rfft(x)
    (call,) = lt.explain(spectrum).kernels
    assert [buffer.role for buffer in call.writes] == ["result"]
    doubled = spectrum * 2
    spectrum.realize().mul_(3)
    assert_close(spectrum, 3 * np.fft.rfft(a))
    assert_close(doubled, 2 * np.fft.rfft(a))


@pytest.mark.parametrize("count", [1, 4, 5])
def test_frequencies(count):
    assert_close(lt.fft.fftshift(lt.fft.fftfreq(count, 2)), np.sort(np.fft.fftfreq(count, 2)))


def test_istft_restores_a_signal_or_says_why_not():
    (a, x), window = normal(2, 100), lt.hann_window(16)
    spectra = x.stft(16, 4, window=window, return_complex=True)
    assert_close(spectra.istft(16, 4, window=window, length=100), a)
    twisted = window * 1j
    both_sides = x.stft(16, 4, window=twisted)
    assert_close(both_sides.istft(16, 4, window=twisted, length=100, return_complex=True), a)
    with pytest.raises(RuntimeError, match="overlap too little"):
        spectra.istft(16, 16, window=window).realize()


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("erfinv", [-1, -1 + 1e-15, -0.5, 0, 1e-300, 1e-9, 0.49, 0.999999, 1, 2]),
        ("digamma", [-100.25, -0.5, 1e-9, 1, 9.5, 1e15, np.inf]),
    ],
)
def test_special_functions_in_their_tails(name, points):
    found = getattr(lt.special, name)(lt.tensor(points, dtype=lt.float64))
    np.testing.assert_allclose(found.numpy(), getattr(scipy.special, name)(points), rtol=1e-13)


def test_erfinv_in_float32_up_to_the_last_number_before_one():
    points = np.r_[np.linspace(-1, 1, 2001), 1 - np.geomspace(2.0**-24, 1, 2000), 1e-30, 2]
    points = points.astype(np.float32)
    wanted = scipy.special.erfinv(points.astype(np.float64))
    np.testing.assert_allclose(lt.tensor(points).erfinv().numpy(), wanted, rtol=6e-7)


def test_samples_from_bytes():
    content = bytearray(np.int16([1, -2, 3]).tobytes())
    samples = lt.frombuffer(content, dtype=lt.int16, offset=2)
    assert samples.tolist() == [-2, 3] and isinstance(samples, lt.ShortTensor)
    assert samples.type(lt.FloatTensor).type() == "torch.FloatTensor"
    samples.zero_().realize()
    assert content == b"\1\0\0\0\0\0"
