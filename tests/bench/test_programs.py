"""The built-in programs, and how answers are compared."""

import numpy as np
import pytest

from lazyt.bench.contenders import CONTENDERS, prepare
from lazyt.bench.programs import built_in, everything, select
from lazyt.bench.race import agrees
from lazyt.bench.workload import script


def test_selection_by_name_group_and_suite():
    assert len(select(["core"])) == 30
    assert len(select(["all"])) == len(select(["core", "products", "further"]))
    chosen = [work.name for work in select(["views", "chain", "rotary"])]
    assert chosen == ["chain", "transpose_add", "pixel_shuffle", "rotary"]


def test_no_two_programs_share_a_name():
    assert len({each.name for each in everything()}) == len(everything())


def test_a_script_cannot_take_the_name_of_another():
    everything()

    def conjugate_gradients(np): ...

    with pytest.raises(ValueError, match="conjugate_gradients already"):
        script("numpy_scripts", peer="numpy")(conjugate_gradients)


def test_agreement_allows_rounding_and_nothing_else():
    x = np.array([1, -2, np.nan, np.inf], np.float32)
    assert agrees(x * np.float32(1.00001), x)
    assert not agrees(x * np.float32(1.001), x)
    assert not agrees(x.astype(np.float64), x)
    assert not agrees(x[None], x)
    assert not agrees(np.array([1, 2]), np.array([1, 3]))


@pytest.mark.slow
@pytest.mark.parametrize("name", [work.name for work in select(["all"])])
def test_lazyt_equals_numpy(name):
    work = built_in()[name]
    got, expected = (prepare(CONTENDERS[n], work, work.inputs(0))() for n in ("lazyt", "numpy"))
    for ours, theirs in zip(got, expected, strict=True):
        assert agrees(ours.numpy(), np.asarray(theirs))
