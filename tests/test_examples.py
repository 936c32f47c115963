"""The scripts in examples/ run, and compute what they say."""

import re

import numpy as np
from PIL import Image
from scipy import ndimage

from support.examples import run_example


def test_demo():
    assert "NumPy gives the same answer" in run_example("demo")


def test_image_pipeline_equals_scipy(tmp_path):
    pixels = np.random.default_rng(0).integers(100, 160, (37, 53, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / "in.png")
    run_example("image_pipeline", tmp_path / "in.png", "-o", tmp_path / "out.png")

    x, taps = pixels / 255, np.array([1, 4, 6, 4, 1]) / 16
    soft = ndimage.correlate(x, np.outer(taps, taps)[..., None], mode="nearest")
    gray = soft @ [0.299, 0.587, 0.114]
    slopes = [ndimage.correlate1d(gray, [-1, 0, 1], axis, mode="nearest") for axis in (0, 1)]
    stretched = (x + 1.5 * (x - soft) - x.mean()) / x.std(ddof=1) * 0.3 + 0.5
    expected = np.clip(stretched * np.exp(-6 * np.hypot(*slopes))[..., None], 0, 1) * 255
    np.testing.assert_allclose(np.asarray(Image.open(tmp_path / "out.png")), expected, atol=0.52)


def test_heat_spreads_and_none_is_lost(tmp_path):
    output = run_example("heat_equation", "--size", 48, "--steps", 20, "-o", tmp_path / "heat.png")
    means, hottest = np.array(re.findall(r"mean (\S+), hottest (\S+)", output), float).T
    np.testing.assert_allclose(means, [means[0]] * 4, atol=2e-3)
    assert hottest[0] == 100 and all(np.diff(hottest) < 0)
    assert Image.open(tmp_path / "heat.png").width > 500


def test_k_means_finds_the_true_centres():
    output = run_example("k_means", "--points", 5000, "--clusters", 5)
    assert float(re.findall(r"within (\S+)", output)[0]) < 0.3
