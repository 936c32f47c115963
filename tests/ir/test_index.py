import itertools
import random

import pytest

from lazyt.ir.index import BENDS, Var, dot, fixed

MEANINGS = {
    "div": lambda x, n: x // n,
    "mod": lambda x, n: x % n,
    "clamp": lambda x, n: min(max(x, 0), n),
    "mirror": lambda x, gap: x if x >= 0 else -x - gap,
}


def random_index(rng, variables, depth):
    """An Index, and a plain function of the variables' values that it must equal."""
    if depth == 0:
        var = rng.choice(variables)
        return var.index, lambda at: at[var]
    if rng.random() < 0.5:
        (a, f), (b, g) = (random_index(rng, variables, rng.randrange(depth)) for _ in range(2))
        p, q = (rng.choice([-6, -2, -1, 1, 1, 2, 3, 4, 8, 12]) for _ in range(2))
        c = rng.choice([0, 0, rng.randint(-9, 9)])
        return dot((a, b), (p, q), c), lambda at: p * f(at) + q * g(at) + c
    kind = rng.choice(["div", "div", "mod", "mod", "clamp", "mirror"])
    n = rng.randint(0, 1) if kind == "mirror" else rng.choice([1, 2, 3, 4, 6, 8, 12])
    inner, f = random_index(rng, variables, depth - 1)
    return BENDS[kind](inner, n), lambda at: MEANINGS[kind](f(at), n)


def points(variables):
    ranges = [range(var.low, var.high + 1) for var in variables]
    return [dict(zip(variables, point, strict=True)) for point in itertools.product(*ranges)]


def value_at(index, at):
    return index.bounds({var: (value, value) for var, value in at.items()})[0]


@pytest.mark.parametrize("seed", range(8))
def test_simplified_indices_equal_brute_force(seed):
    rng = random.Random(seed)
    for _ in range(150):
        variables = [Var(name, rng.choice([2, 3, 4, 6, 9])) for name in "ij"]
        index, meaning = random_index(rng, variables, 5)
        recombined = index.recombined()
        for at in points(variables):
            expected = meaning(at)
            assert value_at(index, at) == value_at(recombined, at) == expected, index
            assert index.low <= expected <= index.high, index


@pytest.mark.parametrize("seed", range(4))
def test_narrowing_a_variable_keeps_values_and_bounds(seed):
    rng = random.Random(seed)
    for _ in range(150):
        i, j = Var("i", 12), Var("j", 3)
        index, meaning = random_index(rng, [i, j], 4)
        start = rng.randrange(11)
        part = i.within(start, rng.randint(start + 1, 12))
        narrowed = index.substitute({i: part.index})
        low, high = index.bounds({i: (part.low, part.high)})
        for at in points([part, j]):
            expected = meaning({i: at[part], j: at[j]})
            assert value_at(narrowed, at) == expected, (index, narrowed)
            assert low <= expected <= high


def test_ranges_remove_divisions():
    i, j = Var("i", 10), Var("j", 4)
    flat = i.index * 4 + j.index
    assert (flat // 4, flat % 4) == (i.index, j.index)
    assert flat // 40 == fixed(0)
    assert flat // 8 == i.index // 2


def test_a_reshape_and_its_inverse_cancel():
    x = Var("x", 105).index
    assert (x // 35 * 35 + x // 7 % 5 * 7 + x % 7).recombined() == x


def test_a_pad_has_no_bend_in_its_interior():
    inside = Var("x", 9, start=1).index - 1
    assert inside.clamp(7) == inside.mirror(0) == inside % 8 == inside
