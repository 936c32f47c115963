import math

import numpy as np
import pytest

import lazyt as lt

N = 20_000


@pytest.fixture(autouse=True)
def _seed():
    lt.manual_seed(1)


def assert_distribution(tensor, cdf):
    """Kolmogorov's test, at a level of about one in 100,000."""
    values = np.sort(tensor.double().numpy())
    gap = np.abs(np.vectorize(cdf)(values) - (np.arange(values.size) + 0.5) / values.size).max()
    assert gap < 2.5 / math.sqrt(values.size)


def assert_frequencies(tensor, chances):
    counts = np.bincount(tensor.long().numpy().ravel(), minlength=len(chances))
    expected = np.array(chances) * tensor.numel()
    assert (np.abs(counts - expected) <= 5 * np.sqrt(expected)).all()


def gaussian(x):
    return (1 + math.erf(x / math.sqrt(2))) / 2


@pytest.mark.parametrize("dtype", [lt.float16, lt.float32, lt.float64])
def test_continuous_distributions(dtype):
    x = lt.empty(N, dtype=dtype)
    assert_distribution(lt.rand_like(x), lambda v: v)
    assert_distribution(lt.randn_like(x), gaussian)
    assert_distribution(x.uniform_(-1, 3), lambda v: (v + 1) / 4)
    assert_distribution(x.normal_(2, 3), lambda v: gaussian((v - 2) / 3))
    assert_distribution(x.exponential_(2), lambda v: 1 - math.exp(-2 * v))


def test_complex_normals_have_variance_one():
    z = lt.randn(N, dtype=lt.complex64)
    assert_distribution(z.imag * math.sqrt(2), gaussian)
    assert_distribution(z.abs() ** 2, lambda v: 1 - math.exp(-v))


def test_rounding_never_reaches_the_open_end():
    assert lt.rand(N, dtype=lt.bfloat16).max().item() < 1
    assert lt.empty(N, dtype=lt.bfloat16).uniform_(1, 2).max().item() < 2


def test_integers():
    assert_frequencies(lt.randint(3, (N,)), [1 / 3] * 3)
    assert_frequencies(lt.randint(-2, 2, size=(N,), dtype=lt.int8) + 2, [1 / 4] * 4)
    wide = lt.randint(-(2**63), 2**62, (N,))
    assert_distribution(wide, lambda v: (v + 2**63) / (3 * 2**62))
    assert_frequencies(wide & 1, [0.5, 0.5])


def test_permutations():
    order = lt.randperm(50).tolist()
    assert order != sorted(order) == list(range(50))


def test_coin_flips():
    assert_frequencies(lt.bernoulli(lt.full((N,), 0.2)), [0.8, 0.2])
    assert_frequencies(lt.empty(N, dtype=lt.bool).bernoulli_(0.9), [0.1, 0.9])
    assert lt.empty(2, 2).bernoulli_(lt.tensor([0.0, 1.0])).tolist() == [[0, 1], [0, 1]]


def test_multinomial():
    weights = lt.tensor([0.0, 1.0, 0.0, 3.0, 0.0])
    chances = [0, 0.25, 0, 0.75, 0]
    assert_frequencies(lt.multinomial(weights, N, replacement=True), chances)
    assert_frequencies(lt.multinomial(weights.expand(N, 5), 1), chances)
    pairs = lt.multinomial(weights.expand(N, 5), 2)
    assert_frequencies(pairs[:, 0], chances)
    assert (pairs.sum(1) == 4).all()


def test_a_seed_fixes_the_stream_whenever_it_is_computed():
    first, second = lt.rand(4), lt.rand(4)
    lt.manual_seed(1)
    own = lt.Generator().manual_seed(1)
    assert lt.rand(4, generator=own).tolist() == lt.rand(4).tolist() == first.tolist()
    assert lt.rand(4).tolist() == second.tolist() != first.tolist()


def test_neighbouring_seeds_share_no_draws():
    generators = [lt.Generator().manual_seed(seed) for seed in range(4)]
    draws = {lt.rand((), generator=each).item() for each in generators for _ in range(4)}
    assert len(draws) == 16


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lt.rand(1, dtype=lt.int32), "rand is not implemented"),
        (lambda: lt.randint(3, 3, (1,)), "less than"),
        (lambda: lt.randint(300, (1,), dtype=lt.uint8), "out of bounds"),
        (lambda: lt.ones(1).uniform_(2, 1), "from=2 > to=1"),
        (lambda: lt.ones(1).normal_(0, -1), "std"),
        (lambda: lt.ones(1).exponential_(0), "lambda"),
        (lambda: lt.ones(1).bernoulli_(2), r"\[0, 1\]"),
        (lambda: lt.bernoulli(lt.tensor([1.5])).realize(), r"\[0, 1\]"),
        (lambda: lt.multinomial(lt.ones(2), 3), "without replacement"),
        (lambda: lt.multinomial(lt.tensor([2.0, -1.0]), 1).realize(), "not negative"),
        (lambda: lt.multinomial(lt.zeros(2), 2, True).realize(), "not all zero"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(RuntimeError, match=message):
        call()
